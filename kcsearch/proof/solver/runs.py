"""The cost of a run of sorted numbers, in pairs of floats (106 bits), so that far-flung data loses nothing."""

from math import inf

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import jit


@jit
def _add(a: float, b: float) -> tuple[float, float]:
    """The rounded sum, and exactly what the rounding lost (Knuth)."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


@jit
def _multiply(a: float, b: float) -> tuple[float, float]:
    """The rounded product, and exactly what the rounding lost (Dekker)."""
    wide_a, wide_b = a * 134217729.0, b * 134217729.0
    high_a, high_b = wide_a - (wide_a - a), wide_b - (wide_b - b)
    low_a, low_b, product = a - high_a, b - high_b, a * b
    return product, ((high_a * high_b - product) + high_a * low_b + low_a * high_b) + low_a * low_b


@jit
def prefix_sums(x: Labels, scale: float) -> Floats:
    """Row i: the sum of the first i of x / scale, and of their squares, each as two floats within 4·n·EPS².

    `scale` is a power of two above every x, and 0 ≤ x < 2⁶². A third float keeps the error from growing with each term.
    """
    sums = np.zeros((len(x) + 1, 4))
    for column in range(0, 4, 2):
        high = middle = low = 0.0
        for i in range(len(x)):
            term = float(x[i])
            term, rest = term / scale, (x[i] - np.int64(term)) / scale
            if column:
                cross = 2 * term * rest
                term, rest = _multiply(term, term)
                rest += cross
            high, lost = _add(high, term)
            middle, lost = _add(middle, lost)
            middle, more = _add(middle, rest)
            low += lost + more
            high, middle = _add(high, middle)
            sums[i + 1, column], sums[i + 1, column + 1] = high, middle + low
    return sums


@jit
def extend(sums: Floats, lefts: Labels, before: Floats, rights: Labels, cap: float) -> Floats:
    """For each right end, the least of before[i] + the cost of the run from lefts[i], which is 0 if it is empty.

    Both ends ascend; negative ones stand for their absolute values. A result above `cap` may be too high.
    Each run's cost is within 64·n·EPS² + 4·EPS·cost: the sums are at most n, and 16 operations on their low parts.
    """
    result, choice = np.empty(len(rights)), np.empty(len(rights), np.int64)
    step = 1
    while 2 * step <= len(rights):
        step *= 2
    while step:
        for row in range(step - 1, len(rights), 2 * step):
            low = choice[row - step] if row >= step else 0
            high = choice[row + step] if row + step < len(rights) else len(lefts) - 1
            best, chosen = inf, high
            for i in range(low, high + 1):
                value, size = before[i], float(rights[row] - lefts[i])
                if size > 1:
                    a, b = abs(lefts[i]), abs(rights[row])
                    a, b = min(a, b), max(a, b)
                    total, total_rest = _add(sums[b, 0], -sums[a, 0])
                    total, total_rest = _add(total, total_rest + (sums[b, 1] - sums[a, 1]))
                    squares, squares_rest = _add(sums[b, 2], -sums[a, 2])
                    plus, plus_rest = _multiply(squares, size)
                    minus, minus_rest = _multiply(total, total)
                    plus_rest += (squares_rest + (sums[b, 3] - sums[a, 3])) * size
                    value += max((plus - minus) + (plus_rest - minus_rest - 2 * total * total_rest), 0.0) / size
                if value < best:
                    best, chosen = value, i
            # Large values have large errors, so they must not narrow the search of the cheaper rows before them.
            result[row], choice[row] = best, chosen if best <= cap else high
        step //= 2
    return result
