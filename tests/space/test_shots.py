"""Opposed folds and the optimizer's shots, against the definition of a Γ-transform."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import kcsearch
from kcsearch.space.aiming.extension import MOST_SITES
from kcsearch.space.aiming.folds import fold_at
from kcsearch.space.aiming.shots import shoot
from kcsearch.space.aiming.sites import Sites
from kcsearch.space.aiming.starts import along_rays
from kcsearch.space.layout import Effort


def random_sites(n, d, k):
    points = np.random.default_rng(0).integers(1000, size=(n, d))
    return Sites(points, kcsearch.kmeans(points, k).labels.astype(np.int64))


def assert_is_a_transform_that_favours(sites, after, place):
    is_within = pdist(sites.labels[:, None]) == 0
    growth = pdist(after) - pdist(sites.points)
    assert growth[is_within].max() < 1e-9 and growth[~is_within].min() > -1e-9
    move = sites.border.sites[place], sites.border.clusters[place]
    assert sites.reaches(after)[move] > sites.own_reaches[move]


@pytest.mark.parametrize(("d", "k"), [(2, 2), (2, 4), (5, 3)])
def test_opposed_folds(d, k):
    sites = random_sites(120, d, k)
    for place in range(5):
        shot = fold_at(sites, place, np.random.default_rng(place), Effort())
        assert_is_a_transform_that_favours(sites, shot.after, place)


def test_a_shot_at_a_sample_extends_to_all_the_sites():
    sites = random_sites(2 * MOST_SITES, 3, 2)
    rng = np.random.default_rng(0)
    rival = sites.labels.copy()
    rival[sites.border.sites[0]] = sites.border.clusters[0]
    start = along_rays(sites, rival, rng, 0.5, whole_cell=False)
    (shot,) = shoot(sites, rival, start, rng, Effort(), to_the_end=True)
    assert_is_a_transform_that_favours(sites, shot.after, 0)
