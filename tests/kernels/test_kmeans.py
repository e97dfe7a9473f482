from fractions import Fraction
from itertools import product

import numpy as np
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans

from kcsearch import InputError, kmeans, solve
from kcsearch.kernels.kmeans import hit_rate, local_optima
from tests import naive


def assert_local_optimum(X, k, result, weights=None, hartigan=True, slack=1e-6):
    weights = np.ones(len(X)) if weights is None else weights
    labels = result.labels
    assert set(labels) == set(range(k))
    means = [np.average(X[labels == c], axis=0, weights=weights[labels == c]) for c in range(k)]
    np.testing.assert_allclose(result.centers, means, rtol=1e-12, atol=1e-9)
    squares = ((X[:, None] - result.centers) ** 2).sum(axis=2)
    own = squares[np.arange(len(X)), labels]
    assert result.cost == pytest.approx(own @ weights, rel=1e-9, abs=1e-12)
    assert (own <= squares.min(axis=1) * (1 + 1e-9) + 1e-12).all()
    if hartigan:
        mass = np.bincount(labels, weights)
        joining = squares * mass / (mass + weights[:, None])
        joining[np.arange(len(X)), labels] = np.inf
        leaving = own * mass[labels] / np.maximum(mass[labels] - weights, 1e-3)
        assert (leaving <= joining.min(axis=1) * (1 + slack) + 1e-9).all()


@given(st.integers(0, 10**6), st.sampled_from(["k-means++", "random"]), st.booleans(), st.booleans())
def test_every_result_is_a_local_optimum(seed, init, weighted, hartigan):
    rng = np.random.default_rng(seed)
    n, d = int(np.exp(rng.uniform(0, 8))), rng.integers(1, 10)
    k = rng.integers(1, min(n, 23) + 1)
    X = rng.integers(0, rng.choice([2, 5, 1000]), (n, d)).astype(float)
    weights = rng.integers(1, 9, n).astype(float) if weighted else None
    result = kmeans(
        X, k, rng.choice([2, 19]), seed, init=init, weights=weights, algorithm="hartigan" if hartigan else "lloyd"
    )
    assert_local_optimum(X, k, result, weights, hartigan, slack=1e-4 if len(result.costs) >= 16 else 1e-6)
    assert result.cost == pytest.approx(result.costs.min(), rel=1e-4, abs=1e-9)


@pytest.mark.parametrize("seed", range(10))
def test_restarts_reach_the_optimum_of_tiny_sets(seed):
    X = np.random.default_rng(seed).integers(0, 20, (7, 2))
    assert kmeans(X + 1e9, 3).cost == pytest.approx(float(naive.ranking(X, 3)[0][0]))


def test_fine_structure_beside_a_huge_gap():
    X = np.array([0, 1, 2, 10, 11, 12])[:, None] + np.array([0, 1e9])
    assert kmeans(X.reshape(-1, 1), 4).cost == 8


@pytest.mark.parametrize("unit", [1e-60, 1, 1e60])
def test_weights_act_as_repeated_rows_in_any_unit(unit):
    X, weights = np.array([[0], [4], [10], [13]]), np.array([30, 30, 1, 1])
    best = naive.cost(X.repeat(weights, axis=0), np.repeat([0, 1, 1, 1], weights))
    assert kmeans(X, 2, weights=weights * unit).cost / unit == pytest.approx(float(best))


def test_lloyd_follows_scikit_learn_from_the_same_start():
    X = np.random.default_rng(0).random((500, 3))
    theirs = KMeans(7, init=X[:7], tol=0).fit(X)
    assert (kmeans(X, 7, init=X[:7], algorithm="lloyd").labels == theirs.labels_).all()


def test_a_start_that_leaves_clusters_empty():
    X = np.array([[1.0], [1], [2], [5], [5]])
    assert kmeans(X, 3, init=[[6], [-1e40], [90]]).cost == 0


