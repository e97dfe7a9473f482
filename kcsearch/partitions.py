"""Facts about partitions, which are arrays of labels from 0."""

from fractions import Fraction
from math import comb

import numpy as np

from kcsearch.arrays import Floats, Integers, Labels, Whole, exact_square_sum, exact_sums, magnitude

MOST_FOR_A_TABLE = 500  # clusters; beyond, a table of all pairs of them is nearly empty, and slow to match


def canonical(labels: Labels) -> Labels:
    """The same partition, with clusters numbered in the order of their first points."""
    labels = np.asarray(labels)
    n = len(labels)
    if labels.dtype.kind != "i" or not 0 <= labels.min(initial=0) <= labels.max(initial=0) <= n:
        _, labels = np.unique(labels, return_inverse=True)
    first = np.full(labels.max(initial=0) + 1, n)
    np.minimum.at(first, labels, np.arange(n))
    return first.argsort().argsort()[labels]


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


def cost(X: Whole, labels: Labels) -> Fraction:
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
    sizes = np.bincount(labels)
    if X.dtype == np.int64 and X.size * magnitude(X) ** 2 < 2**63:  # nothing overflows
        sums = np.zeros((len(sizes), X.shape[1]), np.int64)
        np.add.at(sums, labels, X)
        squares = int(np.vdot(X, X))
    else:
        sums = exact_sums(X, labels, len(sizes))
        squares = exact_square_sum(X)
    norms = (sums.astype(object) ** 2).sum(axis=1)
    shifts = [Fraction(norm, size) for norm, size in zip(norms, sizes.tolist(), strict=True) if size]
    return Fraction(squares) - sum(shifts)


def overlaps(first: Labels, second: Labels, weights: Labels | None = None) -> Labels:
    """A square table of how many points each cluster of `first` (rows) shares with each of `second` (columns)."""
    k = int(max(first.max(), second.max())) + 1
    table = np.zeros((k, k), dtype=np.int64)
    np.add.at(table, (first, second), 1 if weights is None else weights)
    return table


def matched(first: Labels, second: Labels, weights: Labels | None = None) -> Labels:
    """`second`, with its clusters renamed to agree with `first` on as many points as possible."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and queries never need it

    k = int(max(first.max(), second.max())) + 1
    if k > MOST_FOR_A_TABLE:
        return _sparse_matching(first, second, weights, k)[second]
    _, names = linear_sum_assignment(overlaps(second, first, weights), maximize=True)
    return names[second]


def _sparse_matching(first: Labels, second: Labels, weights: Labels | None, k: int) -> Labels:
    """The new name of each cluster of `second`, from only those pairs of clusters that share points."""
    from scipy import sparse
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    shared = sparse.csr_array((np.ones(len(first)) if weights is None else weights, (second, first)), shape=(k, k))
    # Every cluster must be matched, so each gets a spare column. An edge cannot weigh 0, so all get 1 more.
    shared.data += 1
    _, names = min_weight_full_bipartite_matching(sparse.hstack([shared, sparse.eye_array(k)]), maximize=True)
    names[names >= k] = np.setdiff1d(np.arange(k), names)
    return names.astype(np.int64)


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
    is_dense = labels.max() <= len(labels)
    sizes = np.bincount(labels) if is_dense else np.unique(labels, return_counts=True)[1]
    return int((sizes * (sizes - 1) // 2).sum())
