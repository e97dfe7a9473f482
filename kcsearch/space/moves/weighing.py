"""The best whole weights for a plant: solve for real ones, round the light sites, solve again, and round the rest."""

import math

import numpy as np

from kcsearch.space.layout import Effort
from kcsearch.space.moves.plant import Plant
from kcsearch.space.moves.programme import Programme

LIGHT = 8  # points; rounding a lighter site changes so much that the others have to adapt
THINNEST = 1e-5  # margin, when any violation at all is wanted
SAFE_MARGINS = (8e-4, 5e-3)  # the range from which a margin is drawn that is meant to survive rounding and snapping
AMPLE_MARGIN = 0.008
SLACK = 0.02  # points; the error of a solution that is meant to be whole


def most_moved(plant: Plant, least: int, strengthens: bool, rng: np.random.Generator, effort: Effort) -> Plant | None:
    """The plant, changed to move as many of its points as it can; None unless that is at least `least`.

    If it `strengthens`, its margin then becomes as wide as it can be, and otherwise just ample.
    """
    margin = float(np.exp(rng.uniform(*np.log(SAFE_MARGINS))))
    programme = Programme(plant, margin, keep_rival=True, effort=effort)
    if not strengthens:
        programme.enough_margin = AMPLE_MARGIN

    def reaches() -> bool:
        return programme.optimize("kept") and plant.n - programme.kept >= least - SLACK

    if not reaches():
        return None
    if _round_light(programme, rng) and not reaches():
        return None
    programme.kept = math.ceil(programme.kept - SLACK)
    return _finish(programme, plant)


def fewest(plant: Plant, n: int, most: int, rng: np.random.Generator, effort: Effort) -> Plant | None:
    """The plant as a violation of n points, or else of as few more as it can; None if that is over `most`."""
    programme = Programme(plant, THINNEST, keep_rival=False, effort=effort)
    if not programme.optimize("size") or programme.size > most + SLACK:
        return None
    size = max(n, math.ceil(programme.size - SLACK))
    programme.weights *= size / programme.size
    programme.size = size
    if not programme.optimize("margin"):
        return None
    _round_light(programme, rng)
    return _finish(programme, plant)


def _round_light(programme: Programme, rng: np.random.Generator) -> bool:
    """Round each light weight up or down, the nearer more likely, and hold it. Returns whether that changed any."""
    weights = programme.weights
    light = weights < LIGHT
    light[weights.argmax()] = False  # one site must take up the difference
    rounded = np.floor(weights + rng.uniform(SLACK, 1 - SLACK, len(weights)))
    programme.weights = np.where(light, rounded, weights)
    programme.held = light
    return bool((abs(programme.weights - weights) > SLACK).any())


def _finish(programme: Programme, plant: Plant) -> Plant | None:
    """Widen the margin, round the other weights, and widen it again."""
    if not programme.optimize("margin"):
        return None
    # Rounding the running sum, piece by piece, keeps the total, and keeps each piece within a point of its weight.
    order = np.lexsort([plant.rival, plant.labels])
    programme.weights[order] = np.diff(np.rint(np.cumsum(programme.weights[order])), prepend=0)
    if programme.weights.min() < 1 or programme.weights.sum() != programme.size:
        return None
    programme.held[:] = True
    programme.kept = programme.size  # the weights now settle it
    return programme.plant() if programme.optimize("margin") else None
