import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from kcsearch.space.placement import enforce
from kcsearch.space.snapping import snap
from tests import naive


def nearly_a_transform(m, d, rng):
    before = rng.normal(size=(m, d))
    labels = np.linalg.norm(before[:, None] - before[:3], axis=2).argmin(axis=1)
    return before, before + rng.normal(0, 1e-3, (m, d)), labels


@given(st.integers(0, 10**6))
def test_every_distance_is_right_by_the_slack_of_its_two_sites(seed):
    rng = np.random.default_rng(seed)
    before, after, labels = nearly_a_transform(int(rng.integers(4, 30)), int(rng.integers(2, 5)), rng)
    slack = rng.uniform(0, pdist(before).min() / 10, len(before))
    growth = pdist(enforce(before, after, labels, slack)) - pdist(before)
    needed = pdist(slack[:, None], lambda a, b: a[0] + b[0])
    assert (np.where(pdist(labels[:, None]) == 0, -growth, growth) >= needed - 1e-9).all()


def test_kernels_that_stop_and_go_on_still_make_a_transform():
    """Both kernels return to Python more than once at this size."""
    before, after, labels = nearly_a_transform(5000, 64, np.random.default_rng(0))
    labels[3:] = np.arange(3, 5000) > 4000
    rows = np.random.default_rng(1).permutation(5000)[:1200]
    growth = pdist(enforce(before, after, labels)[rows]) - pdist(before[rows])
    assert np.where(pdist(labels[rows, None]) == 0, growth, -growth).max() < 1e-9


@pytest.mark.parametrize("largest", [2**24, 2**40])
def test_sites_that_coincide_before_or_after_become_distinct_points(largest):
    before = np.array([[0, 0], [0, 0], [1, 1], [1, -1], [4, 0]]) / 3
    after = abs(before)
    old, new, labels = snap(before, after, np.array([2, 3, 4, 4, 1]), np.array([0, 0, 0, 0, 1]), largest)
    assert naive.is_transform(old, new, labels)
    for side in (old, new):
        assert len(set(map(tuple, side))) == 14
        assert side.min() >= 0
        assert largest / 2 < side.max() < largest
