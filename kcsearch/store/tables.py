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

REVISION = "0001"  # the newest migration, repeated here so that a query need not import Alembic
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

# The coordinates are in a table of their own, so that this one is narrow enough to scan.
cases = Table(
    "kc_case",
    metadata,
    Column("serial", Integer, primary_key=True),  # unlike the id it rises, so new coordinates go to the end of a file
    Column("id", Text, nullable=False, unique=True),
    Column("verdict", Text, nullable=False),
    Column("n", Integer, nullable=False),
    Column("d", Integer, nullable=False),
    Column("k", Integer, nullable=False),
    Column("moved", Integer, nullable=False),
    Column("strength", Double, nullable=False),
    Column("hit_rate", Double),
    Column("hit_rate_random", Double),
    Column("alpha", Double),
    Column("gamma", Double),
    Column("gap_before", Double),
    Column("gap_after", Double),
    Column("breaks_refinement", Boolean, nullable=False),
    Column("immune", Boolean),
    Column("geometry", Text),
    Column("transform", Text),
    Column("search_id", ForeignKey("kc_search.id")),
    Column("trial", BigInteger),
    Column("similarity", Text, nullable=False),
    Column("violation", Boolean, nullable=False),
    Column("stored", DateTime(timezone=True), nullable=False, server_default=func.current_timestamp()),
)

# Best first, and then all that a filter reads: even one that matches nothing costs a single pass over this index. It
# descends, because a pass that met the worst first would put every row through the sorter of another order.
BEST = [cases.c[name].desc() for name in ("violation", "moved", "strength", "id")]
_FILTERED = ("verdict", "search_id", "n", "d", "k", "hit_rate", "alpha", "gamma", "immune", "breaks_refinement")
Index("kc_case_best", *BEST, *(cases.c[name] for name in (*_FILTERED, "geometry", "transform", "similarity")))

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
