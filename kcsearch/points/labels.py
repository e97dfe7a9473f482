"""Labels from a file, standard input or an array."""

import os
import re
import unicodedata
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kcsearch.arrays import Labels
from kcsearch.errors import InputError
from kcsearch.partitions import canonical
from kcsearch.points.columns import spans
from kcsearch.points.exact import Points
from kcsearch.points.sources import PointsLike, log, name_of, opened
from kcsearch.points.table import Cells, Layout, Table, is_quantity

MISSING = {"", "nan", "na", "n/a", "#n/a", "inf"}
LABEL_NAME = re.compile(r"label|class|cluster|species|target", re.IGNORECASE)
# A header above labels that are text too. R names a lone column x.
HEADER = re.compile(rf"|x|(.*[ _.])?({LABEL_NAME.pattern}|category|group|id)s?", re.IGNORECASE)


def read_labels(source: PointsLike, count: int | None = None) -> Labels:
    """Read a number or a name for each point.

    Parameters
    ----------
    source : path or array
        One column or one row, or a table with a column named like "label". "-" is standard input.
    count : int, optional
        How many labels there must be.

    Returns
    -------
    ndarray of shape (n,)
        Labels that are 0 to k − 1 stay, and any others are numbered as they appear.
    """
    with opened(source.integers if isinstance(source, Points) else source, Layout()) as content:
        is_text = isinstance(content, Table)
        values = _cells(content) if isinstance(content, Table) else np.atleast_1d(content.squeeze())
        if values.ndim != 1 or not values.size:
            raise InputError("labels must be one column or one row")
        if count not in (None, len(values)):
            raise InputError(f"{len(values):,} labels for {count:,} points")
        labels = _numbered(values, is_text)
    if isinstance(source, str | os.PathLike):
        skipped = sorted(content.skipped) if isinstance(content, Table) else []
        ending = f"; skipped line{'s' * (len(skipped) > 1)} {spans(skipped)[:60]}" if skipped else ""
        log.info("Read %s labels from %s%s", f"{len(labels):,}", name_of(source), ending)
    return labels


def _numbered(values: NDArray[Any], is_text: bool) -> Labels:
    distinct, inverse = np.unique(values.astype(str) if values.dtype == object else values, return_inverse=True)
    missing = MISSING & {str(value).lower() for value in distinct}
    if missing:
        raise InputError(f"a label is missing ({missing.pop()!r})")
    try:
        numbers = distinct.astype(float)
    except ValueError:
        if is_text:
            _refuse_look_alikes(distinct.tolist())
        return canonical(inverse)
    from_zero = np.array_equal(np.unique(numbers), np.arange(len(numbers)))
    return numbers.astype(np.int64)[inverse] if from_zero else canonical(numbers[inverse])


def _cells(table: Table) -> NDArray[Any]:
    rows = [row for block in table.blocks() for row in table.rows(block)[0]]
    if len(rows) == 1:
        return np.strings.strip(rows[0])
    names = table.names
    if names is None and (HEADER.fullmatch(rows[0][-1].strip()) or any(map(LABEL_NAME.fullmatch, rows[0]))):
        names = rows.pop(0)
        table.skipped.append(table.sample[0].line)
    named = [j for j, name in enumerate(names or ()) if LABEL_NAME.search(name)]
    if len(named) == 1:
        return np.strings.strip([row[named[0]] for row in rows])
    if table.width == 1 or (table.width == 2 and _has_index(rows)):
        return np.strings.strip([row[-1] for row in rows])
    if table.separator == " " and not is_quantity(rows[0][0]):
        return np.array([" ".join(row) for row in rows])
    raise InputError(f"labels must be one column, or a column named 'label', but there are {table.width}")


def _has_index(rows: list[Cells]) -> bool:
    return [row[0] for row in rows[:2]] in (["0", "1"], ["1", "2"])


def _refuse_look_alikes(names: list[str]) -> None:
    """Typed by hand, Setosa and setosa are one class; as codes, they would be two. Single letters are codes."""
    seen: dict[str, str] = {}
    for name in names:
        other = seen.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        if other != name and len(name) > 1:
            raise InputError(f"the labels {other!r} and {name!r} look alike: spell them the same, or more differently")
