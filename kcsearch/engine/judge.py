"""The exact part of a trial: which candidates are worth a proof, and what the proof makes of them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kcsearch.case import Case
from kcsearch.engine.archive import Archive, Cell, niche_of
from kcsearch.engine.attempts import Found
from kcsearch.engine.own_data.points import OwnData
from kcsearch.engine.question import NEAR, WORST, Question, near_miss, violates
from kcsearch.limits import FLOAT32_EXACT
from kcsearch.measures.statistics import measured
from kcsearch.proof.verdict import decide
from kcsearch.space.layout import Candidate
from kcsearch.space.moves.plant import Plant
from kcsearch.space.snapping import snap

VIOLATION_WORK = 500_000  # for the proof of each side; `prove` can spend more later
LEAP_WORK = 2_000_000  # the same for a candidate that would raise the record by the share `LEAP`
LEAP = 0.02
CONSISTENT_WORK = 50_000  # these are plentiful, so one that is hard to prove is let go
CONSISTENT_STEP = 0.2  # in value: how much nearer to a violation the next consistent case of a kind must be
NEARER = 0.99  # a violation that falls short must cut the least shortfall so far to this share
LEAST_GAP = 1e-6  # before: with less, rounding would choose Γ
FINE_GRID = 2**40  # for a margin too thin for float32's integers; floats still hold these with digits to spare
BALANCES = 16  # steps from α = 0 to α = 1/k

NICHE_GAIN = 1.0
RECORD_GAIN = 2.0


class Origin(NamedTuple):
    """Where a candidate comes from."""

    cell: Cell
    geometry: str
    transform: str
    is_fresh: bool


class Outcome(NamedTuple):
    """What a trial comes to."""

    value: float
    case: Case | None = None  # to be stored
    shortfall: str | None = None
    gain: float = 0.0  # for the archive


class Judge:
    """Proves a candidate if it would be the record of its cell, or the best fresh draw of its kind in the batch."""

    def __init__(self, question: Question, archive: Archive, data: OwnData | None) -> None:
        self._question = question
        self._objective = question.objective
        self._archive = archive
        self._data = data
        self._best_of_kind: dict[tuple[object, ...], float] = {}
        self._disappointed: set[tuple[object, ...]] = set()  # what candidates promised, and their proofs denied

    def judge(self, found: Found, origin: Origin) -> Outcome:
        """The outcome of a trial's best attempt. The archive takes note of it."""
        value = found.value
        low, high = self._objective.misleading
        if low < value < high or not (self._data or found.candidate.gap > LEAST_GAP):
            return Outcome(value)
        if self._promise(found, origin) in self._disappointed:
            return Outcome(min(value, NEAR))
        is_promising = self._question.is_promising(found.candidate)
        must_ask = self._question.is_opaque and is_promising and (value > 0 or self._is_record(value, origin))
        if must_ask or (is_promising and self._is_record(value, origin)) or self._leads_kind(value, found, origin):
            return self._prove(found, origin)
        if not is_promising or self._question.is_opaque:
            return Outcome(value)
        # Unproven, it must not pass the record.
        return Outcome(value, gain=self._offer(found, origin, min(value, self._archive.record(origin.cell))))

    def _prove(self, found: Found, origin: Origin) -> Outcome:
        case = self._data.judge(found.candidate) if self._data else self._decide(found, origin)
        if case is not None and self._objective.is_success(case):
            return self._success(case, found, origin)
        if not self._question.is_promising(found.candidate):
            self._best_of_kind[self._kind(found, origin)] = found.value
        else:
            self._disappointed.add(self._promise(found, origin))
        value = min(found.value, NEAR)
        if case is None:
            return Outcome(value)
        # What `prove` makes of an unproven case may not meet a hypothesis any more.
        is_open = case.verdict == "unproven" and found.value > 0 and not self._question.has_hypotheses
        if is_open:
            return Outcome(value, self._finished(case, origin))
        if case.verdict != "consistent" or case.n != origin.cell[0]:
            return Outcome(value)
        case = self._finished(case, origin)
        return Outcome(value, None if self._question.shortfall(case, case.n) else case)

    def _success(self, case: Case, found: Found, origin: Origin) -> Outcome:
        """A case with the right verdict, which may yet fall short, or be worth less than it promised."""
        if self._question.is_opaque:  # the user's code may read any measure
            case = self._finished(case, origin)
        shortfall = self._question.shortfall(case, origin.cell[0])
        if shortfall and not self._objective.needs_violation:
            return Outcome(WORST)
        value = near_miss(shortfall.size) if shortfall else self._objective.value(case)
        low, high = self._objective.misleading
        if low < value < high:
            return Outcome(value)
        is_record = value > self._archive.record(origin.cell)
        is_kept = is_record or self._leads_kind(value, found, origin)
        if not is_kept and not self._question.is_opaque:
            self._disappointed.add(self._promise(found, origin))
        if self._leads_kind(value, found, origin):
            self._best_of_kind[self._kind(found, origin)] = value
        if case.moved != found.candidate.moved and not self._data:  # the restarts had missed the optimum after
            found = found._replace(core=self._question.core_of(Plant.of_case(case, origin.cell[1])))
        gain = self._offer(found, origin, value)
        if shortfall:
            return Outcome(value, None, shortfall.words, gain)
        return Outcome(value, self._finished(case, origin) if is_kept else None, None, gain)

    def _decide(self, found: Found, origin: Origin) -> Case | None:
        record = self._archive.record(origin.cell)
        if not self._is_prize(found):
            return _decide(found.candidate, FLOAT32_EXACT, CONSISTENT_WORK)
        is_leap = found.value > max(record, 0) * (1 + LEAP) and not self._question.is_opaque
        work = LEAP_WORK if is_leap else VIOLATION_WORK
        case = _decide(found.candidate, FLOAT32_EXACT, work)
        is_spoilt = case is None or case.verdict not in ("violation", "unproven")
        if is_spoilt and record <= 0 and self._objective.needs_violation:
            return _decide(found.candidate, FINE_GRID, work)
        return case

    def _finished(self, case: Case, origin: Origin) -> Case:
        if case.geometry is not None:
            return case
        case = case if self._data else measured(case)
        return replace(case, geometry=origin.geometry, transform=origin.transform)

    def _offer(self, found: Found, origin: Origin, value: float) -> float:
        """Offer the archive an elite, and return the gain."""
        bar = self._archive.bar(origin.cell, niche_of(found.core))
        gain = RECORD_GAIN if self._is_record(value, origin) else NICHE_GAIN * self._passes(value, bar)
        self._archive.offer(origin.cell, found.core, value)
        return gain

    def _is_record(self, value: float, origin: Origin) -> bool:
        return self._passes(value, self._archive.record(origin.cell))

    def _passes(self, value: float, bar: float) -> bool:
        """Whether a value is above another by enough to matter."""
        is_near_miss = bar <= 0 and self._objective.needs_violation
        return value > (NEARER * bar if is_near_miss else bar + self._objective.step)

    def _is_prize(self, found: Found) -> bool:
        return violates(found.candidate) or found.value > 0

    def _leads_kind(self, value: float, found: Found, origin: Origin) -> bool:
        """Whether a fresh draw is the best of its kind in this batch. Keeping those gives the database its variety."""
        if not origin.is_fresh or (violates(found.candidate) and NEAR < value <= 0):
            return False
        step = self._objective.step if self._is_prize(found) else CONSISTENT_STEP
        return value > self._best_of_kind.get(self._kind(found, origin), -np.inf) + step

    def _kind(self, found: Found, origin: Origin) -> tuple[object, ...]:
        if not self._is_prize(found):
            return (origin.transform,)
        n, d, k = origin.cell
        smallest = int(np.bincount(found.candidate.labels, found.candidate.weights).min())
        balance = BALANCES * smallest * k // n if self._objective.balance_competes else 0
        return origin.geometry, origin.transform, n.bit_length(), d, k, balance

    def _promise(self, found: Found, origin: Origin) -> tuple[object, ...]:
        """Equal for candidates that refinement has brought to the same optimum."""
        return origin.cell, niche_of(found.core), found.candidate.moved, f"{found.value % 1:.3g}"


def _decide(candidate: Candidate, largest: int, work: int) -> Case | None:
    snapped = snap(candidate.before, candidate.after, candidate.weights, candidate.labels, largest)
    if snapped is None:
        return None
    before, after, labels = snapped
    rival = candidate.rival.repeat(candidate.weights) if violates(candidate) else None
    return decide(before, after, int(labels.max()) + 1, distinct=True, work=work, hint=labels, hint_after=rival)
