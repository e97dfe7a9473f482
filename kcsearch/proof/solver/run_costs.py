"""The cost of a run of sorted numbers, in pairs of floats (106 bits), so that far-flung data loses nothing."""

from math import inf

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import jit

SPLITTER = 2.0**27 + 1  # a product with it splits a float into two halves of 26 bits, whose products are exact
SUM, SUM_REST, SQUARES, SQUARES_REST = range(4)  # the columns of the prefix sums


@jit
def _add(a: float, b: float) -> tuple[float, float]:
    """The rounded sum, and exactly what the rounding lost."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


@jit
def _multiply(a: float, b: float) -> tuple[float, float]:
    """The rounded product, and exactly what the rounding lost."""
    wide_a = a * SPLITTER
    wide_b = b * SPLITTER
    high_a = wide_a - (wide_a - a)
    high_b = wide_b - (wide_b - b)
    low_a = a - high_a
    low_b = b - high_b
    product = a * b
    return product, ((high_a * high_b - product) + high_a * low_b + low_a * high_b) + low_a * low_b


@jit
def prefix_sums(x: Labels, scale: float) -> Floats:
    """Row i: the sum of the first i of x / scale, and of their squares, each as two floats within 4·n·EPS².

    `scale` is a power of two above every x, and 0 ≤ x < 2⁶². A third float keeps the error from growing with each term.
    """
    sums = np.zeros((len(x) + 1, 4))
    for column in (SUM, SQUARES):
        high = middle = low = 0.0
        for i in range(len(x)):
            rounded = float(x[i])
            term = rounded / scale
            rest = (x[i] - np.int64(rounded)) / scale
            if column == SQUARES:
                cross = 2 * term * rest
                term, rest = _multiply(term, term)
                rest += cross
            high, lost = _add(high, term)
            middle, lost = _add(middle, lost)
            middle, more = _add(middle, rest)
            low += lost + more
            high, middle = _add(high, middle)
            sums[i + 1, column] = high
            sums[i + 1, column + 1] = middle + low
    return sums


@jit
def extend(sums: Floats, lefts: Labels, before: Floats, rights: Labels, cap: float) -> Floats:
    """One layer of the dynamic programme, by divide and conquer: the best left end never falls as the right one rises.

    Parameters
    ----------
    sums
        The result of `prefix_sums`.
    lefts, rights
        Where a run may start and end, ascending. Negative positions stand for their absolute values.
    before
        The cost of all that comes before each left end.
    cap
        A result above this may be too high.

    Returns
    -------
    numpy.ndarray
        For each right end, the least of before[i] + the cost of the run from lefts[i], which is 0 if it is empty. Each
        entry is within `error_bounds.run_cost_error`.
    """
    result = np.empty(len(rights))
    choice = np.empty(len(rights), np.int64)
    step = 1
    while 2 * step <= len(rights):
        step *= 2
    while step:
        for row in range(step - 1, len(rights), 2 * step):
            low = choice[row - step] if row >= step else 0
            high = choice[row + step] if row + step < len(rights) else len(lefts) - 1
            best = inf
            chosen = high
            for i in range(low, high + 1):
                value = before[i]
                size = float(rights[row] - lefts[i])
                if size > 1:  # the run costs (size·Σx² − (Σx)²) / size
                    a = min(abs(lefts[i]), abs(rights[row]))
                    b = max(abs(lefts[i]), abs(rights[row]))
                    total, total_rest = _add(sums[b, SUM], -sums[a, SUM])
                    total, total_rest = _add(total, total_rest + (sums[b, SUM_REST] - sums[a, SUM_REST]))
                    squares, squares_rest = _add(sums[b, SQUARES], -sums[a, SQUARES])
                    plus, plus_rest = _multiply(squares, size)
                    minus, minus_rest = _multiply(total, total)
                    plus_rest += (squares_rest + (sums[b, SQUARES_REST] - sums[a, SQUARES_REST])) * size
                    value += max((plus - minus) + (plus_rest - minus_rest - 2 * total * total_rest), 0.0) / size
                if value < best:
                    best = value
                    chosen = i
            result[row] = best
            # Large values have large errors, so they must not narrow the search of the cheaper rows before them.
            choice[row] = chosen if best <= cap else high
        step //= 2
    return result
