"""Optuna's choices in a trial: a move or a fresh draw, then the families, then the parameters that they ask for."""

import warnings
from collections.abc import Callable, Sequence
from math import ceil
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
from optuna.samplers import BaseSampler, RandomSampler, TPESampler

from kcsearch.engine.memory import BEST_DRAWS, RECENT_DRAWS, RECENT_MOVES, Choice, Draw, Memory, best_and_recent
from kcsearch.engine.optuna_studies import new_study
from kcsearch.engine.question import NEAR
from kcsearch.engine.spec import Spec

FRESH = "fresh"  # in place of a move: a geometry is drawn anew
FRESH_SHARE = 0.2  # of the trials are fresh whatever the moves gain, or the search would keep to one lineage
VARYING = 0.2  # the share of choices of a move or of the families that are random, or one would fill the database
SUCCESSES = 4  # of a geometry, before TPE chooses its parameters
EXPLORING = 0.25  # the share of trials whose parameters stay random after that
# The share of trials that TPE counts as good when it chooses families. At its default of a tenth, the best family soon
# fills the bad trials too, and TPE turns away from it.
GOOD = 0.8
RELEARN = 64  # trials; TPE scans a whole study, so after so many each starts again from what is worth remembering
TAUGHT = 8  # of the best draws, and as many of the latest, pass to later batches
TAUGHT_MOVES = 32
# The first draws of a search, from its first geometry: a plant that is quick, then those that can move the most.
# Each later batch opens with the last of them.
OPENINGS = (
    {"folds": 0.4, "lean": 0.0},
    {"folds": 0.8, "lean": 1.0},
    {"folds": 0.8, "lean": 0.0},
    {"folds": 0.4, "lean": 1.0},
    {"folds": 0.8, "lean": 1.0},
    {"folds": 0.8, "lean": 0.0},
)

Families = tuple[str, str]  # a geometry and a transform

_MOVES = "moves"
_FAMILIES = "families"


