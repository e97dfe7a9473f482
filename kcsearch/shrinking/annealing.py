"""The same violation on a coarse grid, by simulated annealing.

The evolutionary search in `lattice` holds only pairs that seem to violate, and on a coarse grid those lie far apart.
The chains here also cross the false pairs between them, and pay for how far they miss.
"""

import numpy as np

from kcsearch.arrays import Floats, magnitude
from kcsearch.rounding import divided
from kcsearch.shrinking.shrinker import Shrinker, centred
from kcsearch.shrinking.sieve import Sieve

CHAINS = 64
STEPS = 10_000
STEPS_A_ROUND = 400  # then the sieve learns the rivals of the best chain, and the better half replaces the worse
HOTTEST = 1.0  # the temperatures are costs, in squared units of the grid
COLDEST = 0.05
MOST_REFUSALS = 30  # of pairs that seemed to violate: the chains cannot see every hypothesis
SIDES = np.array([[1, 0], [0, 1], [1, 1]])  # on which a step may move a point


def anneal(shrinker: Shrinker, largest: int, effort: float) -> bool:
    """Look for the two optima of the shrinker's best case, a violation, among points with small coordinates.

    Parameters
    ----------
    shrinker
        It is offered what is found.
    largest
        The greatest size of a coordinate.
    effort
        Scales the work.

    Returns
    -------
    bool
        Whether the shrinker took a pair. Another call tries other chains.
    """
    case = shrinker.best
    random = shrinker.random
    sides = centred(np.stack([case.before, case.after]))
    start = divided(sides, magnitude(sides)) * largest
    sieve = Sieve(shrinker, start)
    chains = np.rint(start + random.uniform(-0.5, 0.5, (CHAINS, *start.shape))).clip(-largest, largest)
    misses = sieve.misses(chains)
    refusals = 0
    for step, temperature in enumerate(np.geomspace(HOTTEST, COLDEST, int(effort * STEPS)), 1):
        moved = _moved(chains, random).clip(-largest, largest)
        new_misses = sieve.misses(moved)
        is_taken = new_misses < misses + random.exponential(temperature, CHAINS)  # Metropolis's rule
        chains[is_taken] = moved[is_taken]
        misses[is_taken] = new_misses[is_taken]

        best = chains[misses.argmin()]
        if misses.min() == 0:
            before, after = best.astype(np.int64)
            if shrinker.offer(before, after, case.labels_before):
                return True
            refusals += 1
            if refusals > MOST_REFUSALS:
                break
        if misses.min() == 0 or step % STEPS_A_ROUND == 0:
            shrinker.report()
            sieve.learn(best)
            better_half = misses.argsort(kind="stable")[: CHAINS // 2]
            chains = np.repeat(chains[better_half], 2, axis=0)
            misses = sieve.misses(chains)
    return False


def _moved(chains: Floats, random: np.random.Generator) -> Floats:
    """Each of the pairs (m, 2, n, d), with one point moved to a neighbour on the grid."""
    m, _, n, d = chains.shape
    points = random.integers(n, size=m)
    sides = SIDES[random.integers(len(SIDES), size=m)]
    steps = random.integers(-1, 2, (m, 1, d))
    moved = chains.copy()
    moved[np.arange(m), :, points] += sides[:, :, None] * steps
    return moved
