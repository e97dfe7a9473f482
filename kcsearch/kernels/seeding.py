"""The starts of k-means: greedy k-means++, random points, or given centres.

Offers are drawn and measured four at a time, in one pass over the points. One that waits while a centre is placed was
drawn at odds that are now too high, and is passed over with the chance that makes up for this.
"""

from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.kernels.blocks import Blocks, Centers, distance, distances, place
from kcsearch.kernels.jit import step
from kcsearch.kernels.simd import LANES, bits, count_bits, full, larger, load, recast, smaller, store, total, where

# a positive start is k-means++ with that many tries for each centre
GIVEN = -1
RANDOM = 0
PLAIN = 1
OFFERS = 4


class Seeding(NamedTuple):
    kind: int
    thrifty: bool  # whether to allow twice the tries, but to stop at one that gains enough
    given: Floats  # the centres if they are given, else the points
    state: np.ndarray  # (1,) uint64, of the random numbers
    tables: Floats  # (4, blocks + 2, 16): squared distances to the nearest centre, the odds, and two spare
    squares: Floats  # (OFFERS·blocks, 16): squared distances to the offers
    rows: np.ndarray  # (OFFERS,): which points those are


@step
def stream(number: int) -> np.uint64:
    """The state at which the random numbers of a restart begin."""
    return np.uint64(number) * np.uint64(0xD1342543DE82EF95)


@step
def uniform(state: np.ndarray) -> float:
    """SplitMix64, in (0, 1)."""
    z = state[0] = state[0] + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (np.int64(z >> np.uint64(41)) + 0.5) * 2.0**-23


@step
def enough(gain: float, usual: float, cost: float, left: int) -> bool:
    """Whether an offer gains nearly what the last centres did, or its share of the cost. Most first offers do."""
    return gain > min(0.45 * usual, 0.6 * cost / (left + 1))


@step
def _draw(running: Floats, blocks: int, state: np.ndarray) -> int:
    """A point by its odds, from their running sums down each lane. The next row has those across the lanes' totals."""
    lane = count_bits(bits(load(running, blocks) < uniform(state) * running[blocks, LANES - 1])) & (LANES - 1)
    goal = uniform(state) * running[blocks - 1, lane]
    block = 0
    span = blocks
    while span > 1:
        half = span >> 1
        block += half if running[block + half - 1, lane] < goal else 0
        span -= half
    return block * LANES + lane


@step
def _ahead(points: Blocks, count: int) -> bool:
    """Whether reading the points once for all offers saves more than keeping their distances costs."""
    return count > 2 and points.coarse.shape[1] * len(points.coarse) > 3 * len(points.norms)


@step
def _offer(points: Blocks, weights: Floats, starts: Seeding, c: int, count: int, centers: Centers) -> None:
    """Draws and measures `count` offers, the first for centre c. The last row of the odds says when each lapses."""
    nearest = starts.tables[0]
    running = starts.tables[1]
    blocks = len(weights)
    rounding = 2.5 if len(points.coarse) else 0  # the most that `distances` gives for one place
    odds = full(running, 0)
    across = np.float32(0)
    for block in range(blocks):
        near = load(nearest, block)
        if starts.kind == RANDOM or c == 0:
            near = where(full(near, rounding) < near, 1, full(near, 0))
        odds = odds + near * load(weights, block)
        store(running, block, odds)
    for lane in range(LANES):
        running[blocks, lane] = across = across + running[blocks - 1, lane]
    for t in range(count):
        row = starts.rows[t] = c + t if starts.kind == GIVEN else _draw(running, blocks, starts.state)
        near = nearest[row >> 4, row & 15] if starts.kind != GIVEN else 0
        running[blocks + 1, t] = near * uniform(starts.state) if starts.kind > RANDOM else min(near, rounding + 1e-37)
        place(points, centers, t, starts.given, row, 1.0)
    for block in range(blocks if _ahead(points, count) else 0):
        distances(points, block, centers, count, starts.squares[block * count :])


@step
def seed(points: Blocks, weights: Floats, k: int, starts: Seeding, centers: Centers, labels: np.ndarray) -> float:
    """Labels each point by its nearest of k starting centres, the first on a tie. Returns the cost of that.

    A place is drawn twice only when every place is taken.
    """
    nearest = starts.tables[0]
    best = starts.tables[2]
    spare = starts.tables[3]
    blocks = len(weights)
    for block in range(blocks):
        store(nearest, block, 3e38)
        store(labels, block, 0)
    offer = 0
    count = 0
    usual = 0.0
    cost = 0.0
    for c in range(k):
        most = -np.inf
        tries = max(starts.kind << starts.thrifty, 1) if c else 1
        while tries:
            if offer == count:
                offer = 0
                count = min((k - c) * (min(tries, 2) if starts.thrifty else tries), OFFERS) if c else 1
                _offer(points, weights, starts, c, count, centers)
            row = starts.rows[offer]
            offer = offer + 1
            if nearest[row >> 4, row & 15] < starts.tables[1, blocks + 1, offer - 1]:
                continue
            costs = full(nearest, 0)
            if _ahead(points, count):
                for block in range(blocks):
                    new = smaller(load(starts.squares, block * count + offer - 1), load(nearest, block))
                    store(spare, block, new)
                    costs = costs + new * load(weights, block)
            else:
                for block in range(blocks):
                    new = smaller(distance(points, block, centers, offer - 1), load(nearest, block))
                    store(spare, block, new)
                    costs = costs + new * load(weights, block)
            gain = cost - total(costs)
            if gain > most:
                most = gain
                best, spare = spare, best
            tries = 0 if starts.thrifty and enough(gain, usual, cost, k - c) else tries - 1
        cost = cost - most
        usual = max(most, usual / 2)
        for block in range(blocks):
            new = load(best, block)  # a `where` on the labels would become a masked store, which is slow on AMD
            store(labels, block, larger(load(labels, block), smaller(recast(load(nearest, block) - new), c)))
            store(nearest, block, new)
    return cost
