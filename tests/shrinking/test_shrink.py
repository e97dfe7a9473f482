from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from kcsearch import InputError, add_cases, cases, check, get_case, shrink, shrink_case
from kcsearch.measures.hypothesis import as_hypotheses
from kcsearch.shrinking.annealing import anneal
from kcsearch.shrinking.shrinker import Shrinker
from tests.proof.examples import SQUARE, arcs, assert_true_violation, judge


def largest(case):
    return max(abs(case.before).max(), abs(case.after).max())


def clouds(sides, weights, d):
    """Each site as a small heap of points, far from the origin, in more dimensions."""
    rows = np.repeat(np.arange(len(weights)), weights)
    offsets = np.array(np.unravel_index(np.arange(len(rows)), (2, 2, 1000))).T
    return [np.pad(np.c_[side[rows] * 100_000, offsets], [(0, 0), (0, d - 5)]) + 2**23 for side in sides]


def test_the_papers_arcs_shrink_to_four_points_of_one_digit():
    case = check(*arcs(), 2)
    small = shrink_case(case)
    assert (small.n, small.scale) == (4, None) and largest(small) <= 3
    assert_true_violation(small)
    assert shrink_case(case).id == small.id


def test_heaps_with_bystanders_shrink_to_k_plus_2_points_in_the_plane():
    bystanders = [[20, 0], [0, 25]]
    case = judge(*clouds([np.vstack([side, bystanders]) for side in SQUARE], [50, 50, 50, 50, 7, 90], 6), 4)
    small = shrink_case(case)
    assert (case.verdict, small.n, small.d, small.k) == ("violation", 6, 2, 4) and largest(small) <= 9
    assert_true_violation(small)


def test_heaps_on_the_line_lose_points_and_digits():
    rows = np.repeat(np.arange(5), [3, 40, 3, 5, 9])
    sides = [-100, 0, 100, 1000, 1110], [-98, 0, -96, 1002, 1112]
    small = shrink_case(judge(*((np.array(side)[rows] * 10**4 + np.arange(60))[:, None] for side in sides), 3))
    assert (small.verdict, small.n, small.d) == ("violation", 8, 1) and largest(small) < 100


def test_keep_is_honoured():
    case = judge(*clouds(SQUARE, [3] * 4, 5), 2)
    small = shrink_case(case, keep=lambda other: other.moved >= 2 and other.hit_rate > 0, effort=0.3)
    assert small.moved >= 2 and small.n <= 8
    assert_true_violation(small)
    assert shrink_case(case, keep=lambda other: False) is case


@pytest.mark.parametrize("verdict", ["consistent", "invalid", "tie"])
def test_other_verdicts(verdict):
    X = np.random.default_rng(0).integers(10**5, size=(30, 3)) + np.arange(30)[:, None] % 2 * 10**6
    X = np.arange(9)[:, None] * [1000, 777] if verdict == "tie" else X
    small = shrink_case(judge(X, X * 3 if verdict == "invalid" else X, 2, scale=Fraction(1, 10)))
    assert (small.verdict, small.n, small.d) == (verdict, 3, 1) and largest(small) <= 3


def test_an_unproven_case_is_refused():
    X = np.random.default_rng(0).integers(10**6, size=(300, 6))
    with pytest.raises(InputError, match="unproven"):
        shrink_case(judge(X, X, 7, work=1000))


def test_half_the_points_move_with_one_digit_coordinates():
    """Two heaps swing together, away from a third, which then joins the fourth."""
    before = np.array([[-36, 15], [-36, -15], [0, 0], [38, 0]])
    after = np.array([[-39, 0], [-39, 0], [0, 0], [38, 0]])
    heaps = [np.repeat(side * 1000, [3, 3, 12, 6], axis=0) for side in (before, after)]
    case = judge(*(np.c_[side, np.arange(24)] for side in heaps), 2)
    assert (case.verdict, case.n, case.moved) == ("violation", 24, 12)
    small = shrink_case(case, where="share>=0.5")
    assert 2 * small.moved == small.n <= 8 and largest(small) <= 9
    assert_true_violation(small)


def test_annealing_brings_a_thin_violation_onto_a_coarse_grid():
    before = [
        [-2, -10, 2],
        [-6, 2, -5],
        [17, 0, 17],
        [14, -11, -14],
        [-16, 3, -17],
        [-10, 11, 12],
        [8, 10, -6],
        [6, 1, 7],
    ]
    after = [[6, 6, 1], [-8, 8, 4], [3, -14, -17], [15, -7, 18], [-15, 15, 17], [-12, 13, -14], [7, 7, 1], [-2, -2, -8]]
    shrinker = Shrinker(judge(np.array(before), np.array(after), 4), as_hypotheses("share>=0.5"))
    assert any(anneal(shrinker, 11, effort=0.3) for _ in range(6))
    assert shrinker.best.moved >= 4 and largest(shrinker.best) <= 11
    assert_true_violation(shrinker.best)


def test_a_hypothesis_of_ones_own_is_kept_and_must_hold_at_the_start():
    class OddCount:
        def holds(self, case):
            return case.n % 2 == 1 and case.n > 3

    X = np.array([0, 10, 20, 30, 500, 510, 520])
    assert shrink_case(check(X, X, 2), where=[OddCount(), "spacing>=0.01"]).n == 5
    with pytest.raises(InputError, match="does not meet the hypothesis OddCount"):
        shrink_case(check(X[1:], X[1:], 2), where=OddCount())


def test_points_that_must_stay_twins_keep_their_scale():
    X = [0.5, 0.5, 0.5, 7.5, 9.5]
    case = check(X, X, 2)
    assert shrink_case(case, where="spacing<=0").scale == case.scale


def test_a_case_and_its_id_give_the_same_and_a_false_case_is_not_stored(tmp_path):
    db = tmp_path / "x.db"
    case = check(*(10 * side for side in SQUARE), 2)
    add_cases([case], db)
    small = shrink(case, db)
    assert small == shrink(case.id, db) == shrink_case(case.id, db=db) == get_case(small.id, db)
    with suppress(InputError):
        shrink(replace(check([0, 1, 3], [0, 1, 3], 2), verdict="violation"), db)
    assert {found.n for found in cases(db, verdict="violation")} == {4}
