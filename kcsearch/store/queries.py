"""Reading cases. A query first picks ids, from the index alone, and then fetches those rows."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, Unpack

from sqlalchemy import Connection, Select, select

from kcsearch.errors import InputError
from kcsearch.store import tables
from kcsearch.store.database import reading
from kcsearch.store.filters import Filters, conditions, ordering
from kcsearch.store.location import Location

if TYPE_CHECKING:
    from kcsearch.case import Case

FETCH = 100  # cases held at once; one of 4,000 points is 250 kB of JSON
STREAM = 10_000  # ids held at once
OVERSHOOT = 50  # ids to ask for, for each one wanted, when some will turn out to be repeats

_c = tables.cases.c
_WHOLE = select(_c.id, tables.bodies.c.json).join(tables.bodies)
_LISTED = select(
    *(_c[name] for name in ("id", "verdict", "n", "d", "k", "moved", "strength", "hit_rate", "hit_rate_random")),
    *(_c[name] for name in ("alpha", "gamma", "breaks_refinement", "immune", "geometry", "transform")),
    tables.searches.c.name.label("search"),
).outerjoin_from(tables.cases, tables.searches)


def cases(
    db: Location = None,
    *,
    sort: str = "best",
    limit: int | None = None,
    distinct: bool = False,
    **filters: Unpack[Filters],
) -> Iterator["Case"]:
    """The stored cases, best first, one at a time. `distinct` skips those similar to an earlier one."""
    for line in export(db, sort=sort, limit=limit, distinct=distinct, **filters):
        yield _parse(line)


def export(
    db: Location = None,
    *,
    sort: str = "best",
    limit: int | None = None,
    distinct: bool = False,
    **filters: Unpack[Filters],
) -> Iterator[str]:
    """The same cases as `cases`, each as one line of JSON."""
    with reading(db) as connection:
        ids = _pick(connection, filters, sort, limit, [_c.similarity] if distinct else [])
        for row in _fetch(connection, _WHOLE, ids):
            yield row["json"]


def list_cases(
    db: Location = None,
    *,
    sort: str = "best",
    limit: int | None = None,
    distinct: bool = True,
    **filters: Unpack[Filters],
) -> list[dict[str, Any]]:
    """A row without coordinates for each case, best first. Similar cases count as one."""
    with reading(db) as connection:
        return best_rows(connection, filters, sort, limit, [_c.similarity] if distinct else [])


def records(db: Location = None, *, sort: str = "best", **filters: Unpack[Filters]) -> list[dict[str, Any]]:
    """The row of the best case for each n, d and k."""
    with reading(db) as connection:
        rows = best_rows(connection, filters, sort, None, [_c.n, _c.d, _c.k])
    return sorted(rows, key=lambda row: (row["n"], row["d"], row["k"]))


def get_case(id: "str | Case", db: Location = None) -> "Case":
    """The case with this id, or the only one whose id starts so. A case is returned as it is."""
    if not isinstance(id, str):
        return id
    start = id.lower()
    query = _WHOLE.where(_c.id >= start, _c.id < start + "g").limit(2)
    with reading(db) as connection:
        found = connection.execute(query).all() if re.fullmatch("[0-9a-f]+", start) else []
    if len(found) != 1:
        raise InputError(f"several ids start with {id!r}" if found else f"there is no case {id!r}")
    return _parse(found[0].json)


def best_rows(
    connection: Connection, filters: Filters, sort: str, limit: int | None, one_per: Sequence[Any] = ()
) -> list[dict[str, Any]]:
    return list(map(dict, _fetch(connection, _LISTED, _pick(connection, filters, sort, limit, one_per))))


def _parse(line: str) -> "Case":
    from kcsearch.case import Case  # it loads NumPy, which a listing does without

    return Case.from_json(json.loads(line))


def _pick(
    connection: Connection, filters: Filters, sort: str, limit: int | None, one_per: Sequence[Any]
) -> Iterator[str]:
    """The ids in order, and of those that agree in the columns `one_per` only the first."""
    if limit is not None and not 0 <= limit < 2**31:
        raise InputError(f"the limit must be from 0 to {2**31 - 1:,}, not {limit:,}")
    query = select(_c.id, *one_per).where(*conditions(connection, filters)).order_by(*ordering(sort))
    if not one_per:
        return (row[0] for row in _rows(connection, query, limit))
    return islice(_firsts(_rows_until_closed(connection, query, limit and limit * OVERSHOOT)), limit)


def _rows(connection: Connection, query: Select, limit: int | None) -> Iterator[Any]:
    # PostgreSQL plans no parallel scan for a streaming cursor, so a short answer goes without one.
    options = {"yield_per": STREAM} if limit is None or limit > STREAM else {}
    return iter(connection.execute(query.limit(limit), execution_options=options))


def _rows_until_closed(connection: Connection, query: Select, likely: int | None) -> Iterator[Any]:
    """All the rows, but only the `likely` first ones are sorted unless the caller reads on."""
    likely, count = likely if likely and likely <= STREAM else None, 0
    for row in _rows(connection, query, likely):
        count += 1
        yield row
    if count == likely:
        yield from _rows(connection, query.offset(likely), None)


def _firsts(rows: Iterator[Any]) -> Iterator[str]:
    seen = set()
    for row in rows:
        if (key := row[1:]) not in seen:
            seen.add(key)
            yield row[0]


def _fetch(connection: Connection, query: Select, ids: Iterator[str]) -> Iterator[Any]:
    while chunk := list(islice(ids, FETCH)):
        rows = connection.execute(query.where(query.selected_columns.id.in_(chunk))).mappings()
        yield from map({row["id"]: row for row in rows}.get, chunk)
