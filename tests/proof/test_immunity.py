"""Immunity and the gap conditions, against the closed form summed pair by pair over every rival."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

from kcsearch import InputError, separation
from kcsearch.proof.immunity import is_immune, margin
from tests import naive


def naive_margin(X, gamma, rival):
    X, gamma, rival, total = naive.rows(X), list(gamma), list(rival), 0
    for i, j in combinations(range(len(X)), 2):
        new, old = (Fraction(p[i] == p[j], p.count(p[i])) for p in (rival, gamma))
        total += naive.squared(X[i], X[j]) * (min(new - old, 0) if old else new)
    return total


def naive_immune(X, gamma):
    rivals = (p for p in naive.partitions(len(X), max(gamma) + 1) if p != tuple(gamma))
    return all(naive_margin(X, gamma, rival) > 0 for rival in rivals)


def blobs(random, spacing):
    k = int(random.integers(2, 4))
    labels = sorted([*range(k), *random.integers(k, size=random.integers(1, 8 - k)).tolist()])
    X = random.integers(0, 4, (len(labels), random.integers(1, 3)))
    X[:, 0] += spacing * np.array(labels)
    return X, labels


def test_margin_is_the_closed_form():
    random = np.random.default_rng(0)
    for _ in range(50):
        X, gamma, rival = random.integers(9, size=(8, 2)), *random.integers(3, size=(2, 8))
        assert margin(X, gamma, rival) == naive_margin(X, gamma.tolist(), rival.tolist())


def test_small_inputs_are_decided_exactly():
    random, outcomes = np.random.default_rng(1), []
    for _ in range(150):
        X, labels = blobs(random, random.integers(2, 8))
        outcomes.append(naive_immune(X, labels))
        assert is_immune(X + 10**9, labels) == outcomes[-1] == is_immune(X.astype(object) * 10**30, labels)
    assert 30 < sum(outcomes) < 120


def test_the_gap_of_theorem_9_already_gives_immunity():
    random, close = np.random.default_rng(2), 0
    for _ in range(150):
        X, labels = blobs(random, random.integers(8, 40))
        gaps = separation(X, labels)
        assert gaps.theorem_9 == (gaps.share_9 >= 1) and gaps.theorem_10 == (gaps.share_10 >= 1)
        if gaps.theorem_9:
            close += not gaps.theorem_10
            assert naive_immune(X, labels) and is_immune(X, labels, work=0)
    assert close > 5


def discs(n, k, spacing):
    random, labels = np.random.default_rng(0), np.arange(n) % k
    Z = np.sqrt(random.random(n)) * np.exp(2j * np.pi * random.random(n)) + spacing * labels
    return np.rint(np.c_[Z.real, Z.imag] * 1000).astype(int), labels


@pytest.mark.parametrize(("n", "k", "spacing"), [(100_000, 10, 4.1), (1000, 2, 3.2), (90, 3, 3.2)])
def test_reaches_large_inputs_far_below_the_gap_of_theorem_10(n, k, spacing):
    assert is_immune(*discs(n, k, spacing))
    assert separation(*discs(n, k, spacing)).share_10 < 0.25
    assert not is_immune(*discs(n, k, 1.9))


def test_the_gap_is_decided_exactly_at_equality():
    # Sizes 2 and 2 with radii 1 and 1: g = 2·√8·√(4/4) by (6), so the centres must be 2 + √32 apart.
    unit = 10**30
    edge = 2 * unit + 5656854249492380195206754896838  # the floor of √32 · 10³⁰
    results = [separation([-unit, unit, far - unit, far + unit], ["a", "a", "b", "b"]) for far in (edge, edge + 1)]
    assert [result.theorem_9 for result in results] == [False, True]
    assert results[1].required == pytest.approx(32**0.5 * unit)
    assert results[1].share_10 == pytest.approx(32**0.5 / (32**0.5 + 2))


def test_separation_of_degenerate_partitions():
    assert separation([0, 0, 5, 5], [0, 0, 1, 1]).theorem_10
    assert not separation([0, 0, 0, 0], [0, 0, 1, 1]).theorem_9
    with pytest.raises(InputError, match="3 labels for 4 points"):
        separation([0, 1, 5, 6], [0, 0, 1])
