"""Up to 512 points: sweeps find the points that may move, from the sums of their rows of the table.

It takes no weights: with them, the general kernel is as quick at this size.
"""

from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.blocks import rank, tag_for
from kcsearch.kernels.few.rules import LARGEST_SCALE, MOST_SWEEPS, Weights, keep
from kcsearch.kernels.few.table import TIGHTEST, fill_distances, seed, tabulate
from kcsearch.kernels.jit import fast, flag, index, step
from kcsearch.kernels.seeding import stream
from kcsearch.kernels.simd import (
    LANES,
    WIDE,
    bits,
    full,
    keep_loops_rolled,
    lined_up,
    load,
    load_wide,
    lowest_bit,
    magnitude,
    recast,
    store,
    where,
)

ONE = np.float32(1)
TRIFLE = np.float32(1e-14)  # keeps the last point of a cluster, whose saving is next to nothing
MASS, PAIRS, COST, JOINING, LEAVING = range(5)  # m, mQ, Q, and what a unit weight pays: 1/(m + 1) and −1/(m − 1)


class Partition(NamedTuple):
    """The clusters of one restart."""

    sums: Floats  # (k, n): S
    means: Floats  # (k, d)
    clusters: Floats  # (k, 8), by the columns above
    shares: Floats  # from `tabulate`
    seconds: np.ndarray  # (n,): each point's best other cluster


@step
def _set_cluster(state: Partition, c: int, mass: float, pairs: float) -> None:
    state.clusters[c, MASS] = mass
    state.clusters[c, PAIRS] = pairs
    m = np.uint32(mass)
    state.clusters[c, COST] = pairs * state.shares[m, 0]
    state.clusters[c, JOINING] = state.shares[m, 1]
    state.clusters[c, LEAVING] = state.shares[m, 2]


@step
def _sum_by_means(rows: Floats, columns: Floats, labels: np.ndarray, state: Partition) -> None:
    """Sets `sums` to S − Q, which is the mass times the squared distance to the mean."""
    means = state.means
    width = rows.shape[1] >> 4
    for row in range(len(means) * width):
        store(means, row, 0)
    for i in range(len(rows)):
        c = index(labels[i])
        for j in range(width):
            store(means, c * width + j, load(means, c * width + j) + load(rows, i * width + j))
    for c in range(len(means)):
        mass = state.clusters[c, MASS]
        for j in range(c * width, c * width + width):
            store(means, j, load(means, j) / mass)
        fill_distances(columns, means[c], mass, state.sums[c])


@step
def _sum_by_table(table: Floats, labels: np.ndarray, state: Partition) -> None:
    sums = state.sums
    parts = table.shape[1] >> 5
    for part in range(len(sums) * parts):
        store(sums, part, full(load_wide(sums, 0), 0))
    for i in range(len(table)):
        for part in range(parts):
            row = index(labels[i]) * parts + part
            store(sums, row, load_wide(sums, row) + load_wide(table, i * parts + part))


@step
def _sum_up(table: Floats, rows: Floats, columns: Floats, labels: np.ndarray, state: Partition) -> bool:
    """Sets the state from the table or, if that is less work, from the means. False if a cluster is empty."""
    sums = state.sums
    clusters = state.clusters
    n = len(table)
    k = len(sums)
    parts = table.shape[1] >> 5
    for c in range(k):
        clusters[c, MASS] = 0
        clusters[c, PAIRS] = 0
    for i in range(n):
        clusters[labels[i], MASS] += ONE
    by_means = (len(columns) + 1) * (k + 1) + 64 < n + n * n // 256
    if by_means:
        _sum_by_means(rows, columns, labels, state)
    else:
        _sum_by_table(table, labels, state)
    for i in range(n):
        clusters[labels[i], PAIRS] += sums[labels[i], np.uint32(i)]
    for c in range(k):
        if not clusters[c, MASS]:
            return False
        if by_means:
            _set_cluster(state, c, clusters[c, MASS], clusters[c, PAIRS])
            for part in range(c * parts, c * parts + parts):
                store(sums, part, load_wide(sums, part) + clusters[c, COST])
        else:
            _set_cluster(state, c, clusters[c, MASS], clusters[c, PAIRS] * np.float32(0.5))  # each pair came twice
    return True


