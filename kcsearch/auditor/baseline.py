"""Compares an audit with a saved one. A known fault excuses neither another fault nor more failing inputs."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from kcsearch.auditor.findings import Audit, Finding, Rate, fault_kind
from kcsearch.errors import InputError
from kcsearch.fixtures.contract.subject import Fault

CHANCE_SIGMAS = 4  # where chance decides which inputs fail, so many standard errors more must fail anew than pass anew


class Known(NamedTuple):
    """A saved finding."""

    parts: frozenset[str]  # of its id
    k: int | None = None  # of its input, for a finding saved without an id

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Known":
        if "id" in record:
            return cls(_parts(record["id"]))
        parts = _parts(record["check"])
        if "crash" in parts:
            parts |= {Fault("crash", record["message"]).cause}
        return cls(parts, int(record["input"]["k"]))

    def covers(self, finding: Finding) -> bool:
        """Whether the finding is this fault again, perhaps under further variations."""
        parts = _parts(finding.id) | (finding.example.traits & {"int64"})
        if self.k is not None and finding.example.k != self.k:
            needs_its_k = any(part.startswith("k=") for part in parts)
            if needs_its_k or ("crash" in parts and self.k == 1):
                return False
        return self.parts <= parts


def _parts(name: str) -> frozenset[str]:
    return frozenset(name.replace("+", ":").split(":"))


@dataclass(frozen=True)
class Baseline:
    """What a comparison needs of a saved audit. The fields mean what they do in `Audit`."""

    known: list[Known]
    optimum: dict[str, Rate]
    corpus: str | None
    inputs: str | None
    failures: dict[str, set[int]]

    @classmethod
    def read(cls, path: str | Path) -> "Baseline":
        try:
            saved = json.loads(Path(path).read_bytes())
            rates = {name: Rate(int(rate["hits"]), int(rate["runs"])) for name, rate in saved["optimum"].items()}
            if not all(0 <= rate.hits <= rate.runs and rate.runs > 0 for rate in rates.values()):
                raise ValueError
            # What was once tolerated and now counts as broken is no change in the target.
            findings = saved["broken"] + [old for old in saved.get("tolerated", []) if "id" not in old]
            failures = {kind: set(map(int, text.split())) for kind, text in saved.get("failures", {}).items()}
            return cls(list(map(Known.from_json, findings)), rates, saved.get("corpus"), saved.get("inputs"), failures)
        except json.JSONDecodeError as error:
            raise InputError(f"{path} is not the JSON of an audit: {error}") from None
        except ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError:
            raise InputError(f"{path} is not the JSON of an audit; --save-baseline writes one") from None

    def regressions(self, audit: Audit) -> list[str]:
        """The checks and the rates that are worse. What could not be compared is added to the audit's notes."""
        worse = [finding.check for finding in audit.broken if not any(old.covers(finding) for old in self.known)]
        if self.inputs is not None and self.inputs == audit.inputs:
            worse += self._spread_faults(audit)
        else:
            audit.notes.append("the baseline holds other inputs, so only its findings were compared: save it again")
        if self.corpus == audit.corpus:
            for name, rate in audit.optimum.items():
                if name in self.optimum and rate.interval[1] < self.optimum[name].interval[0]:
                    worse.append(f"optimum:{name}")
        elif self.optimum:
            audit.notes.append("the baseline's rates are on other fixtures, so they were not compared: save it again")
        return list(dict.fromkeys(worse))

    def _spread_faults(self, audit: Audit) -> list[str]:
        """Known faults that now show on inputs which passed."""
        worse = []
        for kind, failing in audit.failures.items():
            failed = self.failures.get(kind, set())
            anew = len(failing - failed)
            mended = len(failed - failing)
            allowed = 0 if audit.is_repeatable else mended + CHANCE_SIGMAS * math.sqrt(anew + mended)
            names = [finding.check for finding in audit.broken if fault_kind(finding.fault) == kind]
            if anew > allowed and failed and names:
                audit.notes.append(f"{kind} fails on {anew:,} inputs that passed in the baseline")
                worse += names
        return worse
