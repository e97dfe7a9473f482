"""Hartigan's k-means on few points from the table of their squared distances, so that d does not slow a move.

If S is the sum of a point's squared distances to a cluster's m points and Q the cluster's cost, then joining costs
(S − Q)/(m + 1) and leaving saves (S − Q)/(m − 1). A move adds one row of the table to a row of S, and takes it from
another. This works in float32 alone, so it declines clusters that are too tight for that.
"""

from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.abreast import MOST_SWEEPS, STAY
from kcsearch.kernels.blocks import normalize, present, rank, tag_for
from kcsearch.kernels.jit import fast, index, step
from kcsearch.kernels.seeding import RANDOM, enough, stream, uniform
from kcsearch.kernels.simd import (
    LANES,
    WIDE,
    bits,
    full,
    keep_loops_rolled,
    larger,
    largest,
    load,
    load_wide,
    lowest_bit,
    magnitude,
    recast,
    smaller,
    store,
    total,
    where,
)

MOST_POINTS = 384  # beyond, a row of the table costs a move more than its own coordinates do
NUMBER = 511  # the low bits of a float, which hold a point's number
PLAIN_UP_TO = 12  # clusters; with so few, plain k-means++ starts well in one restart of many, and greed is wasted
TIGHTEST = 1e-4  # a mean squared distance in the unit ball
TRIFLE = np.float32(1e-20)  # keeps the last point of a cluster, whose saving is next to nothing
# Of points that each finish after a time drawn from the exponential distribution at their odds, the first is a draw by
# those odds. One stretch of these inverse times, from a random place, serves for a draw.
STRETCHES = 4096
SPEEDS = (1 / np.random.default_rng(0).exponential(size=STRETCHES + MOST_POINTS)).astype(np.float32)
NUMBERS = np.arange(MOST_POINTS, dtype=np.uint32)


class State(NamedTuple):
    sums: Floats  # (k, n): S
    means: Floats  # (k, d)
    clusters: Floats  # (k, 8): m, mQ, Q, 1/(m + 1) and −1/(m − 1)
    shares: Floats  # (n + 1, 3): 1/m and those two, for each m
    seconds: np.ndarray  # (n,): each point's best other cluster


@step
def _draw(odds: Floats, level: bool, random: np.ndarray) -> int:
    speeds, best = SPEEDS[np.uint32(uniform(random) * STRETCHES) :], full(load_wide(NUMBERS, 0), 0)
    for part in range(len(odds) >> 5):
        near = load_wide(odds, part)
        near = where(full(near, 0) < near, 1, near) if level else near
        best = larger(best, recast(near * load_wide(speeds, part)) & ~NUMBER | load_wide(NUMBERS, part))
    return NUMBER & largest(best)


@step
def _cost(table: Floats, row: int, nearest: Floats) -> float:
    parts, costs = len(nearest) >> 5, full(load_wide(table, 0), 0)
    for part in range(parts):
        costs = costs + smaller(load_wide(table, row * parts + part), load_wide(nearest, part))
    return total(costs)


@step
def _seed(
    table: Floats, k: int, start: int, random: np.ndarray, nearest: Floats, labels: np.ndarray, notes: Floats
) -> None:
    """Labels the points by their nearest starting centre, for several restarts in turns, so that none waits for a draw.

    A row of `notes` has the point that is drawn next, the cost, and the gain to expect.
    """
    parts = table.shape[1] >> 5
    for r in range(len(nearest)):
        for part in range(parts):
            store(nearest[r], part, full(load_wide(table, 0), 8))
            store(labels[r], part, full(load_wide(labels, 0), 0))
        notes[r, 0], notes[r, 1], notes[r, 2] = index(uniform(random) * len(table)), 0, 0
    for c in range(k):
        for r in range(len(nearest)):
            row = index(notes[r, 0])
            if k > PLAIN_UP_TO and start != RANDOM:
                least = _cost(table, row, nearest[r])
                for _ in range(2 * start - 1 if c else 0):
                    if enough(notes[r, 1] - least, notes[r, 2], notes[r, 1], k - c):
                        break
                    offer = min(_draw(nearest[r], start == RANDOM, random), len(table) - 1)
                    cost = _cost(table, offer, nearest[r])
                    row, least = offer if cost < least else row, min(cost, least)
                notes[r, 1], notes[r, 2] = least, max(notes[r, 1] - least, notes[r, 2] / 2)
            for part in range(parts):
                old, label = load_wide(nearest[r], part), load_wide(labels[r], part)
                new = smaller(load_wide(table, row * parts + part), old)
                store(labels[r], part, larger(label, smaller(recast(old - new), c)))
                store(nearest[r], part, new)
            notes[r, 0] = min(_draw(nearest[r], start == RANDOM, random), len(table) - 1)


