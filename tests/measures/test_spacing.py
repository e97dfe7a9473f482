from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

from kcsearch.deadline import Deadline, OutOfTime
from kcsearch.measures.alpha_gamma import mean_distance_error
from kcsearch.measures.metric import Euclidean
from kcsearch.measures.spacing import distance_error, spacing, squared_spacing
from kcsearch.rounding import power_above, root
from tests import naive


def by_all_pairs(X):
    squares = [naive.squared(a, b) for a, b in combinations(naive.rows(X), 2)]
    return Fraction(min(squares), max(squares) or 1)


@pytest.mark.parametrize("factor", [1, 2**20, 3**30, 10**19, 7**900], ids=lambda factor: f"{factor.bit_length()} bits")
@pytest.mark.parametrize("all_at_once", [0, 10**6])
def test_agrees_with_all_pairs_when_one_unit_decides(factor, all_at_once, monkeypatch):
    monkeypatch.setattr("kcsearch.measures.spacing.ALL_AT_ONCE", all_at_once)
    random = np.random.default_rng(factor % 1000)
    for _ in range(50):
        shape = random.integers(2, 25), random.integers(1, 5)
        X = random.integers(-9, 10, shape).astype(object) * factor + random.integers(-2, 3, shape).astype(object)
        assert squared_spacing(X) == by_all_pairs(X)


@pytest.mark.parametrize("d", [1, 2, 9])
def test_the_sweeps_skip_no_extreme_pair(d):
    X = np.random.default_rng(d).integers(2**61, size=(300, d))
    assert squared_spacing(X) == by_all_pairs(X)


def test_the_smaller_side_counts():
    assert spacing(np.array([[0], [1], [4]]), np.array([[0], [1], [10]])) == 0.1
    assert spacing(np.array([[5, 5]])) == 1


def test_a_large_grid_and_many_copies_of_one_point():
    grid = np.indices((300, 300)).reshape(2, -1).T
    assert squared_spacing(grid) == Fraction(1, 2 * 299**2)
    assert spacing(np.arange(400_000)[:, None] % 2) == 0


def test_a_long_sweep_stops_at_its_deadline():
    X = np.random.default_rng(0).integers(1000, size=(20_000, 32))
    with pytest.raises(OutOfTime):
        spacing(X, deadline=Deadline(0))


@pytest.mark.parametrize("d", [1, 3, 50])
def test_the_error_bounds_hold_against_fractions(d):
    X = np.random.default_rng(d).integers(2**61, size=(40, d))
    X -= X.min(axis=0)
    rows = naive.rows(X)
    true = np.array([[root(naive.squared(a, b)) / power_above(X) for a in rows] for b in rows])
    space = Euclidean(X)
    single = [abs(Fraction(found) - exact) for found, exact in zip(space.mean_to(np.array([0])), true[0], strict=True)]
    means = zip(space.mean_to(np.arange(40)), true.sum(axis=0) / 40, strict=True)
    assert 0 < max(single) < distance_error(d)
    assert max(abs(Fraction(found) - exact) for found, exact in means) < mean_distance_error(40, d)
