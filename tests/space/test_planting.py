import numpy as np
import pytest
from scipy.spatial.distance import pdist

from kcsearch.measures.hypothesis import Bound
from kcsearch.partitions import moved
from kcsearch.proof.verdict import decide
from kcsearch.space import families, planting
from kcsearch.space.layout import Effort, Goal, Layout
from kcsearch.space.refinement import refine
from kcsearch.space.snapping import snap
from kcsearch.space.steering import estimate, reweigh, shortfall
from tests import naive


def goal_of(aim, *bounds, extra_dimensions=0):
    return Goal(aim, tuple(map(Bound.parse, bounds)), extra_dimensions)


def layouts(n, d, k, count, geometry="sites"):
    rng = np.random.default_rng(0)
    for _ in range(count):
        yield families.geometry(geometry).sample(n, d, k, lambda _, low, high: rng.uniform(low, high), rng)


def violations(n, d, k, goal, count, geometry="sites"):
    for layout in layouts(n, d, k, count, geometry):
        candidate = planting.plant(layout, goal, Effort())
        if candidate and candidate.margin > 1e-5:
            yield candidate


def proven(candidate):
    before, after, labels = snap(candidate.before, candidate.after, candidate.weights, candidate.labels)
    case = decide(before, after, int(labels.max()) + 1, hint=labels, distinct=True)
    assert case.verdict == "violation"
    return case


def test_planted_violations_hold_by_brute_force():
    candidates = list(violations(7, 2, 2, goal_of("moved"), 8))
    assert len(candidates) >= 4
    for candidate in candidates:
        before, after, labels = snap(candidate.before, candidate.after, candidate.weights, candidate.labels)
        best, second = naive.ranking(before, 2)[:2]
        assert naive.cost(before, labels) == best[0] < second[0]
        assert naive.is_transform(before, after, labels)
        assert moved(labels, np.array(naive.ranking(after, 2)[0][1])) == candidate.moved > 0


@pytest.mark.parametrize(
    ("shape", "bounds"),
    [
        ((24, 2, 2), ["alpha>=1/2"]),
        ((24, 2, 3), ["alpha>=1/3"]),
        ((24, 2, 4), ["alpha>=1/4"]),
        ((30, 2, 2), ["alpha<=0.1", "strength<=0.001"]),
        ((30, 2, 2), ["gamma>=3", "strength>=0.02"]),
        ((30, 2, 2), ["share<=0.2"]),
        ((30, 2, 2), ["gamma<=1.5"]),
        ((30, 2, 3), ["share>=0.5"]),
        ((40, 2, 2), ["spacing>=0.03", "moved>=19"]),
        ((300, 2, 3), ["spacing>=0.0087", "share>=0.4"]),  # a fifth of a grid's
        ((24, 3, 2), ["spacing>=0.1", "gamma>=1.5", "alpha>=0.2"]),
    ],
    ids=str,
)
def test_bounds_steer_to_a_case_that_meets_them_exactly(shape, bounds):
    goal = goal_of("moved", *bounds)
    case = proven(next(each for each in violations(*shape, goal, 60) if not shortfall(each, goal.bounds)))
    assert case.n == shape[0]
    assert all(bound.holds(case) for bound in goal.bounds)


@pytest.mark.parametrize("name", ["alpha", "gamma", "spacing", "strength", "share", "moved"])
def test_an_estimate_is_close_to_the_proven_measure(name):
    candidate = next(violations(20, 2, 2, goal_of("strength", "spacing>=0.02"), 10))
    assert estimate(candidate, name) == pytest.approx(Bound(name, True, 0).value_of(proven(candidate)), rel=0.01)


def test_an_unreachable_bound_gives_a_violation_that_falls_short():
    goal = goal_of("moved", "spacing>=0.9")
    candidate = next(violations(12, 2, 2, goal, 10))
    assert 0.05 < Bound("spacing", True, 0).value_of(proven(candidate)) < 0.9


def test_gamma_passes_2_8_with_a_quarter_of_the_points_in_each_cluster():
    sites = np.array([[-1, 0.3], [-1, -0.3], [0, 0], [1, 0.2], [1, -0.2]])
    layout = Layout(sites, np.array([1, 1, 4, 1, 1]), np.array([0, 0, 0, 1, 1]), np.array([0, 0, 1, 1, 1]))
    case = proven(planting.plant(layout, goal_of("separation", "alpha>=0.25"), Effort()))
    assert Bound.parse("gamma>=2.8").holds(case)


def test_the_spread_geometry_gives_points_with_room_between_them():
    case = proven(next(violations(30, 2, 2, goal_of("moved"), 10, "spread")))
    assert Bound.parse("spacing>=0.03").holds(case)
    assert Bound.parse("alpha>=0.1").holds(case)


def test_too_many_points_to_dissolve_are_spread_on_a_coarse_grid(monkeypatch):
    monkeypatch.setattr(planting, "MOST_DISSOLVED", 0)
    goal = goal_of("moved", "spacing>=0.0002")
    case = proven(next(each for each in violations(40, 2, 2, goal, 20) if not shortfall(each, goal.bounds)))
    assert goal.bounds[0].holds(case)
    assert case.after.max() <= 5000


def test_only_the_side_after_uses_the_extra_dimensions():
    cases = [proven(each) for each in violations(12, 2, 2, goal_of("strength", extra_dimensions=2), 6)]
    assert all(case.d == 4 and not case.before[:, 2:].any() for case in cases)
    assert any(np.ptp(case.after[:, 2:]) > 1e-3 * np.ptp(case.after) for case in cases)


def test_a_warm_start_keeps_the_shape_that_it_is_given():
    first = next(violations(40, 2, 3, goal_of("moved"), 10))
    layout = Layout(first.before, first.weights, first.labels, first.rival, first.after)
    again = planting.plant(layout, goal_of("moved"), Effort())
    assert again.moved == first.moved
    assert again.margin > 0.98 * first.margin
    assert np.corrcoef(pdist(again.after), pdist(first.after))[0, 1] > 0.99


def test_weights_are_refused_when_a_cluster_has_too_many_sites():
    layout = Layout(np.eye(6), np.ones(6, int), np.array([0, 0, 0, 0, 0, 1]), np.array([0, 0, 1, 1, 1, 1]))
    assert reweigh(layout, goal_of("moved", "alpha>=0.5")) is None


class Mirror:
    def move(self, points, labels, ask, rng):
        return np.column_stack([points[:, 0], abs(points[:, 1])])


class Stretch:
    def move(self, points, labels, ask, rng):
        return 2 * points


def test_a_motion_of_integers_stays_exact_and_a_false_one_is_dropped():
    points = np.array([[0, 0], [7, 5], [7, -2], [4, 1], [8, -1]])
    arguments = Goal(), lambda _, low, high: low, np.random.default_rng(0), Effort()
    layout = Layout(points, np.ones(5, int))
    case = proven(refine(layout, 2, Mirror(), *arguments))
    assert case.before.tolist() == points.tolist()
    assert case.after.tolist() == abs(points).tolist()
    assert refine(layout, 2, Stretch(), *arguments) is None


def test_fixed_points_keep_their_spacing_under_the_free_transform():
    rng = np.random.default_rng(0)
    grid = np.array([(x, y) for x in range(6) for y in range(4)]) + rng.normal(0, 0.1, (24, 2))
    goal = goal_of("moved", "spacing>=0.09")
    for _ in range(5):
        layout = Layout(grid, np.ones(24, int))
        candidate = refine(layout, 2, "free", goal, lambda _, low, high: rng.uniform(low, high), rng, Effort())
        assert estimate(candidate, "spacing") >= 0.09
