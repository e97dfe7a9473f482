"""Subproblems that other processes solve ahead of their turn.

A search takes its subproblems in one fixed order, however many workers there are. The workers only compute early what
the search is going to ask for, so they change how soon it ends and nothing else.
"""

from collections.abc import Callable, Hashable
from typing import Any, Protocol

WAIT_SECONDS = 0.1  # between looks at the clock while a result is awaited


class Executor(Protocol):
    """Runs pure functions, and runs them again if a worker is lost. The engine's executors are of this kind."""

    @property
    def capacity(self) -> int:
        """How many tasks to keep in flight."""

    def submit(self, key: Any, function: Callable[..., Any], *args: Any) -> None:
        """Start a task."""

    def next_done(self, timeout: float | None = None) -> tuple[Any, Any] | None:
        """The key and result of a finished task, or None after `timeout` seconds."""


class Workers:
    """An executor that several searches share, each result going to the search that asked for it."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._in_flight: dict[Hashable, Callable[[Any], None]] = {}

    @property
    def have_room(self) -> bool:
        """Whether another task would keep a worker from idling."""
        return len(self._in_flight) < self._executor.capacity

    def submit(self, receive: Callable[[Any], None], function: Callable[..., Any], *args: Any) -> None:
        """Start `function(*args)`. A later `collect` passes its result to `receive`."""
        key = object()
        self._in_flight[key] = receive
        self._executor.submit(key, function, *args)

    def collect(self, wait: bool) -> None:
        """Deliver all the results that have come. With `wait`, give the first a moment to come."""
        done = self._executor.next_done(WAIT_SECONDS if wait else 0)
        while done is not None:
            key, result = done
            self._in_flight.pop(key)(result)
            done = self._executor.next_done(0)
