"""Aims a search at one implementation, for the proven sets on which it does worst."""

from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from kcsearch.arrays import Integers
from kcsearch.auditor.runner import CALL_SECONDS, Runner, TooManyDeaths
from kcsearch.errors import InputError
from kcsearch.fixtures.climbing import climb
from kcsearch.fixtures.contract.examples import Example, renumbered
from kcsearch.fixtures.contract.subject import Subject
from kcsearch.fixtures.fixture import Fixture
from kcsearch.fixtures.proving import proven, unique_optimum
from kcsearch.partitions import cost

WIDTH = 1000  # of the grid. For an exact solver, groups may also move far beyond it
FARTHEST = 10**10
STARTS = 12
STEPS = 60
SEARCH_SEEDS = 4
FINAL_SEEDS = 40
GOAL = 0.9  # a loss at which the target's cost is ten times the optimum
TRIES = 2  # searches for each set that is asked for


class WorstCase(NamedTuple):
    """A proven set, and how the target fares there on seeds that the search did not use."""

    fixture: Fixture
    hit_rate: float  # the share of its runs that find the optimum
    loss: float  # the mean of 1 − optimum / its cost; a run that fails counts as 1


def worst_cases(
    target: str | Callable[..., Any],
    *,
    limit: int = 10,
    nature: str | Iterable[str] = (),
    seed: int = 0,
    progress: Callable[[WorstCase], None] | None = None,
) -> list[WorstCase]:
    """Search for small sets with a proven optimum on which an implementation does worst.

    A miss is no bug in a heuristic. These sets show where it is weak, and whether a change helps.

    Parameters
    ----------
    target, nature
        As for `audit`.
    limit
        The most sets to return. The search climbs from twice as many random ones.
    seed
        Of the search.
    progress
        Called with each set as it is found.

    Returns
    -------
    list of WorstCase
        Worst first, each with its `fixture`, the target's `hit_rate` on it, and its `loss`: the mean of
        1 − optimum / cost. Sets on which the target never misses are left out.

    Examples
    --------
    >>> def by_turns(X, k):
    ...     return X[:k], [row % k for row in range(len(X))], None
    >>> kcsearch.worst_cases(by_turns, limit=1)[0].hit_rate
    0.0
    """
    if limit < 1 or seed < 0:
        raise InputError("the limit must be at least 1, and the seed 0 or more")
    found = []
    with closing(Runner(target, nature, CALL_SECONDS)) as runner, suppress(TooManyDeaths), np.errstate(all="ignore"):
        subject = Subject(runner.target, runner, CALL_SECONDS)
        subject.learn_nature()
        for turn in range(TRIES * limit):
            worst = _search(subject, np.random.default_rng([seed, turn]))
            if worst:
                found.append(worst)
                if progress:
                    progress(worst)
    return sorted(found, key=lambda worst: -worst.loss)[:limit]


def _search(subject: Subject, rng: Generator) -> WorstCase | None:
    k = int(rng.integers(2, 6))
    n = k + int(rng.integers(3, 10))
    d = 1 if "one-dimension" in subject.nature else int(rng.integers(1, 4))
    may_go_far = "exact" in subject.nature and "float32" not in subject.nature

    def score(X: Integers) -> float:
        best = unique_optimum(X, k) if X.max() < FARTHEST else None
        losses = _losses(subject, X, k, float(best.cost), rng.integers(2**20, size=SEARCH_SEEDS)) if best else []
        return float(np.mean(losses)) if losses else -np.inf

    starts = (_clumped_points(n, d, may_go_far, rng) for _ in range(STARTS))
    X = climb(starts, lambda X: _mutated(X, may_go_far, rng), score, STEPS, GOAL)
    fixture = proven("aimed", X, k)
    losses = _losses(subject, X, k, float(fixture.cost), range(FINAL_SEEDS)) if fixture else []
    if fixture is None or not any(losses):
        return None
    return WorstCase(fixture, losses.count(0) / len(losses), float(np.mean(losses)))


def _losses(subject: Subject, X: Integers, k: int, optimum: float, seeds: Iterable[int]) -> list[float]:
    """1 − optimum / cost for each run that the target does not decline. The cost is that of its partition, exactly."""
    losses = []
    for seed in seeds:
        outcome = subject.run(Example(X.astype(float), k, int(seed)))
        if outcome.failure == "declined":
            continue
        if np.shape(outcome.labels) != (len(X),) or len(np.unique(outcome.labels, equal_nan=False)) > k:
            losses.append(1.0)
        else:
            losses.append(1 - optimum / float(cost(X, renumbered(outcome.labels))))
    return losses


def _clumped_points(n: int, d: int, may_go_far: bool, rng: Generator) -> Integers:
    if may_go_far and rng.random() < 0.5:  # an exact solver's loss is 0 until rounding bites, so no slope leads there
        sites = rng.integers(FARTHEST // 10 ** rng.integers(1, 4), size=(2, d))
    else:
        sites = rng.integers(WIDTH, size=(rng.integers(2, n + 1), d))
    spread = int(rng.choice([3, 30, 300]))
    return sites[rng.integers(len(sites), size=n)] + rng.integers(spread, size=(n, d))


def _mutated(X: Integers, may_go_far: bool, rng: Generator) -> Integers:
    X = X.copy()
    point = rng.integers(len(X))
    d = X.shape[1]
    move = rng.integers(4 if may_go_far else 3)
    if move == 0:  # beside another point
        X[point] = X[rng.integers(len(X))] + rng.integers(-2, 3, d)
    elif move == 1:
        X[point] += np.round(rng.normal(size=d) * WIDTH * 10 ** rng.uniform(-2.5, -0.5)).astype(int)
    else:  # all the points on one side of it, together
        axis = rng.integers(d)
        step = 10 ** rng.integers(4, 10) if move == 3 else rng.integers(-WIDTH // 4, WIDTH // 2)
        X[X[:, axis] >= X[point, axis], axis] += step
    return X - X.min(axis=0)
