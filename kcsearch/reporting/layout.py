"""Where the points of a case go in its picture."""

from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.case import Case

HEAP_WIDTH = 1 / 25  # of the picture: markers closer than this would hide each other
MAX_MARKS = 40  # with more separate spots than this, the points are spread out and are drawn one by one
HEAP_SHARE = 0.1  # of all the points: a spot that holds this many is a heap even among spread-out points
TIGHT = 1 / 200  # of the picture: the radius within which such a heap keeps most of its points


class View(NamedTuple):
    before: Floats  # (n, 1) or (n, 2), at one scale with `after`; together they span 1
    after: Floats
    variance: float  # the share of it that the projection keeps


def view(case: Case) -> View:
    """Both sides in one frame, projected on their two principal axes if there are more."""
    sides = [X - X.min(axis=0) for X in (case.before, case.after)]  # exactly: floats may not hold the coordinates
    span = max(int(X.max()) for X in sides) or 1
    before, after = ((X / span).astype(float) for X in sides)
    both, variance = np.vstack([before, _aligned(after, before)]), 1.0
    if case.d > 2:
        both -= both.mean(axis=0)
        vectors, values, _ = np.linalg.svd(both, full_matrices=False)
        both = vectors[:, :2] * values[:2]
        variance = float((values[:2] ** 2).sum() / (values**2).sum()) if values[0] else 1.0
    both -= both.min(axis=0)
    both /= both.max() or 1
    return View(both[: case.n], both[case.n :], variance)


def _aligned(after: Floats, before: Floats) -> Floats:
    """`after` without the rigid motion, which changes no distance and would hide the moves that do."""
    centred = after - after.mean(axis=0)
    u, _, vt = np.linalg.svd(centred.T @ before)
    options = [X - np.median(X - before, axis=0) for X in (after, centred @ u @ vt)]
    # The square root favours the one that leaves more points exactly where they were.
    return min(options, key=lambda X: np.sqrt(np.linalg.norm(X - before, axis=1)).sum())


def heaps(X: Floats, kinds: Labels) -> Labels:
    """A number for each point, shared by points of one kind that are too close to be drawn apart."""
    grid = np.column_stack([np.round(X * 2 / HEAP_WIDTH), kinds])
    cells, cell_of = np.unique(grid, axis=0, return_inverse=True)
    sizes = np.bincount(cell_of)
    spot_of = np.full(len(cells), -1)
    for cell in np.argsort(-sizes, kind="stable")[: 9 * MAX_MARKS]:  # the fullest cells absorb their neighbours
        if spot_of[cell] < 0:
            near = (np.abs(cells - cells[cell]).max(axis=1) <= 1) & (cells[:, -1] == cells[cell, -1])
            spot_of[near & (spot_of < 0)] = cell
    spots = spot_of[cell_of]
    tight = [spot for spot in np.unique(spots[spots >= 0]) if _is_tight(X[spots == spot])]
    if len(np.unique(spots)) > MAX_MARKS or spots.min() < 0 or np.isin(spots, tight).sum() < len(X) / 2 > MAX_MARKS:
        kept = [spot for spot in tight if np.count_nonzero(spots == spot) >= HEAP_SHARE * len(X)]
        spots = np.where(np.isin(spots, kept), spots, len(cells) + np.arange(len(X)))
    return np.unique(spots, return_inverse=True)[1]


def _is_tight(X: Floats) -> bool:
    return bool(np.median(np.linalg.norm(X - np.median(X, axis=0), axis=1)) < TIGHT)


def means(X: Floats, groups: Labels) -> Floats:
    """The mean of each group, for groups numbered from 0 with none missing."""
    return np.column_stack([np.bincount(groups, column) for column in X.T]) / np.bincount(groups)[:, None]
