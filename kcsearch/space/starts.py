"""Where the optimizer starts: the sites after, the extra dimensions, and heaps that are dissolved into points."""

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import fast
from kcsearch.space.layout import Layout
from kcsearch.space.rivals import cost
from kcsearch.space.snapping import lattices

# Exact symmetries give no gradient and would never break, so starts are shaken a little, the same way every time.
SHAKE = 0.05


def both_sides(layout: Layout, extra_dimensions: int) -> tuple[Floats, Floats]:
    """The sites of a planted layout before and after, each of shape (m, d + extra_dimensions)."""
    assert layout.labels is not None and layout.rival is not None
    m, d = layout.points.shape
    before, after = np.zeros((2, m, d + extra_dimensions))
    before[:, :d] = layout.points
    if layout.after is None:
        weights, labels, rival = np.array([layout.weights, layout.labels, layout.rival], np.int64)
        _collapse_pieces(before, weights, labels, rival, int(labels.max()) + 1, after)
    else:
        after[:, : layout.after.shape[1]] = layout.after
    if extra_dimensions and not after[:, d:].any():
        after = lifted(before, after, layout.weights, layout.labels)
    return before, after


def with_clusters_split(layout: Layout) -> Layout:
    """A planted layout in which each cluster that was a single heap is two, side by side.

    γ is set by the worst site of all, and it gains where the other clusters spread until they are nearly as bad.
    """
    assert layout.labels is not None and layout.rival is not None
    is_split = (np.bincount(layout.labels)[layout.labels] == 1) & (layout.weights > 1)
    halves = np.where(is_split, layout.weights // 2, 0)
    sites = np.append(np.arange(len(is_split)), np.flatnonzero(is_split))
    weights = np.append(layout.weights - halves, halves[is_split])
    radius = np.sqrt(cost(layout.points, layout.weights, layout.labels) / layout.weights.sum())
    points = layout.points[sites]
    points[len(is_split) :] += np.random.default_rng(0).normal(0, radius / 2, points[len(is_split) :].shape)
    return Layout(points, weights, layout.labels[sites], layout.rival[sites])


def lifted(before: Floats, after: Floats, weights: Labels, labels: Labels) -> Floats:
    """`after`, shaken in the dimensions that `before` does not use."""
    radius = np.sqrt(cost(before, weights, labels) / weights.sum())
    is_unused = ~before.any(axis=0)
    return after + is_unused * np.random.default_rng(0).normal(0, SHAKE * radius, after.shape)


def dissolved(before: Floats, after: Floats, parts: Labels, d: int, pitches: Floats) -> tuple[Floats, Floats]:
    """Both sides with each site as a lattice of so many parts, its pitch apart in the first d dimensions."""
    offsets = np.zeros((parts.sum(), before.shape[1]))
    offsets[:, :d] = pitches.repeat(parts)[:, None] * np.random.default_rng(0).normal(lattices(parts, d), SHAKE)
    return before.repeat(parts, axis=0) + offsets, after.repeat(parts, axis=0) + offsets


@fast
def _collapse_pieces(before: Floats, weights: Labels, labels: Labels, rival: Labels, k: int, after: Floats) -> None:
    """Write a start into `after`: each cluster stays, and each piece that the rival cuts from it nearly collapses.

    The pieces move outwards, until they make up the whole cost of Γ.
    """
    m, d = before.shape
    # Rows are pieces, and then clusters. The last column is the mass.
    sums = np.zeros((k * k + k, d + 1))
    for i in range(m):
        for row in (labels[i] * k + rival[i], k * k + labels[i]):
            sums[row, d] += weights[i]
            for axis in range(d):
                sums[row, axis] += weights[i] * before[i, axis]
    stretch = whole_cost = pieces_cost = 1e-300
    for _ in range(2):  # the first pass measures the costs, and so the stretch
        for i in range(m):
            piece = labels[i] * k + rival[i]
            cluster = k * k + labels[i]
            for axis in range(d):
                home = sums[cluster, axis] / sums[cluster, d]
                to_piece = sums[piece, axis] / sums[piece, d] - home
                to_site = before[i, axis] - home
                pieces_cost += weights[i] * to_piece * to_piece
                whole_cost += weights[i] * to_site * to_site
                after[i, axis] = home + stretch * to_piece + 0.1 * to_site
        stretch = np.sqrt(whole_cost / pieces_cost)
