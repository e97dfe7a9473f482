"""Spacing: the least distance between two points over the greatest, exactly.

Both distances come from one kind of sweep. The points are sorted by a key that bounds their distances, so each point
meets only the next few: along the widest axis for the closest pair, and from the outside inwards for the farthest.
Floats find the pairs that may be extreme, and integers choose among them. Memory is linear in n. Time is about linear
in few dimensions, and at worst quadratic, as on a sphere.
"""

from fractions import Fraction
from functools import partial
from math import sqrt

import numpy as np

from kcsearch.arrays import Floats, Integers, Labels
from kcsearch.deadline import NEVER, Deadline
from kcsearch.kernels.jit import jit
from kcsearch.rounding import EPS, EXACT_IN_FLOATS, divided, root

STEP = 200_000_000  # coordinate differences in one call of the kernel: about a tenth of a second
ALL_AT_ONCE = 40_000  # n²·d; for so few points, one matrix of distances is quicker than the sweeps
ACTIVITY = "measuring the spacing"
TILE = 64  # points whose distances from one point are computed side by side

# Either sweep looks for the least value of its sign times a distance.
CLOSEST = 1.0
FARTHEST = -1.0


def spacing(*sides: Integers, deadline: Deadline = NEVER) -> float:
    """The least distance between two points over the greatest, on the side where that is smaller.

    Parameters
    ----------
    *sides
        One or more sets of integer points, each of shape (n, d).
    deadline
        Raises `OutOfTime` if it passes first.

    Returns
    -------
    float
        The one nearest to the true value. It is 0 if two points coincide, and 1 for a single point.

    Examples
    --------
    >>> spacing(np.array([[0, 0], [3, 0], [3, 4]]))
    0.6
    """
    return float(root(squared_spacing(*sides, deadline=deadline)))


def squared_spacing(*sides: Integers, deadline: Deadline = NEVER) -> Fraction:
    """The square of `spacing`, which is rational."""
    return min(_of_one_side(X, deadline) for X in sides)


def distance_error(d: int) -> float:
    """How far a distance that is computed in floats can be from the true one, for points within the unit cube.

    Rounding a coordinate errs by EPS/4, so a difference errs by EPS/2 before it is rounded, and the vector of them by
    √d·EPS/2. The differences, squares, sum and root then add a relative (d/4 + 1)·EPS, of a distance of at most √d.
    This is twice the total, which leaves room for terms in EPS² and for underflow.
    """
    return sqrt(d) * (d / 2 + 3) * EPS


def _of_one_side(X: Integers, deadline: Deadline) -> Fraction:
    if len(X) == 1:
        return Fraction(1)
    low = deadline.by_rows(ACTIVITY, partial(np.min, axis=0, keepdims=True), X).min(axis=0)
    X = deadline.by_rows(ACTIVITY, lambda rows: rows - low, X)
    scale = 2 ** int(X.max()).bit_length()
    if len(X) * X.size <= ALL_AT_ONCE and X.shape[1] * scale**2 < 2**63:
        return _of_all_pairs(X)
    Y = deadline.by_rows(ACTIVITY, partial(divided, scale=scale), X)
    corner = Y.max(axis=0)
    least = _extreme(X, Y, scale, Y[:, corner.argmax()], CLOSEST, deadline)
    if least == 0:
        return Fraction(0)
    radii = np.linalg.norm(Y - corner / 2, axis=1)
    return Fraction(least, _extreme(X, Y, scale, -radii, FARTHEST, deadline))


def _of_all_pairs(X: Integers) -> Fraction:
    products = X @ X.T
    halves = products.diagonal() - products  # |x − y|² = x·(x − y) + y·(y − x)
    squares = halves + halves.T
    greatest = int(squares.max()) or 1
    np.fill_diagonal(squares, greatest)
    return Fraction(int(squares.min()), greatest)


def _extreme(X: Integers, Y: Floats, scale: int, keys: Floats, sign: float, deadline: Deadline) -> int:
    """The squared distance of the closest or the farthest pair of X, whose points are Y times `scale`."""
    n, d = X.shape
    order = np.argsort(keys)
    X = X[order]
    Y = Y[order]
    keys = keys[order]
    columns = np.ascontiguousarray(Y.T)
    slack = 3 * distance_error(d)  # for two keys and a distance, which one comparison may hold
    values = np.full(n, np.inf)
    ends = np.zeros(n, np.int64)
    done = _sweep(columns, keys, sign, slack, 0, values, ends)
    while done < n:
        if sign == CLOSEST and _found_twins(X, values, ends):
            return 0
        deadline.step(f"{ACTIVITY}: {done / n:.0%}")
        done = _sweep(columns, keys, sign, slack, done, values, ends)

    # The squares of small integers are exact in floats, so then any best row will do.
    is_exact = d * scale**2 <= EXACT_IN_FLOATS // 4  # at a quarter of the range, their roots differ too
    limit = values.min() + slack
    rows = [values.argmin()] if is_exact else np.flatnonzero(values <= limit)
    choose = min if sign == CLOSEST else max
    squares = []
    for row in rows:
        others = slice(row + 1, ends[row])
        is_near = sign * np.linalg.norm(Y[others] - Y[row], axis=1) <= limit
        differences = (X[others][is_near] - X[row]).astype(object)
        squares.append(choose((differences * differences).sum(axis=1)))
        if sign == CLOSEST and squares[-1] == 0:
            break
        if len(squares) > 1:
            deadline.step(ACTIVITY)
    return choose(squares)


def _found_twins(X: Integers, values: Floats, ends: Labels) -> bool:
    """Whether the closest pair so far coincides. To go on through many copies of a point would take quadratic time."""
    row = values.argmin()
    return bool((X[row + 1 : ends[row]] == X[row]).all(axis=1).any())


@jit
def _sweep(columns: Floats, keys: Floats, sign: float, slack: float, first: int, values: Floats, ends: Labels) -> int:
    """Compare the rows from `first` with those after them, for about STEP work. Returns the next row to do.

    values[i] becomes the least sign × distance from row i to the rows before ends[i]. No later row can beat the best
    pair: a distance is at least the difference of two coordinates, and at most the sum of two radii.
    """
    d, n = columns.shape
    squares = np.empty(TILE)
    best = np.inf
    for i in range(first):
        best = min(best, values[i])
    work = 0
    for i in range(first, n):
        if work > STEP:
            return i
        start = i + 1
        while start < n and keys[start] - sign * keys[i] <= best + slack:
            count = min(TILE, n - start)
            for j in range(count):
                squares[j] = 0.0
            for axis in range(d):
                here = columns[axis, i]
                others = columns[axis, start:]
                for j in range(count):
                    squares[j] += (others[j] - here) * (others[j] - here)
            least = np.inf
            for j in range(count):
                least = min(least, sign * squares[j])
            values[i] = min(values[i], sign * sqrt(abs(least)))
            best = min(best, values[i])
            start += count
        ends[i] = start
        work += (start - i) * (d + 4)
    return n
