"""Points and labels from a file, standard input or an array."""

import csv
import io
import os
import re
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from numbers import Rational
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kcsearch.arrays import Labels, integers
from kcsearch.errors import InputError
from kcsearch.limits import check_shape
from kcsearch.partitions import canonical
from kcsearch.points import exact
from kcsearch.points.columns import NOT_A_COORDINATE, Columns, chosen, coordinates, refuse_doubtful, title
from kcsearch.points.exact import Points
from kcsearch.points.table import NUMBER_LIKE, Row, Table

PointsLike = str | os.PathLike[str] | Points | ArrayLike
MISSING = {"", "nan", "na", "n/a", "#n/a", "inf"}
SWAP_MARKS = str.maketrans(",.", ".,")


def read_points(source: PointsLike, columns: Columns = None, *, square: bool = False) -> Points:
    """The exact points in a text or .npy file, on standard input ("-"), or in an array, a row for each point.

    `square` reads a matrix: all columns count, but for a first one of row names, which makes the table one too wide.
    """
    if isinstance(source, Points):
        return source
    with _opened(source) as content:
        if isinstance(content, Table) and square and columns is None:
            columns = f"{1 + (content.width == content.height + 1)}-{content.width}"
        if isinstance(content, Table):
            return _from_table(content, columns)
        return _from_array(content, [str(name) for name in getattr(source, "columns", ())] or None, columns)


def read_labels(source: PointsLike, count: int | None = None) -> Labels:
    """A number or name for each point. Labels that are 0 to k − 1 stay; others are numbered as they appear."""
    with _opened(source.integers if isinstance(source, Points) else source) as content:
        values = _label_cells(content) if isinstance(content, Table) else np.atleast_1d(content.squeeze())
        if values.ndim != 1 or not values.size:
            raise InputError("labels must be one column or one row")
        if count not in (None, len(values)):
            raise InputError(f"{len(values):,} labels for {count:,} points")
        distinct, inverse = np.unique(values.astype(str) if values.dtype == object else values, return_inverse=True)
        if missing := MISSING & {str(value).lower() for value in distinct}:
            raise InputError(f"a label is missing ({missing.pop()!r})")
        try:
            numbers = distinct.astype(float)
        except ValueError:
            _refuse_look_alikes(distinct.tolist() if isinstance(content, Table) else [])
            return canonical(inverse)
        from_zero = np.array_equal(np.unique(numbers), np.arange(len(numbers)))
        return numbers.astype(np.int64)[inverse] if from_zero else canonical(numbers[inverse])


@contextmanager
def _opened(source: Any) -> Iterator[Table | NDArray[Any]]:
    """The table or the array in a source. Errors within the block are given the source's name."""
    if not isinstance(source, str | os.PathLike):
        yield _array(source)
        return
    name = "standard input" if source == "-" else source
    try:
        with ExitStack() as stack:
            file: Any = sys.stdin.buffer if source == "-" else stack.enter_context(Path(source).open("rb"))
            file = file if hasattr(file, "peek") else io.BufferedReader(io.BytesIO(file.read()))
            if file.peek(6).startswith(np.lib.format.MAGIC_PREFIX):
                yield _npy(source if source != "-" and Path(source).is_file() else io.BytesIO(file.read()))
            else:
                text = io.TextIOWrapper(file, encoding="utf-8-sig", errors="replace")
                stack.callback(text.detach)
                yield Table(text)
    except csv.Error as error:
        raise InputError(f"{name}: a quote is not closed, or a cell is too long ({error})") from None
    except (InputError, OSError) as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', None) or error}") from None


def _npy(source: Any) -> NDArray[Any]:
    try:  # mapped, so that the shape is checked before the numbers are read
        return np.load(source, mmap_mode=None if isinstance(source, io.BytesIO) else "r", allow_pickle=False)
    except (ValueError, EOFError, OverflowError, MemoryError) as error:
        raise InputError(f"not a whole .npy array of numbers (pickled objects are never loaded): {error}") from None


def _array(source: Any) -> NDArray[Any]:
    if np.ma.is_masked(source):
        raise InputError("a value is masked")
    try:
        X = np.asarray(source)
    except ValueError:
        raise InputError("the rows differ in length") from None
    # NumPy turns a list that mixes huge integers with other numbers into floats.
    rounded = X.dtype.kind == "f" and isinstance(source, list | tuple) and np.abs(X).max(initial=0) >= 2**53
    return np.asarray(source, dtype=object) if rounded else X


def _from_array(X: NDArray[Any], names: list[str] | None, columns: Columns) -> Points:
    if X.ndim not in (1, 2) or X.dtype.kind not in "biufOU" or (X.dtype.kind == "f" and X.itemsize > 8):
        raise InputError(f"points must be n rows of d real numbers, not {X.dtype} of shape {X.shape}")
    X = np.asarray(X[:, None] if X.ndim == 1 else X)
    check_shape(*X.shape)
    if columns is not None:
        X = X[:, chosen(columns, names, X.shape[1])]
    elif names:
        X = X[:, coordinates(names, [not isinstance(value, str) for value in X[0]])]
    X = np.array(X, order="C")  # a copy: the caller may change theirs, and a mapped file may go
    if X.dtype.kind in "biu":
        return Points(integers(X.astype(object) if X.dtype == np.uint64 else X), Fraction(1))
    if X.dtype.kind == "f" and np.isfinite(X).all():
        return exact.from_floats(X)
    if X.dtype.kind == "f":
        row, column = np.argwhere(~np.isfinite(X))[0]
        raise InputError(f"row {row + 1}, column {column + 1}: {X[row, column]} is not a finite number")
    if all(isinstance(value, Rational) for value in X.flat):
        flat = exact.from_fractions([Fraction(int(value.numerator), int(value.denominator)) for value in X.flat])
        return Points(flat.integers.reshape(X.shape), flat.scale)
    return _parse(list(map(str, X.flat)), "row", range(1, len(X) + 1), [title(j, None) for j in range(X.shape[1])])


