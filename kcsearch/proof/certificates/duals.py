"""Proofs by the rule `duals`, from the tree of the solver's column generation.

The solver's duals and pricing optima are floats in its frame. Here they become integers on the checker's image of the
points, and each pricing optimum is raised by as much as the two pictures of the points can differ.
"""

import copy
from bisect import bisect_right
from fractions import Fraction
from functools import partial
from math import ceil, floor, isqrt, sqrt
from operator import mul

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.checker.check import dot
from kcsearch.deadline import Deadline
from kcsearch.proof.certificates.trials import Made, Proof
from kcsearch.proof.solver.column_generation import MAX_K, MAX_POINTS, distant, tree
from kcsearch.proof.solver.problem import MAX_ROTATED, Problem
from kcsearch.proof.solver.turns import Turn, race

AXIS_BITS = 48  # rounding the axes to so many binary places changes a cost about as much as floats do
CONCEDED = Fraction(1, 50)  # of the gap that an unfinished tree leaves: this slack shortens the check

Path = tuple[int, ...]


def dual_proof(problem: Problem, work: float, deadline: Deadline) -> Made:
    """Run column generation, and write down its tree.

    Parameters
    ----------
    problem
        With the claimed partition as its incumbent. A cheaper one that turns up replaces it.
    work, deadline
        The limits of the solver.

    Returns
    -------
    Made
    """
    if problem.k > MAX_K or problem.d > MAX_ROTATED or not problem.has_at_most(MAX_POINTS):
        return Made({}, Fraction(0), False)
    near = _brought_near(problem)
    records: dict[Path, tree.Record] = {}
    turn = Turn("duals", partial(tree.prove, records=records))
    finished, spent = race(near, [turn], work, deadline.left(), lambda _: deadline.report("making a certificate"))
    problem.update(near.incumbent.labels)
    best = problem.incumbent.threshold
    can_go_on = spent >= work
    if () not in records:
        return Made({}, Fraction(0), can_go_on)
    writer = TreeWriter(problem, near, records)
    bound = best
    if not finished:
        reached = min(writer.bound(()), best)
        bound = reached - CONCEDED * (best - reached)
    proof = {"rule": "duals", "axes": writer.axes, "tree": writer.node((), bound)}
    return Made(proof, bound, can_go_on)


def integer_axes(problem: Problem) -> list[list[int]]:
    """The axes of the solver's frame, times 2 to the `AXIS_BITS`."""
    axes = np.eye(problem.d) if problem.frame.axes is None else problem.frame.axes
    return np.rint(axes.T * 2.0**AXIS_BITS).astype(np.int64).tolist()


def _brought_near(problem: Problem) -> Problem:
    """A new problem to solve, in which groups that lie too far apart for floats are closer.

    Closer points only gain more, so its tops hold for the points as they are. It is not rotated, so that a cut across
    one of its axes is a cut across that axis of theirs.
    """
    width = isqrt(int(2 * problem.incumbent.threshold)) + 2
    if problem.extent < distant.FAR * width:
        near = Problem(problem.X, problem.k, problem.weights)
    else:
        near = Problem(distant.narrowed(problem.shifted(), width), problem.k, problem.weights)
        if near.frame.axes is not None:
            near.frame = near.frame._replace(Y=near.frame.Y @ near.frame.axes.T, axes=None)
    near.incumbent = copy.copy(problem.incumbent)
    near.incumbent.ranking = []
    near.update(problem.incumbent.labels)
    return near


class TreeWriter:
    """Turns the records of the solver's tree on the points of `near` into a proof on the points of `problem`."""

    def __init__(self, problem: Problem, near: Problem, records: dict[Path, tree.Record]) -> None:
        self.problem = problem
        self.near = near
        self.records = records
        self.axes = integer_axes(near)
        self.stretch = max(sum(abs(dot(axis, other)) for other in self.axes) for axis in self.axes)
        self.scale = isqrt(near.frame.unit)

    def bound(self, path: Path) -> Fraction:
        """The best lower bound that the node or its descendants give."""
        return max(self._own_bound(path), self._bound_of_children(path))

    def node(self, path: Path, goal: Fraction) -> Proof:
        """The smallest subtree that proves `goal`."""
        split = self._record(path).split
        if split is None or self._own_bound(path) >= goal:
            return self._leaf(path, goal)
        region, axis, cut = split
        children = [self.node(child, goal) for child in self._children(path)]
        return {"region": int(region), "axis": int(axis), "cut": self._cut(axis, cut), "children": children}

    def _record(self, path: Path) -> tree.Record:
        """A node that was never solved has the duals of its parent, and both halves have the top of the whole."""
        if path in self.records:
            return self.records[path]
        parent = self._record(path[:-1])
        assert parent.split is not None
        region = parent.split[0]
        counts = np.append(parent.regions.counts, path[-1])
        counts[region] -= path[-1]
        tops = np.append(parent.pricing_optima, parent.pricing_optima[region])
        regions = parent.regions._replace(counts=counts[counts > 0])
        return parent._replace(regions=regions, pricing_optima=tops[counts > 0], split=None)

    def _children(self, path: Path) -> list[Path]:
        record = self._record(path)
        count = 0 if record.split is None else record.regions.counts[record.split[0]] + 1
        return [(*path, above) for above in range(count)]

    def _bound_of_children(self, path: Path) -> Fraction:
        return min(map(self.bound, self._children(path)), default=Fraction(0))

    def _own_bound(self, path: Path) -> Fraction:
        record = self._record(path)
        bound = record.duals.sum() - record.regions.counts @ self._tops(record) - self._margin(record)
        return Fraction(float(bound)) * self.near.frame.unit

    def _tops(self, record: tree.Record) -> Floats:
        return record.pricing_optima + self._margin(record)

    def _margin(self, record: tree.Record) -> float:
        """How much more a cluster can gain on the checker's points than on the solver's, in the frame.

        Rounding the axes moves each point and each cut by at most `shift`. The squared distances in a cluster that
        gains anything add up to under `size`, so by Cauchy-Schwarz they change by at most twice √(n·size)·(2·shift).
        """
        shift = self.near.d * 2.0**-AXIS_BITS + self.near.frame.error
        size = float(np.abs(record.duals).sum())
        return 4 * shift * (sqrt(self.near.mass * size) + self.near.mass * shift)

    def _leaf(self, path: Path, goal: Fraction) -> Proof:
        record = self._record(path)
        unit = self.near.frame.unit << 2 * AXIS_BITS
        duals = [floor(Fraction(dual) * unit) for dual in record.duals.tolist()]
        tops = [ceil(Fraction(top) * unit) for top in self._tops(record).tolist()]
        # What the bound has to spare goes to the tops, since a higher one is quicker to confirm.
        spare = sum(duals) - dot(tops, record.regions.counts.tolist()) - floor(goal * self.stretch) - 1
        return {"duals": duals, "tops": [top + max(spare, 0) // self.near.k for top in tops]}

    def _cut(self, axis: int, cut: float) -> int:
        """The place on the checker's axis that a place on the solver's stands for."""
        origin = [
            Fraction(value) * self.scale + int(low)
            for value, low in zip(self.near.frame.origin, self.near.low, strict=True)
        ]
        place = floor(Fraction(cut) * (self.scale << AXIS_BITS) + sum(map(mul, self.axes[axis], origin, strict=True)))
        if self.near.X is self.problem.X:
            return place
        narrowed, original = (
            [int(value) << AXIS_BITS for value in np.unique(X[:, axis])] for X in (self.near.X, self.problem.X)
        )
        below = max(bisect_right(narrowed, place) - 1, 0)
        return original[below] + place - narrowed[below]
