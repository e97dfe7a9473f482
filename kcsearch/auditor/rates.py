"""How often the target finds the optimum. A miss is no fault, but two patterns of misses are: see `choice_faults`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
from numpy.random import Generator

from kcsearch.arrays import Labels
from kcsearch.auditor.checks import Fault, cost_code
from kcsearch.auditor.probes import CLEARLY, MANY, Probes
from kcsearch.auditor.problem import Problem
from kcsearch.auditor.reference import every_start

POOL, TRIES = 5000, 20  # tiny sets to choose from, and the seeds that a printed test tries


@dataclass(frozen=True)
class Rate:
    hits: int
    runs: int

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%."""
        z, n, hits = NormalDist().inv_cdf(0.975), self.runs, self.hits
        half = z * (hits * (n - hits) / n + z * z / 4) ** 0.5
        return max(0, (hits + z * z / 2 - half) / (n + z * z)), min(1, (hits + z * z / 2 + half) / (n + z * z))


class Pool:
    """Sets of six points, sorted by what one start achieves on them and by how their local optima rank."""

    def __init__(self, rng: Generator) -> None:
        self.sets = rng.integers(0, 20, (POOL, 6, 2)).astype(float)
        costs, lengths, plus_plus = every_start(self.sets)
        self.best = costs.min(axis=1)
        hit = costs <= CLEARLY * self.best[:, None]
        shortest = lengths <= CLEARLY * lengths.min(axis=1, keepdims=True)
        chances = np.stack([hit.mean(axis=1), (hit * plus_plus).sum(axis=1)])
        low, high = chances.min(axis=0), chances.max(axis=0)
        distinct = (plus_plus > 0).all(axis=1) & (hit | (costs > 1.02 * self.best[:, None])).all(axis=1)
        agree = (hit == shortest).all(axis=1)
        self.easy = np.flatnonzero(distinct & agree & (low > 0.55) & (high < 0.75))
        self.hard = np.flatnonzero(distinct & agree & (low > 0.25) & (high < 0.45))
        misleading = distinct & ~(hit & shortest).any(axis=1) & (shortest.mean(axis=1) > 0.15)
        self.misleading = np.flatnonzero(misleading & (low > 0.45))

    def problem(self, index: int) -> Problem:
        return Problem(self.sets[index], 2, int(index))

    def restarted(self) -> list[Problem]:
        return [replace(self.problem(index), restarts=MANY) for index in [*self.misleading[:12], *self.easy[:12]]]


def choice_faults(probes: Probes, pool: Pool) -> Iterator[tuple[Problem, Fault]]:
    """A wrong choice among restarts that cannot be seen from outside, except in the rates."""

    def missed(indices: Labels) -> list[int]:
        return [i for i in indices if probes.cost(pool.problem(i)) > CLEARLY * pool.best[i]]

    # Sound seedings of eleven styles missed at most 44% of the easy sets, which is five standard errors under the 58%
    # that alarms. A first few sets spare most targets the rest.
    easy, misleading, hard = pool.easy[:300], pool.misleading[:60], pool.hard[:40]
    if len(missed(easy[:40])) > 0.45 * 40 and len(misses := missed(easy)) > 0.58 * len(easy):
        message = f"it misses the optimum of {len(misses)} of {len(easy)} sets, each of which one random start"
        message += " solves more often than not: is the worst restart kept?"
    elif len(missed(hard)) < 0.3 * len(hard) and len(misses := missed(misleading)) > 0.7 * len(misleading):
        message = f"it solves hard sets, but misses {len(misses)} of {len(misleading)} easier ones on which another"
        message += " partition has shorter distances: are restarts ranked by distance, not squared?"
    else:
        return
    for index in misses[:20]:
        problem, bound = pool.problem(index), CLEARLY * pool.best[index]
        if sum(probes.cost(replace(problem, seed=seed)) <= bound for seed in range(TRIES)) < TRIES // 4:
            before, inside = f"hits = 0\nfor seed in range({TRIES}):", f"hits += {cost_code(problem)} <= {bound:.6g}"
            yield problem, Fault("restarts", message, f"assert hits >= {TRIES // 4}", before, inside)
            return
