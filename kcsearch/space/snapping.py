"""From sites in floats to a Γ-transform of distinct integer points. The proof checks the result again."""

import numpy as np

from kcsearch.arrays import Floats, Integers, Labels, integers
from kcsearch.limits import FLOAT32_EXACT
from kcsearch.partitions import means
from kcsearch.space.layout import Candidate
from kcsearch.space.placement import headings, push, tighten

GIVES = (1e-4, 1e-3, 5e-3, 0.03)  # the shares by which clusters shrink to make room, tried in turn
FEW_SITES = 64  # so few may have been drawn together by refinement, and can afford the coarser grid of heaps
TIGHTENING_PAIRS = 100_000_000  # for one attempt


def snap(before: Floats, after: Floats, weights: Labels, labels: Labels) -> tuple[Integers, Integers, Labels] | None:
    """Before, after and Γ. A site grows into a small lattice of points, half as wide after as before."""
    before, after, d = before - before.min(axis=0), after - after.min(axis=0), before.shape[1]
    heaped = len(weights) <= FEW_SITES or weights.max() > 1
    side = int(np.ceil(weights.sum() ** (1 / d))) if heaped else 1
    width = 2 * (side - 1) * np.sqrt(min(d, weights.sum()))
    slack = 1.5 * width + 1.01 * np.sqrt(d)  # covers both lattices and the rounding of two points
    grid = int(4 * slack) if heaped else 1  # sites that share a cell of this size become one
    scale = FLOAT32_EXACT / 2 / max(before.max(), after.max())
    before, kept, site = np.unique(np.rint(before * scale / grid) * grid, True, True, axis=0)
    if (labels[kept][site] != labels).any() or not (heaped or len(kept) == len(labels)):
        return None
    after, weights, labels = after[kept] * scale, np.bincount(site, weights).astype(int), labels[kept]
    site = np.repeat(np.arange(len(kept)), weights)
    rank = np.arange(len(site)) - np.searchsorted(site, site)
    lattice = rank[:, None] // np.array([min(side**a, len(site)) for a in range(d)]) % side
    for give in GIVES:
        if (settled := _settle(before, after, weights, labels, give, slack)) is not None:
            points = settled[site] + lattice
            if points.max() < FLOAT32_EXACT and len(np.unique(points, axis=0)) == len(points):
                return before.astype(np.int64)[site] + 2 * lattice, points, labels[site]
    return None


def snap_to_data(candidate: Candidate, exact: Integers) -> tuple[Integers, int] | None:
    """The sites after, for a user's distinct points `exact`, on a grid finer than theirs by the factor returned.

    The candidate's `before` must be `exact` less its least value in each column, over its largest extent.
    """
    low = exact.min(axis=0)
    extent = int((exact - low).max())
    for give, cells in zip(GIVES, (2**23, 2**27, 2**36, 2**46), strict=True):
        finer, coarser = 10 ** (len(str(cells // extent)) - 1), max(1, extent // cells)
        scale = extent * finer / coarser
        before, after = candidate.before * scale, candidate.after * scale
        settled = _settle(before, after, candidate.weights, candidate.labels, give, 1.1 * np.sqrt(len(low)))
        if settled is not None:
            return integers(settled.astype(object) * coarser + low.astype(object) * finer), finer
    return None


def _settle(
    before: Floats, after: Floats, weights: Labels, labels: Labels, give: float, slack: float
) -> Integers | None:
    """`after`, changed a little and rounded, so that every distance is right by `slack` less the rounding."""
    old, new = means(before, labels, weights), means(after, labels, weights)
    # A trace of `before` keeps apart the sites that the transform brought together.
    after = new[labels] + (1 - 2 * give) * (after - new[labels]) + give * (before - old[labels])
    if not tighten(before, after, labels, slack, min(2000, 3 + TIGHTENING_PAIRS // len(before) ** 2)):
        return None
    push(before, after, labels, *headings(new), slack, False)
    return np.rint(after - after.min(axis=0)).astype(np.int64)
