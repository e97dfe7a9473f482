import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from kcsearch.partitions import adjusted_rand


def test_the_adjusted_rand_index_is_that_of_scikit_learn():
    random = np.random.default_rng(0)
    for n in [*random.integers(1, 9, 100), 200_000]:
        first, second = random.integers(random.integers(1, 5, (2, 1)), size=(2, n))
        assert adjusted_rand(first, second) == pytest.approx(adjusted_rand_score(first, second), abs=1e-12)
