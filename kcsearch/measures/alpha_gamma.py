"""α and γ of a partition, as Daniely, Linial and Saks define them (arXiv 1205.4891).

α is the share of the smallest cluster. γ is the least ratio of a point's mean distance to another cluster to its mean
distance to its own.
"""

from fractions import Fraction
from math import sqrt

import numpy as np

from kcsearch.arrays import Floats, Integers, Labels
from kcsearch.deadline import NEVER, Deadline
from kcsearch.measures.metric import Euclidean, Space
from kcsearch.measures.roots import sign_of_sum
from kcsearch.measures.spacing import distance_error
from kcsearch.partitions import clusters_of
from kcsearch.rounding import EPS


def alpha_gamma(X: Floats | Integers, labels: Labels, deadline: Deadline = NEVER) -> tuple[float, float]:
    """The largest α and γ for which a partition is an (α,γ)-clustering, in O(nd) memory.

    Parameters
    ----------
    X
        The points, of shape (n, d).
    labels
        The partition.
    deadline
        Raises `OutOfTime` if it passes first.

    Returns
    -------
    alpha, gamma : float
        γ is `math.inf` when nothing bounds it: there is one cluster, or every cluster sits on one spot.
    """
    return alpha_gamma_in(Euclidean(np.asarray(X), deadline), np.asarray(labels))


def alpha_gamma_in(space: Space, labels: Labels) -> tuple[float, float]:
    """`alpha_gamma` in any metric space."""
    own, other = _mean_distances(space, labels)
    smallest = min(map(len, clusters_of(labels)))
    return smallest / space.n, float(ratio(other, own).min())


def compare_gamma(X: Integers, labels: Labels, value: Fraction) -> int:
    """Compare the γ of a partition with a number, exactly.

    Parameters
    ----------
    X
        Integer points, of shape (n, d).
    labels
        The partition.
    value
        At least 0.

    Returns
    -------
    int
        The sign of γ − `value`.
    """
    clusters = clusters_of(labels)
    if len(clusters) == 1:
        return 1
    own, other = _mean_distances(Euclidean(X), labels)
    error = mean_distance_error(*X.shape)
    # Floats clear most points. The factor leaves room for the rounding of this test itself.
    is_clear = other - 2 * error > float(value) * (own + 2 * error)
    least = 1
    for row in sorted(np.flatnonzero(~is_clear).tolist(), key=lambda row: other[row] - float(value) * own[row]):
        least = min(least, _compare_point(X, clusters, row, value))
        if least < 0:
            break
    return least


def mean_distance_error(n: int, d: int) -> float:
    """How far `Euclidean.mean_to` can be from the truth: adding n distances of at most √d loses a relative n·EPS/2."""
    return distance_error(d) + n * sqrt(d) * EPS


def _compare_point(X: Integers, clusters: list[Labels], row: int, value: Fraction) -> int:
    """The least sign of Δ(x, other cluster) − value·Δ(x, own cluster) for one point x."""
    differences = (X - X[row]).astype(object)
    squares = (differences * differences).sum(axis=1)
    own = next(members for members in clusters if row in members)
    if not squares[own].any():
        return 1  # this point puts no bound on γ
    signs = []
    for other in clusters:
        if other is not own:
            far = [(value.denominator * len(own), square) for square in squares[other]]
            near = [(-value.numerator * len(other), square) for square in squares[own]]
            signs.append(sign_of_sum(far + near))
    return min(signs)


def _mean_distances(space: Space, labels: Labels) -> tuple[Floats, Floats]:
    """For each point, its mean distance to its own cluster, and the least one to another."""
    own = np.zeros(space.n)
    other = np.full(space.n, np.inf)
    for members in clusters_of(labels):
        means = space.mean_to(members)
        own[members] = means[members]
        means[members] = np.inf
        np.minimum(other, means, out=other)
    return own, other


def ratio(far: Floats, near: Floats) -> Floats:
    """The largest γ with far ≥ γ·near."""
    return np.divide(far, near, out=np.full(np.shape(far), np.inf), where=near > 0)
