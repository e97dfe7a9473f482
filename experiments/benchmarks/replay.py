"""Real batches, recorded once and replayed under new numbers and ids, for driver.py and store.py.

Reaching a million trials honestly takes ten hours of a core, so these two reach below the public API.
"""

import argparse
import copy
import pickle
import random
import shutil
import time
from contextlib import closing, contextmanager
from functools import cache
from itertools import cycle, islice
from pathlib import Path

from kcsearch.engine.archive import Archive
from kcsearch.engine.atlas import cells_of
from kcsearch.engine.memory import Lessons, Memory
from kcsearch.engine.plan import Assignment
from kcsearch.engine.schedule import trial_numbers
from kcsearch.engine.spec import make_spec
from kcsearch.engine.task import get_ready, run_task
from kcsearch.store.journal import Journal
from kcsearch.trial import BatchResult

SPEC = make_spec()
FIRST_MEMORY = Memory(Archive(len(cells_of(SPEC))))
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
    """Run a batch that has learnt from another, and keep its result in a file."""
    get_ready()
    size = 40 if quick else len(trial_numbers(LATE_BATCH))
    earlier = run_task(SPEC, Assignment(LATE_BATCH - 1, size, FIRST_MEMORY), lambda: False)
    memory = FIRST_MEMORY.learn(Lessons.from_json(earlier.lessons))
    start = time.process_time()
    result = run_task(SPEC, Assignment(LATE_BATCH, size, memory), lambda: False)
    path = folder / "batch.pickle"
    path.write_bytes(pickle.dumps(result._replace(seconds=time.process_time() - start)))
    return path


@cache
def recording(path):
    return pickle.loads(path.read_bytes())


def replay(path, spec, assignment, stopping, case_per_trial=False):
    """Stands in for a worker's task, and reports the time that the recorded trials took."""
    recorded = recording(path)
    rng = random.Random(assignment.number)
    share = assignment.trials / len(recorded.trials)
    numbers = trial_numbers(assignment.number)[: assignment.trials]
    trials = [trial._replace(number=number) for number, trial in zip(numbers, cycle(recorded.trials))]
    count = assignment.trials if case_per_trial else round(share * len(recorded.cases))
    cases = [under_new_id(case, rng) for case in islice(cycle(recorded.cases), count)]
    return BatchResult(assignment.number, trials, cases, recorded.lessons, share * recorded.seconds)


def under_new_id(case, rng):
    """A copy that the store takes for another case: the values that it has cached are replaced."""
    twin = copy.copy(case)
    id = rng.randbytes(8).hex()
    text = case.json_text.replace(case.id, id)
    vars(twin).update(id=id, similarity=id, json_text=text, strength=case.strength * rng.random())
    return twin


@contextmanager
def journal_of(db):
    with closing(Journal(db, NAME, SPEC.stored(), {})) as journal:
        yield journal
