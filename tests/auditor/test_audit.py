"""Whole audits: shrinking, the report, waivers, baselines and other processes."""

import json
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import psutil
import pytest
from scipy.stats import binomtest

import kcsearch
from kcsearch.auditor import session
from kcsearch.auditor.baseline import Baseline
from kcsearch.auditor.findings import Audit, Rate
from kcsearch.auditor.junit import junit_xml
from tests.auditor import option_slips, slips
from tests.auditor.test_checks import run_printed

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture
def only(monkeypatch):
    """Limits audits to the groups of these names, which keeps the tests quick."""
    plan_groups = session.plan_groups

    def limit(*names):
        monkeypatch.setattr(
            session, "plan_groups", lambda fixtures: [g for g in plan_groups(fixtures) if g.name in names]
        )

    return limit


@pytest.fixture
def plain(only):
    only("scattered points", "one cluster, or one for each point")


def source(*lines):
    """The sound implementation, with these lines at its start."""
    return slips.SOUND.replace(slips.CONVERT, "".join(f"    {line}\n" for line in lines) + slips.CONVERT)


def having(*lines):
    return slips.build("f", {}, source(*lines))


def test_our_own_kmeans_is_sound():
    report = kcsearch.audit("kcsearch", call_timeout=120, strict=True)
    assert [finding.test for finding in report.broken] == []


def test_the_search_finds_the_stale_labels_of_scikit_learn(cli):
    result = cli("audit", "sklearn", "--format", "json")
    report = json.loads(result.stdout)
    assert result.exit_code == 1
    assert len({finding["check"]: finding for finding in report["broken"]}["nearest"]["input"]["X"]) <= 6
    assert [finding["check"] for finding in report["documented"]] == ["converged"]
    for finding in report["broken"] + report["documented"]:
        with pytest.raises(AssertionError):
            run_printed(finding["test"])


def test_scipy_is_judged_by_its_own_words(only):
    only("starts that empty clusters", "ranks restarts")
    report = kcsearch.audit("scipy")
    documented = {finding.check: finding for finding in report.documented}
    assert {"cost", "clusters", "restarts"} <= documented.keys() and report.passed
    assert len(documented["restarts"].example.X) <= 6


def test_a_fault_is_shrunk_to_a_few_small_integers():
    (finding,) = kcsearch.audit("tests.auditor.slips:median", fail_fast=True).broken
    assert finding.check == "means" and finding.example.X.shape == (3, 1) and np.abs(finding.example.X).max() <= 2


def test_each_crash_is_reported_and_shrinks_into_no_other(only):
    only("scattered points", "one cluster, or one for each point", "many columns")
    target = having(
        "if len(X) == 1: raise ValueError('one row')",
        "if X.shape[1] > 1 and (np.ptp(X, axis=0) == 0).any(): raise np.linalg.LinAlgError('singular')",
    )
    messages = {finding.fault.message for finding in kcsearch.audit(target).broken}
    assert messages == {"ValueError: one row", "LinAlgError: singular"}


def test_a_rare_fault_of_an_unseeded_target_gets_a_test_that_fails_every_time(plain, tmp_path, monkeypatch):
    (tmp_path / "rare.py").write_text(source("if np.random.default_rng().random() < 0.2: X = X + 100"))
    monkeypatch.syspath_prepend(tmp_path)
    (finding,) = kcsearch.audit("rare:function", nature="no-seed", fail_fast=True).broken
    assert "refit" not in finding.id
    for _ in range(5):
        with pytest.raises(AssertionError):
            run_printed(finding.test)


def test_the_audit_goes_on_after_a_death_and_a_hang_and_leaves_no_process(only):
    only("float32, large scale", "column-major order", "repeats")
    target = having(
        "if X.dtype == np.float32 and X.max() > 1e6: __import__('os').abort()",
        "if not X.flags.c_contiguous and X.shape[1] > 4: __import__('time').sleep(999)",
        "seed = None",
    )
    others = set(psutil.Process().children(recursive=True))
    report = kcsearch.audit(target, call_timeout=2)
    assert {"crash+float32+scale", "hang+layout", "repeat"} <= {finding.check for finding in report.broken}
    assert set(psutil.Process().children(recursive=True)) <= others


