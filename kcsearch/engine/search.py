"""`search`, from its arguments to its summary."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, suppress
from dataclasses import dataclass, fields
from importlib.metadata import version
from platform import python_version
from typing import Any, Literal

from kcsearch import __version__
from kcsearch.engine.driver import Driver, Quiet, Tally, Watcher
from kcsearch.engine.executors import Executor, InProcess, open_executor
from kcsearch.engine.settings import Settings, settle
from kcsearch.engine.task import get_ready
from kcsearch.errors import InputError, RunError
from kcsearch.store.journal import Journal
from kcsearch.store.location import Location
from kcsearch.store.queries import list_cases
from kcsearch.store.searches import status

# Ray takes seconds to start. Until it has a violation to show, a new search spends up to this long in the driver's
# process, where the kernels are loaded already.
HEAD_START_SECONDS = 2.0


@dataclass(frozen=True)
class Summary:
    """The totals of a search, earlier runs of it included."""

    name: str
    answer: Literal["violation", "immune", "undecided"] | None  # for the user's own data
    best: str | None  # the id of the best case by the objective, or of the proof of immunity
    errors: int
    trials: int
    candidates: int
    violations: int
    consistent: int
    unproven: int
    seconds: float


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM stopped a search. All that it finished is stored."""

    def __init__(self, summary: Summary) -> None:
        self.summary = summary


def search(
    *,
    db: Location = None,
    name: str | None = None,
    trials: int | None = None,
    timeout: float | None = None,
    workers: int | None = None,
    address: str | None = None,
    spec_file: str | os.PathLike[str] | None = None,
    watcher: Watcher | None = None,
    **spec_fields: Any,
) -> Summary:
    """Find, prove and store cases, until the search has `trials` in all or this run has taken `timeout` seconds.

    `spec_fields` are those of `make_spec`: n, d, k, objective, data, seed and so on. Arguments override `spec_file`.
    """
    given = {"name": name, "trials": trials, "timeout": timeout, "workers": workers, "address": address}
    settings, spec = settle(spec_file, given | spec_fields)
    name, watcher, on_data = str(settings.name), watcher or Quiet(), spec.data is not None
    pool = open_executor(settings.workers, settings.address)  # checks its arguments, and starts nothing yet
    with closing(Journal(db, name, spec.model_dump(mode="json"), _versions())) as journal:
        before = _summary(db, name, on_data)
        tally = Tally(before.trials, before.errors, before.candidates, before.violations, before.seconds)
        for case in list_cases(db, search=name, verdict="violation", limit=1):
            tally.best = case["moved"], case["strength"]
        watcher.note(f"Resuming {name} after {tally.trials:,} trials." if tally.trials else f"Starting {name}.")
        if journal.changed_versions:
            watcher.note(f"It began with other software, so it may not repeat exactly: {journal.changed_versions}")
        driver = Driver(journal, spec, settings.trials, settings.timeout, tally, watcher)
        driver.immune = before.answer == "immune"
        try:
            with driver.interrupts.handled():
                _run(driver, settings, pool)
            interrupted = driver.interrupted
        except KeyboardInterrupt:
            interrupted = True
        except Exception as error:
            journal.on_outage = lambda cause, first: False
            with suppress(RunError):  # the database may be what failed
                journal.beat("failed", driver.seconds, settings.trials)
            if isinstance(error, InputError | RunError):
                raise
            raise RunError(f"the search failed: {type(error).__name__}: {error}") from error
        failed = driver.error is not None and tally.errors == tally.trials
        state = "interrupted" if interrupted else "failed" if failed else "finished"
        journal.beat(state, driver.seconds, settings.trials)
        summary = _summary(db, name, on_data)
    if interrupted:
        raise Interrupted(summary)
    if summary.errors == summary.trials > 0:
        raise RunError(f"all {summary.trials:,} trials of {name} raised: {driver.error or 'see the view `trials`'}")
    return summary


def _run(driver: Driver, settings: Settings, pool: AbstractContextManager[Executor]) -> None:
    def unfinished() -> bool:
        return not (driver.plan.exhausted or driver.stopping)

    if unfinished() and not settings.address:  # before any worker, since Numba's cache has no lock
        _load_kernels(driver.watcher.note)
        if settings.workers != 0 and driver.plan.fresh:
            driver.drive(InProcess(), lambda: driver.tally.violations > 0 or driver.seconds > HEAD_START_SECONDS)
    if unfinished():
        if settings.workers != 0:
            driver.watcher.note("Joining the Ray cluster." if settings.address else "Starting Ray.")
        with pool as executor:
            driver.drive(executor)


def _load_kernels(note: Callable[[str], None]) -> None:
    from numba.core import event

    class Announcer(event.Listener):
        told = False

        def on_start(self, _: event.Event) -> None:
            if not self.told:
                self.told = True
                note("Compiling the kernels. This takes up to a minute, and later runs skip it.")

        def on_end(self, _: event.Event) -> None: ...

    with event.install_listener("numba:compile", Announcer()):
        get_ready()


def _summary(db: Location, name: str, on_data: bool) -> Summary:
    (row,) = status(db, search=name)
    row["answer"] = None
    if on_data:
        row["answer"] = "violation" if row["violations"] else "undecided"
        for proof in list_cases(db, search=name, verdict="consistent", immune=True, limit=1):
            row |= {"answer": "immune", "best": proof["id"]}
    return Summary(**{field.name: row[field.name] for field in fields(Summary)})


def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "numba", "optuna")}
    return {"kcsearch": __version__, "python": python_version(), **libraries}
