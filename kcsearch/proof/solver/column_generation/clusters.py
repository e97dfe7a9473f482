"""Clusters as rows of bits, one for each distinct point, and the regions of space in which their centres lie."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import jit
from kcsearch.proof.solver.problem import Mask

Clusters = NDArray[np.uint8]  # (clusters, ⌈n/8⌉); point i is bit i % 8 of byte i // 8

LOW, HIGH = range(2)  # the corners of a box


class Regions(NamedTuple):
    """The partitions of which each box holds so many means. A mean on a shared face may count for either box."""

    boxes: Floats  # (regions, 2, d): the lowest and highest corners
    counts: Labels

    def occupied(self) -> "Regions":
        """Without the boxes that hold no mean."""
        return Regions(self.boxes[self.counts > 0], self.counts[self.counts > 0])

    def nearest(self, points: Floats) -> tuple[Floats, Floats]:
        """For each point and box: the nearest place in the box, and the squared distance to it."""
        places = points[:, None].clip(self.boxes[:, LOW], self.boxes[:, HIGH])
        return places, ((places - points[:, None]) ** 2).sum(axis=2)


def pack(masks: Mask) -> Clusters:
    """Clusters from rows of booleans."""
    return np.packbits(masks, axis=-1, bitorder="little")


def unpack(clusters: Clusters, n: int) -> Mask:
    """Rows of n booleans from clusters."""
    return np.unpackbits(clusters, axis=-1, count=n, bitorder="little").view(bool)


def first_of_each(clusters: Clusters) -> Labels:
    """The row in which each different cluster, but the empty one, first appears; ascending."""
    keys = np.ascontiguousarray(clusters).view(f"V{clusters.shape[1]}")[:, 0]
    rows = np.sort(np.unique(keys, return_index=True)[1])
    return rows[keys[rows] != np.zeros(1, keys.dtype)]


@jit
def list_members(clusters: Clusters, row: int, members: Labels) -> int:
    """Write the points of one cluster to `members`, which has room for n + 8. Returns how many they are."""
    count = 0
    for byte in range(clusters.shape[1]):
        bits = clusters[row, byte]
        if bits:
            for bit in range(8):
                members[count] = 8 * byte + bit
                count += (bits >> bit) & 1
    return count


@jit
def describe(Y: Floats, weights: Floats, duals: Floats, clusters: Clusters) -> tuple[Floats, Floats, Floats, Floats]:
    """The cost, mean, weight and sum of duals of each cluster. It takes two passes, so that errors stay relative."""
    n, d = Y.shape
    costs = np.zeros(len(clusters))
    means = np.zeros((len(clusters), d))
    masses = np.zeros(len(clusters))
    dual_sums = np.zeros(len(clusters))
    members = np.empty(n + 8, np.int64)
    for row in range(len(clusters)):
        count = list_members(clusters, row, members)
        for j in range(count):
            masses[row] += weights[members[j]]
            dual_sums[row] += duals[members[j]]
        for axis in range(d if count else 0):
            total = 0.0
            for j in range(count):
                total += weights[members[j]] * Y[members[j], axis]
            mean = total / masses[row]
            cost = 0.0
            for j in range(count):
                cost += weights[members[j]] * (Y[members[j], axis] - mean) ** 2
            means[row, axis] = mean
            costs[row] += cost
    return costs, means, masses, dual_sums
