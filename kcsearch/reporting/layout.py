"""Where the points of a case go in its picture."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.case import Case

CELL = 0.01  # of the picture: points this close look like one
REACH = 0.045, 0.06  # of the picture: what a marker hides, and how much more if it stands for all the points
MAX_MARKS = 40  # with more separate spots than this, the points are spread out and are drawn one by one
FEW = 12  # up to this many points, any that would hide each other are a heap
HEAP_SHARE = 0.05  # of all the points: a tight spot that holds this many is a heap even among spread-out points


class View(NamedTuple):
    """The points of a case in one or two dimensions."""

    before: Floats  # (n, 1) or (n, 2), at one scale with `after`
    after: Floats
    variance: float  # the share of it that the projection keeps


def view(case: Case) -> View:
    """Both sides in one frame that spans 1, lined up with each other, and projected if they have more than two axes."""
    sides = [X - X.min(axis=0) for X in (case.before, case.after)]  # exactly: floats may not hold the coordinates
    span = max(int(X.max()) for X in sides) or 1
    before, after = ((X / span).astype(float) for X in sides)
    if case.d > case.n > 2:  # the same distances in n dimensions, which are cheaper to align
        before, after = (X @ np.linalg.qr(X.T).Q for X in (before, after))
    both, variance = _projected(np.vstack([before, _aligned(after, before)]))
    both -= both.min(axis=0)
    both /= both.max() or 1
    return View(both[: case.n], both[case.n :], variance)


def user_view(case: Case, columns: Sequence[int] | None = None) -> View:
    """Both sides where they are, in the user's units: these columns, or else projected if there are more than two."""
    both = np.vstack([case.points_before, case.points_after])
    variance = 1.0
    if columns is None:
        both, variance = _projected(both)
    else:
        both = both[:, list(columns)]
    return View(both[: case.n], both[case.n :], variance)


def _projected(X: Floats) -> tuple[Floats, float]:
    """On the two principal axes if there are more, and the share of the variance that they keep."""
    if X.shape[1] <= 2:
        return X, 1.0
    vectors, values, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    squares = (values / values[0]) ** 2 if values[0] else np.ones(1)
    return vectors[:, :2] * values[:2], float(squares[:2].sum() / squares.sum())


def _aligned(after: Floats, before: Floats) -> Floats:
    """`after` without the rigid motion, which changes no distance and would hide the moves that do."""
    centred = after - after.mean(axis=0)
    u, _, vt = np.linalg.svd(centred.T @ before)
    options = [X - np.median(X - before, axis=0) for X in (after, centred @ u @ vt)]
    # The square root favours the one that leaves more points exactly where they were.
    return min(options, key=lambda X: np.sqrt(np.linalg.norm(X - before, axis=1)).sum())


def heaps(X: Floats, kinds: Labels) -> Labels:
    """A number for each point, shared by points of one kind that are too close to be drawn apart. X spans 1."""
    cells, cell_of = np.unique(np.column_stack([np.round(X / CELL), kinds]), axis=0, return_inverse=True)
    sizes = np.bincount(cell_of)
    spot_of = np.full(len(cells), -1)
    tight = np.zeros(len(cells), dtype=bool)
    for spot in range(MAX_MARKS):  # the fullest cells absorb their neighbours
        free = spot_of < 0
        if not free.any():
            break
        centre = np.argmax(sizes * free)
        reach = (REACH[0] + REACH[1] * np.sqrt(sizes[centre] / len(X))) / CELL
        near = free & (cells[:, -1] == cells[centre, -1]) & (np.linalg.norm(cells - cells[centre], axis=1) <= reach)
        spot_of[near] = spot
        tight[near] = _is_tight(sizes[near])
    spots = spot_of[cell_of]
    heaped = tight[cell_of]
    if spots.min() < 0 or (len(X) > FEW and heaped.mean() < 0.5):
        heaped &= np.bincount(spots + 1)[spots + 1] >= HEAP_SHARE * len(X)
        spots = np.where(heaped, spots, MAX_MARKS + np.arange(len(X)))
    return np.unique(spots, return_inverse=True)[1]


def _is_tight(sizes: Labels) -> bool:
    """Whether most of a spot's points lie in a few full cells."""
    return bool(sizes[sizes >= max(2, sizes.sum() / 5)].sum() >= sizes.sum() / 2)
