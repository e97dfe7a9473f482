"""One round of the optimizer: limited-memory BFGS on the Lagrangian, and then new multipliers."""

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.kernels.jit import fast, flag, index, step
from kcsearch.space.optimizer.lagrangian import evaluate
from kcsearch.space.optimizer.problem import Multipliers, Problem, Workspace

MEMORY = 6  # steps from which the curvature is estimated
SUFFICIENT = 1e-4  # a step is taken if it gains this share of what the gradient promised
BACKTRACK = 0.3  # otherwise it is shortened by this factor
LEAST_CURVATURE = 1e-20


@step
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@step
def _add(out: Floats, factor: float, values: Floats) -> None:
    for i in range(len(out)):
        out[i] += factor * values[i]


@step
def _newton_step(way: Floats, moves: Floats, turns: Floats, numbers: Floats, known: int, scale: float) -> None:
    """Multiply `way` by the estimate of the inverse Hessian, with the two-loop recursion.

    `moves` and `turns` are the latest changes of the variables and of the gradient. The first row of `numbers` holds
    the inverses of their products, and the second is scratch.
    """
    oldest = max(known - MEMORY, 0)
    for age in range(known - 1, oldest - 1, -1):
        slot = age % MEMORY
        numbers[1, slot] = numbers[0, slot] * _dot(moves[slot], way)
        _add(way, -numbers[1, slot], turns[slot])
    for i in range(len(way)):
        way[i] *= scale
    for age in range(oldest, known):
        slot = age % MEMORY
        _add(way, numbers[1, slot] - numbers[0, slot] * _dot(turns[slot], way), moves[slot])


@fast
def descend(
    problem: Problem,
    multipliers: Multipliers,
    work: Workspace,
    variables: Floats,
    penalty: float,
    steps: int,
    tolerance: float,
) -> int:
    """Improve `variables` in place until a step gains less than `tolerance`. Returns the number of evaluations."""
    size = len(variables)
    vectors = np.zeros((2 * MEMORY + 4, size))
    moves = vectors[:MEMORY]
    turns = vectors[MEMORY : 2 * MEMORY]
    gradient = vectors[-1]
    tried = vectors[-2]
    tried_gradient = vectors[-3]
    way = vectors[-4]
    numbers = np.zeros((2, MEMORY))
    value = np.inf
    length = promised = 0.0
    scale = 0.1 / penalty
    known = count = index(0)
    is_last = flag(False)
    while True:
        # The evaluation is inlined, so it has one call, which also serves the update of the multipliers.
        for i in range(size):
            tried[i] = variables[i] if is_last else variables[i] - length * way[i]
        tried_value = evaluate(problem, multipliers, work, tried, tried_gradient, penalty, is_last)
        count += 1
        if is_last:
            return count
        is_last = count >= steps - 1
        if not tried_value <= value - SUFFICIENT * length * promised:
            length *= BACKTRACK
            continue
        slot = known % MEMORY
        for i in range(size):
            moves[slot, i] = tried[i] - variables[i]
            turns[slot, i] = tried_gradient[i] - gradient[i]
            variables[i] = tried[i]
            gradient[i] = way[i] = tried_gradient[i]
        if length:
            curvature = _dot(moves[slot], turns[slot])
            if curvature > LEAST_CURVATURE:
                numbers[0, slot] = 1 / curvature
                scale = curvature / _dot(turns[slot], turns[slot])
            else:
                numbers[0, slot] = 0.0
                scale *= 2
            known += 1
        is_last |= known > MEMORY and value - tried_value < tolerance
        value = tried_value
        length = 1.0
        _newton_step(way, moves, turns, numbers, known, scale)
        promised = _dot(way, gradient)
