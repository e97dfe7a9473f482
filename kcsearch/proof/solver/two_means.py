"""Two clusters: branch on the direction between their means.

With centred points, a cluster of m points with sum s saves |v|² of the total scatter, where v = s·√(n/(m(n−m))). Along
a unit vector u, the m largest projections give the most that v·u can be. If the optimal v is within an angle ρ of u,
then v·u ≥ |v|·cos ρ, so one sort rules out a cone of directions, or leaves only splits of the sorted order.

A cone is a box on a face of the unit cube. Its row holds its centre (d), its half-widths (d), and a bound on |v| in it.
"""

from collections.abc import Generator
from fractions import Fraction
from math import sqrt
from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Integers
from kcsearch.proof.solver import heuristics
from kcsearch.proof.solver.error_bounds import SHORT_FORMULA, projection_error, projection_quantum, root_cost_error
from kcsearch.proof.solver.problem import MAX_ROTATED, Mask, Problem, Steps
from kcsearch.proof.solver.tree_search import Expansion, search_tree
from kcsearch.rounding import EPS

BATCH = 200_000  # projections sorted at once
FEW = 4000  # below this many projections a step is all overhead, so cones are split further
SLICE_WORK = 500_000  # after this, a node hands its open cones to two children
NARROWEST = 1e-9  # cos ρ rounds to 1 well before this, so narrower cones tell no more
MARGIN = 1e-9  # relative; it widens the first cones by far more than the rounding of sums of 32 terms
SINE_MARGIN = 1e-6  # the same for sin²ρ, whose error grows in the subtraction from 1


class Cones(NamedTuple):
    """A node of the search."""

    lower_bound: Fraction
    rows: Floats  # (cones, 2d + 1)
    best: float  # the optimal |v| is at least this


class Split(NamedTuple):
    """The `size` points that lie farthest along `direction`, against the rest."""

    bound: float  # on its |v|, if it is optimal
    direction: Floats
    size: int


def prove(problem: Problem) -> Steps:
    """Find the optimal split of unweighted points."""
    if problem.d > MAX_ROTATED:
        return False
    search = ConeSearch(problem, 0.0)
    yield 50 + 0.02 * problem.n
    root = Cones(Fraction(0), search.first_cones(), search.best)
    return (yield from search_tree(problem, root, expand))


