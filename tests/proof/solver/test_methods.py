from fractions import Fraction
from itertools import accumulate

import numpy as np
import pytest

from kcsearch.arrays import integers
from kcsearch.partitions import canonical, cost
from kcsearch.proof.solver import branch_and_bound, column_generation, heaps, line, two_means
from kcsearch.proof.solver.portfolio import optimum
from tests.proof.solver.inputs import alone, awkward, heaped, polygon

METHODS = {  # the dimensions and numbers of clusters to try, and the share of awkward inputs that it must prove
    "line": (line.prove, (1, 1), (2, 6), 1.0),
    "cones": (two_means.prove, (2, 4), (2, 2), 0.9),
    "heaps": (heaps.prove, (2, 4), (2, 4), 0.3),
    "columns": (column_generation.prove, (2, 4), (2, 6), 0.8),
}


@pytest.mark.parametrize("name", METHODS)
def test_each_method_agrees_with_branch_and_bound(name, seeds=range(100)):
    method, dimensions, clusters, share = METHODS[name]
    tried = proven = 0
    for seed in seeds:
        random = np.random.default_rng([seed, 1])
        n, d, k = (int(random.integers(low, high + 1)) for low, high in ((5, 22), dimensions, clusters))
        X = awkward(seed, n, d)
        if len(set(map(tuple, X.tolist()))) > k and (expected := alone(branch_and_bound.prove, X, k)[0]):
            found, lower_bound = alone(method, X, k)
            assert found in (expected, None) and lower_bound <= expected[0], seed
            tried, proven = tried + 1, proven + (found is not None)
    assert proven >= share * tried > 0


def test_wide_heaps_agree_with_cones(seeds=range(60)):
    """Heaps so wide that optimal bisectors sometimes cut them."""
    proven = 0
    for seed in seeds:
        X = heaped(seed, 150, 2, 4 + seed % 5, span=200 * 2 ** (seed % 4))
        found, lower_bound = alone(heaps.prove, X, 2, 20_000)
        expected = alone(two_means.prove, X, 2)[0]
        assert found in (expected, None) and lower_bound <= expected[0], seed
        proven += found is not None
    assert proven > len(seeds) / 3


@pytest.mark.parametrize("n, d, k", [(40, 2, 3), (60, 2, 4), (1000, 2, 3), (200, 2, 5), (10_000, 8, 8)])
def test_heaps_take_little_work(n, d, k):
    found = optimum(heaped(0, n, d, k + 5), k, work=50_000)
    assert found.proven and found.unique and found.runner_up > found.cost


@pytest.mark.parametrize("seed", range(10))
def test_line_by_levels_agrees_with_cutting_everywhere(seed):
    x = sorted(int(value) for value in awkward(seed, 700, 1)[:, 0])
    sums, squares = list(accumulate(x, initial=0)), sum(value**2 for value in x)
    costs = sorted(
        squares - Fraction(sums[i] ** 2, i) - Fraction((sums[-1] - sums[i]) ** 2, 700 - i) for i in range(1, 700)
    )
    assert alone(line.prove, integers(x[::-1])[:, None], 2)[0] == (costs[0], costs[0] < costs[1])


def test_line_at_scale_with_half_the_points_far_away():
    run = np.arange(30_000)
    found = optimum(np.concatenate([run, run + 10**13])[:, None], 6)
    assert found.proven and found.unique and found.cost == 6 * Fraction(10_000**3 - 10_000, 12)
    assert optimum(np.arange(60_001)[:, None], 6).unique is False


@pytest.mark.parametrize("corners", [*range(3, 40), 777])
def test_cones_end_on_a_regular_polygon(corners):
    X = polygon(corners, 10**6)
    arcs = (np.roll(np.arange(corners) < corners // 2, shift) for shift in range(corners))
    assert alone(two_means.prove, X, 2)[0][0] == min(cost(X, arc.astype(int)) for arc in arcs)


def test_heaps_on_a_simplex_are_proven_though_its_partitions_tie_in_droves():
    """One cluster on 12 heaps, and 5 points that are just far enough away to keep a centre each."""
    k, size = 6, 20
    jitter = np.random.default_rng(0).integers(100, size=(12 * size, 12))
    simplex = np.repeat(10**6 * np.eye(12, dtype=int), size, axis=0) + jitter
    singles = 6 * 10**6 * (np.eye(12, dtype=int)[0:10:2] - np.eye(12, dtype=int)[1:10:2])
    X = np.concatenate([simplex, singles])
    assert alone(heaps.prove, X, k, 10**6)[0] == (cost(simplex, np.zeros(len(simplex), int)), True)


@pytest.mark.parametrize("seed", range(8))
def test_duals_on_the_sites_find_the_rivals_that_enumeration_finds(seed, monkeypatch):
    X = heaped(seed, 100, 2, 12, span=20_000)
    expected = alone(column_generation.prove, X, 4, 10**6)[0]
    rivals = []
    settle = heaps.Heaps.settle

    def noting(self):
        cut = yield from settle(self)
        reach = self._reach(self.rivals[0].cost)
        rivals.append({canonical(rival.labels).tobytes() for rival in self.rivals if rival.cost <= reach})
        return cut

    monkeypatch.setattr(heaps.Heaps, "settle", noting)
    assert alone(heaps.prove, X, 4, 10**6)[0] == expected
    by_enumeration = rivals[-1]
    monkeypatch.setattr(heaps, "ENUMERATION_FIRST", -(10**7))
    assert alone(heaps.prove, X, 4, 10**6)[0] == expected
    assert rivals[-1] == by_enumeration