@step
def _resize(clusters: Floats, c: int, size: float, pairs: float, shares: Floats) -> None:
    m = np.uint32(size)
    clusters[c, 0], clusters[c, 1], clusters[c, 2] = size, pairs, pairs * shares[m, 0]
    clusters[c, 3], clusters[c, 4] = shares[m, 1], shares[m, 2]


@step
def _measure(columns: Floats, center: Floats, times: float | np.float32, out: Floats) -> None:
    """Sets `out` to `times` the squared distances of all points to a centre. The last column is 1 for real points."""
    d, parts = len(columns) - 1, len(out) >> 5
    for part in range(parts):
        squares = full(load_wide(out, 0), 0)
        for j in range(d):
            offset = load_wide(columns, j * parts + part) - center[j]
            squares = squares + offset * offset
        store(out, part, squares * load_wide(columns, d * parts + part) * times)


@step
def _sum_up(table: Floats, rows: Floats, columns: Floats, labels: np.ndarray, state: State) -> bool:
    """Sets the state from the table or, if that is less work, from the means. False if a cluster is empty."""
    sums, means, clusters, one = state.sums, state.means, state.clusters, np.float32(1)
    n, k, parts, width = len(table), len(sums), table.shape[1] >> 5, rows.shape[1] >> 4
    by_means = len(columns) * (k + 1) + 64 < n + n * n // 256
    for c in range(k):
        clusters[c, 0] = clusters[c, 1] = 0
    for i in range(n):
        clusters[labels[i], 0] += one
    if by_means:
        for row in range(k * width):
            store(means, row, 0)
        for i in range(n):
            c = index(labels[i])
            for j in range(width):
                store(means, c * width + j, load(means, c * width + j) + load(rows, i * width + j))
        for c in range(k):
            for j in range(c * width, c * width + width):
                store(means, j, load(means, j) / clusters[c, 0])
            _measure(columns, means[c], clusters[c, 0], sums[c])
    else:
        for part in range(k * parts):
            store(sums, part, full(load_wide(sums, 0), 0))
        for part in range(parts):
            for i in range(n):
                row = index(labels[i]) * parts + part
                store(sums, row, load_wide(sums, row) + load_wide(table, i * parts + part))
    for i in range(n):
        clusters[labels[i], 1] += sums[labels[i], np.uint32(i)]
    for c in range(k):
        if not clusters[c, 0]:
            return False
        _resize(clusters, c, clusters[c, 0], clusters[c, 1] if by_means else clusters[c, 1] / (one + one), state.shares)
        for part in range(c * parts, (c + by_means) * parts):
            store(sums, part, load_wide(sums, part) + clusters[c, 2])
    return True


