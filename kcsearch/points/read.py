"""Points from a file, standard input or an array."""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from numbers import Number, Rational
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kcsearch.arrays import integers
from kcsearch.errors import InputError
from kcsearch.limits import check_shape
from kcsearch.points import doubts, exact
from kcsearch.points.columns import Columns, chosen, coordinates, spans, title
from kcsearch.points.exact import Points
from kcsearch.points.sources import PointsLike, as_array, log, name_of, opened
from kcsearch.points.table import MINUS_SIGNS, NUMBER, SAMPLE, Block, Layout, Table, is_quantity

READING_KEYS = ("columns", *Layout._fields)  # the keywords of `read_points` that are also flags
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
MOST_LISTED = 60  # characters of one list in the line that says what was read


def read_points(
    source: PointsLike,
    columns: Columns = None,
    *,
    header: bool | None = None,
    skip_rows: int = 0,
    skip_footer: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    square: bool = False,
) -> Points:
    """Read points exactly, a row for each. Every function that takes points also takes the result.

    What was read is logged in one line, to the logger "kcsearch.points".

    Parameters
    ----------
    source : path, array, data frame or Points
        A text or .npy file, or "-" for standard input.
    columns : str or sequence, optional
        The coordinates: names, numbers from 1, ranges such as "2-5", or "all". By default they are the columns of
        numbers that are not named as an index or a label.
    header : bool, optional
        Whether the table's first row names the columns. By default it does if it is text.
    skip_rows : int, default 0
        The number of lines to skip at the top of the file.
    skip_footer : int, optional
        The number of rows to skip at the end. 0 says that the last row is a point, even if it looks like a total.
    separator : str, optional
        The character between values, or "tab" or "space". By default it is detected.
    decimal : {".", ","}, optional
        The decimal mark. The other of the two may then separate thousands. By default it is detected.
    square : bool, default False
        Read a matrix, of which every column counts but a first one of row names.

    Returns
    -------
    Points
        `integers` × `scale` is what the source holds.

    Raises
    ------
    InputError
        If a value is no finite number, or if the source could be read in two ways. The message names the flag that
        settles it, and the keyword here has the same name.

    Examples
    --------
    >>> import pathlib, kcsearch
    >>> _ = pathlib.Path("gdp.csv").write_text("country;2019;2020\\nA;5,1;3,5\\nB;4,9;3\\n")
    >>> points = kcsearch.read_points("gdp.csv", header=True)
    >>> points.integers.tolist(), points.scale, points.names
    ([[51, 35], [49, 30]], Fraction(1, 10), ('2019', '2020'))
    """
    if isinstance(source, Points):
        return source
    layout = _checked(Layout(header, skip_rows or 0, skip_footer, separator, decimal))
    with opened(source, layout) as content:
        if isinstance(content, Table):
            names = content.names
            width = content.width
            skipped = content.skipped
            points, kept = _from_table(content, columns, square)
        else:
            if layout.skip_rows or layout.skip_footer or layout.header:
                raise InputError("an array has no header or lines to skip; those options are for text files")
            names = _frame_names(source)
            X, kept = _array_columns(content, names, "all" if square and not names else columns)
            width = content.size // len(X)
            skipped = []
            points = _from_array(X)
    _announce(source, len(points.whole), kept, width, names, skipped)
    return replace(points, names=tuple(names[j] for j in kept) if names else None)


def coordinate_array(source: Any) -> NDArray[Any]:
    """The columns of an array or a data frame that `read_points` would read, with their values as they are.

    Parameters
    ----------
    source : array or data frame

    Returns
    -------
    ndarray
        Without a frame's text, index and label columns. It may be a view of `source`, and of dtype object.

    Raises
    ------
    InputError
        If a value is masked, the rows differ in length, or a column is doubtful.
    """
    X = as_array(source)
    names = _frame_names(source)
    if not names:
        return X
    X, kept = _array_columns(X, names, None)
    _announce(source, len(X), kept, len(names), names, [])
    return X


