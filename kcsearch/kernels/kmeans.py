"""Multi-restart k-means in floats."""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import ArrayLike

from kcsearch.arrays import Floats, Labels
from kcsearch.errors import InputError
from kcsearch.kernels.blocks import arrange, normalize
from kcsearch.kernels.few.abreast import run_abreast
from kcsearch.kernels.few.steepest import run_steepest
from kcsearch.kernels.few.sweeps import run_sweeps
from kcsearch.kernels.few.table import NUMBERS
from kcsearch.kernels.restarts import measure, run
from kcsearch.kernels.seeding import GIVEN, PLAIN, RANDOM
from kcsearch.kernels.simd import LANES, QUAD, WIDE
from kcsearch.limits import check_shape

ABREAST_WORK = 16  # d·k; with more, a table of the distances is quicker
TABLE_POINTS = 384  # beyond, a row of the table costs a move more than its own coordinates do
TABLE_WORK = 200  # d·k from which the table pays for as many points as it can number
COARSE_FROM = 17  # points
THREADS_FROM = 6_000_000  # n·(d + 8)·k·restarts: about a millisecond, five times what starting threads costs
SAME_COST = 1e-9  # relative
FARTHEST_START = 1e12  # in the unit ball's scale: a sum of such squares is finite in float32


class Clustering(NamedTuple):
    labels: Labels  # (n,)
    centers: Floats  # (k, d)
    cost: float
    costs: Floats  # of every restart


def kmeans(
    X: ArrayLike,
    k: int,
    restarts: int = 64,
    seed: int = 0,
    *,
    init: Any = "k-means++",
    weights: ArrayLike | None = None,
    algorithm: str = "hartigan",
) -> Clustering:
    """The cheapest of `restarts` runs of k-means on the (n, d) points X, each run to convergence.

    `init` is "k-means++", "plain" (not greedy), "random" (k points in distinct places), or (k, d) centres for one run.
    `algorithm` is "hartigan", which ends where moving no single point lowers the cost, or "lloyd". No cluster is ever
    empty, and a point stays where it is on a tie. The result depends on the seed but not on the number of threads.
    """
    unweighted, (X, weights) = weights is None, _checked(X, k, weights)
    labels, centers = np.empty(len(X), np.int64), np.empty((k, X.shape[1]))
    if unweighted and restarts >= LANES and isinstance(init, str) and algorithm == "hartigan":
        costs: Floats = np.empty(restarts)
        if _on_few_points(X, int(k), _start(init, k, 0), _first(seed), costs, labels):
            return Clustering(labels, centers, measure(X, weights, labels, centers), costs)
    costs, (labels,) = _restarts(X, weights, k, restarts, seed, init, algorithm, every=False)
    return Clustering(labels, centers, measure(X, weights, labels, centers), costs)


def local_optima(
    X: ArrayLike,
    k: int,
    restarts: int = 64,
    seed: int = 0,
    *,
    init: Any = "k-means++",
    weights: ArrayLike | None = None,
) -> tuple[Floats, Labels]:
    """The costs (r,) and labels (r, n) of the results of distinct cost, cheapest first. It uses one thread."""
    costs, results = _restarts(*_checked(X, k, weights), k, restarts, seed, init, "hartigan", every=True)
    order = costs.argsort(kind="stable")
    costs = costs[order]
    new = np.concatenate(([True], costs[1:] > costs[:-1] * (1 + SAME_COST)))
    return costs[new], results[order[new]]


def hit_rate(X: Floats, k: int, optimum: float, init: str = "k-means++") -> float:
    """The share of runs of Lloyd's algorithm that reach the cost `optimum`."""
    restarts = 1024 if len(X) <= 64 else 256  # fixtures are small, and their rare hits matter
    costs = kmeans(X, k, restarts, init=init, algorithm="lloyd").costs
    return float(np.mean(costs <= optimum * (1 + SAME_COST)))


def _checked(X: ArrayLike, k: int, weights: ArrayLike | None) -> tuple[Floats, Floats]:
    try:
        X = np.ascontiguousarray(X, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"X must be rows of numbers, all of one length: {error}") from None
    if X.ndim != 2:
        raise InputError(f"X must have the shape (n, d), not {X.shape}")
    check_shape(X.shape[0], X.shape[1], k)
    if weights is None:
        weights = np.empty(len(X))
        weights.fill(1)
    else:
        weights = np.array(weights, dtype=np.float64)
        if weights.shape != (len(X),) or not 0 < weights.min() <= weights.max() < np.inf:
            raise InputError(f"weights must be {len(X)} positive finite numbers")
    return X if X.flags.writeable else X.copy(), weights  # Numba would compile again for a read-only array


