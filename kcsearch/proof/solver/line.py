"""One dimension: clusters are runs of the sorted points, so the k − 1 cuts follow by dynamic programming.

A cut is first placed only to within a cell of positions. Leaving out the points of that cell gives a lower bound, which
rules out most cells; the rest are divided. The few positions that floats cannot rule out are compared exactly.
"""

from collections.abc import Generator
from fractions import Fraction
from math import inf, sqrt

import numpy as np

from kcsearch.arrays import Floats, Integers, Labels, integers
from kcsearch.proof.solver.problem import Problem, Steps
from kcsearch.proof.solver.runs import extend, prefix_sums
from kcsearch.rounding import EPS

CELLS = 32  # for each cluster at the coarsest level, at least
LEVEL = 3  # a cell divides into 2³
MAX_CELLS = 25_000_000  # over all cuts, for memory

Layers = list[Labels]  # positions, ascending, for each cut from 0 (the start of the points) to k (their end)


def prove(problem: Problem) -> Steps:
    n, k, x = problem.n, problem.k, problem.X[:, 0]
    # Python ints are slow, so each wide one is split into its leading 62 bits and the rest.
    dropped = max(problem.extent.bit_length() - 62, 0)
    leading, trailing = (x >> dropped).astype(np.int64), integers(x & ((1 << dropped) - 1))
    order = np.argsort(leading)
    leading = leading[order]
    if dropped:
        tied = np.flatnonzero(leading[1:] == leading[:-1])
        tied = np.union1d(tied, tied + 1)
        order[tied] = order[tied][np.argsort(x[order[tied]], kind="stable")]
    yield 30 + 0.1 * n
    cuts = yield from _possible_cuts(problem, leading, dropped)
    if cuts is None:
        return False
    positions = np.unique(np.concatenate(cuts))
    sums = (_totals(leading, positions) << dropped) + _totals(trailing[order], positions)
    gain, paths = yield from _best_paths(dict(zip(positions.tolist(), sums, strict=True)), cuts)
    wide = x.astype(object, copy=False) if n * problem.extent**2 >= 2**63 else x
    for path in paths:
        labels = np.empty(n, np.int64)
        labels[order] = np.repeat(np.arange(k), np.diff(path))
        yield problem.offer(labels, known_cost=int(wide @ wide) - gain)
    return True


def _totals(values: Integers, positions: Labels) -> Integers:
    """The sum of the values before each position, as Python ints. Halves of an int64 add up without overflow."""
    high, low = (np.append(0, np.cumsum(half))[positions].astype(object) for half in (values >> 31, values & 2**31 - 1))
    return (high << 31) + low


