"""Which columns are coordinates."""

import logging
import re
from collections.abc import Sequence

import numpy as np

from kcsearch.errors import InputError
from kcsearch.points.exact import Points

Columns = str | Sequence[str | int] | None
log = logging.getLogger("kcsearch")

NOT_A_COORDINATE = re.compile(
    r"unnamed: \d+|#|n[or]\.?|row[ _.]?(name)?s?|"
    r"(.*[ _.])?(id|idx|index|label|class|cluster|target|species|category|group)s?",
    re.IGNORECASE,
)
CHANCE_COUNT = 5  # fewer points than this often count 0, 1, 2... by chance
MOST_CLASSES = 20  # a column with more values than this does not look like class numbers


def chosen(columns: Columns, names: Sequence[str] | None, width: int) -> list[int]:
    """The positions that the user asks for: names, numbers from 1, ranges such as 2-5, or `all`."""
    items = [str(item).strip() for item in (columns.split(",") if isinstance(columns, str) else columns or ())]
    if names and items and all(item in names for item in items):
        return [names.index(item) for item in items]
    positions: list[int] = []
    for item in items or [""]:
        span = re.fullmatch(r"(\d{1,9})(?:[-:](\d{1,9}))?", f"1-{width}" if item == "all" else item)
        if span and 1 <= int(span[1]) <= int(span[2] or span[1]) <= width:
            positions += range(int(span[1]) - 1, int(span[2] or span[1]))
        elif names and item in names:
            positions.append(names.index(item))
        else:
            known = f" or the names {', '.join(names)[:200]}" if names else ""
            raise InputError(f"no column {item!r}: --columns takes the numbers 1 to {width}{known}")
    return positions


def coordinates(names: Sequence[str] | None, numeric: Sequence[bool]) -> list[int]:
    """The columns that hold numbers and are not named as an index or a label. Says which it leaves out."""
    named = [
        bool(names and (NOT_A_COORDINATE.fullmatch(names[j]) or j == 0 == len(names[0]))) for j in range(len(numeric))
    ]
    kept = [j for j in range(len(numeric)) if numeric[j] and not named[j]]
    if not kept:
        raise InputError("no column of coordinates, only text, an index or labels; --columns chooses")
    if left_out := sorted(set(range(len(numeric))) - set(kept)):
        log.warning("not read as coordinates: %s; --columns chooses", ", ".join(title(j, names) for j in left_out))
    return kept


def refuse_doubtful(points: Points, kept: list[int], names: Sequence[str] | None) -> None:
    """Stop at a first or last column whose values look like row numbers or class numbers."""
    if len(kept) == 1 or (names and _are_axes([names[j] for j in kept])):
        return
    n, one = len(points.integers), points.scale.denominator
    for end, others in ((0, kept[1:]), (-1, kept[:-1])):
        column = points.integers[:, end]
        if abs(column[0]) > n * one or column[0] % one or (column % one).any() or abs(column).max() > n * one:
            continue
        column = (column // one).astype(np.int64) if one < 2**62 or column.dtype == object else column
        values = np.unique(column)
        if values[0] not in (0, 1) or values[-1] - values[0] != len(values) - 1:
            continue
        counts = len(values) == n >= 3 and (one > 1 or (np.diff(column) == 1).all())
        varied = one > 1 or len(np.unique(points.integers[:1000, -1 - end])) > 3 * len(values)
        classes = 2 <= len(values) <= min(MOST_CLASSES, n // 3) and varied
        doubt = f"{title(kept[end], names)} looks like {'an index' if counts else 'class labels'}"
        advice = f"give --columns {','.join(str(j + 1) for j in others)[:60]} to leave it out, or --columns all"
        if (counts and n >= CHANCE_COUNT) or ((counts or classes) and one > 1):
            raise InputError(f"{doubt}: {advice}")
        if counts or classes:  # among integers, a narrow coordinate is as likely
            log.warning("%s, but is read as a coordinate: %s", doubt, advice)


def title(position: int, names: Sequence[str] | None) -> str:
    return f"column {position + 1}" + (f" ({names[position][:30]!r})" if names and names[position] else "")


def _are_axes(names: list[str]) -> bool:
    """Such as x, y, z or V1, V2."""
    return set("".join(names).lower()) <= set("xyzw") or len({name.rstrip("0123456789") for name in names}) == 1
