"""What could be read in two ways. Each doubt stops the reading, and names the flags that settle it."""

import re
from fractions import Fraction

import numpy as np

from kcsearch.arrays import Integers, exact_sums
from kcsearch.errors import InputError
from kcsearch.points.columns import column_doubt
from kcsearch.points.exact import Points
from kcsearch.points.table import SAMPLE, Row, Table

FEWEST_OTHERS = 4  # among fewer rows, one is often unlike the rest by chance
MOST_SUMMARIES = 3  # rows below a table, such as its sum and its mean
MOST_CLASSES = 20  # a column with more values than this does not look like class numbers
COINCIDENCE = Fraction(1, 1000)  # a row that meets the mean of the others less often than this is no accident
YEARS = range(1800, 2200)
SUMMARY = re.compile(r"(grand |sub)?totals?|sum(me)?|gesamt|mean|average|avg|median|std|overall", re.IGNORECASE)


def decimal_mark(table: Table, kept: list[int]) -> str:
    """The decimal mark of the columns `kept`, unless it could as well separate thousands."""
    cells = [row.cells[j] for row in table.sample if len(row.cells) == table.width for j in kept]
    mark = "," if any("," in cell for cell in cells) else "."
    marked = [cell for cell in cells if mark in cell]
    if not marked or not all(re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([.,]\d*)?", c) for c in marked):
        return mark
    # Decimals with three places are common. What gives thousands away is that the small numbers have no mark.
    has_unmarked = any(re.fullmatch(r"[-+]?\d{2,3}", cell) for cell in cells)
    if mark == ",":
        is_doubtful = table.separator != ";" or has_unmarked or any("." in cell for cell in marked)
    else:
        is_doubtful = table.separator != "," and has_unmarked and not _is_marked_by_column(table, kept)
    if is_doubtful:
        other = "." if mark == "," else ","
        advice = f"give --decimal {other} if so, or --decimal {mark} if it is a decimal mark"
        raise InputError(f"{marked[0]!r} may have a thousands separator: {advice}")
    return mark


def check_commas(table: Table) -> None:
    """Stop if the commas between the cells may lie within numbers: a column of 1,05 reads as two of integers."""
    layout = table.layout
    if table.separator != "," or layout.separator or layout.decimal or layout.header:
        return
    lines = [",".join(row.cells) for row in table.sample]
    if not all(re.fullmatch(r"-?\d+", cell) for row in table.sample for cell in row.cells):
        return
    above = table.above
    if above and (len(above.cells) == 1 == table.width - 1 or 2 <= len(above.cells) <= table.width - 2):
        otherwise = f"--skip-rows {above.line} if line {above.line} is a title"
    elif any(re.search(r",0\d", line) for line in lines):
        otherwise = "--separator , if not"
    else:
        return
    advice = f"give --decimal , if it is one column with decimal commas, or {otherwise}"
    raise InputError(f"the commas in {lines[0][:30]!r} may lie within numbers: {advice}")


def check_row_names(table: Table) -> None:
    """A header that is one name short stands above row names, but so may a title. R's own rise, or lead decimals."""
    if table.layout.header or not (table.names and table.above and len(table.above.cells) < table.width):
        return
    first = [row.cells[0] for row in table.sample]
    if not all(map(str.isdecimal, first)):
        return
    is_rising = first == sorted(first, key=int)
    has_decimals = any(_has_mark(cell) for row in table.sample for cell in row.cells)
    if not (is_rising and has_decimals if table.width == 2 else is_rising or has_decimals):
        advice = f"give --header if column 1 holds row names, or --skip-rows {table.above.line} if that is a title"
        raise InputError(f"line {table.above.line} is one name short: {advice}")


def check_rows(table: Table, kept: list[int], points: Points) -> None:
    """Stop at a first or last row that may be no point."""
    n = len(points.whole)
    total = exact_sums(points.whole, np.zeros(n, np.int8), 1)[0]
    first = table.sample[0]
    if table.layout.header is None:
        cause = _summary(table, points, 0, total)
        if not (table.names and table.above):
            cause = _heading(table, kept, points) or cause
        if cause:
            keep = "--header" if table.names and table.above else "--no-header"
            skip = f"--skip-rows {first.line}" if keep == "--header" else f"--header (or --skip-rows {first.line})"
            raise InputError(f"line {first.line} {cause}: give {skip} to leave it out, or {keep} if it is a point")
    if table.layout.skip_footer is None:
        doubt = None
        for count in range(1, min(MOST_SUMMARIES, n - 1, len(table.sample) - 1) + 1):
            row = table.sample[-count]
            cause = _summary(table, points, -count, total)
            if count == 1 and _is_unlike(row, table, kept):
                cause = cause or "is written unlike the other rows"
            if cause:
                doubt = f"line {row.line} {cause}: give --skip-footer {count} to leave it out"
            total = total - points.whole[-count]
        if doubt:
            raise InputError(f"{doubt}, or --skip-footer 0 if it is a point")


def check_columns(table: Table, kept: list[int], points: Points) -> None:
    """Stop at a column whose values look like ids or like class numbers."""
    names = points.names or ()
    are_axes = bool(names) and len({name.lower() for name in names} & set("xyzw")) == len(names)
    if len(kept) == 1 or are_axes:
        return
    are_numbered = len({name.rstrip("0123456789") for name in names}) == 1  # such as V1, V2
    n = len(points.whole)
    has_decimals = points.scale < 1
    for place, position in enumerate(kept):
        column = _whole_column(points, place)
        if column is None:
            continue
        values = np.unique(column)
        is_dense = values[-1] - values[0] == len(values) - 1
        counts = is_dense and values[0] in (0, 1)
        if len(values) == n and values[0] >= 0:
            is_rising = bool((np.diff(column) > 0).all())
            are_codes = len(str(values[0])) == len(str(values[-1])) >= 4
            signs = sum(map(bool, (is_dense, is_rising, has_decimals, are_codes)))
            is_id = signs >= 2 and n > FEWEST_OTHERS and (counts or (place == 0 and not are_numbered))
            if is_id or (counts and has_decimals and n >= 3 and not are_numbered):
                raise column_doubt(position, "looks like an index", kept, table.names)
        are_few = 2 <= len(values) <= min(MOST_CLASSES, n // 3)
        if counts and are_few and place in (0, len(kept) - 1) and not are_numbered:
            variety = len(np.unique(points.whole[:SAMPLE, -1 if place == 0 else 0]))
            if has_decimals or variety > max(3 * len(values), MOST_CLASSES):
                raise column_doubt(position, "looks like class labels", kept, table.names)


def _heading(table: Table, kept: list[int], points: Points) -> str | None:
    """Why the first row may be a header of numbers, or give the size of the table."""
    first = table.sample[0]
    cells = [first.cells[j] for j in kept]
    others = points.whole[1:]
    if not len(others) or not all(map(str.isdecimal, cells)):
        return None
    numbers = list(map(int, cells))
    d = len(numbers)
    steps = set(np.diff(np.array(numbers, dtype=object)))
    if d > 1 and numbers == list(range(d)):
        return "may name the columns, as pandas does"
    if d > 1 and all(number in YEARS for number in numbers) and len(steps) == 1 and steps <= {1, -1, 5, 10}:
        return "may name the columns by years"
    if len(others) < FEWEST_OTHERS:
        return None
    is_outside = _is_outside(points.whole[0], others[:SAMPLE])
    if sorted(numbers) == sorted([len(others), d]) or (numbers[0] == len(others) and (d == 1 or is_outside)):
        return "may give the size of the table"
    is_progression = steps == {1} or (d > 2 and len(steps) == 1 and steps != {0})
    if is_progression and is_outside:
        return "may name the columns"
    is_origin = d > 1 and not any(numbers)
    return "is written unlike the other rows" if _is_unlike(first, table, kept) and not is_origin else None


def _summary(table: Table, points: Points, place: int, total: Integers) -> str | None:
    """Why the row at `place` may sum up the rows above it or, if it is the first, below it. `total` includes it."""
    if any(map(SUMMARY.fullmatch, table.sample[place].cells)):
        return "is named like a summary"
    row = points.whole[place].astype(object)
    others = points.whole[:place] if place else points.whole[1:]
    if len(others) < FEWEST_OTHERS or not row.any():
        return None
    chance = Fraction(1)
    is_sum = True
    for value, rest, column in zip(row, total - row, others[:SAMPLE].T, strict=True):
        # A summary is rounded to the places that it shows, and was computed in floats.
        last_place = points.scale.denominator
        while value % last_place:
            last_place //= 10
        tolerance = max(Fraction(last_place, 2), Fraction(abs(value), 10**9))
        is_sum &= abs(value - rest) <= tolerance
        if min(abs(value - rest), abs(value - Fraction(rest, len(others)))) > tolerance:
            return None
        spread = int(column.max()) - int(column.min())
        chance *= min(Fraction(1), 4 * tolerance / spread) if spread else Fraction(1)
    is_beyond = ((row > others[:SAMPLE].max(axis=0)) | (row < others[:SAMPLE].min(axis=0))).any()
    return "is the sum or the mean of the other rows" if chance < COINCIDENCE or (is_sum and is_beyond) else None


def _is_unlike(row: Row, table: Table, kept: list[int]) -> bool:
    """Whether only this row has no decimal marks."""
    others = [other.cells for other in table.sample if other is not row]
    if len(others) < FEWEST_OTHERS or any(_has_mark(row.cells[j]) for j in kept):
        return False
    return sum(all(_has_mark(cells[j]) for cells in others) for j in kept) >= min(2, len(kept))


def _is_outside(row: Integers, others: Integers) -> bool:
    """Whether a row lies outside the range of the others in every column."""
    return bool(((row < others.min(axis=0)) | (row > others.max(axis=0))).all())


def _is_marked_by_column(table: Table, kept: list[int]) -> bool:
    """Whether each column has a mark in all its cells or in none, as when counts stand beside decimals."""
    rows = [row.cells for row in table.sample if len(row.cells) == table.width]
    return all(len({_has_mark(cells[j]) for cells in rows}) == 1 for j in kept)


def _has_mark(cell: str) -> bool:
    return bool(re.search(r"[.,]\d|\de", cell, re.IGNORECASE))


def _whole_column(points: Points, place: int) -> Integers | None:
    """A column's values, if they are all whole numbers."""
    one = points.scale.denominator
    column = points.whole[:, place]
    if any(int(value) % one for value in column[:SAMPLE]):
        return None
    if one > np.iinfo(np.int64).max:
        column = column.astype(object)
    return None if (column % one).any() else column // one
