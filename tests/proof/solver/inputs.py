"""Points that trip solvers, and a way to run one method by itself."""

import numpy as np

from kcsearch.arrays import integers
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


def heaped(seed, n, d, sites, span=2**23):
    random = np.random.default_rng(seed)
    weights = 1 + random.multinomial(n - sites, random.dirichlet(np.full(sites, 0.4)))
    clouds = (np.transpose(np.unravel_index(np.arange(w), (int(w ** (1 / d)) + 1,) * d)) for w in weights)
    return np.concatenate([random.integers(span, size=d) + 8 * cloud for cloud in clouds])


def polygon(corners, radius=10**4):
    """Every rotation of a partition is nearly optimal, and a linear programme mixes them."""
    angles = np.arange(corners) * 2 * np.pi / corners
    return np.rint(radius * np.column_stack([np.cos(angles), np.sin(angles)])).astype(np.int64)


def rings(inner=20, middle=45, outer=25, seed=0):
    """Three noisy rings about one centre. At k = 4, column generation has to branch."""
    points = np.concatenate([polygon(inner, 1000), polygon(middle, 5000), polygon(outer)])
    return points + np.random.default_rng(seed).integers(-200, 200, points.shape)


def noise(n, d, seed=0):
    return (np.random.default_rng(seed).normal(size=(n, d)) * 1000).astype(np.int64)
