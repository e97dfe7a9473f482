"""The terms of the Lagrangian that constrain a pair of sites. `lagrangian` has the conventions.

Only the pairs in the active set have multipliers. Left alone, the sites would slip through the others within a few
steps. So each evaluation also checks every site against some landmarks, with vector instructions, and penalizes what
it finds. Up to several hundred sites, all of them are landmarks and no pair is missed.
"""

from math import sqrt

import numpy as np

from kcsearch.kernels.jit import index, step
from kcsearch.space.distances import square_between, squares_from
from kcsearch.space.optimizer.problem import (
    AFTER,
    BEFORE,
    KINDS,
    NEARLY_ZERO,
    NOT_FAR,
    NOT_NEAR,
    SPACING,
    TRANSFORM,
    Multipliers,
    Problem,
    Workspace,
)

SMOOTHING = 0.01  # added to both squared distances of a pair, so that their roots are smooth where sites meet
# Over the penalty: how far a pair outside the active set may change the wrong way for free. Within a rigid part of a
# cluster, half of all pairs are always wrong by a trace.
LEEWAY = 0.5
PAIR_SCALE = 2.0  # the length of a pair constraint's gradient in the variables


@step
def pull_pair(work: Workspace, side: int, i: int, j: int, factor: float) -> None:
    """Add the gradient of factor/2 times the squared distance."""
    for axis in range(work.sites.shape[2]):
        pull = factor * (work.sites[side, i, axis] - work.sites[side, j, axis])
        work.site_slopes[side, i, axis] += pull
        work.site_slopes[side, j, axis] -= pull


@step
def active_pairs(problem: Problem, multipliers: Multipliers, work: Workspace, penalty: float, update: bool) -> float:
    """The pairs in the active set."""
    total = 0.0
    for p in range(len(problem.pairs)):
        i = problem.pairs[p, 0]
        j = problem.pairs[p, 1]
        kind = problem.pairs[p, 2]
        force = _force(problem, work, i, j, kind, multipliers.pairs[p], penalty)
        total += force * force
        if update:
            multipliers.pairs[p] = force
    return total


@step
def landmark_pairs(problem: Problem, work: Workspace, penalty: float) -> float:
    """The pairs of a site and a landmark that break a constraint and are not in the active set."""
    m, d = work.sites.shape[1:]
    count = len(problem.landmark_labels)
    for side in range(2):
        for axis in range(d):
            for landmark in range(count):
                work.landmarks[side, axis, landmark] = work.sites[side, landmark * problem.stride, axis]
    spacing = work.levels[SPACING]
    leeway = LEEWAY / penalty
    total = 0.0
    for i in range(m if count else 0):
        partners = count if i % problem.stride else i // problem.stride  # two landmarks meet only once
        old = work.squares[BEFORE, :partners]
        new = work.squares[AFTER, :partners]
        squares_from(work.sites[BEFORE, i], work.landmarks[BEFORE], index(0), old)
        squares_from(work.sites[AFTER, i], work.landmarks[AFTER], index(0), new)
        own = problem.partitions[BEFORE, i]
        broken = work.broken  # a bit for each kind
        for j in range(partners):
            # The squares change by the change of the length times the sum of both lengths.
            wrong = new[j] - old[j] if problem.landmark_labels[j] == own else old[j] - new[j]
            is_wrong = wrong * abs(wrong) > 2 * leeway * leeway * (old[j] + new[j] + 2 * SMOOTHING)
            broken[j] = is_wrong << TRANSFORM
        for side in range(2 if spacing > 0 else 0):
            squares = work.squares[side]
            diameter = work.diameters[side]
            radius = problem.radii[i]
            for j in range(partners):
                least = spacing * diameter * (radius + problem.landmark_radii[j])
                most = max(diameter + spacing * diameter - least, 0.0)
                is_near = squares[j] < least * least
                is_far = squares[j] > most * most
                broken[j] |= is_near << (NOT_NEAR + side) | is_far << (NOT_FAR + side)
        is_active = problem.is_active[i]
        any_broken = 0
        for j in range(partners):
            broken[j] &= ~np.int64(is_active[j])
            any_broken |= broken[j]
        for j in range(partners if any_broken else 0):
            for kind in range(KINDS if broken[j] else 0):
                if broken[j] >> kind & 1:
                    other = j * problem.stride
                    allowance = LEEWAY * _scale(problem, i, other) if kind == TRANSFORM else 0.0
                    force = _force(problem, work, i, other, kind, -allowance, penalty)
                    total += force * force
    return total


@step
def _force(problem: Problem, work: Workspace, i: int, j: int, kind: int, multiplier: float, penalty: float) -> float:
    """The force of one constraint, whose derivatives it adds."""
    if kind == TRANSFORM:
        sign = 1.0 if problem.partitions[BEFORE, i] == problem.partitions[BEFORE, j] else -1.0
        old = square_between(work.sites[BEFORE, i], work.sites[BEFORE, j])
        new = square_between(work.sites[AFTER, i], work.sites[AFTER, j])
        if multiplier == 0 and sign * (new - old) <= 0:
            return 0.0
        old = sqrt(old + SMOOTHING)
        new = sqrt(new + SMOOTHING)
        scale = sign * _scale(problem, i, j)
        force = max(0.0, multiplier + penalty * scale * (new - old))
        pull_pair(work, index(AFTER), i, j, force * scale / new)
        if problem.first_free == BEFORE:
            pull_pair(work, index(BEFORE), i, j, -force * scale / old)
        return force

    # The limit on the distance is the diameter times (whole + spacing·room), which leaves room for both heaps.
    is_far = kind >= NOT_FAR
    side = kind - (NOT_FAR if is_far else NOT_NEAR)
    sign = 1.0 if is_far else -1.0
    whole = 1.0 if is_far else 0.0
    room = whole - sign * (problem.radii[i] + problem.radii[j])
    limit = whole + work.levels[SPACING] * room
    distance = sqrt(square_between(work.sites[side, i], work.sites[side, j]) + NEARLY_ZERO)
    excess = distance - limit * work.diameters[side]
    if multiplier == 0 and sign * excess <= 0:
        return 0.0
    scale = sign * _scale(problem, i, j)
    force = max(0.0, multiplier + penalty * scale * excess)
    pull_pair(work, side, i, j, force * scale / distance)
    work.diameter_slopes[side] -= force * scale * limit
    work.level_slopes[SPACING] -= force * scale * work.diameters[side] * room
    return force


@step
def _scale(problem: Problem, i: int, j: int) -> float:
    return PAIR_SCALE / sqrt(problem.reach[i] * problem.reach[i] + problem.reach[j] * problem.reach[j])
