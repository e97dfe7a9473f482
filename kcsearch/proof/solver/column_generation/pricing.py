"""The pricing problem: find the clusters that gain most, where a cluster gains the duals of its points less its cost.

About a centre c, point i adds t(c) = dual − weight·|point − c|², and a cluster gains most about its own mean. So the
search is over boxes of centres. On a box where t runs from lo < 0 to hi > 0, the chord hi·(t − lo)/(hi − lo) lies above
both 0 and t. The chords add up to one round paraboloid, whose top on the box bounds the gain of every cluster there.

Rounding: sums are taken about the middle of the box, and each is raised by `tolerance` times its terms. A mean errs by
at most `mean_error` in each coordinate, which the caller allows for through `error_bounds.gain_error`.
"""

from math import inf
from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import jit
from kcsearch.proof.solver.column_generation.clusters import HIGH, LOW, Clusters, pack
from kcsearch.proof.solver.error_bounds import pricing_depth, pricing_tolerance
from kcsearch.proof.solver.problem import Mask

VISITS = 1_000_000  # coordinates read between returns to Python
BATCH = 256  # clusters that one call of the kernel can return
BELOW_BEST_POINT = 1 - 1e-9  # a search for the optimum starts this far below the gain of the best single point
NARROWEST = 16  # times the error of a mean: a side that is no longer is not halved

# A node of the search has four rows: the corners LOW and HIGH of its box, the mean of its sure members, and five facts.
MEAN = 2
FACTS = 3
MASS = 0  # the weight of its sure members
GAIN = 1  # what they gain about their mean
ROOM = 2  # the most that a wanted cluster can lose by a choice that its centre does not favour
FREE = 3  # how many points are undecided
FORCED = 4  # ±(1 + the point that it puts in or out), or 0

# The rows of the scratch table. SURE to BELOW are sums of weight·(point − middle).
MIDDLE = 0  # of the box
HALF = 1  # its half-widths
SURE = 2  # over the sure members
PULL = 3  # over the undecided points, each by the slope of its chord; later, the apex of the paraboloid
ABOVE = 4  # over the undecided points above the middle
BELOW = 5  # and below it
OUTSIDE = 6  # how far the apex lies outside the box


class Sums(NamedTuple):
    """What one pass over a node's undecided points finds. Squares are about the middle of the box."""

    free: int  # how many stay undecided
    mass: float  # of the sure members
    gain: float  # their duals, and the gain of earlier ones
    squares: float  # their weighted squares
    free_mass: float
    height: float  # the constant terms of the chords
    curvature: float  # their weights
    spread: float  # their weighted squares
    excess: float  # the most by which they exceed the true gain
    doubtful: int  # the point whose sign is least settled


class Pricer:
    """A search for every cluster with its mean in a box that gains at least `least`.

    Parameters
    ----------
    Y, weights, duals
        (n, d) points, with their weights and duals.
    box
        (2, d) the lowest and highest corners.
    least
        The gain that is wanted.
    room
        No cluster may gain more than `least` + `room` about any centre in the box. With no room, the search finds that
        optimum instead: it raises `least` as it goes.
    """

    def __init__(self, Y: Floats, weights: Floats, duals: Floats, box: Floats, least: float, room: float = 0) -> None:
        n, d = Y.shape
        self.least = least
        self._data: tuple[Floats, Floats, Floats, Floats] = Y, weights, duals, box
        self._rising = room == 0
        if self._rising:  # from a gain of 0, the empty cluster would keep the edge of every point's reach in play
            alone = duals - weights * ((Y - Y.clip(*box)) ** 2).sum(axis=1)
            self.least = max(least, float(alone.max()) * BELOW_BEST_POINT)
        self._stack = np.zeros((pricing_depth(n, d) + 2, 4, max(d, FORCED + 1)))
        self._stack[0, :MEAN, :d] = box
        self._stack[0, FACTS, ROOM] = room
        self._stack[0, FACTS, FREE] = n
        self._size = 1
        self._points = np.arange(n)
        self._inside = np.zeros(n, np.bool_)
        self._tolerance = pricing_tolerance(n, d)
        self._mean_error = self._tolerance * float(np.abs(Y).max())

    @property
    def done(self) -> bool:
        """Whether the search is over."""
        return self._size == 0

    def advance(self) -> tuple[float, Clusters]:
        """Search on for a moment. Returns the work done and the clusters found."""
        found = np.empty((BATCH, len(self._points)), np.bool_)
        self._size, self.least, count, visits = _search(
            *self._data,
            self._stack,
            self._size,
            self._points,
            self._inside,
            self.least,
            self._rising,
            self._tolerance,
            self._mean_error,
            found,
        )
        return 10 + 0.002 * visits, pack(found[:count])


