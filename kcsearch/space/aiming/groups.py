"""Rivals that move whole groups of sites, chosen by simulated annealing on an estimate of their reach."""

import numpy as np
from scipy.spatial.distance import cdist

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import fast
from kcsearch.kernels.kmeans import local_optima
from kcsearch.partitions import canonical, means
from kcsearch.space.aiming.estimates import estimate
from kcsearch.space.aiming.sites import Sites
from kcsearch.space.layout import Effort

STEPS_PER_CHOICE = 14  # of the annealing, for each way to give one group to one cluster
FIRST_TEMPERATURE = 0.4  # in units of the logarithm of the reach
COOLING = 4.0  # it falls by e to this power, to where a reach that is 1% lower is seldom taken
SHORTFALL_PENALTY = 8.0  # in the same units, for moving none of the points asked for
MISS_PENALTY = 0.3  # for moving any fewer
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
        moved, reach = estimate(distances, mass, labels, rival, k)
        new = np.log(reach) - SHORTFALL_PENALTY * max(1 - moved / least_moved, 0.0)
        new -= MISS_PENALTY * (moved < least_moved)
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
