"""The work on one node: raise its bound until it passes the incumbent, or branch when it stops rising."""

from collections.abc import Generator
from fractions import Fraction
from math import sqrt
from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Labels
from kcsearch.kernels.kmeans import SAME_COST, kmeans, local_optima
from kcsearch.partitions import means
from kcsearch.proof.solver import heuristics
from kcsearch.proof.solver.problem import Problem, Steps
from kcsearch.proof.solver.semidefinite import branching
from kcsearch.proof.solver.semidefinite.dual import Dual, exact_dual
from kcsearch.proof.solver.semidefinite.node import Groups, Node
from kcsearch.proof.solver.semidefinite.relaxation import Relaxation
from kcsearch.proof.solver.tree_search import Expansion, search_tree

MIN_DIMENSIONS = 4
MANY_DIMENSIONS = 8
MAX_DISTINCT = 2000  # points: a node holds several matrices of this side, and a full eigendecomposition takes a second
MAX_CONTRAST = 10**7  # times the rounding of float64, this is CLEAR
ITERATIONS = 50  # in a round, after which the cuts are renewed
STEP_WORK = 200_000
SLICE_WORK = 2_000_000
ROUNDS_TO_A_SLICE = 8  # at least, since the exact bound that ends a slice costs about one round
ROUNDING_EVERY = 4  # rounds
CLEAR = 1e-9  # a bound in floats that passes the incumbent by this share survives rounding to integers

# A node branches when its gap has shrunk by less than a fifth in so many rounds. The patience is short if Z itself is
# much cheaper than the incumbent, since no more iterations can then close the gap.
SHORT_PATIENCE = 6
LONG_PATIENCE = 14
STALLED = 0.8
MOST_ROUNDS = 2000  # at a node that cannot branch


class Visit(NamedTuple):
    """The outcome of one slice of work on a node."""

    dual: Dual
    pair: tuple[int, int] | None  # the groups on which it branched
    successors: list[Node] | None  # none if it is settled, itself to go on, or its children; None to give up


def prove(problem: Problem) -> Steps:
    """Settle all partitions. False if there are too many points, or if floats cannot tell the costs apart."""
    if not suits(problem):
        return False
    yield heuristics.restart(problem)
    if not is_resolvable(problem):
        return False
    return (yield from search_tree(problem, root(problem), expand))


def suits(problem: Problem) -> bool:
    """Whether the points are few enough, and in so many dimensions that column generation may fail."""
    return problem.d >= MIN_DIMENSIONS and problem.has_at_most(MAX_DISTINCT)


def is_resolvable(problem: Problem) -> bool:
    """Whether floats that hold the cost of a single cluster can still tell partitions near the incumbent apart."""
    rows, weights, _ = problem.distinct
    spread = weights @ (problem.frame.Y[rows] ** 2).sum(axis=1)
    return bool(spread < MAX_CONTRAST * float(problem.incumbent.cost / problem.frame.unit))


def delay(problem: Problem) -> float:
    """The work that other methods get first: about what this one needs, and much more in few dimensions."""
    return (100_000 + 5 * min(problem.n, MAX_DISTINCT) ** 2) * (1 if problem.d >= MANY_DIMENSIONS else 8)


def root(problem: Problem) -> Node:
    """The node of all partitions. The problem must have an incumbent."""
    rows, weights, _ = problem.distinct
    labels = problem.incumbent.labels[rows]
    if len(set(labels)) < problem.k:  # the incumbent parts the copies of a point
        labels = np.arange(len(rows)) % problem.k
    return branching.root(labels, weights)


def expand(problem: Problem, node: Node) -> Expansion:
    """One slice of work, as `search_tree` asks for it."""
    return (yield from visit(problem, node)).successors


