"""Shares of a batch's work. Optuna counts trials, but one move or geometry can cost fifty times as much as another."""

from collections import Counter

SPREAD = "spread"  # its cases are the ones that look like data, and they never hold a record against heaps
SPREAD_SHARE = 0.1
SPREAD_WAIT = 15_000  # it runs once it is owed this much work, so that the first records do not wait for it
MOST_SHARE = 0.15  # for any one source that is not setting records
FREE_WORK = 100_000  # a source may spend this much in a batch whatever its share


class Shares:
    """The work that each source, which is a move or a geometry, has had in this batch."""

    def __init__(self) -> None:
        self._work: Counter[str] = Counter()
        self._excused: set[str] = set()

    def is_spread_due(self) -> bool:
        """Whether the geometry `SPREAD` has had less than its share."""
        return self._work[SPREAD] + SPREAD_WAIT < SPREAD_SHARE * self._work.total()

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
