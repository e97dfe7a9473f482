"""`solve`: the exact optimum of a user's points, in their own units, in this process or on many workers."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from kcsearch.arrays import Labels
from kcsearch.deadline import Deadline
from kcsearch.engine.executors import Executor, InProcess, open_executor
from kcsearch.engine.interrupts import Interrupts
from kcsearch.errors import InputError
from kcsearch.limits import check_shape
from kcsearch.points import Columns, PointsLike, read_points
from kcsearch.proof.solver.portfolio import Optimum, optimum
from kcsearch.proof.solver.turns import Progress
from kcsearch.proof.solver.workers import Workers

MAX_TOTAL_WEIGHT = 2**52  # so that floats add up any weights exactly

Folder = str | os.PathLike[str]


def solve(
    points: PointsLike,
    k: int,
    *,
    weights: ArrayLike | None = None,
    timeout: float | None = 60,
    columns: Columns = None,
    progress: Callable[[Progress], None] | None = None,
    workers: int | None = None,
    address: str | None = None,
    checkpoint: Folder | None = None,
) -> Optimum:
    """The cheapest partition of some points into k clusters, with a proof if time allows.

    Parameters
    ----------
    points
        A file, an array of shape (n, d), a data frame, or the result of `read_points`.
    k
        The number of clusters, none of them empty.
    weights
        A positive whole number for each point. A point counts that many times, and is never divided.
    timeout
        Seconds for the proof. None is no limit.
    columns
        Which columns of a file or a frame are the coordinates.
    progress
        Called about once a second, with the fields `seconds`, `cost` and `lower_bound`.
    workers, address
        Share the proof among so many Ray workers, or those of this cluster. With neither, it runs in this process. The
        result is the same either way.
    checkpoint
        A folder in which a long proof saves its state. The same call goes on from there.

    Returns
    -------
    Optimum
        Its `cost` is exact, in the units of the points. Out of time, `proven` is False, and the optimum lies between
        `lower_bound` and `cost`.

    Examples
    --------
    >>> import kcsearch
    >>> found = kcsearch.solve([[0, 0], [6, 0], [3, 5], [3, 5]], 2)
    >>> found.proven, found.unique, found.cost, found.labels.tolist()
    (True, True, Fraction(18, 1), [0, 0, 1, 1])
    """
    Deadline(timeout)  # refuses a bad timeout before a large file is read
    pool = open_executor(0 if workers is None and not address else workers, address)
    given = read_points(points, columns)
    deadline = Deadline(timeout)
    n, d = given.whole.shape
    check_shape(n, d, k)
    counts = None if weights is None else _whole_weights(weights, n)
    checkpoints = checkpoint_folder(checkpoint)
    unit = given.scale**2

    def report(state: Progress) -> None:
        if progress:
            progress(Progress(state.seconds, state.cost * unit, state.lower_bound * unit))

    with ExitStack() as stack:
        if workers or address or checkpoint is not None:  # so that SIGTERM too stops Ray and saves the state
            stack.enter_context(Interrupts().handled())
        solver = solver_on(stack.enter_context(pool), checkpoints)
        found = solver(given.whole, int(k), weights=counts, work=None, timeout=deadline.left(), progress=report)
    return found.rescaled(unit)


def checkpoint_folder(checkpoint: Folder | None) -> Path | None:
    """The folder for checkpoints, made if it is missing."""
    if checkpoint is None:
        return None
    folder = Path(checkpoint)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"checkpoints go in a folder, and {folder} is a file")
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"cannot write checkpoints in {folder}")
    return folder


def solver_on(executor: Executor, checkpoints: Path | None) -> Callable[..., Optimum]:
    """`optimum`, with each proof shared among the executor's workers."""
    workers = None if isinstance(executor, InProcess) else Workers(executor)
    return partial(optimum, workers=workers, checkpoints=checkpoints)


def _whole_weights(weights: ArrayLike, n: int) -> Labels | None:
    try:
        values = np.asarray(weights, dtype=float)
    except TypeError, ValueError, OverflowError:
        values = np.empty(0)
    if values.shape != (n,) or not (values >= 1).all() or (values != np.rint(values)).any():
        raise InputError(f"weights must be {n} positive whole numbers, one for each point")
    if values.sum() > MAX_TOTAL_WEIGHT:
        raise InputError(f"the weights must add up to at most {MAX_TOTAL_WEIGHT:,}")
    return None if (values == 1).all() else values.astype(np.int64)
