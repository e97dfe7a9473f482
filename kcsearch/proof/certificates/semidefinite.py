"""Certificates from the semidefinite bound: the solver's tree, with the dual in integers at each leaf."""

import heapq
from collections.abc import Generator
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count

from kcsearch.deadline import Deadline
from kcsearch.proof.certificates.trials import Made, Proof
from kcsearch.proof.solver.problem import Problem
from kcsearch.proof.solver.semidefinite import tree
from kcsearch.proof.solver.semidefinite.dual import Dual


@dataclass
class Branch:
    """A node of the certificate: the best dual found there, and its two children if it was split."""

    dual: Dual | None = None
    pair: tuple[int, int] | None = None
    children: list["Branch"] = field(default_factory=list)

    def bound(self) -> Fraction:
        """The better of what the dual proves and what the children do."""
        own = Fraction(0) if self.dual is None else self.dual.bound
        return max(own, min((child.bound() for child in self.children), default=own))

    def to_json(self) -> Proof:
        """The smallest tree that proves `bound`."""
        assert self.dual is not None
        if self.dual.bound == self.bound():
            return self.dual.to_json()
        together, apart = self.children
        return {"pair": list(self.pair or ()), "together": together.to_json(), "apart": apart.to_json()}


def semidefinite_proof(problem: Problem, work: float, deadline: Deadline) -> Made:
    """A proof by the rule `semidefinite`, as far as the work and the time go.

    Parameters
    ----------
    problem
        It holds the claimed partition as its incumbent.
    work, deadline
        The limits.

    Returns
    -------
    Made
    """
    if not tree.suits(problem):
        return Made({}, Fraction(0), False)
    if work < tree.delay(problem):
        return Made({}, Fraction(0), True)
    if not tree.is_resolvable(problem):
        return Made({}, Fraction(0), False)
    top = Branch()
    can_go_on = False
    for step in _grow(problem, top):
        work -= step
        deadline.report("making a certificate")
        if work < 0 or deadline.left() == 0:
            can_go_on = True
            break
    if top.bound() <= 0:
        return Made({}, Fraction(0), can_go_on)
    bound = min(top.bound(), problem.incumbent.threshold)
    return Made({"rule": "semidefinite", "tree": top.to_json()}, bound, can_go_on)


def _grow(problem: Problem, top: Branch) -> Generator[float]:
    """Visits the nodes, lowest bound first, until all are settled or one gives up."""
    tickets = count()
    queue = [(Fraction(0), next(tickets), tree.root(problem), top)]
    while queue:
        _, _, node, branch = heapq.heappop(queue)
        dual, pair, successors = yield from tree.visit(problem, node)
        if branch.dual is None or dual.bound > branch.dual.bound:
            branch.dual = dual
        if successors is None:
            return
        if pair:
            branch.pair = pair
            branch.children = [Branch(), Branch()]
        for successor, place in zip(successors, branch.children or [branch], strict=False):
            heapq.heappush(queue, (successor.lower_bound, next(tickets), successor, place))
