"""A linear programme that gains constraints as it is solved. It proposes prices; no proof trusts it.

Set partitioning is so degenerate that the simplex method's corner solutions swing wildly. So this keeps to the central
path by primal-dual Newton steps, and goes on from the same point when constraints are added.
"""

from collections.abc import Generator

import numpy as np

from kcsearch.arrays import Floats, Labels

NEWTON_STEPS = 8  # between changes to the programme, at most


class Programme:
    """Maximize objective·point with low ≤ point ≤ high and rows·point ≤ limits.

    `limits`, `slacks` and `shares` (the multipliers) list the lows, then the highs, then the rows.
    """

    def __init__(self, objective: Floats, point: Floats, low: Floats, high: Floats, barrier: float) -> None:
        self.n, self.objective, self.point, self.barrier = len(point), objective, point, barrier
        self.rows, self.limits = np.empty((0, self.n)), np.concatenate([-low, high])
        self.slacks = self.limits - self._apply(point)
        self.shares = barrier / self.slacks

    @property
    def usage(self) -> Floats:
        """The multipliers of the rows."""
        return self.shares[2 * self.n :]

    @property
    def excess(self) -> Floats:
        """By how much the point violates each row."""
        return self.rows @ self.point - self.limits[2 * self.n :]

    @property
    def value(self) -> float:
        """About the most that the objective can be, judged from a point on the central path."""
        return float(self.objective @ self.point + self.barrier * self.n)

    def add(self, rows: Floats, limits: Floats) -> None:
        slacks = np.maximum(np.abs(limits - rows @ self.point), 10 * self.barrier)
        self.rows, self.limits = np.concatenate([self.rows, rows]), np.append(self.limits, limits)
        self.slacks, self.shares = np.append(self.slacks, slacks), np.append(self.shares, self.barrier / slacks)

    def keep(self, count: int) -> Labels:
        """Forget all but the `count` rows with the least slack, and return which those were."""
        rows = np.argsort(self.slacks[2 * self.n :])[:count]
        kept = np.append(np.arange(2 * self.n), rows + 2 * self.n)
        self.limits, self.slacks, self.shares = self.limits[kept], self.slacks[kept], self.shares[kept]
        self.rows = self.rows[rows]
        return rows

    def widen(self, count: int, step: float, wanted: float) -> bool:
        """Move the tight bounds of the first `count` variables out by `step`, if that promises a gain of `wanted`."""
        bounds = np.append(np.arange(count), np.arange(count) + self.n)
        tight = bounds[self.slacks[bounds] < step / 4]
        if step * self.shares[tight].sum() < wanted:
            return False
        self.limits[tight] += step
        self.slacks[tight] += step
        self.shares[tight] = self.barrier / self.slacks[tight]
        return True

    def tighten(self, room: float, excess: float) -> None:
        """Lower the barrier, given how far the objective may still rise and by how much new rows are violated."""
        wanted = self.barrier / 2 if excess < 0.1 * self.barrier * len(self.slacks) else room / len(self.slacks)
        self.barrier = min(max(wanted, self.barrier / 3), self.barrier)

    def center(self) -> Generator[float, None, bool]:
        """Step towards the central path. Returns whether it arrived."""
        for _ in range(NEWTON_STEPS):
            taken = self._step()
            yield 200 + self.rows.size * (0.004 + 3e-5 * self.n) + 1.5e-5 * self.n**3
            if taken > 0.8:
                return True
        if taken < 0.1:  # jammed against the constraints, so back away from them
            self.barrier *= 2
            self.slacks = np.maximum(np.abs(self.limits - self._apply(self.point)), self.slacks)
            self.slacks[2 * self.n :] += 10 * self.barrier
            self.shares = self.barrier / self.slacks
        return False

    def _step(self) -> float:
        """One Newton step. Returns the share of it that could be taken."""
        from scipy.linalg import cho_factor, cho_solve  # slow to import, and most proofs end before they get here

        n, rows, slacks, shares = self.n, self.rows, self.slacks, self.shares
        ratios = shares / slacks
        scaled = rows * np.sqrt(ratios[2 * n :, None])
        normal = scaled.T @ scaled
        normal[np.diag_indices(n)] = normal.diagonal() * (1 + 1e-13) + ratios[:n] + ratios[n : 2 * n]
        factor = cho_factor(normal.T, overwrite_a=True, check_finite=False)
        excess = self._apply(self.point) + slacks - self.limits
        target = np.full(len(slacks), self.barrier)
        for _ in range(2):  # the second pass corrects for the product of the changes, as Mehrotra's does
            pull = target / slacks + ratios * excess
            pull = pull[2 * n :] @ rows + pull[n : 2 * n] - pull[:n]
            move = cho_solve(factor, self.objective - pull, check_finite=False)
            more_slack = -excess - self._apply(move)
            more_share = target / slacks - shares - ratios * more_slack
            dual, primal = _reach(slacks, more_slack), _reach(shares, more_share)
            target = np.maximum(self.barrier - dual * primal * more_slack * more_share, 0.1 * self.barrier)
        self.point = self.point + dual * move
        self.slacks, self.shares = slacks + dual * more_slack, shares + primal * more_share
        return min(dual, primal)

    def _apply(self, point: Floats) -> Floats:
        return np.concatenate([-point, point, self.rows @ point])


def _reach(values: Floats, changes: Floats) -> float:
    """How much of a step keeps all values well above 0."""
    return 0.9 / max(float((-changes / values).max()), 0.9)
