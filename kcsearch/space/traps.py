"""Moves a few sites until Lloyd's algorithm, from any usual start, misses their optimum by as much as possible."""

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.kmeans import SAME_COST, kmeans
from kcsearch.space.layout import Effort

STEPS = 250
# Restarts. A lucky sample of starts must not pass for a trap, so a gain is measured again on more.
SCREENING = 48
CONFIRMING = 256
THOROUGH = 2048  # for a final score: an optimum that none reaches is missed by 100 restarts nine times in ten


def hardness(X: Floats, weights: Labels, k: int, restarts: int, effort: Effort, seed: int = 0) -> float:
    """Minus the hit rate or, if no restart hits, the share by which the best of them misses."""
    best = kmeans(X, k, restarts // 2, seed, weights=weights, init="random").cost + 1e-300
    costs = kmeans(X, k, restarts, seed, weights=weights, algorithm="lloyd").costs
    effort.candidates += 1
    effort.work += 60 + X.size * k * restarts / 50
    hits = np.mean(costs <= min(best, float(costs.min())) * (1 + SAME_COST))
    return -float(hits) if hits else float(costs.min() / best - 1)


def harden(X: Floats, weights: Labels, k: int, rng: np.random.Generator, effort: Effort) -> Floats:
    """The sites after a random climb of their `hardness`, in which each step shakes about half of them."""
    best = -np.inf
    for step in range(STEPS):
        shake = rng.normal(size=X.shape) * (rng.random((len(X), 1)) < 0.5)
        tried = X + shake * X.std() * 10 ** rng.uniform(-1.5, 0)
        if hardness(tried, weights, k, SCREENING, effort, step) < best:
            continue
        score = hardness(tried, weights, k, CONFIRMING, effort, STEPS + step)
        if score >= best:
            X = tried
            best = score
    return X
