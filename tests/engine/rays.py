"""What the tests on real Ray processes share."""

import time

import psutil

PATIENCE = 120  # seconds; reached only by a test that fails


def eventually(condition, patience=PATIENCE):
    end = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.1)


def results(executor, count):
    return dict(executor.next_done(PATIENCE) for _ in range(count))


def descendants(pid=None):
    return set(psutil.Process(pid).children(recursive=True))


def running(processes):
    """Those that have not ended. In a container, nobody may be there to collect an orphan's exit status."""
    alive = {p for p in psutil.process_iter(["status"]) if p.info["status"] != psutil.STATUS_ZOMBIE}
    return alive & processes
