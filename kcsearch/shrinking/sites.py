"""Fewer points and dimensions for a violation, which seldom survives the mere deletion of points.

The case is summarized as a few weighted sites. Each try takes away weight or dimensions, and then moves the sites of
both sides to where the violation is strongest.
"""

from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.case import Case
from kcsearch.partitions import canonical, means
from kcsearch.rounding import divided, power_above
from kcsearch.shrinking.state import Shrinker, rivals
from kcsearch.space.free import plant
from kcsearch.space.layout import Layout, Tally
from kcsearch.space.rivals import cost
from kcsearch.space.snapping import snap

MOST_SITES = 24  # a step of the optimizer costs their cube
SAME_SITE = 0.03  # of a typical cluster's radius
TRIES = 80  # in a row without success; one with many sites counts for several


class Sites(NamedTuple):
    before: Floats  # (m, d)
    weights: Labels
    gamma: Labels
    rival: Labels  # the partition that is to win after


def reshape(shrinker: Shrinker, effort: float) -> None:
    k, random, tries = shrinker.best.k, shrinker.random, TRIES * effort
    if k + 2 > MOST_SITES:
        return
    sites, failures = _summary(shrinker.best), 0
    while failures < tries and ((n := shrinker.best.n) > k + 2 or shrinker.best.d > 2):  # k + 1 points cannot violate
        # Boldest first: a try is cheap when it keeps few points, and it often ends the search.
        target = k + 2 if failures < tries / 4 and shrinker.best.d > 1 else _size(k, n, random)
        d = min(shrinker.best.d, 2 if random.random() < 0.75 else 3)
        start = _challenged(_flatten(_thin(sites, target, random), d, random), random)
        sides = start and plant(Layout(*start), "strength", Tally())
        failures += 1 + (len(start.weights) * d) ** 2 // 250 if start else 1
        snapped = start and sides and snap(*sides, start.weights, start.gamma)
        if start and sides and snapped and shrinker.offer(*snapped):
            sites, failures = start._replace(before=sides[0]), 0


def _summary(case: Case) -> Sites:
    """Farthest-point clusters of both sides together, none of which crosses a cluster of either optimum."""
    joint = np.hstack([case.before, case.after])
    joint = joint - joint.min(axis=0)
    scale = power_above(joint)
    Y, cells = divided(joint, scale), canonical(case.labels_before * case.k + case.labels_after)
    owners = cells.copy()
    distances = ((Y - Y[np.unique(cells, return_index=True)[1][cells]]) ** 2).sum(axis=1)
    while (
        owners.max() + 1 < MOST_SITES and distances.max() > SAME_SITE**2 * float(case.cost_before / scale**2) / case.n
    ):
        new = distances.argmax()
        to_new = ((Y - Y[new]) ** 2).sum(axis=1)
        closer = (to_new < distances) & (cells == cells[new])
        owners[closer], distances[closer] = owners.max() + 1, to_new[closer]
    _, firsts, weights = np.unique(owners, return_index=True, return_counts=True)
    return Sites(means(Y[:, : case.d], owners), weights, case.labels_before[firsts], case.labels_after[firsts])


def _size(k: int, n: int, random: np.random.Generator) -> int:
    """A number of points below n, often close to either end."""
    step = int(max(n - k - 1, 1) ** random.random())
    return max(k + 2, n - step if random.random() < 0.5 else k + 1 + step)


def _thin(sites: Sites, target: int, random: np.random.Generator) -> Sites:
    """About the same shape with `target` points. Often all the clusters but one keep a single point."""
    weights, gamma, k = sites.weights, sites.gamma, sites.gamma.max() + 1
    split = [c for c in range(k) if len(set(sites.rival[gamma == c])) > 1]
    shares = weights ** random.uniform(0.3, 1.2)
    kept = np.zeros_like(weights)
    for c in range(k):
        kept[random.choice(len(weights), p=_normalized(shares * (gamma == c)))] = 1
    if split and random.random() < (0.9 if target <= 3 * k else 0.4):
        shares = shares * (gamma == random.choice(split))
    quotas = np.maximum(_normalized(shares) * (target - k + kept @ (shares > 0)) - kept, 0)
    kept += np.diff(
        np.floor(np.append(0, np.cumsum(_normalized(quotas))) * (target - k) + random.uniform(0.01, 0.99))
    ).astype(int)
    # With few points, each is free to go its own way.
    rows = np.repeat(np.arange(len(kept)), kept if target <= k + 4 else kept > 0)
    return Sites(
        sites.before[rows], np.ones_like(rows) if target <= k + 4 else kept[rows], gamma[rows], sites.rival[rows]
    )


def _flatten(sites: Sites, d: int, random: np.random.Generator) -> Sites:
    """On d principal axes, and shaken by up to a cluster's radius."""
    X = sites.before - sites.before.mean(axis=0)
    X = np.pad(X @ np.linalg.svd(X, full_matrices=False)[2].T, [(0, 0), (0, d)])[:, :d]
    radius = max(np.sqrt(cost(X, sites.weights, sites.gamma) / sites.weights.sum()), 1e-3 * X.std(), 1e-100)
    return sites._replace(before=X / radius + random.normal(size=X.shape) * 10 ** random.uniform(-2, 0))


def _challenged(sites: Sites, random: np.random.Generator) -> Sites | None:
    """With a near rival in place of one that thinning has spoilt. A rival can win only by splitting a cluster."""
    k = sites.gamma.max() + 1
    if len(set(sites.rival)) == k < len(set(sites.gamma * k + sites.rival)):
        return sites
    others = rivals(sites.before, sites.gamma, sites.weights.astype(float), random)
    ranked = sorted(others, key=lambda other: cost(sites.before, sites.weights, other))
    return sites._replace(rival=ranked[min(random.geometric(0.5), len(ranked)) - 1]) if ranked else None


def _normalized(shares: Floats) -> Floats:
    return shares / shares.sum()
