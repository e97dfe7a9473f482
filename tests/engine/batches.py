"""Single batches, run without a driver or a database."""

from types import SimpleNamespace

from kcsearch.engine.archive import Archive
from kcsearch.engine.atlas import cells_of
from kcsearch.engine.batch import Batch
from kcsearch.engine.memory import Memory
from kcsearch.engine.spec import make_spec


def first_memory(spec):
    return Memory(Archive(len(cells_of(spec))))


def run_batch(spec, number, count, memory=None, until=None):
    """So many trials, or fewer if one keeps a case for which `until(case)` holds."""
    batch = Batch(spec, number, memory or first_memory(spec))
    ended = []
    for _ in range(count):
        trial, case = batch.run_trial()
        ended.append((trial, case))
        if case and until and until(case):
            break
    cases = [case for _, case in ended if case]
    return SimpleNamespace(trials=[trial for trial, _ in ended], cases=cases, lessons=batch.lessons())


def found(trials, verdict="violation", **fields):
    """The cases with this verdict that so many trials keep."""
    batch = run_batch(make_spec(**fields), 20, trials)
    assert [trial.error for trial in batch.trials] == [None] * trials
    return [case for case in batch.cases if case.verdict == verdict]
