"""What a search writes: its own row, and a transaction for each batch.

A batch is a pure function of its number, and a shorter run of it is a prefix of a longer one. So the longest run wins,
and neither a repeated write nor a second driver can do harm.
"""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from pydantic_core import to_json
from sqlalchemy import Connection, Insert, func, select

from kcsearch.case import Case
from kcsearch.errors import InputError
from kcsearch.store.database import Writer, reading
from kcsearch.store.location import Location
from kcsearch.store.statements import insert
from kcsearch.store.tables import batches, searches
from kcsearch.store.writing import Found, write_cases
from kcsearch.trial import Trial

SHOWN_DIFFERENCE = 60  # characters of a spec's value in a message; the user's points can be megabytes


class BatchRows(NamedTuple):
    columns: dict[str, Any]
    cases: list[Found]
    error: str | None  # of the last trial that raised


def batch_rows(
    search_id: int, number: int, trials: Sequence[Trial], cases: Sequence[Case], lessons: list | None, seconds: float
) -> BatchRows:
    """Made on the worker, so that the driver has only to pass them on. A batch that was cut short has no lessons."""
    first_finder = {trial.case: int(trial.number) for trial in reversed(trials)}
    errors = [trial.error for trial in trials if trial.error is not None]
    columns = {
        "search_id": search_id,
        "number": number,
        "trials": len(trials),
        "errors": len(errors),
        "candidates": int(sum(trial.candidates for trial in trials)),
        "score": max((float(trial.score) for trial in trials if trial.score is not None), default=None),
        "worker_seconds": seconds,
        "lessons": None if lessons is None else json.dumps(lessons),
        "trials_json": to_json(trials, inf_nan_mode="null", fallback=lambda value: value.tolist()).decode(),
    }
    rows = [(case.warmed(), first_finder.get(case.id)) for case in cases]
    return BatchRows(columns, rows, errors[-1] if errors else None)


class Journal(Writer):
    """One search, made if its name is new."""

    def __init__(self, db: Location, name: str, spec: dict[str, Any], versions: dict[str, str]) -> None:
        super().__init__(db)
        self._db = db
        values = {"name": name, "state": "starting", "seconds": 0, "spec": json.dumps(spec)}

        def begin(connection: Connection) -> Any:
            new = insert(connection.dialect.name, searches).values(**values, versions=json.dumps(versions))
            connection.execute(new.on_conflict_do_nothing())
            return connection.execute(select(searches).where(searches.c.name == name)).one()

        row = self.transact(begin)
        self.search_id: int = row.id
        self.earlier_seconds: float = row.seconds
        self.changed_versions = _differences(json.loads(row.versions), versions)
        if changed := _differences(json.loads(row.spec), spec):
            self.close()
            raise InputError(f"the search {name!r} has another spec ({changed}); choose another --name")

    def batches(self) -> Iterator[tuple[int, int, str | None]]:
        """The number, count of trials and lessons of each stored batch, in order."""
        query = select(batches.c.number, batches.c.trials, batches.c.lessons).order_by(batches.c.number)
        with reading(self._db) as connection:
            own = query.where(batches.c.search_id == self.search_id)
            yield from connection.execute(own, execution_options={"yield_per": 100})

    def write(self, rows: BatchRows, seconds: float) -> list[dict[str, Any]]:
        """Store a batch that ended `seconds` into this run, and return the columns of the cases that are news."""

        def work(connection: Connection) -> list[dict[str, Any]]:
            columns = rows.columns | {"seconds": self.earlier_seconds + seconds}
            connection.execute(_longest_wins(connection.dialect.name), columns)
            news = write_cases(connection, rows.cases, self.search_id)
            return [vars(c) | {"n": c.n, "d": c.d, "violation": c.verdict == "violation"} for c in news]

        return self.transact(work)

    def beat(self, state: str, seconds: float, budget: int | None) -> None:
        values = {"state": state, "seconds": self.earlier_seconds + seconds, "budget": budget}
        change = searches.update().where(searches.c.id == self.search_id).values(updated=func.current_timestamp())
        self.transact(lambda connection: connection.execute(change, values))


@cache
def _longest_wins(dialect: str) -> Insert:
    statement = insert(dialect, batches)
    return statement.on_conflict_do_update(
        index_elements=batches.primary_key,
        set_={column.name: statement.excluded[column.name] for column in batches.c if not column.primary_key},
        where=statement.excluded.trials > batches.c.trials,
    )


def _differences(old: dict[str, Any], new: dict[str, Any]) -> str:
    def brief(value: Any) -> str:
        text = json.dumps(value)
        return text if len(text) <= SHOWN_DIFFERENCE else f"{text[:SHOWN_DIFFERENCE]}..."

    changed = (key for key in old | new if old.get(key) != new.get(key))
    return "; ".join(f"{key} was {brief(old.get(key))}, now {brief(new.get(key))}" for key in changed)
