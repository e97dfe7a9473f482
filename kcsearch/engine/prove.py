"""`prove`: another try, with a larger budget, at the cases that a search left unproven."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any, Unpack

from kcsearch.case import Case
from kcsearch.engine.executors import Executor, open_executor
from kcsearch.engine.interrupts import Interrupts
from kcsearch.errors import InputError
from kcsearch.store.filters import Filters
from kcsearch.store.location import Location
from kcsearch.store.queries import get_case, list_cases
from kcsearch.store.writing import store_cases

TASKS_PER_WORKER = 2  # in an executor's capacity
WAKE_SECONDS = 1.0  # to show progress, and to take up nodes that have joined


@dataclass(frozen=True)
class Proved:
    """What became of the cases that were tried.

    Attributes
    ----------
    tried : int
        The number of cases. The other fields add up to it.
    violations, consistent, ties : int
        Those that now have that verdict.
    invalid : int
        Those whose true optimum before was not the Γ that the transform had been built for.
    unproven : int
        Those that ran out of time again.
    """

    tried: int
    violations: int
    consistent: int
    ties: int
    invalid: int
    unproven: int


def prove(
    db: Location = None,
    *,
    timeout: float = 60,
    limit: int | None = None,
    sort: str = "best",
    workers: int | None = None,
    address: str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
    **filters: Unpack[Filters],
) -> Proved:
    """Try again to prove the stored `unproven` cases, and store each verdict as soon as it is proven.

    Each worker takes cases of its own. If there are fewer cases than workers, or a `checkpoint`, the cases go one after
    another, and all the workers share each proof.

    Parameters
    ----------
    db
        A path or an SQLAlchemy URL.
    timeout
        Seconds for each case.
    limit, sort
        Try at most so many, in this order.
    workers, address
        The number of Ray workers (one for each core by default; 0 runs in this process), or the cluster to run on.
    checkpoint
        A folder in which long proofs save their state. The same call goes on from there.
    progress
        Gets the number of cases done, and of all.
    **filters
        As for `list_cases`.

    Returns
    -------
    Proved

    Examples
    --------
    >>> import kcsearch
    >>> _ = kcsearch.add_cases([], "empty.db")
    >>> kcsearch.prove("empty.db", workers=0).tried
    0
    """
    if not timeout > 0:
        raise InputError(f"the timeout must be above 0 seconds, not {timeout}")
    if filters.get("verdict") not in (None, (), "unproven", ("unproven",), ["unproven"]):
        raise InputError("prove retries only unproven cases; `kcsearch verify` checks the others again")
    pool = open_executor(workers, address)
    filters["verdict"] = "unproven"
    ids = [row["id"] for row in list_cases(db, sort=sort, limit=limit, distinct=False, **filters)]
    verdicts: Counter[str] = Counter()

    def report(*_: object) -> None:
        progress(verdicts.total(), len(ids))

    if ids:
        from kcsearch.engine.solve import checkpoint_folder, solver_on  # Numba is slow to import

        checkpoints = checkpoint_folder(checkpoint)
        cases = (get_case(id, db) for id in ids)
        with Interrupts().handled(), pool as executor:
            if checkpoints or TASKS_PER_WORKER * len(ids) < executor.capacity:
                solver = partial(solver_on(executor, checkpoints), progress=report)
                decided: Iterator[Case] = (_retry(case, timeout, solver=solver) for case in cases)
            else:
                decided = _retry_side_by_side(executor, cases, timeout, report)
            for case in decided:
                store_cases([case], db)
                verdicts[case.verdict] += 1
                report()
    return Proved(len(ids), *(verdicts[v] for v in ("violation", "consistent", "tie", "invalid", "unproven")))


def _retry_side_by_side(
    executor: Executor, cases: Iterator[Case], timeout: float, report: Callable[[], None]
) -> Iterator[Case]:
    """Each case as soon as a worker has decided it."""
    in_flight = 0
    while True:
        for case in islice(cases, max(executor.capacity - in_flight, 0)):
            executor.submit(None, _retry, case, timeout)
            in_flight += 1
        if not in_flight:
            return
        done = executor.next_done(WAKE_SECONDS)
        if done is None:
            report()
        else:
            in_flight -= 1
            yield done[1]


def _retry(case: Case, timeout: float, **options: Any) -> Case:
    from kcsearch.measures.statistics import measured
    from kcsearch.proof.verdict import decide  # Numba is slow to import

    hints: dict[str, Any] = {"hint": case.labels_before, "hint_after": case.labels_after}
    fresh = decide(case.before, case.after, case.k, scale=case.scale, work=None, timeout=timeout, **hints, **options)
    return replace(measured(fresh), geometry=case.geometry, transform=case.transform)
