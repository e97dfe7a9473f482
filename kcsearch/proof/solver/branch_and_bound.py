"""Repetitive branch and bound (Brusco 2006), for few points in any dimension.

The points are labelled one by one. A partial labelling costs at least what it has cost so far plus the optimum of the
points still to come, which are its tail. Those optima are found first, from the shortest tail to the longest.
"""

from collections.abc import Iterator
from fractions import Fraction
from math import inf, lcm
from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import jit
from kcsearch.proof.solver.error_bounds import pair_cost_tolerance
from kcsearch.proof.solver.problem import Distinct, Problem, Steps
from kcsearch.rounding import TINY, divided

MAX_POINTS = 512  # distinct ones: the method holds all their distances
MAX_UNMERGED = 16  # up to here the copies of a point are labelled one by one, since a runner-up may part them
MAX_BITS = 400  # of a difference of coordinates, so that no sum of weighted squares overflows a float
MAX_GRAINED = 40  # total weight; beyond, the least difference between two costs is too small to use
STEPS = 100_000  # between returns to Python
BATCH = 64  # partitions that one call of the kernel can return

BEST, SECOND, LIMIT = range(3)  # the two lowest costs of the current tail, and the cost above which the search prunes
FIRST, DEPTH = range(2)  # the first point of the current tail, and the point that is being labelled
BEFORE_TAIL = -2  # a depth that is below any first point


def prove(problem: Problem) -> Steps:
    """Find the optimum, and the runner-up too unless copies of a point had to be merged."""
    if not problem.has_at_most(MAX_POINTS):
        return False
    rows, weights, inverse = _unmerged(problem) if problem.n <= MAX_UNMERGED else problem.distinct
    X = problem.shifted(rows)
    # Differences are exact before they are rounded, so errors are relative to the cost, however far apart points lie.
    scale = 1 << max(problem.extent.bit_length() - MAX_BITS, 0)
    squares = np.zeros((len(X), len(X)))
    for column in X.T:
        squares += divided(column[:, None] - column, scale) ** 2
        yield 5 + squares.size * (0.1 if X.dtype == object else 0.005)
    # Every cost is a multiple of 1/lcm(1..mass), so what beats the runner-up beats it by that much.
    grain = 1 / (lcm(*range(1, problem.mass + 1)) * scale**2) if problem.mass <= MAX_GRAINED else 0.0
    search = Enumeration(squares, weights, problem.k, grain=grain)
    while not search.done:
        yield search.advance()
        problem.raise_lower_bound(Fraction(search.lower_bound) * scale**2)
        for _, labels in search.take():
            yield problem.update(labels[inverse])
    problem.runner_up_proven = len(X) == problem.n
    return True


def _unmerged(problem: Problem) -> Distinct:
    every = np.arange(problem.n)
    return Distinct(every, np.bincount(every, problem.weights).astype(float), every)


class Path(NamedTuple):
    """The depth-first search's stack. Row i of each table is the state before point i is labelled."""

    mass: Floats  # (n + 1, k) the weight of each cluster
    inner: Floats  # (n + 1, k) its sum over pairs, which is its cost times its weight
    options: Floats  # (n + 1, k) the cost so far if point i joins it; infinite once that has been tried
    used: Labels  # (n + 1,) how many clusters have a point
    labels: Labels  # (n + 1,)
    tails: Floats  # (n + 1,) a lower bound on the optimum of the points from i on
    costs: Floats  # BEST, SECOND, LIMIT
    place: Labels  # FIRST, DEPTH


