"""The worker's side of a search: one batch, cut short on request, as rows that are ready to store."""

import time
import uuid
from collections.abc import Callable
from functools import cache

from kcsearch.case import Case
from kcsearch.engine.spec import Spec
from kcsearch.store.journal import BatchRows, batch_rows
from kcsearch.trial import Trial

POLL_SECONDS = 0.25  # between a worker's looks at the stop flag; each is a call to the head node
SAVE_SECONDS = 2.0


class StopFlag:
    """Set by the driver and seen by its workers, through the head node.

    Cancelling a task would lose its finished trials, and a deadline would trust the clocks of all the nodes.
    """

    def __init__(self) -> None:
        self._key = f"kcsearch-stop-{uuid.uuid4()}"
        self._look_at = 0.0

    def set(self) -> None:
        from ray.experimental.internal_kv import _internal_kv_put

        _internal_kv_put(self._key, b"")

    def __call__(self) -> bool:
        from ray.experimental.internal_kv import _internal_kv_exists

        if time.monotonic() < self._look_at:
            return False
        self._look_at = time.monotonic() + POLL_SECONDS
        return _internal_kv_exists(self._key)


class _Stopped(BaseException):
    """Not an Exception, which would count as the failure of a trial."""


@cache
def get_ready() -> None:
    """Load the kernels into this process, or compile them."""
    from kcsearch.engine.batch import warm_up

    warm_up()


def run_task(
    spec: Spec,
    search_id: int,
    number: int,
    count: int,
    memory: list,
    stopping: Callable[[], bool],
    save: Callable[[BatchRows], None] | None = None,
) -> BatchRows:
    """The first `count` trials of a batch, or as many as end before `stopping()`.

    In the driver's process, `save` stores the batch so far: every few seconds, and at its first violation.
    """
    if stopping():
        return batch_rows(search_id, number, [], [], None, 0.0)
    from kcsearch.engine.batch import run_batch

    get_ready()
    trials: list[Trial] = []
    unsaved: list[Case] = []
    start = saved_at = time.monotonic()
    violations = 0

    def rows(lessons: list | None) -> BatchRows:
        return batch_rows(search_id, number, trials, unsaved, lessons, time.monotonic() - start)

    def keep(trial: Trial, case: Case | None) -> None:
        nonlocal saved_at, violations
        stop = stopping()
        if not (stop and trial.error):  # Numba can turn a Ctrl-C into an error, which a rerun would not repeat
            unsaved.extend([case] if case else [])
            trials.append(trial)
        if len(trials) == count:
            return
        if stop:
            raise _Stopped
        violates = case is not None and case.verdict == "violation"
        violations += violates
        if save and ((violates and violations == 1) or time.monotonic() > saved_at + SAVE_SECONDS):
            save(rows(None))
            unsaved.clear()
            saved_at = time.monotonic()

    try:
        return rows(run_batch(spec, number, count, memory, on_trial=keep).lessons)
    except (_Stopped, KeyboardInterrupt):
        del trials[count - 1 :]  # without its lessons, the batch must not pass for complete
        return rows(None)
