"""Fewer points and dimensions for a violation, which seldom survives the mere deletion of points.

The case is summarized as a few weighted sites. Each try takes away weight or dimensions, and the search's optimizer
then moves the sites of both sides to where the violation is strongest.
"""

from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.case import Case
from kcsearch.partitions import canonical, means
from kcsearch.rounding import divided, power_above
from kcsearch.shrinking.shrinker import Shrinker
from kcsearch.shrinking.sieve import rivals
from kcsearch.space.layout import Effort, Goal, Layout
from kcsearch.space.planting import plant
from kcsearch.space.rivals import cost
from kcsearch.space.snapping import snap

MOST_SITES = 24  # a step of the optimizer costs their cube
SAME_SITE = 0.03  # of a typical cluster's radius
TRIES = 80  # in a row without success
BOLD_SHARE = 1 / 4  # of those go for the fewest points: such a try is cheap, and it often ends the search
SMALL_TRY = 250  # (sites × d)²; a try counts once more for each multiple of this
DRAWS = 200  # of a start, until its sizes meet the bounds
DRAWS_A_SIZE = 15  # then a bold try takes one more point
FEW_POINTS = 4  # with at most this many more than k, each point is a site by itself
PLANE_CHANCE = 0.75  # otherwise a try keeps three dimensions


class Sites(NamedTuple):
    """Weighted points, and the two partitions that are to be optimal."""

    before: Floats  # (m, d)
    weights: Labels
    labels: Labels  # Γ
    rival: Labels  # the partition that is to win after

    @property
    def k(self) -> int:
        return int(self.labels.max()) + 1


