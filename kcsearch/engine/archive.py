"""The best that a search has found in each cell, for later trials to build on.

A cell keeps the best of each of several niches, not only its record: the way to a better record often leads through a
pair with more sites or more clusters that is worse at first.
"""

import copy
from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from kcsearch.space.moves.plant import Plant

Cell = tuple[int, int, int]  # n, d and k
Niche = tuple[int, int]  # the clusters that are not far points, and their sites

# Every batch is sent the whole archive, so the cells share these evenly. Each keeps at least its record.
ELITES = 192
COORDINATES = 100_000  # before, if each cell had one elite; only one niche for each k holds spread-out points
MOST_NICHE_SITES = 32  # pairs with more share a niche


def niche_of(core: Plant) -> Niche:
    """The niche of a pair, from its core."""
    return core.k, min(len(core.weights), MOST_NICHE_SITES)


class Elite(NamedTuple):
    """The best pair of one niche in one cell."""

    cell: Cell
    niche: Niche
    value: float  # by the objective; below 0 if the pair falls short of what was asked
    sites: str  # from `Plant.pack`, so that the driver passes it on unread; empty if there are too many


class Archive:
    """The elites of each cell, best first. The first is the cell's record, and only that one is sure to be proven."""

    def __init__(self, cells: int) -> None:
        """An empty archive for a search of so many cells."""
        self._room = max(1, ELITES // cells)
        self._most_coordinates = COORDINATES // cells
        self._cells: dict[Cell, tuple[Elite, ...]] = {}

    def __iter__(self) -> Iterator[Cell]:
        return iter(self._cells)

    def __getitem__(self, cell: Cell) -> tuple[Elite, ...]:
        return self._cells.get(cell, ())

    def record(self, cell: Cell) -> float:
        """The value of the cell's best elite."""
        return self[cell][0].value if self[cell] else -inf

    def bar(self, cell: Cell, niche: Niche) -> float:
        """The value that an elite must pass to be kept."""
        elites = self[cell]
        to_beat = [elite for elite in elites if elite.niche == niche] or elites[self._room - 1 :]
        return to_beat[0].value if to_beat else -inf

    def offer(self, cell: Cell, core: Plant, value: float) -> None:
        """Keep a pair, given by its core, if it passes the bar."""
        if value > self.bar(cell, niche_of(core)):
            sites = core.normalized().pack() if core.before.size <= self._most_coordinates else ""
            self.add(Elite(cell, niche_of(core), value, sites))

    def add(self, elite: Elite) -> None:
        """Keep an elite if it passes the bar. Of two with one value, the earlier stays ahead."""
        if elite.value > self.bar(elite.cell, elite.niche):
            others = [other for other in self[elite.cell] if other.niche != elite.niche]
            self._cells[elite.cell] = tuple(sorted([*others, elite], key=lambda each: -each.value)[: self._room])

    def copy(self) -> "Archive":
        """An archive that changes apart from this one."""
        twin = copy.copy(self)
        twin._cells = self._cells.copy()
        return twin
