"""Numbers as integers times one scale, with nothing rounded."""

import decimal
import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import repeat

import numpy as np

from kcsearch.arrays import FLOAT_BITS, NARROW_BITS, Floats, Integers, Whole, integers, magnitude
from kcsearch.errors import InputError
from kcsearch.limits import MAX_DIGITS, MAX_EXPONENT

EXACT_POWERS = 22  # 5²² < 2⁵³ < 5²³, so float64 holds the powers of ten up to this one
FLOAT_DIGITS = 15  # 10¹⁵ < 2⁵², so distinct decimals of this many digits are distinct as float64
WIDE_FLOAT_BITS = 500  # whole numbers stay floats up to here, where sums of their squares are still finite
BLOCK = 2**14  # numbers converted at once, so that no temporary array is large
WITHIN_LIMITS = decimal.Context(
    prec=MAX_DIGITS,
    Emin=-MAX_EXPONENT,
    Emax=MAX_EXPONENT,
    traps=[decimal.InvalidOperation, decimal.Inexact, decimal.Overflow, decimal.Subnormal],
)
UNROUNDED = decimal.Context(prec=decimal.MAX_PREC)
AS_ZEROS = bytes.maketrans(b".123456789", b"0" * 10)


@dataclass(frozen=True, eq=False)
class Points:
    """Exact coordinates: `integers` × `scale` is what the user gave.

    Attributes
    ----------
    whole : ndarray of shape (n, d)
        The values of `integers` in the most compact form, which is float64 for floats that are too wide for int64.
    scale : Fraction
    names : tuple of str, optional
        The names of the columns, if the source had any.
    """

    whole: Whole
    scale: Fraction
    names: tuple[str, ...] | None = None

    @cached_property
    def integers(self) -> Integers:
        """The coordinates over `scale`, of shape (n, d): int64, or Python ints where that is too narrow."""
        return integers(self.whole) if self.whole.dtype.kind == "f" else self.whole

    def multiples_of(self, scale: Fraction) -> Integers:
        """The coordinates over a finer scale.

        Parameters
        ----------
        scale : Fraction
            It must divide the points' own, as that of `common_scale` does.

        Returns
        -------
        ndarray of shape (n, d)
        """
        return _times(self.integers, int(self.scale / scale))

    def floats(self) -> Floats:
        """The nearest float64 to each coordinate.

        Returns
        -------
        ndarray of shape (n, d)
        """
        top, bottom = self.scale.as_integer_ratio()
        if max(magnitude(self.whole) * top, top, bottom) <= 2**FLOAT_BITS:  # only the division rounds
            return self.whole.astype(float) * top / bottom
        try:
            return (self.integers.astype(object) * top / bottom).astype(float)
        except OverflowError:
            raise InputError("a coordinate is too large for a float") from None


def common_scale(parts: Sequence[Points]) -> Fraction:
    """The coarsest scale that holds all of several point sets.

    Parameters
    ----------
    parts : sequence of Points

    Returns
    -------
    Fraction
    """
    top = math.gcd(*(part.scale.numerator for part in parts))
    bottom = math.lcm(*(part.scale.denominator for part in parts))
    return Fraction(top, bottom)


def from_floats(X: Floats) -> Points:
    """Finite floats as the short decimals that they print as, if all do; otherwise as their exact binary values."""
    return short_decimals(X) or _binary(X.astype(float, copy=False))


def is_short(text: str, separator: str = " ") -> bool:
    """Whether the text has only decimals without exponents, and so short that float64 tells them apart."""
    marks = text.encode(errors="replace").translate(AS_ZEROS)
    has_other_characters = bool(marks.translate(None, f"0+- \n{separator}".encode()))
    return not has_other_characters and b"0" * (FLOAT_DIGITS + 1) not in marks


