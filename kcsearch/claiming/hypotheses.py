"""Whether a case meets a theorem's hypothesis, decided exactly. Its family's name proves nothing."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from kcsearch.arrays import Integers
from kcsearch.case import Case
from kcsearch.partitions import clusters_of


def keeps_order(case: Case) -> bool:
    """On a line, up to a mirror image of the whole."""
    steps = np.diff(case.after[case.before[:, 0].argsort(), 0])
    return case.d == 1 and bool((steps >= 0).all() or (steps <= 0).all())


def is_gravitational(case: Case) -> bool:
    """Within each cluster of Γ, all distances change by one factor."""
    return all(np.array_equal(old * new.trace(), new * old.trace()) for old, new in _forms(case))


def is_generalized_gravitational(case: Case) -> bool:
    """Each cluster of Γ goes through a linear contraction, which always has orthogonal axes, and a rigid motion."""
    return all(_is_semidefinite(old - new) for old, new in _forms(case))


def _forms(case: Case) -> Iterator[tuple[Integers, Integers]]:
    """Each cluster's Gram matrices before and after, on the span of both sides' columns: 2d × 2d at any n."""
    for rows in clusters_of(case.labels_before):
        both = np.hstack([case.before[rows], case.after[rows]]).astype(object)
        both -= both[0].copy()
        old, new = np.hsplit(both.T @ both, 2)
        yield old @ old.T, new @ new.T


def _is_semidefinite(A: Integers) -> bool:
    while len(A):
        pivot, row, A = A[0, 0], A[0, 1:], A[1:, 1:]
        if pivot < 0 or (pivot == 0 and row.any()):
            return False
        A = A - np.outer(row, row) * Fraction(1, pivot or 1)
    return True
