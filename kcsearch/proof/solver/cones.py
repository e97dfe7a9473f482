"""Two clusters: branch on the direction between their means.

With centred points, a cluster of m points with sum s saves |v|² of the total scatter, where v = s·√(n/(m(n−m))). Along
a unit vector u, the m largest projections give the most that v·u can be. If the optimal v is within an angle ρ of u,
then v·u ≥ |v|·cos ρ, so one sort rules out a cone of directions, or leaves only splits of the sorted order.
"""

from math import sqrt

import numpy as np

from kcsearch.arrays import Floats, Integers
from kcsearch.proof.solver.problem import MAX_ROTATED, Mask, Problem, Steps
from kcsearch.rounding import EPS

BATCH = 200_000  # projections sorted at once
FEW = 4000  # below this many projections a step is all overhead, so cones are split further
MAX_CONES = 2_000_000  # for memory
NARROWEST = 1e-9  # cos ρ rounds to 1 well before this, so narrower cones tell no more


def prove(problem: Problem) -> Steps:
    if problem.d > MAX_ROTATED:
        return False
    cones = Cones(problem)
    while len(cones.open):
        yield cones.advance()
        if len(cones.open) > MAX_CONES or cones.stuck:
            return False
    seen = set()
    for bound, direction, size in sorted(cones.splits, key=lambda split: -split[0]):
        if bound >= cones.best:
            projections = cones.Y @ direction
            labels = projections >= np.partition(projections, -size)[-size]
            yield 20 + 0.01 * problem.n
            if (key := labels.tobytes()) not in seen and cones.may_be_best(labels):
                yield problem.offer(labels.astype(np.int64))
            seen.add(key)
    return True


class Cones:
    """A cone is a box on a face of the unit cube: a row of `open` holds its centre, its half-widths and its bound."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.Y = problem, problem.frame.Y
        n, d, radius = problem.n, problem.d, problem.frame.radius
        sizes = np.arange(1.0, n)
        self.factors = np.sqrt(n / (sizes * (n - sizes)))
        # Projections are rounded to multiples of `quantum`, so that they add up exactly in int64.
        self.quantum = radius * max(n * 2.0**-61, EPS)
        self.blur = problem.frame.blur + self.quantum + (2 * d + 8) * EPS * radius  # the error of one projection
        # A centred sum of m projections errs by at most 2·blur·m(n−m)/n, plus roundings of numbers below n·radius.
        self.errors = (2 * self.blur / self.factors**2 + 4 * EPS * n * radius) * self.factors
        self.error = float(self.errors.max())
        self.splits: list[tuple[float, Floats, int]] = []  # a bound on |v|, a direction, a size
        self.stuck = False
        self.best = float(self._sweep(np.eye(d)[:1])[1].max()) - self.error  # the optimal |v| is at least this
        self.open = self._faces()
        self.steps = 0

    def _faces(self) -> Floats:
        """Cones that hold v or −v. No coordinate of v exceeds the root of the scatter along its axis."""
        n, d = self.Y.shape
        caps = np.sqrt((self.Y**2).sum(axis=0)) * (1 + n * EPS) + sqrt(n) * self.blur
        faces = []
        for axis, unit in enumerate(np.eye(d)):
            others = float(caps**2 @ (1 - unit)) * (1 + 1e-9)
            least = sqrt(max(self.best**2 / d, self.best**2 - others)) * (1 - 1e-9)  # if this coordinate is the largest
            if caps[axis] >= least:
                faces.append([*unit, *(np.minimum(caps / least, 1) * (1 - unit)), np.inf])
        return np.array(faces)

    def _sweep(self, directions: Floats) -> tuple[Integers, Floats]:
        """For each unit vector: its projections in quanta, largest first, and the largest v·u at each size."""
        ranked = np.sort((directions / -self.quantum @ self.Y.T).astype(np.int64), axis=1)
        sums = np.cumsum(ranked, axis=1)
        n = len(self.Y)
        return -ranked, (sums[:, -1:] / n * np.arange(1, n) - sums[:, :-1]) * (self.quantum * self.factors)

    def advance(self) -> float:
        """Judge the oldest cones, and split those that stay undecided."""
        n, d = self.Y.shape
        count = max(BATCH // (n + 4 * d), 1)
        cones, waiting = self.open[:count], self.open[count:]
        lengths = np.linalg.norm(cones[:, :d], axis=1)
        directions, sines = cones[:, :d] / lengths[:, None], np.linalg.norm(cones[:, d:-1], axis=1) / lengths
        cosines = np.sqrt(np.maximum(1 - sines**2 * (1 + 1e-6), 0)) * (1 - (d + 8) * EPS)
        ranked, values = self._sweep(directions)
        peaks = values.max(axis=1)
        self.best = max(self.best, float(peaks.max()) - self.error)
        cones[:, -1] = np.minimum(cones[:, -1], (peaks + self.error) / np.maximum(cosines, EPS))
        alive = np.flatnonzero(cones[:, -1] >= self.best)
        # Any other m points than the top m lose at least the step from the m-th projection to the next.
        surplus = values[alive] + self.errors - self.best * cosines[alive, None]
        steps = np.maximum(-np.diff(ranked[alive], axis=1) * self.quantum - 4 * self.blur, 0) * self.factors
        undecided = (surplus >= steps).any(axis=1)
        for row, size in zip(*np.nonzero((surplus >= 0) & ~undecided[:, None]), strict=True):
            cone = alive[row]
            self.splits.append(((values[cone, size] + self.error) / cosines[cone], directions[cone], size + 1))
        alive = alive[undecided]
        self.stuck = bool((sines[alive] < NARROWEST).any())
        children = _halves(cones[alive], d)
        while 0 < (len(children) + len(waiting)) * (n + 20) < FEW:
            children = _halves(children, d)
        self.open = np.concatenate([waiting, children])
        self._report()
        return 150 + len(cones) * (n * 0.014 + d * 0.1) + self.open.size * 0.001

    def _report(self) -> None:
        """Now and then, pass on the lower bound: the total scatter less the most that a split can save."""
        self.steps += 1
        if self.steps % 16 == 0:
            most = max([self.open[:, -1].max(initial=self.best), *(split[0] for split in self.splits)])
            error = self.Y.size * EPS + 1e-12
            scatter = float(((self.Y - self.Y.mean(axis=0)) ** 2).sum()) * (1 - error)
            self.problem.raise_floor(scatter - (most + self.error) ** 2 * (1 + error))

    def may_be_best(self, inside: Mask) -> bool:
        """Whether this split's |v| can reach the best. Each coordinate of v is a projection, with its error."""
        size, (n, d) = int(inside.sum()), self.Y.shape
        quanta = (self.Y / self.quantum).astype(np.int64)
        total = (inside @ quanta - quanta.sum(axis=0) / n * size) * self.quantum
        return float(np.linalg.norm(total)) * self.factors[size - 1] + d * self.error >= self.best


def _halves(cones: Floats, d: int) -> Floats:
    """Each cone cut across its widest side. The halves overlap by more than the rounding of their centres."""
    rows, axes = np.arange(0, 2 * len(cones), 2), cones[:, d:-1].argmax(axis=1)
    halves = np.repeat(cones, 2, axis=0)
    width = halves[rows, d + axes] / 2
    for side, sign in enumerate((-1, 1)):
        halves[rows + side, axes] += sign * width
        halves[rows + side, d + axes] = width + 2 * EPS
    return halves
