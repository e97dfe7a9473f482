"""One run of k-means, from labels to a local optimum.

Vectors of 16 points look for a better cluster in low precision; each move is then decided in float64, so the cost falls
at every move. A point stays on a tie, and the last point of a cluster always stays.
"""

from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.kernels.blocks import ROUGH_FROM, Blocks, blocks_for, distances, rough_distances
from kcsearch.kernels.jit import index, step
from kcsearch.kernels.simd import LANES, bits, count_bits, full, load, load_quad, lowest_bit, store, total, where

# float32 misjudges a squared distance s in the unit ball by less than RELATIVE·s + ABSOLUTE.
RELATIVE, ABSOLUTE = 1e-4, 1e-10
BLUR = 1e-13  # of a mean: a gain below this times the distance is rounding, and following it could cycle
MOST_SWEEPS = 100_000  # ends a cycle that rounding causes all the same
BORDER_FROM = 192  # with fewer points, a sweep over all of them costs less than collecting the border
BORDER_SWEEPS, BORDER_WIDTH = 40, 8  # the border holds so many points for each that the last full sweep moved
TRY_COST = 8  # points of a sweep, for each cluster, that cost as much as trying one point alone
SETTLED = 10_000  # points for each move


class Clusters(NamedTuple):
    """Rows, like those of X, are padded with zeros to a multiple of four."""

    sums: Floats  # (k, d)
    means: Floats  # (k, d)
    mass: Floats  # (k,)
    sizes: np.ndarray  # (k,)
    centers: Floats  # (k, d): the means in the precision of the blocks
    norms: Floats  # (k,): their squared lengths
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
    norm = full(load_quad(clusters.sums, 0), 0)
    for q in range(c * quads, c * quads + quads):
        mean = load_quad(clusters.sums, q) * (1 / mass)
        norm = norm + mean * mean
        store(clusters.means, q, mean)
        store(clusters.centers, q, mean)
    clusters.norms[c] = total(norm)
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
        _add(clusters, index(labels[i]), X, i, weights[i])
    for c in range(len(clusters.mass)):
        if clusters.sizes[c] == 0:
            far = index(-1)
            for i in range(len(X)):
                if clusters.sizes[labels[i]] > 1 and (far < 0 or nearest[i] > nearest[far]):
                    far = i
            _add(clusters, index(labels[far]), X, far, -weights[far])
            _add(clusters, c, X, far, weights[far])
            labels[far] = c


@step
def _move(X: Floats, weights: Floats, points: Blocks, i: int, clusters: Clusters, hartigan: bool) -> bool:
    """Moves a point to its second cluster if that gains."""
    weight, old, new = weights[i], index(points.labels[i]), index(points.seconds[i])
    leaving, joining = squared(X, i, clusters.means, old), squared(X, i, clusters.means, new)
    saves = clusters.mass[old] * (clusters.mass[new] + weight) if hartigan else 1.0
    costs = clusters.mass[new] * (clusters.mass[old] - weight) if hartigan else 1.0
    gain = leaving * saves - joining * costs
    if gain * abs(gain) <= (BLUR * saves) ** 2 * leaving or clusters.sizes[old] == 1 or old == new:
        return False
    points.labels[i], points.seconds[i] = new, old
    _add(clusters, old, X, i, -weight)
    _add(clusters, new, X, i, weight)
    if hartigan:
        _recenter(clusters, old, hartigan)
        _recenter(clusters, new, hartigan)
    return True


@step
def _below(values: Floats, limit: Floats, block: int, n: int) -> int:
    """The bits of the block's points whose value is below the limit."""
    return bits(values < limit) & ((1 << min(n - block * LANES, LANES)) - 1)


@step
def _sweep(
    X: Floats,
    weights: Floats,
    points: Blocks,
    clusters: Clusters,
    hartigan: bool,
    weighted: bool,
    rough: bool,
    slack: Floats,
    scratch: Floats,
) -> int:
    """Offers each point its best other cluster. Returns how many moved; `slack` is what each lacked."""
    k, moves = len(clusters.mass), 0
    for block in range(len(points.coordinates)):
        if rough:
            rough_distances(points, block, clusters.centers, clusters.norms, k, scratch)
        else:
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
        store(points.seconds, block, choice)
        suspects = _below(other, own * (1 + RELATIVE) + ABSOLUTE, block, len(X))
        while suspects:
            moves += _move(X, weights, points, block * LANES + lowest_bit(suspects), clusters, hartigan)
            suspects &= suspects - 1
    return moves


@step
def _collect(n: int, slack: Floats, limit: float, room: int, border: np.ndarray) -> tuple[int, float]:
    """Lists about `room` points of little slack in `border`. Returns how many, and the limit that gave them."""
    for _ in range(16):
        count = 0
        for block in range(blocks_for(n)):
            count += count_bits(bits(load(slack, block) < limit))
        if room // 2 <= count <= room:
            break
        limit *= min(max(0.75 * room / (count + 1), 0.25), 4.0)
    count = 0
    for block in range(blocks_for(n)):
        close = _below(load(slack, block), full(slack, limit), block, n)
        while close:
            border[count], count = block * LANES + lowest_bit(close), count + 1
            close &= close - 1
    return count, limit


@step
def descend(
    X: Floats,
    weights: Floats,
    points: Blocks,
    border: np.ndarray,
    clusters: Clusters,
    hartigan: bool,
    weighted: bool,
    slack: Floats,
    scratch: Floats,
) -> None:
    """Sweeps until a sweep over all points moves none.

    Hartigan's method moves a point whenever that lowers the cost and updates the means at once; Lloyd's moves it to a
    nearer mean and updates them after the sweep. Late in a run only points near a border move, so between two full
    sweeps Hartigan's method settles those alone, each between its two best clusters.
    """
    n, d, k, limit = len(X), points.coordinates.shape[1], len(clusters.mass), 1e-3
    # About how many points can be tried in that way for the price of one full sweep.
    affordable = n * k * (d + 4) // (TRY_COST * (d + 12))
    rough = hartigan and d >= ROUGH_FROM and n >= BORDER_FROM  # while many points move; the last sweep is never rough
    for sweep in range(MOST_SWEEPS):
        if sweep == 0 or not hartigan:
            for c in range(k):
                _recenter(clusters, c, hartigan)
        moves = _sweep(X, weights, points, clusters, hartigan, weighted, rough, slack, scratch)
        if not (moves or rough):
            return
        rough &= moves * SETTLED > n
        if hartigan and moves and n >= BORDER_FROM and moves * BORDER_WIDTH < min(affordable, n):
            count, limit = _collect(n, slack, limit, max(BORDER_WIDTH * moves, min(affordable, n) // 16), border)
            for _ in range(BORDER_SWEEPS):
                moved = 0
                for place in range(count):
                    moved += _move(X, weights, points, index(border[place]), clusters, hartigan)
                if moved * 16 <= moves:
                    break
