"""The exact optimum of k-means: the methods that suit a problem take turns until one of them has a proof."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Integers, Labels
from kcsearch.limits import check_shape
from kcsearch.proof.solver import branch, cones, distant, guess, heaps, line
from kcsearch.proof.solver.problem import Problem, Steps

DEFAULT_WORK = 2_000_000  # about two seconds
SAMPLE_WORK = 300_000  # for each sample in the lower bound by samples
PROGRESS_SECONDS = 1.0
RIVALS_UP_TO = 2_000_000  # n·d·k; above, looking for a runner-up by restarts would take longer than many proofs


class Optimum(NamedTuple):
    labels: Labels  # the best partition found, with clusters numbered in the order of their first points
    cost: Fraction
    proven: bool  # no partition costs less
    unique: bool | None  # no other costs the same; None unless proven
    lower_bound: Fraction  # no partition costs less than this, proven or not
    runner_up: Fraction | None  # the cost of the second-best partition; None if there is only one
    runner_up_proven: bool  # False: it is the best one found
    method: str  # the one that ended the proof, or "restarts"
    work: int  # how much the methods did, in units of about a microsecond


class Progress(NamedTuple):
    seconds: float
    cost: Fraction  # of the best partition so far
    lower_bound: Fraction


@dataclass
class Turn:
    """A method in the race. The one with the lowest `clock` goes next, and its work advances that by `price` a unit."""

    name: str
    method: Callable[[Problem], Steps]
    clock: float = 0
    price: float = 1


def optimum(
    X: Integers,
    k: int,
    *,
    work: int | None = DEFAULT_WORK,
    timeout: float | None = None,
    progress: Callable[[Progress], None] | None = None,
    hint: Labels | None = None,
) -> Optimum:
    """The cheapest partition of the (n, d) integer points X into k clusters, none empty.

    It stops after `work` (units of about a microsecond, counted and so repeatable) or `timeout` seconds; None is no
    limit. `progress` is called about once a second, and `hint` is a partition that may be good.
    """
    check_shape(X.shape[0], X.shape[1], k)
    problem = Problem(X, k)
    if hint is not None:
        problem.offer(np.asarray(hint))
    return _result(problem, *race(problem, _turns(problem), work, timeout, progress))


def warm_up() -> None:
    """Compile, or load, every kernel that `optimum` uses."""
    X = np.array([[0, 0], [1, 0], [90, 1], [91, 3], [50, 70], [52, 71]])
    for points, method in ((X, distant.prove), (X, heaps.prove), (X[:, :1], line.prove)):
        problem = Problem(points, 3)
        _result(problem, *race(problem, [Turn("", method)], 100_000))


def _turns(problem: Problem) -> list[Turn]:
    n, d, k = problem.n, problem.d, problem.k
    small = n <= branch.MAX_UNMERGED
    # Only branch and bound proves the runner-up, so on small inputs it has a long head start.
    turns = [Turn("branch and bound", branch.prove, *((-100_000, 1) if small else (3000, 1 if n <= 60 else 16)))]
    if d == 1:
        return [turns[0], Turn("line", line.prove)] if small else [Turn("line", line.prove)]
    later = 4000 + 0.03 * n * d * (k + 10)  # by then heaps are usually proven, if the points lie in heaps
    outdone = k == 2 or (n <= 60 and d > 5)  # cones, or branch and bound, usually beat column generation
    return [
        *turns,
        Turn("heaps", heaps.prove, 0, 1 if n > 100 else 2),
        *[Turn("cones", cones.prove, later / 3, 0.25 if d <= 4 else 1)] * (k == 2),
        Turn("column generation", distant.prove, *((8 * later, 4) if outdone else (later, 1))),
        Turn("restarts", guess.swap, (8 if outdone else 1) * later, 4),
        Turn("samples", _samples, DEFAULT_WORK / 2, 8),
    ]


def _without_search(problem: Problem) -> bool:
    """Settle one cluster, and as many clusters as there are distinct points, or more."""
    n, k = problem.n, problem.k
    if k == 1:
        problem.offer(np.zeros(n, np.int64))
    elif problem.has_at_most(k):
        rows, _, inverse = problem.distinct
        labels = inverse.copy()
        labels[np.setdiff1d(np.arange(n), rows)[: k - len(rows)]] = np.arange(len(rows), k)
        problem.offer(labels)
        if k > len(rows):
            problem.tied = k < n  # some copies stay together and some do not, and it is free which
        elif k < n <= branch.MAX_UNMERGED:
            return False  # for the runner-up
    else:
        return False
    return True


def race(
    problem: Problem,
    turns: list[Turn],
    work: float | None,
    timeout: float | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> tuple[str | None, float]:
    """Run the methods by turns. Returns the one that finished a proof within the limits, and the work done."""
    if _without_search(problem):
        return "trivial", 0
    running = [(turn, turn.method(problem)) for turn in turns]
    spent, start, reported = 0.0, time.monotonic(), 0.0
    while running and (work is None or spent < work) and (timeout is None or time.monotonic() < start + timeout):
        if progress and problem.ranking and (elapsed := time.monotonic() - start) > reported + PROGRESS_SECONDS:
            progress(Progress(reported := elapsed, problem.ranking[0][0], problem.lower_bound))
        turn, steps = min(running, key=lambda entry: entry[0].clock)
        try:
            step = next(steps)
        except StopIteration as stop:
            if stop.value:
                return turn.name, spent
            running = [entry for entry in running if entry[0] is not turn]
        else:
            turn.clock, spent = turn.clock + step * turn.price, spent + step
    return None, spent


def _samples(problem: Problem) -> Steps:
    """A lower bound for any size: the optima of disjoint samples add up to no more than the optimum of them all."""
    shuffled, size = np.random.default_rng(0).permutation(problem.n), 4 * problem.k + 8
    while 2 * size <= problem.n:
        total, failures = Fraction(0), 0
        for rows in np.array_split(shuffled, problem.n // size):
            sample = Problem(problem.X[rows], problem.k)
            method, spent = race(sample, _turns(sample), SAMPLE_WORK)
            total += Fraction(int((sample.ranking[0][0] if method else sample.lower_bound) * 1024), 1024)
            problem.lower_bound, failures = max(problem.lower_bound, total), failures + (not method)
            yield 200 + spent
        if failures * size > problem.n / 2:
            break
        size *= 2
    return False


def _result(problem: Problem, method: str | None, work: float) -> Optimum:
    proven, alone = method is not None, problem.k in (1, problem.n)
    settled = alone or problem.runner_up_proven or problem.tied
    if not proven or not (settled or problem.n * problem.d * problem.k > RIVALS_UP_TO):
        guess.restart(problem)
    cost, labels = problem.ranking[0]
    rivals = [cost] if problem.tied else [entry[0] for entry in problem.ranking[1:]]
    if not settled:  # the runner-up is nearly always another local optimum, or one move from the optimum
        rivals.append(guess.neighbour_cost(problem))
    runner_up = max(cost, min(rivals)) if rivals else None
    if not proven:
        return Optimum(labels, cost, False, None, problem.lower_bound, runner_up, False, "restarts", int(work))
    unique = runner_up != cost
    return Optimum(labels, cost, True, unique, cost, runner_up, settled or not unique, str(method), int(work))
