"""Turns faults into findings: one for each fault, however many examples show it, and each on a small example."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kcsearch.auditor.findings import Finding, fault_kind
from kcsearch.auditor.runner import MAX_DEATHS, Runner
from kcsearch.auditor.shrink import shrink_example
from kcsearch.fixtures.contract.examples import Example
from kcsearch.fixtures.contract.plan import Check
from kcsearch.fixtures.contract.restarts import check_hidden_restarts
from kcsearch.fixtures.contract.results import check_result
from kcsearch.fixtures.contract.subject import Fault, Subject, ragged_points

# The budget for shrinking one finding: calls, the sum of their sizes, and hangs or deaths of the process.
USUAL_SHRINK_CALLS = 300
SHRINK_CALLS = {
    "repeat": 600,
    "numbering": 600,
    "restarts": 1200,
    "converged": 40,
    "unlucky": 40,
    "settles": 0,
    "idles": 0,
}
SHRINK_WORK = 10**7
SHRINK_DEATHS = 8
SHRINK_HANGS = 2  # fewer, since each is a wait
MOST_OF_A_CHECK = 12  # findings; a target whose every error message is new would otherwise have no end of them
MOST_K = 12  # up to here, a fault is tested for belonging to one number of clusters
K_SETS = 3  # plain sets that must all fail at that number, and all pass at its neighbours
CONFIRMATIONS = {"repeat": 20, "numbering": 20}  # tries, for faults that chance decides
UNSEEDED_TRIES = 1000  # where the target's draws cannot be repeated, a rare fault needs as many to show again
CONFIRMATION_WORK = 10**6  # the most that the sizes of those tries add up to
STEADY_TRIES = 10  # a fault that shows on all of these needs no loop in its test


class Origin(NamedTuple):
    """Where a finding came from."""

    check: Check
    example: Example


class Pursuit:
    """Collects the findings of one audit."""

    def __init__(self, subject: Subject, runner: Runner) -> None:
        self.subject = subject
        self.runner = runner
        self.origins: dict[str, Origin] = {}  # by the id of the finding
        self.findings: list[Finding] = []
        self._k_conditions: dict[tuple[str, int], frozenset[str]] = {}

    def pursue(self, check: Check, example: Example, fault: Fault) -> Finding | None:
        """The finding that the fault belongs to, made and shrunk now if it is new. None if there are too many."""
        k_condition = self._k_condition(check, fault, example.k)
        known = self._known(fault, example, k_condition)
        if known:
            return known
        if sum(finding.fault.check == fault.check for finding in self.findings) >= MOST_OF_A_CHECK:
            self.subject.note(f"only the first {MOST_OF_A_CHECK} findings of {fault.check} are reported")
            return None
        small, fault = self._shrunk(check, example, fault)
        conditions = k_condition | (example.traits & small.traits & {"emptying"})
        finding = Finding(fault, fault.example or small, self.subject.target, conditions)
        for old in self.findings:
            if _includes(old, finding):
                return old
        self.findings = [old for old in self.findings if not _includes(finding, old)]
        self.findings.append(finding)
        self.origins[finding.id] = Origin(check, example)
        return finding

    def is_old_news(self, check: Check, example: Example) -> bool:
        """Whether this check has already failed on an example with no more variations."""
        earlier = (finding for finding in self.findings if self.origins[finding.id].check is check)
        return any(finding.example.variations <= example.traits for finding in earlier)

    def confirmed(self, finding: Finding) -> Finding:
        """Try the finding in a new process, as a pasted test will, since a target may keep state between calls."""
        check, origin = self.origins[finding.id]
        if finding.fault.check == "hang" or finding.fault.example or finding.fault.check == "settles":
            return finding
        candidates = [finding.example, replace(finding.example, refit=True), origin, replace(origin, refit=True)]
        for example in filter(self.subject.admits, candidates):
            for _ in range(self._tries(check, example, finding.fault)):
                fault = self._same_fault(check, example, finding.fault)
                if fault:
                    return replace(finding, example=example, fault=self._looped_if_by_chance(check, example, fault))
            self.runner.close()
        self.subject.note(f"{finding.id} did not fail again in a new process: it depends on chance or earlier calls")
        return finding

    def _tries(self, check: Check, example: Example, fault: Fault) -> int:
        if "no-seed" in self.subject.nature and check is check_result:
            return int(np.clip(CONFIRMATION_WORK // example.size, 1, UNSEEDED_TRIES))
        return CONFIRMATIONS.get(fault.check, STEADY_TRIES if "no-seed" in self.subject.nature else 1)

    def _looped_if_by_chance(self, check: Check, example: Example, fault: Fault) -> Fault:
        """The fault, with a test that calls again and again if an unseeded target does not always show it."""
        is_costly = fault.check == "crash" and self.runner.deaths > 0  # each try may be another death
        if "no-seed" not in self.subject.nature or fault.before or is_costly:
            return fault
        if all(self._same_fault(check, example, fault) for _ in range(STEADY_TRIES)):
            return fault
        return fault._replace(before=f"for _ in range({5 * UNSEEDED_TRIES}):", inside=fault.after, after="")

    def _known(self, fault: Fault, example: Example, k_condition: frozenset[str]) -> Finding | None:
        for finding in self.findings:
            if fault.matches(finding.id, example) and k_condition <= finding.conditions:
                return finding
        return None

    def _same_fault(self, check: Check, example: Example, fault: Fault) -> Fault | None:
        return _first_of_kind(check(self.subject, example), fault)

    def _k_condition(self, check: Check, fault: Fault, k: int) -> frozenset[str]:
        """{"k=3"} if the fault shows on any plain points at k=3, and neither at 2 nor at 4. Otherwise nothing."""
        if check is not check_result or k > MOST_K or "converged" in fault.check:
            return frozenset()
        key = fault_kind(fault), k
        if key not in self._k_conditions:
            rng = np.random.default_rng(k)
            sets = [ragged_points(rng, 2 * MOST_K, 2) for _ in range(K_SETS)]

            def fails(X: np.ndarray, clusters: int) -> bool:
                return self._same_fault(check, self.subject.adapted(Example(X, clusters)), fault) is not None

            neighbours = [other for other in (k - 1, k + 1) if other > 0]
            is_specific = all(fails(X, k) and not any(fails(X, other) for other in neighbours) for X in sets)
            self._k_conditions[key] = frozenset({f"k={k}"} if is_specific else ())
        return self._k_conditions[key]

    def _shrunk(self, check: Check, example: Example, fault: Fault) -> tuple[Example, Fault]:
        if check is check_hidden_restarts:
            return example, fault
        k_condition = self._k_condition(check, fault, example.k)
        most_calls = self.runner.calls + SHRINK_CALLS.get(fault.check, USUAL_SHRINK_CALLS)
        most_deaths = min(self.runner.deaths + (SHRINK_HANGS if fault.check == "hang" else SHRINK_DEATHS), MAX_DEATHS)
        work = 0

        def fails(candidate: Example) -> bool:
            nonlocal work, fault
            work += candidate.size
            found = self._same_fault(check, candidate, fault) if self.subject.admits(candidate) else None
            if found is None or self._k_condition(check, found, candidate.k) != k_condition:
                return False
            fault = found
            return True

        def is_spent() -> bool:
            return self.runner.calls >= most_calls or work > SHRINK_WORK or self.runner.deaths >= most_deaths

        small = shrink_example(example, fails, is_spent)
        return small, fault


def _first_of_kind(faults: Iterable[Fault], model: Fault) -> Fault | None:
    return next((fault for fault in faults if fault_kind(fault) == fault_kind(model)), None)


def _includes(general: Finding, special: Finding) -> bool:
    """Whether `special` is the fault `general` again, under no fewer variations and conditions."""
    if not special.fault.matches(general.id, special.example):
        return False
    return general.conditions <= special.conditions <= general.conditions | {"emptying"}
