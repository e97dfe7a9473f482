from fractions import Fraction
from itertools import accumulate, product

import numpy as np
import pytest

from kcsearch.arrays import integers
from kcsearch.proof.solver import branch_and_bound, column_generation, heaps, line, two_means
from kcsearch.proof.solver.column_generation.clusters import Regions, unpack
from kcsearch.proof.solver.column_generation.dual_bound import DualBound
from kcsearch.proof.solver.column_generation.pricing import Pricer
from kcsearch.proof.solver.portfolio import _bound_by_samples, optimum
from kcsearch.proof.solver.problem import Problem
from kcsearch.proof.solver.turns import Turn, race
from tests import naive


def awkward(seed, n, d):
    """Points of a kind that trips solvers, by turns."""
    random = np.random.default_rng(seed)

    def draw(top, shape=(n, d)):
        return random.integers(0, top, shape).astype(object)

    kinds = [
        lambda: draw(1000),
        lambda: draw(3),  # ties and duplicates
        lambda: draw(9, (n, 1)) * (draw(4, (1, d)) + 1),  # collinear
        lambda: draw(20) + 10**9,
        lambda: draw(20) + 10**9 * draw(2, (n, 1)),  # only some are far away
        lambda: draw(3) * 10**17 + draw(2),  # near-ties that floats cannot tell apart
        lambda: draw(3) * 10**30 + draw(3),
        lambda: draw(10**6, (5, d))[random.integers(0, 5, n)] + 8 * draw(4),  # heaps
        lambda: draw(4, (5, d))[random.integers(0, 5, n)] * 300 + draw(9),  # heaps on each other's bisectors
        lambda: draw(5) * 10**400 + draw(5),  # beyond the range of floats
    ]
    return integers(kinds[seed % len(kinds)]())


@pytest.mark.parametrize("seed", range(120))
def test_optimum_and_runner_up_match_brute_force(seed):
    n, d, k = (int(v) for v in np.random.default_rng(seed).integers((1, 1, 1), (8, 4, 5)))
    n = max(n, k)
    X = awkward(seed, n, d)
    ranking = naive.ranking(X, k)
    second = ranking[1][0] if len(ranking) > 1 else None
    found = optimum(X, k)
    assert found.proven and found.runner_up_proven
    assert found.cost == found.lower_bound == ranking[0][0] == naive.cost(X, found.labels)
    assert (found.runner_up, found.unique) == (second, second != found.cost)
    assert sorted(set(found.labels)) == list(range(k))


def alone(method, X, k, work=150_000, hint=None):
    """What one method proves by itself: the cost and whether it is unique, or None. And its lower bound."""
    problem = Problem(X, k)
    if hint is not None:
        problem.update(hint)
        problem.restarted = True
    if problem.has_at_most(k):
        return None, 0
    if not race(problem, [Turn("proven", method)], work)[0]:
        return None, problem.lower_bound
    costs = [cost for cost, _ in problem.incumbent.ranking]
    assert len(X) > 50 or costs[0] == naive.cost(X, problem.incumbent.ranking[0][1].tolist())
    return (costs[0], costs[1:] != costs[:1]), problem.lower_bound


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


@pytest.mark.parametrize("seed", range(40))
def test_prices_find_the_clusters_that_enumeration_finds(seed):
    random = np.random.default_rng(seed)
    n, d = 10, 1 + seed % 4
    Y, weights, prices = random.normal(size=(n, d)), random.integers(1, 4, n) * 1.0, random.random(n) * 3 * d
    box = np.sort(random.normal(size=(2, d)) + np.array([[-1], [1]]) * (1 + 9 * (seed % 2)), axis=0)
    sets = np.array(list(product([False, True], repeat=n))[1:])
    means = (sets * weights) @ Y / (sets @ weights)[:, None]
    gains = (sets * (prices - weights * ((Y - means.clip(*box)[:, None]) ** 2).sum(axis=2))).sum(axis=1)

    def search(*limits):
        pricer, found = Pricer(Y, weights, prices, box, *limits), set()
        while not pricer.done:
            found |= {row.tobytes() for row in unpack(pricer.advance()[1], n)}
        return pricer.least, found

    top = search(0.0)[0]
    assert top == pytest.approx(max(gains.max(), 0), abs=1e-9)
    wanted = sets[(gains >= top - 2) & (means == means.clip(*box)).all(axis=1)]
    found = search(top - 2, 2.0)[1]
    assert {row.tobytes() for row in wanted} <= found <= {row.tobytes() for row in sets[gains >= top - 2.001]}


