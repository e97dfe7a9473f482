"""The semidefinite bound alone, against brute force and against the stand-alone checker."""

from itertools import product

import numpy as np
import pytest
from sklearn.datasets import load_wine

import kcsearch
from kcsearch.checker.check import Budget, check_line
from kcsearch.deadline import Deadline
from kcsearch.proof.certificates.semidefinite import semidefinite_proof
from kcsearch.proof.solver.problem import Problem
from kcsearch.proof.solver.semidefinite import branching, dual, tree
from kcsearch.proof.solver.semidefinite.relaxation import Relaxation
from kcsearch.proof.solver.turns import Turn, race
from tests import naive


def points(seed, n=8):
    """Small coordinates tie and repeat, and huge ones do not fit in a float."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, [2, 3, 1000][seed % 3], (n, 4 + seed % 2))
    return X.astype(object) * 10**30 + rng.integers(0, 2, X.shape) if seed % 7 == 0 else X


def finish(steps):
    try:
        while True:
            next(steps)
    except StopIteration as stop:
        return stop.value


@pytest.mark.parametrize("seed", range(18))
def test_it_finds_the_optimum_and_any_tie(seed):
    X, k = points(seed), 2 + seed % 4 // 2
    (best, _), (second, _) = naive.ranking(X, k)[:2]
    problem = Problem(X, k)
    assert race(problem, [Turn("semidefinite", tree.prove)])[0]
    costs = [partition.cost for partition in problem.incumbent.ranking]
    assert costs[0] == best
    assert (costs[1:] == [best]) == (second == best)


@pytest.mark.parametrize("seed", range(1, 9))
def test_the_exact_bound_holds_at_any_node_however_poor_the_multipliers(seed):
    X, k, rng = points(seed, 7), 3, np.random.default_rng(seed)
    problem = Problem(X, k, rng.integers(1, 4, len(X)))
    problem.update(np.arange(len(X)) % k)
    unit, node = problem.incumbent.cost, tree.root(problem)
    while len(node.excluded) > k and len(node.apart) < 4:
        groups = tree._groups(problem, node, unit)
        relaxation = Relaxation(node, groups, k)
        for _ in range(3):
            relaxation.renew_cuts()
            relaxation.iterate(rng.choice([1, 40]))
        node = relaxation.node
        bound = finish(dual.exact_dual(problem, node, relaxation.spectrum(), unit)).bound
        assert float(bound / unit) >= relaxation.bound() - 1e-8
        for labels in map(np.array, product([0], *[range(k)] * (len(node.excluded) - 1))):
            excluded = len(set(zip(labels, node.excluded, strict=True))) == k and node.excluded.any()
            if len(set(labels)) == k and branching.allows(node, labels) and not excluded:
                assert problem.cost(tree._on_rows(problem, node, labels)) >= bound
        node = branching.children(node, groups.mass, *branching.most_undecided_pair(node, groups.mass))[rng.integers(2)]


def test_dot_products_by_limbs_are_exact():
    matrix = np.random.default_rng(0).integers(-(2**62), 2**62, (5, 300)).astype(object) ** 3
    assert (dual._products(dual._limbs(matrix), slice(1, 4), slice(0, 5)) == matrix[1:4] @ matrix.T).all()


@pytest.mark.parametrize("seed", range(9))
def test_the_checker_accepts_its_certificates(seed):
    X, k = points(seed, 24), 3 + seed % 2
    problem = Problem(X, k)
    race(problem, [Turn("semidefinite", tree.prove)])
    best = problem.incumbent.ranking[0]
    made = semidefinite_proof(problem, 1e9, Deadline(None))
    assert made.bound == best.cost
    unique = [partition.cost for partition in problem.incumbent.ranking[1:]] != [best.cost]
    line = {"points": X.tolist(), "k": k, "labels": best.labels.tolist(), "cost": str(best.cost), "unique": unique}
    assert check_line(line | {"certificate": {"format": 1, "proof": made.proof}}, Budget())


def test_standardized_wine_is_proven():
    X = load_wine().data
    result = kcsearch.solve((X - X.mean(axis=0)) / X.std(axis=0), 3)
    assert (result.proven, result.unique, result.method) == (True, True, "semidefinite")
    assert result.cost == pytest.approx(1277.928489)


@pytest.mark.filterwarnings("error")
def test_it_gives_up_on_heaps_that_are_too_tight_for_floats():
    X = np.eye(4, dtype=int).repeat(5, axis=0) * 2**40 + np.random.default_rng(0).integers(0, 9, (20, 4))
    assert race(Problem(X, 5), [Turn("semidefinite", tree.prove)])[0] is None
