"""A user's points as the fixed `before` of every trial."""

from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from kcsearch.arrays import Floats, Integers, Labels, integers
from kcsearch.case import Case
from kcsearch.engine.spec import Spec
from kcsearch.measures.statistics import measured
from kcsearch.proof.solver.portfolio import DEFAULT_WORK, Optimum, optimum
from kcsearch.proof.verdict import decide
from kcsearch.space.aiming.sites import Sites
from kcsearch.space.aiming.snapping import snap
from kcsearch.space.layout import Candidate, Layout

GIVES = (1e-4, 1e-3, 1e-2)  # for snapping the candidate of a transform that the user chose, tried in turn
WORK_FACTOR = 4  # the proof after may take this many times the work of the proof before


def exact_points(spec: Spec) -> Integers:
    """The points of a spec's data, with a column of zeros for each extra dimension."""
    assert spec.data is not None
    X = integers(spec.data.integers)
    return np.hstack([X, np.zeros((len(X), spec.extra_dimensions), X.dtype)])


class OwnData:
    """The points of a spec's data, given their proven optimum."""

    def __init__(self, spec: Spec, first: Optimum) -> None:
        assert spec.data is not None
        self.X = exact_points(spec)
        self._first = first
        self._d = spec.d[0]
        self._k = spec.k[0]
        self._scale = Fraction(spec.data.scale)
        extra_names = [f"extra{axis + 1}" for axis in range(spec.extra_dimensions)]
        self._names = [*spec.data.names, *extra_names] if spec.data.names else None

    @cached_property
    def sites(self) -> Sites:
        """The points in floats."""
        return Sites(self.X, self._first.labels)

    @property
    def layout(self) -> Layout:
        """The sites, for the transforms that the user chose."""
        return Layout(np.ascontiguousarray(self.sites.points[:, : self._d]), self.sites.weights, self.sites.labels)

    def judge(self, candidate: Candidate) -> Case | None:
        """The case that a candidate for `layout` comes to, unless it cannot be made exact."""
        cases = (self.prove(candidate.after, candidate.rival, give) for give in GIVES)
        return next((case for case in cases if case is not None), None)

    def prove(self, after: Floats, rival: Labels, give: float) -> Case | None:
        """Make a transform of the sites exact, as `snap` does, and give the verdict on it."""
        snapped = snap(self.sites, after, give)
        if snapped is None:
            return None
        return measured(self.decide(*snapped, hint=rival[self.sites.of_row]))

    def decide(self, after: Integers, finer: int = 1, hint: Labels | None = None) -> Case:
        """The verdict on exact points after, which lie on a grid that is `finer` times the user's."""
        known = self._first
        runner_up = known.runner_up and known.runner_up * finer**2
        first = known._replace(cost=known.cost * finer**2, lower_bound=known.cost * finer**2, runner_up=runner_up)
        before = self.X.astype(object) * finer
        work = max(DEFAULT_WORK, WORK_FACTOR * known.work)
        solver = (lambda *_, **__: first) if after is self.X else optimum  # the identity's optimum is proven already
        scale = self._scale / finer
        case = decide(before, after, self._k, scale=scale, work=work, first=first, hint_after=hint, solver=solver)
        return replace(case, column_names=self._names)
