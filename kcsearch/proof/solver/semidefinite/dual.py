"""Rounds a node's multipliers to integers, and finds in exact arithmetic what they prove.

Let D[a, b] be the sum of the squared distances between the points of two groups, so that twice the cost is Σ D·Z. For
any integers, the row sums and the trace of Z give

    2·scale·cost = 2·(Σ duals − k·count_dual) + Σ Z·(factor·factorᵀ) + 2·Σ multiplier·(a cut's slack) + Σ Z·rest,

which defines `rest`. On a partition the two middle sums are not negative. The duals are lowered until no entry of
`rest` is either, and the first term is then a bound. docs/certificate-format.md has the proof.
"""

from collections.abc import Generator
from fractions import Fraction
from math import frexp, isqrt
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg

from kcsearch.arrays import Floats, Integers, Labels
from kcsearch.proof.solver.problem import Problem
from kcsearch.proof.solver.semidefinite.node import Node
from kcsearch.proof.solver.semidefinite.relaxation import Spectrum

FACTOR_BITS = 38  # rounding the factor then costs the bound about m·2⁻³⁸ of the cost
LIMB_BITS = 20  # a sum of 2¹³ products of two limbs is exact in float64, in any order
MAX_TERMS = 2**13
BLOCK = 2**16  # entries of `rest` that are held as Python integers at one time


class Dual(NamedTuple):
    """Multipliers in integers, and the bound that they prove."""

    bound: Fraction  # on each partition of the node but the excluded one
    scale: int
    duals: Integers  # (m,)
    count_dual: int
    cuts: Labels
    cut_multipliers: Integers
    factor: Integers  # (m, m − k), lower triangular
    excluded: Labels

    def to_json(self) -> dict[str, Any]:
        """A leaf of a certificate."""
        cuts = zip(self.cuts.tolist(), self.cut_multipliers.tolist(), strict=True)
        leaf = {
            "scale": self.scale,
            "duals": self.duals.tolist(),
            "count_dual": self.count_dual,
            "cuts": [[a, b, weight] if c == a else [a, b, c, weight] for (a, b, c), weight in cuts],
            "factor": [row[: a + 1] for a, row in enumerate(self.factor.tolist())],
        }
        return leaf | {"labels": self.excluded.tolist()} if self.excluded.any() else leaf


