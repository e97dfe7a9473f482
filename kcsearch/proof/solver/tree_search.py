"""Best-first branch and bound, for any method whose nodes can be solved apart from each other.

It gives such a method its lower bound, its workers and its checkpoints. The method supplies a root and `expand`.

A node is a NamedTuple of arrays, numbers and fractions, with the field `lower_bound`. `expand(problem, node)` yields
the work of its steps, hands partitions to `problem.update`, and returns the node's children: none if the node is
settled, or None to give up. It must depend only on the node and on the best partition. After some seconds of work it
should return the node itself with what it has learnt, since checkpoints are saved only between nodes.
"""

import heapq
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from kcsearch.proof.solver.checkpoint import Checkpoint
from kcsearch.proof.solver.incumbent import Partition
from kcsearch.proof.solver.problem import Problem, Steps
from kcsearch.proof.solver.workers import Workers

MAX_BYTES = 2**28  # of open nodes; a search that needs more is given up
REUSED_BYTES = 2**24  # glibc adapts to freed blocks of up to 32 MB

Expansion = Generator[float, None, list[Any] | None]
Expand = Callable[[Problem, Any], Expansion]


class Outcome(NamedTuple):
    """All that the expansion of one node did."""

    works: list[float]  # of each step
    partitions: list[Partition]
    children: list[Any] | None


@dataclass(eq=False)
class Entry:
    """An open node, and what a worker has made of it."""

    node: Any
    sent_at: Fraction | None = None  # the incumbent cost with which it went to a worker
    outcome: Outcome | None = None
    children: list["Entry"] = field(default_factory=list)  # those of `outcome`


Queue = list[tuple[Fraction, int, Entry]]  # a heap


def search_tree(problem: Problem, root: Any, expand: Expand) -> Steps:
    """Settle every node below `root`, lowest bound first.

    Parameters
    ----------
    problem
        It must have an incumbent by the time that the root has children.
    root, expand
        The node that holds all partitions, and the module-level generator that works on a node.

    Returns
    -------
    bool
        False if `expand` gave up on a node, or the open nodes outgrew the memory.
    """
    _keep_freed_memory()
    checkpoint = Checkpoint(problem, type(root))
    tickets = count()  # of nodes with equal bounds, the older goes first
    queue = [(node.lower_bound, next(tickets), Entry(node)) for node in checkpoint.load(root)]
    heapq.heapify(queue)
    size = sum(_size(entry.node) for _, _, entry in queue)

    def open_nodes() -> Iterator[Any]:
        return (entry.node for _, _, entry in sorted(queue))

    try:
        while queue:
            bound, _, entry = queue[0]  # it stays in the queue until it is done, so a checkpoint never lacks it
            problem.raise_lower_bound(bound)
            if problem.incumbent and bound > problem.incumbent.threshold:
                children: list[Entry] | None = []
            elif len(queue) == 1:  # nothing could run beside it
                children = _entries((yield from expand(problem, entry.node)))
            elif problem.workers is None:
                children = yield from _expand_here(problem, entry, expand)
            else:
                children = yield from _expand_on_workers(problem, problem.workers, queue, expand)
            size += sum(_size(child.node) for child in children or ()) - _size(entry.node)
            if children is None or size > MAX_BYTES:
                queue = [(root.lower_bound, 0, Entry(root))]  # the open nodes are not worth keeping
                return False
            # One assignment, so that Ctrl-C finds either the node or all of its children.
            queue = _replace_first(queue, [(child.node.lower_bound, next(tickets), child) for child in children])
            checkpoint.save_if_due(open_nodes)
        return True
    finally:
        checkpoint.save(open_nodes())


def _replace_first(queue: Queue, children: Queue) -> Queue:
    queue = queue.copy()
    heapq.heappop(queue)
    for child in children:
        heapq.heappush(queue, child)
    return queue


def _size(node: Any) -> int:
    return sum(getattr(value, "nbytes", 0) for value in node)


def _entries(nodes: list[Any] | None) -> list[Entry] | None:
    return None if nodes is None else [Entry(node) for node in nodes]


def _expand_here(problem: Problem, entry: Entry, expand: Expand) -> Generator[float, None, list[Entry] | None]:
    """Expand a node on a snapshot, exactly as a worker would."""
    snapshot = problem.snapshot()
    children = yield from expand(snapshot, entry.node)
    _take_partitions(problem, snapshot.incumbent.ranking)
    return _entries(children)


def _expand_on_workers(
    problem: Problem, workers: Workers, queue: Queue, expand: Expand
) -> Generator[float, None, list[Entry] | None]:
    """Await the outcome of the first node, and replay its steps so that the other methods get the same turns."""
    entry = queue[0][2]
    if entry.sent_at != problem.incumbent.cost:
        _send(problem, workers, entry, expand)
    workers.collect(wait=False)
    _send_ahead(problem, workers, queue, expand)
    while entry.outcome is None:
        yield 0
        workers.collect(wait=True)
        _send_ahead(problem, workers, queue, expand)
    yield from entry.outcome.works
    _take_partitions(problem, entry.outcome.partitions)
    return None if entry.outcome.children is None else entry.children


def _send_ahead(problem: Problem, workers: Workers, queue: Queue, expand: Expand) -> None:
    """Keep the workers busy with the nodes whose turn comes soonest, the children of finished ones among them."""
    upcoming = queue.copy()
    tickets = count(-1, -1)
    while upcoming and workers.have_room:
        bound, _, entry = heapq.heappop(upcoming)
        if bound > problem.incumbent.threshold:
            break
        if entry.sent_at != problem.incumbent.cost:
            _send(problem, workers, entry, expand)
        for child in entry.children:
            heapq.heappush(upcoming, (child.node.lower_bound, next(tickets), child))


def _send(problem: Problem, workers: Workers, entry: Entry, expand: Expand) -> None:
    entry.sent_at = problem.incumbent.cost
    entry.outcome = None
    entry.children = []
    workers.submit(partial(_receive, entry, entry.sent_at), _expand_whole, problem.snapshot(), entry.node, expand)


def _receive(entry: Entry, sent_at: Fraction, outcome: Outcome) -> None:
    if sent_at == entry.sent_at:  # otherwise the node has been sent again, with a better incumbent
        entry.outcome = outcome
        entry.children = _entries(outcome.children) or []


def _keep_freed_memory() -> None:
    """Frees one large block, after which glibc keeps twice as much for reuse.

    Otherwise it gives each step's temporary arrays back to the system, and half of the time goes on page faults.
    """
    np.empty(REUSED_BYTES, np.uint8)


def _expand_whole(problem: Problem, node: Any, expand: Expand) -> Outcome:
    """The task of a worker."""
    _keep_freed_memory()
    works = []
    steps = expand(problem, node)
    while True:
        try:
            works.append(next(steps))
        except StopIteration as stop:
            return Outcome(works, problem.incumbent.ranking, stop.value)


def _take_partitions(problem: Problem, partitions: list[Partition]) -> None:
    for partition in partitions:
        problem.update(partition.labels, partition.cost)
