"""What an audit found, and the tests that it prints."""

from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Any

from kcsearch.fixtures.contract.examples import Example
from kcsearch.fixtures.contract.subject import Fault, printed_test
from kcsearch.fixtures.contract.targets import Target

VERDICTS = ("broken", "waived", "documented", "tolerated")


@dataclass(frozen=True)
class Finding:
    """One fault, on the smallest example found.

    Attributes
    ----------
    fault
        The check that failed, and its `message`.
    example
        The input.
    target
        How the implementation was called.
    conditions
        Traits other than variations that the fault was seen to need: `emptying`, or one number of clusters.
    reason
        Why it does not count as broken, if it does not.
    """

    fault: Fault
    example: Example
    target: Target
    conditions: frozenset[str] = frozenset()
    reason: str | None = None

    @property
    def check(self) -> str:
        """Such as `nearest`, or `nearest+float32+shift` where it fails only under those variations."""
        return self.fault.name(self.example)

    @property
    def id(self) -> str:
        """The check, with what tells this finding from others of that name, as in `crash:3fa2:k=1`."""
        return ":".join(filter(None, [self.check, self.fault.cause, *sorted(self.conditions)]))

    @property
    def test(self) -> str:
        """A pytest file that fails as long as the finding stands."""
        return printed_test(self.id, self.fault, self.example, self.target)

    def to_json(self) -> dict[str, Any]:
        """The finding as `audit --format json` prints it."""
        record = {"check": self.check, "id": self.id, "message": self.fault.message, "input": self.example.to_json()}
        record["test"] = self.test
        if self.reason:
            record["reason"] = self.reason
        return record


@dataclass(frozen=True)
class Rate:
    """How many of some runs found the optimum."""

    hits: int
    runs: int

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%."""
        z = NormalDist().inv_cdf(0.975)
        middle = (self.hits + z**2 / 2) / (self.runs + z**2)
        half = z * (self.hits * (self.runs - self.hits) / self.runs + z**2 / 4) ** 0.5 / (self.runs + z**2)
        return max(0, middle - half), min(1, middle + half)

    def to_json(self) -> dict[str, Any]:
        return {"hits": self.hits, "runs": self.runs, "rate": self.hits / self.runs, "interval": self.interval}


@dataclass
class Audit:
    """The result of `kcsearch.audit`.

    Attributes
    ----------
    target
        Its name.
    broken, waived, documented, tolerated
        The findings: those that count, those that the user waived, those that the library says it has, and those
        that many sound implementations share.
    optimum
        How often it found the proven optimum, on `ordinary` fixtures and on `traps`.
    notes
        What was not tested, and why.
    calls
        Of the target.
    regressions
        What is worse than in the baseline, or None without one.
    passed_groups
        The groups of examples on which nothing was broken.
    corpus, inputs
        Digests of the fixtures behind the rates, and of the inputs. `inputs` is None if the audit stopped early.
    failures
        For each kind of fault, the numbers of all the inputs that showed it.
    is_repeatable
        Whether one seed gives the target one result.
    """

    target: str
    broken: list[Finding] = field(default_factory=list)
    waived: list[Finding] = field(default_factory=list)
    documented: list[Finding] = field(default_factory=list)
    tolerated: list[Finding] = field(default_factory=list)
    optimum: dict[str, Rate] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    calls: int = 0
    regressions: list[str] | None = None
    passed_groups: list[str] = field(default_factory=list, repr=False)
    corpus: str | None = field(default=None, repr=False)
    inputs: str | None = field(default=None, repr=False)
    failures: dict[str, set[int]] = field(default_factory=dict, repr=False)
    is_repeatable: bool = field(default=True, repr=False)

    @property
    def passed(self) -> bool:
        """Whether nothing is broken or, given a baseline, nothing is worse."""
        return not (self.broken if self.regressions is None else self.regressions)

    def to_json(self) -> dict[str, Any]:
        """The report as `audit --format json` prints it, which is also the form of a baseline."""
        record: dict[str, Any] = {"target": self.target, "passed": self.passed, "calls": self.calls}
        for verdict in VERDICTS:
            record[verdict] = [finding.to_json() for finding in getattr(self, verdict)]
        return record | {
            "optimum": {name: rate.to_json() for name, rate in self.optimum.items()},
            "notes": self.notes,
            "regressions": self.regressions,
            "corpus": self.corpus,
            "inputs": self.inputs,
            "failures": {kind: " ".join(map(str, sorted(numbers))) for kind, numbers in self.failures.items()},
        }


def fault_kind(fault: Fault) -> str:
    """What stays the same from one input to the next, and while an example shrinks."""
    return ":".join(filter(None, [fault.check, fault.cause]))