@jit
def _search(
    Y: Floats,
    weights: Floats,
    duals: Floats,
    box: Floats,
    stack: Floats,
    size: int,
    points: Labels,
    inside: Mask,
    least: float,
    rising: bool,
    tolerance: float,
    mean_error: float,
    found: Mask,
) -> tuple[int, float, int, int]:
    """Go on depth first. A node's undecided points are the first FREE of `points`; `inside` tells of the others."""
    d = Y.shape[1]
    scratch = np.empty((OUTSIDE + 1, d))
    count = 0
    visits = 0
    while size and visits < VISITS and count < len(found):
        size -= 1
        visits += (int(stack[size, FACTS, FREE]) + 12) * (d + 2)
        sums = _decide_points(Y, weights, duals, stack, size, points, inside, scratch, tolerance, mean_error)
        if sums.mass + sums.free_mass == 0 or not _narrow_to_means(
            box, stack, size, scratch, sums, tolerance, mean_error
        ):
            continue
        terms = abs(sums.gain) + sums.height + sums.squares + sums.spread
        bound = _top_of_paraboloid(stack, size, scratch, sums, tolerance, mean_error) + tolerance * terms
        if bound < least:
            continue
        if sums.free == 0:
            for i in range(len(Y)):
                found[count, i] = inside[i]
            count += 1
            if rising:
                least = bound
            continue
        if rising:  # some cluster gains at least the bound, less the excess of the chords and the allowances
            least = max(least, bound - sums.excess - 4 * tolerance * terms)
        _branch(stack, size, scratch, sums, bound - least, tolerance, mean_error)
        size += 2
    return size, least, count, visits


@jit
def _decide_points(
    Y: Floats,
    weights: Floats,
    duals: Floats,
    stack: Floats,
    node: int,
    points: Labels,
    inside: Mask,
    scratch: Floats,
    tolerance: float,
    mean_error: float,
) -> Sums:
    """Decide the points that the node's box decides, and add up the chords of the rest."""
    d = Y.shape[1]
    mass = stack[node, FACTS, MASS]
    gain = stack[node, FACTS, GAIN]
    room = stack[node, FACTS, ROOM]
    free = int(stack[node, FACTS, FREE])
    forced = int(stack[node, FACTS, FORCED])
    squares = 0.0
    for a in range(d):
        middle = (stack[node, LOW, a] + stack[node, HIGH, a]) / 2
        scratch[MIDDLE, a] = middle
        scratch[HALF, a] = max(stack[node, HIGH, a] - middle, middle - stack[node, LOW, a])
        scratch[SURE, a] = mass * (stack[node, MEAN, a] - middle)
        squares += scratch[SURE, a] * (stack[node, MEAN, a] - middle)
        scratch[PULL, a] = scratch[ABOVE, a] = scratch[BELOW, a] = 0.0

    free_mass = height = curvature = spread = excess = 0.0
    doubt = -inf
    doubtful = 0
    place = 0
    while place < free:
        i = points[place]
        weight = weights[i]
        near = far = square = 0.0
        for a in range(d):
            offset = abs(Y[i, a] - scratch[MIDDLE, a])
            near += max(offset - scratch[HALF, a] - mean_error, 0.0) ** 2
            far += (offset + scratch[HALF, a]) ** 2
            square += offset**2
        hi = duals[i] * (1 + tolerance) - weight * near * (1 - tolerance)
        lo = duals[i] * (1 - tolerance) - weight * far * (1 + tolerance)

        is_forced = i + 1 == abs(forced)
        if is_forced or hi < -room or lo > room:  # the other choice would lose more than there is
            inside[i] = forced > 0 if is_forced else lo > room
            free -= 1
            points[place] = points[free]
            points[free] = i
            if inside[i]:
                mass += weight
                gain += duals[i]
                squares += weight * square
                for a in range(d):
                    scratch[SURE, a] += weight * (Y[i, a] - scratch[MIDDLE, a])
            continue

        place += 1
        slope = 0.0 if hi <= 0 else 1.0 if lo >= 0 else hi / (hi - lo)
        lift = -slope * min(lo, 0.0)
        free_mass += weight
        height += slope * duals[i] + lift
        curvature += slope * weight
        spread += slope * weight * square
        excess += lift
        for a in range(d):
            moment = weight * (Y[i, a] - scratch[MIDDLE, a])
            scratch[PULL, a] += slope * moment
            scratch[ABOVE, a] += max(moment, 0.0)
            scratch[BELOW, a] += min(moment, 0.0)
        if min(hi, -lo) > doubt:
            doubt = min(hi, -lo)
            doubtful = i
    return Sums(free, mass, gain, squares, free_mass, height, curvature, spread, excess, doubtful)


