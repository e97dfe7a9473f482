"""Contractions in whole numbers, written as a user's own geometry and transform would be.

Theorems 7 and 8 ask that a cluster go through one linear map, and Theorem 4 needs the order kept. The engine's own
contractions are rounded, so they only come close to that. These meet it exactly.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.kmeans import local_optima
from kcsearch.partitions import means
from kcsearch.space.layout import Ask, Layout

UNIT = 1000  # every coordinate before is a multiple, so a matrix of thousandths gives whole numbers
RADIUS = 200  # of the cloud, in units
FARTHEST = 10 * RADIUS
RESTARTS = 16


@dataclass(frozen=True)
class WholePoints:
    """A cloud, and k − 1 points that are each only just far enough from it to be worth a centre."""

    def sample(self, n: int, d: int, k: int, ask: Ask, rng: np.random.Generator) -> Layout:
        points = rng.integers(-RADIUS, RADIUS, (n - k + 1, d)).astype(float)
        for clusters in range(2, k + 1):
            direction = rng.normal(size=d)
            points = _with_lone_point(points, direction / np.linalg.norm(direction), clusters)
        return Layout(UNIT * points, np.ones(n, np.int64))


@dataclass(frozen=True)
class Contraction:
    """Contracts each cluster, and then moves the clusters apart no more than a Γ-transform needs.

    Parameters
    ----------
    reshape
        Takes a cluster's offsets from its centre in units, a least factor and a random generator. It gives the new
        offsets, as whole numbers.
    """

    reshape: Callable[[Floats, float, np.random.Generator], Floats]

    def move(self, points: Floats, labels: Labels, ask: Ask, rng: np.random.Generator) -> Floats:
        centres = np.rint(means(points, labels) / UNIT)
        least_factor = ask("least_factor", 0.05, 0.99)
        after = points.copy()
        for cluster, centre in enumerate(centres):
            offsets = points[labels == cluster] / UNIT - centre
            after[labels == cluster] = UNIT * centre + self.reshape(offsets, least_factor, rng)
        return after + _least_push(points, after, centres[labels]) * centres[labels]


def by_one_factor(offsets: Floats, least_factor: float, rng: np.random.Generator) -> Floats:
    """The same contraction in every direction."""
    return offsets * np.rint(UNIT * rng.uniform(least_factor, 1))


def along_axes(offsets: Floats, least_factor: float, rng: np.random.Generator) -> Floats:
    """A factor for each of some random orthogonal axes."""
    d = offsets.shape[1]
    axes, _ = np.linalg.qr(rng.normal(size=(d, d)))
    matrix = axes * rng.uniform(least_factor, 1, d) @ axes.T
    return offsets @ np.rint((UNIT - d) * matrix)  # rounding adds at most d/2 to the largest factor


def step_by_step(offsets: Floats, least_factor: float, rng: np.random.Generator) -> Floats:
    """On a line: a factor for each step from one point to the next, so that their order stays."""
    order = offsets[:, 0].argsort()
    steps = np.diff(offsets[order, 0], prepend=0) * np.rint(UNIT * rng.uniform(least_factor, 1, len(order)))
    result = np.empty_like(offsets)
    result[order, 0] = steps.cumsum()
    return result


def _with_lone_point(points: Floats, direction: Floats, k: int) -> Floats:
    """The points and one more, at about the least distance at which k-means leaves that one by itself."""

    def at(distance: int) -> Floats:
        return np.vstack([points, np.rint(distance * direction)])

    def is_alone(distance: int) -> bool:
        _, partitions = local_optima(at(distance), k, RESTARTS)
        return partitions[0, -1] not in partitions[0, :-1]

    return at(bisect_left(range(FARTHEST), True, key=is_alone) + 1)


def _least_push(before: Floats, after: Floats, directions: Floats) -> float:
    """The least whole t ≥ 0 from which `after` + t·`directions` has no two clusters closer than they were."""
    old = before[:, None] - before
    new = after[:, None] - after
    away = directions[:, None] - directions
    # Each pair needs a·t² + 2b·t + c ≥ 0.
    a = (away**2).sum(axis=2)
    b = (away * new).sum(axis=2)
    c = (new**2 - old**2).sum(axis=2)
    discriminants = b * b - a * c
    binds = (a > 0) & (discriminants > 0)
    roots = (np.sqrt(discriminants[binds]) - b[binds]) / a[binds]
    return float(np.ceil(roots.max(initial=0)))
