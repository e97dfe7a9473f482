"""Proofs that no Γ-transform, in any dimension, changes an optimum.

Q(R) − Q(Γ) is linear in the squared distances. The worst that a transform can do to it is to keep the distances between
clusters, keep those within a cluster whose coefficient is negative, and send the others to zero. That leaves

    margin(R) = Σ over pairs that share a cluster of R, of weight · d²  −  Q(Γ),

where the weight is 1 / (the size of that cluster), but at most 1 / (the size of a cluster of Γ that holds both points).
Γ is immune if the margin of every rival R is positive. docs/checking.md derives the bounds used here.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations

import numpy as np

from kcsearch.arrays import Floats, Integers, Labels, integers
from kcsearch.partitions import canonical, clusters_of, cost
from kcsearch.proof.separation import separation
from kcsearch.rounding import EPS, TINY, divided, power_above, unit_floats

IMMUNITY_WORK = 1_000_000  # in the solver's units, of about a microsecond
SLACK = 1e-8  # relative; a sum of 10⁷ floats of one sign errs by under 2e-9
ROUGH = 1e-4  # relative; above the effect of a rounded centroid on a mean d², which is under n^1.5·EPS
MOST_CELLS = 4_000_000  # in the matrix of distances, and in the array of bounds: 32 MB each
MOST_CLUSTERS = 1000  # the linear test holds a k × k matrix
STEP_WORK = 40  # of a few NumPy calls on short arrays


def is_immune(X: Integers, labels: Labels, work: int = IMMUNITY_WORK) -> bool:
    """True only if it is proven that `labels` is the only optimum of X and of every Γ-transform of X.

    False means that some rival's margin is not positive, or that the proof needs more than `work`.
    """
    labels = canonical(np.asarray(labels))
    clusters = clusters_of(labels)
    if len(clusters) in (1, len(X)):  # there is no other partition
        return True
    X = integers(X - X.min(axis=0))
    if len(clusters) > MOST_CLUSTERS:
        return False
    settled = _by_single_points(X, clusters)
    if settled is not None:
        return settled
    if int(X.max()) > 2**40 and separation(X, labels).theorem_10:  # floats may not resolve such clusters
        return True
    return _by_tables(X, labels, clusters, work)


def margin(X: Integers, labels: Labels, rival: Labels) -> Fraction:
    """The least that any Γ-transform can make Q(rival) − Q(labels), exactly."""
    total = cost(X, rival) - cost(X, labels)
    for cell in clusters_of(labels * len(X) + rival):
        own, new = (int((side == side[cell[0]]).sum()) for side in (labels, rival))
        if new < own:
            total -= (Fraction(1, new) - Fraction(1, own)) * len(cell) * cost(X[cell], np.zeros_like(cell))
    return total


def _by_single_points(X: Integers, clusters: list[Labels]) -> bool | None:
    """In O(nkd): False if moving one point has no margin, True if all points are far from the other clusters.

    The second condition follows from the gap of Theorem 10, and even from that of Theorem 9.
    """
    Y, sizes, d = unit_floats(X), np.array([len(rows) for rows in clusters]), X.shape[1]
    parts = [Y[rows] for rows in clusters]
    centres = np.array([part[0] + (part - part[0]).mean(axis=0) for part in parts])
    blur = 4 * (d + 8) * math.sqrt(d) * EPS + math.sqrt(TINY)  # above the error in any length or projection below
    offsets = [(np.linalg.norm(p - c, axis=1) + blur) ** 2 for p, c in zip(parts, centres, strict=True)]
    variances = np.array([offset.mean() for offset in offsets]) * (1 + ROUGH)
    losses = [offset * (1 + ROUGH) + variance for offset, variance in zip(offsets, variances, strict=True)]

    def projections(i: int) -> Floats:
        """Of cluster i towards every centre. Cluster j uses exactly the opposite direction towards i."""
        directions = centres - centres[i]
        return parts[i] @ (directions / (np.linalg.norm(directions, axis=1)[:, None] + blur)).T

    reach = np.array([projections(i).max(axis=0) for i in range(len(sizes))])
    scatters, proven = variances * sizes, True
    for i, loss in enumerate(losses):
        others = np.arange(len(sizes)) != i
        x = offsets[i].argmax()
        joins = ((centres - parts[i][x]) ** 2).sum(axis=1) * sizes / (sizes + 1)
        if sizes[i] > 1 and loss[x] > (1 + 10 * ROUGH) * joins[others].min() + (blur / ROUGH) ** 2:
            return False
        apart = np.maximum(-reach[:, i] - projections(i) - blur, 0)
        gain = (apart**2 * (1 - SLACK) - variances)[:, others].min(axis=1) - variances[i]
        proven &= bool(
            (gain > 2 * loss).all() and gain.sum() / 2 > (scatters[i] + scatters[others].max()) * (1 + SLACK)
        )
    return proven or None


def _by_tables(X: Integers, labels: Labels, clusters: list[Labels], work: float) -> bool:
    """Bound the margin for each contingency table of a rival against Γ, and try all rivals of the tables left open."""
    sizes, n = [len(rows) for rows in clusters], len(X)
    columns, scale = math.prod(size + 1 for size in sizes), power_above(X)
    if max(n * n, columns) > MOST_CELLS or scale > 2**400:  # beyond that scale, squares would underflow
        return False
    work -= n * n * (0.1 + X.shape[1] * 0.005) + columns * len(sizes) ** 2 * 0.01
    if work < 0:
        return False
    D = np.zeros((n, n))
    for column in X.T:  # exact differences, so that every error is relative
        D += divided(column[:, None] - column, scale) ** 2
    tables = []
    for table in _open_tables(_column_bounds(D, clusters), np.array(sizes)):
        work -= STEP_WORK
        if table is not None and np.count_nonzero(table) > len(sizes):  # otherwise it is Γ's own
            rivals = math.prod(map(math.factorial, sizes)) // math.prod(map(math.factorial, table.flat))
            work -= 4 * STEP_WORK + min(rivals, 10**15) * len(sizes) * n * (0.004 + n * 0.0001)
            tables.append((rivals, table))
        if work < 0:
            return False
    tables.sort(key=lambda entry: entry[0])
    return all(_table_holds(X, labels, D, table) for _, table in tables)


def _column_bounds(D: Floats, clusters: list[Labels]) -> Floats:
    """bounds[s] ≤ the share of the margin of any rival cluster that takes s[i] points from cluster i of Γ.

    Its share is what its pairs from two clusters add, less half of what the pairs that it parts took away, less what
    its pairs from one cluster lose if it is larger than that cluster.
    """
    counts = np.ix_(*(np.arange(len(rows) + 1) for rows in clusters))
    total = np.maximum(sum(counts), 1)
    gain = loss = np.zeros(1)
    for (s, first), (t, second) in combinations(zip(counts, clusters, strict=True), 2):
        block = D[np.ix_(first, second)]
        gain = gain + np.maximum(_least_sums(block), _least_sums(block.T).T)[s, t]
    for s, rows in zip(counts, clusters, strict=True):
        most, size = -_least_sums(-D[np.ix_(rows, rows)]), len(rows)
        parted = np.minimum(most[s, size - s], most[size - s, s])
        kept = most[s, np.maximum(s - 1, 0)] / 2
        loss = loss + parted / (2 * size) + kept * np.maximum(total - size, 0) / (size * total)
    bounds = gain / total * (1 - SLACK) - loss * (1 + SLACK)
    bounds.flat[0] = np.inf  # no cluster is empty
    return bounds


def _least_sums(block: Floats) -> Floats:
    """[s, t] ≤ the sum of any s rows and t columns: each row is free to take its own t least entries."""
    sums = np.zeros((block.shape[0] + 1, block.shape[1] + 1))
    sums[1:, 1:] = np.sort(np.sort(block, axis=1).cumsum(axis=1), axis=0).cumsum(axis=0)
    return sums


def _open_tables(bounds: Floats, sizes: Labels) -> Iterator[Labels | None]:
    """The tables whose columns' bounds do not sum above 0, in order of those bounds; None for each step of work."""
    k = len(sizes)
    possible = np.flatnonzero(bounds <= (k - 1) * max(-bounds.min(), 0))
    possible = possible[np.argsort(bounds.flat[possible], kind="stable")]
    values, columns = bounds.flat[possible], np.column_stack(np.unravel_index(possible, bounds.shape))

    def complete(table: list[Labels], rest: Labels, so_far: float, start: int) -> Iterator[Labels | None]:
        left = k - len(table)  # each of the columns left is bounded no lower than the next
        stop = int(np.searchsorted(values, -so_far / left, side="right"))
        fitting = start + np.flatnonzero((columns[start:stop] <= rest).all(axis=1))
        yield from [None] * (1 + max(stop - start, 0) // 1000)
        if left == 2:
            last = bounds[tuple((rest - columns[fitting]).T)]
            for c in fitting[(last >= values[fitting]) & (so_far + values[fitting] + last <= 0)]:
                yield np.column_stack([*table, columns[c], rest - columns[c]])
        else:
            for c in fitting.tolist():
                yield from complete([*table, columns[c]], rest - columns[c], so_far + values[c], c)

    return complete([], sizes, 0.0, 0)


def _table_holds(X: Integers, labels: Labels, D: Floats, table: Labels) -> bool:
    """Whether every rival with this table has a positive margin."""
    parts = [_arrangements(tuple(row)) for row in table.tolist()]
    picks = np.indices([len(part) for part in parts]).reshape(len(parts), -1)
    rivals = np.empty((picks.shape[1], len(X)), np.int8)
    for i, (part, pick) in enumerate(zip(parts, picks, strict=True)):
        rivals[:, labels == i] = part[pick]
    own = np.where(labels[:, None] == labels, table.sum(axis=1)[labels], 0)
    totals, optimum = np.zeros(len(rivals)), (D / np.where(own, own, np.inf)).sum()
    for j, size in enumerate(table.sum(axis=0)):
        members = (rivals == j).astype(float)
        totals += np.einsum("ri,ri->r", members @ (D / np.maximum(own, size)), members)
    close = np.flatnonzero(totals <= optimum * (1 + SLACK))
    return all(margin(X, labels, rivals[r].astype(int)) > 0 for r in close[np.argsort(totals[close])])


def _arrangements(counts: tuple[int, ...]) -> Labels:
    """Every row that holds the label j counts[j] times."""
    rows = np.zeros((1, 0), np.int8)
    for j, count in enumerate(counts):
        width = rows.shape[1] + count
        places = np.array(list(combinations(range(width), rows.shape[1])), dtype=int)
        wider = np.full((len(rows), len(places), width), j, np.int8)
        wider[:, np.arange(len(places))[:, None], places] = rows[:, None, :]
        rows = wider.reshape(len(rows) * len(places), width)
    return rows
