"""What the commands that read a database print."""

import json
import os
import shlex
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from kcsearch.cli import main
from kcsearch.cli.common import AUDIENCES, suggest
from kcsearch.store.writing import store_cases
from tests.store.samples import made_up, store_batch


def test_show_leads_with_the_result_and_the_moved_rows_in_the_users_units(cli):
    labels = np.arange(150) % 2
    moved = labels.copy()
    moved[114] = 1
    points = np.arange(300).reshape(150, 2) * 100_000
    fields = {
        "before": points,
        "after": points + 1,
        "scale": Fraction(1, 10**6),
        "cost_before": Fraction(7885 * 10**10),
    }
    case = made_up(0, labels_before=labels, labels_after=moved, **fields)
    store_cases([case])
    sentence, table, rest = cli("show", case.id).stdout.split("\n\n")
    assert sentence.startswith("Violation, proven") and "1 of 150 points" in sentence and "row 114" in sentence
    assert table.splitlines()[1:] == ["114  0 -> 1   [22.8, 22.9]  [22.800001, 22.900001]"]
    assert ["cost_before", "78.85"] in [line.split() for line in rest.splitlines()]
    assert len(cli("show", case.id, "--all", "--csv", "out").stdout.split("\n\n")[1].splitlines()) == 151
    assert Path("out/moved.csv").read_text().splitlines()[1].startswith("114,0,1,22.8,22.9,")


def test_a_picture_never_replaces_a_database(cli, tmp_path):
    store_cases([made_up(0)], "cases.png")
    content = (tmp_path / "cases.png").read_bytes()
    assert cli("show", made_up(0).id, "--db", "cases.png", "--plot", "cases.png").exit_code == 2
    assert (tmp_path / "cases.png").read_bytes() == content


def test_tables_take_a_choice_of_columns(cli):
    store_batch("kcsearch.db", "a", [made_up(0, hit_rate=0.5)])
    assert cli("list", "--columns", "hit-rate, n").stdout.split() == ["hit_rate", "n", "0.5", "5"]
    assert cli("records", "--columns", "moved,bound", "--format", "csv").stdout.split() == ["moved,bound", "1,2"]
    assert json.loads(cli("status", "--columns", "name", "--format", "json").stdout) == [{"name": "a"}]
    assert cli("sql", "SELECT * FROM cases", "--columns", "k").stdout.split() == ["k", "2"]
    for command in (["list", "-n", 99], ["records"], ["status"]):
        result = cli(*command, "--columns", "size")
        assert (result.exit_code, "no column 'size'" in result.stderr) == (2, True)


def test_latex_keeps_text_as_text(cli):
    store_batch("kcsearch.db", r"[1] \input{x} 5% & $_ β≥1", [made_up(0, strength=1.25e-7, hit_rate=0.5)])
    assert cli("list", "--format", "latex", "--columns", "search,strength,hit_rate,gamma").stdout.splitlines() == [
        r"\begin{tabular}{lrrl}",
        r"\hline",
        r"search & strength & hit\_rate & gamma \\",
        r"\hline",
        r"{[}1{]} \textbackslash{}input\{x\} 5\% \& \$\_ $\beta$$\geq$1 & $1.25 \times 10^{-7}$ & 0.5 &  \\",
        r"\hline",
        r"\end{tabular}",
    ]


@pytest.mark.parametrize("form", ["json", "jsonl"])
def test_json_holds_no_bare_infinity(cli, form):
    store_cases([made_up(0)])
    printed = json.loads(cli("sql", "SELECT 1e999 AS x", "--format", form).stdout, parse_constant=pytest.fail)
    assert printed in ({"x": None}, [{"x": None}])


def test_help_puts_every_command_under_its_users(cli):
    assert sorted(name for names in AUDIENCES.values() for name in names) == sorted(main.commands)
    assert "For maintainers of k-means code:\n  audit" in cli("--help").stdout


@pytest.mark.parametrize("encoding", ["cp1252", "cp932"])
def test_help_prints_in_a_legacy_encoding(encoding):
    command = [sys.executable, "-m", "kcsearch", "--help"]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": encoding}, capture_output=True, check=True)
    assert "Klopotek" in done.stdout.decode(encoding)


def test_a_suggested_command_works_when_pasted_though_kcsearch_is_not_on_the_path(tmp_path, monkeypatch, capsys):
    db = str(tmp_path / "it's $mine.db")
    store_cases([made_up(0)], db)
    monkeypatch.setenv("PATH", str(tmp_path))
    suggest(db, ["list"])
    _, line = capsys.readouterr().err.splitlines()
    assert made_up(0).id in subprocess.run(["/bin/sh", "-c", line], capture_output=True, text=True, check=True).stdout


def test_a_suggested_command_holds_no_password(capsys):
    suggest("postgresql://kc:hunter2@127.0.0.1:1/x?sslmode=disable&sslpassword=hunter2", ["list"])
    heading, line = capsys.readouterr().err.splitlines()
    assert "PGPASSWORD" in heading
    assert shlex.split(line)[-1] == "--db=postgresql://kc@127.0.0.1:1/x?sslmode=disable"
