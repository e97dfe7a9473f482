"""Tasks on Ray: each checks its worker's kcsearch, and is run again if the worker is lost."""

import hashlib
import os
import pickle
import socket
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

import ray
from ray.exceptions import RayError, RayTaskError

import kcsearch
from kcsearch.engine.ray_start import ONE_THREAD, embedded, joined
from kcsearch.errors import InputError, RunError

MAX_ATTEMPTS = 6  # a task that loses this many workers is killing them, by a crash or by using up their memory
TASKS_PER_CPU = 2  # one runs and one waits: no worker idles, and the waiting ones are the autoscaler's demand signal
CANCEL_TRIES = 10
CANCEL_SECONDS = 0.2
RECOUNT_SECONDS = 2.0  # counting CPUs is a call to the head node


@cache
def fingerprint() -> str:
    """The version and a digest of the source: results repeat only where the code is the same."""
    sources = sorted(Path(kcsearch.__file__).parent.rglob("*.py"))
    return f"{kcsearch.__version__}+{hashlib.sha256(b''.join(map(Path.read_bytes, sources))).hexdigest()[:8]}"


def _remote_runner(expected: str | None, environment: dict[str, str]) -> Any:
    # A nested function travels by value, so it runs on a worker that lacks kcsearch. The call stays pickled until the
    # environment is set and the check has passed.
    def kcsearch_task(call: bytes) -> bytes | str:
        os.environ.update(environment)
        try:
            from kcsearch.engine.ray_executor import fingerprint

            if expected and fingerprint() != expected:
                raise ImportError(f"it has {fingerprint()}")
            function, args = pickle.loads(call)
        except ImportError as error:
            return f"worker {socket.gethostname()} cannot run kcsearch {expected or ''} ({error})"
        return pickle.dumps(function(*args), pickle.HIGHEST_PROTOCOL)

    # Ray's own retries are off, since they never end when a task runs out of memory.
    options: dict[str, Any] = {"num_cpus": 1, "max_retries": 0, "enable_task_events": False}
    return ray.remote(**options)(kcsearch_task)


class Task(NamedTuple):
    key: Any
    call: bytes
    attempt: int = 1


class OnRay:
    """Results arrive by callback, because `ray.wait` costs time in proportion to the tasks in flight."""

    def __init__(self, runner: Any, fixed_capacity: int | None) -> None:
        self._runner = runner
        self._fixed_capacity = fixed_capacity
        self._cpus = 0
        self._recount_at = 0.0
        self._in_flight: dict[Future[Any], tuple[Task, Any]] = {}
        self._finished: SimpleQueue[Future[Any]] = SimpleQueue()

    @property
    def capacity(self) -> int:
        if not self._fixed_capacity and time.monotonic() >= self._recount_at:
            self._cpus = int(ray.cluster_resources().get("CPU", 0))
            self._recount_at = time.monotonic() + RECOUNT_SECONDS
        return self._fixed_capacity or TASKS_PER_CPU * max(self._cpus, 1)  # an empty cluster needs demand to grow

    def submit(self, key: Any, function: Callable[..., Any], *args: Any) -> None:
        self._start(Task(key, ray.cloudpickle.dumps((function, args))))

    def next_done(self, timeout: float | None = None) -> tuple[Any, Any] | None:
        end = None if timeout is None else time.monotonic() + timeout
        while self._in_flight:
            try:
                future = self._finished.get(timeout=None if end is None else max(0.0, end - time.monotonic()))
            except Empty:
                break
            task, _ = self._in_flight.pop(future)
            try:
                result = future.result()
            except RayTaskError as error:
                raise error.cause from error
            except RayError as error:
                self._retry(task, error)
                continue
            if isinstance(result, str):
                raise RunError(f"{result}: install the same kcsearch on every node")
            return task.key, pickle.loads(result)
        return None

    def cancel(self) -> None:
        """Ray loses a cancellation that comes just as its task starts, so this asks again."""
        for _ in range(CANCEL_TRIES):
            for future, (_, reference) in self._in_flight.items():
                if not future.done():
                    ray.cancel(reference)
            wait(self._in_flight, CANCEL_SECONDS)

    def _start(self, task: Task) -> None:
        reference = self._runner.remote(task.call)
        future = reference.future()
        self._in_flight[future] = task, reference
        future.add_done_callback(self._finished.put)

    def _retry(self, task: Task, error: RayError) -> None:
        if task.attempt == MAX_ATTEMPTS:
            cause = str(error).strip().partition("\n")[0]
            raise RunError(f"a task lost its worker {MAX_ATTEMPTS} times: {cause}") from error
        self._start(task._replace(attempt=task.attempt + 1))


@contextmanager
def open_ray(workers: int | None, address: str | None) -> Iterator[OnRay]:
    """On a cluster, `workers` caps the tasks in flight. A Ray that the caller initialised is used and left running."""
    borrowed = ray.is_initialized()
    if not borrowed and not address:
        runner = _remote_runner(None, {"HOME": str(Path.home())})  # Numba's cache may be there
        with embedded(workers):
            yield OnRay(runner, TASKS_PER_CPU * int(ray.cluster_resources()["CPU"]))
        return
    if borrowed and address not in (None, "", "auto", ray.get_runtime_context().gcs_address):
        raise InputError(f"this process is already connected to another Ray than {address}")
    with nullcontext() if borrowed else joined(str(address)):
        executor = OnRay(_remote_runner(fingerprint(), ONE_THREAD), workers)
        try:
            yield executor
        finally:
            if borrowed:  # otherwise the end of the job does it
                executor.cancel()