def _checked(layout: Layout) -> Layout:
    for name in ("skip_rows", "skip_footer"):
        count = getattr(layout, name)
        if count is not None and not (isinstance(count, int) and 0 <= count < 2**31):
            raise InputError(f"{name} must be a number of lines, not {count!r}")
    if layout.header not in (None, True, False):
        raise InputError(f"header must be true or false, not {layout.header!r}")
    if layout.decimal not in (None, ".", ","):
        raise InputError(f"the decimal mark must be . or , and not {layout.decimal!r}")
    if layout.separator is None:
        return layout
    separator = SEPARATOR_NAMES.get(str(layout.separator), str(layout.separator))
    if not re.fullmatch(r'[^\w".+\r\n-]', separator):
        raise InputError(f"the separator must be tab, space or one character such as ; and not {separator!r}")
    return layout._replace(separator=separator)


def _announce(source: Any, n: int, kept: list[int], width: int, names: list[str] | None, skipped: list[int]) -> None:
    def listed(text: str) -> str:
        return text if len(text) <= MOST_LISTED else text[:MOST_LISTED] + "..."

    def described(positions: list[int]) -> str:
        titles = ", ".join(repr(names[j]) for j in positions if names[j]) if names else ""
        numbers = f"column{'s' * (len(positions) > 1)} {listed(spans(j + 1 for j in positions))}"
        return f"{numbers} ({listed(titles)})" if titles else numbers

    shape = f"{n:,} point{'s' * (n > 1)} in {len(kept):,} dimension{'s' * (len(kept) > 1)}"
    line = f"Read {shape} from {name_of(source)}: {described(kept)}"
    left_out = sorted(set(range(width)) - set(kept))
    if left_out:
        line += f"; left out {described(left_out)}"
    line += f"; skipped line{'s' * (len(skipped) > 1)} {listed(spans(sorted(skipped)))}" if skipped else ""
    log.log(logging.WARNING if left_out else logging.INFO, "%s", line)


def _frame_names(source: Any) -> list[str] | None:
    return [str(name) for name in getattr(source, "columns", ())] or None


def _array_columns(X: NDArray[Any], names: list[str] | None, columns: Columns) -> tuple[NDArray[Any], list[int]]:
    if X.ndim not in (1, 2) or X.dtype.kind not in "biufOU" or (X.dtype.kind == "f" and X.itemsize > 8):
        raise InputError(f"points must be n rows of d real numbers, not {X.dtype} of shape {X.shape}")
    X = np.asarray(X[:, None] if X.ndim == 1 else X)
    check_shape(*X.shape)
    every = list(range(X.shape[1]))
    kept = every
    if columns is not None:
        kept = chosen(columns, names, X.shape[1])
    elif names:
        kept = coordinates(names, {j: X[:SAMPLE, j] for j in every if _holds_numbers(X[:SAMPLE, j])})
    return X if kept == every else X[:, kept], kept


def _holds_numbers(values: NDArray[Any]) -> bool:
    """A frame marks missing text by NaN, which is no sign of numbers unless the column has no text."""
    texts = [value for value in values if isinstance(value, str)]
    if texts:
        return any(value == value for value in values if isinstance(value, Number))
    return True


def _from_array(X: NDArray[Any]) -> Points:
    if X.dtype.kind in "biu":  # a copy: the caller may change theirs, and a mapped file may go
        return Points(integers(X.astype(object if X.dtype == np.uint64 else np.int64, order="C")), Fraction(1))
    if X.dtype.kind == "f" and np.isfinite(X).all():
        return exact.from_floats(np.ascontiguousarray(X))
    if X.dtype.kind == "f":
        row, column = np.argwhere(~np.isfinite(X))[0]
        raise InputError(f"row {row + 1}, column {column + 1}: {X[row, column]} is not a finite number")
    if all(isinstance(value, Rational) for value in X.flat):
        flat = exact.from_fractions([Fraction(int(value.numerator), int(value.denominator)) for value in X.flat])
        return Points(flat.whole.reshape(X.shape), flat.scale)
    try:
        return _parse(list(map(str, X.flat)), X.shape[1])
    except _BadCell as bad:
        raise InputError(f"row {bad.row + 1}, column {bad.column + 1}: {bad.cause}") from None


