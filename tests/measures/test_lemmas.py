"""The paper's lemmas, on what the product finds and on what the definitions give."""

from fractions import Fraction
from itertools import combinations, permutations, product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kcsearch import clusterability, clustering_distance
from tests import naive
from tests.measures import twin

gammas = st.sampled_from([Fraction(9, 8), Fraction(3, 2), 2, 4]).map(Fraction)


def clusterings(D, alpha, gamma):
    return clusterability(D, distances=True, alpha=alpha, gamma=float(gamma))["clusterings"]


@given(twin.metrics(most=7), gammas)
def test_lemma_2_2_distances_are_regular(D, gamma):
    for labels in clusterings(D, 0.25, gamma):
        for A, B in permutations(twin.parts(labels), 2):
            for x, y in product(A, B):
                mean = twin.mean(D, y, A)
                assert (gamma - 1) / gamma * mean <= D[x][y] <= (gamma**2 + 1) / (gamma * (gamma - 1)) * mean
            for x, y in product(A, A):
                assert D[x][y] <= 2 / (gamma - 1) * twin.mean(D, x, B)


@given(st.integers(0, 10**6), gammas)
def test_lemma_2_5_distinct_clusterings_differ_much(seed, gamma):
    """On enough points that the bound is more than one point."""
    rng = np.random.default_rng(seed)
    X = np.tile(rng.normal(size=(2, 1, 3)) * 5 + rng.normal(size=(2, 2, 3)), (1, 20, 1)).reshape(80, 3)
    X += 0.05 * rng.normal(size=X.shape)
    for first, second in combinations(
        clusterability(X, alpha=0.2, gamma=float(gamma), labellings=30)["clusterings"], 2
    ):
        assert clustering_distance(first, second) >= 0.2 * (gamma - 1) ** 2 / (2 * gamma**2 - gamma + 1)


def is_ball(D, C):
    return any([y for y in range(len(D)) if D[x][y] <= radius] == C for x in C for radius in D[x])


def are_nested_or_disjoint(A, B):
    return len(set(A) & set(B)) in (0, len(A), len(B))


@given(twin.metrics(most=7))
def test_lemma_3_1_clusters_are_balls_and_form_a_tree(D):
    clusters = twin.clusters(D, 0, Fraction(3001, 1000))
    assert all(is_ball(D, C) for C in clusters)
    assert all(are_nested_or_disjoint(A, B) for A, B in combinations(clusters, 2))


def test_the_four_cycle_shows_that_lemma_3_1_needs_gamma_above_3():
    assert twin.clusters(twin.CYCLE, 0.5, 3) == [[0, 1], [0, 1, 2, 3], [0, 3], [1, 2], [2, 3]]
    assert not is_ball(twin.CYCLE, [0, 1])
    assert not are_nested_or_disjoint([0, 1], [1, 2])


@given(st.integers(0, 10**6), st.integers(1, 3))
def test_a_transform_never_lowers_gamma(seed, d):
    rng = np.random.default_rng(seed)
    labels = np.arange(7) % rng.integers(2, 4)
    before = rng.integers(-9, 10, size=(7, d)) + 15 * labels[:, None]
    after, gamma = before, clusterability(before, labels)["gamma"]
    for _ in range(60):  # a random walk of single points, through Γ-transforms only
        step = after + rng.integers(-2, 3, size=d) * (np.arange(7) == rng.integers(7))[:, None]
        after = step if naive.is_transform(before, step, labels) else after
    folded = np.abs(before - 15 * labels[:, None] - 2) + 60 * labels[:, None]
    assert naive.is_transform(before, folded, labels)
    assert min(clusterability(X, labels)["gamma"] for X in (after, folded)) >= gamma * (1 - 1e-12)
