"""What passes between the steps of a trial: a layout of points, then a candidate pair."""

from collections.abc import Callable
from dataclasses import dataclass

from kcsearch.arrays import Floats, Labels
from kcsearch.partitions import moved

# ask(name, low, high) is the sampler's choice of a number. A name means the same thing in every trial.
Ask = Callable[[str, float, float], float]


@dataclass(frozen=True)
class Layout:
    """m sites, each standing for `weights` points. `labels` alone is their known optimum.

    With a `rival` too the sites are only a start: refinement moves them until `labels` is the optimum and `rival` can
    be made to beat it.
    """

    points: Floats  # (m, d)
    weights: Labels  # (m,)
    labels: Labels | None = None
    rival: Labels | None = None

    def planned(self) -> int:
        """How many points move if the rival wins."""
        return 0 if self.labels is None or self.rival is None else moved(self.labels, self.rival, self.weights)


@dataclass(frozen=True)
class Candidate:
    """A pair in floats, nearly a Γ-transform, with what the restarts say of it."""

    before: Floats  # (m, d)
    after: Floats
    weights: Labels
    labels: Labels  # Γ
    gap: float  # the runner-up's cost before / Γ's − 1
    drop: float  # 1 − the best rival's cost after / Γ's
    moved: int

    @property
    def margin(self) -> float:
        """The strength if it is a violation, else how far it is from one."""
        return min(self.gap, self.drop)


@dataclass
class Tally:
    """Work done so far. Budgets count this and never time, so a trial is the same on every run."""

    candidates: int = 0
    work: float = 0  # in rough microseconds
