"""Moves both point sets to maximize a margin t: an augmented Lagrangian, minimized by L-BFGS.

A cost is linear in the squared distances, and a mean distance in the distances. So each *measure* is a row of
coefficients on the pairs of sites, and each *demand* reads  sign·(measure a / measure b − level) ≥ share·t.
"""

from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import fast, step
from kcsearch.space.placement import squared

SQUARES_BEFORE, SQUARES_AFTER, LENGTHS_BEFORE = range(3)
MEMORY = 8  # steps that L-BFGS remembers
FIRST_STIFFNESS, STIFFENING = 8.0, 2.5


class Problem(NamedTuple):
    """Pairs run in the order of `np.tril_indices(m, -1)`. Measure 0 is held near 1, which fixes the scale."""

    measures: Floats  # (f, pairs)
    kinds: Labels  # (f,): what each measure's coefficients multiply
    operands: Labels  # (r, 2): a and b
    terms: Floats  # (r, 3): sign, level and share
    tension: Floats  # (pairs,): the weight of "must not grow", or, if negative, of "must not shrink"
    reach: Floats  # (2m,): how far a unit step moves each site, before and then after; 0 pins it


@step
def _evaluate(
    problem: Problem, z: Floats, gradient: Floats, X: Floats, pairs: Floats, work: Floats, rho: float
) -> float:
    """The Lagrangian and its gradient at z = (the offsets of the 2m sites, t). X is (3, 2m, d): start, sites, slope.

    Rows of `pairs`: three features, their slopes, multipliers, and the next multipliers. Rows of `work`: measures,
    their slopes, multipliers, and the next multipliers.
    """
    m, d, sites, slope = X.shape[1] // 2, X.shape[2], X[1], X[2]
    t, size, lengths = z[len(z) - 1], pairs.shape[1], problem.kinds[len(problem.kinds) - 1] == LENGTHS_BEFORE
    for i in range(2 * m):
        for a in range(d):
            sites[i, a], slope[i, a] = X[0, i, a] + problem.reach[i] * z[i * d + a], 0.0
    value, p = -t, 0
    for i in range(m):
        for j in range(i):
            old, new = squared(sites, i, j), squared(sites, m + i, m + j)
            force = max(0.0, pairs[6, p] + rho * problem.tension[p] * (new - old))
            value += force * force / (2 * rho)
            pairs[0, p], pairs[1, p], pairs[2, p] = old, new, np.sqrt(old + 1e-8) if lengths else 1.0
            pairs[3, p], pairs[4, p], pairs[5, p] = -force * problem.tension[p], force * problem.tension[p], 0.0
            pairs[7, p] = force
            p += 1
    for f in range(len(problem.kinds)):
        total, feature = 1e-12, pairs[problem.kinds[f]]
        for p in range(size):
            total += problem.measures[f, p] * feature[p]
        work[0, f], work[1, f] = total, 0.0
    value += rho * (work[0, 0] - 1) * (work[0, 0] - 1) / 2
    work[1, 0], rise = rho * (work[0, 0] - 1), -1.0
    for r in range(len(problem.terms)):
        a, b, sign, share = problem.operands[r, 0], problem.operands[r, 1], problem.terms[r, 0], problem.terms[r, 2]
        ratio = work[0, a] / work[0, b]
        force = work[3, r] = max(0.0, work[2, r] + rho * (share * t - sign * (ratio - problem.terms[r, 1])))
        value, rise = value + force * force / (2 * rho), rise + force * share
        work[1, a] -= force * sign / work[0, b]
        work[1, b] += force * sign * ratio / work[0, b]
    for f in range(len(problem.kinds)):
        if work[1, f]:
            pull, feature = work[1, f], pairs[3 + problem.kinds[f]]
            for p in range(size):
                feature[p] += pull * problem.measures[f, p]
    for side in range(0 if problem.reach[0] else 1, 2):
        p = 0
        for i in range(side * m, side * m + m):
            for j in range(side * m, i):
                pull = 2 * pairs[3 + side, p] + (pairs[5, p] / pairs[2, p] if lengths and not side else 0.0)
                for a in range(d):
                    force = pull * (sites[i, a] - sites[j, a])
                    slope[i, a] += force
                    slope[j, a] -= force
                p += 1
    for i in range(2 * m):
        for a in range(d):
            gradient[i * d + a] = slope[i, a] * problem.reach[i]
    gradient[len(z) - 1] = rise
    return value


@fast
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@fast
def _blend(out: Floats, a: Floats, factor: float, b: Floats) -> None:
    for i in range(len(out)):
        out[i] = a[i] + factor * b[i]


@fast
def maximize(problem: Problem, X: Floats, rounds: int, steps: int, hopeless: float) -> tuple[float, int]:
    """Moves the sites from X[0] into X[1]. Returns t and the number of evaluations, at most rounds × steps.

    It gives up once t is below `hopeless`.
    """
    size = X.shape[1] * X.shape[2] + 1
    vectors, numbers = np.zeros((2 * MEMORY + 6, size)), np.zeros((2, MEMORY))
    z, gradient, tried, slope, way, zero = vectors[0], vectors[1], vectors[2], vectors[3], vectors[4], vectors[5]
    moves, turns = vectors[6 : 6 + MEMORY], vectors[6 + MEMORY :]
    pairs, work = np.zeros((8, len(problem.tension))), np.zeros((4, max(len(problem.kinds), len(problem.terms))))
    rho, count = FIRST_STIFFNESS, 0
    for round_ in range(rounds):
        value, length, known, scale, descent = np.inf, 0.0, 0, 0.1 / rho, 0.0
        for left in range(steps - 1, -1, -1):
            _blend(tried, z, -length if left else 0.0, way)  # the last evaluation is at z, for the multipliers
            new = _evaluate(problem, tried, slope, X, pairs, work, rho)
            count += 1
            if not new <= value - 1e-4 * length * descent:
                length *= 0.3
                continue
            if length:
                slot = known % MEMORY
                _blend(moves[slot], tried, -1.0, z)
                _blend(turns[slot], slope, -1.0, gradient)
                curve = _dot(moves[slot], turns[slot])
                numbers[0, slot], known = 1 / curve if curve > 1e-20 else 0.0, known + 1
                scale = curve / _dot(turns[slot], turns[slot]) if curve > 1e-20 else 2 * scale
            if value - new < 1e-9 or not left:
                break
            value, length = new, 1.0
            _blend(z, tried, 0.0, zero)
            _blend(gradient, slope, 0.0, zero)
            _blend(way, slope, 0.0, zero)
            for age in range(known - 1, max(known - MEMORY, 0) - 1, -1):
                numbers[1, age % MEMORY] = numbers[0, age % MEMORY] * _dot(moves[age % MEMORY], way)
                _blend(way, way, -numbers[1, age % MEMORY], turns[age % MEMORY])
            _blend(way, zero, scale, way)
            for age in range(max(known - MEMORY, 0), known):
                back = numbers[0, age % MEMORY] * _dot(turns[age % MEMORY], way)
                _blend(way, way, numbers[1, age % MEMORY] - back, moves[age % MEMORY])
            descent = _dot(way, gradient)
        _blend(pairs[6], pairs[7], 0.0, pairs[7])
        _blend(work[2], work[3], 0.0, work[3])
        rho *= STIFFENING
        if round_ and z[size - 1] < hopeless:
            break
    return z[size - 1], count
