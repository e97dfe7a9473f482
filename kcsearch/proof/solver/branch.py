"""Repetitive branch and bound (Brusco 2006), for few points in any dimension.

The points are labelled one by one. A partial labelling costs at least what it has cost so far plus the optimum of the
points still to come, and those optima are found first, from the shortest tail to the longest.
"""

from collections.abc import Iterator
from fractions import Fraction
from math import inf, lcm

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import jit
from kcsearch.proof.solver.problem import Distinct, Problem, Steps
from kcsearch.rounding import EPS, TINY, divided

MAX_POINTS = 512  # distinct ones: the method holds all their distances
MAX_UNMERGED = 16  # up to here the copies of a point are labelled one by one, since a runner-up may part them
STEPS = 100_000  # between returns to Python
BATCH = 64  # partitions that one call of the kernel can return


def prove(problem: Problem) -> Steps:
    if not problem.has_at_most(MAX_POINTS):
        return False
    n, every = problem.n, np.arange(problem.n)
    rows, weights, inverse = Distinct(every, np.ones(n), every) if n <= MAX_UNMERGED else problem.distinct
    X = problem.X[rows]
    # Differences are exact before they are rounded, so errors are relative to the cost, however far apart points lie.
    scale = 1 << max(problem.extent.bit_length() - 400, 0)
    squares = np.zeros((len(X), len(X)))
    for column in X.T:
        squares += divided(column[:, None] - column, scale) ** 2
        yield 5 + squares.size * (0.1 if X.dtype == object else 0.005)
    # Every cost is a multiple of 1/lcm(1..n), so what beats the runner-up beats it by that much.
    grain = 1 / (lcm(*range(1, n + 1)) * scale**2) if n <= 40 else 0.0
    tree = Tree(squares, weights, problem.k, grain=grain)
    while not tree.done:
        yield tree.advance()
        problem.lower_bound = max(problem.lower_bound, Fraction(tree.floor) * scale**2)
        for _, labels in tree.take():
            yield problem.offer(labels[inverse])
    problem.runner_up_proven = len(X) == n
    return True


class Tree:
    """A search for the partitions of weighted points into exactly k clusters that cost no more than the runner-up, or
    than (√(optimum + spread) + √spread)².
    """

    def __init__(self, squares: Floats, weights: Floats, k: int, *, spread: float = 0.0, grain: float = 0.0) -> None:
        n = len(weights)
        pairs = squares * weights * weights[:, None]
        self.order = _far_apart_first(pairs, weights)
        self.pairs, self.weights = pairs[np.ix_(self.order, self.order)].copy(), weights[self.order]
        # A cost is a sum of non-negative terms: each is a sum over up to 4096 axes, each passes through at most 2n
        # additions, and the running total through 3n more operations on numbers that are no larger than the result.
        self.tolerance = (4200 + 8 * n) * EPS
        self.bounds = np.array([inf, inf, inf, spread, grain, self.tolerance])  # best, second, limit, then constants
        self.place = np.array([max(n - k - 1, 0), -1])  # the first point of the current tail, and the depth
        self.tails = np.zeros(n + 1)
        self.state = np.zeros((3, n + 1, k)), np.zeros((2, n + 1), np.int64)
        self.found, self.costs, self.count = np.empty((BATCH, n), np.int64), np.empty(BATCH), 0

    @property
    def done(self) -> bool:
        return self.place[0] < 0

    @property
    def floor(self) -> float:
        return float(self.tails.max())

    @property
    def limit(self) -> float:
        return float(self.bounds[2])

    def advance(self) -> float:
        self.count, steps = _descend(
            self.pairs, self.weights, self.tails, self.bounds, self.place, *self.state, self.found, self.costs
        )
        return 10 + steps * (0.012 + 0.0004 * len(self.weights) + 0.002 * self.state[0].shape[2])

    def take(self) -> Iterator[tuple[float, Labels]]:
        """What the last `advance` found and did not then rule out."""
        costs = self.costs[: self.count]
        for i in np.flatnonzero(costs <= max(self.limit, self.bounds[1])):
            yield costs[i], self.found[i, np.argsort(self.order)]


