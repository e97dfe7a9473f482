"""The augmented Lagrangian of `problem`, and its gradient.

A constraint g ≤ 0 with the multiplier λ exerts the force max(0, λ + penalty·g), and adds force² / (2·penalty) to the
value. Each family of constraints below returns its sum of squared forces, and adds its derivatives to the slopes. With
`update`, the forces become the multipliers of the next round.
"""

from math import inf, log, sqrt

from kcsearch.arrays import Floats
from kcsearch.kernels.jit import index, step
from kcsearch.space.distances import square_between
from kcsearch.space.optimizer.pair_terms import active_pairs, landmark_pairs, pull_pair
from kcsearch.space.optimizer.problem import (
    AFTER,
    BASE,
    BEFORE,
    FIRST_COORDINATE,
    FIRST_DIAMETER,
    GAMMA,
    GAMMA_AFTER,
    GAMMA_SCALE,
    MARGIN,
    NEARLY_ZERO,
    SLOPE,
    Multipliers,
    Problem,
    Workspace,
)

LEAD = 0.25  # the rival beats partitions other than Γ by this share of the margin: it need only stay the optimum


@step
def _measure_costs(problem: Problem, work: Workspace) -> None:
    """A cost is Σ share·|site|² − Σ mass·|mean|². That may cancel, so the winners and Γ are measured directly."""
    m, d = work.sites.shape[1:]
    k = problem.masses.shape[1]
    for row in range(len(problem.sides)):
        side = problem.sides[row]
        labels = problem.partitions[row]
        means = work.means[row]
        for cluster in range(k):
            for axis in range(d):
                means[cluster, axis] = 0.0
        for i in range(m):
            for axis in range(d):
                means[labels[i], axis] += problem.shares[i] * work.sites[side, i, axis]
        gain = 0.0
        for cluster in range(k):
            inverse = 1 / problem.masses[row, cluster]
            for axis in range(d):
                gain += inverse * means[cluster, axis] * means[cluster, axis]
                means[cluster, axis] *= inverse
        cost = NEARLY_ZERO
        for i in range(m if row <= GAMMA_AFTER else 0):
            cost += problem.shares[i] * square_between(work.sites[side, i], means[labels[i]])
        if row <= AFTER:
            work.norms[side] = cost + gain
        work.costs[row] = cost if row <= GAMMA_AFTER else max(work.norms[side] - gain, NEARLY_ZERO)
        work.cost_slopes[row] = 0.0


@step
def _pull_costs(problem: Problem, work: Workspace) -> None:
    """Pass the slopes of the costs on to the sites. A cost is stationary in its means, so they need none."""
    m, d = work.sites.shape[1:]
    for row in range(len(problem.sides)):
        side = problem.sides[row]
        if work.cost_slopes[row] == 0 or side < problem.first_free:
            continue
        for i in range(m):
            factor = 2 * work.cost_slopes[row] * problem.shares[i]
            cluster = problem.partitions[row, i]
            for axis in range(d):
                work.site_slopes[side, i, axis] += factor * (work.sites[side, i, axis] - work.means[row, cluster, axis])


@step
def _partitions(problem: Problem, multipliers: Multipliers, work: Workspace, penalty: float, update: bool) -> float:
    """Each listed partition loses to its side's winner. As in the strength, the divisor is Γ's cost."""
    total = 0.0
    for row in range(GAMMA_AFTER, len(problem.sides)):
        winner = problem.sides[row]
        divisor = BEFORE if winner == BEFORE else row
        part = 1.0 if winner == BEFORE or row == GAMMA_AFTER else LEAD
        lead = (work.costs[row] - work.costs[winner]) / work.costs[divisor]
        force = max(0.0, multipliers.partitions[row] + penalty * (part * work.levels[MARGIN] - lead))
        total += force * force
        work.level_slopes[MARGIN] += force * part
        if update:
            multipliers.partitions[row] = force
        if row == GAMMA_AFTER:
            excess = max(0.0, multipliers.ceilings[MARGIN] + penalty * (lead - problem.most_drop))
            total += excess * excess
            force -= excess
            if update:
                multipliers.ceilings[MARGIN] = excess
        pull = force / work.costs[divisor]
        work.cost_slopes[row] -= pull
        work.cost_slopes[winner] += pull
        work.cost_slopes[divisor] += pull * lead
    return total


