"""Lays the points out for the general kernel, and shares its restarts among threads."""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numba
import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.errors import InputError
from kcsearch.kernels.blocks import arrange, normalize
from kcsearch.kernels.few.rules import LARGEST_SCALE
from kcsearch.kernels.restarts import run
from kcsearch.kernels.seeding import GIVEN
from kcsearch.kernels.simd import LANES, QUAD

COARSE_FROM = 17  # points
THREADS_FROM = 6_000_000  # n·(d + 8)·k·restarts: about a millisecond, five times what starting threads costs
PIECE_WORK = 300_000_000  # n·d·k·restarts in one call of the kernel, during which Ctrl-C waits
FARTHEST_START = 1e12  # in the unit ball's scale: a sum of such squares is finite in float32


class Job(NamedTuple):
    """A validated request for restarts."""

    X: Floats
    weights: Floats  # multiples of the lightest
    k: int
    start: int  # GIVEN, RANDOM, or the number of tries of k-means++
    given: Floats  # the centres if the start is GIVEN
    hartigan: bool
    first: int  # the number of the first restart, which seeds it


def run_general(job: Job, costs: Floats, results: Labels) -> float:
    """Fills `costs` and `results`, as `restarts.run` does. Returns the extent of the data."""
    n, d = job.X.shape
    heaviest = job.weights[job.weights.argmax()]
    weights = job.weights / heaviest  # into the range of float32
    unit = _lined_up((n, d + -d % QUAD), np.float64)
    middle = np.zeros(d)
    scale = normalize(job.X, unit, middle)
    if not scale < LARGEST_SCALE:
        raise InputError("X holds NaN, infinity or numbers whose squares overflow")
    given = unit
    if job.start == GIVEN:
        given = np.zeros((job.k, unit.shape[1]))
        given[:, :d] = ((job.given - middle) / scale).clip(-FARTHEST_START, FARTHEST_START)

    def attempt(coarse_blocks: int, fine_blocks: int) -> bool:
        fine = np.zeros((fine_blocks, d, LANES))
        coarse = _lined_up((coarse_blocks, -(-d // 2), LANES), np.uint32)
        norms = np.zeros((coarse_blocks, LANES), np.uint32)
        zoom = arrange(unit, fine, coarse, norms)
        layout = (unit, weights, fine, coarse, norms, zoom, job.k, job.start, given, job.hartigan)
        if len(results) > 1 or n * (d + 8) * job.k * len(costs) < THREADS_FROM:
            return run(*layout, job.first, costs, results)
        return _run_in_threads(job, layout, costs, results)

    blocks = -(-n // LANES)
    if n < COARSE_FROM or job.start == GIVEN or not attempt(blocks, 0):
        attempt(0, blocks)
    costs *= scale * scale * heaviest
    return scale


def _lined_up(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(math.prod(shape) + LANES, dtype)
    return np.ndarray(shape, dtype, spare, -spare.ctypes.data % 64)


def _thread_count() -> int:
    """As OpenMP reads its variable: the first of a list counts, and anything but a positive number does not."""
    cores = vars(numba.config)["NUMBA_NUM_THREADS"]
    wanted = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(cores, int(wanted)) if wanted.isdecimal() and int(wanted) else cores


def _run_in_threads(job: Job, layout: tuple[Any, ...], costs: Floats, results: Labels) -> bool:
    """As `run` for one row of results, with the restarts shared out in pieces."""
    threads = _thread_count()
    size = max(1, min(len(costs) // threads, PIECE_WORK // (job.X.size * job.k)))

    def piece(begin: int) -> tuple[float, int, Labels]:
        labels = np.empty_like(results)
        own_costs = costs[begin : begin + size]
        arguments: Any = (*layout, job.first + begin, own_costs, labels)
        return float(own_costs.min()) if run(*arguments) else -1, begin, labels

    with ThreadPoolExecutor(threads) as pool:
        apply = pool.map if threads > 1 else map
        least, _, results[:] = min(apply(piece, range(0, len(costs), size)))
    return least >= 0
