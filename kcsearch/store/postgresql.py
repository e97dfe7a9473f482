"""Connecting to PostgreSQL, and saying why that failed without repeating any of the URL."""

import re

from sqlalchemy import URL, Engine, create_engine
from sqlalchemy.exc import ArgumentError

from kcsearch.errors import InputError

CONNECT_SECONDS = 10  # a host that drops packets would otherwise hang the command for minutes

# The client and the server quote what they were given, and a slip can put the password anywhere in that. So their
# message only chooses one of ours: the first whose pattern it holds.
_CAUSES = {
    "password authentication failed|SASL authentication failed": "password authentication failed",
    "no password supplied": "it asks for a password; put one in ~/.pgpass or PGPASSWORD",
    "database .* does not exist|no such database": "that database does not exist",
    "role .* does not exist|no such user": "that user does not exist",
    "pg_hba.conf": "pg_hba.conf does not admit this host, user and database",
    "permission denied for database|not permitted to log in": "that user may not connect",
    "database system is": "it is starting up or shutting down",
    "too many (clients|connections)|connection slots": "it has too many connections",
    "resolve host|translate host": "the host name is unknown",
    "Connection refused": "Connection refused",
    "No such file or directory": "no server listens on the local socket",
    "timeout expired|timed out|No route to host|unreachable": "it does not answer",
    "closed the connection": "it closed the connection",
    "invalid .*value|bad value|invalid port|unrecognized|unsupported startup": "a parameter of the URL is not valid",
    "SSL|certificate": "SSL could not be set up as the URL or the server demands",
}
_REACHED = re.compile(r'server at "([0-9a-f.:]+)", port ([0-9]+)')  # an address that the client did try


def postgresql_engine(url: URL, write: bool) -> Engine:
    """An engine that writes, or one whose transactions are read-only and see one moment, as they do in SQLite."""
    try:
        from psycopg.pq import Conninfo
    except ImportError:
        raise InputError("PostgreSQL needs psycopg: pip install 'psycopg[binary]', or the extra `postgres`") from None
    refusal = InputError("a parameter of the database URL is not valid; it is not shown, as it may hold a password")
    if url.query.keys() - {option.keyword.decode() for option in Conninfo.get_defaults()}:
        raise refusal
    arguments = {
        "connect_timeout": url.query.get("connect_timeout", CONNECT_SECONDS),
        "client_encoding": "utf8",  # a database in SQL_ASCII would otherwise answer in bytes
        "prepare_threshold": None,  # behind PgBouncer, the next transaction may get another session
    }
    options = {} if write else {"postgresql_readonly": True, "isolation_level": "REPEATABLE READ"}
    try:
        return create_engine(url, connect_args=arguments, execution_options=options)
    except ArgumentError:
        raise refusal from None


def connection_failure(message: str) -> str:
    """Why the client could not connect, in words of our own."""
    causes = (cause for pattern, cause in _CAUSES.items() if re.search(pattern, message))
    cause = next(causes, "psql with the same URL will say why")
    reached = _REACHED.search(message)
    where = f" at {reached[1]}, port {reached[2]}" if reached else ""
    return f"cannot connect to PostgreSQL{where}: {cause}"