@pytest.mark.parametrize("value", [1.7976931348623157e308, -1e200, 1e99, np.nan, np.inf, 5e-324])
def test_wild_numbers_are_findings(value, only):
    only("outliers", "repeats", "restarts", "counts iterations", "refills", "uses the seed")

    def wild(X, k, *, seed, init=None, restarts=1, max_iter=300):
        return np.full((k, X.shape[1]), value), np.arange(len(X)) % k, value

    report = kcsearch.audit(wild)
    assert not report.passed and json.dumps(report.to_json(), allow_nan=False)


def test_the_audits_own_failure_has_its_own_exit_code(cli, monkeypatch):
    monkeypatch.setattr(session, "corpus", lambda: 1 / 0)
    result = cli("audit", "tests.auditor.slips:median")
    assert result.exit_code == 4 and "the audit itself failed" in result.stderr


def test_declined_inputs_are_no_misses(only):
    only()
    report = kcsearch.audit(option_slips.line)
    assert report.optimum and all(rate.hits == rate.runs for rate in report.optimum.values())


def test_a_waiver_excuses_one_finding_and_junit_tells_them_apart(plain):
    target = having("if k == 1: raise ValueError('<no>\\x1b')", "if k == 3: raise KeyError(3)")
    ids = {finding.example.k: finding.id for finding in kcsearch.audit(target).broken}
    report = kcsearch.audit(target, waive={ids[1]: "documented", "crash": "too wide"})
    assert [finding.id for finding in report.broken] == [ids[3]] and report.waived[0].reason == "documented"
    assert "the waiver of 'crash' names no single finding" in report.notes
    suite = ElementTree.fromstring(junit_xml(report))[0]
    assert [case.get("name") for case in suite.iterfind("testcase[failure]")] == [ids[3]]
    assert [case.get("name") for case in suite.iterfind("testcase[skipped]")] == [ids[1]]


@pytest.mark.parametrize(
    ("saved", "now", "code"),
    [
        ("k == 1", "k == 1", 0),
        ("k in (1, 3)", "k == 3", 0),
        ("k == 1", "k in (1, 3)", 1),
        ("k == 1", "k == 3", 1),
        ("len(X) > 20", "len(X) > 20 or len(X) == 9", 1),
    ],
)
def test_a_baseline_hides_nothing_new_even_behind_the_same_message(cli, plain, saved, now, code):
    Path("old.py").write_text(source(f"if {saved}: raise KeyError('no')"))
    Path("new.py").write_text(source(f"if {now}: raise KeyError('no')"))
    assert cli("audit", "old:function", "--save-baseline", "base.json").exit_code == 0
    assert cli("audit", "new:function", "--baseline", "base.json", "--junit", "junit.xml").exit_code == code
    assert bool(ElementTree.parse("junit.xml").findall(".//failure")) == bool(code)


@pytest.mark.parametrize(("now", "regressions"), [("k == 1", []), ("k in (1, 3)", ["crash"]), ("k != 2", ["crash"])])
def test_a_baseline_of_the_first_form_still_opens(tmp_path, plain, now, regressions):
    finding = {"check": "crash", "message": "KeyError: 'no'", "input": {"X": [[0]], "k": 1, "seed": 0}, "test": ""}
    saved = {"broken": [finding], "tolerated": [], "optimum": {"traps": {"hits": 60, "runs": 60}}}
    (tmp_path / "base.json").write_text(json.dumps(saved))
    report = kcsearch.audit(having(f"if {now}: raise KeyError('no')"), baseline=tmp_path / "base.json")
    assert report.regressions == regressions


def test_a_baseline_notices_a_lower_rate_and_nothing_else():
    baseline = Baseline([], {"traps": Rate(50, 60), "ordinary": Rate(50, 60)}, "corpus", None, {})
    audit = Audit("x", optimum={"traps": Rate(20, 60), "ordinary": Rate(45, 60)}, corpus="corpus")
    assert baseline.regressions(audit) == ["optimum:traps"]


