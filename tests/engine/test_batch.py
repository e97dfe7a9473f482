import json
import os
import subprocess
import sys
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from sklearn.cluster import KMeans

from kcsearch import InputError, cases
from kcsearch.engine.archive import Archive
from kcsearch.engine.memory import BEST_DRAWS, RECENT_DRAWS, RECENT_MOVES, Lessons, Memory
from kcsearch.engine.schedule import horizon, trial_numbers
from kcsearch.engine.spec import make_spec
from kcsearch.kernels.kmeans import local_optima
from kcsearch.space import families
from tests import naive
from tests.engine.batches import first_memory, found, run_batch


@pytest.mark.parametrize(("n", "d", "k", "known"), [(4, 2, 2, 0.1937), (8, 3, 2, 0.2737), (8, 1, 3, 0.0399)])
def test_the_search_reaches_the_known_strengths(n, d, k, known):
    violations = found(30, n=n, d=d, k=k, objective="strength", geometry="sites", transform="free")
    case = max(violations, key=lambda case: case.strength)
    (best, gamma), (second, _) = naive.ranking(case.before, k)[:2]
    drop = 1 - naive.ranking(case.after, k)[0][0] / naive.cost(case.after, gamma)
    assert naive.is_transform(case.before, case.after, gamma)
    assert case.strength == pytest.approx(float(min(second / best - 1, drop)))
    assert case.strength > 0.95 * known


@pytest.mark.parametrize(("n", "d", "k"), [(41, 2, 2), (40, 2, 3), (200, 3, 2)])
def test_half_of_the_points_move(n, d, k):
    assert max(case.moved for case in found(20, n=n, d=d, k=k, geometry="sites", transform="free")) >= n // 2


@pytest.mark.parametrize("geometry", ["blobs", "segments", "arcs"])
def test_spread_out_points_violate_too(geometry):
    assert found(30, n=60, d=3, k=2, geometry=geometry, transform="free")


@pytest.mark.parametrize("transform", ["gravitational", "generalized-gravitational", "monotone"])
def test_the_theorems_transforms_are_consistent(transform):
    batch = run_batch(make_spec(n="5:12", transform=transform), 20, 20)
    assert {case.verdict for case in batch.cases} == {"consistent"}
    assert max(trial.score for trial in batch.trials) <= 0


def test_hardness_traps_scikit_learn():
    fields = {"n": 10, "d": 2, "k": 2, "objective": "hardness", "transform": "gravitational"}
    misses = [
        KMeans(2, n_init=100, random_state=0).fit(case.before).inertia_ / case.cost_before
        for case in found(12, "consistent", **fields)
        if case.hit_rate == 0
    ]
    assert max(misses) > 1.05


def test_gamma_finds_violations_on_well_clustered_data():
    assert max(case.gamma for case in found(12, n=20, k=2, objective="gamma", geometry="sites", transform="free")) > 3


def test_a_shorter_batch_is_a_prefix_and_the_memory_matters():
    spec = make_spec(n="6:12", seed=3)
    short, long = run_batch(spec, 2, 5), run_batch(spec, 2, 10)
    assert short.trials == long.trials[:5]
    assert run_batch(spec, 2, 5, first_memory(spec).learn(long.lessons)).trials != short.trials


def test_a_trial_that_raises_is_recorded(monkeypatch):
    monkeypatch.setattr(families.geometry("arcs"), "sample", lambda *_: 1 / 0)
    trials = run_batch(make_spec(geometry="arcs"), 0, 2).trials
    assert [(trial.score, trial.error) for trial in trials] == [(None, "ZeroDivisionError: division by zero")] * 2


def test_the_schedule_has_no_gap_and_a_bounded_memory():
    assert all(a.stop == b.start for a, b in pairwise(map(trial_numbers, range(40))))
    assert all(horizon(i - 1) <= horizon(i) <= i for i in range(10_000))
    memory = Memory(Archive(cells=1))
    scores = np.random.default_rng(0).random((50, 16))
    for row in scores:
        memory = memory.learn(Lessons(draws=[(score, {}) for score in row], moves=[(0, "split")] * 16))
    assert (len(memory.draws), len(memory.moves)) == (BEST_DRAWS + RECENT_DRAWS, RECENT_MOVES)
    assert memory.draws[0][0] == scores.max()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"n": 4, "k": 5}, "below the number of points"),
        ({"n": "9:4"}, "rising range"),
        ({"n": 10**9}, "20,000"),
        ({"n": "many"}, "integer"),
        ({"colour": 1}, "unknown key 'colour'"),
        ({"geometry": "moons"}, "choose from .*sites"),
        ({"transform": "free+fold"}, "must come last"),
        ({"transform": "monotone", "d": 2}, "only at d=1"),
        ({"fixed": {"gapp": 1}}, "no parameter 'gapp'"),
        ({"data": [[0], [1], [5]]}, "needs one k"),
        ({"data": [[0], [0], [5]], "k": 2}, "distinct points"),
    ],
)
def test_a_bad_spec_names_its_fault(fields, cause):
    with pytest.raises(InputError, match=cause):
        make_spec(**fields)


PLUGIN = """
import os
import numpy as np
from kcsearch import Layout

class Ring:
    def sample(self, n, d, k, ask, rng):
        with open("pids", "a") as pids:
            print(os.getpid(), file=pids)
        points = rng.normal(size=(n, d))
        points *= rng.uniform(ask("hole", 0, 0.9), 1, (n, 1)) / np.linalg.norm(points, axis=1, keepdims=True)
        return Layout(points, np.ones(n, int))

class Clamp:
    def knobs(self, d):
        return d

    def apply(self, points, knobs):
        return np.minimum(points, knobs + 1)
"""


def test_plug_ins_run_on_ray_workers(tmp_path):
    (tmp_path / "rings.py").write_text(PLUGIN)
    (info := tmp_path / "rings-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: rings\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[kcsearch.geometries]\nring = rings:Ring\n[kcsearch.transforms]\nclamp = rings:Clamp\n"
    )
    command = [
        sys.executable,
        "-m",
        "kcsearch",
        "search",
        "--geometry=ring",
        "--transform=clamp+fold",
        "-n10",
        "--format=json",
    ]
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "KCSEARCH_DB": "k.db"}
    for more in (["--trials=8", "--workers=0"], ["--trials=16", "--workers=1"]):
        (tmp_path / "pids").unlink(missing_ok=True)
        with subprocess.Popen(
            command + more, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, start_new_session=True
        ) as driver:
            assert json.loads(driver.communicate()[0])["errors"] == 0
    assert str(driver.pid) not in (tmp_path / "pids").read_text().split()
    assert {(case.geometry, case.transform) for case in cases(tmp_path / "k.db")} == {("ring", "clamp+fold")}


def test_a_trial_scores_no_more_points_than_its_proof_moves(monkeypatch):
    # One restart often misses the optimum after, and promises more.
    monkeypatch.setattr("kcsearch.space.rivals.local_optima", partial(local_optima, restarts=1))
    spec = make_spec(n=200, d=2, k=4, geometry="sites", transform="free", fixed={"pieces": 0.9, "skew": 0})
    batches = [run_batch(spec, number, 12) for number in range(20, 23)]
    moved = {case.id: case.moved for batch in batches for case in batch.cases if case.verdict == "violation"}
    kept = [trial for batch in batches for trial in batch.trials if trial.case in moved]
    assert kept and all(int(200 * trial.score) <= moved[trial.case] for trial in kept)
