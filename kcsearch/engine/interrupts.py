"""Ctrl-C and SIGTERM, turned into a request to stop at a safe moment."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

REPEAT_SECONDS = 1.0  # `timeout` and some shells deliver one signal twice, to the process and to its group


class Interrupts:
    def __init__(self) -> None:
        self.received_at: float | None = None
        self._deferring = False

    @contextmanager
    def handled(self) -> Iterator[None]:
        """Both signals raise KeyboardInterrupt. Only the main thread gets signals, so elsewhere this does nothing."""
        with ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                for number in (signal.SIGINT, signal.SIGTERM):
                    stack.callback(signal.signal, number, signal.signal(number, self._receive) or signal.SIG_DFL)
            yield

    @contextmanager
    def deferred(self) -> Iterator[None]:
        """The first signal is only noted, and it takes a second one to raise."""
        self._deferring = True
        try:
            yield
        finally:
            self._deferring = False

    def _receive(self, *_: Any) -> None:
        if self.received_at is None:
            self.received_at = time.monotonic()
            if not self._deferring:
                raise KeyboardInterrupt
        elif time.monotonic() > self.received_at + REPEAT_SECONDS:
            raise KeyboardInterrupt
