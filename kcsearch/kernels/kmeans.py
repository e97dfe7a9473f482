"""Multi-restart k-means in floats: checks the input, and chooses a kernel."""

import math
import operator
import secrets
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kcsearch.arrays import Floats, Labels
from kcsearch.errors import InputError
from kcsearch.kernels.careful import needs_care, run_careful
from kcsearch.kernels.few.abreast import run_abreast
from kcsearch.kernels.few.steepest import run_steepest
from kcsearch.kernels.few.sweeps import run_sweeps
from kcsearch.kernels.few.table import NUMBERS
from kcsearch.kernels.general import Job, run_general
from kcsearch.kernels.seeding import GIVEN, PLAIN, RANDOM
from kcsearch.kernels.simd import LANES, WIDE
from kcsearch.kernels.summary import means_and_cost, measure_distinct
from kcsearch.limits import check_shape
from kcsearch.points import coordinate_array

SAME_COST = 1e-9  # relative
MAX_RESTARTS = 100_000_000
MAX_WEIGHT_RATIO = 1e250  # a sum of such weights is finite

ABREAST_WORK = 16  # d·k; with more, a table of the distances is quicker
TABLE_POINTS = 384  # beyond, a row of the table costs a move more than its own coordinates do
TABLE_WORK = 200  # d·k from which the table pays for as many points as it can number

# The heaviest weight over the lightest, up to which a kernel serves. Each factor of ten costs its sums a digit.
FEW_RESULT_RATIO = 32  # float32, for a result
FEW_PROPOSAL_RATIO = 2**15  # float32, for proposals that are measured again
GENERAL_RATIO = 1e10  # float64


class Clustering(NamedTuple):
    """The result of `kmeans`.

    Attributes
    ----------
    labels : ndarray of shape (n,)
        The cluster of each point.
    centers : ndarray of shape (k, d)
        The mean of each cluster.
    cost : float
        The weighted sum of the squared distances to the means.
    costs : ndarray of shape (restarts,)
        The cost at which each restart ended.
    """

    labels: Labels
    centers: Floats
    cost: float
    costs: Floats


def kmeans(
    X: ArrayLike,
    k: int,
    restarts: int = 64,
    seed: int | None = 0,
    *,
    init: str | ArrayLike = "k-means++",
    weights: ArrayLike | None = None,
    algorithm: str = "hartigan",
) -> Clustering:
    """Run k-means many times, each to convergence, and return the cheapest result.

    No cluster is ever empty, and a point stays where it is on a tie. The result is a local optimum; `solve` proves the
    global one.

    Parameters
    ----------
    X : array_like of shape (n, d)
        The points. Of a data frame, the columns that `solve` would take.
    k : int
        The number of clusters.
    restarts : int
        The number of runs.
    seed : int or None
        The result depends on the seed, but not on the number of threads. None draws a seed.
    init : {"k-means++", "plain", "random"} or array_like of shape (k, d)
        Greedy k-means++, k-means++ with one try for each centre, k points in distinct places, or the centres of a
        single run.
    weights : array_like of shape (n,), optional
        A positive number for each point.
    algorithm : {"hartigan", "lloyd"}
        Hartigan's method ends where moving no single point lowers the cost. Lloyd's ends where each point is nearest
        to its own mean.

    Returns
    -------
    Clustering
        `labels`, `centers` and `cost` of the cheapest run, and the `costs` of all.

    Examples
    --------
    >>> import kcsearch
    >>> kcsearch.kmeans([[0], [1], [2], [100], [101], [102]], 2).cost
    4.0
    """
    X = _as_points(X)
    job, lightest, ratio = _job(X, k, seed, init, weights, algorithm)
    if not 1 <= _whole(restarts, "restarts") <= MAX_RESTARTS:
        raise InputError(f"restarts must be from 1 to {MAX_RESTARTS:,}, not {restarts}")
    costs = np.empty(1 if job.start == GIVEN else restarts)
    results = np.empty((1, len(X)), np.int64)
    labels = results[0]
    centers = np.empty((job.k, X.shape[1]))
    if ratio <= FEW_RESULT_RATIO and _run_few(job, ratio, costs, results):
        cost = means_and_cost(X, job.weights, labels, centers)
    else:
        cost = _run_general_or_careful(job, ratio, costs, results, centers)
    if lightest != 1:
        cost *= lightest
        with np.errstate(over="ignore"):
            costs *= lightest
    if not cost < math.inf:
        raise InputError("the cost overflows: scale X or the weights down")
    return Clustering(labels, centers, cost, costs)


