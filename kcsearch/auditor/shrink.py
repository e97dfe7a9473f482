"""Makes a failing problem small: no recipe, then few clusters, points and columns, then small integers."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.auditor.problem import VARIATIONS, Problem, squared_distances
from kcsearch.partitions import canonical

FEW_NUMBERS = 60  # above this, lowering the coordinates one by one would not make a problem readable


def shrink(problem: Problem, fails: Callable[[Problem], bool], spent: Callable[[], bool]) -> Problem:
    """The simplest problem reached that still `fails`, before the budget is `spent`."""
    previous = None
    while previous is not problem:
        previous = problem
        for step in (_plainer, _fewer_clusters, _fewer_rows, _fewer_columns, _coarser, _lower):
            place, candidates = 0, step(problem)
            while candidate := next(candidates, None):
                if spent():
                    return problem
                if _complexity(candidate) < _complexity(problem) and candidate.is_fair() and fails(candidate):
                    problem = candidate
                    candidates = islice(step(problem), place, None)  # the earlier ones just failed
                else:
                    place += 1
    return problem


def _complexity(p: Problem) -> tuple[float, ...]:
    """The one definition of simpler."""
    numbers = np.concatenate([a.ravel() for a in (p.X, p.init, p.weights) if a is not None])
    digits = int(np.count_nonzero(numbers % 1)), np.abs(numbers).sum()
    return len(p.variations), *p.X.shape, p.k, *digits, p.copies, sum(p.padding), p.seed


def _plainer(p: Problem) -> Iterator[Problem]:
    yield from (replace(p, **{field: getattr(Problem, field)}) for field in VARIATIONS)
    yield replace(p, seed=0)
    yield replace(p, padding=(p.padding[0] // 2, p.padding[1] // 2))


def _keep(p: Problem, rows: Labels) -> Problem:
    weights = None if p.weights is None else p.weights[rows]
    if p.start is None or not len(rows):
        return replace(p, X=p.X[rows], weights=weights, start=None)
    start = canonical(p.start[rows])
    return replace(p, X=p.X[rows], weights=weights, start=start, k=int(start.max()) + 1)


def _without(count: int) -> Iterator[Labels]:
    """The indices left when a run is taken out: long runs first."""
    length = count // 2
    while length:
        for begin in range(0, count, length):
            yield np.r_[:begin, min(begin + length, count) : count]
        length //= 2


def _fewer_clusters(p: Problem) -> Iterator[Problem]:
    for kept in _without(p.k):
        fewer = replace(p, k=len(kept), init=None if p.init is None else p.init[kept])
        if p.centers is not None:
            owners = squared_distances(p.X, p.centers).argmin(axis=1) if p.start is None else p.start
            yield _keep(fewer, np.flatnonzero(np.isin(owners, kept)))
        if p.start is None:
            yield fewer


def _fewer_rows(p: Problem) -> Iterator[Problem]:
    for rows in _without(len(p.X)):
        copies = -(-p.copies * len(p.X) // len(rows)) if p.copies > 1 else 1  # a fault of size needs as many rows
        yield replace(_keep(p, rows), copies=copies)
        if p.centers is None and p.k > len(rows) - 1:
            yield replace(_keep(p, rows), k=len(rows))
    if p.centers is None and len(p.X) * p.X.shape[1] <= FEW_NUMBERS:  # the same seed now draws other rows
        yield from (replace(_keep(p, rows), seed=seed) for seed in (1, 2) for rows in _without(len(p.X)))


def _mapped(p: Problem, change: Callable[[Floats], Floats]) -> Problem:
    return replace(p, X=change(p.X), init=None if p.init is None else change(p.init))


def _fewer_columns(p: Problem) -> Iterator[Problem]:
    for columns in _without(p.X.shape[1]):
        yield _mapped(p, lambda values: values[:, columns])  # noqa: B023  (called at once)


def _coarser(p: Problem) -> Iterator[Problem]:
    low, width = p.X.min(axis=0), np.ptp(p.X, axis=0).max() or 1
    for top in (2, 3, 5, 7, 9, 12, 20, 40, 99, 999):
        yield _mapped(p, lambda values: np.round((values - low) * top / width))  # noqa: B023
    yield _mapped(p, np.round)
    yield _mapped(p, lambda values: values - low)
    yield _mapped(p, lambda values: np.round(values / 2))


def _lower(p: Problem) -> Iterator[Problem]:
    for name in ("X", "init", "weights"):
        values = getattr(p, name)
        if values is None or values.size > FEW_NUMBERS:
            continue
        for place, value in np.ndenumerate(values):
            for lower in dict.fromkeys([0, np.trunc(value / 2), np.trunc(value), np.round(value - np.sign(value))]):
                changed = values.copy()
                changed[place] = max(lower, 1) if name == "weights" else lower
                yield replace(p, **{name: changed})
