"""One dimension: clusters are runs of the sorted points, so the k − 1 cuts follow by dynamic programming.

A cut is first placed only to within a cell of positions. Leaving out the points of that cell gives a lower bound, which
rules out most cells; the rest are divided. The few positions that floats cannot rule out are compared exactly.
"""

from collections.abc import Generator
from fractions import Fraction
from math import inf, sqrt

import numpy as np

from kcsearch.arrays import Floats, Labels, exact_sums
from kcsearch.proof.solver.error_bounds import root_cost_error, sweep_error
from kcsearch.proof.solver.problem import Problem, Steps
from kcsearch.proof.solver.run_costs import extend, prefix_sums

LEADING_BITS = 62  # of each point, which the float stage sees: they fit in int64
CELLS = 32  # for each cluster at the coarsest level, at least
LEVEL = 3  # a cell divides into 2³
MAX_CELLS = 25_000_000  # over all cuts, for memory
EXACT_STEP = 20_000  # fractions between yields

Layers = list[Labels]  # positions, ascending, for each cut from 0 (the start of the points) to k (their end)


def prove(problem: Problem) -> Steps:
    """Find the optimal cuts of unweighted points on a line."""
    dropped = max(problem.extent.bit_length() - LEADING_BITS, 0)
    leading = np.empty(problem.n, np.int64)
    for rows in problem.chunks():
        leading[rows] = problem.shifted(rows)[:, 0] >> dropped
        yield 10 + 0.05 * len(leading[rows])
    order = _sorting_order(problem, leading)
    yield 20 + 0.05 * problem.n
    cuts = yield from _possible_cuts(problem, leading[order], dropped)
    if cuts is None:
        return False

    positions = np.unique(np.concatenate(cuts))
    pieces = exact_sums(problem.X, _labels(order, positions), len(positions) - 1)[:, 0]
    totals = dict(zip(positions.tolist(), [0, *np.cumsum(pieces)], strict=True))
    gain, paths = yield from _best_paths(totals, cuts)
    for path in paths:
        yield problem.update(_labels(order, path), problem.square_sum - gain)
    return True


def _sorting_order(problem: Problem, leading: Labels) -> Labels:
    x = problem.X[:, 0]
    if x.dtype != object:
        return np.argsort(x)
    # Python ints are slow to compare, so only those whose leading bits are equal are compared in full.
    order = np.argsort(leading)
    tied = np.flatnonzero(np.diff(leading[order]) == 0)
    tied = np.union1d(tied, tied + 1)
    order[tied] = order[tied][np.argsort(x[order[tied]], kind="stable")]
    return order


def _labels(order: Labels, positions: Labels | list[int]) -> Labels:
    """The partition of the points, in their given order, into the runs between these positions."""
    labels = np.empty(len(order), np.int64)
    labels[order] = np.repeat(np.arange(len(positions) - 1), np.diff(positions))
    return labels


