"""Choosing and ordering cases."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, TypedDict

from sqlalchemy import ColumnElement, Connection, Double, cast, or_, select

from kcsearch.errors import InputError
from kcsearch.store.tables import BEST, cases, repeats, searches

VERDICTS = ("violation", "consistent", "tie", "invalid", "unproven")  # not from `case`, which would load NumPy

Names = str | Sequence[str] | None  # any one of them matches
Span = int | str | tuple[int, int] | None  # 8, "8:40", "8:", ":40" or (8, 40), with both ends included


class Filters(TypedDict, total=False):
    search: Names
    verdict: Names
    n: Span
    d: Span
    k: Span
    geometry: Names
    transform: Names
    family: Names  # a geometry or a transform
    min_moved: int | None
    max_moved: int | None
    min_strength: float | None
    max_strength: float | None
    min_hit_rate: float | None
    max_hit_rate: float | None
    min_alpha: float | None
    max_alpha: float | None
    min_gamma: float | None
    max_gamma: float | None
    immune: bool | None
    breaks_refinement: bool | None


_SORTS: dict[str, list[Any]] = {
    "best": [],
    **{name: [cases.c[name].desc().nulls_last()] for name in ("moved", "strength", "alpha", "gamma")},
    "share": [(cast(cases.c.moved, Double) / cases.c.n).desc()],
    **{name: [cases.c[name].asc().nulls_last()] for name in ("hit_rate", "hit_rate_random", "n", "d", "k", "id")},
    "newest": [cases.c.serial.desc()],
}


def ordering(sort: str) -> list[Any]:
    """Best first by that field, and then as by default. The id comes last, so that the order is total."""
    if (first := _SORTS.get(sort.replace("-", "_"))) is None:
        raise InputError(f"cannot sort by {sort!r}; choose from {', '.join(_SORTS)}")
    return first + BEST


def conditions(connection: Connection, filters: Filters) -> Iterator[ColumnElement[bool]]:
    if unknown := filters.keys() - Filters.__annotations__.keys():
        raise InputError(f"there is no filter {min(unknown)!r}; choose from {', '.join(Filters.__annotations__)}")
    value: Any
    for name, value in filters.items():
        if value is None or (isinstance(value, tuple | list) and not value):
            continue
        if name in ("n", "d", "k"):
            yield cases.c[name].between(*_span(name, value))
        elif name.startswith(("min_", "max_")):
            column, bound = cases.c[name[4:]], float(value)
            yield column >= cast(bound, Double) if name.startswith("min_") else column <= cast(bound, Double)
        elif name in ("immune", "breaks_refinement"):
            yield cases.c[name].is_(True) if value else cases.c[name].is_not(True)
        else:
            yield _named(connection, name, [value] if isinstance(value, str) else value)


def find_search(connection: Connection, name: str) -> int:
    if (found := connection.scalar(select(searches.c.id).where(searches.c.name == name))) is None:
        raise InputError(f"there is no search named {name!r}; `kcsearch status` lists them")
    return found


def found_by(search_id: int) -> ColumnElement[bool]:
    again = select(repeats.c.case_id).where(repeats.c.search_id == search_id)
    return (cases.c.search_id == search_id) | cases.c.id.in_(again)


def _named(connection: Connection, field: str, names: Sequence[str]) -> ColumnElement[bool]:
    if field == "search":
        return or_(*(found_by(find_search(connection, name)) for name in names))
    if field == "family":
        return _named(connection, "geometry", names) | _named(connection, "transform", names)
    if field == "verdict":
        if unknown := set(names) - set(VERDICTS):
            raise InputError(f"there is no verdict {min(unknown)!r}; choose from {', '.join(VERDICTS)}")
        if len(kinds := {name == "violation" for name in names}) == 1:  # the index starts there
            return (cases.c.violation == kinds.pop()) & cases.c.verdict.in_(names)
    return cases.c[field].in_(names)


def _span(name: str, value: Any) -> tuple[int, int]:
    text = ":".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
    if re.fullmatch(r"\d{1,9}|\d{0,9}:\d{0,9}", text):
        ends = text.split(":")
        low, high = int(ends[0] or 0), int(ends[-1] or 10**9)
        if low <= high:
            return low, high
    raise InputError(f"{name} must be a number or a range such as 8:40, not {text!r}")
