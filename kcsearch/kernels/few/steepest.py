"""Up to 64 points, so that a row of the table is one vector: each restart always makes the move that gains most.

That takes no branch but the last, and several restarts take turns, so that none waits for its own previous move.
"""

from typing import Any, NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.blocks import tag_for
from kcsearch.kernels.few.rules import LARGEST_SCALE, Weights, fill_weights, keep, move_factors, weight_at
from kcsearch.kernels.few.table import NUMBER, NUMBERS, TIGHTEST, seed, tabulate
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
HALF: Any = np.float32(0.5)  # a plain 0.5 would widen the arithmetic to float64

Terms = tuple[float, float, float, float]  # of a cluster: Q, m, and what a unit weight pays to join and to leave


class Restarts(NamedTuple):
    """Restart r has row r of the first four arrays, and the rows from r·k of the next three."""

    labels: np.ndarray
    seconds: np.ndarray  # each point's best other cluster, in the low bits
    leaving: Floats  # what leaving costs each point, a negative number
    turns: np.ndarray  # (restarts, 2): those that go on, and the point that each moves next
    sums: Floats  # S
    joining: Floats  # what joining costs, with the cluster's number in the low bits
    clusters: Floats  # m and mQ
    shares: Floats  # from `tabulate`
    weights: Weights
    k: int
    tag: int
    width: tuple[int, ...]  # an item for each 32 points


@step
def _terms(state: Restarts, mass: float, pairs: float) -> Terms:
    if state.weights.given:
        return pairs / max(mass, HALF), mass, mass, mass  # the last two depend on the point
    m = np.uint32(mass)
    return pairs * state.shares[m, 0], mass, state.shares[m, 1], state.shares[m, 2]


@step
def _set_cluster(state: Restarts, row: int, mass: float, pairs: float) -> Terms:
    state.clusters[np.uint32(row), 0] = mass
    state.clusters[np.uint32(row), 1] = pairs
    return _terms(state, mass, pairs)


@step
def _prices(
    state: Restarts, c: int, terms: Terms, label: np.ndarray, weights: Floats, sums: Floats, leaving: Floats
) -> tuple[Floats, Floats]:
    """What joining a cluster costs, and `leaving` with its own points priced. An empty one is free to join."""
    cost, mass, unit_joining, unit_leaving = terms
    if state.weights.given:
        to_join, to_leave = move_factors(full(weights, mass), weights)
    else:
        to_join = full(weights, unit_joining)
        to_leave = full(weights, unit_leaving)
    excess = sums - cost
    mine = label == c
    tagged = recast(recast(excess * to_join) & ~state.tag | c)
    return where(mine, NEVER, tagged), where(mine, excess * to_leave, leaving)


@step
def _sum_up(table: Floats, state: Restarts, r: int) -> None:
    weights = load_row(state.weights.values, 0, state.width)
    zero = full(weights, 0)
    store(state.leaving, r, full(weights, NEVER))
    for c in range(state.k):
        row = r * state.k + c
        label = load_row(state.labels, r, state.width)
        members = bits(label == c)
        sums = zero
        mass: Any = np.float32(count_bits(members))
        while members:
            point = lowest_bit(members)
            members &= members - 1
            sums = sums + load_row(table, point, state.width) * weight_at(state.weights, point)
        if state.weights.given:
            mass = total(where(label == c, weights, zero))
        store(state.sums, row, sums)
        pairs = total(where(label == c, sums * weights if state.weights.given else sums, zero)) * HALF
        terms = _set_cluster(state, row, mass, pairs)
        joining, leaving = _prices(state, c, terms, label, weights, sums, load_row(state.leaving, r, state.width))
        store(state.joining, row, joining)
        store(state.leaving, r, leaving)


@step
def _best_move(state: Restarts, r: int) -> int:
    """A word that has the point in its low bits, and the top bit set if its move gains."""
    least = load_row(state.joining, r * state.k, state.width)
    for row in range(r * state.k + 1, r * state.k + state.k):
        least = smaller(least, load_row(state.joining, row, state.width))
    store(state.seconds, r, recast(least))
    change = least + load_row(state.leaving, r, state.width)
    return largest(recast(change) & ~NUMBER | load_row(NUMBERS, 0, state.width))


