"""Random problems, each family aimed at a kind of slip. None holds a stored failing input."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from kcsearch.arrays import Floats
from kcsearch.auditor.problem import Problem, squared_distances
from kcsearch.partitions import canonical, means

Family = Callable[[Generator], Problem]

NEAR, FAR = 2**14, 2**30  # shifts at which |x|² − 2x·c + |c|² loses small distances, in float32 and in float64
SMALL = -15  # a large step then falls below an absolute tolerance of 1e-4
DOMINOES = 40  # iterations that the slowest problem needs: under any usual limit, and over a careless one


def _seed(rng: Generator) -> int:
    return int(rng.integers(8))  # often 0, which `seed or ...` loses


def _ragged(rng: Generator, n: int, d: int) -> Floats:
    """Distinct points in [-10, 10] with hardly a tie, which float32 holds exactly even when shifted by NEAR."""
    return np.stack([rng.choice(2560, n, replace=False) / 128 - 10 for _ in range(d)], axis=1)


def settled(problem: Problem, centers: Floats) -> Problem:
    """The problem, started from the fixed point that Lloyd's algorithm reaches from `centers`."""
    labels = np.full(len(problem.X), -1)
    for _ in range(100):
        previous, labels = labels, canonical(squared_distances(problem.X, centers).argmin(axis=1))
        if (labels == previous).all():
            break
        centers = means(problem.X, labels, problem.weights)
    return replace(problem, k=len(centers), init=None, start=labels)


def _started(rng: Generator, problem: Problem) -> Problem:
    """From the target's own seeding, from some of the points, from anywhere, or from a fixed point."""
    X, k = problem.X, problem.k
    rows = X[rng.choice(len(X), k, replace=False)]
    match rng.integers(4):
        case 0:
            return problem
        case 1:
            return replace(problem, init=rows)
        case 2:
            return replace(problem, init=rows + np.round(rng.normal(size=rows.shape) * np.ptp(X) / 2))
    return settled(problem, rows)


def grid(rng: Generator) -> Problem:
    """A few small integers, rich in ties and duplicates."""
    X = rng.integers(-3, rng.choice([2, 7, 20]), (rng.integers(3, 10), rng.integers(1, 4))).astype(float)
    return _started(rng, Problem(X, int(rng.integers(2, min(len(X), 5))), _seed(rng)))


def scattered(rng: Generator) -> Problem:
    X = _ragged(rng, int(rng.integers(6, 25)), int(rng.integers(1, 5)))
    return _started(rng, Problem(X, int(rng.integers(2, 6)), _seed(rng)))


def emptying(rng: Generator) -> Problem:
    """Heaps of duplicates, from a start that leaves one or several clusters without a point."""
    k, d = int(rng.integers(2, 5)), int(rng.integers(1, 3))
    sites = rng.integers(0, 10, (k + rng.integers(2), d))
    X = rng.permutation(sites.repeat(rng.integers(1, 3, len(sites)), axis=0)).astype(float)
    init = rng.integers(-10, 20, (k, d)).astype(float)
    if rng.random() < 0.2:
        init[1] = init[0]
    return Problem(X, k, _seed(rng), init)


def extremes(rng: Generator) -> Problem:
    """One cluster, or as many as there are points."""
    X = _ragged(rng, int(rng.integers(2, 7)), int(rng.integers(1, 4)))
    return Problem(X, int(rng.choice([1, len(X), len(X)])), _seed(rng))


def outlier(rng: Generator) -> Problem:
    X = _ragged(rng, int(rng.integers(6, 14)), int(rng.integers(1, 3)))
    X[-1] = rng.choice([100, 10_000])
    return Problem(X, 3, _seed(rng), X[[0, 1, -1]])


def creeping(rng: Generator) -> Problem:
    """A start in one corner, from which the cost falls slowly while the centres still have far to go."""
    X = _ragged(rng, int(rng.integers(20, 60)), int(rng.choice([1, 2, 2, 8])))
    k = int(rng.integers(2, 5))
    return Problem(X, k, _seed(rng), X[np.argsort(X[:, 0])[:k]])


def dwarfed(rng: Generator) -> Problem:
    """A few points that still move, beside hundreds that are at rest."""
    X = _ragged(rng, 12, 1)
    return Problem(np.vstack([X, _ragged(rng, 300, 1) / 4 + 25]), 3, _seed(rng), np.r_[np.sort(X, axis=0)[:2], [[25]]])


def dominoes(rng: Generator) -> Problem:
    """A chain of pairs. A pair that loses its first point takes the next pair's, so an iteration moves one point.

    The chain winds along the edges of a cube (a Gray code), so that each step is large beside the spread of the points.
    """
    steps = np.arange(DOMINOES + 1)
    corners = 8.0 * ((steps ^ steps >> 1)[:, None] >> np.arange(6) & 1)
    heights = 3.0 * (steps[:-1] % 2)
    first, second = np.c_[corners[:-1], heights], np.c_[corners[1:], heights]
    trigger = np.r_[corners[0], 3]
    return Problem(
        np.vstack([trigger, first, second]), len(steps), _seed(rng), np.vstack([trigger, (first + second) / 2])
    )


