"""Proofs that hold next to nothing, since the checker does the search itself: enumeration, line and cones."""

from collections.abc import Iterator

import numpy as np

from kcsearch.arrays import Labels
from kcsearch.checker.check import ZOOM
from kcsearch.partitions import canonical, means
from kcsearch.proof.certificates.trials import Proof
from kcsearch.proof.solver import heaps
from kcsearch.proof.solver.distances import squared_distances
from kcsearch.proof.solver.problem import MAX_ROTATED, Problem

FEW_POINTS = 14  # distinct ones: so few are enumerated in milliseconds, however they lie
MAX_ENUMERATED = 64  # and more than so many hardly ever, unless nearly each is a cluster
SHORT_LINE = 100_000  # n·k: the rule `line` takes under a second, so nothing else is tried
SPARE_HEAPS = 40  # beyond k
# The axes are rounded to so many binary places. That changes a cost by about d parts in 2⁴⁸, as floats would.
AXIS_BITS = 48


def replayed_proofs(problem: Problem) -> list[Iterator[Proof]]:
    """The proofs that suit the points, in series. Within one, a proof is slower but likelier to hold than the last.

    Parameters
    ----------
    problem
        With the claimed partition as its incumbent.

    Returns
    -------
    list of iterators of proofs
        The most promising series first.
    """
    enumeration: Proof = {"rule": "enumeration", "zoom": ZOOM}
    if problem.k == 1 or problem.has_at_most(FEW_POINTS):
        return [iter([enumeration])]
    line: Proof = {"rule": "line", "zoom": ZOOM}
    if problem.d == 1 and problem.n * problem.k <= SHORT_LINE:
        return [iter([line])]
    series: list[Iterator[Proof]] = [(enumeration | {"heaps": labels.tolist()} for labels in _heaps(problem))]
    if problem.d == 1:
        series.append(iter([line]))
    elif problem.k == 2 and problem.d <= MAX_ROTATED:
        series.append(iter([{"rule": "cones", "axes": integer_axes(problem)}]))
    if problem.has_at_most(problem.k + MAX_ENUMERATED):
        series.append(iter([enumeration]))
    return series


def integer_axes(problem: Problem) -> list[list[int]]:
    """The axes of the solver's frame, times 2 to the `AXIS_BITS`."""
    axes = np.eye(problem.d) if problem.frame.axes is None else problem.frame.axes
    return np.rint(axes.T * 2.0**AXIS_BITS).astype(np.int64).tolist()


def _heaps(problem: Problem) -> Iterator[Labels]:
    """Ever finer groupings of the distinct points. None has a heap in two clusters of the incumbent."""
    if problem.k > heaps.MAX_K:
        return
    for _, cover in heaps.covers(problem.frame.Y, problem.k):
        if cover is None:
            continue
        groups: Labels | None = canonical(cover * problem.k + problem.incumbent.labels)
        while groups is not None and groups.max() < problem.k + SPARE_HEAPS:
            finer = _split_near_bisectors(problem, groups)
            if finer is None:
                yield groups[problem.distinct.rows]
            groups = finer


def _split_near_bisectors(problem: Problem, groups: Labels) -> Labels | None:
    """Halve the heaps that would fail the checker's test for the incumbent. None if there are none."""
    Y = problem.frame.Y
    labels = problem.incumbent.labels
    sites = means(Y, groups)
    offsets = Y - sites[groups]
    squares = np.einsum("ij,ij->i", offsets, offsets)
    farthest = np.lexsort([squares, groups])[np.cumsum(np.bincount(groups)) - 1]
    own = labels[farthest]
    scatter = squares.sum()
    room = 2 * scatter + 2 * np.sqrt(problem.cutoff() * scatter)
    sizes = np.bincount(labels)
    distances = np.sqrt(squared_distances(sites, means(Y, labels)))
    every = np.arange(len(sites))
    reach = distances[every, own] + 2 * np.sqrt(squares[farthest])
    margins = distances - reach[:, None] - np.sqrt(room * (1 / sizes + 1 / sizes[own, None]))
    margins[every, own] = np.inf
    is_near = margins.min(axis=1) <= 0
    is_beyond = np.einsum("ij,ij->i", offsets, offsets[farthest[groups]]) > 0
    finer = canonical(2 * groups + (is_near[groups] & is_beyond))
    return finer if finer.max() > groups.max() else None
