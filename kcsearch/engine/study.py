"""A search's trials as an Optuna study, for optuna-dashboard."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.storages import RDBStorage
from optuna.trial import FrozenTrial, TrialState, create_trial

from kcsearch.engine.optuna_studies import new_study
from kcsearch.errors import InputError
from kcsearch.outputs import check_outputs, replacing
from kcsearch.store.location import Location
from kcsearch.store.searches import trials
from kcsearch.trial import Trial


def export_study(
    search: str,
    path: str | os.PathLike[str],
    db: Location = None,
    *,
    progress: Callable[[int, int], None] | None = None,
) -> int:
    """Write the trials of a search to a new SQLite file, as an Optuna study of the same name.

    Parameters
    ----------
    search
        The name of the search.
    path
        The file to make. It must not exist.
    db
        The database that holds the search.
    progress
        Told how many trials are written, and of how many. Optuna takes a few milliseconds for each.

    Returns
    -------
    int
        The number of trials.

    Examples
    --------
    >>> import kcsearch
    >>> _ = kcsearch.search(n=6, k=2, trials=3, name="small", workers=0)
    >>> kcsearch.export_study("small", "study.db")
    3
    """
    if Path(path).exists():
        raise InputError(f"{path} exists already; name a new file")
    check_outputs(path, inputs=[db])
    stored = list(trials(search, db))
    distributions = _distributions(stored)
    # Optuna commits each trial by itself, which on a disk would take most of the time.
    with closing(sqlite3.connect(":memory:")) as connection:
        storage = RDBStorage("sqlite://", engine_kwargs={"creator": lambda: connection})
        study = new_study(storage=storage, study_name=search)
        for done, trial in enumerate(stored, 1):
            study.add_trial(_frozen(trial, distributions))
            if progress:
                progress(done, len(stored))
        contents = connection.serialize()
        storage.engine.dispose()
    with replacing(path, inputs=[db]) as draft:
        draft.write_bytes(contents)
    return len(stored)


def _distributions(stored: list[Trial]) -> dict[str, BaseDistribution]:
    """A study wants each parameter's distribution, which trials do not record. The values that it took stand in."""
    taken: dict[str, list[Any]] = defaultdict(list)
    for trial in stored:
        for name, value in trial.params.items():
            taken[name].append(value)
    return {name: _distribution(values) for name, values in taken.items()}


def _distribution(values: list[Any]) -> BaseDistribution:
    kinds = set(map(type, values))
    if kinds == {int}:
        return IntDistribution(min(values), max(values))
    if kinds <= {int, float}:
        return FloatDistribution(min(values), max(values))
    return CategoricalDistribution(list(dict.fromkeys(values)))


def _frozen(trial: Trial, distributions: dict[str, BaseDistribution]) -> FrozenTrial:
    # Optuna numbers trials without gaps, and a timeout can leave one, so our number is a note.
    notes = {"trial": trial.number, "candidates": trial.candidates, "case": trial.case, "error": trial.error}
    return create_trial(
        state=TrialState.FAIL if trial.score is None else TrialState.COMPLETE,
        value=trial.score,
        params=trial.params,
        distributions={name: distributions[name] for name in trial.params},
        user_attrs={name: note for name, note in notes.items() if note is not None},
    )
