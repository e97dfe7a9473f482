"""Column generation, with branching on how many centres lie in each region of space.

This file only looks for good prices and good branches. What they prove is decided in `market`.
"""

import heapq
from collections.abc import Generator, Iterator
from itertools import count
from math import inf
from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.kernels.kmeans import kmeans
from kcsearch.proof.solver import guess
from kcsearch.proof.solver.market import MAX_SIZE, Market, Regions
from kcsearch.proof.solver.pricing import climb, measure
from kcsearch.proof.solver.problem import MAX_ROTATED, Mask, Problem, Steps
from kcsearch.proof.solver.programme import Programme
from kcsearch.proof.solver.scheme import Scheme

MAX_POINTS = 50_000  # distinct ones; beyond, the rounding of a gain nears what a point at a bisector decides
MAX_K = 500  # each point's distance to each centre is held at once
STARTS = 100  # of the local search for clusters, in each round
ROUNDS = 80  # for one node; it seldom needs half of them


class Node(NamedTuple):
    regions: Regions
    floor: float  # no partition in the regions costs less
    variables: Floats  # where its parent's prices ended
    clusters: Mask  # those that its parent used most


def prove(problem: Problem) -> Steps:
    if problem.k > MAX_K or problem.d > MAX_ROTATED or not problem.has_at_most(MAX_POINTS):
        return False
    yield guess.restart(problem)
    try:
        while not (yield from _branch(scheme := Scheme(problem))):
            if not scheme.stale:
                return False
    except np.linalg.LinAlgError:  # the programme is too ill-conditioned for floats
        return False
    return True


def _branch(scheme: Scheme) -> Steps:
    """Settle every node, lowest bound first. Gives up when the scheme is stale."""
    Y, k, tickets = scheme.Y, scheme.problem.k, count()
    yield 200 + len(Y) * (0.01 * k + (scheme.size < len(Y)))
    everywhere = Regions(np.array([[Y.min(axis=0), Y.max(axis=0)]]), np.array([k]))
    queue = [(0.0, next(tickets), Node(everywhere, 0.0, np.zeros(scheme.size), scheme.labels == np.arange(k)[:, None]))]
    while queue:
        node = heapq.heappop(queue)[2]
        solver = NodeSolver(scheme, node, others=queue[0][0] if queue else inf)
        if (yield from solver.run()):
            continue
        yield 1000 + solver.round_off()
        if scheme.stale or not (children := list(solver.children())):
            return False
        for child in children:
            heapq.heappush(queue, (child.floor, next(tickets), child))
    return True


