"""Up to 64 points, so that a row of the table is one vector: each restart always makes the move that gains most.

That takes no branch but the last, and several restarts take turns, so that none waits for its own previous move.
"""

from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.blocks import tag_for
from kcsearch.kernels.few.table import NUMBER, NUMBERS, TIGHTEST, keep_best, seed, tabulate
from kcsearch.kernels.jit import fast, index, step
from kcsearch.kernels.seeding import stream
from kcsearch.kernels.simd import (
    WIDE,
    bits,
    count_bits,
    full,
    keep_loops_rolled,
    largest,
    lined_up,
    load,
    load_row,
    lowest_bit,
    recast,
    smaller,
    store,
    total,
    where,
)

MOST_MOVES = 1000  # ends a cycle that rounding causes
CACHED = 6000  # sums, of all the restarts that take turns: with their prices they fill the first cache
NEVER = 1e30

Terms = tuple[float, float, float]  # of a cluster: Q, and the shares for joining and leaving


class State(NamedTuple):
    """Restart r has row r of the first four arrays, and the rows from r·k of the next three."""

    labels: np.ndarray
    seconds: np.ndarray  # each point's best other cluster, in the low bits
    leaving: Floats  # what leaving costs each point, a negative number
    turns: np.ndarray  # (restarts, 2): those that go on, and the point that each moves next
    sums: Floats  # S
    joining: Floats  # what joining costs, with the cluster's number in the low bits
    clusters: Floats  # m and mQ
    shares: Floats
    k: int
    tag: int
    width: tuple[int, ...]  # an item for each 32 points


@step
def _resize(state: State, row: int, size: float | np.float32, pairs: float) -> Terms:
    m = np.uint32(size)
    state.clusters[np.uint32(row), 0], state.clusters[np.uint32(row), 1] = size, pairs
    return pairs * state.shares[m, 0], state.shares[m, 1], state.shares[m, 2]


@step
def _prices(c: int, tag: int, terms: Terms, label: np.ndarray, sums: Floats, leaving: Floats) -> tuple[Floats, Floats]:
    """What joining a cluster costs, and `leaving` with its own points priced. An empty one is free to join."""
    excess, mine = sums - terms[0], label == c
    return where(mine, NEVER, recast(recast(excess * terms[1]) & ~tag | c)), where(mine, excess * terms[2], leaving)


@step
def _sum_up(table: Floats, state: State, r: int) -> None:
    store(state.leaving, r, full(load_row(table, 0, state.width), NEVER))
    for c in range(state.k):
        row, members = r * state.k + c, bits(load_row(state.labels, r, state.width) == c)
        sums, size = full(load_row(table, 0, state.width), 0), np.float32(count_bits(members))
        while members:
            sums, members = sums + load_row(table, lowest_bit(members), state.width), members & members - 1
        store(state.sums, row, sums)
        label = load_row(state.labels, r, state.width)
        terms = _resize(state, row, size, total(where(label == c, sums, full(sums, 0))) * np.float32(0.5))
        joining, leaving = _prices(c, state.tag, terms, label, sums, load_row(state.leaving, r, state.width))
        store(state.joining, row, joining)
        store(state.leaving, r, leaving)


@step
def _best_move(state: State, r: int) -> int:
    """A word that has the point in its low bits, and the top bit set if its move gains."""
    least = load_row(state.joining, r * state.k, state.width)
    for row in range(r * state.k + 1, r * state.k + state.k):
        least = smaller(least, load_row(state.joining, row, state.width))
    store(state.seconds, r, recast(least))
    change = least + load_row(state.leaving, r, state.width)
    return largest(recast(change) & ~NUMBER | load_row(NUMBERS, 0, state.width))


@step
def _move(table: Floats, state: State, r: int, point: int) -> None:
    sums, clusters, parts, one = state.sums, state.clusters, 2 * len(state.width), np.float32(1)
    old, new = index(state.labels[r, point]), state.seconds[r, point] & state.tag
    a, b = np.uint32(r * state.k + old), np.uint32(r * state.k + new)
    fewer = _resize(state, index(a), clusters[a, 0] - one, clusters[a, 1] - sums[a, point])
    more = _resize(state, index(b), clusters[b, 0] + one, clusters[b, 1] + sums[b, point])
    for part in range(parts):  # a whole row would not fit in the registers of AVX2
        label = where(load(NUMBERS, part) == point, new, load(state.labels, r * parts + part))
        row, leaving = load(table, point * parts + part), load(state.leaving, r * parts + part)
        left, joined = load(sums, a * parts + part) - row, load(sums, b * parts + part) + row
        back, leaving = _prices(old, state.tag, fewer, label, left, leaving)
        onward, leaving = _prices(new, state.tag, more, label, joined, leaving)
        store(sums, a * parts + part, left)
        store(sums, b * parts + part, joined)
        store(state.joining, a * parts + part, back)
        store(state.joining, b * parts + part, onward)
        store(state.leaving, r * parts + part, leaving)
        store(state.labels, r * parts + part, label)


@step
def _descend(table: Floats, state: State, count: int) -> bool:
    turns = state.turns
    for r in range(count):
        turns[r, 0] = r
        _sum_up(table, state, r)
    for _ in range(MOST_MOVES):
        waiting, count = count, 0
        for turn in range(waiting):
            restart = turns[turn, 0]
            best = _best_move(state, index(restart))
            turns[np.uint32(count), 0], turns[np.uint32(count), 1] = restart, best & NUMBER
            count += best >> 31
        if not count:
            return True
        for turn in range(count):
            _move(table, state, turns[turn, 0], turns[turn, 1])
    return False


@fast
def run_steepest(
    X: Floats, k: int, start: int, first: int, costs: Floats, result: Labels, width: tuple[int, ...]
) -> bool:
    """Fills `costs`, and `result` with the best labels. False if the data is too tight, too large or not finite."""
    keep_loops_rolled()
    (n, d), size = X.shape, WIDE * len(width)
    table, columns = lined_up(np.empty((n + 1, size), np.float32)), lined_up(np.zeros((d + 1, size), np.float32))
    shares = np.zeros((n + 1, 3), np.float32)
    scale = tabulate(X, np.empty((n, d), np.float32), columns, table, shares)
    if not scale < 1e150:
        return False
    group = 16 if 16 * k * size <= CACHED else 8 if 8 * k * size <= CACHED else 4
    words = lined_up(np.zeros((2 * group + 1, size), np.uint32))
    floats = lined_up(np.empty(((2 * k + 1) * group + 1, size), np.float32))
    leaving, sums, joining = floats[:group], floats[group:], floats[(k + 1) * group :]
    turns, clusters = np.zeros((group, 2), np.uint32), np.zeros((group * k, 2), np.float32)
    state = State(words[:group], words[group:], leaving, turns, sums, joining, clusters, shares, k, tag_for(k), width)
    notes = np.zeros((group, 3), np.float32)
    random, least = np.zeros((1, 1), np.uint64)[0], np.inf
    random[0] = stream(first)
    for begin in range(0, len(costs), group):
        count = min(group, len(costs) - begin)
        seed(table, k, start, random, leaving[:count], state.labels, notes)
        if not _descend(table, state, count):
            return False
        for r in range(count):
            cost = 0.0
            for row in range(r * k, r * k + k):
                cost += clusters[row, 1] * shares[np.uint32(clusters[row, 0]), 0]
            if not cost > TIGHTEST * n:
                return False
            costs[begin + r] = cost * scale * scale
            least = keep_best(cost, state.labels[r], least, result)
    return True