@pytest.mark.parametrize("corners, k", [(7, 2), (11, 3), (13, 4), (17, 3), (19, 2), (23, 4)])
def test_columns_settle_near_ties_from_a_poor_start(corners, k):
    """On a polygon every rotation is nearly optimal, and the linear programme mixes them."""
    angles = np.arange(corners) * 2 * np.pi / corners
    X = np.rint(10**4 * np.column_stack([np.cos(angles), np.sin(angles)])).astype(np.int64)
    found, _ = alone(column_generation.prove, X, k, 3_000_000, hint=np.arange(corners) % k)
    assert found == alone(branch_and_bound.prove, X, k, 3_000_000)[0] is not None


@pytest.mark.parametrize("seed", range(30))
def test_any_prices_and_regions_lose_no_partition(seed):
    """Whatever the prices, the shares of the centres between two regions hold the optimum between them."""
    X, k, random = awkward(10 * seed + [0, 1, 3][seed % 3], 7, 2), 3, np.random.default_rng(seed)
    problem, ranking = Problem(X, k), naive.ranking(X, k)
    assert not problem.has_at_most(k)
    problem.update(np.array(ranking[10][1]))
    Y = problem.frame.Y[problem.distinct.rows]
    boxes, bounds = np.array([[Y.min(axis=0), Y.max(axis=0)]] * 2), []
    boxes[0, 1, 0] = boxes[1, 0, 0] = Y[random.integers(len(Y)), 0] / 2
    for counts in np.array([[0, 3], [1, 2], [2, 1], [3, 0]]):
        prices = random.random(len(Y)) * problem.cutoff()
        bound = DualBound(problem, Y, Regions(boxes[counts > 0], counts[counts > 0]), prices)
        list(bound.price(np.zeros(2)))
        bounds.append(bound.value * problem.frame.unit)
        if bound.value <= problem.cutoff():
            list(bound.close(10**7))
    assert min(bounds) <= ranking[0][0] == problem.incumbent.ranking[0][0]
    assert (problem.incumbent.ranking[1][0] == ranking[0][0]) == (ranking[1][0] == ranking[0][0])


@pytest.mark.parametrize("n, d, k, seed", [(70, 4, 2, 0), (150, 3, 2, 1), (30, 4, 3, 4)])  # the last needs branching
def test_columns_agree_with_other_methods_on_noise(n, d, k, seed):
    X = (np.random.default_rng(seed).normal(size=(n, d)) * 1000).astype(np.int64)
    other = two_means.prove if k == 2 else branch_and_bound.prove
    assert alone(column_generation.prove, X, k, 10**7)[0] == alone(other, X, k, 10**7)[0] is not None


def heaped(seed, n, d, sites, span=2**23):
    random = np.random.default_rng(seed)
    weights = 1 + random.multinomial(n - sites, random.dirichlet(np.full(sites, 0.4)))
    clouds = (np.transpose(np.unravel_index(np.arange(w), (int(w ** (1 / d)) + 1,) * d)) for w in weights)
    return np.concatenate([random.integers(span, size=d) + 8 * cloud for cloud in clouds])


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


def test_grouped_prices_agree_with_the_line():
    x = (np.random.default_rng(3).lognormal(size=(1500, 1)) * 10**5).astype(np.int64)
    assert alone(column_generation.prove, x * [3, 4], 4, 10**7)[0] == alone(line.prove, x * 5, 4)[0] is not None


@pytest.mark.parametrize("k, unique", [(2, True), (3, True), (4, False), (59, False), (60, True)])
def test_many_copies_of_few_points(k, unique):
    found = optimum(np.repeat([[0, 0], [1, 0], [0, 5]], 20, axis=0), k)
    assert (found.proven, found.unique, found.cost) == (True, unique, 10 if k == 2 else 0)
    assert len(set(found.labels)) == k


@pytest.mark.parametrize("work", [0, 5000, 30_000])
def test_out_of_work_it_is_repeatable_and_claims_nothing(work):
    X = (np.random.default_rng(0).normal(size=(200, 3)) * 1000).astype(np.int64)
    found, again = optimum(X, 8, work=work), optimum(X, 8, work=work)
    assert (found.proven, found.unique, found.runner_up_proven) == (False, None, False)
    assert 0 <= found.lower_bound < found.cost == naive.cost(X, found.labels.tolist()) <= found.runner_up
    assert found[1:] == again[1:]


def test_samples_bound_the_optimum_from_below():
    X = (np.random.default_rng(0).normal(size=(120, 2)) * 1000).astype(np.int64)
    assert 0.5 < alone(_bound_by_samples, X, 3)[1] / optimum(X, 3).cost <= 1
