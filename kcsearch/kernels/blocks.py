"""Points laid out for vector arithmetic: 16 to a block, one vector for each coordinate."""

from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.kernels.jit import step
from kcsearch.kernels.simd import LANES, full, load, store

ROUGH_FROM = 6  # dimensions; in fewer, dot products save nothing


class Blocks(NamedTuple):
    coordinates: Floats  # (blocks, d, 16), float32 unless that is too coarse
    weights: Floats  # (16·blocks,), of the same type; 0 past the last point
    norms: Floats  # the same for the squared lengths
    labels: np.ndarray  # (16·blocks,) uint32
    seconds: np.ndarray  # the same for each point's best other cluster


@step
def blocks_for(n: int) -> int:
    return (n + LANES - 1) // LANES


@step
def distances(coordinates: Floats, block: int, centers: Floats, count: int, out: Floats) -> None:
    """out[c] = the squared distances of the block's 16 points to centers[c], for c below `count`.

    Unless `count` is 1, `centers` and `out` need two spare rows.
    """
    d = coordinates.shape[1]
    fours = (count + 2 * (d > 4)) & ~3  # four at once hide the latency of each sum, even if two of them are spare
    for c in range(0, fours, 4):
        s0 = s1 = s2 = s3 = full(out, 0)
        for j in range(d):
            x = load(coordinates, block * d + j)
            e0, e1, e2, e3 = x - centers[c, j], x - centers[c + 1, j], x - centers[c + 2, j], x - centers[c + 3, j]
            s0, s1, s2, s3 = s0 + e0 * e0, s1 + e1 * e1, s2 + e2 * e2, s3 + e3 * e3
        store(out, c, s0)
        store(out, c + 1, s1)
        store(out, c + 2, s2)
        store(out, c + 3, s3)
    for c in range(fours, count):
        s0 = full(out, 0)
        for j in range(d):
            e0 = load(coordinates, block * d + j) - centers[c, j]
            s0 = s0 + e0 * e0
        store(out, c, s0)


@step
def rough_distances(points: Blocks, block: int, centers: Floats, norms: Floats, count: int, out: Floats) -> None:
    """The same by dot products and the centres' squared lengths: half the work, but cancellation makes it rough.

    `centers`, `norms` and `out` need three spare rows.
    """
    d, own = points.coordinates.shape[1], load(points.norms, block)
    for c in range(0, count, 4):
        s0 = s1 = s2 = s3 = own * -0.5
        for j in range(d):
            x = load(points.coordinates, block * d + j)
            s0, s1 = s0 + x * centers[c, j], s1 + x * centers[c + 1, j]
            s2, s3 = s2 + x * centers[c + 2, j], s3 + x * centers[c + 3, j]
        store(out, c, s0 * -2 + norms[c])
        store(out, c + 1, s1 * -2 + norms[c + 1])
        store(out, c + 2, s2 * -2 + norms[c + 2])
        store(out, c + 3, s3 * -2 + norms[c + 3])
