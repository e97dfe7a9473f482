"""Column generation at one node of the tree. It only looks for good duals: `dual_bound` decides what they prove."""

from collections.abc import Generator, Iterator
from enum import Enum, auto
from math import inf
from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.kernels.kmeans import kmeans
from kcsearch.proof.solver import heuristics
from kcsearch.proof.solver.column_generation.branching import Split, choose_split
from kcsearch.proof.solver.column_generation.clusters import Clusters, Regions, describe, first_of_each, pack
from kcsearch.proof.solver.column_generation.dual_bound import DualBound
from kcsearch.proof.solver.column_generation.dual_groups import DualGroups
from kcsearch.proof.solver.column_generation.local_search import climb
from kcsearch.proof.solver.column_generation.master import Master
from kcsearch.proof.solver.distances import nearest_two
from kcsearch.proof.solver.problem import Problem

FIRST_GROUPS = 150  # variables of the first master problem, and GROUPS_PER_CLUSTER more for each cluster
GROUPS_PER_CLUSTER = 15
MAX_GROUPS = 6000
MAX_PAIRS = 400_000_000  # groups³ / k², to which the cost of a Newton step is proportional
ROWS_PER_GROUP = 3
STALL = 1.5
ROUNDS = 120  # for one master problem; it seldom needs half of them
SLICE_WORK = 20_000_000  # after this the node pauses, so that a checkpoint can hold it
CLIMB_SIZE = 20_000_000  # coordinates that one step of the local search surveys


class Outcome(Enum):
    """Why the work on a node ended."""

    SETTLED = auto()  # its bound is above the incumbent, or its partitions were enumerated
    STALLED = auto()  # no duals will settle it, so it has to be split
    PAUSED = auto()


class WarmStart(NamedTuple):
    """What a node learnt, for itself after a pause, or for its children and siblings."""

    duals: Floats  # empty at first
    clusters: Clusters
    groups: int  # how many variables to start with
    gap: float  # that the duals left, in the frame

    @classmethod
    def cold(cls, problem: Problem) -> "WarmStart":
        """The start of the root."""
        no_clusters = pack(np.empty((0, len(problem.distinct.rows)), bool))
        return cls(np.empty(0), no_clusters, FIRST_GROUPS + GROUPS_PER_CLUSTER * problem.k, inf)


