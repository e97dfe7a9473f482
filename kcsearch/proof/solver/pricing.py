"""Find the clusters that gain most, when each point has a price and a cluster gains its prices less its cost.

About a centre c, point i adds t(c) = price − weight·|point − c|², and a cluster gains most about its own mean. So the
search is over boxes of centres. On a box where t runs from lo < 0 to hi > 0, the chord hi·(t − lo)/(hi − lo) lies above
both 0 and t. The chords add up to one round paraboloid, whose top on the box bounds the gain of every cluster there.
"""

from math import inf

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import jit
from kcsearch.proof.solver.problem import Mask
from kcsearch.rounding import EPS

VISITS = 1_000_000  # coordinates read between returns to Python
BATCH = 256  # clusters that one call of the kernel can return
LOW, HIGH, MEAN, FACTS = range(4)  # rows of a node: its box, and the mean of the points that are surely in
MASS, GAIN, ROOM, FREE, FORCED = range(5)  # its facts; FORCED is ±(1 + the point that it puts in or out)


def relative_error(n: int, d: int) -> float:
    """Bounds the error of a sum in a node, relative to its terms, and of a mean, relative to the largest coordinate.

    A mean takes in n points and is rounded four more times at each of up to n + 64d levels of the search.
    """
    return 8 * (n + 32 * d + 16) * EPS


class Pricer:
    """A search for every cluster with its mean in `region` (2, d) that gains at least `floor`.

    No cluster may gain more than `floor` + `room` about any centre in the region. With no room, it finds that most
    instead, by raising `floor`.
    """

    def __init__(
        self, Y: Floats, weights: Floats, prices: Floats, region: Floats, floor: float, room: float = 0
    ) -> None:
        n, d = Y.shape
        self.data, self.floor, self.rising = (Y, weights, prices, region), floor, room == 0
        if self.rising:  # at a floor of 0 the empty cluster would keep the edge of every point's reach in play
            alone = prices - weights * ((Y - Y.clip(*region)) ** 2).sum(axis=1)
            self.floor = max(floor, float(alone.max()) * (1 - 1e-9))
        self.stack, self.size = np.zeros((n + 64 * d + 2, 4, max(d, 5))), 1
        self.stack[0, :MEAN, :d] = region
        self.stack[0, FACTS, ROOM], self.stack[0, FACTS, FREE] = room, n
        self.state = np.arange(n), np.zeros(n, np.bool_)
        self.tolerance = relative_error(n, d)
        self.blur = self.tolerance * float(np.abs(Y).max())  # of a coordinate of any mean

    def advance(self) -> tuple[float, Mask]:
        """The work done, and the clusters found as rows of booleans. The search is over when `size` is 0."""
        found = np.empty((BATCH, len(self.data[0])), np.bool_)
        self.size, self.floor, count, visits = _search(
            *self.data, self.stack, self.size, *self.state, self.floor, self.rising, self.tolerance, self.blur, found
        )
        return 10 + 0.003 * visits, found[:count].copy()


