"""Searches, their batches, cases, and the views that users query."""

from functools import partial
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _views(sqlite: bool) -> dict[str, str]:
    def item(value: str, *path: str | int, kind: str = "TEXT") -> str:
        if sqlite:  # its ->> is too recent
            steps = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
            return f"CAST(json_extract({value}, '${steps}') AS {kind})"
        return f"CAST({value} #>> '{{{','.join(map(str, path))}}}' AS {kind})"

    json = "" if sqlite else "::jsonb"
    trial = partial(item, "t.value")
    return {
        "cases": """
            SELECT c.id, verdict, n, d, k, moved, strength, hit_rate, hit_rate_random, alpha, gamma, gap_before,
                   gap_after, breaks_refinement, immune, geometry, transform, s.name AS search, trial, similarity,
                   stored
            FROM kc_case c LEFT JOIN kc_search s ON s.id = c.search_id""",
        "case_json": "SELECT id, json FROM kc_case JOIN kc_body USING (serial)",
        "findings": """
            SELECT s.name AS search, c.id AS case_id FROM kc_case c JOIN kc_search s ON s.id = c.search_id
            UNION ALL SELECT s.name, r.case_id FROM kc_repeat r JOIN kc_search s ON s.id = r.search_id""",
        "searches": f"""
            SELECT name, state, {item(f"spec{json}", "seed")} AS seed, budget, coalesce(trials, 0) AS trials,
                   coalesce(errors, 0) AS errors, coalesce(candidates, 0) AS candidates, score, seconds,
                   coalesce(worker_seconds, 0) AS worker_seconds, created, updated,
                   spec{json} AS spec, versions{json} AS versions
            FROM kc_search s LEFT JOIN (
                SELECT search_id, sum(trials) AS trials, sum(errors) AS errors, max(score) AS score,
                       CAST(sum(candidates) AS BIGINT) AS candidates, sum(worker_seconds) AS worker_seconds
                FROM kc_batch GROUP BY search_id) b ON b.search_id = s.id""",
        "trials": f"""
            SELECT s.name AS search, {trial(0, kind="BIGINT")} AS number, b.number AS batch,
                   {", ".join(f"{trial(1, name, kind='INTEGER')} AS {name}" for name in "ndk")},
                   {trial(1, "geometry")} AS geometry, {trial(1, "transform")} AS transform,
                   {trial(2, kind="DOUBLE PRECISION")} AS score, {trial(3, kind="BIGINT")} AS candidates,
                   {trial(4)} AS case_id, {trial(5)} AS error, {trial(1)}{json} AS params
            FROM kc_batch b JOIN kc_search s ON s.id = b.search_id,
                 {"json_each" if sqlite else "jsonb_array_elements"}(b.trials_json{json}) t""",
    }


def _required(kind: type[sa.types.TypeEngine], *names: str) -> list[sa.Column]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _now(name: str) -> sa.Column:
    return sa.Column(name, sa.DateTime(timezone=True), nullable=False, server_default=sa.func.current_timestamp())


def _search(primary_key: bool) -> sa.Column:
    return sa.Column("search_id", sa.Integer, sa.ForeignKey("kc_search.id"), primary_key=primary_key)


def upgrade() -> None:
    op.create_table(
        "kc_search",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        *_required(sa.Text, "state"),
        *_required(sa.Double, "seconds"),
        sa.Column("budget", sa.BigInteger),
        _now("created"),
        _now("updated"),
        *_required(sa.Text, "versions", "spec"),
    )
    op.create_table(
        "kc_batch",
        _search(primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        *_required(sa.Integer, "trials", "errors"),
        *_required(sa.BigInteger, "candidates"),
        sa.Column("score", sa.Double),
        *_required(sa.Double, "worker_seconds", "seconds"),
        sa.Column("lessons", sa.Text),
        *_required(sa.Text, "trials_json"),
    )
    measures = ("hit_rate", "hit_rate_random", "alpha", "gamma", "gap_before", "gap_after")
    op.create_table(
        "kc_case",
        sa.Column("serial", sa.Integer, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        *_required(sa.Text, "verdict"),
        *_required(sa.Integer, "n", "d", "k", "moved"),
        *_required(sa.Double, "strength"),
        *(sa.Column(name, sa.Double) for name in measures),
        *_required(sa.Boolean, "breaks_refinement"),
        sa.Column("immune", sa.Boolean),
        sa.Column("geometry", sa.Text),
        sa.Column("transform", sa.Text),
        _search(primary_key=False),
        sa.Column("trial", sa.BigInteger),
        *_required(sa.Text, "similarity"),
        *_required(sa.Boolean, "violation"),
        _now("stored"),
    )
    order: list[Any] = [sa.desc(sa.column(name)) for name in ("violation", "moved", "strength", "id")]
    numbers = ["verdict", "search_id", "n", "d", "k", "hit_rate", "alpha", "gamma", "immune", "breaks_refinement"]
    op.create_index("kc_case_best", "kc_case", [*order, *numbers, "geometry", "transform", "similarity"])
    op.create_table(
        "kc_body",
        sa.Column("serial", sa.Integer, sa.ForeignKey("kc_case.serial"), primary_key=True),
        *_required(sa.Text, "json"),
    )
    op.create_table(
        "kc_repeat",
        _search(primary_key=True),
        sa.Column("case_id", sa.Text, sa.ForeignKey("kc_case.id"), primary_key=True),
    )
    for name, query in _views(op.get_bind().dialect.name == "sqlite").items():
        op.execute(f"CREATE VIEW {name} AS {query}")
