"""From exact numbers to floats and to text."""

from decimal import Decimal
from fractions import Fraction

from kcsearch.arrays import Floats, Integers

EPS = 2.0**-52  # twice the relative error of one float operation
TINY = 2.0**-900  # above anything that underflow can lose


def power_above(values: Integers) -> int:
    """The least power of two that is above the size of every value."""
    return 1 << max(int(values.max()), -int(values.min())).bit_length()


def divided(values: Integers, scale: int) -> Floats:
    """The floats nearest to values / scale, for a power of two that may itself be beyond the range of floats."""
    if scale.bit_length() < 500:  # callers keep values / scale below 2⁴⁰⁰
        return values.astype(float) / float(scale)
    return (values.astype(object) / scale).astype(float)


def unit_floats(values: Integers) -> Floats:
    """The values over a power of two that brings them within ±1, so that no square or sum overflows."""
    return divided(values, power_above(values))


def shown(value: Fraction, digits: int = 6) -> str:
    """To so many significant digits, also beyond the range of floats."""
    if 1e-300 < value < 1e300 or not value:
        return f"{float(value):.{digits}g}"
    return f"{Decimal(value.numerator) / value.denominator:.{digits}g}"
