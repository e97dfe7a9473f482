"""The verdict on an exact pair of point sets.

It rests on three pieces of evidence and on nothing else: the optimum before, the check of the transform, and the
optimum after. `gather` looks for them within a budget, `conclude` says what follows, and `decide` does both.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Integers, Labels, Whole, first_equal, integers
from kcsearch.case import Case, Verdict
from kcsearch.deadline import NEVER, PIECE, Deadline, OutOfTime
from kcsearch.errors import InputError, RunError
from kcsearch.limits import check_shape
from kcsearch.partitions import canonical, cost, matched
from kcsearch.proof.solver.portfolio import DEFAULT_WORK, Optimum, Progress, optimum
from kcsearch.proof.transform import Miss, worst_pair

# Without a proof of Γ there is no verdict, so the side after gets only this share of the work: little but restarts.
SHARE_WITHOUT_PROOF = 1 / 20
LARGEST_GAP = 2**1000  # a float cannot hold much more

Solver = Callable[..., Optimum]


class Evidence(NamedTuple):
    """All that a verdict rests on."""

    before: Integers  # (n, d)
    after: Integers  # (n, d)
    k: int
    first: Optimum  # of `before`; its labels are Γ
    second: Optimum  # of `after`
    miss: Miss | None  # a pair of points that breaks the Γ-transform
    transform_checked: bool = True  # False: time ran out first, so there may be a miss


def decide(
    before: Integers,
    after: Integers,
    k: int,
    *,
    scale: Fraction | None = None,
    distinct: bool = False,
    work: int | None = DEFAULT_WORK,
    timeout: float | None = None,
    hint: Labels | None = None,
    hint_after: Labels | None = None,
    first: Optimum | None = None,
    solver: Solver = optimum,
) -> Case:
    """Give the verdict on a pair exactly as it is.

    Parameters
    ----------
    before, after
        Integer points, both of shape (n, d).
    k
        The number of clusters.
    scale
        The user's unit. It is recorded and used in the note, and has no effect on the verdict.
    distinct
        Whether the pair is invalid if two points coincide on a side.
    work
        For the proof of each side; None is no limit.
    timeout
        Seconds for everything; None is no limit.
    hint, hint_after
        Partitions that are likely to be optimal.
    first
        The optimum of `before`, if it is known.
    solver
        Takes the place of `optimum`, such as one that is bound to workers.

    Returns
    -------
    Case
        With no statistics: `measures.statistics.measured` adds those.
    """
    deadline = Deadline(timeout)
    evidence = gather(
        before, after, k, work=work, deadline=deadline, hint=hint, hint_after=hint_after, first=first, solver=solver
    )
    return conclude(evidence, scale=scale, distinct=distinct)


def gather(
    before: Integers,
    after: Integers,
    k: int,
    *,
    work: int | None = DEFAULT_WORK,
    deadline: Deadline = NEVER,
    hint: Labels | None = None,
    hint_after: Labels | None = None,
    first: Optimum | None = None,
    solver: Solver = optimum,
) -> Evidence:
    """Prove both optima and check the transform, as far as the budget goes. The parameters are those of `decide`."""
    before = integers(before)
    after = integers(after)
    check_sides(before, after, k)
    first = first or optimum_of_side("before", before, k, work, deadline, hint, solver)
    labels = canonical(first.labels)
    first = first._replace(labels=labels)

    miss = None
    transform_checked = True
    try:
        miss = worst_pair(before, after, labels, deadline)
    except OutOfTime:
        transform_checked = False

    if not first.proven:
        work = int(min(work or DEFAULT_WORK, DEFAULT_WORK) * SHARE_WITHOUT_PROOF)
    if is_too_late(after, deadline):
        second = untried(after, labels)
    else:
        hint_after = labels if hint_after is None else hint_after
        second = optimum_of_side("after", after, k, work, deadline, hint_after, solver)
    return Evidence(before, after, int(k), first, second, miss, transform_checked)


def conclude(evidence: Evidence, *, scale: Fraction | None = None, distinct: bool = False) -> Case:
    """The case that the evidence supports. The parameters are those of `decide`."""
    before, after, k, first, second, miss, _ = evidence
    labels = first.labels
    kept = second.cost if np.array_equal(second.labels, labels) else cost(after, labels)
    if second.proven and kept < second.cost:
        raise RunError("internal error: Γ costs less after than the optimum that was proven")
    is_beaten = second.cost < kept
    labels_after = matched(labels, second.labels) if is_beaten else labels

    fault = miss.describe(scale) if miss else None
    if distinct:
        fault = _coincidence(before, "before") or _coincidence(after, "after") or fault
    verdict, note = _verdict(evidence, fault, is_beaten)
    return Case(
        verdict=verdict,
        k=k,
        before=before,
        after=after,
        labels_before=labels,
        labels_after=labels_after,
        cost_before=first.cost,
        cost_after=min(second.cost, kept),
        moved=int((labels_after != labels).sum()),
        strength=strength(first.cost, first.runner_up, second.cost, kept) if is_beaten and not fault else 0.0,
        scale=scale,
        gap_before=runner_up_gap(first.cost, first.runner_up),
        gap_after=runner_up_gap(second.cost, second.runner_up),
        runner_up_proven=bool(first.runner_up_proven and second.runner_up_proven),
        after_proven=None if second.proven or verdict == "unproven" else False,
        note=note,
    )


def optimum_of_side(
    side: str, X: Whole, k: int, work: int | None, deadline: Deadline, hint: Labels | None, solver: Solver = optimum
) -> Optimum:
    """The optimum of the side "before" or "after", with its progress reported to the deadline."""

    def report(state: Progress) -> None:
        share = float(state.lower_bound / state.cost) if state.cost else 1
        deadline.report(f"proving the optimum {side}: the lower bound is {share:.3%} of the best cost")

    return solver(X, k, work=work, timeout=deadline.left(), progress=report, hint=hint)


def is_too_late(X: Whole, deadline: Deadline) -> bool:
    """Whether time is up, and the points are so many that even a first guess at their optimum would take long."""
    return deadline.left() == 0 and X.size > PIECE


def untried(X: Whole, labels: Labels) -> Optimum:
    """Γ as the best partition known of a side that there was no time for."""
    return Optimum(
        labels=labels,
        cost=cost(X, labels),
        proven=False,
        unique=None,
        lower_bound=Fraction(0),
        runner_up=None,
        runner_up_proven=False,
        method="restarts",
        work=0,
    )


def check_sides(before: Integers, after: Integers, k: int) -> None:
    """Raise `InputError` unless the sides have one shape, which allows k clusters and is within the limits."""
    if before.ndim != 2 or before.shape != after.shape:
        shapes = [" × ".join(map(str, side.shape)) for side in (before, after)]
        raise InputError(f"the sides differ in shape: before is {shapes[0]}, and after is {shapes[1]}")
    check_shape(before.shape[0], before.shape[1], k)


def runner_up_gap(best: Fraction, runner_up: Fraction | None) -> float | None:
    """runner_up / best − 1; None where that is infinite, as JSON has no such number."""
    if runner_up == best:
        return 0.0
    if runner_up is None or runner_up > best * LARGEST_GAP:
        return None
    return float(runner_up / best - 1)


def strength(best_before: Fraction, runner_up: Fraction | None, best_after: Fraction, kept: Fraction) -> float:
    """How far a violation is from a tie on either side. `kept` is what Γ costs after."""
    lead = runner_up_gap(best_before, runner_up)
    drop = float(1 - best_after / kept)
    return drop if lead is None else min(lead, drop)


def _verdict(evidence: Evidence, fault: str | None, is_beaten: bool) -> tuple[Verdict, str | None]:
    """The verdict and its note. A tie before comes first: there is then no one Γ to hold the transform to."""
    first = evidence.first
    second = evidence.second
    needs = {"the proof of the optimum before": first.proven if _is_tied(first) else _is_settled(first)}
    verdict: Verdict
    note = None
    if _is_tied(first):
        verdict = "tie"
        note = "the optimum before is tied"
    elif fault:
        verdict = "invalid"
        note = f"not a Γ-transform: {fault}"
    else:
        needs["the check of the transform"] = evidence.transform_checked
        is_enough = second.proven if is_beaten or _is_tied(second) else _is_settled(second)
        needs["the proof of the optimum after"] = is_enough
        if is_beaten:
            verdict = "violation"
        elif _is_tied(second):
            verdict = "tie"
            note = "Γ shares the optimum after"
        else:
            verdict = "consistent"

    missing = [name for name, is_done in needs.items() if not is_done]
    if missing:
        advice = f"the restarts suggest {verdict}, but {missing[0]} ran out of budget"
        return "unproven", f"{advice}; {note}" if note else advice
    if not second.proven:
        note = f"{note}; the optimum after is not proven"
    return verdict, note


def _is_tied(side: Optimum) -> bool:
    return side.unique is False or side.runner_up == side.cost


def _is_settled(side: Optimum) -> bool:
    """Whether the optimum is proven, and also whether it is the only one."""
    return side.proven and side.unique is not None


def _coincidence(X: Integers, side: str) -> str | None:
    first = first_equal(X)
    copies = np.flatnonzero(first != np.arange(len(X)))
    if len(copies) == 0:
        return None
    return f"points {first[copies[0]]} and {copies[0]} (from 0) coincide {side}"
