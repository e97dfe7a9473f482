"""The second-best partition, for checking a stated gap."""

from fractions import Fraction

from kcsearch.arrays import Integers, Labels
from kcsearch.proof.solver import branch_and_bound, heuristics
from kcsearch.proof.solver.problem import Problem
from kcsearch.proof.solver.turns import Turn, race


def single_move_cost(X: Integers, labels: Labels) -> Fraction | None:
    """The cost after the cheapest move of one point.

    Parameters
    ----------
    X, labels
        Integer points, and their optimal partition.

    Returns
    -------
    Fraction or None
        None if there is no other partition.
    """
    problem = _solved(X, labels)
    return None if problem.k in (1, problem.n) else heuristics.neighbour(problem).cost


def best_runner_up(
    X: Integers, labels: Labels, *, work: int | None, timeout: float | None
) -> tuple[Fraction | None, bool]:
    """Look for the runner-up harder than a proof of the optimum does: by branch and bound, then by local search.

    Parameters
    ----------
    X, labels
        Integer points, and their optimal partition.
    work, timeout
        The limits of each of the two searches. None is no limit.

    Returns
    -------
    cost : Fraction or None
        That of the best other partition found.
    proven : bool
        Whether it is the runner-up.
    """
    problem = _solved(X, labels)
    race(problem, [Turn("branch and bound", branch_and_bound.prove)], work, timeout)
    if not problem.runner_up_proven:
        race(problem, [Turn("restarts", heuristics.improve)], work, timeout)
    others = [cost for cost, _ in problem.incumbent.ranking[1:]]
    return min(others, default=None), problem.runner_up_proven


def _solved(X: Integers, labels: Labels) -> Problem:
    problem = Problem(X, int(labels.max()) + 1)
    problem.update(labels)
    return problem
