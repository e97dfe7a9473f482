"""Makes any images of the clusters into a Γ-transform: tighten each cluster, then push them apart.

Both steps visit all pairs, so their kernels stop after a while and are called again. A site's `slack` is the room that
it needs to spare: the distance of a pair must be right by the sum of their slacks.
"""

from math import inf, sqrt

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import fast, index, step
from kcsearch.partitions import means
from kcsearch.space.distances import square_between, squares_from
from kcsearch.space.layout import CALL_WORK

CALL_PAIRS = 1000 * CALL_WORK  # pairs × dimensions in one call of a kernel
TIGHTENING_PAIRS = 100_000_000  # for all the sweeps of one `tighten`, beyond the first few
LEAST_SWEEPS = 40  # after the first, a sweep sees only the sites that have moved
MOST_SWEEPS = 2000
ROUNDING = 1e-6  # of the extent: a push along a tangent is the root of the error that it mends
OVERSHOOT = 0.5  # of a pair's excess. It ends the work in a few sweeps, where exact steps would only converge.


def enforce(before: Floats, after: Floats, labels: Labels, slack: Floats | float = 0.0) -> Floats | None:
    """A Γ-transform of `before` that is close to `after`, if `after` nearly is one.

    Parameters
    ----------
    before, after : ndarray of shape (m, d)
    labels : ndarray of shape (m,)
        Γ.
    slack : float or ndarray of shape (m,)
        For each site.

    Returns
    -------
    ndarray of shape (m, d), or None
        None if some cluster could not be tightened.
    """
    placement = Placement(before, labels, means(after, labels), slack)
    tight = placement.tighten(after)
    return None if tight is None else placement.push(tight, from_afar=False)


def is_transform(before: Floats, after: Floats, labels: Labels) -> bool:
    """Whether `after` is a Γ-transform of `before`, up to the rounding of floats."""
    placed = enforce(before, after, labels)
    return placed is not None and bool(abs(placed - after).max() <= ROUNDING * np.ptp(after))


def headings(centers: Floats) -> tuple[Labels, Floats]:
    """An order in which to place the clusters, and for each the direction away from the nearest earlier one.

    The order runs from the middle outwards. A cluster that came after a far one might have to clear it on a tangent.
    """
    k, d = centers.shape
    offsets = centers[:, None] - centers
    distances = np.sqrt((offsets * offsets).sum(axis=2))
    order = np.argsort(distances[distances.sum(axis=1).argmin()], kind="stable")
    places = np.argsort(order)
    may_repel = places[:, None] > places
    may_repel[order[0]] = places > 0
    nearest = np.arange(k), np.where(may_repel, distances, inf).argmin(axis=1)
    directions = offsets[nearest] / (distances[nearest][:, None] + 1e-300)
    directions[distances[nearest] == 0] = np.eye(d)[0]
    return order, directions


