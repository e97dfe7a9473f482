"""The course of one audit: put every group of examples to the target, measure its rates, and sort the findings."""

import hashlib
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kcsearch.auditor.baseline import Baseline
from kcsearch.auditor.findings import Audit, Finding, Rate, fault_kind
from kcsearch.auditor.pursuit import Pursuit
from kcsearch.auditor.runner import CALL_SECONDS, Runner, TooManyDeaths
from kcsearch.errors import InputError
from kcsearch.fixtures.contract.examples import Example
from kcsearch.fixtures.contract.plan import Group, fixture_example, plan_groups, tolerated_because
from kcsearch.fixtures.contract.results import finds_optimum
from kcsearch.fixtures.contract.subject import Fault, Subject, reason_for
from kcsearch.fixtures.fixture import USUAL_KINDS, Fixture, corpus

GROUP_DEATHS = 2  # hangs or deaths of the process, after which the rest of a group is skipped
RATE_RUNS = 60  # for each rate
DAY = 86_400


def audit(
    target: str | Callable[..., Any],
    *,
    nature: str | Iterable[str] = (),
    waive: Mapping[str, str] | None = None,
    seed: int = 0,
    budget: float = 0,
    call_timeout: float = CALL_SECONDS,
    baseline: str | Path | None = None,
    strict: bool = False,
    fail_fast: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Audit:
    """Test a k-means implementation, and shrink each fault to a small test.

    Parameters
    ----------
    target
        "sklearn", "scipy", "faiss", "kcsearch", "module:name" or "exec:COMMAND"; or an estimator class, or a function
        ``f(X, k, *, seed, init=None) -> (centers, labels, cost)``. It runs in a process of its own.
    nature
        What the target says of itself: any of "approximate", "hierarchical", "float32", "no-seed", "one-dimension",
        "exact", "k-means++", "keeps-empty" and "absolute-tolerance".
    waive
        Findings that are not to count, by their id, each with the reason.
    seed
        Of the inputs.
    budget
        Seconds to hunt on new inputs, after the usual work.
    call_timeout
        Seconds after which one call counts as a hang.
    baseline
        The JSON file of an earlier audit. Only what is worse than there then fails.
    strict
        Count what is usually tolerated as broken.
    fail_fast
        Stop at the first broken check.
    progress
        Called after each input, with how many are done and how many the usual work has.

    Returns
    -------
    Audit
        With `passed`; the lists of findings `broken`, `waived`, `documented` and `tolerated`; the rates in `optimum`;
        `notes`; and `to_json()`. A finding has `check`, `id` and `test`.

    Examples
    --------
    >>> def one_heap(X, k, *, seed):
    ...     return X[:k], [0] * len(X), None
    >>> kcsearch.audit(one_heap, fail_fast=True).passed
    False
    """
    if not (seed >= 0 and 0 <= budget < np.inf and 0 < call_timeout <= DAY):
        raise InputError("the seed and the budget must be 0 or more, and the call timeout above 0 and at most a day")
    if fail_fast and baseline is not None:
        raise InputError("a baseline needs the whole audit, so it cannot be used with fail-fast")
    waivers = dict(waive or {})
    if not all(isinstance(reason, str) and reason.strip() for reason in waivers.values()):
        raise InputError("each waived finding needs a reason")
    saved = None if baseline is None else Baseline.read(baseline)
    with closing(Runner(target, nature, call_timeout)) as runner, np.errstate(all="ignore"):
        session = Session(runner, waivers, strict, fail_fast, progress)
        report = session.run(seed, budget)
    if saved:
        report.regressions = saved.regressions(report)
    return report


class Stop(Exception):
    """The audit has its answer, or its time is up."""


class Step(NamedTuple):
    """One example for one check."""

    group: Group
    example: Example
    number: int | None = None  # its place in the usual work, by which a baseline knows it


class Session:
    def __init__(
        self,
        runner: Runner,
        waivers: dict[str, str],
        strict: bool,
        fail_fast: bool,
        progress: Callable[[int, int], None] | None,
    ) -> None:
        self.runner = runner
        self.waivers = waivers
        self.strict = strict
        self.fail_fast = fail_fast
        self.progress = progress
        self.subject = Subject(runner.target, runner, longest_call=runner.timeout / 10)
        self.pursuit = Pursuit(self.subject, runner)
        self.report = Audit(runner.name)
        self._deadly: set[frozenset[str]] = set()  # the traits of examples on which the process hung or died
        self._deaths: Counter[str] = Counter()  # by group
        self._tried: dict[str, None] = {}  # the groups that called the target, in order
        self._failures: list[tuple[Step, Fault]] = []

    def run(self, seed: int, budget: float) -> Audit:
        fixtures = corpus()
        groups = plan_groups(fixture.to_json() for fixture in fixtures)
        try:
            with suppress(Stop):
                self.subject.learn_nature()
                self._usual_work(groups, seed)
                self._measure_rates(fixtures)
                self._hunt(groups, seed, time.monotonic() + budget)
            self._confirm()
        except TooManyDeaths:
            self.subject.note(f"the audit stopped early, after {self.runner.deaths} hangs or deaths of the process")
        if self.runner.has_hung and not self.runner.has_answered:
            self.subject.note("no call was answered in time: if the first one compiles, raise the call timeout")
        return self._finished()

    def _usual_work(self, groups: list[Group], seed: int) -> None:
        """A little of everything comes first, so that most faults show early."""
        early: list[Step] = []
        late: list[Step] = []
        digest = hashlib.sha256()
        numbers = count()
        for group in groups:
            examples = group.examples(seed)
            for place, example in enumerate(examples):
                digest.update(example.X.tobytes() + repr((example.numbers, sorted(example.variations))).encode())
                is_early = place <= len(examples) // 10 and not (group.is_statistical or group.is_large)
                (early if is_early else late).append(Step(group, example, next(numbers)))
        steps = early + late
        for done, step in enumerate(steps, start=1):
            self._examine(step)
            if self.progress:
                self.progress(done, len(steps))
        self.report.inputs = digest.hexdigest()[:16]

    def _hunt(self, groups: list[Group], seed: int, deadline: float) -> None:
        """The statistical checks are not repeated, so that a budget does not raise the rate of false alarms."""
        rng = np.random.default_rng(seed)
        while time.monotonic() < deadline:
            for group in groups:
                for example in [] if group.is_statistical else group.examples(int(rng.integers(2**62))):
                    if time.monotonic() >= deadline:
                        return
                    self._examine(Step(group, example))

    def _examine(self, step: Step) -> None:
        group = step.group
        example = self.subject.adapted(step.example)
        if self._deaths[group.name] >= GROUP_DEATHS or any(traits <= example.traits for traits in self._deadly):
            self.subject.note("some inputs were skipped, because the process hung or died on others like them")
            return
        if not self.subject.admits(example) or (group.is_large and not self.subject.can_afford(example)):
            return
        if group.is_statistical and self.pursuit.is_old_news(group.check, example):
            return
        calls = self.runner.calls
        deaths = self.runner.deaths
        faults = list(group.check(self.subject, example))
        has_died = self.runner.deaths > deaths
        self._deaths[group.name] += has_died
        if self.runner.calls > calls:
            self._tried[group.name] = None
        for fault in faults:
            self._failures.append((step._replace(example=example), fault))
            finding = self.pursuit.pursue(group.check, example, fault)
            if finding is None:
                continue
            traits = finding.example.variations | finding.conditions
            if has_died and traits and fault.check in ("hang", "crash"):
                self._deadly.add(traits)
            if self.fail_fast and self._verdict(finding)[0] == "broken":
                raise Stop

    def _measure_rates(self, fixtures: list[Fixture]) -> None:
        usual = [fixture for fixture in fixtures if fixture.kind in USUAL_KINDS and fixture.weights is None]
        self.report.corpus = hashlib.sha256(" ".join(fixture.id for fixture in usual).encode()).hexdigest()[:16]
        for name in ("ordinary", "traps"):
            chosen = [fixture for fixture in usual if (fixture.kind == "trap") == (name == "traps")]
            examples = list(filter(self.subject.admits, (fixture_example(fixture.to_json()) for fixture in chosen)))
            seeds = range(RATE_RUNS if examples else 0)
            hits = [finds_optimum(self.subject, replace(examples[seed % len(examples)], seed=seed)) for seed in seeds]
            answered = [hit for hit in hits if hit is not None]
            if answered:
                self.report.optimum[name] = Rate(sum(answered), len(answered))

    def _confirm(self) -> None:
        self.runner.close()
        for place, finding in enumerate(self.pursuit.findings):
            if self._verdict(finding)[0] == "broken":
                self.pursuit.findings[place] = self.pursuit.confirmed(finding)

    def _verdict(self, finding: Finding) -> tuple[str, str | None]:
        """The list of the report that the finding belongs in, and the reason."""
        documented = reason_for(finding.fault, finding.example, self.subject.target.documented)
        if documented:
            return "documented", documented
        tolerance = tolerated_because(finding.fault)
        if tolerance and not self.strict:
            return "tolerated", tolerance
        waiver = self._waiver(finding)
        return ("waived", self.waivers[waiver]) if waiver else ("broken", None)

    def _waiver(self, finding: Finding) -> str | None:
        """The name under which the finding is waived: its id, or its check if no other finding has that."""
        is_alone = sum(other.check == finding.check for other in self.pursuit.findings) == 1
        names = [finding.id, finding.check] if is_alone else [finding.id]
        return next((name for name in names if name in self.waivers), None)

    def _finished(self) -> Audit:
        report = self.report
        for finding in self.pursuit.findings:
            verdict, reason = self._verdict(finding)
            getattr(report, verdict).append(replace(finding, reason=reason))
        for name in sorted(self.waivers.keys() - set(map(self._waiver, self.pursuit.findings))):
            self.subject.note(f"the waiver of {name!r} names no single finding")
        excused = report.waived + report.documented + report.tolerated
        for step, fault in self._failures:
            if not any(fault.matches(finding.id, step.example) for finding in excused):
                self._tried.pop(step.group.name, None)
                if step.number is not None and not (step.group.is_statistical or step.group.is_large):
                    report.failures.setdefault(fault_kind(fault), set()).add(step.number)
        is_erratic = any(finding.fault.check in ("repeat", "numbering") for finding in self.pursuit.findings)
        report.is_repeatable = not is_erratic and "no-seed" not in self.subject.nature
        report.passed_groups = list(self._tried)
        report.notes = list(self.subject.notes)
        report.calls = self.runner.calls
        return report
