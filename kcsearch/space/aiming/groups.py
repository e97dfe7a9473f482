"""Rivals that move whole groups of sites, chosen by simulated annealing on an estimate of their reach.

The sites are first gathered into a few groups. A *cell* holds the groups that a cluster of Γ shares with a cluster of
the rival. Merging cells costs at least what it costs now. Splitting a cluster saves the more, the farther apart its
cells' means can be brought, and a fold can take one cell's mean as far from another as its groups lie from that cell.
"""

import numpy as np
from scipy.spatial.distance import cdist

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import fast, step
from kcsearch.kernels.kmeans import local_optima
from kcsearch.partitions import canonical, means
from kcsearch.space.aiming.sites import Sites
from kcsearch.space.layout import Effort

STEPS_PER_CHOICE = 14  # of the annealing, for each way to give one group to one cluster
FIRST_TEMPERATURE = 0.4  # in units of the logarithm of the reach
COOLING = 4.0  # it falls by e to this power, to where a reach that is 1% lower is seldom taken
SHORTFALL_PENALTY = 8.0  # in the same units, for moving none of the points asked for
MISS_PENALTY = 0.3  # for moving any fewer
MOST_REACH = 1e6  # where cells with the same mean merge
FAR = 1e100  # the distance to an empty cell, whose square is still finite
MOST_GROUPS = 40


def draw_groups(sites: Sites, singles: Labels, rng: np.random.Generator) -> Labels:
    """The group of each site: a clustering of the heaps, of random fineness, in which those of `singles` stay alone."""
    places = means(sites.points, sites.heaps)
    count = int(rng.integers(sites.k + 1, min(MOST_GROUPS, 4 * sites.k + 8) + 1))
    of_heap = np.arange(len(places))
    if count < len(places):
        of_heap = local_optima(places, count, restarts=1, seed=int(rng.integers(2**31)))[1][0]
    of_heap[sites.heaps[singles]] = -1 - sites.heaps[singles]
    return canonical(of_heap[sites.heaps] * sites.k + sites.labels)


def draw_rival(
    sites: Sites, groups: Labels, least_moved: int, rng: np.random.Generator, effort: Effort
) -> tuple[Labels, float]:
    """A rival of whole groups that tries to move so many points, and the estimate of its reach."""
    mass = np.bincount(groups, sites.weights).astype(float)
    centres = means(sites.points, groups, sites.weights)
    labels = np.zeros(len(mass), np.int64)
    labels[groups] = sites.labels
    draws = rng.random((STEPS_PER_CHOICE * len(mass) * min(sites.k, 8), 4))
    effort.work += 300 + sites.points.size / 5 + len(draws) * len(mass) ** 2 / 1000
    rival = labels.copy()
    reach = _anneal(cdist(centres, centres), mass, labels, sites.k, float(least_moved), draws, rival)
    return rival[groups], reach


@fast
def _anneal(
    distances: Floats, mass: Floats, labels: Labels, k: int, least_moved: float, draws: Floats, best: Labels
) -> float:
    """Writes the best rival met into `best`, which starts as Γ, and returns its reach."""
    count = len(mass)
    rival = np.empty(count, np.int64)
    for g in range(count):
        rival[g] = best[g]
    cells = np.empty((k, k))
    sizes = np.empty((2, k))
    apart = np.empty((k + 1, k))
    value = best_value = -np.inf
    best_reach = 0.0
    for turn in range(len(draws)):
        first = int(draws[turn, 0] * count)
        second = int(draws[turn, 1] * count)
        old_first = rival[first]
        old_second = rival[second]
        # A group goes to any cluster, or it takes the place of another, which goes to the first one's or to any.
        kind, any_cluster = divmod(int(draws[turn, 2] * 4 * k), k)
        if kind < 2:
            rival[first] = any_cluster
        else:
            rival[first] = old_second
            rival[second] = old_first if kind == 2 else any_cluster
        moved = _count(mass, labels, rival, cells, sizes)
        reach = 0.0
        if moved > 0:
            splitting = _splitting(distances, mass, labels, rival, cells, sizes, apart)
            reach = splitting / max(_merging(distances, mass, labels, rival, cells, sizes), splitting / MOST_REACH)
        new = (
            np.log(reach) - SHORTFALL_PENALTY * max(1 - moved / least_moved, 0.0) - MISS_PENALTY * (moved < least_moved)
        )
        temperature = FIRST_TEMPERATURE * np.exp(-COOLING * turn / len(draws))
        if reach > 0 and new >= value + temperature * np.log(1 - draws[turn, 3]):
            value = new
        else:
            rival[second] = old_second
            rival[first] = old_first
        if value > best_value:
            best_value = value
            best_reach = reach
            for g in range(count):
                best[g] = rival[g]
    return best_reach


@step
def _count(mass: Floats, labels: Labels, rival: Labels, cells: Floats, sizes: Floats) -> float:
    """Fill in the sizes of the cells, and of the clusters of Γ and of the rival, which are the two rows of `sizes`.

    Returns a lower bound on the points that move, since each cluster keeps at most its largest cell. It is 0 if the
    rival lacks a cluster.
    """
    k = len(cells)
    for i in range(k):
        sizes[0, i] = sizes[1, i] = 0.0
        for j in range(k):
            cells[i, j] = 0.0
    for g in range(len(mass)):
        cells[labels[g], rival[g]] += mass[g]
        sizes[0, labels[g]] += mass[g]
        sizes[1, rival[g]] += mass[g]
    leaving = arriving = 0.0
    for i in range(k):
        if sizes[1, i] == 0:
            return 0.0
        most_in_row = most_in_column = 0.0
        for j in range(k):
            most_in_row = max(most_in_row, cells[i, j])
            most_in_column = max(most_in_column, cells[j, i])
        leaving += sizes[0, i] - most_in_row
        arriving += sizes[1, i] - most_in_column
    return max(leaving, arriving)


@step
def _merging(distances: Floats, mass: Floats, labels: Labels, rival: Labels, cells: Floats, sizes: Floats) -> float:
    """The cost of the rival's clusters, less that of their cells."""
    total = 0.0
    for g in range(len(mass)):
        for h in range(g):
            if rival[g] == rival[h]:
                inner = 1 / cells[labels[g], rival[g]] if labels[g] == labels[h] else 0.0
                total += mass[g] * mass[h] * distances[g, h] * distances[g, h] * (1 / sizes[1, rival[g]] - inner)
    return total


@step
def _splitting(
    distances: Floats, mass: Floats, labels: Labels, rival: Labels, cells: Floats, sizes: Floats, apart: Floats
) -> float:
    """What splitting the clusters of Γ into cells could save. `apart` is scratch, of shape (k + 1, k)."""
    k = len(cells)
    nearest = apart[k]
    total = 0.0
    for i in range(k):
        is_split = False
        for a in range(k):
            is_split |= 0 < cells[i, a] < sizes[0, i]
        if not is_split:
            continue
        for a in range(k):
            for b in range(k):
                apart[a, b] = 0.0  # it becomes the mean distance from the groups of cell a to cell b
        for g in range(len(mass)):
            if labels[g] != i:
                continue
            for b in range(k):
                nearest[b] = FAR
            for h in range(len(mass)):
                if labels[h] == i:
                    nearest[rival[h]] = min(nearest[rival[h]], distances[g, h])
            for b in range(k):
                apart[rival[g], b] += nearest[b] * mass[g] / cells[i, rival[g]]
        for a in range(k):
            for b in range(a):
                length = max(apart[a, b], apart[b, a])
                total += cells[i, a] * cells[i, b] / sizes[0, i] * length * length
    return total
