"""The free transform of a planted layout: every site moves by itself, on both sides.

The optimizer knows only the partitions that it is told of. So after each run, k-means restarts look for those that it
overlooked, and they join the constraints, as in a cutting-plane method.
"""

from math import inf

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import fast
from kcsearch.partitions import moved
from kcsearch.space.layout import Candidate, Effort, Goal, Layout
from kcsearch.space.optimizer.problem import AFTER, BEFORE, GAMMA, MARGIN
from kcsearch.space.optimizer.rounds import Optimizer
from kcsearch.space.placement import enforce
from kcsearch.space.rivals import assess, cost, optima

# Penalties, round by round.
SHAPING = (8, 20, 50)  # low enough for a random start to find its shape
HOLDING = (100, 300)  # high enough for a shape to survive new constraints
FINISHING = (1000, 5000)  # constraints then hold well within a thin margin
STEPS = 100

MOST_CUTS = 10  # rounds of adding the partitions that the last solution overlooked
HOPELESS = 2e-3  # the identity on a tie has margin 0 and attracts every start that fails
THINNEST = 1e-6  # a warm start is followed down to this margin
SAFE_MARGIN = 2e-3  # what is left of the margin when something else is the aim
CLOSE = 1.5  # times the cost of Γ; a dearer partition seldom comes to matter
SAME_COST = 1e-7  # relative
GAMMA_SPARE = 1.001  # a bound on γ is passed by this factor, so that it survives snapping


def plant(layout: Layout, goal: Goal, effort: Effort) -> Candidate | None:
    """Move the sites of a layout until its `labels` are the optimum before and its `rival` beats them after.

    Parameters
    ----------
    layout
        With `labels` and `rival`. With `after` too, refinement continues from there and keeps the shape.
    goal
        Its bounds on γ and the strength become constraints. The caller sees to the weights and the spacing.
    effort
        Counts the work.

    Returns
    -------
    Candidate or None
        None if this start leads to no violation. A candidate may fall short of the bounds.
    """
    optimizer = start(layout, goal, effort)
    is_warm = layout.after is not None
    hopeless = THINNEST if is_warm else HOPELESS
    if not solve(optimizer, HOLDING if is_warm else SHAPING, goal, hopeless):
        return None
    if goal.aim == "separation" or goal.least("gamma") > 1:
        _separate(optimizer, goal)
    return finish(optimizer)


def start(layout: Layout, goal: Goal, effort: Effort) -> Optimizer:
    """The optimizer of a planted layout, set to maximize the margin within the goal's upper bounds."""
    assert layout.labels is not None and layout.rival is not None
    weights = layout.weights.astype(np.int64)
    labels = layout.labels.astype(np.int64)
    rival = layout.rival.astype(np.int64)
    m, d = layout.points.shape
    before, after = np.zeros((2, m, d + goal.extra_dimensions))
    before[:, :d] = layout.points
    if layout.after is None:
        _collapse_pieces(before, weights, labels, rival, int(labels.max()) + 1, after)
    else:
        after[:, : layout.after.shape[1]] = layout.after
    if goal.extra_dimensions and not after[:, d:].any():
        after[:, d:] = lift(before, weights, labels, goal.extra_dimensions)
    effort.work += 60
    optimizer = Optimizer(before, after, weights, labels, rival, effort)
    if goal.aim == "strength" or goal.least("strength"):
        optimizer.full_move = 0
    optimizer.most_drop = 0.9 * goal.most("strength")
    optimizer.most_gamma = max(goal.most("gamma") / GAMMA_SPARE**5, 1.0)
    return optimizer


def lift(before: Floats, weights: Labels, labels: Labels, count: int) -> Floats:
    """(m, count): a start in the extra dimensions. Columns of zeros would have no gradient, and stay as they are."""
    radius = np.sqrt(cost(before, weights, labels) / weights.sum())
    return 0.05 * radius * np.random.default_rng(0).normal(size=(len(before), count))