def assert_alike_in_threads(X, monkeypatch):
    results = []
    for threads in "12":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        results.append(kmeans(X, 9, 16, seed=5))
    assert (results[0].labels == results[1].labels).all()
    assert (results[0].costs == results[1].costs).all()
    return results[0]


def test_threads_do_not_change_the_result(monkeypatch):
    X = np.random.default_rng(0).random((3000, 4))
    assert (assert_alike_in_threads(X, monkeypatch).costs != kmeans(X, 9, 16, seed=6).costs).any()


@pytest.mark.parametrize("gap", [0, 3])
def test_nor_do_they_where_starts_may_repeat(monkeypatch, gap):
    X = np.random.default_rng(0).random((4000, 9)) + gap * np.eye(9)[np.arange(4000) % 9]
    assert (assert_alike_in_threads(X, monkeypatch).labels != kmeans(X, 9, 16, seed=6).labels).any()


def test_each_restart_costs_what_its_own_labels_do():
    # Many of these starts repeat a partition under other names, and many do not.
    X = np.random.default_rng(0).normal(size=(600, 2)) + np.array([[0, 0], [30, 0], [0, 40], [50, 50]]).repeat(150, 0)
    costs, results = local_optima(X, 3, 200, init="random")
    assert len(costs) > 2
    for cost, labels in zip(costs, results, strict=True):
        assert cost == pytest.approx(sum(X[labels == c].var(axis=0).sum() * (labels == c).sum() for c in range(3)))


def test_hartigan_escapes_the_trap_that_every_lloyd_start_falls_into():
    X = [[0, 0], [6, 0], [3, 5], [3, 5]]
    assert hit_rate(X, 2, 18) == hit_rate(X, 2, 18, "random") == 0
    assert local_optima(X, 2)[0][0] == pytest.approx(18)


def test_random_starts_are_uniform():
    # Of the six pairs of corners of a long rectangle, the two short sides start in the bad local optimum.
    costs = kmeans([[0, 0], [0, 1], [9, 0], [9, 1]], 2, 6000, init="random", algorithm="lloyd").costs
    assert np.mean(costs > 2) == pytest.approx(1 / 3, abs=0.02)


@pytest.mark.parametrize(
    ("X", "k", "options"),
    [
        ([[0], [np.nan]], 1, {}),
        ([[0], [np.inf]], 1, {}),
        ([[0], [1, 2]], 1, {}),
        ([[0], [1]], 3, {}),
        ([[0], [1]], 2, {"init": [[0]]}),
        ([[0], [1]], 2, {"init": "best"}),
        ([[0], [1]], 2, {"weights": [1, 0]}),
        ([[0], [1]], 2, {"restarts": 0}),
        ([[0], [1]], 1.5, {}),
        ([[0], [1]], 2, {"seed": "x"}),
        ([[0], [1j]], 2, {}),
        ([[0], [1]], 2, {"weights": [1, np.nan]}),
        ([[0], [1]], 2, {"weights": [1e-200, 1e200]}),
        ([[0], [1e100]], 1, {"weights": [1e200, 1e200]}),
        ([[0], [np.nan]], 1, {"weights": [1, 1e100]}),
        (np.ma.masked_equal([[0], [1], [-999]], -999), 2, {}),
    ],
)
def test_bad_input(X, k, options):
    with pytest.raises(InputError):
        kmeans(X, k, **options)


def test_offers_that_wait_are_still_drawn_at_the_right_odds():
    # With k = n − 1, the point that is not drawn joins its nearest neighbour, and the cost shows how near that is.
    X, restarts = np.array([0.0, 4, 9, 15, 22]), 200_000
    squares = (X[:, None] - X) ** 2

    def chances(centers):
        nearest = squares[centers].min(axis=0)
        if len(centers) == 4:
            return np.array([16, 25, 36, 49]) == nearest.max()
        costs, odds, picks = np.minimum(squares, nearest).sum(axis=1), nearest / nearest.sum(), np.zeros(5)
        for tries in product(range(5), repeat=3):  # 2 + ⌊ln k⌋
            picks[min(tries, key=costs.__getitem__)] += odds[list(tries)].prod()
        return sum(picks[pick] * chances([*centers, pick]) for pick in np.flatnonzero(picks))

    for init, expected in (
        ("k-means++", sum(chances([first]) for first in range(5)) / 5),
        ("random", [0.4] + [0.2] * 3),
    ):
        costs = kmeans(X[:, None], 4, restarts, init=init, algorithm="lloyd").costs
        assert [np.isclose(2 * costs, gap).mean() for gap in (16, 25, 36, 49)] == pytest.approx(expected, abs=0.004)


