"""A plant as a nonlinear programme in its coordinates *and its weights*, solved by SciPy's SLSQP.

A partition costs Σ wᵢ·|xᵢ − its centre|², which is smooth in both. The constraints say that the pair is a
Γ-transform, that Γ beats each known partition before by the margin, and that the rival beats Γ after. Restarts then
look for partitions that the solution overlooked, which join the constraints. The method is precise, but a step costs
the cube of the number of variables, so it serves few sites only.
"""

from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.optimize import Bounds, linear_sum_assignment, minimize

from kcsearch.arrays import Floats, Labels
from kcsearch.space.layout import Effort
from kcsearch.space.moves.gradients import add_squared_distances, fill_costs
from kcsearch.space.moves.plant import Plant
from kcsearch.space.rivals import optima

MOST_VARIABLES = 200
ROUNDS = 10  # of solving, and then adding the partitions that were overlooked
PATIENCE = 2  # rounds that may end with a constraint broken
ITERATIONS = 40  # in one round
CLOSE = 1.3  # times the best cost; a dearer partition seldom comes to matter
SPARE_PARTITIONS = 8  # a round adds at most this many more than there are sites
LEAD = 0.25  # after, the rival beats the other partitions by this share of the margin
PRECISION = 0.02  # of the constraints and the goal, as a share of the least margin
TOLERANCE = 0.2  # in the same unit: by how much a solution may break a constraint
ASTRAY = 0.3  # a run that ends with a constraint broken by this much, as a share of the cost, does not come back
_OUT_OF_ITERATIONS = 9  # SLSQP's status

# The three numbers that follow the coordinates and weights. One is the goal, and the other two are held.
Goal = Literal["margin", "kept", "size"]
_TOTALS: dict[Goal, int] = {"margin": -3, "kept": -2, "size": -1}


def is_small(plant: Plant) -> bool:
    """Whether the programme of a plant is quick enough to solve."""
    return plant.before.size + plant.after.size + len(plant.weights) <= MOST_VARIABLES


