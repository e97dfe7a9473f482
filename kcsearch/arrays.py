"""The kinds of array that pass between modules, and what NumPy lacks for exact ones."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Labels = NDArray[np.integer[Any]]
Integers = NDArray[Any]  # exact coordinates: int64, or Python ints (dtype object) where int64 is too narrow
Whole = NDArray[Any]  # `Integers`, or float64 whose entries are whole numbers, which takes a sixth of the memory

NARROW_BITS = 62  # below 2⁶², the difference of any two integers fits in int64
FLOAT_BITS = 53  # float64 holds every integer up to 2⁵³, so sums that stay below it are exact in any order

# Exact sums of wide numbers are taken digit by digit, in floats, a block of rows at a time.
BLOCK_BITS = 13  # a block has at most 2¹³ entries, and so stays in the processor's cache
SQUARE_DIGIT_BITS = (FLOAT_BITS - BLOCK_BITS) // 2  # a block's sum of products of two digits is exact
SUM_DIGIT_BITS = 32  # a block's sum of digits is exact, and 2³⁰ digits add up within int64

FEW_ENTRIES = 500  # up to here a dictionary of the rows is quicker than sorting their hashes
HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)  # odd, so that multiplying by it loses nothing: 2⁶⁴ over the golden ratio


def integers(values: Any) -> Integers:
    """Whole numbers as int64 if the difference of any two fits in it, and otherwise as Python ints.

    Parameters
    ----------
    values
        An array or nested lists of integers, or a float array of whole numbers.

    Returns
    -------
    ndarray
        The same values, exactly.
    """
    if isinstance(values, np.ndarray) and values.dtype.kind == "f" and magnitude(values) >= 2**NARROW_BITS:
        return np.asarray(np.frompyfunc(int, 1, 1)(values))
    try:
        narrow = np.asarray(values, dtype=np.int64)
    except OverflowError:
        return np.asarray(values, dtype=object)
    return narrow if magnitude(narrow) < 2**NARROW_BITS else narrow.astype(object)


def magnitude(X: Whole) -> int:
    """The greatest absolute value, without a temporary copy of X.

    Parameters
    ----------
    X : ndarray

    Returns
    -------
    int
        0 for an empty array.
    """
    return max(int(X.max(initial=0)), -int(X.min(initial=0)))


def exact_sums(X: Whole, labels: Labels, k: int) -> Integers:
    """The sum of the rows in each cluster, with no large temporary array.

    Parameters
    ----------
    X : ndarray of shape (n, d)
    labels : ndarray of shape (n,)
        From 0 to k − 1.
    k : int

    Returns
    -------
    ndarray of shape (k, d)
        Python ints.
    """
    order = np.argsort(labels, kind="stable")
    count = _digit_count(X, SUM_DIGIT_BITS)
    sums = np.zeros((count, k, X.shape[1]), dtype=object if X.dtype == object else np.int64)
    for rows in _blocks(X):
        chosen = order[rows]
        clusters, starts = np.unique(labels[chosen], return_index=True)
        digits = _digits(X[chosen], SUM_DIGIT_BITS, count)
        sums[:, clusters] += np.add.reduceat(digits, starts, axis=1).astype(sums.dtype)
    return np.sum([sums[place].astype(object) << (place * SUM_DIGIT_BITS) for place in range(count)], axis=0)


def exact_square_sum(X: Whole) -> int:
    """The sum of the squares of all the entries, with no large temporary array.

    Parameters
    ----------
    X : ndarray of shape (n, d)

    Returns
    -------
    int
    """
    count = _digit_count(X, SQUARE_DIGIT_BITS)
    products = np.zeros((count, count), dtype=object)
    for rows in _blocks(X):
        digits = _digits(X[rows], SQUARE_DIGIT_BITS, count).reshape(count, -1)
        products += integers(digits @ digits.T).astype(object)
    return sum(int(total) << ((a + b) * SQUARE_DIGIT_BITS) for (a, b), total in np.ndenumerate(products))


def first_equal(X: Whole) -> Labels:
    """For each row, the first row that equals it.

    Parameters
    ----------
    X : ndarray of shape (n, d)

    Returns
    -------
    ndarray of shape (n,)
    """
    if X.dtype in (np.int64, np.float64) and X.size > FEW_ENTRIES:
        _, firsts, inverse = np.unique(_hashes(X), return_index=True, return_inverse=True)
        first = firsts[inverse]
        if all(np.array_equal(X[rows], X[first[rows]]) for rows in _blocks(X)):  # or two rows share a hash
            return first
    seen: dict[tuple[int, ...], int] = {}
    return np.array([seen.setdefault(row, i) for i, row in enumerate(map(tuple, X.tolist()))])


def count_distinct(X: Whole) -> int:
    """The number of different rows.

    Parameters
    ----------
    X : ndarray of shape (n, d)

    Returns
    -------
    int
    """
    return int((first_equal(X) == np.arange(len(X))).sum())


def _hashes(X: Whole) -> NDArray[np.uint64]:
    """A number for each row, which is the same for equal rows."""
    hashes = np.zeros(len(X), np.uint64)
    for column in X.T:
        bits = (column + 0).view(np.uint64)  # adding 0 turns −0.0 into 0.0
        hashes = (hashes ^ bits) * HASH_FACTOR
        hashes ^= hashes >> np.uint64(32)
        hashes *= HASH_FACTOR
    return hashes


def _blocks(X: Whole) -> Iterator[slice]:
    height = 2**BLOCK_BITS // X.shape[1]  # at least 2, by the limit on dimensions
    return (slice(start, start + height) for start in range(0, len(X), height))


def _digit_count(X: Whole, bits: int) -> int:
    """Python ints are exact as they are, so each is its own single digit."""
    return 1 if X.dtype == object else magnitude(X).bit_length() // bits + 1


def _digits(block: Whole, bits: int, count: int) -> NDArray[Any]:
    """Floats of size at most 2**bits, such that `block` is the sum of digits[place] · 2**(bits · place)."""
    if block.dtype == object:
        return block[None]
    digits = np.empty((count, *block.shape))
    for place in range(count - 1):
        # For floats every step is exact: it scales by a power of two, or keeps a part of one number's bits.
        higher = np.trunc(block * 2.0**-bits) if block.dtype.kind == "f" else block >> bits
        digits[place] = block - higher * 2**bits
        block = higher
    digits[-1] = block
    return digits
