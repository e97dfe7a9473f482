"""The clock of a search, which counts only the time in which trials can run."""

import time
from collections.abc import Callable

from numba.core import event

COMPILING = "numba:compile"


class Clock(event.Listener):
    """As a listener to `COMPILING`, it stands still while this process compiles a kernel, and says so the first time.

    Most kernels are compiled before the first trial, but those of the rarer methods of proof only when they are needed.
    """

    def __init__(self, note: Callable[[str], None] = lambda message: None) -> None:
        self._note = note
        self._has_noted = False
        self._state: tuple[float, float | None] = 0.0, None  # the seconds spent, and since when it runs
        self._depth = 0  # one kernel compiles those that it calls
        self._was_running = False

    @property
    def seconds(self) -> float:
        """So far. Any thread may ask."""
        spent, since = self._state
        return spent if since is None else spent + time.monotonic() - since

    @property
    def is_running(self) -> bool:
        return self._state[1] is not None

    def start(self) -> None:
        if not self.is_running:
            self._state = self.seconds, time.monotonic()

    def stop(self) -> None:
        self._state = self.seconds, None

    def add(self, seconds: float) -> None:
        """Count time that was measured elsewhere."""
        spent, since = self._state
        self._state = spent + seconds, since

    def on_start(self, _: event.Event) -> None:
        if not self._has_noted:
            self._has_noted = True
            self._note("Compiling the kernels. This takes up to a minute, and later runs skip it.")
        if self._depth == 0:
            self._was_running = self.is_running
            self.stop()
        self._depth += 1

    def on_end(self, _: event.Event) -> None:
        self._depth -= 1
        if self._depth == 0 and self._was_running:
            self.start()
