"""Reading searches: how far each has come, and its trials."""

import json
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, func, select

from kcsearch.store.database import reading
from kcsearch.store.filters import Filters, find_search, found_by
from kcsearch.store.location import Location
from kcsearch.store.queries import best_rows
from kcsearch.store.tables import batches, cases, searches
from kcsearch.trial import Trial

SILENT_SECONDS = 60  # a driver reports every few seconds, between trials; silent for this long, it was probably killed
_VERDICTS = {"violations": "violation", "consistent": "consistent", "unproven": "unproven"}
_SORT_OF = {"strength": "strength", "gamma": "gamma", "hardness": "hit_rate"}


def status(db: Location = None, *, search: str | None = None) -> list[dict[str, Any]]:
    """A row for each search, oldest first, or for the one named. It is up to date while the search runs."""
    query = select(searches, func.current_timestamp().label("now")).order_by(searches.c.id)
    with reading(db) as connection:
        if search is not None:
            query = query.where(searches.c.id == find_search(connection, search))
        return [_status(connection, row) for row in connection.execute(query).all()]


def progress(db: Location = None) -> list[dict[str, Any]]:
    """The best `score` of each `search` by `seconds` and `trials`: a row for each rise, and one for the end."""
    query = select(searches.c.name, batches.c.seconds, batches.c.trials, batches.c.score).join(batches)
    rows: list[dict[str, Any]] = []
    with reading(db) as connection:
        history = connection.execute(query.order_by(searches.c.id, batches.c.seconds)).all()
    for name, own in groupby(history, key=lambda batch: batch.name):
        trials, best, ends = 0, None, list(own)
        for batch in ends:
            trials += batch.trials
            if rose := batch.score is not None and (best is None or batch.score > best):
                best = batch.score
            if rose or (batch is ends[-1] and best is not None):
                rows.append({"search": name, "seconds": batch.seconds, "trials": trials, "score": best})
    return rows


def trials(search: str, db: Location = None) -> Iterator[Trial]:
    """The trials of a search, in order."""
    with reading(db) as connection:
        query = select(batches.c.trials_json).where(batches.c.search_id == find_search(connection, search))
        for text in connection.scalars(query.order_by(batches.c.number), execution_options={"yield_per": 10}):
            yield from map(Trial._make, json.loads(text))


def _status(connection: Connection, search: Any) -> dict[str, Any]:
    sums = (func.coalesce(func.sum(batches.c[name]), 0) for name in ("trials", "errors", "candidates"))
    trials, errors, candidates = map(
        int, connection.execute(select(*sums).where(batches.c.search_id == search.id)).one()
    )
    tallies = (func.count().filter(cases.c.verdict == verdict).label(name) for name, verdict in _VERDICTS.items())
    counts = connection.execute(select(*tallies).where(found_by(search.id))).one()._asdict()
    best = _best(connection, search, bool(counts["violations"]))
    silent = search.state in ("starting", "running") and (search.now - search.updated).total_seconds() > SILENT_SECONDS
    return {
        "name": search.name,
        "state": "silent" if silent else search.state,
        "trials": trials,
        "budget": search.budget,
        "errors": errors,
        "candidates": candidates,
        **counts,
        "seconds": round(search.seconds, 3),
        "rate": round(trials / search.seconds, 2) if search.seconds else None,
        "best": best.get("id"),
        "moved": best.get("moved"),
        "strength": best.get("strength"),
    }


def _best(connection: Connection, search: Any, has_violations: bool) -> dict[str, Any]:
    """By the search's own objective."""
    objective = json.loads(search.spec).get("objective")
    filters = Filters(search=search.name)
    if objective == "hardness":
        filters["verdict"] = ("violation", "consistent")
    elif has_violations:
        filters["verdict"] = "violation"
    return next(iter(best_rows(connection, filters, _SORT_OF.get(objective, "best"), 1)), {})