@pytest.mark.parametrize("seed", range(40))
def test_no_move_is_missed_however_slight_its_gain(seed):
    # Rounding to int16 or float32 cannot see these gains, and weights magnify its error.
    rng = np.random.default_rng(seed)
    n, d, k = rng.choice([30, 300, 2000]), rng.choice([2, 7, 33]), rng.choice([3, 25])
    X = [rng.integers(0, 4, (n, d)) + rng.normal(size=(n, d)) * 1e-6, rng.standard_t(2, (n, d))][seed % 2]
    weights = 10 ** rng.uniform(0, 4, n) if seed % 4 > 1 else None
    result = kmeans(X, k, 2, seed, weights=weights, algorithm="lloyd" if seed % 5 == 0 else "hartigan")
    assert_local_optimum(X, k, result, weights, seed % 5 != 0, slack=1e-11)


@pytest.mark.parametrize(
    ("n", "d", "k"),
    [
        (9, 2, 3),
        (256, 1, 8),
        (32, 5, 4),
        (33, 20, 5),
        (50, 32, 25),
        (64, 9, 2),
        (256, 8, 40),
        (384, 17, 3),
        (512, 20, 10),
    ],
)
def test_kernels_for_few_points_find_planted_clusters(n, d, k):
    rng, planted = np.random.default_rng(0), np.arange(n) % k
    X = (rng.normal(size=(k, d)) * 20 + np.arange(k)[:, None] * (d < 3) * 100)[planted] + rng.normal(size=(n, d))
    result = kmeans(X, k)
    assert len(set(zip(result.labels, planted, strict=True))) == k
    assert result.costs.min() == pytest.approx(result.cost, rel=1e-4)
    assert_local_optimum(X, k, result)