def test_the_interval_is_wilsons():
    for hits in (0, 7, 60):
        assert Rate(hits, 60).interval == pytest.approx(tuple(binomtest(hits, 60).proportion_ci(method="wilson")))


PROGRAM = """
import json, sys
for line in sys.stdin:
    ask = json.loads(line)
    options = {name: ask[name] for name in FIELDS if name in ask}
    C, labels, cost = function(np.array(ask["X"]), ask["k"], seed=ask["seed"], **options)
    print(json.dumps({"centers": C.tolist(), "labels": labels.tolist(), "cost": cost}), flush=True)
"""


@pytest.mark.parametrize(("fields", "checks"), [(["init", "weights", "max_iter"], ["iterations"]), (["init"], [])])
def test_a_program_is_held_to_the_fields_that_it_reads(cli, only, fields, checks):
    only("counts iterations")
    code = option_slips.FULL.replace("range(max_iter)", "range(max_iter + 1)")
    Path("my k-means.py").write_text(code + PROGRAM.replace("FIELDS", repr(fields)))
    report = json.loads(cli("audit", f"exec:{sys.executable} 'my k-means.py'", "--format", "json").stdout)
    assert [finding["check"] for finding in report["broken"]] == checks
    assert "it takes no argument for restarts" in report["notes"]
    for finding in report["broken"]:
        assert "import kcsearch" not in finding["test"] and "from kcsearch" not in finding["test"]
        with pytest.raises(AssertionError):
            run_printed(finding["test"])


def test_a_programs_warning_excuses_a_surplus_of_clusters(cli, only):
    only("more clusters than points")
    reply = '{"centers": [ask["X"][0]] * ask["k"], "labels": [0] * len(ask["X"]), "warning": sys.argv[1]}'
    Path("p.py").write_text(
        f"import json, sys\nfor ask in map(json.loads, sys.stdin): print(json.dumps({reply}), flush=True)"
    )
    assert cli("audit", f"exec:{sys.executable} p.py 'too few points'").exit_code == 0
    assert cli("audit", f"exec:{sys.executable} p.py ''", "-x").exit_code == 1


def test_a_budget_buys_more_calls(only):
    only("outliers")
    assert kcsearch.audit(slips.farthest_first, budget=0.3).calls > kcsearch.audit(slips.farthest_first).calls


def test_an_aimed_search_finds_where_the_target_is_weak(cli):
    result = cli("harvest", "--against", "tests.auditor.slips:first_rows", "--limit", 1, "--format", "jsonl")
    (fixture,) = kcsearch.corpus(result.stdout.strip())
    assert fixture.is_optimal(kcsearch.kmeans(fixture.X, fixture.k, 256).labels)
    assert slips.first_rows(fixture.X, fixture.k, seed=0)[2] > 2 * fixture.cost


def test_an_aimed_search_finds_where_an_exact_solver_cancels():
    (worst,) = kcsearch.worst_cases(option_slips.line_prefix_sums_cancel, limit=1)
    assert worst.hit_rate == 0
    assert worst.fixture.is_optimal(option_slips.line(worst.fixture.X, worst.fixture.k)[1])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nothing"], "a target is"),
        (["absent:f"], "No module named 'absent'"),
        (["json:loads; print(1)"], "a target is"),
        (["math:pi"], "neither an estimator class nor a function"),
        (["exec:no-such-program"], "no such program"),
        (["sklearn", "--baseline", __file__], "not the JSON of an audit"),
        (["sklearn", "--baseline", __file__, "--junit", __file__], "an input"),
        (["mine:f", "--save-baseline", "mine.py"], "an input"),
        (["sklearn", "--budget", "-1"], "budget"),
        (["sklearn", "--nature", "odd"], "a nature is one of"),
        (["sklearn", "--waive", "cost", " "], "needs a reason"),
    ],
)
def test_bad_input_is_one_line(cli, arguments, cause):
    result = cli("audit", *arguments)
    assert result.exit_code == 2 and cause in result.stderr and result.stderr.count("\n") == 1
