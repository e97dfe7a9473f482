"""What a search has come to."""

from dataclasses import dataclass
from typing import Literal

from kcsearch.engine.own_data.fragile import BorderRow, border_rows
from kcsearch.engine.spec import Spec
from kcsearch.engine.starts import Start
from kcsearch.store.location import Location
from kcsearch.store.queries import get_case, list_cases
from kcsearch.store.searches import best_trial, status


@dataclass(frozen=True)
class Summary:
    """The totals of a search, earlier runs of it included.

    Attributes
    ----------
    name
        Of the search.
    answer
        For your own data: "violation", "immune" or "undecided".
    movable
        For your own data: the sorted rows, from 0, that some stored violation moves.
    border
        For your own data: each of those as {"row", "case"}, and the other rows that were aimed at as {"row", "reach"}.
        The reach is what a row's move would save over what it would cost, at best. Above 1, the row moves.
    optimum_gap
        If the optimum of your own data could not be proven: 1 − the lower bound / the best cost found.
    conjecture
        With `where`: "refuted" if a violation meets it, which `best` then is, and else "open".
    best
        The id of the best case by the objective, or of the proof of immunity.
    nearest
        If there is no violation: what the nearest one lacks that the search proved, in words.
    at_bound
        Whether every cell has met its upper bound, so that more trials cannot move more points.
    errors
        Trials that raised an exception.
    trials, candidates
        How much was tried. A candidate is one pair of point sets whose score was computed.
    violations, consistent, unproven
        The stored cases with each verdict.
    seconds
        Of searching.
    """

    name: str
    answer: Literal["violation", "immune", "undecided"] | None
    movable: list[int] | None
    border: list[BorderRow] | None
    optimum_gap: float | None
    conjecture: Literal["refuted", "open"] | None
    best: str | None
    nearest: str | None
    at_bound: bool
    errors: int
    trials: int
    candidates: int
    violations: int
    consistent: int
    unproven: int
    seconds: float


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM stopped a search. All that it finished is stored."""

    def __init__(self, summary: Summary) -> None:
        self.summary = summary


def summarize(db: Location, name: str, spec: Spec, starts: list[Start], optimum_gap: float | None = None) -> Summary:
    """The summary of a search, from the database."""
    (row,) = status(db, search=name)
    totals = {key: row[key] for key in ("errors", "trials", "candidates", "violations", "consistent", "unproven")}
    best = _best(db, row["best"], spec, starts)
    answer: Literal["violation", "immune", "undecided"] | None = None
    border = border_rows(db, name, spec) if spec.data else None
    if spec.data:
        answer = "violation" if row["violations"] else "undecided"
        for proof in list_cases(db, search=name, verdict="consistent", immune=True, limit=1):
            answer = "immune"
            best = proof["id"]
    nearest = None if row["violations"] else best_trial(name, db)
    return Summary(
        name=name,
        answer=answer,
        movable=None if border is None else [entry["row"] for entry in border if entry["case"]],
        border=border,
        optimum_gap=optimum_gap,
        conjecture=None if not spec.where else "refuted" if row["violations"] else "open",
        best=best,
        nearest=nearest.shortfall if nearest else None,
        at_bound=row["cells_at_bound"] == row["cells"],
        seconds=row["seconds"],
        **totals,
    )


def _best(db: Location, best: str | None, spec: Spec, starts: list[Start]) -> str | None:
    """Where no column holds the objective's value, `status` knows only of the cases that trials found."""
    objective = spec.load_objective()
    given = [start.case for start in starts if start.is_result]
    if objective.sort or not given or best is None:
        return best
    return max(filter(objective.is_success, [*given, get_case(best, db)]), key=objective.value).id
