"""The exact sign of a sum of square roots, which is what a comparison of mean distances comes to."""

from collections.abc import Sequence
from fractions import Fraction
from math import isqrt

Term = tuple[int, int]  # (c, a) stands for c·√a, with a ≥ 0

FIRST_BITS = 128


def sign_of_sum(terms: Sequence[Term]) -> int:
    """The sign of Σ c·√a.

    Parameters
    ----------
    terms
        Pairs (c, a) of integers, with a ≥ 0.

    Returns
    -------
    int
        −1, 0 or 1.

    Examples
    --------
    >>> sign_of_sum([(1, 8), (-2, 2)])
    0
    """
    bits = FIRST_BITS
    error = sum(abs(factor) for factor, _ in terms)  # each root is cut off by less than one unit
    while True:
        total = sum(factor * isqrt(square << 2 * bits) for factor, square in terms)
        if abs(total) > error:
            return 1 if total > 0 else -1
        if bits == FIRST_BITS and _is_zero(terms):
            return 0
        bits *= 2  # the sum is not 0, so enough bits will show its sign


def _is_zero(terms: Sequence[Term]) -> bool:
    """√a is a rational multiple of √b if a·b is a square. Roots that are no such multiples cannot cancel."""
    multiples: dict[int, Fraction] = {}
    for factor, square in terms:
        if square == 0:
            continue
        base = next((base for base in multiples if isqrt(base * square) ** 2 == base * square), square)
        multiples[base] = multiples.get(base, 0) + Fraction(factor * isqrt(base * square), base)
    return not any(multiples.values())
