"""Opening a file, standard input or an array."""

import csv
import io
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kcsearch.arrays import FLOAT_BITS
from kcsearch.errors import InputError
from kcsearch.points.exact import Points
from kcsearch.points.table import Layout, Table

PointsLike = str | os.PathLike[str] | Points | ArrayLike
log = logging.getLogger("kcsearch.points")  # says what was read


@contextmanager
def opened(source: Any, layout: Layout) -> Iterator[Table | NDArray[Any]]:
    """The table or the array in a source. Errors within the block are given the source's name."""
    if not isinstance(source, str | os.PathLike):
        yield as_array(source)
        return
    try:
        with ExitStack() as stack:
            file: Any = sys.stdin.buffer if source == "-" else stack.enter_context(Path(source).open("rb"))
            if not hasattr(file, "peek"):
                file = io.BufferedReader(io.BytesIO(file.read()))
            if file.peek(6).startswith(np.lib.format.MAGIC_PREFIX):
                yield _npy(source if source != "-" and Path(source).is_file() else io.BytesIO(file.read()))
            else:
                text = io.TextIOWrapper(file, encoding="utf-8-sig", errors="replace")
                stack.callback(text.detach)
                yield Table(text, layout)
    except csv.Error as error:
        raise InputError(f"{name_of(source)}: a quote is not closed, or a cell is too long ({error})") from None
    except (InputError, OSError) as error:
        raise InputError(f"{name_of(source)}: {getattr(error, 'strerror', None) or error}") from None


def name_of(source: Any) -> str:
    """A source as messages name it."""
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else os.fspath(source)
    return "a data frame" if hasattr(source, "columns") else "an array"


def as_array(source: Any) -> NDArray[Any]:
    """An array, nested lists or a data frame as an array, with no value rounded or unmasked."""
    if np.ma.is_masked(source):
        raise InputError("a value is masked")
    try:
        X = np.asarray(source)
    except ValueError:
        raise InputError("the rows differ in length") from None
    # NumPy turns a list that mixes huge integers with other numbers into floats.
    if X.dtype.kind == "f" and isinstance(source, list | tuple) and np.abs(X).max(initial=0) >= 2**FLOAT_BITS:
        return np.asarray(source, dtype=object)
    return X


def _npy(source: Any) -> NDArray[Any]:
    try:  # mapped, so that the shape is checked before the numbers are read
        return np.load(source, mmap_mode=None if isinstance(source, io.BytesIO) else "r", allow_pickle=False)
    except (ValueError, EOFError, OverflowError, MemoryError) as error:
        raise InputError(f"not a whole .npy array of numbers (pickled objects are never loaded): {error}") from None
