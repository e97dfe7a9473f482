"""How near a candidate is to the bounds of a goal, and weights that meet those on α and on the points moved.

Those bounds depend only on the weights and the two partitions, so they are met before any site moves. The bounds on γ,
the spacing and the strength are constraints of the optimizer: see `planting`.
"""

from collections.abc import Iterable
from dataclasses import replace
from math import ceil, floor

import numpy as np
from scipy.spatial.distance import cdist

from kcsearch.arrays import Floats, Labels
from kcsearch.limits import FLOAT32_EXACT
from kcsearch.measures.alpha_gamma import alpha_gamma
from kcsearch.measures.hypothesis import Bound
from kcsearch.measures.spacing import spacing
from kcsearch.partitions import canonical
from kcsearch.space.geometries import apportion, grid_spacing
from kcsearch.space.layout import Candidate, Goal, Layout

BLENDS = np.linspace(0, 1, 9)  # how far the weights are taken towards the ideal ones, tried in turn
LIGHTEST = 0.5  # times the square of the spacing over a grid's: about the least share that could reach it in tests
FEW_SITES = 500  # so few can afford a table of their distances
ROUNDING = 1e-9  # of a bound times n, in points


def estimate(candidate: Candidate, name: str) -> float:
    """What a measure will be once the candidate is snapped and proven.

    Parameters
    ----------
    candidate
    name
        Any measure that a `Bound` can name.

    Returns
    -------
    float
    """
    n = int(candidate.weights.sum())
    match name:
        case "alpha":
            return float(np.bincount(candidate.labels, candidate.weights).min() / n)
        case "gamma":
            return _gamma(candidate.before, candidate.weights, candidate.labels)
        case "spacing":
            return min(spacing_of(side, candidate.weights) for side in (candidate.before, candidate.after))
        case "strength":
            return max(candidate.margin, 0.0)
        case "share":
            return candidate.moved / n
        case "moved":
            return candidate.moved
    raise ValueError(f"no estimate of {name!r}")


def shortfall(candidate: Candidate, bounds: Iterable[Bound]) -> float:
    """How far a candidate is from the bound that it misses most: from 0 if it meets them all, up to 1."""
    return max((bound.shortfall(estimate(candidate, bound.name)) for bound in bounds), default=0.0)


def spacing_of(X: Floats, weights: Labels) -> float:
    """The spacing of one side, which is 0 if it has heaps."""
    if weights.max() > 1:
        return 0.0
    shifted = X - X.min(axis=0)
    return spacing((shifted * (FLOAT32_EXACT / shifted.max())).round().astype(np.int64))


def moved_range(goal: Goal, n: int) -> tuple[int, int]:
    """The fewest and the most of n points that may move."""
    least = max(goal.least("moved"), goal.least("share") * n)
    most = min(goal.most("moved"), goal.most("share") * n, n)
    return ceil(least - ROUNDING), floor(most + ROUNDING)


def reweigh(layout: Layout, goal: Goal) -> Layout | None:
    """Change the weights of a planted layout, as little as will meet the goal's bounds on α and the points moved.

    Returns
    -------
    Layout or None
        None if some cluster has too many sites for the bounds on α. The points moved may fall short.
    """
    assert layout.labels is not None and layout.rival is not None
    if not any(bound.name in ("alpha", "share", "moved", "spacing") for bound in goal.bounds):
        return layout
    n = int(layout.weights.sum())
    least, most = moved_range(goal, n)
    smallest = _smallest_cluster_range(goal, n, layout.points.shape[1], int(layout.labels.max()) + 1)
    sizes = np.bincount(layout.labels, layout.weights)
    if smallest[0] <= sizes.min() <= smallest[1] and least <= layout.planned() <= most:
        return layout
    ideal = _ideal_weights(layout.weights, layout.labels, layout.rival, moves_more=layout.planned() <= most)
    for blend in BLENDS:
        weights = _with_sizes((1 - blend) * layout.weights + blend * ideal, layout.labels, n, *smallest)
        if weights is None:
            return None
        reweighed = replace(layout, weights=weights)
        if least <= reweighed.planned() <= most:
            break
    return reweighed


def _smallest_cluster_range(goal: Goal, n: int, d: int, k: int) -> tuple[int, int]:
    """The fewest and the most points of the smallest cluster.

    A spacing rules out light clusters too: to deserve a centre, a share s of the points must lie about 1/√s radii away,
    and that stretches the diameter.
    """
    most = floor(min(goal.most("alpha"), 1) * n + ROUNDING)
    for_spacing = min(LIGHTEST * (goal.least("spacing") / grid_spacing(n, d)) ** 2, 0.5 / k)
    return max(ceil(goal.least("alpha") * n - ROUNDING), min(round(for_spacing * n), most)), most


def _ideal_weights(weights: Labels, labels: Labels, rival: Labels, moves_more: bool) -> Floats:
    """Weights of the same sum with which most, or else fewest, points move.

    The rival cuts each cluster into pieces, of which one at most stays. So most move if the clusters with the most
    pieces hold all the points, in equal pieces, and fewest if the heaviest piece of all holds them.
    """
    pieces = canonical(labels * (rival.max() + 1) + rival)
    piece_masses = np.bincount(pieces, weights)
    if moves_more:
        piece_counts = np.bincount(labels[np.unique(pieces, return_index=True)[1]])
        is_heavy = piece_counts[labels] == piece_counts.max()
    else:
        is_heavy = pieces == piece_masses.argmax()
    ideal = is_heavy * weights / piece_masses[pieces]
    return np.maximum(ideal * (weights.sum() - (~is_heavy).sum()) / ideal.sum(), 1)


def _with_sizes(wanted: Floats, labels: Labels, n: int, least_smallest: int, most_smallest: int) -> Labels | None:
    """Whole weights close to the `wanted` ones, with which the size of the smallest cluster is within the range."""
    site_counts = np.bincount(labels)
    least_sizes = np.maximum(site_counts, least_smallest)
    if least_sizes.sum() > n or least_sizes.min() > most_smallest:
        return None
    surplus = np.maximum(np.bincount(labels, wanted) - least_sizes, ROUNDING)
    sizes = apportion(n, surplus, least_sizes)
    if sizes.min() > most_smallest:
        smallest = np.where(least_sizes <= most_smallest, sizes, n).argmin()
        least_sizes[smallest] = most_smallest
        surplus[smallest] = 0
        sizes = apportion(n, surplus, least_sizes)
    weights = np.zeros(len(labels), np.int64)
    for cluster, size in enumerate(sizes):
        members = labels == cluster
        weights[members] = apportion(size, np.maximum(wanted[members] * size / wanted[members].sum() - 1, ROUNDING))
    return weights


def _gamma(X: Floats, weights: Labels, labels: Labels) -> float:
    if len(X) > FEW_SITES:
        return alpha_gamma(X.repeat(weights, axis=0), labels.repeat(weights))[1]
    memberships = np.eye(labels.max() + 1)[labels] * weights[:, None]
    mean_distances = cdist(X, X) @ (memberships / memberships.sum(axis=0))
    own = np.arange(len(X)), labels
    to_own = mean_distances[own]
    mean_distances[own] = np.inf
    return float(1 / max((to_own / mean_distances.min(axis=1)).max(), 1e-300))