@jit
def _search(
    Y: Floats,
    weights: Floats,
    prices: Floats,
    region: Floats,
    stack: Floats,
    size: int,
    points: Labels,
    inside: Mask,
    floor: float,
    rising: bool,
    tolerance: float,
    blur: float,
    found: Mask,
) -> tuple[int, float, int, int]:
    """Go on depth first. A node's undecided points are the first FREE of `points`; `inside` tells of the others.

    Rounding: sums are taken about the middle of the box, and each is raised by `tolerance` times its terms. A mean
    errs by at most `blur` in each coordinate, which the caller allows for in `floor`.
    """
    d = Y.shape[1]
    scratch = np.empty((6, d))
    middle, half, fixed, pull, above, below = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4], scratch[5]
    count = visits = 0
    while size and visits < VISITS and count < len(found):
        size -= 1
        low, high, mean, facts = stack[size, LOW], stack[size, HIGH], stack[size, MEAN], stack[size, FACTS]
        mass, gain, room, free, forced = facts[MASS], facts[GAIN], facts[ROOM], int(facts[FREE]), int(facts[FORCED])
        visits += (free + 12) * (d + 2)
        squares = 0.0
        for a in range(d):
            middle[a] = (low[a] + high[a]) / 2
            half[a] = max(high[a] - middle[a], middle[a] - low[a])
            fixed[a] = mass * (mean[a] - middle[a])
            squares += fixed[a] * (mean[a] - middle[a])
            pull[a] = above[a] = below[a] = 0.0

        # Decide what the box decides, and add up the chords of the rest.
        curve = height = spread = loose = free_mass = 0.0
        doubt, doubtful, place = -inf, 0, 0
        while place < free:
            i = points[place]
            near = far = square = 0.0
            for a in range(d):
                offset = abs(Y[i, a] - middle[a])
                near += max(offset - half[a] - blur, 0.0) ** 2
                far += (offset + half[a]) ** 2
                square += offset**2
            hi = prices[i] * (1 + tolerance) - weights[i] * near * (1 - tolerance)
            lo = prices[i] * (1 - tolerance) - weights[i] * far * (1 + tolerance)
            if hi < -room or lo > room or i + 1 == abs(forced):  # the other choice would lose more than there is
                inside[i] = forced > 0 if i + 1 == abs(forced) else lo > room
                free -= 1
                points[place], points[free] = points[free], i
                if inside[i]:
                    mass, gain, squares = mass + weights[i], gain + prices[i], squares + weights[i] * square
                    for a in range(d):
                        fixed[a] += weights[i] * (Y[i, a] - middle[a])
                continue
            place += 1
            share = 0.0 if hi <= 0 else 1.0 if lo >= 0 else hi / (hi - lo)
            slack = -share * min(lo, 0.0)
            height, loose, free_mass = height + share * prices[i] + slack, loose + slack, free_mass + weights[i]
            curve, spread = curve + share * weights[i], spread + share * weights[i] * square
            for a in range(d):
                offset = weights[i] * (Y[i, a] - middle[a])
                pull[a] += share * offset
                above[a] += max(offset, 0.0)
                below[a] += min(offset, 0.0)
            if min(hi, -lo) > doubt:
                doubt, doubtful = min(hi, -lo), i
        if mass + free_mass == 0:
            continue

        # A cluster's best centre is the point of the region nearest to its mean: keep only such centres.
        possible = True
        for a in range(d if mass else 0):
            up, down = fixed[a] + above[a], fixed[a] + below[a]
            pad = 2 * blur + tolerance * (above[a] - below[a]) / mass
            up = middle[a] + up / (mass if up > 0 else mass + free_mass) + pad
            down = middle[a] + down / (mass if down < 0 else mass + free_mass) - pad
            low[a], high[a] = max(low[a], min(down, region[HIGH, a])), min(high[a], max(up, region[LOW, a]))
            possible = possible and low[a] <= high[a]
        curve += mass
        bound = gain + height - squares - spread + tolerance * (abs(gain) + height + squares + spread)
        for a in range(d if curve else 0):
            pull[a] = (pull[a] + fixed[a]) / curve  # now the apex of the paraboloid
            half[a] = max(low[a] - middle[a] - pull[a], middle[a] + pull[a] - high[a], blur) - blur  # and how far out
            bound += curve * (pull[a] ** 2 - half[a] ** 2 * (1 - tolerance))
        if not possible or bound < floor:
            continue
        if free == 0:
            for i in range(len(Y)):
                found[count, i] = inside[i]
            count += 1
            floor = bound if rising else floor
            continue

        if rising:  # the chords are too high by at most `loose`
            floor = max(floor, bound - loose - 4 * tolerance * (abs(gain) + height + squares + spread))

        # Keep the part of the box where the paraboloid reaches the floor, and split it, or else split on a point.
        gain -= squares * (1 - tolerance)
        axis, best = -1, 0.0
        for a in range(d):
            if mass:
                mean[a] = middle[a] + fixed[a] / mass
                gain += fixed[a] ** 2 / mass
            if curve:
                reach = np.sqrt((bound - floor) / curve + half[a] ** 2) * (1 + tolerance) + 2 * blur
                low[a], high[a] = max(low[a], middle[a] + pull[a] - reach), min(high[a], middle[a] + pull[a] + reach)
            width = high[a] - low[a]
            if width > 16 * blur and width * (above[a] - below[a] + width * free_mass) > best:
                axis, best = a, width * (above[a] - below[a] + width * free_mass)
        facts[MASS], facts[GAIN], facts[FREE], facts[FORCED] = mass, gain, free, 0
        facts[ROOM] = min(room, bound - floor)
        for row in range(4):
            for a in range(stack.shape[2]):
                stack[size + 1, row, a] = stack[size, row, a]
        if axis < 0 or free <= 2 or loose <= 0.5 * (bound - floor):
            facts[FORCED], stack[size + 1, FACTS, FORCED] = -1 - doubtful, 1 + doubtful
        else:
            cut = (low[axis] + high[axis]) / 2
            side = HIGH if middle[axis] + pull[axis] < cut else LOW  # the half with the apex goes first
            stack[size + 1, side, axis] = stack[size, HIGH + LOW - side, axis] = cut
        size += 2
    return size, floor, count, visits


