"""The (α,γ)-clusters for γ > 3, which Lemma 3.1 arranges in a tree."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from kcsearch.measures.candidates import Mask
from kcsearch.measures.margins import beyond
from kcsearch.measures.metric import Space
from kcsearch.partitions import canonical


class Family(NamedTuple):
    """All (α,γ)-clusters of a space."""

    clusters: list[list[int]]  # the rows of each, largest first; the first is the whole space
    parents: list[int | None]  # for each cluster, the place in `clusters` of the smallest one around it
    minimal: list[list[int]]  # the clusters that hold no other
    partition: list[int] | None  # labels of the finest partition into two or more clusters, if there is one
    partition_is_minimal: bool  # whether that is the partition into minimal clusters


def is_cluster(space: Space, mask: Mask, gamma: float) -> bool:
    """Whether every outsider is, on average, γ times as far from the set as any member is."""
    means = space.mean_to(np.flatnonzero(mask))
    return bool(means[~mask].min() > beyond(means[mask], gamma).max())


def find_family(space: Space, masks: Iterable[Mask], gamma: float) -> Family:
    """`masks` must hold every cluster but the whole space, once."""
    found = [np.flatnonzero(mask).tolist() for mask in masks if is_cluster(space, mask, gamma)]
    clusters = [list(range(space.n)), *sorted(found, key=lambda rows: (-len(rows), rows))]
    parents: list[int | None] = [None]
    innermost = np.zeros(space.n, dtype=int)
    for place, rows in enumerate(clusters[1:], start=1):
        parents.append(int(innermost[rows[0]]))
        innermost[rows] = place
    # Going outwards, a cluster that its children do not fill has to stay whole.
    finest = innermost.copy()
    for place in np.unique(innermost)[::-1]:
        finest[clusters[place]] = place
    inner = set(parents)
    minimal = [rows for place, rows in enumerate(clusters) if place not in inner]
    partition = canonical(finest).tolist() if finest.any() else None
    return Family(clusters, parents, minimal, partition, partition is not None and inner.isdisjoint(finest.tolist()))