def planted(rng: Generator) -> Problem:
    """Starts at unequal clusters that a target which ignores `init` will hardly find by itself."""
    sites = 8.0 * np.argwhere(np.ones((4, 4)))
    X = sites.repeat(rng.choice([2, 2, 10], len(sites)), axis=0)
    X += _ragged(rng, len(X), 2) / 4
    return settled(Problem(rng.permutation(X), len(sites), _seed(rng)), sites)


def crowded_problems(rng: Generator) -> list[Problem]:
    """Many local optima, so that two random draws give two results: in the seeding, or in refilling empty clusters."""
    problems = [Problem(_ragged(rng, 40, 3), 8, seed % 3) for seed in range(9)]
    return problems + [replace(problem, init=problem.X[:8] + 50) for problem in problems[:2]]


def singletons(rng: Generator) -> list[Problem]:
    return [Problem(_ragged(rng, n, 2), n) for n in (7, 12, 25)]


def wide(rng: Generator) -> Problem:
    X = _ragged(rng, int(rng.integers(8, 16)), int(rng.choice([5, 7, 9, 13, 17, 33])))
    return _started(rng, Problem(X, int(rng.integers(2, 4)), _seed(rng)))


def padded(rng: Generator) -> Problem:
    """The columns that matter come first, last or in between."""
    extra = int(rng.choice([2, 4, 8, 16, 32, 64, 128, 300]))
    left = int(rng.choice([0, extra, extra, int(rng.integers(extra))]))
    return replace(scattered(rng), padding=(left, extra - left))


def weighted(rng: Generator) -> Problem:
    problem = replace(scattered(rng), init=None, start=None)
    return _started(rng, replace(problem, weights=rng.choice([1, 1, 2, 3, 9], len(problem.X)) / rng.choice([1, 1, 4])))


def reordered(rng: Generator) -> Problem:
    """Rows sorted along a column, either way, as files often are."""
    problem = scattered(rng)
    rows = np.argsort(problem.X[:, 0])[:: rng.choice([-1, 1])]
    return replace(problem, X=problem.X[rows], start=None if problem.start is None else problem.start[rows])


def stranded(rng: Generator) -> Problem:
    """One centre starts beyond the points, so its cluster is empty."""
    X = _ragged(rng, 8, 2)
    return Problem(X, 3, _seed(rng), np.vstack([X[:2], [[40, 40]]]))


def varied(family: Family, **recipe: Any) -> Family:
    return lambda rng: replace(family(rng), **recipe)


def small_families(single: bool) -> list[tuple[Family, int]]:
    """Each with how many problems the default audit draws. Plain ones come first: their findings say the most."""
    plain = [(grid, 150), (scattered, 80), (emptying, 250), (extremes, 24), (outlier, 10), (creeping, 50)]
    plain += [(dwarfed, 4), (dominoes, 1), (planted, 4), (wide, 16), (reordered, 20), (padded, 32), (weighted, 50)]
    recipes: list[dict[str, Any]] = [{"shift": NEAR}, {"shift": -NEAR}, {"scale": SMALL}, {"scale": 20}, {"scale": 40}]
    recipes += [{"dtype": "float32"} | recipe for recipe in [{}, *recipes[:4]]]
    recipes += [{"fortran": True}, {"refit": True}] + [{"shift": FAR}] * (not single)
    bases = [(scattered, 12), (creeping, 4), (stranded, 1), (wide, 5), (padded, 1)]
    integers = varied(lambda rng: replace(grid(rng), init=None, start=None), dtype="int64")
    return [*plain, *((varied(base, **recipe), count) for recipe in recipes for base, count in bases), (integers, 6)]


def large_problems(rng: Generator) -> list[Problem]:
    """Smallest first, past the sizes at which code changes path, works in chunks, samples or overflows a type."""
    problems = []
    for k in (20, 70, 140, 300):
        sites = 10.0 * np.argwhere(np.ones((k // 10, 10)))
        problems.append(settled(Problem(np.vstack([sites - 1, sites + 1]), k), sites))
    for rows in (130, 300, 1100, 2300, 5300, 11_000, 35_000, 110_000):
        X = _ragged(rng, 7, 2)
        X[:5] /= 2  # most rows in one cluster, to overflow its count
        X[5:] += 15
        tiled = Problem(X, 2, _seed(rng), copies=rows // 7 | 1)
        problems += [settled(tiled, X[[0, -1]]), replace(tiled, init=X[:2], dtype="float32")]
        if rows < 20_000:  # the target's own restarts multiply the work
            problems += [replace(tiled, X=_ragged(rng, 7, 2)), replace(tiled, init=X[:2], weights=np.arange(1.0, 8))]
    return sorted(problems, key=lambda problem: problem.size)
