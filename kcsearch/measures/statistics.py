"""The statistics of a case, on which no verdict depends."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import Any

from kcsearch.arrays import Floats, Integers
from kcsearch.case import Case
from kcsearch.kernels.kmeans import hit_rate
from kcsearch.measures.alpha_gamma import alpha_gamma
from kcsearch.proof.immunity import IMMUNITY_WORK, is_immune
from kcsearch.rounding import EPS, divided, power_above

MOST_FOR_GAMMA = 2 * 10**9  # n²·d; beyond it, and beyond the next, a measure would cost far more than the verdict
MOST_FOR_HIT_RATES = 2 * 10**6  # n·d·k


def measured(case: Case, thorough: bool = False) -> Case:
    """The case with its hit rates, its (α,γ) and its immunity, for which `thorough` spends more."""
    fields: dict[str, Any] = {}
    if case.verdict in ("violation", "consistent"):
        work = IMMUNITY_WORK if thorough else IMMUNITY_WORK // 20  # a search judges hundreds of cases a minute
        fields["immune"] = case.verdict == "consistent" and is_immune(case.before, case.labels_before, work)
    if case.n**2 * case.d <= MOST_FOR_GAMMA:
        alpha, gamma = alpha_gamma(case.before, case.labels_before)
        fields |= {"alpha": alpha, "gamma": gamma if math.isfinite(gamma) else None}
    if case.n * case.d * case.k <= MOST_FOR_HIT_RATES:
        sides = [_in_floats(case.before, case.cost_before), _in_floats(case.after, case.cost_after)]
        for name, init in (("hit_rate", "k-means++"), ("hit_rate_random", "random")):
            fields[name] = min(hit_rate(X, case.k, best, init) for X, best in sides)
    return replace(case, **fields)


def _in_floats(X: Integers, best: Fraction) -> tuple[Floats, float]:
    """The points within the unit cube, and a cost in the same units, with room for a rounded mean where it is 0."""
    X = X - X.min(axis=0)
    scale = power_above(X)
    return divided(X, scale), float(best / scale**2) + X.size * (64 * EPS) ** 2
