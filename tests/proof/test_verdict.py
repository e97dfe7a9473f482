import json
from collections import Counter
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from kcsearch import RunError, check
from kcsearch.checking.reprove import reprove
from kcsearch.proof.verdict import conclude, decide, gather
from tests import naive
from tests.proof.examples import LINE, SQUARE, assert_true_violation, judge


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
        assert reprove(case) is case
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
    assert all(reprove(replace(twice, labels_after=labels)).verdict == "violation" for labels in mirrored)


def test_measures_of_known_violations():
    square, line = judge(*SQUARE, 2), judge(*LINE, 3)
    assert (square.moved, square.strength, square.cost_after, square.immune) == (1, 0.0625, Fraction(5, 2), False)
    assert (line.moved, round(line.strength, 6), line.runner_up_proven) == (3, 0.056638, True)
    assert 0 < square.hit_rate <= 1 and square.alpha == 0.25
    assert_true_violation(line)


def test_points_may_coincide_unless_they_must_be_distinct():
    X = np.repeat([[0, 0], [7, 3], [11, 1]], 5, axis=0)
    assert "points 0 and 1 (from 0) coincide" in decide(X, X, 3, distinct=True, scale=Fraction(1)).note
    case = judge(X, X, 3)
    assert case.hit_rate == 1
    assert (case.verdict, case.immune, case.gamma, case.gap_before) == ("consistent", True, None, None)


@pytest.mark.parametrize("k", [1, 2, 3, 4])
@pytest.mark.parametrize("points", [[0, 0, 0, 0], [0, 0, 5, 5], [0, 1, 3, 7], ["0", "1e-400", "1e400", "3e400"]])
def test_json_is_strict_on_degenerate_input(points, k):
    case = check(points, points, k)
    assert case.verdict in ("tie", "consistent") and reprove(case) is case
    json.dumps(case.to_json(), allow_nan=False)


def test_out_of_budget_is_unproven_and_says_what_the_restarts_suggest():
    X = np.random.default_rng(0).integers(10**6, size=(300, 6))
    case = judge(X, X, 7, work=1000)
    assert case.verdict == "unproven" and "restarts suggest" in case.note and case.immune is None


def test_similar_cases_share_a_key():
    case, order = judge(*SQUARE, 2), [2, 0, 3, 1]
    for factor in (1, -3, 10**30):
        before, after = (side[order, ::-1].astype(object) * factor * [1, -1] for side in SQUARE)
        assert replace(case, before=before + 7, after=after - 10**9).similarity == case.similarity
    random = np.random.default_rng(0)
    others = [replace(case, after=random.integers(10**4, size=(4, 2))) for _ in range(200)]
    others += [replace(case, k=3), replace(case, after=2 * case.after), replace(case, after=case.after[order]), case]
    assert len({other.similarity for other in others}) == len(others)


@pytest.mark.parametrize(
    "change, missing",
    [
        (lambda found: {"first": found.first._replace(proven=False, unique=None)}, "optimum before"),
        (lambda found: {"first": found.first._replace(unique=None)}, "optimum before"),
        (lambda found: {"second": found.second._replace(proven=False, unique=None)}, "optimum after"),
        (lambda found: {"transform_checked": False}, "check of the transform"),
    ],
)
@pytest.mark.parametrize("after", SQUARE, ids=["consistent", "violation"])
def test_no_verdict_without_each_piece_of_evidence(after, change, missing):
    found = gather(SQUARE[0], after, 2)
    case = conclude(found._replace(**change(found)))
    assert conclude(found).verdict != "unproven" == case.verdict
    assert missing in case.note


def test_an_invalid_pair_says_in_a_field_that_its_optimum_after_is_open():
    found = gather(SQUARE[0], 2 * SQUARE[0], 2)
    case = conclude(found._replace(second=found.second._replace(proven=False, unique=None)))
    assert (case.verdict, case.after_proven, conclude(found).after_proven) == ("invalid", False, None)


def test_a_proof_that_gamma_contradicts_is_an_internal_error():
    found = gather(*SQUARE, 2)
    with pytest.raises(RunError, match="internal error"):
        conclude(found._replace(second=found.second._replace(cost=Fraction(1000))))
