"""The compiled scan of all pairs of points for a distance that changed the wrong way. `transform` explains U and V."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Integers, Labels
from kcsearch.kernels.jit import jit
from kcsearch.rounding import TINY

BLOCK = 64  # points in one box
STEP = 100_000_000  # multiplications in one call of `scan`: about a tenth of a second
NO_SHIFT = -1
# One place of a long multiplication adds d × limbs products of two limbs. The limits on input keep their number under
# 2¹² × 2⁸, so with 20 bits to a limb the sum stays under 2⁶⁰.
LIMB_BITS = 20


class Blocks(NamedTuple):
    """U and V with the points of each block side by side. The floats share a scale that brings them below 1."""

    u: Floats  # (d, n)
    v: Floats
    u_limbs: Integers  # (n, d, limbs): the same exactly; unused if `error` is 0
    v_limbs: Integers
    error: float  # of the growth of a squared distance, when computed in floats
    starts: Labels  # (blocks + 1,)
    clusters: Labels  # (blocks,)
    shifts: Labels  # (blocks,): equal for blocks whose points all moved by the same vector, else NO_SHIFT
    u_low: Floats  # (blocks, d): the corners of the boxes
    u_high: Floats
    v_low: Floats
    v_high: Floats


@jit
def scan(blocks: Blocks, cursor: Labels, size: Floats, pair: Labels) -> bool:
    """Compare each block p with the blocks q ≤ p, for about STEP work.

    Parameters
    ----------
    blocks
        The points.
    cursor
        The next p and q. It is updated.
    size, pair
        The size of the worst miss so far (−1 for none), and its two points. They are updated.

    Returns
    -------
    bool
        Whether all pairs are done.
    """
    d = len(blocks.u)
    wrong = np.empty(BLOCK)
    work = 0
    for p in range(cursor[0], len(blocks.clusters)):
        for q in range(cursor[1], p + 1):
            if work > STEP:
                cursor[0] = p
                cursor[1] = q
                return False
            work += 8 * d
            if blocks.shifts[p] != NO_SHIFT and blocks.shifts[p] == blocks.shifts[q]:
                continue

            # Times this sign, a growth is positive where it goes the wrong way.
            sign = 1.0 if blocks.clusters[p] == blocks.clusters[q] else -1.0
            most_wrong = 0.0
            squared_apart = 0.0
            for axis in range(d):
                u0 = sign * (blocks.u_low[p, axis] - blocks.u_high[q, axis])
                u1 = sign * (blocks.u_high[p, axis] - blocks.u_low[q, axis])
                v0 = blocks.v_low[p, axis] - blocks.v_high[q, axis]
                v1 = blocks.v_high[p, axis] - blocks.v_low[q, axis]
                most_wrong += max(max(u0 * v0, u0 * v1), max(u1 * v0, u1 * v1))
                apart = max(max(v0, -v1), 0.0)
                squared_apart += apart * apart

            # Until there is a miss, only what is surely right may be passed over; then also what is surely smaller.
            # The size of a miss is its growth over the sum of both distances, which is at least |Vᵢ − Vⱼ|.
            harmless = -blocks.error if size[0] < 0 else size[0] * sqrt(squared_apart)
            if most_wrong > harmless:
                work += _compare_blocks(blocks, p, q, sign, harmless, wrong, size, pair)
        cursor[1] = 0
    return True


@jit
def _compare_blocks(
    blocks: Blocks, p: int, q: int, sign: float, harmless: float, wrong: Floats, size: Floats, pair: Labels
) -> int:
    """Look at each pair of points of two blocks, and record a miss that is the worst so far. Returns the work done."""
    u = blocks.u
    v = blocks.v
    u_limbs = blocks.u_limbs
    v_limbs = blocks.v_limbs
    d = len(u)
    start = blocks.starts[q]
    work = BLOCK  # the call itself, which is all there is to blocks of one point
    for i in range(blocks.starts[p], blocks.starts[p + 1]):
        count = min(blocks.starts[q + 1], i) - start
        work += count * d
        for j in range(count):
            wrong[j] = 0.0
        for axis in range(d):
            u_here = u[axis, i]
            v_here = v[axis, i]
            u_others = u[axis, start:]
            v_others = v[axis, start:]
            for j in range(count):
                wrong[j] += sign * (u_here - u_others[j]) * (v_here - v_others[j])
        is_suspect = False
        for j in range(count):
            is_suspect |= wrong[j] > harmless
        if not is_suspect:
            continue

        for j in range(count):
            if wrong[j] <= harmless:
                continue
            work += (d + 4) * (4 + u_limbs.shape[2] ** 2)
            # Twice the differences before and after are V − U and V + U.
            old = 0.0
            new = 0.0
            for axis in range(d):
                du = u[axis, i] - u[axis, start + j]
                dv = v[axis, i] - v[axis, start + j]
                old += (dv - du) * (dv - du)
                new += (dv + du) * (dv + du)
            change = 2 * max(wrong[j], 0.0) / (sqrt(old) + sqrt(new) + TINY)
            if change <= size[0]:
                continue
            if wrong[j] > blocks.error or sign * _exact_sign(u_limbs, v_limbs, i, start + j) > 0:
                size[0] = change
                pair[0] = i
                pair[1] = start + j
    return work


@jit
def _exact_sign(u_limbs: Integers, v_limbs: Integers, i: int, j: int) -> int:
    """The sign of (Uᵢ − Uⱼ)·(Vᵢ − Vⱼ), by long multiplication from the lowest place up."""
    _, d, width = u_limbs.shape
    carry = 0
    remainders = 0
    for place in range(2 * width - 1):
        for limb in range(max(0, place - width + 1), min(place + 1, width)):
            for axis in range(d):
                du = np.int64(u_limbs[i, axis, limb] - u_limbs[j, axis, limb])
                dv = v_limbs[i, axis, place - limb] - v_limbs[j, axis, place - limb]
                carry += int(du * dv)
        remainders |= carry & ((1 << LIMB_BITS) - 1)
        carry >>= LIMB_BITS
    if carry < 0:
        return -1
    return 1 if carry | remainders else 0
