import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from kcsearch import separation
from kcsearch.space import families
from kcsearch.space.fitting import Image
from kcsearch.space.layout import Effort
from kcsearch.space.pinned import release
from kcsearch.space.rivals import best_rival
from kcsearch.space.snapping import snap
from tests import naive

seeds = st.integers(0, 10**6)


def scattered(rng, d):
    k = rng.integers(2, 5)
    m = rng.integers(6, 20)
    points = rng.permutation(np.unique(rng.integers(-99, 99, (m, d)), axis=0)) / 50
    labels = np.linalg.norm(points[:, None] - points[:k], axis=2).argmin(axis=1)
    return points, rng.integers(1, rng.choice([2, 5]), len(points)), labels


def assert_snaps(before, after, weights, labels):
    old, new, gamma = snap(before, after, weights, labels)
    assert naive.is_transform(old, new, gamma)
    assert np.bincount(gamma).tolist() == np.bincount(labels, weights).tolist()
    for side in (old, new):
        assert len(set(map(tuple, side))) == weights.sum()
        assert abs(side).max() < 2**24


@pytest.mark.parametrize("name", [*families.TRANSFORMS, "fold+rotate", "rotate+fold+generalized-gravitational"])
@given(seeds)
def test_every_transform_yields_a_gamma_transform(name, seed):
    rng = np.random.default_rng(seed)
    before, weights, labels = scattered(rng, families.only_d(name) or rng.integers(1, 5))
    image = Image(before, weights, labels, families.maps(name))
    after = image.of(np.arange(len(before)))(rng.uniform(-1, 1, (labels.max() + 1, image.size)))
    growth = pdist(after) - pdist(before)
    assert np.where(pdist(labels[:, None]) == 0, growth, -growth).max() < 1e-7
    assert_snaps(before, after, weights, labels)


@given(seeds)
def test_free_movement_yields_a_gamma_transform(seed):
    rng = np.random.default_rng(seed)
    before, weights, labels = scattered(rng, rng.integers(1, 4))
    assert_snaps(
        before, release(before, before, weights, labels, rng.permutation(labels), 0.0, Effort()), weights, labels
    )


@given(seeds)
def test_monotone_keeps_the_order(seed):
    rng = np.random.default_rng(seed)
    before = np.sort(rng.normal(size=(12, 1)), axis=0)
    labels = rng.permutation(3).repeat(4)
    image = Image(before, np.ones(12, int), labels, families.maps("monotone"))
    assert (np.diff(image.of(np.arange(12))(rng.uniform(-1, 1, (3, image.size)))[:, 0]) > 0).all()


@pytest.mark.parametrize("name", families.GEOMETRIES)
@given(seeds)
def test_a_geometry_has_the_shape_asked_for(name, seed):
    rng = np.random.default_rng(seed)
    d = int(rng.integers(1, 6))
    k = int(rng.integers(2, 9))
    n = k + int(np.exp(rng.uniform(0, 5)))
    layout = families.geometry(name).sample(n, d, k, lambda _, low, high: rng.uniform(low, high), rng)
    assert layout.points.shape == (len(layout.weights), d)
    assert np.isfinite(layout.points).all()
    clusters = k if layout.labels is None else layout.labels.max() + 1
    assert clusters == k or name == "simplex"  # which leaves the other clusters to single far points
    assert layout.weights.sum() == n - (k - clusters)
    assert layout.weights.min() > 0
    for planted in (layout.labels, layout.rival):
        assert planted is None or set(planted) == set(range(clusters))


@pytest.mark.parametrize("gap", [0.3, 1.0])
def test_the_separated_gap_is_the_chosen_multiple(gap):
    def ask(name, low, high):
        return gap if name == "gap" else low

    layout = families.geometry("separated").sample(30, 2, 3, ask, np.random.default_rng(0))
    assert separation(layout.points, np.arange(3).repeat(10)).share_10 == pytest.approx(gap, rel=0.002)


@pytest.mark.parametrize("seed", range(8))
def test_the_best_rival_is_the_runner_up(seed):
    X = np.random.default_rng(seed).integers(0, 99, (7, 2))
    (best, labels), (second, _) = naive.ranking(X, 2)[:2]
    assert best_rival(X * 1.0, np.ones(7, int), np.array(labels), Effort())[0] == pytest.approx(float(second / best))
