"""The course of one audit: put problems to the target, shrink what fails, and sort the findings."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from kcsearch.auditor import families
from kcsearch.auditor.checks import Fault
from kcsearch.auditor.findings import Audit, Baseline, Finding, covers
from kcsearch.auditor.probes import Probe, Probes
from kcsearch.auditor.problem import Problem
from kcsearch.auditor.rates import Pool, Rate, choice_faults
from kcsearch.auditor.runner import Runner
from kcsearch.auditor.shrink import shrink
from kcsearch.errors import InputError
from kcsearch.fixtures.fixture import Fixture, corpus

CALL_SECONDS = 10.0
SHRINK_CALLS, SHRINK_WORK = 400, 10**7  # for one finding: calls, and the sum of their sizes
FAMILY_DEATHS, SHRINK_DEATHS, ALL_DEATHS = 2, 6, 24  # each crash or hang of the process costs a new start
RATE_RUNS = 60  # for each rate
TOLERATED = {
    "converged": "a usual stopping tolerance explains it",
    "empty": "a centre that loses its points may be left where it is",
    "int64": "the contract covers arrays of floats only",
}


class Stop(Exception):  # noqa: N818  (not an error)
    """The audit has its answer, or cannot get one."""


def audit(
    target: str | Callable[..., Any],
    *,
    seed: int = 0,
    budget: float = 0,
    call_timeout: float = CALL_SECONDS,
    baseline: str | Path | None = None,
    strict: bool = False,
    fail_fast: bool = False,
) -> Audit:
    """Tests a k-means implementation: a name such as "sklearn" or "module:name", or the class or function itself.

    It does a fixed amount of work, and then hunts for `budget` more seconds. `strict` counts what is usually tolerated
    as broken, and `fail_fast` stops at the first broken check.
    """
    if not (seed >= 0 and 0 <= budget < np.inf and 0 < call_timeout <= 86_400):
        raise InputError("the seed and the budget must be 0 or more, and the call timeout above 0 and at most a day")
    if fail_fast and baseline is not None:
        raise InputError("a baseline needs the whole audit, so it cannot be used with fail-fast")
    saved = None if baseline is None else Baseline.read(baseline)
    rng = np.random.default_rng(seed)
    with closing(Runner(target, call_timeout)) as run:
        session = Session(run, strict, fail_fast)
        with suppress(Stop):
            session.sweep(rng)
            session.known_optima(corpus())
            session.deadline = time.monotonic() + budget
            while budget:
                session.sweep(rng)
    report = session.report
    return replace(report, calls=run.calls, regressions=saved.regressions(report) if saved else None)


class Session:
    def __init__(self, run: Runner, strict: bool, fail_fast: bool) -> None:
        self.run, self.strict, self.fail_fast = run, strict, fail_fast
        self.probes = Probes(run)
        self.report = Audit(run.name)
        self.deadline = np.inf
        if self.probes.single:
            self.note("it computes in float32, so it was not shifted further than float32 allows")
        for name in sorted({"seed", "init", "weights", "restarts"} - run.target.keywords.keys()):
            self.note(f"it takes no argument for {name}")

    def sweep(self, rng: Generator) -> None:
        for family, count in families.small_families(self.probes.single):
            self.examine(self.probes.once, [family(rng) for _ in range(count)])
        if "seed" in self.run.target.keywords:
            self.examine(self.probes.twice, [replace(families.crowded(rng), seed=i % 3) for i in range(9)])
        self.examine(self.probes.once, self._affordable(families.large_problems(rng)))
        pool = Pool(rng)
        self.examine(self.probes.restarted, pool.restarted())
        if not self.run.deaths and not self._known("restarts"):
            for problem, fault in choice_faults(self.probes, pool):
                self._record(problem, fault)

    def known_optima(self, fixtures: list[Fixture]) -> None:
        problems = {f: Problem(f.X, f.k, weights=f.weights) for f in fixtures}
        self.examine(self.probes.once, [replace(p, start=f.labels) for f, p in problems.items()])
        self.examine(self.probes.once, [replace(p, init=f.init) for f, p in problems.items() if f.init is not None])
        for name in () if self.run.deaths or not fixtures else ("ordinary", "traps"):
            group = [f for f in fixtures if f.weights is None and (f.kind == "trap") == (name == "traps")]
            runs = [(group[seed % len(group)], seed) for seed in range(RATE_RUNS)]
            hits = sum(self.probes.cost(replace(problems[f], seed=s)) <= (1 + 1e-4) * f.cost for f, s in runs)
            self.report.optimum[name] = Rate(hits, len(runs))

    def examine(self, probe: Probe, problems: Iterable[Problem]) -> None:
        deaths = self.run.deaths
        for problem in problems:
            if time.monotonic() > self.deadline:
                raise Stop
            if self.run.deaths >= ALL_DEATHS:
                self.note(f"the audit stopped early, after {self.run.deaths} hangs or deaths of the process")
                raise Stop
            if self.run.deaths >= deaths + FAMILY_DEATHS:
                self.note("some problems were skipped, because the process hung or died on others like them")
                return
            if problem.is_fair() and self.run.target.takes(problem):
                for fault in list(probe(problem)):
                    self._pursue(probe, problem, fault)

    def note(self, text: str) -> None:
        if text not in self.report.notes:
            self.report.notes.append(text)

    def _affordable(self, problems: list[Problem]) -> Iterator[Problem]:
        """A slow target is not a hung one: it gets only problems that it should finish in a fraction of the timeout."""
        paces: dict[bool, float] = {}  # seconds for each unit of size, with a given start and without
        for problem in filter(self.run.target.takes, problems):
            unstarted = problem.centers is None
            if paces.get(unstarted, 0) * problem.size > self.run.timeout / 8:
                self.note("the largest problems were skipped as too slow for the call timeout")
                continue
            yield problem
            paces[unstarted] = self.run.pace

    def _known(self, check: str) -> bool:
        findings = self.report.broken + self.report.documented + self.report.tolerated
        return any(covers(finding.check, check) for finding in findings)

    def _pursue(self, probe: Probe, problem: Problem, fault: Fault) -> None:
        if fault.check == "unsupported":
            self.note(f"it declined some problems: {fault.message}")
        elif not self._known(Finding(fault, problem, self.run.target).check):
            if self.strict or fault.check not in TOLERATED or problem.size < 100:
                problem, fault = self._shrunk(probe, problem, fault)
            self._record(problem, fault)

    def _shrunk(self, probe: Probe, problem: Problem, fault: Fault) -> tuple[Problem, Fault]:
        seen, work = [fault], 0
        calls, deaths = self.run.calls + SHRINK_CALLS * (1 if probe == self.probes.once else 4), self.run.deaths

        def fails(candidate: Problem) -> bool:
            nonlocal work
            work += candidate.size
            same = [other for other in probe(candidate) if other.check == fault.check]
            seen.extend(same[:1])
            return bool(same)

        def spent() -> bool:
            return self.run.calls > calls or work > SHRINK_WORK or self.run.deaths >= deaths + SHRINK_DEATHS

        return shrink(problem, fails, spent), seen[-1]

    def _record(self, problem: Problem, fault: Fault) -> None:
        finding = Finding(fault, problem, self.run.target)
        if self._known(finding.check):
            return
        excuses = [TOLERATED[part] for part in finding.check.split("+") if part in TOLERATED and not self.strict]
        if reason := self.run.target.documented.get(fault.check):
            self.report.documented.append(replace(finding, reason=reason))
        elif excuses:
            self.report.tolerated.append(replace(finding, reason=excuses[0]))
        else:
            self.report.broken.append(finding)
            if self.fail_fast:
                raise Stop
