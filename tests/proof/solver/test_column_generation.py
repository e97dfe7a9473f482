from functools import partial
from itertools import product

import numpy as np
import pytest
from scipy.sparse import csr_array

from kcsearch.proof.solver import branch_and_bound, column_generation, heuristics, line, two_means
from kcsearch.proof.solver.column_generation import node, tree
from kcsearch.proof.solver.column_generation.clusters import Regions, unpack
from kcsearch.proof.solver.column_generation.diving import dive
from kcsearch.proof.solver.column_generation.dual_bound import DualBound
from kcsearch.proof.solver.column_generation.pricing import Pricer
from kcsearch.proof.solver.problem import Problem
from tests import naive
from tests.proof.solver.inputs import alone, awkward, noise, polygon, rings


def finished(steps):
    """What a generator of work returns."""
    while True:
        try:
            next(steps)
        except StopIteration as stop:
            return stop.value


@pytest.mark.parametrize("seed", range(40))
def test_pricing_finds_the_clusters_that_enumeration_finds(seed):
    random = np.random.default_rng(seed)
    n, d = 10, 1 + seed % 4
    Y, weights, duals = random.normal(size=(n, d)), random.integers(1, 4, n) * 1.0, random.random(n) * 3 * d
    box = np.sort(random.normal(size=(2, d)) + np.array([[-1], [1]]) * (1 + 9 * (seed % 2)), axis=0)
    sets = np.array(list(product([False, True], repeat=n))[1:])
    means = (sets * weights) @ Y / (sets @ weights)[:, None]
    gains = (sets * (duals - weights * ((Y - means.clip(*box)[:, None]) ** 2).sum(axis=2))).sum(axis=1)

    def search(*limits):
        pricer, found = Pricer(Y, weights, duals, box, *limits), set()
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
    X = polygon(corners)
    found, _ = alone(column_generation.prove, X, k, 3_000_000, hint=np.arange(corners) % k)
    assert found == alone(branch_and_bound.prove, X, k, 3_000_000)[0] is not None


@pytest.mark.parametrize("seed", range(30))
def test_any_duals_and_regions_lose_no_partition(seed):
    """Whatever the duals, the shares of the centres between two regions hold the optimum between them."""
    X, k, random = awkward(10 * seed + [0, 1, 3][seed % 3], 7, 2), 3, np.random.default_rng(seed)
    problem, ranking = Problem(X, k), naive.ranking(X, k)
    assert not problem.has_at_most(k)
    problem.update(np.array(ranking[10][1]))
    Y = problem.frame.Y[problem.distinct.rows]
    boxes, bounds = np.array([[Y.min(axis=0), Y.max(axis=0)]] * 2), []
    boxes[0, 1, 0] = boxes[1, 0, 0] = Y[random.integers(len(Y)), 0] / 2
    for counts in np.array([[0, 3], [1, 2], [2, 1], [3, 0]]):
        duals = random.random(len(Y)) * problem.cutoff()
        bound = DualBound(problem, Y, Regions(boxes[counts > 0], counts[counts > 0]), duals)
        list(bound.price(np.zeros(2)))
        bounds.append(bound.value * problem.frame.unit)
        if bound.value <= problem.cutoff():
            list(bound.close(10**7))
    assert min(bounds) <= ranking[0][0] == problem.incumbent.ranking[0][0]
    assert (problem.incumbent.ranking[1][0] == ranking[0][0]) == (ranking[1][0] == ranking[0][0])


@pytest.mark.parametrize("seed", range(6))
def test_levelled_duals_leave_no_cluster_above_the_top(seed):
    problem = Problem(noise(10, 2, seed), 3)
    heuristics.restart(problem)
    Y = problem.frame.Y
    sets = np.array(list(product([False, True], repeat=10))[1:])
    costs = np.array([len(Y[members]) * Y[members].var(axis=0).sum() for members in sets])
    duals = np.random.default_rng(seed).random(10) * problem.cutoff()
    gains = sets @ duals - costs
    top = np.sort(gains)[-5]
    bound = DualBound(problem, Y, Regions(np.array([[Y.min(axis=0), Y.max(axis=0)]]), np.array([3])), duals)
    finished(bound.price(np.zeros(1)))
    levelled = finished(bound.levelled(np.array([top]), 10**7))
    assert (sets @ levelled - costs).max() <= top + 1e-9
    assert (duals - levelled).sum() <= np.maximum(gains - top, 0).sum() + 1e-9