def from_text(cells: Sequence[str]) -> Points:
    """Decimals as written. Raises ValueError or ArithmeticError if `fault` objects to any of them."""
    points = short_decimals(np.array(cells, dtype=float)) if is_short(" ".join(cells)) else None
    if points:
        return points
    with decimal.localcontext(UNROUNDED):
        written = map(WITHIN_LIMITS.create_decimal, map(str.strip, cells))
        values = list(map(WITHIN_LIMITS.normalize, written))
        places = -int(sum(values, decimal.Decimal()).as_tuple().exponent)  # an exact sum keeps the finest place
        whole = list(map(int, map(UNROUNDED.scaleb, values, repeat(decimal.Decimal(places)))))
    return Points(integers(whole), Fraction(1, 10**places))


def from_fractions(values: Sequence[Fraction]) -> Points:
    """Fractions over their least common denominator."""
    bottom = math.lcm(*(value.denominator for value in values))
    whole = integers([value.numerator * (bottom // value.denominator) for value in values])
    if max(bottom, magnitude(whole)) > 10 ** (2 * MAX_EXPONENT + MAX_DIGITS):
        raise InputError(f"the numbers are past the limits of {MAX_DIGITS} digits and 1e±{MAX_EXPONENT}")
    return Points(whole, Fraction(1, bottom))


def fault(cell: str) -> str | None:
    """Why this text cannot be a coordinate, if it cannot."""
    shown = repr(cell if len(cell) < 30 else cell[:27] + "...")
    try:
        return None if WITHIN_LIMITS.create_decimal(cell.strip()).is_finite() else f"{shown} is not a finite number"
    except decimal.Overflow, decimal.Subnormal:
        return f"{shown} has an exponent past the limit of ±{MAX_EXPONENT}"
    except decimal.Inexact:
        return f"{shown} has more than {MAX_DIGITS} digits"
    except decimal.InvalidOperation:
        return f"{shown} is not a number" if cell.strip() else "a value is missing"


def short_decimals(X: Floats) -> Points | None:
    """The decimals with the fewest places that round to X, if they are short enough to be the only such ones.

    Dividing one exact float by another rounds as parsing the decimal does, so the test is exact.
    """
    largest = max(float(X.max()), -float(X.min()))
    bound = 10.0 ** np.finfo(X.dtype).precision
    values = X.ravel()
    whole = np.empty(X.size, dtype=np.int64)
    for places in range(EXACT_POWERS + 1):
        power = np.float64(10**places)
        if largest * float(power) >= bound:
            break
        for start in range(0, X.size, BLOCK):
            block = values[start : start + BLOCK]
            rounded = np.rint(block * power)
            if not np.array_equal((rounded / power).astype(X.dtype, copy=False), block):
                break
            whole[start : start + BLOCK] = rounded
        else:
            return Points(whole.reshape(X.shape), Fraction(1, 10**places))
    return None


def _binary(X: Floats) -> Points:
    """Floats times the least power of two that makes them all whole, which changes only their exponents."""
    values = X.ravel()
    places = max(_binary_places(values[start : start + BLOCK]) for start in range(0, X.size, BLOCK))
    bits = math.frexp(max(X.max(), -X.min()))[1] + places
    scale = Fraction(1, 2**places)
    if bits <= NARROW_BITS:
        return Points(np.ldexp(X, places, out=np.empty(X.shape, np.int64), casting="unsafe"), scale)
    if bits <= WIDE_FLOAT_BITS:
        return Points(np.ldexp(X, places, order="C"), scale)
    return Points(np.frompyfunc(lambda value: int(Fraction(value) / scale), 1, 1)(X), scale)


def _binary_places(values: Floats) -> int:
    """The most binary places that any of the values has."""
    fractions, exponents = np.frexp(values)
    mantissas = (fractions * 2.0**FLOAT_BITS).astype(np.int64)
    trailing_zeros = np.bitwise_count((mantissas & -mantissas) - 1)
    return int((FLOAT_BITS - exponents - trailing_zeros).max(where=mantissas != 0, initial=0))


def _times(X: Integers, factor: int) -> Integers:
    if factor == 1:
        return X
    return X * factor if max(magnitude(X), 1) * factor < 2**NARROW_BITS else integers(X.astype(object) * factor)