def _from_table(table: Table, columns: Columns) -> Points:
    sample = [row for row in table.sample if len(row) == table.width]
    if columns is None:
        # Digits in front, as in "5 cm", make a column of numbers that is reported, not of text that is left out.
        numeric = [any(map(_is_quantity, cells)) for cells in zip(*sample, strict=True)]
        _refuse_lone_decimal_commas(table)
        kept = coordinates(table.names, numeric)
    else:
        kept = chosen(columns, table.names, table.width)
    numbers = table.short_numbers()
    points = None if numbers is None else exact.short_decimals(numbers.take(kept, axis=1))
    points = points or _parse_batches(table, kept, sample)
    check_shape(*points.integers.shape)
    if columns is None:
        refuse_doubtful(points, kept, table.names)
    return points


def _parse_batches(table: Table, kept: list[int], sample: list[Row]) -> Points:
    commas = _has_decimal_commas([row[j] for row in sample for j in kept], table.separator)
    titles, parts = [title(j, table.names) for j in kept], []
    for rows, lines in table.batches():
        parts.append(_parse([row[j] for row in rows for j in kept], "line", lines, titles, commas))
    blocks, scale = exact.common_scale(parts)
    return Points(np.concatenate(blocks), scale)


def _is_quantity(cell: str) -> bool:
    return bool(cell and NUMBER_LIKE.fullmatch(cell) and cell.lower() not in ("none", "-", "?")) or bool(
        re.match(r"[-+−(\[$€£'=\s]*\.?\d", cell)
    )


def _parse(cells: list[str], unit: str, lines: Sequence[int], titles: list[str], commas: bool = False) -> Points:
    """Cells in row order. An error names the first bad one."""
    text = "\0".join(cells).replace("−", "-")
    plain = (text.translate(SWAP_MARKS) if commas else text).split("\0")
    try:
        flat = exact.from_text(plain)
    except (ValueError, ArithmeticError):
        at, fault = next((at, fault) for at, fault in enumerate(map(exact.fault, plain)) if fault)
        if commas:
            fault = f"{fault.translate(SWAP_MARKS)} (the file is read with decimal commas)"
        raise InputError(f"{unit} {lines[at // len(titles)]}, {titles[at % len(titles)]}: {fault}") from None
    return Points(flat.integers.reshape(-1, len(titles)), flat.scale)


def _has_decimal_commas(cells: list[str], separator: str) -> bool:
    marked = [cell for cell in cells if "," in cell]
    if any("." in cell for cell in cells) and not marked:
        return False
    if marked and separator != ";" and all(re.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", c) for c in marked):
        raise InputError(f"{marked[0]!r} may have a thousands separator; write it without, or with a decimal point")
    return bool(marked) or separator == ";"


def _refuse_lone_decimal_commas(table: Table) -> None:
    """One column of numbers such as 1,05 splits into two columns of integers."""
    if table.separator == "," and all(re.fullmatch(r"-?\d+(,\d+)?", ",".join(row)) for row in table.sample):
        one_name = table.width == 2 and len(table.above) == 1 and re.fullmatch(r"\w+", table.above[0])
        if one_name or any(re.match(r"0\d", cell) for row in table.sample for cell in row[1:]):
            raise InputError("this may be one column with decimal commas: write decimal points, or give --columns 1,2")


def _label_cells(table: Table) -> NDArray[Any]:
    rows = [row for batch, _ in table.batches() for row in batch]
    if len(rows) == 1:
        return np.strings.strip(rows[0])
    names = table.names
    if names is None and re.fullmatch(f"|x|{NOT_A_COORDINATE.pattern}", rows[0][-1].strip(), re.IGNORECASE):
        names, rows = rows[0], rows[1:]  # a header above labels that are text too
    named = [j for j, name in enumerate(names or ()) if re.search("label|class|cluster|species|target", name.lower())]
    if len(named) != 1 and table.width > 1 + (rows[0][0] in ("0", "1") and rows[1][0] == str(int(rows[0][0]) + 1)):
        if table.separator == " " and not _is_quantity(rows[0][0]):
            return np.array([" ".join(row) for row in rows])
        raise InputError(f"labels must be one column, or a column named 'label', but there are {table.width}")
    return np.strings.strip(list(map(itemgetter(named[0] if len(named) == 1 else -1), rows)))


def _refuse_look_alikes(names: list[str]) -> None:
    """Typed by hand, Setosa and setosa are one class; as codes, they would be two. Single letters are codes."""
    seen: dict[str, str] = {}
    for name in names:
        other = seen.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        if other != name and len(name) > 1:
            raise InputError(f"the labels {other!r} and {name!r} look alike: spell them the same, or more differently")
