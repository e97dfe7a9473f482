"""Finite metric spaces. All that the rest of the package asks of one is the mean distance to a set."""

from typing import Protocol

import numpy as np

from kcsearch.arrays import Floats, Integers, Labels
from kcsearch.deadline import NEVER, Deadline
from kcsearch.errors import InputError
from kcsearch.kernels.jit import jit
from kcsearch.rounding import unit_floats

TILE = 256  # points whose coordinates stay in the cache while the members of a set pass over them
STEP = 200_000_000  # coordinate differences in one call of a kernel: a tenth of a second, so that Ctrl-C is seen
ROUNDING = 1e-5  # of the largest distance: how far a matrix that was saved with six digits may be from a metric
BAND = 16  # rows of a matrix that stay in the cache while all the others pass over them


class Space(Protocol):
    """A metric space of n points."""

    n: int

    def mean_to(self, members: Labels) -> Floats:
        """Δ(x, members) for every point x, in some fixed unit. `members` holds row numbers."""


class Euclidean:
    """Points, with no matrix of distances. Differences are taken directly, so the origin does not matter."""

    def __init__(self, X: Floats | Integers, deadline: Deadline = NEVER) -> None:
        self.n, d = X.shape
        self._deadline = deadline
        self._rows_done = 0
        self._rows = np.zeros((self.n, d + -d % 4))  # the kernel takes four dimensions at a time
        if X.dtype.kind == "f":
            _, exponent = np.frexp(abs(X).max())
            self._rows[:, :d] = np.ldexp(X, -exponent)
        else:
            self._rows[:, :d] = unit_floats(X - X.min(axis=0))
        self._columns = np.ascontiguousarray(self._rows.T)

    def mean_to(self, members: Labels) -> Floats:
        total = np.zeros(self.n)
        count = max(1, STEP // self._rows.size)
        for start in range(0, len(members), count):
            self._deadline.step(f"{self._rows_done:,} rows of distances among {self.n:,} points")
            rows = self._rows[members[start : start + count]]
            _add_distances(rows, self._columns, np.empty(TILE), total)
            self._rows_done += len(rows)
        return total / len(members)


class Matrix:
    """A matrix of distances. Distinct points may be at distance 0; any other departure from a metric is refused."""

    def __init__(self, D: Integers, deadline: Deadline = NEVER) -> None:
        self.n = len(D)
        if D.shape != (self.n, self.n):
            raise InputError(f"a distance matrix must be square, not {D.shape[0]} × {D.shape[1]}")
        self._D = np.ascontiguousarray(unit_floats(D))
        fault = _metric_fault(self._D, deadline)
        if fault:
            raise InputError(f"not a metric: {fault}, counting rows from 0")

    def mean_to(self, members: Labels) -> Floats:
        return self._D[members].mean(axis=0)


def _metric_fault(D: Floats, deadline: Deadline) -> str | None:
    slack = float(ROUNDING * D.max())
    for wrong, fault in (
        (D < 0, "d({0},{1}) is negative"),
        (np.diag(D.diagonal() > slack), "d({0},{1}) is not 0"),
        (np.abs(D - D.T) > slack, "it is not symmetric, as d({0},{1}) differs from d({1},{0})"),
    ):
        if wrong.any():
            return fault.format(*divmod(wrong.argmax(), len(D)))
    for start in range(0, len(D), BAND):
        deadline.step(f"checking the triangle inequality: row {start:,} of {len(D):,}")
        i, j = _shortcut(D, start, slack)
        if i >= 0:
            via = (D[i] + D[j]).argmin()
            return f"d({i},{j}) > d({i},{via}) + d({via},{j}) breaks the triangle inequality"
    return None


@jit
def _add_distances(rows: Floats, columns: Floats, squares: Floats, total: Floats) -> None:
    """Add to total[j] the distances from columns[:, j] to all `rows` (m, d), where 4 divides d."""
    d, n = columns.shape
    for start in range(0, n, TILE):
        sums = total[start : start + TILE]
        for i in range(len(rows)):
            for j in range(len(sums)):
                squares[j] = 0.0
            for c in range(0, d, 4):
                p = rows[i, c]
                q = rows[i, c + 1]
                r = rows[i, c + 2]
                s = rows[i, c + 3]
                P = columns[c, start:]
                Q = columns[c + 1, start:]
                R = columns[c + 2, start:]
                S = columns[c + 3, start:]
                for j in range(len(sums)):
                    t = P[j] - p
                    u = Q[j] - q
                    v = R[j] - r
                    w = S[j] - s
                    squares[j] += (t * t + u * u) + (v * v + w * w)
            for j in range(len(sums)):
                sums[j] += np.sqrt(squares[j])


@jit
def _shortcut(D: Floats, start: int, slack: float) -> tuple[int, int]:
    """A pair i < j, with i in the band from `start`, that a path through a third point beats; else (−1, −1)."""
    for j in range(start + 1, len(D)):
        for i in range(start, min(start + BAND, j)):
            direct = D[i, j] - slack
            found = False
            for via in range(len(D)):
                found |= D[i, via] + D[j, via] < direct
            if found:
                return i, j
    return -1, -1
