"""Storing cases. A write that is repeated, by the same process or by another, changes nothing."""

import json
from collections.abc import Iterable
from contextlib import closing
from functools import cache, partial
from importlib import import_module
from itertools import islice
from typing import Any

from pydantic_core import to_json
from sqlalchemy import JSON, Connection, Insert, Result, Table, Text, bindparam, cast, column, func, literal, select
from sqlalchemy import case as when

from kcsearch.case import Case
from kcsearch.store.database import Writer
from kcsearch.store.location import Location
from kcsearch.store.tables import bodies, cases, repeats

CASES_PER_TRANSACTION = 200  # few enough that a running search hardly waits for the lock
_PROVENANCE = ("serial", "search_id", "trial", "stored")
_MEASURES = {str(c.name): c.type.python_type for c in cases.c if c.name not in (*_PROVENANCE, "violation")}

CaseRow = tuple[dict[str, Any], str]  # the columns, and the whole case as JSON


def add_cases(cases: Iterable[Case], db: Location = None) -> int:
    """Store cases, and count those that were new or that replaced an `unproven` one."""
    return store_cases(cases, db)


def store_cases(cases: Iterable[Case], db: Location = None) -> int:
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
    for name, kind in _MEASURES.items():
        value = getattr(case, name)
        columns[name] = None if value is None else kind(value)  # SQLite would store a NumPy integer as bytes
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
    written = _execute_many(connection, into_cases, [unique[id][0] for id in sorted(unique)]).all()
    if written:
        _execute_many(connection, into_bodies, [{"serial": serial, "json": unique[id][1]} for serial, id, _ in written])
    search_id = rows[0][0]["search_id"]
    new = {id for _, id, owner in written if search_id in (None, owner)}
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


def _insert_many(dialect: str, table: Table, names: list[str]) -> Any:
    """PostgreSQL gets its rows as one JSON value: psycopg is slow to parse a statement of many parameters."""
    if dialect == "sqlite":
        return insert(dialect, table)
    rows = func.json_to_recordset(cast(bindparam("rows", type_=Text), JSON))
    typed = rows.table_valued(*(column(name, table.c[name].type) for name in names)).render_derived(with_types=True)
    return insert(dialect, table).from_select(names, select(typed))


def _execute_many(connection: Connection, statement: Insert, rows: list[dict[str, Any]]) -> Result:
    if connection.dialect.name == "sqlite":
        return connection.execute(statement, rows)
    return connection.execute(statement, {"rows": to_json(rows, inf_nan_mode="strings").decode()})


@cache
def _upserts(dialect: str) -> tuple[Insert, Insert]:
    case = _insert_many(dialect, cases, [*_MEASURES, "violation", "search_id", "trial"])
    body = _insert_many(dialect, bodies, bodies.c.keys())
    old, new = cases.c, case.excluded
    was_open, is_open = old.verdict == "unproven", new.verdict == "unproven"
    # When a search finds one case twice, the earlier trial counts, whichever batch happened to end first.
    earlier = (new.search_id == old.search_id) & (new.trial < old.trial)
    values = {name: new[name] for name in (*_MEASURES, "violation") if name != "id"}
    values["trial"] = when((new.search_id == old.search_id, new.trial), else_=old.trial)
    return (
        case.on_conflict_do_update(
            index_elements=["id"], set_=values, where=(was_open & ~is_open) | (earlier & (was_open | ~is_open))
        ).returning(old.serial, old.id, old.search_id),
        body.on_conflict_do_update(index_elements=["serial"], set_={"json": body.excluded.json}),
    )
