"""Methods take turns on one problem. Turns go by counted work and never by the clock, so that results repeat."""

import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from fractions import Fraction
from math import inf, sqrt
from typing import NamedTuple

from kcsearch.arrays import Labels
from kcsearch.proof.solver.problem import Problem, Steps

PROGRESS_SECONDS = 1.0
EVEN_WORK = 4_000_000  # after this, a method whose lower bound lags behind the best gets fewer turns
MAX_LAG = 16  # but never fewer by more than this factor, since a bound can leap

Method = Callable[[Problem], Steps]


class Turn(NamedTuple):
    """A method in a race. Each has a clock, and the one whose clock is earliest takes the next step."""

    name: str
    method: Method
    delay: float = 0  # where its clock starts
    handicap: float = 1  # how far a unit of its work advances its clock
    gives_bounds: bool = True  # False for a heuristic, which is never slowed for lagging


class Progress(NamedTuple):
    """The state of a proof that is under way."""

    seconds: float
    cost: Fraction  # of the best partition so far
    lower_bound: Fraction


def take_turns(problem: Problem, turns: Sequence[Turn]) -> Generator[float, None, str | None]:
    """The steps of several methods, interleaved. Returns the name of the first to finish a proof, if any does."""
    clocks = {turn: turn.delay for turn in turns}
    steps = {turn: turn.method(problem) for turn in turns}
    bounds = dict.fromkeys(turns, Fraction(0))
    spent = 0.0
    try:
        while clocks:
            turn = min(clocks, key=clocks.__getitem__)
            problem.last_bound = bounds[turn]
            try:
                work = next(steps[turn])
            except StopIteration as stop:
                if stop.value:
                    return turn.name
                del clocks[turn]
            else:
                bounds[turn] = problem.last_bound
                spent += work
                lag = 1.0
                if spent > EVEN_WORK and turn.gives_bounds and problem.incumbent:
                    lag = _lag(problem.incumbent.cost, bounds[turn], max(bounds[other] for other in clocks))
                clocks[turn] += work * turn.handicap * lag
                yield work
        return None
    finally:
        for unfinished in steps.values():
            unfinished.close()  # a tree search saves its checkpoint now


def within[Result](steps: Generator[float, None, Result], budget: float) -> Generator[float, None, Result | None]:
    """Go on with some steps until they end, and return their result; or return None after `budget` work."""
    while budget > 0:
        try:
            work = next(steps)
        except StopIteration as stop:
            return stop.value
        budget -= work
        yield work
    return None


def _lag(cost: Fraction, own_bound: Fraction, best_bound: Fraction) -> float:
    """The root of the ratio of a method's gap to the least gap."""
    own_gap = cost - own_bound
    least_gap = cost - best_bound
    if own_gap <= max(least_gap, Fraction(0)):
        return 1.0
    return MAX_LAG if own_gap >= MAX_LAG**2 * least_gap else sqrt(own_gap / least_gap)


def race(
    problem: Problem,
    turns: Sequence[Turn],
    work: float | None = None,
    timeout: float | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> tuple[str | None, float]:
    """Let methods take turns until one has a proof, all have given up, or a limit is reached.

    Parameters
    ----------
    problem, turns
        What to prove, and by which methods.
    work, timeout
        The limits, in units of about a microsecond and in seconds. None is no limit.
    progress
        Called about once a second.

    Returns
    -------
    name : str or None
        The method that finished a proof.
    work : float
        The work done.
    """
    work = inf if work is None else work
    timeout = inf if timeout is None else timeout
    started = time.monotonic()
    report_at = PROGRESS_SECONDS
    spent = 0.0
    with closing(take_turns(problem, turns)) as steps:
        while spent < work:
            seconds = time.monotonic() - started
            if seconds >= timeout:
                break
            if progress and problem.incumbent and seconds >= report_at:
                progress(Progress(seconds, problem.incumbent.cost, problem.lower_bound))
                report_at = seconds + PROGRESS_SECONDS
            try:
                spent += next(steps)
            except StopIteration as stop:
                return stop.value, spent
    return None, spent


def prove_equivalent(problem: Problem, other: Problem, method: Method, rows: Labels | slice = slice(None)) -> Steps:
    """Prove a problem by way of another that has the same optimal partitions at the same cost.

    Parameters
    ----------
    problem
        It receives the other's partitions and lower bound as they improve.
    other, method
        The problem to prove in its place, and how.
    rows
        The row of `other` that stands for each row of `problem`.
    """
    other.workers = problem.workers
    other.checkpoints = problem.checkpoints
    passed_on = None
    with closing(method(other)) as steps:
        while True:
            try:
                work = next(steps)
            except StopIteration as stop:
                yield sum(problem.update(found.labels[rows]) for found in other.incumbent.ranking)
                return bool(stop.value)
            if other.incumbent and other.incumbent.cost != passed_on:
                passed_on = other.incumbent.cost
                work += problem.update(other.incumbent.labels[rows])
            problem.raise_lower_bound(other.lower_bound)
            yield work
