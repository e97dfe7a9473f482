"""Groups of points so far apart that floats cannot resolve each of them: bring them closer, then generate columns.

A cluster that spans a gap g along an axis costs at least g²/2. Once that is above a known cost, the gap can be narrowed
to just that width: no optimal partition spans it before or after, and the others keep their costs.
"""

import copy
from math import isqrt

import numpy as np

from kcsearch.arrays import Integers, integers
from kcsearch.proof.solver import heuristics
from kcsearch.proof.solver.column_generation import tree
from kcsearch.proof.solver.problem import Problem, Steps
from kcsearch.proof.solver.turns import prove_equivalent

FAR = 1000  # times the width of a gap that no optimal cluster spans


def prove(problem: Problem) -> Steps:
    """Narrow the gaps for as long as that halves the extent, and then search the tree."""
    yield heuristics.restart(problem)
    width = isqrt(int(2 * problem.incumbent.threshold)) + 2
    if problem.extent < FAR * width:
        return (yield from tree.prove(problem))
    rows, _, inverse = problem.distinct
    near = Problem(narrowed(problem.shifted(rows), width)[inverse], problem.k, problem.weights)
    near.incumbent = copy.copy(problem.incumbent)
    near.incumbent.ranking = []
    yield near.update(problem.incumbent.labels) + 0.2 * problem.X.size
    return (yield from prove_equivalent(problem, near, prove if 2 * near.extent < problem.extent else tree.prove))


def narrowed(X: Integers, width: int) -> Integers:
    """The points, with every gap between the values on an axis cut down to at most `width`."""
    columns = []
    for column in X.T:
        values, inverse = np.unique(column, return_inverse=True)
        gaps = np.diff(values, prepend=values[0])
        columns.append(integers(np.cumsum(np.minimum(gaps, width)))[inverse])
    return np.stack(columns, axis=1)
