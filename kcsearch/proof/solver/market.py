"""Prices on the points, and the bound that they prove.

Give each point any price, and let each region's `top` be the most that a cluster centred in it gains: its prices less
its cost. Then a partition costs Σ prices − Σ tops, with one top for each of its centres, plus what its clusters gain
less than their tops. So that difference is a lower bound, and when it is close to the best cost known, few clusters
fall short by less than the gap. All partitions into those can be tried.
"""

from collections.abc import Generator
from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.proof.solver.pricing import Pricer, measure, relative_error
from kcsearch.proof.solver.problem import Mask, Problem, Steps

MAX_SIZE = 200_000_000  # clusters × points held at once, for memory


class Regions(NamedTuple):
    """The partitions of which each box holds so many means. A mean on a shared face may count for either box."""

    boxes: Floats  # (regions, 2, d): the lowest and highest corners
    counts: Labels


class Market:
    """All that decides anything in column generation. Clusters are rows of booleans over the distinct points."""

    def __init__(self, problem: Problem, Y: Floats, regions: Regions, prices: Floats) -> None:
        self.problem, self.Y, self.regions, self.prices = problem, Y, regions, np.maximum(prices, 0)
        self.weights, self.tops = problem.distinct.weights, np.full(len(regions.counts), inf)
        self.work = 0.0
        # In a cluster that gains anything like a top, the prices and the squared distances each add up to under `size`.
        # So a gain errs by `tolerance` times that, and by 2·√size·blur + blur² for each of two misplaced means.
        size = 2 * float(self.prices.sum()) + problem.ceiling()
        tolerance = relative_error(*Y.shape)
        blur = tolerance * problem.frame.radius * sqrt(problem.d * problem.n)
        self.error = tolerance * size + 4 * blur * (sqrt(size) + blur)

    @property
    def bound(self) -> float:
        """No partition in the regions costs less."""
        return float(self.prices.sum() - self.regions.counts @ self.tops) - (self.problem.k + 1) * self.error

    def _spend(self, work: float) -> float:
        self.work += work
        return work

    def find_tops(self, guesses: Floats) -> Generator[float, None, Mask]:
        """Bound each top from above, by no less than its guess or 0. Returns the clusters that beat the guesses."""
        found = []
        for region, box in enumerate(self.regions.boxes):
            pricer = Pricer(self.Y, self.weights, self.prices, box, max(float(guesses[region]), 0.0))
            while pricer.size:
                work, clusters = pricer.advance()
                found.append(clusters)
                yield self._spend(work)
            self.tops[region] = pricer.floor + self.error
        return np.concatenate(found)

    def close(self, most: float) -> Steps:
        """Offer each partition in the regions that may be optimal, unless that takes `work` past `most`."""
        gap, found, losses = self.problem.ceiling() - self.bound, [], []
        for box, top in zip(self.regions.boxes, self.tops, strict=True):
            pricer = Pricer(self.Y, self.weights, self.prices, box, float(top - gap), gap)
            while pricer.size:
                work, clusters = pricer.advance()
                found.append(np.packbits(clusters, axis=1))
                losses.append(top - clusters @ self.prices + measure(self.Y, self.weights, clusters)[0])
                yield self._spend(work + 0.01 * clusters.size + 5 * len(clusters))
                if self.work > most or sum(map(len, found)) * len(self.Y) > MAX_SIZE:
                    return False
        loss = np.maximum(np.concatenate(losses), 0)  # one that is below 0 was found outside its own region
        order = np.argsort(loss)
        packed = np.concatenate(found)[order]
        first = np.sort(np.unique(packed, axis=0, return_index=True)[1])
        clusters = np.unpackbits(packed[first], axis=1, count=len(self.Y)).view(bool)
        return (yield from self._cover(clusters, loss[order[first]], most))

    def _cover(self, clusters: Mask, losses: Floats, most: float) -> Steps:
        """Try every way to cover the points with k disjoint clusters, given by rising loss."""
        problem, costs = self.problem, measure(self.Y, self.weights, clusters)[0]
        pending: list[tuple[list[int], Labels]] = [([], np.arange(len(clusters)))]
        while pending and self.work < 4 * most:
            chosen, rows = pending.pop()
            room = problem.ceiling() - self.bound - losses[chosen].sum()
            covered = clusters[chosen].any(axis=0)
            yield self._spend(40 + 0.001 * len(rows) * len(self.Y))
            if len(chosen) == problem.k or covered.all():
                if covered.all() and costs[chosen].sum() <= problem.ceiling() + problem.k * self.error:
                    yield problem.offer(clusters[chosen].argmax(axis=0)[problem.distinct.inverse])
                continue
            rows = rows[losses[rows] <= room]
            rows = rows[~(clusters[rows] & covered).any(axis=1)]
            hardest = np.where(covered, len(rows) + 1, clusters[rows].sum(axis=0)).argmin()
            pending += [([*chosen, row], rows) for row in rows[clusters[rows, hardest]][::-1]]
        return not pending