@jit
def _narrow_to_means(
    box: Floats, stack: Floats, node: int, scratch: Floats, sums: Sums, tolerance: float, mean_error: float
) -> bool:
    """Keep only centres that are nearest, within `box`, to a possible mean. Returns whether any are left."""
    possible = True
    for a in range(scratch.shape[1] if sums.mass else 0):
        up = scratch[SURE, a] + scratch[ABOVE, a]
        down = scratch[SURE, a] + scratch[BELOW, a]
        margin = 2 * mean_error + tolerance * (scratch[ABOVE, a] - scratch[BELOW, a]) / sums.mass
        highest = scratch[MIDDLE, a] + up / (sums.mass if up > 0 else sums.mass + sums.free_mass) + margin
        lowest = scratch[MIDDLE, a] + down / (sums.mass if down < 0 else sums.mass + sums.free_mass) - margin
        stack[node, LOW, a] = max(stack[node, LOW, a], min(lowest, box[HIGH, a]))
        stack[node, HIGH, a] = min(stack[node, HIGH, a], max(highest, box[LOW, a]))
        possible &= stack[node, LOW, a] <= stack[node, HIGH, a]
    return possible


@jit
def _top_of_paraboloid(
    stack: Floats, node: int, scratch: Floats, sums: Sums, tolerance: float, mean_error: float
) -> float:
    """The most that the sure members and the chords add up to on the node's box. It sets PULL and OUTSIDE."""
    curvature = sums.curvature + sums.mass
    top = sums.gain + sums.height - sums.squares - sums.spread
    for a in range(scratch.shape[1] if curvature else 0):
        apex = (scratch[PULL, a] + scratch[SURE, a]) / curvature
        below = stack[node, LOW, a] - scratch[MIDDLE, a] - apex
        above = scratch[MIDDLE, a] + apex - stack[node, HIGH, a]
        outside = max(below, above, mean_error) - mean_error
        scratch[PULL, a] = apex
        scratch[OUTSIDE, a] = outside
        top += curvature * (apex**2 - outside**2 * (1 - tolerance))
    return top


@jit
def _branch(
    stack: Floats, node: int, scratch: Floats, sums: Sums, surplus: float, tolerance: float, mean_error: float
) -> None:
    """Keep the part of the box where the paraboloid is within `surplus` of its top, and split that or else a point."""
    d = scratch.shape[1]
    curvature = sums.curvature + sums.mass
    gain = sums.gain - sums.squares * (1 - tolerance)
    axis = -1
    highest_score = 0.0
    for a in range(d):
        if sums.mass:
            stack[node, MEAN, a] = scratch[MIDDLE, a] + scratch[SURE, a] / sums.mass
            gain += scratch[SURE, a] ** 2 / sums.mass
        if curvature:
            apex = scratch[MIDDLE, a] + scratch[PULL, a]
            reach = np.sqrt(surplus / curvature + scratch[OUTSIDE, a] ** 2) * (1 + tolerance) + 2 * mean_error
            stack[node, LOW, a] = max(stack[node, LOW, a], apex - reach)
            stack[node, HIGH, a] = min(stack[node, HIGH, a], apex + reach)
        width = stack[node, HIGH, a] - stack[node, LOW, a]
        score = width * (scratch[ABOVE, a] - scratch[BELOW, a] + width * sums.free_mass)  # how much t varies along it
        if width > NARROWEST * mean_error and score > highest_score:
            axis = a
            highest_score = score
    stack[node, FACTS, MASS] = sums.mass
    stack[node, FACTS, GAIN] = gain
    stack[node, FACTS, ROOM] = min(stack[node, FACTS, ROOM], surplus)
    stack[node, FACTS, FREE] = sums.free
    stack[node, FACTS, FORCED] = 0
    for row in range(stack.shape[1]):
        for a in range(stack.shape[2]):
            stack[node + 1, row, a] = stack[node, row, a]

    # A smaller box helps only while the chords are what keeps the bound up, and while the points outnumber the axes.
    if axis < 0 or sums.free <= max(d, 2) or sums.excess <= surplus / 2:
        stack[node, FACTS, FORCED] = -1 - sums.doubtful
        stack[node + 1, FACTS, FORCED] = 1 + sums.doubtful
    else:
        cut = (stack[node, LOW, axis] + stack[node, HIGH, axis]) / 2
        apex_is_below = scratch[MIDDLE, axis] + scratch[PULL, axis] < cut  # the half with the apex goes first
        stack[node + 1, HIGH if apex_is_below else LOW, axis] = cut
        stack[node, LOW if apex_is_below else HIGH, axis] = cut
