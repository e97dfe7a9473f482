"""The method of multipliers, over an active set of pairs. It serves a few weighted sites and 20,000 points alike."""

from functools import lru_cache
from math import ceil, inf, sqrt

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import fast
from kcsearch.space.layout import CALL_WORK, Effort
from kcsearch.space.optimizer.active_set import choose_pairs
from kcsearch.space.optimizer.descent import descend
from kcsearch.space.optimizer.problem import (
    AFTER,
    BEFORE,
    FIRST_COORDINATE,
    FIRST_DIAMETER,
    GAMMA,
    GAMMA_AFTER,
    MARGIN,
    SPACING,
    TRANSFORM,
    Multipliers,
    Problem,
    Workspace,
)
from kcsearch.space.rivals import cost

LANES = 4
FEW_SITES = 20  # up to this many, every pair is active
LANDMARK_WORK = 1_500_000  # sites × landmarks × (d + 2), in one evaluation
LEAST_LANDMARKS = 16
FULL_MOVE = 0.05  # see `Problem.full_move`
TOLERANCE = 2e-5  # a round ends when a step gains less than this over the penalty, since stiffer steps are shorter
LEAST_STEPS = 8


class Optimizer:
    """Moves sites so that a rival beats Γ after a Γ-transform. It keeps its state, so each run continues the last.

    The constraints hold only as far as the penalty has forced them. `placement.enforce` does the rest.

    Parameters
    ----------
    before, after : ndarray of shape (m, d)
        The start, which need not meet any constraint. Columns of zeros stay zero.
    weights : ndarray of shape (m,)
        How many points each site stands for.
    labels, rival : ndarray of shape (m,)
        Γ, and the partition that is to win after.
    effort
        Counts the work.
    pinned
        Whether `before` stays as it is.
    lanes
        How many pairs each site adds to the active set in a round.
    all_landmarks
        Whether every evaluation checks every pair, however many there are. A spacing needs that.

    Attributes
    ----------
    levels : ndarray of shape (3, 2)
        The base and slope of the margin, γ and the spacing. At first t is the margin, and the others are off.
    full_move, most_drop, most_gamma : float
        As in `Problem`.
    tolerance : float
        Lower it where margins are thin.
    """

    def __init__(
        self,
        before: Floats,
        after: Floats,
        weights: Labels,
        labels: Labels,
        rival: Labels,
        effort: Effort,
        pinned: bool = False,
        lanes: int = LANES,
        all_landmarks: bool = False,
    ) -> None:
        m, d = before.shape
        self.weights = weights
        self.labels = labels
        self.effort = effort
        self.k = int(labels.max()) + 1
        self.n = int(weights.sum())
        self.levels = np.zeros((3, 2))
        self.levels[MARGIN, 1] = 1
        self.full_move = FULL_MOVE
        self.tolerance = TOLERANCE
        self.most_drop = inf
        self.most_gamma = inf

        self._first_free = AFTER if pinned else BEFORE
        self._lanes = m if m <= FEW_SITES else min(int(lanes), m)
        self._is_complete = 2 * self._lanes + 1 >= m  # every pair is active
        self._stride = 1 if all_landmarks else ceil(m / max(LEAST_LANDMARKS, LANDMARK_WORK / (m * (d + 2))))
        self._landmarks = np.arange(0, 0 if self._is_complete else m, self._stride)
        self._shares = weights / self.n
        self._reach = self._shares**-0.5
        self._radii = weights ** (1 / d) / 2
        self._unit = sqrt(cost(before, weights, labels) / self.n) or 1.0
        self._sites = np.array([before, after]) / self._unit
        self._variables = np.zeros(FIRST_COORDINATE + (2 - self._first_free) * m * d)
        self._variables[FIRST_COORDINATE:] = (self._sites[self._first_free :] / self._reach[:, None]).ravel()
        self._partitions = np.array([labels, rival, labels], np.int64)
        self._sides = np.array([BEFORE, AFTER, AFTER])
        self._forbidden: tuple[set[bytes], set[bytes]] = set(), set()
        self._pairs = _all_pairs(0)
        self._multipliers = Multipliers(
            np.zeros(0), np.zeros(3), np.zeros((2, m, self.k, 2)), np.zeros((m, self.k)), np.zeros(2)
        )
        if pinned:
            # The lead over Γ is then the one constraint on t, so its multiplier ends at 1. From 0, t would first
            # travel to 1/penalty, and the steps would take their size from that.
            self._multipliers.partitions[GAMMA_AFTER] = 1
            self.t = 1 - cost(after, weights, rival) / (cost(after, weights, labels) or 1.0)

    @property
    def before(self) -> Floats:
        """The sites before, in the units of the start."""
        return self._sites[BEFORE] * self._unit

    @property
    def after(self) -> Floats:
        """The sites after, in the units of the start."""
        return self._sites[AFTER] * self._unit

    @property
    def rival(self) -> Labels:
        """The partition that is to win after. It may be replaced between runs."""
        return self._partitions[AFTER].copy()

    @rival.setter
    def rival(self, labels: Labels) -> None:
        self._partitions[AFTER] = labels

    @property
    def t(self) -> float:
        """The number that is maximized. Set it anew when `levels` gives it another meaning."""
        return float(self._variables[0])

    @t.setter
    def t(self, value: float) -> None:
        self._variables[0] = value

    @property
    def margin(self) -> float:
        """The level of the margin at this t."""
        return float(self.levels[MARGIN, 0] + self.levels[MARGIN, 1] * self._variables[0])

    def forbid(self, side: int, partitions: Labels) -> None:
        """Require that the (r, m) `partitions` cost more than Γ if `side` is BEFORE, or else than the rival."""
        known = self._forbidden[side]
        fresh = [labels for labels in partitions if labels.tobytes() not in known]
        if not fresh:
            return
        known.update(labels.tobytes() for labels in fresh)
        count = len(fresh)
        self._partitions = np.concatenate([self._partitions, fresh])
        self._sides = np.concatenate([self._sides, [side] * count]).astype(np.int64)
        multipliers = np.concatenate([self._multipliers.partitions, np.zeros(count)])
        self._multipliers = self._multipliers._replace(partitions=multipliers)

    def forbidden(self, side: int) -> Labels:
        """(r, m): the partitions that `forbid` was given for a side."""
        added = slice(GAMMA_AFTER + 1, None)
        return self._partitions[added][self._sides[added] == side]

    def run(self, penalties: tuple[float, ...], steps: int, hopeless: float = -inf, enough: float = inf) -> float:
        """Run one round for each penalty, each on a new active set.

        Parameters
        ----------
        penalties
            They should rise. From 10, the sites find a new shape; from 300, they keep the one that they have.
        steps
            The most evaluations in a round.
        hopeless
            The run ends once t is below this. A penalty lets constraints give way, so t mostly falls with it.
        enough
            The run also ends once t is above this.

        Returns
        -------
        float
            t, or −inf if the sites have left the range of floats.
        """
        masses = _masses(self._partitions, self._shares, self.k)
        work = self._workspace()
        for penalty in penalties:
            self._choose_pairs()
            problem = self._problem(masses)
            step_work = self._step_work()
            allowed = min(steps, max(LEAST_STEPS, int(CALL_WORK / step_work)))
            tolerance = self.tolerance / penalty
            count = descend(problem, self._multipliers, work, self._variables, float(penalty), allowed, tolerance)
            self.effort.candidates += count
            self.effort.work += 10 + count * step_work
            if not hopeless < self._variables[0] < enough:
                break
        return self.t if np.isfinite(work.costs.sum()) else -inf

    def _problem(self, masses: Floats) -> Problem:
        return Problem(
            self._shares,
            1 / self.n,
            self._reach,
            self._radii,
            self._first_free,
            self._partitions,
            self._sides,
            masses,
            self.levels,
            float(self.full_move),
            float(self.most_drop),
            float(self.most_gamma),
            self._pairs,
            self._stride,
            self._partitions[BEFORE, self._landmarks],
            self._radii[self._landmarks],
            self._is_active(),
        )

    def _workspace(self) -> Workspace:
        _, m, d = self._sites.shape
        rows = len(self._sides)
        landmarks = len(self._landmarks)
        return Workspace(
            sites=self._sites,
            site_slopes=np.zeros((2, m, d)),
            means=np.zeros((rows, self.k, d)),
            mean_slopes=np.zeros((self.k, d)),
            costs=np.zeros(rows),
            cost_slopes=np.zeros(rows),
            norms=np.zeros(2),
            mean_distances=np.zeros((m, self.k)),
            mean_distance_slopes=np.zeros((m, self.k)),
            levels=np.zeros(3),
            level_slopes=np.zeros(3),
            diameters=np.zeros(2),
            diameter_slopes=np.zeros(2),
            landmarks=np.zeros((2, d, landmarks)),
            squares=np.zeros((2, landmarks)),
            broken=np.zeros(landmarks, np.int64),
        )

    def _is_active(self) -> Labels:
        """The active pairs that have a landmark, as `Problem.is_active` has them."""
        bits = np.zeros((len(self.weights), len(self._landmarks)), np.uint8)
        if len(self._landmarks):
            _mark(self._pairs, self._stride, bits)
        return bits

    def _step_work(self) -> float:
        """Of one evaluation and one step, fitted to measurements."""
        _, m, d = self._sites.shape
        passes = len(self._pairs) + m * (len(self._sides) + self.k + 6 + len(self._landmarks) / 10)
        if self.levels[GAMMA].any():
            passes += m * m
        return 0.2 + passes * (d + 6) / 1500

    def _choose_pairs(self) -> None:
        _, m, d = self._sites.shape
        spacing = float(self.levels[SPACING, 0] + self.levels[SPACING, 1] * max(self._variables[0], 0.01))
        if self._is_complete and not spacing:
            if not len(self._pairs):
                self._watch(_all_pairs(m), np.zeros(m * (m - 1) // 2))
            return
        diameters = self._variables[FIRST_DIAMETER:FIRST_COORDINATE]
        if spacing and not diameters.any():
            diameters[:] = [_rough_diameter(side) / sqrt(self.n) for side in self._sites]
        columns = np.ascontiguousarray(np.concatenate([self._sites, self._sites], axis=1).transpose(0, 2, 1))
        labels = np.concatenate([self._partitions[BEFORE]] * 2)
        radii = np.concatenate([self._radii] * 2)
        exerts = self._multipliers.pairs > 0
        old_pairs = self._pairs[exerts]
        old_multipliers = self._multipliers.pairs[exerts]
        site_work = m * (d + (20 if spacing else 6)) / 6000
        chunk = max(1, int(CALL_WORK / site_work))
        shared = columns, labels, radii, diameters * sqrt(self.n), spacing, self._lanes
        chosen = []
        for first in range(0, m, chunk):
            last = min(first + chunk, m)
            old = slice(*old_pairs[:, 0].searchsorted((first, last)))
            chosen.append(choose_pairs(*shared, old_pairs[old], old_multipliers[old], first, last))
        self.effort.work += 30 + m * site_work
        self._watch(*map(np.concatenate, zip(*chosen, strict=True)))

    def _watch(self, pairs: Labels, multipliers: Floats) -> None:
        self._pairs = pairs
        self._multipliers = self._multipliers._replace(pairs=multipliers)


@lru_cache(maxsize=64)
def _all_pairs(m: int) -> Labels:
    """Every pair of a few sites, in the order of `choose_pairs`."""
    pairs = [(i, (i + ahead) % m, TRANSFORM) for i in range(m) for ahead in range(1, (m + (i < m // 2) + 1) // 2)]
    return np.array(pairs, np.int64).reshape(-1, 3)


def _rough_diameter(X: Floats) -> float:
    """The distance from an outermost site to the site that is farthest from it."""
    outermost = X[((X - X.mean(axis=0)) ** 2).sum(axis=1).argmax()]
    return sqrt(((X - outermost) ** 2).sum(axis=1).max())


@fast
def _masses(partitions: Labels, shares: Floats, k: int) -> Floats:
    masses = np.zeros((len(partitions), k))
    for row in range(len(partitions)):
        for i in range(len(shares)):
            masses[row, partitions[row, i]] += shares[i]
        for cluster in range(k):
            masses[row, cluster] = max(masses[row, cluster], 1e-100)  # an empty cluster's mean is then the origin
    return masses


@fast
def _mark(pairs: Labels, stride: int, bits: Labels) -> None:
    for p in range(len(pairs)):
        i = pairs[p, 0]
        j = pairs[p, 1]
        kind = pairs[p, 2]
        if j % stride == 0:
            bits[i, j // stride] |= 1 << kind
        if i % stride == 0:
            bits[j, i // stride] |= 1 << kind
