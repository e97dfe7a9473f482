"""The compiled front of k-means: run many restarts on reused buffers."""

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.kernels.blocks import Blocks, Centers, squared
from kcsearch.kernels.clusters import Clusters, gather
from kcsearch.kernels.descent import Screen, descend
from kcsearch.kernels.jit import fast, flag, index, step
from kcsearch.kernels.seeding import OFFERS, PLAIN, Seeding, seed, stream
from kcsearch.kernels.simd import LANES, keep_loops_rolled

CANCELLATION = 1e-5  # below this share of the total sum of squares, a cost is summed point by point
UNITS = 2.0**60
TIGHTEST = 3000  # a mean coarse distance, for each dimension: the screen's margin is then 9%


@step
def _cost(clusters: Clusters, total: float) -> float:
    keep_loops_rolled()
    rest = index(UNITS)  # in integers, so that the order of the clusters does not change the rounding
    for c in range(len(clusters.mass) if total else 0):
        rest -= index(squared(clusters.X, index(0), 0.0, clusters.sums, c) / (clusters.mass[c] * total) * UNITS)
    cost = total * (rest / UNITS)
    if cost > CANCELLATION * total:
        return cost
    cost = 0.0
    for i in range(len(clusters.X)):
        c = index(clusters.labels[i])
        mass = clusters.mass[c]
        cost += clusters.weights[i] * squared(clusters.X, i, mass, clusters.sums, c) / (mass * mass)
    return cost


@step
def _same(n: int, labels: np.ndarray, known: np.ndarray, names: np.ndarray) -> bool:
    """Whether two labellings differ only in the clusters' names. `names` has two rows of k for matching them."""
    k = names.shape[1]
    for c in range(k):
        names[0, c] = names[1, c] = k
    for i in range(n):
        if names[0, known[i]] != labels[i]:
            if names[0, known[i]] < k or names[1, labels[i]] < k:
                return False
            names[0, known[i]] = labels[i]
            names[1, labels[i]] = known[i]
    return True


@fast
def run(
    X: Floats,
    weights: Floats,
    fine: Floats,
    coarse: np.ndarray,
    norms: np.ndarray,
    zoom: float,
    k: int,
    start: int,
    given: Floats,
    hartigan: bool,
    first: int,
    costs: Floats,
    results: np.ndarray,
) -> bool:
    """Runs the restarts with the seeds first, first + 1, ... into `costs`. False if the layout is too coarse for one.

    `results` has a row of labels for each restart, or one row for the earliest of the cheapest.
    """
    keep_loops_rolled()
    n, d = X.shape
    blocks = len(fine) + len(coarse)
    seen = 0 if hartigan else 1
    tables = np.zeros((5, blocks + 3, LANES), np.float32)
    words = np.zeros((4, blocks * LANES), np.uint32)
    sums = np.zeros((2, k, d), np.float64)
    mass = np.zeros((2, k), np.float64)
    counts = np.zeros((3, k + 4), np.uint32)
    lanes = tables[4, :blocks]
    weighted = flag(False)
    total = 0.0
    total_weight = 0.0
    least = np.inf
    for i in range(n):
        lanes[i >> 4, i & 15] = weights[i]
        total_weight = total_weight + weights[i]
        total += weights[i] * squared(X, i, 1.0, sums[0], index(0))
        weighted |= hartigan and weights[i] != 1
    points = Blocks(fine, coarse, norms, zoom)
    centers = Centers(np.zeros((k + 4, d), np.float64), np.zeros((k + 4, d >> 1), np.uint32), counts[0])
    state = np.zeros((1, 1), np.uint64)[0]
    offers = np.zeros((OFFERS * blocks + 2, LANES), np.float32)
    starts = Seeding(start, hartigan and start > PLAIN, given, state, tables, offers, counts[1])
    clusters = Clusters(X, weights, hartigan, words[0], words[1], sums[0], mass[0], counts[2], sums[seen], mass[seen])
    factors = np.zeros((k, 2), np.float32)
    squares = np.zeros((8, k + 3, LANES), np.float32)
    screen = Screen(points, centers, lanes, weighted, factors, squares, tables[0], words[2])
    # Many starts on well separated data are one partition, in which no point moves. The last such is kept.
    settled = words[3]
    settled_cost = -1.0
    names = np.zeros((2, k), np.uint32)
    for r in range(len(costs)):
        state[0] = stream(first + r)
        spread = seed(points, lanes, k, starts, centers, clusters.labels) / total_weight
        if len(coarse) and spread < TIGHTEST * d:
            return False
        if settled_cost >= 0 and _same(n, clusters.labels, settled, names):
            costs[r] = settled_cost
        else:
            moved = gather(clusters, tables[0]) | descend(clusters, screen, spread)
            costs[r] = _cost(clusters, total)
            if not moved:
                settled_cost = costs[r]
                for i in range(n):
                    settled[i] = clusters.labels[i]
        if len(results) > 1 or costs[r] < least:
            least = costs[r]
            row = results[r if len(results) > 1 else 0]
            for i in range(n):
                row[i] = clusters.labels[i]
    return True
