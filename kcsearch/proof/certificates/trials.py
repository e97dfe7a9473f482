"""Trying a proof on the checker, so that only proofs that it accepts are handed out."""

from fractions import Fraction
from math import inf, isqrt
from typing import Any, NamedTuple

from kcsearch.arrays import Integers, Labels, integers
from kcsearch.checker import check
from kcsearch.deadline import Deadline
from kcsearch.errors import RunError

Proof = dict[str, Any]  # as docs/certificates.md specifies it

MAX_TIES = 8  # with more optima than this, it is quicker to show only that no partition costs less
MAX_ZOOM = 10**4000  # Python reads no longer integer from JSON
REPORT_STEPS = 100_000


class Made(NamedTuple):
    """A proof that took a search to make, and how far it goes."""

    proof: Proof
    bound: Fraction  # the cost of the best partition if the proof is complete, and 0 if there is no proof yet
    can_go_on: bool  # more work may take it further


class Refuted(RunError):
    """A partition that was said to be optimal is not, or not in the way that was said."""


class OutOfSteps(Exception):
    """A proof may hold, but its check needs more steps than it was allowed."""


class Meter(check.Budget):
    """The checker's budget, tied to a deadline that also reports progress."""

    def __init__(self, deadline: Deadline) -> None:
        seconds = deadline.left()
        super().__init__(inf if seconds is None else seconds)
        self._report = deadline.report

    def spend(self, steps: int, table: int = 0) -> None:
        super().spend(steps, table)
        if self.spent % REPORT_STEPS < steps:
            self._report("checking a certificate")


class Trials:
    """Runs the checker's rules on one set of points, until a deadline.

    A trial raises `OutOfSteps`, or the checker's `Wrong` if the proof fails, or its `Undecided` if time or memory ends.
    """

    def __init__(self, X: Integers, k: int, deadline: Deadline) -> None:
        self.points: list[check.Point] = list(map(tuple, integers(X).tolist()))
        self.k = k
        self.deadline = deadline
        self.tied = False  # whether the last optimum to pass shares its cost with another partition

    def bound(self, proof: Proof, bound: Fraction, steps: float) -> Proof:
        """The proof with the count of its steps, if it shows that no partition costs less than `bound`."""
        meter = self._meter(steps)
        check.check_bound(self.points, self.k, bound, proof, meter)
        return proof | {"steps": meter.spent}

    def optimum(self, proof: Proof, cost: Fraction, steps: float, labels: Labels) -> Proof:
        """The same, if it shows that `labels` is optimal, and whether it is the only optimum."""
        meter = self._meter(steps)
        own = check.canonical(labels.tolist())
        zoom = self._zoom_for_ties(cost) if proof["rule"] in ("enumeration", "line") else MAX_ZOOM
        ties = 0
        for found, other in check.candidates(self.points, self.k, cost, proof, meter):
            if found < cost:
                raise Refuted(f"the labels are not optimal: a partition costs {found}")
            ties += found == cost and other != own
            self.tied = ties > 0
            if ties > MAX_TIES and zoom < MAX_ZOOM:
                return self.bound(proof | {"tie": other, "zoom": zoom}, cost, steps)
        return proof | {"steps": meter.spent}

    def _zoom_for_ties(self, cost: Fraction) -> int:
        """So large that rounding the costs of k clusters down cannot make a tie look cheaper by the checker's grain."""
        return check.ZOOM * (isqrt(self.k * cost.denominator * len(self.points) ** self.k) // check.ZOOM + 1)

    def _meter(self, steps: float) -> Meter:
        meter = Meter(self.deadline)
        meter.allow(steps, OutOfSteps())
        return meter
