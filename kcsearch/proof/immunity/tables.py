"""Immunity by contingency tables: bound the margins of all the rivals with one table, and try those left open.

A rival's *table* says how many points each of its clusters (a column) takes from each cluster of Γ (a row). The margin
splits into a share for each column, and sorted distances bound that share from the column's counts alone.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from kcsearch.arrays import Floats, Integers, Labels
from kcsearch.partitions import clusters_of
from kcsearch.proof.immunity import semidefinite
from kcsearch.proof.immunity.margins import euclidean_margin, margin
from kcsearch.proof.immunity.pointwise import SUM_ERROR
from kcsearch.rounding import divided, power_above

MOST_CELLS = 4_000_000  # in the matrix of distances, and in the array of bounds: 32 MB each
MOST_SCALE = 2**400  # a unit over this is 2⁻⁴⁰⁰, whose square is still far from underflow
# Work, in units of about a microsecond.
STEP_WORK = 40  # a few NumPy calls on short arrays
RIVAL_WORK = 300  # the margins of one rival, beside their share of each pair
PAIR_WORK = 0.01  # one pass over a pair of points
SEMIDEFINITE_FROM = 100_000  # with less in hand, that test is not begun


@dataclass
class _Rivals:
    """Tests of single rivals, the cheapest first, within a budget of work."""

    X: Integers
    labels: Labels
    squares: Floats
    work: float

    def loses(self, rival: Labels) -> bool:
        """Whether it is proven that the rival costs more than Γ after every Γ-transform."""
        self.work -= RIVAL_WORK + PAIR_WORK * self.squares.size
        if euclidean_margin(self.squares, self.labels, rival) > 0 or margin(self.X, self.labels, rival) > 0:
            return self.work >= 0
        if self.work < max(SEMIDEFINITE_FROM, semidefinite.MOST_STEPS * semidefinite.step_work(len(rival))):
            return False
        proven, work = semidefinite.loses_everywhere(self.X, self.squares, self.labels, rival)
        self.work -= work
        return proven


def holds_by_tables(X: Integers, labels: Labels, work: float) -> bool:
    """Whether every rival is proven to lose within `work`. X is not negative, and the labels run from 0."""
    clusters = clusters_of(labels)
    sizes = np.bincount(labels)
    n, d = X.shape
    k = len(sizes)
    columns = math.prod(size + 1 for size in sizes.tolist())
    if max(n * n, columns) > MOST_CELLS or power_above(X) > MOST_SCALE:
        return False
    work -= PAIR_WORK * (n * n * (10 + d / 2) + columns * k * k)
    if work < 0:
        return False
    rivals = _Rivals(X, labels, squared_distances(X), work)
    if not rivals.loses(_likeliest_move(rivals.squares, labels)):  # this ends most attempts at once
        return False
    tables = []
    for table in _open_tables(column_bounds(rivals.squares, clusters), sizes):
        rivals.work -= STEP_WORK
        if table is not None and np.count_nonzero(table) > k:  # otherwise it is Γ's own
            # Each rival takes a product of a matrix and a vector for each cluster. The cap keeps the count a float.
            rivals.work -= 4 * STEP_WORK + min(_rival_count(table), 10**15) * k * n * PAIR_WORK * (0.4 + n / 100)
            tables.append(table)
        if rivals.work < 0:
            return False
    tables.sort(key=_rival_count)
    return all(rivals.loses(rival) for table in tables for rival in _open_rivals(rivals.squares, labels, table))


def squared_distances(X: Integers) -> Floats:
    """At a scale that is a power of two. The differences are exact, so that every error is relative."""
    scale = power_above(X)
    squares = np.zeros((len(X), len(X)))
    for column in X.T:
        squares += divided(column[:, None] - column, scale) ** 2
    return squares


def column_bounds(squares: Floats, clusters: list[Labels]) -> Floats:
    """bounds[s] ≤ the share of the margin of any rival cluster that takes s[i] points from cluster i of Γ.

    Its share is what its pairs from two clusters add, less half of what the pairs that it parts took away, less what
    its pairs from one cluster lose if it is larger than that cluster.
    """
    counts = np.ix_(*(np.arange(len(rows) + 1) for rows in clusters))
    total = np.maximum(sum(counts), 1)
    gain = np.zeros(1)
    for (s, first), (t, second) in combinations(zip(counts, clusters, strict=True), 2):
        block = squares[np.ix_(first, second)]
        gain = gain + np.maximum(_least_sums(block), _least_sums(block.T).T)[s, t]
    loss = np.zeros(1)
    for s, rows in zip(counts, clusters, strict=True):
        size = len(rows)
        most = -_least_sums(-squares[np.ix_(rows, rows)])
        parted = np.minimum(most[s, size - s], most[size - s, s])
        kept = most[s, np.maximum(s - 1, 0)] / 2
        loss = loss + parted / (2 * size) + kept * np.maximum(total - size, 0) / (size * total)
    bounds = gain / total * (1 - SUM_ERROR) - loss * (1 + SUM_ERROR)
    bounds.flat[0] = np.inf  # no cluster is empty
    return bounds


def _least_sums(block: Floats) -> Floats:
    """[s, t] ≤ the sum of any s rows and t columns: each row is free to take its own t least entries."""
    sums = np.zeros((block.shape[0] + 1, block.shape[1] + 1))
    by_row = np.sort(block, axis=1).cumsum(axis=1)
    sums[1:, 1:] = np.sort(by_row, axis=0).cumsum(axis=0)
    return sums


def _likeliest_move(squares: Floats, labels: Labels) -> Labels:
    """Γ with one point in another cluster, where that has the least margin."""
    members = np.eye(labels.max() + 1)[labels]
    sizes = members.sum(axis=0)
    sums = squares @ members
    costs = (sums * members).sum(axis=0) / (2 * sizes)
    leaving = (sums * members).sum(axis=1) / sizes[labels]
    margins = (sums - costs) / (sizes + 1) - leaving[:, None]
    margins[(members > 0) | (sizes[labels] == 1)[:, None]] = np.inf
    row, cluster = np.unravel_index(margins.argmin(), margins.shape)
    rival = labels.copy()
    rival[row] = cluster
    return rival


def _open_tables(bounds: Floats, sizes: Labels) -> Iterator[Labels | None]:
    """The tables whose columns' bounds do not sum above 0, each once; None for each step of work."""
    k = len(sizes)
    possible = np.flatnonzero(bounds <= (k - 1) * -bounds.min(initial=0))
    possible = possible[np.argsort(bounds.flat[possible], kind="stable")]
    values = bounds.flat[possible]
    columns = np.column_stack(np.unravel_index(possible, bounds.shape))

    def complete(table: list[Labels], rest: Labels, so_far: float, start: int) -> Iterator[Labels | None]:
        # A table takes its columns in the order of their bounds, so none of those left is lower than the next.
        left = k - len(table)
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