def local_optima(
    X: ArrayLike,
    k: int,
    restarts: int = 64,
    seed: int = 0,
    *,
    init: Any = "k-means++",
    weights: ArrayLike | None = None,
) -> tuple[Floats, Labels]:
    """The results of Hartigan's method that differ in cost, cheapest first. They are proposals. It uses one thread.

    Parameters
    ----------
    X, k, restarts, seed, init, weights
        As for `kmeans`.

    Returns
    -------
    costs : ndarray of shape (r,)
    labels : ndarray of shape (r, n)
    """
    X = _as_points(X)
    job, lightest, ratio = _job(X, k, seed, init, weights, "hartigan")
    costs = np.empty(1 if job.start == GIVEN else restarts)
    results = np.empty((len(costs), len(X)), np.int64)
    if ratio > GENERAL_RATIO:
        _run_careful(job, costs, results)
    elif ratio <= FEW_PROPOSAL_RATIO and _run_few(job, ratio, costs, results):
        measure_distinct(X, job.weights, job.k, results, costs)
    else:
        run_general(job, costs, results)
    order = costs.argsort(kind="stable")
    costs = costs[order]
    new = costs < np.inf
    new[1:] &= costs[1:] > costs[:-1] * (1 + SAME_COST)
    return costs[new] * lightest, results[order[new]]


def hit_rate(X: Floats, k: int, optimum: float, init: str = "k-means++") -> float:
    """The share of runs of Lloyd's algorithm, from starts of the kind `init`, that reach the cost `optimum`."""
    restarts = 1024 if len(X) <= 64 else 256  # fixtures are small, and their rare hits matter
    costs = kmeans(X, k, restarts, init=init, algorithm="lloyd").costs
    return float(np.mean(costs <= optimum * (1 + SAME_COST)))


def _as_floats(values: Any, name: str) -> Floats:
    if type(values) is not np.ndarray or values.dtype != np.float64:
        if np.ma.is_masked(values):
            raise InputError(f"{name} has masked values: drop them or fill them in")
        try:
            values = np.asarray(values)
            if values.dtype.kind in "cmM":
                raise TypeError(f"{values.dtype} is not a real number")
            values = values.astype(np.float64)
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"{name} must be numbers, in rows of one length: {error}") from None
    return values if values.flags.carray else values.copy()  # Numba would compile again for another layout


def _as_points(X: Any) -> Floats:
    if type(X) is not np.ndarray:
        X = coordinate_array(X)
    X = _as_floats(X, "X")
    if X.ndim != 2:
        raise InputError(f"X must have the shape (n, d), not {X.shape}")
    return X


def _whole(value: Any, name: str) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise InputError(f"{name} must be a whole number, not {value!r}") from None


def _job(X: Floats, k: int, seed: int | None, init: Any, weights: Any, algorithm: str) -> tuple[Job, float, float]:
    """The checked request, the lightest weight, and the heaviest as a multiple of it."""
    n, d = X.shape
    k = _whole(k, "k")
    check_shape(n, d, k)
    if algorithm not in ("hartigan", "lloyd"):
        raise InputError(f"the algorithm must be 'hartigan' or 'lloyd', not {algorithm!r}")
    seed = secrets.randbits(31) if seed is None else _whole(seed, "seed")
    first = (seed << 31) % (2**62 - 57)  # far from any other seed's restarts
    start, given = _start(init, k, X)
    weights, lightest, ratio = _relative_weights(weights, n)
    return Job(X, weights, k, start, given, algorithm == "hartigan", first), lightest, ratio


