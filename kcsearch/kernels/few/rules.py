"""What the kernels for few points share: when a point moves, and what is kept of a restart.

Their weights are multiples of the lightest, so a cluster that weighs less than a member plus a half holds no other.
"""

from typing import Any, NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import flag, step
from kcsearch.kernels.simd import load_wide, where

STAY = 1 - 1e-5  # a point stays unless it gains this share, a hundred times the rounding of float32
MOST_SWEEPS = 200  # ends a cycle that rounding causes all the same
LARGEST_SCALE = 1e150  # its square is finite


class Weights(NamedTuple):
    """A kernel is compiled once with weights and once without, so a test of `given` costs nothing."""

    values: Floats
    given: bool


@step
def move_factors(mass: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """What points pay to join a cluster, and to leave it (negative), for each unit of mass·|point − mean|²."""
    joining = weights / (mass + weights)
    leaving = weights * STAY / (weights - mass)
    return joining, where(mass < weights + 0.5, 0, leaving)


@step
def keep(results: Labels, restart: int, cost: float, labels: np.ndarray, least: float) -> float:
    """Copies a restart's labels to its row of `results`. A lone row takes the cheapest. Returns the least cost."""
    every = len(results) > 1
    if every or cost < least:
        row = restart if every else 0
        for i in range(results.shape[1]):
            results[row, i] = labels[i]
    return min(cost, least)


@step
def fill_weights(given: Floats | None, out: Floats) -> bool:
    """Copies the weights, if there are any, to a float32 array, and pads it with ones. Returns whether there are."""
    if given is None:
        return flag(False)
    for i in range(len(out)):
        out[i] = given[i] if i < len(given) else 1
    return flag(True)


@step
def weight_at(weights: Weights, i: int) -> Any:
    """The weight of point i, in float32."""
    return weights.values[i] if weights.given else np.float32(1)


@step
def weigh(row: Floats, weights: Weights, part: int) -> Floats:
    """The entries of 32 points, each times its weight."""
    return row * load_wide(weights.values, part) if weights.given else row
