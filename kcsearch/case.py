"""A case and its JSON form."""

import hashlib
import json
import math
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

import numpy as np

from kcsearch.arrays import Integers, Labels, integers
from kcsearch.partitions import overlaps

FORMAT = 1
Verdict = Literal["violation", "consistent", "tie", "invalid", "unproven"]


@dataclass(frozen=True, eq=False)
class Case:
    """Two point sets, row i being the same point in both, and what was proven of them."""

    verdict: Verdict
    k: int
    before: Integers  # (n, d)
    after: Integers  # (n, d)
    labels_before: Labels
    labels_after: Labels
    cost_before: Fraction
    cost_after: Fraction
    moved: int
    strength: float
    scale: Fraction | None = None  # only for users' data: integers × scale = their units
    gap_before: float | None = None  # cost of the runner-up / cost of the optimum − 1
    gap_after: float | None = None
    runner_up_proven: bool | None = None  # False: the gaps and the strength rest on the best runner-up found
    immune: bool | None = None  # True: proven that no Γ-transform at all changes the optimum of `before`
    hit_rate: float | None = None  # of Lloyd's algorithm from k-means++ starts, on the harder side
    hit_rate_random: float | None = None  # the same from random starts
    alpha: float | None = None  # (α,γ) of Γ on `before`
    gamma: float | None = None
    geometry: str | None = None
    transform: str | None = None
    note: str | None = None  # such as why the pair is invalid

    @cached_property
    def id(self) -> str:
        """From the coordinates, the scale and k alone, whatever the order of the points."""
        rows = sorted(zip(self.before.tolist(), self.after.tolist(), strict=True))
        return hashlib.sha256(json.dumps([self.k, str(self.scale or 1), rows]).encode()).hexdigest()[:16]

    @cached_property
    def similarity(self) -> str:
        """A key shared by cases that are equal up to point order, translation, reflection and scale.

        Each side may be shifted, mirrored or have its axes swapped by itself, but the scale is common to both. The key
        hashes integers that no rigid motion changes: see `_invariants`.
        """
        sides = [side - side[0] for side in (self.before, self.after)]
        unit = math.gcd(*(int(np.gcd.reduce(side, axis=None)) for side in sides)) or 1
        features = np.column_stack([_invariants(side // unit) for side in sides])
        ordered = features[np.lexsort(features.T)].astype("<u8")
        return hashlib.sha256(f"{self.k} {self.d}".encode() + ordered.tobytes()).hexdigest()[:16]

    @property
    def n(self) -> int:
        return self.before.shape[0]

    @property
    def d(self) -> int:
        return self.before.shape[1]

    @cached_property
    def breaks_refinement(self) -> bool:
        """Whether this is a violation in which some cluster after mixes clusters of Γ."""
        mixed = np.count_nonzero(overlaps(self.labels_before, self.labels_after), axis=0) > 1
        return self.verdict == "violation" and bool(mixed.any())

    def to_json(self) -> dict[str, Any]:
        record: dict[str, Any] = {"format": FORMAT, "id": self.id}
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(value, np.ndarray):
                record[field.name] = value.tolist()
            elif value is not None:
                record[field.name] = str(value) if isinstance(value, Fraction) else value
        return record | {"breaks_refinement": self.breaks_refinement}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Case":
        """The inverse of `to_json`, for records that kcsearch wrote. It proves and checks nothing."""
        values = {field.name: record[field.name] for field in fields(cls) if record.get(field.name) is not None}
        for name in ("before", "after", "labels_before", "labels_after"):
            values[name] = integers(values[name])
        for name in values.keys() & {"cost_before", "cost_after", "scale"}:
            values[name] = Fraction(values[name])
        return cls(**values)


def _invariants(X: Integers) -> Integers:
    """Three numbers for each point, modulo 2⁶⁴, that depend only on the distances between the points.

    The first is its squared distance to the centroid. Each next one is the Gram matrix times a hash of the last. Like
    rounds of colour refinement, they tell point sets apart with no n × n matrix and no canonical frame.
    """
    X = (X % 2**64 if X.dtype == object else X).astype(np.uint64)
    centred = X * np.uint64(len(X)) - X.sum(axis=0)
    norms = (centred * centred).sum(axis=1)
    first = centred @ (_scrambled(norms) @ centred)
    return np.column_stack([norms, first, centred @ (_scrambled(first + norms) @ centred)])


def _scrambled(values: Integers) -> Integers:
    return (values ^ (values >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)
