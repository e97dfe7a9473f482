"""The best case of each cell, beside what tells whether to go on: its bound, its effort, and when it last improved."""

import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, Unpack

from sqlalchemy import Connection, Row, func, select

from kcsearch.bounds import most_moved
from kcsearch.store.database import reading
from kcsearch.store.effort import Cell, Effort, effort_by_cell
from kcsearch.store.filters import SPANS, Filters, as_names, conditions, find_search, is_set, within
from kcsearch.store.location import Location
from kcsearch.store.queries import LIST_KEYS, LISTED, fetch, pick_ids
from kcsearch.store.tables import cases, cells, searches

MOST_CELLS = 100_000  # of a search with more, only those that hold a case are compared with their bounds
BY_MOVED = ("best", "moved", "share")  # the orders that rank the cases of a cell by the points moved
RECORD_KEYS = (
    *LIST_KEYS,
    "bound",
    "trials",
    "worker_seconds",
    "trials_since",
    "improved",
    "improved_by",
    "improved_trial",
)

_SHAPE = (cases.c.n, cases.c.d, cases.c.k)
_ORIGIN = select(
    *(cases.c[name] for name in ("id", "n", "d", "k", "moved", "trial", "cell_trials", "stored")),
    searches.c.name.label("search"),
).outerjoin_from(cases, searches)


def records(db: Location = None, *, sort: str = "best", **filters: Unpack[Filters]) -> list[dict[str, Any]]:
    """The best proven violation of each cell, which is one n, d and k.

    Parameters
    ----------
    db, sort, **filters
        As for `cases`. Only violations count, unless you give a `verdict` or ``immune=True``.

    Returns
    -------
    list of dict
        The rows of `list_cases`, in the order of the cells, with these keys too:

        - `bound`: it is proven that no violation of this shape moves more points.
        - `trials`, `worker_seconds`: what the cell has had, from all searches or from those that `search` names.
        - `improved`: when the cell last improved, in UTC. In the default order, that is when `moved` last rose.
        - `improved_by`, `improved_trial`, `trials_since`: which search and trial did that, and the cell's trials since.

    Examples
    --------
    >>> import kcsearch
    >>> case = kcsearch.check([[0, 0], [-2, -1], [-1, 1], [2, 0]], [[0, 0], [-2, -1], [-1, -1], [2, 0]], k=2)
    >>> _ = kcsearch.add_cases(case)
    >>> [(row["n"], row["moved"], row["bound"]) for row in kcsearch.records()]
    [(4, 1, 2)]
    """
    if not filters.get("verdict") and not filters.get("immune"):
        filters["verdict"] = "violation"
    with reading(db) as connection:
        return _records(connection, sort, filters)


def cell_effort(db: Location, **filters: Unpack[Filters]) -> dict[Cell, Effort]:
    """The effort on each cell that has had any, within the filters `search`, `n`, `d` and `k`."""
    with reading(db) as connection:
        return _effort(connection, filters)


def search_cells(connection: Connection, search: Row[Any]) -> dict[str, Any]:
    """For `status`: how many cells a search has and how many have met their bound, and when a record last improved.

    The bounds are on the points moved, so `cells_at_bound` is None under another objective. Under one that no column
    holds, the records are not known, so `improved` and `trials_since` are None.
    """
    spec = json.loads(search.spec)
    # A case that is hard for k-means need not be a violation.
    verdicts = ["violation", "consistent"] if search.sort == "hit_rate" else ["violation"]
    filters = Filters(search=search.name, verdict=verdicts)
    if search.sort is None or search.sort in BY_MOVED:
        found = _first_to_move(connection, filters)
    else:
        found = fetch(connection, _ORIGIN, pick_ids(connection, filters, search.sort, None, _SHAPE))
    firsts = {_cell_of(row): row for row in found}  # of a cell's rows, the last moves most
    moved = {cell: row["moved"] for cell, row in firsts.items()}
    count = _count_cells(spec)
    at_bound = None
    if spec.get("objective") == "moved":
        shapes = _cells(spec) if count <= MOST_CELLS else moved
        at_bound = sum(moved.get(cell, 0) >= most_moved(*cell) for cell in shapes)

    trials = sum(spent.trials for spent in effort_by_cell(connection, [cells.c.search_id == search.id]).values())
    own = [row for row in firsts.values() if row["search"] == search.name and row["trial"] is not None]
    last = max(own, key=lambda row: row["trial"], default=None) if search.sort else None
    return {
        "cells": count,
        "cells_at_bound": at_bound,
        "improved": _in_utc(last["stored"]) if last else None,
        "trials_since": max(trials - last["trial"] - 1, 0) if last else None,
    }


