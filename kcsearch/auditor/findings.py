"""What an audit found, its printed tests, and its comparison with a saved baseline."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import indent
from typing import Any

from kcsearch.auditor.checks import Fault
from kcsearch.auditor.problem import Problem
from kcsearch.auditor.rates import Rate
from kcsearch.auditor.targets import Target
from kcsearch.errors import InputError


@dataclass(frozen=True)
class Finding:
    fault: Fault
    problem: Problem
    target: Target
    reason: str | None = None  # why it is not a broken contract

    @property
    def check(self) -> str:
        """Such as `nearest`, or `nearest+float32+shift` where it fails only under those variations."""
        return "+".join([self.fault.check, *sorted(self.problem.variations)])

    @property
    def test(self) -> str:
        """A pytest file that fails as long as the finding stands."""
        _, message, after, before, inside = self.fault
        call = f"{self.target.code(self.problem)}\n{inside}"
        call = indent(call, "    ") if before.endswith(":") else call
        body = "\n".join(["# " + " ".join(message.split()), self.problem.code(), before, call, after])
        body = re.sub(r"\n+", "\n", body).rstrip()
        name = self.check.replace("+", "_")
        return f"import numpy as np\n{self.target.imports}\n\n\ndef test_{name}():\n{indent(body, '    ')}\n"

    def to_json(self) -> dict[str, Any]:
        record = {"check": self.check, "message": self.fault.message, "input": self.problem.to_json()}
        return record | {"test": self.test} | ({"reason": self.reason} if self.reason else {})


def covers(check: str, other: str) -> bool:
    """Whether a finding of `check` makes one of `other` old news: the same fault, under no further variation."""
    return set(check.split("+")) <= set(other.split("+"))


@dataclass
class Audit:
    target: str
    broken: list[Finding] = field(default_factory=list)
    documented: list[Finding] = field(default_factory=list)  # the library says that it does this
    tolerated: list[Finding] = field(default_factory=list)  # many sound implementations do this
    optimum: dict[str, Rate] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # what was not tested, and why
    calls: int = 0
    regressions: list[str] | None = None  # only against a baseline

    @property
    def passed(self) -> bool:
        return not (self.broken if self.regressions is None else self.regressions)

    def to_json(self) -> dict[str, Any]:
        findings = {"broken": self.broken, "documented": self.documented, "tolerated": self.tolerated}
        rates = {
            name: {"hits": rate.hits, "runs": rate.runs, "rate": rate.hits / rate.runs, "interval": rate.interval}
            for name, rate in self.optimum.items()
        }
        return (
            {"target": self.target, "passed": self.passed, "calls": self.calls}
            | {name: [finding.to_json() for finding in group] for name, group in findings.items()}
            | {"optimum": rates, "notes": self.notes, "regressions": self.regressions}
        )


@dataclass(frozen=True)
class Baseline:
    broken: list[str]
    optimum: dict[str, Rate]

    @classmethod
    def read(cls, path: str | Path) -> "Baseline":
        try:
            saved = json.loads(Path(path).read_bytes())
            rates = {name: Rate(int(rate["hits"]), int(rate["runs"])) for name, rate in saved["optimum"].items()}
            if not all(0 <= rate.hits <= rate.runs > 0 for rate in rates.values()):
                raise ValueError
            return cls([str(finding["check"]) for finding in saved["broken"]], rates)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise InputError(f"{path} is not the JSON of an audit") from None

    def regressions(self, audit: Audit) -> list[str]:
        new = [f.check for f in audit.broken if not any(covers(old, f.check) for old in self.broken)]
        shared = [name for name in audit.optimum if name in self.optimum]
        return new + [f"optimum:{n}" for n in shared if audit.optimum[n].interval[1] < self.optimum[n].interval[0]]
