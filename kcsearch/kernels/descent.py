"""One run of k-means, from labels to a local optimum.

Vectors of 16 points look for a better cluster in low precision; each move is then decided in float64, so the cost falls
at every move. A point stays on a tie, and the last point of a cluster always stays.
"""

from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.kernels.blocks import Blocks, blocks_for, distances
from kcsearch.kernels.jit import step
from kcsearch.kernels.simd import LANES, bits, count_bits, full, load, load_quad, lowest_bit, store, total, where

# float32 misjudges a squared distance s in the unit ball by less than RELATIVE·s + ABSOLUTE.
RELATIVE, ABSOLUTE = 1e-4, 1e-10
BLUR = 1e-13  # of a mean: a gain below this times the distance is rounding, and following it could cycle
MOST_SWEEPS = 100_000  # ends a cycle that rounding causes all the same
BORDER_FROM = 192  # with fewer points, a sweep over all of them costs less than collecting the border
BORDER_SWEEPS = 40


class Clusters(NamedTuple):
    """Rows, like those of X, are padded with zeros to a multiple of four."""

    sums: Floats  # (k, d)
    means: Floats  # (k, d)
    mass: Floats  # (k,)
    sizes: np.ndarray  # (k,)
    centers: Floats  # (k, d): the means in the precision of the blocks
    factors: Floats  # (k, 2): what a unit weight's squared distance costs on joining, and saves on leaving


@step
def _add(clusters: Clusters, c: int, X: Floats, i: int, weight: float) -> None:
    quads = X.shape[1] >> 2
    clusters.mass[c] += weight
    clusters.sizes[c] += 1 if weight > 0 else -1
    for q in range(quads):
        store(
            clusters.sums, c * quads + q, load_quad(clusters.sums, c * quads + q) + load_quad(X, i * quads + q) * weight
        )


@step
def _recenter(clusters: Clusters, c: int, hartigan: bool) -> None:
    mass, quads = clusters.mass[c], clusters.sums.shape[1] >> 2
    for q in range(c * quads, c * quads + quads):
        mean = load_quad(clusters.sums, q) * (1 / mass)
        store(clusters.means, q, mean)
        store(clusters.centers, q, mean)
    clusters.factors[c, 0] = mass / (mass + 1) if hartigan else 1
    clusters.factors[c, 1] = mass / max(mass - 1, 0.5) if hartigan else 1


@step
def squared(X: Floats, i: int, means: Floats, c: int) -> float:
    quads = X.shape[1] >> 2
    sums = full(load_quad(X, 0), 0)
    for q in range(quads):
        offset = load_quad(X, i * quads + q) - load_quad(means, c * quads + q)
        sums = sums + offset * offset
    return total(sums)


@step
def gather(X: Floats, weights: Floats, labels: np.ndarray, nearest: Floats, clusters: Clusters) -> None:
    """Sums up the clusters. Each empty one takes the point that is farthest from its centre and not alone."""
    for c in range(len(clusters.mass)):
        clusters.mass[c] = clusters.sizes[c] = 0
    for q in range(clusters.sums.size >> 2):
        store(clusters.sums, q, full(load_quad(X, 0), 0))
    for i in range(len(X)):
        _add(clusters, np.int64(labels[i]), X, i, weights[i])
    for c in range(len(clusters.mass)):
        if clusters.sizes[c] == 0:
            far = np.int64(-1)
            for i in range(len(X)):
                if clusters.sizes[labels[i]] > 1 and (far < 0 or nearest[i] > nearest[far]):
                    far = i
            _add(clusters, np.int64(labels[far]), X, far, -weights[far])
            _add(clusters, c, X, far, weights[far])
            labels[far] = c


@step
def _gains(X: Floats, i: int, weight: float, old: int, new: int, clusters: Clusters, hartigan: bool) -> bool:
    leaving, joining = squared(X, i, clusters.means, old), squared(X, i, clusters.means, new)
    saves = clusters.mass[old] * (clusters.mass[new] + weight) if hartigan else 1.0
    costs = clusters.mass[new] * (clusters.mass[old] - weight) if hartigan else 1.0
    gain = leaving * saves - joining * costs
    return gain * abs(gain) > (BLUR * saves) ** 2 * leaving and clusters.sizes[old] > 1


