"""Comparisons of mean distances in floats, and the extension of a labelled sample that rests on them."""

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.measures.alpha_gamma import ratio
from kcsearch.measures.metric import Space
from kcsearch.partitions import clusters_of

TOLERANCE = 1e-12  # above the rounding in a mean of distances, so that a γ that is met with equality counts as met
UNASSIGNED = -1


def least_size(alpha: float, n: int) -> int:
    """The fewest points that make a share α of n."""
    return int(np.ceil(alpha * n * (1 - TOLERANCE)))


def beyond(near: Floats, gamma: float) -> Floats:
    """What a mean distance must exceed to count as γ times `near`. Never below `near`, so twins are never parted."""
    return max(1.0, gamma * (1 - TOLERANCE)) * near


def means_to(space: Space, rows: Labels, labels: Labels) -> Floats:
    """(k, n): the mean distance of every point to each part of the sample `rows`, which `labels` partitions."""
    return np.array([space.mean_to(rows[part]) for part in clusters_of(labels)])


def margins(means: Floats) -> Floats:
    """For each point, how many times farther its second-nearest part is than its nearest."""
    if len(means) == 1:
        return np.full(means.shape[1], np.inf)
    near, far = np.partition(means, 1, axis=0)[:2]
    return np.where(far > near, ratio(far, near), 1.0)


def extend(space: Space, rows: Labels, labels: Labels, gamma: float) -> Labels:
    """The γ-Voronoi diagram: a point joins the part of the sample that is more than γ times nearer than any other."""
    means = means_to(space, rows, labels)
    nearest = np.unique(labels)[means.argmin(axis=0)]
    return np.where(margins(means) > gamma * (1 + TOLERANCE), nearest, UNASSIGNED)
