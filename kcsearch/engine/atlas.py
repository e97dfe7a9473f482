"""The cells of a search, and which of them gets the next trial.

A case *embeds* in a cell that has more dimensions, since it can have columns of zeros, and in one that has as many
more points as clusters, since it can have far points. Where the objective counts points, further points do no harm
either. A cell whose record is below that of one that embeds in it gets that case lifted to it. The other trials go to
the cells that are far from their bound, or that have improved of late.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kcsearch.engine.archive import Archive, Cell
from kcsearch.engine.objectives import Objective
from kcsearch.engine.spec import Spec

MOST_CELLS = 1024  # each keeps a record in the memory of every batch
LEAST_NEED = 0.05  # of a cell at its bound, beside 1 for one that has nothing; its strength can still rise
UNKNOWN_NEED = 0.5  # of a cell with a record, where no bound is known
PATIENCE = 16  # trials without a better record that halve a cell's share


def cells_of(spec: Spec) -> list[Cell]:
    """The cells that a search works on. If there are too many, it takes evenly spaced values of n."""
    sizes = _thinned(spec.values("n"), max(2, MOST_CELLS // (len(spec.values("d")) * len(spec.values("k")))))
    return [(n, d, k) for k in spec.values("k") for d in spec.values("d") for n in sizes if n > k]


def _thinned(values: Sequence[int], count: int) -> list[int]:
    places = np.linspace(0, len(values) - 1, min(count, len(values))).round()
    return [values[int(place)] for place in places]


class Lift(NamedTuple):
    """The record of the cell `donor` is to be carried to `cell`."""

    cell: Cell
    donor: Cell


class Atlas:
    """The state of the cells during one batch."""

    def __init__(self, spec: Spec, objective: Objective, archive: Archive, idle: dict[Cell, int]) -> None:
        self.cells = cells_of(spec)
        self._objective = objective
        self._places = {cell: place for place, cell in enumerate(self.cells)}
        self._shapes = np.array(self.cells)
        self._idle = np.array([idle.get(cell, 0) for cell in self.cells])
        self._own_idle: dict[Cell, int] = {}
        self._records = np.zeros(len(self.cells))
        self._offers = np.zeros(len(self.cells))  # the best record that embeds in each cell and is yet to be tried
        self._donors: dict[int, Cell] = {}
        self._bounds = None
        if objective.bound:
            self._bounds = np.array([objective.bound(n, d + spec.extra_dimensions, k) for n, d, k in self.cells])
        for cell in archive:
            self._raise_record(cell, archive.record(cell))

    def choose(self, rng: np.random.Generator) -> Cell:
        """A random cell, more likely one with much to gain."""
        if self._bounds is None:
            needs = np.where(self._records > 0, UNKNOWN_NEED, 1)
        else:
            needs = (self._bounds - np.floor(self._records)).clip(0) / self._bounds.clip(1)
        shares = (LEAST_NEED + needs) / (1 + self._idle / PATIENCE)
        return self.cells[rng.choice(len(shares), p=shares / shares.sum())]

    def take_lift(self) -> Lift | None:
        """The lift that would gain the most, if any would. A batch tries each only once."""
        gains = self._offers - self._records
        if self._objective.counts_points:
            gains = np.floor(self._offers) - np.floor(self._records)
        place = int(gains.argmax())
        if gains[place] <= self._objective.step:
            return None
        self._offers[place] = 0
        return Lift(self.cells[place], self._donors[place])

    def idle(self, cell: Cell) -> int:
        """The trials that a cell has had since its record last rose."""
        return int(self._idle[self._places[cell]])

    def count_trial(self, cell: Cell, record: float | None) -> None:
        """Note a trial in a cell, and the new record if it set one."""
        place = self._places[cell]
        if record is None:
            self._idle[place] += 1
            self._own_idle[cell] = self._own_idle.get(cell, 0) + 1
        else:
            self._idle[place] = self._own_idle[cell] = 0
            self._raise_record(cell, record)

    def lessons(self) -> list[tuple[Cell, int]]:
        """This batch's trials in each cell since it last raised the record there."""
        return list(self._own_idle.items())

    def _raise_record(self, cell: Cell, record: float) -> None:
        """The cell may lie outside the search, if the user gave a case of that shape to start from."""
        if record <= 0:
            return
        if cell in self._places:
            self._records[self._places[cell]] = record
        more_points, more_dimensions, more_clusters = (self._shapes - cell).T
        spare = more_points - more_clusters
        embeds = (more_dimensions >= 0) & (more_clusters >= 0)
        embeds &= spare >= 0 if self._objective.counts_points else spare == 0
        for place in np.flatnonzero(embeds & (self._offers < record)).tolist():
            self._offers[place] = record
            self._donors[place] = cell
