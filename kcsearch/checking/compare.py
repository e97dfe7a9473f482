"""Holding each field of a stated case to what its coordinates give.

A field is either right, a *fault* (shown to be false), or a *doubt* (neither shown nor refuted within the budget).
No rule reads `note`, `geometry`, `transform` or `column_names`, which are words for the reader.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from kcsearch.arrays import Integers, Labels
from kcsearch.case import Case
from kcsearch.deadline import Deadline, OutOfTime
from kcsearch.fields import DERIVED, SHAPE
from kcsearch.measures.alpha_gamma import alpha_gamma
from kcsearch.measures.spacing import spacing
from kcsearch.measures.statistics import measured
from kcsearch.partitions import cost, moved
from kcsearch.proof.immunity import IMMUNITY_WORK, is_immune
from kcsearch.proof.runner_up import best_runner_up, single_move_cost
from kcsearch.proof.solver.portfolio import DEFAULT_WORK
from kcsearch.proof.transform import worst_pair
from kcsearch.proof.verdict import decide, runner_up_gap

PLACES = 6  # a record may round its floats to so many decimal places, or significant digits
FLOAT_NOISE = 1e-15  # what another program's floats may make of a zero
# A hit rate is a share of at least 256 random runs. Two honest ones differ by six standard errors once in 10⁸ times.
HIT_RATE_RUNS = 256
HIT_RATE_ERRORS = 6


@dataclass
class Comparison:
    """A stated case beside the one that the solver makes of its coordinates."""

    fresh: Case
    faults: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    def expect(self, name: str, stated: object, truth: object) -> None:
        """Note a fault if a field is stated, and differs from the truth by more than a float may."""
        if stated is None or stated == truth:
            return
        if not (isinstance(truth, float) and isinstance(stated, float | int) and _is_close(stated, truth)):
            self.faults.append(f"{name} is {truth}, not {stated!s:.80}")


def compare(claim: Case, stated: Mapping[str, Any], *, work: int | None, timeout: float | None) -> Comparison:
    """Find the faults and doubts in a case. That the solver cannot finish a proof is neither.

    Parameters
    ----------
    claim
        The case as it is stated.
    stated
        Its JSON form, for the derived fields, which a `Case` computes by itself.
    work, timeout
        The solver's budget, as for `decide`.

    Returns
    -------
    Comparison
    """
    is_labelled = all(_is_partition(labels, claim) for labels in (claim.labels_before, claim.labels_after))
    fresh = decide(
        claim.before,
        claim.after,
        claim.k,
        scale=claim.scale,
        distinct=claim.scale is None,  # a rule of the file format: only users' data may repeat a point
        work=work if is_labelled and claim.verdict != "unproven" else DEFAULT_WORK,
        timeout=timeout,
        hint=claim.labels_before if is_labelled else None,
        hint_after=claim.labels_after if is_labelled else None,
    )
    deadline = Deadline(timeout)
    prose: dict[str, Any] = {
        "geometry": claim.geometry,
        "transform": claim.transform,
        "column_names": claim.column_names,
    }
    result = Comparison(replace(measured(fresh, deadline=deadline), **prose))
    if not is_labelled:
        result.faults.append(f"the labels are not a partition into {claim.k}, numbered from 0")
        return result
    _compare_arithmetic(claim, stated, result)
    try:
        if claim.verdict != "unproven":
            _compare_proofs(claim, result, deadline)
        _compare_distances(claim, result, deadline)
    except OutOfTime as activity:
        result.doubts.append(f"out of time while {activity}")
    if claim.verdict != "unproven" and not result.faults:
        # The other fields are measured from the optima, so they mean nothing if those are false.
        _compare_gap(claim, "before", result, timeout)
        _compare_gap(claim, "after", result, timeout)
        _compare_strength(claim, result)
        _compare_hit_rates(claim, result)
    return result


def _is_partition(labels: Labels, claim: Case) -> bool:
    return len(labels) == claim.n and np.array_equal(np.unique(labels), np.arange(claim.k))


def _is_close(stated: float, found: float) -> bool:
    """Whether `stated` is `found`, rounded. A tiny number that is written to more places must be right to those."""
    if not (math.isfinite(stated) and math.isfinite(found)):
        return stated == found
    places = -int(Decimal(str(stated)).as_tuple().exponent)
    rounding = 10.0**-PLACES if places <= PLACES else 10.0**-places / 2
    return math.isclose(stated, found, rel_tol=10.0**-PLACES, abs_tol=rounding + FLOAT_NOISE)


def _compare_arithmetic(claim: Case, stated: Mapping[str, Any], result: Comparison) -> None:
    """The fields that follow from the points and the labels, whatever the optima are."""
    result.expect("cost_before", claim.cost_before, cost(claim.before, claim.labels_before))
    result.expect("cost_after", claim.cost_after, cost(claim.after, claim.labels_after))
    result.expect("moved", claim.moved, moved(claim.labels_before, claim.labels_after))
    for derived in SHAPE + DERIVED:
        result.expect(derived.name, stated.get(derived.name), getattr(claim, derived.name))
    for name in ("strength", "gap_before", "gap_after"):
        if (getattr(claim, name) or 0) < 0:
            result.faults.append(f"{name} cannot be negative")
    if claim.verdict == "unproven":  # its optima are not known, but its own labels bound its strength
        drop = _drop(claim)
        if claim.strength > drop and not _is_close(claim.strength, drop):
            result.faults.append(f"strength is at most {drop}, not {claim.strength}")
    if claim.immune and claim.verdict not in ("consistent", "invalid"):
        result.faults.append(f"a case that is {claim.verdict} cannot be immune")


def _compare_distances(claim: Case, result: Comparison, deadline: Deadline) -> None:
    """The fields that take all pairs of points, and so may run out of time."""
    if claim.alpha is not None or claim.gamma is not None:
        alpha, gamma = alpha_gamma(claim.before, claim.labels_before, deadline)
        result.expect("alpha", claim.alpha, alpha)
        result.expect("gamma", claim.gamma, gamma)
    if claim.spacing is not None:
        found = result.fresh.spacing or spacing(claim.before, claim.after, deadline=deadline)
        result.expect("spacing", claim.spacing, found)


def _compare_proofs(claim: Case, result: Comparison, deadline: Deadline) -> None:
    """What the solver refutes. Even an unfinished proof may have met a cheaper partition."""
    fresh = result.fresh
    if fresh.verdict not in (claim.verdict, "unproven"):
        reason = f": {fresh.note}" if fresh.note else ""
        result.faults.append(f"the verdict is {fresh.verdict}, not {claim.verdict}{reason}")
    elif fresh.verdict == "unproven" and claim.verdict in ("violation", "consistent"):
        if worst_pair(claim.before, claim.after, claim.labels_before, deadline):
            result.faults.append("not a Γ-transform")
        is_beaten = claim.cost_after < cost(claim.after, claim.labels_before)
        if is_beaten != (claim.verdict == "violation"):
            result.faults.append(f"the costs after do not make it {claim.verdict}")
    if fresh.cost_before < cost(claim.before, claim.labels_before):
        result.faults.append(f"labels_before is not optimal: another partition costs {fresh.cost_before}")
    if claim.after_proven is False:
        if claim.verdict not in ("invalid", "tie") or (
            claim.verdict == fresh.verdict == "tie" and fresh.gap_before != 0
        ):
            result.faults.append("this verdict needs the optimum after, yet after_proven is false")
    elif fresh.cost_after < cost(claim.after, claim.labels_after):
        result.faults.append(f"labels_after is not optimal: another partition costs {fresh.cost_after}")
    if claim.immune and not fresh.immune and not is_immune(claim.before, claim.labels_before, 20 * IMMUNITY_WORK):
        result.faults.append("immunity cannot be proven")


def _compare_gap(claim: Case, side: str, result: Comparison, timeout: float | None) -> None:
    """A gap that rests on the best runner-up found bounds the true gap from above, so two honest ones may differ."""
    name = f"gap_{side}"
    stated: float | None = getattr(claim, name)
    if stated is None or (side == "after" and claim.after_proven is False):
        return
    X: Integers = getattr(claim, side)
    labels: Labels = getattr(claim, f"labels_{side}")
    best: Fraction = getattr(claim, f"cost_{side}")
    found = _or_infinite(getattr(result.fresh, name))
    is_exact = bool(result.fresh.runner_up_proven) or found == 0
    is_lower = stated < found and not _is_close(stated, found)
    if not is_exact and (is_lower or claim.runner_up_proven):
        runner_up, is_exact = best_runner_up(
            X, labels, work=None if claim.runner_up_proven else DEFAULT_WORK, timeout=timeout
        )
        found = min(found, _or_infinite(runner_up_gap(best, runner_up)))
    if _is_close(stated, found):
        if claim.runner_up_proven and not is_exact:
            result.doubts.append(f"the runner-up {side} could not be proven")
    elif stated < found and not is_exact:
        result.doubts.append(f"no runner-up was found for a {name} of {stated}; the least is {found}")
    elif stated < found or claim.runner_up_proven is not False:
        result.expect(name, stated, found)
    else:  # every search for a runner-up tries the moves of one point
        most = _or_infinite(runner_up_gap(best, single_move_cost(X, labels)))
        if stated > most and not _is_close(stated, most):
            result.faults.append(f"{name} is at most {found}, not {stated}")


def _or_infinite(value: float | None) -> float:
    return math.inf if value is None else value


def _compare_strength(claim: Case, result: Comparison) -> None:
    strength = 0.0
    if claim.verdict == "violation":
        lead = result.fresh.gap_before if claim.gap_before is None else claim.gap_before
        strength = min(_or_infinite(lead), _drop(claim))
    result.expect("strength", claim.strength, strength)


def _drop(claim: Case) -> float:
    """The share of Γ's cost after that `labels_after` saves."""
    kept = cost(claim.after, claim.labels_before)
    return float(1 - claim.cost_after / kept) if 0 <= claim.cost_after < kept else 0.0


def _compare_hit_rates(claim: Case, result: Comparison) -> None:
    if claim.after_proven is False:  # then the rates are of no known optimum
        return
    for name in ("hit_rate", "hit_rate_random"):
        stated = getattr(claim, name)
        found = getattr(result.fresh, name)
        if stated is None:
            continue
        if found is None:
            result.doubts.append(f"{name} could not be measured in time")
            continue
        mean = (stated + found) / 2
        standard_error = math.sqrt(2 * mean * (1 - mean) / HIT_RATE_RUNS)
        if abs(stated - found) > HIT_RATE_ERRORS * standard_error:
            result.faults.append(f"{name} is about {found:.3g}, not {stated}")
