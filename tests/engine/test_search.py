import errno
import importlib
import json
import logging
import os
import random
import shlex
import threading

import numba
import optuna
import pytest
from numba.core import event

import kcsearch
from kcsearch.engine import proposals, task
from kcsearch.engine.archive import Archive
from kcsearch.engine.clock import COMPILING, Clock
from kcsearch.engine.memory import Lessons, Memory
from kcsearch.engine.plan import Assignment, Plan
from kcsearch.engine.schedule import horizon, trial_numbers
from kcsearch.engine.spec import make_spec
from kcsearch.space import families
from kcsearch.space.geometries import Uniform
from kcsearch.store.searches import trials
from tests import naive
from tests.engine.batches import first_memory

SMALL = {"n": "4:7", "d": 2, "k": 2, "seed": 3, "name": "a", "workers": 0}
FLAGS = ["search", "-n", "4:7", "-d", 2, "-k", 2, "--workers", 0, "--format", "json"]
TRIALS = trial_numbers(2).start + 5  # enough for a batch to learn from another, and ending within one


def contents(db):
    return list(kcsearch.export(db)), list(trials("a", db))


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    db = tmp_path_factory.mktemp("reference") / "a.db"
    return db, kcsearch.search(db=db, trials=TRIALS, **SMALL)


def test_the_summary_counts_what_is_stored_and_the_best_case_is_true(reference):
    db, summary = reference
    stored = list(trials("a", db))
    assert [trial.number for trial in stored] == list(range(TRIALS)) and summary.trials == TRIALS
    assert summary.candidates == sum(trial.candidates for trial in stored)
    assert {trial.case for trial in stored} - {None} == {case.id for case in kcsearch.cases(db)}
    assert summary.violations == len(list(kcsearch.cases(db, verdict="violation"))) > 0
    best = kcsearch.get_case(summary.best, db)
    assert naive.is_transform(best.before, best.after, best.labels_before)
    assert naive.ranking(best.after, 2)[0][0] < naive.cost(best.after, naive.ranking(best.before, 2)[0][1])


def test_extending_in_steps_gives_the_same_trials_and_cases(reference, tmp_path):
    db = tmp_path / "b.db"
    kcsearch.search(db=db, timeout=0.05, **SMALL)
    for budget in (trial_numbers(1).start + 1, trial_numbers(2).start, TRIALS, 2):
        summary = kcsearch.search(db=db, trials=budget, **SMALL)
    assert contents(db) == contents(reference[0])
    assert (summary.trials, summary.candidates) == (TRIALS, reference[1].candidates)


def test_a_plan_teaches_the_same_whatever_the_order_of_results():
    def resumed():
        plan = Plan(trial_numbers(60).start, Memory(Archive(cells=1)))
        for number in sorted(stored):
            plan.record(number, *stored[number])
        return plan

    rng = random.Random(0)
    stored = {}
    in_flight = []
    plan = resumed()
    while len(stored) < 60:
        while batch := plan.take():
            assert batch.number not in stored
            assert batch.trials == len(trial_numbers(batch.number))
            assert batch.memory.findings == tuple(map(str, range(horizon(batch.number))))
            in_flight.append(batch)
        batch = in_flight.pop(rng.randrange(len(in_flight)))
        stored[batch.number] = batch.trials, Lessons(findings=[str(batch.number)])
        plan.record(batch.number, *stored[batch.number])
        if rng.random() < 0.1:  # the driver dies
            in_flight = []
            plan = resumed()
    assert plan.take() is None and plan.exhausted


def test_the_same_command_resumes_and_another_spec_is_refused(cli):
    first, again = (json.loads(cli(*FLAGS, "--trials", 3).stdout) for _ in range(2))
    assert first == again
    assert list(first)[-6:] == ["trials", "candidates", "violations", "consistent", "unproven", "seconds"]
    refused = cli(*FLAGS, "--trials", 3, "--name", first["name"], "--seed", 5)
    assert (refused.exit_code, "seed was 0, now 5" in refused.stderr) == (2, True)
    assert json.loads(cli(*FLAGS, "--trials", 3, "--seed", 5).stdout)["name"] != first["name"]
    assert [row["state"] for row in kcsearch.status()] == ["finished"] * 2


