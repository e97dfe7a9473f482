"""The driver: it keeps the workers busy, and it alone writes to the database."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Any, Protocol

from kcsearch.engine.executors import Executor, InProcess
from kcsearch.engine.interrupts import Interrupts
from kcsearch.engine.plan import Plan
from kcsearch.engine.spec import Spec
from kcsearch.engine.task import StopFlag, get_ready, run_task
from kcsearch.store.journal import BatchRows, Journal

WAKE_SECONDS = 0.5  # the longest wait for a result before the driver looks at the clock and the signals
BEAT_SECONDS = 2.0  # between the signs of life that `status` shows
GRACE_SECONDS = 30.0  # after a stop, for the running trials; a task that has no worker would never end
HOPELESS_TRIALS = 100  # if so many have run and every one has raised, so will the rest


@dataclass
class Tally:
    """The totals of a search so far, earlier runs included."""

    trials: int = 0
    errors: int = 0
    candidates: int = 0
    violations: int = 0
    seconds: float = 0.0
    waiting: bool = False  # for the first worker to be ready
    best: tuple[int, float] | tuple[()] = ()  # moved and strength of the best violation


class Watcher(Protocol):
    """Told how a search is going."""

    def note(self, message: str) -> None: ...

    def update(self, tally: Tally) -> None:
        """Called after each batch, and often in between."""


class Quiet:
    def note(self, message: str) -> None: ...

    def update(self, tally: Tally) -> None: ...


@dataclass
class Driver:
    journal: Journal
    spec: Spec
    budget: int | None  # trials, for the whole search
    timeout: float | None  # seconds, for this run
    tally: Tally
    watcher: Watcher
    task: Callable[..., BatchRows] = run_task

    def __post_init__(self) -> None:
        self.plan = Plan(self.budget, self.journal.batches())
        self.interrupts = Interrupts()
        self.immune = False
        self.error: str | None = None
        self._spent = 0.0
        self._since: float | None = None  # the clock stands still while workers start
        self._beat_at = 0.0
        self._told_stop = False
        self.journal.on_outage = self._outage

    @property
    def seconds(self) -> float:
        return self._spent + (0 if self._since is None else time.monotonic() - self._since)

    @property
    def interrupted(self) -> bool:
        return self.interrupts.received_at is not None

    @property
    def stopping(self) -> bool:
        hopeless = self.tally.errors == self.tally.trials >= HOPELESS_TRIALS and self.error is not None
        return self.interrupted or self.immune or hopeless or self.seconds >= (self.timeout or inf)

    def drive(self, executor: Executor, enough: Callable[[], bool] = lambda: False) -> None:
        """Run batches until the budget is spent, the search has to stop, or `enough()` holds between two batches."""
        flag = None if isinstance(executor, InProcess) else StopFlag()
        hooks = (flag,) if flag else (self._tick, self._accept)
        executor.submit(None, get_ready)  # its result starts the clock
        flying, give_up_at, self.tally.waiting = 1, inf, flag is not None
        try:
            with self.interrupts.deferred():
                while True:
                    if not self._tick():
                        while flying < executor.capacity and not enough() and (batch := self.plan.take()):
                            executor.submit(batch[0], self.task, self.spec, self.journal.search_id, *batch, *hooks)
                            flying += 1
                    elif flag and give_up_at == inf:
                        flag.set()
                        give_up_at = time.monotonic() + (0 if self._since is None else GRACE_SECONDS)
                    if not flying or time.monotonic() >= give_up_at:
                        return
                    flying -= self._collect(executor)
        finally:
            self._spent, self._since = self.seconds, None

    def _collect(self, executor: Executor) -> bool:
        left = (self.timeout or inf) - self.seconds
        if done := executor.next_done(left if 0 < left < WAKE_SECONDS else WAKE_SECONDS):
            self._since, self.tally.waiting = self._since or time.monotonic(), False
            if done[1] is not None and done[1].columns["trials"]:
                self._accept(done[1])
        return done is not None

    def _accept(self, rows: BatchRows) -> None:
        batch = rows.columns
        for case in self.journal.write(rows, self.seconds):
            self._count_case(case)
        share = self.plan.record(batch["number"], batch["trials"], batch["lessons"]) / batch["trials"]
        for name in ("trials", "errors", "candidates"):  # a rerun's share is an estimate; the summary is exact
            setattr(self.tally, name, getattr(self.tally, name) + round(share * batch[name]))
        if rows.error and not self.error:
            self.watcher.note(f"A trial raised, and the search goes on: {rows.error}")
        self.error = rows.error or self.error

    def _count_case(self, case: dict[str, Any]) -> None:
        if case["violation"] and not self.tally.violations:
            self.watcher.note(
                "First violation: {id}, n={n} d={d} k={k}, {moved} moved, strength {strength:.3g}".format_map(case)
            )
        if case["violation"]:
            self.tally.violations += 1
            self.tally.best = max(self.tally.best, (case["moved"], case["strength"]))
        self.immune |= self.spec.data is not None and case["verdict"] == "consistent" and bool(case["immune"])

    def _tick(self) -> bool:
        """Give signs of life, and say whether to stop."""
        if time.monotonic() >= self._beat_at:
            self._beat_at = time.monotonic() + BEAT_SECONDS
            self.journal.beat("running", self.seconds, self.budget)
        if self.interrupted and not self._told_stop:
            self._told_stop = True
            self.watcher.note("Stopping after the running trials. Interrupt again to abandon them.")
        self.tally.seconds = self.journal.earlier_seconds + self.seconds
        self.watcher.update(self.tally)
        return self.stopping

    def _outage(self, cause: str, first: bool) -> bool:
        if first:
            self.watcher.note(f"Waiting for the database: {cause}")
        return not self.interrupted
