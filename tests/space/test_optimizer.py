from itertools import combinations

import numba
import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import pdist

from kcsearch.space.layout import Effort
from kcsearch.space.optimizer import active_set, rounds
from kcsearch.space.optimizer.descent import descend
from kcsearch.space.optimizer.lagrangian import evaluate
from kcsearch.space.optimizer.problem import AFTER, BEFORE, TRANSFORM
from kcsearch.space.optimizer.rounds import Optimizer
from kcsearch.space.placement import enforce

PENALTIES = (10, 30, 100, 300, 1000, 10_000)
STEPS = (-1e-6, 1e-6)


@numba.njit
def lagrangian(problem, multipliers, work, variables, gradient):
    return evaluate(problem, multipliers, work, variables, gradient, 5.0, False)


def cost(X, labels):
    return sum(((X[labels == c] - X[labels == c].mean(axis=0)) ** 2).sum() for c in set(labels))


def wrong_way(before, after, labels):
    growth = pdist(after) - pdist(before)
    return np.where(pdist(labels[:, None]) == 0, growth, -growth)


def two_arms(arm, rng):
    """A V that opens to the left and a blob to its right, with a start in which the V is half closed."""
    along = rng.uniform(0.1, 1, 2 * arm)
    side = np.tile([1, -1], arm)
    before = np.vstack([np.column_stack([-along, side * along]), rng.normal((0.3, 0), 0.05, (arm // 2, 2))])
    labels = np.repeat([0, 1], [2 * arm, arm // 2])
    rival = np.where(before[:, 0] < -0.5, 0, 1)
    return before, before * (1, 0.5), labels, rival


def test_a_pinned_run_finds_the_optimum_that_slsqp_finds():
    before, start, labels, rival = two_arms(4, np.random.default_rng(0))

    def ratio(flat):
        return cost(flat.reshape(-1, 2), rival) / cost(flat.reshape(-1, 2), labels)

    optimizer = Optimizer(before, start, np.ones(10, int), labels, rival, Effort(), pinned=True)
    optimizer.tolerance = 1e-9
    drop = optimizer.run(PENALTIES, 500)
    constraint = {"type": "ineq", "fun": lambda flat: -wrong_way(before, flat.reshape(-1, 2), labels)}
    oracle = minimize(ratio, optimizer.after.ravel(), method="SLSQP", constraints=constraint)
    assert drop > 1 - ratio(before) + 0.1
    assert drop == pytest.approx(1 - oracle.fun, abs=1e-3)
    assert optimizer.before == pytest.approx(before)


@pytest.mark.parametrize("landmark_work", [10**9, 30_000], ids=["every site a landmark", "one in six"])
def test_the_active_set_does_as_well_as_all_pairs(landmark_work, monkeypatch):
    monkeypatch.setattr(active_set, "LANDMARK_WORK", landmark_work)
    before, start, labels, rival = two_arms(80, np.random.default_rng(1))
    ratios = []
    for lanes in (4, 200):
        optimizer = Optimizer(before, start, np.ones(200, int), labels, rival, Effort(), pinned=True, lanes=lanes)
        optimizer.run(np.repeat(PENALTIES, 2), 60)
        after = enforce(before, optimizer.after, labels)
        assert wrong_way(before, after, labels).max() < 1e-9
        ratios.append(cost(after, rival) / cost(after, labels))
    assert ratios[0] == pytest.approx(ratios[1], rel=0.005)
    assert ratios[0] < 0.9 * cost(before, rival) / cost(before, labels)


@pytest.mark.parametrize("m", [4, 25], ids=["all pairs", "landmarks"])
def test_the_gradient_matches_differences_with_every_kind_of_constraint(m, monkeypatch):
    rng = np.random.default_rng(m)
    labels = np.arange(2 * m) % 2
    sides = rng.normal(size=(2, 2 * m, 2)) + 3 * labels[:, None]
    optimizer = Optimizer(*sides, rng.integers(1, 4, 2 * m), labels, rng.permutation(labels), Effort())
    optimizer.levels[:] = [[0, 1], [0.3, 0.5], [0.02, 0.01]]
    optimizer.most_gamma = 1.5
    optimizer.most_drop = 0.01
    for side in (BEFORE, AFTER):
        optimizer.forbid(side, np.array([rng.permutation(labels)]))
    calls = []
    monkeypatch.setattr(rounds, "descend", lambda *arguments: calls.append(arguments) or descend(*arguments))
    optimizer.run((5,), 3)
    problem, multipliers, work, variables = calls[0][:4]

    gradient = np.zeros_like(variables)
    lagrangian(problem, multipliers, work, variables, gradient)
    for direction in rng.normal(size=(5, len(variables))):
        ends = [lagrangian(problem, multipliers, work, variables + step * direction, gradient.copy()) for step in STEPS]
        assert (ends[1] - ends[0]) / (STEPS[1] - STEPS[0]) == pytest.approx(gradient @ direction, rel=1e-4)


@pytest.mark.parametrize("m", [2, 5, 6, 31, 32])
def test_enough_lanes_choose_every_pair_once(m):
    active = active_set.ActiveSet(np.zeros(m, np.int64), np.ones(m), d=3, lanes=m // 2, all_landmarks=False)
    active.choose(np.random.default_rng(m).normal(size=(2, m, 3)), np.ones(2), 0.0, Effort())
    pairs = active.pairs
    assert sorted(map(sorted, pairs[:, :2].tolist())) == list(map(list, combinations(range(m), 2)))
    assert (pairs[:, 2] == TRANSFORM).all()
