"""The means and costs of given partitions, in float64 and without a common origin.

Each cluster is measured from its heaviest member, so neither a far point nor a heavy one takes digits from the rest.
"""

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import fast, jit


@jit
def fill_means(X: Floats, weights: Floats, labels: Labels, anchors: Floats, shifts: Floats, mass: Floats) -> None:
    """Sets each cluster's mass, and its mean as the sum of an anchor, which is its heaviest member, and a shift."""
    k, d = anchors.shape
    heaviest = np.zeros((1, k), np.float64)[0]
    for c in range(k):
        mass[c] = 0
        for j in range(d):
            shifts[c, j] = 0
    for i in range(len(X)):
        c = labels[i]
        mass[c] += weights[i]
        if weights[i] > heaviest[c]:
            heaviest[c] = weights[i]
            for j in range(d):
                anchors[c, j] = X[i, j]
    for i in range(len(X)):
        c = labels[i]
        share = weights[i] / mass[c]
        for j in range(d):
            shifts[c, j] += share * (X[i, j] - anchors[c, j])


@jit
def square_to_mean(X: Floats, i: int, anchors: Floats, shifts: Floats, c: int) -> float:
    """The squared distance from point i to the mean of cluster c."""
    square = 0.0
    for j in range(X.shape[1]):
        offset = X[i, j] - anchors[c, j] - shifts[c, j]
        square += offset * offset
    return square


@jit
def means_and_cost(X: Floats, weights: Floats, labels: Labels, centers: Floats) -> float:
    """Sets `centers` to the means and returns the cost."""
    k, d = centers.shape
    shifts = np.zeros((k, d), np.float64)
    fill_means(X, weights, labels, centers, shifts, np.zeros((1, k), np.float64)[0])
    cost = 0.0
    for i in range(len(X)):
        cost += weights[i] * square_to_mean(X, i, centers, shifts, labels[i])
    for c in range(k):
        for j in range(d):
            centers[c, j] += shifts[c, j]
    return cost


@fast
def measure_distinct(X: Floats, weights: Floats, k: int, results: Labels, costs: Floats) -> None:
    """Sets the cost of each row of labels. It is infinite for a repeat of an earlier partition, or an empty cluster."""
    centers = np.zeros((k, X.shape[1]), np.float64)
    names = np.zeros((1, k), np.uint64)[0]
    hashes = np.zeros((1, len(results)), np.uint64)[0]
    distinct = 0
    for r in range(len(results)):
        # Clusters are named in the order in which they appear, so the hash does not depend on their labels.
        for c in range(k):
            names[c] = 0
        named = 0
        digest = np.uint64(0)
        for i in range(len(X)):
            c = results[r, i]
            if not names[c]:
                named += 1
                names[c] = named
            digest = digest * np.uint64(0x9E3779B97F4A7C15) + names[c]
        new = named == k
        for earlier in range(distinct):
            new &= hashes[earlier] != digest
        costs[r] = np.inf
        if new:
            hashes[distinct] = digest
            distinct += 1
            costs[r] = means_and_cost(X, weights, results[r], centers)
