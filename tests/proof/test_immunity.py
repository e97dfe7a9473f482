"""Immunity and the gap conditions, against the closed form summed pair by pair over every rival."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import minimize

from kcsearch import InputError, separation
from kcsearch.partitions import clusters_of
from kcsearch.proof.immunity import is_immune, pointwise, semidefinite, tables
from kcsearch.proof.immunity.margins import euclidean_margin, margin
from kcsearch.rounding import power_above, unit_floats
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


def worst_difference(X, gamma, rival):
    """The least Q(rival) − Q(Γ) that SciPy finds over the Γ-transforms into n − 1 dimensions."""
    gamma, rival, n = np.array(gamma), np.array(rival), len(X)
    i, j = np.triu_indices(n, 1)
    c = (rival[i] == rival[j]) / np.bincount(rival)[rival[i]] - (gamma[i] == gamma[j]) / np.bincount(gamma)[gamma[i]]
    sign, old = np.where(gamma[i] == gamma[j], -1, 1), ((X[i] - X[j]) ** 2).sum(axis=1)

    def squares(Y):
        return ((Y.reshape(n, -1)[i] - Y.reshape(n, -1)[j]) ** 2).sum(axis=1)

    start = np.random.default_rng(0).normal(size=(n, n - 1)) + 9 * gamma[:, None]
    rule = {"type": "ineq", "fun": lambda Y: sign * (squares(Y) - old)}
    found = minimize(lambda Y: c @ squares(Y), start.ravel(), constraints=rule, method="SLSQP", tol=1e-9)
    return found.fun if rule["fun"](found.x).min() > -1e-6 else np.inf


def test_positive_margins_are_always_found_and_every_further_proof_is_true():
    random, by_margins, by_geometry = np.random.default_rng(1), 0, 0
    for _ in range(100):
        X, labels = blobs(random, random.integers(2, 8))
        proven = is_immune(X + 10**9, labels)
        assert proven == is_immune(X.astype(object) * 2**100, labels)
        rivals = [p for p in naive.partitions(len(X), max(labels) + 1) if p != tuple(labels)]
        left = [rival for rival in rivals if naive_margin(X, labels, rival) <= 0]
        assert proven or left
        assert not proven or all(worst_difference(X, labels, rival) > 1e-4 for rival in left)
        by_margins += not left
        by_geometry += proven and bool(left)
    assert 20 < by_margins < 80 and by_geometry >= 3


def test_the_bounds_on_one_rival_against_the_worst_transform():
    random, wins = np.random.default_rng(3), 0
    for attempt in range(600):
        labels = np.arange(6) // 3
        X = random.integers(0, 9, (6, 2)) + [[random.integers(3, 8), 0]] * labels[:, None]
        rival = labels.copy()
        rival[random.choice(6, random.integers(1, 3), replace=False)] ^= 1
        squares = tables.squared_distances(X)
        bound = euclidean_margin(squares, labels, rival) * power_above(X) ** 2
        if attempt > 20 and not -4 < bound <= 0:  # the close calls are the ones that tell
            continue
        worst = worst_difference(X, labels, rival)
        proven, _ = semidefinite.loses_everywhere(X, squares, labels, rival)
        assert margin(X, labels, rival) - 1e-4 <= bound <= worst + 1e-4
        assert proven == (worst > 0) or 0 < worst < 0.5 or worst == np.inf
        wins += worst < 0
    assert wins


def test_only_the_semidefinite_bound_sees_that_a_fold_would_near_the_other_cluster():
    X = np.array([[3, 7], [3, 1], [6, 7], [0, 1], [8, 5], [8, 3], [6, 4], [10, 2]])
    labels, rival, squares = np.arange(8) // 4, np.array([0, 1, 1, 0, 1, 1, 1, 1]), tables.squared_distances(X)
    assert euclidean_margin(squares, labels, rival) < 0 < worst_difference(X, labels, rival)
    assert semidefinite.loses_everywhere(X, squares, labels, rival)[0]


def test_a_transform_that_only_ties_is_not_ruled_out():
    assert not is_immune(np.array([[0], [1], [2]]), [0, 0, 1])
    assert is_immune(np.array([[0], [10**12], [2 * 10**12 + 1]]), [0, 0, 1])


@pytest.mark.parametrize("d", [1, 3, 40])
@pytest.mark.parametrize("width", [2**3, 2**12, 2**60])
def test_the_pointwise_bounds_hold_in_fractions(d, width):
    random = np.random.default_rng(d)
    corners = random.integers(2**59, 2**60, (2, 1, d))
    parts = (corners + random.integers(width, size=(2, 12, d))).astype(object)
    scale, floats = Fraction(power_above(parts)), unit_floats(parts)
    spreads = [pointwise.spread(Y) for Y in floats]
    apart = list(pointwise.least_distances(list(floats), np.array([own.centre for own in spreads])))
    for i, part in enumerate(parts):
        mean_squares = [sum(naive.squared(x, y) for y in part) / scale**2 / 12 for x in part]
        assert all(mean_squares <= spreads[i].mean_squares) and sum(mean_squares) / 24 <= spreads[i].variance
        for x, bound in zip(part, apart[i][:, 1 - i], strict=True):
            assert (Fraction(bound) * scale) ** 2 <= min(naive.squared(x, y) for y in parts[1 - i])


def test_the_bounds_of_a_table_hold_in_fractions():
    random = np.random.default_rng(4)
    labels = np.array([0, 0, 1, 1, 2, 2])
    X = random.integers(2**60, size=(6, 2))
    bounds = tables.column_bounds(tables.squared_distances(X), clusters_of(labels))
    for rival in map(np.array, naive.partitions(6, 3)):
        total = sum(Fraction(bounds[tuple(np.bincount(labels[rival == j], minlength=3))]) for j in range(3))
        assert total * power_above(X) ** 2 <= naive_margin(X, labels.tolist(), rival.tolist())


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
