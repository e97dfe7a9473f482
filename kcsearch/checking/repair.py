"""Whether rounding explains why a pair is not a Γ-transform, and an exact one nearby if so."""

from decimal import Context, Decimal
from fractions import Fraction

import numpy as np

from kcsearch.arrays import Integers, Labels, exact_sums, integers, magnitude
from kcsearch.deadline import Deadline
from kcsearch.proof.transform import Miss, squared_distance, worst_pair
from kcsearch.rounding import root

# A miss is the difference of two distances, so four points enter it. Errors of e in their coordinates make up to 2√d·e
# on each side. These are the e of each format, as a share of the largest coordinate.
ERROR_64 = Fraction(5, 10**15)  # R and spreadsheets save 15 digits, which is coarser than any arithmetic in float64
ERROR_32 = Fraction(1, 2**22)  # four roundings in float32
DIGITS_64 = 14  # significant; a number with as many was not typed
PRINTED_PLACES = 6  # as "%f" leaves them; a number with fewer decimal places is short
PRINTED_COUNT = 10  # among fewer numbers, a full last place may be chance
SAMPLE = 1000  # numbers of a side that show its format

LARGEST_MISS = Fraction(1, 10**5)  # of the data's spread; numbers that are coarser than this are meant as they are
LARGEST_FACTOR = Fraction(1, 2000)  # by which a repair may contract the clusters, and may push them apart
GROWTH = 3  # of a factor that was not enough
NEGLIGIBLE_FACTOR = Fraction(1, 10**10)  # up to here it grows faster, as each round compares all pairs
FAST_GROWTH = 100
MOST_ROUNDS = 100

_EXACT = Context(prec=2000)  # digits; above those of any number within the limits on input


