"""The Lagrangian bound that duals on the points prove, and the enumeration that closes what is left of the gap.

Give each point any dual. A cluster gains the duals of its points less its cost, and a region's pricing optimum is the
most that a cluster centred in it gains. A cluster's reduced cost is how much less it gains than that. Then a partition
costs Σ duals − Σ pricing optima (one for each of its centres) + Σ reduced costs. So the first two terms are a lower
bound. When that is close to the incumbent, few clusters have a reduced cost within the gap, and all partitions into
those can be tried.
"""

from collections.abc import Generator
from math import inf

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import jit
from kcsearch.proof.solver.column_generation.clusters import (
    Clusters,
    Regions,
    describe,
    first_of_each,
    list_members,
    unpack,
)
from kcsearch.proof.solver.column_generation.pricing import Pricer
from kcsearch.proof.solver.error_bounds import gain_error
from kcsearch.proof.solver.problem import Problem, Steps

MAX_BYTES = 25_000_000  # of the clusters that are enumerated


class DualBound:
    """What one set of duals proves about the partitions in some regions.

    Parameters
    ----------
    problem
        Its incumbent sets the gap.
    Y
        (n, d) its distinct points, in the frame.
    regions
        Where the centres lie. No count is 0.
    duals
        (n,) any numbers; negative ones count as 0.
    """

    def __init__(self, problem: Problem, Y: Floats, regions: Regions, duals: Floats) -> None:
        self.problem = problem
        self.Y = Y
        self.weights = problem.distinct.weights
        self.regions = regions
        self.duals = np.maximum(duals, 0)
        self.pricing_optima = np.full(len(regions.counts), inf)  # upper bounds, once `price` has run
        self.work = 0.0
        # In a cluster that gains anything like an optimum, the duals and the squared distances each add up to less.
        size = 2 * float(self.duals.sum()) + problem.cutoff()
        self.error = gain_error(len(Y), problem.d, problem.mass, problem.frame.radius, size)

    @property
    def value(self) -> float:
        """No partition in the regions costs less, in the frame."""
        return self.value_with(self.regions.counts)

    def value_with(self, counts: Labels) -> float:
        """The bound for any other numbers of centres in the same boxes."""
        return float(self.duals.sum() - counts @ self.pricing_optima) - (self.problem.k + 1) * self.error

    def price(self, guesses: Floats) -> Generator[float, None, Clusters]:
        """Bound each pricing optimum from above, by no less than its guess or 0. Returns clusters that beat them."""
        found = []
        for region, box in enumerate(self.regions.boxes):
            pricer = Pricer(self.Y, self.weights, self.duals, box, max(float(guesses[region]), 0.0))
            while not pricer.done:
                work, clusters = pricer.advance()
                found.append(clusters)
                yield self._spend(work + 40)
            self.pricing_optima[region] = pricer.least + self.error
        return np.concatenate(found)

    def levelled(self, tops: Floats, budget: float) -> Generator[float, None, Floats]:
        """Lower duals, at which no cluster should gain more than the top of its region. They are only a proposal.

        The bound pays for the excess of the best cluster once for every centre. Taking each cluster's excess from the
        duals of its own points costs it only about once for each place where there is one. Past `budget`, the
        clusters that have not been found keep their excess.
        """
        stop = self.work + budget
        lowering = np.zeros(len(self.Y))
        for box, top, optimum in zip(self.regions.boxes, tops, self.pricing_optima, strict=True):
            pricer = Pricer(self.Y, self.weights, self.duals, box, float(top), float(max(optimum - top, self.error)))
            while not pricer.done and self.work < stop:
                work, clusters = pricer.advance()
                costs, means, masses, dual_sums = describe(self.Y, self.weights, self.duals, clusters)
                gains = dual_sums - costs - masses * ((means - means.clip(*box)) ** 2).sum(axis=1)
                _raise_to_shares(lowering, clusters, gains - top)
                yield self._spend(work + 0.02 * clusters.size + len(clusters))
        return self.duals - lowering

    def close(self, budget: float) -> Steps:
        """Update the incumbent with each partition in the regions that may be optimal.

        Returns False if that would take more work than `budget` for the clusters, or as much again for the partitions.
        """
        gap = self.problem.cutoff() - self.value
        if gap <= 0:  # the incumbent has improved since the bound was judged
            return True
        stop = self.work + budget
        found = []
        reduced_costs = []
        size = 0
        for box, optimum in zip(self.regions.boxes, self.pricing_optima, strict=True):
            pricer = Pricer(self.Y, self.weights, self.duals, box, float(optimum - gap), gap)
            while not pricer.done:
                work, clusters = pricer.advance()
                costs, _, _, dual_sums = describe(self.Y, self.weights, self.duals, clusters)
                found.append(clusters)
                reduced_costs.append(optimum - (dual_sums - costs))
                size += clusters.size
                yield self._spend(work + 0.02 * clusters.size + len(clusters))
                if self.work > stop or size > MAX_BYTES:
                    return False
        reduced = np.maximum(np.concatenate(reduced_costs), 0)  # one below 0 was found outside its own region
        order = np.argsort(reduced)
        clusters = np.concatenate(found)[order]
        first = first_of_each(clusters)
        return (yield from self._try_partitions(clusters[first], reduced[order[first]], budget))

    def _try_partitions(self, clusters: Clusters, reduced_costs: Floats, budget: float) -> Steps:
        """Try every way to cover the points with k disjoint clusters, which come in order of their reduced costs."""
        problem = self.problem
        n = len(self.Y)
        stop = self.work + budget
        costs = describe(self.Y, self.weights, self.duals, clusters)[0]
        value = self.value
        cutoff = problem.cutoff()
        pending: list[tuple[list[int], Labels]] = [([], np.arange(len(clusters)))]
        while pending and self.work < stop:
            chosen, rows = pending.pop()
            covered = np.bitwise_or.reduce(clusters[chosen], axis=0)
            is_whole = np.bitwise_count(covered).sum() == n
            if is_whole and costs[chosen].sum() <= cutoff + problem.k * self.error:
                labels = unpack(clusters[chosen], n).argmax(axis=0)
                yield self._spend(problem.update(labels[problem.distinct.inverse]))
                cutoff = problem.cutoff()
            if is_whole or len(chosen) == problem.k:
                continue
            yield self._spend(20 + len(rows) * (0.02 + 0.002 * n / problem.k + 0.0002 * n))
            room = cutoff - value - float(reduced_costs[chosen].sum())
            rows, point = _usable(clusters, reduced_costs, rows, covered, n, room)
            holders = rows[(clusters[rows, point // 8] >> (point % 8)) & 1 == 1]
            pending += [([*chosen, row], rows) for row in reversed(holders.tolist())]
        return not pending

    def _spend(self, work: float) -> float:
        self.work += work
        return work


@jit
def _usable(
    clusters: Clusters, reduced_costs: Floats, rows: Labels, covered: Clusters, n: int, room: float
) -> tuple[Labels, int]:
    """The rows that fit in `room` and miss the covered points, and the uncovered point to branch on.

    That point is the one with the fewest rows, where a row counts for less the more of the room it takes.
    """
    usable = np.empty(len(rows), np.int64)
    count = 0
    choices = np.zeros(n)
    members = np.empty(n + 8, np.int64)
    for row in rows:
        if reduced_costs[row] > room:
            break
        overlap = 0
        for byte in range(len(covered)):
            overlap |= clusters[row, byte] & covered[byte]
        if overlap == 0:
            usable[count] = row
            count += 1
            freedom = 1.01 - reduced_costs[row] / room if room > 0 else 1.0
            for j in range(list_members(clusters, row, members)):
                choices[members[j]] += freedom**3
    point = -1
    for i in range(n):
        if not (covered[i >> 3] >> (i & 7)) & 1 and (point < 0 or choices[i] < choices[point]):
            point = i
    return usable[:count], point


@jit
def _raise_to_shares(values: Floats, clusters: Clusters, amounts: Floats) -> None:
    """Raise the value of each point to at least an equal share of the amount of each cluster that holds it."""
    members = np.empty(len(values) + 8, np.int64)
    for row in range(len(clusters)):
        count = list_members(clusters, row, members)
        for i in members[:count]:
            values[i] = max(values[i], amounts[row] / count)
