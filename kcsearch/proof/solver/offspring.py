"""The moves of the genetic search in `heuristics`: new starts for k-means, made from two local optima.

With many clusters, two good solutions are each better in different places. So a crossover takes one neighbourhood from
the second parent and all the rest from the first.
"""

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.kmeans import Clustering
from kcsearch.proof.solver.distances import squared_distances, squared_offsets

MAX_TOURNAMENT = 6  # a mutation picks each of its two clusters as the fittest of so many, at most


def offspring(Y: Floats, first: Clustering, second: Clustering, random: np.random.Generator) -> Floats:
    """Centres that differ from the first parent's by one random move.

    Parameters
    ----------
    Y
        (n, d) the points.
    first, second
        The parents.
    random
        Chooses the move.

    Returns
    -------
    numpy.ndarray
        (k, d) centres.
    """
    move = random.integers(3)
    if move == 0:
        return _relocate(Y, first, random)
    k = len(first.centers)
    place = first.centers[random.integers(k)]
    size = int(random.integers(1, k // 2 + 1))
    child = first.centers.copy()
    if move == 1:
        child[_nearest(child, place, size)] = second.centers[_nearest(second.centers, place, size)]
        return child
    from scipy.optimize import linear_sum_assignment  # slow to import, and most proofs end before they get here

    # A matching can also carry a centre from afar to a place where the second parent has one more.
    matches = second.centers[linear_sum_assignment(squared_distances(child, second.centers))[1]]
    replaced = _nearest((child + matches) / 2, place, size)
    child[replaced] = matches[replaced]
    return child


def _nearest(centers: Floats, place: Floats, count: int) -> Labels:
    return np.argsort(((centers - place) ** 2).sum(axis=1))[:count]


def _relocate(Y: Floats, parent: Clustering, random: np.random.Generator) -> Floats:
    """Move a centre that is cheap to do without into a cluster that costs much."""
    k = len(parent.centers)
    sizes = np.bincount(parent.labels)
    merging = squared_distances(parent.centers, parent.centers) / (1 / sizes + 1 / sizes[:, None])
    np.fill_diagonal(merging, np.inf)
    costs = np.bincount(parent.labels, squared_offsets(Y, parent.labels, parent.centers))
    givers, takers = random.integers(k, size=(2, min(1 + k // 5, MAX_TOURNAMENT)))
    giver = givers[merging[givers].min(axis=1).argmin()]
    taker = takers[costs[takers].argmax()]
    child = parent.centers.copy()
    child[giver] = Y[random.choice(np.flatnonzero(parent.labels == taker))]
    return child
