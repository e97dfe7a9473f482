"""Real batches, recorded once and replayed under new numbers and ids, for bench_driver.py and bench_store.py.

Reaching a million trials honestly takes ten hours of a core, so these two reach below the public API.
"""

import argparse
import pickle
import random
import shutil
import time
from contextlib import closing, contextmanager
from functools import cache
from itertools import cycle, islice
from pathlib import Path

from kcsearch.engine.schedule import learn, trial_numbers
from kcsearch.engine.spec import make_spec
from kcsearch.store.journal import Journal, batch_rows
from kcsearch.store.writing import case_row

SPEC = make_spec()
NAME = "replay"
LATE_BATCH = 1000  # by now batches have their full size


def command_line(description, name):
    """The arguments, and an empty folder for scratch files."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("db", nargs="?", metavar="DB")
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    folder = Path("results", name).resolve()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return arguments, folder


def record(folder, quick):
    from kcsearch.engine.batch import run_batch, warm_up

    warm_up()
    memory = learn([], run_batch(SPEC, 1, len(trial_numbers(1)), []).lessons)
    start = time.process_time()
    batch = run_batch(SPEC, LATE_BATCH, 40 if quick else len(trial_numbers(LATE_BATCH)), memory)
    trial_seconds = (time.process_time() - start) / len(batch.trials)
    path = folder / "batch.pickle"
    path.write_bytes(pickle.dumps((batch, list(map(case_row, batch.cases)), trial_seconds)))
    return path


@cache
def recording(path):
    return pickle.loads(path.read_bytes())


def replay(path, spec, search_id, number, count, memory, stopping, case_per_trial=False):
    """Stands in for a worker's task, and reports the time that the recorded trials took."""
    batch, cases, trial_seconds = recording(path)
    rng, share = random.Random(number), count / len(batch.trials)
    numbers = trial_numbers(number)[:count]
    trials = [trial._replace(number=i) for i, trial in zip(numbers, cycle(batch.trials))]
    rows = batch_rows(search_id, number, trials, [], batch.lessons, count * trial_seconds)
    for columns, body in islice(cycle(cases), count if case_per_trial else round(share * len(cases))):
        id = rng.randbytes(8).hex()
        new = {"id": id, "similarity": id, "search_id": search_id, "strength": columns["strength"] * rng.random()}
        rows.cases.append((columns | new, body.replace(columns["id"], id)))
    return rows


@contextmanager
def journal_of(db):
    with closing(Journal(db, NAME, SPEC.model_dump(mode="json"), {})) as journal:
        yield journal
