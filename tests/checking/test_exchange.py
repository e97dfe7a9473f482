"""Export with certificates, and import."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import kcsearch
from kcsearch.store.writing import store_cases
from tests.proof.examples import LINE, SQUARE, judge


@pytest.fixture
def db(cli):
    store_cases([judge(*SQUARE, 2), judge(*LINE, 3)], "a.db")
    return "a.db"


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def test_the_checker_confirms_an_export_and_import_takes_it(cli, db):
    assert cli("export", "--db", db, "-o", "cases.jsonl", "--checker", "check.py").exit_code == 0
    assert [sorted(line["certificate"]) for line in lines("cases.jsonl")] == [["after", "before", "format"]] * 2
    run = subprocess.run([sys.executable, "-I", "-S", "check.py", "cases.jsonl"], capture_output=True, text=True)
    assert (run.returncode, run.stdout.count("ok: violation")) == (0, 2)
    assert cli("import", "cases.jsonl", "--db", "b.db").exit_code == 0
    assert list(kcsearch.cases("b.db")) == list(kcsearch.cases(db))
    assert "certificate" not in cli("export", "--db", "b.db").stdout


def test_certify_takes_a_case_or_its_id(db):
    case = judge(*SQUARE, 2)
    assert kcsearch.certify(case.id, db)["certificate"] == kcsearch.certify(case)["certificate"]


def test_a_case_without_a_certificate_is_still_exported(cli, db):
    square = judge(*SQUARE, 2)
    false = replace(square, before=2 * square.before, labels_before=square.labels_after)
    store_cases([false], db)
    result = cli("export", "--db", db, "-o", "cases.jsonl", "--checker", "check.py")
    assert (result.exit_code, len(lines("cases.jsonl"))) == (1, 3)
    assert f"{false.id} is false" in result.stderr
    result = cli("export", "--db", db, "-o", "cases.jsonl", "--checker", "check.py", "--timeout", 0)
    assert len(lines("cases.jsonl")) == result.stderr.count("no full certificate") == 3


@pytest.mark.parametrize(
    "options",
    [
        ("-o", "b.db"),
        ("-o", "a.db"),
        ("-o", "a.db-wal"),
        ("--checker", "b.db"),
        ("-o", "keep", "--checker", "keep"),
        ("-o", "keep", "--checker", "no/folder.py"),
        ("-o", "keep", "--min-moved", 99),
    ],
    ids=str,
)
def test_an_export_destroys_nothing(cli, db, options):
    store_cases([judge(*SQUARE, 2)], "b.db")
    Path("keep").write_text("a backup")
    assert cli("export", "--db", db, *options).exit_code == 2
    assert Path("keep").read_text() == "a backup"
    assert [len(list(kcsearch.cases(name))) for name in (db, "b.db")] == [2, 1]


def test_an_export_whose_checker_cannot_be_written_keeps_the_old_cases(cli, db):
    Path("keep").write_text("a backup")
    assert cli("export", "--db", db, "-o", "keep", "--checker", "/dev/full").exit_code != 0
    assert Path("keep").read_text() == "a backup"


def test_import_rejects_a_false_case_and_proves_an_unproven_one(cli):
    square = judge(*SQUARE, 2).to_json()
    unproven = judge(*LINE, 3).to_json() | {"verdict": "unproven", "breaks_refinement": False}
    text = "\n".join(map(json.dumps, [square | {"moved": 2}, unproven]))
    result = cli("import", "-", "--db", "b.db", "--format", "json", input=text)
    assert (result.exit_code, json.loads(result.stdout)) == (1, {"read": 2, "stored": 1, "rejected": 1, "undecided": 0})
    assert [(case.k, case.verdict) for case in kcsearch.cases("b.db")] == [(3, "violation")]