def _records(connection: Connection, sort: str, filters: Filters) -> list[dict[str, Any]]:
    ids = pick_ids(connection, filters, sort, None, _SHAPE)
    rows = sorted(map(dict, fetch(connection, LISTED, ids)), key=_cell_of)
    if sort in BY_MOVED:
        found = _first_to_move(connection, filters)
    else:
        found = fetch(connection, _ORIGIN, (row["id"] for row in rows))
    firsts = {(_cell_of(row), row["moved"]): row for row in found}
    overall = effort_by_cell(connection)
    chosen = _effort(connection, filters)
    for row in rows:
        cell = _cell_of(row)
        first = firsts[cell, row["moved"]]
        spent = chosen.get(cell, Effort())
        since = overall.get(cell, Effort()).trials - (first["cell_trials"] or 0)
        row["bound"] = most_moved(*cell)
        row["trials"] = spent.trials
        row["worker_seconds"] = round(spent.worker_seconds, 3)
        row["trials_since"] = min(since, spent.trials)
        row["improved"] = _in_utc(first["stored"])
        row["improved_by"] = first["search"]
        row["improved_trial"] = first["trial"]
    return rows


def _first_to_move(connection: Connection, filters: Filters) -> Iterable[Any]:
    """The origin of the first case of each cell and each number of points moved, the fewest moved first.

    A search goes on making its record a little stronger, which does not count as an improvement.
    """
    earliest = select(func.min(cases.c.serial)).where(*conditions(connection, filters))
    earliest = earliest.group_by(cases.c.moved, *_SHAPE).correlate(None)
    return connection.execute(_ORIGIN.where(cases.c.serial.in_(earliest)).order_by(cases.c.moved)).mappings()


def _cell_of(row: Mapping[str, Any]) -> Cell:
    return row["n"], row["d"], row["k"]


def _effort(connection: Connection, filters: Filters) -> dict[Cell, Effort]:
    chosen = [within(cells.c[name], span) for name, span in filters.items() if name in SPANS and is_set(span)]
    search_ids = [find_search(connection, name) for name in as_names(filters.get("search"))]
    if search_ids:
        chosen.append(cells.c.search_id.in_(search_ids))
    return effort_by_cell(connection, chosen)


def _in_utc(moment: datetime) -> str:
    if moment.tzinfo:  # SQLite's times have no zone, and are in UTC already
        moment = moment.astimezone(UTC)
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"


def _sizes(spec: dict[str, Any], name: str) -> list[int]:
    """The values of n, d or k that a search's cases can have."""
    low, high = spec[name]
    extra = spec.get("extra_dimensions", 0) if name == "d" else 0
    return [size + extra for size in spec.get("listed", {}).get(name, range(low, high + 1))]


def _point_counts(spec: dict[str, Any], k: int) -> list[int]:
    """A search tries only shapes with more points than clusters."""
    return [n for n in _sizes(spec, "n") if n > k]


def _count_cells(spec: dict[str, Any]) -> int:
    return len(_sizes(spec, "d")) * sum(len(_point_counts(spec, k)) for k in _sizes(spec, "k"))


def _cells(spec: dict[str, Any]) -> Iterator[Cell]:
    return ((n, d, k) for k in _sizes(spec, "k") for n in _point_counts(spec, k) for d in _sizes(spec, "d"))
