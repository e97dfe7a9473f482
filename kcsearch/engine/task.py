"""The worker's side of a search: one batch, cut short on request."""

import time
import uuid
from collections.abc import Callable
from functools import cache

from kcsearch.case import Case
from kcsearch.engine.abandoning import POLL_SECONDS, abandoned_if
from kcsearch.engine.batch import Batch, warm_up
from kcsearch.engine.own_data.batch import AimedBatch, is_aimed
from kcsearch.engine.plan import Assignment
from kcsearch.engine.spec import Spec
from kcsearch.kernels.threads import one_blas_thread
from kcsearch.trial import BatchResult, Trial

SAVE_SECONDS = 2.0


class StopFlag:
    """Set by the driver and seen by its workers, through the head node.

    Cancelling a task would lose its finished trials, and a deadline would trust the clocks of all the nodes.
    """

    def __init__(self) -> None:
        self._key = f"kcsearch-stop-{uuid.uuid4()}"
        self._is_set = False
        self._look_at = 0.0

    def set(self) -> None:
        from ray.experimental.internal_kv import _internal_kv_put

        _internal_kv_put(self._key, b"")

    def __call__(self) -> bool:
        from ray.experimental.internal_kv import _internal_kv_exists

        if not self._is_set and time.monotonic() >= self._look_at:  # each look is a call to the head node
            self._look_at = time.monotonic() + POLL_SECONDS
            self._is_set = _internal_kv_exists(self._key)
        return self._is_set


@cache
def get_ready() -> None:
    """Load the kernels into this process, or compile them."""
    warm_up()


@one_blas_thread()
def run_task(
    spec: Spec,
    assignment: Assignment,
    stopping: Callable[[], bool],
    save: Callable[[BatchResult], None] | None = None,
) -> BatchResult:
    """The trials of an assignment, or as many as end before `stopping()`, which another thread may call.

    In the driver's process, `save` stores the batch so far: every few seconds, and at its first violation.
    """
    run = _Run(spec, assignment, stopping)
    try:
        while not run.is_done and not stopping():
            get_ready()
            with abandoned_if(stopping):
                run.advance(pauses=save is not None)
            if save and not run.is_done:
                save(run.result())
    except KeyboardInterrupt:
        pass  # the driver has seen the signal too, and wants the trials that have ended
    return run.result()


class _Run:
    """The trials of a batch that have ended. A trial that is abandoned leaves no trace here."""

    def __init__(self, spec: Spec, assignment: Assignment, stopping: Callable[[], bool]) -> None:
        self._spec = spec
        self._assignment = assignment
        self._stopping = stopping
        self._batch: Batch | AimedBatch | None = None
        self._ended: list[tuple[Trial, Case | None]] = []
        self._reported = 0  # trials whose cases have been handed over
        self._has_violation = False
        self._seconds = 0.0

    @property
    def is_done(self) -> bool:
        return len(self._ended) == self._assignment.trials

    def advance(self, pauses: bool) -> None:
        """Run trials until the last. With `pauses`, stop also when it is time to save."""
        started = time.monotonic()
        earlier_seconds = self._seconds
        kind = AimedBatch if is_aimed(self._spec) else Batch
        self._batch = self._batch or kind(self._spec, self._assignment.number, self._assignment.memory)
        while not self.is_done and not self._stopping():
            trial, case = self._batch.run_trial()
            # Numba can turn the stop into an error, which a rerun would not repeat.
            if trial.error and self._stopping():
                return
            self._ended.append((trial, case and case.warmed()))
            self._seconds = earlier_seconds + time.monotonic() - started
            is_first_violation = case is not None and case.verdict == "violation" and not self._has_violation
            self._has_violation |= is_first_violation
            if pauses and (is_first_violation or time.monotonic() > started + SAVE_SECONDS):
                return

    def result(self) -> BatchResult:
        """All the trials so far, with the cases that no earlier result held."""
        cases = [case for _, case in self._ended[self._reported :] if case]
        self._reported = len(self._ended)
        # Later batches learn only from whole ones.
        lessons = self._batch.lessons().to_json() if self._batch and self.is_done else None
        return BatchResult(self._assignment.number, [trial for trial, _ in self._ended], cases, lessons, self._seconds)
