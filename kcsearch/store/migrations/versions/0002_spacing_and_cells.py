"""The spacing and the adjusted Rand index of every case, and each search's effort in each cell."""

import json
import logging
import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import sqlalchemy as sa
from alembic import op

from kcsearch.arrays import integers
from kcsearch.deadline import Deadline, OutOfTime
from kcsearch.partitions import adjusted_rand

revision = "0002"
down_revision = "0001"

CHUNK = 200  # cases held at once; one of 20,000 points is megabytes
PROGRESS_EVERY = 100 * CHUNK
SPACING_SECONDS = 60  # enough for any case of a search; a user's own can have millions of points
SORT_OF_OBJECTIVE = {"strength": "strength", "gamma": "gamma", "hardness": "hit_rate"}

log = logging.getLogger("kcsearch")


def upgrade() -> None:
    connection = op.get_bind()
    op.drop_index("kc_case_best", "kc_case")  # first, since it is quicker to build anew than to update
    op.add_column("kc_case", sa.Column("spacing", sa.Double))
    op.add_column("kc_case", sa.Column("adjusted_rand_index", sa.Double))
    op.add_column("kc_case", sa.Column("cell_trials", sa.BigInteger))
    op.add_column("kc_search", sa.Column("sort", sa.Text))
    _measure_cases(connection)
    _count_effort()
    _name_sorts(connection)
    _create_index()
    _replace_views(connection.dialect.name == "sqlite")
    if connection.dialect.name == "postgresql":
        _share_cells(connection)


def _count_effort() -> None:
    op.create_table(
        "kc_cell",
        *(sa.Column(name, sa.Integer, primary_key=True) for name in ("n", "d", "k")),
        sa.Column("search_id", sa.Integer, sa.ForeignKey("kc_search.id"), primary_key=True),
        sa.Column("trials", sa.BigInteger, nullable=False),
        sa.Column("worker_seconds", sa.Double, nullable=False),
    )
    trials = "trials t JOIN kc_search s ON s.name = t.search"
    op.execute(f"""
        INSERT INTO kc_cell (n, d, k, search_id, trials, worker_seconds)
        SELECT n, d, k, s.id, count(*), sum(b.worker_seconds / b.trials)
        FROM {trials} JOIN kc_batch b ON b.search_id = s.id AND b.number = t.batch
        GROUP BY n, d, k, s.id""")
    op.execute(f"""
        UPDATE kc_case SET cell_trials = found.place FROM (
            SELECT case_id, min(place) AS place FROM (
                SELECT case_id, row_number() OVER (PARTITION BY n, d, k ORDER BY s.id, t.number) AS place FROM {trials}
            ) numbered GROUP BY case_id
        ) found WHERE found.case_id = kc_case.id""")


def _share_cells(connection: sa.Connection) -> None:
    """Give the new table the owner and the grants of the batches, so that each role can do what it could before."""
    commands = sa.text("""
        SELECT 'ALTER TABLE kc_cell OWNER TO ' || CAST(relowner AS regrole) FROM pg_class
        WHERE oid = CAST('kc_batch' AS regclass)
        UNION ALL
        SELECT 'GRANT ' || privilege_type || ' ON kc_cell TO '
               || CASE grantee WHEN 0 THEN 'PUBLIC' ELSE CAST(CAST(grantee AS regrole) AS text) END
        FROM pg_class, aclexplode(relacl) WHERE oid = CAST('kc_batch' AS regclass)""")
    for command in connection.scalars(commands).all():
        connection.exec_driver_sql(command, execution_options={"no_parameters": True})


def _measure_cases(connection: sa.Connection) -> None:
    total = connection.scalar(sa.text("SELECT count(*) FROM kc_case"))
    if total:
        log.warning("Upgrading the database: measuring %s cases.", f"{total:,}")
    set_columns = sa.text("UPDATE kc_case SET spacing = :spacing, adjusted_rand_index = :index WHERE serial = :serial")
    set_body = sa.text("UPDATE kc_body SET json = :json WHERE serial = :serial")
    done = 0
    for chunk in _bodies(connection):
        rows = [_measured(serial, json.loads(text)) for serial, text in chunk]
        connection.execute(set_columns, rows)
        connection.execute(set_body, rows)
        done += len(rows)
        if done % PROGRESS_EVERY == 0:
            log.warning("Upgrading the database: %s of %s cases.", f"{done:,}", f"{total:,}")


