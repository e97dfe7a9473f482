"""What a search writes: its own row, and a transaction for each batch.

A batch is a pure function of its number, and a shorter run of it is a prefix of a longer one. So a write adds only the
trials that are not stored yet, and neither a repeated write nor a second driver can do harm.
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
from kcsearch.store.effort import add_effort
from kcsearch.store.location import Location
from kcsearch.store.statements import insert
from kcsearch.store.tables import batches, searches
from kcsearch.store.writing import write_cases
from kcsearch.trial import BatchResult, Trial

SHOWN_DIFFERENCE = 60  # characters of a spec's value in a message; the user's points can be megabytes


class News(NamedTuple):
    """What a write added to a search."""

    trials: list[Trial]
    cases: list[Case]


class Journal(Writer):
    """One search, made if its name is new. `sort` is the order that ranks its cases, if a column can."""

    def __init__(
        self, db: Location, name: str, spec: dict[str, Any], versions: dict[str, str], sort: str | None = "best"
    ) -> None:
        super().__init__(db)
        self.db = db
        self.search_name = name
        values = {"name": name, "state": "starting", "seconds": 0, "sort": sort, "versions": json.dumps(versions)}
        values["spec"] = json.dumps(spec, ensure_ascii=False)  # PostgreSQL in SQL_ASCII refuses escapes

        def begin(connection: Connection) -> Any:
            connection.execute(insert(connection.dialect.name, searches).values(**values).on_conflict_do_nothing())
            return connection.execute(select(searches).where(searches.c.name == name)).one()

        row = self.transact(begin)
        self.is_new: bool = row.state == "starting"  # no driver has run it yet
        self.search_id: int = row.id
        self.earlier_seconds: float = row.seconds
        self.changed_versions = _differences(json.loads(row.versions), versions)
        if changed := _differences(_flattened(json.loads(row.spec)), _flattened(spec)):
            self.close()
            raise InputError(f"the search {name!r} has another spec ({changed}); choose another --name")

    def batches(self) -> Iterator[tuple[int, int, str]]:
        """The number, count of trials and lessons of each stored batch that was not cut short, in order."""
        query = select(batches.c.number, batches.c.trials, batches.c.lessons).order_by(batches.c.number)
        own = query.where(batches.c.search_id == self.search_id, batches.c.lessons.is_not(None))
        with reading(self.db) as connection:
            yield from connection.execute(own, execution_options={"yield_per": 100})

    def adopt(self, cases: Sequence[Case]) -> None:
        """Store proven cases as the search's own, though no trial of it found them."""
        if cases:
            found = [(case, None) for case in cases]
            self.transact(lambda connection: write_cases(connection, found, self.search_id))

    def write(self, result: BatchResult, seconds: float) -> News:
        """Store a batch that ended `seconds` into this run."""
        first_finder = {trial.case: trial.number for trial in reversed(result.trials)}
        found = [(case, first_finder.get(case.id)) for case in result.cases]

        def work(connection: Connection) -> News:
            trials = self._add_trials(connection, result, self.earlier_seconds + seconds)
            tried = {trial.number: (trial.params["n"], trial.params["d"], trial.params["k"]) for trial in trials}
            add_effort(connection, self.search_id, tried.values(), result.seconds * len(trials) / len(result.trials))
            return News(trials, write_cases(connection, found, self.search_id, tried))

        return self.transact(work)

    def beat(self, state: str, seconds: float, budget: int | None) -> None:
        """Store the state of the search, `seconds` into this run."""
        values = {"state": state, "seconds": self.earlier_seconds + seconds, "budget": budget}
        change = searches.update().where(searches.c.id == self.search_id).values(updated=func.current_timestamp())
        self.transact(lambda connection: connection.execute(change, values))

    def _add_trials(self, connection: Connection, result: BatchResult, seconds: float) -> list[Trial]:
        """Make or extend the row of a batch, and return the trials that are new."""
        key = {"search_id": self.search_id, "number": result.number}
        columns = {"lessons": result.lessons, "worker_seconds": result.seconds, "seconds": seconds}
        row = key | columns | _trial_columns(result.trials)
        if connection.execute(_new_batch(connection.dialect.name), row).first():
            return result.trials
        query = select(batches.c.trials_json).filter_by(**key).with_for_update()
        stored = [Trial(*fields) for fields in json.loads(connection.execute(query).scalar_one())]
        # Other software may have run the first trials otherwise. They stay, since stored cases refer to them.
        new = result.trials[len(stored) :]
        if new or (result.lessons is not None and len(stored) == len(result.trials)):
            connection.execute(batches.update().filter_by(**key), columns | _trial_columns(stored + new))
        return new


def _trial_columns(trials: list[Trial]) -> dict[str, Any]:
    return {
        "trials": len(trials),
        "errors": sum(trial.error is not None for trial in trials),
        "candidates": int(sum(trial.candidates for trial in trials)),
        "score": max((trial.score for trial in trials if trial.score is not None and trial.is_proven), default=None),
        "trials_json": to_json(trials, inf_nan_mode="null", fallback=lambda value: value.tolist()).decode(),
    }


@cache
def _new_batch(dialect: str) -> Insert:
    return insert(dialect, batches).on_conflict_do_nothing().returning(batches.c.number)


def _flattened(spec: dict[str, Any]) -> dict[str, Any]:
    """With a key for each of the user's definitions, so that a message can name the one that changed."""
    digests = {f"the definition of {each['name']}": each["digest"] for each in spec.get("definitions", ())}
    return {key: value for key, value in spec.items() if key != "definitions"} | digests


def _differences(old: dict[str, Any], new: dict[str, Any]) -> str:
    def brief(value: Any) -> str:
        text = json.dumps(value)
        return text if len(text) <= SHOWN_DIFFERENCE else f"{text[:SHOWN_DIFFERENCE]}..."

    changed = (key for key in old | new if old.get(key) != new.get(key))
    return "; ".join(f"{key} was {brief(old.get(key))}, now {brief(new.get(key))}" for key in changed)
