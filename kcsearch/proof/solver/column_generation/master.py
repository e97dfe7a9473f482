"""The restricted master problem, in its dual form. It proposes duals; no proof trusts it.

Set partitioning is so degenerate that the simplex method's corner solutions swing wildly. So this keeps to the central
path by primal-dual Newton steps, and goes on from the same point when clusters are added.
"""

from collections.abc import Generator

import numpy as np
from scipy.linalg import cho_solve_banded, cholesky_banded
from scipy.sparse import csr_array, vstack

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import fast
from kcsearch.rounding import TINY

NEWTON_STEPS = 8  # between changes to the problem, at most
CENTRED = 0.5  # a step of which this share could be taken ends near the central path
JAMMED = 0.1  # and one of less than this has run into the constraints
TO_BOUNDARY = 0.9  # a step goes this share of the way to the nearest constraint
NEW_SLACK = 10  # times the barrier: the least slack with which a constraint starts
WIDENING = 0.2  # a bound moves by this share of its distance from 0, where the variables start
RIDGE = 1e-12  # relative; added to the diagonal, so that rounding does not make the equations indefinite


class Master:
    """Maximize objective·point, within low ≤ point ≤ high.

    The point is the variables, followed by one pricing optimum for each region. Each cluster adds the constraint
    row·variables − the pricing optimum of its region ≤ limit. The arrays `limits`, `slacks` and `multipliers` list the
    lows, then the highs, then the clusters.

    Parameters
    ----------
    objective, point, low, high
        As above; `point` is where to start.
    size
        The number of variables.
    barrier
        The product of each slack and its multiplier on the central path.
    """

    def __init__(self, objective: Floats, point: Floats, low: Floats, high: Floats, size: int, barrier: float) -> None:
        self.objective = objective
        self.point = point
        self.size = size
        self.barrier = barrier
        self.rows = csr_array((0, size))
        self.regions = np.empty(0, np.int64)  # of each cluster
        self.limits = np.concatenate([-low, high])
        self.slacks = self.limits - self._apply(point)
        self.multipliers = barrier / self.slacks
        self._bounds = len(self.limits)

    @property
    def pricing_optima(self) -> Floats:
        """The most that the master allows a cluster to gain in each region."""
        return self.point[self.size :]

    @property
    def usage(self) -> Floats:
        """How much of each cluster the fractional partition uses."""
        return self.multipliers[self._bounds :]

    @property
    def gains(self) -> Floats:
        """What each cluster gains at the point."""
        return self.rows @ self.point[: self.size] - self.limits[self._bounds :]

    @property
    def value(self) -> float:
        """About the most that the objective can be, judged from a point on the central path."""
        return float(self.objective @ self.point + self.barrier * max(len(self.point), len(self.slacks) / 4))

    def add(self, rows: csr_array, regions: Labels, limits: Floats) -> None:
        """Add the constraints of some clusters, which the point may violate."""
        violations = rows @ self.point[: self.size] - self.pricing_optima[regions] - limits
        slacks = np.maximum(np.abs(violations), NEW_SLACK * self.barrier)
        self.rows = vstack([self.rows, rows], format="csr")
        self.regions = np.append(self.regions, regions)
        self.limits = np.append(self.limits, limits)
        self.slacks = np.append(self.slacks, slacks)
        self.multipliers = np.append(self.multipliers, self.barrier / slacks)

    def keep(self, count: int) -> Labels:
        """Forget all but the `count` clusters that weigh most in the Newton equations, and return which those were."""
        if count >= len(self.regions):
            return np.arange(len(self.regions))
        # By slack alone, it would forget the only clusters that hold down the duals of outlying points.
        ratios = self.usage / self.slacks[self._bounds :]
        squares = self.rows.power(2)
        leverages = ratios * (squares @ (1 / (ratios @ squares + TINY)))
        rows = np.sort(np.argpartition(-leverages, count)[:count])
        kept = np.append(np.arange(self._bounds), rows + self._bounds)
        self.rows = self.rows[rows]
        self.regions = self.regions[rows]
        self.limits = self.limits[kept]
        self.slacks = self.slacks[kept]
        self.multipliers = self.multipliers[kept]
        return rows

    def widen(self) -> float:
        """Move the variables' tight bounds outwards. Returns about how much that will raise the objective.

        The steps are short, since the clusters that would hold the variables down out there are not yet known.
        """
        bounds = np.append(np.arange(self.size), np.arange(self.size) + len(self.point))
        steps = WIDENING * self.limits[bounds]
        is_tight = self.slacks[bounds] < steps / 2
        tight = bounds[is_tight]
        steps = steps[is_tight]
        promise = float(steps @ self.multipliers[tight])
        self.limits[tight] += steps
        self.slacks[tight] += steps
        self.multipliers[tight] = self.barrier / self.slacks[tight]
        return promise

    def set_barrier(self, room: float, violation: float) -> None:
        """Move along the path, given how far the objective may still rise and by how much new clusters are violated."""
        count = len(self.slacks)
        wanted = self.barrier / 2 if violation < 0.1 * self.barrier * count else room / count
        is_far_too_low = wanted > 5 * self.barrier  # as after a guess at the room that was too hopeful
        self.barrier *= 1.3 if is_far_too_low else min(max(wanted / self.barrier, 1 / 3), 1)

    def center(self) -> Generator[float, None, bool]:
        """Step towards the central path. Returns whether it arrived."""
        for _ in range(NEWTON_STEPS):
            equations = NormalEquations(self)
            taken = self._step(equations)
            yield equations.work
            if taken > CENTRED:
                return True
        if taken < JAMMED:  # back away from the constraints
            self.barrier *= 2
            self.slacks = np.maximum(np.abs(self.limits - self._apply(self.point)), self.slacks)
            self.slacks[self._bounds :] += NEW_SLACK * self.barrier
            self.multipliers = self.barrier / self.slacks
        return False

    def _step(self, equations: "NormalEquations") -> float:
        """One Newton step. Returns the share of it that could be taken."""
        slacks = self.slacks
        multipliers = self.multipliers
        ratios = multipliers / slacks
        residuals = self._apply(self.point) + slacks - self.limits
        target = np.full(len(slacks), self.barrier)
        columns = self.rows.T
        for _ in range(2):  # the second pass corrects for the product of the changes
            pulls = target / slacks + ratios * residuals
            move = equations.solve(self.objective - self._apply_transposed(columns, pulls))
            slack_changes = -residuals - self._apply(move)
            multiplier_changes = target / slacks - multipliers - ratios * slack_changes
            dual_share = _share(slacks, slack_changes)
            primal_share = _share(multipliers, multiplier_changes)
            products = dual_share * primal_share * slack_changes * multiplier_changes
            target = np.maximum(self.barrier - products, 0.1 * self.barrier)
        if not np.isfinite(move).all():
            raise np.linalg.LinAlgError("the Newton step has overflowed")
        self.point = self.point + dual_share * move
        self.slacks = slacks + dual_share * slack_changes
        self.multipliers = multipliers + primal_share * multiplier_changes
        return min(dual_share, primal_share)

    def _apply(self, point: Floats) -> Floats:
        """The left side of each constraint."""
        return np.concatenate([-point, point, self.rows @ point[: self.size] - point[self.size :][self.regions]])

    def _apply_transposed(self, columns: csr_array, values: Floats) -> Floats:
        count = len(self.point)
        of_clusters = values[self._bounds :]
        by_region = np.bincount(self.regions, of_clusters, count - self.size)
        return np.append(columns @ of_clusters, -by_region) + values[count : 2 * count] - values[:count]


