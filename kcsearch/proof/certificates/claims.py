"""Whole claims with their certificates, in the form that the checker reads."""

from collections.abc import Callable
from typing import Any

from kcsearch.arrays import Integers, integers
from kcsearch.case import Case
from kcsearch.checker.check import FORMAT, MAX_LINE
from kcsearch.deadline import Deadline
from kcsearch.errors import InputError
from kcsearch.proof.certificates.portfolio import prove_bound, prove_optimum
from kcsearch.proof.certificates.trials import Refuted
from kcsearch.proof.solver.portfolio import Optimum, ProofError

FALLBACK_SHARE = 0.25  # of the timeout: the extra time for a lower bound, when an optimum could not be certified

Report = Callable[[str], object]


def case_certificate(case: Case, timeout: float | None, progress: Report | None = None) -> dict[str, Any]:
    """The certificate of a case.

    Parameters
    ----------
    case, timeout, progress
        As for `kcsearch.certify`.

    Returns
    -------
    dict
        Its format, and the proof of each side of `certified_sides` that was found in time.
    """
    certificate: dict[str, Any] = {"format": FORMAT}
    for side in certified_sides(case):
        try:
            found = prove_optimum(getattr(case, side), getattr(case, f"labels_{side}"), Deadline(timeout, progress))
        except Refuted as error:
            raise Refuted(f"{side}: {error}") from None
        if found is not None:
            certificate[side] = found[0]
    return certificate


def certified_sides(case: Case) -> tuple[str, ...]:
    """The sides whose optimum a proven case claims."""
    return ("before",) if case.after_proven is False else ("before", "after")


def certify_optimum(
    X: Integers, k: int, found: Optimum, *, timeout: float | None = 60, progress: Report | None = None
) -> dict[str, Any]:
    """What the solver found, with its certificate, as `solve --certificate` writes it.

    Parameters
    ----------
    X, k
        Integer points, and the number of clusters.
    found
        The solver's result on those integers.
    timeout
        Seconds to spend. None is no limit.
    progress
        Gets a line of text about once a second.

    Returns
    -------
    dict
        Plain values for `json.dumps`. If `unique` is None, only `lower_bound` is certified: the solver had no proof, or
        its proof could not be certified in time. That bound may be lower than the solver's.

    Raises
    ------
    InputError
        If the points are too many for one line.
    ProofError
        If the checker contradicts the solver.
    """
    digits = len(str(max(int(X.max()), -int(X.min()))))
    if X.size * (digits + 3) > MAX_LINE:
        raise InputError(f"the points are too many for a certificate, whose line holds {MAX_LINE >> 20} MB")
    claim = {"points": integers(X).tolist(), "k": k, "labels": found.labels.tolist(), "cost": str(found.cost)}
    if found.proven:
        try:
            proven = prove_optimum(X, found.labels, Deadline(timeout, progress))
        except Refuted as error:
            raise ProofError(found.method, str(error)) from None
        if proven is not None:
            proof, unique = proven
            if unique != found.unique:
                raise ProofError(found.method, f"the optimum is {'unique' if unique else 'tied'}")
            return claim | {
                "unique": unique,
                "lower_bound": claim["cost"],
                "certificate": {"format": FORMAT, "proof": proof},
            }
        timeout = timeout and timeout * FALLBACK_SHARE
    bound, reason = prove_bound(X, found, Deadline(timeout, progress))
    return claim | {"unique": None, "lower_bound": str(bound), "certificate": {"format": FORMAT, "proof": reason}}
