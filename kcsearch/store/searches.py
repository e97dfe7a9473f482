"""Reading searches: how far each has come, and its trials."""

import json
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, Row, func, select

from kcsearch.store.database import reading
from kcsearch.store.filters import Filters, find_search, found_by
from kcsearch.store.location import Location
from kcsearch.store.queries import LISTED, best_rows, fetch
from kcsearch.store.records import search_cells
from kcsearch.store.tables import batches, cases, searches
from kcsearch.trial import Trial

SILENT_SECONDS = 60  # a driver reports every few seconds, between trials; silent for this long, it was probably killed
_VERDICTS = {"violations": "violation", "consistent": "consistent", "unproven": "unproven"}


def status(db: Location = None, *, search: str | None = None) -> list[dict[str, Any]]:
    """How far each search has come. It is up to date while a search runs.

    Parameters
    ----------
    db
        The database.
    search
        The name of one search. The default is all of them, oldest first.

    Returns
    -------
    list of dict
        For each search, its `name`, `state` and `budget` of trials, and these keys:

        - `trials`, `errors`, `candidates`, `seconds`: its totals; `rate` is trials a second.
        - `violations`, `consistent`, `unproven`: its stored cases.
        - `best`, `moved`, `strength`: its best proven case, by its own objective.
        - `cells`, `cells_at_bound`: its shapes, and how many of them can move no more points.
        - `improved`, `trials_since`: when one of its records last rose.

    Examples
    --------
    >>> import kcsearch
    >>> _ = kcsearch.search(n=12, d=2, k=2, trials=4, workers=0)
    >>> [(row["state"], row["trials"], row["cells_at_bound"]) for row in kcsearch.status()]
    [('finished', 4, 1)]
    """
    query = select(searches, func.current_timestamp().label("now")).order_by(searches.c.id)
    with reading(db) as connection:
        if search is not None:
            query = query.where(searches.c.id == find_search(connection, search))
        return [_status(connection, row) for row in connection.execute(query).all()]


def progress(db: Location = None) -> list[dict[str, Any]]:
    """The best proven score of each search over time.

    Parameters
    ----------
    db
        The database.

    Returns
    -------
    list of dict
        With the keys `search`, `seconds`, `trials` and `score`: a row for each rise, and one for the end.

    Examples
    --------
    >>> import kcsearch
    >>> _ = kcsearch.search(n=12, d=2, k=2, trials=4, workers=0)
    >>> round(kcsearch.progress()[-1]["score"], 1)  # the share of the points that move
    0.5
    """
    query = select(searches.c.name, batches.c.seconds, batches.c.trials, batches.c.score).join(batches)
    with reading(db) as connection:
        history = connection.execute(query.order_by(searches.c.id, batches.c.seconds)).all()
    return [row for _, own in groupby(history, key=lambda batch: batch.name) for row in _rises(list(own))]


def trials(search: str, db: Location = None) -> Iterator[Trial]:
    """The trials of a search, in order."""
    with reading(db) as connection:
        query = select(batches.c.trials_json).where(batches.c.search_id == find_search(connection, search))
        for text in connection.scalars(query.order_by(batches.c.number), execution_options={"yield_per": 10}):
            yield from _parse(text)


def best_trial(search: str, db: Location = None) -> Trial | None:
    """The trial of a search with the best proven score."""
    with reading(db) as connection:
        return _best_trial(connection, find_search(connection, search))


def _parse(text: str) -> list[Trial]:
    return [Trial(*fields) for fields in json.loads(text)]


def _rises(history: list[Any]) -> Iterator[dict[str, Any]]:
    count = 0
    best = None
    for batch in history:
        count += batch.trials
        rose = batch.score is not None and (best is None or batch.score > best)
        if rose:
            best = batch.score
        if rose or (batch is history[-1] and best is not None):
            yield {"search": batch.name, "seconds": batch.seconds, "trials": count, "score": best}


def _status(connection: Connection, search: Row[Any]) -> dict[str, Any]:
    sums = (func.coalesce(func.sum(batches.c[name]), 0) for name in ("trials", "errors", "candidates"))
    totals = connection.execute(select(*sums).where(batches.c.search_id == search.id)).one()
    count, errors, candidates = map(int, totals)
    tallies = (func.count().filter(cases.c.verdict == verdict).label(name) for name, verdict in _VERDICTS.items())
    verdicts = connection.execute(select(*tallies).where(found_by(search.id))).one()._asdict()
    best = _best(connection, search, bool(verdicts["violations"]))
    is_late = (search.now - search.updated).total_seconds() > SILENT_SECONDS
    return {
        "name": search.name,
        "state": "silent" if is_late and search.state in ("starting", "running") else search.state,
        "trials": count,
        "budget": search.budget,
        "errors": errors,
        "candidates": candidates,
        **verdicts,
        "seconds": round(search.seconds, 3),
        "rate": round(count / search.seconds, 2) if search.seconds else None,
        "best": best.get("id"),
        "moved": best.get("moved"),
        "strength": best.get("strength"),
        **search_cells(connection, search),
    }


def _best(connection: Connection, search: Row[Any], has_violations: bool) -> dict[str, Any]:
    """By the search's own objective. If no column holds that, the scores of its trials do."""
    trial = _best_trial(connection, search.id) if search.sort is None else None
    if trial and trial.case:
        return dict(next(fetch(connection, LISTED, iter([trial.case]))))
    verdicts = ["violation"] if has_violations else ["consistent", "tie"]
    if search.sort == "hit_rate":  # a hard case for k-means need not be a violation
        verdicts = ["violation", "consistent"]
    rows = best_rows(connection, Filters(search=search.name, verdict=verdicts), search.sort or "best", 1)
    return rows[0] if rows else {}


def _best_trial(connection: Connection, search_id: int) -> Trial | None:
    scored = select(batches.c.trials_json).where(batches.c.search_id == search_id, batches.c.score.is_not(None))
    text = connection.scalar(scored.order_by(batches.c.score.desc(), batches.c.number).limit(1))
    proven = [trial for trial in _parse(text or "[]") if trial.is_proven]
    return max(proven, key=lambda trial: trial.score or 0, default=None)
