"""What could be read in two ways. Each doubt stops the reading, and names the flags that settle it."""

import re
from fractions import Fraction
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from kcsearch.arrays import Integers, exact_sums
from kcsearch.errors import InputError
from kcsearch.points.columns import column_doubt
from kcsearch.points.exact import Points
from kcsearch.points.table import SAMPLE, Row, Table

FEWEST_OTHERS = 4  # among fewer rows, one is often unlike the rest by chance
MOST_SUMMARIES = 3  # rows below a table, such as its sum and its mean
MOST_CLASSES = 20  # a column with more values than this does not look like class numbers
COINCIDENCE = Fraction(1, 1000)  # a row that meets the mean of the others less often than this is no accident
YEARS = set(range(1800, 2200))
DRIFT = Fraction(1, 500)  # the share by which a total may miss the sum of rows that were each rounded
NO_POINT = re.compile(  # the name of a summary, or the heading above a column of names
    r"(grand |sub)?totals?\b.*|(all|sum|summe|gesamt|overall|mean|average|avg|median|std|sd|min|max|count):?|"
    r"(.*[ _])?(name|id|label|class|country|sample|type|kind)s?",
    re.IGNORECASE,
)


def decimal_mark(table: Table, kept: list[int]) -> str:
    """The decimal mark of the columns `kept`, unless it could as well separate thousands."""
    cells = [row.cells[j] for row in table.sample if len(row.cells) == table.width for j in kept]
    mark = "," if any("," in cell for cell in cells) else "."
    marked = [cell for cell in cells if mark in cell]
    if not marked or not all(re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([.,]\d*)?", c) for c in marked):
        return mark
    # Decimals with three places are common. What gives thousands away is that the small numbers have no mark.
    has_unmarked = any(re.fullmatch(r"[-+]?\d{1,3}", cell) for cell in cells)
    if mark == ",":
        is_doubtful = table.separator != ";" or has_unmarked or any("." in cell for cell in marked)
    else:
        is_doubtful = has_unmarked and (table.separator == ";" or not _is_marked_by_column(table, kept))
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
    """A header that is one name short stands above row names, but so may a title, or a column with decimal commas."""
    is_short = table.names and table.above and len(table.above.cells) < table.width
    if not is_short or table.layout.header or table.has_quotes:
        return
    has_decimals = any(_has_mark(cell) for row in table.sample for cell in row.cells)
    is_text = table.separator != "," and not table.sample[0].cells[0].isdecimal()  # which is left out either way
    if not is_text and not (has_decimals and table.width > 2):
        line = table.sample[0].line - 1
        advice = f"give --header if column 1 holds row names, or --skip-rows {line} if that is a title"
        raise InputError(f"line {line} is one name short: {advice}")


def check_rows(table: Table, kept: list[int], points: Points) -> None:
    """Stop at a first or last row that may be no point."""
    total = exact_sums(points.whole, np.zeros(len(points.whole), np.int8), 1)[0]
    if table.layout.header is None:
        line = table.sample[0].line
        cause = _oddity(table, kept, points, 0, total)
        advice = f"give --skip-rows {line} to leave it out, or --header if it is a point"
        if not (table.names and table.above):
            cause = _heading(table, kept, points) or cause
            advice = f"give --header (or --skip-rows {line}) to leave it out, or --no-header if it is a point"
        if cause:
            raise InputError(f"line {line} {cause}: {advice}")
    doubt = None
    for count in range(1, min(MOST_SUMMARIES, len(table.sample) - 1) + 1):
        if cause := _oddity(table, kept, points, -count, total):  # the highest counts, since those below go with it
            doubt = f"line {table.sample[-count].line} {cause}: give --skip-footer {count} to leave it out"
        total = total - points.whole[-count]
    if doubt and table.layout.skip_footer is None:
        raise InputError(f"{doubt}, or --skip-footer 0 if it is a point")


def check_columns(table: Table, kept: list[int], points: Points) -> None:
    """Stop at a column whose values look like ids or like class numbers."""
    names = points.names or ()
    are_axes = bool(names) and len({name.lower() for name in names} & set("xyzw")) == len(names)
    if len(kept) == 1 or are_axes:
        return
    are_numbered = len({name.rstrip("0123456789") for name in names}) == 1  # such as V1, V2
    for place, position in enumerate(kept):
        column = _whole_column(points, place)
        if column is None:
            continue
        if _are_ids(column, [row.cells[position] for row in table.sample], points, place == 0, are_numbered):
            raise column_doubt(position, "looks like an index", kept, table.names)
        if place in (0, len(kept) - 1) and not are_numbered and _are_classes(column, points, place):
            raise column_doubt(position, "looks like class labels", kept, table.names)


def _are_ids(column: Integers, cells: list[str], points: Points, is_first: bool, are_numbered: bool) -> bool:
    """Distinct whole numbers that count the rows, or that have two further signs; three unless they come first."""
    values = np.unique(column)
    if len(values) < len(column) or values[0] < 0:
        return False
    is_dense = values[-1] - values[0] == len(values) - 1
    counts_rows = is_dense and values[0] <= 1
    beside_decimals = points.scale < 1
    if are_numbered and not counts_rows:
        return False
    if len(column) <= FEWEST_OTHERS:
        return counts_rows and beside_decimals and len(column) >= 3 and not are_numbered
    is_sorted = (column == values).all() or (column == values[::-1]).all()
    least_width = 4 if points.names and values[0] >= 100 else 3  # named, three digits are more often a height or so
    are_codes = len(set(map(len, cells))) == 1 and len(cells[0]) >= least_width
    signs = sum(map(bool, (is_dense, is_sorted, beside_decimals, are_codes)))
    return counts_rows or signs >= (2 if is_first else 3)


def _are_classes(column: Integers, points: Points, place: int) -> bool:
    """A few values that count from 0 or 1, or ±1. Among narrow integers, a coordinate is as likely."""
    values = np.unique(column)
    if not 2 <= len(values) <= min(MOST_CLASSES, len(column) // 3):
        return False
    are_numbers = values.tolist() in ([-1, 1], list(range(len(values))), list(range(1, len(values) + 1)))
    variety = len(np.unique(points.whole[:SAMPLE, -1 if place == 0 else 0]))
    return are_numbers and (points.scale < 1 or variety > max(3 * len(values), MOST_CLASSES))


def _heading(table: Table, kept: list[int], points: Points) -> str | None:
    """Why a first row of whole numbers may be a header, or give the size of the table."""
    cells = [table.sample[0].cells[j] for j in kept]
    others = points.whole[1 : SAMPLE + 1]
    if not len(others) or not all(map(str.isdecimal, cells)):
        return None
    numbers = list(map(int, cells))
    d = len(numbers)
    steps = {second - first for first, second in pairwise(numbers)}
    is_outside = _is_outside(points.whole[0], others).all()
    are_years = len(set(numbers) & YEARS) == d and (is_outside or table.width > d or steps <= {1, -1, 5, 10})
    if d > 1 and (are_years or numbers == list(range(d))):  # pandas counts the columns from 0
        return "may name the columns"
    if len(others) < FEWEST_OTHERS:
        return None
    is_progression = steps == {1} or (d > 2 and len(steps) == 1 and steps != {0})
    # A point at 0 is usual before small values, or ones that mostly rise. In random order, half the steps fall.
    is_lone_zero = numbers == [0] and (abs(others) >= 10).all() and (np.diff(others[:, 0]) < 0).mean() > 1 / 4
    if is_lone_zero or (is_progression and is_outside):
        return "may name the columns"
    n = len(points.whole) - 1
    is_size = sorted(numbers) == sorted([n, d]) or (numbers[0] == n and (d == 1 or is_outside))
    return "may give the size of the table" if is_size else None


def _oddity(table: Table, kept: list[int], points: Points, place: int, total: Integers) -> str | None:
    """Why the first row, or one near the end, may be no point. `total` is its sum with the rows that it may sum up."""
    row = table.sample[place]
    names = filter(NO_POINT.fullmatch, row.cells)
    if any(sum(name in other.cells for other in table.sample) == 1 for name in names):  # a repeated one is a class
        return "is named like a summary or a header"
    values = points.whole[place].astype(object)
    others = points.whole[:place] if place else points.whole[1:]
    if _sums_up(values, others, total - values, points.scale.denominator):
        return "is the sum or the mean of the other rows"
    is_origin = place == 0 and len(kept) > 1 and not values.any()  # often written 0,0 among decimals
    is_unlike = place in (0, -1) and not is_origin and _is_unlike(row, table, kept)
    return "is written unlike the other rows" if is_unlike else None


def _sums_up(row: Integers, others: Integers, sums: Integers, one: int) -> bool:
    """Whether a row holds the sums or the means of the others, and not by chance. `one` is the number 1."""
    if len(others) < FEWEST_OTHERS - (one > 1) or not row.any():
        return False
    slack = np.array([_rounding(value, one) for value in row])
    drift = abs(sums) * np.array(DRIFT) if len(row) > 1 else 0  # on a line, each of 1, 2, 4, 8... is nearly such a sum
    sample = others[:SAMPLE].astype(object)
    if (abs(row - sums) <= np.maximum(slack, drift)).all() and _is_outside(row, sample).any():
        return True
    misses = np.minimum(abs(row - sums), abs(row - sums * Fraction(1, len(others))))
    chances = 4 * slack / np.maximum(np.ptp(sample, axis=0), 4 * slack)
    return bool((misses <= slack).all() and chances.prod() < COINCIDENCE)


def _rounding(value: int, one: int) -> Fraction:
    """How far a summary may be off, if it was computed in floats and rounded to the places that it shows."""
    last_place = one
    while value % last_place:
        last_place //= 10
    return max(Fraction(last_place, 2), Fraction(abs(value), 10**9))


def _is_unlike(row: Row, table: Table, kept: list[int]) -> bool:
    """Whether only this row has decimal marks in two columns, or only it has none in two or in the only one."""
    others = [other.cells for other in table.sample if other is not row]
    differing = sum(all(_has_mark(cells[j]) != _has_mark(row.cells[j]) for cells in others) for j in kept)
    is_lone_integer = len(kept) == 1 and not _has_mark(row.cells[kept[0]])
    return len(others) >= FEWEST_OTHERS and differing >= (1 if is_lone_integer else 2)


def _is_outside(row: Integers, others: Integers) -> NDArray[np.bool_]:
    """For each column, whether the row lies outside the range of the others."""
    return (row < others.min(axis=0)) | (row > others.max(axis=0))


def _is_marked_by_column(table: Table, kept: list[int]) -> bool:
    """Whether each column has a mark in all its cells or in none, as when counts stand beside decimals."""
    rows = [row.cells for row in table.sample if len(row.cells) == table.width]
    return all(len({_has_mark(cells[j]) for cells in rows}) == 1 for j in kept)


def _has_mark(cell: str) -> bool:
    return bool(re.search(r"[.,]\d|\de-", cell, re.IGNORECASE))


def _whole_column(points: Points, place: int) -> Integers | None:
    """A column's values, if they are all whole numbers."""
    one = points.scale.denominator
    column = points.whole[:, place]
    if any(int(value) % one for value in column[:SAMPLE]):
        return None
    if one > np.iinfo(np.int64).max:
        column = column.astype(object)
    return None if (column % one).any() else column // one
