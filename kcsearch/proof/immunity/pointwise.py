"""Immunity of well-separated clusters, in O(nkd).

For a point x of cluster i, let w(x) be its mean squared distance to its own cluster, and g(x) the least of
d²(x, y) − vᵢ − vⱼ over the points y of the other clusters j, where v is a cluster's variance. Γ is immune if
g(x) > 2·w(x) for every point, and if the sum of g(x)/2 over each cluster exceeds its cost plus that of any other.
docs/own-data.md has the proof. Floats bound w and v from above, and the distances from below.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Integers, Labels
from kcsearch.limits import MAX_POINTS
from kcsearch.rounding import EPS, TINY, unit_floats

# Relative. A sum of n floats of one sign errs by under n·EPS/2; the factor leaves room for the terms' own errors.
SUM_ERROR = 4 * MAX_POINTS * EPS
# Relative. A centroid is a mean of n offsets from one point, each under twice the radius, which is at most √(n·v).
# So it errs by under 2·n^1.5·EPS·√v, and that changes a mean squared distance by under twice this share.
CENTROID_ERROR = 4 * MAX_POINTS**1.5 * EPS + SUM_ERROR


class Spread(NamedTuple):
    """Of one cluster, with upper bounds that hold for its exact points."""

    centre: Floats  # (d,), near the centroid
    variance: float  # v
    mean_squares: Floats  # w, for each point


def length_error(d: int) -> float:
    """Above the absolute error of a length, or of the difference of two projections, of points in the unit cube.

    Each is a sum of d products, of vectors no longer than √d, whose entries were rounded a few times before.
    """
    return 4 * (d + 8) * math.sqrt(d) * EPS + math.sqrt(TINY)


def spread(Y: Floats) -> Spread:
    """Bound the spread of a cluster, given its points in the unit cube, each rounded once."""
    centre = Y[0] + (Y - Y[0]).mean(axis=0)
    squares = (np.linalg.norm(Y - centre, axis=1) + length_error(Y.shape[1])) ** 2
    variance = squares.mean() * (1 + CENTROID_ERROR)
    return Spread(centre, variance, squares * (1 + CENTROID_ERROR) + variance)


def least_distances(parts: list[Floats], centres: Floats) -> Iterator[Floats]:
    """For each cluster, an (nᵢ, k) array of lower bounds on the distance from each point to each other cluster.

    A distance is at least its projection on the line between the two centres.
    """
    error = length_error(centres.shape[1])

    def projections(i: int) -> Floats:
        # Cluster j uses exactly the opposite direction towards i, and no direction is longer than 1.
        directions = centres - centres[i]
        return parts[i] @ (directions / (np.linalg.norm(directions, axis=1)[:, None] + error)).T

    reach = np.array([projections(i).max(axis=0) for i in range(len(parts))])
    for i in range(len(parts)):  # one at a time, since all together are n × k numbers
        yield np.maximum(-reach[:, i] - projections(i) - error, 0)


def holds_pointwise(X: Integers, clusters: list[Labels]) -> bool:
    """Whether both conditions hold. They follow from the gap of Theorem 10, and even from that of Theorem 9."""
    Y = unit_floats(X)
    parts = [Y[rows] for rows in clusters]
    spreads = [spread(part) for part in parts]
    variances = np.array([own.variance for own in spreads])
    costs = variances * [len(part) for part in parts]
    centres = np.array([own.centre for own in spreads])
    for i, apart in enumerate(least_distances(parts, centres)):
        others = np.arange(len(parts)) != i
        gains = (apart**2 * (1 - SUM_ERROR) - variances)[:, others].min(axis=1) - variances[i]
        if not (gains > 2 * spreads[i].mean_squares).all():
            return False
        if not gains.sum() / 2 > (costs[i] + costs[others].max()) * (1 + SUM_ERROR):
            return False
    return True
