"""α and γ of a partition, the distance between two, and the extension of a labelled sample."""

import numpy as np

from kcsearch.arrays import Floats, Integers, Labels
from kcsearch.measures.metric import Euclidean, Space
from kcsearch.partitions import clusters_of, moved

TOLERANCE = 1e-12  # above the rounding in a mean of distances, so that a γ that is met with equality counts as met
UNASSIGNED = -1


def alpha_gamma(X: Floats | Integers, labels: Labels) -> tuple[float, float]:
    """The largest α and γ for which `labels` is an (α,γ)-clustering of the points X (n, d), in O(nd) memory.

    γ is `math.inf` when nothing bounds it: there is one cluster, or every cluster sits on one spot.
    """
    return measure(Euclidean(np.asarray(X)), np.asarray(labels))


def measure(space: Space, labels: Labels) -> tuple[float, float]:
    """`alpha_gamma` in any space."""
    own, other = np.zeros(space.n), np.full(space.n, np.inf)
    clusters = clusters_of(labels)
    for members in clusters:
        means = space.mean_to(members)
        own[members], means[members] = means[members], np.inf
        np.minimum(other, means, out=other)
    return min(map(len, clusters)) / space.n, float(ratio(other, own).min())


def ratio(far: Floats, near: Floats) -> Floats:
    """The largest γ with far ≥ γ·near."""
    return np.divide(far, near, out=np.full(np.shape(far), np.inf), where=near > 0)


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
    return np.where(margins(means) > gamma * (1 + TOLERANCE), np.unique(labels)[means.argmin(axis=0)], UNASSIGNED)


def distance(first: Labels, second: Labels) -> float:
    """The least share of the points in the symmetric differences of matched clusters. Labels may be UNASSIGNED."""
    left, right = first != UNASSIGNED, second != UNASSIGNED
    both = left & right
    return (int((left ^ right).sum()) + (moved(first[both], second[both]) if both.any() else 0)) / len(first)
