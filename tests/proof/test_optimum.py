import numpy as np
import pytest

from kcsearch.arrays import integers
from kcsearch.proof.methods import branch, columns, cones, heaps, line
from kcsearch.proof.methods.problem import Problem
from kcsearch.proof.optimum import Turn, optimum, race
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


def alone(method, X, k, work=300_000):
    """What one method proves by itself: the cost and whether it is unique, or None. And its lower bound."""
    problem = Problem(X, k)
    if not race(problem, [Turn("proven", method)], work)[0]:
        return None, problem.lower_bound
    costs = [cost for cost, _ in problem.ranking]
    return (costs[0], costs[1:] != costs[:1]), problem.lower_bound


METHODS = {  # the dimensions and numbers of clusters to try, and the share of awkward inputs that it must prove
    "line": (line.prove, (1, 1), (2, 6), 1.0),
    "cones": (cones.prove, (2, 4), (2, 2), 0.9),
    "heaps": (heaps.prove, (2, 4), (2, 4), 0.3),
    "columns": (columns.prove, (2, 4), (2, 6), 0.6),
}


@pytest.mark.parametrize("name", METHODS)
def test_each_method_agrees_with_branch_and_bound(name, seeds=range(100)):
    method, dimensions, clusters, share = METHODS[name]
    tried = proven = 0
    for seed in seeds:
        random = np.random.default_rng([seed, 1])
        n, d, k = (int(random.integers(low, high + 1)) for low, high in ((5, 22), dimensions, clusters))
        X = awkward(seed, n, d)
        if len(set(map(tuple, X.tolist()))) > k and (expected := alone(branch.prove, X, k)[0]):
            found, lower_bound = alone(method, X, k)
            assert found in (expected, None) and lower_bound <= expected[0], seed
            tried, proven = tried + 1, proven + (found is not None)
    assert proven >= share * tried > 0