def test_a_proof_with_levelled_duals_agrees_with_the_line(monkeypatch):
    monkeypatch.setattr(node.NodeSolver, "_levelling_pays", lambda self, round_work: True)
    x = (np.random.default_rng(3).lognormal(size=(300, 1)) * 10**5).astype(np.int64)
    assert (
        alone(column_generation.prove, x * [3, 4], 24, 10**7)[0] == alone(line.prove, x * 5, 24, 10**7)[0] is not None
    )


def test_a_dive_picks_one_of_two_layouts_that_are_mixed_evenly():
    """Twelve points on a ring pair up in two ways, and the fractional partition uses half of each pair."""
    pairs = np.eye(12) + np.roll(np.eye(12), 1, axis=1)
    layouts = set()
    for seed in range(8):
        usage = finished(dive(csr_array(pairs), np.full(12, 0.5), 6, np.random.default_rng(seed)))
        layouts.add(tuple(np.rint(usage)))
    assert layouts == {(0, 1) * 6, (1, 0) * 6}


@pytest.mark.parametrize("n, d, k, seed", [(70, 4, 2, 0), (150, 3, 2, 1), (30, 4, 3, 4)])  # the last needs branching
def test_columns_agree_with_other_methods_on_noise(n, d, k, seed):
    X = noise(n, d, seed)
    other = two_means.prove if k == 2 else branch_and_bound.prove
    assert alone(column_generation.prove, X, k, 10**7)[0] == alone(other, X, k, 10**7)[0] is not None


def test_a_distant_cluster_does_not_upset_the_first_duals():
    near = noise(900, 2) + np.repeat([[0, 0], [4000, 0], [40_000, 0]], 300, axis=0)
    assert alone(column_generation.prove, near, 3, 100_000)[0] is not None


def test_grouped_duals_agree_with_the_line():
    x = (np.random.default_rng(3).lognormal(size=(1500, 1)) * 10**5).astype(np.int64)
    assert alone(column_generation.prove, x * [3, 4], 4, 10**7)[0] == alone(line.prove, x * 5, 4)[0] is not None


def test_the_tree_alone_finds_the_optimum_from_the_runner_up(monkeypatch):
    """With no heuristics and little enumeration, a child that the tree lost would show."""
    monkeypatch.setattr(heuristics, "polish", lambda problem, centers: 0)
    splits = 0
    for seed in range(12):
        X, k = rings(3, 9, 7, seed), 3 + seed % 3
        exhaustive = Problem(X, k)
        list(branch_and_bound.prove(exhaustive))
        best, second = exhaustive.incumbent.ranking
        share = 2 * float(1 - best.cost / second.cost)
        monkeypatch.setattr(node.NodeSolver, "_enumerable_gap", lambda self, share=share: share * self.problem.cutoff())
        records = {}
        found, _ = alone(partial(tree.prove, records=records), X, k, 10**7, hint=second.labels)
        assert found == (best.cost, True)
        for path, record in records.items():  # every number of centres beyond a cut is accounted for
            if record.split:
                splits += 1
                assert all((*path, above) in records for above in range(record.regions.counts[record.split[0]] + 1))
    assert splits  # or the test would not be of the tree


def test_a_node_that_pauses_at_every_chance_reaches_the_same_optimum(monkeypatch):
    X = noise(120, 2)
    expected = alone(column_generation.prove, X, 5, 10**7)[0]
    monkeypatch.setattr(node, "SLICE_WORK", 8000)
    assert alone(column_generation.prove, X, 5, 10**7)[0] == expected is not None
