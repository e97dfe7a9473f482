"""The nearest exact Γ-transform to a pair that misses being one only by the rounding of floats."""

from fractions import Fraction
from math import isqrt

import numpy as np

from kcsearch.arrays import Integers, Labels, integers
from kcsearch.partitions import clusters_of
from kcsearch.proof.transform import Miss, root, worst_pair

# How far rounding can move a distance, as a share of the largest coordinate, for each √d. R and spreadsheets save 15
# digits, so each of the four ends of two distances may be off by 5e-15.
ROUNDING_64 = Fraction(2, 10**14)
ROUNDING_32 = Fraction(1, 2**21)
PRINTED = 10**6  # numbers that mostly fill this many places, as "%f" leaves them, were rounded there
GROWTH = 3  # of a correction that was not enough


def repair(before: Integers, after: Integers, scale: Fraction, labels: Labels, miss: Miss) -> Integers | None:
    """`after` made an exact Γ-transform on the same scale, or None if rounding does not explain `miss`, the worst pair.

    It contracts the clusters and moves their centroids apart. That parts every x and y of two clusters, because
    (x − y)·(cₓ − cᵧ) is positive in an optimal partition, and a Γ-transform can only raise it.
    """
    tolerance = max(_rounding(before, scale), _rounding(after, scale))
    if miss.size > tolerance:
        return None
    # Two close points need a large contraction. Beyond halfway (in digits) from rounding to the data, it is no repair.
    limit = 10 * isqrt(int(tolerance * int(np.ptp(before, axis=0).max()))) + 1
    X, squeeze, push = after.astype(object), Fraction(0), Fraction(0)
    centres = np.array([X[rows].sum(axis=0) // len(rows) for rows in clusters_of(labels)])[labels]
    inward, outward = centres - X, centres - X.sum(axis=0) // len(X)
    left: Miss | None = miss
    while left is not None:
        needed = max(left.size, Fraction(1)) / root(max(left.before, left.after))
        if left.within:
            squeeze = max(GROWTH * squeeze, needed)
        else:
            push = max(GROWTH * push, needed)
        shift = _times(inward, squeeze) + _times(outward, push)
        if abs(shift).max() > limit or max(squeeze, push) > 1:
            return None
        after = integers(X + shift)
        left = worst_pair(before, after, labels)
    return after


def _rounding(X: Integers, scale: Fraction) -> Fraction:
    """How much of a miss the rounding of these numbers can explain. Integers and short decimals are meant exactly."""
    largest = int(abs(X).max())
    reach = largest * root(X.shape[1])
    if scale.denominator == 1:
        return Fraction(0)
    if 1e-30 < largest * scale < 1e30:
        floats = (X.astype(object) * scale.numerator / scale.denominator).astype(float)
        if np.array_equal(floats.astype(np.float32), floats) and (np.frexp(floats)[0] * 2**22 % 1).any():
            return reach * ROUNDING_32
    filled = X.size >= 10 and int(X.max() - X.min()) >= PRINTED and (X % 10 != 0).mean() > 0.5
    printed = filled and scale.denominator % PRINTED == 0
    last_place = 2 * root(X.shape[1]) if printed else Fraction(0)
    return max(last_place, reach * ROUNDING_64 if largest >= 10**13 else Fraction(0))


def _times(X: Integers, factor: Fraction) -> Integers:
    """Rounded to the nearest integers."""
    return (2 * X * factor.numerator + factor.denominator) // (2 * factor.denominator)
