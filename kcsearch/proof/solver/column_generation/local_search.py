"""Pricing by local search. It proposes clusters to the master problem quickly, and proves nothing."""

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import fast
from kcsearch.proof.solver.column_generation.clusters import HIGH, LOW, Clusters
from kcsearch.proof.solver.problem import Mask

NEARBY = 2.5  # a point can join while its cost about the centre is below this many times its dual
BORDER = 0.15  # it is on the border while that cost is within this share of its dual
SURVEYS = 3  # passes over all the points, to see which are nearby
SWEEPS = 4  # passes over the nearby points, after each survey
BORDER_SWEEPS = 4  # passes over the border, after each of those

MEAN, CENTER = range(2)  # the cluster's mean, and the place in its box that is nearest to that


@fast
def climb(Y: Floats, weights: Floats, duals: Floats, starts: Floats, boxes: Floats) -> Clusters:
    """Two clusters for each start: the best about it, and the one to which changes of single points lead from there.

    The centre stays within that start's box, which is a row of `boxes` (starts, 2, d).
    """
    n, d = Y.shape
    found = np.zeros((2 * len(starts), (n + 7) // 8), np.uint8)
    columns = np.empty((d, n))  # a survey runs along the points, where it can use vector instructions
    for i in range(n):
        for axis in range(d):
            columns[axis, i] = Y[i, axis]
    squares = np.empty(n)
    inside = np.zeros(n, np.bool_)
    nearby = np.empty(n + 1, np.int64)
    border = np.empty(n + 1, np.int64)
    places = np.empty((2, d))
    for start in range(len(starts)):
        box = boxes[start]
        for axis in range(d):
            places[MEAN, axis] = 0.0
            places[CENTER, axis] = starts[start, axis]
        count = _survey(columns, weights, duals, places, inside, squares, nearby)
        mass = 0.0
        for i in nearby[:count]:
            if weights[i] * squares[i] < duals[i]:
                inside[i] = True
                found[2 * start, i >> 3] |= 1 << (i & 7)
                mass += weights[i]
                for axis in range(d):
                    places[MEAN, axis] += weights[i] * Y[i, axis]
        for axis in range(d if mass else 0):
            places[MEAN, axis] /= mass
            places[CENTER, axis] = min(max(places[MEAN, axis], box[LOW, axis]), box[HIGH, axis])

        for survey in range(SURVEYS):
            if survey:
                count = _survey(columns, weights, duals, places, inside, squares, nearby)
            sweeps = 0
            flips = 1
            while flips and sweeps < SWEEPS:
                sweeps += 1
                mass, flips, size = _sweep(Y, weights, duals, box, places, mass, inside, nearby, count, border)
                for _ in range(BORDER_SWEEPS if flips else 0):
                    mass, more, size = _sweep(Y, weights, duals, box, places, mass, inside, border, size, border)
                    if not more:
                        break
            if sweeps < 3:  # the centre has hardly moved since the survey
                break
        for i in nearby[:count]:
            found[2 * start + 1, i >> 3] |= inside[i] << (i & 7)
            inside[i] = False
    return found


@fast
def _survey(
    columns: Floats, weights: Floats, duals: Floats, places: Floats, inside: Mask, squares: Floats, nearby: Labels
) -> int:
    """Set the squared distances to the centre, and list the members and the nearby points. Returns their number."""
    d, n = columns.shape
    for i in range(n):
        squares[i] = 0.0
    for axis in range(d):
        center = places[CENTER, axis]
        for i in range(n):
            offset = columns[axis, i] - center
            squares[i] += offset * offset
    count = 0
    for i in range(n):
        nearby[count] = i
        count += inside[i] | (weights[i] * squares[i] < NEARBY * duals[i])
    return count


@fast
def _sweep(
    Y: Floats,
    weights: Floats,
    duals: Floats,
    box: Floats,
    places: Floats,
    mass: float,
    inside: Mask,
    points: Labels,
    count: int,
    border: Labels,
) -> tuple[float, int, int]:
    """Take each of the first `count` points in or out if that gains, and list those on the border.

    Returns the cluster's new weight, the number of changes, and the size of the border.
    """
    flips = 0
    size = 0
    for j in range(count):
        i = points[j]
        cost = 0.0
        for axis in range(Y.shape[1]):
            offset = Y[i, axis] - places[CENTER, axis]
            cost += offset * offset
        cost *= weights[i]
        border[size] = i
        size += abs(cost - duals[i]) < BORDER * duals[i]
        change = -weights[i] if inside[i] else weights[i]
        # The mean follows the point, which scales its cost by mass / (mass + change).
        wanted = (cost * mass <= duals[i] * (mass + change)) | (mass + change == 0)
        if wanted != inside[i]:
            inside[i] = wanted
            mass += change
            flips += 1
            for axis in range(Y.shape[1]):
                places[MEAN, axis] += change / mass * (Y[i, axis] - places[MEAN, axis])
                places[CENTER, axis] = min(max(places[MEAN, axis], box[LOW, axis]), box[HIGH, axis])
    return mass, flips, size