@step
def _move(table: Floats, state: Restarts, r: int, point: int) -> None:
    sums = state.sums
    clusters = state.clusters
    parts = 2 * len(state.width)
    weight = weight_at(state.weights, point)
    old = index(state.labels[r, point])
    new = state.seconds[r, point] & state.tag
    a = np.uint32(r * state.k + old)
    b = np.uint32(r * state.k + new)
    fewer = _set_cluster(state, index(a), clusters[a, 0] - weight, clusters[a, 1] - weight * sums[a, point])
    more = _set_cluster(state, index(b), clusters[b, 0] + weight, clusters[b, 1] + weight * sums[b, point])
    for part in range(parts):  # a whole row would not fit in the registers of AVX2
        label = where(load(NUMBERS, part) == point, new, load(state.labels, r * parts + part))
        weights = load(state.weights.values, part)
        row = load(table, point * parts + part)
        left = load(sums, a * parts + part) - row * weight
        joined = load(sums, b * parts + part) + row * weight
        leaving = load(state.leaving, r * parts + part)
        back, leaving = _prices(state, old, fewer, label, weights, left, leaving)
        onward, leaving = _prices(state, new, more, label, weights, joined, leaving)
        store(sums, a * parts + part, left)
        store(sums, b * parts + part, joined)
        store(state.joining, a * parts + part, back)
        store(state.joining, b * parts + part, onward)
        store(state.leaving, r * parts + part, leaving)
        store(state.labels, r * parts + part, label)


@step
def _descend(table: Floats, state: Restarts, count: int) -> bool:
    turns = state.turns
    for r in range(count):
        turns[r, 0] = r
        _sum_up(table, state, r)
    for _ in range(MOST_MOVES):
        waiting = count
        count = 0
        for turn in range(waiting):
            restart = turns[turn, 0]
            best = _best_move(state, index(restart))
            turns[np.uint32(count), 0] = restart
            turns[np.uint32(count), 1] = best & NUMBER
            count += best >> 31
        if not count:
            return True
        for turn in range(count):
            _move(table, state, turns[turn, 0], turns[turn, 1])
    return False


@fast
def run_steepest(
    X: Floats,
    weights: Floats | None,
    k: int,
    start: int,
    first: int,
    costs: Floats,
    results: Labels,
    width: tuple[int, ...],
) -> bool:
    """Fills `costs` and `results`, as `restarts.run` does. False if the data is too tight, too large or not finite."""
    keep_loops_rolled()
    n, d = X.shape
    size = WIDE * len(width)
    table = lined_up(np.empty((n + 1, size), np.float32))
    columns = lined_up(np.zeros((d + 1, size), np.float32))
    shares = np.zeros((n + 1, 3), np.float32)
    scale = tabulate(X, np.empty((n, d), np.float32), columns, table, shares)
    if not scale < LARGEST_SCALE:
        return False
    group = 16 if 16 * k * size <= CACHED else 8 if 8 * k * size <= CACHED else 4
    words = lined_up(np.zeros((2 * group + 1, size), np.uint32))
    floats = lined_up(np.empty(((2 * k + 1) * group + 1, size), np.float32))
    leaving = floats[:group]
    sums = floats[group:]
    joining = floats[(k + 1) * group :]
    turns = np.zeros((group, 2), np.uint32)
    clusters = np.zeros((group * k, 2), np.float32)
    values = np.empty((1, size), np.float32)[0]
    narrow = Weights(values, fill_weights(weights, values))
    state = Restarts(
        words[:group],
        words[group:],
        leaving,
        turns,
        sums,
        joining,
        clusters,
        shares,
        narrow,
        k,
        tag_for(k),
        width,
    )
    notes = np.zeros((group, 3), np.float32)
    random = np.zeros((1, 1), np.uint64)[0]
    least = np.inf
    random[0] = stream(first)
    for begin in range(0, len(costs), group):
        count = min(group, len(costs) - begin)
        seed(table, narrow, k, start, random, leaving[:count], state.labels, notes)
        if not _descend(table, state, count):
            return False
        for r in range(count):
            cost = 0.0
            for row in range(r * k, r * k + k):
                cost += _terms(state, clusters[row, 0], clusters[row, 1])[0]
            if not cost > TIGHTEST * n:
                return False
            costs[begin + r] = cost * scale * scale
            least = keep(results, begin + r, cost, state.labels[r], least)
    return True
