"""A partition with the sums of its clusters, and the moves of single points, which are decided in float64.

The cost falls at every move. A point stays on a tie, and the last point of a cluster always stays.
"""

from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.kernels.blocks import squared
from kcsearch.kernels.jit import index, step
from kcsearch.kernels.simd import full, keep_loops_rolled, load_quad, prefetch, store, total

MEAN_ERROR = 1e-13  # in the unit ball: a gain below this times the distance is rounding, and following it could cycle


class Clusters(NamedTuple):
    X: Floats  # (n, d) from `normalize`
    weights: Floats  # (n,)
    hartigan: bool
    labels: np.ndarray  # (16·blocks,) uint32
    seconds: np.ndarray  # the same for each point's best other cluster
    sums: Floats  # (k, d)
    mass: Floats  # (k,)
    sizes: np.ndarray  # (k,)
    seen_sums: Floats  # what moves are decided by: for Hartigan the arrays above, for Lloyd their state before a sweep
    seen_mass: Floats


@step
def _add(clusters: Clusters, c: int, i: int, sign: int) -> None:
    X = clusters.X
    sums = clusters.sums
    quads = clusters.X.shape[1] >> 2
    weight = clusters.weights[i] * sign
    clusters.mass[c] += weight
    clusters.sizes[c] += sign
    for q in range(quads):
        store(sums, c * quads + q, load_quad(sums, c * quads + q) + load_quad(X, i * quads + q) * weight)


@step
def _relabel(clusters: Clusters, i: int, new: int) -> None:
    keep_loops_rolled()
    old = index(clusters.labels[i])
    clusters.labels[i] = new
    clusters.seconds[i] = old
    _add(clusters, old, i, index(-1))
    _add(clusters, new, i, index(1))


@step
def gather(clusters: Clusters, nearest: Floats) -> bool:
    """Sums up the clusters. Each empty one takes the point farthest from its centre and not alone. True if any did."""
    moved = False
    for c in range(len(clusters.mass)):
        clusters.mass[c] = clusters.sizes[c] = 0
    for q in range(clusters.sums.size >> 2):
        store(clusters.sums, q, full(load_quad(clusters.X, 0), 0))
    for i in range(len(clusters.X)):
        _add(clusters, index(clusters.labels[i]), i, index(1))
    for c in range(len(clusters.mass)):
        if clusters.sizes[c] == 0:
            far = index(0)
            most = -1.0
            for i in range(len(clusters.X)):
                if clusters.sizes[clusters.labels[i]] > 1 and nearest[i >> 4, i & 15] > most:
                    far = i
                    most = nearest[i >> 4, i & 15]
            _relabel(clusters, far, c)
            moved = True
    return moved


@step
def fetch(clusters: Clusters, i: int) -> None:
    """Starts to load a point that will soon be tried, unless the cache holds them all."""
    quads = clusters.X.shape[1] >> 2 if clusters.X.size > 100_000 else 0
    for q in range(i * quads, i * quads + quads, 2):
        prefetch(clusters.X, q)


@step
def choose(clusters: Clusters, i: int, squares: Floats, limit: float) -> None:
    """Settles a point's second cluster among those that the squared distances of its block price below the limit."""
    keep_loops_rolled()
    change = clusters.weights[i] if clusters.hartigan else 0.0
    least = np.inf
    for c in range(len(clusters.mass)):
        mass = clusters.seen_mass[c]
        if squares[c, i & 15] * mass < limit * (mass + change) and c != clusters.labels[i]:
            price = squared(clusters.X, i, mass, clusters.seen_sums, c) / (mass * (mass + change))
            if price < least:
                clusters.seconds[i] = c
                least = price


@step
def move(clusters: Clusters, i: int) -> tuple[bool, float]:
    """Moves a point to its second cluster if that gains. Returns whether, and the gap between the two prices."""
    old = index(clusters.labels[i])
    new = index(clusters.seconds[i])
    quads = clusters.X.shape[1] >> 2
    own = clusters.seen_mass[old]
    other = clusters.seen_mass[new]
    change = clusters.weights[i] if clusters.hartigan else 0.0
    leaving = joining = full(load_quad(clusters.X, 0), 0)
    for q in range(quads):
        x = load_quad(clusters.X, i * quads + q)
        here = x * own - load_quad(clusters.seen_sums, old * quads + q)
        there = x * other - load_quad(clusters.seen_sums, new * quads + q)
        leaving = leaving + here * here
        joining = joining + there * there
    leaving = leaving * (1 / (own * (own - change)))
    gain = total(leaving - joining * (1 / (other * (other + change))))
    if gain > 0 and gain * gain > MEAN_ERROR * MEAN_ERROR * total(leaving) and clusters.sizes[old] > 1 and old != new:
        _relabel(clusters, i, new)
        return True, gain
    return False, abs(gain)
