"""A case: two point sets, and what was proven of them."""

import hashlib
import io
import json
import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

import kcsearch
from kcsearch.arrays import Floats, Integers, Labels, integers
from kcsearch.errors import InputError
from kcsearch.fields import DERIVED, FIELDS, FORMAT, CaseFields, Verdict
from kcsearch.partitions import adjusted_rand, matched
from kcsearch.similarity import KEY_DIGITS, similarity_key

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Case", "Verdict"]

_ARRAYS = ("before", "after", "labels_before", "labels_after")


@dataclass(frozen=True, eq=False, repr=False)
class Case(CaseFields):
    """Two point sets, row i being the same point in both, and what was proven of them.

    Cases come from `check`, `get_case` and `cases`. Two are equal if they hold the same points in the same order, and
    the same verdict, partitions and costs; their statistics and origin may differ. A notebook shows a case's picture.

    Parameters
    ----------
    verdict : {"violation", "consistent", "tie", "invalid", "unproven"}
        What was proven.
    k : int
        The number of clusters.
    before, after : ndarray of int, shape (n, d)
        The exact coordinates. `points_before` and `points_after` are in the user's units.
    labels_before, labels_after : ndarray of int, shape (n,)
        The optimal partition of each side. The first is called Γ.
    cost_before, cost_after : Fraction
        Their costs on the integers. `user_cost_before` and `user_cost_after` are in the user's units.
    moved : int
        How many points change cluster, under the best matching of labels.
    strength : float
        How far a violation is from a tie, on the side where it is nearer; 0 for other cases.
    scale : Fraction, optional
        Only for a user's data: the integers times `scale` are the numbers that were given.
    gap_before, gap_after : float, optional
        The cost of the runner-up over that of the optimum, minus 1.
    runner_up_proven : bool, optional
        False if the gaps and the strength rest on the best runner-up found.
    immune : bool, optional
        True if it is proven that no Γ-transform at all changes the optimum of `before`.
    hit_rate, hit_rate_random : float, optional
        The share of single k-means runs that reach the optimum on the harder side, from k-means++ and random starts.
    alpha, gamma : float, optional
        The (α,γ) of Γ on `before`.
    geometry, transform : str, optional
        How a search made the case.
    note : str, optional
        Words for the reader, such as why the pair is invalid.
    spacing : float, optional
        The least distance between two points over the greatest, on the side where that is smaller.
    after_proven : bool, optional
        False if `labels_after` is only the best partition found. Only `invalid` and a tie before can do without it.
    column_names : list of str, optional
        The user's name for each coordinate.

    Examples
    --------
    >>> import kcsearch
    >>> case = kcsearch.check([[0, 0], [-2, -1], [-1, 1], [2, 0]], [[0, 0], [-2, -1], [-1, -1], [2, 0]], k=2)
    >>> case.verdict, case.moved_rows
    ('violation', [0])
    >>> kcsearch.Case.from_json(case.to_json()) == case
    True
    """

    @cached_property
    def id(self) -> str:
        """A hash of the coordinates, the scale and k alone, whatever the order of the points."""
        rows = sorted(zip(self.before.tolist(), self.after.tolist(), strict=True))
        text = json.dumps([self.k, str(self.scale or 1), rows])
        return hashlib.sha256(text.encode()).hexdigest()[:KEY_DIGITS]

    @cached_property
    def similarity(self) -> str:
        """A key shared by cases that are equal up to point order, translation, reflection and scale."""
        return similarity_key(self.before, self.after, self.k)

    @property
    def n(self) -> int:
        """The number of points."""
        return self.before.shape[0]

    @property
    def d(self) -> int:
        """The number of dimensions."""
        return self.before.shape[1]

    @property
    def share(self) -> float:
        """The share of the points that change cluster."""
        return self.moved / self.n

    @property
    def moved_rows(self) -> list[int]:
        """The rows, from 0, that change cluster."""
        return np.flatnonzero(self.labels_before != self.matched_labels_after).tolist()

    @property
    def matched_labels_after(self) -> Labels:
        """`labels_after`, numbered to agree with `labels_before`. Only a record from elsewhere can differ from it."""
        if np.count_nonzero(self.labels_before != self.labels_after) == self.moved:
            return self.labels_after
        return matched(self.labels_before, self.labels_after)

    @cached_property
    def breaks_refinement(self) -> bool:
        """Whether this is a violation in which some cluster after mixes clusters of Γ."""
        if self.verdict != "violation":
            return False
        source = np.empty(self.labels_after.max() + 1, np.int64)
        source[self.labels_after] = self.labels_before  # where one point of each cluster after came from
        return bool((source[self.labels_after] != self.labels_before).any())

    @cached_property
    def adjusted_rand_index(self) -> float:
        """scikit-learn's `adjusted_rand_score` of the two partitions: 1 if they agree, and about 0 by chance."""
        return adjusted_rand(self.labels_before, self.labels_after)

    @property
    def points_before(self) -> Floats:
        """`before` in the user's units, as the nearest floats."""
        return self._in_user_units(self.before)

    @property
    def points_after(self) -> Floats:
        """`after` in the user's units, as the nearest floats."""
        return self._in_user_units(self.after)

    @property
    def user_cost_before(self) -> Fraction:
        """`cost_before` in the user's units, as `solve` gives it."""
        return self.cost_before * (self.scale or 1) ** 2

    @property
    def user_cost_after(self) -> Fraction:
        """`cost_after` in the user's units, as `solve` gives it."""
        return self.cost_after * (self.scale or 1) ** 2

    def to_frame(self) -> "pd.DataFrame":
        """The points in the user's units, as a data frame. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            A row for each point. Each coordinate X has the columns `X_before` and `X_after`, where X is the user's name
            for it, or else x0, x1 and so on. Then come `cluster_before`, `cluster_after` and `moved`.
        """
        import pandas as pd

        names = self.column_names or [f"x{axis}" for axis in range(self.d)]
        before = pd.DataFrame(self.points_before, columns=names).add_suffix("_before")
        after = pd.DataFrame(self.points_after, columns=names).add_suffix("_after")
        clusters = pd.DataFrame({"cluster_before": self.labels_before, "cluster_after": self.matched_labels_after})
        clusters["moved"] = clusters.cluster_before != clusters.cluster_after
        return pd.concat([before, after, clusters], axis=1).rename_axis("row")

    def to_json(self) -> dict[str, Any]:
        """The case as `export` writes it.

        Returns
        -------
        dict
            Plain values for `json.dumps`. A field that is None is left out, and so is an infinite one.
        """
        record: dict[str, Any] = {"format": FORMAT, "id": self.id}
        for field in FIELDS + DERIVED:
            value = json_value(getattr(self, field.name))
            if value is not None:
                record[field.name] = value
        return record

    @cached_property
    def json_text(self) -> str:
        """`to_json` as one line of text."""
        return json.dumps(self.to_json())

    def warmed(self) -> "Case":
        """The case itself, with all that storing it needs worked out. A worker calls this to spare the driver."""
        _ = self.similarity, self.json_text
        return self

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Case":
        """The inverse of `to_json`. It proves and checks nothing: `verify` and `add_cases` do.

        Parameters
        ----------
        record : dict
            A parsed line of `export`.

        Returns
        -------
        Case
        """
        values: dict[str, Any] = {}
        for field in FIELDS:
            value = record.get(field.name)
            if value is None:
                continue
            if field.name in _ARRAYS:
                value = integers(value)
            elif field.kind is Fraction:
                value = Fraction(value)
            values[field.name] = value
        return cls(**values)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Case):
            return NotImplemented
        same_arrays = all(np.array_equal(getattr(self, name), getattr(other, name)) for name in _ARRAYS)
        return same_arrays and self._findings() == other._findings()

    def __hash__(self) -> int:
        return hash(self._findings())

    def __repr__(self) -> str:
        return f"<Case {self.id}: {self.verdict}, n={self.n} d={self.d} k={self.k}, {self.moved} moved>"

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        kcsearch.plot_case(self).savefig(picture, format="png", dpi=100)
        return picture.getvalue()

    def _findings(self) -> tuple[object, ...]:
        return self.verdict, self.k, self.scale or 1, self.cost_before, self.cost_after, self.moved

    def _in_user_units(self, side: Integers) -> Floats:
        numerator, denominator = (self.scale or 1).as_integer_ratio()
        try:
            return (side.astype(object) * numerator / denominator).astype(float)  # Python's integers round only once
        except OverflowError:
            raise InputError("a coordinate is too large for a float") from None


def json_value(value: Any) -> Any:
    """The value of a field as JSON holds it: None for a number that is not finite."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Fraction):
        return str(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value
