"""What a search asks, ready for use: the value of a candidate or a case under its objective and its hypotheses.

Values put all results on one scale. A success is worth its objective's value, which is above 0. A violation that
falls short of a hypothesis, or that has too many points, lies between `NEAR` and 0. Any other miss lies below.
"""

from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.case import Case
from kcsearch.engine.spec import Spec
from kcsearch.measures.hypothesis import Bound
from kcsearch.space import steering
from kcsearch.space.layout import Candidate, Effort, Goal
from kcsearch.space.moves.far_points import core
from kcsearch.space.moves.plant import Plant

LEAST_MARGIN = 1e-5  # a thinner one is a tie that rounding tipped
NEAR = -0.001
WORST = -1.0


class Shortfall(NamedTuple):
    """How a case fails to be what was asked."""

    size: float
    words: str


def violates(candidate: Candidate) -> bool:
    """Whether the restarts take a candidate for a violation."""
    return candidate.margin > LEAST_MARGIN


def near_miss[Size: (float, Floats)](shortfall: Size) -> Size:
    """The value of a violation that falls short by so much."""
    return NEAR * shortfall / (1 + shortfall)


class Question:
    """The objective and the hypotheses of a spec."""

    def __init__(self, spec: Spec) -> None:
        self.objective = spec.load_objective()
        self._hypotheses = spec.load_hypotheses()
        self.has_hypotheses = bool(self._hypotheses)
        bounds = tuple(each for each in self._hypotheses.values() if isinstance(each, Bound))
        self.goal = Goal(self.objective.aim, bounds, spec.extra_dimensions)
        # Whether the user's code has a say, so that only a proven case shows what a candidate is worth.
        self.is_opaque = self.objective.estimate is None or len(bounds) < len(self._hypotheses)

    def is_promising(self, candidate: Candidate) -> bool:
        """Whether a candidate is of the kind that the objective values."""
        return violates(candidate) or not self.objective.needs_violation

    def estimate(self, candidate: Candidate, n: int, effort: Effort) -> float:
        """The value that a candidate promises in a cell of n points."""
        if not self.is_promising(candidate):
            return _miss(candidate)
        shortfall = sum(bound.shortfall(steering.estimate(candidate, bound.name)) for bound in self.goal.bounds)
        shortfall += max(candidate.weights.sum() / n - 1, 0)
        if shortfall > 0:
            return near_miss(float(shortfall)) if self.objective.needs_violation else WORST
        if self.objective.estimate is None:
            return candidate.margin
        return float(self.objective.estimate(candidate, effort))

    def shortfall(self, case: Case, n: int) -> Shortfall | None:
        """What a case lacks in a cell of n points; None if it has so many, and meets every hypothesis exactly."""
        lacks = [Shortfall(case.n / n - 1, f"has {case.n} points")] if case.n > n else []
        for name, hypothesis in self._hypotheses.items():
            if hypothesis.holds(case):
                continue
            if isinstance(hypothesis, Bound):
                measure = hypothesis.value_of(case)
                size = max(hypothesis.shortfall(measure), np.finfo(float).eps)
                lacks.append(Shortfall(size, f"has {hypothesis.name} {measure:.4g}, against {name}"))
            else:
                lacks.append(Shortfall(1.0, f"fails {name}"))
        if not lacks:
            return None
        return Shortfall(float(sum(lack.size for lack in lacks)), ", and ".join(lack.words for lack in lacks))

    def core_of(self, plant: Plant) -> Plant:
        """The plant without its far points. They add nothing to a violation, but they can be what makes a trap."""
        return core(plant) if self.objective.needs_violation else plant

    def score(self, value: float, n: int) -> float:
        """A value as the score of a trial, which the sampler compares across cells."""
        return value / n if value > 0 and self.objective.counts_points else value


def _miss(candidate: Candidate) -> float:
    """Γ's lead after, against its lead before. Any data near a tie has a small one, and the identity scores −1/2."""
    if candidate.gap <= LEAST_MARGIN:
        return WORST
    lead = max(-candidate.drop, 0.0)
    return min(-lead / (lead + candidate.gap), NEAR)
