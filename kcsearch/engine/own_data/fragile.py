"""Which of a user's rows are fragile, by what a search has stored."""

from typing import TypedDict

from kcsearch.arrays import first_equal
from kcsearch.engine.own_data.points import exact_points
from kcsearch.engine.spec import Spec
from kcsearch.store.location import Location
from kcsearch.store.queries import cases
from kcsearch.store.searches import trials


class BorderRow(TypedDict):
    """A row that a violation moves, or that the search has aimed at."""

    row: int  # from 0
    case: str | None  # the id of the violation that moves it with the fewest others
    reach: float | None  # if none does: what its move would save over what it would cost, at best; it moves above 1


def border_rows(db: Location, name: str, spec: Spec) -> list[BorderRow]:
    """The movable rows in their order, and then the others from the nearest down."""
    movers: dict[int, tuple[int, str]] = {}
    for case in cases(db, search=name, verdict="violation"):
        for row in case.moved_rows:
            movers[row] = min(movers.get(row, (case.n, "")), (case.moved, case.id))
    reaches: dict[int, float] = {}
    for trial in trials(name, db):
        if "reach" in trial.params:
            row = trial.params["row"]
            reaches[row] = max(reaches.get(row, 0), trial.params["reach"])
    # A trial names only the first copy of a row.
    firsts = enumerate(first_equal(exact_points(spec)).tolist() if reaches else [])
    near = [(reaches[first], row) for row, first in firsts if first in reaches and row not in movers]
    near.sort(key=lambda entry: -entry[0])
    movable = [BorderRow(row=row, case=movers[row][1], reach=None) for row in sorted(movers)]
    return movable + [BorderRow(row=row, case=None, reach=reach) for reach, row in near]
