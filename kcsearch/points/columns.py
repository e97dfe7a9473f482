"""Which columns are coordinates, by their names and the kind of their values."""

import re
from collections.abc import Iterable, Mapping, Sequence

from kcsearch.errors import InputError

Columns = str | Sequence[str | int] | None

# These patterns match a name after `_words`.
ROW_NAMES = re.compile(r"(unnamed \d+|#|row( ?name)?s?|(.* )?(id|idx)s?|id .*)")
CLASSES = re.compile(r"(label|class|cluster|target|species|category|group)s?")
# No coordinate if it holds whole numbers. With fractions, such a name may be a measurement's, as NO is a gas.
COUNTERS = re.compile(r"index|n[or]|.* (label|cluster|target|species)s?")
# As likely a measurement as not if it holds whole numbers, like "UV index" or "age group". With fractions it is one.
CODES = re.compile(
    r".* (index|class|category|group)s?|(.* )?(n[or]|number|code|key|serial|zip|postcode)|"
    r"(sample|patient|subject|customer|user|record|item|obs|case|plot|station|account)(id)?|uid|rownum"
)


def chosen(columns: Columns, names: Sequence[str] | None, width: int) -> list[int]:
    """The positions that the user asks for: names, numbers from 1, ranges such as 2-5, or `all`."""
    given = columns.split(",") if isinstance(columns, str) else columns or ()
    items = [str(item).strip() for item in given]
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
            known = f" or the names {', '.join(map(repr, names))[:200]}" if names else ""
            raise InputError(f"no column {item!r}: --columns takes the numbers 1 to {width}{known}")
    return positions


def coordinates(names: Sequence[str] | None, numeric: Mapping[int, Iterable[object]]) -> list[int]:
    """The columns of numbers that are not named as an index or a label. `numeric` holds a sample of each."""
    kept = []
    doubtful = []
    for position, values in numeric.items():
        name = _words(names[position]) if names else "?"
        if (position == 0 and not name) or ROW_NAMES.fullmatch(name) or CLASSES.fullmatch(name):
            continue
        is_counter = COUNTERS.fullmatch(name)
        if (is_counter or CODES.fullmatch(name)) and not any(map(_has_fraction, values)):
            if is_counter:
                continue
            doubtful.append(position)
        kept.append(position)
    if not kept:
        raise InputError("no column of coordinates, only text, an index or labels; --columns chooses")
    if doubtful and len(kept) > 1:
        raise column_doubt(doubtful[0], "is named like an index or a label", kept, names)
    return kept


def column_doubt(position: int, cause: str, kept: list[int], names: Sequence[str] | None) -> InputError:
    """The error for a column that may or may not be a coordinate, with the two ways to settle it."""
    without = spans(j + 1 for j in kept if j != position)
    advice = f"give --columns {without} to leave it out, or --columns {spans(j + 1 for j in kept)} to read it"
    return InputError(f"{title(position, names)} {cause}: {advice}")


def title(position: int, names: Sequence[str] | None) -> str:
    """A column as messages name it."""
    return f"column {position + 1}" + (f" ({names[position][:30]!r})" if names and names[position] else "")


def spans(numbers: Iterable[int]) -> str:
    """Numbers as `--columns` takes them, such as 1-3,7."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return ",".join(str(low) if low == high else f"{low}-{high}" for low, high in runs)


def _words(name: str) -> str:
    """CustomerID, customer_id and Customer.Id are all "customer id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\s_.:-]+", spaced.lower()))


def _has_fraction(value: object) -> bool:
    try:
        return float(str(value).replace(",", ".")) % 1 > 0
    except ValueError:
        return False
