"""Proving recorded cases again from their coordinates."""

import math
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from kcsearch.arrays import Labels
from kcsearch.case import Case, Verdict
from kcsearch.errors import InputError
from kcsearch.measures.alpha_gamma import alpha_gamma
from kcsearch.measures.statistics import measured
from kcsearch.partitions import cost, moved
from kcsearch.proof.immunity import IMMUNITY_WORK, is_immune
from kcsearch.proof.solver.portfolio import DEFAULT_WORK
from kcsearch.proof.transform import worst_pair
from kcsearch.proof.verdict import check_sides, decide

MAX_RECORD = 2**28  # bytes in a line: a million points in the plane, with 17 digits, need a third of it
MAX_COORDINATE = 10**1500  # above any that the limits on digits and exponents allow
PLACES = 1e-6  # a record may round its floats to six decimal places

FractionText = Annotated[str, Field(pattern=r"^-?[0-9]{1,4000}(/[1-9][0-9]{0,3999}|\.[0-9]{1,500})?$")]
Share = Annotated[float, Field(ge=0, le=1)]


class Record(BaseModel):
    """The form of a case in JSON. Whether it is true is for `reprove`."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False)

    format: Literal[1]
    id: str | None = None
    verdict: Verdict
    k: int
    before: list[list[int]]
    after: list[list[int]]
    labels_before: list[int]
    labels_after: list[int]
    cost_before: FractionText
    cost_after: FractionText
    moved: int
    strength: float
    scale: FractionText | None = None
    gap_before: float | None = None
    gap_after: float | None = None
    runner_up_proven: bool | None = None
    immune: bool | None = None
    breaks_refinement: bool | None = None
    hit_rate: Share | None = None
    hit_rate_random: Share | None = None
    alpha: float | None = None
    gamma: float | None = None
    geometry: str | None = None
    transform: str | None = None
    note: str | None = None


class Verification(NamedTuple):
    confirmed: int
    unproven: int  # cases that claim no proof, and whose arithmetic is right
    undecided: list[str]  # the ids of the cases whose proof ran out of time
    refuted: dict[str, list[str]]  # the faults of each false case

    @property
    def ok(self) -> bool:
        return self.confirmed > 0 and not self.undecided and not self.refuted

    def __bool__(self) -> bool:
        return self.ok


def verify(
    path: str | os.PathLike[str], *, timeout: float | None = 60, progress: Callable[[int], object] | None = None
) -> Verification:
    """Prove each case of a JSON Lines file again, with `timeout` seconds for each, and compare."""
    confirmed = unproven = 0
    undecided, refuted = [], {}
    for number, claim in enumerate(read_cases(path), 1):
        fresh, faults = _compare(claim, None, timeout)
        if faults:
            refuted[f"case {number} ({fresh.id})"] = faults
        elif claim.verdict == "unproven":
            unproven += 1
        elif fresh.verdict == "unproven":
            undecided.append(fresh.id)
        else:
            confirmed += 1
        if progress:
            progress(number)
    if not (confirmed or unproven or undecided or refuted):
        raise InputError(f"{path} holds no cases")
    return Verification(confirmed, unproven, undecided, refuted)


def read_cases(path: str | os.PathLike[str]) -> Iterator[Case]:
    """The cases in a JSON Lines file or on standard input ("-"), well formed but as yet unproven, their ids too."""
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as file:
            for number, line in enumerate(iter(partial(file.readline, MAX_RECORD), b""), 1):
                if text := line.decode("utf-8-sig", "replace").strip():
                    yield _parse(text, f"{path}, line {number}")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def reprove(claim: Case, *, work: int | None = None, timeout: float | None = 60) -> tuple[Case, list[str]]:
    """The case as judged afresh from its coordinates, and what is false in `claim`.

    If the budget runs out, the new case is `unproven`, which is no fault by itself.
    """
    fresh, faults = _compare(claim, work, timeout)
    fresh = replace(measured(fresh), geometry=claim.geometry, transform=claim.transform)
    if not faults and claim.verdict == fresh.verdict:  # keep what a larger budget proved, and the story of a repair
        fresh = replace(fresh, immune=claim.immune or fresh.immune, note=fresh.note or claim.note)
    return fresh, faults


def _parse(text: str, where: str) -> Case:
    try:
        record = Record.model_validate_json(text)
        if len({len(row) for row in record.before}) > 1 or len({len(row) for row in record.after}) > 1:
            raise InputError("the points differ in length")
        case = Case.from_json(vars(record))
        check_sides(case.before, case.after, case.k)
        if max(int(abs(case.before).max()), int(abs(case.after).max())) > MAX_COORDINATE:
            raise InputError("a coordinate is past the limits on digits and exponents")
        if case.scale is not None and case.scale <= 0:
            raise InputError("the scale must be positive")
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"{where}: not a case: {' '.join(map(str, first['loc']))} {first['msg']}".replace("  ", " ")
        ) from None
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    # A case derives these two and caches them, so the record's own take their place until they are compared.
    vars(case).update(
        {name: getattr(record, name) for name in ("id", "breaks_refinement") if getattr(record, name) is not None}
    )
    return case


def _compare(claim: Case, work: int | None, timeout: float | None) -> tuple[Case, list[str]]:
    sound = [_is_partition(labels, claim) for labels in (claim.labels_before, claim.labels_after)]
    faults = list(_arithmetic_faults(claim)) if all(sound) else [f"the labels are not a partition into {claim.k}"]
    fresh = decide(
        claim.before,
        claim.after,
        claim.k,
        scale=claim.scale,
        distinct=claim.scale is None,
        work=DEFAULT_WORK if faults or claim.verdict == "unproven" else work,
        timeout=timeout,
        hint=claim.labels_before if sound[0] else None,
        hint_after=claim.labels_after if sound[1] else None,
    )
    if claim.id != fresh.id:
        faults.append(f"the id is {fresh.id}, not {claim.id[:40]!r}")
    if all(sound) and claim.verdict != "unproven":
        faults += [*_proof_faults(claim, fresh), *_measure_faults(claim, fresh)]
    return fresh, faults


def _is_partition(labels: Labels, claim: Case) -> bool:
    return len(labels) == claim.n and np.array_equal(np.unique(labels), np.arange(claim.k))


def _arithmetic_faults(claim: Case) -> Iterator[str]:
    """What is false whatever the optima are."""
    truths = {
        "cost_before": cost(claim.before, claim.labels_before),
        "cost_after": cost(claim.after, claim.labels_after),
        "moved": moved(claim.labels_before, claim.labels_after),
        "breaks_refinement": replace(claim).breaks_refinement,
    }
    for name, truth in truths.items():
        if getattr(claim, name) != truth:
            yield f"{name} is {truth}, not {getattr(claim, name)}"
    if claim.immune and claim.verdict not in ("consistent", "invalid"):
        yield f"a case that is {claim.verdict} cannot be immune"


def _proof_faults(claim: Case, fresh: Case) -> Iterator[str]:
    if fresh.verdict not in (claim.verdict, "unproven"):
        yield f"the verdict is {fresh.verdict}, not {claim.verdict}" + (f": {fresh.note}" if fresh.note else "")
    elif fresh.verdict == "unproven" and claim.verdict in ("violation", "consistent"):
        if worst_pair(claim.before, claim.after, claim.labels_before):
            yield "not a Γ-transform"
        if (claim.verdict == "violation") != (claim.cost_after < cost(claim.after, claim.labels_before)):
            yield f"the costs after do not make it {claim.verdict}"
    if fresh.cost_before < cost(claim.before, claim.labels_before):
        yield f"labels_before is not optimal: another partition costs {fresh.cost_before}"
    excused = claim.verdict in ("invalid", "tie") and claim.after_proven is False
    if fresh.cost_after < cost(claim.after, claim.labels_after) and not excused:
        yield f"labels_after is not optimal: another partition costs {fresh.cost_after}"
    if claim.immune and not is_immune(claim.before, claim.labels_before, 20 * IMMUNITY_WORK):
        yield "immunity cannot be proven"


def _measure_faults(claim: Case, fresh: Case) -> Iterator[str]:
    """A runner-up that is only the best one found bounds a gap from above, so two such gaps may differ."""
    exact = claim.runner_up_proven is not False
    for name in ("gap_before", "gap_after"):
        stated, found = getattr(claim, name), getattr(fresh, name)
        if (
            None not in (stated, found)
            and _differ(stated, found)
            and (exact if stated > found else fresh.runner_up_proven)
        ):
            yield f"{name} is {found}, not {stated}"
    expected = 0.0
    if claim.verdict == "violation" and (kept := cost(claim.after, claim.labels_before)):
        lead = fresh.gap_before if claim.gap_before is None else claim.gap_before
        expected = min(math.inf if lead is None else lead, float(1 - min(fresh.cost_after, kept) / kept))
    if _differ(claim.strength, expected):
        yield f"strength is {expected}, not {claim.strength}"
    if claim.alpha is not None or claim.gamma is not None:
        for name, truth in zip(("alpha", "gamma"), alpha_gamma(claim.before, claim.labels_before), strict=True):
            if getattr(claim, name) is not None and _differ(getattr(claim, name), truth):
                yield f"{name} is {truth}, not {getattr(claim, name)}"


def _differ(stated: float, found: float) -> bool:
    return not math.isclose(stated, found, rel_tol=PLACES, abs_tol=PLACES)
