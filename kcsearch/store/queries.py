"""Reading cases. A query first picks ids, from the index alone, and then fetches those rows."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, Unpack

from sqlalchemy import Connection, Select, select

from kcsearch.errors import InputError
from kcsearch.fields import COLUMNS
from kcsearch.store import tables
from kcsearch.store.database import reading
from kcsearch.store.filters import SHARE, Filters, conditions, ordering
from kcsearch.store.location import Location

if TYPE_CHECKING:
    from kcsearch.case import Case

FETCH = 100  # cases held at once; one of 4,000 points is 250 kB of JSON
STREAM = 10_000  # ids held at once
OVERSHOOT = 50  # ids to ask for, for each one wanted, when some will turn out to be repeats
LARGEST_LIMIT = 2**31 - 1

_c = tables.cases.c
_WHOLE = select(_c.id, tables.bodies.c.json).join(tables.bodies)
_LEADING = ("id", "verdict", "n", "d", "k")
LISTED = select(
    *(_c[name] for name in _LEADING),
    *(_c[field.name] for field in COLUMNS if field.name not in _LEADING),
    SHARE.label("share"),
    tables.searches.c.name.label("search"),
).outerjoin_from(tables.cases, tables.searches)
LIST_KEYS = tuple(map(str, LISTED.selected_columns.keys()))


def cases(
    db: Location = None,
    *,
    sort: str = "best",
    limit: int | None = None,
    distinct: bool = False,
    **filters: Unpack[Filters],
) -> Iterator["Case"]:
    """The stored cases, best first, one at a time.

    Parameters
    ----------
    db : str or path, optional
        A file or a PostgreSQL URL. The default is $KCSEARCH_DB, or else kcsearch.db.
    sort : str
        "best" puts violations first, then the most points moved, then the highest strength. Highest first: "moved",
        "share", "strength", "spacing", "alpha", "gamma", "newest". Lowest first: "hit_rate", "hit_rate_random",
        "adjusted_rand_index", "n", "d", "k", "id".
    limit : int, optional
        The most cases to give.
    distinct : bool
        Skip each case that equals an earlier one up to point order, translation, reflection and scale.
    **filters
        All that are given must hold.

        - `search`, `verdict`, `geometry`, `transform`, `family`: a name, or a list of names of which any may match.
        - `n`, `d`, `k`: a number; a list, as in ``k=[2, 4]``; or a range with both ends, as ``"8:40"`` or ``(8, 40)``.
        - `min_X`, `max_X`: a bound on any measure X that `sort` takes, as in ``min_spacing=0.01``.
        - `immune`, `breaks_refinement`: True or False.

    Returns
    -------
    iterator of Case

    Examples
    --------
    >>> import kcsearch
    >>> _ = kcsearch.add_cases(kcsearch.check([0, 1, 10, 11], [0, 1, 20, 21], k=2))
    >>> [case.verdict for case in kcsearch.cases(k=[2, 4], min_spacing=0.01)]
    ['consistent']
    """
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
    """The stored cases, best first, each as one line of JSON.

    Parameters
    ----------
    db, sort, limit, distinct, **filters
        As for `cases`.

    Returns
    -------
    iterator of str
        Lines without their ends.

    Examples
    --------
    >>> import json, kcsearch
    >>> _ = kcsearch.add_cases(kcsearch.check([0, 1, 10, 11], [0, 1, 20, 21], k=2))
    >>> [json.loads(line)["after"] for line in kcsearch.export()]
    [[[0], [1], [20], [21]]]
    """
    with reading(db) as connection:
        ids = pick_ids(connection, filters, sort, limit, [_c.similarity] if distinct else [])
        for row in fetch(connection, _WHOLE, ids):
            yield row["json"]


def source_lines(db: Location) -> Iterator[str]:
    """Every case of a database as a line of JSON, best first. A database of an older schema is left as it is."""
    with reading(db, upgrade=False) as connection:
        for row in fetch(connection, _WHOLE, pick_ids(connection, {}, "best", None)):
            yield row["json"]


def list_cases(
    db: Location = None,
    *,
    sort: str = "best",
    limit: int | None = None,
    distinct: bool = True,
    **filters: Unpack[Filters],
) -> list[dict[str, Any]]:
    """A row without coordinates for each stored case, best first.

    Parameters
    ----------
    db, sort, limit, distinct, **filters
        As for `cases`, but similar cases count as one unless `distinct` is False.

    Returns
    -------
    list of dict
        The id, verdict, shape and measures of each case, and the `search` that found it. `pandas.DataFrame` takes it.

    Examples
    --------
    >>> import kcsearch
    >>> _ = kcsearch.add_cases(kcsearch.check([0, 1, 10, 11], [0, 1, 20, 21], k=2))
    >>> [(row["n"], row["moved"]) for row in kcsearch.list_cases(sort="spacing")]
    [(4, 0)]
    """
    with reading(db) as connection:
        return best_rows(connection, filters, sort, limit, [_c.similarity] if distinct else [])


def get_case(id: "str | Case", db: Location = None) -> "Case":
    """One stored case.

    Parameters
    ----------
    id : str or Case
        Its id, or a start that no other id has. A case is returned as it is, whether or not it is stored.
    db : str or path, optional
        A file or a PostgreSQL URL. The default is $KCSEARCH_DB, or else kcsearch.db.

    Returns
    -------
    Case

    Examples
    --------
    >>> import kcsearch
    >>> case = kcsearch.check([0, 1, 10, 11], [0, 1, 20, 21], k=2)
    >>> _ = kcsearch.add_cases(case)
    >>> kcsearch.get_case(case.id[:6]) == case
    True
    """
    from kcsearch.case import Case

    if isinstance(id, Case):
        return id
    if not isinstance(id, str):
        raise InputError(f"expected a case, or its id as text, and not {type(id).__name__}")
    start = id.lower()
    query = _WHOLE.where(_c.id >= start, _c.id < start + "g").limit(2)  # g comes after every hexadecimal digit
    with reading(db) as connection:
        found = connection.execute(query).all() if re.fullmatch("[0-9a-f]+", start) else []
    if not found:
        raise InputError(f"there is no case {id!r}")
    if len(found) > 1:
        raise InputError(f"several ids start with {id!r}")
    return _parse(found[0].json)


def best_rows(
    connection: Connection, filters: Filters, sort: str, limit: int | None, one_per: Sequence[Any] = ()
) -> list[dict[str, Any]]:
    """The rows of `list_cases` for the ids that `pick_ids` gives."""
    return [dict(row) for row in fetch(connection, LISTED, pick_ids(connection, filters, sort, limit, one_per))]


def pick_ids(
    connection: Connection, filters: Filters, sort: str, limit: int | None, one_per: Sequence[Any] = ()
) -> Iterator[str]:
    """The ids in order, and of those that agree in the columns `one_per` only the first."""
    if limit is not None and not 0 <= limit <= LARGEST_LIMIT:
        raise InputError(f"the limit must be from 0 to {LARGEST_LIMIT:,}, not {limit:,}")
    query = select(_c.id, *one_per).where(*conditions(connection, filters)).order_by(*ordering(sort))
    if not one_per:
        return (row.id for row in _rows(connection, query, limit))
    if limit and limit * OVERSHOOT <= STREAM:
        rows = _rows_in_two_steps(connection, query, limit * OVERSHOOT)
    else:
        rows = _rows(connection, query, None)
    return islice(_firsts(rows), limit)


def fetch(connection: Connection, query: Select, ids: Iterator[str]) -> Iterator[Any]:
    """The rows of a query that has a column `id`, in the order of these ids."""
    while chunk := list(islice(ids, FETCH)):
        rows = connection.execute(query.where(query.selected_columns.id.in_(chunk))).mappings()
        by_id = {row["id"]: row for row in rows}
        yield from (by_id[id] for id in chunk)


def _parse(line: str) -> "Case":
    from kcsearch.case import Case  # it loads NumPy, which a listing does without

    return Case.from_json(json.loads(line))


def _rows(connection: Connection, query: Select, limit: int | None) -> Iterator[Any]:
    if connection.get_execution_options().get("blocks_writers"):
        return iter(connection.execute(query.limit(limit)).all())
    # PostgreSQL plans no parallel scan for a streaming cursor, so a short answer goes without one.
    options = {"yield_per": STREAM} if limit is None or limit > STREAM else {}
    return iter(connection.execute(query.limit(limit), execution_options=options))


def _rows_in_two_steps(connection: Connection, query: Select, likely: int) -> Iterator[Any]:
    """All the rows, but only the `likely` first ones are sorted unless the caller reads on."""
    first = list(_rows(connection, query, likely))
    yield from first
    if len(first) == likely:
        yield from _rows(connection, query.offset(likely), None)


def _firsts(rows: Iterator[Any]) -> Iterator[str]:
    seen = set()
    for row in rows:
        key = row[1:]
        if key not in seen:
            seen.add(key)
            yield row[0]