def test_progress_names_the_first_violation_and_commands_that_work(cli):
    result = cli(*FLAGS, "--trials", TRIALS, "--seed", 3, "--name", "it's -x", "--db", "my cases.db")
    assert result.stderr.count("First violation") == 1
    listing = shlex.split(next(line for line in result.stderr.splitlines() if "kcsearch list" in line))
    assert json.loads(result.stdout)["best"] in cli(*listing[listing.index("list") :]).stdout


def test_flags_override_a_spec_file(cli, tmp_path):
    (tmp_path / "s.toml").write_text('n = 5\nd = 1\nk = 2\ntransform = ["fold"]\ntrials = 2\nname = "a"\nworkers = 0')
    assert cli("search", "--spec", "s.toml", "-d", 2).exit_code == 0
    assert kcsearch.sql("SELECT n, d, transform FROM trials") == [{"n": 5, "d": 2, "transform": "fold"}] * 2


@pytest.mark.parametrize(
    ("flags", "spec", "cause"),
    [
        ([], "trails = 5", "trails"),
        ([], "n = ", "not TOML"),
        (["--trials", 0], "", "trials"),
        (["--timeout", "nan"], "", "timeout"),
        (["--name", "a\nb"], "", "name"),
        (["-n", 3, "-k", 4], "", "k"),
        (["--geometry", "cube"], "", "cube"),
        (["--workers", 0, "--address", "auto"], "", "--address"),
    ],
)
def test_bad_settings_change_nothing(cli, tmp_path, flags, spec, cause):
    (tmp_path / "s.toml").write_text(spec)
    result = cli("search", "--workers", 0, "--spec", "s.toml", *flags)
    assert (result.exit_code, result.stderr.count("\n"), cause in result.stderr) == (2, 1, True)
    assert not (tmp_path / "kcsearch.db").exists()


@pytest.mark.parametrize(
    ("points", "flags", "answer", "code"),
    [
        ("0,0\n-2,-1\n-1,1\n2,0", [], "violation", 0),
        ("0,0\n-2,-1\n-1,1\n2,0", ["--transform", "gravitational"], "undecided", 3),
        ("0,0\n1,0\n0,1\n900,0\n903,2", [], "immune", 0),
    ],
)
def test_the_three_answers_for_own_data(cli, tmp_path, points, flags, answer, code):
    (tmp_path / "x.csv").write_text(points)
    result = cli("search", "--data", "x.csv", "-k", 2, "--trials", 40, "--workers", 0, "--format", "json", *flags)
    summary = json.loads(result.stdout)
    assert (summary["answer"], result.exit_code) == (answer, code)
    assert (summary["trials"] < 40) == (answer == "immune") == bool(kcsearch.list_cases(immune=True))


class Fussy(Uniform):
    def sample(self, n, *more):
        if n % 2:
            raise ValueError("odd n")
        return super().sample(n, *more)


def test_trials_that_raise_are_recorded_and_fail_the_search_only_if_all_do(cli, tmp_path, monkeypatch):
    (plug_in := tmp_path / "fussy-1.dist-info").mkdir()
    (plug_in / "METADATA").write_text("Name: fussy\nVersion: 1")
    (plug_in / "entry_points.txt").write_text(f"[kcsearch.geometries]\nfussy = {__name__}:Fussy")
    monkeypatch.syspath_prepend(tmp_path)
    some = cli(*FLAGS, "--geometry", "fussy", "--trials", 8)
    odd = kcsearch.sql("SELECT error FROM trials WHERE n % 2 = 1")
    assert (some.exit_code, json.loads(some.stdout)["errors"]) == (0, len(odd))
    assert {row["error"] for row in odd} == {"ValueError: odd n"}
    every = cli(*FLAGS, "--geometry", "fussy", "--trials", 10**6, "-n", 5)
    assert (every.exit_code, "odd n" in every.stderr.splitlines()[-1]) == (4, True)
    assert kcsearch.status()[1]["state"] == "failed"


