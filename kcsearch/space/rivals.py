"""What the restarts say of a pair of weighted point sets."""

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import fast
from kcsearch.kernels.kmeans import SAME_COST, local_optima
from kcsearch.partitions import canonical, moved
from kcsearch.space.distances import square_between
from kcsearch.space.layout import CALL_WORK, Candidate, Effort

RESTARTS = 64
MOST_CALLS = 6  # on many points, restarts come a few to a call, and there are fewer of them


def cost(X: Floats, weights: Labels, labels: Labels) -> float:
    """The k-means cost of a partition of weighted sites."""
    return float(weights @ _squares_to_means(*_typed(X, weights, labels))[np.arange(len(X)), labels])


def optima(X: Floats, weights: Labels | Floats, k: int, effort: Effort) -> tuple[Floats, Labels]:
    """The costs (r,) and labels (r, m) of some local optima, cheapest first."""
    m, d = X.shape
    # On few sites, greedy starts are all alike and random ones miss the light sites.
    init = "plain" if m <= 6 * k else "k-means++"
    restart_work = m * (d + 8) * k / 500
    restarts = min(RESTARTS, max(1, int(CALL_WORK / 4 / restart_work)))
    calls = min(MOST_CALLS, RESTARTS // restarts)
    effort.work += calls * (40 + restarts * restart_work)
    results = [local_optima(X, k, restarts=restarts, seed=seed, weights=weights, init=init) for seed in range(calls)]
    if calls == 1:
        return results[0]
    costs, partitions = map(np.concatenate, zip(*results, strict=True))
    order = costs.argsort(kind="stable")
    is_new = np.diff(costs[order], prepend=-np.inf) > SAME_COST * costs[order]
    return costs[order[is_new]], partitions[order[is_new]]


def move_costs(X: Floats, weights: Labels, labels: Labels) -> Floats:
    """(m, k): how the cost changes if one point of a site moves to a cluster; infinite where that is no move."""
    masses = np.bincount(labels, weights)
    squares = _squares_to_means(*_typed(X, weights, labels))
    own = np.arange(len(X)), labels
    savings = squares[own] * (masses / np.maximum(masses - 1, 1))[labels]
    changes = squares * (masses / (masses + 1)) - savings[:, None]
    changes[own] = np.inf
    changes[masses[labels] == 1] = np.inf
    return changes


def best_rival(X: Floats, weights: Labels, labels: Labels, effort: Effort) -> tuple[float, Labels]:
    """The cheapest partition found other than `labels`, and its cost as a multiple of theirs.

    The second-best partition is a local optimum or one point away from the best, so both kinds are tried.
    """
    own = cost(X, weights, labels) + 1e-300
    changes = move_costs(X, weights, labels)
    site, cluster = divmod(int(changes.argmin()), changes.shape[1])
    rival = labels.copy()
    rival[site] = cluster
    least = own + changes[site, cluster]
    costs, partitions = optima(X, weights, changes.shape[1], effort)
    for other, partition in zip(costs[:2], partitions[:2], strict=True):
        if other >= least:
            break
        if abs(other - own) > SAME_COST * own or (canonical(partition) != canonical(labels)).any():
            return other / own, partition
    return least / own, rival


def assess(
    before: Floats, after: Floats, weights: Labels, labels: Labels, effort: Effort, planted: Labels | None = None
) -> Candidate:
    """The candidate that a Γ-transform of weighted sites makes.

    `planted` is a rival to try after. Restarts miss one that leaves many outlying points without a centre.
    """
    ratio_before, _ = best_rival(before, weights, labels, effort)
    ratio_after, rival = best_rival(after, weights, labels, effort)
    if planted is not None and (canonical(planted) != canonical(labels)).any():
        ratio_planted = cost(after, weights, planted) / (cost(after, weights, labels) + 1e-300)
        if ratio_planted < ratio_after:
            ratio_after = ratio_planted
            rival = planted
    effort.candidates += 1
    effort.work += 100
    count = moved(labels, rival, weights) if ratio_after < 1 else 0
    return Candidate(before, after, weights, labels, rival, ratio_before - 1, 1 - ratio_after, count)


def _typed(X: Floats, weights: Labels, labels: Labels) -> tuple[Floats, Floats, Labels, int]:
    """One type for each argument, so that the kernel is compiled once."""
    return np.ascontiguousarray(X, float), weights.astype(float), labels.astype(np.int64), int(labels.max()) + 1


@fast
def _squares_to_means(X: Floats, weights: Floats, labels: Labels, k: int) -> Floats:
    m, d = X.shape
    sums = np.zeros((k, d + 1))  # the last column is the mass
    for i in range(m):
        sums[labels[i], d] += weights[i]
        for axis in range(d):
            sums[labels[i], axis] += weights[i] * X[i, axis]
    squares = np.zeros((m, k))
    for cluster in range(k):
        for axis in range(d):
            sums[cluster, axis] /= sums[cluster, d]
        for i in range(m):
            squares[i, cluster] = square_between(X[i], sums[cluster, :d])
    return squares
