"""The course of one audit: put problems to the target, shrink what fails, and sort the findings."""

import time
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from kcsearch.auditor import families
from kcsearch.auditor.checks import Fault
from kcsearch.auditor.findings import Audit, Baseline, Finding, covers
from kcsearch.auditor.probes import REPEATS, Probe, Probes
from kcsearch.auditor.problem import Problem
from kcsearch.auditor.rates import Pool, Rate, choice_faults
from kcsearch.auditor.runner import MAX_DEATHS, Runner, Stop
from kcsearch.auditor.shrink import shrink
from kcsearch.errors import InputError
from kcsearch.fixtures.fixture import Fixture, corpus

CALL_SECONDS = 10.0
USUAL_SHRINK_CALLS, SHRINK_WORK = 400, 10**7  # for one finding: calls, and the sum of their sizes
SHRINK_CALLS = {"repeat": 600, "restarts": 1600, "converged": 60, "empty": 60}  # several calls a try, or of less use
FAMILY_DEATHS, SHRINK_DEATHS = 2, 8  # hangs or deaths of the process, after which the audit moves on
RATE_RUNS = 60  # for each rate
TOLERATED = {
    "converged": "a usual stopping tolerance explains it",
    "empty": "a centre that loses its points may be left where it is",
    "int64": "the contract covers arrays of floats only",
}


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
        with suppress(Stop):
            session.confirm()
    if run.deaths >= MAX_DEATHS:
        session.note(f"the audit stopped early, after {run.deaths} hangs or deaths of the process")
    report = session.report
    return replace(report, calls=run.calls, regressions=saved.regressions(report) if saved else None)