def visit(problem: Problem, node: Node) -> Generator[float, None, Visit]:
    """One slice of work, with the exact dual at its end."""
    unit = problem.incumbent.cost
    groups = _groups(problem, node, unit)
    relaxation = Relaxation(node, groups, problem.k)
    spent = 0.0
    rounds = 0
    while True:
        if len(relaxation.node.bounds) % ROUNDING_EVERY == 0:
            relaxation.node = _exclude_the_best(problem, relaxation.node, groups)
        for work in _round(relaxation):
            spent += work
            yield work
        rounds += 1
        target = float(problem.incumbent.threshold / unit)
        gaps = target - relaxation.node.bounds
        stalled = _has_stalled(gaps, target - relaxation.value())
        if gaps[-1] < -CLEAR or stalled or (spent > SLICE_WORK and rounds >= ROUNDS_TO_A_SLICE):
            break
        relaxation.renew_cuts()

    node = relaxation.node
    dual = yield from exact_dual(problem, node, relaxation.spectrum(), unit)
    if node.excluded.any():
        yield problem.update(_on_rows(problem, node, node.excluded))
    if dual.bound > problem.incumbent.threshold:
        return Visit(dual, None, [])
    node = node._replace(lower_bound=max(node.lower_bound, dual.bound))
    if gaps[-1] < -CLEAR and dual.bound < problem.incumbent.threshold * (1 - Fraction(1, 1000)):
        return Visit(dual, None, None)  # the floats are far from the truth, as beside a very distant point
    pair = branching.most_undecided_pair(node, groups.mass) if stalled and len(groups.mass) > problem.k else None
    if pair:
        return Visit(dual, pair, branching.children(node, groups.mass, *pair))
    return Visit(dual, None, [node] if len(gaps) < MOST_ROUNDS else None)


def _groups(problem: Problem, node: Node, unit: Fraction) -> Groups:
    rows, weights, _ = problem.distinct
    points = problem.frame.Y[rows]
    points = (points - weights @ points / weights.sum()) / sqrt(max(float(unit / problem.frame.unit), 1e-200))
    total = float(weights @ (points * points).sum(axis=1))
    return Groups(means(points, node.groups, weights), np.bincount(node.groups, weights).astype(float), total)


def _round(relaxation: Relaxation) -> Generator[float]:
    """Runs the iterations of a round, and notes the bound."""
    size, rank = relaxation.embedding.shape
    each = 100 + size * size * (0.004 + 0.0001 * rank) + size * rank * rank * 0.0012 + 0.006 * len(relaxation.node.cuts)
    count = min(max(int(STEP_WORK / each), 5), ITERATIONS)
    for _ in range(-(-ITERATIONS // count)):
        relaxation.iterate(count)
        yield count * each
    bounds = relaxation.node.bounds
    bound = relaxation.bound()
    relaxation.node = relaxation.node._replace(bounds=np.append(bounds, bound))
    yield 500 + size * size * (0.1 + 0.0001 * size)


def _has_stalled(gaps: np.ndarray, primal_gap: float) -> bool:
    """Whether to branch, given the gap after each round, and by how much Z is cheaper than the incumbent."""
    best = np.minimum.accumulate(gaps)
    patience = SHORT_PATIENCE if primal_gap > best[-1] / 2 or best[-1] < CLEAR else LONG_PATIENCE
    return len(best) > patience and best[-1] > STALLED * best[-1 - patience] - CLEAR


def _exclude_the_best(problem: Problem, node: Node, groups: Groups) -> Node:
    """Rounds Z to partitions, offers them to the incumbent, and excludes the cheapest that the node allows."""
    k = problem.k
    rounded = local_optima(node.embedding, k, 16, weights=groups.mass)[1][0]
    polished = kmeans(groups.means, k, init=means(groups.means, rounded, groups.mass), weights=groups.mass).labels
    problem.update(_on_rows(problem, node, polished))
    first_points = np.unique(node.groups, return_index=True)[1]
    incumbent = problem.incumbent.labels[problem.distinct.rows[first_points]]
    allowed = [
        labels
        for labels in (node.excluded, incumbent, polished, rounded)
        if len(set(labels)) == k and branching.allows(node, labels)
    ]
    if not allowed:
        return node
    best = min(allowed, key=groups.cost)
    if allowed[0] is node.excluded and groups.cost(best) > groups.cost(node.excluded) - SAME_COST:
        return node
    return branching.excluding(node, best)


def _on_rows(problem: Problem, node: Node, labels: Labels) -> Labels:
    return labels[node.groups[problem.distinct.inverse]]
