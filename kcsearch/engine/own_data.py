"""A user's points as the fixed `before` of every trial."""

from fractions import Fraction
from functools import lru_cache

import numpy as np

from kcsearch.arrays import first_equal, integers
from kcsearch.case import Case
from kcsearch.engine.spec import Data
from kcsearch.measures.statistics import measured
from kcsearch.proof.solver.portfolio import DEFAULT_WORK, optimum
from kcsearch.proof.verdict import decide
from kcsearch.rounding import divided
from kcsearch.space.layout import Candidate, Layout
from kcsearch.space.snapping import snap_to_data


class OwnData:
    """Copies of a point make one site, since a Γ-transform keeps them together."""

    def __init__(self, data: Data, k: int) -> None:
        self.X, self.scale, self.k = integers(data.integers), Fraction(data.scale), k
        rows, self.site = np.unique(first_equal(self.X), return_inverse=True)
        self.sites, self.first = self.X[rows], optimum(self.X, k, work=3 * DEFAULT_WORK)
        shifted = self.sites - self.sites.min(axis=0)
        self.layout = Layout(divided(shifted, int(shifted.max())), np.bincount(self.site), self.first.labels[rows])

    def judge(self, candidate: Candidate, thorough: bool) -> Case | None:
        if (snapped := snap_to_data(candidate, self.sites)) is None:
            return None
        after, finer = snapped
        costs = {name: getattr(self.first, name) * finer**2 for name in ("cost", "lower_bound", "runner_up")}
        before, first = self.X.astype(object) * finer, self.first._replace(**costs)
        return measured(decide(before, after[self.site], self.k, scale=self.scale / finer, first=first), thorough)


own_data = lru_cache(maxsize=1)(OwnData)  # a worker proves the optimum once, not in every batch
