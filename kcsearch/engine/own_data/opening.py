"""What comes before any trial: the proof of the user's optimum, and the attempt to prove it immune."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from kcsearch.case import Case
from kcsearch.deadline import Deadline
from kcsearch.engine.own_data.points import OwnData, exact_points
from kcsearch.engine.spec import Spec
from kcsearch.measures.statistics import measured
from kcsearch.proof.immunity import IMMUNITY_WORK, is_immune
from kcsearch.proof.solver.portfolio import Optimum, Progress, optimum

PROOF_SECONDS = 60.0  # for a search that has no timeout, as for `solve`
NOTE_SECONDS = 5.0  # between the notes on a long proof
OPENING_IMMUNITY_WORK = 2 * IMMUNITY_WORK  # it is tried once, and saves a whole search
WORK_PER_SECOND = 1_000_000


class Opening(NamedTuple):
    """What is known of a user's points before any trial."""

    optimum: Optimum
    seconds: float
    case: Case | None = None  # the identity, if that settles the search: it is immune, or a tie

    @property
    def gap(self) -> float | None:
        """If the optimum is not proven: 1 − the lower bound / the best cost found."""
        return None if self.optimum.proven else _gap(self.optimum)

    @property
    def needs_trials(self) -> bool:
        """Whether a trial could find a violation."""
        return self.optimum.proven and self.case is None


def open_search(spec: Spec, timeout: float | None, note: Callable[[str], None]) -> Opening:
    """Prove the optimum of a spec's data within `timeout` seconds, and see whether that settles the search."""
    seconds = PROOF_SECONDS if timeout is None else timeout
    deadline = Deadline(seconds)
    started = time.monotonic()
    noted = 0.0

    def report(progress: Progress) -> None:
        nonlocal noted
        if progress.seconds >= noted:
            noted = progress.seconds + NOTE_SECONDS
            note(f"Proving the optimum of the points: {progress.seconds:.0f} s, gap {_gap(progress):.3%}.")

    X = exact_points(spec)[:, : spec.d[0]]
    found = optimum(X, spec.k[0], work=None, timeout=deadline.left(), progress=report)
    case = None
    work = int(min(OPENING_IMMUNITY_WORK, seconds * WORK_PER_SECOND))
    if found.proven and (not found.unique or is_immune(X, found.labels, work)):
        data = OwnData(spec, found)
        case = replace(measured(data.decide(data.X), deadline=deadline), immune=found.unique or None, geometry="data")
    return Opening(found, time.monotonic() - started, case)


def _gap(state: Optimum | Progress) -> float:
    return float(1 - state.lower_bound / state.cost) if state.cost else 0.0
