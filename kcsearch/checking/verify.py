"""Verifying recorded claims. A verdict is confirmed only on the word of the stand-alone checker."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from kcsearch.case import Case
from kcsearch.checker.check import Undecided, Unreadable, Wrong, check_line
from kcsearch.checking.compare import Comparison, compare
from kcsearch.checking.memory import capped_memory
from kcsearch.checking.records import Claim, read_claims
from kcsearch.deadline import Deadline
from kcsearch.errors import InputError
from kcsearch.proof.certificates import Meter, Refuted, case_certificate, certified_sides
from kcsearch.proof.solver.portfolio import DEFAULT_WORK

CHECK_ALLOWANCE = 4  # times the timeout: twice what making the certificates of two sides may take


class Verification(NamedTuple):
    """What `verify` found. It is true if `ok` is.

    Attributes
    ----------
    confirmed : int
        How many claims hold in every field.
    unproven : int
        How many cases claim no proof, and have their arithmetic right.
    undecided : list of str
        The ids of the cases that were neither confirmed nor refuted within the budget.
    refuted : dict of str to list of str
        The faults of each false case.
    """

    confirmed: int
    unproven: int
    undecided: list[str]
    refuted: dict[str, list[str]]

    @property
    def ok(self) -> bool:
        """Whether some claim is confirmed, and none is false or undecided."""
        return self.confirmed > 0 and not self.undecided and not self.refuted

    def __bool__(self) -> bool:
        return self.ok


def verify(
    path: str | os.PathLike[str],
    *,
    timeout: float | None = 60,
    progress: Callable[[int], object] | None = None,
    explain: Callable[[str], object] | None = None,
) -> Verification:
    """Check every field of each case in a file, by the case's certificate or by one that is made for it.

    Parameters
    ----------
    path : str or path
        JSON Lines from `export` or `solve --certificate`. "-" is standard input.
    timeout : float or None
        Seconds to certify each side of a case. None is no limit.
    progress : callable, optional
        Gets the number of claims that are done: after each, and about once a second during a long one.
    explain : callable, optional
        Gets a line of text for each undecided claim, which says why.

    Returns
    -------
    Verification

    Raises
    ------
    InputError
        If the file is empty or unreadable, or a line is malformed.

    Examples
    --------
    >>> import json, pathlib, kcsearch
    >>> case = kcsearch.check([0, 1, 10, 11], [0, 1, 20, 21], k=2)
    >>> _ = pathlib.Path("case.jsonl").write_text(json.dumps(case.to_json()))
    >>> kcsearch.verify("case.jsonl")
    Verification(confirmed=1, unproven=0, undecided=[], refuted={})
    """
    confirmed = 0
    unproven = 0
    undecided = []
    refuted = {}
    done = 0

    def report(_: str = "") -> None:
        if progress:
            progress(done)

    for claim in read_claims(path):
        if claim.case is None:
            name = f"line {done + 1}"
            faults, doubts = ask_checker(claim.stated, claim.where, timeout, report)
        else:
            name = claim.case.id
            comparison = examine(claim, timeout, report)
            faults = comparison.faults
            doubts = comparison.doubts
        done += 1
        if faults:
            refuted[name if claim.case is None else f"case {done} ({name})"] = faults
        elif doubts:
            undecided.append(name)
            if explain:
                explain(f"{name}: undecided: {'; '.join(doubts)}")
        elif claim.case is not None and claim.case.verdict == "unproven":
            unproven += 1
        else:
            confirmed += 1
        report()
    if not done:
        raise InputError(f"{path} holds no cases")
    return Verification(confirmed, unproven, undecided, refuted)


def examine(claim: Claim, timeout: float | None, progress: Callable[[str], object] | None = None) -> Comparison:
    """All the faults and doubts of a case. If there are none, the checker has confirmed the verdict that it claims.

    Parameters
    ----------
    claim
        A line that holds a case.
    timeout, progress
        As for `case_certificate`.

    Returns
    -------
    Comparison
    """
    case = claim.case
    assert case is not None
    # The solver is here only to refute and to measure, so it need not finish a proof.
    comparison = compare(case, claim.stated, work=DEFAULT_WORK, timeout=timeout)
    if not comparison.faults and case.verdict != "unproven":
        faults, doubts = _certify_and_ask(case, claim, timeout, progress)
        comparison.faults += faults
        comparison.doubts += doubts
    return comparison


def _certify_and_ask(
    case: Case, claim: Claim, timeout: float | None, progress: Callable[[str], object] | None
) -> tuple[list[str], list[str]]:
    certificate = claim.stated.get("certificate")
    if certificate is None or (isinstance(certificate, dict) and not all(map(certificate.get, certified_sides(case)))):
        try:
            certificate = case_certificate(case, timeout, progress) | (certificate or {})
        except Refuted as error:
            return [str(error)], []
    return ask_checker(claim.stated | {"certificate": certificate}, claim.where, timeout, progress)


def ask_checker(
    line: dict[str, Any], where: str, timeout: float | None, progress: Callable[[str], object] | None
) -> tuple[list[str], list[str]]:
    """The checker's word on a line.

    Parameters
    ----------
    line, where
        The line, and its place for the message of the `InputError` that a malformed one raises.
    timeout, progress
        As for `case_certificate`.

    Returns
    -------
    faults, doubts : list of str
        Both are empty if the line holds.
    """
    try:
        with capped_memory():
            check_line(line, Meter(Deadline(timeout and CHECK_ALLOWANCE * timeout, progress)))
    except Wrong as fault:
        return [str(fault)], []
    except Undecided as doubt:
        return [], [str(doubt)]
    except MemoryError:
        return [], ["out of memory"]
    except Unreadable as error:
        raise InputError(f"{where}: {error}") from None
    return [], []
