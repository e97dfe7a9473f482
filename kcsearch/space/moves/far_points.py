"""Far points: single points so far out that each keeps a centre to itself, before and after.

Adding one turns a violation of n points and k clusters into one of n + 1 and k + 1 in which the same points move. So
refinement works on the *core* of a pair, which is the rest, and far points fill up to the k that was asked for.
"""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
from scipy.spatial.distance import cdist

from kcsearch.arrays import Floats
from kcsearch.space.layout import Candidate
from kcsearch.space.moves.plant import Plant
from kcsearch.space.rivals import cost

ROOM = 1.1  # times the least distance that is safe, so that snapping cannot undo it
SPARE = 1.02  # after, they lie farther out than they must, or snapping would push the core away from them
LATTICE_AXES = 3  # more would bring the farthest of 14 points no nearer
LATTICE_REACH = {1: 40, 2: 6, 3: 3}  # steps each way, by the number of axes: enough for 16 points around any core


def core(plant: Plant) -> Plant:
    """The plant without the single points that are alone in both partitions, as long as two clusters remain."""
    alone = np.ones(len(plant.weights), bool)
    for partition in (plant.labels, plant.rival):
        alone &= np.bincount(partition, plant.weights)[partition] == 1
    dropped = np.flatnonzero(alone)[: plant.k - 2]
    return plant.select(np.delete(np.arange(len(alone)), dropped)) if len(dropped) else plant


def with_far_points(candidate: Candidate, k: int, d: int) -> Candidate:
    """The candidate with as many far points, in the first d dimensions, as bring it to k clusters."""
    clusters = np.arange(int(candidate.labels.max()) + 1, k)
    if not len(clusters):
        return candidate
    weights = candidate.weights
    before = candidate.before - np.average(candidate.before, axis=0, weights=weights)
    after = candidate.after - np.average(candidate.after, axis=0, weights=weights)
    # A cluster that holds two points at distance D costs at least D²/2, which must exceed the runner-up's whole cost.
    runner_up = cost(before, weights, candidate.labels) * (1 + np.clip(candidate.gap, 0, 1))
    far = _places(before, d, ROOM * np.sqrt(2 * runner_up), len(clusters))
    return replace(
        candidate,
        before=np.vstack([before, far]),
        after=np.vstack([after, far * SPARE * outward_stretch(far, before, after)]),
        weights=np.append(weights, np.ones_like(clusters)),
        labels=np.append(candidate.labels, clusters),
        rival=np.append(candidate.rival, clusters),
    )


def _places(sites: Floats, d: int, distance: float, count: int) -> Floats:
    """The innermost points of a lattice that are `distance` from each other and from all the sites.

    The less room they take, the more digits the integer grid has left for the core.
    """
    axes = min(d, LATTICE_AXES)
    lattice = np.pad(_lattice(axes), ((0, 0), (0, sites.shape[1] - axes)))
    while True:
        places = lattice * distance
        free = places[cdist(places, sites).min(axis=1) >= distance]
        if len(free) >= count:
            return free[:count]
        distance *= 2


@cache
def _lattice(axes: int) -> Floats:
    """The points of whole coordinates around the origin, nearest first."""
    steps = range(-LATTICE_REACH[axes], LATTICE_REACH[axes] + 1)
    points = np.array(list(product(steps, repeat=axes)), float)
    return points[np.argsort((points**2).sum(axis=1), kind="stable")][1:]


def outward_stretch(far: Floats, before: Floats, after: Floats) -> float:
    """A factor s ≥ 1 for which no far point f is nearer to a site after than before: |s·f − y| ≥ |f − x|."""
    length = (far**2).sum(axis=1)[:, None]
    along = far @ after.T
    discriminant = along**2 - length * ((after**2).sum(axis=1) - cdist(far, before, "sqeuclidean"))
    larger_root = (along + np.sqrt(discriminant.clip(0))) / length
    return max(1.0, float(larger_root.max()))
