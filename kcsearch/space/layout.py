"""What passes between the steps of a trial: a goal, a layout of points, then a candidate pair."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Literal

from kcsearch.arrays import Floats, Labels
from kcsearch.measures.hypothesis import Bound
from kcsearch.partitions import moved

# ask(name, low, high) is the sampler's choice of a number. A name means the same thing in every trial.
Ask = Callable[[str, float, float], float]
Aim = Literal["moved", "strength", "separation", "spacing", "hardness"]


@dataclass(frozen=True)
class Goal:
    """What refinement works towards.

    Parameters
    ----------
    aim
        "moved" keeps the planted rival optimal after, "strength" takes any rival, "separation" maximizes γ, "spacing"
        spreads the points out, and "hardness" makes the optimum before hard to reach.
    bounds
        They come before the aim.
    extra_dimensions
        How many more dimensions the points may use after than before.
    """

    aim: Aim = "moved"
    bounds: tuple[Bound, ...] = ()
    extra_dimensions: int = 0

    def least(self, name: str) -> float:
        """The lower bound on a measure, or 0."""
        return max((float(bound.value) for bound in self.bounds if bound.name == name and bound.at_least), default=0.0)

    def most(self, name: str) -> float:
        """The upper bound on a measure, or infinity."""
        limits = (float(bound.value) for bound in self.bounds if bound.name == name and not bound.at_least)
        return min(limits, default=inf)


@dataclass(frozen=True)
class Layout:
    """What a geometry draws: m sites, each standing for one point or for a tight heap of them.

    Parameters
    ----------
    points : ndarray of shape (m, d)
        The sites.
    weights : ndarray of shape (m,)
        How many points each site stands for.
    labels : ndarray of shape (m,), optional
        The optimal partition Γ, if it is known.
    rival : ndarray of shape (m,), optional
        A partition that is to win after the transform. The sites are then only a start: refinement moves them until
        `labels` is the optimum and `rival` can beat it.
    after : ndarray of shape (m, d), optional
        With `labels` and `rival`, a start for the sites after the transform, which may have extra columns.
    spacing : float, optional
        With `labels` and `rival`, refinement dissolves the heaps and spreads the points out, up to this spacing.

    Examples
    --------
    >>> import numpy as np
    >>> import kcsearch
    >>> layout = kcsearch.Layout(np.array([[0.0, 0.0], [1.0, 0.0], [5.0, 1.0]]), weights=np.array([4, 4, 1]))
    >>> int(layout.weights.sum())
    9
    """

    points: Floats
    weights: Labels
    labels: Labels | None = None
    rival: Labels | None = None
    after: Floats | None = None
    spacing: float = 0.0

    def planned(self) -> int:
        """How many points move if the rival wins."""
        if self.labels is None or self.rival is None:
            return 0
        return moved(self.labels, self.rival, self.weights)


@dataclass(frozen=True)
class Candidate:
    """A Γ-transform in floats, with what the restarts say of it."""

    before: Floats  # (m, d), with a column of zeros for each extra dimension
    after: Floats
    weights: Labels
    labels: Labels  # Γ
    rival: Labels  # the best other partition after
    gap: float  # the runner-up's cost before / Γ's − 1
    drop: float  # 1 − the rival's cost after / Γ's
    moved: int

    @property
    def margin(self) -> float:
        """The strength if it is a violation, else how far it is from one."""
        return min(self.gap, self.drop)


@dataclass
class Effort:
    """Work done so far. Budgets count this and never time, so a trial is the same on every run."""

    candidates: int = 0
    work: float = 0  # in rough microseconds


# Long steps are cut into calls of kernels of about this much work, since a search can stop only between them.
CALL_WORK = 200_000
