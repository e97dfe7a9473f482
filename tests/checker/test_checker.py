import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcsearch.checker import check as standalone
from kcsearch.checking.handout import write_checker
from tests import naive


def record(before, after, k, verdict):
    case = {"before": before, "after": after, "k": k, "verdict": verdict}
    for side in ("before", "after"):
        cost, labels = naive.ranking(case[side], k)[0]
        case |= {f"cost_{side}": str(cost), f"labels_{side}": list(labels)}
    return case


BEFORE, AFTER = [[0, 0], [-2, -1], [-1, 1], [2, 0]], [[0, 0], [-2, -1], [-1, -1], [2, 0]]
VIOLATION = record(BEFORE, AFTER, 2, "violation")


@given(st.lists(st.lists(st.integers(0, 3), min_size=2, max_size=2), min_size=3, max_size=6), st.integers(1, 3))
def test_it_finds_every_optimum(points, k):
    ranking = naive.ranking(points, k)
    best = {standalone.partition(labels) for cost, labels in ranking if cost == ranking[0][0]}
    assert standalone.optima(points, k, ranking[-1][0]) == best


@pytest.mark.parametrize(
    "before, after, verdict",
    [
        (BEFORE, AFTER, "violation"),
        (BEFORE, BEFORE, "consistent"),
        (AFTER, BEFORE, "invalid"),
        ([[0], [1], [2]], [[0], [1], [2]], "tie"),
    ],
)
def test_only_the_true_verdict_passes(before, after, verdict):
    for claimed in ("violation", "consistent", "invalid", "tie"):
        assert standalone.check(record(before, after, 2, claimed)).startswith("ok" if claimed == verdict else "WRONG")


@pytest.mark.parametrize(
    "change",
    [
        {"cost_after": "2"},
        {"k": 3},
        {"labels_after": [0, 0, 0, 1], "cost_after": "8/3", "verdict": "consistent"},
        {"labels_before": [0, 0, 1]},
        {"after": [[0.0, 0], *AFTER[1:]]},
    ],
)
def test_tampering_is_caught(change):
    assert standalone.check(VIOLATION | change).startswith("WRONG")


@pytest.mark.parametrize("change, code", [({}, 0), ({"k": 1}, 1), ({"before": None}, 2), ({"verdict": "unproven"}, 3)])
def test_the_written_script_runs_without_any_package(tmp_path, change, code):
    write_checker(tmp_path / "check.py")
    (tmp_path / "cases.jsonl").write_text(f"{json.dumps(VIOLATION)}\n\n{json.dumps(VIOLATION | change)}\n")
    run = subprocess.run([sys.executable, "-IS", "check.py", "cases.jsonl"], cwd=tmp_path, capture_output=True)
    assert (run.returncode, run.stdout.splitlines()[0]) == (code, b"line 1: ok: violation")
