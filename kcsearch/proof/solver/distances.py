"""Compiled passes over points and centres, which several methods share."""

from math import inf

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import jit


@jit
def squared_distances(A: Floats, B: Floats) -> Floats:
    """(a, d), (b, d) -> (a, b), each within `error_bounds.squared_distance_tolerance`."""
    result = np.empty((len(A), len(B)))
    for i in range(len(A)):
        for j in range(len(B)):
            total = 0.0
            for axis in range(A.shape[1]):
                total += (A[i, axis] - B[j, axis]) ** 2
            result[i, j] = total
    return result


@jit
def squared_offsets(Y: Floats, labels: Labels, centers: Floats) -> Floats:
    """The squared distance from each point to the centre that its label names."""
    result = np.empty(len(Y))
    for i in range(len(Y)):
        total = 0.0
        for axis in range(Y.shape[1]):
            total += (Y[i, axis] - centers[labels[i], axis]) ** 2
        result[i] = total
    return result


@jit
def nearest_two(Y: Floats, labels: Labels, centers: Floats) -> tuple[Floats, Floats]:
    """The squared distance from each point to its own centre, and to the nearest other."""
    own = np.empty(len(Y))
    other = np.empty(len(Y))
    for i in range(len(Y)):
        other[i] = inf
        for j in range(len(centers)):
            square = 0.0
            for axis in range(Y.shape[1]):
                square += (Y[i, axis] - centers[j, axis]) ** 2
            if j == labels[i]:
                own[i] = square
            else:
                other[i] = min(other[i], square)
    return own, other


@jit
def cheapest_move(
    Y: Floats, weights: Floats, labels: Labels, rows: Labels, centers: Floats, masses: Floats
) -> tuple[int, int]:
    """The one of `rows` whose move to another cluster adds least to the cost, and that cluster."""
    least = inf
    point = rows[0]
    target = int(labels[point] == 0)
    for i in rows:
        saved = 0.0
        added = inf
        other = 0
        for j in range(len(centers)):
            square = 0.0
            for axis in range(Y.shape[1]):
                square += (Y[i, axis] - centers[j, axis]) ** 2
            if j == labels[i]:
                saved = square * masses[j] / (masses[j] - weights[i])
            elif square * masses[j] < added * (masses[j] + weights[i]):
                added = square * masses[j] / (masses[j] + weights[i])
                other = j
        if weights[i] * (added - saved) < least:
            least = weights[i] * (added - saved)
            point = i
            target = other
    return point, target


@jit
def cover(Y: Floats, center: int, label: int, nearest: Floats, labels: Labels) -> int:
    """One step of the farthest-point traversal.

    The points that are nearer to point `center` than `nearest` says get its `label`, and `nearest` is brought up to
    date. Returns the point that is now farthest from all centres.
    """
    farthest = 0
    reach = -inf
    for i in range(len(Y)):
        square = 0.0
        for axis in range(Y.shape[1]):
            square += (Y[i, axis] - Y[center, axis]) ** 2
        if square < nearest[i]:
            nearest[i] = square
            labels[i] = label
        if nearest[i] > reach:
            farthest = i
            reach = nearest[i]
    return farthest
