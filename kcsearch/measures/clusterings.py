"""All (α,γ)-clusterings: the ways to cover the space with candidate sets that are pairwise far enough apart."""

from collections.abc import Iterable
from itertools import islice, tee
from typing import Any, NamedTuple

import numpy as np

from kcsearch.arrays import Labels
from kcsearch.deadline import Deadline
from kcsearch.measures.candidates import Mask, balls, distinct, sampled, subsets
from kcsearch.measures.family import find_family
from kcsearch.measures.margins import beyond, least_size
from kcsearch.measures.metric import Space
from kcsearch.partitions import canonical

MAX_SUBSET_POINTS = 20  # a million subsets take about a second
MAX_CLUSTERINGS = 10_000  # with a tiny α their number grows exponentially
MAX_CELLS = 10_000_000  # candidates × points, and clusterings × points, held at once: a few hundred MB
MAX_WORK = 1_000_000_000  # comparisons made while combining candidates: some seconds
STEP_WORK = 10_000  # what one step costs in Python, in comparisons


class Clusterings(NamedTuple):
    """The (α,γ)-clusterings that a search found."""

    clusterings: list[list[int]]  # each with at least two clusters; fewest clusters first
    method: str  # "subsets", "balls" or "sampling"
    exhaustive: bool  # False: there may be others, because they were sampled or a limit was reached


def find(space: Space, alpha: float, gamma: float, labellings: int, seed: int, deadline: Deadline) -> dict[str, Any]:
    """The fields of `Clusterings`, and for γ > 3 those of `Family`."""
    size = least_size(alpha, space.n)
    if gamma > 3:
        first, second = tee(distinct(balls(space, size, gamma)))
        found = _clusterings(space, first, gamma, "balls")
        del first  # or the tee would keep every ball for it
        return found | find_family(space, second, gamma)._asdict()
    if 2 * size > space.n:
        return _clusterings(space, (), gamma, "subsets")
    if space.n <= MAX_SUBSET_POINTS:
        return _clusterings(space, subsets(space, size, gamma), gamma, "subsets")
    return _clusterings(space, distinct(sampled(space, size, gamma, labellings, seed, deadline)), gamma, "sampling")


def _clusterings(space: Space, masks: Iterable[Mask], gamma: float, method: str) -> dict[str, Any]:
    found, complete = combine(space, masks, gamma)
    ordered = sorted((canonical(labels).tolist() for labels in found), key=lambda labels: (max(labels), labels))
    return Clusterings(ordered, method, complete and method != "sampling")._asdict()


def combine(space: Space, masks: Iterable[Mask], gamma: float) -> tuple[list[Labels], bool]:
    """The clusterings that `masks` can form, by Knuth's Algorithm X, and whether no limit cut the search short."""
    room = MAX_CELLS // space.n
    candidates = list(islice((mask for mask in masks if not mask.all()), room + 1))
    members = np.array(sorted(candidates, key=np.count_nonzero), dtype=bool).reshape(-1, space.n)
    means = np.array([space.mean_to(np.flatnonzero(mask)) for mask in members]).reshape(-1, space.n)
    needs = np.where(members, beyond(means, gamma), -1)  # sets that meet each other's needs are also disjoint
    first_bits = members[:, :62] @ (1 << np.arange(min(space.n, 62)))  # a quick test for overlaps
    found: list[Labels] = []
    # An entry holds the labels so far, the sets that still fit, and the set to add; −1 stands for none.
    stack = [(np.full(space.n, -1), np.arange(len(members)), -1)]
    work = 0
    while stack and work < MAX_WORK and len(found) < min(MAX_CLUSTERINGS, room):
        labels, allowed, chosen = stack.pop()
        if chosen >= 0:
            work += len(allowed) + STEP_WORK
            allowed = allowed[first_bits[allowed] & first_bits[chosen] == 0]
            work += len(allowed) * space.n
            labels = np.where(members[chosen], chosen, labels)
            allowed = allowed[(means[allowed] > needs[chosen]).all(axis=1)]
            allowed = allowed[(means[chosen] > needs[allowed]).all(axis=1)]
        uncovered = np.flatnonzero(labels < 0)
        if len(uncovered) == 0:
            found.append(labels)
            continue
        # The point that the fewest sets can cover gives the fewest branches.
        point = uncovered[members[allowed].sum(axis=0)[uncovered].argmin()]
        stack += [(labels, allowed, option) for option in allowed[members[allowed, point]]]  # the largest on top
    return found, not stack and len(candidates) <= room
