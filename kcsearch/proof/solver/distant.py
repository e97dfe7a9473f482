"""Groups of points so far apart that floats blur each of them: bring them closer, then generate columns.

A cluster that spans a gap g along an axis costs at least g²/2. Once that is above a known cost, the gap can be narrowed
to just that width: no optimal partition spans it before or after, and the others keep their costs.
"""

from math import isqrt

import numpy as np

from kcsearch.arrays import Integers
from kcsearch.proof.solver import columns, guess
from kcsearch.proof.solver.problem import Problem, Steps

FAR = 1000  # times the width of a gap that no optimal cluster spans


def prove(problem: Problem) -> Steps:
    yield guess.restart(problem)
    width = isqrt(int(2 * problem.ranking[0][0])) + 2
    if problem.extent < FAR * width:
        return (yield from columns.prove(problem))
    near = Problem(np.stack([_narrowed(column, width) for column in problem.X.T], axis=1), problem.k)
    yield near.offer(problem.ranking[0][1]) + 0.2 * problem.X.size
    steps, offered = (prove if near.extent * 2 < problem.extent else columns.prove)(near), None
    while True:
        try:
            yield next(steps)
        except StopIteration as stop:
            yield sum(problem.offer(labels) for _, labels in near.ranking)
            return bool(stop.value)
        problem.lower_bound = max(problem.lower_bound, near.lower_bound)
        if offered is not near.ranking[0]:
            offered = near.ranking[0]
            yield problem.offer(offered[1])


def _narrowed(column: Integers, width: int) -> Integers:
    values, inverse = np.unique(column, return_inverse=True)
    return np.cumsum(np.minimum(np.diff(values, prepend=values[0]), width))[inverse]