def expand(problem: Problem, node: Cones) -> Expansion:
    """Judge and split the node's cones for a while. Returns the nodes that hold those still open."""
    search = ConeSearch(problem, node.best)
    cones = node.rows
    batch = max(BATCH // (problem.n + 4 * problem.d), 1)
    spent = 0.0
    while len(cones) and spent < SLICE_WORK:
        children = search.judge(cones[:batch])
        if children is None:
            return None
        waiting = cones[batch:]
        while len(children) and (len(children) + len(waiting)) * (problem.n + 20) < FEW:
            children = _halves(children)
        work = 150 + len(cones[:batch]) * (0.014 * problem.n + 0.1 * problem.d) + 0.001 * cones.size
        cones = np.concatenate([waiting, children])
        spent += work
        yield work
    yield from search.cost_splits()
    if not problem.incumbent:
        yield heuristics.restart(problem)
    parts = (part for part in np.array_split(cones, 2) if len(part))
    return [Cones(max(search.lower_bound(part), node.lower_bound), part, search.best) for part in parts]


class ConeSearch:
    """Bounds on |v| by sorting projections.

    Parameters
    ----------
    problem
        With k = 2.
    best
        A number that the optimal |v| is known to reach.
    """

    def __init__(self, problem: Problem, best: float) -> None:
        self.problem = problem
        self.splits: list[Split] = []
        n = problem.n
        frame = problem.frame
        sizes = np.arange(1.0, n)
        self.factors = np.sqrt(n / (sizes * (n - sizes)))
        self.quantum = projection_quantum(n, frame.radius)
        self.projection_error = projection_error(n, problem.d, frame.radius, frame.error)
        # A centred sum of m projections errs by 2·m(n−m)/n times the error of one, plus 4 roundings of numbers below
        # n·radius. These are the errors of v·u at each size, and the largest of them.
        self.errors = (2 * self.projection_error / self.factors**2 + 4 * EPS * n * frame.radius) * self.factors
        self.error = float(self.errors.max())

        self.tolerance = frame.Y.size * EPS + SHORT_FORMULA  # of a sum over all coordinates
        mean = frame.Y.mean(axis=0)
        squares = float(np.einsum("ij,ij->", frame.Y, frame.Y))
        self.scatter = squares * (1 - 2 * self.tolerance) - n * float(mean @ mean)  # at most the true scatter
        saved = max(self.scatter - problem.cutoff(), 0)  # by the incumbent, and so by the optimum
        self.best = max(best, sqrt(saved) * (1 - SHORT_FORMULA) - self.error)

    def first_cones(self) -> Floats:
        """Cones that hold v or −v. No coordinate of v exceeds the root of the scatter along its axis."""
        Y = self.problem.frame.Y
        n, d = Y.shape
        self.best = max(self.best, float(self._sweep(np.eye(d)[:1])[1].max()) - self.error)
        caps = np.sqrt(np.einsum("ij,ij->j", Y, Y)) * (1 + n * EPS) + root_cost_error(n, self.projection_error)
        faces = []
        for axis, unit in enumerate(np.eye(d)):
            others = float(caps**2 @ (1 - unit)) * (1 + MARGIN)
            # If this coordinate of v is the largest, it is at least this.
            least = sqrt(max(self.best**2 / d, self.best**2 - others)) * (1 - MARGIN)
            if caps[axis] >= least:
                half_widths = caps / np.maximum(caps, least) * (1 - unit)
                faces.append([*unit, *half_widths, np.inf])
        return np.array(faces)

    def judge(self, cones: Floats) -> Floats | None:
        """Rule out each cone, or note the splits that it leaves, or halve it.

        Returns the halves, or None if a cone is too narrow for floats and still undecided.
        """
        d = self.problem.d
        lengths = np.linalg.norm(cones[:, :d], axis=1)
        directions = cones[:, :d] / lengths[:, None]
        sines = np.linalg.norm(cones[:, d:-1], axis=1) / lengths
        cosines = np.sqrt(np.maximum(1 - sines**2 * (1 + SINE_MARGIN), 0)) * (1 - d * EPS - SHORT_FORMULA)
        ranked, values = self._sweep(directions)
        peaks = values.max(axis=1)
        self.best = max(self.best, float(peaks.max()) - self.error)
        bounds = np.minimum(cones[:, -1], (peaks + self.error) / np.maximum(cosines, EPS))
        alive = np.flatnonzero(bounds >= self.best)

        # Any other m points than the top m lose at least the step from the m-th projection to the next.
        surplus = values[alive] + self.errors - self.best * cosines[alive, None]
        steps = -np.diff(ranked[alive], axis=1) * self.quantum - 4 * self.projection_error
        undecided = (surplus >= np.maximum(steps, 0) * self.factors).any(axis=1)
        for row, last in zip(*np.nonzero((surplus >= 0) & ~undecided[:, None]), strict=True):
            cone = alive[row]
            bound = (values[cone, last] + self.error) / max(cosines[cone], EPS)
            self.splits.append(Split(bound, directions[cone], last + 1))

        alive = alive[undecided]
        if (sines[alive] < NARROWEST).any():
            return None
        return _halves(np.column_stack([cones[alive, :-1], bounds[alive]]))

    def cost_splits(self) -> Generator[float]:
        """Update the incumbent with each noted split that may be optimal."""
        problem = self.problem
        seen = set()
        for split in sorted(self.splits, key=lambda split: -split.bound):
            if split.bound < self.best:
                break
            projections = problem.frame.Y @ split.direction
            inside = projections >= np.partition(projections, -split.size)[-split.size]
            yield 20 + 0.01 * problem.n
            key = np.packbits(inside).tobytes()
            if key not in seen and self._may_be_best(inside):
                yield problem.update(inside.astype(np.int64))
            seen.add(key)

    def lower_bound(self, cones: Floats) -> Fraction:
        """The least cost of an optimum in these cones: the total scatter, less the most that a split can save."""
        saved = (float(cones[:, -1].max()) + self.error) ** 2 * (1 + self.tolerance)
        return self.problem.exact_bound(self.scatter - saved)

    def _sweep(self, directions: Floats) -> tuple[Integers, Floats]:
        """For each unit vector: its projections in quanta, largest first, and the largest v·u at each size."""
        n = self.problem.n
        negated = np.sort((directions / -self.quantum @ self.problem.frame.Y.T).astype(np.int64), axis=1)
        sums = np.cumsum(negated, axis=1)
        centred = sums[:, -1:] / n * np.arange(1, n) - sums[:, :-1]
        return -negated, centred * (self.quantum * self.factors)

    def _may_be_best(self, inside: Mask) -> bool:
        """Whether this split's |v| can reach the best. Each coordinate of v is a projection, with its error."""
        problem = self.problem
        size = int(inside.sum())
        inner = np.zeros(problem.d, np.int64)
        total = np.zeros(problem.d, np.int64)
        for rows in problem.chunks():
            quanta = (problem.frame.Y[rows] / self.quantum).astype(np.int64)
            inner += inside[rows] @ quanta
            total += quanta.sum(axis=0)
        centred = (inner - total / problem.n * size) * self.quantum
        return float(np.linalg.norm(centred)) * self.factors[size - 1] + problem.d * self.error >= self.best


def _halves(cones: Floats) -> Floats:
    """Each cone cut across its widest side. The halves overlap by more than the rounding of their centres."""
    d = cones.shape[1] // 2
    rows = np.arange(0, 2 * len(cones), 2)
    axes = cones[:, d:-1].argmax(axis=1)
    halves = np.repeat(cones, 2, axis=0)
    width = halves[rows, d + axes] / 2
    for side, sign in enumerate((-1, 1)):
        halves[rows + side, axes] += sign * width
        halves[rows + side, d + axes] = width + 2 * EPS
    return halves
