"""What the restarts say of a pair of weighted point sets."""

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.kmeans import SAME_COST, local_optima
from kcsearch.partitions import canonical, means, moved
from kcsearch.space.layout import Candidate, Tally


def cost(X: Floats, weights: Labels, labels: Labels) -> float:
    return float(weights @ ((X - means(X, labels, weights)[labels]) ** 2).sum(axis=1))


def optima(X: Floats, weights: Labels, k: int, tally: Tally) -> tuple[Floats, Labels]:
    """Local optima, cheapest first. On few sites, greedy starts are all alike and random ones miss the light sites."""
    tally.work += 100 + X.size * k
    return local_optima(X, k, weights=weights, init="plain" if len(X) <= 6 * k else "k-means++")


def move_costs(X: Floats, weights: Labels, labels: Labels) -> Floats:
    """(m, k): how the cost changes if one point of a site moves to a cluster; infinite where that is no move."""
    mass = np.bincount(labels, weights)
    squares = np.column_stack([((X - center) ** 2).sum(axis=1) for center in means(X, labels, weights)])
    own = np.arange(len(X)), labels
    changes = squares * mass / (mass + 1) - (squares[own] * (mass / np.maximum(mass - 1, 1))[labels])[:, None]
    changes[own] = changes[mass[labels] == 1] = np.inf
    return changes


def best_rival(X: Floats, weights: Labels, labels: Labels, tally: Tally) -> tuple[float, Labels]:
    """The cheapest partition found other than `labels`, and its cost as a multiple of theirs.

    The second-best partition is a local optimum or one point away from the best, so both kinds are tried.
    """
    own = cost(X, weights, labels) + 1e-300
    changes = move_costs(X, weights, labels)
    site, cluster = np.unravel_index(changes.argmin(), changes.shape)
    best, rival = own + changes[site, cluster], labels.copy()
    rival[site] = cluster
    for other, partition in zip(*(part[:2] for part in optima(X, weights, labels.max() + 1, tally)), strict=True):
        if other < best and (abs(other - own) > SAME_COST * own or (canonical(partition) != canonical(labels)).any()):
            best, rival = other, partition
    return best / own, rival


def assess(before: Floats, after: Floats, weights: Labels, labels: Labels, tally: Tally) -> Candidate:
    gap = best_rival(before, weights, labels, tally)[0] - 1
    ratio, rival = best_rival(after, weights, labels, tally)
    tally.candidates += 1
    return Candidate(before, after, weights, labels, gap, 1 - ratio, moved(labels, rival, weights) if ratio < 1 else 0)