def _from_table(table: Table, columns: Columns, square: bool) -> tuple[Points, list[int]]:
    if not square:
        doubts.check_commas(table)
    sample = zip(*(row.cells for row in table.sample if len(row.cells) == table.width), strict=True)
    numeric = {j: cells for j, cells in enumerate(sample) if _is_numeric(cells)}
    if columns is not None:
        kept = chosen(columns, table.names, table.width)
    elif square:
        kept = list(range(0 if 0 in numeric else 1, table.width))
    else:
        doubts.check_row_names(table)
        kept = coordinates(table.names, numeric)
    mark = table.layout.decimal or doubts.decimal_mark(table, kept)
    blocks = (_from_block(table, block, kept, mark) for block in table.blocks())
    parts = [part for part in blocks if part]
    scale = exact.common_scale(parts)
    names = tuple(table.names[j] for j in kept) if table.names else None
    points = Points(np.concatenate([part.multiples_of(scale) for part in parts]), scale, names)
    check_shape(*points.whole.shape)
    if square:
        has_row_names = columns is None and len(kept) == len(points.whole) + 1
        return Points(points.whole[:, has_row_names:], scale), kept[has_row_names:]
    doubts.check_rows(table, kept, points)
    if columns is None:
        doubts.check_columns(table, kept, points)
    return points, kept


def _is_numeric(cells: Sequence[str]) -> bool:
    """One number makes a column of numbers, so that the rest is reported, not left out. A name like 3M does not."""
    filled = [cell for cell in cells if cell]
    return any(map(NUMBER.fullmatch, filled)) or 2 * sum(map(is_quantity, filled)) > len(filled)


def _from_block(table: Table, block: Block, kept: list[int], mark: str) -> Points | None:
    if mark == "." and block.text.strip() and exact.is_short(block.text, table.separator):
        with suppress(ValueError):  # whatever is wrong, the slower way below names it
            numbers = np.loadtxt(block.text.split("\n"), delimiter=table.separator.strip(" ") or None, ndmin=2)
            points = exact.short_decimals(numbers[:, kept]) if numbers.shape[1] == table.width else None
            if points:
                return points
    rows, lines = table.rows(block)
    cells = [row[j] for row in rows for j in kept]
    try:
        return _parse(cells, len(kept), mark, table.layout.decimal is not None) if cells else None
    except _BadCell as bad:
        line = lines[bad.row]
        place = f"line {line}, {title(kept[bad.column], table.names)}"
        choice = "; --columns chooses the coordinates" if len(kept) > 1 else ""
        raise InputError(f"{place}: {bad.cause}{table.advice(line)}{choice}") from None


class _BadCell(Exception):
    def __init__(self, row: int, column: int, cause: str) -> None:
        self.row = row
        self.column = column
        self.cause = cause


def _parse(cells: list[str], width: int, mark: str = ".", has_thousands: bool = False) -> Points:
    """Cells in row order, with `mark` as their decimal mark."""
    text = re.sub(f"[{MINUS_SIGNS}]", "-", "\0".join(cells))
    swap = str.maketrans(",.", ".,") if mark == "," else {}
    text = text.translate(swap) if swap else text
    if has_thousands:
        text = re.sub(r"(?<![\d.,])[1-9]\d{0,2}(,\d{3})+(?![\d,])", lambda found: found[0].replace(",", ""), text)
    plain = text.split("\0")
    try:
        flat = exact.from_text(plain)
    except ValueError, ArithmeticError:
        at, cause = next((at, cause) for at, cause in enumerate(map(exact.fault, plain)) if cause)
        if "," in plain[at]:
            cause = f"{cells[at][:30]!r} is not a number with the decimal mark {mark!r} (--decimal sets it)"
        raise _BadCell(*divmod(at, width), cause) from None
    return Points(flat.whole.reshape(-1, width), flat.scale)
