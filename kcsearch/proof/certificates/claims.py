"""Whole claims with their certificates, in the form that the checker reads."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kcsearch.arrays import Integers, magnitude
from kcsearch.case import Case
from kcsearch.checker.check import FORMAT, MAX_LINE
from kcsearch.deadline import Deadline
from kcsearch.errors import InputError
from kcsearch.partitions import cost
from kcsearch.points import Points, PointsLike, read_points
from kcsearch.proof.certificates.portfolio import prove_bound, prove_optimum
from kcsearch.proof.certificates.trials import Refuted
from kcsearch.proof.solver.portfolio import Optimum, ProofError

FALLBACK_SHARE = 0.25  # of the timeout: the extra time for a lower bound, when an optimum could not be certified
CHARACTERS_PER_NUMBER = 3  # beside its digits: a sign, a comma and a space
CHARACTERS_PER_ROW = 8  # its brackets and its label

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
    points: PointsLike,
    found: Optimum,
    *,
    weights: ArrayLike | None = None,
    timeout: float | None = 60,
    progress: Report | None = None,
) -> dict[str, Any]:
    """A result of `solve` with its certificate, as `solve --certificate` writes it.

    Parameters
    ----------
    points, weights
        As they were given to `solve`. The line holds each point as many times as its weight.
    found
        The result of `solve`.
    timeout
        Seconds to spend. None is no limit.
    progress
        Gets a line of text about once a second.

    Returns
    -------
    dict
        Plain values for `json.dumps`, on integer points. If `unique` is None, only `lower_bound` is certified: the
        solver had no proof, or its proof could not be certified in time. That bound may be lower than the solver's.

    Raises
    ------
    InputError
        If the result is of other points, or they are too many for one line.
    RunError
        If the checker contradicts the solver.

    Examples
    --------
    >>> import kcsearch
    >>> found = kcsearch.solve([0, 1, 3], 2, weights=[1, 2, 1])
    >>> line = kcsearch.certify_optimum([0, 1, 3], found, weights=[1, 2, 1])
    >>> line["points"], line["cost"], line["unique"]
    ([[0], [1], [1], [3]], '2/3', True)
    """
    X, found = _on_integer_rows(read_points(points), found, weights)
    claim = {"points": X.tolist(), "k": int(found.labels.max()) + 1, "labels": found.labels.tolist()}
    claim["cost"] = str(found.cost)
    if found.proven:
        try:
            proven = prove_optimum(X, found.labels, Deadline(timeout, progress))
        except Refuted as error:
            raise ProofError(found.method, str(error)) from None
        if proven is not None:
            proof, unique = proven
            # At a cost of 0, the copies of a point can be parted for free, which a weighted point cannot.
            if unique != found.unique and (weights is None or found.cost > 0):
                raise ProofError(found.method, f"the optimum is {'unique' if unique else 'tied'}")
            certificate = {"format": FORMAT, "proof": proof}
            return claim | {"unique": unique, "lower_bound": claim["cost"], "certificate": certificate}
        timeout = timeout and timeout * FALLBACK_SHARE
    bound, reason = prove_bound(X, found, Deadline(timeout, progress))
    return claim | {"unique": None, "lower_bound": str(bound), "certificate": {"format": FORMAT, "proof": reason}}


def _on_integer_rows(points: Points, found: Optimum, weights: ArrayLike | None) -> tuple[Integers, Optimum]:
    """The integers, with each row repeated by its weight, and the same result on those."""
    n, d = points.whole.shape
    copies = np.ones(n) if weights is None else np.asarray(weights, float)
    mismatch = InputError("the result is not that of these points and weights")
    if not copies.shape == found.labels.shape == (n,) or not (copies >= 1).all():
        raise mismatch
    digits = len(str(magnitude(points.whole)))
    if copies.sum() * (d * (digits + CHARACTERS_PER_NUMBER) + CHARACTERS_PER_ROW) > MAX_LINE:
        raise InputError(f"the points are too many for a certificate, whose line holds {MAX_LINE >> 20} MB")
    rows = np.repeat(np.arange(n), copies.astype(np.int64))
    X = points.integers[rows]
    found = found.rescaled(1 / points.scale**2)._replace(labels=found.labels[rows])
    if cost(X, found.labels) != found.cost:
        raise mismatch
    return X, found
