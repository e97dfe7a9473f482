"""Where to cut a region, so that the fractional partition of a node is impossible in all of its children."""

from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.proof.solver.column_generation.clusters import HIGH, LOW, Regions

FRACTIONS = np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9])  # of a centre, at which a cut is tried


class Split(NamedTuple):
    """A cut through a region. The fractional partition has between `above` and `above` + 1 centres beyond it."""

    region: int
    axis: int
    cut: float
    above: int

    def apply(self, regions: Regions, above: int) -> Regions:
        """The regions with `above` centres beyond the cut. The lower half keeps its place, and the upper comes last."""
        boxes = np.concatenate([regions.boxes, regions.boxes[[self.region]]])
        boxes[self.region, HIGH, self.axis] = self.cut
        boxes[-1, LOW, self.axis] = self.cut
        counts = np.append(regions.counts, above)
        counts[self.region] -= above
        return Regions(boxes, counts)


def choose_split(regions: Regions, homes: Labels, centers: Floats, masses: Floats, usage: Floats) -> Split | None:
    """The cut for which it costs most to make the number of centres on each side whole.

    That cost is estimated as if the nearest centres had to move to the cut with all their points.

    Parameters
    ----------
    regions
        Those of the node.
    homes, centers, masses, usage
        For each cluster of the fractional partition: its region, centre and weight, and how much of it is used.

    Returns
    -------
    Split or None
        None if the centres are not spread at all.
    """
    best = None
    best_score = 0.0
    for region, count in enumerate(regions.counts):
        rows = np.flatnonzero(homes == region)
        for axis in range(centers.shape[1] if len(rows) else 0):
            order = rows[np.argsort(centers[rows, axis])]
            shares = usage[order] * (count / usage[rows].sum())
            cuts, below, scores = _score_cuts(centers[order, axis], shares, masses[order], count)
            chosen = scores.argmax()
            if scores[chosen] > best_score:
                best_score = scores[chosen]
                best = Split(region, axis, float(cuts[chosen]), int(count - 1 - below[chosen]))
    return best


def _score_cuts(places: Floats, shares: Floats, masses: Floats, count: int) -> tuple[Floats, Labels, Floats]:
    """Cuts along one axis, the whole number of centres below each, and the product of the costs of its two children.

    The sorted clusters are dealt into `count` whole centres, each sampled at equal steps. A cut through one of these
    pushes it either wholly above the cut or wholly below.
    """
    samples = np.searchsorted(np.cumsum(shares), np.arange(count)[:, None] + FRACTIONS).clip(max=len(places) - 1)
    sampled = places[samples]  # (count, fractions)
    cuts = (sampled[:, 1:] + sampled[:, :-1]) / 2
    offsets = sampled[:, None, :] - cuts[:, :, None]
    costs = masses[samples][:, None, :] * offsets**2
    scores = (costs * (offsets > 0)).sum(axis=2) * (costs * (offsets < 0)).sum(axis=2)
    return cuts.ravel(), np.repeat(np.arange(count), cuts.shape[1]), scores.ravel()
