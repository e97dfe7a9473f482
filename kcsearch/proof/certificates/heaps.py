"""Proofs by the rule `heaps`: groupings that are likely to pass its test, each with a proof on its sites."""

from collections.abc import Iterator

import numpy as np

from kcsearch.arrays import Labels, integers
from kcsearch.checker import check
from kcsearch.deadline import Deadline
from kcsearch.partitions import canonical, means
from kcsearch.proof.certificates.duals import dual_proof
from kcsearch.proof.certificates.semidefinite import semidefinite_proof
from kcsearch.proof.certificates.trials import Proof
from kcsearch.proof.solver import branch_and_bound
from kcsearch.proof.solver.distances import squared_distances, squared_offsets
from kcsearch.proof.solver.heaps import MAX_K, SPARE_HEAPS, covers
from kcsearch.proof.solver.incumbent import NearOptima
from kcsearch.proof.solver.problem import Problem
from kcsearch.proof.solver.semidefinite.tree import MANY_DIMENSIONS
from kcsearch.proof.solver.turns import Turn, race

FEW_SPARE_SITES = 6  # beyond k: the checker enumerates so few at once
ENUMERATION_WORK = 10_000  # if the solver's branch and bound ends within this, the checker's does in about a second
TIGHT = 1e-7  # the scatter within heaps over the cost. Then a rival is within about 0.1% of the optimum
SITE_WORK = 3_000_000  # for any other method


def heap_proofs(problem: Problem, deadline: Deadline, *, tight: bool) -> Iterator[Proof]:
    """Proofs with ever finer heaps.

    Parameters
    ----------
    problem
        With the claimed partition as its incumbent.
    deadline
        For the solver.
    tight
        Whether to take only tight heaps, or only the others. Wide heaps are fewer, but leave far more rivals.

    Yields
    ------
    dict
    """
    for groups in _groupings(problem, tight):
        proof = {"rule": "heaps", "zoom": check.ZOOM, "heaps": groups[problem.distinct.rows].tolist()}
        yield proof | {"proof": _proof_on_sites(problem, proof, groups, deadline)}


def _proof_on_sites(problem: Problem, proof: Proof, groups: Labels, deadline: Deadline) -> Proof:
    enumeration = {"rule": "enumeration", "zoom": 1}
    if groups.max() < problem.k + FEW_SPARE_SITES:
        return enumeration
    rows, weights, _ = problem.distinct
    points = list(map(tuple, integers(problem.X[rows]).tolist()))
    whole = check.Problem(points, weights.astype(int).tolist(), problem.k, problem.incumbent.cost, check.Budget())
    merged, _, _ = check.on_sites(whole, proof)
    sites = Problem(integers(merged.points), problem.k, np.array(merged.weights))
    if sites.has_at_most(sites.n - 1):  # the solver never parts two sites that coincide
        return enumeration
    if race(sites, [Turn("enumeration", branch_and_bound.prove)], ENUMERATION_WORK)[0]:
        return enumeration
    sites.incumbent = NearOptima(lambda _: merged.ceiling)
    sites.update(problem.incumbent.labels[np.unique(groups, return_index=True)[1]])
    for maker in (semidefinite_proof, dual_proof) if problem.d >= MANY_DIMENSIONS else (dual_proof,):
        made = maker(sites, SITE_WORK, deadline)
        if made.bound == merged.ceiling:
            return made.proof
    return enumeration


def _groupings(problem: Problem, tight: bool) -> Iterator[Labels]:
    """Ever finer groupings of the rows. None has a heap in two clusters of the incumbent."""
    if problem.k > MAX_K:
        return
    for _, cover in covers(problem.frame.Y, problem.k):
        if cover is None or _is_tight(problem, cover) != tight:
            continue
        groups: Labels | None = canonical(cover * problem.k + problem.incumbent.labels)
        while groups is not None and groups.max() < problem.k + SPARE_HEAPS:
            finer = _split_near_bisectors(problem, groups)
            if finer is None:
                yield groups
            groups = finer


def _is_tight(problem: Problem, groups: Labels) -> bool:
    Y = problem.frame.Y
    return bool(squared_offsets(Y, groups, means(Y, groups)).sum() < TIGHT * problem.cutoff())


def _split_near_bisectors(problem: Problem, groups: Labels) -> Labels | None:
    """Halve the heaps that would fail the checker's test for the incumbent. None if there are none."""
    Y = problem.frame.Y
    labels = problem.incumbent.labels
    sites = means(Y, groups)
    offsets = Y - sites[groups]
    squares = np.einsum("ij,ij->i", offsets, offsets)
    farthest = np.lexsort([squares, groups])[np.cumsum(np.bincount(groups)) - 1]
    own = labels[farthest]
    scatter = squares.sum()
    room = 2 * scatter + 2 * np.sqrt(problem.cutoff() * scatter)
    sizes = np.bincount(labels)
    distances = np.sqrt(squared_distances(sites, means(Y, labels)))
    every = np.arange(len(sites))
    reach = distances[every, own] + 2 * np.sqrt(squares[farthest])
    margins = distances - reach[:, None] - np.sqrt(room * (1 / sizes + 1 / sizes[own, None]))
    margins[every, own] = np.inf
    is_near = margins.min(axis=1) <= 0
    is_beyond = np.einsum("ij,ij->i", offsets, offsets[farthest[groups]]) > 0
    finer = canonical(2 * groups + (is_near[groups] & is_beyond))
    return finer if finer.max() > groups.max() else None