def _first(seed: int) -> int:
    """The number of a seed's first restart, far from any other seed's."""
    return (int(seed) << 31) % (2**62 - 57)


def _start(init: Any, k: int, d: int) -> int:
    if not isinstance(init, str):
        if np.shape(init) != (k, d) or not np.isfinite(init).all():
            raise InputError(f"init must be {k} finite centres of {d} coordinates")
        return GIVEN
    if init not in ("k-means++", "plain", "random"):
        raise InputError(f"init must be 'k-means++', 'plain', 'random' or an array of centres, not {init!r}")
    return RANDOM if init == "random" else PLAIN if init == "plain" else 2 + int(math.log(k))


def _on_few_points(X: Floats, k: int, start: int, first: int, costs: Floats, labels: Labels) -> bool:
    """Runs the kernel that is quickest at this shape. False if that is the general one, or the other declines."""
    n, work = len(X), k * (X.shape[1] + 1 & ~1)
    if n > (len(NUMBERS) if work >= TABLE_WORK else TABLE_POINTS):
        return False
    if work <= ABREAST_WORK:
        return run_abreast(X, k, start, first, costs, labels)
    if n <= 2 * WIDE:
        return run_steepest(X, k, start, first, costs, labels, (0,) if n <= WIDE else (0, 0))
    return run_sweeps(X, k, start, first, costs, labels)


def _lined_up(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(math.prod(shape) + LANES, dtype)
    return np.ndarray(shape, dtype, spare, -spare.ctypes.data % 64)


def _restarts(
    X: Floats, weights: Floats, k: int, restarts: int, seed: int, init: Any, algorithm: str, every: bool
) -> tuple[Floats, Labels]:
    if restarts < 1 or algorithm not in ("hartigan", "lloyd"):
        raise InputError(f"need restarts ≥ 1 and the algorithm 'hartigan' or 'lloyd', not {restarts} and {algorithm!r}")
    (n, d), blocks = X.shape, -(-len(X) // LANES)
    start, first = _start(init, k, d), _first(seed)
    costs = np.empty(1 if start == GIVEN else restarts)
    heaviest = weights[weights.argmax()]
    weights = weights / heaviest  # into the range of float32
    unit, middle = _lined_up((n, d + -d % QUAD), np.float64), np.zeros(d)
    scale = normalize(X, unit, middle)
    if not scale < 1e150:
        raise InputError("X holds NaN, infinity or numbers whose squares overflow")
    given = unit
    if start == GIVEN:
        given = np.zeros((k, unit.shape[1]))
        given[:, :d] = ((init - middle) / scale).clip(-FARTHEST_START, FARTHEST_START)
    results: Labels = np.empty((len(costs) if every else 1, n), np.int64)
    runner = run if every or n * (d + 8) * k * len(costs) < THREADS_FROM else _in_threads
    for coarse in (blocks, 0) if n >= COARSE_FROM and start != GIVEN else (0,):
        fine, norms = np.zeros((blocks - coarse, d, LANES)), np.zeros((coarse, LANES), np.uint32)
        layout = fine, _lined_up((coarse, -(-d // 2), LANES), np.uint32), norms
        problem = unit, weights, *layout, arrange(unit, *layout), int(k), start, given, algorithm == "hartigan"
        if runner(*problem, first, costs, results):
            break
    return costs * (scale * scale * heaviest), results


def _in_threads(*arguments: Any) -> bool:
    """As `run` for one row of results, with the restarts shared out in pieces that are short enough for Ctrl-C."""
    *problem, first, costs, results = arguments
    threads = min(vars(numba.config)["NUMBA_NUM_THREADS"], int(os.environ.get("OMP_NUM_THREADS") or 2**16))
    size = max(1, min(len(costs) // threads, 300_000_000 // (problem[0].size * problem[6])))

    def piece(begin: int) -> tuple[float, int, Labels]:
        labels, own = np.empty_like(results), costs[begin : begin + size]
        share = [*problem, first + begin, own, labels]
        return own.min() if run(*share) else -1, begin, labels

    with ThreadPoolExecutor(threads) as pool:
        least, _, results[:] = min((pool.map if threads > 1 else map)(piece, range(0, len(costs), size)))
    return least >= 0
