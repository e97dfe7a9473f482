"""Rounding of a fractional partition. It proposes centres to the heuristics, and proves nothing.

With many clusters, a fractional partition mixes several layouts in each of several places, and its average is none of
them. So the usage is sharpened step by step, and after each step rescaled until every point is covered about once
again. A cluster that gains usage thereby pushes out those that it overlaps, and draws in those that fit beside it.
"""

from collections.abc import Generator

import numpy as np
from scipy.sparse import csr_array

from kcsearch.arrays import Floats

# These are tuned on the benchmarks. No proof depends on them.
NOISE = 0.3  # the spread of the logarithm of the random factors that make one dive differ from the next
SHARPENING = 1.1  # the power to which a step raises the usage
STEPS = 60
RESCALINGS = 2  # in a step
UNCOVERED = 1e-3  # added to each coverage, so that a point that no cluster covers has a finite pull
VANISHED = 1e-30  # no usage falls below this, so that a cluster can come back


def dive(shares: csr_array, usage: Floats, k: int, random: np.random.Generator) -> Generator[float, None, Floats]:
    """A nearly whole usage, close to a fractional one.

    Parameters
    ----------
    shares
        (clusters, groups) the share of each group of points that each cluster holds.
    usage
        (clusters,) how much of each the fractional partition uses.
    k
        What the usage adds up to.
    random
        Breaks the ties between layouts.

    Yields
    ------
    float
        The work of each step.
    """
    sizes = np.maximum(shares.sum(axis=1), VANISHED)
    holders = shares.T
    usage = usage * random.lognormal(0, NOISE, len(usage))
    for _ in range(STEPS):
        usage = usage**SHARPENING + VANISHED
        for _ in range(RESCALINGS):
            usage *= np.exp(-(shares @ np.log(holders @ usage + UNCOVERED)) / sizes)
        usage *= k / usage.sum()
        yield 60 + 0.002 * RESCALINGS * shares.nnz
    return usage
