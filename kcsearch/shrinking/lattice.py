"""Smaller integers for the same points, by a small evolutionary search.

Each generation makes many mutants of a population in bulk: they are nudged, turned, scaled down and rounded. The sieve
drops most. The simplest of the rest get a proof, and those that are next in line are the new population.
"""

import numpy as np
from numpy.typing import NDArray

from kcsearch.arrays import FLOAT_BITS, Floats, Integers, Labels, magnitude
from kcsearch.case import Case
from kcsearch.rounding import divided
from kcsearch.shrinking.shrinker import Shrinker, centred
from kcsearch.shrinking.sieve import Sieve

MOST_POINTS = 200  # beyond, too few mutants fit in a generation for any to be valid
GENERATION_SIZE = 600_000  # coordinates of pairs of points in all its mutants
FEWEST_MUTANTS = 8
MOST_MUTANTS = 1500
SURVIVORS = 60
PROOFS_A_GENERATION = 6
PATIENCE = 25  # generations without a simpler case
MOST_GENERATIONS = 300
WIDEST_BITS = FLOAT_BITS - 3  # of the first population, so that a mutant's coordinates are still whole floats

STEPS_A_MUTANT = 3
# How often each kind of mutation happens.
STEP_CHANCE = 0.45
INWARD_CHANCE = 0.2  # of a step: towards the origin, and not at random
MOVER_CHANCES = 0.6, 0.2, 0.2  # a point with its heap, a cluster, or all that lie beyond a point
TURN_CHANCE = 0.15
SCALE_CHANCE = 0.4
SPREAD_CHANCE = 0.5


