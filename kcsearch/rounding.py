"""From exact numbers to floats and to text."""

from decimal import Decimal
from fractions import Fraction
from math import isqrt

from kcsearch.arrays import FLOAT_BITS, Floats, Integers, magnitude

EPS = 2.0**-52  # twice the relative error of one float operation
TINY = 2.0**-900  # above anything that underflow can lose
EXACT_IN_FLOATS = 2**FLOAT_BITS  # float64 holds every integer up to this one
ROOT_BITS = 128  # so far beyond a float's 53 that rounding such a root gives the float nearest to the true one

# Values may be 2⁴⁰⁰ times their scale, so under a scale of this many bits both are well below the largest float, 2¹⁰²⁴.
_FLOAT_SCALE_BITS = 500


def power_above(values: Integers) -> int:
    """The least power of two that is above the size of every value."""
    return 1 << magnitude(values).bit_length()


def divided(values: Integers, scale: int) -> Floats:
    """The floats nearest to values / scale.

    Parameters
    ----------
    values
        Integers of any width, less than 2⁴⁰⁰ times `scale`.
    scale
        A power of two, which may itself be beyond the range of floats.

    Returns
    -------
    Floats
        Of the same shape as `values`.
    """
    if scale.bit_length() < _FLOAT_SCALE_BITS:
        return values.astype(float) / float(scale)
    return (values.astype(object) / scale).astype(float)


def unit_floats(values: Integers) -> Floats:
    """The values over a power of two that brings them within ±1, so that no square or sum overflows."""
    return divided(values, power_above(values))


def root(value: int | Fraction) -> Fraction:
    """The square root of a number of any size: exact if it is rational, else too low by under one part in 2¹²⁸."""
    top, bottom = value.as_integer_ratio()
    return Fraction(isqrt(top * bottom << 2 * ROOT_BITS), bottom << ROOT_BITS)


def shown(value: Fraction, digits: int = 6) -> str:
    """A number as text, to so many significant digits, also beyond the range of floats."""
    if value == 0 or 1e-300 < abs(value) < 1e300:
        return f"{float(value):.{digits}g}"
    return f"{Decimal(value.numerator) / value.denominator:.{digits}g}"
