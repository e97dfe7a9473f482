"""Each bound on a rounding error, against the same quantity in fractions."""

from fractions import Fraction
from itertools import combinations
from math import inf, isqrt, sqrt

import numpy as np
import pytest

from kcsearch.partitions import means
from kcsearch.proof.solver import error_bounds
from kcsearch.proof.solver.branch_and_bound import Enumeration
from kcsearch.proof.solver.column_generation.clusters import Regions, describe, pack
from kcsearch.proof.solver.column_generation.dual_bound import DualBound
from kcsearch.proof.solver.distances import squared_distances
from kcsearch.proof.solver.heaps import Heaps
from kcsearch.proof.solver.line import _sweep
from kcsearch.proof.solver.problem import Problem
from kcsearch.proof.solver.run_costs import extend, prefix_sums
from kcsearch.proof.solver.two_means import ConeSearch
from tests import naive
from tests.proof.solver.inputs import awkward

pytestmark = pytest.mark.parametrize("seed", range(20))

exact = np.frompyfunc(Fraction, 1, 1)


def root(value):
    """Within 2⁻²⁰⁰, which is far below any of the bounds."""
    return Fraction(isqrt(int(value * 4**200)), 2**200)


def distance(a, b):
    return root(((a - b) ** 2).sum())


def cost(points, labels, weights=None):
    weights = np.ones(len(points), object) if weights is None else exact(weights)
    total = 0
    for label in set(labels):
        part, mass = points[labels == label], weights[labels == label]
        total += mass @ ((part - mass @ part / mass.sum()) ** 2).sum(axis=1)
    return total


def setting(seed, n=12, k=3):
    """A problem, its points in the frame's unit as fractions, and a random partition."""
    problem = Problem(awkward(seed, n, 1 + seed % 5), k)
    points = exact(problem.shifted().astype(object)) / isqrt(problem.frame.unit)
    return problem, points, np.random.default_rng(seed).permutation(n) % k


def test_the_frame_keeps_distances_and_holds_all_points(seed):
    problem, points, _ = setting(seed)
    Y = exact(problem.frame.Y)
    for i, j in combinations(range(problem.n), 2):
        assert abs(distance(Y[i], Y[j]) - distance(points[i], points[j])) <= 2 * problem.frame.error
    assert max(distance(row, 0) for row in Y) <= problem.frame.radius


def test_the_cutoff_and_the_exact_bound_bracket_a_cost(seed):
    problem, points, labels = setting(seed)
    in_frame = cost(exact(problem.frame.Y), labels)
    allowed = error_bounds.root_cost_error(problem.n, problem.frame.error)
    assert abs(root(in_frame) - root(cost(points, labels))) <= allowed
    problem.update(labels)
    assert problem.incumbent.cost == naive.cost(problem.X, labels)
    assert in_frame <= problem.cutoff()
    assert problem.exact_bound(float(in_frame)) <= problem.incumbent.cost


def test_squared_distances(seed):
    d = 2 ** (seed % 10)
    A = np.random.default_rng(seed).normal(size=(2, d))
    true = ((exact(A[0]) - exact(A[1])) ** 2).sum()
    assert abs(Fraction(squared_distances(A, A)[0, 1]) / true - 1) <= error_bounds.squared_distance_tolerance(d)


def test_the_costs_of_branch_and_bound(seed):
    random = np.random.default_rng(seed)
    Y = random.normal(size=(10, 3)) * 10.0 ** random.integers(-8, 8, (10, 1))
    weights = 10.0 ** random.integers(6, size=10)
    search = Enumeration(squared_distances(Y, Y), weights, 3)
    found = []
    while not search.done:
        search.advance()
        found += search.take()
    true = [cost(exact(Y), labels, weights) for _, labels in found]
    assert search.lower_bound <= min(true)
    for (value, _), truth in zip(found, true, strict=True):
        assert abs(Fraction(value) / truth - 1) <= error_bounds.pair_cost_tolerance(10)


