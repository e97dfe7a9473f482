"""Storing cases. A write that is repeated, by the same process or by another, changes nothing."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from typing import Any

from sqlalchemy import Connection, Insert, literal, select
from sqlalchemy import case as when

from kcsearch.case import Case, json_value
from kcsearch.errors import InputError
from kcsearch.fields import COLUMNS
from kcsearch.store.database import Writer
from kcsearch.store.effort import Cell, Effort, effort_by_cell
from kcsearch.store.location import Location, locate
from kcsearch.store.statements import execute_many, insert, insert_many
from kcsearch.store.tables import bodies, cases, cells, repeats

CASES_PER_TRANSACTION = 200  # few enough that a running search hardly waits for the lock

Found = tuple[Case, int | None]  # a case, and the number of the trial that found it

_ATTRIBUTES = (*(field.name for field in COLUMNS), "n", "d", "similarity")  # the columns that a case has by name


def add_cases(cases: Case | Iterable[Case], db: Location = None, *, timeout: float | None = 60) -> int:
    """Prove cases again from their coordinates, and store them.

    Parameters
    ----------
    cases : Case or iterable of Case
        Such as the results of `check`.
    db : str or path, optional
        A file or a PostgreSQL URL, made if need be. The default is $KCSEARCH_DB, or else kcsearch.db.
    timeout : float or None
        Seconds for the proofs of each case. One that takes longer is stored as `unproven`, for `prove` to finish.

    Returns
    -------
    int
        How many were new, or replaced an `unproven` case.

    Raises
    ------
    InputError
        If a field of any case is false. Then none is stored.

    Examples
    --------
    >>> import kcsearch
    >>> case = kcsearch.check([0, 1, 10, 11], [0, 1, 20, 21], k=2)
    >>> kcsearch.add_cases([case], "mine.db")
    1
    """
    from kcsearch.checking.reprove import reprove  # it loads Numba, which a search's driver may never need
    from kcsearch.measures.spacing import spacing

    locate(db)  # so that a slip there fails before the proofs
    proven = []
    for claim in [cases] if isinstance(cases, Case) else cases:
        if not isinstance(claim, Case):
            raise InputError(f"add_cases takes cases, such as those of `check`, and not {type(claim).__name__}")
        case = reprove(claim, timeout=timeout)
        if case.verdict == "unproven" and claim.verdict != "unproven":
            logging.getLogger("kcsearch").warning("The proof of %s ran out of time; it is stored as unproven.", case.id)
        if case.spacing is None:
            case = replace(case, spacing=spacing(case.before, case.after))
        proven.append(case)
    return store_cases(proven, db)


def store_cases(cases: Iterable[Case], db: Location = None) -> int:
    """As `add_cases`, but on trust: only for cases that the caller has just proven."""
    found = ((case.warmed(), None) for case in cases)
    count = 0
    with closing(Writer(db)) as writer:
        while chunk := list(islice(found, CASES_PER_TRANSACTION)):
            count += len(writer.transact(partial(write_cases, found=chunk)))
    return count


def write_cases(
    connection: Connection, found: Sequence[Found], search_id: int | None = None, tried: Mapping[int, Cell] = {}
) -> list[Case]:
    """Store what one search found, or what came from none, and return the cases that are news to it.

    `tried` has the cell of each trial of the same batch, by its number, whose effort has just been added.
    """
    unique: dict[str, Found] = {}
    for case, trial in sorted(found, key=lambda entry: entry[0].verdict == "unproven"):  # the first proven one counts
        unique.setdefault(case.id, (case, trial))
    if not unique:
        return []
    effort = effort_by_cell(connection, [cells.c.n.in_({case.n for case, _ in found})])
    numbers: dict[Cell, list[int]] = defaultdict(list)
    for number, cell in tried.items():
        numbers[cell].append(number)
    rows = []
    for id in sorted(unique):  # in one order, so that two writers cannot deadlock
        case, trial = unique[id]
        cell = case.n, case.d, case.k
        later = sum(number > trial for number in numbers[cell]) if trial is not None else 0
        spent = effort.get(cell, Effort()).trials - later
        rows.append(_columns(case) | {"search_id": search_id, "trial": json_value(trial), "cell_trials": spent})

    into_cases, into_bodies = _upserts(connection.dialect.name)
    written = execute_many(connection, into_cases, rows).all()
    if written:
        texts = [{"serial": row.serial, "json": unique[row.id][0].json_text} for row in written]
        execute_many(connection, into_bodies, texts)
    new = {row.id for row in written if search_id in (None, row.search_id)}
    if search_id is not None and len(new) < len(unique):
        new.update(_record_repeats(connection, search_id, unique.keys() - new))
    return [case for id, (case, _) in unique.items() if id in new]


def _columns(case: Case) -> dict[str, Any]:
    columns = {name: json_value(getattr(case, name)) for name in _ATTRIBUTES}  # SQLite takes NumPy's integers for bytes
    return columns | {"violation": case.verdict == "violation"}


def _record_repeats(connection: Connection, search_id: int, ids: set[str]) -> Iterable[str]:
    """Note that this search also found cases that were stored without it, and return those not noted before."""
    others = select(literal(search_id), cases.c.id).where(
        cases.c.id.in_(ids), cases.c.search_id.is_distinct_from(search_id)
    )
    link = insert(connection.dialect.name, repeats).from_select(repeats.c, others).on_conflict_do_nothing()
    return connection.scalars(link.returning(repeats.c.case_id))


@cache
def _upserts(dialect: str) -> tuple[Insert, Insert]:
    """The statements that write the columns and the JSON. A proven case replaces an unproven one, never the reverse."""
    case = insert_many(dialect, cases, [*_ATTRIBUTES, "violation", "search_id", "trial", "cell_trials"])
    old = cases.c
    new = case.excluded
    was_unproven = old.verdict == "unproven"
    is_proven = new.verdict != "unproven"
    same_search = new.search_id == old.search_id
    # When a search finds one case twice, the earlier trial counts, whichever batch happened to end first.
    is_earlier = same_search & (new.trial < old.trial)
    replaces = (was_unproven & is_proven) | (is_earlier & (was_unproven | is_proven))
    values = {name: new[name] for name in (*_ATTRIBUTES, "violation") if name != "id"}
    values["trial"] = when((same_search, new.trial), else_=old.trial)
    case = case.on_conflict_do_update(index_elements=["id"], set_=values, where=replaces)

    body = insert_many(dialect, bodies, bodies.c.keys())
    body = body.on_conflict_do_update(index_elements=["serial"], set_={"json": body.excluded.json})
    return case.returning(old.serial, old.id, old.search_id), body
