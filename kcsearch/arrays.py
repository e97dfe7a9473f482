"""The kinds of array that pass between modules, and what NumPy lacks for exact ones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Labels = NDArray[np.integer[Any]]
Integers = NDArray[Any]  # exact coordinates: int64, or Python ints (dtype object) where int64 is too narrow


def integers(values: Any) -> Integers:
    """Integers as int64 if a difference of any two fits in it, else as Python ints."""
    try:
        narrow = np.asarray(values, dtype=np.int64)
        if max(int(narrow.max(initial=0)), -int(narrow.min(initial=0))) < 2**62:
            return narrow
    except OverflowError:
        pass
    return np.asarray(values, dtype=object)


def first_equal(X: Integers) -> Labels:
    """For each row, the first row that equals it."""
    seen: dict[tuple[int, ...], int] = {}
    return np.array([seen.setdefault(row, i) for i, row in enumerate(map(tuple, X.tolist()))])


def count_distinct(X: Integers) -> int:
    return len(set(map(tuple, X.tolist())))
