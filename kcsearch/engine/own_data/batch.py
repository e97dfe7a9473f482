"""The trials of a search that aims at a user's rows. Each proves at most one case, and only if that is news."""

import json
from dataclasses import replace
from typing import Any

import numpy as np

from kcsearch.case import Case
from kcsearch.engine.memory import Lessons, Memory
from kcsearch.engine.own_data.points import OwnData
from kcsearch.engine.question import NEAR, Question
from kcsearch.engine.schedule import trial_numbers
from kcsearch.engine.spec import Spec
from kcsearch.proof.verdict import runner_up_gap
from kcsearch.space.aiming.campaign import Campaign
from kcsearch.space.aiming.extension import MOST_SITES
from kcsearch.space.aiming.shots import Shot
from kcsearch.space.families import FREE
from kcsearch.space.layout import Effort
from kcsearch.trial import Trial

LEAST_LEAD = 1e-7  # in reach: with less, the rounding of floats could be all that there is
GIVE_SHARES = (0.01, 0.1)  # of the lead: how far the clusters shrink to make room for rounding, tried in turn
MOST_GIVE = 1e-3
MOST_REMEMBERED = 20_000  # coordinates of a record, which every later batch is sent as a warm start


def is_aimed(spec: Spec) -> bool:
    """Whether a search aims at rows. With the user's transforms or code, or a bound on spacing, it cannot."""
    if spec.data is None or spec.transform not in ((), (FREE,)):
        return False
    question = Question(spec)
    return not question.is_opaque and all(bound.name != "spacing" for bound in question.goal.bounds)


class AimedBatch:
    """Runs the trials of one batch in turn, as `engine.batch.Batch` does."""

    def __init__(self, spec: Spec, number: int, memory: Memory) -> None:
        assert memory.optimum is not None
        self._spec = spec
        self._numbers = iter(trial_numbers(number))
        self._question = Question(spec)
        self._data = OwnData(spec, memory.optimum)
        self._sites = self._data.sites
        lead = runner_up_gap(memory.optimum.cost, memory.optimum.runner_up)
        seeks_strength = self._question.goal.aim == "strength"
        self._campaign = Campaign(self._sites, (lead or 1.0) if seeks_strength else None)
        for finding in memory.findings:
            self._campaign.learn(self._recalled(finding))
        self._findings: list[str] = []

    def run_trial(self) -> tuple[Trial, Case | None]:
        """The next trial, and the case that it keeps."""
        number = next(self._numbers)
        rng = np.random.default_rng([self._spec.seed, number])
        effort = Effort()
        n, d = self._data.X.shape
        params: dict[str, Any] = {"n": n, "d": d, "k": self._sites.k, "geometry": "data", "transform": FREE}
        try:
            shots = self._shoot(number, params, rng, effort)
            score = min(max((shot.reach for shot in shots), default=0) - 1, NEAR)
            case = self._prove_best(shots)
        except Exception as cause:  # a fault of ours must not end the search
            return Trial(number, params, None, effort.candidates, error=f"{type(cause).__name__}: {cause}"), None
        if case is None:
            return Trial(number, params, score, effort.candidates), None
        if shortfall := self._question.shortfall(case, n):
            return Trial(number, params, score, effort.candidates, shortfall=shortfall.words), None
        if case.verdict == "violation":
            score = float(self._question.score(self._question.objective.value(case), n))
        return Trial(number, params, score, effort.candidates, case.id), case

    def lessons(self) -> Lessons:
        """What the trials so far pass on to later batches."""
        return Lessons(findings=self._findings.copy())

    def _shoot(self, number: int, params: dict[str, Any], rng: np.random.Generator, effort: Effort) -> list[Shot]:
        """The shots of a trial. If it aims at one row, `params` gets the row and how near that came."""
        place = self._campaign.turn(number, rng)
        if place is None:
            return list(self._campaign.at_groups(rng, effort))
        site = self._sites.border.sites[place]
        shots = list(self._campaign.at_site(place, rng, effort))
        reaches = [self._sites.own_reaches[site].max()]
        reaches += [self._sites.reaches(shot.after)[site].max() for shot in shots]
        params |= {"row": int(self._sites.rows[site]), "reach": round(float(max(reaches)), 6)}
        return shots

    def _prove_best(self, shots: list[Shot]) -> Case | None:
        """A violation, or a likely one that stays unproven, if a shot moves a new row or sets a record."""
        least_drop = self._question.goal.least("strength")
        hits = [shot for shot in shots if shot.reach > 1 + LEAST_LEAD and shot.drop >= least_drop]
        shot = max(filter(self._campaign.is_news, hits), key=self._campaign.worth, default=None)
        if shot is None:
            return None
        lead = shot.reach - 1
        gives = [share * lead for share in GIVE_SHARES]
        if len(self._sites.points) > MOST_SITES:
            # Dense clusters that touch must be pushed apart along a tangent, by the root of what they shrink.
            gives.insert(0, (GIVE_SHARES[0] * lead) ** 2)
        for give in gives:
            case = self._data.prove(shot.after, shot.rival, min(give, MOST_GIVE))
            if case is None or not case.moved or case.verdict not in ("violation", "unproven"):
                continue
            if case.verdict == "violation":  # an unproven one must not keep later shots from their proofs
                rival = case.labels_after[self._sites.rows]
                self._learn(shot._replace(rival=rival, moved=np.flatnonzero(rival != self._sites.labels)))
            return replace(case, geometry="data", transform=FREE)
        return None

    def _learn(self, shot: Shot) -> None:
        finding = {"moved": shot.moved.tolist(), "to": shot.rival[shot.moved].tolist(), "drop": shot.drop}
        if self._campaign.is_record(shot) and shot.after.size <= MOST_REMEMBERED:
            finding["after"] = shot.after.tolist()
        self._findings.append(json.dumps(finding))
        self._campaign.learn(shot)

    def _recalled(self, text: str) -> Shot:
        finding = json.loads(text)
        moved = np.array(finding["moved"], np.int64)
        rival = self._sites.labels.copy()
        rival[moved] = finding["to"]
        return Shot(np.array(finding.get("after", self._sites.points)), rival, 1.0, finding["drop"], moved)
