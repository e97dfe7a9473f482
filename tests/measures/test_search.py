from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcsearch import clusterability
from kcsearch.measures import clusterings
from tests.measures import twin

alphas = st.sampled_from([Fraction(1, 10), Fraction(1, 4), Fraction(1, 3), Fraction(2, 5)])


def find(D, alpha, gamma):
    return clusterability(D, distances=True, alpha=float(alpha), gamma=float(gamma))


@given(twin.metrics(most=5), alphas, st.sampled_from([Fraction(11, 10), 2, 3, Fraction(301, 100), 7]))
def test_an_exhaustive_search_finds_what_the_definition_does(D, alpha, gamma):
    found = find(D, alpha, gamma)
    assert found["exhaustive"]
    assert sorted(found["clusterings"]) == twin.clusterings(D, alpha, gamma)


@given(twin.metrics(most=8), alphas, st.sampled_from([Fraction(301, 100), 4, 11]))
def test_the_family_holds_what_the_definition_does(D, alpha, gamma):
    found, clusters = find(D, alpha, gamma), twin.clusters(D, alpha, gamma)
    assert sorted(found["clusters"]) == clusters
    minimal = [C for C in clusters if not any(set(B) < set(C) for B in clusters)]
    assert sorted(found["minimal"]) == minimal
    for C, parent in zip(found["clusters"][1:], found["parents"][1:], strict=True):
        assert found["clusters"][parent] == min((B for B in clusters if set(B) > set(C)), key=len)
    covers = [
        list(cover)
        for count in range(2, len(D) + 1)
        for cover in combinations(clusters, count)
        if sum(map(len, cover)) == len(D) == len(set().union(*cover))
    ]
    assert (found["partition"] and twin.parts(found["partition"])) == max(covers, key=len, default=None)
    assert found["partition_is_minimal"] == (minimal in covers)


@pytest.mark.parametrize("unit", [1, 0.1, 1 / 3, np.pi])
def test_the_four_cycle_meets_gamma_3_with_equality(unit):
    D = unit * np.array(twin.CYCLE)
    assert find(D, 0.5, 3)["clusterings"] == [[0, 0, 1, 1], [0, 1, 1, 0]]
    above = find(D, 0.5, 3 + 1e-9)
    assert (above["clusterings"], above["clusters"]) == ([], [[0, 1, 2, 3]])


def test_a_share_that_is_met_with_equality_counts():
    X = [*range(7), *range(1000, 1018)]
    assert 0.28 * 25 > 7
    assert len(clusterability(X, alpha=0.28, gamma=5)["clusterings"]) == 1


@pytest.mark.parametrize("gamma", [2, 5])
def test_coincident_points_are_never_parted(gamma):
    assert clusterability([0] * 4 + [9] * 4, alpha=0.25, gamma=gamma)["clusterings"] == [[0] * 4 + [1] * 4]


@pytest.mark.parametrize("seed", range(6))
def test_sampling_finds_what_the_subsets_do(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(5, 3))[rng.integers(5, size=16)] + 0.15 * rng.normal(size=(16, 3))
    every = clusterability(X, alpha=0.18, gamma=1.3)
    monkeypatch.setattr(clusterings, "MAX_SUBSET_POINTS", 0)
    sampled = clusterability(X, alpha=0.18, gamma=1.3)
    assert (every["method"], sampled["method"], sampled["exhaustive"]) == ("subsets", "sampling", False)
    assert sampled["clusterings"] == every["clusterings"] != []


def test_sampling_finds_all_groupings_of_four_equidistant_blobs():
    blob = np.arange(1000) % 4
    X = np.eye(4)[blob] + 0.01 * np.random.default_rng(0).normal(size=(1000, 4))
    found = clusterability(X, alpha=0.2, gamma=1.4)["clusterings"]
    assert len(found) == 14  # the partitions of four things into two or more parts
    assert all(labels == labels[:4] * 250 for labels in found)


@pytest.mark.parametrize("gamma", [1.5, 3.5])
def test_noise_has_no_clustering(gamma):
    assert clusterability(np.random.default_rng(0).random((400, 2)), alpha=0.1, gamma=gamma)["clusterings"] == []


def test_too_many_clusterings_are_cut_short_and_say_so():
    found = find(1 - np.eye(12), 0.01, 1.1)
    assert len(found["clusterings"]) == clusterings.MAX_CLUSTERINGS
    assert not found["exhaustive"]
