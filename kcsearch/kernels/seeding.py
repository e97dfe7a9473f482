"""The starts of k-means: greedy k-means++, random points, or given centres."""

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.kernels.blocks import ROUGH_FROM, Blocks, distances, rough_distances
from kcsearch.kernels.jit import step
from kcsearch.kernels.simd import LANES, bits, count_bits, full, load, store, total, where

GIVEN, RANDOM = -1, 0  # any higher start is k-means++ with that many tries for each centre
MOST_TRIES = 16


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
def _choose(
    points: Blocks, nearest: Floats, running: Floats, tries: int, state: np.ndarray, offers: Floats, scratch: Floats
) -> int:
    """Draws `tries` points into `offers` and returns the one that lowers the cost most.

    The rows of `scratch` hold their distances, then their costs, and then one row their squared lengths.
    """
    odds = 0.0
    for lane in range(LANES):
        odds += running[len(running) - 1, lane]
        scratch[0, lane] = odds
    for t in range(tries):
        block, lane = _draw(running, scratch[0], state)
        for j in range(offers.shape[1]):
            offers[t, j] = points.coordinates[block, j, lane]
        scratch[2 * MOST_TRIES, t] = points.norms[block * LANES + lane]
        store(scratch, MOST_TRIES + t, 0)
    if tries == 1:
        return 0
    for block in range(len(running)):
        if offers.shape[1] >= ROUGH_FROM:  # any of the offers is a fair start, so an error here does no harm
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
def seed(
    points: Blocks,
    k: int,
    start: int,
    given: Floats,
    state: np.ndarray,
    nearest: Floats,
    running: Floats,
    offers: Floats,
    scratch: Floats,
) -> None:
    """Sets each point's label to its nearest of k starting centres, the first on a tie, and `nearest` to how near.

    A place is drawn twice only when every place is taken. `running` is (blocks, 16) and `offers` (MOST_TRIES, d).
    """
    odds = full(running, 0)
    for block in range(len(running)):
        odds = odds + load(points.weights, block)
        store(running, block, odds)
        store(nearest, block, np.inf)
    for c in range(k):
        if start == GIVEN:
            for j in range(offers.shape[1]):
                offers[0, j] = given[c, j]
            best = 0
        else:
            best = _choose(points, nearest, running, max(start, 1) if c else 1, state, offers, scratch)
        center, odds = offers[best : best + 1], full(running, 0)
        for block in range(len(running)):
            distances(points.coordinates, block, center, len(center), scratch)
            new, old = load(scratch, 0), load(nearest, block)
            store(points.labels, block, where(new < old, c, load(points.labels, block)))
            new = where(new < old, new, old)
            store(nearest, block, new)
            if start == RANDOM:
                new = where(full(new, 0) < new, 1, new)
            odds = odds + new * load(points.weights, block)
            store(running, block, odds)
