"""Storing cases. A write that is repeated, by the same process or by another, changes nothing."""

import json
from collections.abc import Iterable
from contextlib import closing
from functools import cache, partial
from importlib import import_module
from itertools import islice
from typing import Any

from sqlalchemy import Connection, Insert, Table, literal, select
from sqlalchemy import case as when

from kcsearch.case import Case
from kcsearch.store.database import Writer
from kcsearch.store.location import Location
from kcsearch.store.tables import bodies, cases, repeats

CASES_PER_TRANSACTION = 200  # few enough that a running search hardly waits for the lock
_PROVENANCE = ("search_id", "trial", "stored")
_MEASURES = [column for column in cases.c if column.name not in (*_PROVENANCE, "violation")]

CaseRow = tuple[dict[str, Any], str]  # the columns, and the whole case as JSON


def add_cases(cases: Iterable[Case], db: Location = None) -> int:
    """Store cases as they are, and count those that were new or that replaced an `unproven` one.

    Nothing is proven here: `import_cases` is for cases from elsewhere.
    """
    rows, count = map(case_row, cases), 0
    with closing(Writer(db)) as writer:
        while chunk := list(islice(rows, CASES_PER_TRANSACTION)):
            count += len(writer.transact(partial(write_cases, rows=chunk)))
    return count


def case_row(case: Case, search_id: int | None = None, trial: int | None = None) -> CaseRow:
    """All the work that needs no database, so that a worker can do it."""
    columns = {"violation": case.verdict == "violation", "search_id": search_id, "trial": trial}
    for column in _MEASURES:
        value = getattr(case, column.name)  # SQLite would store a NumPy integer as bytes
        columns[column.name] = None if value is None else column.type.python_type(value)
    return columns, json.dumps(case.to_json(), default=lambda number: number.item())


def write_cases(connection: Connection, rows: list[CaseRow]) -> list[dict[str, Any]]:
    """Store rows that come from one search, or from none, and return the columns of those that are news to it."""
    unique: dict[str, CaseRow] = {}
    for row in sorted(rows, key=lambda row: row[0]["verdict"] == "unproven"):  # the first proven one counts
        unique.setdefault(row[0]["id"], row)
    if not unique:
        return []
    into_cases, into_bodies = _upserts(connection.dialect.name)
    # In the order of their ids, so that two writers cannot deadlock.
    written = connection.execute(into_cases, [unique[id][0] for id in sorted(unique)]).all()
    if written:
        connection.execute(into_bodies, [{"id": id, "json": unique[id][1]} for id, _ in written])
    search_id = rows[0][0]["search_id"]
    new = {id for id, owner in written if search_id in (None, owner)}
    if search_id and (known := unique.keys() - new):
        others = select(literal(search_id), cases.c.id).where(
            cases.c.id.in_(known), cases.c.search_id.is_distinct_from(search_id)
        )
        link = insert(connection.dialect.name, repeats).from_select(repeats.c, others).on_conflict_do_nothing()
        new.update(connection.scalars(link.returning(repeats.c.case_id)))
    return [columns for id, (columns, _) in unique.items() if id in new]


def insert(dialect: str, table: Table) -> Any:
    """An INSERT that can take ON CONFLICT, which SQLAlchemy offers for each dialect apart."""
    return import_module(f"sqlalchemy.dialects.{dialect}").insert(table)


@cache
def _upserts(dialect: str) -> tuple[Insert, Insert]:
    case, body = insert(dialect, cases), insert(dialect, bodies)
    old, new = cases.c, case.excluded
    was_open, is_open = old.verdict == "unproven", new.verdict == "unproven"
    # When a search finds one case twice, the earlier trial counts, whichever batch happened to end first.
    earlier = (new.search_id == old.search_id) & (new.trial < old.trial)
    values = {name: new[name] for name in old.keys() if name not in ("id", *_PROVENANCE)}  # noqa: SIM118
    values["trial"] = when((new.search_id == old.search_id, new.trial), else_=old.trial)
    return (
        case.on_conflict_do_update(
            index_elements=["id"], set_=values, where=(was_open & ~is_open) | (earlier & (was_open | ~is_open))
        ).returning(old.id, old.search_id),
        body.on_conflict_do_update(index_elements=["id"], set_={"json": body.excluded.json}),
    )
