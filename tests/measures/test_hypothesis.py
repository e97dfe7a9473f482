from fractions import Fraction

import numpy as np
import pytest

from kcsearch import Bound, InputError, check
from kcsearch.measures.hypothesis import as_hypotheses
from kcsearch.measures.roots import sign_of_sum
from tests.proof.examples import SQUARE

HAIR = Fraction(1, 10**40)


def assert_exactly(case, name, value):
    for at_least in (True, False):
        assert Bound(name, at_least, value).holds(case)
        assert Bound(name, at_least, value - HAIR).holds(case) == at_least
        assert Bound(name, at_least, value + HAIR).holds(case) != at_least
    assert Bound(name, True, value).value_of(case) == pytest.approx(float(value))


@pytest.mark.parametrize("name, value", [("alpha", "1/4"), ("share", "1/4"), ("moved", "1"), ("strength", "1/16")])
def test_a_bound_is_met_at_equality_and_not_a_hair_beyond(name, value):
    assert_exactly(check(*SQUARE, 2), name, Fraction(value))


@pytest.mark.parametrize("direction", [[1], [1, 1], [10**30, 7, 1]])
def test_so_are_the_measures_that_take_roots(direction):
    X = np.outer(np.array([0, 1, 5, 6, 7], dtype=object), np.array(direction, dtype=object))
    case = check(X, X, 2)
    assert_exactly(case, "gamma", Fraction(9, 2))
    assert_exactly(case, "spacing", Fraction(1, 7))


def test_an_infinite_gamma_is_above_every_value():
    for k in (1, 2):
        case = check([0, 0, 5], [0, 0, 5], k)
        assert Bound.parse("gamma>=1e99").holds(case)
        assert not Bound.parse("gamma<=1e99").holds(case)


def test_a_sum_of_roots_that_is_nearly_zero():
    big = 10**100
    assert sign_of_sum([(1, big + 1), (1, big - 1), (-2, big)]) == -1  # the root is concave
    assert sign_of_sum([(1, 18), (1, 12), (-3, 2), (-2, 3), (5, 0)]) == 0


@pytest.mark.parametrize(
    "text, plain",
    [("spacing>=0.03", "spacing>=0.03"), (" α ≥ 1/3 ", "alpha>=1/3"), ("Gamma<=2.50e1", "gamma<=25")],
)
def test_texts_are_read_exactly(text, plain):
    assert str(Bound.parse(text)) == plain
    assert Bound.parse(plain) == Bound.parse(text)


@pytest.mark.parametrize(
    "where, cause",
    [
        ("alpha", "quote it"),
        ("alpha>0.2", "NAME>=NUMBER"),
        ("alpha>=nan", "NAME>=NUMBER"),
        ("alpha>=1/0", "NAME>=NUMBER"),
        ("gamma>=1e999999999", "NAME>=NUMBER"),
        ("beta>=1", "choose from alpha, gamma"),
        ("share>=50", "from 0 to 1"),
        ("gamma<=-1", "at least 0"),
        ([len], "has a method holds"),
        (Bound, "not the class"),
    ],
)
def test_a_bad_hypothesis_is_refused_with_its_cause(where, cause):
    with pytest.raises(InputError, match=cause):
        as_hypotheses(where)


def test_the_shortfall_grows_with_the_distance_from_the_bound():
    assert [Bound.parse("gamma>=4").shortfall(value) for value in (np.inf, 4, 3, 0)] == [0, 0, 0.25, 1]
    assert [Bound.parse("gamma<=4").shortfall(value) for value in (0, 4, 8, np.inf)] == [0, 0, 0.5, 1]