@jit
def _far_apart_first(pairs: Floats, weights: Floats) -> Labels:
    """An order in which each point is the dearest to join to any before it."""
    n = len(weights)
    order, joining = np.empty(n, np.int64), np.empty(n)
    chosen = 0
    for i in range(n):
        joining[i] = inf
        if pairs[0, i] > pairs[0, chosen]:
            chosen = i
    for step in range(n):
        order[step] = last = chosen
        joining[last] = -1.0
        for i in range(n):
            joining[i] = min(joining[i], pairs[last, i] / (weights[last] + weights[i]))
        for i in range(n):
            if joining[i] > joining[chosen]:
                chosen = i
    return order


@jit
def _descend(
    pairs: Floats,
    weights: Floats,
    tails: Floats,
    bounds: Floats,
    place: Labels,
    sums: Floats,
    path: Labels,
    found: Labels,
    costs: Floats,
) -> tuple[int, int]:
    """Go on depth first, cheapest label first. Returns how many partitions it wrote to `found`, and its steps.

    Row i of each table is the state before point i is labelled: the weight of each cluster, its sum over pairs, and
    the cost so far if i joins it (infinite once tried).
    """
    mass, inner, options = sums[0], sums[1], sums[2]
    labels, used = path[0], path[1]
    n, k = len(weights), mass.shape[1]
    best, second, limit, spread, grain, tolerance = bounds[0], bounds[1], bounds[2], bounds[3], bounds[4], bounds[5]
    first, i = place[0], place[1]
    links = np.empty(k)
    count = steps = 0
    while first >= 0 and steps < STEPS and count < BATCH:
        steps += 1
        if i < first:  # begin this tail; its row of the tables has never been written
            i = first
            for j in range(k):
                options[i, j] = inf if j else 0.0
        label = 0
        for j in range(1, k):
            if options[i, j] < options[i, label]:
                label = j
        paid = options[i, label]
        if paid == inf or paid + tails[i + 1] > limit:
            i -= 1
            if i < first:
                tails[first] = max(best * (1 - 4 * tolerance) - TINY, 0.0)
                first, i = first - 1, -2
                if first >= 0:
                    best = second = limit = inf
            continue
        options[i, label], labels[i] = inf, label
        if i == n - 1:
            best, second = min(best, paid), min(second, max(best, paid))
            limit = best * (1 - tolerance) - TINY  # of a tail only the cost matters, so ties are cut off
            if first == 0:
                reach = (np.sqrt(best + spread) + np.sqrt(spread)) ** 2 if spread else 0.0
                limit = max(second, reach) * (1 + 4 * tolerance) + TINY - grain
                for other in range(n):
                    found[count, other] = labels[other]
                costs[count] = paid
                count += 1
            continue
        joined = inner[i, label]
        for other in range(first, i):
            joined += pairs[i, other] if labels[other] == label else 0.0
        for j in range(k):
            mass[i + 1, j], inner[i + 1, j], links[j] = mass[i, j], inner[i, j], 0.0
        mass[i + 1, label] += weights[i]
        inner[i + 1, label] = joined
        used[i + 1] = max(used[i], label + 1)
        i += 1
        for other in range(first, i):
            links[labels[other]] += pairs[i, other]
        for j in range(k):
            options[i, j] = paid if j == used[i] else inf
            if j < used[i] and n - i > k - used[i]:  # enough points remain to fill the empty clusters
                options[i, j] = paid - inner[i, j] / mass[i, j] + (inner[i, j] + links[j]) / (mass[i, j] + weights[i])
    bounds[0], bounds[1], bounds[2] = best, second, limit
    place[0], place[1] = first, i
    return count, steps