class Sampler:
    """One study chooses the moves, one the families, and one for each geometry its parameters.

    TPE could do it all in one conditional study, but it would then model every geometry's parameters in every trial.
    """

    def __init__(self, spec: Spec, batch: int, memory: Memory, moves: Sequence[str]) -> None:
        self._fixed = spec.fixed
        self._memory = memory
        self._openings = list(OPENINGS if batch == 0 else OPENINGS[-1:])
        self._choices = {"move": (FRESH, *moves), "geometry": spec.geometries(), "transform": spec.transforms()}
        seeds = np.random.default_rng([spec.seed, batch, 0, 1]).integers(2**32, size=3).tolist()
        self._random = RandomSampler(seeds[0])
        self._guide: BaseSampler = self._random
        self._family_guide: BaseSampler = self._random
        if spec.sampler == "tpe":
            self._guide = _tpe(seeds[1])
            self._family_guide = _tpe(seeds[2], gamma=lambda count: ceil(GOOD * count))
        self._studies: dict[str | tuple[str], optuna.Study] = {}
        self._draws: list[Draw] = []
        self._moves: list[Choice] = []
        self._open: list[optuna.Trial] = []  # what the running trial has asked of the families' and a geometry's study
        self._open_move: optuna.Trial | None = None
        self._told = 0
        self.chosen: dict[str, float] = {}  # the parameters of the running trial

    @property
    def is_opening(self) -> bool:
        """Whether some of the batch's set first draws are still to come."""
        return bool(self._openings)

    def choose_move(self, rng: np.random.Generator) -> str:
        """The name of a move, or `FRESH`."""
        if self._openings or rng.random() < FRESH_SHARE:
            return FRESH
        self._open_move = _ask(self._study(_MOVES), self._random if rng.random() < VARYING else self._guide)
        return self._open_move.suggest_categorical("move", self._choices["move"])

    def choose_families(self, rng: np.random.Generator, given: str | None, allows: Callable[[str], bool]) -> Families:
        """A geometry that `allows` accepts, or the `given` one, and a transform.

        Each batch opens with the first of both, which hold the records. They also stand in for a choice that is barred.
        """
        study = self._study(_FAMILIES)
        first = self._choices["geometry"][0]
        if given or self._openings:
            study.enqueue_trial({"geometry": given or first, "transform": self._choices["transform"][0]})
        families = _ask(study, self._random if rng.random() < VARYING else self._family_guide)
        geometry = families.suggest_categorical("geometry", self._choices["geometry"])
        if not given and geometry != first and not allows(geometry):
            study.tell(families, state=optuna.trial.TrialState.FAIL)
            return self.choose_families(rng, first, allows)
        transform = families.suggest_categorical("transform", self._choices["transform"])
        study = self._study((geometry,))
        successes = sum(trial.value > NEAR for trial in study.get_trials(deepcopy=False) if trial.value is not None)
        # Among misses alone TPE would settle on an arbitrary one, and among successes on the commonest kind.
        explores = successes < SUCCESSES or rng.random() < EXPLORING
        if self._openings and geometry == first:
            study.enqueue_trial(self._openings.pop(0))
        self._open = [families, _ask(study, self._random if explores else self._guide)]
        return geometry, transform

    def ask(self, name: str, low: float, high: float, rng: np.random.Generator) -> float:
        """A parameter. Optuna sees it as a share of its range, which may depend on the shape. A move's are random."""
        if name in self._fixed:
            self.chosen[name] = self._fixed[name]
        elif name not in self.chosen:
            share = self._open[1].suggest_float(name, 0, 1) if self._open else rng.random()
            self.chosen[name] = low + (high - low) * share
        return self.chosen[name]

    def tell(self, score: float, gain: float) -> None:
        """End the trial. Families are judged by its score, and a move by what it gained for the archive."""
        for trial in self._open:
            trial.study.tell(trial, score)
        if self._open:
            self._draws.append((score, self._open[0].params | self._open[1].params))
        if self._open_move:
            self._open_move.study.tell(self._open_move, gain)
            self._moves.append((gain, self._open_move.params["move"]))
        self._open = []
        self._open_move = None
        self.chosen = {}
        self._told += 1
        if self._told % RELEARN == 0:
            self._studies.clear()

    def lessons(self) -> tuple[list[Draw], list[Choice]]:
        """What later batches should know of this one's draws and moves."""
        return best_and_recent(self._draws, TAUGHT, TAUGHT), self._moves[-TAUGHT_MOVES:]

    def _study(self, subject: str | tuple[str]) -> optuna.Study:
        """The study of the moves, of the families, or of the parameters of the geometry in a tuple."""
        if subject not in self._studies:
            study = self._studies[subject] = new_study(sampler=self._random)
            for score, params in self._history(subject):
                distributions = {name: self._distribution(name) for name in params}
                study.add_trial(optuna.trial.create_trial(params=params, distributions=distributions, value=score))
        return self._studies[subject]

    def _history(self, subject: str | tuple[str]) -> list[Draw]:
        if subject == _MOVES:
            moves = (self._memory.moves + self._moves)[-RECENT_MOVES:]
            return [(gain, {"move": move}) for gain, move in moves if move in self._choices["move"]]
        history = []
        for score, params in best_and_recent(self._memory.draws + self._draws, BEST_DRAWS, RECENT_DRAWS):
            families = {name: value for name, value in params.items() if name in self._choices}
            if subject == _FAMILIES:
                history.append((score, families))
            elif subject == (params["geometry"],):
                history.append((score, {name: value for name, value in params.items() if name not in families}))
        return history

    def _distribution(self, name: str) -> BaseDistribution:
        return CategoricalDistribution(self._choices[name]) if name in self._choices else FloatDistribution(0, 1)


def _tpe(seed: int, **options: Any) -> TPESampler:
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return TPESampler(n_startup_trials=1, multivariate=True, seed=seed, **options)


def _ask(study: optuna.Study, sampler: BaseSampler) -> optuna.Trial:
    study.sampler = sampler
    return study.ask()