def _possible_cuts(problem: Problem, leading: Labels, dropped: int) -> Generator[float, None, Layers | None]:
    """Positions that hold every cut of every optimum. `leading` is the sorted points, less `dropped` bits."""
    n = problem.n
    k = problem.k
    scale = 2.0 ** int(leading[-1]).bit_length()
    sums = prefix_sums(leading, scale)
    # What the dropped bits can do to the roots of two costs.
    root_error = 2 * root_cost_error(n, 1 / scale) if dropped else 0.0
    # Cells are narrow both in rank and in value, so that an outlier has one to itself.
    keys = np.arange(n) + (leading * (n / scale)).astype(np.int64)
    first = np.array([0])
    last = np.array([n])
    starts = [np.array([1])] * (k - 1)  # for each cut, the first position of each cell that may hold it
    ends = [np.array([n - 1])] * (k - 1)  # and the last
    cutoff = inf
    levels = max((n // (CELLS * k)).bit_length() - 1, 0) // LEVEL
    for level in range(levels, -1, -1):
        edges = np.concatenate([[1], np.flatnonzero(np.diff(keys[1:] >> (LEVEL * level))) + 2, [n]])
        for cut in range(k - 1):
            cells = _cells_within(edges, starts[cut], ends[cut])
            if len(cells) * k > MAX_CELLS:
                return None
            starts[cut] = edges[cells]
            ends[cut] = edges[cells + 1] - 1
            yield 0.01 * len(cells)

        # Cuts at the starts of cells make real partitions, and so an upper bound.
        forward = yield from _sweep(sums, [first, *starts], [*starts, last], cutoff)
        upper = forward[-1][0]
        cutoff = min(cutoff, (sqrt(upper + sweep_error(n, k, upper)) + root_error) ** 2)
        error = sweep_error(n, k, cutoff)

        # Runs from the end of one cell to the start of the next make a lower bound for each cell.
        forward = yield from _sweep(sums, [first, *ends], [*starts, last], cutoff + error)
        backward = yield from _sweep(sums, _mirrored([*starts, last])[:-1], _mirrored(ends), cutoff + error)
        for cut, behind in enumerate(reversed(backward)):
            possible = forward[cut] + behind[::-1] <= cutoff + error
            starts[cut] = starts[cut][possible]
            ends[cut] = ends[cut][possible]
        root = max(sqrt(max(forward[-1][0] - error, 0)) - root_error, 0)
        problem.raise_lower_bound(Fraction(root**2) * (int(scale) << dropped) ** 2)
    return [first, *starts, last]


def _mirrored(layers: Layers) -> Layers:
    """A sweep backwards is a sweep forwards on negated positions."""
    return [-positions[::-1] for positions in reversed(layers)]


def _cells_within(edges: Labels, starts: Labels, ends: Labels) -> Labels:
    """The cells, between consecutive `edges`, that begin in one of the given ranges."""
    low = np.searchsorted(edges, starts)
    high = np.searchsorted(edges, ends, side="right")
    counts = high - low
    return np.repeat(high - np.cumsum(counts), counts) + np.arange(counts.sum())


def _sweep(sums: Floats, lefts: Layers, rights: Layers, cutoff: float) -> Generator[float, None, list[Floats]]:
    """For each j, the least cost of j + 1 runs, the last of which ends at each of rights[j]."""
    tables: list[Floats] = [np.zeros(1)]
    for left, right in zip(lefts, rights, strict=True):
        tables.append(extend(sums, left, tables[-1], right, 2 * cutoff))
        yield 10 + 0.01 * (len(left) + len(right)) * len(right).bit_length()
    return tables[1:]


def _best_paths(totals: dict[int, int], cuts: Layers) -> Generator[float, None, tuple[Fraction, list[list[int]]]]:
    """The best gain, its cuts, and other cuts if there is a tie. A run gains its sum² / its size.

    `totals` is the exact sum of the points before each position.
    """
    gains: list[dict[int, Fraction]] = [{0: Fraction(0)}]

    def gain(layer: int, left: int, right: int) -> Fraction:
        return gains[layer][left] + Fraction((totals[right] - totals[left]) ** 2, right - left)

    for layer, cut in enumerate(cuts[1:]):
        lefts = sorted(gains[layer])
        rights = cut[cut > lefts[0]].tolist()
        gains.append({})
        pending = [(0, len(rights), 0, len(lefts))]
        while pending:  # the best left end never falls as the right end rises
            begin, end, low, high = pending.pop()
            if begin == end:
                continue
            middle = (begin + end) // 2
            right = rights[middle]
            options = []
            for start in range(low, high, EXACT_STEP):
                some = range(start, min(start + EXACT_STEP, high))
                options += [(gain(layer, lefts[i], right), i) for i in some if lefts[i] < right]
                yield 5 * len(some)
            gains[-1][right], best = max(options)
            pending.append((begin, middle, low, best + 1))
            pending.append((middle + 1, end, best, high))

    paths = [cuts[-1].tolist()]
    for layer in reversed(range(len(cuts) - 1)):
        paths = [
            [left, *path]
            for path in paths
            for left in gains[layer]
            if left < path[0] and gain(layer, left, path[0]) == gains[layer + 1][path[0]]
        ][:2]
        yield 5 * len(gains[layer])
    return gains[-1][paths[0][-1]], paths