class Programme:
    """A plant on its way to an optimum. Each call of `optimize` goes on from where the last one ended.

    Attributes
    ----------
    weights
        Real numbers of at least 1. The caller rounds them, and marks the rounded ones in `held`.
    margin
        The strength, counting only partitions that keep each site whole.
    kept
        The most points that any matching of the labels keeps in place. It binds only with `keep_rival`.
    size
        The sum of the weights.
    """

    def __init__(self, plant: Plant, least_margin: float, keep_rival: bool, effort: Effort) -> None:
        """With `keep_rival`, the rival must be the optimum after; without, it need only beat Γ."""
        self._plant = plant = plant.normalized()
        self._k = plant.k
        self._site_columns = (1, 1 + plant.before.size)  # in a row of `constraints`
        self._weight_column = 1 + plant.before.size + plant.after.size
        self._keep_rival = keep_rival
        self._least_margin = least_margin
        self._effort = effort
        self._sides = [plant.before, plant.after]
        self.weights: Floats = plant.weights.astype(float)
        self.held = np.zeros(len(plant.weights), bool)
        self.margin = least_margin
        self.enough_margin = np.inf  # the last digits of the widest margin take most of the iterations
        self.kept = float(plant.n - plant.moved)
        self.size = float(plant.n)
        # For each side: Γ, the rival, and then the other partitions that are known to matter.
        self._partitions = [np.array([plant.labels, plant.rival], np.int64)] * 2
        self._matchings = np.zeros((0, len(plant.weights)))  # for each, 1 at the sites that it keeps in place
        first, second = np.tril_indices(len(plant.weights), -1)
        is_within = plant.labels[first] == plant.labels[second]
        sizes = np.where(is_within, 1, -1) / (1 + ((plant.before[first] - plant.before[second]) ** 2).sum(axis=1))
        # Snapping needs room between the clusters, and it can make room only by pushing a whole cluster, maybe far.
        growth = np.where(is_within, 1, 1 + least_margin * keep_rival)
        self._pair_factors = (sizes * growth, -sizes)  # of each squared distance, before and after
        self._add_overlooked()

    def plant(self) -> Plant:
        """The solution so far, whose weights the caller has made whole."""
        return replace(self._plant, before=self._sides[0], after=self._sides[1], weights=self.weights.astype(np.int64))

    def optimize(self, goal: Goal) -> bool:
        """Maximize the margin, or minimize `kept` or `size`. Returns whether that ended in a likely violation."""
        patience = PATIENCE
        for _ in range(ROUNDS):
            error, is_cut_short = self._solve(goal)
            is_feasible = error <= TOLERANCE * self._least_margin
            patience -= not is_feasible
            has_hope = is_cut_short and patience >= 0 and error < ASTRAY and self.size >= len(self.weights)
            if not (is_feasible or has_hope) or self.margin < self._least_margin / 2:
                return False
            if not self._add_overlooked() and is_feasible:
                return True
        return False

    def _solve(self, goal: Goal) -> tuple[float, bool]:
        """One run of SLSQP. Returns by how much it breaks a constraint, and whether it ran out of iterations."""
        start = self._point()
        steps = self._steps(goal)
        free = np.flatnonzero(steps)
        steps = steps[free]
        lowest = np.full(len(start), -np.inf)
        lowest[-3 - len(self.weights) : -3] = 1
        highest = np.full(len(start), np.inf)
        highest[_TOTALS["margin"]] = max(self.enough_margin, self.margin)
        slope = np.zeros(len(free))
        slope[-1] = -1 if goal == "margin" else 1
        # With every weight held, their sum is no constraint.
        equations = 1 if self.held.all() else 2
        last: dict[bytes, tuple[Floats, Floats]] = {}

        def point(z: Floats) -> Floats:
            x = start.copy()
            x[free] += steps * z
            return x

        def constraints(z: Floats) -> tuple[Floats, Floats]:
            """SLSQP asks four times at each point: for the values and the slopes of either kind."""
            if z.tobytes() not in last:
                rows = self.constraints(point(z))
                last.clear()
                last[z.tobytes()] = (rows[:, 0], rows[:, 1 + free] * steps)
            return last[z.tobytes()]

        def of_kind(kind: str, rows: slice) -> dict[str, object]:
            return {"type": kind, "fun": lambda z: constraints(z)[0][rows], "jac": lambda z: constraints(z)[1][rows]}

        with np.errstate(all="ignore"):
            result = minimize(
                slope.dot,
                np.zeros(len(free)),
                jac=lambda z: slope,
                method="SLSQP",
                bounds=Bounds((lowest - start)[free].clip(max=0) / steps, (highest - start)[free] / steps),
                constraints=[of_kind("eq", slice(equations)), of_kind("ineq", slice(2, None))],
                options={"maxiter": ITERATIONS, "ftol": PRECISION * self._least_margin},
            )
        count = len(self._pair_factors[0]) + sum(map(len, self._partitions))
        self._effort.candidates += result.nfev
        self._effort.work += 400 + result.nfev * 60 + result.nit * count * len(free) ** 2 / 1500
        values = constraints(result.x)[0]
        if not np.isfinite(values).all():
            return np.inf, False
        *self._sides, weights, totals = self._parts(point(result.x))
        self.weights = weights.clip(1)
        self.margin, self.kept, self.size = map(float, totals)
        return float(max(abs(values[1]), -values[2:].min())), result.status == _OUT_OF_ITERATIONS

    def _steps(self, goal: Goal) -> Floats:
        """How far a unit step moves each variable, so that each matters about as much; 0 for those that are held."""
        share = self.weights * len(self.weights) / self.size
        coordinates = [np.repeat(1 / np.sqrt(share), side.shape[1]) for side in self._sides]
        weights = np.where(self.held, 0, np.sqrt(share) * self.size / len(self.weights))
        totals = np.zeros(3)
        totals[_TOTALS[goal]] = 1 if goal == "margin" else self.size
        return np.concatenate([*coordinates, weights, totals])

    def _parts(self, x: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Views of before, after, the weights and the totals."""
        before, after = self._sides
        end = before.size + after.size
        return x[: before.size].reshape(before.shape), x[before.size : end].reshape(after.shape), x[end:-3], x[-3:]

    def constraints(self, x: Floats) -> Floats:
        """A row for each constraint: its value at x, then its gradient.

        x holds before, after, the weights, and then the margin, `kept` and `size`. The first two values must be 0, and
        the rest at least 0.
        """
        margin = x[_TOTALS["margin"]]

        def ahead(winner: Floats, losers: Floats, share: float) -> Floats:
            rows = losers - winner * (1 + share * margin)
            rows[:, _TOTALS["margin"]] = -share * winner[0]
            return rows

        before = self._cost_rows(x, 0, self._partitions[0])
        after = self._cost_rows(x, 1, self._partitions[1])
        scale = before[:1].copy()
        scale[0, 0] -= 1
        gamma_wins = ahead(before[0], before[1:], 1)
        gamma_loses = -ahead(after[0], after[1:2], -1)
        rival_wins = ahead(after[1], after[2:], LEAD)
        return np.concatenate([scale, self._sum_rows(x), self._pair_rows(x), gamma_wins, gamma_loses, rival_wins])

    def _sum_rows(self, x: Floats) -> Floats:
        """`size` less the sum of the weights, and for each matching `kept` less the weights that it keeps."""
        rows = np.zeros((1 + len(self._matchings), 1 + len(x)))
        rows[0, self._weight_column : -3] = -1
        rows[0, _TOTALS["size"]] = 1
        rows[1:, self._weight_column : -3] = -self._matchings
        rows[1:, _TOTALS["kept"]] = 1
        rows[:, 0] = rows[:, 1:] @ x
        return rows / self.size

    def _pair_rows(self, x: Floats) -> Floats:
        """For each pair of sites, by how much its squared distance changes the right way."""
        rows = np.zeros((len(self._pair_factors[0]), 1 + len(x)))
        for sites, factors, column in zip(self._parts(x), self._pair_factors, self._site_columns, strict=False):
            add_squared_distances(sites, factors, column, rows)
        return rows

    def _cost_rows(self, x: Floats, side: int, partitions: Labels) -> Floats:
        """For each partition of a side, its cost for each point."""
        parts = self._parts(x)
        rows = np.zeros((len(partitions), 1 + len(x)))
        fill_costs(parts[side], parts[2], partitions, self._k, self._site_columns[side], self._weight_column, rows)
        return rows / self.size

    def _point(self) -> Floats:
        """The solution so far, as the x of `constraints`."""
        return np.concatenate([*map(np.ravel, self._sides), self.weights, [self.margin, self.kept, self.size]])

    def _add_overlooked(self) -> bool:
        """Add the partitions and matchings that may matter. Returns whether the solution breaks any of the new ones."""
        broken = self._add_partitions(0, self._plant.labels, 1 + 0.7 * self.margin)
        if self._keep_rival:
            broken |= self._add_partitions(1, self._plant.rival, 1)
            self._add_matchings()
        return broken

    def _add_partitions(self, side: int, winner: Labels, lead: float) -> bool:
        """Local optima, and the winner with one site in another cluster."""
        sites = self._sides[side]
        m = len(sites)
        k = self._k
        neighbours = np.tile(winner, (m * k, 1))
        neighbours[np.arange(m * k), np.repeat(np.arange(m), k)] = np.tile(np.arange(k), m)
        local_optima = optima(sites, np.rint(self.weights).astype(np.int64), k, self._effort)[1]
        found = np.vstack([winner, local_optima, neighbours])
        costs = self._cost_rows(self._point(), side, found)[:, 0]
        known = set(_keys(self._partitions[side]))
        cheapest = np.argsort(costs, kind="stable")[: m + k + SPARE_PARTITIONS + len(known)]
        cheapest = cheapest[costs[cheapest] < CLOSE * costs[0]]
        new = {key: row for key, row in zip(_keys(found[cheapest]), cheapest, strict=True) if key not in known}
        rows = list(new.values())[: m + SPARE_PARTITIONS]
        self._partitions[side] = np.vstack([self._partitions[side], found[rows]])
        self._effort.work += 150
        return bool((costs[rows] < lead * costs[0]).any())

    def _add_matchings(self) -> None:
        """For each piece that a cluster of Γ shares with one of the rival, the best matching that pairs those two."""
        labels = self._plant.labels
        rival = self._plant.rival
        overlaps = np.zeros((self._k, self._k))
        np.add.at(overlaps, (labels, rival), self.weights)
        matchings = {tuple(row) for row in self._matchings}
        for piece in zip(*overlaps.nonzero(), strict=True):
            favoured = overlaps.copy()
            favoured[piece] += self.size
            partners = linear_sum_assignment(favoured, maximize=True)[1]
            matchings.add(tuple((partners[labels] == rival).astype(float)))
        self._matchings = np.array(sorted(matchings))


def _keys(partitions: Labels) -> list[bytes]:
    """Equal for equal partitions, however their clusters are numbered: each site's first companion."""
    return [row.tobytes() for row in (partitions[:, :, None] == partitions[:, None, :]).argmax(axis=2)]
