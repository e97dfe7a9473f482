"""One attempt to make a rival the optimum after, with every site free."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.kmeans import local_optima
from kcsearch.partitions import canonical, matched, means
from kcsearch.rounding import EPS, TINY
from kcsearch.space.aiming.extension import MOST_EXTENDED, STRETCH, draw_sample, extend
from kcsearch.space.aiming.sites import Sites
from kcsearch.space.layout import Effort
from kcsearch.space.optimizer.problem import AFTER
from kcsearch.space.optimizer.rounds import Optimizer
from kcsearch.space.placement import Placement, enforce
from kcsearch.space.rivals import cost, optima

# Under soft penalties the sites find a new shape. Stiff ones keep the start's, which a close packing needs.
SOFT = (0.5, 2.0, 6.0, 20.0, 80.0)
STIFF = (6.0, 12.0, 20.0, 40.0, 120.0)
STIFF_SITES = 40  # up to so many, half the attempts are stiff. With more sites they converge slowly, and are rarer.
LEAST_REACHES = (0.8, 0.9, 0.95, 0.98, 0.99)  # after each penalty, or the attempt is given up
POLISHING = (300.0, 1e3, 1e4, 1e5)  # the penalties that settle a close call
CLOSE = 0.03  # a reach within this of 1 is such a call
TOLERANCE = 1e-8  # as a share of Γ's cost, of which one row's margin is very little
STEPS = 50  # for each penalty
# Times that the optimizer is told of a partition which beats the rival. One that splits a cluster into several pieces
# competes with each partition that makes only some of those splits.
MOST_CUTS = 16
FEW_GIVES = (0.0, 1e-3)  # the shares by which clusters shrink to become a Γ-transform, tried in turn
MANY_GIVES = (1.1 * STRETCH, 3 * STRETCH)
FEW_HEAPS = 0.8  # as a share of the sites. With more, restarts on the heaps would repeat those on the sites.
ROOM = 0.25  # as a share of the clusters' radius


class Shot(NamedTuple):
    """A Γ-transform of the sites in floats, with what the restarts say of it."""

    after: Floats
    rival: Labels  # the best partition after, or the one aimed at if that is still Γ
    reach: float  # of that rival
    drop: float  # 1 − its cost / Γ's
    moved: Labels  # the sites that change cluster


def shoot(
    sites: Sites, rival: Labels, start: Floats, rng: np.random.Generator, effort: Effort, to_the_end: bool = False
) -> Iterator[Shot]:
    """Move the sites in favour of a rival. If another partition wins instead, yield that, forbid it, and go on.

    Parameters
    ----------
    sites
    rival : ndarray of shape (m,)
    start : ndarray of shape (m, d)
        It need not be a Γ-transform.
    rng
    effort
        Counts the work.
    to_the_end
        Go on even if the rival cannot win, to learn how near it comes.

    Yields
    ------
    Shot
    """
    rival = matched(sites.labels, rival, sites.weights)
    aimed = np.flatnonzero(rival != sites.labels)
    # A cluster that the rival leaves as it is can be pushed out of the way, so the optimizer need not see it.
    clusters = np.union1d(sites.labels[aimed], rival[aimed])
    involved = np.flatnonzero(np.isin(sites.labels, clusters))
    if len(involved) > MOST_EXTENDED:
        return
    before = sites.points[involved]
    old = clusters.searchsorted(sites.labels[involved])
    new = clusters.searchsorted(rival[involved])
    closeness = sites.own_reaches[np.ix_(involved, clusters)].max(axis=1)
    sample, weights = draw_sample(before, sites.weights[involved], old, new, closeness, rng)
    is_whole = len(sample) == len(involved)
    sides = before[sample], start[involved[sample]]
    # Where a cluster stays rigid all its pairs are tight, so every pair is watched.
    optimizer = Optimizer(*sides, weights, old[sample], new[sample], effort, pinned=True, lanes=len(sample))
    optimizer.tolerance = TOLERANCE
    is_stiff = not to_the_end and rng.random() < min(1, STIFF_SITES / len(sample)) / 2
    for _ in range(MOST_CUTS if is_whole else 1):
        if not _optimize(optimizer, STIFF if is_stiff else SOFT, is_whole, to_the_end):
            return
        placed = _enforced(before[sample], optimizer.after, old[sample], FEW_GIVES)
        if placed is not None and not is_whole:
            placed = _enforced(before, extend(before, old, new, sample, weights, placed, effort), old, MANY_GIVES)
        effort.work += 150 + (before.size + 4 * len(before)) * len(before) / 1000
        if placed is None:
            return
        shot = assess(sites, with_the_others(sites, involved, placed, effort), rival, effort)
        yield shot
        stays_within = np.isin(shot.moved, involved).all() and np.isin(shot.rival[involved], clusters).all()
        if not len(shot.moved) or np.isin(aimed, shot.moved).all() or not stays_within:
            return
        optimizer.forbid(AFTER, clusters.searchsorted(shot.rival[involved[sample]])[None])


def _optimize(optimizer: Optimizer, penalties: tuple[float, ...], is_whole: bool, to_the_end: bool) -> bool:
    """Run the rounds, and say whether the rival may win. A penalty lets constraints give way, so the reach falls."""
    reach = 0.0
    for penalty, least in zip(penalties, LEAST_REACHES, strict=True):
        if optimizer.run((penalty,), STEPS) == -np.inf:
            return False
        reach = _reach(optimizer.after, optimizer.weights, optimizer.labels, optimizer.rival)
        optimizer.effort.work += 100
        if reach < least and not to_the_end:
            return False
    if not is_whole:  # placing the other sites is dear, and loses some of the lead
        return reach > 1 + CLOSE or to_the_end
    if abs(reach - 1) < CLOSE:
        return optimizer.run(POLISHING, 2 * STEPS) > -np.inf
    return True


def _enforced(before: Floats, after: Floats, labels: Labels, gives: tuple[float, ...]) -> Floats | None:
    """A Γ-transform near `after`. A rigid cluster has no room for tightening until it has shrunk by a share `give`."""
    centres = means(after, labels)[labels]
    attempts = (enforce(before, after + give * (centres - after), labels) for give in gives)
    return next((placed for placed in attempts if placed is not None), None)


def with_the_others(sites: Sites, involved: Labels, placed: Floats, effort: Effort) -> Floats:
    """All the sites after: those involved as placed, and the other clusters pushed well clear of them."""
    if len(involved) == len(sites.points):
        return placed
    effort.work += (sites.points.size + 4 * len(sites.points)) * (len(sites.points) - len(involved)) / 1000
    after = sites.points.copy()
    after[involved] = placed
    bodies = sites.labels.copy()
    bodies[involved] = -1
    bodies = canonical(bodies)
    return Placement(sites.points, bodies, means(after, bodies), ROOM * sites.radius).push(after, from_afar=False)


def assess(sites: Sites, after: Floats, aimed: Labels, effort: Effort) -> Shot:
    """Find the best partition of `after` by restarts, and by descents from Γ and from the rival aimed at."""
    found = [aimed, optima(after, sites.weights, sites.k, effort)[1][0]]
    if sites.k < sites.heaps.max() + 1 <= FEW_HEAPS * len(after):
        found.append(_best_of_whole_heaps(sites, after, effort))
    for partition in (aimed, sites.labels):
        centres = means(after, partition, sites.weights)
        found.append(local_optima(after, sites.k, weights=sites.weights, init=centres)[1][0])
    effort.work += 400
    best = min(found, key=lambda partition: cost(after, sites.weights, partition))
    best = matched(sites.labels, best, sites.weights)
    moved = np.flatnonzero(best != sites.labels)
    rival = best if len(moved) else aimed
    drop = 1 - cost(after, sites.weights, rival) / (cost(after, sites.weights, sites.labels) or np.inf)
    return Shot(after, rival, _reach(after, sites.weights, sites.labels, rival), drop, moved)


def _best_of_whole_heaps(sites: Sites, after: Floats, effort: Effort) -> Labels:
    """The best of restarts that move a heap at a time, since that can pay where no single site's move does."""
    places = means(after, sites.heaps, sites.weights)
    return optima(places, np.bincount(sites.heaps, sites.weights), sites.k, effort)[1][0][sites.heaps]


def _reach(points: Floats, weights: Labels, labels: Labels, rival: Labels) -> float:
    """What splitting Γ into the cells saves, over what merging those into the rival's clusters costs."""
    cells = cost(points, weights, canonical(labels * len(labels) + rival))
    splitting = cost(points, weights, labels) - cells
    merging = cost(points, weights, rival) - cells
    return splitting / max(merging, EPS * splitting, TINY)
