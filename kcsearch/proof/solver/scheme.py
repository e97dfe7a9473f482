"""How the variables of the linear programme set the prices of the points."""

from math import inf

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.partitions import means
from kcsearch.proof.solver.problem import Mask, Problem, squared_distances

GROUPS, GROUPS_PER_CLUSTER = 250, 20  # with more points than this, neighbours share a variable
MAX_GROUPS = 2500  # a Newton step takes their cube


class Scheme:
    """The price of each distinct point is middle + swing × the variable of its group.

    Prices that prove a partition optimal lie between each point's costs at its nearest and at its second centre, which
    is from −1 to 1 on this scale. Their middle is often nearly enough.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, (self.cost, labels) = problem, problem.ranking[0]
        rows, self.weights, _ = problem.distinct
        self.Y, centers, self.labels = problem.frame.Y[rows], means(problem.frame.Y, labels), labels[rows]
        n, ceiling = len(rows), problem.ceiling()
        costs = squared_distances(self.Y, centers) * self.weights[:, None]
        low = costs[np.arange(n), self.labels]
        costs[np.arange(n), self.labels] = inf
        high = np.clip(costs.min(axis=1), low, low + ceiling)
        self.groups = _neighbourhoods(self.Y, self.labels, min(GROUPS + GROUPS_PER_CLUSTER * problem.k, MAX_GROUPS))
        self.size = int(self.groups.max()) + 1
        # A point on a bisector needs some swing, but only if it does not have to follow its neighbours.
        self.middle, self.swing = (low + high) / 2, (high - low) / 2 + (self.size == n) * 0.01 * ceiling / n
        self.order = np.argsort(self.groups)

    @property
    def stale(self) -> bool:
        """Whether a better partition has been found than the one that this is built on."""
        return self.problem.ranking[0][0] < self.cost

    def swings(self, clusters: Mask) -> Floats:
        """How much each variable adds to the prices of each cluster."""
        starts = np.searchsorted(self.groups[self.order], np.arange(self.size))
        return np.add.reduceat(clusters[:, self.order] * self.swing[self.order], starts, axis=1)


def _neighbourhoods(Y: Floats, labels: Labels, most: int) -> Labels:
    """Up to `most` groups of nearby points, each within one cluster: the most scattered are halved again and again."""
    if len(Y) <= most:
        return np.arange(len(Y))
    groups, size = np.unique(labels, return_inverse=True)[1], 0
    while size < (size := int(groups.max()) + 1) < most:
        offsets = Y - means(Y, groups)[groups]
        scatters = means(offsets**2, groups) * np.bincount(groups)[:, None]
        widths = scatters.max(axis=1)
        chosen = widths >= max(widths.max() / 4, np.sort(widths)[max(2 * size - most, 0)])
        chosen &= np.cumsum(chosen) <= most - size
        side = offsets[np.arange(len(Y)), scatters.argmax(axis=1)[groups]] > 0
        groups = np.unique(2 * groups + (chosen[groups] & side), return_inverse=True)[1]
    return groups
