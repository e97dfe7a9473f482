"""A case as CSV files, in the user's own units, row order and column names."""

import csv
import os
from collections.abc import Iterable, Iterator, Sequence
from decimal import Context, Decimal
from fractions import Fraction
from pathlib import Path

from kcsearch.arrays import Integers
from kcsearch.case import Case
from kcsearch.errors import InputError
from kcsearch.limits import MAX_DIGITS
from kcsearch.outputs import check_outputs, replacing
from kcsearch.spreadsheets import as_text_cell
from kcsearch.store.location import Location
from kcsearch.store.queries import get_case

FILE_NAMES = ("before.csv", "after.csv", "moved.csv")
# Every decimal that the reader takes is written exactly. Only a number such as 1/3 is rounded.
DIGITS = Context(prec=MAX_DIGITS)


def write_csv(case: Case | str, folder: str | os.PathLike[str], db: Location = None) -> list[Path]:
    """Write the points of a case, and those that move, as CSV files that `check` reads back exactly.

    Parameters
    ----------
    case : Case or str
        A case, or its id in `db`.
    folder : path
        It is made if need be, and gets before.csv, after.csv and moved.csv. The last has a line for each row that
        changes cluster: its number from 0, its two clusters, and its coordinates before and after.
    db : path or URL, optional
        The default is $KCSEARCH_DB, or else kcsearch.db.

    Returns
    -------
    list of Path
        The three files.

    Examples
    --------
    >>> import kcsearch
    >>> case = kcsearch.check([[0, 0], [-2, -1], [-1, 1], [2, 0]], [[0, 0], [-2, -1], [-1, -1], [2, 0]], k=2)
    >>> print(kcsearch.write_csv(case, "mine")[2].read_text(), end="")
    row,cluster_before,cluster_after,x0,x1,x0_after,x1_after
    0,0,1,0,0,0,0
    """
    case = get_case(case, db)
    paths = prepare_folder(folder)
    names = case.column_names or [f"x{axis}" for axis in range(case.d)]
    scale = case.scale or Fraction(1)
    rows = case.moved_rows
    places = zip(_decimals(case.before[rows], scale), _decimals(case.after[rows], scale), strict=True)
    moves = (
        [row, case.labels_before[row], case.matched_labels_after[row], *old, *new]
        for row, (old, new) in zip(rows, places, strict=True)
    )
    _write(paths[0], names, _decimals(case.before, scale))
    _write(paths[1], names, _decimals(case.after, scale))
    _write(paths[2], ["row", "cluster_before", "cluster_after", *names, *(f"{name}_after" for name in names)], moves)
    return paths


def prepare_folder(folder: str | os.PathLike[str], inputs: Iterable[object] = ()) -> list[Path]:
    """Make the folder, and return the paths of its three files, unless writing one would destroy data."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise InputError(f"cannot write into {folder}: it is a file, not a folder") from None
    paths = [Path(folder, name) for name in FILE_NAMES]
    check_outputs(*paths, inputs=inputs)
    *sides, moved = paths
    for path in sides:
        if path.exists() and not moved.exists():  # so it is not ours, and may hold columns that a case lacks
            raise InputError(f"will not write over {path}, which kcsearch did not write; choose another folder")
    return paths


def _decimals(X: Integers, scale: Fraction) -> Iterator[list[str]]:
    for row in X.tolist():
        values = (DIGITS.divide(Decimal(value * scale.numerator), scale.denominator) for value in row)
        yield [f"{value:f}" for value in values]


def _write(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(as_text_cell, header))
        writer.writerows(rows)
