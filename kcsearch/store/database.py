"""Opening a database: its schema, its transactions, and its errors as one line."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sqlalchemy import URL, Connection, Engine, inspect
from sqlalchemy.exc import DBAPIError, OperationalError

from kcsearch.errors import InputError, RunError
from kcsearch.outputs import SQLITE_LOG_SUFFIXES
from kcsearch.store.location import Location, file_of, locate, shown
from kcsearch.store.postgresql import connection_failure, postgresql_engine
from kcsearch.store.sqlite import is_writable, sqlite_engine
from kcsearch.store.tables import REVISION, VERSION_TABLE

OUTAGE_SECONDS = 120  # how long a write waits for the server to come back; a restart or a failover takes less
RETRY_SECONDS = 0.5
MIGRATION_LOCK = int.from_bytes(b"kcsearch")  # PostgreSQL's advisory locks are named by numbers
SMALLEST_FILE = 512  # one SQLite page. It would take a file of one byte for an empty database, and overwrite it

# PostgreSQL's codes of errors, or their first two digits.
NO_CONNECTION = "08"
PASSING_ERRORS = (NO_CONNECTION, "40", "57")  # the others are a deadlock, and a server that is shutting down
NOT_ALLOWED = ("42501", "25006")  # too few privileges, and a read-only server


@contextmanager
def reading(db: Location, *, upgrade: bool = True) -> Iterator[Connection]:
    """One read-only transaction on an existing database, which is first upgraded if its schema is older."""
    url = locate(db)
    with _peek(url) as (connection, revision):
        if revision is None:
            raise InputError(f"{shown(url)} is empty; `kcsearch search` fills it")
        if revision == REVISION or not upgrade:
            yield connection
            return
    path = file_of(url)
    if path and not is_writable(path):
        folder = _upgraded_copy(path.resolve(), path.stat().st_mtime_ns)
        url = locate(Path(folder.name, "copy.db"))
    else:
        Writer(db).close()
    with _peek(url) as (connection, _):
        yield connection


class Writer:
    """A database that is open for writing, made or upgraded if need be. Close it after use."""

    def __init__(self, db: Location) -> None:
        url = locate(db)
        path = file_of(url)
        revision = None
        if path and not path.exists() and os.path.realpath(path).endswith(SQLITE_LOG_SUFFIXES):
            raise InputError(f"will not make {path}: SQLite takes a file of that name for a log, and deletes it")
        if path is None or path.exists():
            with _peek(url) as (_, revision):  # first, since opening a file for writing changes its header
                pass
        self.name = shown(url)
        self.on_outage: Callable[[str, bool], bool] = lambda cause, first: True  # whether to go on waiting
        self._engine = _engine(url, write=True)
        if revision != REVISION:
            try:
                self.transact(_migrate)
            except BaseException:
                self.close()
                raise

    def transact[T](self, work: Callable[[Connection], T]) -> T:
        """Run `work` in one transaction, and again after an outage. It must be safe to repeat after its commit."""
        deadline = None
        with _plain_errors(self.name):
            while True:
                try:
                    with self._engine.begin() as connection:
                        return work(connection)
                except OperationalError as error:
                    first = deadline is None
                    deadline = deadline or time.monotonic() + OUTAGE_SECONDS
                    may_return = _may_pass(error) and time.monotonic() < deadline
                    if not (may_return and self.on_outage(first_line(error), first)):
                        raise
                    time.sleep(RETRY_SECONDS)

    def close(self) -> None:
        """Give up the connection."""
        self._engine.dispose()


def first_line(error: DBAPIError) -> str:
    """The cause alone: SQLAlchemy's message adds the statement and its values."""
    return str(error.orig).partition("\n")[0]


def _engine(url: URL, write: bool) -> Engine:
    path = file_of(url)
    return sqlite_engine(path, write) if path else postgresql_engine(url, write)


@contextmanager
def _peek(url: URL) -> Iterator[tuple[Connection, str | None]]:
    """A read-only connection and the schema's revision, which is None for an empty database."""
    name = shown(url)
    path = file_of(url)
    if path and not path.exists():
        raise InputError(f"there is no database at {name}; `kcsearch search` makes one")
    if path and (not path.is_file() or 0 < path.stat().st_size < SMALLEST_FILE):
        raise InputError(f"{name} is not a kcsearch database")
    engine = _engine(url, write=False)
    try:
        with _plain_errors(name), _connect(engine) as connection:
            yield connection, _revision(connection, name)
    finally:
        engine.dispose()


def _connect(engine: Engine) -> Connection:
    try:
        return engine.connect()
    except (DBAPIError, UnicodeError) as error:
        if engine.dialect.name == "sqlite":
            raise
        failure = connection_failure(str(error))
    raise RunError(failure)  # outside the handler, so that no traceback or log can reach the client's message


def _revision(connection: Connection, name: str) -> str | None:
    # Without a schema's name, PostgreSQL would list the tables of all those on its search path.
    tables = inspect(connection).get_table_names(connection.dialect.default_schema_name)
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
    try:
        command.upgrade(config, "head")
    except DBAPIError as error:
        if getattr(error.orig, "sqlstate", None) in NOT_ALLOWED:
            raise InputError(f"the database's owner must make or upgrade its schema: {first_line(error)}") from None
        raise


@lru_cache(maxsize=4)
def _upgraded_copy(path: Path, modified: int) -> TemporaryDirectory[str]:
    """A folder that holds an upgraded copy.db of a read-only file, for as long as this cache holds the folder."""
    folder = TemporaryDirectory(prefix="kcsearch-")
    copy = Path(folder.name, "copy.db")
    with _peek(locate(path)) as (connection, _), closing(sqlite3.connect(copy)) as target:
        source: Any = connection.connection.driver_connection
        try:
            source.backup(target)
        except sqlite3.Error as error:
            raise RunError(f"{path} is read-only, and a copy to upgrade could not be made: {error}") from None
    Writer(copy).close()
    return folder


def _sqlite_code(error: DBAPIError) -> int:
    """The primary code of an error, without the extension in its higher bytes."""
    return getattr(error.orig, "sqlite_errorcode", 0) & 0xFF


def _may_pass(error: OperationalError) -> bool:
    if isinstance(error.orig, sqlite3.Error):
        return _sqlite_code(error) == sqlite3.SQLITE_BUSY
    code = getattr(error.orig, "sqlstate", None) or NO_CONNECTION
    return code.startswith(PASSING_ERRORS)


@contextmanager
def _plain_errors(name: str) -> Iterator[None]:
    try:
        yield
    except UnicodeEncodeError:
        raise InputError("an argument is not valid UTF-8") from None
    except DBAPIError as error:
        if _sqlite_code(error) == sqlite3.SQLITE_NOTADB:
            raise InputError(f"{name} is not a kcsearch database") from None
        if _sqlite_code(error) in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
            raise InputError(f"{name}: {first_line(error)}") from None
        raise RunError(f"{name}: {first_line(error)}") from None