class Endless(Uniform):
    """Its third trial never ends."""

    stuck = threading.Event()

    def __init__(self):
        self.trials = []

    def sample(self, n, d, k, ask, rng):
        if rng not in self.trials:
            self.trials.append(rng)
        while len(self.trials) == 3:
            self.stuck.set()
        return super().sample(n, d, k, ask, rng)


def test_a_stop_abandons_the_running_trial_and_keeps_those_before_it(monkeypatch):
    spec = make_spec(n=6, k=2, geometry="uniform")
    whole = task.run_task(spec, Assignment(0, 4, first_memory(spec)), lambda: False)
    monkeypatch.setattr(families.geometry("uniform"), "sample", Endless().sample)
    cut = task.run_task(spec, Assignment(0, 4, first_memory(spec)), Endless.stuck.is_set)
    assert (cut.trials, cut.lessons) == (whole.trials[:2], None)


def test_the_clock_stands_still_while_a_kernel_compiles_and_says_so_once():
    notes = []
    clock = Clock(notes.append)
    states = []

    def inner(x):
        return x + 1

    @numba.extending.overload(inner)
    def compile_inner(x):
        states.append(clock.is_running)
        return lambda x: x + 1

    clock.start()
    with event.install_listener(COMPILING, clock):
        assert numba.njit(lambda x: inner(x))(1) == 2
    assert (set(states), clock.is_running, len(notes)) == ({False}, True, 1)


def test_a_search_leaves_the_log_of_optuna_as_it_is(tmp_path, caplog):
    logger = logging.getLogger("optuna")
    logger.addHandler(caplog.handler)
    with caplog.at_level(logging.INFO, "optuna"):
        importlib.reload(proposals)
        kcsearch.search(db=tmp_path / "a.db", trials=2, **SMALL)
        assert (optuna.logging.get_verbosity(), caplog.messages) == (logging.INFO, [])
    logger.removeHandler(caplog.handler)


def test_a_study_on_a_full_disk_fails_in_one_line_and_leaves_nothing(reference, cli, tmp_path, monkeypatch):
    def no_space(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", no_space)
    result = cli("study", "a", "--db", reference[0])
    assert (result.exit_code, "No space left" in result.stderr, list(tmp_path.iterdir())) == (4, True, [])


def test_optuna_reads_the_exported_study(reference, cli, tmp_path):
    assert cli("study", "a", "--db", reference[0]).exit_code == 0
    study = optuna.load_study(study_name="a", storage=f"sqlite:///{tmp_path}/study.db")
    assert [(t.number, t.params, t.value) for t in study.trials] == [t[:3] for t in trials("a", reference[0])]
    assert cli("study", "a", "--db", reference[0]).exit_code == 2
    assert cli("study", "b", "--db", reference[0], "-o", "b.db").exit_code == 2
    assert [path.name for path in tmp_path.iterdir()] == ["study.db"]


def test_import_proves_each_case_again(reference, cli, tmp_path):
    lines = list(kcsearch.export(reference[0], limit=3))
    false = json.dumps(json.loads(lines[0]) | {"verdict": "consistent"})
    (tmp_path / "broken.jsonl").write_text("\n".join([*lines, "{"]))
    assert cli("import", "broken.jsonl").exit_code == 2
    assert not (tmp_path / "kcsearch.db").exists()
    result = cli("import", "-", "--format", "json", input="\n".join([false, *lines[1:]]))
    assert (result.exit_code, json.loads(result.stdout)) == (1, {"read": 3, "stored": 2, "rejected": 1, "undecided": 0})
    merged = kcsearch.import_cases(reference[0])
    assert (merged.read - merged.stored, merged.rejected) == (2, [])
    assert {c.id: c.verdict for c in kcsearch.cases()} == {c.id: c.verdict for c in kcsearch.cases(reference[0])}
