"""Points that lie in tight heaps, well-separated clusters included: solve the heaps, then show that none is cut.

Put each heap's weight at its mean, its site, and let S be the scatter within heaps. By the triangle inequality, optimal
centres cost at most T = (√optimum + √S)² on the sites. So they divide the sites by some partition A of cost F(A) ≤ T,
and lie near its means: Σ weight·|centre − mean|² ≤ T − F(A). If no such centres have a bisector that cuts a heap,
then A, read as a partition of the points, is the only one that they can yield.
"""

from collections.abc import Generator, Iterator
from fractions import Fraction
from functools import partial
from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.partitions import means
from kcsearch.proof.solver import column_generation
from kcsearch.proof.solver.branch_and_bound import Enumeration
from kcsearch.proof.solver.distances import cover, squared_distances, squared_offsets
from kcsearch.proof.solver.error_bounds import pair_cost_tolerance, root_cost_error, site_error
from kcsearch.proof.solver.incumbent import NearOptima
from kcsearch.proof.solver.problem import Mask, Problem, Steps
from kcsearch.proof.solver.semidefinite import tree as semidefinite
from kcsearch.proof.solver.turns import Turn, take_turns, within

MAX_K = 2000  # the method holds the distances between all heaps
MAX_DISTANCES = 400_000_000  # k²·d: computing them is one step
SPARE_HEAPS = 64  # beyond k; a proof on more of them is seldom quicker than one on the points
MAX_RIVALS = 2000  # partitions of the sites within T; with more, the heaps are too wide
MAX_EXACT_RIVALS = 100  # the same when duals find them, and each is costed exactly
JUMP = 2.5  # a fall in the covering radius by this factor suggests that the heaps have been found
DWINDLED = 30  # and so does a fall by this factor since the k-th ball, as among heaps at many scales
GRID = 2**52  # sites are rounded to multiples of one over this, so that they make a problem on integers
ENUMERATION_FIRST = 10_000  # the work after which duals join the search on the sites
FIRST_TRY = 20_000  # the work after which a cover is set aside
TIGHTER = 16  # and only covers with this many times less scatter are tried
SEMIDEFINITE_FROM = 8  # dimensions; in so many, that method usually bounds the sites sooner
MAX_TIGHTENINGS = 50  # of the room for the centres; each takes at least a fifth off


class Rival(NamedTuple):
    """A partition of the sites."""

    cost: float
    labels: Labels


def prove(problem: Problem) -> Steps:
    """Try each cover that looks like heaps, and halve the heaps that may be cut until none is."""
    if problem.k > MAX_K or problem.k**2 * problem.d > MAX_DISTANCES:
        return False
    slow: list[Steps] = []  # attempts that were set aside, since a tighter cover is often much easier
    widest = inf
    for work, groups in covers(problem.frame.Y, problem.k):
        yield work
        if groups is None:
            continue
        heaps = Heaps(problem, groups)
        yield 100 + problem.update_work
        if heaps.spread > widest:
            continue
        attempt = _settle_or_halve(heaps)
        proven = yield from within(attempt, FIRST_TRY + 10 * problem.update_work)
        if proven:
            return True
        if proven is None:
            slow.append(attempt)
            widest = heaps.spread / TIGHTER
    return bool((yield from take_turns(problem, [Turn("heaps", partial(_resume, attempt)) for attempt in slow[::-1]])))


def _settle_or_halve(heaps: "Heaps") -> Steps:
    problem = heaps.problem
    while True:
        cut = yield from heaps.settle()
        if cut is None:
            return False
        if not cut.any():
            return True
        groups = heaps.halved(cut)
        if groups is None or groups.max() >= problem.k + SPARE_HEAPS:
            return False
        heaps = Heaps(problem, groups)
        yield 100 + 2 * problem.update_work


def _resume(attempt: Steps, _: Problem) -> Steps:
    return attempt


