"""Proofs by the rule `parts`: a lower bound for any size, from the optima of disjoint samples.

The points are first dealt into small samples. Then pairs of samples are merged, which can only raise the bound, until
the samples are too hard or time ends.
"""

import json
from collections import deque
from collections.abc import Callable
from fractions import Fraction
from math import floor
from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Integers, Labels
from kcsearch.checker.check import MAX_LINE
from kcsearch.deadline import Deadline
from kcsearch.proof.certificates.trials import Proof
from kcsearch.proof.solver.portfolio import SAMPLE_WORK, optimum
from kcsearch.proof.solver.problem import Problem

SPARE_POINTS = 9  # beyond k, in the first samples
SAMPLE_SECONDS = 10  # to certify one
MAX_BYTES = MAX_LINE // 4  # of all their proofs
GRID = 1024  # bounds are rounded down to multiples of one over this, so that their sum stays short

Prover = Callable[[Integers, Labels, Deadline], tuple[Proof, bool] | None]


class Part(NamedTuple):
    """A sample, and the proof of a bound on its optimum."""

    rows: Labels
    bound: Fraction
    proof: Proof


def sample_bound(problem: Problem, goal: Fraction, prove: Prover, deadline: Deadline) -> tuple[Fraction, Proof]:
    """A lower bound from samples, with its proof.

    Parameters
    ----------
    problem
        The points and k.
    goal, deadline
        It stops at either.
    prove
        Certifies the optimum of a sample.

    Returns
    -------
    bound : Fraction
    proof : dict
    """
    shuffled = np.random.default_rng(0).permutation(problem.n)
    undealt = np.array_split(shuffled, -(-problem.n // (problem.k + SPARE_POINTS)))
    parts: deque[Part] = deque()
    total = Fraction(0)
    written = 0
    while total < goal and (undealt or len(parts) > 2) and written < MAX_BYTES and deadline.left() != 0:
        deadline.report("certifying a bound from samples")
        merged = [] if undealt else [parts[0], parts[1]]
        rows = undealt.pop() if undealt else np.concatenate([part.rows for part in merged])
        part = _solved(problem, rows, prove, deadline)
        if part is None:
            break
        for _ in merged:
            total -= parts.popleft().bound
        parts.append(part)
        total += part.bound
        written += len(json.dumps(part.proof))
    inverse = problem.distinct.inverse
    listed = [{"points": inverse[rows].tolist(), "bound": str(bound), "proof": proof} for rows, bound, proof in parts]
    return total, {"rule": "parts", "parts": listed, "steps": sum(part.proof.get("steps", 0) for part in parts)}


def _solved(problem: Problem, rows: Labels, prove: Prover, deadline: Deadline) -> Part | None:
    X = problem.X[rows]
    if len(rows) <= problem.k:
        return Part(rows, Fraction(0), {})
    found = optimum(X, problem.k, work=SAMPLE_WORK)
    seconds = deadline.left()
    sample_deadline = Deadline(SAMPLE_SECONDS if seconds is None else min(seconds, SAMPLE_SECONDS))
    proven = prove(X, found.labels, sample_deadline) if found.proven else None
    return None if proven is None else Part(rows, Fraction(floor(found.cost * GRID), GRID), proven[0])
