"""The linear relaxation of one node: a restricted master problem, and the clusters that are its constraints."""

from collections.abc import Generator, Iterator
from math import inf
from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.kmeans import kmeans
from kcsearch.proof.solver import heuristics
from kcsearch.proof.solver.column_generation.branching import Split, choose_split
from kcsearch.proof.solver.column_generation.clusters import Clusters, Regions, describe, first_of_each, pack
from kcsearch.proof.solver.column_generation.diving import dive
from kcsearch.proof.solver.column_generation.dual_groups import DualGroups
from kcsearch.proof.solver.column_generation.local_search import climb
from kcsearch.proof.solver.column_generation.master import NEW_SLACK, Master
from kcsearch.proof.solver.distances import nearest_two
from kcsearch.proof.solver.problem import Problem
from kcsearch.rounding import TINY

# These are tuned on the benchmarks. No proof depends on them.
UPSET = 0.03  # of a cluster's cost: the gap that a new cut opens at first, however small the parent's was
UNEVEN = 2  # the first ranges of the duals of one cluster add up to at most this many times those of another
MAX_STARTS = 20_000  # of the local search, in one round
SEARCH_SHARE = 1 / 30  # of the work of exact pricing, which each round spends on local search in order to avoid it
CLIMB_SIZE = 20_000_000  # coordinates that one step of the local search surveys
KEPT_PER_GROUP = 3  # clusters in the master; more in later rounds, so that it cannot cycle
ADDED_PER_GROUP = 0.5  # in one round, at most: more would throw the master far from its central path


class WarmStart(NamedTuple):
    """What a node has learnt, for its next turn, or for its children and siblings."""

    duals: Floats  # empty at first
    clusters: Clusters
    groups: int  # how many variables the master has
    gap: float = inf  # that the duals left, in the frame
    failed_gap: float = inf  # the least at which enumeration has failed
    pricing_work: float = 0.0  # of the last exact pricing


