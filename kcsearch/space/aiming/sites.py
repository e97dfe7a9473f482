"""A user's points in floats, and which of them lie near a border."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from kcsearch.arrays import Floats, Integers, Labels, first_equal
from kcsearch.partitions import canonical, clusters_of, means
from kcsearch.rounding import divided, power_above

SAME_PLACE = 1e-10  # as a share of the clusters' radius: floats could not keep nearer points apart in a transform
HEAP = 0.01  # in the same unit. Among many sites it is less, or a dense cluster would be one heap.
SAMPLE = 1000  # sites of a cluster that estimate a mean distance to it
BORDER = 0.7  # a site whose reach may come to this is near a border
FEWEST_BORDER_SITES = 5  # the nearest count as such in any case, so that there is something to report


class Border(NamedTuple):
    """Moves of one site, the likeliest first."""

    sites: Labels
    clusters: Labels  # where each would go


class Sites:
    """Points that a transform keeps together, such as the copies of a row, make one site.

    Parameters
    ----------
    X : ndarray of shape (n, d)
        The user's points, as integers.
    labels : ndarray of shape (n,)
        Their optimum Γ, from 0.

    Attributes
    ----------
    points : ndarray of shape (m, d)
        `origin` + `unit` × points is near X.
    weights, labels : ndarray of shape (m,)
    rows : ndarray of shape (m,)
        The first row at each site.
    of_row : ndarray of shape (n,)
        The site of each row.
    """

    def __init__(self, X: Integers, labels: Labels) -> None:
        self.origin = np.sort(X, axis=0)[len(X) // 2]  # not the mean, which a far point would take from the rest
        self.unit = power_above(X - self.origin)
        points = divided(X - self.origin, self.unit)
        self.radius = float(np.sqrt(((points - means(points, labels)[labels]) ** 2).sum(axis=1).mean()))
        distinct, copy_of = np.unique(first_equal(X), return_inverse=True)
        group = _chains(points[distinct], SAME_PLACE * self.radius)
        _, self.rows, self.of_row = np.unique(group[copy_of], return_index=True, return_inverse=True)
        self.points = points[self.rows]
        self.weights = np.bincount(self.of_row)
        self.labels = labels[self.rows]
        self.k = int(labels.max()) + 1
        self.cost = self.radius**2 * len(X)
        self.width = float(np.linalg.norm(points - self.points[self.of_row], axis=1).max())  # of the widest site

    @cached_property
    def heaps(self) -> Labels:
        """The heap of each site. A part of a heap gains less by a move than all of it, so rivals keep heaps whole."""
        chains = _chains(self.points, min(HEAP, 1 / len(self.points)) * self.radius)
        return canonical(chains * self.k + self.labels)

    @cached_property
    def least_distance(self) -> float:
        """Between two sites, within a factor of 5: in many dimensions the exact one takes all the pairs."""
        return float(KDTree(self.points).query(self.points, k=2, eps=4)[0][:, 1].min())

    @cached_property
    def border(self) -> Border:
        """The sites near a border, by a bound on their reach.

        No transform brings a site nearer to another cluster's mean, or takes it farther from its own than its mean
        distance to its cluster.
        """
        own = np.zeros(len(self.points))
        for members in clusters_of(self.labels):
            sample = members[:: len(members) // SAMPLE + 1]
            shares = self.weights[sample] / self.weights[sample].sum()
            for block in np.array_split(members, len(members) // SAMPLE + 1):
                own[block] = cdist(self.points[block], self.points[sample]) @ shares
        reaches = self.reaches(self.points, own**2)
        best = reaches.max(axis=1)
        count = max((best >= BORDER).sum(), min(FEWEST_BORDER_SITES, (best > 0).sum()))
        sites = np.argsort(-best, kind="stable")[:count]
        return Border(sites, reaches[sites].argmax(axis=1))

    @cached_property
    def own_reaches(self) -> Floats:
        """The `reaches` of the sites where they are."""
        return self.reaches(self.points)

    def reaches(self, points: Floats, own: Floats | None = None, labels: Labels | None = None) -> Floats:
        """(m, k): what a site's leaving its cluster saves, over what its joining each other one costs.

        Above 1 the move pays. `own` replaces the squared distances to the sites' own means, and `labels` replaces Γ.
        """
        labels = self.labels if labels is None else labels
        mass = np.bincount(labels, self.weights)
        squares = cdist(points, means(points, labels, self.weights), "sqeuclidean")
        home = np.arange(len(points)), labels
        rest = mass[labels] - self.weights
        saves = (squares[home] if own is None else own) * mass[labels] / np.where(rest > 0, rest, np.inf)
        costs = squares * mass / (mass + self.weights[:, None])
        costs[home] = np.inf
        return saves[:, None] / np.maximum(costs, np.finfo(float).eps * saves[:, None] + np.finfo(float).tiny)


def _chains(points: Floats, step: float) -> Labels:
    """A label for each point, which is the same for those that steps of at most this length connect."""
    i, j = KDTree(points).query_pairs(step, output_type="ndarray").T
    return connected_components(coo_array((np.ones(len(i)), (i, j)), shape=(len(points),) * 2))[1].astype(np.int64)
