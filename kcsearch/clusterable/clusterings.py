"""All (α,γ)-clusterings: the ways to cover the space with candidate sets that are pairwise far enough apart."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Labels
from kcsearch.clusterable.candidates import Mask, balls, distinct, sampled, subsets
from kcsearch.clusterable.measure import beyond, least_size
from kcsearch.clusterable.metric import Space
from kcsearch.partitions import canonical

MAX_SUBSET_POINTS = 20  # a million subsets take about a second
MAX_CLUSTERINGS = 10_000  # with a tiny α their number grows exponentially
MAX_CELLS = 10_000_000  # candidates × points, and clusterings × points, held at once: a few hundred MB
MAX_WORK = 1_000_000_000  # comparisons made while combining candidates: some seconds
STEP_WORK = 10_000  # what one step costs in Python, in comparisons


class Clusterings(NamedTuple):
    clusterings: list[list[int]]  # each with at least two clusters; fewest clusters first
    method: str  # "subsets", "balls" or "sampling"
    exhaustive: bool  # False: there may be others, because they were sampled or a limit was reached


def find_clusterings(space: Space, alpha: float, gamma: float, labellings: int, seed: int) -> Clusterings:
    size = least_size(alpha, space.n)
    if 2 * size > space.n:
        return Clusterings([], "subsets", True)
    if gamma > 3:
        method, masks = "balls", balls(space, size, gamma)
    elif space.n <= MAX_SUBSET_POINTS:
        method, masks = "subsets", subsets(space, size, gamma)
    else:
        method, masks = "sampling", sampled(space, size, gamma, labellings, seed)
    found, complete = combine(space, masks, gamma)
    ordered = sorted((canonical(labels).tolist() for labels in found), key=lambda labels: (max(labels), labels))
    return Clusterings(ordered, method, complete and method != "sampling")


def combine(space: Space, masks: Iterable[Mask], gamma: float) -> tuple[list[Labels], bool]:
    """The clusterings that `masks` can form, by Knuth's Algorithm X, and whether no limit cut the search short."""
    room = MAX_CELLS // space.n
    candidates = list(islice((mask for mask in distinct(masks) if not mask.all()), room + 1))
    members = np.array(sorted(candidates, key=np.count_nonzero), dtype=bool).reshape(-1, space.n)
    means = np.array([space.mean_to(np.flatnonzero(mask)) for mask in members]).reshape(-1, space.n)
    needs = np.where(members, beyond(means, gamma), -1)  # sets that meet each other's needs are also disjoint
    found: list[Labels] = []
    stack, work = [(np.full(space.n, -1), np.arange(len(members)), -1)], 0
    while stack and work < MAX_WORK and len(found) < min(MAX_CLUSTERINGS, room):
        labels, allowed, chosen = stack.pop()
        work += len(allowed) * space.n + STEP_WORK
        if chosen >= 0:
            labels = np.where(members[chosen], chosen, labels)
            allowed = allowed[(means[allowed] > needs[chosen]).all(axis=1)]
            allowed = allowed[(means[chosen] > needs[allowed]).all(axis=1)]
        uncovered = np.flatnonzero(labels < 0)
        if len(uncovered) == 0:
            found.append(labels)
            continue
        point = uncovered[members[allowed].sum(axis=0)[uncovered].argmin()]
        stack += [(labels, allowed, option) for option in allowed[members[allowed, point]]]  # the largest on top
    return found, not stack and len(candidates) <= room
