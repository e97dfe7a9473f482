"""Pricing by local search. It proposes clusters to the master problem quickly, and proves nothing."""

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.kernels.jit import fast
from kcsearch.proof.solver.column_generation.clusters import HIGH, LOW, Clusters

NEARBY = 2.5  # a point can join while its cost about the centre is below this many times its dual
SURVEYS = 3  # passes over all the points, to see which are nearby
SWEEPS = 12  # passes over the nearby points, after each survey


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
    mean = np.empty(d)
    center = np.empty(d)
    for start in range(len(starts)):
        mass = 0.0
        count = 0
        for axis in range(d):
            mean[axis] = 0.0
            center[axis] = starts[start, axis]
        for survey in range(SURVEYS):
            for i in range(n):
                squares[i] = 0.0
            for axis in range(d):
                for i in range(n):
                    offset = columns[axis, i] - center[axis]
                    squares[i] += offset * offset
            count = 0
            for i in range(n):
                nearby[count] = i
                count += inside[i] | (weights[i] * squares[i] < NEARBY * duals[i])

            flips = 0
            for sweep in range(SWEEPS):
                about_start = survey == 0 and sweep == 0
                flips_before = flips
                for j in range(count):
                    i = nearby[j]
                    square = 0.0
                    for axis in range(d):
                        offset = Y[i, axis] - center[axis]
                        square += offset * offset
                    change = -weights[i] if inside[i] else weights[i]
                    if about_start:
                        wanted = weights[i] * square < duals[i]
                        found[2 * start, i >> 3] |= wanted << (i & 7)
                    else:  # the mean follows the point, which scales its cost by mass / (mass + change)
                        wanted = weights[i] * square * mass <= duals[i] * (mass + change) or mass + change == 0
                    flipped = wanted != inside[i]
                    if flipped:
                        inside[i] = wanted
                        mass += change
                        flips += 1
                        for axis in range(d):
                            mean[axis] += change / mass * (Y[i, axis] - mean[axis])
                    if (j == count - 1) if about_start else flipped:
                        for axis in range(d if mass else 0):
                            center[axis] = min(max(mean[axis], boxes[start, LOW, axis]), boxes[start, HIGH, axis])
                if flips == flips_before:
                    break
            if sweep < 3:  # the centre has hardly moved since the survey
                break
        for j in range(count):
            i = nearby[j]
            found[2 * start + 1, i >> 3] |= inside[i] << (i & 7)
            inside[i] = False
    return found
