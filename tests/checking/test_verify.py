import json
import sys
from dataclasses import replace
from fractions import Fraction

import numpy as np
import psutil
import pytest

import kcsearch
from kcsearch.checker import check
from kcsearch.checking import compare, memory
from kcsearch.checking.reprove import reprove
from kcsearch.fields import DERIVED, FIELDS
from kcsearch.partitions import cost
from kcsearch.proof.certificates import claims
from tests.proof.examples import LINE, SQUARE, judge

PROSE = {"geometry", "transform", "note", "column_names"}
LIES = [
    {"id": "0" * 16},
    {"verdict": "consistent"},
    {"verdict": "tie"},
    {"verdict": "invalid"},
    {"k": 3, "id": None},
    {"scale": "1/2"},
    {"before": [[0, 0], [-2, -1], [-1, 1], [3, 0]], "id": None},
    {"after": [[0, 0], [-4, -2], [-2, -2], [4, 0]], "cost_after": "10", "id": None},
    {"labels_before": [0, 0, 1, 1]},
    {"labels_before": [0, 0, 0]},
    {"labels_after": [0, 5, 5, 0]},
    {"labels_after": [0, -1, 10**30, 0]},
    {"labels_after": [0, 0, 0, 1], "cost_after": "8/3", "moved": 0, "breaks_refinement": False},
    {"cost_before": "4000000000000000001/1000000000000000000"},
    {"cost_after": "2"},
    {"moved": 2},
    {"strength": 0.0626},
    {"strength": 0.06},
    {"gap_before": 0.9},
    {"gap_before": 0.9, "runner_up_proven": False},
    {"gap_after": 0.0, "runner_up_proven": False},
    {"immune": True},
    {"after_proven": False},
    {"breaks_refinement": False},
    {"alpha": 0.5},
    {"gamma": 9.0},
    {"spacing": 0.5},
    {"adjusted_rand_index": 0.5},
    {"hit_rate": 0.001},
    {"hit_rate_random": 1.0},
]


@pytest.fixture
def record():
    return judge(*SQUARE, 2).to_json()


def verify(cli, *records, options=()):
    return cli("verify", "-", *options, input="".join(json.dumps(record) + "\n" for record in records))


def test_every_field_but_prose_has_a_lie_to_catch():
    assert {field.name for field in FIELDS + DERIVED} - PROSE == set().union(*LIES)


@pytest.mark.parametrize("lie", LIES, ids=str)
def test_a_false_field_is_refuted(cli, record, lie):
    assert verify(cli, record, record | lie).exit_code == 1


def test_other_label_names_and_rounded_floats_are_accepted(cli):
    record = judge(*LINE, 3).to_json()
    record |= {"labels_after": [2 - label for label in record["labels_after"]], "strength": 0.056638, "id": None}
    assert verify(cli, record).exit_code == 0


@pytest.mark.parametrize("lie", [{"strength": 1e-7}, {"gap_before": 9e-7}, {"n": 4}, {"d": 2}, {"share": 0.5}], ids=str)
def test_a_tiny_or_repeated_number_must_be_right_too(cli, lie):
    tie = kcsearch.check([0, 1, 2], [0, 5, 10], 2).to_json()
    assert verify(cli, tie | {"n": 3, "d": 1, "share": 0.0}).exit_code == 0
    assert verify(cli, tie | lie).exit_code == 1


def test_a_tiny_spacing_may_be_rounded_but_not_inflated(cli):
    points = [0, 1, 3 * 10**8]
    record = kcsearch.check(points, points, 2).to_json()
    codes = [verify(cli, record | {"spacing": spacing}).exit_code for spacing in (0.0, 3.3e-9, 3.4e-9, 9e-7)]
    assert codes == [0, 0, 1, 1]


def test_an_unproven_case_cannot_boast_of_its_strength():
    case = replace(judge(*SQUARE, 2), verdict="unproven")
    assert reprove(case) is case
    with pytest.raises(kcsearch.InputError, match=r"strength is at most 0\.0625"):
        reprove(replace(case, strength=0.9))


def test_false_immunity_is_refuted(cli):
    record = judge(SQUARE[0], SQUARE[0], 2).to_json()
    assert [verify(cli, record | {"immune": immune}).exit_code for immune in (False, True)] == [0, 1]


def test_no_note_excuses_a_false_cost(cli):
    case = judge(np.array([[0], [1], [10], [11]]), np.array([[0], [5], [10], [11]]), 2)
    case = replace(case, labels_after=np.array([0, 1, 0, 1]), cost_after=Fraction(68), moved=2)
    result = verify(cli, replace(case, note="the optimum after is not proven").to_json())
    assert result.exit_code == 1
    assert "another partition costs 13" in result.stdout
    assert verify(cli, replace(case, after_proven=False).to_json()).exit_code == 0


def test_a_gap_that_the_solver_cannot_prove_is_not_confirmed(cli):
    record = judge(*(np.repeat(side, 30, axis=0) for side in SQUARE), 2, scale=Fraction(1)).to_json()
    lies = [
        {},
        {"gap_before": -5.0, "strength": -5.0},
        {"gap_after": 2 * record["gap_after"]},
        {"gap_after": record["gap_after"] / 2},
        {"runner_up_proven": True},
    ]
    assert [verify(cli, record | lie).exit_code for lie in lies] == [0, 1, 1, 3, 3]


