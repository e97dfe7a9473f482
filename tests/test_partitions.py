from itertools import permutations

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from kcsearch.partitions import adjusted_rand, canonical, cost, matched
from tests import naive


def test_the_adjusted_rand_index_is_that_of_scikit_learn():
    random = np.random.default_rng(0)
    for n in [*random.integers(1, 9, 100), 200_000]:
        first, second = random.integers(random.integers(1, 5, (2, 1)), size=(2, n))
        assert adjusted_rand(first, second) == pytest.approx(adjusted_rand_score(first, second), abs=1e-12)


@pytest.mark.parametrize("bits", [5, 28, 29, 31, 43, 62])
def test_the_cost_is_exact_at_any_width(bits):
    random = np.random.default_rng(bits)
    X = random.integers(-(2**bits), 2**bits, (30, 3))
    labels = random.choice([0, 1, 4], 30)
    assert cost(X, labels) == naive.cost(X, labels) == cost(X.astype(object) * 10**9, labels) / 10**18


@pytest.mark.parametrize("names", [[2, 0, 3], [10**12, -1, 5], ["b", "c", "a"]])
def test_clusters_are_numbered_as_they_appear(names):
    assert canonical(np.array(names)[[0, 0, 1, 0, 2, 1]]).tolist() == [0, 0, 1, 0, 2, 1]


@pytest.mark.parametrize("most_for_a_table", [0, 500])
def test_the_matching_keeps_as_many_points_as_any_renaming(most_for_a_table, monkeypatch):
    monkeypatch.setattr("kcsearch.partitions.MOST_FOR_A_TABLE", most_for_a_table)
    random = np.random.default_rng(0)
    for _ in range(50):
        first, second = random.integers(5, size=(2, 9))
        renamed = matched(first, second)
        assert np.array_equal(canonical(renamed), canonical(second))
        assert (renamed == first).sum() == max((np.array(p)[second] == first).sum() for p in permutations(range(5)))