@step
def _sweep(
    X: Floats,
    weights: Floats,
    points: Blocks,
    count: int,
    clusters: Clusters,
    hartigan: bool,
    weighted: bool,
    slack: Floats,
    scratch: Floats,
    offered: np.ndarray,
) -> int:
    """Offers each of `count` points its best other cluster. Returns how many moved; `slack` is what each lacked."""
    k, moves = len(clusters.mass), 0
    for block in range(blocks_for(count)):
        distances(points.coordinates, block, clusters.centers, k, scratch)
        label, weight = load(points.labels, block), load(points.weights, block)
        own, other, choice = full(scratch, 0), full(scratch, np.inf), label
        for c in range(k):
            distance, mine = load(scratch, c), label == c
            if weighted:
                mass = full(scratch, clusters.mass[c])
                joining = leaving = distance * mass / where(mine, mass * 1.000001 - weight, mass + weight)
            else:
                joining, leaving = distance * clusters.factors[c, 0], distance * clusters.factors[c, 1]
            own, joining = where(mine, leaving, own), where(mine, np.inf, joining)
            choice, other = where(joining < other, c, choice), where(joining < other, joining, other)
        store(slack, block, other - own)
        store(offered, 0, choice)
        suspects = bits(other < own * (1 + RELATIVE) + ABSOLUTE) & ((1 << min(count - block * LANES, LANES)) - 1)
        while suspects:
            lane = lowest_bit(suspects)
            suspects &= suspects - 1
            place = np.uint64(block * LANES + lane)
            i, old, new = np.int64(points.rows[place]), np.int64(points.labels[place]), np.int64(offered[lane])
            if _gains(X, i, weights[i], old, new, clusters, hartigan):
                points.labels[place] = new
                moves += 1
                _add(clusters, old, X, i, -weights[i])
                _add(clusters, new, X, i, weights[i])
                if hartigan:
                    _recenter(clusters, old, hartigan)
                    _recenter(clusters, new, hartigan)
    return moves


@step
def _collect(points: Blocks, n: int, slack: Floats, limit: float, room: int, border: Blocks) -> tuple[int, float]:
    """Copies up to `room` points of little slack to `border`. Returns how many, and a limit on slack for next time."""
    for _ in range(16):
        count = 0
        for block in range(blocks_for(n)):
            count += count_bits(bits(load(slack, block) < limit))
        if room // 2 <= count <= room:
            break
        limit *= min(max(0.75 * room / (count + 1), 0.25), 4.0)
    count = 0
    for block in range(blocks_for(n)):
        close = bits(load(slack, block) < limit) & ((1 << min(n - block * LANES, LANES)) - 1)
        while close and count < room:
            lane = lowest_bit(close)
            close &= close - 1
            i = block * LANES + lane
            border.rows[count], border.labels[count], border.weights[count] = i, points.labels[i], points.weights[i]
            for j in range(points.coordinates.shape[1]):
                border.coordinates[count // LANES, j, count % LANES] = points.coordinates[block, j, lane]
            count += 1
    return count, limit


@step
def descend(
    X: Floats,
    weights: Floats,
    points: Blocks,
    border: Blocks,
    clusters: Clusters,
    hartigan: bool,
    weighted: bool,
    slack: Floats,
    scratch: Floats,
    offered: np.ndarray,
) -> None:
    """Sweeps until a sweep over all points moves none.

    Hartigan's method moves a point whenever that lowers the cost and updates the means at once; Lloyd's moves it to a
    nearer mean and updates them after the sweep. Late in a run only points near a border move, so between two full
    sweeps Hartigan's method settles those alone.
    """
    n, limit = len(X), 1e-3
    current, count, left = points, n, 0  # `left` counts the sweeps still to make over the border
    for sweep in range(MOST_SWEEPS):
        if sweep == 0 or not hartigan:
            for c in range(len(clusters.mass)):
                _recenter(clusters, c, hartigan)
        moves = _sweep(X, weights, current, count, clusters, hartigan, weighted, slack, scratch, offered)
        if left:
            left = left - 1 if moves else 0
            if not left:
                for place in range(count):
                    points.labels[border.rows[place]] = border.labels[place]
                current, count = points, n
        elif not moves:
            return
        elif hartigan and n >= BORDER_FROM and moves * 16 < n:
            count, limit = _collect(points, n, slack, limit, min(max(16 * moves, n // 16, 32), n // 4), border)
            current, left = border, BORDER_SWEEPS