def lower_integers(shrinker: Shrinker, effort: float) -> Case:
    """The shrinker's best case, with its coordinates as small as it can make them. `effort` scales the work."""
    steps = _sides(shrinker.best)
    steps = steps - steps[:, :1]
    steps //= np.gcd.reduce(steps, axis=None) or 1
    shrinker.offer(steps[0], steps[1], shrinker.best.labels_before)
    case = shrinker.best
    if not 2 <= case.n <= MOST_POINTS:
        return case

    sides = _sides(case)
    excess_bits = max(magnitude(sides).bit_length() - WIDEST_BITS, 0)
    population = divided(sides, 1 << excess_bits)[None]
    sieve = Sieve(shrinker, population[0])
    count = FEWEST_MUTANTS + int(effort * min(MOST_MUTANTS, GENERATION_SIZE // (case.n**2 * case.d)))
    stale = 0
    for _ in range(MOST_GENERATIONS):
        shrinker.report()
        parents = population[shrinker.random.integers(len(population), size=count)]
        mutants = sieve.passing(_mutants(parents, case.labels_before, shrinker.random))
        ranked = _simplest_first(np.concatenate([population, mutants]))
        best = shrinker.best
        refuted = _offer_simplest(shrinker, sieve, ranked, case.labels_before)
        stale = stale + 1 if shrinker.best is best else 0
        if stale > effort * PATIENCE:
            break
        if refuted < len(ranked):
            population = ranked[refuted : refuted + SURVIVORS]
    return shrinker.best


def _offer_simplest(shrinker: Shrinker, sieve: Sieve, ranked: Floats, hint: Labels) -> int:
    """Offer some pairs that are simpler than the best case. Returns how many still are: those count as false."""
    best = np.stack([shrinker.best.before, shrinker.best.after]).clip(-(2**60), 2**60).astype(float)
    simpler = int((_sizes(ranked) < _sizes(best[None])).sum())
    if simpler == 0:
        return 0
    # The simplest first, then ever more cautious ones: the sieve knows only some rivals, and not every hypothesis.
    for rank in np.unique(np.geomspace(1, simpler, PROOFS_A_GENERATION).round().astype(int) - 1):
        before, after = ranked[rank].astype(np.int64)
        if shrinker.offer(before, after, hint):
            return rank
        sieve.learn(ranked[rank])
    return simpler


def _sides(case: Case) -> Integers:
    return centred(np.stack([case.before, case.after]))


def _sizes(pairs: Floats) -> Floats:
    """In the order of `complexity`: the largest coordinate, and then their mean as a fraction below 1."""
    sizes = np.abs(pairs).reshape(len(pairs), -1)
    largest = sizes.max(axis=1)
    return largest + sizes.mean(axis=1) / (largest + 1)


def _simplest_first(pairs: Floats) -> Floats:
    """The distinct pairs, in order. A hash that is too small to change the order tells them apart."""
    flat = pairs.reshape(len(pairs), -1)
    hashes = flat @ np.sqrt(np.arange(2, flat.shape[1] + 2)) % 1
    _, order = np.unique(_sizes(pairs) + 1e-7 * hashes, return_index=True)
    return pairs[order]


def _mutants(parents: Floats, labels: Labels, random: np.random.Generator) -> Floats:
    """(m, 2, n, d): each parent after a few random changes, of any size from 1 to its own."""
    m, _, _, d = parents.shape
    largest = np.abs(parents).max(axis=(1, 2, 3), keepdims=True) + 1
    X = parents.copy()
    for _ in range(STEPS_A_MUTANT):
        X += _some(STEP_CHANCE, m, random) * _steps(X, labels, largest, random)
    if d > 1:
        is_turned = _some(TURN_CHANCE, m, random).ravel()
        rotations, _ = np.linalg.qr(random.normal(size=(is_turned.sum(), 2, d, d)))
        X[is_turned] = X[is_turned] @ rotations
    factors = largest ** -(random.random((m, 1, 1, 1)) ** 3)  # mostly close to 1
    scaled = X * np.where(_some(SCALE_CHANCE, m, random), factors, 1)
    rounded = np.floor(scaled + 0.999 * random.random((m, 1, 1, d)))  # up or down, but a whole number stays
    return centred(np.where(_some(SPREAD_CHANCE, m, random), _spread(rounded, X), rounded))


def _steps(X: Floats, labels: Labels, largest: Floats, random: np.random.Generator) -> Floats:
    """For each pair, one step of a group of points around a random pivot, on one side or on both."""
    m, _, n, d = X.shape
    pairs = np.arange(m)
    pivots = random.integers(n, size=m)
    at_pivot = X[pairs, :, pivots][:, :, None]

    reach = n ** random.uniform(-1, 1, (m, 1))
    in_heap = np.abs(X - at_pivot).max(axis=(1, 3)) < reach
    in_cluster = labels == labels[pivots, None]
    along = X[pairs, 0, :, random.integers(d, size=m)] * random.choice([-1, 1], (m, 1))
    is_beyond = along >= along[pairs, pivots, None]
    movers = np.stack([in_heap, in_cluster, is_beyond])[random.choice(3, m, p=MOVER_CHANCES), pairs]

    sides = np.array([[1, 0], [0, 1], [1, 1], [1, 1]])[random.integers(4, size=m)]
    at_random = random.normal(size=(m, 1, 1, d)) * largest ** (random.random((m, 1, 1, 1)) ** 2)
    inward = -at_pivot * random.random((m, 1, 1, 1))
    step = np.rint(np.where(_some(INWARD_CHANCE, m, random), inward, at_random))
    return sides[:, :, None, None] * movers[:, None, :, None] * step


def _some(chance: float, m: int, random: np.random.Generator) -> NDArray[np.bool]:
    return random.random((m, 1, 1, 1)) < chance


def _spread(rounded: Floats, X: Floats) -> Floats:
    """`rounded`, with the points that rounding merged a unit apart again on each axis, in the order they have in X."""
    order = np.argsort(X, axis=2)
    old_steps = np.diff(np.take_along_axis(X, order, 2), axis=2, prepend=0)
    new_steps = np.diff(np.take_along_axis(rounded, order, 2), axis=2, prepend=0)
    steps = np.maximum(new_steps, np.minimum(np.rint(old_steps), 1))
    result = np.empty_like(X)
    np.put_along_axis(result, order, steps.cumsum(axis=2), 2)
    return result
