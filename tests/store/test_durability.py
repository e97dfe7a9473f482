"""Real drivers, ended in every way. After each, a resume must reach what an undisturbed search finds."""

import json
import os
import resource
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

import kcsearch
from kcsearch import InputError
from kcsearch.engine.schedule import trial_numbers
from kcsearch.store.searches import trials
from tests.engine.rays import PATIENCE, descendants, eventually, running
from tests.store.conftest import PASSWORD

SPEC = {"n": "4:6", "k": 2, "geometry": "sites", "transform": "fold", "name": "a"}
TRIALS = trial_numbers(2).start + 10  # the third batch learns from the first
# Dies inside a transaction, with the batch and its cases written but not their coordinates.
DIE_IN_MID_WRITE = """
import itertools, os, sqlalchemy
writes = itertools.count(1)
@sqlalchemy.event.listens_for(sqlalchemy.Engine, "before_cursor_execute")
def _(connection, cursor, statement, *rest):
    if statement.startswith("INSERT INTO kc_body") and next(writes) == 2:
        os.kill(os.getpid(), 9)
"""


def contents(db):
    return list(kcsearch.export(db)), list(trials("a", db))


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    db = tmp_path_factory.mktemp("expected") / "a.db"
    kcsearch.search(db=db, workers=0, trials=TRIALS, **SPEC)
    return contents(db)


@pytest.fixture
def start():
    started = []

    def start(db, workers=0, budget=TRIALS, prelude="", **options):
        script = f"{prelude}\nfrom kcsearch.cli import main; main()"
        flags = ["search", "--format=json", f"--workers={workers}", f"--trials={budget}", "--db"]
        flags[1:1] = (f"-{key}{value}" if len(key) == 1 else f"--{key}={value}" for key, value in SPEC.items())
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
        started.append(subprocess.Popen([sys.executable, "-c", script, *flags, db], **pipes, **options))
        return started[-1]

    yield start
    for driver in started:
        driver.kill()
        driver.wait()


def finish(driver, code):
    out, err = driver.communicate(timeout=PATIENCE)
    assert driver.returncode == code, err
    assert PASSWORD not in out + err and "Traceback" not in err
    return out, err


def stored(db):
    with suppress(InputError):  # not made yet
        return sum(row["trials"] for row in kcsearch.status(db))
    return 0


def assert_whole(db):
    """Every stored trial has its case, and every case its trial and its coordinates."""
    assert {trial.case for trial in trials("a", db)} - {None} == {case.id for case in kcsearch.cases(db)}


def assert_starts_as(db, expected):
    assert_whole(db)
    cases, stored_trials = contents(db)
    assert stored_trials[:TRIALS] == expected[1] and set(cases) >= set(expected[0])


def test_a_driver_killed_in_mid_write(db, start, expected):
    finish(start(db, prelude=DIE_IN_MID_WRITE), -signal.SIGKILL)
    assert 0 < stored(db) < TRIALS
    assert_whole(db)
    kcsearch.search(db=db, workers=0, trials=TRIALS, **SPEC)
    assert contents(db) == expected


def test_two_drivers_on_one_name(db, start, expected):
    other = start(db)
    eventually(lambda: stored(db))
    assert kcsearch.search(db=db, workers=0, trials=TRIALS, **SPEC).trials == TRIALS
    assert json.loads(finish(other, 0)[0])["trials"] == TRIALS
    assert contents(db) == expected


def test_postgresql_crashes_and_comes_back(postgres, start, expected):
    db = postgres.new_database()
    driver = start(db, budget=10**6)
    eventually(lambda: stored(db))
    postgres.crash()
    try:
        assert any("Waiting for the database" in line for line in driver.stderr)
    finally:
        postgres.start()
    eventually(lambda: stored(db) >= TRIALS)
    driver.terminate()
    assert json.loads(finish(driver, 130)[0])["trials"] == stored(db)
    assert_starts_as(db, expected)


def test_ray_finds_the_same_cases_and_ctrl_c_keeps_unfinished_batches(tmp_path, start, expected):
    db = tmp_path / "a.db"
    driver = start(db, workers=2, budget=10**6)
    eventually(lambda: stored(db) >= trial_numbers(4).start)
    ray = descendants(driver.pid)
    os.killpg(driver.pid, signal.SIGINT)  # as a terminal does
    assert json.loads(finish(driver, 130)[0])["trials"] == stored(db)
    assert ray and not running(ray)
    assert kcsearch.status(db)[0]["state"] == "interrupted"
    sizes = kcsearch.sql("SELECT batch, count(*) AS trials FROM trials GROUP BY batch", db)
    assert any(row["trials"] < len(trial_numbers(row["batch"])) for row in sizes)
    assert_starts_as(db, expected)


def test_a_full_disk(tmp_path, start, expected):
    """A small file system where one can be mounted, and otherwise a limit on the size of files."""
    size = 400_000
    db = tmp_path / "a.db"
    mount = ["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", tmp_path]
    mounted = os.geteuid() == 0 and subprocess.run(mount, capture_output=True).returncode == 0
    limit = None if mounted else lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    try:
        assert "disk" in finish(start(db, budget=10**6, preexec_fn=limit), 4)[1].splitlines()[-1]
        if mounted:
            subprocess.run(["mount", "-o", "remount,size=50m", tmp_path], check=True)
        assert stored(db) > 0
        assert_whole(db)
        kcsearch.search(db=db, workers=0, trials=max(TRIALS, stored(db) + 1), **SPEC)
        assert_starts_as(db, expected)
    finally:
        if mounted:
            subprocess.run(["umount", "--lazy", tmp_path], check=True)
