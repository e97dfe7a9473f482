"""Proving a given case again, so that nothing stores a verdict on trust."""

import json
from dataclasses import replace

from kcsearch.case import Case
from kcsearch.checking.compare import Comparison, compare
from kcsearch.checking.records import parse_claim
from kcsearch.errors import InputError


def reprove(case: Case, *, timeout: float | None = 60) -> Case:
    """Prove a case again from its coordinates, with the solver.

    Parameters
    ----------
    case
        Any case, such as one that was built or changed by hand.
    timeout
        Seconds for the proofs. None is no limit.

    Returns
    -------
    Case
        The same case if it holds. If time runs out first, what is known of it, as `unproven`.

    Raises
    ------
    InputError
        If a field is malformed or false.
    """
    try:
        text = json.dumps(case.to_json())
    except (AttributeError, IndexError, TypeError, ValueError) as error:  # from the fields that a case derives
        raise InputError(f"the given case is malformed: {error}") from None
    claim = parse_claim(text, "the given case")
    assert claim.case is not None
    comparison = compare(claim.case, claim.stated, work=None, timeout=timeout)
    if comparison.faults:
        raise InputError(f"case {case.id} is false: {'; '.join(comparison.faults)}")
    if case.verdict == "unproven":
        return case
    is_proven = comparison.fresh.verdict == case.verdict and (
        case.after_proven is False or comparison.fresh.after_proven is not False
    )
    return case if is_proven and not comparison.doubts else as_found(case, comparison)


def as_found(claim: Case, comparison: Comparison) -> Case:
    """The fresh case of a comparison, with what only the claim can tell.

    Parameters
    ----------
    claim
        A case without faults.
    comparison
        Its comparison.

    Returns
    -------
    Case
        If the verdicts agree, it keeps the claim's immunity, which a larger budget proved, and the story of a repair.
    """
    fresh = comparison.fresh
    if fresh.verdict != claim.verdict:
        return fresh
    return replace(fresh, immune=claim.immune or fresh.immune, note=fresh.note or claim.note)
