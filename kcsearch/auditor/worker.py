"""The process in which the target runs, so that its crash or hang does not end the audit."""

import os
import pickle
import signal
import sys
import threading
import time
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy as np

from kcsearch.auditor import targets
from kcsearch.auditor.problem import Arrays
from kcsearch.errors import InputError


class Outcome(NamedTuple):
    """What one call returned, as float64 arrays of any shape, or why it did not."""

    centers: Any = None
    labels: Any = None
    cost: float | None = None
    predicted: Any = None
    changed: tuple[str, ...] = ()  # the inputs that it wrote to
    failure: str | None = None  # "crash", "hang" or "unsupported"
    message: str = ""
    died: bool = False  # a program that the worker runs did, and must start again


def serve(descriptor: int) -> None:
    connection = Connection(descriptor)
    threading.Thread(target=_end_with_parent, args=[os.getppid()], daemon=True).start()
    sys.path[:], pickled = connection.recv()
    try:
        target, names = targets.load(pickle.loads(pickled))
    except BaseException as error:  # a module may even call sys.exit
        connection.send(str(error) if isinstance(error, InputError) else _one_line(error))
        return
    connection.send(target)
    while True:
        code, arrays, numbers = connection.recv()
        connection.send(_call(code, arrays, names | numbers))


def _call(code: str, arrays: Arrays, names: dict[str, Any]) -> Outcome:
    given = {name: array for name, array in arrays._asdict().items() if array is not None}
    copies = {name: array.copy(order="K") for name, array in given.items()}
    names = names | copies | {"np": np}
    try:
        exec(code, names)
        return Outcome(
            np.array(names["centers"], dtype=float),
            np.array(names["labels"], dtype=float),
            None if names["cost"] is None else np.asarray(names["cost"], dtype=float).item(),
            np.array(names["predicted"], dtype=float) if "predicted" in names else None,
            tuple(name for name, array in given.items() if not np.array_equal(array, copies[name])),
        )
    except (Exception, SystemExit) as error:
        failure = "unsupported" if isinstance(error, NotImplementedError) else "crash"
        return Outcome(failure=failure, message=_one_line(error), died=isinstance(error, ChildProcessError))


def _one_line(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())[:300]


def _end_with_parent(parent: int) -> None:
    """A hung target must not outlive an audit that was killed."""
    while os.getppid() == parent:
        time.sleep(1)
    os.killpg(0, signal.SIGKILL)  # the runner gave this process a group of its own