@step
def _screen(labels: np.ndarray, state: Partition, block: int, tag: int) -> int:
    """Finds the second clusters of 16 points. Returns the bits of those that gain there."""
    clusters = state.clusters
    blocks = state.sums.shape[1] >> 4
    label = load(labels, block)
    other = full(label, -1)
    own = full(label, 0)
    for c in range(len(clusters)):
        excess = magnitude(load(state.sums, c * blocks + block) - clusters[c, COST])
        factor = where(label == c, clusters[c, LEAVING], full(excess, clusters[c, JOINING]))
        other, own = rank(other, own, excess * factor, c, tag)
    store(state.seconds, block, other & tag)
    return bits(recast(other) + recast(own) < 0)


@step
def _gains(state: Partition, point: np.uint32, old: int, new: int) -> bool:
    clusters = state.clusters
    here = state.sums[old, point] - clusters[old, COST]
    there = abs(state.sums[new, point] - clusters[new, COST])
    return there * clusters[new, JOINING] < -here * clusters[old, LEAVING] - TRIFLE


@step
def _move(table: Floats, state: Partition, point: np.uint32, old: int, new: int) -> None:
    sums = state.sums
    clusters = state.clusters
    parts = table.shape[1] >> 5
    _set_cluster(state, old, clusters[old, MASS] - ONE, clusters[old, PAIRS] - sums[old, point])
    _set_cluster(state, new, clusters[new, MASS] + ONE, clusters[new, PAIRS] + sums[new, point])
    for part in range(parts):
        row = load_wide(table, point * parts + part)
        store(sums, old * parts + part, load_wide(sums, old * parts + part) - row)
        store(sums, new * parts + part, load_wide(sums, new * parts + part) + row)


@step
def _descend(table: Floats, labels: np.ndarray, state: Partition) -> float:
    """Sweeps until no point moves. Returns the cost, or 0 if the sweeps do not end."""
    k = len(state.sums)
    parts = table.shape[1] >> 5
    tag = tag_for(k)
    part = 0
    since_last_move = 0
    for _ in range(MOST_SWEEPS * parts):
        since_last_move += 1
        suspects = 0
        for half in range(2):  # a whole part would not fit in the registers
            suspects |= _screen(labels, state, 2 * part + half, tag) << half * LANES
        while suspects:
            point = np.uint32(part * WIDE + lowest_bit(suspects))
            suspects &= suspects - 1
            if _gains(state, point, labels[point], state.seconds[point]):
                _move(table, state, point, labels[point], state.seconds[point])
                labels[point] = state.seconds[point]
                since_last_move = 0
        if since_last_move == parts:
            cost = 0.0
            for c in range(k):
                cost += state.clusters[c, COST]
            return cost
        part = part + 1 if part + 1 < parts else 0
    return 0.0


@fast
def run_sweeps(X: Floats, k: int, start: int, first: int, costs: Floats, results: Labels) -> bool:
    """Fills `costs` and `results`, as `restarts.run` does. False if the data is too tight, too large or not finite."""
    keep_loops_rolled()
    n, d = X.shape
    size = len(X) + -len(X) % WIDE
    rows = lined_up(np.zeros((n + 1, d + -d % LANES), np.float32))
    columns = lined_up(np.zeros((d + 1, size), np.float32))
    table = lined_up(np.empty((n + 1, size), np.float32))
    shares = np.zeros((n + 1, 3), np.float32)
    scale = tabulate(X, rows, columns, table, shares)
    if not scale < LARGEST_SCALE:
        return False
    nearest = lined_up(np.zeros((LANES + 1, size), np.float32))
    labels = lined_up(np.zeros((LANES + 2, size), np.uint32))
    sums = lined_up(np.zeros((k + 1, size), np.float32))
    means = lined_up(np.zeros((k + 1, rows.shape[1]), np.float32))
    unweighted = Weights(shares[0], flag(False))  # any array of the right type will do
    state = Partition(sums, means, np.zeros((k, 8), np.float32), shares, labels[LANES])
    notes = np.zeros((LANES, 3), np.float32)
    random = np.zeros((1, 1), np.uint64)[0]
    least = np.inf
    random[0] = stream(first)
    for r in range(len(costs)):
        if r % LANES == 0:
            seed(table, unweighted, k, start, random, nearest[: len(costs) - r], labels, notes)
        own = labels[r % LANES]
        cost = _descend(table, own, state) if _sum_up(table, rows, columns, own, state) else 0
        if not cost > TIGHTEST * n:
            return False
        costs[r] = cost * scale * scale
        least = keep(results, r, cost, own, least)
    return True
