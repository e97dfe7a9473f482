"""Many sites: the optimizer shapes a sample of them, and the others are then placed one at a time.

A map that stretches no distance among some points extends to any further point (Kirszbraun's theorem), so there is
always a place for the next site within its cluster. Each site sets out in the direction that favours the rival, and is
drawn back by projections until it keeps its distances from all that are placed.
"""

from math import inf, sqrt

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import fast
from kcsearch.partitions import clusters_of, means
from kcsearch.space.distances import squares_from
from kcsearch.space.layout import Effort
from kcsearch.space.placement import CALL_PAIRS

MOST_SITES = 300  # so many are shaped all together
SAMPLE = 200  # of any more
MOST_EXTENDED = 6000  # placing so many takes half a second, and more lie too densely for a sample to stand for them
STRETCH = 0.002  # the share by which the placed sites may stretch a distance within a cluster
SCANS = 8  # of all the placed sites, for those that the new one still offends
SWEEPS = 12  # of projections after each scan
MOST_OFFENDED = 16  # that one scan adds
OVERSHOOT = 1.3  # projections that go this far end in a few sweeps, where exact ones would only converge


def draw_sample(
    points: Floats, weights: Labels, labels: Labels, rival: Labels, closeness: Floats, rng: np.random.Generator
) -> tuple[Labels, Labels]:
    """Some sites of every cell, and the weight of the sites that each stands for.

    The sites that change cluster and those of high `closeness` to a border bind the transform most, so they come first.
    """
    if len(points) <= MOST_SITES:
        return np.arange(len(points)), weights
    cells = clusters_of(labels * len(points) + rival)
    parts = [_spread(points, cell, SAMPLE // len(cells) // 2 + 1, rng) for cell in cells]
    for members in clusters_of(labels):
        nearest = members[np.argsort(-closeness[members], kind="stable")[: len(members) // 30 + 1]]
        parts.append(_spread(points, nearest, SAMPLE // 3 // (labels.max() + 1), rng))
    parts.append(_spread(points, np.arange(len(points)), SAMPLE // 2, rng))
    sample = np.unique(np.concatenate(parts))
    hosts = np.zeros(len(points), np.int64)
    for cell in cells:
        inside = np.intersect1d(cell, sample)
        hosts[cell] = inside[KDTree(points[inside]).query(points[cell])[1]]
    return sample, np.bincount(hosts, weights)[sample].astype(np.int64)


def _spread(points: Floats, rows: Labels, count: int, rng: np.random.Generator) -> Labels:
    """Some of the rows, each the farthest from those before it."""
    own = points[rows]
    chosen = [int(rng.integers(len(rows)))]
    squares = np.full(len(rows), inf)
    for _ in range(min(count, len(rows)) - 1):
        squares = np.minimum(squares, cdist(own[chosen[-1:]], own, "sqeuclidean")[0])
        chosen.append(int(squares.argmax()))
    return rows[chosen]


def extend(
    points: Floats, labels: Labels, rival: Labels, sample: Labels, weights: Labels, placed: Floats, effort: Effort
) -> Floats:
    """All the sites after, given those of the sample and its weights. It is nearly a Γ-transform if `placed` is."""
    m, d = points.shape
    if len(sample) == m:
        return placed
    old_centres = means(placed, labels[sample], weights)
    new_centres = means(placed, rival[sample], weights)
    others = np.random.default_rng(0).permutation(np.setdiff1d(np.arange(m), sample))
    order = np.concatenate([sample, others])
    # The gradient of Q(Γ) − Q(rival) by a site is the way from its old centre to its new one.
    ways = new_centres[rival[order]] - old_centres[labels[order]]
    ways /= np.linalg.norm(ways, axis=1, keepdims=True) + np.finfo(float).tiny
    before = np.ascontiguousarray(points[order].T)
    after = np.zeros((d, m))
    after[:, : len(sample)] = placed.T
    # Projections end quickly only where there is room, so each doubling of the sites may stretch a little more.
    doublings = np.log2(np.arange(m).clip(len(sample)) / len(sample)) + 1
    stretches = 1 + STRETCH * doublings / doublings[-1]
    step = max(1, CALL_PAIRS // (SCANS * m * (d + 4)))
    for first in range(len(sample), m, step):
        _place(before, after, labels[order], ways, stretches, first, min(first + step, m))
    effort.work += m * (10 + m * (d + 4) / 1500)
    return after.T[np.argsort(order)]


@fast
def _place(
    before: Floats, after: Floats, labels: Labels, ways: Floats, stretches: Floats, first: int, last: int
) -> None:
    """Place the sites from `first` to `last` in turn. `before` and `after` are by axis, of shape (d, m)."""
    d, m = before.shape
    scratch = np.zeros((2, m))
    offended = np.zeros(SCANS * MOST_OFFENDED, np.int64)
    for i in range(first, last):
        limits = scratch[0, :i]
        squares = scratch[1, :i]
        squares_from(before[:, i], before, 0, limits)
        for j in range(i):
            limits[j] *= stretches[i] * stretches[i] if labels[j] == labels[i] else 1.0
        nearest = 0
        least = inf
        for j in range(i):
            if limits[j] < least and labels[j] == labels[i]:
                nearest = j
                least = limits[j]
        for axis in range(d):
            after[axis, i] = after[axis, nearest] + sqrt(least) * ways[i, axis]
        count = 0
        for scan in range(SCANS):
            # The distances to other clusters may leave no place. They then give way, as a push restores them.
            minds_others = scan < SCANS // 2
            squares_from(after[:, i], after, 0, squares)
            for j in range(i):
                growth = (squares[j] - limits[j]) / sqrt(squares[j] + limits[j])
                squares[j] = growth if labels[j] == labels[i] else -growth * minds_others
            known = count
            for lane in range(MOST_OFFENDED):  # the worst of each lane, which needs no sorting
                worst = 0.0
                for j in range(lane, i, MOST_OFFENDED):
                    if squares[j] > worst:
                        worst = squares[j]
                        offended[count] = j
                count += worst > 0
            if count == known:
                break
            for _ in range(SWEEPS):
                for j in offended[:count]:
                    square = 1e-300
                    for axis in range(d):
                        square += (after[axis, i] - after[axis, j]) * (after[axis, i] - after[axis, j])
                    is_own = labels[j] == labels[i]
                    if (square > limits[j]) == is_own and (is_own or minds_others):
                        share = min(OVERSHOOT * (1 - sqrt(limits[j] / square)), 1.0)
                        for axis in range(d):
                            after[axis, i] -= share * (after[axis, i] - after[axis, j])
