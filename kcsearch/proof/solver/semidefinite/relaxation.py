"""Solves a node's relaxation in floats, by the alternating direction method of multipliers (ADMM).

An iteration projects Z onto the linear constraints, and then onto the positive semidefinite matrices with the right row
sums and trace. The second needs only the few leading eigenvectors, and those of the last iteration are nearly right.

Eigenvectors belong to Y = √mass·Z·√mass, for which √mass itself is always one. All others are kept orthogonal to it.
"""

from typing import NamedTuple

import numpy as np
import scipy.linalg

from kcsearch.arrays import Floats
from kcsearch.kernels.jit import fast
from kcsearch.proof.solver.semidefinite import constraints
from kcsearch.proof.solver.semidefinite.node import Groups, Node

SPARE_VECTORS = 4  # and a third of the rank: the least eigenvalues are close to the next, which must be followed too
NEW_CUTS = 20  # for each group, in a round
BALANCE = 4  # the ratio of the primal residual to the dual one at which the bound rose fastest, of 1, 4 and 15
PENALTY_STEP = 1.3
PENALTY_RANGE = (0.01, 4)  # times 1/k


class Spectrum(NamedTuple):
    """What the multipliers leave of the objective, on the vectors orthogonal to √mass."""

    values: Floats  # ascending
    vectors: Floats


@fast
def _fill_target(moved: Floats, Z: Floats, force: Floats, objective: Floats, roots: Floats, target: Floats) -> None:
    """Adds this iteration's move to `force`, and sets the whole symmetric matrix that is projected next."""
    for a in range(len(Z)):
        for b in range(a, len(Z)):
            column = np.uint64(b)
            force[a, column] += moved[a, column] - Z[a, column]
            scale = roots[a] * roots[column]
            target[a, column] = (moved[a, column] + force[a, column]) * scale - objective[a, column]
    for a in range(len(Z)):
        for b in range(a):
            target[a, b] = target[b, a]


def _onto_simplex(values: Floats, total: float) -> Floats:
    """The positive entries of the nearest vector with that sum and no negative entry. `values` descend."""
    values = values - values[0]  # so that the first stays positive, however large they are
    levels = (np.cumsum(values) - total) / np.arange(1, len(values) + 1)
    rank = np.count_nonzero(values > levels)
    return values[:rank] - levels[rank - 1]