def sorted_line(seed, n):
    """Tight groups at the far end of 62 bits, where a run's cost is all cancellation."""
    random = np.random.default_rng(seed)
    x = np.sort(random.choice(random.integers(2**61, 2**62 - 2**60, 3), n) + random.integers(8**seed, size=n))
    return prefix_sums(x, 2.0**62), exact(x.astype(object))[:, None] / 2**62


def test_the_cost_of_a_run(seed):
    n = 60
    sums, points = sorted_line(seed, n)
    for left, right in np.sort(np.random.default_rng(seed).integers(n + 1, size=(10, 2))):
        value = extend(sums, np.array([left]), np.zeros(1), np.array([right]), inf)[0]
        true = cost(points[left:right], np.zeros(right - left))
        assert abs(Fraction(value) - true) <= error_bounds.run_cost_error(n, float(true))


def test_a_sweep_of_the_line(seed):
    n = 12
    sums, points = sorted_line(seed, n)
    cuts = np.arange(1, n)
    steps = _sweep(sums, [np.array([0]), cuts, cuts], [cuts, cuts, np.array([n])], inf)
    with pytest.raises(StopIteration) as stop:
        while True:
            next(steps)
    true = min(cost(points, np.searchsorted(pair, np.arange(n), "right")) for pair in combinations(cuts, 2))
    assert abs(Fraction(stop.value.value[-1][0]) - true) <= error_bounds.sweep_error(n, 3, float(true))


def test_projections_and_the_savings_that_they_add_up_to(seed):
    problem, _, _ = setting(seed, k=2)
    n = problem.n
    search = ConeSearch(problem, 0.0)
    direction = np.random.default_rng(seed).normal(size=problem.d)
    ranked, values = search._sweep(direction[None] / np.linalg.norm(direction))
    Y = exact(problem.frame.Y)
    true = np.sort(Y @ exact(direction) / distance(exact(direction), 0))[::-1]
    allowed = search.projection_error - problem.frame.error  # the frame's own share is tested above
    assert abs(exact(ranked[0].astype(object)) * Fraction(search.quantum) - true).max() <= allowed
    for size in range(1, n):
        saving = (true[:size].sum() - true.sum() * size / n) * root(Fraction(n, size * (n - size)))
        assert abs(Fraction(values[0, size - 1]) - saving) <= search.errors[size - 1]
    assert search.scatter <= cost(Y, np.zeros(n))


def test_distances_between_sites_and_their_means(seed):
    problem, points, groups = setting(seed, n=30, k=5)
    heaps = Heaps(problem, groups)
    labels = np.array([0, 0, 1, 1, 1])
    computed = np.sqrt(squared_distances(heaps.sites, means(heaps.sites, labels, heaps.weights)))
    for heap, cluster in np.ndindex(computed.shape):
        true = distance(points[groups == heap].mean(axis=0), points[labels[groups] == cluster].mean(axis=0))
        assert abs(Fraction(computed[heap, cluster]) - true) <= heaps.error
    assert cost(points, groups) <= heaps.spread


def test_gains_and_the_pricing_optimum(seed):
    problem, _, labels = setting(seed, n=7)
    problem.update(labels)
    Y = problem.frame.Y[problem.distinct.rows]
    weights = problem.distinct.weights
    duals = np.random.default_rng(seed).random(len(Y)) * sqrt(problem.cutoff()) ** (2 + seed % 2)
    box = np.array([[Y.min(axis=0), Y.max(axis=0)]])
    bound = DualBound(problem, Y, Regions(box, np.array([3])), duals)
    list(bound.price(np.zeros(1)))
    masks = np.arange(1, 2 ** len(Y))[:, None] >> np.arange(len(Y)) & 1 == 1
    true = [exact(duals[m]).sum() - cost(exact(Y[m]), np.zeros(m.sum()), weights[m]) for m in masks]
    assert max(true) <= bound.pricing_optima[0] <= max(true) + 3 * Fraction(bound.error)
    costs, _, _, dual_sums = describe(Y, weights, duals, pack(masks))
    for gain, truth in zip(dual_sums - costs, true, strict=True):
        assert truth < 0 or abs(Fraction(gain) - truth) <= bound.error
