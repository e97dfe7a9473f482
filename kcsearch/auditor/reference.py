"""Lloyd's algorithm for k=2 from every pair of points, on many tiny sets at once: what one random start achieves."""

from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.auditor.problem import squared_distances

ITERATIONS = 6  # enough for six points


class Starts(NamedTuple):
    """Each of shape (sets, pairs)."""

    costs: Floats
    lengths: Floats  # the sums of distances, not squared
    plus_plus: Floats  # the chance that k-means++ draws the pair


def every_start(sets: Floats) -> Starts:
    """`sets` has shape (sets, n, d)."""
    n = sets.shape[1]
    pairs = np.argwhere(~np.tri(n, dtype=bool))
    X, centers = sets[:, None], sets[:, pairs]
    for _ in range(ITERATIONS):
        squares = squared_distances(X, centers)
        second = squares[..., 1] < squares[..., 0]
        members = np.stack([~second, second], axis=-2)
        centers = members @ X / np.maximum(members.sum(axis=-1, keepdims=True), 1)
    squares = squared_distances(X, centers).min(axis=-1)
    draws = squared_distances(sets, sets)
    draws = draws / draws.sum(axis=-1, keepdims=True) / n
    first, other = pairs.T
    return Starts(squares.sum(axis=-1), np.sqrt(squares).sum(axis=-1), draws[:, first, other] + draws[:, other, first])
