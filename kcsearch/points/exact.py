"""Numbers as integers times one scale, with nothing rounded."""

import decimal
import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import repeat

import numpy as np

from kcsearch.arrays import Floats, Integers, integers
from kcsearch.errors import InputError
from kcsearch.limits import MAX_DIGITS, MAX_EXPONENT

EXACT_POWERS = 22  # float64 holds the powers of ten up to this one
FLOAT_DIGITS = 15  # distinct decimals of this many digits are distinct as float64
WITHIN_LIMITS = decimal.Context(
    prec=MAX_DIGITS,
    Emin=-MAX_EXPONENT,
    Emax=MAX_EXPONENT,
    traps=[decimal.InvalidOperation, decimal.Inexact, decimal.Overflow, decimal.Subnormal],
)
AS_ZEROS = bytes.maketrans(b".123456789", b"0" * 10)
UNROUNDED = decimal.Context(prec=decimal.MAX_PREC)


@dataclass(frozen=True, eq=False)
class Points:
    """Exact coordinates: `integers` × `scale` is what the user gave."""

    integers: Integers  # (n, d)
    scale: Fraction

    def floats(self) -> Floats:
        """The nearest float64 to each coordinate."""
        top, bottom = self.scale.as_integer_ratio()
        if max(_largest(self.integers) * top, top, bottom) <= 2**53:
            return self.integers.astype(float) * top / bottom
        try:
            return (self.integers.astype(object) * top / bottom).astype(float)
        except OverflowError:
            raise InputError("a coordinate is too large for a float") from None


def common_scale(parts: Sequence[Points]) -> tuple[list[Integers], Fraction]:
    """The integers of each part on the coarsest scale that holds them all."""
    tops, bottoms = zip(*(part.scale.as_integer_ratio() for part in parts), strict=True)
    scale = Fraction(math.gcd(*tops), math.lcm(*bottoms))
    return [_times(part.integers, int(part.scale / scale)) for part in parts], scale


def from_floats(X: Floats) -> Points:
    """Finite floats as the short decimals that they print as, if all do; otherwise as their exact binary values."""
    return short_decimals(X) or _binary(X.astype(float, copy=False))


def is_short(text: str, separator: str = " ") -> bool:
    """Whether the text has only decimals without exponents, and so short that float64 tells them apart."""
    marks = text.encode(errors="replace").translate(AS_ZEROS)
    return not marks.translate(None, f"0+- \n{separator}".encode()) and b"0" * (FLOAT_DIGITS + 1) not in marks


def from_text(cells: Sequence[str]) -> Points:
    """Decimals as written. Raises ValueError or ArithmeticError if `fault` objects to any of them."""
    if is_short(" ".join(cells)) and (points := short_decimals(np.array(cells, dtype=float))):
        return points
    with decimal.localcontext(UNROUNDED):
        values = list(map(WITHIN_LIMITS.normalize, map(WITHIN_LIMITS.create_decimal, map(str.strip, cells))))
        places = -int(sum(values, decimal.Decimal()).as_tuple().exponent)  # an exact sum keeps the finest place
        whole = list(map(int, map(UNROUNDED.scaleb, values, repeat(decimal.Decimal(places)))))
    return Points(integers(whole), Fraction(1, 10**places))


def from_fractions(values: Sequence[Fraction]) -> Points:
    bottom = math.lcm(*(value.denominator for value in values))
    whole = integers([value.numerator * (bottom // value.denominator) for value in values])
    if max(bottom, _largest(whole)) > 10 ** (2 * MAX_EXPONENT + MAX_DIGITS):
        raise InputError(f"the numbers are past the limits of {MAX_DIGITS} digits and 1e±{MAX_EXPONENT}")
    return Points(whole, Fraction(1, bottom))


def fault(cell: str) -> str | None:
    """Why this text cannot be a coordinate, if it cannot."""
    shown = repr(cell if len(cell) < 30 else cell[:27] + "...")
    try:
        return None if WITHIN_LIMITS.create_decimal(cell.strip()).is_finite() else f"{shown} is not a finite number"
    except (decimal.Overflow, decimal.Subnormal):
        return f"{shown} has an exponent past the limit of ±{MAX_EXPONENT}"
    except decimal.Inexact:
        return f"{shown} has more than {MAX_DIGITS} digits"
    except decimal.InvalidOperation:
        return f"{shown} is not a number" if cell.strip() else "a value is missing"


def short_decimals(X: Floats) -> Points | None:
    """Dividing one exact float by another rounds as parsing the decimal does, so the test below is exact."""
    largest, bound = float(np.abs(X).max()), 10.0 ** np.finfo(X.dtype).precision
    for places in range(EXACT_POWERS + 1):
        power = np.float64(10**places)
        if largest * power >= bound:
            break
        for part in (X[:64], X):  # a few rows turn down most candidates
            whole = np.rint(part * power)
            if not np.array_equal((whole / power).astype(X.dtype, copy=False), part):
                break
        else:
            return Points(whole.astype(np.int64), Fraction(1, 10**places))
    return None


def _binary(X: Floats) -> Points:
    mantissas, exponents = np.frexp(X)
    whole = np.ldexp(mantissas, 53).astype(np.int64)
    lowest_bits = exponents - 53 + np.bitwise_count((whole & -whole) - 1)
    places = -int(lowest_bits.min(where=whole != 0, initial=0))
    if exponents.max(where=whole != 0, initial=-places) + places <= 62:
        return Points(np.ldexp(X, places).astype(np.int64), Fraction(1, 2**places))
    shifts = exponents - 53 + places
    return Points((whole >> np.maximum(-shifts, 0)).astype(object) << np.maximum(shifts, 0), Fraction(1, 2**places))


def _largest(X: Integers) -> int:
    return max(int(X.max()), -int(X.min()))


def _times(X: Integers, factor: int) -> Integers:
    if factor == 1:
        return X
    return X * factor if max(_largest(X), 1) * factor < 2**62 else integers(X.astype(object) * factor)