class Relaxation:
    """A master problem that is fed by local search.

    Parameters
    ----------
    problem
        It has an incumbent.
    regions
        Where the centres lie. No count is 0.
    start
        Where to start.
    trust
        The share of its value by which a dual may at first move from a warm start.
    """

    def __init__(self, problem: Problem, regions: Regions, start: WarmStart, trust: float) -> None:
        self.problem = problem
        self.regions = regions
        self.Y = problem.frame.Y[problem.distinct.rows]
        self.weights = problem.distinct.weights
        self._random = np.random.default_rng(0)
        self._rounds = 0
        labels = problem.incumbent.labels[problem.distinct.rows]
        self.groups = DualGroups(self.Y, labels, start.groups, *self._dual_range(labels, start, trust))
        clusters = np.concatenate([start.clusters, pack(labels == np.arange(problem.k)[:, None])])
        self.master = self._new_master(clusters, start)
        self.clusters = clusters[:0]  # these three have a row for each cluster of the master
        self._centers = self.Y[:0]
        self._masses = np.empty(0)
        self.add(clusters, only_violated=False)

    @property
    def duals(self) -> Floats:
        """The dual of each distinct point."""
        return self.groups.duals(self.master.point)

    @property
    def value(self) -> float:
        """About the best bound that this master can reach."""
        return self.master.value + float(self.groups.base.sum())

    def search(self, pricing_work: float) -> Generator[float, None, Floats]:
        """Add clusters by local search. Returns the best gain known in each region.

        The dearer `pricing_work` says that exact pricing is, the harder it looks.
        """
        master = self.master
        n, d = self.Y.shape
        self._rounds += 1
        climb_work = 1 + n * (d + 4) * (0.0005 + 0.01 / self.problem.k)
        count = min(int(60 + 0.4 * master.size + SEARCH_SHARE * pricing_work / climb_work), MAX_STARTS)
        duals = self.duals
        starts, homes = self._starts(duals, count)

        kept = master.keep(200 + int(KEPT_PER_GROUP * master.size * (1 + self._rounds / 50)))
        self.clusters = self.clusters[kept]
        self._centers = self._centers[kept]
        self._masses = self._masses[kept]
        known = np.full(len(self.regions.counts), -inf)
        np.maximum.at(known, master.regions, master.gains)

        found = []
        for some in np.array_split(np.arange(count), 1 + count * n * d // CLIMB_SIZE):
            found.append(climb(self.Y, self.weights, duals, starts[some], self.regions.boxes[homes[some]]))
            yield 600 + len(some) * climb_work
        return np.maximum(known, self.add(np.concatenate(found)))

    def add(self, clusters: Clusters, only_violated: bool = True) -> Floats:
        """Give the master the clusters that gain more than it allows. Returns their best gain in each region."""
        master = self.master
        clusters = clusters[first_of_each(clusters)]
        costs, means, masses, bases = describe(self.Y, self.weights, self.groups.base, clusters)
        places, outside = self.regions.nearest(means)
        limits = (costs - bases)[:, None] + masses[:, None] * outside  # about the nearest centre in each region
        rows = self.groups.rows(clusters)
        gains = (rows @ master.point[: master.size])[:, None] - limits
        if only_violated:
            violations = (gains - master.pricing_optima) / np.sqrt(masses)[:, None]
            worst = np.argsort(-violations, axis=None)[: 50 + int(ADDED_PER_GROUP * master.size)]
            chosen, regions = np.unravel_index(worst[violations.ravel()[worst] > 0], violations.shape)
        else:
            chosen = np.arange(len(clusters))
            regions = outside.argmin(axis=1)
        master.add(rows[chosen], regions, limits[chosen, regions])
        self.clusters = np.concatenate([self.clusters, clusters[chosen]])
        self._centers = np.concatenate([self._centers, places[chosen, regions]])
        self._masses = np.concatenate([self._masses, masses[chosen]])
        return gains.max(axis=0, initial=0)

    def round(self) -> Iterator[float]:
        """Update the incumbent with the partition that the fractional one suggests."""
        centers = yield from self._whole_centers(self.master.usage)
        if centers is not None:
            yield heuristics.polish(self.problem, centers)

    def round_thoroughly(self) -> Generator[float]:
        """Update the incumbent with several of the layouts that the fractional partition mixes, and their offspring."""
        shares = self.groups.shares(self.master.rows)
        starts = []
        for _ in range(heuristics.POPULATION):
            usage = yield from dive(shares, self.master.usage, self.problem.k, self._random)
            centers = yield from self._whole_centers(usage)
            if centers is not None:
                starts.append(centers)
                yield heuristics.polish(self.problem, centers)
        if starts:
            yield from heuristics.breed_from(self.problem, starts, self._random)

    def most_used(self) -> Clusters:
        """The clusters that are worth passing on."""
        return self.clusters[np.argsort(-self.master.usage)[: self.master.size]]

    def split(self) -> Split | None:
        """Where to branch."""
        return choose_split(self.regions, self.master.regions, self._centers, self._masses, self.master.usage)

    def _whole_centers(self, usage: Floats) -> Generator[float, None, Floats | None]:
        """The k centres that stand best for those of the clusters in use. None if fewer are in use."""
        k = self.problem.k
        used = np.flatnonzero(usage > 0.1 * k / len(usage))
        if len(used) < k:
            return None
        yield 100 + 0.01 * len(used) * k
        seed = int(self._random.integers(2**31))
        return kmeans(self._centers[used], k, 4, seed, weights=usage[used]).centers

    def _dual_range(self, labels: Labels, start: WarmStart, trust: float) -> tuple[Floats, Floats]:
        """The middle of the first range of each dual, and half its width.

        Duals that prove a partition optimal lie between each point's costs at its own centre and at the next. The
        middle of that range is often nearly enough. But at such duals all its clusters gain the same, so the ranges of
        a distant cluster are cut down to nearly those of the cluster that is easiest to do without.
        """
        cutoff = self.problem.cutoff()
        average = cutoff / len(self.Y)
        if len(start.duals):
            return start.duals, trust * (start.duals + average / 10)
        own, other = nearest_two(self.Y, labels, heuristics.incumbent_centers(self.problem))
        low = own * self.weights
        widths = np.clip(other * self.weights - low, 0, cutoff)
        totals = np.bincount(labels, widths)
        widest = UNEVEN * totals[totals > 0].min(initial=totals.max() + TINY)
        widths *= (widest / np.maximum(totals, widest))[labels]
        # A point on a bisector needs some range, but only if it does not have to follow its neighbours.
        least = average / 100 if start.groups >= len(self.Y) else 0
        return low + widths / 2, widths / 2 + least

    def _new_master(self, clusters: Clusters, start: WarmStart) -> Master:
        groups = self.groups
        cutoff = self.problem.cutoff()
        upset = UPSET * cutoff / self.problem.k
        barrier = min(max(start.gap, upset), cutoff / 4) / groups.size
        costs, _, _, dual_sums = describe(self.Y, self.weights, groups.base, clusters)
        gains = dual_sums - costs + NEW_SLACK * barrier if len(start.duals) else dual_sums
        optima = np.full(len(self.regions.counts), max(gains.max(), cutoff / len(self.Y)))
        ones = np.ones(groups.size)
        return Master(
            objective=np.append(groups.objective(), -self.regions.counts),
            point=np.append(0 * ones, optima),
            low=np.append(-ones, 0 * optima),
            high=np.append(ones, optima + (groups.base + 4 * groups.scale).sum()),
            size=groups.size,
            barrier=barrier,
        )

    def _starts(self, duals: Floats, count: int) -> tuple[Floats, Labels]:
        """Centres for the local search, with their regions: by random points, at centres in use, and near those."""
        random = self._random
        points, others = random.integers(len(self.Y), size=(2, count))
        directions = self.Y[others] - self.Y[points]
        lengths = np.sqrt(np.maximum(duals, 0) / self.weights)[points] * random.random(count)  # within a point's reach
        offsets = directions * np.minimum(lengths / (np.linalg.norm(directions, axis=1) + TINY), 1)[:, None]
        usage = self.master.usage
        starts = self._centers[random.choice(len(usage), count, p=usage / usage.sum())]
        starts[::2] = self.Y[points[::2]]
        offsets[1::4] = 0
        places, outside = self.regions.nearest(starts + offsets)
        homes = outside.argmin(axis=1)
        return places[np.arange(count), homes], homes