class NodeSolver:
    def __init__(self, problem: Problem, regions: Regions, start: WarmStart, is_root: bool, enumeration: float) -> None:
        self.problem = problem
        self.regions = regions
        self.is_root = is_root
        self.enumeration = enumeration
        self.Y = problem.frame.Y[problem.distinct.rows]
        self.weights = problem.distinct.weights
        self.random = np.random.default_rng(0)
        self.best: DualBound | None = None
        self.start = start
        self.work = 0.0

    def run(self) -> Generator[float, None, Outcome]:
        steps = self._run()
        while True:
            try:
                work = next(steps)
            except StopIteration as stop:
                return stop.value
            self.work += work
            yield work

    def _run(self):
        problem = self.problem
        counts = self.regions.counts
        n = len(self.Y)
        most_groups = min(n, MAX_GROUPS, int((MAX_PAIRS * problem.k) ** (1 / 3)))
        yield self._build(self.start)
        built_on = problem.incumbent.cost if len(self.start.duals) == 0 else None
        tried = inf
        next_check = 0.0
        refined_at = inf
        step = 0.5
        least = inf
        number = 0
        while True:
            number += 1
            master = self.master
            try:
                centred = yield from master.center()
            except np.linalg.LinAlgError:
                return Outcome.STALLED
            guesses = yield from self._search()
            if number % 4 == 0:
                yield from self._round()
            if built_on is not None and number <= 6 and problem.incumbent.cost < built_on:
                built_on = problem.incumbent.cost
                yield self._build(self.start._replace(clusters=self.clusters))
                number = 0
                least = inf
                continue
            cutoff = problem.cutoff()
            duals = self.groups.duals(master.point)
            gap = cutoff - duals.sum() + counts @ guesses
            hope = max(cutoff - master.value - self.groups.base.sum(), 0) if centred else 0
            small = self.enumeration * cutoff * 25 * problem.k / n**2
            near = min(tried / 3, small / 3, self.enumeration * cutoff / n / 10)
            proven = inf if self.best is None else cutoff - self.best.value
            worn = number >= ROUNDS
            pausing = self.work > SLICE_WORK
            for_record = self.is_root and self.work >= next_check and gap < min(proven / 2, cutoff / 20)
            if gap < max(near, STALL * hope) or for_record or worn or pausing:
                bound = DualBound(problem, self.Y, self.regions, duals)
                self._add((yield from bound.price(guesses)))
                guesses = bound.pricing_optima
                next_check = self.work + 10 * bound.work
                if self.best is None or bound.value > self.best.value:
                    self.best = bound
                    if self.is_root:
                        problem.raise_lower_bound(problem.exact_bound(bound.value))
                gap = cutoff - bound.value
                if gap < 0:
                    return Outcome.SETTLED
                stalled = gap < STALL * hope or worn
                if gap < near or (stalled and gap < min(small, tried / 1.5)):
                    tried = gap
                    closed = yield from bound.close(20_000 + 4 * bound.work + self.work / 8)
                    if closed:
                        self.best = bound
                        return Outcome.SETTLED
                if pausing:
                    return Outcome.PAUSED
                if stalled:
                    yield from self._round()
                    if not worn and master.widen(step, wanted=gap / 2):
                        step *= 1.5
                    elif master.size < 0.9 * most_groups and gap < 0.7 * refined_at and self.is_root:
                        refined_at = gap
                        built_on = None
                        yield self._build(self.warm_start()._replace(groups=min(int(2.5 * master.size), most_groups)))
                        number = 0
                        step = 0.5
                        least = inf
                        continue
                    else:
                        return Outcome.STALLED
            least = min(least, gap)
            violation = float(counts @ np.maximum(guesses - master.pricing_optima, 0))
            master.lower_barrier(least - hope, violation if centred else inf)

    def warm_start(self) -> WarmStart:
        """What the node has learnt."""
        most_used = np.argsort(-self.master.usage)[: int(1.5 * self.master.size)]
        if self.best is None:
            return self.start
        gap = abs(self.problem.cutoff() - self.best.value)
        return WarmStart(self.best.duals, self.clusters[most_used], self.master.size, gap)

    def split(self) -> Split | None:
        """Where to branch."""
        return choose_split(self.regions, self.master.regions, self.centers, self.masses, self.master.usage)

    def _build(self, start: WarmStart) -> float:
        problem = self.problem
        n = len(self.Y)
        cutoff = problem.cutoff()
        labels = problem.incumbent.labels[problem.distinct.rows]
        own, other = nearest_two(self.Y, labels, heuristics.incumbent_centers(problem))
        low = own * self.weights
        high = np.clip(other * self.weights, low, low + cutoff)
        if len(start.duals):
            base = start.duals
            scale = 0.3 * (base + 0.1 * cutoff / n)
        else:
            base = (low + high) / 2
            scale = (high - low) / 2 + (start.groups >= n) * 0.01 * cutoff / n
        self.groups = DualGroups(self.Y, labels, start.groups, base, scale)
        size = self.groups.size
        clusters = np.concatenate([start.clusters, pack(labels == np.arange(problem.k)[:, None])])
        clusters = clusters[first_of_each(clusters)]
        costs, _, _, dual_sums = describe(self.Y, self.weights, base, clusters)
        barrier = min(start.gap * 1, cutoff / 4) / size
        optimum = (dual_sums - costs).max() + 10 * barrier if len(start.duals) else dual_sums.max()
        optimum = max(optimum, cutoff / n)
        ones = np.ones(len(self.regions.counts))
        self.master = Master(
            objective=np.append(self.groups.objective(), -self.regions.counts),
            point=np.append(np.zeros(size), optimum * ones),
            low=np.append(np.full(size, -1.0), 0 * ones),
            high=np.append(np.full(size, 1.0), (optimum + (base + 4 * scale).sum()) * ones),
            size=size,
            barrier=barrier,
        )
        self.clusters = clusters[:0]
        self.centers = self.Y[:0]
        self.masses = np.empty(0)
        self._add(clusters, all_of_them=True)
        return 500 + n * (0.002 * problem.k * problem.d + (size < n))

    def _round(self) -> Iterator[float]:
        """Update the incumbent with the partitions that the fractional one suggests."""
        k = self.problem.k
        usage = self.master.usage
        used = np.flatnonzero(usage > 0.1 * k / len(usage))
        if len(used) >= k:
            centers = kmeans(self.centers[used], k, 4, int(self.random.integers(2**31)), weights=usage[used]).centers
            yield 100 + 0.01 * len(used) * k + heuristics.polish(self.problem, centers)
            yield from heuristics.graft(self.problem, centers, (k - 10) // 3, self.random)

    def _search(self) -> Generator[float, None, Floats]:
        """Add clusters by local search, from those in use and from random points. Returns guesses at the optima."""
        master = self.master
        count = int(60 + 0.2 * master.size)
        starts = self.Y[self.random.integers(len(self.Y), size=count)]
        used = self.centers[self.random.choice(len(self.centers), count, p=master.usage / master.usage.sum())]
        starts += (used - starts) * np.resize([0, 1, 0, 1 - 0.3 / self.problem.k**0.5], (count, 1))
        places, outside = self.regions.nearest(starts)
        homes = outside.argmin(axis=1)
        starts = places[np.arange(count), homes]

        kept = master.keep(int(ROWS_PER_GROUP * master.size) + 200)
        self.clusters = self.clusters[kept]
        self.centers = self.centers[kept]
        self.masses = self.masses[kept]
        known = np.full(len(self.regions.counts), -inf)
        np.maximum.at(known, master.regions, master.gains)

        duals = self.groups.duals(master.point)
        found = []
        for some in np.array_split(np.arange(count), 1 + count * self.Y.size // CLIMB_SIZE):
            found.append(climb(self.Y, self.weights, duals, starts[some], self.regions.boxes[homes[some]]))
            yield 600 + len(some) * len(self.Y) * (self.problem.d + 4) * (0.0005 + 0.01 / self.problem.k)
        return np.maximum(known, self._add(np.concatenate(found)))

    def _add(self, clusters: Clusters, all_of_them: bool = False) -> Floats:
        """Give the master the clusters that gain more than it allows. Returns the best gain in each region."""
        master = self.master
        clusters = clusters[first_of_each(clusters)]
        costs, means, masses, bases = describe(self.Y, self.weights, self.groups.base, clusters)
        places, outside = self.regions.nearest(means)
        limits = (costs - bases)[:, None] + masses[:, None] * outside
        rows = self.groups.rows(clusters)
        gains = (rows @ master.point[: master.size])[:, None] - limits
        if all_of_them:
            chosen = np.arange(len(clusters))
            regions = outside.argmin(axis=1)
        else:
            chosen, regions = np.nonzero(gains > master.pricing_optima)
        master.add(rows[chosen], regions, limits[chosen, regions])
        self.clusters = np.concatenate([self.clusters, clusters[chosen]])
        self.centers = np.concatenate([self.centers, places[chosen, regions]])
        self.masses = np.concatenate([self.masses, masses[chosen]])
        return gains.max(axis=0, initial=0)
