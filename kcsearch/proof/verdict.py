"""The verdict on a pair of point sets."""

import time
from fractions import Fraction

import numpy as np

from kcsearch.arrays import Integers, Labels, first_equal, integers
from kcsearch.case import Case, Verdict
from kcsearch.errors import InputError
from kcsearch.limits import check_shape
from kcsearch.partitions import canonical, cost, matched
from kcsearch.proof.solver.portfolio import DEFAULT_WORK, Optimum, optimum
from kcsearch.proof.transform import Miss, root, worst_pair
from kcsearch.rounding import shown

UNPROVEN_AFTER = "the optimum after is not proven"  # of an invalid pair or a tie before, whose verdict does not need it


def decide(
    before: Integers,
    after: Integers,
    k: int,
    *,
    scale: Fraction | None = None,
    work: int | None = DEFAULT_WORK,
    timeout: float | None = None,
    hint: Labels | None = None,
    hint_after: Labels | None = None,
    first: Optimum | None = None,
) -> Case:
    """The case, without the measures that no verdict depends on.

    `work` bounds the proof of each side, and `timeout` both together. `hint` is the likely Γ, and `first` the optimum
    of `before` if it is known. Points may coincide only in users' data, which is marked by its `scale`.
    """
    before, after, started = integers(before), integers(after), time.monotonic()
    check_sides(before, after, k)
    first = first or optimum(before, k, work=work, timeout=timeout, hint=hint)
    gamma = canonical(first.labels)
    miss = worst_pair(before, after, gamma)
    if timeout is not None:
        timeout = max(timeout - (time.monotonic() - started), 0)
    # Without a proof of Γ there is no verdict, so the other side gets little more than restarts.
    work = work if _is_settled(first) else min(work or DEFAULT_WORK, DEFAULT_WORK) // 20
    second = optimum(after, k, work=work, timeout=timeout, hint=gamma if hint_after is None else hint_after)
    kept = cost(after, gamma)
    beaten = second.cost < kept
    labels_after = matched(gamma, second.labels) if beaten else gamma
    fault = None if miss is None else describe(miss, scale)
    if scale is None:
        fault = _coincidence(before, "before") or _coincidence(after, "after") or fault
    verdict, note = _verdict(first, second, fault, beaten)
    return Case(
        verdict=verdict,
        k=int(k),
        before=before,
        after=after,
        labels_before=gamma,
        labels_after=labels_after,
        cost_before=first.cost,
        cost_after=min(second.cost, kept),
        moved=int((labels_after != gamma).sum()),
        strength=strength(first.cost, first.runner_up, second.cost, kept) if beaten and not fault else 0.0,
        scale=scale,
        gap_before=gap(first.cost, first.runner_up),
        gap_after=gap(second.cost, second.runner_up),
        runner_up_proven=bool(first.runner_up_proven and second.runner_up_proven),
        note=note,
    )


def check_sides(before: Integers, after: Integers, k: int) -> None:
    if before.ndim != 2 or before.shape != after.shape:
        shapes = (" × ".join(map(str, side.shape)) for side in (before, after))
        raise InputError("the sides differ in shape: before is {}, and after is {}".format(*shapes))
    check_shape(before.shape[0], before.shape[1], k)


def gap(best: Fraction, runner_up: Fraction | None) -> float | None:
    """runner_up / best − 1; None where that is infinite, as JSON has no such number."""
    if runner_up == best:
        return 0.0
    return None if runner_up is None or runner_up > best * 2**1000 else float(runner_up / best - 1)


def strength(best_before: Fraction, runner_up: Fraction | None, best_after: Fraction, gamma_after: Fraction) -> float:
    lead, drop = gap(best_before, runner_up), float(1 - best_after / gamma_after)
    return drop if lead is None else min(lead, drop)


def describe(miss: Miss, scale: Fraction | None) -> str:
    old, new, size = (length * (scale or 1) for length in (root(miss.before), root(miss.after), miss.size))
    where = (
        "share a cluster, but their distance grows"
        if miss.within
        else "are in two clusters, but their distance shrinks"
    )
    return f"points {miss.i} and {miss.j} (from 0) {where} by {shown(size, 3)}, from {shown(old)} to {shown(new)}"


def _verdict(first: Optimum, second: Optimum, fault: str | None, beaten: bool) -> tuple[Verdict, str | None]:
    """A tie before comes first: there is then no one Γ to hold the transform to."""
    verdict: Verdict
    note: str | None
    if first.runner_up == first.cost or (first.proven and first.unique is False):
        verdict, note, proven = "tie", "the optimum before is tied", first.proven
    elif fault:
        verdict, note, proven = "invalid", f"not a Γ-transform: {fault}", _is_settled(first)
    elif beaten:
        verdict, note, proven = "violation", None, _is_settled(first) and second.proven
    elif second.runner_up == second.cost or (second.proven and second.unique is False):
        verdict, note, proven = "tie", "Γ shares the optimum after", _is_settled(first) and second.proven
    else:
        verdict, note, proven = "consistent", None, _is_settled(first) and _is_settled(second)
    if not proven:
        side = "after" if _is_settled(first) else "before"
        advice = f"the restarts suggest {verdict}, but the proof of the optimum {side} ran out of budget"
        return "unproven", f"{advice}; {note}" if note else advice
    return verdict, note if second.proven else f"{note}; {UNPROVEN_AFTER}"


def _is_settled(side: Optimum) -> bool:
    return side.proven and side.unique is not None


def _coincidence(X: Integers, side: str) -> str | None:
    first = first_equal(X)
    j = (first != np.arange(len(X))).argmax()
    return f"points {first[j]} and {j} (from 0) coincide {side}" if j else None