def _possible_cuts(problem: Problem, leading: Labels, dropped: int) -> Generator[float, None, Layers | None]:
    """Positions that hold every cut of every optimum. `leading` is the sorted points, less `dropped` bits."""
    n, k = problem.n, problem.k
    scale = 2.0 ** int(leading[-1]).bit_length()
    sums = prefix_sums(leading, scale)
    blur = 2 * sqrt(n) / scale if dropped else 0.0  # what the dropped bits can do to the roots of two costs
    # Cells are narrow both in rank and in value, so that an outlier has one to itself.
    keys = np.arange(n) + (leading * (n / scale)).astype(np.int64)
    starts, ends = [np.array([1])] * (k - 1), [np.array([n - 1])] * (k - 1)
    first, last, ceiling = np.array([0]), np.array([n]), inf
    for shift in range(max((n // (CELLS * k)).bit_length() - 1, 0) // LEVEL * LEVEL, -1, -LEVEL):
        edges = np.concatenate([[1], np.flatnonzero(np.diff(keys[1:] >> shift)) + 2, [n]])
        cells = []
        for start, end in zip(starts, ends, strict=True):
            cells.append(_cells_within(edges, start, end))
            if len(cells[-1]) * k > MAX_CELLS:
                return None
        starts, ends = [edges[cell] for cell in cells], [edges[cell + 1] - 1 for cell in cells]
        forward = yield from _sweep(sums, [first, *starts], [*starts, last], ceiling)
        ceiling = min(ceiling, (sqrt(forward[-1][0] + _error(n, k, forward[-1][0])) + blur) ** 2)
        error = _error(n, k, ceiling)
        forward = yield from _sweep(sums, [first, *ends], [*starts, last], ceiling + error)
        # Backwards is forwards on negated positions.
        lefts, rights = [-cut[::-1] for cut in (last, *starts[::-1])], [-cut[::-1] for cut in ends[::-1]]
        backward = yield from _sweep(sums, lefts[:-1], rights, ceiling + error)
        alive = [
            ahead + behind[::-1] <= ceiling + error for ahead, behind in zip(forward, backward[::-1], strict=False)
        ]
        starts, ends = ([cut[keep] for cut, keep in zip(side, alive, strict=True)] for side in (starts, ends))
        floor = max(sqrt(max(forward[-1][0] - error, 0)) - blur, 0) ** 2
        problem.lower_bound = max(problem.lower_bound, Fraction(floor) * (int(scale) << dropped) ** 2)
    return [first, *starts, last]


def _error(n: int, k: int, ceiling: float) -> float:
    """How far sweeps over k clusters can be from the truth, where that is at most `ceiling`.

    Each entry errs by at most e = 64·n·EPS² + 16·EPS·ceiling. A row that picks the wrong minimum by up to 2e misleads
    the rows below it in `extend`'s recursion by no more than that, since the costs of runs form a Monge matrix.
    """
    return k * (2 * n.bit_length() + 3) * (64 * n * EPS**2 + 16 * EPS * ceiling)


def _cells_within(edges: Labels, starts: Labels, ends: Labels) -> Labels:
    """The cells, between consecutive `edges`, that begin in one of the given ranges."""
    low, high = np.searchsorted(edges, starts), np.searchsorted(edges, ends, side="right")
    return np.repeat(high - np.cumsum(high - low), high - low) + np.arange((high - low).sum())


def _sweep(sums: Floats, lefts: Layers, rights: Layers, ceiling: float) -> Generator[float, None, list[Floats]]:
    """For each j, the least cost of j + 1 runs, the last of which ends at each of rights[j]."""
    tables: list[Floats] = [np.zeros(1)]
    for left, right in zip(lefts, rights, strict=True):
        tables.append(extend(sums, left, tables[-1], right, 2 * ceiling))
        yield 10 + 0.01 * (len(left) + len(right)) * len(right).bit_length()
    return tables[1:]


def _best_paths(total: dict[int, int], cuts: Layers) -> Generator[float, None, tuple[Fraction, list[list[int]]]]:
    """The best gain, its cuts, and other cuts if there is a tie. A run gains its sum² / its size."""
    gains: list[dict[int, Fraction]] = [{0: Fraction(0)}]

    def gain(layer: int, left: int, right: int) -> Fraction:
        return gains[layer][left] + Fraction((total[right] - total[left]) ** 2, right - left)

    for layer, cut in enumerate(cuts[1:]):
        lefts = sorted(gains[layer])
        rights = cut[cut > lefts[0]].tolist()
        gains.append({})
        pending = [(0, len(rights), 0, len(lefts))]
        while pending:  # the best left end never falls as the right end rises
            begin, end, low, high = pending.pop()
            if begin < end:
                right = rights[middle := (begin + end) // 2]
                options = ((gain(layer, lefts[i], right), i) for i in range(low, high) if lefts[i] < right)
                gains[-1][right], best = max(options)
                pending += (begin, middle, low, best + 1), (middle + 1, end, best, high)
                yield 5 * (high - low)
    paths = [cuts[-1].tolist()]
    for layer in reversed(range(len(cuts) - 1)):
        paths = [
            [left, *path]
            for path in paths
            for left in gains[layer]
            if left < path[0] and gain(layer, left, path[0]) == gains[layer + 1][path[0]]
        ][:2]
    return gains[-1][paths[0][-1]], paths
