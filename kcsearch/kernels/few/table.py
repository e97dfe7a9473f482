"""The table of all squared distances, with which d does not slow a move, and the starts that are drawn from it.

If S is the sum of a point's squared distances to a cluster's m points and Q the cluster's cost, then joining costs
(S − Q)/(m + 1) and leaving saves (S − Q)/(m − 1). A move adds one row of the table to a row of S, and takes it from
another. This is in float32 alone, so clusters that are too tight for that are declined.
"""

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.blocks import normalize, tag_for
from kcsearch.kernels.few.abreast import STAY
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
FLOOR = 1e-25  # stands for 0, which a number in its low bits would make subnormal, and slow
# Of points that each finish after a time drawn from the exponential distribution at their odds, the first is a draw by
# those odds. One stretch of these inverse times, from a random place, serves for a draw.
STRETCHES = 4096
SPEEDS = (1 / np.random.default_rng(0).exponential(size=STRETCHES + len(NUMBERS))).astype(np.float32)


@step
def measure(columns: Floats, center: Floats, times: float | np.float32, out: Floats) -> None:
    """Sets `out` to `times` the squared distances of all points to a centre."""
    parts = len(out) >> 5
    for part in range(parts):
        squares = full(load_wide(out, 0), FLOOR)
        for j in range(len(columns)):
            offset = load_wide(columns, j * parts + part) - center[j]
            squares = squares + offset * offset
        store(out, part, squares * times)


@fast
def tabulate(X: Floats, rows: Floats, columns: Floats, table: Floats, shares: Floats) -> float:
    """Fills the padded arrays, and returns their scale. shares[m] is 1/m, 1/(m + 1) and a little less of −1/(m − 1)."""
    keep_loops_rolled()
    (n, d), unit = X.shape, np.zeros(X.shape, np.float64)
    scale = normalize(X, unit, np.zeros((1, d), np.float64)[0])
    for i in range(n):
        shares[i + 1, 0], shares[i + 1, 1], shares[i + 1, 2] = 1 / (i + 1), 1 / (i + 2), -STAY / i if i else -1e-10
        for j in range(d):
            rows[i, j] = columns[j, i] = unit[i, j]
    for i in range(n):
        measure(columns, rows[i], np.float32(1), table[i])
    return scale


@step
def _bid(odds: Floats, stretch: int, part: int) -> np.ndarray:
    return recast(odds * load_wide(SPEEDS[np.uint32(stretch) :], part)) & ~NUMBER | load_wide(NUMBERS, part)


@step
def _cost(table: Floats, row: int, nearest: Floats) -> float:
    parts, costs = len(nearest) >> 5, full(load_wide(table, 0), 0)
    for part in range(parts):
        costs = costs + smaller(load_wide(table, row * parts + part), load_wide(nearest, part))
    return total(costs)


@step
def seed(
    table: Floats, k: int, start: int, random: np.ndarray, nearest: Floats, labels: np.ndarray, notes: Floats
) -> None:
    """Labels the points by their nearest starting centre, for several restarts in turns, so that none waits for a draw.

    A row of `nearest` has the labels in its low bits. One of `notes` has the point that is drawn next, the cost, and
    the gain to expect. The padding gets a label that no cluster has.
    """
    n, parts, tag, none = len(table), table.shape[1] >> 5, tag_for(k), full(load_wide(NUMBERS, 0), 0)
    for r in range(len(nearest)):
        for part in range(parts):
            store(nearest, r * parts + part, where(load_wide(NUMBERS, part) < n, 8, recast(none)))
        notes[r, 0], notes[r, 1], notes[r, 2] = index(uniform(random) * n), 0, 0
    for c in range(k):
        for r in range(len(nearest) if k > PLAIN_UP_TO and start > PLAIN else 0):
            least = _cost(table, index(notes[r, 0]), nearest[r])
            for _ in range(2 * start - 1 if c else 0):
                if enough(notes[r, 1] - least, notes[r, 2], notes[r, 1], k - c):
                    break
                stretch, best = index(uniform(random) * STRETCHES), none
                for part in range(parts):
                    best = larger(best, _bid(load_wide(nearest, r * parts + part), stretch, part))
                offer = NUMBER & largest(best)
                cost = _cost(table, offer, nearest[r])
                notes[r, 0], least = offer if cost < least else notes[r, 0], min(cost, least)
            notes[r, 1], notes[r, 2] = least, max(notes[r, 1] - least, notes[r, 2] / 2)
        for r in range(len(nearest)):
            row, stretch, best = index(notes[r, 0]), index(uniform(random) * STRETCHES), none
            for part in range(parts):
                near = recast(recast(load_wide(table, row * parts + part)) & ~tag | c)
                near = smaller(near, load_wide(nearest, r * parts + part))
                store(nearest, r * parts + part, near)
                odds = where(full(near, 2 * FLOOR) < near, 1, near) if start == RANDOM else near
                best = larger(best, _bid(odds, stretch, part))
            notes[r, 0] = NUMBER & largest(best)
    for r in range(len(nearest)):
        for part in range(parts):
            label = recast(load_wide(nearest, r * parts + part)) & tag
            store(labels, r * parts + part, where(load_wide(NUMBERS, part) < n, label, none | -1))


@step
def keep_best(cost: float, labels: np.ndarray, least: float, result: Labels) -> float:
    """Copies the labels of a restart that is the cheapest so far. Returns the least cost."""
    if cost < least:
        for i in range(len(result)):
            result[i] = labels[i]
    return min(cost, least)
