"""Finds a proof that the checker accepts, by trying the rules that suit the points with ever larger budgets.

Budgets are counted in the checker's steps and the solver's work, so the same points give the same certificate unless
time ends first.
"""

from collections.abc import Callable, Iterator
from copy import copy
from fractions import Fraction
from functools import partial
from itertools import chain
from math import inf

from kcsearch.arrays import Integers, Labels
from kcsearch.checker.check import ZOOM, Undecided, Wrong
from kcsearch.deadline import Deadline
from kcsearch.kernels.threads import one_blas_thread
from kcsearch.proof.certificates.duals import dual_proof, integer_axes
from kcsearch.proof.certificates.heaps import heap_proofs
from kcsearch.proof.certificates.parts import sample_bound
from kcsearch.proof.certificates.semidefinite import semidefinite_proof
from kcsearch.proof.certificates.trials import Made, OutOfSteps, Proof, Refuted, Trials
from kcsearch.proof.solver.portfolio import Optimum
from kcsearch.proof.solver.problem import MAX_ROTATED, Problem
from kcsearch.proof.solver.semidefinite.tree import MANY_DIMENSIONS

FIRST_STEPS = 100_000  # for each proof in the first round: steps of the checker, or work of the solver
FIRST_STEPS_PER_POINT = 1000  # and so many more: enough for a thousand sorts
GROWTH = 6  # of the budgets, from round to round
SAMPLE_SHARE = 0.4  # of the time for a lower bound is kept for samples, in case nothing else reaches it
MAKING_SHARE = 0.6  # of the time that is left may go to making an unfinished proof; its check needs the rest
FEW_POINTS = 14  # distinct ones: so few are enumerated in milliseconds, however they lie
MAX_ENUMERATED = 64  # beyond k: more points than this hardly ever are
SHORT_LINE = 100_000  # n·k: the rule `line` takes under a second, so nothing else is tried

Attempt = Callable[[Proof, Fraction, float], Proof]  # a trial of a proof of a bound, within so many steps
Maker = Callable[[Problem, float, Deadline], Made]


@one_blas_thread()
def prove_optimum(X: Integers, labels: Labels, deadline: Deadline) -> tuple[Proof, bool] | None:
    """A proof that a partition is optimal.

    Parameters
    ----------
    X, labels
        Integer points, and a partition of them.
    deadline
        When to give up.

    Returns
    -------
    tuple of dict and bool, or None
        The proof, and whether no other partition costs the same. None if none was found in time.

    Raises
    ------
    Refuted
        If a cheaper partition turns up.
    """
    problem = _problem(X, labels)
    cost = problem.incumbent.cost
    if cost == 0:  # the checker reads no proof of that
        return {"rule": "enumeration", "zoom": ZOOM}, problem.k in (problem.n, len(problem.distinct.rows))
    if problem.has_at_most(problem.k):
        raise Refuted("the labels are not optimal: a partition costs 0")
    trials = Trials(X, problem.k, deadline)
    for _, proof in _accepted(problem, cost, partial(trials.optimum, labels=labels), deadline, 0, is_exact=True):
        return proof, not trials.tied
    return None


@one_blas_thread()
def prove_bound(X: Integers, found: Optimum, deadline: Deadline) -> tuple[Fraction, Proof | None]:
    """The solver's lower bound with a proof, or else the highest one for which a proof is found in time.

    Parameters
    ----------
    X
        Integer points.
    found
        What the solver found for them.
    deadline
        When to settle for less.

    Returns
    -------
    bound : Fraction
    proof : dict or None
        None for a bound of 0.
    """
    best: tuple[Fraction, Proof | None] = Fraction(0), None
    goal = found.lower_bound
    if goal == 0 or deadline.left() == 0:
        return best
    problem = _problem(X, found.labels)
    trials = Trials(X, problem.k, _share(deadline, 1 - SAMPLE_SHARE))
    # With as much work as the solver did in all, the method that gave its bound gets there again.
    for bound, proof in _accepted(problem, goal, trials.bound, trials.deadline, found.work, is_exact=False):
        if bound == goal:
            return goal, proof
        if bound > best[0]:
            best = bound, proof
    bound, proof = sample_bound(problem, goal, prove_optimum, deadline)
    return (min(bound, goal), proof) if bound > best[0] else best


def _share(deadline: Deadline, share: float) -> Deadline:
    """An earlier deadline, after this share of the time that is left."""
    earlier = copy(deadline)
    earlier.extend(-(1 - share) * (deadline.left() or 0))
    return earlier


def _problem(X: Integers, labels: Labels) -> Problem:
    problem = Problem(X, int(labels.max()) + 1)
    problem.update(labels)
    return problem


def _series(problem: Problem, deadline: Deadline) -> list[Iterator[Proof]]:
    """The proofs in which the checker does the search itself. Within a series, each is slower but likelier to hold."""
    enumeration: Proof = {"rule": "enumeration", "zoom": ZOOM}
    line: Proof = {"rule": "line", "zoom": ZOOM}
    if problem.k == 1 or problem.has_at_most(FEW_POINTS):
        return [iter([enumeration])]
    if problem.d == 1 and problem.n * problem.k <= SHORT_LINE:
        return [iter([line])]
    series = [heap_proofs(problem, deadline, tight=tight) for tight in (True, False)]
    if problem.d == 1:
        series.append(iter([line]))
    elif problem.k == 2 and problem.d <= MAX_ROTATED:
        series.append(iter([{"rule": "cones", "axes": integer_axes(problem)}]))
    if problem.has_at_most(problem.k + MAX_ENUMERATED):
        series.append(iter([enumeration]))
    return series


def _accepted(
    problem: Problem, goal: Fraction, attempt: Attempt, deadline: Deadline, least_steps: int, is_exact: bool
) -> Iterator[tuple[Fraction, Proof]]:
    """Proofs that passed a trial, each after its bound. Unless `is_exact`, a bound may fall short of the goal."""
    series = _series(problem, deadline)
    # Duals make far smaller proofs, but in many dimensions an unfinished tree of them bounds next to nothing.
    makers: list[Maker] = [dual_proof, semidefinite_proof]
    if not is_exact and problem.d >= MANY_DIMENSIONS:
        makers.reverse()
    steps = max(FIRST_STEPS + FIRST_STEPS_PER_POINT * problem.n, least_steps)

    def try_out(proofs: Iterator[Proof], bound: Fraction, allowed: float) -> Iterator[tuple[Fraction, Proof]]:
        """A series that runs out of steps waits for the next round."""
        for proof in proofs:
            try:
                yield bound, attempt(proof, bound, allowed)
            except OutOfSteps:
                series.append(chain([proof], proofs))
                return
            except Wrong, Undecided:
                if deadline.left() == 0:
                    return

    while (series or makers) and deadline.left() != 0:
        for _ in range(len(series)):
            proofs = series.pop(0)
            yield from try_out(proofs, goal, steps if series or makers else inf)
        for maker in list(makers):
            made = maker(problem, steps, deadline if is_exact else _share(deadline, MAKING_SHARE))
            if problem.incumbent.cost < goal:
                raise Refuted(f"the labels are not optimal: a partition costs {problem.incumbent.cost}")
            if made.bound >= goal or not made.can_go_on:
                makers.remove(maker)
            if made.bound >= goal or (made.bound > 0 and not is_exact):
                is_racing = is_exact and (series or makers)
                yield from try_out(iter([made.proof]), min(made.bound, goal), steps if is_racing else inf)
        steps *= GROWTH
