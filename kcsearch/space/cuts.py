"""Runs the optimizer against all partitions, though it knows only those that it is told of.

After each run, k-means restarts look for the partitions that it overlooked, and those join the constraints, as in a
cutting-plane method.
"""

from math import inf

from kcsearch.partitions import moved
from kcsearch.space.layout import Goal
from kcsearch.space.optimizer.problem import AFTER, BEFORE, GAMMA, SLOPE
from kcsearch.space.optimizer.rounds import Optimizer
from kcsearch.space.rivals import cost, optima
from kcsearch.space.steering import moved_range

STEPS = 80  # in a round
GAMMA_STEPS = 250  # the highest γ lies at the end of a long, flat valley
MOST_RUNS = 10
MOST_CUTS = 4  # for one side, after one run
CLOSE = 0.3  # a partition that loses to Γ by this much more than the margin seldom comes to matter
KEPT_MARGIN = 0.8  # the share of the margin by which an overlooked partition must lose
SAME_COST = 1e-7  # relative


def solve(
    optimizer: Optimizer, penalties: tuple[float, ...], goal: Goal, hopeless: float = -inf, enough: float = inf
) -> bool:
    """Run the optimizer until no overlooked partition threatens its margin.

    Parameters
    ----------
    optimizer
    penalties, hopeless, enough
        As for `Optimizer.run`.
    goal
        It says which partitions may win after, in place of the rival.

    Returns
    -------
    bool
        False if t fell to `hopeless`.
    """
    least, most = moved_range(goal, optimizer.n)
    planned = moved(optimizer.labels, optimizer.rival, optimizer.weights)
    least = planned if goal.aim == "moved" else min(least, planned)
    most = max(most, planned)
    steps = GAMMA_STEPS if optimizer.levels[GAMMA, SLOPE] else STEPS
    for _ in range(MOST_RUNS):
        if not optimizer.run(penalties, steps, hopeless, enough) > hopeless:
            return False
        is_threatened = _cut_before(optimizer)
        if least > 0 or most < optimizer.n:
            is_threatened |= _cut_after(optimizer, least, most)
        if not is_threatened:
            break
        penalties = penalties[-2:]
    return True


def _cut_before(optimizer: Optimizer) -> bool:
    """Forbid the local optima before that come close to Γ. Returns whether one is within the margin."""
    before = optimizer.before
    costs, partitions = optima(before, optimizer.weights, optimizer.k, optimizer.effort)
    leads = costs / cost(before, optimizer.weights, optimizer.labels) - 1
    is_other = abs(leads) > SAME_COST
    optimizer.forbid(BEFORE, partitions[is_other & (leads < optimizer.margin + CLOSE)][:MOST_CUTS])
    return bool((is_other & (leads < KEPT_MARGIN * optimizer.margin)).any())


def _cut_after(optimizer: Optimizer, least: int, most: int) -> bool:
    """Forbid the partitions after that beat the rival, if the best moves too few or too many. Returns whether so."""
    after = optimizer.after
    weights = optimizer.weights
    costs, partitions = optima(after, weights, optimizer.k, optimizer.effort)
    ahead = partitions[costs < cost(after, weights, optimizer.rival) * (1 - SAME_COST)]
    if not len(ahead) or least <= moved(optimizer.labels, ahead[0], weights) <= most:
        return False
    optimizer.forbid(AFTER, ahead[:MOST_CUTS])
    return True
