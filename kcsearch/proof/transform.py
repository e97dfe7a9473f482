"""The exact check that no distance within a cluster grew and none between clusters shrank.

With U = after − before and V = after + before, the squared distance of a pair grows by (Uᵢ − Uⱼ)·(Vᵢ − Vⱼ). Boxes
around blocks of nearby points bound that product for many pairs at once. Floats settle what is beyond their rounding
error, and long multiplication settles the rest.
"""

from fractions import Fraction
from math import isqrt, sqrt
from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Integers, Labels, integers
from kcsearch.kernels.jit import jit
from kcsearch.rounding import EPS, TINY, divided, unit_floats

BLOCK = 64  # points in one box
STEP = 50_000_000  # coordinate pairs in one call of the kernel, so that Ctrl-C is seen
LIMB = 20  # bits; a sum of 2²² products of two limbs fits in int64, and the limits on input allow under 2²⁰


class Miss(NamedTuple):
    """Rows i < j, whose distance changed the wrong way, and their squared distances."""

    i: int
    j: int
    before: int
    after: int

    @property
    def within(self) -> bool:
        return self.after > self.before

    @property
    def size(self) -> Fraction:
        """The change of the distance, to 60 bits."""
        return abs(self.after - self.before) / (root(self.before) + root(self.after))


def root(value: int) -> Fraction:
    """A square root to 64 binary places, for integers of any width."""
    return Fraction(isqrt(value << 128), 1 << 64)


