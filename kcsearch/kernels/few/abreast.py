"""Hartigan's k-means on few points, 16 restarts abreast: one to each lane, with no branch on any one of them.

On few points a lone restart is all latency and mispredicted branches. This works in float32 alone, so it declines
clusters that are too tight for that. A point stays unless it gains a share of 1e-5, and the last of a cluster stays.
"""

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.blocks import normalize
from kcsearch.kernels.jit import fast, step
from kcsearch.kernels.seeding import RANDOM, stream, uniform
from kcsearch.kernels.simd import LANES, bits, full, larger, load, recast, smaller, store, where

STAY = 1 - 1e-5
TIGHTEST = 1e-5  # a mean squared distance in the unit ball
MOST_SWEEPS = 200


@step
def _distance(X: Floats, i: int, centers: Floats, c: int) -> Floats:
    d, squares = X.shape[1], full(centers, 0)
    for j in range(d):
        offset = load(centers, c * d + j) - X[i, j]
        squares = squares + offset * offset
    return squares


@step
def _draw(X: Floats, running: Floats, state: np.ndarray, centers: Floats, c: int, scratch: Floats) -> None:
    """Makes centre c of each lane a point drawn by its odds, from their running sums."""
    for lane in range(LANES):
        scratch[0, lane] = uniform(state)
    goal, drawn = load(scratch, 0) * load(running, len(X) - 1), full(scratch, 0)
    for i in range(len(X) - 1):
        drawn = drawn + where(load(running, i) < goal, 1, full(drawn, 0))
    store(scratch, 0, drawn)
    for lane in range(LANES):
        for j in range(X.shape[1]):
            centers[c * X.shape[1] + j, lane] = X[np.uint32(scratch[0, lane]), j]


@step
def _seed(
    X: Floats,
    k: int,
    start: int,
    state: np.ndarray,
    centers: Floats,
    labels: np.ndarray,
    tables: Floats,
    scratch: Floats,
) -> None:
    """Labels each point by its nearest starting centre. So few clusters need no greedy k-means++."""
    nearest, running = tables[0], tables[1]
    for i in range(len(X)):
        store(nearest, i, np.inf)
        store(running, i, i + 1)
    for c in range(k):
        _draw(X, running, state, centers, c, scratch)
        odds = full(centers, 0)
        for i in range(len(X)):
            new, old = _distance(X, i, centers, c), load(nearest, i)
            new = smaller(new, old)
            store(labels, i, larger(load(labels, i) if c else full(labels, 0), smaller(recast(old - new), c)))
            store(nearest, i, new)
            odds = odds + (where(full(new, 0) < new, 1, new) if start == RANDOM else new)
            store(running, i, odds)


@step
def _resize(sizes: Floats, c: int, size: Floats) -> None:
    """Rows 3c to 3c + 2: the size, and what a squared distance costs on joining and saves on leaving."""
    store(sizes, 3 * c, size)
    store(sizes, 3 * c + 1, size / (size + 1))
    store(sizes, 3 * c + 2, where(size < 1.5, 0, size * STAY / (size - 1)))


@step
def _descend(X: Floats, k: int, centers: Floats, labels: np.ndarray, sizes: Floats) -> Floats:
    """Sweeps until no point moves in any lane. Returns the costs."""
    (n, d), zero = X.shape, full(centers, 0)
    for c in range(k):
        size = zero
        for i in range(n):
            size = size + where(load(labels, i) == c, 1, zero)
        _resize(sizes, c, size)
        for j in range(c * d, c * d + d, 2):  # d is even; two sums at once hide each other's latency
            first = second = zero
            for i in range(n):
                mine = load(labels, i) == c
                first, second = (
                    first + where(mine, X[i, j - c * d], zero),
                    second + where(mine, X[i, j - c * d + 1], zero),
                )
            store(centers, j, first / size)
            store(centers, j + 1, second / size)
    i = quiet = 0  # `quiet` counts the points since the last move
    cost = zero
    for _ in range(MOST_SWEEPS * n):
        label = choice = load(labels, i)
        best, own = full(centers, np.inf), zero
        for c in range(k):
            distance, mine = _distance(X, i, centers, c), label == c
            price = distance * where(mine, load(sizes, 3 * c + 2), load(sizes, 3 * c + 1))
            choice, best = where(price < best, c, choice), where(price < best, price, best)
            own = where(mine, distance, own)
        quiet, cost = quiet + 1, cost + own
        if bits(choice == label) != (1 << LANES) - 1:
            store(labels, i, choice)
            quiet, cost = 0, zero
            for c in range(k):
                change = where(choice == c, 1, zero) - where(label == c, 1, zero)
                size = load(sizes, 3 * c) + change
                _resize(sizes, c, size)
                pull = change / size
                for j in range(d):
                    center = load(centers, c * d + j)
                    store(centers, c * d + j, center - (center - X[i, j]) * pull)
        if quiet == n:
            return cost
        i = i + 1 if i + 1 < n else 0
    return zero


@fast
def run_abreast(X: Floats, k: int, start: int, first: int, costs: Floats, result: Labels) -> bool:
    """Fills `costs`, and `result` with the best labels. False if the data is too tight, too large or not finite."""
    n, d = X.shape
    unit = np.zeros((n, d + d % 2), np.float64)
    scale, d = normalize(X, unit, np.zeros((1, d), np.float64)[0]), d + d % 2
    if not scale < 1e150:
        return False
    points, centers = np.zeros((n, d), np.float32), np.zeros((k * d, LANES), np.float32)
    sizes, tables = np.zeros((3 * k, LANES), np.float32), np.zeros((2, n, LANES), np.float32)
    labels, state = np.zeros((n, LANES), np.uint32), np.zeros((1, 1), np.uint64)[0]
    for i in range(n):
        for j in range(d):
            points[i, j] = unit[i, j]
    state[0], least = stream(first), np.inf
    for begin in range(0, len(costs), LANES):
        _seed(points, k, start, state, centers, labels, tables, sizes)
        store(sizes, 0, _descend(points, k, centers, labels, sizes))
        for lane in range(min(LANES, len(costs) - begin)):
            if not sizes[0, lane] > TIGHTEST * n:  # also when a cluster was empty, which makes it 0 or NaN
                return False
            costs[begin + lane] = sizes[0, lane] * scale * scale
            if sizes[0, lane] < least:
                least = sizes[0, lane]
                for i in range(n):
                    result[i] = labels[i, lane]
    return True
