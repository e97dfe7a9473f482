import pickle
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from kcsearch import Case, InputError, check
from tests import naive
from tests.proof.examples import SQUARE, arcs, assert_true_violation


def printed(X, form):
    return [[form % value for value in row] for row in np.asarray(X).tolist()]


def turned(X, angle=0.7):
    return X @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


@pytest.mark.parametrize("form", [np.float64, np.float32, "%.18e", "%.15g", "%.10f", "%f", "%r"])
def test_the_papers_arcs_are_repaired(form):
    sides = [
        [[form % v for v in row] for row in side.tolist()] if isinstance(form, str) else side.astype(form)
        for side in arcs()
    ]
    case = check(*sides, 2)
    assert (case.verdict, case.moved) == ("violation", 1) and "float rounding" in case.note
    assert naive.is_transform(case.before, case.after, case.labels_before)
    assert float(case.user_cost_before) == pytest.approx(11.526281, abs=1e-4)
    assert float(case.cost_after * case.scale**2) == pytest.approx(
        3.855649, abs=1e-3 if form in (np.float32, "%f") else 1e-6
    )
    assert check(*sides, 2, exact=True).verdict == "invalid"


@pytest.mark.parametrize("seed", range(6))
def test_a_rigid_motion_in_floats_is_repaired(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(60, 3)) + 4 * random.normal(size=(2, 3))[np.arange(60) % 2] + 10.0**seed
    case = check(X, X @ np.linalg.qr(random.normal(size=(3, 3)))[0], 2)
    assert case.verdict == "consistent" and naive.is_transform(case.before, case.after, case.labels_before)


@pytest.mark.parametrize(
    ("far", "grown"), [("0", "1.000000001"), ("1e17", "100000000000000002"), ("1e9", "1000000001.001")]
)
def test_a_small_miss_that_was_meant_is_invalid(far, grown):
    before = [far, str(Fraction(far) + 1), "-50"]
    case = check(before, [far, grown, "-50"], 2)
    assert case.verdict == "invalid" and "points 0 and 1" in case.note


def test_sides_must_match():
    with pytest.raises(InputError, match="4 × 2, and after is 3 × 2"):
        check(SQUARE[0], SQUARE[1][:3], 2)
    with pytest.raises(InputError, match="above the number of points"):
        check(*SQUARE, 5)


@pytest.mark.parametrize("form", ["%.17g", "%f"])
def test_close_points_do_not_make_a_repair_large(form):
    X = np.random.default_rng(0).normal(size=(500, 2)) + np.arange(500)[:, None] % 2 * 6
    X[2:20:2] = X[22:40:2] + 1e-4
    case = check(printed(X, form), printed(turned(X), form), 2)
    assert case.verdict == "consistent"
    assert abs(case.points_after - turned(X)).max() < (5e-3 if form == "%f" else 1e-9)


def test_a_repair_never_hides_a_violation():
    heaps = [[0.123457, 0.234567], [-0.876563, -0.265443], [-0.376553, 0.734577], [1.123477, 0.234567]]
    before = np.repeat(heaps, 2, axis=0) + [[0, 0], [0.00005, 0]] * 4
    after = before.copy()
    after[4:6] = [[-0.376553, -0.265443], [-0.376502, -0.265443]]  # one unit too far apart
    case = check(printed(before, "%f"), printed(after, "%f"), 2)
    assert case.verdict == "violation"
    assert abs(case.points_after - after).max() < 1e-5
    assert_true_violation(case)


def test_a_repair_that_would_change_the_optimum_is_not_made():
    """One point swings about the x axis. Γ ties at a cosine of −1/2, and a repair works in its favour."""
    before = np.pad(SQUARE[0], [(0, 0), (0, 1)]) + np.array([0.123457, 0.234567, 0.345678])
    outcomes = set()
    for cosine in np.linspace(-0.50002, -0.49999, 60):
        after = before.copy()
        after[2, 1:] += cosine - 1, np.sqrt(1 - cosine**2)
        sides = printed(before, "%f"), printed(after, "%f")
        given = check(*sides, 2, exact=True)
        case = check(*sides, 2)
        assert np.array_equal(case.labels_after, given.labels_after)
        outcomes.add(case.verdict)
    assert outcomes == {"consistent", "violation", "invalid"}


MAP = [[0, 6], [10.5, 3], [6.5, 11.5], [0, 8]], [[-1.5, 9], [11, 3.5], [7.5, 10], [-0.5, 6.5]]


@pytest.mark.parametrize(
    "origin, unit, form",
    [
        ([500_000, 5_000_000], 1, "%.1f"),  # half metres, which fill a float32
        ([1.7e15, 1.7e15], 1, "%.1f"),  # and a float64
        ([52.520008, 13.404954], 2e-6, "%f"),  # degrees
    ],
)
def test_numbers_that_are_coarse_beside_their_spread_are_meant(origin, unit, form):
    before, after = (printed(np.tile(side, (2, 1)) * unit + origin, form) for side in MAP)
    case = check(before, after, 2)
    assert case.verdict == "invalid"
    assert "rounding" not in case.note


def test_short_decimals_are_exact_however_small_the_miss():
    before = [[0, 0], [100_000.5, 0], [900_000.5, 5_000_000.5]]
    assert check(before, [[0, 0], [100_000.5, 0.5], before[2]], 2).verdict == "invalid"


def test_a_far_outlier_excuses_no_miss_among_the_others():
    before = np.vstack([np.random.default_rng(0).normal(size=(8, 2)), [1e13 / 3, 0]])
    after = before.copy()
    after[:8] *= 1.0001
    after[8] *= 2
    assert check(before, after, 2).verdict == "invalid"


def test_after_may_have_more_dimensions():
    case = check([0, 10, 30, 31], [[0, 0], [6, 8], [40, 0], [40, 1]], 2)
    assert (case.verdict, case.before.tolist()) == ("consistent", [[0, 0], [10, 0], [30, 0], [31, 0]])
    with pytest.raises(InputError, match="4 × 2, and after is 4 × 1"):
        check(SQUARE[0], [0, 10, 30, 31], 2)


@pytest.mark.parametrize("timeout", [-1, float("nan")])
def test_a_timeout_must_be_a_time(timeout):
    with pytest.raises(InputError, match="timeout"):
        check(*SQUARE, 2, timeout=timeout)


def test_a_large_pair_that_gets_no_time_still_has_true_points_and_costs(monkeypatch):
    monkeypatch.setattr("kcsearch.deadline.PIECE", 10)
    X = np.random.default_rng(0).normal(size=(100, 5))
    case = check(X[:, :4].round(2), X, 4, timeout=0)
    assert case.verdict == "unproven"
    assert callable(vars(case)["after"])  # no time went on integers that nobody has asked for
    assert pickle.loads(pickle.dumps(case)) == replace(case, note="") == Case.from_json(case.to_json())
    assert np.array_equal(case.points_before, np.c_[X[:, :4].round(2), np.zeros(100)])
    assert np.array_equal(case.points_after, X)
    assert case.cost_before == naive.cost(case.before, case.labels_before)
    assert case.cost_after == naive.cost(case.after, case.labels_after)