def _start(init: Any, k: int, X: Floats) -> tuple[int, Floats]:
    if not isinstance(init, str):
        given = _as_floats(init, "init")
        if given.shape != (k, X.shape[1]) or not np.isfinite(given).all():
            raise InputError(f"init must be {k} finite centres of {X.shape[1]} coordinates")
        return GIVEN, given
    if init == "k-means++":
        return 2 + int(math.log(k)), X
    if init not in ("plain", "random"):
        raise InputError(f"init must be 'k-means++', 'plain', 'random' or an array of centres, not {init!r}")
    return RANDOM if init == "random" else PLAIN, X


def _relative_weights(weights: Any, n: int) -> tuple[Floats, float, float]:
    if weights is None:
        ones = np.empty(n)
        ones.fill(1)  # quicker than np.ones, which counts when the whole call takes microseconds
        return ones, 1.0, 1.0
    weights = _as_floats(weights, "weights")
    if weights.shape != (n,):
        raise InputError(f"weights must have the shape ({n},), not {weights.shape}")
    lightest = float(weights[weights.argmin()])
    heaviest = float(weights[weights.argmax()])
    if not 0 < lightest <= heaviest < math.inf:
        raise InputError("weights must be positive and finite")
    if heaviest > lightest * MAX_WEIGHT_RATIO:
        raise InputError(f"the heaviest weight must be at most {MAX_WEIGHT_RATIO:g} times the lightest")
    return weights / lightest, lightest, heaviest / lightest


def _run_few(job: Job, ratio: float, costs: Floats, results: Labels) -> bool:
    """Runs the kernel for few points that is quickest at this shape. False if none suits the job, or it declines."""
    X, _, k, start, _, hartigan, first = job
    weights = job.weights if ratio > 1 else None
    n, d = X.shape
    work = k * (d + d % 2)
    most_points = len(NUMBERS) if work >= TABLE_WORK else TABLE_POINTS
    if weights is not None:
        most_points = 2 * WIDE
    if n > most_points or len(costs) < LANES or not hartigan:
        return False
    if work <= ABREAST_WORK:
        return run_abreast(X, weights, k, start, first, costs, results)
    if n <= 2 * WIDE:
        return run_steepest(X, weights, k, start, first, costs, results, (0,) if n <= WIDE else (0, 0))
    return run_sweeps(X, k, start, first, costs, results)


def _run_general_or_careful(job: Job, ratio: float, costs: Floats, results: Labels, centers: Floats) -> float:
    """Fills `costs`, the one row of `results` and its `centers`. Returns its cost."""
    labels = results[0]
    if ratio <= GENERAL_RATIO:
        extent = run_general(job, costs, results)
        cost = means_and_cost(job.X, job.weights, labels, centers)
        if not needs_care(job.weights, labels, centers, extent) or (centers[labels] == job.X).all():
            return cost
    _run_careful(job, costs, results)
    return means_and_cost(job.X, job.weights, labels, centers)


def _run_careful(job: Job, costs: Floats, results: Labels) -> None:
    """Fills `costs` and `results`, as `restarts.run` does."""
    if not np.isfinite(job.X).all():
        raise InputError("X holds NaN or infinity")
    centers = np.empty((job.k, job.X.shape[1]))
    least = math.inf
    for r in range(len(costs)):
        labels = run_careful(job.X, job.weights, job.k, job.start, job.given, job.hartigan, job.first + r)
        costs[r] = means_and_cost(job.X, job.weights, labels, centers)
        if len(results) > 1:
            results[r] = labels
        elif r == 0 or costs[r] < least:
            results[0] = labels
            least = costs[r]
