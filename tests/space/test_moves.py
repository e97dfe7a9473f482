"""The moves, against brute force on few points."""

import numpy as np
import pytest

import kcsearch
from kcsearch.space.layout import Effort
from kcsearch.space.moves import weighing
from kcsearch.space.moves.changes import MOVES, resized, side_by_side
from kcsearch.space.moves.far_points import core, with_far_points
from kcsearch.space.moves.plant import Plant
from kcsearch.space.moves.programme import Programme
from kcsearch.space.placement import is_transform
from kcsearch.space.rivals import assess
from kcsearch.space.snapping import snap
from tests import naive


def folded(weights=(1, 1, 1, 1)):
    """The smallest violation in the plane: the third point is folded onto the side of the second."""
    before = np.array([[0, 0], [-2, -1], [-1, 1], [2, 0]], float)
    after = np.column_stack([before[:, 0], -abs(before[:, 1])])
    return Plant(before, after, np.array(weights), np.array([0, 0, 0, 1]), np.array([1, 0, 0, 1])).normalized()


def candidate_of(plant):
    return assess(plant.before, plant.after, plant.weights, plant.labels, Effort())


def moved_by_brute_force(candidate):
    before, after, labels = snap(candidate.before, candidate.after, candidate.weights, candidate.labels)
    k = labels.max() + 1
    (best, gamma), (second, _) = naive.ranking(before, k)[:2]
    assert best == naive.cost(before, labels) < second and naive.is_transform(before, after, gamma)
    assert naive.ranking(after, k)[0][0] < naive.cost(after, gamma)
    return kcsearch.check(before, after, k).moved


@pytest.mark.parametrize(("k", "d"), [(3, 2), (5, 2), (4, 1)])
def test_far_points_keep_a_violation_and_the_core_drops_them_again(k, d):
    whole = with_far_points(candidate_of(folded()), k, d)
    assert is_transform(whole.before, whole.after, whole.labels)
    assert moved_by_brute_force(whole) == 1
    assert core(Plant.of_candidate(whole, 2)).rival.tolist() in ([1, 0, 0, 1], [0, 1, 1, 0])


def test_two_plants_side_by_side_move_the_points_of_both():
    assert moved_by_brute_force(candidate_of(side_by_side(folded(), folded()))) == 2


def test_weighing_finds_the_weights_that_move_the_most():
    weighed = weighing.most_moved(folded((3, 2, 2, 2)), 0, True, np.random.default_rng(0), Effort())
    assert (weighed.n, moved_by_brute_force(candidate_of(weighed))) == (9, 4)
    assert weighing.most_moved(folded((3, 2, 2, 2)), 5, True, np.random.default_rng(0), Effort()) is None


def test_weighing_sheds_points():
    weighed = weighing.fewest(folded((9, 9, 9, 9)), 5, 36, np.random.default_rng(0), Effort())
    assert weighed.n == 5 and moved_by_brute_force(candidate_of(weighed)) > 0


def test_the_gradients_of_the_programme_match_differences():
    programme = Programme(folded((3, 2, 2, 2)), 0.01, keep_rival=True, effort=Effort())
    x = np.random.default_rng(0).uniform(1, 2, 8 + 8 + 4 + 3)
    rows = programme.constraints(x)
    steps = [programme.constraints(x + step) - programme.constraints(x - step) for step in 1e-6 * np.eye(len(x))]
    np.testing.assert_allclose(rows[:, 1:], np.array(steps)[:, :, 0].T / 2e-6, atol=1e-6)


@pytest.mark.parametrize("name", MOVES)
def test_a_move_leaves_its_parent_alone_and_makes_a_whole_plant(name):
    parent = folded((9, 5, 4, 2))
    packed = parent.pack()
    rng = np.random.default_rng(0)
    children = [MOVES[name].change(parent, rng) for _ in range(30)]
    children = [resized(child, 17, rng) for child in children if child]
    assert children and parent.pack() == packed
    for child in children:
        assert (child.n, child.weights.min() >= 1) == (17, True)
        assert set(child.labels) == set(child.rival) == set(range(child.k))


def test_the_heaps_of_a_case_become_its_sites_again():
    plant = folded((5, 5, 5, 5))
    before, after, _ = snap(plant.before, plant.after, plant.weights, plant.labels)
    again = Plant.of_case(kcsearch.check(before, after, 2), 2)
    assert again.weights.tolist() == [5] * 4
    assert again.before == pytest.approx(plant.before, abs=1e-3)