class NodeSolver:
    """Raises the bound of one node. Its programme has the scheme's variables, then the top of each region."""

    def __init__(self, scheme: Scheme, node: Node, others: float) -> None:
        self.scheme, self.problem, self.regions = scheme, scheme.problem, node.regions
        self.floor, self.others = node.floor, others  # the bounds of this node, and of all other open ones
        self.random = np.random.default_rng(0)
        self.clusters, self.centers = node.clusters[:0], scheme.Y[:0]  # one for each row of the programme
        counts, start = node.regions.counts, node.variables * 0.9
        ones, top = np.ones(len(counts)), (node.clusters @ self._prices(start)).max()
        self.programme = Programme(
            objective=np.append(np.bincount(scheme.groups, scheme.swing), -counts),
            point=np.append(start, max(top, self.problem.ceiling() / len(scheme.Y)) * ones),
            low=np.append(np.minimum(start - 0.1, -1), 0 * ones),
            high=np.append(np.maximum(start + 0.1, 1), (top + (scheme.middle + 4 * scheme.swing).sum()) * ones),
            barrier=min(self.problem.ceiling() - node.floor, self.problem.ceiling() / 4) / scheme.size,
        )
        self._add(node.clusters, all_of_them=True)

    def run(self) -> Steps:
        """Returns whether the node is settled."""
        problem, scheme, programme, counts = self.problem, self.scheme, self.programme, self.regions.counts
        n, ceiling = len(scheme.Y), problem.ceiling()
        small = ceiling * 25 * problem.k / n**2  # in a wider gap there are usually too many clusters to try
        least = checked = tried = inf  # the least gaps: guessed, proven, and at which closing failed
        debt = 0.0  # a check that is only for the record waits until other work has caught up with the last
        for number in range(ROUNDS):
            centred = yield from programme.center()
            guesses = self._search()
            yield (work := 600 + STARTS * n * (problem.d + 6) * 0.005)
            debt -= 10 * work
            if number % 4 == 3:
                yield self.round_off()
            if scheme.stale:
                return False
            prices = self._prices(programme.point)
            gap = ceiling - prices.sum() + counts @ guesses
            hope = max(ceiling - programme.value - scheme.middle.sum(), 0) if centred else 0  # the gap stays above this
            near = min(tried / 3, small / 3, ceiling / n / 10)
            if gap < max(near, 2 * hope, checked / 4 if debt <= 0 else 0):
                market = yield from self._check(prices, guesses)
                guesses, gap, debt = market.tops, ceiling - market.bound, market.work
                checked, stalled = min(checked, gap), gap < 2 * hope
                if gap < 0:
                    return True
                if gap < near or (stalled and gap < small):
                    tried = gap
                    if (yield from market.close(20_000 + 10 * market.work)):
                        return True
                if stalled and not programme.widen(scheme.size, step=0.5, wanted=gap / 2):
                    return False
            least = min(least, gap)
            excess = float(counts @ np.maximum(guesses - programme.point[scheme.size :], 0))
            programme.tighten(least - hope, excess if centred else inf)
        return False

    def round_off(self) -> float:
        """Offer the partition that the programme's fractional one suggests. Returns the work done."""
        if len(self.centers) < self.problem.k:
            return 0
        return guess.polish(self.problem, kmeans(self.centers, self.problem.k, 4, weights=self.programme.usage).centers)

    def _prices(self, variables: Floats) -> Floats:
        return self.scheme.middle + self.scheme.swing * variables[self.scheme.groups]

    def _check(self, prices: Floats, guesses: Floats) -> Generator[float, None, Market]:
        market = Market(self.problem, self.scheme.Y, self.regions, prices)
        self._add((yield from market.find_tops(guesses)))
        self.floor = max(self.floor, market.bound)
        self.problem.raise_floor(min(self.floor, self.others))
        return market

    def _search(self) -> Floats:
        """Add clusters by local search, from those in use and from random points. Returns a guess at the tops."""
        scheme, programme, boxes = self.scheme, self.programme, self.regions.boxes
        starts = scheme.Y[self.random.integers(len(scheme.Y), size=STARTS)]
        used = self.centers[self.random.choice(len(self.centers), STARTS, p=programme.usage / programme.usage.sum())]
        starts += (used - starts) * np.resize([0, 1, 0, 0.9], (STARTS, 1))
        nearest, outside = self._nearest(starts)
        homes = outside.argmin(axis=1)
        kept = programme.keep(min(3 * scheme.size + 200, MAX_SIZE // len(scheme.Y)))
        self.clusters, self.centers = self.clusters[kept], self.centers[kept]
        known = np.where(self._members(), programme.excess, -inf).max(axis=1) + programme.point[scheme.size :]
        prices = self._prices(programme.point)
        found = climb(scheme.Y, scheme.weights, prices, nearest[np.arange(STARTS), homes], boxes[homes])
        return np.maximum(known, self._add(found))

    def _nearest(self, points: Floats) -> tuple[Floats, Floats]:
        """For each point and region: the nearest place in the region, and the squared distance to it."""
        nearest = points[:, None].clip(self.regions.boxes[:, 0], self.regions.boxes[:, 1])
        return nearest, ((nearest - points[:, None]) ** 2).sum(axis=2)

    def _members(self) -> Mask:
        """For each region, which rows of the programme bound its top."""
        return self.programme.rows[:, self.scheme.size :].T < 0

    def _add(self, clusters: Mask, all_of_them: bool = False) -> Floats:
        """Give the programme the clusters that gain more than it allows. Returns the best gain in each region."""
        scheme, point = self.scheme, self.programme.point
        clusters = clusters[list({row.tobytes(): i for i, row in enumerate(clusters) if row.any()}.values())]
        costs, centers, masses = measure(scheme.Y, scheme.weights, clusters)
        nearest, outside = self._nearest(centers)
        costs = costs[:, None] + masses[:, None] * outside
        gains = (clusters @ self._prices(point))[:, None] - costs
        if all_of_them:
            rows, regions = np.arange(len(clusters)), outside.argmin(axis=1)
        else:
            rows, regions = np.nonzero(gains > point[scheme.size :])
        clusters = clusters[rows]
        constraints = np.hstack([scheme.swings(clusters), -np.eye(outside.shape[1])[regions]])
        self.programme.add(constraints, costs[rows, regions] - clusters @ scheme.middle)
        self.clusters = np.concatenate([self.clusters, clusters])
        self.centers = np.concatenate([self.centers, nearest[rows, regions]])
        return gains.max(axis=0, initial=0)

    def children(self) -> Iterator[Node]:
        """Cut a region where the programme spreads one centre most widely, and share out its centres in every way."""
        (boxes, counts), usage, size = self.regions, self.programme.usage, self.scheme.size
        widest, region, axis, cut = 0.0, 0, 0, 0.0
        for r, members in enumerate(self._members()):
            for a, values in enumerate(self.centers[members].T if members.any() else []):
                shares = (np.arange(counts[r]) + np.array([[0.2], [0.8]])) / counts[r]
                low, high = np.quantile(values, shares, weights=usage[members], method="inverted_cdf")
                if (width := (high - low).max()) > widest:
                    widest, region, axis, cut = width, r, a, (low + high)[(high - low).argmax()] / 2
        boxes, clusters = np.concatenate([boxes, boxes[[region]]]), self.clusters[np.argsort(-usage)[:size]]
        boxes[region, 1, axis] = boxes[-1, 0, axis] = cut
        for above in range(counts[region] + 1 if widest else 0):
            shared = np.append(counts, above)
            shared[region] -= above
            yield Node(
                Regions(boxes[shared > 0], shared[shared > 0]), self.floor, self.programme.point[:size], clusters
            )