@step
def _moves(problem: Problem, multipliers: Floats, work: Workspace, side: int, penalty: float, update: bool) -> float:
    """The winner of a side loses nothing to the move of one point or one site.

    The change of cost is concave in the number of points that move, so these two cover all numbers between.
    """
    m, d = work.sites.shape[1:]
    k = problem.masses.shape[1]
    part = 1.0 if side == BEFORE else LEAD
    needed = part * work.levels[MARGIN]
    for cluster in range(k):
        for axis in range(d):
            work.mean_slopes[cluster, axis] = 0.0
    total = 0.0
    for i in range(m):
        own = problem.partitions[side, i]
        own_mass = problem.masses[side, own]
        to_own = square_between(work.sites[side, i], work.means[side, own])
        for whole in range(2 if problem.shares[i] > 1.5 * problem.point_share else 1):
            moving = problem.shares[i] if whole else problem.point_share
            if moving > own_mass - problem.point_share / 2:
                continue
            scale = max(moving, problem.full_move) / work.costs[side]
            saving = scale * own_mass / (own_mass - moving)
            for other in range(k):
                if other == own:
                    continue
                expense = scale * problem.masses[side, other] / (problem.masses[side, other] + moving)
                to_other = square_between(work.sites[side, i], work.means[side, other])
                lead = expense * to_other - saving * to_own
                force = max(0.0, multipliers[side, i, other, whole] + penalty * (needed - lead))
                if update:
                    multipliers[side, i, other, whole] = force
                if force == 0:
                    continue
                total += force * force
                work.level_slopes[MARGIN] += force * part
                work.cost_slopes[side] += force * lead / work.costs[side]
                for axis in range(d):
                    inwards = 2 * force * saving * (work.sites[side, i, axis] - work.means[side, own, axis])
                    outwards = 2 * force * expense * (work.sites[side, i, axis] - work.means[side, other, axis])
                    work.site_slopes[side, i, axis] += inwards - outwards
                    work.mean_slopes[own, axis] -= inwards
                    work.mean_slopes[other, axis] += outwards
    for i in range(m if total else 0):
        own = problem.partitions[side, i]
        for axis in range(d):
            work.site_slopes[side, i, axis] += (
                work.mean_slopes[own, axis] * problem.shares[i] / problem.masses[side, own]
            )
    return total


@step
def _gamma(problem: Problem, multipliers: Multipliers, work: Workspace, penalty: float, update: bool) -> float:
    """Each site is nearer to its own cluster than to any other, on average, by the factor γ."""
    m, k = work.mean_distances.shape
    labels = problem.partitions[BEFORE]
    masses = problem.masses[BEFORE]
    means = work.mean_distances
    slopes = work.mean_distance_slopes
    for i in range(m):
        for cluster in range(k):
            means[i, cluster] = NEARLY_ZERO
            slopes[i, cluster] = 0.0
        for j in range(i):
            distance = sqrt(square_between(work.sites[BEFORE, i], work.sites[BEFORE, j]) + NEARLY_ZERO)
            means[i, labels[j]] += distance * problem.shares[j] / masses[labels[j]]
            means[j, labels[i]] += distance * problem.shares[i] / masses[labels[i]]
    total = 0.0
    worst = inf
    worst_site = worst_cluster = 0
    for i in range(m):
        for other in range(k):
            if other == labels[i]:
                continue
            level = GAMMA_SCALE * log(means[i, other] / means[i, labels[i]])
            force = max(0.0, multipliers.gamma[i, other] + penalty * (work.levels[GAMMA] - level))
            total += force * force
            work.level_slopes[GAMMA] += force
            slopes[i, labels[i]] += GAMMA_SCALE * force / means[i, labels[i]]
            slopes[i, other] -= GAMMA_SCALE * force / means[i, other]
            if update:
                multipliers.gamma[i, other] = force
            if level < worst:
                worst = level
                worst_site = i
                worst_cluster = other
    # One site is enough to keep γ below an upper bound.
    force = max(0.0, multipliers.ceilings[GAMMA] + penalty * (worst - GAMMA_SCALE * log(problem.most_gamma)))
    total += force * force
    slopes[worst_site, labels[worst_site]] -= GAMMA_SCALE * force / means[worst_site, labels[worst_site]]
    slopes[worst_site, worst_cluster] += GAMMA_SCALE * force / means[worst_site, worst_cluster]
    if update:
        multipliers.ceilings[GAMMA] = force
    for i in range(m):
        for j in range(i):
            pull = slopes[i, labels[j]] * problem.shares[j] / masses[labels[j]]
            pull += slopes[j, labels[i]] * problem.shares[i] / masses[labels[i]]
            if pull != 0:
                distance = sqrt(square_between(work.sites[BEFORE, i], work.sites[BEFORE, j]) + NEARLY_ZERO)
                pull_pair(work, index(BEFORE), i, j, pull / distance)
    return total


