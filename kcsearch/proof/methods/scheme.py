"""How the variables of the linear programme set the prices of the points."""

import heapq
from math import inf

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.proof.methods.problem import Problem, means, squared_distances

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

    def swings(self, clusters: Labels) -> Floats:
        """How much each variable adds to the prices of each cluster."""
        starts = np.searchsorted(self.groups[self.order], np.arange(self.size))
        return np.add.reduceat(clusters[:, self.order] * self.swing[self.order], starts, axis=1)


def _neighbourhoods(Y: Floats, labels: Labels, most: int) -> Labels:
    """Up to `most` groups of nearby points, each within one cluster: the most scattered is halved again and again."""
    if len(Y) <= most:
        return np.arange(len(Y))
    groups = np.unique(labels, return_inverse=True)[1]
    pending = [(-inf, group, np.flatnonzero(groups == group)) for group in range(groups.max() + 1)]
    size = len(pending)
    while size < most and pending:
        _, group, members = heapq.heappop(pending)
        offsets = Y[members] - Y[members].mean(axis=0)
        side = offsets[:, (offsets**2).sum(axis=0).argmax()] > 0
        if side.any() and not side.all():
            groups[members[side]] = size
            for name, half in ((group, members[~side]), (size, members[side])):
                heapq.heappush(pending, (-len(half) * float(Y[half].var(axis=0).sum()), name, half))
            size += 1
    return groups
