"""Column generation at one node of the tree. It only looks for good duals: `dual_bound` decides what they prove.

A gap here is the cutoff less a bound. It is guessed while the pricing optima come from local search, and proven once
they come from exact pricing. The relaxation's own gap is what even the best duals of the master would leave.
"""

from collections.abc import Generator
from enum import Enum, auto
from math import inf

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.proof.solver import heuristics
from kcsearch.proof.solver.column_generation.clusters import Regions, pack
from kcsearch.proof.solver.column_generation.dual_bound import DualBound
from kcsearch.proof.solver.column_generation.relaxation import Relaxation, WarmStart
from kcsearch.proof.solver.problem import Problem, Steps
from kcsearch.proof.solver.turns import within

# These are tuned on the benchmarks. No proof depends on them.
STALL = 1.5  # a node has stalled when its gap is within this factor of the relaxation's, or less: see `_stall_factor`
ROUNDS = 120  # or after so many rounds; it seldom needs half of them
EARLY_ROUNDS = 6  # within these, the root starts again from any better incumbent
SLICE_WORK = 60_000_000  # after this the node pauses, so that a checkpoint can hold it
REFINEMENT = 2.5  # a root that has stalled goes on with about this many times the groups,
REFINED_ENOUGH = 0.9  # unless the last refinement left more than this share of the gap
TRUST = 0.1  # of its value: how far a dual may at first move from its parent's
ROOT_TRUST = 0.2  # or from that of a coarser group
ROUNDING_SHARE = 0.5  # of the work that brought the root to a stall, which may then go to a better incumbent
VIOLATED_PLACES = 10  # levelling costs the bound about so many times the excess of the best cluster
LEVELLING_COST = 5  # times the work of exact pricing, at most
NEGLIGIBLE = 0.01  # of the gap: a saving that is not worth that work
MAX_GROUPS = 6000
MAX_PAIRS = 100_000_000  # groups³ / k², in proportion to which a Newton step adds up its equations
MAX_FACTORING = 20_000_000_000  # operations with which it factors them


class Outcome(Enum):
    """Why the work on a node ended."""

    SETTLED = auto()  # its bound is above the incumbent, or its partitions were enumerated
    STALLED = auto()  # no duals will settle it, so it has to be split
    PAUSED = auto()  # it should go on from its warm start


def cold_start(problem: Problem) -> WarmStart:
    """The start of the root. A few groups in each cluster are often enough for a proof."""
    no_clusters = pack(np.empty((0, len(problem.distinct.rows)), bool))
    return WarmStart(np.empty(0), no_clusters, min(150 + 15 * problem.k, _most_groups(problem)))


def _most_groups(problem: Problem) -> int:
    band = min(2 * problem.k ** (-1 / problem.d), 0.6)  # the share of all groups that one cluster spans
    cubed = min(MAX_PAIRS * problem.k**2, MAX_FACTORING / band**2)
    return min(len(problem.distinct.rows), MAX_GROUPS, int(cubed ** (1 / 3)))