def _bodies(connection: sa.Connection) -> Iterator[Any]:
    query = sa.text(f"SELECT serial, json FROM kc_body WHERE serial > :last ORDER BY serial LIMIT {CHUNK}")
    last = 0
    while chunk := connection.execute(query, {"last": last}).all():
        yield chunk
        last = chunk[-1].serial


def _measured(serial: int, record: dict[str, Any]) -> dict[str, Any]:
    from kcsearch.measures.spacing import spacing  # it loads Numba, which a new database does without

    record = {name: value for name, value in record.items() if not isinstance(value, float) or math.isfinite(value)}
    with suppress(OutOfTime):
        sides = integers(record["before"]), integers(record["after"])
        record["spacing"] = spacing(*sides, deadline=Deadline(SPACING_SECONDS))
    index = adjusted_rand(integers(record["labels_before"]), integers(record["labels_after"]))
    record["adjusted_rand_index"] = index
    if record["verdict"] in ("invalid", "tie") and "the optimum after is not proven" in record.get("note", ""):
        record["after_proven"] = False
    return {"serial": serial, "spacing": record.get("spacing"), "index": index, "json": json.dumps(record)}


def _name_sorts(connection: sa.Connection) -> None:
    for id, spec in connection.execute(sa.text("SELECT id, spec FROM kc_search")).all():
        sort = SORT_OF_OBJECTIVE.get(json.loads(spec).get("objective"), "best")
        connection.execute(sa.text("UPDATE kc_search SET sort = :sort WHERE id = :id"), {"sort": sort, "id": id})


def _create_index() -> None:
    order: list[Any] = [sa.desc(sa.column(name)) for name in ("violation", "moved", "strength", "id")]
    filtered = ["search_id", "n", "d", "similarity", "verdict", "k", "immune", "hit_rate", "hit_rate_random", "alpha"]
    filtered += ["gamma", "geometry", "transform", "spacing", "breaks_refinement", "adjusted_rand_index"]
    op.create_index("kc_case_best", "kc_case", [*order, *filtered])


def _replace_views(sqlite: bool) -> None:
    """New columns come last, so that PostgreSQL can keep a view's grants and the user's views on it."""

    def item(*path: str | int, kind: str = "TEXT") -> str:
        if sqlite:  # its ->> is too recent
            steps = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
            return f"CAST(json_extract(t.value, '${steps}') AS {kind})"
        return f"CAST(t.value #>> '{{{','.join(map(str, path))}}}' AS {kind})"

    as_json = "" if sqlite else "::jsonb"
    views = {
        "cases": """
            SELECT c.id, verdict, n, d, k, moved, strength, hit_rate, hit_rate_random, alpha, gamma, gap_before,
                   gap_after, breaks_refinement, immune, geometry, transform, s.name AS search, trial, similarity,
                   stored, spacing, adjusted_rand_index
            FROM kc_case c LEFT JOIN kc_search s ON s.id = c.search_id""",
        "trials": f"""
            SELECT s.name AS search, {item(0, kind="BIGINT")} AS number, b.number AS batch,
                   {", ".join(f"{item(1, name, kind='INTEGER')} AS {name}" for name in "ndk")},
                   {item(1, "geometry")} AS geometry, {item(1, "transform")} AS transform,
                   {item(2, kind="DOUBLE PRECISION")} AS score, {item(3, kind="BIGINT")} AS candidates,
                   {item(4)} AS case_id, {item(5)} AS error, {item(1)}{as_json} AS params, {item(1, "move")} AS move
            FROM kc_batch b JOIN kc_search s ON s.id = b.search_id,
                 {"json_each" if sqlite else "jsonb_array_elements"}(b.trials_json{as_json}) t""",
    }
    for name, query in views.items():
        if sqlite:
            op.execute(f"DROP VIEW {name}")
        op.execute(f"CREATE {'' if sqlite else 'OR REPLACE '}VIEW {name} AS {query}")
