"""Up to 512 points: sweeps find the points that may move, from the sums of their rows of the table."""

from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.blocks import rank, tag_for
from kcsearch.kernels.few.abreast import MOST_SWEEPS
from kcsearch.kernels.few.table import TIGHTEST, keep_best, measure, seed, tabulate
from kcsearch.kernels.jit import fast, index, step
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

TRIFLE = np.float32(1e-14)  # keeps the last point of a cluster, whose saving is next to nothing


class State(NamedTuple):
    sums: Floats  # (k, n): S
    means: Floats  # (k, d)
    clusters: Floats  # (k, 8): m, mQ, Q, 1/(m + 1) and −1/(m − 1)
    shares: Floats  # (n + 1, 3): 1/m and those two, for each m
    seconds: np.ndarray  # (n,): each point's best other cluster


@step
def _resize(clusters: Floats, c: int, size: float, pairs: float, shares: Floats) -> None:
    m = np.uint32(size)
    clusters[c, 0], clusters[c, 1], clusters[c, 2] = size, pairs, pairs * shares[m, 0]
    clusters[c, 3], clusters[c, 4] = shares[m, 1], shares[m, 2]


@step
def _sum_up(table: Floats, rows: Floats, columns: Floats, labels: np.ndarray, state: State) -> bool:
    """Sets the state from the table or, if that is less work, from the means. False if a cluster is empty."""
    sums, means, clusters, one = state.sums, state.means, state.clusters, np.float32(1)
    n, k, parts, width = len(table), len(sums), table.shape[1] >> 5, rows.shape[1] >> 4
    by_means = (len(columns) + 1) * (k + 1) + 64 < n + n * n // 256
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
            measure(columns, means[c], clusters[c, 0], sums[c])
    else:
        for part in range(k * parts):
            store(sums, part, full(load_wide(sums, 0), 0))
        for i in range(n):
            for part in range(parts):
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
    k, parts, tag, one = len(sums), table.shape[1] >> 5, tag_for(len(sums)), np.float32(1)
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
def run_sweeps(X: Floats, k: int, start: int, first: int, costs: Floats, result: Labels) -> bool:
    """Fills `costs`, and `result` with the best labels. False if the data is too tight, too large or not finite."""
    keep_loops_rolled()
    (n, d), size = X.shape, len(X) + -len(X) % WIDE
    rows, columns = (
        lined_up(np.zeros((n + 1, d + -d % LANES), np.float32)),
        lined_up(np.zeros((d + 1, size), np.float32)),
    )
    table, shares = lined_up(np.empty((n + 1, size), np.float32)), np.zeros((n + 1, 3), np.float32)
    scale = tabulate(X, rows, columns, table, shares)
    if not scale < 1e150:
        return False
    nearest, labels = (
        lined_up(np.zeros((LANES + 1, size), np.float32)),
        lined_up(np.zeros((LANES + 2, size), np.uint32)),
    )
    sums, means = lined_up(np.zeros((k + 1, size), np.float32)), lined_up(np.zeros((k + 1, rows.shape[1]), np.float32))
    state = State(sums, means, np.zeros((k, 8), np.float32), shares, labels[LANES])
    notes = np.zeros((LANES, 3), np.float32)
    random, least = np.zeros((1, 1), np.uint64)[0], np.inf
    random[0] = stream(first)
    for r in range(len(costs)):
        if r % LANES == 0:
            seed(table, k, start, random, nearest[: len(costs) - r], labels, notes)
        own = labels[r % LANES]
        cost = _descend(table, own, state) if _sum_up(table, rows, columns, own, state) else 0
        if not cost > TIGHTEST * n:
            return False
        costs[r] = cost * scale * scale
        least = keep_best(cost, own, least, result)
    return True
