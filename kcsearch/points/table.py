"""Finding the table in a text file: its separator, its header and its rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple, TextIO

from kcsearch.errors import InputError
from kcsearch.limits import MAX_DIMENSIONS, MAX_POINTS, check_shape

BLOCK = 2**18  # characters read and parsed at once, so that all the cells are never held as separate strings
MAX_LINE = 128 * MAX_DIMENSIONS  # room for the most numbers, each with the most digits
SAMPLE = 200  # lines at each end that decide the layout; titles and the header must lie within the first ones
BLANK = ' \t,;"'  # all that an empty row of a spreadsheet holds
MINUS_SIGNS = "−–—‐‑"  # what word processors make of a hyphen

NUMBER = re.compile(rf"[-+{MINUS_SIGNS}]?[.,]?\d[-+−\d.,e_'’\s]*", re.IGNORECASE)
MISSING = re.compile(r"[-+]?(s?nan|inf|infinity)|#?n[/.]?[ad]\.?|#[a-z/0]+[!?]|null|none|missing|[-?.]|", re.IGNORECASE)
# Whatever was meant as a number, such as "$5" or "5 cm". It is reported, where text would be taken for a name.
QUANTITY = re.compile(r"[^\w#]*\d")
DECIMAL = re.compile(r"(?<![\d.,])\d+[.,]\d+(?![\d.,])")  # within any text, but no date or version such as 1.2.3

Cells = list[str]


class Layout(NamedTuple):
    """What the user says of a text file; None leaves it to the reader. `read_points` describes the fields."""

    header: bool | None = None
    skip_rows: int = 0
    skip_footer: int | None = None
    separator: str | None = None
    decimal: str | None = None


class Row(NamedTuple):
    line: int  # from 1
    cells: Cells


class Block(NamedTuple):
    line: int  # of its first line, from 1
    text: str  # whole lines, without the last line break


class Table:
    """The cells of a text file, as text.

    Attributes
    ----------
    separator : str
        A space stands for any white space.
    width : int
        The number of cells in a row.
    sample : list of Row
        The first and the last rows of data.
    above : Row or None
        The line directly above the data, unless that is blank, a comment, or skipped by the user.
    names : list of str or None
        One for each column, if there is a header.
    has_quotes : bool
    skipped : list of int
        The lines that hold something other than data. It is complete once all the rows are read.
    """

    def __init__(self, file: TextIO, layout: Layout) -> None:
        self.layout = layout
        self._blocks = list(_blocks(file))
        self.skipped: list[int] = []
        lines = self._sample_lines(layout.skip_rows)
        section = next((number for number, text in lines if text.strip(" \t:") == "NODE_COORD_SECTION"), 0)
        if section:  # TSPLIB: keywords, then numbered points
            lines = [(number, text) for number, text in lines if number > section and text.strip() != "EOF"]
        texts = [text for _, text in lines if not re.match(r"\s*#\s", text)]
        self.separator = layout.separator or _separator(texts, layout.decimal)
        self._trailing = all(text.rstrip(" ").endswith(self.separator) for text in texts if self.separator in text)
        rows = [Row(number, [cell.strip() for cell in next(self._split([text]))]) for number, text in lines]
        self._usual = _usual_pattern([row.cells for row in rows])
        self.width = len(self._usual)
        check_shape(1, self.width)
        body = [row for row in rows if self._is_row(row.cells)]
        body = body[: max(len(body) - (layout.skip_footer or 0), 0)]
        self.sample = body[self._first_data_row(body) :]
        self.has_quotes = any('"' in text for text in texts)
        self._find_header(rows)
        if section:
            self.names = ["id", *"xyz"[: self.width - 1]] if self.width <= 4 else None

    def blocks(self) -> Iterator[Block]:
        """The text from the first row of data to the last. It can be read once: each block is freed in turn."""
        first = self.sample[0].line
        last = self.sample[-1].line
        while self._blocks:
            block = self._blocks.pop(0)
            if first <= block.line and block.line + block.text.count("\n") <= last:
                yield block
                continue
            lines = list(enumerate(block.text.split("\n"), block.line))
            self.skipped += [number for number, text in lines if text.strip(BLANK) and not first <= number <= last]
            inside = [text for number, text in lines if first <= number <= last]
            if inside:
                yield Block(max(first, block.line), "\n".join(inside))

    def rows(self, block: Block) -> tuple[list[Cells], list[int]]:
        """The rows of data in a block, and the line of each."""
        rows = list(self._split(block.text.split("\n")))
        lines = list(range(block.line, block.line + len(rows)))
        if set(map(len, rows)) == {self.width} and "#" not in block.text and all(row[0].strip() for row in rows):
            return rows, lines
        kept = []
        for row in map(Row, lines, rows, strict=True):
            if not self._is_row(row.cells):
                self.skipped += [row.line] if any(map(str.strip, row.cells)) else []
            elif len(row.cells) == self.width:
                kept.append(row)
            else:
                counts = f"{len(row.cells)} values where other rows have {self.width}"
                raise InputError(f"line {row.line} has {counts}{self.advice(row.line)}")
        return [row.cells for row in kept], [row.line for row in kept]

    def advice(self, line: int) -> str:
        """How to skip a faulty line that lies at an end of the table, as the end of a message."""
        below = sum(row.line >= line for row in self.sample)
        if line == self.sample[0].line and not self.names:
            return f"; if that line is no point, give --header or --skip-rows {line}"
        return f"; if that line is no point, give --skip-footer {below}" if 1 <= below <= 3 else ""

    def _sample_lines(self, skip: int) -> list[tuple[int, str]]:
        """The first and the last lines that are not blank, with their numbers."""
        first = islice(_numbered(self._blocks, skip), SAMPLE)
        count = SAMPLE + (self.layout.skip_footer or 0)
        last = islice(_numbered(self._blocks, skip, backwards=True), count)
        return sorted({*first, *last})

    def _split(self, lines: Iterable[str]) -> Iterator[Cells]:
        if self.separator == " ":
            lines = map(" ".join, map(str.split, lines))
        elif self._trailing:
            lines = (line.rstrip(" ").removesuffix(self.separator) for line in lines)
        # Strict, or a quote that never closes would swallow the rows below it.
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)

    def _is_row(self, cells: Cells) -> bool:
        """Neither blank nor a comment. #N/A starts no comment, nor does #ff0000 in a column of names."""
        if not any(map(str.strip, cells)):
            return False
        first = cells[0].strip()
        if not first.startswith("#") or MISSING.fullmatch(first):
            return True
        return not self._usual[0] and _pattern(cells) == self._usual and bool(re.match(r"#[^\s#]", first))

    def _first_data_row(self, body: list[Row]) -> int:
        """Passes over titles and the header, but over no row that may be a damaged row of data."""
        start = next((i for i, row in enumerate(body) if _pattern(row.cells) == self._usual), len(body))
        while start and self._may_be_data(body[start - 1].cells, is_top=start == 1):
            start -= 1
        if start == len(body):
            raise InputError("no rows of data")
        return start

    def _may_be_data(self, cells: Cells, is_top: bool) -> bool:
        if len(DECIMAL.findall(" ".join(cells))) >= sum(self._usual) > 0:
            return True
        if len(cells) != self.width:
            is_wordy = any(re.search(r"[^\W\d_]{3}", cell) for cell in cells[0 if self._usual[0] else 1 :])
            return not is_wordy and any(map(QUANTITY.match, cells))
        values = [cell for cell, is_number in zip(cells, self._usual, strict=True) if is_number]
        if not any(values):  # a title in a spreadsheet, or a named point whose values are all missing
            return not is_top
        return any(map(NUMBER.fullmatch, values)) or all(map(is_quantity, values))

    def _find_header(self, rows: list[Row]) -> None:
        first = self.sample[0]
        earlier = (row for row in rows if row.line < first.line)
        above = max(earlier, key=lambda row: (self._is_row(row.cells), row.line), default=None)  # a comment may serve
        is_adjacent = above is not None and above.line == first.line - 1 and self._is_row(above.cells)
        self.above = above if is_adjacent else None
        self.names = None
        if self.layout.header is False:
            return
        if above:
            self.names = self._names(above.cells)
        if not (self.names and (is_adjacent or first.cells[0])) and _is_from_pandas(self.sample):
            self.names = self.sample.pop(0).cells
        elif self.layout.header and not (self.names and is_adjacent):
            self.above = self.sample.pop(0)
            self.names = self._names(self.above.cells)
        if not self.sample:
            raise InputError("no rows of data below the header")

    def _names(self, cells: Cells) -> Cells | None:
        if cells[0] == "#" and len(cells) > self.width:
            cells = cells[1:]
        if len(cells) == self.width and (any(cells[1:]) or self.width == 1):
            return [cells[0].lstrip("# ") or cells[0], *cells[1:]]
        # R writes no name above its row names.
        row_names = [row.cells[0] for row in self.sample]
        are_names = not self._usual[0] or all(map(str.isdecimal, row_names))
        if self.above and len(cells) == self.width - 1 and are_names and len(set(row_names)) == len(row_names):
            return ["", *cells]
        return None