class Placement:
    """Places images of the sites `before`, whose clusters lie about `centers`. Other arguments are as for `enforce`."""

    def __init__(self, before: Floats, labels: Labels, centers: Floats, slack: Floats | float = 0.0) -> None:
        order, directions = headings(centers)
        places = np.argsort(order)[labels]
        # The kernels take the sites by axis, one cluster after another.
        self._rows = np.argsort(places, kind="stable")
        self._starts = places[self._rows].searchsorted(np.arange(len(centers) + 1))
        self._directions = directions[order]
        self._before = self._columns(before)
        self._slack = (np.zeros(len(before)) + slack)[self._rows]

    def tighten(self, after: Floats) -> Floats | None:
        """Draw pairs together until each within a cluster is nearer than before. None if that does not happen."""
        columns = self._columns(after)
        m = len(after)
        sweeps = min(MOST_SWEEPS, LEAST_SWEEPS + TIGHTENING_PAIRS // (m * m))
        changed = np.zeros(m, np.int64)
        site = sweep = 0
        while 0 <= site < m:
            site, sweep = _tighten(self._before, columns, self._starts, self._slack, changed, site, sweep, sweeps)
        return self._sites(columns) if site == m else None

    def push(self, after: Floats, from_afar: bool) -> Floats:
        """Slide each cluster along its direction, just until it is farther than before from all earlier ones.

        With `from_afar` it comes as near as it can, even if that is back from where it was.
        """
        columns = self._columns(after)
        arrays = self._before, columns, self._starts, self._slack, self._directions
        site = clear = 0
        shift = -inf if from_afar else 0.0
        while site < len(after):
            site, clear, shift = _push(*arrays, from_afar, site, clear, shift)
        return self._sites(columns)

    def _columns(self, X: Floats) -> Floats:
        return np.ascontiguousarray(X[self._rows].T, float)

    def _sites(self, columns: Floats) -> Floats:
        sites = np.empty(columns.shape[::-1])
        sites[self._rows] = columns.T
        return sites


@fast
def _tighten(
    before: Floats, after: Floats, starts: Labels, slack: Floats, changed: Labels, site: int, sweep: int, sweeps: int
) -> tuple[int, int]:
    """Go on from a site and a sweep of its cluster, and return where to go on: at m if done, and at −1 on failure.

    `changed` holds for each site the sweep that must look at it again.
    """
    d, m = before.shape
    scratch = np.zeros((2, m))
    work = 0
    for cluster in range(len(starts) - 1):
        first = starts[cluster]
        end = starts[cluster + 1]
        slacks = slack[first:end]
        while site < end:
            if work > CALL_PAIRS:
                return site, sweep
            # The first sweep sees each pair once. Later ones see every pair of a site that has moved since.
            count = site - first if sweep == 0 else end - first if changed[site] >= sweep else 0
            allowed = scratch[0, :count]
            now = scratch[1, :count]
            squares_from(before[:, site], before, first, allowed)
            squares_from(after[:, site], after, first, now)
            work += count * (d + 4)
            for j in range(count):
                allowed[j] = sqrt(allowed[j]) * (1 + 1e-12) - slack[site] - slacks[j]
                now[j] = sqrt(now[j])
            for j in range(count):
                if now[j] > allowed[j] and first + j != site:
                    if allowed[j] <= 0 or sweep == sweeps:
                        return -1, sweep
                    _draw_together(after, site, first + j, allowed[j], slack[site] + slacks[j])
                    changed[site] = changed[first + j] = sweep + 1
                    work += 20 * d
            site += 1
            if site == end:
                is_done = True
                for i in range(first, end):
                    is_done &= changed[i] <= sweep
                site = end if is_done else first
                sweep = 0 if is_done else sweep + 1
    return m, 0


@step
def _draw_together(columns: Floats, i: int, j: int, allowed: float, spare: float) -> None:
    now = sqrt(square_between(columns[:, i], columns[:, j]))
    if now > allowed:
        wanted = max(allowed * (1 - 1e-9) - OVERSHOOT * (now - allowed + spare), allowed / 2)
        for axis in range(len(columns)):
            move = (now - wanted) / (2 * now) * (columns[axis, i] - columns[axis, j])
            columns[axis, i] -= move
            columns[axis, j] += move


@fast
def _push(
    before: Floats,
    after: Floats,
    starts: Labels,
    slack: Floats,
    directions: Floats,
    from_afar: bool,
    site: int,
    clear: int,
    shift: float,
) -> tuple[int, int, float]:
    """Go on from a site, whose cluster has come to `shift` and has `clear` sites in a row that allow it.

    Returns the same three numbers, with the site m once all the clusters are placed.
    """
    d, m = before.shape
    scratch = np.zeros((3, m))
    work = 0
    for cluster in range(len(starts) - 1):
        first = starts[cluster]
        end = starts[cluster + 1]
        if site >= end:
            continue
        room = scratch[0, :first]
        squares = scratch[1, :first]
        along = scratch[2, :end]
        for j in range(end):
            along[j] = 0.0
        for axis in range(d):
            for j in range(end):
                along[j] += after[axis, j] * directions[cluster, axis]
        while clear < end - first:
            if work > CALL_PAIRS:
                return site, clear, shift
            work += first * (d + 4)
            squares_from(before[:, site], before, index(0), room)
            squares_from(after[:, site], after, index(0), squares)
            # A pair is too near for shifts within √room of the one that brings it abreast.
            is_blocked = False
            for j in range(first):
                needed = sqrt(room[j]) + slack[site] + slack[j]
                abreast = along[j] - along[site]
                room[j] = needed * needed + abreast * abreast - squares[j]
                past = shift - abreast
                is_blocked |= (room[j] > past * past) | (from_afar & (past < 0) & (room[j] > 0))
            clear += 1
            for j in range(first if is_blocked else 0):
                reach = sqrt(room[j]) if room[j] > 0 else -inf
                abreast = along[j] - along[site]
                if shift < abreast + reach and (from_afar or shift > abreast - reach):
                    shift = abreast + reach + 1e-12 * (abs(abreast) + reach)
                    clear = clear if from_afar else 0
            site = site + 1 if site + 1 < end else first
        for axis in range(d if shift > -inf else 0):
            for i in range(first, end):
                after[axis, i] += shift * directions[cluster, axis]
        site = end
        clear = 0
        shift = -inf if from_afar else 0.0
    return m, 0, shift
