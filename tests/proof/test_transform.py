from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

from kcsearch.deadline import Deadline, OutOfTime
from kcsearch.proof.transform import growth_error, worst_pair
from kcsearch.rounding import divided, root
from tests import naive


def misses(before, after, labels):
    before, after = naive.rows(before), naive.rows(after)
    for i, j in combinations(range(len(before)), 2):
        old, new = naive.squared(before[i], before[j]), naive.squared(after[i], after[j])
        if new > old if labels[i] == labels[j] else new < old:
            yield abs(root(new) - root(old))


@pytest.mark.parametrize("factor", [1, 2**21, 3**30, 10**19, 7**900], ids=lambda factor: f"{factor.bit_length()} bits")
def test_agrees_with_brute_force_when_one_unit_decides(factor):
    random, outcomes = np.random.default_rng(factor % 1000), set()
    for _ in range(150):
        n, d = random.integers(2, 7), random.integers(2, 4)
        labels = random.integers(2, size=n)
        before = random.integers(-3, 4, (n, d)).astype(object) * factor * 5
        after = before.copy()
        after[:, :2] = before[:, :2] @ np.array([[3, 4], [-4, 3]]) // 5  # an exact rotation: every pair is tight
        after[random.integers(n)] += random.integers(-1, 2, d).astype(object)
        valid = worst_pair(before, after + 10**9, labels) is None
        assert valid == naive.is_transform(before, after, labels)
        outcomes.add(valid)
    assert outcomes == {True, False}


@pytest.mark.parametrize("factor", [1, 10**20])
@pytest.mark.parametrize("n", [5, 70, 200])
def test_names_the_pair_whose_distance_moved_farthest(n, factor):
    random = np.random.default_rng(n)
    before, labels = random.integers(1000, size=(n, 2)).astype(object) * factor, random.integers(3, size=n)
    after = before + random.integers(-50, 50, (n, 2)).astype(object) * factor
    miss = worst_pair(before, after, labels)
    assert float(miss.size) == pytest.approx(float(max(misses(before, after, labels))))
    assert miss.within == (labels[miss.i] == labels[miss.j])


@pytest.mark.parametrize("factor", [2, 2 * 10**15])
def test_finds_one_bad_pair_among_thousands_of_points(factor):
    random = np.random.default_rng(0)
    labels = np.arange(3000) % 2
    before = (random.integers(10**4, size=(3000, 2)) + labels[:, None] * 10**5).astype(object) * factor
    before[2000] = before[10]
    after = np.where(labels[:, None], before, before // 2)
    assert worst_pair(before, after, labels) is None
    after[2000, 0] += 1
    assert worst_pair(before, after, labels)[:2] == (10, 2000)


@pytest.mark.parametrize("factor", [1, 10**20])
def test_finds_it_too_when_the_points_are_laid_out_in_pieces(factor, monkeypatch):
    for module in ("deadline", "proof.transform"):
        monkeypatch.setattr(f"kcsearch.{module}.PIECE", 3000)
    before = np.random.default_rng(0).integers(10**4, size=(5000, 2)).astype(object) * 2 * factor
    before[4000] = before[10]
    after = before // 2
    after[4000, 1] -= 1
    assert worst_pair(before, after, np.zeros(5000, int))[:2] == (10, 4000)


def test_a_long_scan_stops_at_its_deadline_and_keeps_a_miss_that_it_found():
    X = np.random.default_rng(0).integers(10**6, size=(50_000, 2))
    labels = np.zeros(len(X), int)
    with pytest.raises(OutOfTime):
        worst_pair(X, X[:, ::-1], labels, Deadline(0))
    assert worst_pair(X, X[:, ::-1] + np.arange(len(X))[:, None] % 2, labels, Deadline(0)).within


@pytest.mark.parametrize("d", [1, 2, 7, 64])
def test_the_error_bound_holds_against_fractions(d):
    exact = np.random.default_rng(d).integers(2**62, size=(4, 2000, d)).astype(object)
    u0, u1, v0, v1 = divided(exact, 2**62)
    found = np.cumsum((u0 - u1) * (v0 - v1), axis=1)[:, -1]  # in the order of the scan
    true = ((exact[0] - exact[1]) * (exact[2] - exact[3])).sum(axis=1)
    error = max(abs(Fraction(value) - Fraction(truth, 2**124)) for value, truth in zip(found, true, strict=True))
    assert 0 < error < growth_error(d, 1, 1)
