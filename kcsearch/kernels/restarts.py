"""The compiled front of k-means: lay the points out, run many restarts on reused buffers, measure a result."""

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.kernels.blocks import ROUGH_FROM, Blocks, blocks_for
from kcsearch.kernels.descent import Clusters, descend, gather, squared
from kcsearch.kernels.jit import fast, flag, index, jit, step
from kcsearch.kernels.seeding import MOST_TABULATED, MOST_TRIES, Starts, seed, stream, tabulate
from kcsearch.kernels.simd import LANES, keep_loops_rolled

CANCELLATION = 1e-5  # below this share of the total sum of squares, a cost is summed point by point


@jit
def lay_out(X: Floats, unit: Floats, middle: Floats, coordinates: Floats) -> float:
    """Sets `unit`, whose rows are padded to a multiple of four, to X moved and scaled into the unit ball.

    `coordinates` gets its blocks. Returns the scale, a power of two, which is not finite if X is not.
    """
    n, d = X.shape
    for i in range(n):
        for j in range(d):
            middle[j] += (X[i, j] - X[0, j]) / n
    reach = check = 0.0
    for j in range(d):
        check += middle[j] * 0
        middle[j] += X[0, j]
    for i in range(n):
        for j in range(d):
            reach = max(reach, abs(X[i, j] - middle[j]))
    scale = 2.0 ** np.ceil(np.log2(reach * np.sqrt(d))) if reach > 1e-300 else 1.0
    for i in range(n):
        for j in range(d):
            coordinates[i // LANES, j, i % LANES] = unit[i, j] = (X[i, j] - middle[j]) / scale
    return scale + check


@step
def _scatter(X: Floats, weights: Floats, labels: np.ndarray, means: Floats) -> float:
    total = 0.0
    for i in range(len(X)):
        total += weights[i] * squared(X, i, means, index(labels[i]))
    return total


@fast
def run(
    X: Floats,
    weights: Floats,
    coordinates: Floats,
    k: int,
    start: int,
    given: Floats,
    hartigan: bool,
    restarts: int,
    first: int,
    costs: Floats,
    results: np.ndarray,
) -> None:
    """Runs the restarts with the seeds first, first + 1, ... into `costs`, on the output of `lay_out`.

    `results` has a row of labels for each restart, or one row for the earliest of the cheapest. `restarts` counts
    those of all threads, so that each makes the same choices.
    """
    (n, padded), d, low = X.shape, coordinates.shape[1], coordinates.dtype
    keep_loops_rolled()
    size = blocks_for(n) * LANES
    floats, words = np.zeros((4, size), low), np.zeros((3, size), np.uint32)
    points = Blocks(coordinates, floats[0], floats[3], words[0], words[1])
    clusters = Clusters(
        np.zeros((k, padded), np.float64),
        np.zeros((k, padded), np.float64),
        np.zeros((1, k), np.float64)[0],
        np.zeros((1, k), np.uint32)[0],
        np.zeros((k + 3, padded), low),
        np.zeros((1, k + 3), low)[0],
        np.zeros((k, 2), low),
    )
    scratch = np.zeros((max(k + 3, 2 * MOST_TRIES + 1), LANES), low)
    side = size if n <= MOST_TABULATED and d >= ROUGH_FROM and restarts * k * (start + 1) > 2 * n else 0
    starts = Starts(
        np.zeros((1, 1), np.uint64)[0],
        floats[1].reshape((-1, LANES)),
        np.zeros((MOST_TRIES, d), low),
        np.zeros((1, MOST_TRIES), np.uint32)[0],
        np.zeros((side, side), low),
    )
    tabulate(points, starts, scratch)
    weighted, total, least = flag(False), _scatter(X, weights, points.labels, clusters.means), np.inf  # means are 0
    for i in range(n):
        points.weights[i], points.norms[i] = weights[i], squared(X, i, clusters.means, index(0))
        weighted |= hartigan and weights[i] != 1
    for r in range(len(costs)):
        starts.state[0] = stream(first + r)
        seed(points, k, start, given, starts, floats[2], scratch)
        gather(X, weights, points.labels, floats[2], clusters)
        descend(X, weights, points, words[2], clusters, hartigan, weighted, floats[2], scratch)
        cost = total
        for c in range(k):
            for j in range(d):
                cost -= clusters.sums[c, j] * clusters.means[c, j]
        costs[r] = cost if cost > CANCELLATION * total else _scatter(X, weights, points.labels, clusters.means)
        if len(results) > 1 or costs[r] < least:
            least, row = costs[r], results[r if len(results) > 1 else 0]
            for i in range(n):
                row[i] = points.labels[i]


@jit
def measure(X: Floats, weights: Floats, labels: np.ndarray, centers: Floats) -> float:
    """Sets `centers` to the means and returns the cost. Sums start from a member, so far data loses no digits."""
    k, d = centers.shape
    anchors, shifts, mass = np.zeros((k, d), np.float64), np.zeros((k, d), np.float64), np.zeros((k, 1), np.float64)
    for i in range(len(X)):
        c = labels[i]
        if mass[c, 0] == 0:
            for j in range(d):
                anchors[c, j] = X[i, j]
        mass[c, 0] += weights[i]
        for j in range(d):
            shifts[c, j] += weights[i] * (X[i, j] - anchors[c, j])
    for c in range(k):
        for j in range(d):
            centers[c, j] = anchors[c, j] + shifts[c, j] / mass[c, 0]
    cost = 0.0
    for i in range(len(X)):
        for j in range(d):
            cost += weights[i] * (X[i, j] - centers[labels[i], j]) ** 2
    return cost
