"""Where tasks run: in this process, on an embedded Ray, or on an existing cluster."""

import os
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Protocol

from kcsearch.errors import InputError

MAX_EMBEDDED_WORKERS = 1024  # each is a process of about 200 MB, so more than this on one machine is a typing slip


class Executor(Protocol):
    """Runs pure functions. A task may wait in a queue, and is run again if its worker is lost."""

    @property
    def capacity(self) -> int:
        """How many tasks to keep in flight now. It changes as nodes join and leave."""

    def submit(self, key: Any, function: Callable[..., Any], *args: Any) -> None: ...

    def next_done(self, timeout: float | None = None) -> tuple[Any, Any] | None:
        """The key and result of a finished task, or None after `timeout` seconds. Raises what the task raised."""


class InProcess:
    """Runs each task inside `next_done`, however long it takes."""

    capacity = 1

    def __init__(self) -> None:
        self._waiting: deque[tuple[Any, Callable[..., Any], tuple[Any, ...]]] = deque()

    def submit(self, key: Any, function: Callable[..., Any], *args: Any) -> None:
        self._waiting.append((key, function, args))

    def next_done(self, timeout: float | None = None) -> tuple[Any, Any] | None:
        if not self._waiting:
            return None
        key, function, args = self._waiting.popleft()
        return key, function(*args)


def open_executor(workers: int | None = None, address: str | None = None) -> AbstractContextManager[Executor]:
    """This process if `workers` is 0; else the cluster at `address`, of this Ray job, or that the caller has already
    joined; else an embedded Ray. Leaving the context abandons unfinished tasks.
    """
    if workers is not None and workers < 0:
        raise InputError(f"workers must be 0 or more, not {workers}")
    if workers == 0:
        if address:
            raise InputError("--workers 0 runs without Ray, so it cannot go with --address")
        return nullcontext(InProcess())
    if "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ:  # set by `ray job submit`
        address = address or "auto"
    if not address and (workers or 0) > MAX_EMBEDDED_WORKERS:
        raise InputError(f"workers must be at most {MAX_EMBEDDED_WORKERS} on one machine, not {workers}")
    from kcsearch.engine.ray_executor import open_ray  # Ray is slow to import

    return open_ray(workers, address)
