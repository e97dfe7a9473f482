import json
from pathlib import Path

import numpy as np
import pytest

from tests.proof.examples import LINE, SQUARE, arcs, judge

KNOWN = Path(__file__).parents[3] / "shared" / "known-cases.jsonl"


@pytest.fixture
def record():
    return judge(*SQUARE, 2).to_json()


def verify(cli, *records):
    return cli("verify", "-", input="".join(json.dumps(record) + "\n" for record in records))


def test_check_store_shrink_verify(cli):
    for name, side in zip(("before.txt", "after.txt"), arcs(), strict=True):
        np.savetxt(name, side)
    checked = cli("check", "before.txt", "after.txt", "-k", 2, "--db", "x.db", "--format", "json")
    case = json.loads(checked.stdout)
    assert (checked.exit_code, case["verdict"], case["moved"]) == (0, "violation", 1) and "rounding" in checked.stderr
    small = json.loads(cli("shrink", case["id"], "--db", "x.db", "--format", "json").stdout)
    assert len(small["before"]) == 4 and small["id"] in cli("export", "--db", "x.db").stdout
    assert verify(cli, case, small).exit_code == 0
    assert cli("shrink", "feed", "--db", "x.db").exit_code == 2


def test_check_exit_codes(cli):
    np.savetxt("x.txt", np.random.default_rng(0).random((300, 6)))
    assert cli("check", "x.txt", "x.txt", "-k", 7, "--timeout", 0).exit_code == 3
    assert cli("check", "x.txt", "-", "-k", 2, input="1\n2\n").exit_code == 2
    assert cli("check", "-", "-", "-k", 2, input="1\n2\n").exit_code == 2
    Path("y.txt").write_text("0\n1\n9\n")
    result = cli("check", "y.txt", "-", "-k", 2, input="0\n2\n9\n")
    assert result.exit_code == 0 and "invalid" in result.stdout and "points 0 and 1" in result.stdout


@pytest.mark.skipif(not KNOWN.exists(), reason="needs the shared cases")
def test_verify_accepts_the_known_cases(cli):
    assert cli("verify", KNOWN).exit_code == 0


def test_verify_accepts_other_label_names_and_rounded_floats(cli):
    record = judge(*LINE, 3).to_json()
    record |= {"labels_after": [2 - label for label in record["labels_after"]], "strength": 0.056638, "id": None}
    assert verify(cli, record).exit_code == 0


@pytest.mark.parametrize(
    "change",
    [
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
        {"gap_after": 0.0, "runner_up_proven": False},
        {"immune": True},
        {"breaks_refinement": False},
        {"alpha": 0.5},
        {"gamma": 9.0},
    ],
    ids=str,
)
def test_verify_rejects_tampering(cli, record, change):
    assert verify(cli, record, record | change).exit_code == 1


def test_verify_rejects_false_immunity(cli):
    record = judge(SQUARE[0], SQUARE[0], 2).to_json()
    assert [verify(cli, record | {"immune": immune}).exit_code for immune in (False, True)] == [0, 1]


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
    ],
    ids=str,
)
def test_verify_names_the_line_that_is_not_a_case(cli, record, change):
    result = verify(cli, record, record | change)
    assert result.exit_code == 2 and "line 2" in result.stderr and result.stderr.count("\n") == 1


def test_verify_passes_nothing_without_a_proof(cli, record):
    assert [cli("verify", "-", input=text).exit_code for text in ("", "\n\n", "{", "[]", b"\xff\0")] == [2] * 5
    assert cli("verify", "missing.jsonl").exit_code == 2
    assert verify(cli, record | {"verdict": "unproven", "breaks_refinement": False}).exit_code == 3
