"""Rivals that move whole groups of sites, chosen by simulated annealing on an estimate of their reach.

The sites are first gathered into a few groups. A *cell* holds the groups that a cluster of Γ shares with a cluster of
the rival. Merging cells costs at least what it costs now. Splitting a cluster saves the more, the farther apart its
cells' means can be brought, and a fold can take one cell's mean as far from another as its groups lie from that cell.
"""

import numpy as np
from scipy.spatial.distance import cdist

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import fast
from kcsearch.kernels.kmeans import local_optima
from kcsearch.partitions import canonical, means
from kcsearch.space.aiming.sites import Sites
from kcsearch.space.layout import Effort

STEPS_PER_CHOICE = 12  # of the annealing, for each way to give one group to one cluster
FIRST_TEMPERATURE = 0.4  # in units of the logarithm of the reach
SHORTFALL_PENALTY = 8.0  # in the same units, for moving none of the points asked for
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
    draws = rng.random((STEPS_PER_CHOICE * len(mass) * min(sites.k, 4), 4))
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
    tables = np.empty((3, k, k))
    between = np.empty((2, count, count))
    value = best_value = -np.inf
    best_reach = 0.0
    for step in range(len(draws)):
        first = int(draws[step, 0] * count)
        second = int(draws[step, 1] * count)
        old_first = rival[first]
        old_second = rival[second]
        if draws[step, 2] < 0.7:
            rival[first] = int(draws[step, 1] * k)
        else:  # one group joins another's cluster and that one leaves, so that no cluster need be empty in between
            rival[first] = old_second
            rival[second] = int((draws[step, 2] - 0.7) / 0.3 * k)
        reach, moved = _estimate(distances, mass, labels, rival, tables, between)
        new = np.log(reach) - SHORTFALL_PENALTY * max(1 - moved / least_moved, 0.0) - 0.3 * (moved < least_moved)
        temperature = FIRST_TEMPERATURE * (1 - step / len(draws))
        if reach > 0 and new >= value + temperature * np.log(draws[step, 3] + 1e-300):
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


@fast
def _estimate(
    distances: Floats, mass: Floats, labels: Labels, rival: Labels, tables: Floats, between: Floats
) -> tuple[float, float]:
    """The reach of a rival, or 0 if it is Γ or lacks a cluster, and a lower bound on the points that it moves."""
    count = len(mass)
    k = tables.shape[1]
    cells = tables[0]
    sizes = tables[1]  # row 0 for Γ, and row 1 for the rival
    nearest = tables[2, 0]
    apart = between[0]
    for i in range(k):
        sizes[0, i] = sizes[1, i] = 0.0
        for j in range(k):
            cells[i, j] = 0.0
    for g in range(count):
        cells[labels[g], rival[g]] += mass[g]
        sizes[0, labels[g]] += mass[g]
        sizes[1, rival[g]] += mass[g]
    moved_by_rows = moved_by_columns = 0.0
    for i in range(k):
        if sizes[1, i] == 0:
            return 0.0, 0.0
        most_in_row = most_in_column = 0.0
        for j in range(k):
            most_in_row = max(most_in_row, cells[i, j])
            most_in_column = max(most_in_column, cells[j, i])
        moved_by_rows += sizes[0, i] - most_in_row
        moved_by_columns += sizes[1, i] - most_in_column
    merging = 0.0
    for g in range(count):
        for h in range(g):
            if rival[g] == rival[h]:  # the cost of the rival's clusters, less that of their cells
                inner = 1 / cells[labels[g], rival[g]] if labels[g] == labels[h] else 0.0
                merging += mass[g] * mass[h] * distances[g, h] * distances[g, h] * (1 / sizes[1, rival[g]] - inner)
    splitting = 0.0
    for i in range(k):
        if moved_by_rows == 0:
            break
        for a in range(k):
            for b in range(k):
                apart[a, b] = 0.0
        for g in range(count):
            if labels[g] == i:
                for b in range(k):
                    nearest[b] = 1e100
                for h in range(count):
                    if labels[h] == i:
                        nearest[rival[h]] = min(nearest[rival[h]], distances[g, h])
                for b in range(k):
                    apart[rival[g], b] += nearest[b] * mass[g] / cells[i, rival[g]]
        for a in range(k):
            for b in range(a):
                if cells[i, a] > 0 and cells[i, b] > 0:
                    length = max(apart[a, b], apart[b, a])
                    splitting += cells[i, a] * cells[i, b] / sizes[0, i] * length * length
    return splitting / max(merging, 1e-6 * splitting + 1e-300), max(moved_by_rows, moved_by_columns)
