"""Where the points of a case go in its picture."""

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
    before: Floats  # (n, 1) or (n, 2), at one scale with `after`; together they span 1
    after: Floats
    variance: float  # the share of it that the projection keeps


def view(case: Case) -> View:
    """Both sides in one frame, projected on their two principal axes if there are more."""
    sides = [X - X.min(axis=0) for X in (case.before, case.after)]  # exactly: floats may not hold the coordinates
    span = max(int(X.max()) for X in sides) or 1
    before, after = ((X / span).astype(float) for X in sides)
    if case.d > case.n > 2:  # the same distances in n dimensions, which are cheaper to align
        before, after = (X @ np.linalg.qr(X.T).Q for X in (before, after))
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
    cells, cell_of = np.unique(np.column_stack([np.round(X / CELL), kinds]), axis=0, return_inverse=True)
    sizes = np.bincount(cell_of)
    spot_of = np.full(len(cells), -1)
    tight = np.zeros(len(cells), dtype=bool)
    for spot in range(MAX_MARKS):  # the fullest cells absorb their neighbours
        if not (free := spot_of < 0).any():
            break
        centre = np.argmax(sizes * free)
        reach = (REACH[0] + REACH[1] * np.sqrt(sizes[centre] / len(X))) / CELL
        near = free & (cells[:, -1] == cells[centre, -1]) & (np.linalg.norm(cells - cells[centre], axis=1) <= reach)
        spot_of[near], tight[near] = spot, _is_tight(sizes[near])
    spots, heaped = spot_of[cell_of], tight[cell_of]
    if spots.min() < 0 or (len(X) > FEW and heaped.mean() < 0.5):
        heaped &= np.bincount(spots + 1)[spots + 1] >= HEAP_SHARE * len(X)
        spots = np.where(heaped, spots, MAX_MARKS + np.arange(len(X)))
    return np.unique(spots, return_inverse=True)[1]


def _is_tight(sizes: Labels) -> bool:
    """Whether most of a spot's points lie in a few full cells."""
    return bool(sizes[sizes >= max(2, sizes.sum() / 5)].sum() >= sizes.sum() / 2)
