"""The starts of k-means: greedy k-means++, random points, or given centres."""

from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.kernels.blocks import ROUGH_FROM, Blocks, distances, rough_distances
from kcsearch.kernels.jit import step
from kcsearch.kernels.simd import LANES, bits, count_bits, full, load, store, total, where

GIVEN, RANDOM = -1, 0  # any higher start is k-means++ with that many tries for each centre
MOST_TRIES = LANES
MOST_TABULATED = 2048  # points; a larger table is no quicker to read than to compute


class Starts(NamedTuple):
    state: np.ndarray  # (1,) uint64, of the random numbers
    running: Floats  # (blocks, 16): the odds of the points, summed down each lane
    offers: Floats  # (MOST_TRIES, d): points on trial as the next centre
    rows: np.ndarray  # (MOST_TRIES,): which they are
    table: Floats  # all squared distances, where the restarts would compute each several times; else empty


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
def _draw(running: Floats, lanes: Floats, state: np.ndarray) -> tuple[int, int]:
    """A (block, lane) by its odds, from their running sums down each lane and across the lanes' totals."""
    lane = count_bits(bits(load(lanes, 0) < uniform(state) * lanes[LANES - 1])) & (LANES - 1)
    goal, block, span = uniform(state) * running[len(running) - 1, lane], 0, len(running)
    while span > 1:
        half = span >> 1
        block += half if running[block + half - 1, lane] < goal else 0
        span -= half
    return block, lane


@step
def tabulate(points: Blocks, starts: Starts, scratch: Floats) -> None:
    """Fills the table of distances, if there is one."""
    blocks, d = points.coordinates.shape[:2]
    for own in range(len(starts.table) // LANES):
        for lane in range(LANES):
            for j in range(d):
                starts.offers[lane, j] = points.coordinates[own, j, lane]
        for block in range(blocks):
            distances(points.coordinates, block, starts.offers, len(starts.offers), scratch)
            for lane in range(LANES):
                store(starts.table, (own * LANES + lane) * blocks + block, load(scratch, lane))


@step
def _choose(points: Blocks, nearest: Floats, starts: Starts, tries: int, scratch: Floats) -> int:
    """Draws `tries` offers and returns the one that lowers the cost most.

    The rows of `scratch` hold their distances, then their costs, and then one row their squared lengths.
    """
    running, offers, odds = starts.running, starts.offers, 0.0
    for lane in range(LANES):
        odds += running[len(running) - 1, lane]
        scratch[0, lane] = odds
    for t in range(tries):
        block, lane = _draw(running, scratch[0], starts.state)
        starts.rows[t], scratch[2 * MOST_TRIES, t] = block * LANES + lane, points.norms[block * LANES + lane]
        for j in range(0 if len(starts.table) else offers.shape[1]):
            offers[t, j] = points.coordinates[block, j, lane]
        store(scratch, MOST_TRIES + t, 0)
    if tries == 1:
        return 0
    for block in range(len(running)):
        if len(starts.table):
            for t in range(tries):
                store(scratch, t, load(starts.table, starts.rows[t] * len(running) + block))
        elif offers.shape[1] >= ROUGH_FROM:  # any of the offers is a fair start, so an error here does no harm
            rough_distances(points, block, offers, scratch[2 * MOST_TRIES], tries, scratch)
        else:
            distances(points.coordinates, block, offers, tries, scratch)
        old, weight = load(nearest, block), load(points.weights, block)
        for t in range(tries):
            new = load(scratch, t)
            store(scratch, MOST_TRIES + t, load(scratch, MOST_TRIES + t) + where(new < old, new, old) * weight)
    best, least = 0, np.inf
    for t in range(tries):
        cost = total(load(scratch, MOST_TRIES + t))
        if cost < least:
            best, least = t, cost
    return best


@step
def seed(points: Blocks, k: int, start: int, given: Floats, starts: Starts, nearest: Floats, scratch: Floats) -> None:
    """Sets each point's label to its nearest of k starting centres, the first on a tie, and `nearest` to how near.

    A place is drawn twice only when every place is taken.
    """
    running, odds = starts.running, full(scratch, 0)
    for block in range(len(running)):
        odds = odds + load(points.weights, block)
        store(running, block, odds)
        store(nearest, block, np.inf)
    for c in range(k):
        if start == GIVEN:
            for j in range(starts.offers.shape[1]):
                starts.offers[0, j] = given[c, j]
            best = 0
        else:
            best = _choose(points, nearest, starts, max(start, 1) if c else 1, scratch)
        center, odds = starts.offers[best : best + 1], full(running, 0)
        for block in range(len(running)):
            if len(starts.table):
                store(scratch, 0, load(starts.table, starts.rows[best] * len(running) + block))
            else:
                distances(points.coordinates, block, center, len(center), scratch)
            new, old = load(scratch, 0), load(nearest, block)
            store(points.labels, block, where(new < old, c, load(points.labels, block)))
            new = where(new < old, new, old)
            store(nearest, block, new)
            if start == RANDOM:
                new = where(full(new, 0) < new, 1, new)
            odds = odds + new * load(points.weights, block)
            store(running, block, odds)