class NodeSolver:
    """Raises the bound of one node.

    Parameters
    ----------
    problem
        It has an incumbent.
    regions
        Where the centres lie. No count is 0.
    start
        Where to start. After `run`, the attribute `start` is where to go on from.
    is_root
        Whether the node holds all partitions, so that its bound is the problem's.
    """

    def __init__(self, problem: Problem, regions: Regions, start: WarmStart, is_root: bool) -> None:
        self.problem = problem
        self.start = start
        self.is_root = is_root
        self.relaxation = Relaxation(problem, regions, start, ROOT_TRUST if is_root else TRUST)
        self.best: DualBound | None = None
        self._first_start = start
        self._first_cost = problem.incumbent.cost
        self._work = 0.0
        self._report_at = 0.0  # the work from which a bound may be proven just for the record
        self._least_gap = inf  # of the last few rounds
        self._levels = False  # whether levelling is cheap beside the rounds that it saves

    def run(self) -> Generator[float, None, Outcome]:
        """Generate columns until there is an outcome. Yields the work of each step."""
        yield 500 + self.relaxation.Y.size * (0.2 + 0.002 * self.problem.k)
        steps = self._rounds()
        while True:
            try:
                work = next(steps)
            except StopIteration as stop:
                return stop.value
            except np.linalg.LinAlgError:  # the master is too ill-conditioned for floats, but its children may not be
                return Outcome.STALLED
            self._work += work
            yield work

    def _rounds(self) -> Generator[float, None, Outcome]:
        relaxation = self.relaxation
        master = relaxation.master
        counts = relaxation.regions.counts
        number = 0
        while True:
            number += 1
            centred = yield from master.center()
            optima = yield from relaxation.search(self.start.pricing_work)
            self._levels = self._levels or self._levelling_pays(self._work / number)
            if number % 4 == 0:
                yield from relaxation.round()
            if number <= EARLY_ROUNDS and self._is_built_on_a_worse_incumbent():
                self.start = self._first_start._replace(clusters=relaxation.most_used())
                return Outcome.PAUSED

            cutoff = self.problem.cutoff()
            gap = cutoff - float(relaxation.duals.sum() - counts @ optima) - self._saved_by_levelling(optima)
            own_gap = 0.0
            if centred:
                promise = master.widen()
                own_gap = max(cutoff - relaxation.value - 3 * promise, 0)  # more widenings may follow this one
            stall_gap = inf if number >= ROUNDS else self._stall_factor() * own_gap
            must_pause = self._work > SLICE_WORK
            if gap < max(self._closable_gap(), stall_gap) or must_pause or self._is_worth_reporting(gap):
                bound = yield from self._price(optima)
                optima = bound.pricing_optima
                bound = yield from self._level(bound)
                self._remember(bound)
                gap = cutoff - bound.value
                if gap < 0 or (yield from self._enumerate(bound, gap, stalled=gap < stall_gap)):
                    self.best = bound
                    return Outcome.SETTLED
                # A fractional partition that is too nearly whole to split shows that better duals are still to come.
                if gap < stall_gap and (number >= ROUNDS or self._can_refine() or relaxation.split()):
                    return (yield from self._stall())
                if must_pause:
                    return Outcome.PAUSED

            self._least_gap = min(1.5 * self._least_gap, gap)
            violation = self._violation(optima) - self._saved_by_levelling(optima)
            master.set_barrier(self._least_gap - own_gap, violation if centred else inf)

    def _stall(self) -> Generator[float, None, Outcome]:
        """Go on with more groups, or else branch. With many clusters, much of the gap may be the incumbent's fault."""
        yield from self.relaxation.round()
        if self._refine():
            return Outcome.PAUSED
        if self.is_root and self.problem.k > heuristics.FEW_CLUSTERS:
            yield from within(self.relaxation.round_thoroughly(), ROUNDING_SHARE * self._work)
        return Outcome.STALLED

    def _stall_factor(self) -> float:
        """A branch mends only a few clusters. With many, it pays to get more from the duals first."""
        if self._can_refine():
            return STALL
        return min(STALL, 1 + (3 if self._levels else 10) / self.problem.k)

    def _can_refine(self) -> bool:
        return self.is_root and self.start.groups < _most_groups(self.problem)

    def _is_built_on_a_worse_incumbent(self) -> bool:
        return len(self._first_start.duals) == 0 and self.problem.incumbent.cost < self._first_cost

    def _is_worth_reporting(self, gap: float) -> bool:
        cutoff = self.problem.cutoff()
        return self.is_root and self._work >= self._report_at and gap < min(self.start.gap / 2, cutoff / 20)

    def _violation(self, optima: Floats) -> float:
        """What the bound loses because these pricing optima are higher than the master allows."""
        return float(self.relaxation.regions.counts @ np.maximum(optima - self.relaxation.master.pricing_optima, 0))

    def _levelling_pays(self, round_work: float) -> bool:
        return self.problem.k > 2 * VIOLATED_PLACES and 0 < LEVELLING_COST * self.start.pricing_work < round_work

    def _saved_by_levelling(self, optima: Floats) -> float:
        """A guess at how much of the violation `_level` would save."""
        return self._violation(optima) * (1 - VIOLATED_PLACES / self.problem.k) if self._levels else 0.0

    def _price(self, guesses: Floats) -> Generator[float, None, DualBound]:
        """Price the master's duals exactly, and give it the clusters that turn up."""
        relaxation = self.relaxation
        bound = DualBound(self.problem, relaxation.Y, relaxation.regions, relaxation.duals)
        found = yield from bound.price(guesses)
        self.start = self.start._replace(clusters=relaxation.most_used(), pricing_work=bound.work)
        relaxation.add(found)
        self._report_at = self._work + 10 * bound.work
        return bound

    def _level(self, bound: DualBound) -> Generator[float, None, DualBound]:
        """The better of a bound and that of its levelled duals."""
        gap = self.problem.cutoff() - bound.value
        if not 0 <= NEGLIGIBLE * gap < self._saved_by_levelling(bound.pricing_optima):
            return bound
        tops = np.minimum(self.relaxation.master.pricing_optima, bound.pricing_optima)
        duals = yield from bound.levelled(tops, LEVELLING_COST * bound.work)
        levelled = DualBound(self.problem, bound.Y, bound.regions, duals)
        yield from levelled.price(tops)
        return levelled if levelled.value > bound.value else bound

    def _remember(self, bound: DualBound) -> None:
        """Keep the duals if they are the best so far."""
        problem = self.problem
        if self.best is None or bound.value > self.best.value:
            self.best = bound
            gap = abs(problem.cutoff() - bound.value) + bound.error
            self.start = self.start._replace(duals=bound.duals, gap=gap)
            if self.is_root:
                problem.raise_lower_bound(problem.exact_bound(bound.value))

    def _enumerable_gap(self) -> float:
        """In a wider gap, there are usually too many clusters to try."""
        return self.problem.cutoff() * 25 * self.problem.k / len(self.relaxation.Y) ** 2

    def _closable_gap(self) -> float:
        """In a narrower gap, enumeration is usually quicker than more rounds."""
        average = self.problem.cutoff() / len(self.relaxation.Y)
        return min(self.start.failed_gap / 3, self._enumerable_gap() / 3, average / 10)

    def _enumerate(self, bound: DualBound, gap: float, stalled: bool) -> Steps:
        """Try to settle the node by enumeration, if the gap is narrow enough for that."""
        widest = min(self._enumerable_gap(), self.start.failed_gap / 1.5) if stalled else self._closable_gap()
        if gap >= widest:
            return False
        if (yield from bound.close(20_000 + 4 * bound.work + self._work / 8)):
            return True
        self.start = self.start._replace(failed_gap=gap)
        return False

    def _refine(self) -> bool:
        """Ask for more groups if they may be what holds the bound down. Returns whether it did."""
        if not self._can_refine() or self.start.gap >= REFINED_ENOUGH * self._first_start.gap:
            return False
        groups = _most_groups(self.problem)  # the steps are counted from the top, so that the dearest is taken once
        while groups / REFINEMENT > 1.4 * self.start.groups:
            groups = int(groups / REFINEMENT)
        self.start = self.start._replace(groups=groups)
        return True
