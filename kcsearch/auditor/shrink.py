"""Makes a failing example small: no recipe, then few clusters, points and columns, then small integers."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from kcsearch.fixtures.contract.examples import RECIPE, Array, Example, nearest_centers, renumbered

FEW_NUMBERS = 60  # above this, lowering the coordinates one by one would not make an example readable
GRID_WIDTHS = (2, 3, 5, 7, 9, 12, 20, 40, 99, 999)


def shrink_example(example: Example, fails: Callable[[Example], bool], is_spent: Callable[[], bool]) -> Example:
    """The simplest example reached that still `fails`, before the budget is spent."""
    passes = [_plainer]
    if example.optima is None:  # other points would have other optima
        passes += [_fewer_clusters, _fewer_rows, _fewer_columns, _coarser, _lower]
    previous = None
    while previous is not example:  # each round but the last lowers the complexity, and is paid for from the budget
        previous = example
        for simplify in passes:
            rejected = 0
            candidates = simplify(example)
            while candidate := next(candidates, None):
                if is_spent():
                    return example
                if _is_simpler(candidate, example) and fails(candidate):
                    example = candidate
                    candidates = islice(simplify(example), rejected, None)  # the earlier ones were just tried
                else:
                    rejected += 1
    return example


def _is_simpler(candidate: Example, example: Example) -> bool:
    """A new variation, such as a surplus of clusters, would lead to another fault."""
    if not (candidate.is_fair() and candidate.variations <= example.variations | {"int64"}):
        return False
    return _complexity(candidate) < _complexity(example)


def _complexity(example: Example) -> tuple[float, ...]:
    """The one definition of simpler."""
    arrays = [array for array in (example.X, example.init, example.weights) if array is not None]
    numbers = np.concatenate([array.ravel() for array in arrays])
    return (
        len(example.variations),
        example.dtype != "int64",
        *example.X.shape,
        example.k,
        example.max_iter or 0,
        example.restarts or 0,
        int(np.count_nonzero(numbers % 1)),
        np.abs(numbers).sum(),
        example.copies,
        sum(example.padding),
        example.seed,
    )


def _plainer(example: Example) -> Iterator[Example]:
    for field in [*RECIPE, "restarts", "seed"]:
        if field != "weights" or example.optima is None:
            yield replace(example, **{field: getattr(Example, field)})
    if example.is_integer:
        yield replace(example, dtype="float64", shift=0, scale=0)
        yield replace(example, dtype="int64", shift=0, scale=0)
    if example.sparse:
        yield replace(example, sparse="csr")
    if example.max_iter:
        yield replace(example, max_iter=1)
    if example.weights is not None and example.optima is None:
        yield replace(example, weights=np.ceil(example.weights / example.weights.max() * 9).clip(1))
    left, right = example.padding
    yield replace(example, padding=(left // 2, right // 2))


def _with_rows(example: Example, rows: Array) -> Example:
    weights = None if example.weights is None else example.weights[rows]
    if example.start is None or not len(rows):
        return replace(example, X=example.X[rows], weights=weights, start=None)
    start = renumbered(example.start[rows])
    return replace(example, X=example.X[rows], weights=weights, start=start, k=int(start.max()) + 1)


def _without_runs(count: int) -> Iterator[Array]:
    """The indices left when a run of them is taken out: long runs first."""
    length = count // 2
    while length:
        for begin in range(0, count, length):
            yield np.r_[:begin, min(begin + length, count) : count]
        length //= 2


def _fewer_clusters(example: Example) -> Iterator[Example]:
    for kept in _without_runs(example.k):
        fewer = replace(example, k=len(kept), init=None if example.init is None else example.init[kept])
        if example.centers is not None:
            owners = nearest_centers(example.X, example.centers) if example.start is None else example.start
            yield _with_rows(fewer, np.flatnonzero(np.isin(owners, kept)))
        if example.start is None:
            yield fewer


def _fewer_rows(example: Example) -> Iterator[Example]:
    n = len(example.X)
    for rows in _without_runs(n):
        copies = -(-example.copies * n // len(rows)) if example.copies > 1 else 1  # a fault of size needs as many rows
        yield replace(_with_rows(example, rows), copies=copies)
        if example.centers is None and example.k >= len(rows):
            yield replace(_with_rows(example, rows), k=len(rows))
    if example.centers is None and example.X.size <= FEW_NUMBERS:  # the same seed now draws other rows
        yield from (replace(_with_rows(example, rows), seed=seed) for seed in (1, 2) for rows in _without_runs(n))


def _mapped(example: Example, change: Callable[[Array], Array]) -> Example:
    return replace(example, X=change(example.X), init=None if example.init is None else change(example.init))


def _fewer_columns(example: Example) -> Iterator[Example]:
    for columns in _without_runs(example.X.shape[1]):
        yield _mapped(example, partial(np.take, indices=columns, axis=1))


def _coarser(example: Example) -> Iterator[Example]:
    low = example.X.min(axis=0)
    width = np.ptp(example.X, axis=0).max() or 1

    def on_grid(points: Array, grid_width: int) -> Array:
        return np.round((points - low) * grid_width / width)

    for grid_width in GRID_WIDTHS:
        yield _mapped(example, partial(on_grid, grid_width=grid_width))
    yield _mapped(example, np.round)
    yield _mapped(example, lambda points: points - low)
    yield _mapped(example, lambda points: np.round(points / 2))


def _lower(example: Example) -> Iterator[Example]:
    for name in ("X", "init", "weights"):
        values = getattr(example, name)
        if values is None or values.size > FEW_NUMBERS:
            continue
        for place, value in np.ndenumerate(values):
            for lower in dict.fromkeys([0, np.trunc(value / 2), np.trunc(value), np.round(value - np.sign(value))]):
                changed = values.copy()
                changed[place] = max(lower, 1) if name == "weights" else lower
                yield replace(example, **{name: changed})
