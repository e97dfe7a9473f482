"""How far floats can be from the truth, wherever a proof rests on them.

One operation errs by at most EPS/2 of its result, so a chain of m operations on terms of one sign errs by less than
m·EPS of the result, with half to spare for terms of second order. Each bound here counts such chains.
"""

from math import sqrt

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.limits import MAX_DIMENSIONS
from kcsearch.rounding import EPS

SHORT_FORMULA = 8 * EPS  # the relative error of a formula of up to 16 operations in which nothing cancels


def frame_error(d: int, axes: Floats | None) -> float:
    """How far a row of the frame can lie from the exact image of its point under a similarity.

    Parameters
    ----------
    d
        The dimension. Every coordinate lies within ±1.
    axes
        The (d, d) matrix by which the rows were rotated, if they were.

    Returns
    -------
    float
        A Euclidean distance.
    """
    coordinate = 4 * EPS  # one conversion from an integer, and the subtraction of the origin
    if axes is not None:
        # `axes` is within |axesᵀaxes − I| of a true rotation. That norm, and the product, each err by under d²·EPS.
        coordinate += float(np.linalg.norm(axes.T @ axes - np.eye(d))) + 2 * d**2 * EPS
    return coordinate * sqrt(d)


def root_cost_error(mass: float, point_error: float) -> float:
    """How much the square root of any partition's cost can change when each point moves by `point_error`.

    That root is a seminorm of the points, and at most their weighted norm. `mass` is their total weight.
    """
    return sqrt(mass) * point_error


def squared_distance_tolerance(d: int) -> float:
    """The relative error of a squared distance between floats: d differences, squared and added."""
    return (d + 2) * EPS


def pair_cost_tolerance(n: int) -> float:
    """The relative error of a cost that branch and bound adds up from the squared distances of n points.

    A term is a squared distance times two weights. It passes through at most 2n additions, and the running cost through
    3n more operations, on numbers that are no larger than the result. Allowing 8n covers those and the weights.
    """
    return squared_distance_tolerance(MAX_DIMENSIONS) + 8 * n * EPS


def run_cost_error(n: int, cost: float) -> float:
    """The error of one entry of the line's table, for n points in [0, 1] and entries of at most `cost`.

    The prefix sums are at most n and err by 4·n·EPS² each, and a run's cost takes 16 operations on their low parts.
    Rounding that cost to one float, and adding it to the runs before, is two short formulas.
    """
    return 64 * n * EPS**2 + 2 * SHORT_FORMULA * cost


def sweep_error(n: int, k: int, cost: float) -> float:
    """The error of the line's dynamic programme over k runs, where the truth is at most `cost`.

    With entries that err by e, a row may pick a minimum that is wrong by 2e. The costs of runs form a Monge matrix, so
    that misleads the rows below it in the recursion by no more. There are log₂ n levels, and 3e covers the entry itself
    and the sum of a forward and a backward sweep.
    """
    return k * (2 * n.bit_length() + 3) * run_cost_error(n, cost)


def projection_quantum(n: int, radius: float) -> float:
    """A unit in which n projections of at most `radius` add up within int64, and each is a whole float."""
    return radius * max(n * 2.0**-61, EPS)


def projection_error(n: int, d: int, radius: float, point_error: float) -> float:
    """The error of one point's projection on a direction, once it is cut to a whole number of quanta.

    Making the direction a unit vector takes d operations, and so does the dot product; the rest is a short formula.
    """
    return point_error + projection_quantum(n, radius) + (2 * d * EPS + SHORT_FORMULA) * radius


def site_error(n: int, d: int, radius: float, point_error: float) -> float:
    """The error of the mean of a heap, of a mean of such means, and of a distance between any two of them.

    A mean adds up n terms and a distance d. A distance has two ends, and each may be a mean of means: hence the 4.
    """
    return 4 * (point_error + ((n + d) * EPS + SHORT_FORMULA) * radius)


def pricing_depth(n: int, d: int) -> int:
    """The most levels of the pricing search: each decides a point, or halves a side that is 2⁶⁴ floats long at most."""
    return n + 64 * d


def pricing_tolerance(n: int, d: int) -> float:
    """The error of a sum in the pricing search, relative to its terms, and of a mean, relative to the radius.

    A mean takes in n points, with 4 operations for each, and is rounded 4 more times at each level of the search.
    """
    return (4 * n + 4 * pricing_depth(n, d)) * EPS + 16 * SHORT_FORMULA


def gain_error(n: int, d: int, mass: float, radius: float, size: float) -> float:
    """The error of the gain of a cluster, which is the sum of its duals less its cost.

    Parameters
    ----------
    n, d, mass, radius
        The number of distinct points, their dimension, their total weight, and the length of the longest.
    size
        A bound on the cluster's duals and squared distances together.

    Returns
    -------
    float
        The error of the sums, plus what two misplaced means can add: each moves the root of the cost by `shift`.
    """
    tolerance = pricing_tolerance(n, d)
    shift = root_cost_error(mass, tolerance * radius * sqrt(d))
    return tolerance * size + 4 * shift * (sqrt(size) + shift)