def is_quantity(cell: str) -> bool:
    """Whether a cell was meant as a number, though it may be damaged or missing."""
    return bool(QUANTITY.match(cell) or MISSING.fullmatch(cell))


def _blocks(file: TextIO) -> Iterator[Block]:
    """Whole lines, a block at a time, so that endless or binary input is refused before anything is parsed."""
    line = 1
    while text := file.read(BLOCK):
        rest = file.readline(MAX_LINE)
        if "\0" in text:
            raise InputError("not UTF-8 text or a .npy file; save it as CSV in UTF-8")
        if len(rest) == MAX_LINE:
            raise InputError(f"a line is too long: the limit is {MAX_DIMENSIONS:,} dimensions")
        block = Block(line, (text + rest).removesuffix("\n"))
        line += block.text.count("\n") + 1
        if line > MAX_POINTS + SAMPLE:
            raise InputError(f"too many lines: the limit is {MAX_POINTS:,} points")
        yield block


def _numbered(blocks: list[Block], skip: int, backwards: bool = False) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, below the first `skip`."""
    step = -1 if backwards else 1
    for block in blocks[::step]:
        lines = list(enumerate(block.text.split("\n"), block.line))
        yield from ((number, text) for number, text in lines[::step] if number > skip and text.strip(BLANK))


def _separator(lines: list[str], decimal: str | None) -> str:
    """The last lines decide, as a title may hold anything. A comma can be a decimal mark, so it comes last."""
    lines = lines[len(lines) // 2 :]
    has_quotes = any('"' in line for line in lines)
    lines = [re.sub(r'"[^"]*"', "q", line).strip() for line in lines]
    for mark in ";\t|,":
        if 2 * sum(mark in line for line in lines) <= len(lines):
            continue
        if mark == "\t" and all(re.search(r",\t|\d +[-\d]", line) for line in lines):
            continue  # the tabs only pad another separator
        is_spaced = all(re.fullmatch(r"-?\d+(,\d+)?(\s+-?\d+(,\d+)?)+", line) for line in lines)
        return " " if mark == "," and (is_spaced or (decimal == "," and not has_quotes)) else mark
    only_names = len(lines) > 1 and not any(re.search(r"(^|\s)[-+−.]*\d", line) for line in lines)
    return "\t" if only_names else " "  # a name may hold spaces


def _pattern(cells: Cells) -> tuple[bool, ...]:
    """Which cells are numbers."""
    return tuple(bool(NUMBER.fullmatch(cell.strip())) for cell in cells)


def _usual_pattern(rows: list[Cells]) -> tuple[bool, ...]:
    """The commonest pattern, and the latest of equals. Rows with numbers count first, and comments last."""
    plain = [row for row in rows if not row[0].startswith("#")]
    named = [row for row in rows if re.match(r"#[^\s#]", row[0])]
    with_numbers = [[row for row in group if any(_pattern(row))] for group in (plain, named)]
    for group in (*with_numbers, plain, named):
        if group:
            return Counter(map(_pattern, reversed(group))).most_common(1)[0][0]
    raise InputError("no rows of data")


def _is_from_pandas(rows: list[Row]) -> bool:
    """pandas names the columns of an array 0, 1, 2..., above a column of row numbers or above floats with marks."""
    first, *rest = (row.cells for row in rows)
    has_index = first[0] == ""
    numbers = first[has_index:]
    if not rest or len(first) == 1 or numbers != [str(i) for i in range(len(numbers))]:
        return False
    if has_index:
        return all(row[0] and not re.fullmatch(r"[-+]?\d*[.,]\d+", row[0]) for row in rest)
    return all(re.search("[.,e]", cell) for row in rest for cell in row)
