"""A search's trials as an Optuna study, for optuna-dashboard."""

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution, distribution_to_json
from optuna.storages import RDBStorage
from optuna.study import StudyDirection

from kcsearch.errors import InputError
from kcsearch.store.location import Location
from kcsearch.store.searches import trials
from kcsearch.trial import Trial


def export_study(search: str, path: str | os.PathLike[str], db: Location = None) -> int:
    """Write a new SQLite file that holds one study, named as the search, and return its number of trials."""
    path = Path(path)
    if path.exists():
        raise InputError(f"{path} exists already; name a new file")
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}")
    with TemporaryDirectory(dir=path.parent) as folder:  # so that a failure leaves no half-written study
        draft = Path(folder, "study.db")
        storage = RDBStorage("sqlite://", engine_kwargs={"creator": lambda: sqlite3.connect(draft)})
        study_id = storage.create_new_study([StudyDirection.MAXIMIZE], search)
        storage.engine.dispose()
        with closing(sqlite3.connect(draft)) as connection, connection:
            count = _insert(connection, study_id, trials(search, db))
        draft.rename(path)
    return count


class _Parameter:
    """The values that a parameter has taken. A study wants its distribution, which trials do not record."""

    def __init__(self) -> None:
        self.choices: dict[Any, int] = {}
        self.low, self.high, self.whole = inf, -inf, True

    def encode(self, value: Any) -> float:
        if type(value) not in (int, float):
            return self.choices.setdefault(value, len(self.choices))
        self.low, self.high, self.whole = min(self.low, value), max(self.high, value), self.whole and type(value) is int
        return value

    def distribution(self) -> str:
        if self.choices:
            return distribution_to_json(CategoricalDistribution(list(self.choices)))
        kind: Any = IntDistribution if self.whole else FloatDistribution
        return distribution_to_json(kind(self.low, self.high))


def _insert(connection: sqlite3.Connection, study_id: int, trials: Iterable[Trial]) -> int:
    """Straight into Optuna's tables: its `add_trial` runs queries for each parameter, and commits each trial."""
    space: dict[str, _Parameter] = defaultdict(_Parameter)
    count = 0
    for count, trial in enumerate(trials, 1):  # Optuna allows no gap in the numbers, and a timeout can leave one
        state = "FAIL" if trial.score is None else "COMPLETE"
        connection.execute(
            "INSERT INTO trials (trial_id, number, study_id, state, datetime_start, datetime_complete)"
            " VALUES (?, ?, ?, ?, datetime(), datetime())",
            (count, count - 1, study_id, state),
        )
        connection.executemany(
            "INSERT INTO trial_values (trial_id, objective, value, value_type) VALUES (?, 0, ?, 'FINITE')",
            [] if trial.score is None else [(count, trial.score)],
        )
        connection.executemany(
            "INSERT INTO trial_params (trial_id, param_name, param_value) VALUES (?, ?, ?)",
            [(count, name, space[name].encode(value)) for name, value in trial.params.items()],
        )
        notes = {"trial": trial.number, "candidates": trial.candidates, "case": trial.case, "error": trial.error}
        connection.executemany(
            "INSERT INTO trial_user_attributes (trial_id, key, value_json) VALUES (?, ?, ?)",
            [(count, key, json.dumps(value)) for key, value in notes.items() if value is not None],
        )
    distributions = {name: parameter.distribution() for name, parameter in space.items()}
    connection.create_function("distribution", 1, distributions.get)
    connection.execute("UPDATE trial_params SET distribution_json = distribution(param_name)")
    return count
