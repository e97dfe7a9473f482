import json
from collections import Counter
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from kcsearch import InputError, check
from kcsearch.checking.verify import reprove
from tests import naive
from tests.proof.examples import LINE, SQUARE, arcs, assert_true_violation, judge


def naive_verdict(before, after, k):
    (best, gamma), (second, _) = naive.ranking(before, k)[:2]
    if best == second:
        return "tie"
    if not naive.is_transform(before, after, gamma):
        return "invalid"
    (best, _), (second, _) = naive.ranking(after, k)[:2]
    return "violation" if best < naive.cost(after, gamma) else "tie" if best == second else "consistent"


def test_verdicts_agree_with_brute_force():
    random, seen = np.random.default_rng(0), Counter()
    for _ in range(300):
        before, after = (side + (random.random((4, 2)) < 0.1) * random.integers(-1, 2, (4, 2)) for side in SQUARE)
        case = judge(before, after, 2, scale=Fraction(1))
        assert case.verdict == naive_verdict(before, after, 2)
        assert case.moved == (case.labels_before != case.labels_after).sum() <= 2
        assert reprove(case)[1] == []
        seen[case.note if case.verdict == "tie" else case.verdict] += 1
    assert len(seen) >= 4, seen


def test_a_tie_after_is_a_tie_only_if_gamma_shares_in_it():
    before, after = (np.pad(side, [(0, 0), (0, 2)]) for side in LINE)
    before[-1] = after[-1] = [1164, 20, 12]  # merging the far pair costs just what splitting the fold saves
    case = judge(before, after, 3)
    assert (case.verdict, case.note, case.moved) == (naive_verdict(before, after, 3), "Γ shares the optimum after", 0)
    twice = judge(*(np.vstack([side, [[5000], [5160]]]) for side in LINE), 5)  # either far pair may merge
    assert (twice.verdict, twice.gap_after) == ("violation", 0)
    mirrored = np.array([0, 1, 1, 1, 1, 1, 0, 2, 2, 3, 4]), np.array([0, 1, 1, 1, 1, 1, 0, 2, 3, 4, 4])
    assert not any(reprove(replace(twice, labels_after=labels))[1] for labels in mirrored)


def test_measures_of_known_violations():
    square, line = judge(*SQUARE, 2), judge(*LINE, 3)
    assert (square.moved, square.strength, square.cost_after, square.immune) == (1, 0.0625, Fraction(5, 2), False)
    assert (line.moved, round(line.strength, 6), line.runner_up_proven) == (3, 0.056638, True)
    assert 0 < square.hit_rate <= 1 and square.alpha == 0.25
    assert_true_violation(line)


def test_only_users_data_may_repeat_a_point():
    X = np.repeat([[0, 0], [7, 3], [11, 1]], 5, axis=0)
    assert "points 0 and 1 (from 0) coincide" in judge(X, X, 3).note
    case = judge(X, X, 3, scale=Fraction(1))
    assert case.hit_rate == 1
    assert (case.verdict, case.immune, case.gamma, case.gap_before) == ("consistent", True, None, None)


@pytest.mark.parametrize("k", [1, 2, 3, 4])
@pytest.mark.parametrize("points", [[0, 0, 0, 0], [0, 0, 5, 5], [0, 1, 3, 7], ["0", "1e-400", "1e400", "3e400"]])
def test_json_is_strict_on_degenerate_input(points, k):
    case = check(points, points, k)
    assert case.verdict in ("tie", "consistent") and reprove(case)[1] == []
    json.dumps(case.to_json(), allow_nan=False)


def test_out_of_budget_is_unproven_and_says_what_the_restarts_suggest():
    X = np.random.default_rng(0).integers(10**6, size=(300, 6))
    case = judge(X, X, 7, work=1000)
    assert case.verdict == "unproven" and "restarts suggest" in case.note and case.immune is None


@pytest.mark.parametrize("form", [np.float64, np.float32, "%.18e", "%.15g", "%.10f", "%r"])
def test_the_papers_arcs_are_repaired(form):
    sides = [
        [[form % v for v in row] for row in side.tolist()] if isinstance(form, str) else side.astype(form)
        for side in arcs()
    ]
    case = check(*sides, 2)
    assert (case.verdict, case.moved) == ("violation", 1) and "float rounding" in case.note
    assert naive.is_transform(case.before, case.after, case.labels_before)
    assert float(case.cost_before * case.scale**2) == pytest.approx(11.526281, abs=1e-5)
    assert float(case.cost_after * case.scale**2) == pytest.approx(3.855649, abs=1e-3 if form is np.float32 else 1e-6)
    assert check(*sides, 2, exact=True).verdict == "invalid"


@pytest.mark.parametrize("seed", range(6))
def test_a_rigid_motion_in_floats_is_repaired(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(60, 3)) + 4 * random.normal(size=(2, 3))[np.arange(60) % 2] + 10.0**seed
    case = check(X, X @ np.linalg.qr(random.normal(size=(3, 3)))[0], 2)
    assert case.verdict == "consistent" and naive.is_transform(case.before, case.after, case.labels_before)


@pytest.mark.parametrize(
    ("far", "grown"), [("0", "1.000000001"), ("1e17", "100000000000000002"), ("1e9", "1000000001.001")]
)
def test_a_small_miss_that_was_meant_is_invalid(far, grown):
    before = [far, str(Fraction(far) + 1), "-50"]
    case = check(before, [far, grown, "-50"], 2)
    assert case.verdict == "invalid" and "points 0 and 1" in case.note


def test_sides_must_match():
    with pytest.raises(InputError, match="4 × 2, and after is 3 × 2"):
        check(SQUARE[0], SQUARE[1][:3], 2)
    with pytest.raises(InputError, match="above the number of points"):
        check(*SQUARE, 5)


def test_similar_cases_share_a_key():
    case, order = judge(*SQUARE, 2), [2, 0, 3, 1]
    for factor in (1, -3, 10**30):
        before, after = (side[order, ::-1].astype(object) * factor * [1, -1] for side in SQUARE)
        assert replace(case, before=before + 7, after=after - 10**9).similarity == case.similarity
    random = np.random.default_rng(0)
    others = [replace(case, after=random.integers(10**4, size=(4, 2))) for _ in range(200)]
    others += [replace(case, k=3), replace(case, after=2 * case.after), replace(case, after=case.after[order]), case]
    assert len({other.similarity for other in others}) == len(others)