def worst_pair(before: Integers, after: Integers, labels: Labels) -> Miss | None:
    """None for a Γ-transform; otherwise the pair whose distance moved farthest the wrong way, as floats rank them."""
    before, after = integers(before), integers(after)
    U, V = (integers(W - W.min(axis=0)) for W in (integers(after - before), integers(after + before)))
    order, starts = _blocks(V, labels)
    U, V, d = U[order], V[order], U.shape[1]
    tops = int(U.max()), int(V.max())
    if not all(tops):
        return None
    scale = 1 << max(tops).bit_length()
    W = np.stack([divided(U, scale), divided(V, scale)])
    boxes = np.stack([extreme.reduceat(W, starts[:-1], axis=1) for extreme in (np.minimum, np.maximum)])
    shifts: Labels
    if d * tops[0] * tops[1] <= 2**53:  # every difference, product and sum is an exact float
        error, limbs, shifts = 0.0, np.zeros((2, 1, 1, 1), np.int32), np.arange(len(starts) - 1)
    else:  # a difference errs by 1.5·EPS of the top, a product by 3.5·EPS of both tops, and d of those are summed
        error = d * (d + 8) * EPS * (tops[0] / scale) * (tops[1] / scale) + TINY
        limbs, shifts = _limbs(np.stack([U, V])), _common_shifts(U, starts)

    layout = (W.transpose(0, 2, 1).copy(), starts, labels[order[starts[:-1]]].astype(np.int64), boxes, shifts)
    worst, count = np.full(3, -1.0), max(1, STEP // (BLOCK * U.size * limbs.shape[3]))
    for first in range(0, len(shifts), count):
        _scan(*layout, limbs, error, first, min(first + count, len(shifts)), np.empty(BLOCK), worst)
    if worst[0] < 0:
        return None
    i, j = sorted(order[worst[1:].astype(int)].tolist())
    return Miss(i, j, *(sum(v * v for v in (X[i] - X[j]).tolist()) for X in (before, after)))


def _blocks(V: Integers, labels: Labels) -> tuple[Labels, Labels]:
    """An order of the points, and where its blocks start. Each block is a compact part of one cluster."""
    order: Labels = np.arange(len(V))
    if len(V) > 16 * BLOCK:
        from scipy.spatial import KDTree

        order = KDTree(unit_floats(V), leafsize=BLOCK // 4).indices
    order = order[np.argsort(labels[order], kind="stable")]
    ranks = np.arange(len(V)) - np.searchsorted(labels[order], labels[order])
    return order, np.append(np.flatnonzero(ranks % BLOCK == 0), len(V))


def _limbs(W: Integers) -> Integers:
    places = range(0, int(W.max()).bit_length(), LIMB)
    return np.stack([((W >> place) & (2**LIMB - 1)).astype(np.int32) for place in places], axis=-1)


def _common_shifts(U: Integers, starts: Labels) -> Labels:
    """Equal numbers for blocks whose points all moved by one vector: floats cannot see that nothing changed there."""
    lows, highs = (extreme.reduceat(U, starts[:-1]).tolist() for extreme in (np.minimum, np.maximum))
    seen: dict[tuple[int, ...], int] = {}
    pairs = enumerate(zip(lows, highs, strict=True))
    return np.array([seen.setdefault(tuple(low), p) if low == high else -1 for p, (low, high) in pairs])


@jit
def _scan(
    W: Floats,  # (2, d, n): U and V
    starts: Labels,
    clusters: Labels,  # of each block
    boxes: Floats,  # (low or high, U or V, block, d)
    shifts: Labels,
    limbs: Integers,  # (2, n, d, limbs)
    error: float,
    first: int,
    last: int,
    wrong: Floats,  # scratch
    worst: Floats,  # in and out: the size of the worst miss (−1 for none) and its two points
) -> None:
    """Compare the blocks from `first` to `last` with themselves and with all earlier ones."""
    d = W.shape[1]
    for p in range(first, last):
        for q in range(p + 1):
            sign = 1.0 if clusters[p] == clusters[q] else -1.0
            bound = apart = 0.0
            for t in range(d):
                u0, u1 = sign * (boxes[0, 0, p, t] - boxes[1, 0, q, t]), sign * (boxes[1, 0, p, t] - boxes[0, 0, q, t])
                v0, v1 = boxes[0, 1, p, t] - boxes[1, 1, q, t], boxes[1, 1, p, t] - boxes[0, 1, q, t]
                bound += max(max(u0 * v0, u0 * v1), max(u1 * v0, u1 * v1))
                gap = max(max(v0, -v1), 0.0)
                apart += gap * gap
            # A miss is the growth over the sum of both distances, and that sum is at least |Vᵢ − Vⱼ|.
            floor = -error if worst[0] < 0 else worst[0] * sqrt(apart)
            if bound <= floor or (error > 0 and shifts[p] >= 0 and shifts[p] == shifts[q]):
                continue
            start = starts[q]
            for i in range(starts[p], starts[p + 1]):
                count, suspect = min(starts[q + 1], i) - start, False
                for j in range(count):
                    wrong[j] = 0.0
                for t in range(d):
                    u, v, us, vs = W[0, t, i], W[1, t, i], W[0, t, start:], W[1, t, start:]
                    for j in range(count):
                        wrong[j] += sign * (u - us[j]) * (v - vs[j])
                for j in range(count):
                    suspect |= wrong[j] > floor
                for j in range(count if suspect else 0):
                    if wrong[j] <= floor:
                        continue
                    old = new = 0.0
                    for t in range(d):
                        u, v = W[0, t, i] - W[0, t, start + j], W[1, t, i] - W[1, t, start + j]
                        old, new = old + (v - u) * (v - u), new + (v + u) * (v + u)
                    size = 2 * max(wrong[j], 0.0) / (sqrt(old) + sqrt(new) + TINY)
                    if size > worst[0] and (wrong[j] > error or sign * _exact_sign(limbs, i, start + j) > 0):
                        worst[0], worst[1], worst[2] = size, i, start + j


@jit
def _exact_sign(limbs: Integers, i: int, j: int) -> int:
    """The sign of (Uᵢ − Uⱼ)·(Vᵢ − Vⱼ), by long multiplication from the lowest place up."""
    width, carry, remainders = limbs.shape[3], 0, 0
    for place in range(2 * width - 1):
        for a in range(max(0, place - width + 1), min(place + 1, width)):
            for t in range(limbs.shape[2]):
                u = np.int64(limbs[0, i, t, a] - limbs[0, j, t, a])
                carry += int(u * (limbs[1, i, t, place - a] - limbs[1, j, t, place - a]))
        remainders |= carry & ((1 << LIMB) - 1)
        carry >>= LIMB
    return -1 if carry < 0 else 1 if carry | remainders else 0
