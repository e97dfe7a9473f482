"""The hypotheses of the theorems of Kłopotek and Kłopotek, each a `Hypothesis` as a user would write one.

They are decided exactly, on the case's coordinates. The name of the family that made a case proves nothing.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from kcsearch.arrays import Integers
from kcsearch.case import Case
from kcsearch.partitions import clusters_of
from kcsearch.proof.separation import separation


@dataclass(frozen=True)
class Dimensions:
    """Theorems 4 to 6: the points have d coordinates."""

    d: int

    def holds(self, case: Case) -> bool:
        return case.d == self.d


@dataclass(frozen=True)
class KeepsOrder:
    """Theorem 4, corrected: the points lie on a line and keep their order, up to a mirror image of the whole."""

    def holds(self, case: Case) -> bool:
        order = case.before[:, 0].argsort()
        steps = np.diff(case.after[order, 0])
        return case.d == 1 and bool((steps >= 0).all() or (steps <= 0).all())


@dataclass(frozen=True)
class Gravitational:
    """Theorem 7: within each cluster of Γ, all distances change by one factor."""

    def holds(self, case: Case) -> bool:
        return all(np.array_equal(old * new.trace(), new * old.trace()) for old, new in _gram_matrices(case))


@dataclass(frozen=True)
class GeneralizedGravitational:
    """Theorem 8: each cluster of Γ goes through a rigid motion and a linear contraction, whose axes are orthogonal."""

    def holds(self, case: Case) -> bool:
        return all(_is_semidefinite(old - new) for old, new in _gram_matrices(case))


@dataclass(frozen=True)
class GapAfter:
    """Theorem 9: the clusters of Γ have its gap after the transform, where a violation shows Γ not to be optimal."""

    def holds(self, case: Case) -> bool:
        return separation(case.after, case.labels_before).theorem_9


@dataclass(frozen=True)
class GapBefore:
    """Theorem 10: the clusters of Γ have its gap before the transform."""

    def holds(self, case: Case) -> bool:
        return separation(case.before, case.labels_before).theorem_10


def _gram_matrices(case: Case) -> Iterator[tuple[Integers, Integers]]:
    """Each cluster's Gram matrices before and after, on the span of both sides' columns: 2d × 2d at any n."""
    for rows in clusters_of(case.labels_before):
        both = np.hstack([case.before[rows], case.after[rows]]).astype(object)
        both = both - both[0]
        old, new = np.hsplit(both.T @ both, 2)
        yield old @ old.T, new @ new.T


def _is_semidefinite(A: Integers) -> bool:
    """By Gaussian elimination in fractions: no pivot may be negative, and a zero one needs a row of zeros."""
    while len(A):
        pivot = A[0, 0]
        row = A[0, 1:]
        if pivot < 0 or (pivot == 0 and row.any()):
            return False
        A = A[1:, 1:] - np.outer(row, row) * Fraction(1, pivot or 1)
    return True
