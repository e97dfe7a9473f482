from types import SimpleNamespace

import numpy as np
import pytest

from kcsearch.claiming.hypotheses import is_generalized_gravitational, is_gravitational, keeps_order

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
    assert is_gravitational(case(SQUARE, after)) == gravitational
    assert is_generalized_gravitational(case(SQUARE, after)) == generalized


def test_a_fold_does_not_keep_the_order():
    assert keeps_order(case([5, 0, 9], [3, 0, 4]))
    assert not keeps_order(case([5, 0, 9], [3, 0, 1]))
