from types import SimpleNamespace

import numpy as np
import pytest

from kcsearch import check
from kcsearch.claiming.hypotheses import GapAfter, GapBefore, GeneralizedGravitational, Gravitational, KeepsOrder

SQUARE = np.array([[0, 0], [100, 0], [0, 100], [100, 100], [30, 40]])


def case(before, after):
    """One more point, far away, is the second cluster."""
    before, after = (np.r_[np.reshape(X, (len(X), -1)), np.full((1, np.size(X[0])), 999)] for X in (before, after))
    return SimpleNamespace(before=before, after=after, d=before.shape[1], labels_before=before[:, 0] // 999)


@pytest.mark.parametrize(
    "after, gravitational, generalized",
    [
        (SQUARE, True, True),
        (SQUARE @ [[3, 4], [-4, 3]] // 10 + 7, True, True),
        (SQUARE @ [[5, 0], [0, 9]] // 10, False, True),
        (SQUARE @ [[5, 2], [0, 5]] // 10, False, True),
        (SQUARE @ [[1, 0], [0, 11]] // 10, False, False),
        (abs(SQUARE - 20), False, False),
    ],
)
def test_gravitational_transforms_are_recognized(after, gravitational, generalized):
    assert Gravitational().holds(case(SQUARE, after)) == gravitational
    assert GeneralizedGravitational().holds(case(SQUARE, after)) == generalized


def test_a_fold_does_not_keep_the_order():
    assert KeepsOrder().holds(case([5, 0, 9], [3, 0, 4]))
    assert not KeepsOrder().holds(case([5, 0, 9], [3, 0, 1]))


def test_each_gap_is_asked_of_its_own_side():
    """Two clusters of radius 1 need a gap of √32 for Theorem 9, and of 2 more for Theorem 10."""
    near, enough_for_9, enough_for_10 = ([0, 2, 2 + gap, 4 + gap] for gap in (5, 6, 8))
    pairs = (near, near), (near, enough_for_9), (enough_for_9, enough_for_10), (enough_for_10, enough_for_10)
    cases = [check(*sides, 2) for sides in pairs]
    assert [GapAfter().holds(case) for case in cases] == [False, True, True, True]
    assert [GapBefore().holds(case) for case in cases] == [False, False, False, True]
