"""The exact check that no distance within a cluster grew and none between clusters shrank.

With U = after − before and V = after + before, the squared distance of a pair grows by (Uᵢ − Uⱼ)·(Vᵢ − Vⱼ). The points
are cut into blocks of neighbours, and boxes around two blocks bound that product for all their pairs at once. Floats
settle what is beyond their rounding error, and long multiplication settles the rest. This module lays the points out,
and `transform_scan` goes through the pairs.
"""

from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Integers, Labels, integers
from kcsearch.deadline import NEVER, PIECE, Deadline, OutOfTime
from kcsearch.partitions import clusters_of
from kcsearch.proof.transform_scan import BLOCK, LIMB_BITS, NO_SHIFT, Blocks, scan
from kcsearch.rounding import EPS, EXACT_IN_FLOATS, TINY, divided, root, shown

ACTIVITY = "checking the transform"
FEW_BLOCKS = 16  # with no more in a cluster, finding neighbours takes longer than comparing all pairs


class Miss(NamedTuple):
    """Rows i < j, whose distance changed the wrong way, and their squared distances."""

    i: int
    j: int
    before: int
    after: int

    @property
    def within(self) -> bool:
        """Whether the two share a cluster."""
        return self.after > self.before

    @property
    def size(self) -> Fraction:
        """By how much the distance changed."""
        return abs(self.after - self.before) / (root(self.before) + root(self.after))

    def describe(self, scale: Fraction | None) -> str:
        """The miss in words, and in the user's units if there is a `scale`."""
        unit = scale or 1
        if self.within:
            change = "share a cluster, but their distance grows"
        else:
            change = "are in two clusters, but their distance shrinks"
        ends = f"from {shown(root(self.before) * unit)} to {shown(root(self.after) * unit)}"
        return f"points {self.i} and {self.j} (from 0) {change} by {shown(self.size * unit, 3)}, {ends}"


def worst_pair(before: Integers, after: Integers, labels: Labels, deadline: Deadline = NEVER) -> Miss | None:
    """Find the pair of points that keeps `after` farthest from being a Γ-transform of `before`.

    Parameters
    ----------
    before, after
        Integer points of any width, both of shape (n, d).
    labels
        Γ.
    deadline
        If it passes, the result is the worst pair so far. With none so far, it raises `OutOfTime`.

    Returns
    -------
    Miss or None
        None proves a Γ-transform. A miss is a true one, and floats rank it as the largest.
    """
    U = _from_zero(np.subtract, before, after, deadline)
    V = _from_zero(np.add, before, after, deadline)
    largest_u = _largest(U, deadline)
    largest_v = _largest(V, deadline)
    if largest_u == 0 or largest_v == 0:
        return None
    order, blocks = _lay_out(U, V, largest_u, largest_v, labels, deadline)

    count = len(blocks.clusters)
    cursor = np.zeros(2, np.int64)
    size = np.full(1, -1.0)
    pair = np.zeros(2, np.int64)
    try:
        while not scan(blocks, cursor, size, pair):
            deadline.step(f"{ACTIVITY}: {(cursor[0] / count) ** 2:.0%}")
    except OutOfTime:
        if size[0] < 0:
            raise
    if size[0] < 0:
        return None
    i, j = sorted(order[pair].tolist())
    return Miss(i, j, squared_distance(before, i, j), squared_distance(after, i, j))


def squared_distance(X: Integers, i: int, j: int) -> int:
    """Between two rows, exactly."""
    return sum((int(a) - int(b)) ** 2 for a, b in zip(X[i], X[j], strict=True))


def growth_error(d: int, largest_u: float, largest_v: float) -> float:
    """How far (Uᵢ − Uⱼ)·(Vᵢ − Vⱼ) in floats can be from the truth, for entries from 0 to these limits.

    Rounding two entries and their difference errs by 1.5·EPS of the limit. A product then errs by 3.5·EPS of the
    product of the limits, and each of the d additions by d·EPS/2 of it. This is twice the total.
    """
    return d * (d + 8) * EPS * largest_u * largest_v + TINY


def _from_zero(operation: np.ufunc, before: Integers, after: Integers, deadline: Deadline) -> Integers:
    """The sum or the difference of the sides, shifted so that each column's least entry is 0."""
    W = deadline.by_rows(ACTIVITY, lambda old, new: integers(operation(integers(new), integers(old))), before, after)
    low = deadline.by_rows(ACTIVITY, partial(np.min, axis=0, keepdims=True), W).min(axis=0)
    return deadline.by_rows(ACTIVITY, lambda rows: integers(rows - low), W)


