"""What the passes share: the best case so far, and the one way to replace it."""

from collections.abc import Sequence

import numpy as np

from kcsearch.arrays import Integers, Labels, count_distinct, integers, magnitude
from kcsearch.case import Case
from kcsearch.deadline import NEVER, Deadline
from kcsearch.measures.hypothesis import Bound, Hypothesis
from kcsearch.measures.statistics import measured
from kcsearch.partitions import moved
from kcsearch.proof.solver.portfolio import DEFAULT_WORK
from kcsearch.proof.verdict import decide

# The budget counts work and never time, so the same case always gives the same result.
MOST_POINTS_DECIDED = 400_000  # in all the candidates together
LEAST_CHARGE = 100  # points that a candidate counts for, since even a small proof takes a while
MOST_UNPROVEN = 20  # candidates whose proof ran out of work; after so many of these slow ones, each step must halve n
PROOF_WORK = DEFAULT_WORK // 10


class Shrinker:
    """The simplest case so far that has the verdict of the first and meets the hypotheses.

    Parameters
    ----------
    case
        Where to start.
    hypotheses
        What every step must keep.
    deadline
        Gets the progress.
    """

    def __init__(self, case: Case, hypotheses: Sequence[Hypothesis], deadline: Deadline = NEVER) -> None:
        self.best = case
        self.random = np.random.default_rng(0)
        self.bounds = [hypothesis for hypothesis in hypotheses if isinstance(hypothesis, Bound)]
        self._others = [hypothesis for hypothesis in hypotheses if not isinstance(hypothesis, Bound)]
        self._deadline = deadline
        self._points_decided = 0
        self._unproven = 0

    def offer(self, before: Integers, after: Integers, hint: Labels) -> bool:
        """Take this pair if it is simpler, is proven to have the same verdict, and meets the hypotheses."""
        self.report()
        best = self.best
        before = centred(integers(before))
        after = centred(integers(after))
        if self._points_decided > MOST_POINTS_DECIDED:
            return False
        if self._unproven >= MOST_UNPROVEN and 2 * len(before) > best.n:
            return False
        if complexity(before, after) >= complexity(best.before, best.after):
            return False
        if has_twins(before, after) and not has_twins(best.before, best.after):
            return False  # a step towards distinct points is never undone

        case = decide(before, after, best.k, work=PROOF_WORK, hint=hint)
        self._points_decided += max(case.n, LEAST_CHARGE)
        self._unproven += case.verdict == "unproven"
        if case.verdict != best.verdict or not all(bound.holds(case) for bound in self.bounds):
            return False
        if self._others:
            case = measured(case)  # they may read any statistic
        if not all(hypothesis.holds(case) for hypothesis in self._others):
            return False
        self.best = case
        return True

    def allows(self, labels_before: Labels, labels_after: Labels, weights: Labels) -> bool:
        """Whether these two optima of weighted points would meet the bounds that only count points."""
        if not self.bounds:
            return True
        n = int(weights.sum())
        count = moved(labels_before, labels_after, weights)
        values = {"moved": count, "share": count / n, "alpha": np.bincount(labels_before, weights).min() / n}
        return not any(bound.shortfall(values[bound.name]) for bound in self.bounds if bound.name in values)

    def report(self) -> None:
        """Say how far the case has shrunk, if it is time to."""
        self._deadline.report(f"down to {self.best.n:,} × {self.best.d}")


def complexity(before: Integers, after: Integers) -> tuple[int, int, int, int]:
    """Lower is simpler: the points, the dimensions, the largest coordinate, and the sum of the coordinates' sizes."""
    both = np.stack([before, after])
    return len(before), before.shape[1], magnitude(both), abs(both).astype(object).sum()


def centred(X: Integers) -> Integers:
    """Point sets (..., n, d), shifted so that their largest coordinates are least."""
    return X - (X.min(axis=-2, keepdims=True) + X.max(axis=-2, keepdims=True)) // 2


def has_twins(*sides: Integers) -> bool:
    """Whether two points coincide on some side."""
    return any(count_distinct(X) < len(X) for X in sides)
