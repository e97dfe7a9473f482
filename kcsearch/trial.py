"""What a search remembers of one proposal."""

from typing import Any, NamedTuple


class Trial(NamedTuple):
    number: int  # from 0, within its search
    params: dict[str, Any]  # what the sampler chose; always n, d, k, geometry and transform
    score: float | None  # higher is better; None if the trial raised
    candidates: int  # before/after pairs whose score was computed
    case: str | None = None  # the id of the case that it kept
    error: str | None = None
