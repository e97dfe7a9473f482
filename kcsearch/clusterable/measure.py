"""α and γ of a partition."""

import numpy as np

from kcsearch.arrays import Floats, Integers, Labels
from kcsearch.clusterable.metric import Euclidean, Space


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


def clusters_of(labels: Labels) -> list[Labels]:
    """The rows of each cluster, in the order of the labels."""
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.unique(labels, return_counts=True)[1])[:-1])


def ratio(far: Floats, near: Floats) -> Floats:
    """The largest γ with far ≥ γ·near."""
    return np.divide(far, near, out=np.full(np.shape(far), np.inf), where=near > 0)
