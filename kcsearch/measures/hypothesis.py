"""Hypotheses: the conditions under which a conjecture says that k-means is consistent.

A proven violation that meets them refutes the conjecture. Searches, `shrink` and the paper's claims all state theirs
this way. The module is quick to import: the measures that need Numba load when they are first used.
"""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, Protocol, Self, runtime_checkable

import numpy as np

from kcsearch.case import Case
from kcsearch.errors import InputError
from kcsearch.partitions import cost

_BOUND = re.compile(r"\s*(\w+)\s*(>=|<=|≥|≤)\s*(\S+)\s*")
_NUMBER = re.compile(r"[+-]?(\d{1,30}/0*[1-9]\d{0,29}|(\d{1,30}\.?\d{0,30}|\.\d{1,30})([eE][+-]?\d{1,2})?)", re.ASCII)
_LETTERS = {"α": "alpha", "γ": "gamma"}


@runtime_checkable
class Hypothesis(Protocol):
    """A condition on a case. Any object with this one method will do.

    Examples
    --------
    >>> import numpy as np
    >>> import kcsearch
    >>> class EqualSizes:
    ...     def holds(self, case):
    ...         return len(set(np.bincount(case.labels_before))) == 1
    >>> X = [0, 1, 2, 10, 11, 12]
    >>> kcsearch.shrink_case(kcsearch.check(X, X, k=2), where=EqualSizes()).n
    4
    """

    def holds(self, case: Case) -> bool:
        """Whether the case meets the condition.

        Parameters
        ----------
        case
            A proven case. Its coordinates are integers, so the answer can and should be exact.

        Returns
        -------
        bool
        """


Where = str | Hypothesis | Iterable[str | Hypothesis] | None


@dataclass(frozen=True)
class Bound:
    """The hypothesis that a measure of a case is at least, or at most, some value.

    Parameters
    ----------
    name
        The measure: alpha, gamma, spacing, strength, share or moved.
    at_least
        True for >=, and False for <=.
    value
        The limit, which is met by a measure that equals it.

    Examples
    --------
    >>> import kcsearch
    >>> case = kcsearch.check([0, 1, 9, 10], [0, 1, 19, 20], k=2)
    >>> kcsearch.Bound.parse("spacing>=0.05").holds(case)
    True
    """

    name: str
    at_least: bool
    value: Fraction

    def __post_init__(self) -> None:
        if self.name not in MEASURES:
            raise InputError(f"there is no measure {self.name!r}; choose from {', '.join(MEASURES)}")
        object.__setattr__(self, "value", Fraction(str(self.value)))  # the float 0.1 means a tenth
        most = MEASURES[self.name].most
        if not 0 <= self.value <= most:
            allowed = "at least 0" if most == math.inf else f"from 0 to {most}"
            raise InputError(f"{self}: {self.name} is always {allowed}")

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read a bound.

        Parameters
        ----------
        text
            NAME>=VALUE or NAME<=VALUE. The value is a decimal or a fraction such as 1/3, and is meant exactly.

        Returns
        -------
        Bound
        """
        parts = _BOUND.fullmatch(text)
        if not parts or not _NUMBER.fullmatch(parts[3]):
            raise InputError(f"{text!r} is not of the form 'NAME>=NUMBER' or 'NAME<=NUMBER'; in a shell, quote it")
        name = parts[1].lower()
        return cls(_LETTERS.get(name, name), parts[2] in (">=", "≥"), Fraction(parts[3]))

    def __str__(self) -> str:
        decimal = Decimal(self.value.numerator) / self.value.denominator
        number = f"{decimal:f}" if Fraction(decimal) == self.value else str(self.value)
        return f"{self.name}{'>=' if self.at_least else '<='}{number}"

    def holds(self, case: Case) -> bool:
        """Whether the case meets the bound, in exact arithmetic."""
        sign = MEASURES[self.name].compare(case, self.value)
        return sign >= 0 if self.at_least else sign <= 0

    def value_of(self, case: Case) -> float:
        """The case's measure as a float, for messages."""
        return MEASURES[self.name].estimate(case)

    def shortfall(self, measure: float) -> float:
        """How far a value of the measure is from meeting the bound, to steer by: from 0 if it does, up to 1."""
        measure = max(measure, 0.0)
        limit = float(self.value)
        is_met = measure >= limit if self.at_least else measure <= limit
        return 0.0 if is_met else 1 - min(measure, limit) / max(measure, limit)


def as_hypotheses(where: Where) -> tuple[Hypothesis, ...]:
    """What a user gave as `where`, with each text read as a `Bound`.

    Parameters
    ----------
    where
        None, a text, an object with a method `holds`, or several of those.

    Returns
    -------
    tuple of Hypothesis
    """
    if where is None:
        return ()
    if isinstance(where, str):
        return (Bound.parse(where),)
    if isinstance(where, type):
        raise InputError(f"give an instance of {where.__name__} as the hypothesis, not the class")
    if isinstance(where, Hypothesis):
        return (where,)
    if isinstance(where, Iterable):
        return tuple(hypothesis for part in where for hypothesis in as_hypotheses(part))
    raise InputError(f"a hypothesis is a text such as 'alpha>=0.25' or has a method holds(case); {where!r} is neither")


class Measure(NamedTuple):
    """A number that a bound can speak of."""

    estimate: Callable[[Case], float]
    compare: Callable[[Case, Fraction], int]  # the exact sign of the measure minus a value
    most: float


def _sign(value: Fraction) -> int:
    return (value > 0) - (value < 0)


def _rational(exact: Callable[[Case], Fraction], most: float) -> Measure:
    return Measure(lambda case: float(exact(case)), lambda case, value: _sign(exact(case) - value), most)


def _alpha(case: Case) -> Fraction:
    return Fraction(int(np.bincount(case.labels_before).min()), case.n)


def _estimate_gamma(case: Case) -> float:
    from kcsearch.measures.alpha_gamma import alpha_gamma

    return alpha_gamma(case.before, case.labels_before)[1]


def _compare_gamma(case: Case, value: Fraction) -> int:
    from kcsearch.measures.alpha_gamma import compare_gamma

    return compare_gamma(case.before, case.labels_before, value)


def _estimate_spacing(case: Case) -> float:
    from kcsearch.measures.spacing import spacing

    return spacing(case.before, case.after)


def _compare_spacing(case: Case, value: Fraction) -> int:
    from kcsearch.measures.spacing import squared_spacing

    return _sign(squared_spacing(case.before, case.after) - value**2)


def _compare_strength(case: Case, value: Fraction) -> int:
    """Rounding keeps the order of numbers, so the recorded float decides unless `value` rounds to the same one."""
    if case.strength != float(value):
        return 1 if case.strength > float(value) else -1
    if case.verdict != "violation":
        return _sign(-value)
    from kcsearch.proof.solver.portfolio import optimum

    margins = [1 - case.cost_after / cost(case.after, case.labels_before)]
    if case.gap_before == case.strength:
        runner_up = optimum(case.before, case.k, hint=case.labels_before).runner_up
        margins.append((runner_up or case.cost_before) / case.cost_before - 1)
    return _sign(min(margins) - value)


MEASURES = {
    "alpha": _rational(_alpha, most=1),
    "gamma": Measure(_estimate_gamma, _compare_gamma, most=math.inf),
    "spacing": Measure(_estimate_spacing, _compare_spacing, most=1),
    "strength": Measure(lambda case: case.strength, _compare_strength, most=1),
    "share": _rational(lambda case: Fraction(case.moved, case.n), most=1),
    "moved": _rational(lambda case: Fraction(case.moved), most=math.inf),
}
