"""The tables. They are private: users query the views, which the migrations define."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    func,
)

from kcsearch.fields import COLUMNS, Declaration

REVISION = "0002"  # the newest migration, repeated here so that a query need not import Alembic
VERSION_TABLE = "kcsearch_version"  # Optuna's storage has the default name

metadata = MetaData()

searches = Table(
    "kc_search",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("state", Text, nullable=False),
    Column("seconds", Double, nullable=False),
    Column("budget", BigInteger),
    Column("created", DateTime(timezone=True), nullable=False, server_default=func.current_timestamp()),
    Column("updated", DateTime(timezone=True), nullable=False, server_default=func.current_timestamp()),
    Column("versions", Text, nullable=False),
    Column("spec", Text, nullable=False),
    Column("sort", Text),  # the order that ranks its cases by its objective
)

# What each search has spent on each shape. The trials themselves are in JSON, which is too slow to add up.
cells = Table(
    "kc_cell",
    metadata,
    Column("n", Integer, primary_key=True),
    Column("d", Integer, primary_key=True),
    Column("k", Integer, primary_key=True),
    Column("search_id", ForeignKey("kc_search.id"), primary_key=True),
    Column("trials", BigInteger, nullable=False),
    Column("worker_seconds", Double, nullable=False),
)

# A row for each trial would cost the driver more than all its other work. The long values come last, where SQLite
# does not have to read past them.
batches = Table(
    "kc_batch",
    metadata,
    Column("search_id", ForeignKey("kc_search.id"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("trials", Integer, nullable=False),
    Column("errors", Integer, nullable=False),
    Column("candidates", BigInteger, nullable=False),
    Column("score", Double),
    Column("worker_seconds", Double, nullable=False),
    Column("seconds", Double, nullable=False),
    Column("lessons", Text),
    Column("trials_json", Text, nullable=False),
)

_SQL_TYPES = {bool: Boolean, int: Integer, float: Double}


def _column(field: Declaration) -> Column:
    return Column(field.name, _SQL_TYPES.get(field.kind, Text), nullable=not field.required, unique=field.name == "id")


# The coordinates are in a table of their own, so that this one is narrow enough to scan.
cases = Table(
    "kc_case",
    metadata,
    Column("serial", Integer, primary_key=True),  # unlike the id it rises, so new coordinates go to the end of a file
    *map(_column, COLUMNS),
    Column("n", Integer, nullable=False),
    Column("d", Integer, nullable=False),
    Column("similarity", Text, nullable=False),
    Column("violation", Boolean, nullable=False),
    Column("search_id", ForeignKey("kc_search.id")),
    Column("trial", BigInteger),
    Column("cell_trials", BigInteger),  # how many all searches had spent on its shape when it was found
    Column("stored", DateTime(timezone=True), nullable=False, server_default=func.current_timestamp()),
)

# Best first, and then all that a filter reads: even one that matches nothing costs a single pass over this index. It
# descends, because a pass that met the worst first would put every row through the sorter of another order.
_RANKED = ("violation", "moved", "strength", "id")
_UNFILTERED = ("gap_before", "gap_after")
_FILTERED = [field.name for field in COLUMNS if field.name not in _RANKED + _UNFILTERED]
BEST = [cases.c[name].desc() for name in _RANKED]
Index("kc_case_best", *BEST, *(cases.c[name] for name in ("search_id", "n", "d", "similarity", *_FILTERED)))

bodies = Table(
    "kc_body",
    metadata,
    Column("serial", ForeignKey("kc_case.serial"), primary_key=True),
    Column("json", Text, nullable=False),
)

# Searches that found a case which was already stored under another search, or under none.
repeats = Table(
    "kc_repeat",
    metadata,
    Column("search_id", ForeignKey("kc_search.id"), primary_key=True),
    Column("case_id", ForeignKey("kc_case.id"), primary_key=True),
)
