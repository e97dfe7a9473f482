"""Facts about partitions, which are arrays of labels from 0."""

from fractions import Fraction
from math import comb

import numpy as np

from kcsearch.arrays import Floats, Integers, Labels


def canonical(labels: Labels) -> Labels:
    """The same partition, with clusters numbered in the order of their first points."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def clusters_of(labels: Labels) -> list[Labels]:
    """The rows of each cluster, in the order of the labels."""
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.unique(labels, return_counts=True)[1])[:-1])


def means(X: Floats | Integers, labels: Labels, weights: Floats | Labels | None = None, k: int = 0) -> Floats:
    """The mean of each cluster, and NaN for an empty one below k. It errs by at most n·EPS times the longest row."""
    sums = [np.bincount(labels, column, k) for column in (X.T if weights is None else X.T * weights)]
    mass = np.bincount(labels, weights, k)
    return np.ascontiguousarray((sums / np.where(mass, mass, np.nan)).T)


def cost(X: Integers, labels: Labels) -> Fraction:
    """The exact sum of squared distances to the cluster means."""
    X = X - X.min(axis=0)
    if X.size * int(X.max()) ** 2 >= 2**63:
        X = X.astype(object)
    sizes = np.bincount(labels)
    sizes = sizes[sizes > 0]
    sums = np.add.reduceat(X[np.argsort(labels, kind="stable")], np.cumsum(sizes) - sizes).astype(object)
    return Fraction(int((X * X).sum())) - sum(map(Fraction, (sums * sums).sum(axis=1), sizes.tolist()))


def overlaps(first: Labels, second: Labels, weights: Labels | None = None) -> Labels:
    """How many points each cluster of `first` (rows) shares with each of `second` (columns)."""
    table = np.zeros((int(max(first.max(), second.max())) + 1,) * 2, dtype=np.int64)
    np.add.at(table, (first, second), 1 if weights is None else weights)
    return table


def matched(first: Labels, second: Labels, weights: Labels | None = None) -> Labels:
    """`second`, with its clusters renamed to agree with `first` on as many points as possible."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and queries never need it

    return linear_sum_assignment(overlaps(second, first, weights), maximize=True)[1][second]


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
