"""What a search remembers of its trials."""

from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from kcsearch.case import Case


class Trial(NamedTuple):
    """One choice of the sampler, and what came of it."""

    number: int  # from 0, within its search
    params: dict[str, Any]  # what was chosen; always n, d, k, geometry and transform, and a move if it made one
    score: float | None  # higher is better; None if the trial raised
    candidates: int  # before/after pairs whose score was computed
    case: str | None = None  # the id of the case that it kept
    error: str | None = None
    shortfall: str | None = None  # if it proved a violation that falls short of what was asked: how

    @property
    def is_proven(self) -> bool:
        """Whether the score rests on a proof. A case that stays unproven scores as a miss."""
        return self.case is not None or self.shortfall is not None


class BatchResult(NamedTuple):
    """The first trials of a batch, or all of them: what a worker hands to the driver."""

    number: int
    trials: list[Trial]
    cases: list["Case"]  # those that the trials kept
    lessons: str | None  # what later batches learn from it, as JSON; None if it was cut short
    seconds: float  # of the worker
