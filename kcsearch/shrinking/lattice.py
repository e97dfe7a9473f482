"""Smaller integers for the same points: a population is turned, scaled down, rounded and nudged in bulk."""

import numpy as np
from numpy.typing import NDArray

from kcsearch.arrays import Floats, Labels
from kcsearch.case import Case
from kcsearch.rounding import divided
from kcsearch.shrinking.state import Pairs, Shrinker, centred, has_twins, rivals

MOST_POINTS = 200  # beyond, too few mutants fit in a generation for any to be valid
GENERATION = 600_000  # coordinates of pairs in all its mutants
MOST_MUTANTS = 1500
SURVIVORS = 60
PATIENCE = 25  # generations without a simpler case
MOST_GENERATIONS = 300


def lower_integers(shrinker: Shrinker, effort: float) -> None:
    case, random = shrinker.best, shrinker.random
    sides = centred(np.stack([case.before, case.after]))
    steps = sides - sides[:, :1]
    steps //= np.gcd.reduce(steps, axis=None) or 1
    shrinker.offer(steps[0], steps[1], case.labels_before)
    if case.n > MOST_POINTS or case.n < 2:
        return
    case = shrinker.best
    sides = centred(np.stack([case.before, case.after]))
    population = divided(sides, 1 << max(int(abs(sides).max()).bit_length() - 50, 0))[None]
    sieve, stale = Sieve(case, population[0], random), 0
    count = int(effort * min(MOST_MUTANTS, GENERATION // (case.n**2 * case.d))) + 8
    for _ in range(MOST_GENERATIONS):
        mutants = _mutants(population[random.integers(len(population), size=count)], case.labels_before, random)
        found = np.concatenate([population, sieve.passing(mutants)])
        sizes, order = np.unique(_sizes(found) + _tiebreak(found), return_index=True)
        held = np.stack([shrinker.best.before, shrinker.best.after]).clip(-(2**60), 2**60)
        (best,) = _sizes(held[None].astype(float))
        simpler, stale = int(np.searchsorted(sizes, best)), stale + 1
        # The simplest first, then ever more cautious ones: the sieve knows only some rivals, and nothing of `keep`.
        for rank in np.unique(np.geomspace(1, simpler, 6).round().astype(int) - 1) if simpler else []:
            before, after = found[order[rank]].astype(np.int64)
            if shrinker.offer(before, after, case.labels_before):
                simpler, stale = rank, 0
                break
            sieve.learn(found[order[rank]])
        if stale > effort * PATIENCE:
            return
        if simpler < len(order):
            population = found[order[simpler : simpler + SURVIVORS]]


class Sieve:
    """A quick test in floats that a pair may have the verdict of a case."""

    def __init__(self, case: Case, sides: Floats, random: np.random.Generator) -> None:
        self.case, self.random, self.pairs = case, random, Pairs(np.ones(case.n))
        self.own = self.pairs.coefficients(case.labels_before)
        self.leads = np.zeros((0, len(self.own)))  # of Γ over each known rival
        self.drop = self.own - self.pairs.coefficients(case.labels_after)
        self.twins = has_twins(case.before) or has_twins(case.after)
        self.learn(sides)

    def learn(self, sides: Floats) -> None:
        if self.case.verdict in ("violation", "consistent") and 1 < self.case.k < self.case.n:
            for X in sides:
                found = rivals(X, self.case.labels_before, self.pairs.weights, self.random)
                self.leads = np.unique(np.vstack([self.leads, self.pairs.coefficients(found) - self.own]), axis=0)

    def passing(self, mutants: Floats) -> Floats:
        squares = self.pairs.squares(mutants)
        good = (squares > 0).all(axis=(1, 2)) | self.twins
        if self.case.verdict in ("violation", "consistent"):
            growth = (squares[:, 1] - squares[:, 0]) * np.where(self.own > 0, 1, -1)
            good &= (growth <= 0).all(axis=1)
        mutants, squares = mutants[good], squares[good]
        clear = 1e-9 * (squares @ self.own)  # of a tie
        good = (squares[:, 0] @ self.leads.T > clear[:, :1]).all(axis=1)
        if self.case.verdict == "violation":
            good &= squares[:, 1] @ self.drop > clear[:, 1]
        else:
            good &= (squares[:, 1] @ self.leads.T > clear[:, 1:]).all(axis=1)
        return mutants[good]


def _sizes(pairs: Floats) -> Floats:
    """In the order of `complexity`: the largest coordinate, then the sum, as a fraction below 1."""
    sizes = np.abs(pairs).reshape(len(pairs), -1)
    return sizes.max(axis=1) + sizes.mean(axis=1) / (sizes.max(axis=1) + 1)


def _tiebreak(pairs: Floats) -> Floats:
    """Too small to change the order, but different for different pairs."""
    flat = pairs.reshape(len(pairs), -1)
    return flat @ np.sqrt(np.arange(2, flat.shape[1] + 2)) % 1 * 1e-7


def _mutants(parents: Floats, labels: Labels, random: np.random.Generator) -> Floats:
    """(m, 2, n, d): each parent after a few random moves, of any size from 1 to its own."""
    m, _, n, d = parents.shape
    X, largest = parents.copy(), np.abs(parents).max(axis=(1, 2, 3), keepdims=True) + 1

    def some(share: float) -> NDArray[np.bool]:
        return random.random((m, 1, 1, 1)) < share

    for _ in range(3):  # a point or heap, a cluster, or all beyond a point take a step, on one side or both
        pivots, rows = random.integers(n, size=m), np.arange(m)
        axes = random.integers(d, size=m)
        along = X[rows, 0, :, axes] * random.choice([-1, 1], (m, 1))
        reach = n ** random.uniform(-1, 1, (m, 1))
        near = np.abs(parents - parents[rows, :, pivots][:, :, None]).max(axis=(1, 3)) < reach
        groups = [near, labels == labels[pivots, None], along >= along[rows, pivots, None]]
        movers = np.stack(groups)[random.choice(3, m, p=[0.6, 0.2, 0.2]), rows, None, :, None]
        sides = np.array([[1, 0], [0, 1], [1, 1], [1, 1]])[random.integers(4, size=m), :, None, None]
        step = np.rint(random.normal(size=(m, 1, 1, d)) * largest ** (random.random((m, 1, 1, 1)) ** 2))
        inward = np.rint(-X[rows, :, pivots][:, :, None] * random.random((m, 1, 1, 1)))
        X += some(0.45) * movers * sides * np.where(some(0.2), inward, step)
    turned = some(0.15)[:, 0, 0, 0] & (d > 1)
    X[turned] = X[turned] @ np.linalg.qr(random.normal(size=(turned.sum(), 2, d, d)))[0]
    factors = np.where(some(0.4), largest ** -(random.random((m, 1, 1, 1)) ** 3), 1)
    scaled = np.floor(X * factors + random.random((m, 1, 1, d)) * 0.999)
    return centred(np.where(some(0.5), scaled, _spread(scaled, X)))


def _spread(scaled: Floats, X: Floats) -> Floats:
    """`scaled`, with the points that rounding merged a unit apart again on each axis, in the order they have in X."""
    order = np.argsort(X, axis=2)
    old, new = (np.diff(np.take_along_axis(Y, order, 2), axis=2, prepend=0) for Y in (X, scaled))
    result = np.empty_like(X)
    np.put_along_axis(result, order, np.maximum(new, np.minimum(np.rint(old), 1)).cumsum(axis=2), 2)
    return result
