"""The estimates that choose which rivals a search of a user's points aims at."""

from itertools import permutations

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import wasserstein_distance

from kcsearch.space.aiming.estimates import estimate


def test_the_moved_points_are_counted_under_the_best_matching():
    rng = np.random.default_rng(0)
    for k in (2, 3, 4, 5) * 25:
        labels, rival = (rng.permutation(np.arange(14) % k) for _ in range(2))
        mass = rng.integers(1, 9, size=14).astype(float)
        points = rng.normal(size=(14, 2))
        fewest = min(mass[np.array(names)[rival] != labels].sum() for names in permutations(range(k)))
        assert estimate(cdist(points, points), mass, labels, rival, k)[0] == fewest


def test_the_reach_allows_for_the_earth_movers_distance_and_no_more():
    line = np.array([[0.0], [1], [4], [6], [10]])
    labels = np.array([0, 0, 0, 0, 1])
    rival = np.array([0, 0, 1, 1, 1])
    # Joining two cells costs the square of the distance between their means, times m·n / (m + n).
    splitting = wasserstein_distance([0, 1], [4, 6]) ** 2 * 2 * 2 / 4
    merging = (10 - 5) ** 2 * 2 * 1 / 3
    assert estimate(cdist(line, line), np.ones(5), labels, rival, 2) == pytest.approx((2, splitting / merging))


@pytest.mark.parametrize("rival", [[1, 1, 0], [0, 0, 0]])
def test_the_optimum_renamed_and_a_partition_with_an_empty_cluster_are_no_rivals(rival):
    assert estimate(1 - np.eye(3), np.ones(3), np.array([0, 0, 1]), np.array(rival), 2) == (0, 0)
