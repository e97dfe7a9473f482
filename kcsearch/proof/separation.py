"""The gap conditions of Theorems 9 and 10, decided exactly.

They are from Kłopotek and Kłopotek, "Issues in clustering algorithm consistency in fixed dimensional spaces" (2021).
The ball gap of two clusters is the distance between the least balls about their centroids that hold them.
"""

import math
from decimal import Decimal
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from kcsearch.arrays import Integers, magnitude
from kcsearch.partitions import clusters_of
from kcsearch.points import Columns, PointsLike, read_labels, read_points


class Separation(NamedTuple):
    """How the ball gaps of a partition compare with those that the theorems ask for.

    Attributes
    ----------
    theorem_9 : bool
        Every ball gap is at least `required`, so the partition is optimal.
    theorem_10 : bool
        Every one is at least `required` plus its two radii, so it stays optimal under every Γ-transform.
    share_9, share_10 : float
        The least ball gap as a share of what the theorem asks; negative where balls overlap.
    gap : float
        The least ball gap, in the points' units.
    required : float
        The least g that meets the paper's conditions (6) and (7).
    """

    theorem_9: bool
    theorem_10: bool
    share_9: float
    share_10: float
    gap: float
    required: float


class _Ball(NamedTuple):
    size: int
    total: Integers  # size × the centroid, as Python ints
    squared_radius: Fraction


def separation(points: PointsLike, labels: PointsLike, *, columns: Columns = None) -> Separation:
    """Compare the gaps between the clusters of a partition with those of Theorems 9 and 10.

    Parameters
    ----------
    points
        A file, an array or a data frame.
    labels
        The partition.
    columns
        The columns that hold the coordinates, as for `read_points`.

    Returns
    -------
    Separation
        Its fields `theorem_9` and `theorem_10` are decided exactly.

    Examples
    --------
    >>> import kcsearch
    >>> found = kcsearch.separation([0, 2, 9, 11], labels=[0, 0, 1, 1])
    >>> found.gap, found.theorem_9, found.theorem_10
    (7.0, True, False)
    """
    data = read_points(points, columns)
    clusters = clusters_of(read_labels(labels, len(data.integers)))
    balls = [_ball(data.integers[rows]) for rows in clusters]
    if len(balls) == 1:
        return Separation(True, True, math.inf, math.inf, math.inf, 0.0)
    squared_required = _squared_required(balls)
    required = _root(squared_required)

    theorem_9 = theorem_10 = True
    least_gap = Decimal("inf")
    share_10 = math.inf
    for p, q in combinations(balls, 2):
        centres = _squared_distance(p, q)
        theorem_9 = theorem_9 and _spans(centres, squared_required, p.squared_radius, q.squared_radius)
        theorem_10 = theorem_10 and _spans(centres, squared_required, 4 * p.squared_radius, 4 * q.squared_radius)
        radii = _root(p.squared_radius) + _root(q.squared_radius)
        ball_gap = _root(centres) - radii
        least_gap = min(least_gap, ball_gap)
        share_10 = min(share_10, _share(ball_gap, required + radii))
    unit = _root(data.scale**2)
    return Separation(
        theorem_9=theorem_9,
        theorem_10=theorem_10,
        share_9=_share(least_gap, required),
        share_10=share_10,
        gap=float(least_gap * unit),
        required=float(required * unit),
    )


def _ball(X: Integers) -> _Ball:
    n, d = X.shape
    offsets = X - X[0]
    if n * d * (2 * magnitude(offsets)) ** 2 >= 2**63:
        offsets = offsets.astype(object)
    total = offsets.sum(axis=0)
    # |x − total/n|² = (n·x − 2·total)·x / n + |total|² / n²
    farthest = int(((n * offsets - 2 * total) * offsets).sum(axis=1).max())
    total = total.astype(object)
    return _Ball(n, total + n * X[0].astype(object), Fraction(n * farthest + total @ total, n * n))


def _squared_distance(p: _Ball, q: _Ball) -> Fraction:
    difference = p.total * q.size - q.total * p.size
    return Fraction(difference @ difference, (p.size * q.size) ** 2)


def _squared_required(balls: list[_Ball]) -> Fraction:
    """g², by conditions (6) and (7). The two smallest clusters ask the most of (6)."""
    sizes = sorted(ball.size for ball in balls)
    k = len(sizes)
    n = sum(sizes)
    smallest, second = sizes[:2]
    scatter = sum(ball.size * ball.squared_radius for ball in balls)
    sixth = Fraction(k * k * (smallest + second + n), smallest * second) * scatter
    seventh = max(ball.squared_radius for ball in balls) * k * (sizes[-1] + n) / smallest
    return max(sixth, seventh)


def _spans(a: Fraction, b: Fraction, c: Fraction, e: Fraction) -> bool:
    """Whether a > 0 and √a − √b ≥ √c + √e, by squaring three times."""
    t = a + b - c - e  # must reach 2√(ab) + 2√(ce)
    s = t * t - 4 * a * b - 4 * c * e  # must reach 8√(abce)
    return a > 0 and a >= b and t >= 0 and s >= 0 and s * s >= 64 * a * b * c * e


def _root(value: Fraction) -> Decimal:
    return (Decimal(value.numerator) / value.denominator).sqrt()  # squares may be beyond the range of floats


def _share(ball_gap: Decimal, required: Decimal) -> float:
    if required:
        return float(ball_gap / required)
    return math.inf if ball_gap else 0.0
