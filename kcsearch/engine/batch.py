"""A batch of trials: a pure function of the spec, its number and a bounded memory of earlier trials."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kcsearch.case import Case
from kcsearch.engine.objectives import proven_score, score, violates
from kcsearch.engine.own_data import own_data
from kcsearch.engine.proposals import Proposal, Sampler
from kcsearch.engine.schedule import Lesson, trial_numbers
from kcsearch.engine.spec import Spec
from kcsearch.kernels.kmeans import kmeans
from kcsearch.measures.statistics import measured
from kcsearch.proof.solver import portfolio
from kcsearch.proof.verdict import decide
from kcsearch.space import families
from kcsearch.space.layout import Candidate, Effort, Goal, Layout
from kcsearch.space.refinement import refine
from kcsearch.space.snapping import snap
from kcsearch.trial import Trial

VIOLATION_WORK = 500_000  # for the proof of each side; `prove` can spend more later
CONSISTENT_WORK = 50_000  # these are plentiful, so one that is hard to prove is let go
CONSISTENT_STEP = 0.2  # in score: how much nearer to a violation the next consistent case of a kind must be
# Planting fails often, but each try has a fair chance. So a failure scores just above the identity or, with the
# transform that needs nothing more to go right, above any other miss.
NO_PLANT, NO_FREE_PLANT = -0.49, -0.001
SHALLOW = (-0.01, 0.05)  # such hardness would show as a hit rate of 0, though many restarts hit or nearly do
RAISED = -1.0
LEAST_GAP = 1e-6  # before: with less, rounding would choose Γ


class Batch(NamedTuple):
    trials: list[Trial]
    cases: list[Case]
    lessons: list[Lesson]


def run_batch(
    spec: Spec,
    number: int,
    count: int,
    memory: list[Lesson],
    on_trial: Callable[[Trial, Case | None], None] = lambda trial, case: None,
) -> Batch:
    """The first `count` trials of a batch. A shorter run is a prefix of a longer one."""
    sampler, trials, cases = Sampler(spec, number, memory), [], []
    records: dict[tuple[object, ...], float] = {}
    for index in trial_numbers(number)[:count]:
        rng, tally = np.random.default_rng([spec.seed, index]), Effort()
        proposal, value, case, error = sampler.propose(rng), None, None, None
        try:
            value, case = _run(spec, proposal, rng, tally, records, thorough=index < 8)
        except Exception as cause:  # a plug-in's fault, or ours, must not end the search
            error = f"{type(cause).__name__}: {cause}"
        sampler.tell(proposal, RAISED if value is None else value)
        trials.append(Trial(index, proposal.params(), value, tally.candidates, case.id if case else None, error))
        cases += [case] if case else []
        on_trial(trials[-1], case)
    return Batch(trials, cases, sampler.lessons())


def warm_up() -> None:
    """Compile, or load, every kernel that a search uses."""
    portfolio.warm_up()
    kmeans(np.arange(4)[:, None], 2, restarts=1)
    for transform in ("free", "gravitational"):
        run_batch(Spec(n=(9, 9), k=(2, 2), geometry=("blobs",), transform=(transform,)), 0, 1, [])


def _run(
    spec: Spec,
    proposal: Proposal,
    rng: np.random.Generator,
    tally: Effort,
    records: dict[tuple[object, ...], float],
    thorough: bool,
) -> tuple[float, Case | None]:
    """A trial's score, and its case if it is the best of its kind in the batch so far: only those are proven."""
    n, d, k, ask = proposal.n, proposal.d, proposal.k, proposal.ask
    data = spec.data and own_data(spec.data, k)

    def sample() -> Layout:
        return data.layout if data else families.geometry(proposal.geometry).sample(n, d, k, ask, rng)

    goal = Goal({"gamma": "separation", "gap": "separation"}.get(spec.objective, spec.objective))  # type: ignore[arg-type]
    scored = []
    while tally.work < 20_000:
        tally.work += 1500
        layout = max((sample() for _ in range(3 if spec.objective == "moved" else 1)), key=Layout.planned)
        if candidate := refine(layout, k, proposal.transform, goal, ask, rng, tally):
            scored.append((float(score(spec.objective, tally, candidate)), candidate))
    found = max(scored, key=lambda entry: entry[0], default=None)
    if found is None:
        return NO_FREE_PLANT if proposal.transform == families.FREE else NO_PLANT, None
    value, candidate = found
    if spec.objective == "hardness" and SHALLOW[0] < value < SHALLOW[1]:
        return value, None
    prized = violates(candidate) or (spec.objective == "hardness" and value > 0)
    kind = _kind(spec, proposal, candidate, prized)
    to_beat = records.get(kind, -np.inf) + (0 if prized else CONSISTENT_STEP)
    if value <= to_beat or not (data or candidate.gap > LEAST_GAP):
        return value, None
    case = data.judge(candidate, thorough) if data else _judge(candidate, k, prized)
    if case is None:
        return min(value, 0.0), None
    if spec.objective in ("moved", "strength") and case.verdict == "violation":
        value = min(value, proven_score(spec.objective, candidate, case))
    if case.verdict in ("violation", "unproven") or not violates(candidate):
        records[kind] = value
    if case.verdict == "unproven" or (violates(candidate) and case.verdict != "violation"):
        value = min(value, 0.0)
    tied_data = data and case.gap_before == 0  # the user must learn why no search of these points can succeed
    if case.verdict in ("violation", "consistent") or (case.verdict == "unproven" and prized) or tied_data:
        return value, replace(case, geometry=proposal.geometry, transform=proposal.transform)
    return value, None


def _kind(spec: Spec, proposal: Proposal, candidate: Candidate, prized: bool) -> tuple[object, ...]:
    if not prized:
        return (proposal.transform,)
    smallest = int(np.bincount(candidate.labels, candidate.weights).min())
    balance = (16 * smallest * proposal.k // proposal.n) if spec.objective == "gamma" else 0  # γ competes with α
    return proposal.geometry, proposal.transform, proposal.n.bit_length(), proposal.d, proposal.k, balance


def _judge(candidate: Candidate, k: int, prized: bool) -> Case | None:
    if (snapped := snap(candidate.before, candidate.after, candidate.weights, candidate.labels)) is None:
        return None
    before, after, labels = snapped
    case = decide(before, after, k, distinct=True, work=VIOLATION_WORK if prized else CONSISTENT_WORK, hint=labels)
    return measured(case) if prized or case.verdict != "unproven" else None
