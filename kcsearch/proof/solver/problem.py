"""What the proof methods share: the points, exact and in floats, the incumbent, and the lower bound."""

import copy
from collections.abc import Generator, Iterator
from fractions import Fraction
from functools import cached_property
from math import inf, lcm, sqrt
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kcsearch.arrays import (
    Floats,
    Integers,
    Labels,
    Whole,
    count_distinct,
    exact_square_sum,
    exact_sums,
    first_equal,
    integers,
)
from kcsearch.partitions import canonical
from kcsearch.proof.solver.error_bounds import SHORT_FORMULA, frame_error, root_cost_error, squared_distance_tolerance
from kcsearch.proof.solver.incumbent import Incumbent, Partition
from kcsearch.rounding import divided

if TYPE_CHECKING:
    from pathlib import Path

    from kcsearch.proof.solver.workers import Workers

# A method's steps. Each yields its work, in units of about a microsecond.
Steps = Generator[float, None, bool]
Mask = NDArray[np.bool_]

MAX_ROTATED = 32  # dimensions; beyond, the error of a rotation outgrows its use
FEW = 500  # numbers; so few add up quickest as Python ints
CHUNK = 2**18  # numbers in a temporary array, so that a large input is never copied whole


class Frame(NamedTuple):
    """The points in floats, centred, scaled and rotated to their principal axes, longest first.

    Y = ((X − low) / √unit − origin) @ axes.
    """

    Y: Floats  # (n, d)
    unit: int  # a cost in the frame × unit = that cost on the integers
    radius: float  # no row of Y is longer
    error: float  # no row of Y is farther than this from the exact image of its point under a similarity
    origin: Floats  # (d,)
    axes: Floats | None  # (d, d), or None if the points were not rotated


class Distinct(NamedTuple):
    """The different points. With more of them than k, no optimal partition parts the copies of a point."""

    rows: Labels  # the first row that holds each
    weights: Floats  # the total weight of the rows that hold it
    inverse: Labels  # which of them each row holds


