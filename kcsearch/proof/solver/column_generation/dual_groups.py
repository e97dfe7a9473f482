"""Dual aggregation: nearby points share one variable of the master problem, which keeps that problem small."""

import numpy as np
from scipy.sparse import csr_array

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import jit
from kcsearch.partitions import means
from kcsearch.proof.solver.column_generation.clusters import Clusters, list_members


class DualGroups:
    """The dual of each distinct point is its `base`, plus its `scale` times the variable of its group.

    Groups are numbered along the first axis. A cluster then holds only groups of nearby numbers, and the equations of
    the master problem are banded.

    Parameters
    ----------
    Y, labels
        (n, d) points, and a partition that no group may straddle.
    most
        The number of groups, at most.
    base, scale
        (n,) as above.
    """

    def __init__(self, Y: Floats, labels: Labels, most: int, base: Floats, scale: Floats) -> None:
        self.base = base
        self.scale = scale
        groups = np.arange(len(Y)) if len(Y) <= most else _neighbourhoods(Y, labels, most)
        order = np.argsort(means(Y[:, :1], groups)[:, 0], kind="stable")
        self.groups = np.argsort(order)[groups]
        self.size = len(order)

    def duals(self, variables: Floats) -> Floats:
        """The dual of each point."""
        return self.base + self.scale * variables[self.groups]

    def objective(self) -> Floats:
        """How much each variable adds to the sum of all duals."""
        return np.bincount(self.groups, self.scale).astype(float)

    def rows(self, clusters: Clusters) -> csr_array:
        """How much each variable adds to the duals of each cluster."""
        most = int(np.minimum(np.bitwise_count(clusters).sum(axis=1), self.size).sum())
        values, columns, starts = _add_by_group(clusters, self.groups, self.scale, self.size, most)
        return csr_array((values, columns, starts), shape=(len(clusters), self.size))

    def shares(self, rows: csr_array) -> csr_array:
        """The share of each group that each cluster holds, from its `rows`."""
        return csr_array((rows.data / self.objective()[rows.indices], rows.indices, rows.indptr), shape=rows.shape)


def _neighbourhoods(Y: Floats, labels: Labels, most: int) -> Labels:
    """Up to `most` groups of nearby points, each within one cluster: the most scattered are halved again and again."""
    groups = np.unique(labels, return_inverse=True)[1]
    size = int(groups.max()) + 1
    while size < most:
        offsets = Y - means(Y, groups)[groups]
        scatters = means(offsets**2, groups) * np.bincount(groups)[:, None]
        widths = scatters.max(axis=1)
        widest_first = np.argsort(-widths, kind="stable")[: most - size]
        chosen = np.zeros(size, bool)
        chosen[widest_first] = widths[widest_first] >= widths.max() / 4
        side = offsets[np.arange(len(Y)), scatters.argmax(axis=1)[groups]] > 0
        halves = 2 * groups + (chosen[groups] & side)
        groups = (np.cumsum(np.bincount(halves) > 0) - 1)[halves]
        if groups.max() < size:  # floats cannot tell the points of the widest groups apart
            break
        size = int(groups.max()) + 1
    return groups


@jit
def _add_by_group(
    clusters: Clusters, groups: Labels, scale: Floats, size: int, most: int
) -> tuple[Floats, Labels, Labels]:
    """The values, columns and row starts of a sparse matrix with at most `most` entries. Columns ascend in each row."""
    values = np.empty(most + 1)
    columns = np.empty(most + 1, np.int32)
    starts = np.zeros(len(clusters) + 1, np.int32)
    sums = np.zeros(size)
    members = np.empty(len(groups) + 8, np.int64)
    count = 0
    for row in range(len(clusters)):
        first = size
        last = -1
        for j in range(list_members(clusters, row, members)):
            group = groups[members[j]]
            sums[group] += scale[members[j]]
            first = min(first, group)
            last = max(last, group)
        for group in range(first, last + 1):
            values[count] = sums[group]
            columns[count] = group
            count += sums[group] != 0
            sums[group] = 0.0
        starts[row + 1] = count
    return values[:count], columns[:count], starts