def test_a_solver_that_is_wrong_does_not_get_a_false_verdict_confirmed(cli, monkeypatch):
    true = judge(*SQUARE, 2)
    kept = cost(true.after, true.labels_before)
    false = replace(true, verdict="consistent", labels_after=true.labels_before, cost_after=kept, moved=0, strength=0.0)
    false = replace(false, hit_rate=None, hit_rate_random=None)
    monkeypatch.setattr(compare, "decide", lambda *_, **__: false)
    assert verify(cli, false.to_json()).exit_code == 1
    monkeypatch.setattr(claims, "prove_optimum", lambda *_: ({"rule": "enumeration", "zoom": 1}, True))
    assert verify(cli, false.to_json()).exit_code == 1


def test_without_the_checkers_word_a_case_is_undecided(cli, record, monkeypatch):
    monkeypatch.setattr(claims, "prove_optimum", lambda *_: None)
    monkeypatch.setattr(check, "UNCERTIFIED_STEPS", 0)
    assert verify(cli, record).exit_code == 3
    assert cli("import", "-", "--db", "x.db", input=json.dumps(record)).exit_code == 3
    assert [case.verdict for case in kcsearch.cases("x.db")] == ["unproven"]


def test_a_lines_own_certificate_is_used(cli, monkeypatch):
    line = kcsearch.certify(judge(*SQUARE, 2))
    monkeypatch.setattr(claims, "prove_optimum", None)
    assert verify(cli, line).exit_code == 0
    codes = []
    for proof in ({"rule": "parts", "parts": []}, {"rule": "trust me"}):
        codes.append(verify(cli, line | {"certificate": line["certificate"] | {"after": proof}}).exit_code)
    assert codes == [1, 2]


def test_an_optimum_is_verified_too(cli):
    line = {"points": [[0], [1], [9]], "k": 2, "labels": [0, 0, 1], "cost": "1/2", "unique": True}
    assert [verify(cli, line | {"unique": unique}).exit_code for unique in (True, False)] == [0, 1]


@pytest.mark.parametrize(
    "change",
    [
        {"format": 2},
        {"k": 5},
        {"cost_after": "1/0"},
        {"cost_after": "1e999999999"},
        {"strength": float("nan")},
        {"scale": "0"},
        {"moved": None},
        {"before": []},
        {"before": [[0], [1, 2], [3, 4], [5, 6]]},
        {"before": [[0.5, 0], [-2, -1], [-1, 1], [2, 0]]},
        {"column_names": ["x"]},
        {"certificate": 7},
        {"share": 10**400},
    ],
    ids=str,
)
def test_the_line_that_is_not_a_case_is_named(cli, record, change):
    result = verify(cli, record, record | change)
    assert result.exit_code == 2
    assert "line 2" in result.stderr
    assert result.stderr.count("\n") == 1


@pytest.mark.parametrize("indent", [None, 1])
def test_a_json_array_is_refused_with_the_form_that_is_wanted(cli, record, indent):
    result = cli("verify", "-", input=json.dumps([record], indent=indent))
    assert result.exit_code == 2
    assert "each line must be one JSON object" in result.stderr


def test_a_repeated_key_is_refused_since_readers_would_see_different_claims(cli, record):
    text = '{"moved": 3, ' + json.dumps(record)[1:]
    assert cli("verify", "-", input=text).exit_code == 2
    assert check.outcome(text.encode(), 5) == (2, "unreadable: a key appears twice")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the cap")
def test_a_certificate_that_would_fill_the_memory_is_undecided(cli, monkeypatch):
    monkeypatch.setattr(memory, "MOST_BYTES", 50 << 20)
    limits = psutil.Process().rlimit(psutil.RLIMIT_AS)
    points = np.arange(400_000).reshape(-1, 100)
    labels = np.arange(len(points)) % 2
    line = {"points": points.tolist(), "k": 2, "labels": labels.tolist(), "cost": str(cost(points, labels))}
    proof = {"rule": "enumeration", "zoom": 10**4000}  # each number grows to 1.8 kB
    result = verify(cli, line | {"unique": True, "certificate": {"format": 1, "proof": proof}})
    assert result.exit_code == 3 and "out of memory" in result.stderr
    assert psutil.Process().rlimit(psutil.RLIMIT_AS) == limits


def test_a_slip_in_the_arguments_is_no_false_case(cli, record):
    assert cli("import", "-", "--timeout", "nan", input=json.dumps(record)).exit_code == 2
    assert cli("import", "-", input=json.dumps(record)).exit_code == 0
    assert "is a database" in cli("verify", "kcsearch.db").stderr


def test_nothing_passes_without_a_proof(cli, record):
    texts = ("", "\n\n", "{", "[]", b"\xff\0", "[" * 10**5)
    assert {cli("verify", "-", input=text).exit_code for text in texts} == {2}
    assert cli("verify", "missing.jsonl").exit_code == 2
    assert verify(cli, record | {"verdict": "unproven", "breaks_refinement": False}).exit_code == 3


def test_reprove_returns_a_true_case_and_refuses_a_false_one():
    case = judge(SQUARE[0], SQUARE[0], 2)
    assert reprove(case) is case
    with pytest.raises(kcsearch.InputError, match="the verdict is consistent"):
        reprove(replace(case, verdict="violation"))
    with pytest.raises(kcsearch.InputError, match="malformed"):
        reprove(replace(case, labels_after=case.labels_after[:3]))


def test_reprove_keeps_no_verdict_that_it_could_not_prove():
    X = np.random.default_rng(0).integers(10**6, size=(90, 2))
    assert reprove(judge(X, X, 4), timeout=0).verdict == "unproven"
