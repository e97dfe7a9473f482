"""The public functions: they read and check what users give."""

import math
from typing import Any

import numpy as np

from kcsearch.arrays import Labels
from kcsearch.errors import InputError
from kcsearch.measures.alpha_gamma import UNASSIGNED, alpha_gamma_in, distance, extend
from kcsearch.measures.clusterings import find
from kcsearch.measures.metric import Euclidean, Matrix, Space
from kcsearch.points import Columns, PointsLike, read_labels, read_points

MAX_MEASURED = 300_000  # points; the work grows as n², and takes minutes here
MAX_SEARCHED = 50_000  # the same for a search, which sorts the distances from every point
MAX_LABELLINGS = 1_000_000


def clusterability(
    points: PointsLike,
    labels: PointsLike | None = None,
    *,
    distances: bool = False,
    alpha: float | None = None,
    gamma: float | None = None,
    labellings: int = 1000,
    seed: int = 0,
    columns: Columns = None,
) -> dict[str, Any]:
    """Measure a partition, or find the good ones. With `distances`, `points` is a distance matrix.

    With `labels`: their `alpha` and `gamma`, which is `math.inf` when nothing bounds it.
    With `alpha` and `gamma`: the fields of `Clusterings`, and for γ > 3 those of `Family` too.
    """
    if labels is not None and alpha is None and gamma is None:
        space = _space(points, distances, columns, MAX_MEASURED)
        return dict(zip(("alpha", "gamma"), alpha_gamma_in(space, read_labels(labels, space.n)), strict=True))
    if labels is not None or alpha is None or gamma is None:
        raise InputError("give either labels, or both alpha and gamma")
    if not 0 < alpha <= 1:
        raise InputError(f"alpha is a share of the points, above 0 and at most 1, not {alpha}")
    if not 1 < gamma < math.inf:
        raise InputError(f"gamma must be a finite number above 1, not {gamma}")
    if not 1 <= labellings <= MAX_LABELLINGS or seed < 0:
        raise InputError(f"labellings must be from 1 to {MAX_LABELLINGS:,}, and the seed not negative")
    return find(_space(points, distances, columns, MAX_SEARCHED), alpha, gamma, labellings, seed)


def voronoi_extension(
    points: PointsLike,
    sample: PointsLike,
    labels: PointsLike,
    gamma: float = 1.0,
    *,
    distances: bool = False,
    columns: Columns = None,
) -> Labels:
    """Labels for all points, from `labels` for the rows `sample` (counted from 0).

    A point joins the part of the sample that is, by mean distance, more than γ times nearer than every other.
    If there is none, its label is −1.
    """
    if not 1 <= gamma < math.inf:
        raise InputError(f"gamma must be a finite number of at least 1, not {gamma}")
    rows = read_points(sample, "all", header=False, skip_footer=0).floats().ravel()
    labels = read_labels(labels, len(rows))
    space = _space(points, distances, columns, math.inf)
    if not np.isin(rows, np.arange(space.n)).all():
        raise InputError(f"the sample must hold row numbers from 0 to {space.n - 1}")
    return extend(space, rows.astype(int), labels, gamma)


def clustering_distance(first: PointsLike, second: PointsLike) -> float:
    """The share of the points on which two clusterings differ, under the best matching of their clusters.

    In an array, −1 marks a point that is in no cluster, as it does in `voronoi_extension`.
    """
    left = _assigned(first)
    return distance(left, _assigned(second, len(left)))


def _assigned(given: PointsLike, count: int | None = None) -> Labels:
    return np.where(np.asarray(given).ravel() == UNASSIGNED, UNASSIGNED, read_labels(given, count))


def _space(source: PointsLike, distances: bool, columns: Columns, limit: float) -> Space:
    values = read_points(source, columns, square=distances).integers
    if len(values) > limit:
        raise InputError(f"{len(values):,} points are past the limit of {limit:,}, as the work grows with n²")
    return Matrix(values) if distances else Euclidean(values)
