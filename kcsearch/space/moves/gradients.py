"""The compiled parts of `programme`. Each fills rows that hold a value in column 0, and its gradient after that."""

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import fast


@fast
def fill_costs(
    sites: Floats, weights: Floats, partitions: Labels, k: int, site_column: int, weight_column: int, rows: Floats
) -> None:
    """A row for each partition's cost. The gradients start at the two columns.

    A centre minimizes its cluster's cost, so its own movement adds nothing to them.
    """
    m, d = sites.shape
    sums = np.zeros((k, d + 1))  # the last column is the mass
    for row in range(len(partitions)):
        labels = partitions[row]
        for cluster in range(k):
            for axis in range(d + 1):
                sums[cluster, axis] = 0.0
        for i in range(m):
            sums[labels[i], d] += weights[i]
            for axis in range(d):
                sums[labels[i], axis] += weights[i] * sites[i, axis]
        for i in range(m):
            square = 0.0
            for axis in range(d):
                offset = sites[i, axis] - sums[labels[i], axis] / sums[labels[i], d]
                rows[row, site_column + i * d + axis] = 2 * weights[i] * offset
                square += offset * offset
            rows[row, weight_column + i] = square
            rows[row, 0] += weights[i] * square


@fast
def add_squared_distances(sites: Floats, factors: Floats, site_column: int, rows: Floats) -> None:
    """To the row of each pair, in the order of `np.tril_indices`, add its squared distance times its factor."""
    m, d = sites.shape
    row = 0
    for i in range(m):
        for j in range(i):
            for axis in range(d):
                offset = sites[i, axis] - sites[j, axis]
                rows[row, 0] += factors[row] * offset * offset
                rows[row, site_column + i * d + axis] = 2 * factors[row] * offset
                rows[row, site_column + j * d + axis] = -2 * factors[row] * offset
            row += 1
