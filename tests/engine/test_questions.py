"""Hypotheses, extra dimensions, and a user's own objects."""

import json
import subprocess
import sys
import threading
from fractions import Fraction

import numpy as np
import pytest

import kcsearch
from kcsearch import InputError
from kcsearch.engine.definitions import define
from kcsearch.engine.spec import make_spec
from tests import naive

FLAGS = ["search", "-d", 2, "-k", 2, "--workers", 0, "--format", "json"]


def test_a_refuted_conjecture_names_its_case_and_every_stored_case_meets_it(cli):
    result = cli(*FLAGS, "-n", 12, "--where", "alpha>=1/3", "--where", "share >= 0.25", "--trials", 8)
    summary = json.loads(result.stdout)
    assert summary["conjecture"] == "refuted" and f"refuted by this case: {summary['best']}" in result.stderr
    for case in kcsearch.cases():
        assert Fraction(int(np.bincount(case.labels_before).min()), 12) >= Fraction(1, 3) and case.moved >= 3


def test_an_open_conjecture_says_how_much_was_tried_and_how_near_it_came(cli):
    result = cli(*FLAGS, "-n", 8, "--where", "strength>=0.3", "--trials", 6)
    summary = json.loads(result.stdout)
    assert (summary["conjecture"], summary["violations"], result.exit_code) == ("open", 0, 0)
    assert 0.1 < float(summary["nearest"].split()[2].rstrip(",")) < 0.26  # the strongest known is 0.2558
    assert "in 6 trials" in result.stderr and summary["nearest"] in result.stderr


def test_a_search_says_when_every_cell_has_met_its_bound(cli):
    assert "met its bound" in cli(*FLAGS, "-n", 12, "--trials", 2).stderr
    assert "met its bound" not in cli(*FLAGS, "-n", 12, "--trials", 2, "--transform", "gravitational").stderr


def test_extra_dimensions_are_zero_before_and_used_after(tmp_path):
    db = tmp_path / "a.db"
    summary = kcsearch.search(db=db, n=9, k=2, objective="strength", extra_dimensions=1, trials=3, workers=0)
    best = kcsearch.get_case(summary.best, db)
    assert (best.verdict, best.d) == ("violation", 3)
    assert not best.before[:, 2].any() and np.ptp(best.after[:, 2]) > 0
    assert kcsearch.sql("SELECT DISTINCT d FROM trials", db) == [{"d": 3}]


class SmallestHolds:
    def __init__(self, points):
        self.points = points

    def holds(self, case):
        return np.bincount(case.labels_before).min() == self.points


def test_a_users_objective_and_hypothesis_decide_what_is_best(tmp_path):
    def weakness(case):
        return -case.strength

    db = tmp_path / "a.db"
    summary = kcsearch.search(db=db, n=8, k=2, objective=weakness, where=SmallestHolds(1), trials=12, workers=0)
    violations = list(kcsearch.cases(db, verdict="violation", sort="strength"))
    best = kcsearch.get_case(summary.best, db)
    assert best == violations[-1] != violations[0]
    assert all(np.bincount(case.labels_before).min() == 1 for case in violations)
    assert naive.ranking(best.after, 2)[0][0] < naive.cost(best.after, naive.ranking(best.before, 2)[0][1])


def test_a_changed_definition_is_not_resumed(tmp_path):
    common = {"db": tmp_path / "a.db", "n": 6, "k": 2, "trials": 1, "workers": 0}
    names = [kcsearch.search(where=SmallestHolds(points), **common).name for points in (1, 1, 2)]
    assert names[0] == names[1] != names[2]
    with pytest.raises(InputError, match="definition of SmallestHolds"):
        kcsearch.search(where=SmallestHolds(2), name=names[0], **common)


SOURCE = """
import functools
import numpy as np
LIMIT = {"a", "b", 3}
TABLE = np.arange(3)
def helper(x, factor=2):
    return helper(x - 1) if x else factor
class Rule:
    size = 4
    @staticmethod
    @functools.cache
    def more():
        return 5
    def holds(self, case):
        return [case.n in LIMIT for _ in TABLE] and helper(self.size) + self.more() < 6
"""


def digest_of(source):
    scope = {"__name__": "__main__"}
    exec(source, scope)
    return define("where", "Rule", scope["Rule"]()).digest


@pytest.mark.parametrize(
    ("old", "new"),
    [("3}", "4}"), ("(3)", "(4)"), ("=2", "=3"), ("x - 1", "x + 1"), ("= 4", "= 5"), ("n 5", "n 6"), ("< 6", "<= 6")],
)
def test_the_digest_follows_all_that_a_definition_computes_with(old, new):
    assert digest_of(SOURCE.replace(old, new)) != digest_of(SOURCE)


def test_the_digest_ignores_comments_and_unused_names():
    assert digest_of(f"# A note.\n\nOTHER = 7\n{SOURCE}") == digest_of(SOURCE)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"objective": "most"}, "choose from moved"),
        ({"objective": 3}, "an objective is"),
        ({"geometry": object()}, "has a method sample"),
        ({"transform": SmallestHolds}, "not the class"),
        ({"where": "alpha=1"}, "NAME>=NUMBER"),
        ({"where": SmallestHolds(threading.Lock())}, "cannot be sent"),
        ({"extra_dimensions": -1}, "extra_dimensions"),
        ({"k": [2, "x"]}, "whole numbers"),
    ],
)
def test_a_bad_question_names_its_fault(fields, cause):
    with pytest.raises(InputError, match=cause):
        make_spec(**fields)


SCRIPT = """
import json, os, sys
import numpy as np
import kcsearch

sys.path.insert(0, "hidden")  # from the workers
import shapes

class Clamp:
    def knobs(self, d):
        return d

    def apply(self, points, knobs):
        return np.minimum(points, knobs + 1)

class Anything:
    def holds(self, case):
        return True

own = {"geometry": shapes.Ring(), "transform": Clamp(), "where": Anything(), "objective": lambda case: case.moved}
summary = kcsearch.search(n=10, k=2, trials=int(sys.argv[1]), workers=int(sys.argv[2]), **own)
print(json.dumps(vars(summary) | {"pid": os.getpid()}))
"""
SHAPES = """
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
"""


def test_a_scripts_objects_resume_in_another_process_and_run_on_ray_workers(tmp_path, monkeypatch):
    monkeypatch.setenv("KCSEARCH_DB", "k.db")
    (tmp_path / "hidden").mkdir()
    (tmp_path / "hidden" / "shapes.py").write_text(SHAPES)
    (tmp_path / "script.py").write_text(SCRIPT)
    summaries = []
    for arguments in (["8", "0"], ["12", "1"]):
        (tmp_path / "pids").unlink(missing_ok=True)
        command = [sys.executable, "script.py", *arguments]
        summaries.append(json.loads(subprocess.check_output(command, cwd=tmp_path, start_new_session=True)))
    first, second = summaries
    assert (second["name"], second["trials"], second["errors"]) == (first["name"], 12, 0)
    assert str(second["pid"]) not in (tmp_path / "pids").read_text().split()
    assert {(case.geometry, case.transform) for case in kcsearch.cases(tmp_path / "k.db")} == {("Ring", "Clamp")}