class Session:
    def __init__(self, run: Runner, strict: bool, fail_fast: bool) -> None:
        self.run, self.strict, self.fail_fast = run, strict, fail_fast
        self.probes = Probes(run)
        self.report = Audit(run.name)
        self.deadline = np.inf
        self._deadly: set[frozenset[str]] = set()  # the traits of problems on which the process hung or died
        self._origins: dict[Problem, tuple[Probe, Problem]] = {}  # of each shrunk problem
        if self.probes.habits.single:
            self.note("it computes in float32, so it was not shifted further than float32 allows")
        for name in sorted({"seed", "init", "weights", "restarts"} - run.target.keywords.keys()):
            self.note(f"it takes no argument for {name}")

    def sweep(self, rng: Generator) -> None:
        """A little of everything comes first, so that most faults show early."""
        small = [
            [family(rng) for _ in range(count)] for family, count in families.small_families(self.probes.habits.single)
        ]
        for problems in small:
            self.examine(self.probes.once, problems[: 1 + len(problems) // 10])
        if "seed" in self.run.target.keywords:
            self.examine(self.probes.twice, families.crowded_problems(rng))
            self.examine(self.probes.reseeded, families.singletons(rng))
        self.examine(self.probes.once, filter(self._affordable, families.large_problems(rng)))
        for problems in small:
            self.examine(self.probes.once, problems[1 + len(problems) // 10 :])
        pool = Pool(rng)
        self.examine(self.probes.restarted, pool.restarted())
        if not self._known("restarts"):
            for problem, fault in choice_faults(self.probes, pool):
                self._record(problem, fault)

    def known_optima(self, fixtures: list[Fixture]) -> None:
        problems = {f: Problem(f.X, f.k, weights=f.weights) for f in fixtures}
        self.examine(self.probes.once, [replace(p, start=f.labels) for f, p in problems.items()])
        self.examine(self.probes.once, [replace(p, init=f.init) for f, p in problems.items() if f.init is not None])
        for name in ("ordinary", "traps"):
            group = [f for f in fixtures if f.weights is None and (f.kind == "trap") == (name == "traps")]
            runs = [(group[seed % len(group)], seed) for seed in range(RATE_RUNS)]
            hits = sum(self.probes.cost(replace(problems[f], seed=s)) <= (1 + 1e-4) * f.cost for f, s in runs)
            self.report.optimum[name] = Rate(hits, len(runs))

    def examine(self, probe: Probe, problems: Iterable[Problem]) -> None:
        deaths = self.run.deaths
        for problem in problems:
            if time.monotonic() > self.deadline:
                raise Stop
            if self.run.deaths >= deaths + FAMILY_DEATHS or any(t and t <= problem.traits for t in self._deadly):
                self.note("some problems were skipped, because the process hung or died on others like them")
            elif problem.is_fair() and self.run.target.takes(problem):
                before = self.run.deaths
                for fault in list(probe(problem)):
                    small = self._pursue(probe, problem, fault)
                    if self.run.deaths > before and fault.check in ("hang", "crash"):
                        self._deadly.add(small.traits)

    def confirm(self) -> None:
        """Tries the broken checks in a new process, as a pasted test will, since a target may keep state."""
        self.run.close()
        for place, finding in enumerate(self.report.broken):
            if finding.problem not in self._origins or finding.fault.check == "hang":
                continue
            probe, origin = self._origins[finding.problem]
            options = finding.problem, replace(finding.problem, refit=True), origin, replace(origin, refit=True)
            for problem in filter(self.run.target.takes, options):
                tries = range(REPEATS // 5 if finding.fault.check == "repeat" else 1)
                if fault := next(filter(None, (_find(probe, problem, finding.fault.check) for _ in tries)), None):
                    self.report.broken[place] = replace(finding, problem=problem, fault=fault)
                    break
                self.run.close()
            else:
                self.note(f"{finding.check} did not fail again in a new process: it depends on chance or earlier calls")

    def note(self, text: str) -> None:
        if text not in self.report.notes:
            self.report.notes.append(text)

    def _affordable(self, problem: Problem) -> bool:
        if not (affordable := self.run.can_afford(problem)):
            self.note("the largest problems were skipped as too slow for the call timeout")
        return affordable

    def _known(self, check: str, patient: bool = False) -> bool:
        findings = self.report.broken + self.report.tolerated + ([] if patient else self.report.documented)
        return any(covers(finding.check, check) for finding in findings)

    def _pursue(self, probe: Probe, problem: Problem, fault: Fault) -> Problem:
        """Shrinks and records the fault, if it is new. Returns the smallest problem that showed it."""
        if fault.check == "unsupported":
            self.note(f"it declined some problems: {fault.message}")
            return problem
        patient = replace(problem, patient=True)
        limited = fault.check in self.run.target.documented and self.run.target.takes(patient)
        if limited and (lasting := _find(probe, patient, fault.check)):
            problem, fault = patient, lasting  # a documented limit explains only what goes away when it is lifted
        if self._known(Finding(fault, problem, self.run.target).check, problem.patient):
            return problem
        small, fault = self._shrunk(probe, problem, fault)
        self._origins[small] = probe, problem
        self._record(small, fault)
        return small

    def _shrunk(self, probe: Probe, problem: Problem, fault: Fault) -> tuple[Problem, Fault]:
        work = 0
        calls = self.run.calls + SHRINK_CALLS.get(fault.check, USUAL_SHRINK_CALLS)
        deaths = min(self.run.deaths + SHRINK_DEATHS, MAX_DEATHS)

        def fails(candidate: Problem) -> bool:
            nonlocal work, fault
            work += candidate.size
            found = _find(probe, candidate, fault.check)
            fault = found or fault
            return found is not None

        def spent() -> bool:
            return self.run.calls > calls or work > SHRINK_WORK or self.run.deaths >= deaths

        small = shrink(problem, fails, spent)
        return small, fault

    def _record(self, problem: Problem, fault: Fault) -> None:
        finding = Finding(fault, problem, self.run.target)
        if self._known(finding.check, problem.patient):
            return
        excuses = [TOLERATED[part] for part in finding.check.split("+") if part in TOLERATED and not self.strict]
        if not problem.patient and (reason := self.run.target.documented.get(fault.check)):
            group = self.report.documented
        else:
            group, reason = (self.report.tolerated, excuses[0]) if excuses else (self.report.broken, None)
        group[:] = [old for old in group if not covers(finding.check, old.check)] + [replace(finding, reason=reason)]
        if self.fail_fast and self.report.broken:
            raise Stop


def _find(probe: Probe, problem: Problem, check: str) -> Fault | None:
    return next((fault for fault in probe(problem) if fault.check == check), None)