class NormalEquations:
    """The equations of a Newton step, factored. They are a band for the variables, bordered by the pricing optima."""

    def __init__(self, master: Master) -> None:
        size = master.size
        count = len(master.point)
        rows = master.rows
        ratios = master.multipliers / master.slacks
        diagonal = ratios[:count] + ratios[count : 2 * count]
        ratios = ratios[2 * count :]
        firsts = rows.indices[rows.indptr[:-1].clip(max=rows.nnz - 1)]
        order = np.argsort(firsts, kind="stable")  # similar clusters then follow each other, and share the cache
        sparse = rows.data, rows.indices, rows.indptr
        band, border = _accumulate(*sparse, order, ratios, master.regions, size, count - size)
        band[:, 0] = band[:, 0] * (1 + RIDGE) + diagonal[:size]
        corner = np.bincount(master.regions, ratios, count - size) * (1 + RIDGE) + diagonal[size:]

        self._factor = cholesky_banded(band.T, overwrite_ab=True, lower=True, check_finite=False), True
        self._border = border
        self._eliminated = cho_solve_banded(self._factor, border.T, check_finite=False)
        self._corner_inverse = np.linalg.inv(np.diag(corner) - border @ self._eliminated)
        width = band.shape[1]
        pairs = float((np.diff(rows.indptr).astype(float) ** 2).sum()) / 2
        factoring = width**2 * (size - 2 * width / 3)
        self.work = (
            250 + 0.0006 * pairs + 0.00004 * factoring + 0.0005 * band.size * (5 + len(border)) + 0.005 * rows.nnz
        )

    def solve(self, right: Floats) -> Floats:
        """The solution for this right side."""
        size = self._border.shape[1]
        variables = cho_solve_banded(self._factor, right[:size], check_finite=False)
        optima = self._corner_inverse @ (right[size:] - self._border @ variables)
        return np.append(variables - self._eliminated @ optima, optima)


def _share(values: Floats, changes: Floats) -> float:
    """How much of a step keeps all values well above 0."""
    return TO_BOUNDARY / max(float((-changes / values).max()), TO_BOUNDARY)


@fast
def _accumulate(
    values: Floats,
    columns: Labels,
    starts: Labels,
    order: Labels,
    ratios: Floats,
    regions: Labels,
    size: int,
    region_count: int,
) -> tuple[Floats, Floats]:
    """Σ ratio·row·rowᵀ, as a band in which [i, j] is entry (i + j, i); and −Σ ratio·row for each region."""
    width = 1
    for row in range(len(ratios)):
        if starts[row] < starts[row + 1]:
            width = max(width, columns[starts[row + 1] - 1] - columns[starts[row]] + 1)
    band = np.zeros(size * width)
    border = np.zeros((region_count, size))
    for row in order:
        end = np.uint64(starts[row + 1])
        for a in range(np.uint64(starts[row]), end):
            scaled = ratios[row] * values[a]
            border[regions[row], columns[a]] -= scaled
            origin = np.uint64(columns[a] * (width - 1))  # unsigned, so that no index is tested for a negative sign
            for b in range(a, end):
                band[origin + np.uint64(columns[b])] += scaled * values[b]
    return band.reshape(size, width), border
