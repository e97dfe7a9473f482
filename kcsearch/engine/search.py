"""`search`, from its arguments to its summary."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, closing, suppress
from importlib import import_module
from platform import python_version
from typing import Any, Literal

from numba.core import event

from kcsearch import __version__
from kcsearch.case import Case
from kcsearch.engine.archive import Archive
from kcsearch.engine.atlas import cells_of
from kcsearch.engine.clock import COMPILING, Clock
from kcsearch.engine.driver import Driver, Progress, Quiet, Watcher
from kcsearch.engine.executors import Executor, InProcess, open_executor
from kcsearch.engine.memory import Memory
from kcsearch.engine.own_data.opening import Opening, open_search
from kcsearch.engine.question import Question
from kcsearch.engine.settings import Settings, gather
from kcsearch.engine.spec import Spec, make_spec
from kcsearch.engine.starts import Source, Sources, Start, prove_starts, shape_of
from kcsearch.engine.summary import Interrupted, Summary, summarize
from kcsearch.engine.task import get_ready
from kcsearch.errors import InputError, RunError
from kcsearch.measures.hypothesis import Where
from kcsearch.points import Columns, PointsLike
from kcsearch.space.aiming import campaign
from kcsearch.space.families import AnyTransform
from kcsearch.space.geometries import Geometry
from kcsearch.store.journal import Journal
from kcsearch.store.location import Location
from kcsearch.store.queries import list_cases
from kcsearch.store.searches import status

# Ray takes seconds to start. Until it has a violation to show, a new search spends up to this long in the driver's
# process, where the kernels are loaded already.
HEAD_START_SECONDS = 2.0

Sizes = int | str | tuple[int, int] | Collection[int]


def search(
    *,
    n: Sizes | None = None,
    d: Sizes | None = None,
    k: Sizes | None = None,
    objective: str | Callable[[Case], float] | object | None = None,
    where: Where = None,
    geometry: str | Geometry | Sequence[str | Geometry] | None = None,
    transform: AnyTransform | Sequence[AnyTransform] | None = None,
    extra_dimensions: int | None = None,
    start: Source | Sequence[Source] | None = None,
    data: PointsLike | None = None,
    columns: Columns = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    skip_footer: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    fixed: Mapping[str, float] | None = None,
    sampler: Literal["tpe", "random"] | None = None,
    seed: int | None = None,
    trials: int | None = None,
    timeout: float | None = None,
    name: str | None = None,
    db: Location = None,
    workers: int | None = None,
    address: str | None = None,
    spec_file: str | os.PathLike[str] | None = None,
    watcher: Watcher | None = None,
) -> Summary:
    """Find, prove and store counterexamples. The same call resumes.

    An argument that is None has its value from `spec_file`, or else its default.

    Parameters
    ----------
    n, d, k
        The points, dimensions and clusters: a number, a range such as "8:40" or ``(8, 40)``, or a list of just the
        values to search. The defaults are "8:40", 2 and "2:3", or the shapes of the cases in `start`.
    objective
        What to maximize: "moved" (the default), "strength", "hardness", "gamma", "gap" or "spacing". Or your own
        function of a proven violation, or an object with such a method `score`.
    where
        Hypotheses that each stored case must meet: texts such as "alpha>=0.25", or objects with a method `holds`.
    geometry, transform
        The families to draw from, by name or as your own objects. The default is all of ours.
    extra_dimensions
        How many more dimensions the points may use after than before. The default is 0.
    start
        Cases to go on from, as ``--from``: a case, its id in `db`, a database or a JSON Lines file, or a list of those.
    data
        Your own points. They stay the side `before`, and only transforms are searched.
    columns, header, skip_rows, skip_footer, separator, decimal
        How to read `data`: see `read_points`.
    fixed
        Parameters of the geometries that the sampler is not to choose.
    sampler
        What chooses the trials: Optuna's "tpe" (the default), or "random".
    seed
        The same seed and trials give the same cases, on any number of workers. The default is 0.
    trials
        Stop when the search has so many in all.
    timeout
        Stop when this call has searched for so many seconds. With neither this nor `trials`, it is 20.
    name
        The search to start or resume. The default follows from the arguments above `trials`.
    db
        A file or a PostgreSQL URL, made if need be. The default is $KCSEARCH_DB, or else kcsearch.db.
    workers
        Ray workers; 0 runs in this process. The default is one for each core.
    address
        A Ray cluster to run on.
    spec_file
        A TOML file whose keys are the names of the command's flags.
    watcher
        An object whose methods `note(message)` and `update(progress)` are told how the search is going.

    Returns
    -------
    Summary
        The totals, and in `best` the id of the best case.

    Raises
    ------
    InputError
        If an argument is wrong, or if the search of this name was started with others or with other definitions.
    KeyboardInterrupt
        After Ctrl-C or SIGTERM. All trials that had ended are stored, and the exception has a `summary`.

    Examples
    --------
    >>> import kcsearch
    >>> summary = kcsearch.search(n=12, d=2, k=2, trials=4, workers=0)
    >>> kcsearch.get_case(summary.best).moved
    6
    """
    given = dict(locals())
    for key in ("db", "spec_file", "watcher"):
        del given[key]
    settings, fields = gather(spec_file, given)
    pool = open_executor(settings.workers, settings.address)  # checks its arguments, and starts nothing yet
    watcher = watcher or Quiet()
    clock = Clock(watcher.note)
    sources = Sources(fields.pop("start", None), db)
    with event.install_listener(COMPILING, clock):
        spec, starts = _spec_and_starts(fields, sources, watcher)
    name = settings.name or f"{spec.objective}-{spec.digest(*sources.names())}"
    journal = Journal(db, name, spec.stored(), _versions(), spec.load_objective().sort)
    with closing(journal), event.install_listener(COMPILING, clock):
        opening = _open_data(spec, settings, watcher)
        driver = _driver(journal, spec, starts, opening, settings, watcher, clock)
        interrupted = _run(driver, settings, pool)
        summary = summarize(db, name, spec, starts, opening.gap if opening else None)
    if interrupted:
        raise Interrupted(summary)
    if summary.errors == summary.trials > 0:
        raise RunError(f"all {summary.trials:,} trials of {name} raised: {driver.error or 'see the view `trials`'}")
    return summary


def _spec_and_starts(fields: dict[str, Any], sources: Sources, watcher: Watcher) -> tuple[Spec, list[Start]]:
    if not sources:
        return make_spec(**fields), []
    if "data" in fields:
        raise InputError("a search of your own data cannot start from other cases")
    shapeless = {key: value for key, value in fields.items() if key in ("objective", "where", "extra_dimensions")}
    best = sources.best(Question(make_spec(**shapeless)))
    spec = make_spec(**{**shape_of(best), **fields})
    watcher.note(f"Proving again the best given case of each shape, {len(best):,} in all.")
    return spec, prove_starts(best, spec, lambda: watcher.update(Progress()))


def _open_data(spec: Spec, settings: Settings, watcher: Watcher) -> Opening | None:
    if spec.data is None:
        return None
    get_ready()
    campaign.warm_up()
    return open_search(spec, settings.timeout, watcher.note)


def _driver(
    journal: Journal,
    spec: Spec,
    starts: list[Start],
    opening: Opening | None,
    settings: Settings,
    watcher: Watcher,
    clock: Clock,
) -> Driver:
    """A driver that knows what earlier runs of the search have done."""
    journal.adopt([start.case for start in starts if start.is_result])
    journal.adopt([opening.case] if opening and opening.case else [])
    progress = Progress() if journal.is_new and not starts and not opening else _stored_progress(journal)
    if progress.trials:
        watcher.note(f"Resuming {journal.search_name} after {progress.trials:,} trials.")
    else:
        watcher.note(f"Starting {journal.search_name}.")
    if journal.changed_versions:
        watcher.note(f"It began with other software, so it may not repeat exactly: {journal.changed_versions}")
    archive = Archive(len(cells_of(spec)))
    for start in starts:
        archive.offer(start.cell, start.core, start.value)
    memory = Memory(archive, optimum=opening.optimum if opening else None)
    driver = Driver(journal, spec, memory, settings.trials, settings.timeout, progress, watcher, clock)
    if opening:
        driver.is_settled = not opening.needs_trials
        clock.add(opening.seconds)
    return driver


def _stored_progress(journal: Journal) -> Progress:
    (totals,) = status(journal.db, search=journal.search_name)
    progress = Progress(**{key: totals[key] for key in ("trials", "errors", "candidates", "violations", "seconds")})
    for case in list_cases(journal.db, search=journal.search_name, verdict="violation", limit=1):
        progress.best = case["moved"], case["strength"]
    return progress


def _run(driver: Driver, settings: Settings, pool: AbstractContextManager[Executor]) -> bool:
    """Drive the search to its end, store the state that it ends in, and return whether it was interrupted."""
    try:
        with driver.interrupts.handled():
            _drive(driver, settings, pool)
        interrupted = driver.interrupted
    except KeyboardInterrupt:
        interrupted = True
    except Exception as error:
        driver.journal.on_outage = lambda cause, first: False
        with suppress(RunError):  # the database may be what failed
            driver.journal.beat("failed", driver.seconds, settings.trials)
        if isinstance(error, InputError | RunError):
            raise
        raise RunError(f"the search failed: {type(error).__name__}: {error}") from error
    failed = driver.error is not None and driver.progress.errors == driver.progress.trials
    state = "interrupted" if interrupted else "failed" if failed else "finished"
    driver.journal.beat(state, driver.seconds, settings.trials)
    return interrupted


def _drive(driver: Driver, settings: Settings, pool: AbstractContextManager[Executor]) -> None:
    def is_unfinished() -> bool:
        return not (driver.plan.exhausted or driver.stopping)

    def has_had_head_start() -> bool:
        return driver.progress.violations > 0 or driver.seconds > HEAD_START_SECONDS

    if is_unfinished() and not settings.address:  # before any worker, since Numba's cache has no lock
        get_ready()
        if settings.workers != 0 and driver.plan.untouched:
            driver.drive(InProcess(), has_had_head_start)
    if is_unfinished():
        if settings.workers != 0:
            driver.watcher.note("Joining the Ray cluster." if settings.address else "Starting Ray.")
        with pool as executor:
            driver.drive(executor)


def _versions() -> dict[str, str]:
    libraries = {name: import_module(name).__version__ for name in ("numpy", "scipy", "numba", "optuna")}
    return {"kcsearch": __version__, "python": python_version(), **libraries}
