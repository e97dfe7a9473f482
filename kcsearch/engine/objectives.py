"""What a search can maximize. A new objective is one record in `OBJECTIVES`.

Under each objective a success is worth more than 0, and anything else less, so that a sampler can climb from one to
the other.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from kcsearch.arrays import Floats, Integers, Labels
from kcsearch.bounds import most_moved
from kcsearch.case import Case
from kcsearch.errors import InputError
from kcsearch.limits import FLOAT32_EXACT
from kcsearch.measures.alpha_gamma import alpha_gamma
from kcsearch.measures.spacing import spacing
from kcsearch.proof.separation import separation
from kcsearch.rounding import unit_floats
from kcsearch.space import steering
from kcsearch.space.layout import Aim, Candidate, Effort
from kcsearch.space.traps import THOROUGH, hardness

LARGEST = 1e9  # γ and the gap are infinite for clusters without width, and JSON has no such number
HARDNESS_WORK = 50_000  # sites × restarts for one estimate
LEAST_RESTARTS = 64
# Hardness in this range would show as a hit rate of 0, though many restarts hit the optimum or nearly do.
SHALLOW = (-0.01, 0.05)
HEAP_SPACING = 1 / FLOAT32_EXACT  # about what snapping gives a heap


@dataclass(frozen=True)
class Objective:
    """One thing to maximize."""

    aim: Aim  # what refinement works towards
    value: Callable[[Case], float]  # of a proven case
    # The value that a candidate promises. Without this, every trial that may have a success is proven.
    estimate: Callable[[Candidate, Effort], float] | None = None
    sort: str | None = None  # the order of `kcsearch list` that ranks cases by this value, if there is one
    step: float = 0.0  # a record must rise by more than this to be worth a proof and a row in the database
    counts_points: bool = False  # the value is a number of points, and a trial's score its share of n
    bound: Callable[[int, int, int], float] | None = None  # no case of this n, d and k is worth more
    needs_violation: bool = True  # False: any proven case can be a success
    misleading: tuple[float, float] = (0.0, 0.0)  # no case is kept whose value is strictly between these
    balance_competes: bool = False  # the value falls as α rises, so a batch keeps the best case at each α
    takes_own_data: bool = False

    def is_success(self, case: Case) -> bool:
        """Whether a case has a verdict that counts."""
        return case.verdict == "violation" or (case.verdict == "consistent" and not self.needs_violation)


def above_zero(number: float) -> float:
    """Maps all numbers to positive ones, in the same order."""
    number = float(np.clip(number, -LARGEST, LARGEST))
    return 1 + number if number >= 0 else 1 / (1 - number)


def _points(candidate: Candidate) -> tuple[Floats, Labels]:
    """The points before, and Γ."""
    return candidate.before.repeat(candidate.weights, axis=0), candidate.labels.repeat(candidate.weights)


def _gamma(points: Floats | Integers, labels: Labels) -> float:
    return min(alpha_gamma(points, labels)[1], LARGEST)


def _gap(points: Floats | Integers, labels: Labels) -> float:
    return above_zero(separation(points, labels).share_10)  # the share is negative where the clusters' balls overlap


def _hardness(sites: Floats, weights: Labels, labels: Labels, effort: Effort) -> float:
    restarts = int(np.clip(HARDNESS_WORK // len(sites), LEAST_RESTARTS, THOROUGH))
    return hardness(sites, weights, int(labels.max()) + 1, restarts, effort)


OBJECTIVES = {
    "moved": Objective(
        aim="moved",
        value=lambda case: case.moved + case.strength,
        estimate=lambda candidate, _: candidate.moved + candidate.margin,
        sort="best",
        step=0.005,
        counts_points=True,
        bound=most_moved,
        takes_own_data=True,
    ),
    "strength": Objective(
        aim="strength",
        value=lambda case: case.strength,
        estimate=lambda candidate, _: candidate.margin,
        sort="strength",
        step=1e-4,
        takes_own_data=True,
    ),
    "hardness": Objective(
        aim="hardness",
        value=lambda case: _hardness(unit_floats(case.before), np.ones(case.n, int), case.labels_before, Effort()),
        estimate=lambda candidate, effort: _hardness(candidate.before, candidate.weights, candidate.labels, effort),
        sort="hit_rate",
        step=0.005,
        needs_violation=False,
        misleading=SHALLOW,
    ),
    "gamma": Objective(
        aim="separation",
        value=lambda case: _gamma(case.before, case.labels_before),
        estimate=lambda candidate, _: min(steering.estimate(candidate, "gamma"), LARGEST),
        sort="gamma",
        step=0.002,
        balance_competes=True,
    ),
    "gap": Objective(
        aim="separation",
        value=lambda case: _gap(case.before, case.labels_before),
        estimate=lambda candidate, _: _gap(*_points(candidate)),
        step=0.001,
    ),
    "spacing": Objective(
        aim="spacing",
        value=lambda case: spacing(case.before, case.after),
        estimate=lambda candidate, _: max(steering.estimate(candidate, "spacing"), HEAP_SPACING),
        sort="spacing",
        step=1e-5,
    ),
}


def own_objective(thing: Any) -> Objective:
    """The record for a user's function of a case, or for their object with a method `score` and perhaps an `aim`."""
    score = getattr(thing, "score", thing)
    if not callable(score):
        raise InputError(f"an objective is a name, a function of a case, or has a method score(case); not {thing!r}")
    aim = getattr(thing, "aim", "strength")
    if aim not in get_args(Aim):
        raise InputError(f"the aim of an objective is one of {', '.join(get_args(Aim))}, not {aim!r}")

    def value(case: Case) -> float:
        number = float(score(case))
        if math.isnan(number):
            raise ValueError("the objective returned NaN")
        return above_zero(number)

    return Objective(aim=aim, value=value)  # type: ignore[arg-type]