def _largest(W: Integers, deadline: Deadline) -> int:
    return int(deadline.by_rows(ACTIVITY, partial(np.max, keepdims=True), W).max())


def _lay_out(
    U: Integers, V: Integers, largest_u: int, largest_v: int, labels: Labels, deadline: Deadline
) -> tuple[Labels, Blocks]:
    """An order of the points, and all that the scan needs in that order."""
    d = U.shape[1]
    bits = max(largest_u, largest_v).bit_length()
    scale = 1 << bits
    u = deadline.by_rows(ACTIVITY, partial(divided, scale=scale), U)
    v = deadline.by_rows(ACTIVITY, partial(divided, scale=scale), V)
    order, starts = _cut_into_blocks(v, labels, deadline)
    u = u[order]
    v = v[order]

    if d * largest_u * largest_v <= EXACT_IN_FLOATS:  # then so is every difference, product and sum
        error = 0.0
        u_limbs = v_limbs = np.zeros((1, 1, 1), np.int32)
        shifts = np.full(len(starts) - 1, NO_SHIFT)
    else:
        error = growth_error(d, largest_u / scale, largest_v / scale)
        u_limbs = deadline.by_rows(ACTIVITY, partial(_limbs, bits=bits), U)[order]
        v_limbs = deadline.by_rows(ACTIVITY, partial(_limbs, bits=bits), V)[order]
        shifts = _common_shifts(u_limbs, starts)
    blocks = Blocks(
        u=np.ascontiguousarray(u.T),
        v=np.ascontiguousarray(v.T),
        u_limbs=u_limbs,
        v_limbs=v_limbs,
        error=error,
        starts=starts,
        clusters=labels[order[starts[:-1]]].astype(np.int64),
        shifts=shifts,
        u_low=np.minimum.reduceat(u, starts[:-1]),
        u_high=np.maximum.reduceat(u, starts[:-1]),
        v_low=np.minimum.reduceat(v, starts[:-1]),
        v_high=np.maximum.reduceat(v, starts[:-1]),
    )
    return order, blocks


def _cut_into_blocks(points: Floats, labels: Labels, deadline: Deadline) -> tuple[Labels, Labels]:
    """An order of the points, and where its blocks start. Each block is a compact part of one cluster."""
    parts = []
    waiting = clusters_of(labels)[::-1]
    while waiting:
        rows = waiting.pop()
        if len(rows) <= FEW_BLOCKS * BLOCK:
            parts.append(rows)
            continue
        if points.size > PIECE:
            deadline.step(ACTIVITY)
        if len(rows) * points.shape[1] > PIECE:  # a k-d tree is built in one call, so it gets a piece at a time
            widest = np.ptp(points[rows[:: len(rows) // BLOCK]], axis=0).argmax()
            middle = len(rows) // 2
            waiting += np.split(rows[np.argpartition(points[rows, widest], middle)], [middle])
        else:
            from scipy.spatial import KDTree  # slow to import

            parts.append(rows[KDTree(points[rows], leafsize=BLOCK // 4).indices])
    is_start = np.concatenate([np.arange(len(rows)) % BLOCK == 0 for rows in parts])
    return np.concatenate(parts), np.append(np.flatnonzero(is_start), len(points))


def _limbs(W: Integers, bits: int) -> Integers:
    """(n, d, limbs): the digits of each entry in base 2^LIMB_BITS, lowest first."""
    digits = [(W >> place) & (2**LIMB_BITS - 1) for place in range(0, bits, LIMB_BITS)]
    return np.stack([digit.astype(np.int32) for digit in digits], axis=-1)


def _common_shifts(u_limbs: Integers, starts: Labels) -> Labels:
    """Equal numbers for blocks whose points all moved by one vector: floats cannot see that nothing changed there."""
    lows = np.minimum.reduceat(u_limbs, starts[:-1])
    highs = np.maximum.reduceat(u_limbs, starts[:-1])
    shifts = np.full(len(lows), NO_SHIFT)
    first_with: dict[bytes, int] = {}
    for block in np.flatnonzero((lows == highs).all(axis=(1, 2))).tolist():
        shifts[block] = first_with.setdefault(lows[block].tobytes(), block)
    return shifts
