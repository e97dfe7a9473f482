"""Limits on input, set above real use. Input past one is refused before any work is done."""

from kcsearch.errors import InputError

MAX_POINTS = 10_000_000
MAX_DIMENSIONS = 4096
MAX_CLUSTERS = 10_000
MAX_DIGITS = 100  # significant digits in one number; a float64 needs 17
MAX_EXPONENT = 400  # of ten, either way; float64 ends at 308
FLOAT32_EXACT = 2**24  # generated coordinates stay below this, so that float32 holds them exactly


def check_shape(n: int, d: int, k: int = 1) -> None:
    """Refuse a problem that is empty, impossible or past a limit.

    Parameters
    ----------
    n, d, k : int
        The numbers of points, dimensions and clusters.

    Raises
    ------
    InputError
        Naming the number that is wrong.
    """
    if 1 <= k <= n <= MAX_POINTS and 1 <= d <= MAX_DIMENSIONS and k <= MAX_CLUSTERS:
        return  # the usual way is quick, since a call of `kmeans` may take only microseconds
    for name, value, limit in (("points", n, MAX_POINTS), ("dimensions", d, MAX_DIMENSIONS), ("k", k, MAX_CLUSTERS)):
        if not 1 <= value <= limit:
            raise InputError(f"{name} must be from 1 to {limit:,}, not {value:,}")
    raise InputError(f"k={k} is above the number of points, {n}")