def solve(optimizer: Optimizer, penalties: tuple[float, ...], goal: Goal, hopeless: float = -inf) -> bool:
    """Run the optimizer until no overlooked partition threatens its margin. False if t falls to `hopeless`."""
    keeps_rival = goal.aim == "moved" or any(bound.name in ("share", "moved") for bound in goal.bounds)
    optimizer.forbid(BEFORE, optimizer.rival[None])
    for _ in range(MOST_CUTS):
        if not optimizer.run(penalties, STEPS, hopeless) > hopeless:
            return False
        is_threatened = _cut_before(optimizer)
        if keeps_rival:
            is_threatened |= _cut_after(optimizer)
        if not is_threatened:
            break
    return True


def finish(optimizer: Optimizer) -> Candidate | None:
    """The candidate that the optimizer's sites make, once the constraints on pairs hold."""
    if optimizer.run(FINISHING, STEPS) == -inf:
        return None
    before = optimizer.before
    after = enforce(before, optimizer.after, optimizer.labels)
    optimizer.effort.work += 100
    return None if after is None else assess(before, after, optimizer.weights, optimizer.labels, optimizer.effort)


def _separate(optimizer: Optimizer, goal: Goal) -> None:
    """Trade margin for γ: as far as it goes if that is the aim, and otherwise just to the bound."""
    margin = max(min(SAFE_MARGIN, optimizer.t / 2), 1.05 * goal.least("strength"))
    optimizer.levels[MARGIN] = margin, 0
    optimizer.levels[GAMMA] = 0, 1
    optimizer.t = 0.1
    solve(optimizer, HOLDING, goal)
    needed = 1 - 1 / (GAMMA_SPARE * max(goal.least("gamma"), 1))
    if goal.aim != "separation" and optimizer.t > needed:
        optimizer.levels[MARGIN] = 0, 1
        optimizer.levels[GAMMA] = needed, 0
        optimizer.t = margin
        solve(optimizer, HOLDING, goal)


def _cut_before(optimizer: Optimizer) -> bool:
    """Forbid the local optima before that come close to Γ. Returns whether one is within the margin."""
    before = optimizer.before
    costs, partitions = optima(before, optimizer.weights, optimizer.k, optimizer.effort)
    leads = costs / cost(before, optimizer.weights, optimizer.labels) - 1
    is_other = abs(leads) > SAME_COST
    optimizer.forbid(BEFORE, partitions[is_other & (leads < CLOSE - 1 + optimizer.margin)][:8])
    return bool((is_other & (leads < 0.9 * optimizer.margin)).any())


def _cut_after(optimizer: Optimizer) -> bool:
    """Forbid the partitions after that beat the rival, if they move fewer points. Returns whether they do."""
    after = optimizer.after
    weights = optimizer.weights
    costs, partitions = optima(after, weights, optimizer.k, optimizer.effort)
    ahead = partitions[costs < cost(after, weights, optimizer.rival) * (1 - SAME_COST)]
    if not len(ahead) or moved(optimizer.labels, ahead[0], weights) >= moved(
        optimizer.labels, optimizer.rival, weights
    ):
        return False
    optimizer.forbid(AFTER, ahead[:4])
    return True


@fast
def _collapse_pieces(before: Floats, weights: Labels, labels: Labels, rival: Labels, k: int, after: Floats) -> None:
    """Write a start into `after`: each cluster stays, and each piece that the rival cuts from it nearly collapses.

    The pieces move outwards, until they make up the whole cost of Γ.
    """
    m, d = before.shape
    # Rows are pieces, and then clusters. The last column is the mass.
    sums = np.zeros((k * k + k, d + 1))
    for i in range(m):
        for row in (labels[i] * k + rival[i], k * k + labels[i]):
            sums[row, d] += weights[i]
            for axis in range(d):
                sums[row, axis] += weights[i] * before[i, axis]
    stretch = whole_cost = pieces_cost = 1e-300
    for _ in range(2):  # the first pass measures the costs, and so the stretch
        for i in range(m):
            piece = labels[i] * k + rival[i]
            cluster = k * k + labels[i]
            for axis in range(d):
                home = sums[cluster, axis] / sums[cluster, d]
                to_piece = sums[piece, axis] / sums[piece, d] - home
                to_site = before[i, axis] - home
                pieces_cost += weights[i] * to_piece * to_piece
                whole_cost += weights[i] * to_site * to_site
                after[i, axis] = home + stretch * to_piece + 0.1 * to_site
        stretch = np.sqrt(whole_cost / pieces_cost)
