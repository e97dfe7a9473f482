"""Opening a database: its schema, its transactions, and its errors as one line."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from sqlalchemy import Connection, inspect
from sqlalchemy.exc import DBAPIError, OperationalError

from kcsearch.errors import InputError, RunError
from kcsearch.store.location import Location, engine_for, file_of, locate, shown
from kcsearch.store.tables import REVISION, VERSION_TABLE

T = TypeVar("T")

OUTAGE_SECONDS = 120  # how long a write waits for the server to come back; a restart or a failover takes less
RETRY_SECONDS = 0.5
MIGRATION_LOCK = int.from_bytes(b"kcsearch")  # PostgreSQL's advisory locks are named by numbers
SMALLEST_FILE = 512  # one SQLite page. It would take a file of one byte for an empty database, and overwrite it


@contextmanager
def reading(db: Location) -> Iterator[Connection]:
    """One read-only transaction on an existing database."""
    with _peek(db) as (connection, revision):
        if revision is None:
            raise InputError(f"{shown(locate(db))} is empty; `kcsearch search` fills it")
        if revision != REVISION:
            raise InputError(f"{shown(locate(db))} has an older schema; a search or an import upgrades it")
        yield connection


class Writer:
    """A database that is open for writing, made or upgraded if need be. Close it after use."""

    def __init__(self, db: Location) -> None:
        url = locate(db)
        path = file_of(url)
        revision = None
        if path is None or path.exists():
            with _peek(db) as (_, revision):  # first, since opening a file for writing changes its header
                pass
        self.name = shown(url)
        self.on_outage: Callable[[str, bool], bool] = lambda cause, first: True  # whether to go on waiting
        self._engine = engine_for(url, write=True)
        if revision != REVISION:
            self.transact(_migrate)

    def transact(self, work: Callable[[Connection], T]) -> T:
        """Run `work` in one transaction, and again after an outage. It must be safe to repeat after its commit."""
        deadline = None
        with _plain_errors(self.name):
            while True:
                try:
                    with self._engine.begin() as connection:
                        return work(connection)
                except OperationalError as error:
                    first, deadline = deadline is None, deadline or time.monotonic() + OUTAGE_SECONDS
                    hope = _may_pass(error) and time.monotonic() < deadline
                    if not (hope and self.on_outage(first_line(error), first)):
                        raise
                    time.sleep(RETRY_SECONDS)

    def close(self) -> None:
        self._engine.dispose()


def first_line(error: DBAPIError) -> str:
    """The cause alone: SQLAlchemy's message adds the statement and its values."""
    return str(error.orig).partition("\n")[0]


@contextmanager
def _peek(db: Location) -> Iterator[tuple[Connection, str | None]]:
    url = locate(db)
    name, path = shown(url), file_of(url)
    if path and not path.exists():
        raise InputError(f"there is no database at {name}; `kcsearch search` makes one")
    if path and (not path.is_file() or 0 < path.stat().st_size < SMALLEST_FILE):
        raise InputError(f"{name} is not a kcsearch database")
    engine = engine_for(url, write=False)
    try:
        with _plain_errors(name), engine.connect() as connection:
            yield connection, _revision(connection, name)
    finally:
        engine.dispose()


def _revision(connection: Connection, name: str) -> str | None:
    """The schema's revision, or None for an empty database."""
    tables = inspect(connection).get_table_names()
    if not tables:
        return None
    if VERSION_TABLE not in tables:
        raise InputError(f"{name} is not a kcsearch database: it holds other tables, such as {tables[0]!r}")
    revision = connection.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar() or ""
    if revision > REVISION:
        raise InputError(f"{name} was written by a newer kcsearch (schema {revision}); upgrade kcsearch to use it")
    return revision


def _migrate(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    if connection.dialect.name == "postgresql":  # Alembic takes no lock. In SQLite, the transaction is one
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})")
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "kcsearch.store:migrations")
    command.upgrade(config, "head")


def _sqlite_code(error: DBAPIError) -> int:
    return getattr(error.orig, "sqlite_errorcode", 0) & 0xFF


def _may_pass(error: OperationalError) -> bool:
    """Whether it is a lock, no connection, a lost one (08), a deadlock (40) or a server that is shutting down (57)."""
    if isinstance(error.orig, sqlite3.Error):
        return _sqlite_code(error) == sqlite3.SQLITE_BUSY
    return (getattr(error.orig, "sqlstate", None) or "08").startswith(("08", "40", "57"))


@contextmanager
def _plain_errors(name: str) -> Iterator[None]:
    try:
        yield
    except UnicodeEncodeError:
        raise InputError("an argument is not valid UTF-8") from None
    except DBAPIError as error:
        if _sqlite_code(error) == sqlite3.SQLITE_NOTADB:
            raise InputError(f"{name} is not a kcsearch database") from None
        refused = _sqlite_code(error) in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY)
        raise (InputError if refused else RunError)(f"{name}: {first_line(error)}") from None