class Rounding:
    """What the rounding of a user's numbers can explain.

    Parameters
    ----------
    before, after
        The integer points, both of shape (n, d).
    scale
        The integers times this are the user's numbers.
    labels, cost
        Γ, and its cost before.
    """

    def __init__(self, before: Integers, after: Integers, scale: Fraction, labels: Labels, cost: Fraction) -> None:
        self._sides = before, after
        self._scale = scale
        self._labels = labels
        self._radius = root(cost / len(before))

    def explains(self, miss: Miss) -> bool:
        """Whether a miss is tiny beside the data's spread, and within the error of the numbers of its two points."""
        rows = [miss.i, miss.j]
        in_their_clusters = np.isin(self._labels, self._labels[rows])
        extent = int(np.ptp(self._sides[0][in_their_clusters], axis=0).max())
        spread = max(Fraction(extent), self._radius)  # a far outlier is a cluster by itself, so it adds to neither
        if miss.size > LARGEST_MISS * spread:
            return False
        d = self._sides[0].shape[1]
        return miss.size <= 2 * root(d) * sum(self._error(X, rows) for X in self._sides)

    def _error(self, X: Integers, rows: list[int]) -> Fraction:
        """How far rounding may have moved a coordinate of these rows, in the integers' unit."""
        numbers = self._decimals(X[rows])
        if not any(map(_is_long, numbers)):
            return Fraction(0)
        sample = numbers + self._decimals(X[:: 1 + X.size // SAMPLE])
        largest = magnitude(X)
        if _are_full_float32(sample):
            return ERROR_32 * largest
        has_all_digits = any(len(number.as_tuple().digits) >= DIGITS_64 for number in sample)
        error = ERROR_64 * largest if has_all_digits else Fraction(0)

        places = [_places(number) for number in sample[len(numbers) :] if number]
        last = max(places, default=0)
        is_printed = last >= PRINTED_PLACES and X.size >= PRINTED_COUNT and 2 * places.count(last) > len(places)
        half_a_place = Fraction(1, 2 * 10**last) / self._scale
        return max(error, half_a_place) if is_printed else error

    def _decimals(self, X: Integers) -> list[Decimal]:
        top, bottom = self._scale.as_integer_ratio()
        return [_EXACT.divide(value * top, bottom).normalize(_EXACT) for value in X.ravel().tolist()]


def repair(
    before: Integers, after: Integers, labels: Labels, miss: Miss, rounding: Rounding, deadline: Deadline
) -> Integers | None:
    """Change `after` a little, so that it is an exact Γ-transform.

    It contracts the clusters and moves their centroids apart. That parts every x and y of two clusters, because
    (x − y)·(cₓ − cᵧ) is positive in an optimal partition, and a Γ-transform can only raise it. Two points that are so
    close that they would need a large factor are mended by themselves.

    Parameters
    ----------
    before, after
        The integer points, both of shape (n, d).
    labels
        Γ.
    miss
        The worst pair.
    rounding
        It must explain each miss of the given points that the repair meets.
    deadline
        Raises `OutOfTime` if it passes first.

    Returns
    -------
    Integers or None
        The new points after, on the same scale, or None if none were found nearby.
    """
    sizes = np.bincount(labels).astype(object)
    sums = exact_sums(after, labels, len(sizes))
    centres = sums // sizes[:, None]
    outward = centres - sums.sum(axis=0) // len(after)
    nudged = after.astype(object)
    squeeze = Fraction(0)
    push = Fraction(0)

    def moved(points: Integers, clusters: Labels) -> Integers:
        return integers(points + _times(centres[clusters] - points, squeeze) + _times(outward, push)[clusters])

    for _ in range(MOST_ROUNDS):
        given = miss._replace(after=squared_distance(after, miss.i, miss.j))
        is_users_miss = given.after != given.before and given.within == miss.within
        if is_users_miss and not rounding.explains(given):
            return None
        distance = root(max(miss.before, miss.after))
        size = max(miss.size, Fraction(1))
        if size > LARGEST_FACTOR * distance or (squeeze if miss.within else push) == LARGEST_FACTOR:
            _nudge(nudged, miss)
        elif miss.within:
            squeeze = _raised(squeeze, size / distance)
        else:
            push = _raised(push, size / distance)

        deadline.step("repairing the rounding")
        mended = deadline.by_rows("repairing the rounding", moved, nudged, labels)
        remaining = worst_pair(before, mended, labels, deadline)
        if remaining is None:
            return mended
        miss = remaining
    return None


def _raised(factor: Fraction, needed: Fraction) -> Fraction:
    """The next factor to try, after one that left a pair in need of `needed`."""
    bold = min(FAST_GROWTH * max(factor, needed), NEGLIGIBLE_FACTOR)
    return min(max(GROWTH * factor, needed, bold), LARGEST_FACTOR)


def _nudge(X: Integers, miss: Miss) -> None:
    """Move point j towards point i, or away from it, by the size of the miss rounded up."""
    towards = X[miss.i] - X[miss.j]
    share = miss.size / max(root(towards @ towards), Fraction(1))
    lengths = -(-abs(towards) * share.numerator // share.denominator)
    X[miss.j] += np.sign(towards) * lengths * (1 if miss.within else -1)


def _times(X: Integers, factor: Fraction) -> Integers:
    """Rounded to the nearest integers."""
    return (2 * X * factor.numerator + factor.denominator) // (2 * factor.denominator)


def _places(number: Decimal) -> int:
    return max(-int(number.as_tuple().exponent), 0)


def _is_long(number: Decimal) -> bool:
    """Whether a number may have been rounded. Integers and short decimals are meant exactly."""
    has_all_digits = len(number.as_tuple().digits) >= DIGITS_64
    return _places(number) >= (PRINTED_PLACES // 2 if has_all_digits else PRINTED_PLACES)


def _are_full_float32(numbers: list[Decimal]) -> bool:
    """Whether all fit in the 24 bits of a float32, and some need nearly all of those."""
    values = np.array(numbers, dtype=float)
    if not np.isfinite(values).all():
        return False
    mantissas, _ = np.frexp(values)
    return not (mantissas * 2**24 % 1).any() and bool((mantissas * 2**22 % 1).any())
