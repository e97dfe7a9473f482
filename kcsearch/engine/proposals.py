"""Optuna's choice of each trial: the families, and the parameters that they ask for."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution

from kcsearch.engine.schedule import BEST, RECENT, Lesson, learn
from kcsearch.engine.spec import Spec
from kcsearch.space.families import only_d

RANDOM_FIRST = 8  # trials, before TPE has something to learn from
LONGEST_STUDY = 128  # trials; TPE scans them all, so a longer study starts again from its memory
TAUGHT = 8  # of the best trials, and as many of the latest, pass to later batches

optuna.logging.set_verbosity(optuna.logging.WARNING)


@dataclass
class Proposal:
    """Optuna sees every parameter as a share of its range, since a range may depend on the shape."""

    trial: optuna.Trial
    n: int
    d: int
    k: int
    geometry: str
    transform: str
    chosen: dict[str, float]

    def ask(self, name: str, low: float, high: float) -> float:
        if name not in self.chosen:
            self.chosen[name] = low + (high - low) * self.trial.suggest_float(name, 0, 1)
        return self.chosen[name]

    def params(self) -> dict[str, Any]:
        fixed = {name: getattr(self, name) for name in ("n", "d", "k", "geometry", "transform")}
        return {name: round(float(value), 4) for name, value in self.chosen.items()} | fixed


class Sampler:
    def __init__(self, spec: Spec, batch: int, memory: list[Lesson]) -> None:
        self._spec, self._memory, self._rng = spec, memory, np.random.default_rng([spec.seed, batch, 0, 1])
        self._choices = {"geometry": spec.geometries(), "transform": spec.transforms()}
        self._told: list[Lesson] = []
        self._study = self._prime()
        self._study.enqueue_trial({name: choices[0] for name, choices in self._choices.items()})

    def propose(self, rng: np.random.Generator) -> Proposal:
        """The shape is drawn evenly from the spec's ranges, so that a search covers them and not their easiest end."""
        spec, trial = self._spec, self._study.ask()
        geometry, transform = (trial.suggest_categorical(name, choices) for name, choices in self._choices.items())
        k = int(rng.integers(spec.k[0], min(spec.k[1], spec.n[1] - 1) + 1))
        n, d = int(rng.integers(max(spec.n[0], k + 1), spec.n[1] + 1)), int(rng.integers(spec.d[0], spec.d[1] + 1))
        return Proposal(trial, n, only_d(transform) or d, k, geometry, transform, dict(spec.fixed))

    def tell(self, proposal: Proposal, score: float) -> None:
        self._study.tell(proposal.trial, score)
        self._told.append([score, proposal.trial.params])
        if len(self._told) % (LONGEST_STUDY - BEST - RECENT) == 0:
            self._study = self._prime()

    def lessons(self) -> list[Lesson]:
        ranked = sorted(range(len(self._told)), key=lambda i: -self._told[i][0])
        return [self._told[i] for i in ranked[:TAUGHT] + sorted(ranked[TAUGHT:])[-TAUGHT:]]

    def _prime(self) -> optuna.Study:
        seed = int(self._rng.integers(2**32))
        sampler: optuna.samplers.BaseSampler = optuna.samplers.RandomSampler(seed)
        if self._spec.sampler == "tpe":
            with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
                sampler = optuna.samplers.TPESampler(
                    n_startup_trials=RANDOM_FIRST, multivariate=True, group=True, seed=seed
                )
        study = optuna.create_study(direction="maximize", sampler=sampler)
        for score, params in learn(self._memory, self._told):
            spaces = {name: self._space(name) for name in params}
            study.add_trial(optuna.trial.create_trial(params=params, distributions=spaces, value=score))
        return study

    def _space(self, name: str) -> BaseDistribution:
        return CategoricalDistribution(self._choices[name]) if name in self._choices else FloatDistribution(0, 1)
