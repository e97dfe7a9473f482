"""The statistics of a case, on which no verdict depends."""

import math
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

from kcsearch.arrays import Floats, Integers
from kcsearch.case import Case
from kcsearch.deadline import NEVER, Deadline, OutOfTime
from kcsearch.kernels.kmeans import hit_rate
from kcsearch.measures.alpha_gamma import alpha_gamma
from kcsearch.measures.spacing import spacing
from kcsearch.proof.immunity import IMMUNITY_WORK, is_immune
from kcsearch.rounding import EPS, divided, power_above

# Beyond these sizes, a statistic would cost far more than the verdict, and is left out.
MOST_FOR_GAMMA = 2 * 10**9  # n²·d
MOST_FOR_HIT_RATES = 2 * 10**6  # n·d·k
MOST_FOR_SPACING = 3 * 10**10  # n²·d, which is above any case of a search
FEW_DIMENSIONS = 3  # in so few, the spacing takes about linear time, and has no limit

HIT_RATE_SECONDS = 2e-6  # for each unit of n·d·k, on hard points; a hit rate cannot stop halfway
QUICK_IMMUNITY_WORK = IMMUNITY_WORK // 20  # a search measures hundreds of cases a minute
MEAN_ERROR = 64 * EPS  # of a coordinate of a mean that k-means computes within the unit cube, with room to spare


def measured(case: Case, thorough: bool = False, deadline: Deadline = NEVER) -> Case:
    """Add the statistics to a case: its spacing, α and γ, immunity and hit rates.

    Parameters
    ----------
    case
        With its verdict.
    thorough
        Spend twenty times the work on a proof of immunity.
    deadline
        The statistics that are not done by then are left out.

    Returns
    -------
    Case
    """
    fields: dict[str, Any] = {}
    pair_work = case.n**2 * case.d
    if case.verdict == "violation":
        fields["immune"] = False
    with suppress(OutOfTime):
        deadline.step("measuring the case")
        if pair_work <= MOST_FOR_SPACING or case.d <= FEW_DIMENSIONS:
            fields["spacing"] = spacing(case.before, case.after, deadline=deadline)
        if pair_work <= MOST_FOR_GAMMA:
            fields["alpha"], gamma = alpha_gamma(case.before, case.labels_before, deadline)
            fields["gamma"] = gamma if math.isfinite(gamma) else None
        if case.verdict == "consistent":
            deadline.step("proving immunity")
            work = IMMUNITY_WORK if thorough else QUICK_IMMUNITY_WORK
            fields["immune"] = is_immune(case.before, case.labels_before, work)
        if case.n * case.d * case.k <= MOST_FOR_HIT_RATES:
            sides = [_in_floats(case.before, case.cost_before), _in_floats(case.after, case.cost_after)]
            fields["hit_rate"] = _least_hit_rate(sides, case.k, "k-means++", deadline)
            fields["hit_rate_random"] = _least_hit_rate(sides, case.k, "random", deadline)
    return replace(case, **fields)


def _least_hit_rate(sides: list[tuple[Floats, float]], k: int, init: str, deadline: Deadline) -> float:
    rates = []
    for X, best in sides:
        deadline.step("measuring the hit rates", needs=HIT_RATE_SECONDS * X.size * k)
        rates.append(hit_rate(X, k, best, init))
    return min(rates)


def _in_floats(X: Integers, best: Fraction) -> tuple[Floats, float]:
    """The points within the unit cube, and a cost in the same units, with room for a rounded mean where it is 0."""
    X = X - X.min(axis=0)
    scale = power_above(X)
    return divided(X, scale), float(best / scale**2) + X.size * MEAN_ERROR**2
