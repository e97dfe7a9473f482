"""The table of all squared distances, with which d does not slow a move, and the starts that are drawn from it.

Let S be the weighted sum of a point's squared distances to a cluster of mass m, and Q the cluster's cost. Then a unit
weight pays (S − Q)/(m + 1) to join and saves (S − Q)/(m − 1) on leaving. A move adds one row of the table to a row of
S, and takes it from another. This is in float32 alone, so clusters that are too tight for that are declined.
"""

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.kernels.blocks import normalize, tag_for
from kcsearch.kernels.few.rules import STAY, Weights, weigh, weight_at
from kcsearch.kernels.jit import fast, index, step
from kcsearch.kernels.seeding import PLAIN, RANDOM, enough, uniform
from kcsearch.kernels.simd import (
    full,
    keep_loops_rolled,
    larger,
    largest,
    load_wide,
    recast,
    smaller,
    store,
    total,
    where,
)

NUMBER = 511  # the low bits of a float, which hold a point's number
NUMBERS = np.arange(NUMBER + 1, dtype=np.uint32)
PLAIN_UP_TO = 12  # clusters; with so few, plain k-means++ starts well in one restart of many, and greed is wasted
TIGHTEST = 1e-4  # a mean squared distance in the unit ball
NEARLY_ZERO = 1e-25  # stands for 0, which a number in its low bits would make subnormal, and slow
FARTHEST = 8  # above any squared distance in the unit ball
NEXT, COST, GAIN = range(3)  # a restart's notes: the point drawn next, the cost so far, and the gain to expect
# Of points that each finish after a time drawn from the exponential distribution at their odds, the first is a draw by
# those odds. One stretch of these inverse times, from a random place, serves for a draw.
STRETCHES = 4096
SPEEDS = (1 / np.random.default_rng(0).exponential(size=STRETCHES + len(NUMBERS))).astype(np.float32)


@step
def fill_distances(columns: Floats, center: Floats, times: float | np.float32, out: Floats) -> None:
    """Sets `out` to `times` the squared distances of all points to a centre."""
    parts = len(out) >> 5
    for part in range(parts):
        squares = full(load_wide(out, 0), NEARLY_ZERO)
        for j in range(len(columns)):
            offset = load_wide(columns, j * parts + part) - center[j]
            squares = squares + offset * offset
        store(out, part, squares * times)


@fast
def tabulate(X: Floats, rows: Floats, columns: Floats, table: Floats, shares: Floats) -> float:
    """Fills the padded arrays, and returns their scale. shares[m] is 1/m, 1/(m + 1) and a little less of −1/(m − 1)."""
    keep_loops_rolled()
    n, d = X.shape
    unit = np.zeros(X.shape, np.float64)
    scale = normalize(X, unit, np.zeros((1, d), np.float64)[0])
    for i in range(n):
        shares[i + 1, 0] = 1 / (i + 1)
        shares[i + 1, 1] = 1 / (i + 2)
        shares[i + 1, 2] = -STAY / i if i else -1e-10
        for j in range(d):
            rows[i, j] = columns[j, i] = unit[i, j]
    for i in range(n):
        fill_distances(columns, rows[i], np.float32(1), table[i])
    return scale


@step
def _bid(odds: Floats, stretch: int, part: int) -> np.ndarray:
    """Words of which the largest has, in its low bits, the number of a point drawn by its odds."""
    return recast(odds * load_wide(SPEEDS[np.uint32(stretch) :], part)) & ~NUMBER | load_wide(NUMBERS, part)


@step
def _draw(nearest: Floats, weights: Weights, random: np.ndarray) -> int:
    """A point, at odds of its weight times its entry in `nearest`."""
    stretch = index(uniform(random) * STRETCHES)
    best = full(load_wide(NUMBERS, 0), 0)
    for part in range(len(nearest) >> 5):
        best = larger(best, _bid(weigh(load_wide(nearest, part), weights, part), stretch, part))
    return NUMBER & largest(best)


@step
def _draw_first(weights: Weights, n: int, mass: float, random: np.ndarray) -> int:
    """A point by its weight. `mass` is the sum of all n."""
    goal = uniform(random) * mass
    if not weights.given:
        return index(goal)
    point = 0
    while point < n - 1 and goal >= weights.values[point]:
        goal -= weights.values[point]
        point += 1
    return point


@step
def _cost_with(table: Floats, weights: Weights, row: int, nearest: Floats) -> float:
    """The cost of the centres so far, and one more at the point `row`."""
    parts = len(nearest) >> 5
    costs = full(load_wide(table, 0), 0)
    for part in range(parts):
        near = smaller(load_wide(table, row * parts + part), load_wide(nearest, part))
        costs = costs + weigh(near, weights, part)
    return total(costs)


@step
def _improve_offer(
    table: Floats, weights: Weights, nearest: Floats, note: Floats, tries: int, left: int, random: np.ndarray
) -> None:
    """Greedy k-means++: draws up to `tries` more points for the next centre, until one gains enough."""
    least = _cost_with(table, weights, index(note[NEXT]), nearest)
    for _ in range(tries):
        if enough(note[COST] - least, note[GAIN], note[COST], left):
            break
        offer = _draw(nearest, weights, random)
        cost = _cost_with(table, weights, offer, nearest)
        note[NEXT] = offer if cost < least else note[NEXT]
        least = min(cost, least)
    note[GAIN] = max(note[COST] - least, note[GAIN] / 2)
    note[COST] = least


@step
def seed(
    table: Floats,
    weights: Weights,
    k: int,
    start: int,
    random: np.ndarray,
    nearest: Floats,
    labels: np.ndarray,
    notes: Floats,
) -> None:
    """Labels the points by their nearest starting centre, for several restarts in turns, so that none waits for a draw.

    A row of `nearest` has the labels in its low bits. The padding gets a label that no cluster has.
    """
    n = len(table)
    parts = table.shape[1] >> 5
    tag = tag_for(k)
    none = full(load_wide(NUMBERS, 0), 0)
    mass = 0.0
    for i in range(n):
        mass += weight_at(weights, i)
    for r in range(len(nearest)):
        for part in range(parts):
            store(nearest, r * parts + part, where(load_wide(NUMBERS, part) < n, FARTHEST, recast(none)))
        notes[r, NEXT] = _draw_first(weights, n, mass, random)
        notes[r, COST] = 0
        notes[r, GAIN] = 0
    for c in range(k):
        if k > PLAIN_UP_TO and start > PLAIN:
            for r in range(len(nearest)):
                _improve_offer(table, weights, nearest[r], notes[r], 2 * start - 1 if c else 0, k - c, random)
        for r in range(len(nearest)):
            row = index(notes[r, NEXT])
            stretch = index(uniform(random) * STRETCHES)
            best = none
            for part in range(parts):
                near = recast(recast(load_wide(table, row * parts + part)) & ~tag | c)
                near = smaller(near, load_wide(nearest, r * parts + part))
                store(nearest, r * parts + part, near)
                odds = where(full(near, 2 * NEARLY_ZERO) < near, 1, near) if start == RANDOM else near
                best = larger(best, _bid(weigh(odds, weights, part), stretch, part))
            notes[r, NEXT] = NUMBER & largest(best)
    for r in range(len(nearest)):
        for part in range(parts):
            label = recast(load_wide(nearest, r * parts + part)) & tag
            store(labels, r * parts + part, where(load_wide(NUMBERS, part) < n, label, none | -1))