@step
def _descend(table: Floats, labels: np.ndarray, state: State) -> float:
    """Sweeps until no point moves. Returns the cost, or 0 if the sweeps do not end."""
    sums, _, clusters, shares, seconds = state
    n, k, parts, tag, one = len(table), len(sums), table.shape[1] >> 5, tag_for(len(sums)), np.float32(1)
    part = quiet = 0  # `quiet` counts the parts since the last move
    for _ in range(MOST_SWEEPS * parts):
        suspects, quiet = 0, quiet + 1
        for half in range(2):  # a whole part would not fit in the registers
            label = load(labels, 2 * part + half)
            other, own = full(label, -1), full(label, 0)
            for c in range(k):
                excess = magnitude(load(sums, 2 * (c * parts + part) + half) - clusters[c, 2])
                share = where(label == c, clusters[c, 4], full(excess, clusters[c, 3]))
                other, own = rank(other, own, excess * share, c, tag)
            store(seconds, 2 * part + half, other & tag)
            suspects |= bits(recast(other) + recast(own) < 0) << half * LANES
        suspects &= present(n - part * WIDE)
        while suspects:
            point, suspects = np.uint32(part * WIDE + lowest_bit(suspects)), suspects & suspects - 1
            old, new = labels[point], seconds[point]
            leaving, joining = sums[old, point], sums[new, point]
            saves = (clusters[old, 2] - leaving) * clusters[old, 4] - TRIFLE
            if abs(joining - clusters[new, 2]) * clusters[new, 3] < saves:
                labels[point], quiet = new, 0
                _resize(clusters, old, clusters[old, 0] - one, clusters[old, 1] - leaving, shares)
                _resize(clusters, new, clusters[new, 0] + one, clusters[new, 1] + joining, shares)
                for piece in range(parts):
                    row = load_wide(table, point * parts + piece)
                    store(sums, old * parts + piece, load_wide(sums, old * parts + piece) - row)
                    store(sums, new * parts + piece, load_wide(sums, new * parts + piece) + row)
        if quiet == parts:
            cost = 0.0
            for c in range(k):
                cost += clusters[c, 2]
            return cost
        part = part + 1 if part + 1 < parts else 0
    return 0.0


@fast
def run_table(X: Floats, k: int, start: int, first: int, costs: Floats, result: Labels) -> bool:
    """Fills `costs`, and `result` with the best labels. False if the data is too tight, too large or not finite."""
    keep_loops_rolled()
    (n, d), size = X.shape, len(X) + -len(X) % WIDE
    unit = np.zeros((n, d), np.float64)
    scale = normalize(X, unit, np.zeros((1, d), np.float64)[0])
    if not scale < 1e150:
        return False
    rows, columns = np.zeros((n, d + -d % LANES), np.float32), np.zeros((d + 1, size), np.float32)
    table, shares = np.empty((n, size), np.float32), np.zeros((n + 1, 3), np.float32)
    for i in range(n):
        shares[i + 1, 0], shares[i + 1, 1], shares[i + 1, 2] = 1 / (i + 1), 1 / (i + 2), -STAY / i if i else -1e-30
        columns[d, i] = 1
        for j in range(d):
            rows[i, j] = columns[j, i] = unit[i, j]
    for i in range(n):
        _measure(columns, rows[i], np.float32(1), table[i])
    nearest, labels = np.zeros((LANES, size), np.float32), np.zeros((LANES + 1, size), np.uint32)
    sums, means = np.zeros((k, size), np.float32), np.zeros((k, rows.shape[1]), np.float32)
    state, notes = (
        State(sums, means, np.zeros((k, 8), np.float32), shares, labels[LANES]),
        np.zeros((LANES, 3), np.float32),
    )
    random, least = np.zeros((1, 1), np.uint64)[0], np.inf
    random[0] = stream(first)
    for r in range(len(costs)):
        if r % LANES == 0:
            _seed(table, k, start, random, nearest[: len(costs) - r], labels, notes)
        own = labels[r % LANES]
        cost = _descend(table, own, state) if _sum_up(table, rows, columns, own, state) else 0
        if not cost > TIGHTEST * n:
            return False
        costs[r] = cost * scale * scale
        if cost < least:
            least = cost
            for i in range(n):
                result[i] = own[i]
    return True
