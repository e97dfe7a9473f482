"""Ctrl-C and SIGTERM, turned into a request to stop at a safe moment."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

REPEAT_SECONDS = 1.0  # `timeout` and some shells deliver one signal twice, to the process and to its group


@contextmanager
def _handled_by(handler: Callable[[int, Any], None]) -> Iterator[None]:
    """Sends Ctrl-C and SIGTERM to a handler. Only the main thread gets signals, so elsewhere this does nothing."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                previous = signal.signal(number, handler)
                stack.callback(signal.signal, number, previous or signal.SIG_DFL)
        yield


@contextmanager
def signals_held() -> Iterator[None]:
    """Ctrl-C and SIGTERM take effect at the end. A signal mask would not do, since child processes inherit it."""
    held: list[int] = []
    try:
        with _handled_by(lambda number, _: held.append(number)):
            yield
    finally:
        if held:
            signal.raise_signal(held[0])


class Interrupts:
    """The state of a run that can be asked to stop. `received_at` is when the first signal came, if one has."""

    def __init__(self) -> None:
        self.received_at: float | None = None
        self._deferring = False

    def handled(self) -> AbstractContextManager[None]:
        """Both signals raise KeyboardInterrupt."""
        return _handled_by(self._receive)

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
