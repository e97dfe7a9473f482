"""Quick estimates for a rival that is made of whole groups of sites: how many points it moves, and its reach.

A *cell* holds the groups that a cluster of Γ shares with a cluster of the rival. Merging cells costs at least what it
costs now. Splitting a cluster saves the more, the farther apart its cells' means can be brought. No transform takes
two means farther apart than the earth mover's distance between their cells, and a fold comes close to that.
"""

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import fast, step

MOST_REACH = 1e6  # where cells with the same mean merge
FAR = 1e100  # the distance to an empty cell, whose square is still finite


@fast
def estimate(distances: Floats, mass: Floats, labels: Labels, rival: Labels, k: int) -> tuple[float, float]:
    """The points that a rival moves, and about the greatest reach that a transform can give it.

    Parameters
    ----------
    distances : ndarray of shape (g, g)
        Between the groups.
    mass, labels, rival : ndarray of shape (g,)
        For each group: its points, its cluster in Γ, and its cluster in the rival.
    k

    Returns
    -------
    moved, reach : float
        Both are 0 if the rival is Γ or lacks a cluster.
    """
    cells = np.zeros((k, k))
    old_sizes = np.zeros(k)
    new_sizes = np.zeros(k)
    total = 0.0
    for g in range(len(mass)):
        cells[labels[g], rival[g]] += mass[g]
        old_sizes[labels[g]] += mass[g]
        new_sizes[rival[g]] += mass[g]
        total += mass[g]
    for size in new_sizes:
        if size == 0:
            return 0.0, 0.0
    moved = total - _most_kept(cells)
    if moved == 0:
        return 0.0, 0.0
    splitting = _splitting(distances, mass, labels, rival, cells, old_sizes)
    merging = _merging(distances, mass, labels, rival, cells, new_sizes)
    return moved, splitting / max(merging, splitting / MOST_REACH)


@fast
def _most_kept(cells: Floats) -> float:
    """The greatest sum of cells with one in each row and column, by shortest augmenting paths."""
    k = len(cells)
    row_of = np.full(k + 1, -1)  # each path starts from the extra column k
    previous = np.zeros(k, np.int64)
    row_duals = np.zeros(k)
    column_duals = np.zeros(k + 1)
    slacks = np.zeros(k)
    is_reached = np.zeros(k + 1, np.bool_)
    for new_row in range(k):
        for j in range(k):
            slacks[j] = FAR
            is_reached[j] = False
        column = k
        row_of[column] = new_row
        while row_of[column] >= 0:
            is_reached[column] = True
            row = row_of[column]
            nearest = -1
            for j in range(k):
                if is_reached[j]:
                    continue
                slack = row_duals[row] + column_duals[j] - cells[row, j]
                if slack < slacks[j]:
                    slacks[j] = slack
                    previous[j] = column
                if nearest < 0 or slacks[j] < slacks[nearest]:
                    nearest = j
            least = slacks[nearest]
            for j in range(k + 1):
                if is_reached[j]:
                    row_duals[row_of[j]] -= least
                    column_duals[j] += least
                else:
                    slacks[j] -= least
            column = nearest
        while column < k:
            row_of[column] = row_of[previous[column]]
            column = previous[column]
    kept = 0.0
    for j in range(k):
        kept += cells[row_of[j], j]
    return kept


@step
def _merging(distances: Floats, mass: Floats, labels: Labels, rival: Labels, cells: Floats, sizes: Floats) -> float:
    """The cost of the rival's clusters, of these sizes, less that of their cells."""
    total = 0.0
    for g in range(len(mass)):
        for h in range(g):
            if rival[g] == rival[h]:
                inner = 1 / cells[labels[g], rival[g]] if labels[g] == labels[h] else 0.0
                total += mass[g] * mass[h] * distances[g, h] * distances[g, h] * (1 / sizes[rival[g]] - inner)
    return total


@fast
def _splitting(distances: Floats, mass: Floats, labels: Labels, rival: Labels, cells: Floats, sizes: Floats) -> float:
    """What splitting the clusters of Γ, of these sizes, into cells could save.

    The earth mover's distance from cell a to cell b is taken from below: each group of a goes at least to the nearest
    group of b, and each group of b takes at least the least detour that any group of a would make to reach it.
    """
    count = len(mass)
    k = len(cells)
    nearest = np.full((count, k), FAR)
    detours = np.full((count, k), FAR)
    for g in range(count):
        for h in range(count):
            if labels[g] == labels[h]:
                nearest[g, rival[h]] = min(nearest[g, rival[h]], distances[g, h])
        for h in range(count):
            if labels[g] == labels[h]:
                detours[h, rival[g]] = min(detours[h, rival[g]], distances[g, h] - nearest[g, rival[h]])
    apart = np.zeros((k, k, k))  # by cluster, and the two cells
    for g in range(count):
        share = mass[g] / cells[labels[g], rival[g]]
        for other in range(k):
            apart[labels[g], rival[g], other] += share * nearest[g, other]
            apart[labels[g], other, rival[g]] += share * detours[g, other]
    total = 0.0
    for i in range(k):
        for a in range(k):
            for b in range(a if cells[i, a] else 0):
                length = max(apart[i, a, b], apart[i, b, a])
                total += cells[i, a] * cells[i, b] / sizes[i] * length * length
    return total
