"""The method of multipliers, over an active set of pairs. It serves a few weighted sites and 20,000 points alike."""

from math import inf, sqrt

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import fast
from kcsearch.space.layout import CALL_WORK, Effort
from kcsearch.space.optimizer.active_set import ActiveSet
from kcsearch.space.optimizer.descent import descend
from kcsearch.space.optimizer.problem import (
    AFTER,
    BASE,
    BEFORE,
    FIRST_COORDINATE,
    FIRST_DIAMETER,
    GAMMA,
    GAMMA_AFTER,
    MARGIN,
    SLOPE,
    SPACING,
    Multipliers,
    Problem,
    Workspace,
)
from kcsearch.space.rivals import cost

LANES = 4
FULL_MOVE = 0.05  # see `Problem.full_move`
TOLERANCE = 2e-5  # a round ends when a step gains less than this over the penalty, since stiffer steps are shorter
LEAST_STEPS = 6  # in a round, however large the problem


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
        self.levels[MARGIN, SLOPE] = 1
        self.full_move = FULL_MOVE
        self.tolerance = TOLERANCE
        self.most_drop = inf
        self.most_gamma = inf

        self._first_free = AFTER if pinned else BEFORE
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
        self._active = ActiveSet(self._partitions[BEFORE], self._radii, d, lanes, all_landmarks)
        self._multipliers = Multipliers(
            pairs=self._active.multipliers,
            partitions=np.zeros(len(self._sides)),
            moves=np.zeros((2, m, self.k, 2)),
            gamma=np.zeros((m, self.k)),
            ceilings=np.zeros(2),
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
        return float(self.levels[MARGIN, BASE] + self.levels[MARGIN, SLOPE] * self._variables[0])

    def forbid(self, side: int, partitions: Labels) -> None:
        """Require that the (r, m) `partitions` cost more than Γ if `side` is BEFORE, or else than the rival."""
        known = self._forbidden[side]
        fresh = [labels for labels in partitions if labels.tobytes() not in known]
        if not fresh:
            return
        known.update(labels.tobytes() for labels in fresh)
        self._partitions = np.concatenate([self._partitions, fresh])
        self._sides = np.append(self._sides, np.full(len(fresh), side))
        multipliers = np.append(self._multipliers.partitions, np.zeros(len(fresh)))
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
            They should rise. At about 10 the sites find a new shape, and from about 100 they keep theirs.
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
            shares=self._shares,
            point_share=1 / self.n,
            reach=self._reach,
            radii=self._radii,
            first_free=self._first_free,
            partitions=self._partitions,
            sides=self._sides,
            masses=masses,
            levels=self.levels,
            full_move=float(self.full_move),
            most_drop=float(self.most_drop),
            most_gamma=float(self.most_gamma),
            pairs=self._active.pairs,
            stride=self._active.stride,
            landmark_labels=self._partitions[BEFORE, self._active.landmarks],
            landmark_radii=self._radii[self._active.landmarks],
            is_active=self._active.is_active,
        )

    def _workspace(self) -> Workspace:
        _, m, d = self._sites.shape
        rows = len(self._sides)
        landmarks = len(self._active.landmarks)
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

    def _step_work(self) -> float:
        """Of one evaluation and one step, fitted to measurements."""
        _, m, d = self._sites.shape
        passes = len(self._active.pairs) + m * (len(self._sides) + self.k + 6 + len(self._active.landmarks) / 10)
        if self.levels[GAMMA].any():
            passes += m * m
        return 0.2 + passes * (d + 6) / 1500

    def _choose_pairs(self) -> None:
        # The level of a rising spacing may dip below 0, and its pairs must still be watched.
        spacing = float(self.levels[SPACING, BASE] + self.levels[SPACING, SLOPE] * max(self.t, 0.01))
        diameters = self._variables[FIRST_DIAMETER:FIRST_COORDINATE]
        if spacing and not diameters.any():
            diameters[:] = [_rough_diameter(side) / sqrt(self.n) for side in self._sites]
        self._active.choose(self._sites, diameters * sqrt(self.n), spacing, self.effort)
        self._multipliers = self._multipliers._replace(pairs=self._active.multipliers)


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