def reshape(shrinker: Shrinker, effort: float) -> None:
    """Take points and dimensions from the shrinker's best case, a violation. `effort` scales the work."""
    fewest = shrinker.best.k + 2  # k + 1 points cannot violate
    if fewest > MOST_SITES:
        return
    sites = _summary(shrinker.best)
    tries = TRIES * effort
    failures = 0
    while failures < tries and (shrinker.best.n > fewest or shrinker.best.d > 2):
        shrinker.report()
        is_bold = failures < BOLD_SHARE * tries and shrinker.best.d > 1
        start = _draw_start(sites, shrinker, is_bold)
        reached = _plant(start, shrinker) if start else None
        if reached:
            sites = reached
            failures = 0
        else:
            failures += 1 + (start.before.size**2 // SMALL_TRY if start else 0)


def _plant(start: Sites, shrinker: Shrinker) -> Sites | None:
    """Move the sites until they violate, and offer the case. Returns the sites if it was taken."""
    goal = Goal("moved" if shrinker.bounds else "strength", tuple(shrinker.bounds))
    found = plant(Layout(*start), goal, Effort())  # for a bound on the spacing, it spreads heaps out into points
    if found is None:
        return None
    snapped = snap(found.before, found.after, found.weights, found.labels)
    if snapped is None or not shrinker.offer(*snapped):
        return None
    return Sites(found.before, found.weights, found.labels, found.rival)


def _summary(case: Case) -> Sites:
    """Farthest-point clusters of both sides together, none of which crosses a cluster of either optimum."""
    joint = np.hstack([case.before, case.after])
    joint = joint - joint.min(axis=0)
    scale = power_above(joint)
    Y = divided(joint, scale)
    near_enough = SAME_SITE**2 * float(case.cost_before / scale**2) / case.n

    pieces = canonical(case.labels_before * case.k + case.labels_after)
    _, first_rows = np.unique(pieces, return_index=True)
    owners = pieces.copy()
    squares = ((Y - Y[first_rows[pieces]]) ** 2).sum(axis=1)
    for site in range(len(first_rows), MOST_SITES):
        farthest = squares.argmax()
        if squares[farthest] <= near_enough:
            break
        to_farthest = ((Y - Y[farthest]) ** 2).sum(axis=1)
        is_closer = (to_farthest < squares) & (pieces == pieces[farthest])
        owners[is_closer] = site
        squares[is_closer] = to_farthest[is_closer]
    _, rows, weights = np.unique(owners, return_index=True, return_counts=True)
    return Sites(means(Y[:, : case.d], owners), weights, case.labels_before[rows], case.labels_after[rows])


def _draw_start(sites: Sites, shrinker: Shrinker, is_bold: bool) -> Sites | None:
    """Lighter and flatter sites whose two partitions have sizes that the bounds allow."""
    random = shrinker.random
    fewest = sites.k + 2
    for draw in range(DRAWS if shrinker.bounds else 1):
        n = min(fewest + draw // DRAWS_A_SIZE, shrinker.best.n) if is_bold else _size(fewest, shrinker.best.n, random)
        thinned = _thin(sites, n, random)
        is_allowed = shrinker.allows(thinned.labels, thinned.rival, thinned.weights)
        if shrinker.bounds and not (is_allowed and _is_split(thinned)):
            continue
        d = min(shrinker.best.d, 2 if random.random() < PLANE_CHANCE else 3)
        start = _flatten(thinned, d, random)
        return start if _is_split(start) else _with_new_rival(start, random)
    return None


def _size(fewest: int, n: int, random: np.random.Generator) -> int:
    """A number of points below n, often close to either end."""
    step = int(max(n - fewest + 1, 1) ** random.random())
    return max(fewest, n - step if random.random() < 0.5 else fewest - 1 + step)


def _thin(sites: Sites, n: int, random: np.random.Generator) -> Sites:
    """About the same shape with n points. Often all the clusters but one keep a single point."""
    k = sites.k
    shares = sites.weights ** random.uniform(0.3, 1.2)
    kept = np.zeros_like(sites.weights)
    for cluster in range(k):
        kept[random.choice(len(kept), p=_normalized(shares * (sites.labels == cluster)))] = 1
    split = [cluster for cluster in range(k) if len(set(sites.rival[sites.labels == cluster])) > 1]
    if split and random.random() < (0.9 if n <= 3 * k else 0.4):
        shares = shares * (sites.labels == random.choice(split))

    # The other n − k points go to the sites that are short of their share, by systematic sampling.
    quotas = _normalized(shares) * (n - k + kept @ (shares > 0))
    ends = np.cumsum(_normalized(np.maximum(quotas - kept, 0))) * (n - k)
    kept += np.diff(np.floor(ends + random.uniform(0.01, 0.99)), prepend=0).astype(int)

    if n <= k + FEW_POINTS:
        rows = np.repeat(np.arange(len(kept)), kept)
        kept = np.ones_like(kept)
    else:
        rows = np.flatnonzero(kept)
    return Sites(sites.before[rows], kept[rows], sites.labels[rows], sites.rival[rows])


def _flatten(sites: Sites, d: int, random: np.random.Generator) -> Sites:
    """On d principal axes, and shaken by up to a cluster's radius."""
    X = sites.before - sites.before.mean(axis=0)
    _, _, axes = np.linalg.svd(X, full_matrices=False)
    X = np.pad(X @ axes.T, [(0, 0), (0, d)])[:, :d]
    radius = np.sqrt(cost(X, sites.weights, sites.labels) / sites.weights.sum())
    unit = max(radius, 1e-3 * X.std(), 1e-100)  # a cluster may be a single site
    shake = 10 ** random.uniform(-2, 0)
    return sites._replace(before=X / unit + shake * random.normal(size=X.shape))


def _is_split(sites: Sites) -> bool:
    """Whether the rival still has k clusters and splits one of Γ, without which it cannot win."""
    pieces = set(zip(sites.labels, sites.rival, strict=True))
    return len(set(sites.rival)) == sites.k < len(pieces)


def _with_new_rival(sites: Sites, random: np.random.Generator) -> Sites | None:
    """With a near rival in place of one that thinning has spoilt."""
    others = rivals(sites.before, sites.labels, sites.weights, random)
    ranked = sorted(others, key=lambda other: cost(sites.before, sites.weights, other))
    if not ranked:
        return None
    return sites._replace(rival=ranked[min(random.geometric(0.5), len(ranked)) - 1])


def _normalized(shares: Floats) -> Floats:
    return shares / shares.sum()
