"""What has been spent on each cell, which is one shape (n, d, k) of case."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import cache
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Insert, func, select

from kcsearch.store.statements import execute_many, insert_many
from kcsearch.store.tables import cells

Cell = tuple[int, int, int]  # n, d, k


class Effort(NamedTuple):
    trials: int = 0
    worker_seconds: float = 0.0


def add_effort(connection: Connection, search_id: int, tried: Collection[Cell], worker_seconds: float) -> None:
    """Count trials that were not counted before, each with its cell. They share the seconds equally."""
    rows = []
    for (n, d, k), trials in sorted(Counter(tried).items()):  # in one order, so that two writers cannot deadlock
        seconds = worker_seconds * trials / len(tried)
        cell = {"n": int(n), "d": int(d), "k": int(k), "search_id": search_id}
        rows.append(cell | {"trials": trials, "worker_seconds": seconds})
    if rows:
        execute_many(connection, _adding(connection.dialect.name), rows)


def effort_by_cell(connection: Connection, conditions: Iterable[ColumnElement[bool]] = ()) -> dict[Cell, Effort]:
    """The totals over all searches, or over the rows of the table that meet the conditions."""
    shape = cells.c.n, cells.c.d, cells.c.k
    query = select(*shape, func.sum(cells.c.trials), func.sum(cells.c.worker_seconds))
    rows = connection.execute(query.where(*conditions).group_by(*shape))
    return {(n, d, k): Effort(int(trials), seconds) for n, d, k, trials, seconds in rows}


@cache
def _adding(dialect: str) -> Insert:
    statement = insert_many(dialect, cells, cells.c.keys())
    sums = {name: cells.c[name] + statement.excluded[name] for name in Effort._fields}
    return statement.on_conflict_do_update(index_elements=cells.primary_key, set_=sums)
