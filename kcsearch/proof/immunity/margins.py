"""Lower bounds on Q(R) − Q(Γ) for one rival R, under every Γ-transform.

A *cell* holds the points that a cluster of Γ shares with a cluster of R. Pairs from two clusters of Γ can only add to
the difference, and at least what they add now. What the pairs within one cluster of Γ take away has two bounds.

- Each pair by itself: those with a negative coefficient keep their distance, and the others shrink to zero. That gives
  the *margin*. No Euclidean space may hold such distances.
- By the cells' means: no cell's variance grows, and two cells' means end no farther apart than the mean distance
  between their points.
"""

from fractions import Fraction
from itertools import combinations

import numpy as np

from kcsearch.arrays import Floats, Integers, Labels
from kcsearch.partitions import clusters_of, cost
from kcsearch.proof.immunity.pointwise import SUM_ERROR


def margin(X: Integers, labels: Labels, rival: Labels) -> Fraction:
    """The least that Q(rival) − Q(labels) can become if each distance changes by itself, exactly.

    Parameters
    ----------
    X : ndarray of shape (n, d)
        Integers.
    labels, rival : ndarray of shape (n,)

    Returns
    -------
    Fraction
    """
    total = cost(X, rival) - cost(X, labels)
    for cell in clusters_of(labels * len(X) + rival):
        old_size = int((labels == labels[cell[0]]).sum())
        new_size = int((rival == rival[cell[0]]).sum())
        if new_size < old_size:
            pair_sum = len(cell) * cost(X[cell], np.zeros_like(cell))
            total -= (Fraction(1, new_size) - Fraction(1, old_size)) * pair_sum
    return total


def euclidean_margin(squares: Floats, labels: Labels, rival: Labels) -> float:
    """A lower bound on Q(rival) − Q(labels), which takes the better of the two bounds for each cluster of Γ.

    Parameters
    ----------
    squares : ndarray of shape (n, n)
        The squared distances, each with a relative error of a few roundings.
    labels, rival : ndarray of shape (n,)

    Returns
    -------
    float
        It allows for rounding: what is added and what is taken away are each a sum of positive terms.
    """
    new_sizes = np.bincount(rival)[rival]
    joined = (rival[:, None] == rival) & (labels[:, None] != labels)
    added = ((squares * joined).sum(axis=1) / new_sizes).sum() / 2
    taken = 0.0
    for rows in clusters_of(labels):
        cells = [rows[part] for part in clusters_of(rival[rows])]
        by_pairs = 0.0
        by_means = 0.0
        for cell in cells:
            pair_sum = squares[np.ix_(cell, cell)].sum() / 2
            new_size = new_sizes[cell[0]]
            by_pairs += pair_sum * max(new_size - len(rows), 0) / (new_size * len(rows))
            by_means += pair_sum * (new_size - len(cell)) / (new_size * len(cell))
        for first, second in combinations(cells, 2):
            block = squares[np.ix_(first, second)]
            by_pairs += block.sum() / len(rows)
            by_means += np.sqrt(block).sum() ** 2 / (block.size * len(rows))
        taken += min(by_pairs, by_means)
    return float(added * (1 - SUM_ERROR) - taken * (1 + SUM_ERROR))
