"""The driver: it keeps the workers busy, and it alone writes to the database."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf
from typing import Protocol

from kcsearch.case import Case
from kcsearch.engine.clock import Clock
from kcsearch.engine.executors import Executor, InProcess
from kcsearch.engine.interrupts import Interrupts
from kcsearch.engine.memory import Lessons, Memory
from kcsearch.engine.plan import Plan
from kcsearch.engine.spec import Spec
from kcsearch.engine.task import StopFlag, get_ready, run_task
from kcsearch.store.journal import Journal
from kcsearch.trial import BatchResult

WAKE_SECONDS = 0.25  # the longest wait for a result before the driver looks at the clock and the signals
BEAT_SECONDS = 2.0  # between the signs of life that `status` shows
GRACE_SECONDS = 2.0  # after a stop, the longest wait for the next result; a task that has no worker would never end
HOPELESS_TRIALS = 100  # if so many have run and every one has raised, so will the rest


@dataclass
class Progress:
    """The totals of a search so far, earlier runs included."""

    trials: int = 0
    errors: int = 0
    candidates: int = 0
    violations: int = 0
    seconds: float = 0.0
    waiting: bool = False  # for the first worker to be ready
    best: tuple[int, float] | None = None  # moved and strength of the best violation


class Watcher(Protocol):
    """Told how a search is going."""

    def note(self, message: str) -> None:
        """Called with a sentence of news."""

    def update(self, progress: Progress) -> None:
        """Called after each batch, and often in between. During a long trial, that is from another thread."""


class Quiet:
    """A watcher that shows nothing."""

    def note(self, message: str) -> None: ...

    def update(self, progress: Progress) -> None: ...


@dataclass
class Driver:
    """One run of a search."""

    journal: Journal
    spec: Spec
    memory: Memory  # of the first batch
    budget: int | None  # trials, for the whole search
    timeout: float | None  # seconds, for this run
    progress: Progress = field(default_factory=Progress)
    watcher: Watcher = field(default_factory=Quiet)
    clock: Clock = field(default_factory=Clock)  # of this run; it stands still while workers start
    task: Callable[..., BatchResult] = run_task

    def __post_init__(self) -> None:
        self.plan = Plan(self.budget, self.memory)
        for number, trials, lessons in self.journal.batches():
            if self.plan.exhausted:
                break
            self.plan.record(number, trials, Lessons.from_json(lessons))
        self.interrupts = Interrupts()
        self.is_settled = False  # no trial can succeed on the user's data: it is immune, tied or unproven
        self.error: str | None = None  # of the last trial that raised
        self._beat_at = 0.0
        self.journal.on_outage = self._outage

    @property
    def seconds(self) -> float:
        """Of this run."""
        return self.clock.seconds

    @property
    def interrupted(self) -> bool:
        return self.interrupts.received_at is not None

    @property
    def stopping(self) -> bool:
        is_hopeless = self.progress.errors == self.progress.trials >= HOPELESS_TRIALS and self.error is not None
        return self.interrupted or self.is_settled or is_hopeless or self.seconds >= (self.timeout or inf)

    def drive(self, executor: Executor, enough: Callable[[], bool] = lambda: False) -> None:
        """Run batches until the budget is spent, the search has to stop, or `enough()` holds between two batches."""
        flag = None if isinstance(executor, InProcess) else StopFlag()
        hooks = (flag,) if flag else (self._watch, self._accept)
        self.progress.waiting = flag is not None
        executor.submit(None, get_ready)  # its result starts the clock
        in_flight = 1
        try:
            with self.interrupts.deferred():
                while not self.stopping:
                    self._beat()
                    while in_flight < executor.capacity and not enough() and (assignment := self.plan.take()):
                        executor.submit(assignment.number, self.task, self.spec, assignment, *hooks)
                        in_flight += 1
                    self._watch()
                    if not in_flight:
                        return
                    left = (self.timeout or inf) - self.seconds
                    in_flight -= self._collect(executor, max(0, min(left, WAKE_SECONDS)))
                if flag and self.clock.is_running:
                    flag.set()
                    while in_flight and self._collect(executor, GRACE_SECONDS):
                        in_flight -= 1
        finally:
            self.clock.stop()

    def count_cases(self, cases: list[Case]) -> None:
        """Take note of cases that are news to the search."""
        for case in cases:
            if case.verdict != "violation":
                continue
            if not self.progress.violations:
                shape = f"n={case.n} d={case.d} k={case.k}"
                self.watcher.note(
                    f"First violation: {case.id}, {shape}, {case.moved} moved, strength {case.strength:.3g}"
                )
            self.progress.violations += 1
            self.progress.best = max(self.progress.best or (0, 0), (case.moved, case.strength))

    def _collect(self, executor: Executor, seconds: float) -> bool:
        """Store the result of one task, if one ends within so many seconds."""
        done = executor.next_done(seconds)
        if done is None:
            return False
        self.clock.start()
        self.progress.waiting = False
        number, result = done
        if number is not None:
            self._accept(result)
        return True

    def _accept(self, result: BatchResult) -> None:
        self._beat()
        if not result.trials:
            return
        news = self.journal.write(result, self.seconds)
        if result.lessons is not None:
            self.plan.record(result.number, len(result.trials), Lessons.from_json(result.lessons))
        errors = [trial.error for trial in news.trials if trial.error]
        self.progress.trials += len(news.trials)
        self.progress.errors += len(errors)
        self.progress.candidates += sum(trial.candidates for trial in news.trials)
        self.count_cases(news.cases)
        if errors and not self.error:
            self.watcher.note(f"A trial raised, and the search goes on: {errors[0]}")
        self.error = errors[-1] if errors else self.error

    def _watch(self) -> bool:
        """Show progress, and say whether to stop. It keeps out of the database, since any thread may call it."""
        self.progress.seconds = self.journal.earlier_seconds + self.seconds
        self.watcher.update(self.progress)
        return self.stopping

    def _beat(self) -> None:
        if time.monotonic() >= self._beat_at:
            self._beat_at = time.monotonic() + BEAT_SECONDS
            self.journal.beat("running", self.seconds, self.budget)

    def _outage(self, cause: str, first: bool) -> bool:
        if first:
            self.watcher.note(f"Waiting for the database: {cause}")
        return not self.interrupted
