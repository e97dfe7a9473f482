"""Points that lie in tight heaps, well-separated clusters included: solve the heaps, then show that none is cut.

Put each heap's weight at its mean, its site, and let S be the scatter within heaps. By the triangle inequality, optimal
centres cost at most T = (√optimum + √S)² on the sites. So they divide the sites by some partition A of cost F(A) ≤ T,
and lie near its means: Σ weight·|centre − mean|² ≤ T − F(A). If no such centres have a bisector that cuts a heap,
then A, read as a partition of the points, is the only one that they can yield.
"""

from collections.abc import Generator, Iterator
from math import inf, sqrt

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import jit
from kcsearch.partitions import means
from kcsearch.proof.solver.branch import Tree
from kcsearch.proof.solver.problem import Mask, Problem, Steps, squared_distances
from kcsearch.rounding import EPS

MAX_K = 2000  # the method holds the distances between all heaps
SPARE_HEAPS = 48  # beyond k; branch and bound on more of them seldom ends
MAX_RIVALS = 2000  # partitions of the sites within T; with more, the heaps are too wide
JUMP = 2.5  # a fall in the covering radius by this factor suggests that the heaps have been found


def prove(problem: Problem) -> Steps:
    if problem.k > MAX_K:
        return False
    for work, groups in _groupings(problem.frame.Y, problem.k):
        yield work
        while groups is not None and groups.max() < problem.k + SPARE_HEAPS:
            heaps = Heaps(problem, groups)
            cut = yield from heaps.settle()
            if cut is not None and not cut.any():
                return True
            groups = None if cut is None else heaps.halved(cut)
    return False


def _groupings(Y: Floats, k: int) -> Iterator[tuple[float, Labels | None]]:
    """Cover the points by more and more balls, farthest point first. Yields work, and the covers worth trying."""
    nearest, groups = np.full(len(Y), inf), np.zeros(len(Y), np.int64)
    farthest, radii = 0, []
    for group in range(k + SPARE_HEAPS // 2):
        farthest = _cover(Y, farthest, group, nearest, groups)
        radii.append(sqrt(nearest[farthest]))
        # A jump, or a radius that has dwindled by steps, as it does among heaps at many scales.
        tight = group >= k - 1 and (radii[-1] * JUMP < radii[-2] or radii[-1] * 30 < radii[k - 2])
        yield 2 + Y.size * 0.002, groups.copy() if tight else None
        if radii[-1] == 0:
            return


@jit
def _cover(Y: Floats, center: int, group: int, nearest: Floats, groups: Labels) -> int:
    """Give `group` the points that are nearer to point `center` than to any before. Returns the farthest point."""
    farthest, reach = 0, 0.0
    for i in range(len(Y)):
        square = 0.0
        for axis in range(Y.shape[1]):
            square += (Y[i, axis] - Y[center, axis]) ** 2
        if square < nearest[i]:
            nearest[i], groups[i] = square, group
        if nearest[i] > reach:
            farthest, reach = i, nearest[i]
    return farthest


class Heaps:
    def __init__(self, problem: Problem, groups: Labels) -> None:
        self.problem, self.groups = problem, groups
        Y, _, radius, blur = problem.frame
        self.weights, self.sites = np.bincount(groups).astype(float), means(Y, groups)
        self.offsets = Y - self.sites[groups]
        squares = np.einsum("ij,ij->i", self.offsets, self.offsets)
        # Bounds the error of any site, mean of sites or distance below: the frame's, plus sums of n and of d terms.
        self.blur = 4 * (blur + (problem.n + problem.d + 8) * EPS * radius)
        self.root_error = sqrt(problem.n) * self.blur  # the same for the root of any cost
        self.scatters = np.bincount(groups, squares)
        self.radii = np.zeros(len(self.weights))
        np.maximum.at(self.radii, groups, squares)
        self.radii = np.sqrt(self.radii) + self.blur

    def settle(self) -> Generator[float, None, Mask | None]:
        """Offer the partitions that can be optimal if no heap is cut. Returns which may be; None if it cannot tell."""
        problem, scatter = self.problem, float(self.scatters.sum())
        spread = (sqrt(scatter) + 4 * self.root_error) ** 2  # covers the errors in the optimum, in S and in F(A)
        tree = Tree(squared_distances(self.sites, self.sites), self.weights, problem.k, spread=spread)
        yield 100 + problem.offer_work
        rivals: list[tuple[float, Labels]] = []
        while not tree.done:
            yield tree.advance() + 3 * tree.count
            rivals = [rival for rival in (*rivals, *tree.take()) if rival[0] <= tree.limit]
            if len(rivals) > MAX_RIVALS:
                return None
        rivals.sort(key=lambda rival: rival[0])
        best = rivals[0][0]
        problem.raise_floor(max(sqrt(tree.floor) - sqrt(spread), 0) ** 2)
        reach = (sqrt(best + spread) + sqrt(spread)) ** 2 * (1 + 4 * tree.tolerance)
        error = 8 * self.root_error * sqrt(reach) + 8 * tree.tolerance * reach  # of a difference of two costs below T
        cut = np.zeros(len(self.weights), bool)
        for rank, (cost, labels) in enumerate(rivals):
            if rank < 2 or cost <= best + error:
                yield problem.offer(labels[self.groups])
            if cost <= reach:
                doubtful = self._doubtful(labels, reach - cost + error, best - cost + error)
                yield 100 + 0.02 * self.sites.size * problem.k
                if doubtful is None:
                    return None
                cut |= doubtful
        return cut

    def _doubtful(self, labels: Labels, room: float, lead: float) -> Mask | None:
        """The heaps that optimal centres may cut, if they divide the sites by `labels`.

        `room` bounds Σ weight·|centre − mean|², and `lead` is the optimum's cost at most, less that of `labels`.
        """
        mass, centers = np.bincount(labels, self.weights), means(self.sites, labels, self.weights)
        apart = np.sqrt(squared_distances(centers, centers))
        merging = np.maximum(apart - self.blur, 0) ** 2 / (1 / mass + 1 / mass[:, None])
        np.fill_diagonal(merging, inf)
        if merging.min() <= room:  # a centre may have no site at all, and then nothing says where it is
            return None
        distances = np.sqrt(squared_distances(self.sites, centers))
        own = np.arange(len(labels)), labels
        margins = distances - (distances[own] + 2 * self.radii + 2 * self.blur)[:, None]
        margins[own], margins[self.weights == 1] = inf, inf
        while room >= 0:
            # By Cauchy-Schwarz, two centres together stray at most this far from their means.
            stray = np.sqrt(room * (1 / mass + 1 / mass[:, None]))[labels]
            near = margins <= stray
            # A point at e from its site saves at most 2|e|·|one centre − the other| by leaving the site's centre.
            span = np.where(near, apart[labels] + stray + self.blur, 0).max(axis=1)
            tighter = lead + 2.001 * float((np.sqrt(self.scatters * self.weights) + self.weights * self.blur) @ span)
            if not near.any() or tighter > 0.8 * room:
                return near.any(axis=1)
            room = tighter
        return np.zeros(len(labels), bool)

    def halved(self, cut: Mask) -> Labels | None:
        """The groups, with each cut heap split in two. None if floats cannot split any."""
        groups = self.groups.copy()
        for heap in np.flatnonzero(cut):
            members = np.flatnonzero(groups == heap)
            offsets = self.offsets[members]
            side = offsets @ offsets[np.abs(offsets).sum(axis=1).argmax()] > 0
            if side.any() and not side.all():
                groups[members[side]] = groups.max() + 1
        return groups if groups.max() > self.groups.max() else None
