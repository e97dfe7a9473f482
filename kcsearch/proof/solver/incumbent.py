"""The best partitions so far, with their exact costs."""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Labels


class Partition(NamedTuple):
    """Labels, numbered in the order of the clusters' first points, and their exact cost."""

    cost: Fraction
    labels: Labels


class Incumbent:
    """The two cheapest partitions that the methods have found. Of equal ones, the earlier comes first."""

    def __init__(self) -> None:
        self.ranking: list[Partition] = []

    def __bool__(self) -> bool:
        return bool(self.ranking)

    @property
    def cost(self) -> Fraction:
        """The cost of the best partition."""
        return self.ranking[0].cost

    @property
    def labels(self) -> Labels:
        """The best partition."""
        return self.ranking[0].labels

    @property
    def threshold(self) -> Fraction:
        """A proof may pass over a partition only if it costs more than this."""
        return self.cost

    def holds(self, labels: Labels) -> bool:
        """Whether this partition is already in the ranking."""
        return any(np.array_equal(labels, known.labels) for known in self.ranking)

    def add(self, partition: Partition) -> None:
        """Rank a partition, unless it is already held."""
        if not self.holds(partition.labels):
            self.ranking = sorted([*self.ranking, partition], key=lambda known: known.cost)
            self._trim()

    def _trim(self) -> None:
        del self.ranking[2:]


class NearOptima(Incumbent):
    """An incumbent that makes a proof find every partition up to a cost above the optimum, and keeps them all.

    Parameters
    ----------
    reach
        Gives that cost from the best so far. It must not fall as its argument rises.
    """

    def __init__(self, reach: Callable[[Fraction], Fraction]) -> None:
        super().__init__()
        self._reach = reach

    @property
    def threshold(self) -> Fraction:
        """A proof may pass over a partition only if it costs more than this."""
        return self._reach(self.cost)

    def _trim(self) -> None:
        threshold = self.threshold
        self.ranking[2:] = [known for known in self.ranking[2:] if known.cost <= threshold]
