"""The checker on lines without a certificate, and as a script."""

import ast
import json
import subprocess
import sys
from collections import Counter
from fractions import Fraction
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcsearch.checker import check
from kcsearch.checking.handout import write_checker
from kcsearch.proof.verdict import decide
from tests import naive
from tests.checker.claims import OK, UNDECIDED, UNREADABLE, WRONG, code, true_case, true_optimum

BEFORE = [[0, 0], [-2, -1], [-1, 1], [2, 0]]
AFTER = [[0, 0], [-2, -1], [-1, -1], [2, 0]]
VIOLATION = true_case(BEFORE, AFTER, 2) | {"moved": 1}
VERDICTS = ("violation", "consistent", "invalid", "tie")


@st.composite
def point_sets(draw):
    d = draw(st.sampled_from([1, 2, 4]))
    return draw(st.lists(st.lists(st.integers(0, 3), min_size=d, max_size=d), min_size=3, max_size=6))


@given(point_sets(), st.integers(1, 3))
def test_it_accepts_just_the_optimal_partitions(points, k):
    claim = true_optimum(points, k)
    assert code(claim | {"unique": not claim["unique"]}) == WRONG
    for cost, labels in naive.ranking(points, k)[:6]:
        expected = OK if str(cost) == claim["cost"] else WRONG
        assert code(claim | {"labels": labels, "cost": str(cost)}) == expected


def test_it_agrees_with_the_engine_and_with_brute_force_on_random_pairs():
    random = np.random.default_rng(0)
    seen = Counter()
    for _ in range(250):
        before, after = (
            side + (random.random((4, 2)) < 0.15) * random.integers(-1, 2, (4, 2)) for side in (BEFORE, AFTER)
        )
        k = int(random.choice([2, 2, 3]))
        record = decide(before, after, k, scale=Fraction(1)).to_json()
        assert record["verdict"] == true_case(before, after, k)["verdict"]
        accepted = [verdict for verdict in VERDICTS if code(record | {"verdict": verdict}) == OK]
        assert accepted == [record["verdict"]]
        seen[record["verdict"]] += 1
    assert len(seen) == 4


def test_a_tie_before_outranks_an_invalid_transform():
    case = true_case([[0], [1], [2]], [[0], [5], [10]], 2)
    assert [code(case | {"verdict": verdict}) for verdict in ("tie", "invalid")] == [OK, WRONG]


def test_only_a_case_with_a_scale_may_repeat_a_point():
    points = [[0], [0], [5]]
    case = true_case(points, points, 2)
    assert [code(case), code(case | {"scale": None}), code(case | {"scale": None, "verdict": "invalid"})] == [
        OK,
        WRONG,
        OK,
    ]
    assert [code(case | {"scale": scale}) for scale in (False, "0")] == [UNREADABLE, WRONG]


@pytest.mark.parametrize(
    "change",
    [
        {"cost_after": "2"},
        {"k": 3},
        {"moved": 2},
        {"labels_after": [0, 0, 0, 1], "cost_after": "8/3", "verdict": "consistent", "moved": 0},
        {"labels_before": [0, 0, 1]},
        {"after": [[*point, 0] for point in AFTER]},
        {"after_proven": False},
    ],
    ids=str,
)
def test_a_false_field_is_wrong(change):
    assert code(VIOLATION | change) == WRONG


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=30))
def test_moved_is_the_least_over_all_matchings(pairs):
    least = min(sum(order[a] != b for a, b in pairs) for order in permutations(range(4)))
    assert check.moved_points(*zip(*pairs, strict=True), 4, check.Budget()) == least


@pytest.mark.parametrize("seed", range(6))
def test_the_transform_is_checked_by_blocks_without_missing_a_pair(seed):
    random = np.random.default_rng(seed)
    labels = random.integers(3, size=260)
    centres = np.array([[0, 0], [10**4, 0], [0, 10**4]])[labels]
    offsets = random.integers(-100, 100, (260, 2))
    before = centres + 2 * offsets
    after = 2 * centres + offsets
    after[random.integers(260)] += seed * seed
    sides = (check.matrix(side.tolist()) for side in (before, after))
    assert check.is_transform(*sides, labels.tolist(), check.Budget()) == naive.is_transform(before, after, labels)


def test_a_line_that_is_too_large_is_checked_as_far_as_it_can_be(monkeypatch):
    monkeypatch.setattr(check, "UNCERTIFIED_STEPS", 0)
    assert [code(VIOLATION | {"verdict": verdict}) for verdict in VERDICTS] == [UNDECIDED, WRONG, WRONG, UNDECIDED]


def run_script(folder, text, *options):
    write_checker(folder / "check.py")
    (folder / "claims.jsonl").write_text(text, encoding="utf-8")
    command = [sys.executable, "-I", "-S", "check.py", "claims.jsonl", *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(
    "change, expected",
    [({}, OK), ({"k": 1}, WRONG), ({"before": None}, UNREADABLE), ({"verdict": "unproven"}, UNDECIDED)],
)
def test_the_script_runs_without_any_package(tmp_path, change, expected):
    run = run_script(tmp_path, f"\ufeff{json.dumps(VIOLATION)}\r\n\n{json.dumps(VIOLATION | change)}")
    assert run.returncode == expected
    assert run.stdout.startswith("line 1: ok: violation")


@pytest.mark.parametrize("text", ["", "\n", "{", "[" * 10**5, "9" * 10**5, '{"points": 1}'], ids=range(6))
def test_the_script_refuses_what_is_no_claim(tmp_path, text):
    run = run_script(tmp_path, text)
    assert run.returncode == UNREADABLE
    assert "Traceback" not in run.stderr


def test_it_imports_only_the_standard_library_and_has_no_float_arithmetic():
    nodes = list(ast.walk(ast.parse(Path(check.__file__).read_text(encoding="utf-8"))))
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    assert {module.split(".")[0] for module in modules} <= sys.stdlib_module_names
    assert not any(isinstance(node, ast.Div) for node in nodes)
    assert not any(isinstance(node, ast.Constant) and isinstance(node.value, float) for node in nodes)
