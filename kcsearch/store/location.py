"""Where a database is: from what the user typed to a URL, and from that to a name that is safe to show."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from kcsearch.errors import InputError
from kcsearch.passwords import PASSWORD_KEY, is_connection_string

Location = str | os.PathLike[str] | None  # a path or an SQLAlchemy URL; None is $KCSEARCH_DB, or else kcsearch.db

DEFAULT = "kcsearch.db"

# Stricter than SQLAlchemy's pattern, which takes a slip for another host or port and so sends the password there.
_POSTGRESQL = re.compile(
    r"""
    (postgres|postgresql|postgresql\+psycopg)://
    ([^:/?]* (:[^@]*)? @)?                       # user and password
    ([\w.,-]* | \[[\w:.%]+\])                    # host
    (:[1-9][0-9]{0,4})?                          # port
    (/[^@/?]*)?                                  # database
    (\?\w+=[^@&]* (&\w+=[^@&]*)* )?              # parameters
    """,
    re.VERBOSE,
)
_AT_IN_PARAMETER = re.compile(r"\?\w+=.*@")  # all before it would be read as the user and the password
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f]")  # the client drops all that follows a zero, the port too
_SQLITE = re.compile(r"sqlite(\+\w+)?://(/|$)")

_MALFORMED = (
    "the database is neither a URL such as postgresql://USER:PASSWORD@HOST:PORT/NAME (write an @ in a password as %40) "
    "nor a file such as NAME.db in a folder that exists; it is not shown, as it may hold a password"
)


def default_location() -> str:
    """The database of a command or function that is given none."""
    return os.environ.get("KCSEARCH_DB") or DEFAULT


def locate(db: Location) -> URL:
    """The URL of a SQLite file or a PostgreSQL database. A refusal repeats nothing of what was given."""
    text = default_location() if db is None else os.fspath(db)
    if not is_connection_string(text):
        return _file_url(text)
    text = text.strip()
    try:
        url = make_url(text)
    except ArgumentError, ValueError:
        raise InputError(_MALFORMED) from None
    if _SQLITE.match(text) and not PASSWORD_KEY.search(text) and not is_connection_string(url.database or ""):
        return _file_url(url.database or "")
    if not _POSTGRESQL.fullmatch(text) or _AT_IN_PARAMETER.search(text) or _CONTROL_CHARACTER.search(unquote(text)):
        raise InputError(_MALFORMED)
    return url.set(drivername="postgresql")


def is_url(text: str) -> bool:
    """Whether the text is for `locate` alone: it must be neither opened as a file nor shown."""
    return is_connection_string(text)


def file_of(url: URL) -> Path | None:
    """The file of a SQLite database; None for a server."""
    if url.get_backend_name() != "sqlite":
        return None
    return Path(os.path.expanduser(url.database or ""))  # noqa: PTH111, as Path would raise on an unknown user


def shown(url: URL) -> str:
    """The name of a database that has been opened, without its password.

    Before a server has accepted the user and the database, a slip may have put the password in either.
    """
    if path := file_of(url):
        return str(path)
    public = {key: value for key, value in url.query.items() if not PASSWORD_KEY.search(f"{key}={value}")}
    return str(URL.create(url.drivername, url.username, None, url.host, url.port, url.database, public))


def has_password(url: URL) -> bool:
    """Whether `shown` leaves out something that a connection needs."""
    return bool(url.password or url.query.get("password"))


def _file_url(path: str) -> URL:
    if path in ("", "-", ":memory:") or "\0" in path:
        raise InputError("the database must be a file, or a URL such as postgresql://USER@HOST/NAME")
    return URL.create("sqlite", database=path)
