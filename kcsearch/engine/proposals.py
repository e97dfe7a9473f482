"""Optuna's choice of each trial: the families, and the parameters that they ask for."""

import warnings
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
from optuna.samplers import BaseSampler, RandomSampler, TPESampler

from kcsearch.engine.schedule import BEST, RECENT, Lesson, learn
from kcsearch.engine.spec import Spec
from kcsearch.space.families import only_d

VARYING = 0.1  # the share of trials whose families are random, or one family would fill the database
SUCCESSES = 4  # of a geometry, before TPE chooses its parameters
EXPLORING = 0.25  # the share of trials whose parameters stay random after that
# The share of trials that TPE counts as good when it chooses families. At its default of a tenth, the best family soon
# fills the bad trials too, and TPE turns away from it.
GOOD = 0.8
LONGEST_STUDY = 128  # trials; TPE scans them all, so a longer study starts again from its memory
TAUGHT = 8  # of the best trials, and as many of the latest, pass to later batches

optuna.logging.set_verbosity(optuna.logging.WARNING)


class Sampler:
    """One study chooses the families, and one for each geometry its parameters.

    TPE could do both in one conditional study, but it would then model every geometry's parameters in every trial.
    """

    def __init__(self, spec: Spec, batch: int, memory: list[Lesson]) -> None:
        self._spec, self._memory = spec, memory
        seeds = np.random.default_rng([spec.seed, batch, 0, 1]).integers(2**32, size=3).tolist()
        self._random = RandomSampler(seeds[0])
        self._guides: list[BaseSampler] = [self._random] * 2  # of the families, and of the parameters
        if spec.sampler == "tpe":
            with warnings.catch_warnings(action="ignore", category=FutureWarning):
                self._guides = [
                    TPESampler(n_startup_trials=1, multivariate=True, seed=seeds[1], gamma=lambda n: ceil(GOOD * n)),
                    TPESampler(n_startup_trials=1, multivariate=True, seed=seeds[2]),
                ]
        self._choices = {"geometry": spec.geometries(), "transform": spec.transforms()}
        self._told: list[Lesson] = []
        self._studies: dict[str | None, optuna.Study] = {}
        self._study(None).enqueue_trial({name: choices[0] for name, choices in self._choices.items()})

    def propose(self, rng: np.random.Generator) -> "Proposal":
        """The shape is drawn evenly from the spec's ranges, so that a search covers them and not their easiest end."""
        spec, study = self._spec, self._study(None)
        study.sampler = self._random if rng.random() < VARYING else self._guides[0]
        families = study.ask()
        geometry, transform = (families.suggest_categorical(name, choices) for name, choices in self._choices.items())
        k = int(rng.integers(spec.k[0], min(spec.k[1], spec.n[1] - 1) + 1))
        n, d = int(rng.integers(max(spec.n[0], k + 1), spec.n[1] + 1)), int(rng.integers(spec.d[0], spec.d[1] + 1))
        study = self._study(geometry)
        successes = sum(trial.value > 0 for trial in study.get_trials(deepcopy=False) if trial.value)
        # Among misses alone TPE would settle on an arbitrary one, and among successes on the commonest kind.
        study.sampler = self._random if successes < SUCCESSES or rng.random() < EXPLORING else self._guides[1]
        trials = families, study.ask()
        return Proposal(trials, n, only_d(transform) or d, k, geometry, transform, dict(spec.fixed))

    def tell(self, proposal: "Proposal", score: float) -> None:
        for trial in proposal.trials:
            trial.study.tell(trial, score)
        self._told.append([score, proposal.trials[0].params | proposal.trials[1].params])
        if len(self._told) % (LONGEST_STUDY - BEST - RECENT) == 0:
            self._studies.clear()

    def lessons(self) -> list[Lesson]:
        return learn([], self._told, TAUGHT, TAUGHT)

    def _study(self, geometry: str | None) -> optuna.Study:
        """The study of a geometry's parameters or, for None, of the families."""
        if geometry not in self._studies:
            study = self._studies[geometry] = optuna.create_study(direction="maximize", sampler=self._random)
            for score, params in learn(self._memory, self._told):
                if geometry in (None, params["geometry"]):
                    own = {name: value for name, value in params.items() if (name in self._choices) == (not geometry)}
                    spaces = {name: self._space(name) for name in own}
                    study.add_trial(optuna.trial.create_trial(params=own, distributions=spaces, value=score))
        return self._studies[geometry]

    def _space(self, name: str) -> BaseDistribution:
        return CategoricalDistribution(self._choices[name]) if name in self._choices else FloatDistribution(0, 1)


@dataclass
class Proposal:
    """Optuna sees every parameter as a share of its range, since a range may depend on the shape."""

    trials: tuple[optuna.Trial, optuna.Trial]  # of the families, and of the parameters
    n: int
    d: int
    k: int
    geometry: str
    transform: str
    chosen: dict[str, float]

    def ask(self, name: str, low: float, high: float) -> float:
        if name not in self.chosen:
            self.chosen[name] = low + (high - low) * self.trials[1].suggest_float(name, 0, 1)
        return self.chosen[name]

    def params(self) -> dict[str, Any]:
        fixed = {name: getattr(self, name) for name in ("n", "d", "k", "geometry", "transform")}
        return {name: round(float(value), 4) for name, value in self.chosen.items()} | fixed
