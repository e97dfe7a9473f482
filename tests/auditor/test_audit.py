"""The audit on faulty and sound implementations. KCSEARCH_ALL_SLIPS=1 runs all of both sets, for some minutes."""

import json
import os
import sys

import numpy as np
import psutil
import pytest

import kcsearch
from kcsearch.auditor.rates import Rate
from tests.auditor import second_slips, slips

EVERYTHING = bool(os.environ.get("KCSEARCH_ALL_SLIPS"))
HARMLESS = {"epsilon_in_count"}  # it moves a centre by 1e-8 of the spread, which is less than float32's rounding
# One for each check and each variation.
EXPECTED = {
    "stale_labels": "nearest",
    "median": "means",
    "unsquared_cost": "cost",
    "drops_empty": "clusters",
    "nan_when_empty": "finite",
    "labels_from_one": "labels",
    "init_not_centred": "stays",
    "writes_to_init": "untouched",
    "loses_seed_zero": "repeat",
    "allclose": "means+shift",
    "finite_infinity": "nearest+scale",
    "sixteen_dimensions": "nearest+padding",
    "narrow_counts": "means+tiling",
    "class_unweighted_cost": "cost+weights",
    "class_predicts_by_manhattan": "predict",
    "worst_restart": "restarts",
}


def chosen(group, usual):
    names = [(module.__name__, name) for module in (slips, second_slips) for name in getattr(module, group)]
    return [f"{module}:{name}" for module, name in names if name in usual or (EVERYTHING and name not in HARMLESS)]


def run_printed(text, **replacements):
    names = {}
    exec(text, names)
    names |= replacements
    (test,) = (value for name, value in names.items() if name.startswith("test_"))
    test()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("target", chosen("SLIPS", EXPECTED))
def test_a_slip_is_caught_by_a_test_that_the_sound_code_passes(target):
    name = target.partition(":")[2]
    (finding,) = kcsearch.audit(target, fail_fast=True).broken
    assert finding.check == EXPECTED.get(name, finding.check)
    with pytest.raises(Exception if finding.fault.check == "crash" else AssertionError):
        run_printed(finding.test)
    if name in EXPECTED:
        sound = slips.class_plain if name.startswith("class_") else slips.hartigan
        run_printed(finding.test, **{name: sound})


@pytest.mark.parametrize("target", chosen("STYLES", {"float32_inside"}))
def test_a_sound_style_raises_no_alarm(target):
    report = kcsearch.audit(target)
    assert [finding.test for finding in report.broken] == []
    assert 0 < report.optimum["ordinary"].hits <= report.optimum["ordinary"].runs


def test_our_own_kmeans_is_sound():
    report = kcsearch.audit("kcsearch", call_timeout=120, strict=True)
    assert [finding.test for finding in report.broken] == []


@pytest.mark.filterwarnings("ignore")
def test_the_search_finds_the_stale_labels_of_scikit_learn(cli):
    result = cli("audit", "sklearn", "--format", "json")
    report = json.loads(result.stdout)
    assert result.exit_code == 1
    assert len({finding["check"]: finding for finding in report["broken"]}["nearest"]["input"]["X"]) <= 6
    assert [finding["check"] for finding in report["documented"]] == ["converged"]
    for finding in report["broken"] + report["documented"]:
        with pytest.raises(AssertionError):
            run_printed(finding["test"])


def test_the_search_finds_the_ranking_of_scipy():
    report = kcsearch.audit("scipy", call_timeout=2)  # its hang in float32 is real, and need not be awaited for long
    finding = {finding.check: finding for finding in report.broken}["restarts"]
    assert len(finding.problem.X) <= 6 and np.abs(finding.problem.X).max() <= 20
    assert {"cost", "clusters"} <= {finding.check for finding in report.documented}
    with pytest.raises(AssertionError):
        run_printed(finding.test)


