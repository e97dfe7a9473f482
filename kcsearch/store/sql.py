"""The user's own SQL, which can change nothing."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from sqlalchemy.exc import DBAPIError

from kcsearch.errors import InputError
from kcsearch.store.database import first_line, reading
from kcsearch.store.location import Location
from kcsearch.store.queries import STREAM

STEPS_BETWEEN_SIGNALS = 100_000  # of SQLite's machine, a millisecond or so; Ctrl-C is seen only back in Python


def sql(query: str, db: Location = None) -> list[dict[str, Any]]:
    """Run one read-only query.

    Parameters
    ----------
    query : str
        A SELECT on the views `cases`, `case_json`, `findings`, `searches` and `trials`.
    db : str or path, optional
        A file or a PostgreSQL URL. The default is $KCSEARCH_DB, or else kcsearch.db.

    Returns
    -------
    list of dict
        The rows. Each value is a number, text or None.

    Examples
    --------
    >>> import kcsearch
    >>> _ = kcsearch.add_cases(kcsearch.check([0, 1, 10, 11], [0, 1, 20, 21], k=2))
    >>> kcsearch.sql("SELECT verdict, count(*) AS cases FROM cases GROUP BY verdict")
    [{'verdict': 'consistent', 'cases': 1}]
    """
    return list(sql_rows(query, db))


def sql_rows(query: str, db: Location = None) -> Iterator[dict[str, Any]]:
    """The rows of `sql`, one at a time."""
    with reading(db) as connection:
        driver: Any = connection.connection.driver_connection
        if isinstance(driver, sqlite3.Connection):
            driver.set_authorizer(_only_reading)
            driver.set_progress_handler(lambda: 0, STEPS_BETWEEN_SIGNALS)
        # In PostgreSQL, streaming declares a cursor, which takes a single query and no command such as SET or COPY.
        options = {"no_parameters": True, "yield_per": STREAM}
        try:
            result = connection.exec_driver_sql(query, execution_options=options)
            if not result.returns_rows:
                raise InputError("sql runs one read-only query, such as: SELECT * FROM cases LIMIT 5")
            names = _unique(list(result.keys()))
            for row in result:
                yield dict(zip(names, map(_plain, row), strict=True))
        except DBAPIError as error:
            if getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT:
                raise KeyboardInterrupt from None
            if error.connection_invalidated:
                raise
            raise InputError(f"sql runs one read-only query, and this one failed: {first_line(error)}") from None


def _only_reading(action: int, name: str | None, *_: Any) -> int:
    """The connection refuses writes already. ATTACH and VACUUM INTO would make files, and a PRAGMA lift the ban."""
    refused = action == sqlite3.SQLITE_ATTACH or (action == sqlite3.SQLITE_PRAGMA and name != "table_info")
    return sqlite3.SQLITE_DENY if refused else sqlite3.SQLITE_OK


def _unique(names: list[str]) -> list[str]:
    """A join can give two columns one name. The second becomes name_2."""
    seen: Counter[str] = Counter()
    unique = []
    for name in names:
        seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name}_{seen[name]}")
    return unique


def _plain(value: Any) -> Any:
    """A number, text or None, whichever the database. PostgreSQL's sums are decimals, and it has many more types."""
    if isinstance(value, Decimal):
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    if isinstance(value, dict | list):
        return json.dumps(value, default=str)
    return value if isinstance(value, int | float | None) else str(value)