@jit
def climb(Y: Floats, weights: Floats, prices: Floats, starts: Floats, regions: Floats) -> Mask:
    """Two clusters for each start, as rows of booleans: the best about it, and where single changes lead from there.

    The centre stays within that start's region, which is a row of `regions` (starts, 2, d).
    """
    n, d = Y.shape
    found, mean, center = np.zeros((2 * len(starts), n), np.bool_), np.empty(d), np.empty(d)
    for start in range(len(starts)):
        inside, mass = found[2 * start + 1], 0.0
        for a in range(d):
            mean[a], center[a] = 0.0, starts[start, a]
        for sweep in range(30):
            changed = False
            for i in range(n):
                square = 0.0
                for a in range(d):
                    square += (Y[i, a] - center[a]) ** 2
                change = -weights[i] if inside[i] else weights[i]
                if sweep:
                    wanted = weights[i] * square * mass <= prices[i] * (mass + change) or mass + change == 0
                else:
                    wanted = found[2 * start, i] = weights[i] * square < prices[i]
                flipped = wanted != inside[i]
                if flipped:
                    inside[i], mass, changed = wanted, mass + change, True
                    for a in range(d):
                        mean[a] += change / mass * (Y[i, a] - mean[a])
                if (flipped and sweep) or i == n - 1:
                    for a in range(d):
                        center[a] = min(max(mean[a], regions[start, LOW, a]), regions[start, HIGH, a])
            if not changed:
                break
    return found


@jit
def measure(Y: Floats, weights: Floats, clusters: Mask) -> tuple[Floats, Floats, Floats]:
    """The cost, mean and weight of each row of booleans, in two passes, so that errors stay relative."""
    n, d = Y.shape
    costs, centers, masses = np.zeros(len(clusters)), np.zeros((len(clusters), d)), np.zeros(len(clusters))
    members = np.empty(n, np.int64)
    for row in range(len(clusters)):
        count, mass = 0, 0.0
        for i in range(n):
            members[count] = i
            count += clusters[row, i]
            mass += weights[i] * clusters[row, i]
        masses[row] = mass
        for a in range(d if count else 0):
            total = cost = 0.0
            for j in range(count):
                total += weights[members[j]] * Y[members[j], a]
            for j in range(count):
                cost += weights[members[j]] * (Y[members[j], a] - total / mass) ** 2
            centers[row, a], costs[row] = total / mass, costs[row] + cost
    return costs, centers, masses
