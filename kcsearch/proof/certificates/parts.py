"""Proofs by the rule `parts`: a lower bound for any size, from the optima of disjoint samples."""

from collections.abc import Iterator
from fractions import Fraction
from math import floor

import numpy as np

from kcsearch.checker.check import ZOOM, Undecided
from kcsearch.deadline import Deadline
from kcsearch.proof.certificates.trials import OutOfSteps, Proof, Trials
from kcsearch.proof.solver.portfolio import optimum
from kcsearch.proof.solver.problem import Problem

SAMPLE_WORK = 50_000  # of the solver, for one sample: the checker could not follow a longer search
SAMPLE_STEPS = 1_000_000
GRID = 1024  # bounds are rounded down to multiples of one over this, so that their sum stays short


def sample_bounds(problem: Problem, deadline: Deadline) -> Iterator[tuple[Fraction, Proof]]:
    """Bounds with their proofs, from ever larger samples, until these are too hard or time ends.

    Parameters
    ----------
    problem
        The points and k.
    deadline
        When it passes, the samples that are done give the last bound.

    Yields
    ------
    bound : Fraction
    proof : dict
    """
    shuffled = np.random.default_rng(0).permutation(problem.n)
    size = problem.k + 8
    while size < problem.n and deadline.left() != 0:
        samples = np.array_split(shuffled, -(-problem.n // size))
        parts = []
        for rows in samples:
            part = _part(problem, rows, deadline)
            if part is None:
                break
            parts.append(part)
        yield sum((Fraction(part["bound"]) for part in parts), Fraction(0)), _proof(parts)
        if len(parts) < len(samples):
            return
        size += size // 3


def _part(problem: Problem, rows: np.ndarray, deadline: Deadline) -> Proof | None:
    X = problem.X[rows]
    bound = optimum(X, problem.k, work=SAMPLE_WORK).lower_bound if len(rows) > problem.k else Fraction(0)
    bound = Fraction(floor(bound * GRID), GRID)
    try:
        proof = Trials(X, problem.k, deadline).bound({"rule": "enumeration", "zoom": ZOOM}, bound, SAMPLE_STEPS)
    except (OutOfSteps, Undecided):
        return None
    return {"points": problem.distinct.inverse[rows].tolist(), "bound": str(bound), "proof": proof}


def _proof(parts: list[Proof]) -> Proof:
    steps = sum(part["proof"].pop("steps") for part in parts)
    return {"rule": "parts", "parts": parts, "steps": steps}
