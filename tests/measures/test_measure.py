import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from kcsearch import InputError, clusterability, clustering_distance, voronoi_extension
from kcsearch.measures.alpha_gamma import alpha_gamma
from tests.measures import twin


@given(twin.metrics(), st.data())
def test_gamma_of_a_matrix_follows_the_definition(D, data):
    labels = data.draw(st.lists(st.integers(0, 2), min_size=len(D), max_size=len(D)))
    found = clusterability(D, labels, distances=True)
    assert found["alpha"] == min(map(len, twin.parts(labels))) / len(D)
    assert found["gamma"] == pytest.approx(twin.gamma_of(D, labels), rel=1e-12)


@pytest.mark.parametrize("n, d", [(5, 1), (257, 4), (700, 9)])
def test_points_agree_with_their_distances(n, d):
    rng = np.random.default_rng(n)
    labels = np.arange(n) % 3
    X = rng.normal(size=(n, d)) + 5 * labels[:, None]
    assert clusterability(X, labels) == pytest.approx(clusterability(cdist(X, X), labels, distances=True))


@pytest.mark.parametrize("shift, factor", [(10**9, 1), (10**30, 1), (0, 10**300), (0, 1e-300), (0, 1e300), (1e12, 1)])
def test_neither_the_origin_nor_the_unit_matters(shift, factor):
    X = np.array([[x * factor + shift] for x in (0, 1, 5, 6, 7)])
    assert alpha_gamma(X, np.array([0, 0, 1, 1, 1])) == pytest.approx((0.4, 4.5))


def test_gamma_is_infinite_when_nothing_bounds_it():
    assert alpha_gamma(np.array([[0.0], [1.0]]), np.array([0, 0])) == (1, math.inf)
    assert alpha_gamma(np.array([[0.0], [0.0], [1.0]]), np.array([0, 0, 1])) == (1 / 3, math.inf)


def test_a_point_that_is_not_clearly_nearer_to_one_part_stays_out():
    X, sample, labels = [0, 2, 4, 6, 7, 10, 12], [0, 1, 5, 6], [0, 0, 1, 1]
    assert voronoi_extension(X, sample, labels).tolist() == [0, 0, 0, -1, 1, 1, 1]
    assert voronoi_extension(X, sample, labels, 1.5).tolist() == [0, 0, 0, -1, -1, 1, 1]
    assert voronoi_extension(X, sample, labels, 3).tolist() == [0, 0, -1, -1, -1, 1, 1]


@pytest.mark.parametrize(
    "first, second, differing",
    [([0, 0, 1, 1], "bbaa", 0), ([0, 0, 1, 1], [0, 1, 2, 3], 2), ([0, -1, -1, 1], [1, -1, 0, 0], 1)],
)
def test_distance_between_clusterings(first, second, differing):
    assert clustering_distance(first, list(second)) == clustering_distance(list(second), first) == differing / 4


@pytest.mark.parametrize(
    "D, cause",
    [
        ([[0, 1, 2], [1, 0, 1]], "square"),
        ([[0, -1], [-1, 0]], r"d\(0,1\) is negative"),
        ([[0, 1], [1, 1]], r"d\(1,1\) is not 0"),
        ([[0, 1], [2, 0]], "not symmetric"),
        ([[0, 1, 4], [1, 0, 1], [4, 1, 0]], r"d\(0,2\) > d\(0,1\) \+ d\(1,2\) breaks the triangle inequality"),
    ],
)
def test_a_matrix_that_is_no_metric_is_refused(D, cause):
    with pytest.raises(InputError, match=cause):
        clusterability(D, distances=True, alpha=0.1, gamma=2)


def test_rounding_is_forgiven_but_one_short_cut_in_a_large_matrix_is_found():
    x = np.random.default_rng(0).random(100)
    D = np.abs(x[:, None] - x).round(6)
    assert clusterability(D, x > 0.5, distances=True)["gamma"] == pytest.approx(
        clusterability(x, x > 0.5)["gamma"], 1e-4
    )
    D[40, 97] = D[97, 40] = D[40, 97] + 0.5
    with pytest.raises(InputError, match=r"d\(40,97\) >"):
        clusterability(D, x > 0.5, distances=True)
