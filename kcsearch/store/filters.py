"""Choosing and ordering cases."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import Any, TypedDict

from sqlalchemy import ColumnElement, Connection, Double, cast, or_, select

from kcsearch.errors import InputError
from kcsearch.fields import MEASURES, VERDICTS
from kcsearch.store.tables import BEST, cases, repeats, searches

Names = str | Sequence[str] | None  # any one of them matches
# 8; a range with both ends, as "8:40", "8:", ":40" or the tuple (8, 40); or any of a list of those, such as [2, 4].
Span = int | str | tuple[int, int] | list[int] | range | None

NO_UPPER_END = 10**9  # above any n, d or k, and within the integers of either database
LISTED_NAMES = 10  # in a message
# These need no look in `space`, which takes longer to load than a query to run. The list need not be complete.
USUAL_FAMILIES = {
    "geometry": ("data", "simplex", "sites", "spread", "blobs", "uniform", "segments", "arcs", "separated"),
    "transform": ("free", "rotate", "fold", "fold+rotate", "gravitational", "generalized-gravitational", "monotone"),
}


class Filters(TypedDict, total=False):
    """The keywords that choose cases, for type checkers. `kcsearch.cases` describes them."""

    search: Names
    verdict: Names
    n: Span
    d: Span
    k: Span
    geometry: Names
    transform: Names
    family: Names
    immune: bool | None
    breaks_refinement: bool | None
    min_moved: int | None
    max_moved: int | None
    min_share: float | None
    max_share: float | None
    min_strength: float | None
    max_strength: float | None
    min_spacing: float | None
    max_spacing: float | None
    min_hit_rate: float | None
    max_hit_rate: float | None
    min_hit_rate_random: float | None
    max_hit_rate_random: float | None
    min_alpha: float | None
    max_alpha: float | None
    min_gamma: float | None
    max_gamma: float | None
    min_adjusted_rand_index: float | None
    max_adjusted_rand_index: float | None


SHARE = cast(cases.c.moved, Double) / cases.c.n

SPANS = ("n", "d", "k")
_FLAGS = ("immune", "breaks_refinement")
_NAMES = ("search", "verdict", "geometry", "transform", "family")
_BOUNDED: dict[str, ColumnElement[Any]] = {name: cases.c[name] for name in MEASURES} | {"share": SHARE}
FILTERS = (*_NAMES, *SPANS, *_FLAGS, *(f"{end}_{name}" for name in _BOUNDED for end in ("min", "max")))


def _best_first(name: str) -> ColumnElement[Any]:
    column = cases.c[name]
    return (column.desc() if MEASURES[name].first == "highest" else column.asc()).nulls_last()


_SORTS: dict[str, list[Any]] = {
    "best": [],
    "share": [SHARE.desc()],
    **{name: [_best_first(name)] for name in MEASURES},
    **{name: [cases.c[name].asc()] for name in (*SPANS, "id")},
    "newest": [cases.c.serial.desc()],
}


def ordering(sort: str) -> list[Any]:
    """Best first by that field, and then as by default. The id comes last, so that the order is total."""
    first = _SORTS.get(sort.replace("-", "_"))
    if first is None:
        raise InputError(f"cannot sort by {sort!r}; choose from {', '.join(_SORTS)}")
    return first + BEST


def conditions(connection: Connection, filters: Filters) -> Iterator[ColumnElement[bool]]:
    """The SQL condition of each filter that is set."""
    value: Any
    for name, value in filters.items():
        if name not in FILTERS:
            raise InputError(f"there is no filter {name!r}; choose from {', '.join(FILTERS)}")
        if name in SPANS and isinstance(value, Sized) and len(value) == 0:
            raise InputError(f"{name} is empty, so no case could match; leave it out to allow any")
        if not is_set(value):
            continue
        if name in SPANS:
            yield within(cases.c[name], value)
        elif name in _FLAGS:
            yield cases.c[name].is_(True) if value else cases.c[name].is_not(True)
        elif name in _NAMES:
            yield _named(connection, name, as_names(value))
        else:
            yield _bounded(name, value)


def is_set(value: object) -> bool:
    """Whether a filter's value restricts anything. A repeatable flag that was not given is an empty tuple."""
    return bool(value) if isinstance(value, tuple | list) else value is not None


