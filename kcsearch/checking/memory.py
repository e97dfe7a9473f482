"""A cap on the memory that a stranger's line may take in this process."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

MOST_BYTES = 4 << 30  # as the stand-alone checker allows itself

_lock = threading.RLock()  # the limit is the whole process's, so two threads must not restore it out of order


@contextmanager
def capped_memory() -> Iterator[None]:
    """Within the block, growing by more than `MOST_BYTES` raises `MemoryError`, on Linux.

    Only plain Python may run in the block, since compiled code does not survive a failed allocation.
    """
    if sys.platform != "linux":
        yield
        return
    process = psutil.Process()
    with _lock:
        soft, hard = process.rlimit(psutil.RLIMIT_AS)
        cap = process.memory_info().vms + MOST_BYTES
        if soft == psutil.RLIM_INFINITY or cap < soft:
            process.rlimit(psutil.RLIMIT_AS, (cap, hard))
        try:
            yield
        finally:
            process.rlimit(psutil.RLIMIT_AS, (soft, hard))
