"""The exact optimum of k-means: the methods that suit a problem take turns until one of them has a proof."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Labels, Whole
from kcsearch.errors import RunError
from kcsearch.kernels.threads import one_blas_thread
from kcsearch.limits import check_shape
from kcsearch.proof.solver import branch_and_bound, column_generation, heaps, heuristics, line, two_means
from kcsearch.proof.solver.problem import Problem, Steps
from kcsearch.proof.solver.semidefinite import tree as semidefinite
from kcsearch.proof.solver.turns import EVEN_WORK, Method, Progress, Turn, prove_equivalent, race, take_turns, within
from kcsearch.proof.solver.workers import Workers

DEFAULT_WORK = 2_000_000  # about two seconds
SAMPLE_WORK = 300_000  # for each sample in the lower bound by samples
FIRST_PARTITION_WORK = 300_000  # by then there is an incumbent, so that there is progress to show
MAX_RESTARTED = 2_000_000  # n·d·k; above, looking for a runner-up by restarts would take longer than many proofs
MAX_COPIES = 4_000_000  # coordinates, when a method that knows no weights gets a copy of a point for each unit
SAMPLE_REACH = Fraction(95, 100)  # of the incumbent's cost; samples stop when any method's bound is above it
BOUND_GRID = 1024  # bounds of samples are rounded down to multiples of one over this, so that their sum stays short


class Optimum(NamedTuple):
    """The best partition found, and what has been proven about it.

    Attributes
    ----------
    labels : numpy.ndarray
        The cluster of each point. Clusters are numbered from 0 in the order of their first points.
    cost : fractions.Fraction
        The exact sum of squared distances to the cluster means.
    proven : bool
        No partition costs less.
    unique : bool or None
        No other partition costs the same. None unless proven.
    lower_bound : fractions.Fraction
        No partition costs less than this, proven or not.
    runner_up : fractions.Fraction or None
        The cost of the second-best partition. None if there is only one.
    runner_up_proven : bool
        If False, `runner_up` is only the best one found.
    method : str
        The method that ended the proof, or "restarts".
    work : int
        How much the methods did, in units of about a microsecond.
    """

    labels: Labels
    cost: Fraction
    proven: bool
    unique: bool | None
    lower_bound: Fraction
    runner_up: Fraction | None
    runner_up_proven: bool
    method: str
    work: int

    def rescaled(self, factor: Fraction) -> "Optimum":
        """The same result, with every cost times `factor`."""
        runner_up = None if self.runner_up is None else self.runner_up * factor
        return self._replace(cost=self.cost * factor, lower_bound=self.lower_bound * factor, runner_up=runner_up)


class ProofError(RunError):
    """The solver holds evidence against its own proof. That is a bug, and there is no result."""

    def __init__(self, method: str, evidence: str) -> None:
        super().__init__(method, evidence)

    def __str__(self) -> str:
        method, evidence = self.args
        return f"internal error: the proof by {method} is wrong, since {evidence}. Please report this input"


@one_blas_thread()
def optimum(
    X: Whole,
    k: int,
    *,
    weights: Labels | None = None,
    work: int | None = DEFAULT_WORK,
    timeout: float | None = None,
    progress: Callable[[Progress], None] | None = None,
    hint: Labels | None = None,
    workers: Workers | None = None,
    checkpoints: Path | None = None,
) -> Optimum:
    """The cheapest partition of integer points into k clusters, none empty.

    Parameters
    ----------
    X
        (n, d) whole numbers.
    k
        The number of clusters.
    weights
        (n,) positive integers with a sum of at most 2⁵³, or None for ones.
    work, timeout
        The limits, in units of about a microsecond (counted, and so repeatable) and in seconds. None is no limit.
    progress
        Called about once a second.
    hint
        A partition that may be good.
    workers
        Processes that share the proof. They change nothing in the result.
    checkpoints
        A folder in which the proof keeps its open nodes, and looks for those of an earlier run.

    Returns
    -------
    Optimum

    Raises
    ------
    ProofError
        If a partition turns up that contradicts a finished proof.
    """
    check_shape(X.shape[0], X.shape[1], k)
    problem = Problem(X, k, weights)
    problem.workers = workers
    problem.checkpoints = checkpoints
    if hint is not None:
        problem.update(np.asarray(hint))
    if _settle_without_search(problem):
        return _proven(problem, "trivial", 0)
    method, spent = race(problem, _turns(problem), work, timeout, progress)
    if method is None:
        return _unproven(problem, int(spent))
    return _proven(problem, method, int(spent))


def warm_up() -> None:
    """Compile, or load, every kernel that a search's proofs use."""
    X = np.array([[0, 0], [1, 0], [90, 1], [91, 3], [50, 70], [52, 71]])
    for points, method in ((X, column_generation.prove), (X, heaps.prove), (X[:, :1], line.prove)):
        problem = Problem(points, 3)
        race(problem, [Turn("warm-up", method)], 100_000)
        _unproven(problem, 0)