def covers(Y: Floats, k: int) -> Iterator[tuple[float, Labels | None]]:
    """Cover the points by more and more balls, farthest point first.

    Yields the work of each step, with the ball of each point if that cover is worth trying.
    """
    nearest = np.full(len(Y), inf)
    groups = np.zeros(len(Y), np.int64)
    farthest = 0
    radii = []
    for group in range(k + SPARE_HEAPS // 2):
        farthest = cover(Y, farthest, group, nearest, groups)
        radius = sqrt(nearest[farthest])
        radii.append(radius)
        tight = group >= k - 1 and (radius * JUMP < radii[-2] or radius * DWINDLED < radii[k - 2])
        yield 2 + Y.size * 0.002, groups.copy() if tight else None
        if radius == 0:
            return


class Heaps:
    """One grouping of the points into heaps.

    Parameters
    ----------
    problem
        Its incumbent and its lower bound are updated.
    groups
        (n,) the heap of each point.
    """

    def __init__(self, problem: Problem, groups: Labels) -> None:
        self.problem = problem
        self.groups = groups
        frame = problem.frame
        self.weights = np.bincount(groups, problem.weights).astype(float)
        self.sites = np.rint(means(frame.Y, groups, problem.weights) * GRID) / GRID
        self.error = site_error(problem.n, problem.d, frame.radius, frame.error + sqrt(problem.d) / (2 * GRID))
        self.root_error = root_cost_error(problem.mass, self.error)
        self.tolerance = pair_cost_tolerance(len(self.sites))

        squares = squared_offsets(frame.Y, groups, self.sites)
        self.scatters = np.bincount(groups, squares if problem.weights is None else squares * problem.weights)
        farthest = np.zeros(len(self.sites))
        np.maximum.at(farthest, groups, squares)
        self.radii = np.sqrt(farthest) + self.error
        self.single = np.bincount(groups) == 1  # a heap of one point cannot be cut
        # This is S, with the errors of the optimum, of S and of F(A).
        self.spread = (sqrt(self.scatters.sum()) + 4 * self.root_error) ** 2
        self.rivals: list[Rival] = []

    def settle(self) -> Generator[float, None, Mask | None]:
        """Update the incumbent with what can be optimal if no heap is cut.

        Returns the heaps that may be cut, or None if it cannot tell.
        """
        problem = self.problem
        sites = Problem((self.sites * GRID).astype(np.int64), problem.k, self.weights.astype(np.int64))
        turns = [Turn("enumeration", self._enumerate), Turn("duals", self._bound_by_duals, ENUMERATION_FIRST)]
        if not (yield from take_turns(sites, turns)):
            return None
        best = self.rivals[0].cost
        root = sqrt(best * (1 - 4 * self.tolerance)) - sqrt(self.spread)
        problem.raise_lower_bound(problem.exact_bound(max(root, 0) ** 2))

        reach = self._reach(best)
        error = 8 * (self.root_error * sqrt(reach) + self.tolerance * reach)  # of a difference of two costs below T
        cut = np.zeros(len(self.sites), bool)
        for rank, (cost, labels) in enumerate(self.rivals):
            if rank < 2 or cost <= best + error:
                yield problem.update(labels[self.groups])
            if cost <= reach:
                doubtful = self._doubtful(labels, reach - cost + error, best - cost + error)
                yield 100 + 0.02 * self.sites.size * problem.k
                if doubtful is None:
                    return None
                cut |= doubtful
        return cut

    def halved(self, cut: Mask) -> Labels | None:
        """The groups, with each cut heap split in two. None if floats cannot split any."""
        Y = self.problem.frame.Y
        squares = squared_offsets(Y, self.groups, self.sites)
        directions = np.zeros_like(self.sites)
        for heap in np.flatnonzero(cut):
            members = np.flatnonzero(self.groups == heap)
            directions[heap] = Y[members[squares[members].argmax()]] - self.sites[heap]
        ahead = squared_offsets(Y, self.groups, self.sites + directions)
        behind = squared_offsets(Y, self.groups, self.sites - directions)
        halves = 2 * self.groups + (ahead < behind)
        groups = (np.cumsum(np.bincount(halves) > 0) - 1)[halves]
        return groups if groups.max() > self.groups.max() else None

    def _reach(self, best: float) -> float:
        """T, if the best partition of the sites costs `best`: with S added, that is a cost on the points."""
        return (sqrt(best + self.spread) + sqrt(self.spread)) ** 2 * (1 + 4 * self.tolerance)

    def _enumerate(self, sites: Problem) -> Steps:
        """Find the rivals by branch and bound, which is quickest on few sites."""
        search = Enumeration(squared_distances(self.sites, self.sites), self.weights, sites.k, spread=self.spread)
        rivals: list[Rival] = []
        while not search.done:
            yield search.advance() + 3 * search.count
            rivals += map(Rival._make, search.take())
            limit = search.limit
            rivals = [rival for rival in rivals if rival.cost <= limit]
            if len(rivals) > MAX_RIVALS:
                return False
        self.rivals = sorted(rivals, key=lambda rival: rival.cost)
        return True

    def _bound_by_duals(self, sites: Problem) -> Steps:
        """Find the rivals by duals, which also suits many clusters, and sites whose partitions tie in droves."""
        if sites.has_at_most(max(sites.n - 1, sites.k)):  # it would never part two sites that coincide
            return False
        sites.incumbent = NearOptima(lambda cost: Fraction(self._reach(float(cost / GRID**2))) * GRID**2)
        turns = [Turn("column generation", column_generation.prove)]
        if sites.d >= SEMIDEFINITE_FROM:
            turns.append(Turn("semidefinite", semidefinite.prove, handicap=1 / 4))
        steps = take_turns(sites, turns)
        while len(sites.incumbent.ranking) <= MAX_EXACT_RIVALS:
            try:
                yield next(steps)
            except StopIteration as stop:
                self.rivals = [Rival(float(cost / GRID**2), labels) for cost, labels in sites.incumbent.ranking]
                return bool(stop.value)
        return False

    def _doubtful(self, labels: Labels, room: float, lead: float) -> Mask | None:
        """The heaps that optimal centres may cut, if they divide the sites by `labels`.

        `room` bounds Σ weight·|centre − mean|², and `lead` is the optimum's cost at most, less that of `labels`.
        """
        masses = np.bincount(labels, self.weights)
        lightness = 1 / masses + 1 / masses[:, None]
        centers = means(self.sites, labels, self.weights)
        apart = np.sqrt(squared_distances(centers, centers))
        merging = np.maximum(apart - self.error, 0) ** 2 / lightness
        np.fill_diagonal(merging, inf)
        if merging.min() <= room:  # a centre may have no site at all, and then nothing says where it is
            return None

        distances = np.sqrt(squared_distances(self.sites, centers))
        own = np.arange(len(labels)), labels
        margins = distances - (distances[own] + 2 * self.radii + 2 * self.error)[:, None]
        margins[own] = inf
        margins[self.single] = inf
        # Σ weight·|point − site| over each heap, by Cauchy-Schwarz. The tolerance covers the rounding of the sums.
        offsets = (np.sqrt(self.scatters * self.weights) + self.weights * self.error) * (1 + self.tolerance)
        for _ in range(MAX_TIGHTENINGS):
            if room < 0:
                return np.zeros(len(labels), bool)
            # By Cauchy-Schwarz, two centres together stray at most this far from their means.
            stray = np.sqrt(room * lightness)[labels]
            near = margins <= stray
            # A point at e from its site saves at most 2|e|·|one centre − the other| by leaving the site's centre.
            spans = np.where(near, apart[labels] + stray + self.error, 0).max(axis=1)
            tighter = lead + 2 * float(offsets @ spans)
            if not near.any() or tighter > 0.8 * room:
                break
            room = tighter
        return np.asarray(near.any(axis=1))
