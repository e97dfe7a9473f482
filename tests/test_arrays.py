from fractions import Fraction

import numpy as np
import pytest

from kcsearch import read_points
from kcsearch.arrays import count_distinct, exact_square_sum, exact_sums, first_equal, integers

RNG = np.random.default_rng(0)
SHAPE = (6000, 3)  # several blocks


@pytest.mark.parametrize(
    "X",
    [
        RNG.integers(-(2**62) + 1, 2**62, SHAPE),
        np.full(SHAPE, 2**60 - 1),  # every digit is as large as it can be, so every sum meets its bound
        np.full(SHAPE, -(2.0**53 - 1) * 2**27),
        np.rint(RNG.normal(size=SHAPE) * 2.0 ** RNG.integers(0, 400, SHAPE)),
        RNG.integers(-9, 9, SHAPE).astype(object) * 3**90,
        np.zeros(SHAPE),
    ],
)
def test_sums_agree_with_python_ints(X):
    labels = RNG.choice([0, 1, 3], len(X))
    exact = np.array([[int(value) for value in row] for row in X.tolist()], dtype=object)
    assert integers(X).tolist() == exact.tolist()
    assert exact_square_sum(X) == (exact * exact).sum()
    assert exact_sums(X, labels, 4).tolist() == [exact[labels == j].sum(axis=0).tolist() for j in range(4)]


def test_wide_floats_are_read_without_python_ints():
    X = RNG.normal(size=SHAPE)
    points = read_points(X)
    assert points.whole.dtype == float
    assert (points.integers * points.scale).tolist() == [list(map(Fraction, row)) for row in X.tolist()]


@pytest.mark.parametrize("kind", [np.int64, float, object])
def test_equal_rows(kind):
    X = RNG.integers(-3, 4, (400, 3)).astype(kind) * RNG.choice([-1, 1], (400, 3))  # floats get zeros of both signs
    rows = X.tolist()
    assert first_equal(X).tolist() == [rows.index(row) for row in rows]
    assert count_distinct(X) == len(set(map(tuple, rows)))