class Problem:
    """An instance of k-means, and all that has been learnt about it.

    Parameters
    ----------
    X
        (n, d) whole numbers: int64, Python ints, or floats that are whole.
    k
        The number of clusters.
    weights
        (n,) positive integers, or None for ones.
    """

    def __init__(self, X: Whole, k: int, weights: Labels | None = None) -> None:
        self.X = X
        self.k = k
        self.n, self.d = X.shape
        self.weights = weights
        self.mass = self.n if weights is None else int(weights.sum())
        self.low = X.min(axis=0)
        self.extent = max(int(high) - int(low) for high, low in zip(X.max(axis=0), self.low, strict=True))
        self.update_work = 60 + self.n * (0.05 + 0.05 * self.d)

        self.incumbent = Incumbent()
        self.lower_bound = Fraction(0)
        self.last_bound = Fraction(0)  # the best of the method whose turn it is
        self.runner_up_proven = False
        self.tied = False  # known to have two optima, though the incumbent holds only one
        self.restarted = False
        self._last_totals: tuple[Labels, Integers, list[int]] | None = None  # on large inputs they take a second

        self.workers: Workers | None = None  # where `search_tree` may send nodes
        self.checkpoints: Path | None = None  # the folder in which it keeps its open nodes

    def chunks(self, width: int = 0) -> Iterator[slice]:
        """The rows in slices, each so short that a table with d + `width` columns for it is small."""
        size = max(CHUNK // (self.d + width), 1)
        return (slice(start, start + size) for start in range(0, self.n, size))

    def shifted(self, rows: Labels | slice = slice(None)) -> Integers:
        """These rows, less the least value of each column: int64 if the extent allows, else Python ints."""
        part = self.X[rows]
        if part.dtype == np.int64:
            return part - self.low
        wide = integers(part).astype(object) - integers(self.low).astype(object)
        return wide.astype(np.int64) if self.extent < 2**62 else wide

    @cached_property
    def square_sum(self) -> int:
        """Σ weight·|point|². A partition costs this, less |Σ weight·point|² / Σ weight for each cluster."""
        if self.weights is None and self.X.size > FEW:
            return exact_square_sum(self.X)
        return sum((points * weighted).sum() for _, points, weighted in self._python_chunks())

    def totals(self, labels: Labels) -> tuple[Integers, list[int]]:
        """The exact weighted sum (k, d) and the weight of each cluster."""
        if self._last_totals is None or self._last_totals[0] is not labels:
            self._last_totals = labels, *self._add_up(labels)
        return self._last_totals[1:]

    def _add_up(self, labels: Labels) -> tuple[Integers, list[int]]:
        masses = [int(mass) for mass in np.bincount(labels, self.weights, self.k)]
        if self.weights is None and self.X.size > FEW:
            return exact_sums(self.X, labels, self.k), masses
        sums = np.zeros((self.k, self.d), object)
        for rows, _, weighted in self._python_chunks():
            np.add.at(sums, labels[rows], weighted)
        return sums, masses

    def _python_chunks(self) -> Iterator[tuple[slice, Integers, Integers]]:
        """Some rows at a time, as Python ints: plain, and times their weights."""
        for rows in self.chunks():
            points = self.X[rows]
            points = (integers(points) if points.dtype == float else points).astype(object)
            yield rows, points, points if self.weights is None else points * self.weights[rows, None].astype(object)

    def cost(self, labels: Labels) -> Fraction:
        """The exact cost of a partition with no empty cluster."""
        sums, masses = self.totals(labels)
        common = lcm(*masses)
        saved = sum(square * (common // mass) for square, mass in zip((sums * sums).sum(axis=1), masses, strict=True))
        return Fraction(self.square_sum * common - saved, common)

    def update(self, labels: Labels, cost: Fraction | None = None) -> float:
        """Update the incumbent with a partition, unless it lacks a cluster.

        Parameters
        ----------
        labels
            (n,) the cluster of each row.
        cost
            Its exact cost, if the caller has it.

        Returns
        -------
        float
            The work done.
        """
        labels = canonical(labels)
        if labels.max() + 1 == self.k and not self.incumbent.holds(labels):
            self.incumbent.add(Partition(self.cost(labels) if cost is None else cost, labels))
        return self.update_work

    def snapshot(self) -> "Problem":
        """The same points with an incumbent of their own, which starts from the best partition here."""
        other = copy.copy(self)
        other.incumbent = copy.copy(self.incumbent)
        other.incumbent.ranking = self.incumbent.ranking[:1]
        other.workers = None
        other.checkpoints = None
        return other

    @cached_property
    def distinct(self) -> Distinct:
        """The different points, with their weights."""
        first = first_equal(self.X)
        is_first = first == np.arange(self.n)
        inverse = (np.cumsum(is_first) - 1)[first]
        return Distinct(np.flatnonzero(is_first), np.bincount(inverse, self.weights).astype(float), inverse)

    def has_at_most(self, count: int) -> bool:
        """Whether there are no more distinct points than this. A sample usually shows that there are more."""
        if self.n <= count:
            return True
        sample = self.X[:: max(self.n // (2 * count + 8), 1)]
        if count_distinct(sample[:, :1]) > count or count_distinct(sample) > count:
            return False
        return len(self.distinct.rows) <= count

    @cached_property
    def frame(self) -> Frame:
        """The points in floats."""
        scale = 1 << self.extent.bit_length()
        Y = np.empty((self.n, self.d))
        for rows in self.chunks():
            Y[rows] = divided(self.X[rows] - self.low, scale)
        origin = Y.mean(axis=0)
        Y -= origin
        axes = None
        if 1 < self.d <= MAX_ROTATED:
            axes = np.linalg.eigh(Y.T @ Y)[1][:, ::-1].copy()
            for rows in self.chunks():
                Y[rows] = Y[rows] @ axes
        error = frame_error(self.d, axes)
        longest = sqrt(np.einsum("ij,ij->i", Y, Y).max())
        radius = longest * (1 + squared_distance_tolerance(self.d)) + error
        return Frame(Y, scale**2, radius, error, origin, axes)

    def cutoff(self) -> float:
        """A proof may pass over a partition that costs more than this on the rows of the frame."""
        if not self.incumbent:
            return inf
        root = sqrt(self.incumbent.threshold / self.frame.unit) + root_cost_error(self.mass, self.frame.error)
        return root**2 * (1 + SHORT_FORMULA)

    def exact_bound(self, bound: float) -> Fraction:
        """A lower bound on a cost on the integers, from a lower bound on that cost on the rows of the frame."""
        root = sqrt(max(bound, 0)) * (1 - SHORT_FORMULA) - 2 * root_cost_error(self.mass, self.frame.error)
        return Fraction(max(root, 0)) ** 2 * self.frame.unit

    def raise_lower_bound(self, bound: Fraction) -> None:
        """Record that every optimal partition that the incumbent has not met costs at least `bound`."""
        if self.incumbent:
            bound = min(bound, self.incumbent.cost)
        self.last_bound = max(self.last_bound, bound)
        self.lower_bound = max(self.lower_bound, bound)