@step
def evaluate(
    problem: Problem,
    multipliers: Multipliers,
    work: Workspace,
    variables: Floats,
    gradient: Floats,
    penalty: float,
    update: bool,
) -> float:
    """The Lagrangian at `variables`. Its gradient goes into `gradient`, and the sites into `work`."""
    m, d = work.sites.shape[1:]
    diameter_reach = 1 / sqrt(problem.point_share)
    for level in range(len(work.levels)):
        work.levels[level] = problem.levels[level, BASE] + problem.levels[level, SLOPE] * variables[0]
        work.level_slopes[level] = 0.0
    for side in range(2):
        work.diameters[side] = diameter_reach * variables[FIRST_DIAMETER + side]
        work.diameter_slopes[side] = 0.0
    for side in range(problem.first_free, 2):
        first = FIRST_COORDINATE + (side - problem.first_free) * m * d
        for axis in range(d):
            for i in range(m):
                work.sites[side, i, axis] = problem.reach[i] * variables[first + i * d + axis]
                work.site_slopes[side, i, axis] = 0.0

    _measure_costs(problem, work)
    forces = active_pairs(problem, multipliers, work, penalty, update)
    forces += landmark_pairs(problem, work, penalty)
    forces += _partitions(problem, multipliers, work, penalty, update)
    for side in range(problem.first_free, 2):
        # The rival is held to be the optimum after only once some other partition has threatened it.
        is_contested = side == BEFORE
        for row in range(GAMMA_AFTER + 1, len(problem.sides)):
            is_contested |= problem.sides[row] == side
        if is_contested:
            forces += _moves(problem, multipliers.moves, work, side, penalty, update)
    if problem.first_free == BEFORE and (work.levels[GAMMA] != 0 or problem.most_gamma < inf):
        forces += _gamma(problem, multipliers, work, penalty, update)
    # Scaling both sides alike would change nothing else, so the cost of Γ before is held near 1.
    force = penalty * (work.costs[BEFORE] - 1)
    forces += force * force
    work.cost_slopes[BEFORE] += force
    _pull_costs(problem, work)

    gradient[0] = -1.0
    for level in range(len(work.levels)):
        gradient[0] += problem.levels[level, SLOPE] * work.level_slopes[level]
    for side in range(2):
        gradient[FIRST_DIAMETER + side] = diameter_reach * work.diameter_slopes[side]
    for side in range(problem.first_free, 2):
        first = FIRST_COORDINATE + (side - problem.first_free) * m * d
        for axis in range(d):
            for i in range(m):
                gradient[first + i * d + axis] = problem.reach[i] * work.site_slopes[side, i, axis]
    return forces / (2 * penalty) - variables[0]
