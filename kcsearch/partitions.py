"""Facts about partitions, which are arrays of labels from 0."""

from collections.abc import Iterator
from fractions import Fraction
from math import comb

import numpy as np

from kcsearch.arrays import Floats, Integers, Labels
from kcsearch.deadline import PIECE

LIMB_BITS = 21  # an int64 is three limbs, and the products of two limbs over a piece of 2¹⁹ numbers stay under 2⁶¹


def canonical(labels: Labels) -> Labels:
    """The same partition, with clusters numbered in the order of their first points."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def clusters_of(labels: Labels) -> list[Labels]:
    """The rows of each cluster, in the order of the labels."""
    _, sizes = np.unique(labels, return_counts=True)
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(sizes)[:-1])


def means(X: Floats | Integers, labels: Labels, weights: Floats | Labels | None = None, k: int = 0) -> Floats:
    """The mean of each cluster, in floats.

    Parameters
    ----------
    X
        The points, of shape (n, d).
    labels
        The partition.
    weights
        Of the points; 1 by default.
    k
        The least number of rows in the result.

    Returns
    -------
    Floats
        A row for each label, NaN if its cluster is empty. It errs by at most n·EPS times the longest row of X.
    """
    columns = X.T if weights is None else X.T * weights
    sums = [np.bincount(labels, column, k) for column in columns]
    mass = np.bincount(labels, weights, k)
    return np.ascontiguousarray((sums / np.where(mass, mass, np.nan)).T)


def cost(X: Integers, labels: Labels) -> Fraction:
    """The k-means cost of a partition, exactly: the sum of the squared distances to the cluster means.

    Parameters
    ----------
    X
        Integer points of any width, of shape (n, d).
    labels
        The partition.

    Returns
    -------
    Fraction

    Examples
    --------
    >>> cost(np.array([[0], [1], [7]]), np.array([0, 0, 1]))
    Fraction(1, 2)
    """
    sums, sizes, squares = _moments(X, labels)
    norms = (sums * sums).sum(axis=1)
    return Fraction(squares) - sum(Fraction(norm, size) for norm, size in zip(norms, sizes, strict=True) if size)


def cluster_sums(X: Integers, labels: Labels) -> tuple[Integers, Integers]:
    """The exact sum (k, d) and the size (k,) of each cluster, as Python integers."""
    sums, sizes, _ = _moments(X, labels)
    return sums, sizes


def _moments(X: Integers, labels: Labels) -> tuple[Integers, Integers, int]:
    """The sum and the size of each cluster, and the sum of all squares. A piece at a time, so Ctrl-C is seen."""
    sizes = np.bincount(labels)
    sums = np.zeros((len(sizes), X.shape[1]), dtype=object)
    squares = 0
    count = max(1, PIECE // X.shape[1])
    for start in range(0, len(X), count):
        piece = labels[start : start + count]
        present = np.flatnonzero(np.bincount(piece))
        clusters = np.searchsorted(present, piece)
        limbs = list(_limbs(X[start : start + count]))
        for place, limb in limbs:
            part = np.zeros((len(present), X.shape[1]), limb.dtype)
            np.add.at(part, clusters, limb)
            sums[present] += part.astype(object) << place
            for other_place, other in limbs:
                squares += int(limb.ravel() @ other.ravel()) << (place + other_place)
    return sums, sizes.astype(object), squares


def _limbs(X: Integers) -> Iterator[tuple[int, Integers]]:
    """X as a sum of limb << place, where the products of two limbs can be added up without overflow."""
    if X.dtype == object:
        yield 0, X
        return
    X = X.astype(np.int64, copy=False)
    largest = max(int(X.max()), -int(X.min()))
    place = 0
    while X.size * (largest >> place) ** 2 >= 2**62:
        yield place, (X >> place) & (2**LIMB_BITS - 1)
        place += LIMB_BITS
    yield place, X >> place


def overlaps(first: Labels, second: Labels, weights: Labels | None = None) -> Labels:
    """A square table of how many points each cluster of `first` (rows) shares with each of `second` (columns)."""
    k = int(max(first.max(), second.max())) + 1
    table = np.zeros((k, k), dtype=np.int64)
    np.add.at(table, (first, second), 1 if weights is None else weights)
    return table


def matched(first: Labels, second: Labels, weights: Labels | None = None) -> Labels:
    """`second`, with its clusters renamed to agree with `first` on as many points as possible."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and queries never need it

    _, names = linear_sum_assignment(overlaps(second, first, weights), maximize=True)
    return names[second]


def moved(first: Labels, second: Labels, weights: Labels | None = None) -> int:
    """How many points change cluster under the best matching of labels."""
    changed = matched(first, second, weights) != first
    return int(changed.sum() if weights is None else weights[changed].sum())


def adjusted_rand(first: Labels, second: Labels) -> float:
    """The adjusted Rand index of two partitions, as scikit-learn's `adjusted_rand_score` defines it.

    Parameters
    ----------
    first, second
        Labels from 0 for the same points.

    Returns
    -------
    float
        1 if the partitions are equal, and about 0 if they agree on no more pairs of points than chance would.

    Examples
    --------
    >>> adjusted_rand(np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1]))
    -0.5
    """
    cells = first.astype(np.int64) * (int(second.max()) + 1) + second
    in_both = _pairs_together(cells)
    in_first = _pairs_together(first)
    in_second = _pairs_together(second)
    if in_both == in_first == in_second:
        return 1.0
    by_chance = Fraction(in_first * in_second, comb(len(first), 2))
    at_most = Fraction(in_first + in_second, 2)
    return float((in_both - by_chance) / (at_most - by_chance))


def _pairs_together(labels: Labels) -> int:
    _, sizes = np.unique(labels, return_counts=True)
    return int((sizes * (sizes - 1) // 2).sum())
