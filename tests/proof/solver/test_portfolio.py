from fractions import Fraction
from functools import cache
from math import lcm

import numpy as np
import pytest
from sklearn.datasets import load_iris, load_wine

import kcsearch
from kcsearch import RunError, partitions
from kcsearch.arrays import integers
from kcsearch.proof.solver import heuristics, portfolio
from kcsearch.proof.solver.portfolio import _bound_by_samples, optimum
from kcsearch.proof.solver.problem import Problem
from kcsearch.proof.solver.turns import Turn, race
from tests import naive
from tests.proof.solver.inputs import alone, awkward, noise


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


def by_subsets(X, k, weights):
    """The optimum and whether it is unique, by dynamic programming over all sets of points."""
    rows = naive.rows(X)
    n = len(rows)
    weights = [int(weight) for weight in weights]
    masses, pairs = [0], [0]
    for i in range(n):
        links = [0]
        for j in range(i):
            links += [link + weights[i] * weights[j] * naive.squared(rows[i], rows[j]) for link in links]
        masses += [mass + weights[i] for mass in masses]
        pairs += [pair + link for pair, link in zip(pairs, links, strict=True)]
    common = lcm(*masses[1:])
    costs = [pair * (common // mass) if mass else 0 for pair, mass in zip(pairs, masses, strict=True)]

    @cache
    def best(points, clusters):
        if clusters == 1:
            return costs[points], 1
        least, ways = None, 0
        others = rest = points & (points - 1)  # the lowest point stays in the first cluster
        while rest:
            if rest.bit_count() >= clusters - 1:
                cost, count = best(rest, clusters - 1)
                cost += costs[points ^ rest]
                if least is None or cost < least:
                    least, ways = cost, 0
                ways += count * (cost == least)
            rest = (rest - 1) & others
        return least, ways

    least, ways = best(2**n - 1, k)
    return Fraction(least, common), ways == 1


@pytest.mark.parametrize("seed", range(60))
def test_the_portfolio_matches_brute_force_on_8_to_12_points_without_branch_and_bound(seed, monkeypatch):
    """Branch and bound would win every race at this size, so it joins only when the others have had their turn."""
    turns = portfolio._turns

    def late(problem):
        return [t._replace(delay=200_000) if t.name == "branch and bound" else t for t in turns(problem)]

    random = np.random.default_rng([seed, 2])
    n, d, k = (int(v) for v in random.integers((8, 1, 2), (13, 6, 5)))
    X = awkward(seed, n, d)
    weights = random.integers(1, 4, n) if seed % 3 == 0 else None
    expected = by_subsets(X, k, np.ones(n) if weights is None else weights)
    found = optimum(X, k, weights=weights)
    assert (found.cost, found.unique) == expected
    if len(set(map(tuple, X.tolist()))) > k:
        monkeypatch.setattr(portfolio, "_turns", late)
        found = optimum(X, k, weights=weights)
        assert (found.cost, found.unique) == expected


@pytest.mark.parametrize("seed", [0, 1, 4, 7])
def test_the_portfolio_matches_brute_force_where_copies_are_merged(seed):
    X = awkward(seed, 17, 2)
    found = optimum(X, 2)
    assert (found.cost, found.unique) == by_subsets(X, 2, np.ones(17))


@pytest.mark.parametrize("n, d, k", [(300, 1, 4), (200, 2, 2), (80, 2, 5), (25, 5, 3)])
def test_weights_count_as_copies_at_any_scale(n, d, k):
    X = noise(n, d)
    weights = np.random.default_rng(1).integers(1, 6, n)
    copies = optimum(np.repeat(X, weights, axis=0), k)
    for factor in (1, 10**9):  # the second is far too many to copy
        found = optimum(X, k, weights=weights * factor)
        assert found.proven and copies.proven and found.cost == copies.cost * factor < found.runner_up
        assert np.array_equal(np.repeat(found.labels, weights), copies.labels)


def test_whole_floats_count_as_the_integers_that_they_are():
    X = np.rint(np.random.default_rng(0).normal(size=(400, 2)) ** 5 * 2.0**70)
    for points, k in ((X, 2), (X[:60], 4), (X[:, :1], 5)):
        found = optimum(points, k)
        assert found.proven and found.cost == optimum(integers(points), k).cost


IRIS = {2: 152.347, 3: 78.8514, 4: 57.2284, 5: 46.4461, 6: 39.0399, 7: 34.2982, 8: 29.9889, 9: 27.7860, 10: 25.8340}
WINE = {2: 4.54375e6, 7: 4.12138e5}


@pytest.mark.parametrize("load, published", [(load_iris, IRIS), (load_wine, WINE)])
def test_published_optima(load, published):
    for k, cost in published.items():
        found = kcsearch.solve(load().data, k)
        assert found.proven and found.unique and float(found.cost) == pytest.approx(cost, rel=1e-5)


@pytest.mark.parametrize(
    "x, labels, evidence",
    [
        ([0, 1, 2, 10, 11, 12], [0, 0, 1, 1, 1, 1], "costs less"),
        ([0, 1, 2], [0, 0, 1], "second optimal"),
    ],
)
def test_evidence_against_a_finished_proof_is_an_error(x, labels, evidence, monkeypatch):
    def wrong(problem):
        yield problem.update(np.array(labels))
        return True

    monkeypatch.setattr(portfolio, "_turns", lambda problem: [Turn("wrong", wrong)])
    with pytest.raises(RunError, match=f"internal error.*{evidence}"):
        optimum(np.array(x)[:, None], 2)


@pytest.mark.parametrize("n, d, k", [(3000, 2, 3), (3000, 3, 700), (40, 30, 39)])
def test_inputs_too_large_for_whole_runs_of_kmeans_still_get_a_true_cost(n, d, k, monkeypatch):
    monkeypatch.setattr(heuristics, "MAX_RUN", 20_000)
    monkeypatch.setattr(heuristics, "MAX_PASS", 200_000)
    X = noise(n, d)
    costs = []
    for work in (0, 200_000):
        problem = Problem(X, k)
        heuristics.restart(problem)
        race(problem, [Turn("restarts", heuristics.improve)], work)
        assert len(set(problem.incumbent.labels)) == k
        assert problem.incumbent.cost == partitions.cost(X, problem.incumbent.labels)
        costs.append(problem.incumbent.cost)
    assert costs[1] <= costs[0]