TROUBLE = """
    if X.dtype == np.float32 and X.max() > 1e6:
        __import__("os").abort()
    if not X.flags.c_contiguous and X.shape[1] > 4:
        __import__("time").sleep(999)
"""


def test_the_audit_goes_on_after_a_death_and_a_hang_and_leaves_no_process():
    target = slips.build("f", {slips.CONVERT: TROUBLE + slips.CONVERT} | slips.SLIPS["ignores_seed"])
    others = set(psutil.Process().children(recursive=True))
    report = kcsearch.audit(target, call_timeout=2)
    assert {"crash+float32+scale", "hang+layout", "repeat"} <= {finding.check for finding in report.broken}
    assert set(psutil.Process().children(recursive=True)) <= others


def test_a_baseline_fails_only_on_what_is_new(cli, tmp_path):
    (tmp_path / "old.py").write_text(slips.SOUND.replace(slips.COST, "0"))
    (tmp_path / "new.py").write_text(slips.SOUND.replace(slips.COST, "0").replace(slips.REFILL, "np.nan"))
    assert cli("audit", "old:function", "-x", "--save-baseline", "base.json").exit_code == 0
    worse = cli("audit", "new:function", "--baseline", "base.json", "--format", "json")
    report = json.loads(worse.stdout)
    assert worse.exit_code == 1 and "finite" in report["regressions"]
    assert "cost" in {finding["check"] for finding in report["broken"]} - set(report["regressions"])


def test_a_baseline_notices_a_lower_rate_and_nothing_else():
    from kcsearch.auditor.findings import Audit, Baseline

    baseline = Baseline([], {"traps": Rate(50, 60), "ordinary": Rate(50, 60)})
    assert baseline.regressions(Audit("x", optimum={"traps": Rate(20, 60), "ordinary": Rate(45, 60)})) == [
        "optimum:traps"
    ]
    assert Audit("x", broken=["old"], regressions=[]).passed


def test_the_interval_is_wilsons():
    from scipy.stats import binomtest

    for hits in (0, 7, 60):
        assert Rate(hits, 60).interval == pytest.approx(tuple(binomtest(hits, 60).proportion_ci(method="wilson")))


PROGRAM = """
import json, sys
for line in sys.stdin:
    ask = json.loads(line)
    if "weights" in ask:
        print(json.dumps({"unsupported": "weights"}), flush=True)
        continue
    C, labels, cost = function(ask["X"], ask["k"], seed=ask["seed"], init=ask.get("init"))
    print(json.dumps({"centers": C.tolist(), "labels": labels.tolist(), "cost": cost}), flush=True)
"""


def test_a_program_is_audited_through_lines_of_json(cli, tmp_path):
    (tmp_path / "my k-means.py").write_text(slips.SOUND.replace(slips.STOP, "np.allclose(C, old)") + PROGRAM)
    result = cli("audit", f"exec:{sys.executable} 'my k-means.py'", "-x")
    assert result.exit_code == 1
    assert "BROKEN means+shift" in result.stdout and "declined some problems" in result.stdout


@pytest.mark.skipif(not EVERYTHING, reason="a whole audit and then a hunt")
def test_a_budget_buys_more_calls():
    assert kcsearch.audit(slips.farthest_first, budget=3).calls > kcsearch.audit(slips.farthest_first).calls


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nothing"], "a target is"),
        (["absent:f"], "No module named 'absent'"),
        (["json:loads; print(1)"], "a target is"),
        (["math:pi"], "neither an estimator class nor a function"),
        (["exec:no-such-program"], "no such program"),
        (["sklearn", "--baseline", __file__], "not the JSON of an audit"),
        (["sklearn", "--budget", "-1"], "budget"),
    ],
)
def test_bad_input_is_one_line(cli, arguments, cause):
    result = cli("audit", *arguments)
    assert result.exit_code == 2 and cause in result.stderr and result.stderr.count("\n") == 1