def _rival_count(table: Labels) -> int:
    orders = math.prod(map(math.factorial, table.sum(axis=1)))
    return orders // math.prod(map(math.factorial, table.flat))


def _open_rivals(squares: Floats, labels: Labels, table: Labels) -> Iterator[Labels]:
    """The rivals with this table whose margin may not be positive."""
    parts = [_arrangements(row) for row in table.tolist()]
    counts = [len(part) for part in parts]
    height = MOST_CELLS // len(labels) // 8
    for start in range(0, math.prod(counts), height):
        picks = np.unravel_index(np.arange(start, min(start + height, math.prod(counts))), counts)
        rivals = np.empty((len(picks[0]), len(labels)), np.int8)
        for i, (part, pick) in enumerate(zip(parts, picks, strict=True)):
            rivals[:, labels == i] = part[pick]
        yield from _low_margins(squares, labels, table, rivals)


def _low_margins(squares: Floats, labels: Labels, table: Labels, rivals: Labels) -> Labels:
    """Those of some rivals with this table whose margin may not be positive, the lowest first."""
    # The margin weighs a pair that the rival joins by 1 / its new cluster's size, but no more than Γ does.
    old_sizes = np.where(labels[:, None] == labels, table.sum(axis=1)[labels], 0)
    totals = np.zeros(len(rivals))
    for j, size in enumerate(table.sum(axis=0)):
        members = (rivals == j).astype(float)
        totals += np.einsum("ri,ri->r", members @ (squares / np.maximum(old_sizes, size)), members)
    optimum = (squares / np.where(old_sizes, old_sizes, np.inf)).sum()
    close = np.flatnonzero(totals <= optimum * (1 + SUM_ERROR))
    return rivals[close[np.argsort(totals[close])]].astype(np.int64)


def _arrangements(counts: list[int]) -> Labels:
    """Every row that holds the label j counts[j] times."""
    rows = np.zeros((1, 0), np.int8)
    for j, count in enumerate(counts):
        width = rows.shape[1] + count
        places = np.array(list(combinations(range(width), rows.shape[1])), dtype=int)
        wider = np.full((len(rows), len(places), width), j, np.int8)
        wider[:, np.arange(len(places))[:, None], places] = rows[:, None, :]
        rows = wider.reshape(len(rows) * len(places), width)
    return rows
