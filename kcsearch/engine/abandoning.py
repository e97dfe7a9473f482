"""Leaving a trial in the middle, as Ctrl-C would, when the search has to stop.

One trial can take many seconds, in a refinement, a proof or a user's own code. None of those knows of the search, so a
second thread watches for the stop, and raises an exception in the first. It takes effect once a running kernel returns.
"""

import ctypes
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from numba.core.compiler_lock import global_compiler_lock

POLL_SECONDS = 0.25


class _Abandoned(BaseException):
    """Not an Exception, which would count as the failure of a trial."""


@contextmanager
def abandoned_if(stopping: Callable[[], bool]) -> Iterator[None]:
    """Run a block, but leave it quietly, at whatever line, soon after `stopping()` holds.

    `stopping` is called in another thread, and only while the block runs.
    """
    runner = ctypes.c_ulong(threading.get_ident())
    over = threading.Event()

    def watch() -> None:
        while not over.wait(POLL_SECONDS):
            if stopping():
                with global_compiler_lock:  # inside Numba's compiler, the exception would be printed and then lost
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(runner, ctypes.py_object(_Abandoned))
                return

    watcher = threading.Thread(target=watch, name="kcsearch-stop", daemon=True)
    with suppress(_Abandoned):
        try:
            watcher.start()
            yield
        finally:
            over.set()
            watcher.join()  # so that the exception cannot arrive after the block
