"""The gap conditions of Theorems 9 and 10 of Kłopotek and Kłopotek, decided exactly."""

import math
from decimal import Decimal
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from kcsearch.arrays import Integers
from kcsearch.partitions import clusters_of
from kcsearch.points import Columns, PointsLike, read_labels, read_points


class Separation(NamedTuple):
    """The gap of two clusters is the distance between the least balls about their centroids that hold them."""

    theorem_9: bool  # every gap is at least `required`: the partition is optimal
    theorem_10: bool  # every gap is at least `required` plus its two radii: it stays so under every Γ-transform
    share_9: float  # the least gap as a share of what the theorem asks; negative where balls overlap
    share_10: float
    gap: float  # the least, in the points' units
    required: float  # the least g that meets the paper's conditions (6) and (7)


class Ball(NamedTuple):
    size: int
    total: Integers  # size × the centroid, as Python ints
    radius: Fraction  # squared


def separation(points: PointsLike, labels: PointsLike, *, columns: Columns = None) -> Separation:
    """How the gaps between the clusters compare with those of Theorems 9 and 10. The two verdicts are exact."""
    data = read_points(points, columns)
    balls = [_ball(data.integers[rows]) for rows in clusters_of(read_labels(labels, len(data.integers)))]
    if len(balls) == 1:
        return Separation(True, True, math.inf, math.inf, math.inf, 0.0)
    g = _required(balls)
    pairs = [(_squared_distance(p, q), p.radius, q.radius) for p, q in combinations(balls, 2)]
    lengths = [(_root(centres) - _root(p) - _root(q), _root(p) + _root(q)) for centres, p, q in pairs]
    gap, required, unit = min(lengths)[0], _root(g), _root(data.scale**2)
    return Separation(
        theorem_9=all(_spans(centres, g, p, q) for centres, p, q in pairs),
        theorem_10=all(_spans(centres, g, 4 * p, 4 * q) for centres, p, q in pairs),
        share_9=_share(gap, required),
        share_10=min(_share(between, required + radii) for between, radii in lengths),
        gap=float(gap * unit),
        required=float(required * unit),
    )


def _ball(X: Integers) -> Ball:
    n, offsets = len(X), X - X[0]
    if X.shape[1] * (2 * int(abs(offsets).max())) ** 2 * n >= 2**63:
        offsets = offsets.astype(object)
    total = offsets.sum(axis=0)
    # |x − total/n|² = (n·x − 2·total)·x / n + |total|² / n²
    farthest, total = int(((n * offsets - 2 * total) * offsets).sum(axis=1).max()), total.astype(object)
    return Ball(n, total + n * X[0].astype(object), Fraction(n * farthest + total @ total, n * n))


def _squared_distance(p: Ball, q: Ball) -> Fraction:
    difference = p.total * q.size - q.total * p.size
    return Fraction(difference @ difference, (p.size * q.size) ** 2)


def _required(balls: list[Ball]) -> Fraction:
    """g², by conditions (6) and (7). The two smallest clusters ask the most of (6)."""
    sizes = sorted(ball.size for ball in balls)
    k, n, (p, q) = len(balls), sum(sizes), sizes[:2]
    sixth = Fraction(k * k * (p + q + n), p * q) * sum(ball.size * ball.radius for ball in balls)
    return max(sixth, max(ball.radius for ball in balls) * k * (sizes[-1] + n) / p)


def _spans(a: Fraction, b: Fraction, c: Fraction, e: Fraction) -> bool:
    """Whether a > 0 and √a − √b ≥ √c + √e, by squaring three times."""
    t = a + b - c - e  # must reach 2√(ab) + 2√(ce)
    s = t * t - 4 * a * b - 4 * c * e  # must reach 8√(abce)
    return a > 0 and a >= b and t >= 0 and s >= 0 and s * s >= 64 * a * b * c * e


def _root(value: Fraction) -> Decimal:
    return (Decimal(value.numerator) / value.denominator).sqrt()  # squares may be beyond the range of floats


def _share(gap: Decimal, required: Decimal) -> float:
    return float(gap / required) if required else math.inf if gap else 0.0