def as_names(value: Names) -> list[str]:
    """One name, several or none, as a list."""
    return [value] if isinstance(value, str) else list(value or ())


def within(column: ColumnElement[int], span: Any) -> ColumnElement[bool]:
    """The condition that a column of n, d or k lies in a `Span`."""
    if isinstance(span, range) and span.step == 1:
        span = (span.start, span.stop - 1)
    is_one = isinstance(span, str | tuple) or not isinstance(span, Iterable)
    return or_(*(column.between(*_ends(column.name, part)) for part in ([span] if is_one else span)))


def find_search(connection: Connection, name: str) -> int:
    """The id of the search with this name."""
    found = connection.scalar(select(searches.c.id).where(searches.c.name == name))
    if found is None:
        newest = connection.scalars(select(searches.c.name).order_by(searches.c.id.desc()).limit(LISTED_NAMES)).all()
        known = f"the newest are {', '.join(map(repr, newest))}" if newest else "this database has none"
        raise InputError(f"there is no search named {name!r}; {known}")
    return found


def found_by(search_id: int) -> ColumnElement[bool]:
    """The condition that this search found a case, whether first or again."""
    again = select(repeats.c.case_id).where(repeats.c.search_id == search_id)
    return (cases.c.search_id == search_id) | cases.c.id.in_(again)


def _bounded(name: str, value: Any) -> ColumnElement[bool]:
    try:
        number = float(value)
    except TypeError, ValueError, OverflowError:
        number = math.nan
    if math.isnan(number):
        raise InputError(f"{name} must be a number, not {value!r:.40}")
    end, _, measure = name.partition("_")
    bound = cast(number, Double)
    return _BOUNDED[measure] >= bound if end == "min" else _BOUNDED[measure] <= bound


def _named(connection: Connection, field: str, names: list[str]) -> ColumnElement[bool]:
    if field == "search":
        return or_(*(found_by(find_search(connection, name)) for name in names))
    if field == "verdict":
        return _has_verdict(names)
    kinds = ("geometry", "transform") if field == "family" else (field,)
    for name in names:
        _check_family(connection, kinds, name)
    return or_(*(cases.c[kind].in_(names) for kind in kinds))


def _has_verdict(names: list[str]) -> ColumnElement[bool]:
    for name in names:
        if name not in VERDICTS:
            raise InputError(f"there is no verdict {name!r}; choose from {', '.join(VERDICTS)}")
    # The index starts with the column `violation`, so naming that too spares the rest of the index.
    if set(names) == {"violation"}:
        return cases.c.violation == True  # noqa: E712, as this is SQL
    if "violation" not in names:
        return (cases.c.violation == False) & cases.c.verdict.in_(names)  # noqa: E712
    return cases.c.verdict.in_(names)


def _check_family(connection: Connection, kinds: Sequence[str], name: str) -> None:
    """Refuse a geometry or transform that no stored case has and that a search would not know either."""
    if any(name in USUAL_FAMILIES[kind] for kind in kinds):
        return
    if connection.scalar(select(cases.c.id).where(or_(*(cases.c[kind] == name for kind in kinds))).limit(1)):
        return
    from kcsearch.space import families

    refusals = []
    for kind in kinds:
        try:
            families.geometry(name) if kind == "geometry" else families.maps(name)
            return
        except InputError as error:
            refusals.append(str(error))
    raise InputError("; ".join(refusals))


def _ends(name: str, value: Any) -> tuple[int, int]:
    text = ":".join(map(str, value)) if isinstance(value, tuple) else str(value)
    if re.fullmatch(r"\d{1,9}|\d{0,9}:\d{0,9}", text):
        ends = text.split(":")
        low = int(ends[0] or 0)
        high = int(ends[-1] or NO_UPPER_END)
        if low <= high:
            return low, high
    raise InputError(f"{name} must be a number or a range such as 8:40, not {text!r}")
