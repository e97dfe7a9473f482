"""A plant: both sides of a pair as weighted sites, with Γ and the rival that is meant to beat it."""

import json
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.case import Case
from kcsearch.partitions import moved
from kcsearch.rounding import divided, power_above
from kcsearch.space.layout import Candidate, Layout
from kcsearch.space.rivals import cost

HEAP_RADIUS = 0.03  # in units of `Plant.normalized`; a snapped heap is a tenth as wide, and sites lie about 1 apart
MOST_HEAPS = 64  # with more, the points are spread out and each is its own site
DIGITS = 10  # kept by `pack`; the thinnest margins that a search takes need about 7


@dataclass(frozen=True)
class Plant:
    """m sites, each standing for `weights` points. It is a start for refinement, and need not be a violation."""

    before: Floats  # (m, d)
    after: Floats  # (m, d + the extra dimensions)
    weights: Labels
    labels: Labels  # Γ
    rival: Labels

    @property
    def n(self) -> int:
        return int(self.weights.sum())

    @property
    def k(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def moved(self) -> int:
        """How many points move if the rival wins."""
        return moved(self.labels, self.rival, self.weights)

    @classmethod
    def of_candidate(cls, candidate: Candidate, d: int) -> Self:
        """The sites of a candidate, whose `before` uses its first d columns."""
        return cls(candidate.before[:, :d], candidate.after, candidate.weights, candidate.labels, candidate.rival)

    @classmethod
    def of_case(cls, case: Case, d: int) -> "Plant":
        """The sites of a case, whose `before` uses its first d columns. Each tight heap of points becomes one."""
        before = case.before - case.before.min(axis=0)
        after = case.after - case.after.min(axis=0)
        unit = max(power_above(before), power_above(after))
        ones = np.ones(case.n, np.int64)
        points = cls(divided(before, unit)[:, :d], divided(after, unit), ones, case.labels_before, case.labels_after)
        return points.normalized()._in_heaps()

    @classmethod
    def unpack(cls, text: str) -> Self:
        """The inverse of `pack`."""
        return cls(*map(np.array, json.loads(text)))

    def pack(self) -> str:
        """Text that is the same whether it comes from a worker or from the database."""
        sides = [side.round(DIGITS).tolist() for side in (self.before, self.after)]
        counts = [part.tolist() for part in (self.weights, self.labels, self.rival)]
        return json.dumps(sides + counts, separators=(",", ":"))

    def layout(self) -> Layout:
        """The plant as a warm start for refinement."""
        return Layout(self.before, self.weights, self.labels, self.rival, self.after)

    def normalized(self) -> Self:
        """Centred, and scaled so that Γ costs 1 for each point before."""
        unit = np.sqrt(cost(self.before, self.weights, self.labels) / self.weights.sum()) or 1.0
        before = (self.before - np.average(self.before, axis=0, weights=self.weights)) / unit
        after = (self.after - np.average(self.after, axis=0, weights=self.weights)) / unit
        return replace(self, before=before, after=after)

    def select(self, sites: Labels) -> "Plant":
        """These sites, in this order; one may come twice. Clusters that are left with none lose their numbers."""
        labels = np.unique(self.labels[sites], return_inverse=True)[1]
        rival = np.unique(self.rival[sites], return_inverse=True)[1]
        return Plant(self.before[sites], self.after[sites], self.weights[sites], labels, rival)

    def _in_heaps(self) -> "Plant":
        pieces = self.labels * self.k + self.rival
        both = np.hstack([self.before, self.after])
        heap = np.full(len(both), -1)
        leaders: list[int] = []
        while (heap < 0).any():
            if len(leaders) == MOST_HEAPS:
                return self
            leader = int((heap < 0).argmax())
            near = np.linalg.norm(both - both[leader], axis=1) <= HEAP_RADIUS
            heap[near & (heap < 0) & (pieces == pieces[leader])] = len(leaders)
            leaders.append(leader)
        centres = np.array([both[heap == number].mean(axis=0) for number in range(len(leaders))])
        before, after = np.hsplit(centres, [self.before.shape[1]])
        return Plant(before, after, np.bincount(heap), self.labels[leaders], self.rival[leaders])
