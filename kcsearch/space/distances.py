"""Squared distances, as steps of kernels."""

from kcsearch.arrays import Floats
from kcsearch.kernels.jit import step


@step
def squares_from(point: Floats, columns: Floats, first: int, squares: Floats) -> None:
    """Fill `squares` with the squared distances from a point to the sites from `first` on, given by axis (d, m)."""
    for j in range(len(squares)):
        squares[j] = 0.0
    for axis in range(len(point)):
        own = point[axis]
        others = columns[axis, first:]
        for j in range(len(squares)):
            squares[j] += (others[j] - own) * (others[j] - own)


@step
def square_between(a: Floats, b: Floats) -> float:
    """The squared distance of two points."""
    total = 0.0
    for axis in range(len(a)):
        total += (a[axis] - b[axis]) * (a[axis] - b[axis])
    return total
