"""The exact solver as a scikit-learn clusterer."""

import math
import sys
import warnings
from fractions import Fraction
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from kcsearch.arrays import Floats, Labels
from kcsearch.engine.solve import solve
from kcsearch.errors import InputError
from kcsearch.partitions import clusters_of

LARGEST_WEIGHT = 2**53  # floats hold every integer up to here
SAFE_EXPONENT = 400  # within 2^±400, the square of a difference in the last bit is still a float


class ExactKMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """K-means clustering with a proof that no other partition costs less.

    It stands in for `sklearn.cluster.KMeans`, in a pipeline too. As there, every column of a data frame is a feature.
    It has no seed and no restarts, and the clusters are numbered in the order of their centres.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    timeout : float or None, default=60
        Seconds to spend on the proof; None is no limit. If they run out, `fit` keeps the best partition found, sets
        `proven_` to False and gives a `ConvergenceWarning`.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The mean of each cluster.
    labels_ : ndarray of shape (n_samples,)
        The cluster of each sample.
    inertia_ : float
        The weighted sum of squared distances to the centres.
    proven_ : bool
        Whether it is proven, in exact arithmetic, that no partition has a lower inertia.
    lower_bound_ : float
        No partition has a lower inertia than this. It equals `inertia_` if that is proven.
    unique_ : bool or None
        Whether no other partition has the same inertia; None unless that is proven either way.
    n_features_in_ : int
        The number of features in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they had any.

    Examples
    --------
    >>> import kcsearch
    >>> model = kcsearch.ExactKMeans(n_clusters=2).fit([[0, 0], [6, 0], [3, 5], [3, 5]])
    >>> model.inertia_, model.proven_
    (18.0, True)
    """

    def __init__(self, n_clusters: int = 8, *, timeout: float | None = 60) -> None:
        self.n_clusters = n_clusters
        self.timeout = timeout

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the cheapest partition, and prove it if time allows.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)
            The points.
        y : ignored
        sample_weight : array of shape (n_samples,), optional
            Whole numbers: how many times each sample counts. One of weight 0 goes to the nearest centre.

        Returns
        -------
        ExactKMeans
            The fitted estimator.
        """
        if not isinstance(self.n_clusters, Integral) or self.n_clusters < 1:
            raise InputError(f"n_clusters must be a whole number from 1, not {self.n_clusters!r}")
        if self.timeout is not None and not isinstance(self.timeout, Real):
            raise InputError(f"timeout must be a number of seconds or None, not {self.timeout!r}")
        if np.ma.is_masked(X):  # scikit-learn would drop the mask, and we would prove the optimum of what it hides
            raise InputError("X has masked values; fill them in, or leave out their rows")
        points = validate_data(self, X, dtype="numeric")  # integers and float32 stay as they are, and so exact
        if points.dtype == bool:
            points = points.astype(np.int64)
        weights = _whole_weights(sample_weight, len(points))
        counted = weights > 0
        if counted.sum() < self.n_clusters:
            raise InputError(
                f"n_samples={counted.sum()}, not counting weights of 0, is below {self.n_clusters} clusters"
            )

        found = solve(points[counted], int(self.n_clusters), weights=weights[counted], timeout=self.timeout)
        centres = _centres(points[counted].astype(float), found.labels, weights[counted])
        order = np.lexsort(centres.T[::-1])  # so that the numbers do not depend on the order of the samples
        self.cluster_centers_: Floats = centres[order]
        self.labels_ = np.empty(len(points), np.int64)
        self.labels_[counted] = np.argsort(order)[found.labels]
        self.labels_[~counted] = _distances(points[~counted].astype(float), self.cluster_centers_).argmin(axis=1)
        self.inertia_ = _as_float(found.cost)
        self.lower_bound_ = _as_float(found.lower_bound)
        self.proven_ = bool(found.proven)
        self.unique_ = found.unique
        self._n_features_out = self.n_clusters
        if not self.proven_:
            warnings.warn(
                f"The time ran out before the proof (timeout={self.timeout}): the best inertia found is "
                f"{self.inertia_:.8g}, and none is below {self.lower_bound_:.8g}.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def predict(self, X: ArrayLike) -> Labels:
        """The nearest centre to each point.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return self._to_centres(X).argmin(axis=1)

    def transform(self, X: ArrayLike) -> Floats:
        """The distance from each point to each centre.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_clusters)
        """
        return self._to_centres(X)

    def score(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the inertia of these points about the fitted centres, so that higher is better.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)
        y : ignored
        sample_weight : array of shape (n_samples,), optional
            Whole numbers, as in `fit`.

        Returns
        -------
        float
        """
        nearest = self._to_centres(X).min(axis=1)
        return -float(_whole_weights(sample_weight, len(nearest)) @ nearest**2)

    def _to_centres(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        points = validate_data(self, X, dtype=np.float64, reset=False)
        return _distances(points, self.cluster_centers_)


def _distances(points: Floats, centres: Floats) -> Floats:
    """By differences, which stay accurate far from the origin, and in a unit whose squares floats can hold."""
    exponent = _unit_exponent(centres)
    return np.ldexp(cdist(np.ldexp(points, -exponent), np.ldexp(centres, -exponent)), exponent)


def _unit_exponent(points: Floats) -> int:
    """Of a power of two to divide by, which is exact. It is 0 unless the points are near either end of the floats."""
    _, exponent = math.frexp(np.abs(points).max())
    return exponent if abs(exponent) > SAFE_EXPONENT else 0


def _as_float(cost: Fraction) -> float:
    return float(cost) if cost <= sys.float_info.max else math.inf


def _whole_weights(given: ArrayLike | None, n: int) -> NDArray[np.int64]:
    if given is None:
        given = 1
    if np.isscalar(given):
        given = np.full(n, given)
    weights = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (n,):
        raise InputError(f"sample_weight must have the shape {(n,)}, not {weights.shape}")
    if (weights != np.floor(weights)).any() or weights.min() < 0 or weights.max() > LARGEST_WEIGHT:
        raise InputError("sample_weight must hold whole numbers from 0 to 2**53; multiply fractions by a common factor")
    if not weights.any():
        raise InputError("sample_weight is zero for every sample")
    return weights.astype(np.int64)


def _centres(points: Floats, labels: Labels, weights: Labels) -> Floats:
    centres = []
    for rows in clusters_of(labels):
        exponent = _unit_exponent(points[rows])
        mean = np.average(np.ldexp(points[rows], -exponent), axis=0, weights=weights[rows])
        centres.append(np.ldexp(mean, exponent))
    return np.array(centres)
