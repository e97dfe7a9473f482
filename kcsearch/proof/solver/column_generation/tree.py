"""Branch and price: the tree of regions.

A cut through a region that holds m centres has m + 1 children, one for each number of centres beyond it. Only the two
next to the fractional number are made at first. Each hands on to its next sibling, and its duals usually settle that
sibling and all the later ones at once, since a dual bound is linear in the numbers of centres.
"""

from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.proof.solver import heuristics
from kcsearch.proof.solver.column_generation.branching import Split
from kcsearch.proof.solver.column_generation.clusters import Clusters, Regions
from kcsearch.proof.solver.column_generation.dual_bound import DualBound
from kcsearch.proof.solver.column_generation.node import NodeSolver, Outcome, cold_start
from kcsearch.proof.solver.column_generation.relaxation import WarmStart
from kcsearch.proof.solver.problem import Problem, Steps
from kcsearch.proof.solver.tree_search import Expansion, search_tree


class Node(NamedTuple):
    """The partitions with `counts` centres in `boxes`, and those of the node's later siblings."""

    lower_bound: Fraction
    path: Labels  # for each cut above this node, the number of centres beyond it
    boxes: Floats
    counts: Labels
    step: Labels  # the next sibling has counts + step; all 0 if the node answers for no siblings
    duals: Floats  # this and the rest are a `WarmStart`
    clusters: Clusters
    groups: int
    gap: float
    failed_gap: float
    pricing_work: float


class Record(NamedTuple):
    """The best duals of a node, for a certificate."""

    regions: Regions
    duals: Floats
    pricing_optima: Floats
    bound: float
    split: tuple[int, int, float] | None = None  # region, axis, cut


Records = dict[tuple[int, ...], Record]


def prove(problem: Problem, records: Records | None = None) -> Steps:
    """Settle every node.

    Parameters
    ----------
    problem
        It has more distinct points than clusters.
    records
        If given, it is filled with a record for the path of each node, and the problem must have no workers. A path
        that is left out is bounded by the duals of its parent.
    """
    yield heuristics.restart(problem)
    Y = problem.frame.Y
    everywhere = np.array([[Y.min(axis=0), Y.max(axis=0)]])
    no_path = np.empty(0, np.int64)
    root = Node(Fraction(0), no_path, everywhere, np.array([problem.k]), np.array([0]), *cold_start(problem))
    return (yield from search_tree(problem, root, partial(expand, records=records)))


def expand(problem: Problem, node: Node, records: Records | None) -> Expansion:
    """Raise the node's bound. Returns its next sibling, with its two first children or, after a pause, itself."""
    regions = Regions(node.boxes, node.counts).occupied()
    start = WarmStart(*(getattr(node, field) for field in WarmStart._fields))
    solver = NodeSolver(problem, regions, start, is_root=len(node.path) == 0)
    try:
        outcome = yield from solver.run()
    except GeneratorExit:  # out of time, the root's bound so far is still worth a certificate
        if records is not None and solver.best is not None and solver.is_root:
            _record(records, node, solver.best, None)
        raise
    split = solver.relaxation.split() if outcome is Outcome.STALLED else None
    if outcome is Outcome.STALLED and split is None:
        return None
    if records is not None and solver.best is not None:
        _record(records, node, solver.best, split)

    learnt = node._replace(**solver.start._asdict())
    nodes = _next_sibling(problem, learnt, solver.best)
    if solver.best is not None:
        learnt = learnt._replace(lower_bound=max(node.lower_bound, problem.exact_bound(solver.best.value)))
    if outcome is Outcome.PAUSED:
        nodes.append(learnt._replace(step=np.zeros_like(node.step)))
    elif split is not None:
        nodes += [_child(learnt, regions, split, direction) for direction in (-1, 1)]
    return nodes


def _child(node: Node, regions: Regions, split: Split, direction: int) -> Node:
    """The first of the children with fewer centres beyond the cut (−1) than the fractional partition, or more (1)."""
    above = split.above + (direction > 0)
    boxes, counts = split.apply(regions, above)
    step = np.zeros_like(counts)
    step[split.region] = -direction
    step[-1] = direction
    return node._replace(path=np.append(node.path, above), boxes=boxes, counts=counts, step=step)


def _next_sibling(problem: Problem, node: Node, bound: DualBound | None) -> list[Node]:
    counts = node.counts + node.step
    if not node.step.any() or counts.min() < 0:
        return []
    lower_bound = node.lower_bound
    if bound is not None:
        last = node.counts + node.step * node.counts[node.step.argmin()]
        occupied = node.counts > 0  # a step only moves a centre between two boxes that both have one here
        value = min(bound.value_with(counts[occupied]), bound.value_with(last[occupied]))
        lower_bound = max(lower_bound, problem.exact_bound(value))
    return [node._replace(lower_bound=lower_bound, path=np.append(node.path[:-1], counts[-1]), counts=counts)]


def _record(records: Records, node: Node, bound: DualBound, split: Split | None) -> None:
    """Note these duals for the node and its later siblings, wherever they are the best so far."""
    own_path = tuple(node.path.tolist())
    siblings = node.counts[node.step.argmin()] if node.step.any() else 0
    for distance in range(siblings + 1):
        counts = (node.counts + distance * node.step)[node.counts > 0]
        path = (*own_path[:-1], own_path[-1] + distance * int(node.step[-1])) if distance else own_path
        value = bound.value_with(counts)
        closes = distance == 0 and split is None  # its enumeration may rest on these very duals
        if path not in records or closes or records[path].bound < value:
            regions = Regions(bound.regions.boxes, counts).occupied()
            records[path] = Record(regions, bound.duals, bound.pricing_optima[counts > 0], value)
    if split is not None:
        records[own_path] = records[own_path]._replace(split=split[:3])
