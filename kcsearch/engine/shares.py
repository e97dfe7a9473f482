"""Shares of a batch's work. Optuna counts trials, but one move or geometry can cost fifty times as much as another."""

from collections import Counter

# Optuna keeps to the geometry that succeeds first, so these are owed a share whatever their scores.
LEAST_SHARES = {
    "sites": 0.25,  # it finds the shapes that no other geometry and no move leads to
    "simplex": 0.2,  # a few unlucky draws must not end it, since one good draw moves the most points
    "spread": 0.1,  # its cases are the ones that look like data, and they never hold a record against heaps
}
LEAST_DEBT = 15_000  # a geometry runs once it is owed this much work, so that the first records do not wait for it
MOST_SHARE = 0.15  # for any one source that is not setting records
FREE_WORK = 100_000  # a source may spend this much in a batch whatever its share


class Shares:
    """The work that each source, which is a move or a geometry, has had in this batch."""

    def __init__(self) -> None:
        self._work: Counter[str] = Counter()
        self._excused: set[str] = set()

    def due(self) -> list[str]:
        """The geometries that have had less than their least share."""
        total = self._work.total()
        return [name for name, share in LEAST_SHARES.items() if self._work[name] + LEAST_DEBT < share * total]

    def allows(self, source: str) -> bool:
        """Whether a source may have another trial."""
        return source in self._excused or self._work[source] <= FREE_WORK + MOST_SHARE * self._work.total()

    def count(self, source: str, work: float, is_leading: bool) -> None:
        """Note a trial. A source whose last trial raised its cell's record is not held to its share."""
        self._work[source] += round(work)
        if is_leading:
            self._excused.add(source)
        else:
            self._excused.discard(source)
