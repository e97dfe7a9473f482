"""Connecting to a SQLite file, with the journal that is safe where the file lies.

With a write-ahead log, readers and the writer never wait for each other. But they must share memory, which processes
on two hosts cannot. So a file gets the log only on a file system that is known to be local. Anywhere else it gets a
rollback journal, which needs only file locks.
"""

import os
import sqlite3
from pathlib import Path

import psutil
from sqlalchemy import Engine, NullPool, StaticPool, create_engine, event

from kcsearch.errors import InputError

LOCK_SECONDS = 30  # another writer holds the lock for one batch, which takes milliseconds
OLDEST_VERSION = (3, 35)  # the first with RETURNING
LOCAL_FILE_SYSTEMS = {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "overlay", "tmpfs", "apfs", "hfs"}
JOURNAL_BYTE = 18  # of the file's header: 2 if it keeps a write-ahead log

_WRITER = """
    PRAGMA temp_store=MEMORY;  -- otherwise each insert of many rows keeps its undo log in a new file
    PRAGMA foreign_keys=ON;
"""
_WRITE_AHEAD_LOG = """
    PRAGMA journal_mode=WAL;
    PRAGMA wal_autocheckpoint=10000;  -- pages: those that many batches touch are copied back once
"""
_ROLLBACK_JOURNAL = "PRAGMA journal_mode=DELETE;"


def sqlite_engine(path: Path, write: bool) -> Engine:
    """An engine that writes, and makes the file if need be, or one that can change nothing."""
    path = path.resolve()
    local = is_local(path)
    if not write:
        mode = _reading_mode(path)
        pragmas = "PRAGMA query_only=ON"
    elif sqlite3.sqlite_version_info < OLDEST_VERSION:
        raise InputError(f"this Python has SQLite {sqlite3.sqlite_version}; use one with 3.35 or later, or PostgreSQL")
    else:
        mode = "mode=rwc"
        pragmas = _WRITER + (_WRITE_AHEAD_LOG if local else _ROLLBACK_JOURNAL)

    def connect() -> sqlite3.Connection:
        uri = f"{path.as_uri()}?{mode}"
        connection = sqlite3.connect(uri, timeout=LOCK_SECONDS, uri=True, isolation_level=None, check_same_thread=False)
        try:
            connection.executescript(pragmas)
        except sqlite3.Error:
            connection.close()  # or it would keep its lock, and bar the next attempt
            raise
        return connection

    engine = create_engine("sqlite://", creator=connect, poolclass=StaticPool if write else NullPool)
    if not write and not local:
        # Under a rollback journal, a reader locks the writer out. So each statement is a transaction of its own, and
        # the option tells a query not to keep one open while its caller works, or itself writes.
        return engine.execution_options(blocks_writers=True)
    # Left to itself, the sqlite3 module would commit each change of the schema at once, and take the write lock late.
    begin = "BEGIN IMMEDIATE" if write else "BEGIN"
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql(begin))
    return engine


def is_local(path: Path) -> bool:
    """Whether the innermost mount that holds this resolved path is of a kind that no other host shares."""
    mounts = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    kinds = (mounts[place] for place in (path, *path.parents) if place in mounts)
    return next(kinds, None) in LOCAL_FILE_SYSTEMS


def is_writable(path: Path) -> bool:
    """Whether we may change the file, and make its journal beside it."""
    effective = os.access in os.supports_effective_ids
    return all(os.access(place, os.W_OK, effective_ids=effective) for place in (path, path.resolve().parent))


def _reading_mode(path: Path) -> str:
    """How to open a file so as to change nothing and leave no log behind."""
    if Path(f"{path}-wal").exists():  # a writer is at work, or was killed
        return "mode=ro"
    if is_writable(path):
        return "mode=rw"  # only this mode removes the empty log that reading makes, or undoes a killed write
    with path.open("rb") as file:
        keeps_log = file.read(JOURNAL_BYTE + 1)[JOURNAL_BYTE:] == b"\2"
    return "immutable=1" if keeps_log else "mode=ro"  # only the first makes no log, and only the second takes locks
