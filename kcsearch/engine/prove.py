"""`prove`: another try, with a larger budget, at the cases that a search left unproven."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Unpack

from kcsearch.case import Case
from kcsearch.engine.executors import Executor, open_executor
from kcsearch.engine.interrupts import Interrupts
from kcsearch.errors import InputError
from kcsearch.store.filters import Filters
from kcsearch.store.location import Location
from kcsearch.store.queries import get_case, list_cases
from kcsearch.store.writing import store_cases

WAKE_SECONDS = 1.0  # to show progress, and to take up nodes that have joined


@dataclass(frozen=True)
class Proved:
    """What became of the cases that were tried."""

    tried: int
    violations: int
    consistent: int
    ties: int
    invalid: int  # the true optimum before was not the Γ that the transform had been built for
    unproven: int


def prove(
    db: Location = None,
    *,
    timeout: float = 60,
    limit: int | None = None,
    sort: str = "best",
    workers: int | None = None,
    address: str | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
    **filters: Unpack[Filters],
) -> Proved:
    """Spend up to `timeout` seconds on each stored `unproven` case, and store each verdict as soon as it is proven."""
    if not timeout > 0:
        raise InputError(f"the timeout must be above 0 seconds, not {timeout}")
    if filters.get("verdict") not in (None, (), "unproven", ("unproven",), ["unproven"]):
        raise InputError("prove retries only unproven cases; `kcsearch verify` checks the others again")
    pool = open_executor(workers, address)
    filters["verdict"] = "unproven"
    ids = [row["id"] for row in list_cases(db, sort=sort, limit=limit, distinct=False, **filters)]
    verdicts: Counter[str] = Counter()
    if ids:
        with Interrupts().handled(), pool as executor:
            for case in _retry_all(executor, (get_case(id, db) for id in ids), timeout):
                if case:
                    store_cases([case], db)
                    verdicts[case.verdict] += 1
                progress(verdicts.total(), len(ids))
    return Proved(len(ids), *(verdicts[v] for v in ("violation", "consistent", "tie", "invalid", "unproven")))


def _retry_all(executor: Executor, cases: Iterator[Case], timeout: float) -> Iterator[Case | None]:
    """Each case as it is judged, and None now and then in between."""
    flying = 0
    while True:
        while flying < executor.capacity and (case := next(cases, None)):
            executor.submit(None, _retry, case, timeout)
            flying += 1
        if not flying:
            return
        done = executor.next_done(WAKE_SECONDS)
        flying -= done is not None
        yield done[1] if done else None


def _retry(case: Case, timeout: float) -> Case:
    from kcsearch.measures.statistics import measured
    from kcsearch.proof.verdict import decide  # only workers need Numba

    hints: dict[str, Any] = {"hint": case.labels_before, "hint_after": case.labels_after}
    fresh = decide(case.before, case.after, case.k, scale=case.scale, work=None, timeout=timeout, **hints)
    return replace(measured(fresh), geometry=case.geometry, transform=case.transform)
