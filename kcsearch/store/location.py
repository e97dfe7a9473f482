"""Where a database is, and how to connect to it."""

import os
import re
import sqlite3
from contextlib import suppress
from pathlib import Path

from sqlalchemy import URL, Engine, NullPool, StaticPool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from kcsearch.errors import InputError

Location = str | os.PathLike[str] | None  # a path or an SQLAlchemy URL; None is $KCSEARCH_DB, or else kcsearch.db

DEFAULT = "kcsearch.db"
CONNECT_SECONDS = 10  # a host that drops packets would otherwise hang the command for minutes
LOCK_SECONDS = 30  # another writer holds SQLite's lock for one batch, which takes milliseconds

_WRITER_PRAGMAS = """
    PRAGMA journal_mode=WAL;  -- readers and the writer never wait for each other
    PRAGMA wal_autocheckpoint=10000;  -- pages: those that many batches touch are copied back once
    PRAGMA temp_store=MEMORY;  -- otherwise each insert of many rows keeps its undo log in a new file
    PRAGMA foreign_keys=ON;
"""


def locate(db: Location) -> URL:
    text = os.environ.get("KCSEARCH_DB", DEFAULT) if db is None else os.fspath(db)
    try:
        url = make_url(text) if is_url(text) else URL.create("sqlite", database=text)
    except (ArgumentError, ValueError):
        raise InputError("the database URL is malformed; it is not shown, as it may hold a password") from None
    if "@" in (url.host or "") or (url.host and "@" in (url.database or "")):  # the rest of a password
        raise InputError("the database URL has more than one @; write an @ in a password as %40")
    if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        return url.set(drivername="postgresql")
    if url.get_backend_name() != "sqlite":
        raise InputError(f"the database must be SQLite or PostgreSQL (with psycopg 3), not {url.drivername}")
    if url.database in (None, "", ":memory:") or "password=" in text:
        raise InputError("the database must be a file, or a URL such as postgresql://user@host/name")
    return url


def is_url(text: str) -> bool:
    """Even with a slash missing: taken for a path, it would be shown with its password."""
    return bool(re.match(r"[\w+]{2,}:/", text))


def file_of(url: URL) -> Path | None:
    return Path(url.database or "").expanduser() if url.get_backend_name() == "sqlite" else None


def refuse_as_output(path: str | os.PathLike[str] | None, db: Location) -> None:
    with suppress(FileNotFoundError):
        if path and (database := file_of(locate(db))) and database.samefile(path):
            raise InputError(f"{path} is the database itself; name another file")


def shown(url: URL) -> str:
    """The name to use in messages. SQLAlchemy's own text would show a password given as a query parameter."""
    secrets = [key for key in url.query if "password" in key.lower()]
    return str(file_of(url) or url.difference_update_query(secrets))


def engine_for(url: URL, write: bool) -> Engine:
    if path := file_of(url):
        return _sqlite(path.resolve(), write)
    try:
        return create_engine(
            url,
            connect_args={"connect_timeout": url.query.get("connect_timeout", CONNECT_SECONDS)},
            # A reader sees one moment of the database, as it does in SQLite.
            execution_options={} if write else {"postgresql_readonly": True, "isolation_level": "REPEATABLE READ"},
        )
    except ImportError:
        raise InputError("PostgreSQL needs psycopg: pip install 'psycopg[binary]', or the extra `postgres`") from None


def _sqlite(path: Path, write: bool) -> Engine:
    if write and sqlite3.sqlite_version_info < (3, 35):  # for RETURNING
        raise InputError(f"this Python has SQLite {sqlite3.sqlite_version}; use one with 3.35 or later, or PostgreSQL")

    def connect() -> sqlite3.Connection:
        mode = "mode=rwc" if write else _reading_mode(path)
        connection = sqlite3.connect(
            f"{path.as_uri()}?{mode}", LOCK_SECONDS, uri=True, isolation_level=None, check_same_thread=False
        )
        connection.executescript(_WRITER_PRAGMAS if write else "PRAGMA query_only=ON")
        return connection

    engine = create_engine("sqlite://", creator=connect, poolclass=StaticPool if write else NullPool)
    # Left to itself, the sqlite3 module would commit each change of the schema at once, and take the write lock late.
    event.listen(engine, "begin", lambda c: c.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN"))
    return engine


def _reading_mode(path: Path) -> str:
    """How to open a file that keeps a write-ahead log, so as to change nothing and leave no log behind."""
    if Path(f"{path}-wal").exists():  # a writer is at work, or was killed
        return "mode=ro"
    if all(os.access(p, os.W_OK, effective_ids=os.access in os.supports_effective_ids) for p in (path, path.parent)):
        return "mode=rw"  # only this mode removes the empty log that reading makes
    return "immutable=1"  # only this mode makes none
