"""Cases and batches for tests of the store, which keeps what it is given and proves nothing."""

from contextlib import closing
from fractions import Fraction

import numpy as np
from sqlalchemy import create_engine

from kcsearch import Case
from kcsearch.store.journal import Journal
from kcsearch.store.location import locate
from kcsearch.store.writing import store_cases as store_cases
from kcsearch.trial import BatchResult, Trial


def made_up(seed, n=5, d=2, **fields):
    before, after = np.random.default_rng(seed).integers(-999, 999, (2, n, d))
    labels = np.arange(n) % 2
    values = {"verdict": "violation", "k": 2, "before": before, "after": after, "moved": 1, "strength": 0.1}
    costs = {"cost_before": Fraction(7, 3), "cost_after": Fraction(1)}
    return Case(**values | costs | {"labels_before": labels, "labels_after": 1 - labels} | fields)


def store_batch(db, name, cases, number=0, first=0, seconds=1.0):
    """A trial for each case, scored by its strength, and then one that raised."""
    params = {"n": 5, "d": 2, "k": 2, "geometry": "sites", "transform": "fold"}
    trials = [Trial(first + i, params | {"x": i / 2}, c.strength, 10, c.id) for i, c in enumerate(cases)]
    trials.append(Trial(first + len(cases), params, None, 0, None, "ValueError: 'no'"))
    with closing(
        Journal(db, name, {"n": [5, 5], "d": [2, 2], "k": [2, 2], "seed": 7, "objective": "moved"}, {"kcsearch": "0"})
    ) as journal:
        news = journal.write(BatchResult(number, trials, cases, "[]", 0.5), seconds)
        journal.beat("running", seconds, 100)
    return [case.id for case in news.cases]


def execute(db, statement):
    """As another program would."""
    engine = create_engine(locate(db))
    with engine.begin() as connection:
        connection.exec_driver_sql(statement)
    engine.dispose()