@pytest.mark.parametrize("seed", range(60))
def test_kernels_for_few_points_end_in_a_local_optimum(seed):
    rng, n = np.random.default_rng(seed), [5, 31, 32, 33, 63, 64, 65, 96, 385, 512][seed % 10]
    d, k = rng.integers(6, 33), rng.integers(1, min(n, 70) + 1)
    X = [rng.random((n, d)), rng.integers(0, 2, (n, d)), rng.random((n // 2 + 1, d))[np.arange(n) // 2]][seed % 3]
    result = kmeans(X, k, 21, seed, init="random" if seed % 4 == 0 else "k-means++")
    assert_local_optimum(X, k, result, slack=1e-4)
    assert result.cost == pytest.approx(result.costs.min(), rel=1e-4, abs=1e-9)


@pytest.mark.parametrize(("d", "copies"), [(2, 3), (20, 3), (20, 30), (2, 200)])
@pytest.mark.parametrize("init", ["plain", "random"])
def test_every_kernel_draws_its_starts_at_the_right_odds(d, copies, init):
    # Hartigan's method cannot leave the split of this rectangle's long sides, where a third of random starts begin.
    X = np.pad(np.repeat([[0, 0], [0, 5], [6, 0], [6, 5]], copies, axis=0), ((0, 0), (0, d - 2)))
    costs = kmeans(X, 2, 20_000, init=init).costs
    assert np.mean(costs > 30 * copies) == pytest.approx(1 / 3 if init == "random" else 25 / (25 + 36 + 61), abs=0.02)


def exact_cost(X, weights, labels):
    X, weights = (np.vectorize(Fraction, otypes=[object])(array) for array in (X, weights))
    clusters = [(X[labels == c], weights[labels == c]) for c in set(labels)]
    return sum(w @ ((rows - w @ rows / w.sum()) ** 2).sum(axis=1) for rows, w in clusters)


def assert_no_move_gains_in_fractions(X, k, result, weights):
    cost = exact_cost(X, weights, result.labels)
    assert len(set(result.labels)) == k
    assert result.cost == pytest.approx(float(cost), rel=1e-9, abs=0)
    for i, c in product(range(len(X)), range(k)):
        moved = np.where(np.arange(len(X)) == i, c, result.labels)
        assert exact_cost(X, weights, moved) >= cost * Fraction(9999, 10000)


@pytest.mark.parametrize("far", [1e7, 1e12, 1e20, 1e140])
@pytest.mark.parametrize("options", [{}, {"algorithm": "lloyd"}, {"init": [[0], [2], [1e200]]}, {"init": "random"}])
def test_a_far_outlier_hides_nothing(far, options):
    assert kmeans([[0], [1], [2], [100], [101], [102], [far]], 3, **options).cost == 4


@pytest.mark.parametrize("seed", range(24))
def test_extreme_distances_and_weights(seed):
    rng = np.random.default_rng(seed)
    X, weights = rng.normal(size=(18, 2)), np.ones(18)
    X[: seed % 3] *= 10.0 ** rng.choice([5, 9, 16, 60])
    weights[rng.integers(18, size=3)] = 10.0 ** rng.choice([-40, -7, 3, 6, 9, 46, 150], 3)
    assert_no_move_gains_in_fractions(X, 4, kmeans(X, 4, 16, seed, weights=weights), weights)


@pytest.mark.parametrize(("n", "d", "k"), [(9, 2, 3), (100, 1, 4), (20, 5, 4), (50, 6, 14), (90, 30, 3), (300, 3, 9)])
def test_kernels_for_few_points_take_weights(n, d, k):
    rng = np.random.default_rng(n)
    X, weights = rng.random((n, d)), rng.uniform(0.1, 3, n)
    result = kmeans(X, k, weights=weights)
    assert_local_optimum(X, k, result, weights, slack=1e-3)
    assert result.cost == pytest.approx(result.costs.min(), rel=1e-4)
    heavy = np.where(np.arange(n) % 3, 1, 2000)
    costs, results = local_optima(X, k, weights=heavy)
    assert costs[0] == pytest.approx(float(exact_cost(X, heavy.astype(float), results[0])), rel=1e-12)
    assert costs[0] <= 1.1 * kmeans(X, k, weights=heavy).cost


@pytest.mark.parametrize(("d", "copies"), [(2, 3), (20, 3), (20, 30), (2, 200)])
def test_every_kernel_draws_its_starts_by_weight(d, copies):
    # A run ends split between top and bottom if both starts are on one short side.
    corners, weights = np.array([[0, 0], [0, 5], [5.5, 0], [5.5, 5]]), np.array([2.0, 2, 1, 1])
    X = np.pad(corners.repeat(copies, axis=0), ((0, 0), (0, d - 2)))
    costs = kmeans(X, 2, 20_000, init="random", weights=weights.repeat(copies)).costs
    assert np.mean(costs > 39 * copies) == pytest.approx(4 / 6 * 2 / 4 + 2 / 6 * 1 / 5, abs=0.02)


@pytest.mark.parametrize("threads", ["4,2", "0", "", "many"])
def test_any_setting_of_threads_gives_the_result(monkeypatch, threads):
    X = np.random.default_rng(0).random((3000, 4))
    expected = kmeans(X, 9, 32).cost
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    assert kmeans(X, 9, 32).cost == expected


def test_no_seed_draws_one():
    X = np.random.default_rng(0).random((200, 4))
    assert (kmeans(X, 9, seed=None).costs != kmeans(X, 9, seed=None).costs).any()


def test_a_data_frame_has_the_columns_that_solve_takes():
    frame = pandas.DataFrame({"x": [0, 1, 10, 11], "target": [0, 50, 0, 50], "name": list("abcd")})
    assert kmeans(frame, 2).cost == solve(frame, 2).cost == 1
