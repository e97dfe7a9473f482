"""Inserts that SQLite and PostgreSQL need in different forms."""

import json
from importlib import import_module
from typing import Any

from sqlalchemy import JSON, Connection, Insert, Result, Table, Text, bindparam, cast, column, func, select


def insert(dialect: str, table: Table) -> Any:
    """An INSERT that can take ON CONFLICT, which SQLAlchemy offers for each dialect apart."""
    return import_module(f"sqlalchemy.dialects.{dialect}").insert(table)


def insert_many(dialect: str, table: Table, names: list[str]) -> Any:
    """An `insert` of these columns for `execute_many`.

    PostgreSQL gets its rows as one JSON value, since psycopg is slow to parse a statement of many parameters.
    """
    if dialect == "sqlite":
        return insert(dialect, table)
    rows = func.json_to_recordset(cast(bindparam("rows", type_=Text), JSON))
    typed = rows.table_valued(*(column(name, table.c[name].type) for name in names)).render_derived(with_types=True)
    return insert(dialect, table).from_select(names, select(typed))


def execute_many(connection: Connection, statement: Insert, rows: list[dict[str, Any]]) -> Result:
    """Run a statement of `insert_many` on rows of plain, finite values."""
    if connection.dialect.name == "sqlite":
        return connection.execute(statement, rows)
    # A database in SQL_ASCII takes any bytes, but no escape of a character beyond ASCII.
    return connection.execute(statement, {"rows": json.dumps(rows, ensure_ascii=False)})