def exact_dual(problem: Problem, node: Node, spectrum: Spectrum, unit: Fraction) -> Generator[float, None, Dual]:
    """The node's dual in integers.

    Parameters
    ----------
    problem, node
    spectrum
        That of the node's multipliers.
    unit
        The cost that is 1 in the floats.

    Yields
    ------
    float
        The work of each step.
    """
    k = problem.k
    mass, sums, squares = _moments(problem, node.groups)
    size = len(mass)

    # Any level between the eigenvalues k − 1 and k gives the same bound. Those above it make the factor.
    level = spectrum.values[k - 2]
    heights = np.sqrt(2 * (spectrum.values[k - 1 :] - level))
    wide = np.sqrt(mass.astype(float))[:, None] * spectrum.vectors[:, k - 1 :] * heights
    triangle = scipy.linalg.qr(wide.T, mode="r")[0].T if size > k else wide
    scale = max(int(4**FACTOR_BITS / unit), 1)
    factor = _rounded(triangle, isqrt(int(scale * unit)))
    count_dual = -int(Fraction(level) * scale * unit)
    active = node.cut_multipliers > 0
    cuts = node.cuts[active].astype(np.int64)
    cut_multipliers = _rounded(node.cut_multipliers[active], int(scale * unit))
    from_cuts = _cut_terms(cuts, cut_multipliers, size)
    yield size * size * (0.2 + size / 10_000) + len(cuts)

    # Each dual is the most that the diagonal of `rest` allows.
    diagonal = 2 * scale * (mass * squares - (sums * sums).sum(axis=1)) + 2 * count_dual * mass
    duals = (diagonal - (factor * factor).sum(axis=1) + np.diag(from_cuts)) // (2 * mass)

    # The least of rest[a, b] / (mass[a]·mass[b]), over all pairs that may share a cluster and over the parted ones.
    free = np.tril(np.ones((size, size), bool), -1)
    free[node.apart[:, 1], node.apart[:, 0]] = False
    parted = free & (node.excluded[:, None] != node.excluded)
    least = 0
    least_parted = []
    own = scale * squares - duals
    sum_limbs = _limbs(sums)
    factor_limbs = _limbs(factor)
    height = max(BLOCK // size, 1)
    for start in range(0, size, height):
        rows = slice(start, start + height)
        columns = slice(0, start + height)
        rest = np.outer(own[rows], mass[columns]) + np.outer(mass[rows], own[columns]) + from_cuts[rows, columns]
        rest -= _products(sum_limbs, rows, columns) * (2 * scale) + _products(factor_limbs, rows, columns)
        rest //= np.outer(mass[rows], mass[columns])
        least = rest[free[rows, columns]].min(initial=least)
        least_parted += _least(rest[parted[rows, columns]])
        yield rest.size * (0.3 + 0.15 * (len(sum_limbs) + len(factor_limbs)))

    lowering = -(least // 2)  # lowering each dual by this times its mass raises every ratio by twice as much
    duals -= lowering * mass
    bound = Fraction(duals.sum() - k * count_dual, scale)
    if node.excluded.any():  # with no parted pair free, no other partition is left, and any margin holds
        margin = min(least_parted) + 2 * lowering if least_parted else 4 * scale * (unit + abs(bound))
        bound += Fraction(margin, 2 * scale)
    return Dual(bound, scale, duals, count_dual, cuts, cut_multipliers, factor, node.excluded)


def _least(values: Integers) -> list[int]:
    return [values.min()] if len(values) else []


def _moments(problem: Problem, groups: Labels) -> tuple[Integers, Integers, Integers]:
    """Each group's mass, and the weighted sums of its points and of their squared lengths, as Python integers."""
    points = problem.shifted(problem.distinct.rows).astype(object)
    weights = problem.distinct.weights.astype(np.int64).astype(object)
    columns = np.column_stack([np.ones(len(points), object), (points * points).sum(axis=1), points])
    totals = np.zeros((groups.max() + 1, columns.shape[1]), object)
    np.add.at(totals, groups, columns * weights[:, None])
    return totals[:, 0], totals[:, 2:], totals[:, 1]


def _rounded(values: Floats, times: int) -> Integers:
    """About times·values, as Python integers. `times` may be too large for a float."""
    shift = max(times.bit_length() + frexp(np.abs(values).max(initial=1))[1] - 60, 0)
    return np.rint(values * float(times >> shift)).astype(np.int64).astype(object) << shift


def _cut_terms(cuts: Labels, multipliers: Integers, size: int) -> Integers:
    """What the cuts add to the lower triangle of `rest`."""
    terms = np.zeros((size, size), object)
    a, b, c = cuts.T
    triangle = a != c
    np.add.at(terms, (a, a), -2 * multipliers)
    for first, second, amounts in (
        (a, b, multipliers),
        (a, c, multipliers * triangle),
        (b, c, -multipliers * triangle),
    ):
        np.add.at(terms, (np.maximum(first, second), np.minimum(first, second)), amounts)
    return terms


def _limbs(matrix: Integers) -> list[Floats]:
    """Matrices of small whole floats whose sum, each shifted by LIMB_BITS more than the last, is `matrix`."""
    assert matrix.shape[1] <= MAX_TERMS
    limbs = []
    while np.abs(matrix).max(initial=0) > 2**LIMB_BITS:
        limbs.append((matrix & (2**LIMB_BITS - 1)).astype(float))
        matrix = matrix >> LIMB_BITS
    return [*limbs, matrix.astype(float)]


def _products(limbs: list[Floats], rows: slice, columns: slice) -> Integers:
    """The exact dot products of these rows of a matrix with those, by BLAS on its limbs."""
    total: Any = 0
    for power in reversed(range(2 * len(limbs) - 1)):
        pairs = [(limbs[i], limbs[power - i]) for i in range(len(limbs)) if 0 <= power - i < len(limbs)]
        digits: Any = sum((left[rows] @ right[columns].T).astype(np.int64) for left, right in pairs)
        total = (total << LIMB_BITS) + digits.astype(object)
    return total
