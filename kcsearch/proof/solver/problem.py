"""What the proof methods share: the points in floats with a bound on their error, and the best partitions so far."""

from collections.abc import Generator
from fractions import Fraction
from functools import cached_property
from math import inf, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kcsearch.arrays import Floats, Integers, Labels, count_distinct, first_equal
from kcsearch.kernels.jit import jit
from kcsearch.partitions import canonical, cost
from kcsearch.rounding import EPS, divided

# A method's steps. Each yields its work, in units of about a microsecond.
Steps = Generator[float, None, bool]
Mask = NDArray[np.bool_]

MAX_ROTATED = 32  # dimensions; beyond, the error of a rotation outgrows its use


class Frame(NamedTuple):
    """The points, centred, scaled and turned to their principal axes, longest first."""

    Y: Floats  # (n, d)
    unit: int  # a cost in the frame × unit = that cost on the integers
    radius: float  # no row of Y is longer
    blur: float  # no row of Y is farther than this from the exact image of its point under a similarity


class Distinct(NamedTuple):
    """The different points. With more of them than k, no optimal partition parts the copies of a point."""

    rows: Labels  # the first row that holds each
    weights: Floats  # how many rows hold it
    inverse: Labels  # which of them each row holds


class Problem:
    def __init__(self, X: Integers, k: int) -> None:
        self.X, self.k, (self.n, self.d) = X - X.min(axis=0), k, X.shape
        self.extent = int(self.X.max())
        if self.extent < 2**62:
            self.X = self.X.astype(np.int64, copy=False)
        self.ranking: list[tuple[Fraction, Labels]] = []  # the two cheapest partitions offered
        self.lower_bound = Fraction(0)
        self.runner_up_proven = self.restarted = False
        self.tied = False  # known to have two optima, though only one was offered
        self.offer_work = 60 + self.n * (0.05 + 0.05 * self.d)

    def offer(self, labels: Labels, known_cost: Fraction | None = None) -> float:
        """Cost a partition exactly, unless it lacks a cluster. Returns the work done."""
        labels = canonical(labels)
        if labels.max() + 1 == self.k and not any(np.array_equal(labels, seen) for _, seen in self.ranking):
            exact = cost(self.X, labels) if known_cost is None else known_cost
            self.ranking = sorted([*self.ranking, (exact, labels)], key=lambda entry: entry[0])[:2]
        return self.offer_work

    @cached_property
    def distinct(self) -> Distinct:
        rows, inverse, counts = np.unique(first_equal(self.X), return_inverse=True, return_counts=True)
        return Distinct(rows, counts.astype(float), inverse)

    def has_at_most(self, count: int) -> bool:
        """Whether there are no more distinct points than this. A sample usually shows that there are."""
        if self.n <= count:
            return True
        sample = self.X[:: max(self.n // (4 * count), 1)]
        return count_distinct(sample) <= count and len(self.distinct.rows) <= count

    @cached_property
    def frame(self) -> Frame:
        scale = 1 << self.extent.bit_length()
        Y = divided(self.X, scale)
        Y -= Y.mean(axis=0)
        error = 4 * EPS  # of each coordinate, all being below 1: one conversion and one subtraction
        if 1 < self.d <= MAX_ROTATED:
            axes = np.linalg.eigh(Y.T @ Y)[1][:, ::-1]
            Y = Y @ axes
            # `axes` is within |axesᵀaxes − I| of a rotation; measuring that, and the product, err by under d²·EPS each.
            error += float(np.linalg.norm(axes.T @ axes - np.eye(self.d))) + 2 * self.d**2 * EPS
        blur = error * sqrt(self.d)
        radius = sqrt(np.einsum("ij,ij->i", Y, Y).max()) * (1 + self.d * EPS) + blur
        return Frame(np.ascontiguousarray(Y), scale**2, radius, blur)

    def ceiling(self) -> float:
        """No optimal partition costs more than this on the rows of the frame."""
        if not self.ranking:
            return inf
        # The root of a cost is a seminorm of the points, so moving each by `blur` changes it by at most √n·blur.
        root = sqrt(self.ranking[0][0] / self.frame.unit) + sqrt(self.n) * self.frame.blur
        return root**2 * (1 + 8 * EPS)

    def raise_floor(self, floor: float) -> None:
        """Record that every optimal partition not yet offered costs at least `floor` on the rows of the frame."""
        root = sqrt(max(floor, 0)) * (1 - 8 * EPS) - 2 * sqrt(self.n) * self.frame.blur
        offered = (entry[0] for entry in self.ranking)
        self.lower_bound = max(self.lower_bound, min([Fraction(max(root, 0)) ** 2 * self.frame.unit, *offered]))


@jit
def squared_distances(A: Floats, B: Floats) -> Floats:
    """(a, d), (b, d) -> (a, b), each with a relative error under (d + 2)·EPS."""
    result = np.empty((len(A), len(B)))
    for i in range(len(A)):
        for j in range(len(B)):
            total = 0.0
            for axis in range(A.shape[1]):
                total += (A[i, axis] - B[j, axis]) ** 2
            result[i, j] = total
    return result