class Relaxation:
    """The iterations at one node. Inside, multipliers are divided by the penalty.

    Parameters
    ----------
    node : Node
        Where to start.
    groups : Groups
    k : int
    """

    def __init__(self, node: Node, groups: Groups, k: int) -> None:
        means, mass, total = groups
        self.k = k
        self.mass = mass
        self.total = total
        self.roots = np.sqrt(mass)
        self.fixed_vector = self.roots / np.linalg.norm(self.roots)
        scaled = means * self.roots[:, None]
        self.objective = -scaled @ scaled.T  # the cost is total + ⟨objective, Y⟩
        self.node = node
        self.embedding = node.embedding
        self.Z = node.embedding @ node.embedding.T
        self.vectors: Floats | None = None  # the leading eigenvectors of the last iteration
        self.primal_residual = 0.0
        self.dual_residual = 0.0

    def iterate(self, count: int) -> None:
        """Runs `count` iterations, and updates `node`."""
        node = self.node
        lightness = 1 / self.mass
        cut_multipliers = node.cut_multipliers / node.penalty
        sign_multipliers = node.sign_multipliers / node.penalty
        exclusion = node.exclusion_multiplier / node.penalty
        force = self._force() / node.penalty
        objective = self.objective / node.penalty
        moved = np.empty_like(force)
        target = np.empty_like(force)
        for _ in range(count):
            previous = self.Z
            np.copyto(moved, previous)
            constraints.enforce_cuts(moved, lightness, node.cuts, cut_multipliers)
            exclusion = constraints.enforce_exclusion(moved, self.mass, node.excluded, exclusion)
            constraints.enforce_signs(moved, node.apart, sign_multipliers)
            _fill_target(moved, previous, force, objective, self.roots, target)
            self._project(target)
        self.primal_residual = self._norm(np.triu(moved - previous))
        self.dual_residual = self._norm(np.triu(self.Z - previous))
        self.node = node._replace(
            embedding=self.embedding,
            cut_multipliers=cut_multipliers * node.penalty,
            sign_multipliers=sign_multipliers * node.penalty,
            exclusion_multiplier=exclusion * node.penalty,
        )

    def renew_cuts(self) -> None:
        """Drops the slack cuts, adds violated ones, and balances the penalty."""
        node = self.node
        active = node.cut_multipliers > 0
        new = constraints.violated_cuts(self.Z, NEW_CUTS * len(self.Z))
        cuts = np.concatenate([node.cuts[active], new])
        multipliers = np.concatenate([node.cut_multipliers[active], np.zeros(len(new))])
        cuts, multipliers = constraints.merged_cuts(cuts, multipliers, len(self.Z))
        self.node = node._replace(cuts=cuts, cut_multipliers=multipliers, penalty=self._balanced_penalty())

    def value(self) -> float:
        """The cost of the present Z, which tends to the relaxation's optimum."""
        return self.total + float(self.roots @ (self.objective * self.Z) @ self.roots)

    def bound(self) -> float:
        """What the present multipliers suggest that all partitions of the node cost, but the excluded one."""
        reduced = self._reduced_objective()
        along_fixed = float(self.fixed_vector @ reduced @ self.fixed_vector)
        lowest = scipy.linalg.eigh(self._deflated(reduced), eigvals_only=True, subset_by_index=[0, self.k - 2])
        return self.total + along_fixed + float(lowest.sum()) + self.node.exclusion_multiplier

    def spectrum(self) -> Spectrum:
        """The eigenvectors behind `bound`, all of them."""
        values, vectors = np.linalg.eigh(self._deflated(self._reduced_objective()))
        return Spectrum(values[:-1], vectors[:, :-1])

    def _force(self) -> Floats:
        """The sum of the constraints' normals, each times its multiplier, in the upper triangle."""
        node = self.node
        parted = node.excluded[:, None] != node.excluded
        force = node.sign_multipliers + np.triu(parted) * node.exclusion_multiplier
        constraints.add_cut_forces(force, 1 / self.mass, node.cuts, node.cut_multipliers)
        return force

    def _reduced_objective(self) -> Floats:
        """The objective less the force."""
        force = self._force()
        force += np.triu(force, 1).T
        return self.objective - force * np.outer(self.roots, self.roots)

    def _deflated(self, matrix: Floats) -> Floats:
        """The same matrix on the vectors orthogonal to √mass, with √mass as the eigenvector of the highest value."""
        fixed = self.fixed_vector
        image = matrix @ fixed
        above_all = 2 * np.linalg.norm(matrix)
        correction = np.outer(fixed, image - fixed * (fixed @ image + above_all) / 2)
        return matrix - correction - correction.T

    def _leading(self, target: Floats) -> tuple[Floats, Floats]:
        """The highest eigenvalues, descending, and their vectors, by one step of a block Krylov method."""
        if self.vectors is None:
            values, vectors = np.linalg.eigh(self._deflated(-target))
            return -values[:-1], vectors[:, :-1]
        image = target @ self.vectors
        residuals = image - self.vectors @ (self.vectors.T @ image)
        stacked = np.column_stack([self.fixed_vector, self.vectors, residuals])
        basis = scipy.linalg.qr(stacked, mode="economic", check_finite=False)[0][:, 1:]
        values, rotation = np.linalg.eigh(basis.T @ (target @ basis))
        return values[::-1], basis @ rotation[:, ::-1].copy()

    def _project(self, target: Floats) -> None:
        """Sets Z to the nearest positive semidefinite matrix with the right row sums and trace."""
        values, vectors = self._leading(target)
        values = _onto_simplex(values, self.k - 1)
        self.vectors = vectors[:, : len(values) + len(values) // 3 + SPARE_VECTORS].copy()
        leading = self.vectors[:, : len(values)] * np.sqrt(values)
        self.embedding = np.column_stack([self.fixed_vector, leading]) / self.roots[:, None]
        self.Z = self.embedding @ self.embedding.T.copy()  # the copy avoids BLAS's slower symmetric product

    def _norm(self, matrix: Floats) -> float:
        return float(np.sqrt(self.mass @ (matrix * matrix) @ self.mass))

    def _balanced_penalty(self) -> float:
        """A higher penalty enforces the constraints sooner, and a lower one settles the multipliers sooner."""
        penalty = self.node.penalty
        if self.primal_residual > 2 * BALANCE * self.dual_residual:
            penalty *= PENALTY_STEP
        elif 2 * self.primal_residual < BALANCE * self.dual_residual:
            penalty /= PENALTY_STEP
        return float(np.clip(penalty * self.k, *PENALTY_RANGE)) / self.k
