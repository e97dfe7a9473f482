"""Points laid out for vector arithmetic, 16 to a block, and their squared distances to centres.

A fine layout has one vector of float64 for each coordinate. A coarse one rounds the coordinates to int16 and has one
vector for each two. It is a quarter of the size, and its dot products are exact and several times as quick.
"""

from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.kernels.jit import index, jit, step
from kcsearch.kernels.simd import (
    LANES,
    dot_shorts,
    full,
    larger,
    load,
    load_quad,
    recast,
    round_off,
    singles,
    smaller,
    store,
    store_shorts,
    total,
)

RADIUS = 32_000  # of the coarse points: a coordinate fits in int16, and half a squared distance in int32


class Blocks(NamedTuple):
    """One of the two layouts has no blocks."""

    fine: Floats  # (blocks, d, 16)
    coarse: np.ndarray  # (blocks, d/2, 16) uint32
    norms: np.ndarray  # (blocks, 16) uint32: half the squared lengths of the coarse points
    zoom: float  # from the unit ball to the coarse units


class Centers(NamedTuple):
    """The same for centres, one to a row."""

    fine: Floats
    coarse: np.ndarray  # negated
    norms: np.ndarray


@jit
def normalize(X: Floats, unit: Floats, middle: Floats) -> float:
    """Sets `unit`, whose rows are padded with zeros, to X moved by `middle` and scaled into the unit ball.

    Returns the scale, a power of two, which is not finite if X is not.
    """
    n, d = X.shape
    spans = np.zeros((2, d), np.float64)
    reach = 0.0
    nan_if_not_finite = 0.0
    for i in range(n):
        for j in range(d):
            offset = X[i, j] - X[0, j]
            middle[j] += offset
            spans[0, j] = min(spans[0, j], offset)
            spans[1, j] = max(spans[1, j], offset)
    for j in range(d):
        nan_if_not_finite += middle[j] * 0
        reach = max(reach, middle[j] / n - spans[0, j], spans[1, j] - middle[j] / n)
        middle[j] = middle[j] / n + X[0, j]
    scale = 2.0 ** np.ceil(np.log2(reach * np.sqrt(d))) if reach > 1e-300 else 1.0
    for i in range(n):
        for j in range(d):
            unit[i, j] = (X[i, j] - middle[j]) * (1 / scale)
    return scale + nan_if_not_finite


@step
def _coarsen(X: Floats, i: int, zoom: float, out: np.ndarray, row: int) -> int:
    """Rounds zoom·X[i] into out[row]. Returns half its squared length, rounded up."""
    quads = X.shape[1] >> 2
    squares = full(load_quad(X, 0), 0)
    for q in range(quads):
        rounded = round_off(load_quad(X, i * quads + q) * zoom)
        store_shorts(out, row * quads + q, rounded)
        squares = squares + rounded * rounded
    return index(total(squares)) // 2 + 1


@step
def squared(X: Floats, i: int, times: float, Y: Floats, c: int) -> float:
    """|times·X[i] − Y[c]|²"""
    quads = X.shape[1] >> 2
    sums = full(load_quad(X, 0), 0)
    for q in range(quads):
        offset = load_quad(X, i * quads + q) * times - load_quad(Y, c * quads + q)
        sums = sums + offset * offset
    return total(sums)


@jit
def arrange(X: Floats, fine: Floats, coarse: np.ndarray, norms: np.ndarray) -> float:
    """Fills the layout that has blocks from the output of `normalize`. Returns the zoom."""
    row = np.zeros((1, X.shape[1] >> 1), np.uint32)
    origin = np.zeros((1, X.shape[1]), np.float64)
    reach = 1e-9
    for i in range(len(X)):
        reach = max(reach, squared(X, i, 1.0, origin, index(0)))
        for j in range(fine.shape[1] if len(fine) else 0):
            fine[i // LANES, j, i % LANES] = X[i, j]
    zoom = RADIUS / np.sqrt(reach)
    for i in range(len(X) if len(coarse) else 0):
        norms[i // LANES, i % LANES] = _coarsen(X, i, zoom, row, index(0))
        for j in range(coarse.shape[1]):
            coarse[i // LANES, j, i % LANES] = row[0, j]
    return zoom


@step
def place(points: Blocks, centers: Centers, c: int, X: Floats, i: int, times: float) -> None:
    """Puts centre c at times·X[i]."""
    if len(points.coarse):
        centers.norms[c] = _coarsen(X, i, -times * points.zoom, centers.coarse, c)
    else:
        quads = X.shape[1] >> 2
        for q in range(quads):
            store(centers.fine, c * quads + q, load_quad(X, i * quads + q) * times)


@step
def distance(points: Blocks, block: int, centers: Centers, c: int) -> Floats:
    """The squared distances of a block's points to a centre, in float32; halved and in coarse units if it is coarse."""
    if len(points.coarse):
        pairs = points.coarse.shape[1]
        halves = load(points.norms, block) + centers.norms[c]
        for j in range(pairs):
            halves = halves + dot_shorts(load(points.coarse, block * pairs + j), centers.coarse[c, j])
        return singles(halves)
    d = points.fine.shape[1]
    squares = full(points.fine, 0)
    for j in range(d):
        offset = load(points.fine, block * d + j) - centers.fine[c, j]
        squares = squares + offset * offset
    return singles(squares)


@step
def distances(points: Blocks, block: int, centers: Centers, k: int, out: Floats) -> None:
    """The same for each of k centres. `centers` and `out` need two spare rows."""
    pairs = points.coarse.shape[1]
    fours = (k + 2 * (pairs > 3)) & ~3 if len(points.coarse) else 0  # four at once share the loads
    for c in range(0, fours, 4):
        own = load(points.norms, block)
        norms = centers.norms
        rows = centers.coarse
        # no test for a sign
        c0 = np.uint64(c)
        c1 = np.uint64(c + 1)
        c2 = np.uint64(c + 2)
        c3 = np.uint64(c + 3)
        s0 = own + norms[c0]
        s1 = own + norms[c1]
        s2 = own + norms[c2]
        s3 = own + norms[c3]
        for j in range(pairs):
            x = load(points.coarse, block * pairs + j)
            s0 = s0 + dot_shorts(x, rows[c0, j])
            s1 = s1 + dot_shorts(x, rows[c1, j])
            s2 = s2 + dot_shorts(x, rows[c2, j])
            s3 = s3 + dot_shorts(x, rows[c3, j])
        store(out, c, s0)
        store(out, c + 1, s1)
        store(out, c + 2, s2)
        store(out, c + 3, s3)
    for c in range(fours, k):
        store(out, c, distance(points, block, centers, c))


@step
def tag_for(k: int) -> int:
    """The low bits that hold a cluster's number."""
    tag = 1
    while tag < k - 1:
        tag = 2 * tag + 1
    return tag


@step
def rank(other: np.ndarray, own: np.ndarray, prices: Floats, c: int, tag: int) -> tuple[np.ndarray, np.ndarray]:
    """Keeps the least positive price and the negative one, as words with their cluster's number in the low bits."""
    key = recast(prices) & ~tag | c
    return smaller(other, key), larger(own, key)


@step
def present(count: int) -> int:
    """The lowest `count` bits, or all 64."""
    return -1 if count >= 64 else (1 << max(count, 0)) - 1
