"""The verdict on a user's own pair of point sets."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from kcsearch.arrays import Integers, Whole
from kcsearch.case import Case
from kcsearch.checking.repair import Rounding, repair
from kcsearch.deadline import NEVER, Deadline, OutOfTime
from kcsearch.errors import InputError
from kcsearch.measures.statistics import measured
from kcsearch.partitions import cost
from kcsearch.points import Columns, Points, PointsLike, common_scale, read_points
from kcsearch.proof.transform import Miss
from kcsearch.proof.verdict import Evidence, check_sides, conclude, gather, optimum_of_side, untried
from kcsearch.rounding import shown

STATISTICS_SECONDS = 0.5  # past the timeout, so that a small case has its statistics whatever the proofs took


def check(
    before: PointsLike,
    after: PointsLike,
    k: int,
    *,
    timeout: float | None = 60,
    columns: Columns = None,
    exact: bool = False,
    progress: Callable[[str], object] | None = None,
) -> Case:
    """Decide whether `after` is a Γ-transform of `before` that changes the optimum of k-means.

    Parameters
    ----------
    before, after
        Files, arrays or data frames, row i being the same point in both. `after` may have more dimensions; `before`
        then gets columns of zeros.
    k
        The number of clusters.
    timeout
        Seconds, from when the points are read; None is no limit. If they run out, the verdict is "unproven".
    columns
        The columns that hold the coordinates, as for `read_points`.
    exact
        Take the numbers as they are. Otherwise, if rounding alone keeps the pair from being a Γ-transform, `after` is
        replaced by exact points nearby that have the same optimum, and the note says so.
    progress
        Gets a line of text about once a second.

    Returns
    -------
    Case
        The verdict, both optima and the statistics.

    Examples
    --------
    >>> import kcsearch
    >>> before = [[0, 0], [-2, -1], [-1, 1], [2, 0]]
    >>> after = [[0, 0], [-2, -1], [-1, -1], [2, 0]]
    >>> case = kcsearch.check(before, after, k=2)
    >>> case.verdict, case.moved_rows
    ('violation', [0])
    """
    if isinstance(before, str) and isinstance(after, str) and before == after == "-":
        raise InputError("only one side can come from standard input")
    old = read_points(before, columns)
    new = read_points(after, columns)
    deadline = Deadline(timeout, progress)
    gains_dimensions = len(old.whole) == len(new.whole) and old.whole.shape[1] < new.whole.shape[1]
    check_sides(new.whole if gains_dimensions else old.whole, new.whole, k)
    scale = common_scale([old, new])
    as_integers = partial(_as_integers, scale=scale, d=new.whole.shape[1])
    names = new.names if gains_dimensions else old.names
    column_names = list(names) if names else None

    # A side's own numbers are narrower than those on the common scale, and so quicker to work with.
    first = optimum_of_side("before", old.whole, k, None, deadline, None).rescaled((old.scale / scale) ** 2)
    try:
        X = as_integers(old, deadline=deadline)
        Y = as_integers(new, deadline=deadline)
    except OutOfTime:
        note = "time ran out before the side after was looked at"
        second = untried(new.whole, first.labels).rescaled((new.scale / scale) ** 2)
        evidence = Evidence(old.whole, new.whole, int(k), first, second, miss=None, transform_checked=False)
        case = replace(conclude(evidence, scale=scale), note=note, column_names=column_names)
        sides: dict[str, Any] = {"before": partial(as_integers, old), "after": partial(as_integers, new)}
        return _LateCase(**vars(case) | sides)

    evidence = gather(X, Y, k, work=None, deadline=deadline, first=first)
    case = conclude(evidence, scale=scale)
    if case.verdict == "invalid" and evidence.miss and not exact:
        case = _without_rounding(case, evidence, evidence.miss, scale, deadline)
    deadline.extend(STATISTICS_SECONDS)
    return measured(replace(case, column_names=column_names), thorough=True, deadline=deadline)


class _MadeOnFirstUse:
    """An attribute that may be set to a function, which then makes its value when it is first read."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, instance: object, value: object) -> None:
        vars(instance)[self._name] = value

    def __get__(self, instance: object, owner: type) -> Any:
        if instance is None:
            return self
        values = vars(instance)
        if callable(values[self._name]):
            values[self._name] = values[self._name]()
        return values[self._name]


class _LateCase(Case):
    """A case of millions of numbers whose time ran out. Making them Python integers would take seconds more."""

    before: Any = _MadeOnFirstUse()
    after: Any = _MadeOnFirstUse()


def _as_integers(points: Points, scale: Fraction, d: int, deadline: Deadline = NEVER) -> Integers:
    """The points as multiples of `scale`, with zeros in the dimensions up to d that they lack."""

    def convert(rows: Whole) -> Integers:
        X = Points(rows, points.scale).multiples_of(scale)
        return np.hstack([X, np.zeros((len(X), d - X.shape[1]), X.dtype)])

    return deadline.by_rows("making the numbers exact", convert, points.whole)


def _without_rounding(invalid: Case, given: Evidence, miss: Miss, scale: Fraction, deadline: Deadline) -> Case:
    """The case of a repaired pair, if rounding explains the miss and the repair changes nothing else."""
    labels = given.first.labels
    rounding = Rounding(given.before, given.after, scale, labels, given.first.cost)
    if not rounding.explains(miss):
        return invalid
    unproven = conclude(given._replace(miss=None, transform_checked=False), scale=scale)
    unproven = replace(unproven, note=f"time ran out before a miss from rounding was repaired: {miss.describe(scale)}")
    if not given.second.proven:
        return unproven
    try:
        mended = repair(given.before, given.after, labels, miss, rounding, deadline)
    except OutOfTime:
        return unproven
    if mended is None:
        return replace(invalid, note=f"{invalid.note}; rounding may explain that, but no exact pair was found nearby")
    second = optimum_of_side("after", mended, given.k, None, deadline, given.second.labels)
    if not second.proven:
        return unproven

    case = conclude(given._replace(after=mended, second=second, miss=None), scale=scale)
    forgiven = conclude(given._replace(miss=None))  # what the optima of the user's own numbers say
    is_same_optimum = cost(given.after, case.labels_after) == given.second.cost
    if case.verdict != forgiven.verdict or not is_same_optimum:
        return replace(invalid, note=f"{invalid.note}; rounding may explain that, but a repair changes the optimum")
    change = shown(int(abs(mended - given.after).max()) * scale, 2)
    story = (
        f"the pair misses being a Γ-transform only by float rounding: {miss.describe(scale)}; this is an exact pair "
        f"with the same optima, which moves no coordinate after by over {change}"
    )
    return replace(case, note=f"{case.note}; {story}" if case.note else story)
