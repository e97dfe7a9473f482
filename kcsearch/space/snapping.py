"""From sites in floats to a Γ-transform of distinct integer points. The proof checks the result again."""

from math import sqrt

import numpy as np

from kcsearch.arrays import Floats, Integers, Labels
from kcsearch.kernels.jit import fast
from kcsearch.limits import FLOAT32_EXACT
from kcsearch.partitions import means
from kcsearch.space.distances import square_between
from kcsearch.space.placement import enforce

GIVES = (1e-6, 1e-5, 1e-4, 1e-3, 5e-3, 0.03)  # the shares by which clusters shrink to make room, tried in turn
FILLED = 0.7  # of the range of coordinates; the rest is for pushing the clusters apart
# Sites that are nearer than this many times their slack become one. The first leaves their lattices just apart before,
# and the second leaves room to part them after, if the transform has brought them together.
CROWDINGS = (1.5, 100.0)
HALF_A_CELL = 0.505  # the most that rounding moves a coordinate, and a little for the error of floats


def snap(
    before: Floats, after: Floats, weights: Labels, labels: Labels, largest: int = FLOAT32_EXACT
) -> tuple[Integers, Integers, Labels] | None:
    """Round a Γ-transform of sites to one of points. Each site grows into a small lattice, the same on both sides.

    Single points that are integers already stay exactly as they are.

    Parameters
    ----------
    before, after : ndarray of shape (m, d)
        Last columns of `before` that are constant become zero.
    weights, labels : ndarray of shape (m,)
    largest
        Coordinates are from 0 to below this. A larger range loses less of the margin.

    Returns
    -------
    tuple, or None
        The points before and after, each of shape (n, d), and Γ. None if there was no room.
    """
    sides = np.array([before, after], float)
    if weights.max() == 1 and (sides == sides.round()).all() and abs(sides).max() < largest:
        return sides[0].astype(np.int64), sides[1].astype(np.int64), labels
    sides -= sides.min(axis=1, keepdims=True)
    before, after = sides * (FILLED * largest / sides.max())
    for crowding in CROWDINGS:
        merged = _merged(before.round(), after, weights, labels, crowding)
        snapped = None if merged is None else _as_points(*merged, largest)
        if snapped is not None:
            return snapped
    return None


def _merged(
    before: Floats, after: Floats, weights: Labels, labels: Labels, crowding: float
) -> tuple[Floats, Floats, Labels, Labels] | None:
    """The same, with sites that crowd each other before as one. None if two of them are in different clusters."""
    while True:
        hosts = _hosts(before, crowding * _slack(before, weights))
        if (labels[hosts] != labels).any():
            return None
        kept = np.flatnonzero(hosts == np.arange(len(hosts)))
        if len(kept) == len(hosts):
            return before, after, weights, labels
        weights = np.bincount(hosts, weights)[kept].astype(np.int64)
        before = before[kept]
        after = after[kept]
        labels = labels[kept]


def _as_points(
    before: Floats, after: Floats, weights: Labels, labels: Labels, largest: int
) -> tuple[Integers, Integers, Labels] | None:
    """The result of `snap`, for sites that are whole and apart before."""
    used = _used_columns(before)
    site = np.repeat(np.arange(len(weights)), weights)
    offsets = np.zeros((len(site), before.shape[1]), np.int64)
    offsets[:, :used] = lattices(weights, used)
    old = before.astype(np.int64)[site] + offsets
    for give in GIVES:
        settled = _settle(before, after, weights, labels, give)
        if settled is None:
            continue
        new = settled[site] + offsets
        new -= new.min(axis=0)
        if new.max() < largest and len({point.tobytes() for point in new}) == len(new):
            return old - old.min(axis=0), new, labels[site]
    return None


def lattices(weights: Labels, d: int) -> Labels:
    """(n, d): the points of each site in turn, as offsets that fill a cube about it."""
    site = np.repeat(np.arange(len(weights)), weights)
    rank = np.arange(len(site)) - np.searchsorted(site, site)
    widths = _widths(weights, d)[site]
    offsets = np.zeros((len(site), d), np.int64)
    for axis in range(min(d, int(weights.max()).bit_length())):
        rank, digit = np.divmod(rank, widths)
        offsets[:, axis] = digit - (widths - 1) // 2
    return offsets


def _widths(weights: Labels, d: int) -> Labels:
    return np.ceil(weights ** (1 / d) - 1e-9).astype(np.int64)


def _used_columns(before: Floats) -> int:
    """All but the last columns of zeros, which are extra dimensions."""
    return int(np.flatnonzero(before.any(axis=0)).max(initial=0)) + 1


def _slack(before: Floats, weights: Labels) -> Floats:
    """A point lies up to a lattice's radius from its site, on both sides, and the site is rounded after."""
    used = _used_columns(before)
    radii = _widths(weights, used) // 2 * np.sqrt(np.minimum(used, weights))
    return 2 * radii + HALF_A_CELL * sqrt(before.shape[1])


@fast
def _hosts(X: Floats, radii: Floats) -> Labels:
    """For each site, an earlier one that it touches and that is its own host, or else itself."""
    hosts = np.zeros(len(X), np.int64)
    for i in range(len(X)):
        hosts[i] = i
        for j in range(i):
            reach = radii[i] + radii[j]
            if abs(X[i, 0] - X[j, 0]) < reach and hosts[j] == j and square_between(X[i], X[j]) < reach * reach:
                hosts[i] = j
                break
    return hosts


def _settle(before: Floats, after: Floats, weights: Labels, labels: Labels, give: float) -> Integers | None:
    """`after`, changed a little and rounded, so that every distance is right by its slack less the rounding."""
    old_centers = means(before, labels, weights)[labels]
    new_centers = means(after, labels, weights)[labels]
    # A trace of `before` keeps apart the sites that the transform brought together.
    shrunk = new_centers + (1 - 2 * give) * (after - new_centers) + give * (before - old_centers)
    placed = enforce(before, shrunk, labels, _slack(before, weights))
    return None if placed is None else placed.round().astype(np.int64)