class Enumeration:
    """A search for the cheapest partitions of weighted points into exactly k clusters.

    It finds all that cost no more than the runner-up, or than (√(optimum + spread) + √spread)².

    Parameters
    ----------
    squares, weights
        (n, n) squared distances, and (n,) weights.
    k
        The number of clusters.
    spread
        How far beyond the optimum to look, as above.
    grain
        The least amount by which two costs can differ.
    """

    def __init__(self, squares: Floats, weights: Floats, k: int, *, spread: float = 0.0, grain: float = 0.0) -> None:
        n = len(weights)
        pairs = squares * weights * weights[:, None]
        order = _dearest_first(pairs, weights)
        self._unorder = np.argsort(order)
        self._pairs = pairs[np.ix_(order, order)].copy()
        self._weights = weights[order]
        self._spread = spread
        self._grain = grain
        self.tolerance = pair_cost_tolerance(n)
        self._path = Path(
            mass=np.zeros((n + 1, k)),
            inner=np.zeros((n + 1, k)),
            options=np.zeros((n + 1, k)),
            used=np.zeros(n + 1, np.int64),
            labels=np.zeros(n + 1, np.int64),
            tails=np.zeros(n + 1),
            costs=np.full(3, inf),
            place=np.array([max(n - k - 1, 0), BEFORE_TAIL]),
        )
        self._step_work = 0.012 + 0.0004 * n + 0.002 * k
        self._found = np.empty((BATCH, n), np.int64)
        self._found_costs = np.empty(BATCH)
        self.count = 0  # how many partitions the last `advance` found

    @property
    def done(self) -> bool:
        """Whether the search is over."""
        return self._path.place[FIRST] < 0

    @property
    def lower_bound(self) -> float:
        """No partition costs less."""
        return float(self._path.tails.max())

    @property
    def limit(self) -> float:
        """The cost above which the search now prunes."""
        return float(self._path.costs[LIMIT])

    def advance(self) -> float:
        """Search on for a moment. Returns the work done."""
        constants = self._spread, self._grain, self.tolerance
        self.count, steps = _descend(
            self._pairs, self._weights, *self._path, *constants, self._found, self._found_costs
        )
        return 10 + steps * self._step_work

    def take(self) -> Iterator[tuple[float, Labels]]:
        """The cost and labels of each partition that the last `advance` found and did not then rule out."""
        costs = self._found_costs[: self.count]
        for i in np.flatnonzero(costs <= max(self.limit, self._path.costs[SECOND])):
            yield costs[i], self._found[i, self._unorder]


@jit
def _dearest_first(pairs: Floats, weights: Floats) -> Labels:
    """An order in which each point is the dearest to join to any before it, so that bad labellings show early."""
    n = len(weights)
    order = np.empty(n, np.int64)
    joining = np.empty(n)
    chosen = 0
    for i in range(n):
        joining[i] = inf
        if pairs[0, i] > pairs[0, chosen]:
            chosen = i
    for step in range(n):
        last = chosen
        order[step] = last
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
    mass: Floats,
    inner: Floats,
    options: Floats,
    used: Labels,
    labels: Labels,
    tails: Floats,
    costs: Floats,
    place: Labels,
    spread: float,
    grain: float,
    tolerance: float,
    found: Labels,
    found_costs: Floats,
) -> tuple[int, int]:
    """Go on depth first, cheapest label first. Returns how many partitions it wrote to `found`, and its steps."""
    n = len(weights)
    k = mass.shape[1]
    best = costs[BEST]
    second = costs[SECOND]
    limit = costs[LIMIT]
    first = place[FIRST]
    i = place[DEPTH]
    links = np.empty(k)  # the sum over the pairs of point i with each cluster
    count = 0
    steps = 0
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

        if paid == inf or paid + tails[i + 1] > limit:  # go back, and from the tail's first point on to the next tail
            i -= 1
            if i < first:
                tails[first] = max(best * (1 - 4 * tolerance) - TINY, 0.0)
                first -= 1
                i = BEFORE_TAIL
                if first >= 0:
                    best = second = limit = inf
            continue
        options[i, label] = inf
        labels[i] = label

        if i == n - 1:  # a whole labelling of the tail
            second = min(second, max(best, paid))
            best = min(best, paid)
            limit = best * (1 - tolerance) - TINY  # of a tail only the cost matters, so ties are cut off
            if first == 0:
                reach = (np.sqrt(best + spread) + np.sqrt(spread)) ** 2 if spread else 0.0
                limit = max(second, reach) * (1 + 4 * tolerance) + TINY - grain
                for other in range(n):
                    found[count, other] = labels[other]
                found_costs[count] = paid
                count += 1
            continue

        # Put point i in its cluster, and cost the options of the next point.
        joined = inner[i, label]
        for other in range(first, i):
            joined += pairs[i, other] if labels[other] == label else 0.0
        for j in range(k):
            mass[i + 1, j] = mass[i, j]
            inner[i + 1, j] = inner[i, j]
            links[j] = 0.0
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
    costs[BEST] = best
    costs[SECOND] = second
    costs[LIMIT] = limit
    place[FIRST] = first
    place[DEPTH] = i
    return count, steps
