"""Finding the table in a text file: its separator, its header and its rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from operator import itemgetter
from typing import TextIO

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.errors import InputError
from kcsearch.limits import MAX_DIMENSIONS, MAX_POINTS, check_shape
from kcsearch.points.columns import log
from kcsearch.points.exact import is_short

BLOCK = 2**20  # characters read at once
MAX_LINE = 128 * MAX_DIMENSIONS  # room for the most numbers, each with the most digits
SAMPLE = 200  # lines that decide the layout; a title and a header must lie within them
BATCH_CELLS = 20_000  # parsed at once, so that the text of all cells is never held as separate strings
# Whatever was meant as a number, so that a bad or missing value is reported and not taken for a name.
NUMBER_LIKE = re.compile(r"[-+−]?(?:[.,]?\d[-+−\d.,e_'’\s]*|s?nan|inf|infinity)|#?n/?a|null|none|[-?]|", re.IGNORECASE)
BLANK = ' \t,;"'  # all that an empty row of a spreadsheet holds

Row = list[str]


class Table:
    """The cells of a text file, as text. `names` is None without a header; `sample` holds the first rows."""

    def __init__(self, file: TextIO) -> None:
        self._blocks = list(_blocks(file))
        head = [(number, line) for number, line in enumerate(islice(self._lines(), SAMPLE)) if line.strip(BLANK)]
        lines = [line for _, line in head if not line.startswith("#")]
        self.separator = _separator(lines)
        self._trailing = all(line.rstrip(" ").endswith(self.separator) for line in lines if self.separator in line)
        rows = [[cell.strip() for cell in next(self._split([line]))] for _, line in head]
        start = _first_data_row(rows)
        if start == len(rows):
            raise InputError("no rows of data")
        self._start, self.sample = head[start][0], list(filter(_is_data, rows[start:]))
        self.width = Counter(map(len, self.sample)).most_common(1)[0][0]
        check_shape(1, self.width)
        self.above = rows[start - 1] if start and head[start - 1][0] == self._start - 1 else []
        self.names = _names(rows[start - 1], self.width, head[start][1].startswith('"')) if start else None

    @property
    def height(self) -> int:
        return sum(
            _is_data(line.strip(BLANK).split(self.separator, 1)) for line in islice(self._lines(), self._start, None)
        )

    def short_numbers(self) -> Floats | None:
        """All the cells at once, if they are all short decimals. Whatever else is there, `batches` reads or names."""
        first = "".join(self._blocks[0].split("\n", self._start)[self._start :])
        if first and all(is_short(block, self.separator) for block in (first, *self._blocks[1:])):
            with suppress(ValueError):
                lines = islice(self._lines(), self._start, None)
                return np.loadtxt(lines, delimiter=self.separator.strip(" ") or None, ndmin=2)
        return None

    def batches(self) -> Iterator[tuple[list[Row], Sequence[int]]]:
        """The rows of data, some at a time, with the number of the line of each."""
        rows, line = self._split(islice(self._lines(), self._start, None)), self._start + 1
        while batch := list(islice(rows, BATCH_CELLS // self.width)):
            lines: Sequence[int] = range(line, line + len(batch))
            line += len(batch)
            if set(map(len, batch)) != {self.width} or min(map(str.lstrip, map(itemgetter(0), batch))) < "$":
                lines = [number for number, row in zip(lines, batch, strict=True) if _is_data(row)]
                batch = list(filter(_is_data, batch))
                for number, row in zip(lines, batch, strict=True):
                    if len(row) != self.width:
                        raise InputError(f"line {number} has {len(row)} values where other rows have {self.width}")
            if batch:
                yield batch, lines

    def _lines(self) -> Iterator[str]:
        return chain.from_iterable(block.removesuffix("\n").split("\n") for block in self._blocks)

    def _split(self, lines: Iterable[str]) -> Iterator[Row]:
        if self.separator == " ":
            lines = map(" ".join, map(str.split, lines))
        elif self._trailing:
            lines = (line.rstrip(" ").removesuffix(self.separator) for line in lines)
        # Strict, or a quote that never closes would swallow the rows below it.
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)


def _blocks(file: TextIO) -> Iterator[str]:
    """Whole lines, a block at a time, so that endless or binary input is refused before anything is parsed."""
    lines = 0
    while block := file.read(BLOCK):
        rest = file.readline(MAX_LINE)
        lines += block.count("\n") + 1
        if "\0" in block:
            raise InputError("not UTF-8 text or a .npy file; save it as CSV in UTF-8")
        if len(rest) == MAX_LINE:
            raise InputError(f"a line is too long: the limit is {MAX_DIMENSIONS:,} dimensions")
        if lines > MAX_POINTS + SAMPLE:
            raise InputError(f"too many lines: the limit is {MAX_POINTS:,} points")
        yield block + rest


def _separator(lines: list[str]) -> str:
    """The last lines decide, as a title may hold anything. A comma can be a decimal mark, so it comes late."""
    lines = [re.sub(r'"[^"]*"', "q", line).strip() for line in lines[len(lines) // 2 :]]
    spaced_decimals = all(re.fullmatch(r"-?\d+(,\d+)?(\s+-?\d+(,\d+)?)+", line) for line in lines)
    for mark in ";\t|,":
        if 2 * sum(mark in line for line in lines) > len(lines):
            if mark == "\t" and all(re.search(r",\t|\d +[-\d]", line) for line in lines):
                continue  # the tabs only pad another separator
            return " " if mark == "," and spaced_decimals else mark
    only_names = len(lines) > 1 and not any(re.search(r"(^|\s)[-+−.]*\d", line) for line in lines)
    return "\t" if only_names else " "


def _is_data(row: Row) -> bool:
    return any(map(str.strip, row)) and not re.match(r"\s*#(?![A-Z/0]+[!?]?$)", row[0])  # #N/A is not a comment


def _numbers(row: Row) -> tuple[bool, ...]:
    return tuple(bool(cell and NUMBER_LIKE.fullmatch(cell)) for cell in row)


def _first_data_row(rows: list[Row]) -> int:
    """Skips titles and the header, but no row that may be a damaged row of data."""
    patterns = Counter(_numbers(row) for row in rows if _is_data(row) and any(_numbers(row)))
    if not patterns:  # only names, as in a file of labels
        return next((i for i, row in enumerate(rows) if _is_data(row)), len(rows))
    usual = max(reversed(patterns), key=patterns.__getitem__)
    for i, row in enumerate(rows):
        numbers = _numbers(row)
        if not _is_data(row) or not any(numbers):
            continue
        header_follows = i + 2 < len(rows) and _is_data(rows[i + 1]) and not any(_numbers(rows[i + 1]))
        is_title = not numbers[0] and numbers != usual and (len(row) != len(usual) or header_follows)
        if not is_title and not _is_numbered_header(row, rows[i - 1] if i else [], rows[i + 1 :]):
            return i
    return len(rows)


def _is_numbered_header(row: Row, above: Row, below: list[Row]) -> bool:
    """pandas names the columns of an array 0, 1, 2..., and writes every float with a decimal mark."""
    indexed = row[0] == ""
    if not below or row[indexed:] != [str(i) for i in range(len(row) - indexed)]:
        return False
    if indexed:
        # Under a header, or above decimals, it is a point whose first value is missing.
        named = len(above) == len(row) and all(above)
        return not named and all(other[0] and not re.fullmatch(r"[-+]?\d*[.,]\d+", other[0]) for other in below)
    floats = all(re.search("[.,e]", cell) for other in below for cell in other)
    if floats or len(row) > 2:
        log.warning("the row %s is taken for %s", ",".join(row)[:20], "a header" if floats and row[1:] else "a point")
    return floats and len(row) > 1


def _names(row: Row, width: int, quoted: bool) -> Row | None:
    row = [row[0].lstrip("# "), *row[1:]] if row[0] != "#" or len(row) == width else row[1:]
    if len(row) == width - 1 and (quoted or row[:1] == ["V1"]):
        return ["", *row]  # R leaves out the name above its row names
    return row if len(row) == width and (any(row[1:]) or len(row) == 1) else None
