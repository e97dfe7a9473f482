"""Fewer points and dimensions for a violation, which seldom survives the mere deletion of points.

The case is summarized as a few weighted sites. Each try takes away weight or dimensions, and then moves the sites of
both sides to where the violation is strongest.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from kcsearch.arrays import Floats, Integers, Labels
from kcsearch.case import Case
from kcsearch.partitions import canonical, means
from kcsearch.proof.shrink.state import Pairs, Shrinker, rivals
from kcsearch.rounding import divided, power_above

MOST_SITES = 24  # a step of the optimizer costs their fourth power
SAME_SITE = 0.03  # of a typical cluster's radius
TRIES = 80  # in a row without success; one with many sites counts for several
ROUNDS = 5  # of optimizing, each against the rivals that won the last
SLACK = 1e-5  # in each squared distance, where a typical one is 1: room to round the sites and give them many points
GRID = 2**22  # the widest side, which keeps the integers below 2²⁴


class Sites(NamedTuple):
    sides: Floats  # (2, m, d): before and after
    weights: Labels
    gamma: Labels
    rival: Labels  # the partition that is to win after


def reshape(shrinker: Shrinker) -> None:
    k, random = shrinker.best.k, shrinker.random
    if k + 2 > MOST_SITES:
        return
    sites, failures = _summary(shrinker.best), 0
    while failures < TRIES and ((n := shrinker.best.n) > k + 2 or shrinker.best.d > 2):  # k + 1 points cannot violate
        # Boldest first: a try is cheap when it keeps few points, and it often ends the search.
        target = k + 2 if failures < TRIES // 4 and shrinker.best.d > 1 else _size(k, n, random)
        d = min(shrinker.best.d, 2 if random.random() < 0.75 else 3)
        start = _flatten(_thin(sites, target, random), d, random)
        found = _strengthen(start, random)
        failures += 1 + start.sides.size**2 // 1000
        if found and shrinker.offer(*_inflate(found)):
            sites, failures = found, 0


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
    return Sites(
        np.stack(np.hsplit(means(Y, owners), 2)), weights, case.labels_before[firsts], case.labels_after[firsts]
    )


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
        sites.sides[:, rows], np.ones_like(rows) if target <= k + 4 else kept[rows], gamma[rows], sites.rival[rows]
    )


def _flatten(sites: Sites, d: int, random: np.random.Generator) -> Sites:
    """Each side on its d principal axes and a little shaken, at a scale where a cluster's radius is about 1."""
    sides = sites.sides - sites.sides.mean(axis=1, keepdims=True)
    sides = np.pad(sides @ np.linalg.svd(sides, full_matrices=False)[2].transpose(0, 2, 1), [(0, 0), (0, 0), (0, d)])[
        ..., :d
    ]
    pairs = Pairs(sites.weights.astype(float))
    radius = np.sqrt(pairs.coefficients(sites.gamma) @ pairs.squares(sides[0]) / sites.weights.sum())
    sides = sides / max(radius, 1e-3 * sides.std(), 1e-100)
    return sites._replace(sides=sides + random.normal(size=sides.shape[1:]) * 10 ** random.uniform(-2, 0))


def _strengthen(sites: Sites, random: np.random.Generator) -> Sites | None:
    """The sites moved to make a violation, if one is near."""
    weights = sites.weights / sites.weights.sum()
    pairs = Pairs(weights)
    if len(set(sites.rival)) <= sites.gamma.max() or np.array_equal(canonical(sites.rival), canonical(sites.gamma)):
        others = rivals(sites.sides[1], sites.gamma, weights, random)
        if not len(others):
            return None
        ranks = np.argsort(pairs.coefficients(others) @ pairs.squares(sites.sides[1]))
        sites = sites._replace(rival=others[ranks[min(random.geometric(0.5), len(ranks)) - 1]])
    known = np.vstack(
        [sites.rival, rivals(sites.sides[0], sites.gamma, weights, random).reshape(-1, len(weights))]
    ).astype(int)
    for _ in range(ROUNDS):
        sides, lead = _optimize(sites, pairs, known)
        if not lead > 10 * SLACK:
            return None
        sites, others = sites._replace(sides=sides), rivals(sides[0], sites.gamma, weights, random)
        close = pairs.coefficients(others) @ pairs.squares(sides[0]) < 1 + lead / 2
        if not close.any():
            return sites
        known = np.vstack([known, others[close]])
    return None


def _optimize(sites: Sites, pairs: Pairs, known: Labels) -> tuple[Floats, float]:
    """Maximize the lead of Γ over the `known` rivals before, and of the rival over Γ after, with Q(Γ) = 1 before.

    Every constraint is linear in the squared distances: rows · (before², after², lead) ≥ floors.
    """
    own, signs = pairs.coefficients(sites.gamma), np.diag(np.where(pairs.together(sites.gamma), 1.0, -1.0))
    count, shape = len(own), sites.sides.shape
    within = np.eye(count)[pairs.together(sites.gamma)]
    rows = np.block([
        [own, np.zeros(count + 1)],
        [signs, -signs, np.zeros((count, 1))],
        [0 * within, within, np.zeros((len(within), 1))],
        [pairs.coefficients(known) - own, np.zeros((len(known), count)), -np.ones((len(known), 1))],
        [np.zeros(count), own - pairs.coefficients(sites.rival), -1],
    ])  # fmt: skip
    floors = np.r_[1, np.full(count + len(within), SLACK), np.zeros(len(known) + 1)]
    incidence = pairs.differences(np.eye(shape[1]))

    def values(x: Floats) -> Floats:
        return rows @ np.append(pairs.squares(x[:-1].reshape(shape)), x[-1]) - floors

    def slopes(x: Floats) -> Floats:
        each = 2 * incidence[:, :, None] * pairs.differences(x[:-1].reshape(shape))[:, :, None]
        each = each.reshape(2, count, -1)
        return np.hstack([rows[:, :count] @ each[0], rows[:, count:-1] @ each[1], rows[:, -1:]])

    start = np.append(sites.sides, 0)
    downhill = -np.eye(len(start))[-1]
    constraints = [
        {"type": "eq", "fun": lambda x: values(x)[:1], "jac": lambda x: slopes(x)[:1]},
        {"type": "ineq", "fun": lambda x: values(x)[1:], "jac": lambda x: slopes(x)[1:]},
    ]
    options = {"maxiter": 60, "ftol": SLACK / 100}
    x = minimize(
        lambda x: -x[-1], start, jac=lambda _: downhill, constraints=constraints, method="SLSQP", options=options
    ).x
    return x[:-1].reshape(shape), x[-1] if values(x).min() > -SLACK / 2 else 0


def _inflate(sites: Sites) -> tuple[Integers, Integers, Labels]:
    """Integer points, those of one site in a row along the first axis."""
    rows = np.repeat(np.arange(len(sites.weights)), sites.weights)
    # A row of w points changes a distance by up to w, which the slack must cover.
    unit = max(GRID / np.abs(sites.sides).max(), 50 * sites.weights.max() / SLACK)
    sides = np.rint(sites.sides * unit).clip(-(2.0**61), 2.0**61).astype(np.int64)[:, rows]
    sides[..., 0] += np.arange(len(rows)) - np.searchsorted(rows, rows)
    return sides[0], sides[1], sites.gamma[rows]


def _normalized(shares: Floats) -> Floats:
    return shares / shares.sum()
