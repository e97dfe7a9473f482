"""Workers and checkpoints change how soon a proof ends, and nothing else. Real Ray is in tests/engine/test_solve.py."""

import pickle
import random

import numpy as np
import pytest

from kcsearch import InputError
from kcsearch.proof.solver import tree_search, two_means
from kcsearch.proof.solver.portfolio import optimum
from kcsearch.proof.solver.workers import Workers
from tests.proof.solver.inputs import alone, noise, rings

PROBLEMS = {"column generation": (rings(), 4), "cones": (noise(300, 5), 2)}


@pytest.fixture(params=PROBLEMS)
def problem(request, monkeypatch):
    monkeypatch.setattr(two_means, "SLICE_WORK", 2000)
    X, k = PROBLEMS[request.param]
    expected = optimum(X, k, work=None)
    assert expected.method == request.param
    return X, k, expected


class AnyOrder:
    """An executor whose tasks travel by value and end in a random order, as on a cluster."""

    def __init__(self, capacity):
        self.capacity = capacity
        self.waiting = []
        self.done = 0
        self.random = random.Random(capacity)

    def submit(self, key, function, *args):
        self.waiting.append((key, pickle.dumps((function, args))))

    def next_done(self, timeout=None):
        if not self.waiting or self.random.random() < 0.5:
            return None
        key, call = self.waiting.pop(self.random.randrange(len(self.waiting)))
        function, args = pickle.loads(call)
        self.done += 1
        return key, function(*args)


def test_every_field_is_the_same_for_any_number_of_workers(problem):
    X, k, expected = problem
    for capacity in (1, 7):
        executor = AnyOrder(capacity)
        found = optimum(X, k, work=None, workers=Workers(executor))
        assert executor.done > 2
        assert found[1:] == expected[1:] and np.array_equal(found.labels, expected.labels)


def test_a_proof_ends_in_runs_that_are_each_too_short_for_it(problem, tmp_path):
    X, k, expected = problem
    runs = [optimum(X, k, work=expected.work * 2 // 3, checkpoints=tmp_path)]
    while not runs[-1].proven and len(runs) < 10:
        runs.append(optimum(X, k, work=expected.work * 2 // 3, checkpoints=tmp_path))
    assert not runs[0].proven
    assert runs[-1][1:4] == expected[1:4] and np.array_equal(runs[-1].labels, expected.labels)
    assert [run.lower_bound for run in runs] == sorted(run.lower_bound for run in runs)


def test_a_checkpoint_serves_only_its_own_proof_and_damage_is_refused(tmp_path):
    X = noise(50, 2)
    optimum(X, 3, checkpoints=tmp_path)
    (saved,) = tmp_path.iterdir()
    for other, k, weights in ((2 * X, 3, None), (X, 4, None), (X, 3, np.arange(1, 51))):
        assert optimum(other, k, weights=weights, checkpoints=tmp_path)[1:] == optimum(other, k, weights=weights)[1:]
    foreign = next(path for path in tmp_path.iterdir() if path != saved)
    for content in (saved.read_bytes()[:-40], b"", foreign.read_bytes()):
        saved.write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            optimum(X, 3, checkpoints=tmp_path)


def test_a_search_that_outgrows_the_memory_gives_up(monkeypatch):
    monkeypatch.setattr(two_means, "SLICE_WORK", 2000)
    monkeypatch.setattr(tree_search, "MAX_BYTES", 10_000)
    assert alone(two_means.prove, noise(100, 8), 2, work=None)[0] is None
