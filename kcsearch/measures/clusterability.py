"""The public functions of (α,γ) clusterability, which read and check what users give."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from kcsearch.arrays import Labels
from kcsearch.deadline import Deadline
from kcsearch.errors import InputError
from kcsearch.measures.alpha_gamma import alpha_gamma_in
from kcsearch.measures.clusterings import find
from kcsearch.measures.margins import UNASSIGNED, extend
from kcsearch.measures.metric import Euclidean, Matrix, Space
from kcsearch.partitions import moved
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
    progress: Callable[[str], object] | None = None,
) -> dict[str, Any]:
    """Measure α and γ of a partition, or find all (α,γ)-clusterings.

    Parameters
    ----------
    points
        A file, an array or a data frame.
    labels
        The partition to measure. Without it, give both `alpha` and `gamma`.
    distances
        Whether `points` is a matrix of distances.
    alpha
        The least share of the points in a cluster.
    gamma
        How many times farther, on average, every other cluster must be. Above 1.
    labellings
        How many labellings of samples to try, where the search cannot be exhaustive.
    seed
        Of those samples.
    columns
        The columns that hold the coordinates, as for `read_points`.
    progress
        Gets a line of text about once a second.

    Returns
    -------
    dict
        With `labels`: their `alpha`, and their `gamma`, which is `math.inf` when nothing bounds it. Otherwise
        `clusterings`, `method` and `exhaustive`, and for γ > 3 also `clusters`, `parents`, `minimal`, `partition` and
        `partition_is_minimal`.

    Examples
    --------
    >>> import kcsearch
    >>> kcsearch.clusterability([0, 1, 5, 6, 7], [0, 0, 1, 1, 1])
    {'alpha': 0.4, 'gamma': 4.5}
    >>> kcsearch.clusterability([0, 1, 5, 6, 7], alpha=0.4, gamma=2)["clusterings"]
    [[0, 0, 1, 1, 1]]
    """
    deadline = Deadline(progress=progress)
    if labels is not None and alpha is None and gamma is None:
        space = _space(points, distances, columns, MAX_MEASURED, deadline)
        alpha, gamma = alpha_gamma_in(space, read_labels(labels, space.n))
        return {"alpha": alpha, "gamma": gamma}
    if labels is not None or alpha is None or gamma is None:
        raise InputError("give either labels, or both alpha and gamma")
    if not 0 < alpha <= 1:
        raise InputError(f"alpha is a share of the points, above 0 and at most 1, not {alpha}")
    if not 1 < gamma < math.inf:
        raise InputError(f"gamma must be a finite number above 1, not {gamma}")
    if not 1 <= labellings <= MAX_LABELLINGS or seed < 0:
        raise InputError(f"labellings must be from 1 to {MAX_LABELLINGS:,}, and the seed not negative")
    space = _space(points, distances, columns, MAX_SEARCHED, deadline)
    return find(space, alpha, gamma, labellings, seed, deadline)


def voronoi_extension(
    points: PointsLike,
    sample: PointsLike,
    labels: PointsLike,
    gamma: float = 1.0,
    *,
    distances: bool = False,
    columns: Columns = None,
    progress: Callable[[str], object] | None = None,
) -> Labels:
    """Extend the labels of a sample to all the points.

    Parameters
    ----------
    points
        A file, an array or a data frame.
    sample
        Row numbers, from 0.
    labels
        One for each row of the sample.
    gamma
        A point joins the part of the sample that is, by mean distance, more than γ times nearer than every other.
    distances
        Whether `points` is a matrix of distances.
    columns
        The columns that hold the coordinates, as for `read_points`.
    progress
        Gets a line of text about once a second.

    Returns
    -------
    ndarray of shape (n,)
        The labels, with −1 for a point that joins no part.

    Examples
    --------
    >>> import kcsearch
    >>> kcsearch.voronoi_extension([0, 1, 5, 9, 10], sample=[0, 4], labels=[0, 1], gamma=2).tolist()
    [0, 0, -1, 1, 1]
    """
    if not 1 <= gamma < math.inf:
        raise InputError(f"gamma must be a finite number of at least 1, not {gamma}")
    rows = read_points(sample, "all", header=False, skip_footer=0).floats().ravel()
    labels = read_labels(labels, len(rows))
    space = _space(points, distances, columns, math.inf, Deadline(progress=progress))
    if not np.isin(rows, np.arange(space.n)).all():
        raise InputError(f"the sample must hold row numbers from 0 to {space.n - 1}")
    return extend(space, rows.astype(int), labels, gamma)


def clustering_distance(first: PointsLike, second: PointsLike) -> float:
    """The share of the points on which two clusterings differ, under the best matching of their clusters.

    Parameters
    ----------
    first, second
        Labels, as files or arrays. In an array, −1 marks a point that is in no cluster, as in `voronoi_extension`.

    Returns
    -------
    float
        From 0 to 1.

    Examples
    --------
    >>> import kcsearch
    >>> kcsearch.clustering_distance([0, 0, 1, 1], [1, 1, 1, 0])
    0.25
    """
    left = _assigned(first)
    right = _assigned(second, len(left))
    in_one = (left == UNASSIGNED) != (right == UNASSIGNED)
    in_both = (left != UNASSIGNED) & (right != UNASSIGNED)
    changed = moved(left[in_both], right[in_both]) if in_both.any() else 0
    return (int(in_one.sum()) + changed) / len(left)


def _assigned(given: PointsLike, count: int | None = None) -> Labels:
    return np.where(np.asarray(given).ravel() == UNASSIGNED, UNASSIGNED, read_labels(given, count))


def _space(source: PointsLike, distances: bool, columns: Columns, limit: float, deadline: Deadline) -> Space:
    points = read_points(source, columns, square=distances)
    n = len(points.whole)
    if n > limit:
        raise InputError(f"{n:,} points are past the limit of {limit:,}, as the work grows with n²")
    return Matrix(points.integers, deadline) if distances else Euclidean(points.integers, deadline)