def _turns(problem: Problem) -> list[Turn]:
    """The methods for this shape. Delays and handicaps are tuned on the benchmarks; no result depends on them."""
    n = problem.n
    d = problem.d
    k = problem.k
    few = n <= branch_and_bound.MAX_UNMERGED
    if few:  # only branch and bound proves the runner-up, so it gets a long head start
        exhaustive = Turn("branch and bound", branch_and_bound.prove, delay=-100_000)
    else:
        exhaustive = Turn("branch and bound", branch_and_bound.prove, delay=3000, handicap=1 if n <= 60 else 16)

    if d == 1 and _can_copy(problem):
        turns = [
            Turn("line", partial(_on_copies, line.prove)),
            Turn("restarts", heuristics.improve, delay=3 * FIRST_PARTITION_WORK, handicap=16, gives_bounds=False),
        ]
        return [exhaustive, *turns] if few else turns

    after_heaps = 4000 + 0.03 * n * d * (k + 10)  # by then points that lie in heaps are usually proven
    turns = [exhaustive, Turn("heaps", heaps.prove, handicap=1 if n > 100 else 2)]
    has_cones = k == 2 and _can_copy(problem)
    if has_cones:
        turns.append(Turn("cones", partial(_on_copies, two_means.prove), after_heaps / 3, 0.25 if d <= 4 else 1))
    outdone = has_cones or (n <= 60 and d > 5)  # cones, or branch and bound, usually beat column generation
    delay = 8 * after_heaps if outdone else after_heaps
    semidefinite_turn = Turn("semidefinite", semidefinite.prove, semidefinite.delay(problem), handicap=1 / 4)
    if d <= 10 and n > 100:  # real data of this shape usually falls to column generation or cones within seconds
        semidefinite_turn = semidefinite_turn._replace(delay=max(semidefinite_turn.delay, EVEN_WORK), handicap=1)
    restarts_handicap = 4
    after_restarts = delay + restarts_handicap * heuristics.settling_work(problem)
    return [
        *turns,
        Turn("column generation", column_generation.prove, after_restarts, handicap=4 if outdone else 1),
        semidefinite_turn,
        Turn("restarts", heuristics.improve, min(delay, FIRST_PARTITION_WORK), restarts_handicap, gives_bounds=False),
        Turn("samples", _bound_by_samples, DEFAULT_WORK / 2, handicap=8),
    ]


def _can_copy(problem: Problem) -> bool:
    return problem.weights is None or problem.mass * problem.d <= MAX_COPIES


def _on_copies(method: Method, problem: Problem) -> Steps:
    """Run a method that knows no weights, on as many copies of each point as it weighs."""
    if problem.weights is None:
        return (yield from method(problem))
    copies = Problem(np.repeat(problem.X, problem.weights, axis=0), problem.k)
    return (yield from prove_equivalent(problem, copies, method, np.cumsum(problem.weights) - 1))


def _settle_without_search(problem: Problem) -> bool:
    """Settle one cluster, and as many clusters as there are distinct points, or more."""
    n = problem.n
    k = problem.k
    if k == 1:
        problem.update(np.zeros(n, np.int64))
        return True
    if not problem.has_at_most(k):
        return False
    rows, _, labels = problem.distinct
    spare_clusters = np.arange(len(rows), k)
    copies = np.flatnonzero(rows[labels] != np.arange(n))
    labels = labels.copy()
    labels[copies[: len(spare_clusters)]] = spare_clusters
    problem.update(labels, Fraction(0))
    problem.tied = len(rows) < k < n  # some copies stay together and some do not, and it is free which
    wants_runner_up = len(rows) == k < n <= branch_and_bound.MAX_UNMERGED
    return not wants_runner_up


def _bound_by_samples(problem: Problem) -> Steps:
    """A lower bound for any size: the optima of disjoint samples add up to no more than the optimum of them all."""
    shuffled = np.random.default_rng(0).permutation(problem.n)
    size = 4 * problem.k + 8
    while 2 * size <= problem.n:
        count = problem.n // size
        total = Fraction(0)
        unproven = 0
        for first in range(count):
            if problem.incumbent and problem.lower_bound > SAMPLE_REACH * problem.incumbent.cost:
                return False
            rows = shuffled[first::count]
            sample = Problem(problem.X[rows], problem.k, None if problem.weights is None else problem.weights[rows])
            yield 200 + sample.update_work
            proven = yield from _prove_sample(sample)
            bound = sample.incumbent.cost if proven else sample.lower_bound
            total += Fraction(int(bound * BOUND_GRID), BOUND_GRID)
            problem.raise_lower_bound(total)
            unproven += not proven
        if 2 * unproven > count:
            break
        size *= 2
    return False


def _prove_sample(sample: Problem) -> Steps:
    if _settle_without_search(sample):
        return True
    return bool((yield from within(take_turns(sample, _turns(sample)), SAMPLE_WORK)))


def _unproven(problem: Problem, work: int) -> Optimum:
    heuristics.restart(problem)
    problem.incumbent.add(heuristics.neighbour(problem))
    best, second = problem.incumbent.ranking
    if best.cost < problem.lower_bound:
        raise ProofError("lower bounds", "a partition costs less than the bound")
    return Optimum(best.labels, best.cost, False, None, problem.lower_bound, second.cost, False, "restarts", work)


def _proven(problem: Problem, method: str, work: int) -> Optimum:
    """The result of a finished proof. The search for a runner-up doubles as a search for evidence against it."""
    cost, labels = problem.incumbent.ranking[0]
    unique = _runner_up(problem) != cost
    settled = problem.k in (1, problem.n) or problem.runner_up_proven or problem.tied
    if not settled:  # the runner-up is nearly always one move from the optimum, or another local optimum
        problem.incumbent.add(heuristics.neighbour(problem))
        if problem.n * problem.d * problem.k <= MAX_RESTARTED:
            heuristics.restart(problem)
    runner_up = _runner_up(problem)
    if problem.incumbent.cost < cost:
        raise ProofError(method, "a partition costs less than its optimum")
    if unique and runner_up == cost:
        raise ProofError(method, "it missed a second optimal partition")
    if problem.lower_bound > cost:
        raise ProofError(method, "its optimum costs less than a lower bound")
    return Optimum(labels, cost, True, unique, cost, runner_up, settled or not unique, method, work)


def _runner_up(problem: Problem) -> Fraction | None:
    ranking = problem.incumbent.ranking
    if problem.tied:
        return ranking[0].cost
    return ranking[1].cost if len(ranking) > 1 else None
