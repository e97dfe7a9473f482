"""`--from`: cases that a search is to go on from. Only their coordinates are trusted."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from kcsearch.case import Case
from kcsearch.checking.records import read_claims
from kcsearch.checking.reprove import reprove
from kcsearch.engine.archive import Cell
from kcsearch.engine.question import Question, near_miss
from kcsearch.engine.spec import Spec
from kcsearch.errors import InputError
from kcsearch.outputs import is_database
from kcsearch.space.moves.plant import Plant
from kcsearch.store.location import Location, is_url, locate, shown
from kcsearch.store.queries import cases, get_case

Source = str | os.PathLike[str] | Case


class Start(NamedTuple):
    """The best of the given cases in one cell, proven again."""

    case: Case
    cell: Cell
    core: Plant
    value: float
    is_result: bool  # it lies within the search and meets its hypotheses, so it counts as the search's own


class Sources:
    """Ids of stored cases, databases, JSON Lines files and cases."""

    def __init__(self, given: Any, db: Location) -> None:
        self._sources: list[Source] = list(given) if isinstance(given, list | tuple) else [given] if given else []
        self._db = db
        for source in self._sources:
            if not isinstance(source, str | os.PathLike | Case):
                raise InputError(f"a search starts from a case, its id, a database or a file; not {source!r:.80}")

    def __bool__(self) -> bool:
        return bool(self._sources)

    def names(self) -> list[str]:
        """What tells these sources from others, without a password."""
        return [source.id if isinstance(source, Case) else _shown(os.fspath(source)) for source in self._sources]

    def best(self, question: Question) -> dict[Cell, tuple[float, Case]]:
        """For each cell, the case that claims the most, and its value."""
        best: dict[Cell, tuple[float, Case]] = {}
        for source, name in zip(self._sources, self.names(), strict=True):
            count = 0
            for case in filter(question.objective.is_success, self._read(source, question)):
                count += 1
                cell = case.n, max(1, case.d - question.goal.extra_dimensions), case.k
                value = _value(case, question)
                if cell not in best or value > best[cell][0]:
                    best[cell] = value, case
            if not count:
                wanted = "proven violation" if question.objective.needs_violation else "proven case"
                raise InputError(f"there is no {wanted} in {name} to start from")
        return best

    def _read(self, source: Source, question: Question) -> Iterator[Case]:
        if isinstance(source, Case):
            return iter([source])
        text = os.fspath(source)
        if is_url(text) or is_database(Path(text)):
            return cases(text, verdict="violation" if question.objective.needs_violation else ())
        if re.fullmatch("[0-9a-fA-F]+", text) and not Path(text).exists():
            return iter([get_case(text, self._db)])
        if text != "-" and not Path(text).exists():
            raise InputError(f"cannot start from {_shown(text)}: it is no file, and no id of a case")
        return (claim.case for claim in read_claims(text) if claim.case)


def shape_of(best: dict[Cell, tuple[float, Case]]) -> dict[str, list[int]]:
    """The values of n, d and k that the cases have, for a search that names none."""
    return {name: sorted({cell[axis] for cell in best}) for axis, name in enumerate("ndk")}


def prove_starts(best: dict[Cell, tuple[float, Case]], spec: Spec, tick: Callable[[], None]) -> list[Start]:
    """Prove each case again. A case from outside the search's ranges can only help it.

    Raises
    ------
    InputError
        If a case is not what it claims.
    """
    question = Question(spec)
    starts = []
    for cell, (_, claim) in best.items():
        tick()
        case = reprove(claim)
        if not question.objective.is_success(case):
            raise InputError(f"cannot start from {case.id}: its proof ran out of time")
        plant = question.core_of(Plant.of_case(case, cell[1]))
        fits_d = case.d == cell[1] + spec.extra_dimensions and not case.before[:, cell[1] :].any()
        value = _value(case, question)
        is_within = all(size in spec.values(name) for name, size in zip("ndk", cell, strict=True))
        is_result = is_within and fits_d and question.shortfall(case, case.n) is None
        if not fits_d:  # it is a start, but no record of that cell
            value = near_miss(1)
        starts.append(Start(case, cell, plant, value, is_result))
    return starts


def _value(case: Case, question: Question) -> float:
    shortfall = question.shortfall(case, case.n)
    return near_miss(shortfall.size) if shortfall else question.objective.value(case)


def _shown(text: str) -> str:
    return text if os.path.exists(text) or text == "-" else shown(locate(text))  # noqa: PTH110
