"""The part of a trial that is in floats: attempts, from a geometry or from the archive, until its work is spent."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from kcsearch.engine.archive import Archive, Cell, Elite, niche_of
from kcsearch.engine.question import NEAR, Question, near_miss, violates
from kcsearch.measures.hypothesis import Bound
from kcsearch.space import families
from kcsearch.space.layout import Ask, Candidate, Effort, Layout
from kcsearch.space.moves import weighing
from kcsearch.space.moves.changes import Move, in_dimensions, nudge, resized, side_by_side
from kcsearch.space.moves.far_points import with_far_points
from kcsearch.space.moves.plant import Plant
from kcsearch.space.moves.programme import is_small
from kcsearch.space.placement import enforce
from kcsearch.space.refinement import refine
from kcsearch.space.rivals import assess

TRIAL_WORK = 20_000  # many times what the sampler spends on choosing a trial, and the driver on storing it
ATTEMPT_WORK = 500  # drawing or changing a layout
PARENT_DECAY = 0.35  # the chance that the best elite is the parent; else, the same for the next
NEIGHBOURS = 3  # a borrowed parent comes from the nearest of so many random cells
FIRST_PERSISTENCE = 6  # in an empty cell, since one attempt can take the work of a whole trial, and fail
STRENGTHENING = 0.25  # the share of attempts that are content to move as many points as their niche's best
AMBITIOUS = 0.5  # the share of attempts under bounds that must beat the record
OVERSIZED = 0.8  # the share of draws in a stuck cell that get too many points, and are then shrunk
OVERSIZE = (2, 8)  # times n: how many they get

Attempt = Callable[[], Iterator[Candidate | None]]  # each call makes candidates from a start of its own


class Found(NamedTuple):
    """The result of one attempt."""

    value: float  # as estimated
    candidate: Candidate
    core: Plant  # the same, without its far points


@dataclass
class Attempts:
    """The attempts of one trial in one cell."""

    question: Question
    archive: Archive
    cell: Cell
    transform: families.AnyTransform
    ask: Ask
    rng: np.random.Generator
    effort: Effort
    is_stuck: bool = False  # the cell has had many trials, and no violation of its size

    def __post_init__(self) -> None:
        self.n, self.d, self.k = self.cell
        self.goal = self.question.goal
        bound = self.question.objective.bound
        self._most = bound(self.n, self.d + self.goal.extra_dimensions, self.k) if bound else math.inf
        self._counts_points = self.question.objective.counts_points
        # The programme knows no bounds, and moves every site as it likes.
        self.may_weigh = self.transform == families.FREE and not self.goal.bounds
        self.may_oversize = self.is_stuck and self.may_weigh and not self.question.has_hypotheses

    def draw(self, sample: Callable[[int], Layout], weighs: bool) -> Found | None:
        """The best of fresh layouts of `sample(n)`.

        With `weighs`, the weights of a layout are only a start. If the cell is stuck too, most layouts get more
        points than it allows, which makes violations easier to find, and then lose as many as they can.
        """
        weighs &= self.may_weigh
        n = self.n
        if weighs and self.may_oversize and self.rng.random() < OVERSIZED:
            n = round(n * self.rng.uniform(*OVERSIZE))

        def attempt() -> Iterator[Candidate | None]:
            layout = sample(n)
            if weighs and layout.after is not None and layout.labels is not None and layout.rival is not None:
                plant = Plant(layout.points, layout.after, layout.weights, layout.labels, layout.rival)
                yield from self._realize(plant)
                return
            refined = self._refine(layout)
            yield refined
            if weighs and refined and violates(refined):
                yield self._weigh(Plant.of_candidate(refined, self.d))

        is_first = weighs and not self.archive[self.cell] and not self.is_stuck and self._most > 0
        return self._best(attempt, persistence=FIRST_PERSISTENCE if is_first else 1)

    def move(self, move: Move) -> Found | None:
        """The best of a move's results, each from a parent of its own."""

        def attempt() -> Iterator[Candidate | None]:
            parent = self._parent(move.borrows, self.k - move.adds)
            if parent and move.joins:
                second = self._parent(move.borrows, self.k - parent.k)
                parent = second and side_by_side(parent, second)
            child = parent and move.change(parent, self.rng)
            if child and not (self.may_oversize and child.n > self._core_points(child)):
                child = resized(child, self._core_points(child), self.rng)
            if child:
                yield self._improve(child) if refines else self._as_it_is(child)

        refines = move.refines or self.transform != families.FREE or (move.joins and not self.may_weigh)
        # Only a proof shows what a user's objective makes of a result, so the first that violates is as good as any.
        is_blind = self.question.objective.estimate is None and not refines
        return self._best(attempt, enough=0 if is_blind else math.inf)

    def lift(self, donor: Elite) -> Found | None:
        """Another cell's record as it is, or else what refinement makes of it here."""
        parent = self._unpack(donor)
        plant = parent and resized(parent, self._core_points(parent), self.rng)
        if plant is None:
            return None

        def attempt() -> Iterator[Candidate | None]:
            if self.transform == families.FREE:
                yield self._as_it_is(plant)
            yield self._improve(nudge(plant, self.rng))

        return self._best(attempt, enough=math.floor(donor.value) if self._counts_points else donor.value)

    def _realize(self, plant: Plant) -> Iterator[Candidate | None]:
        """Violations with the rival that a geometry has planned, by the cheapest means first.

        Those are the plant as it is, refinement from there, refinement from its side before alone, and the programme.
        """
        plant = in_dimensions(plant, self.d, self.goal.extra_dimensions)
        candidate = self._as_it_is(plant)
        if not _keeps_rival(candidate, plant):
            candidate = self._refine(plant.layout())
        if not _keeps_rival(candidate, plant):
            candidate = self._refine(replace(plant.layout(), after=None))
        if candidate and _keeps_rival(candidate, plant):
            yield candidate
            plant = Plant.of_candidate(candidate, self.d)
        yield self._weigh(plant)

    def _best(self, attempt: Attempt, enough: float = math.inf, persistence: float = 1) -> Found | None:
        """Repeat an attempt until the work is spent, or until a result is `enough` or meets the cell's bound anew.

        While there is no violation, it may spend `persistence` times the usual work.
        """
        if self._most > max(self.archive.record(self.cell), 0):
            enough = min(enough, self._most)
        best = None
        while self.effort.work < (persistence if best is None or best.value <= NEAR else 1) * TRIAL_WORK:
            self.effort.work += ATTEMPT_WORK
            for found in map(self._found, filter(None, attempt())):
                if best is None or found.value > best.value:
                    best = found
                if best.value >= enough:
                    return best
        return best

    def _found(self, candidate: Candidate) -> Found:
        whole = with_far_points(candidate, self.k, self.d)
        value = self.question.estimate(whole, self.n, self.effort)
        return Found(value, whole, self.question.core_of(Plant.of_candidate(candidate, self.d)))

    def _parent(self, borrows: bool, most_clusters: int) -> Plant | None:
        """A good elite of this cell, or of a cell nearby, whose core has at most so many clusters."""
        cell = self.cell
        if borrows:
            cells = list(self.archive)
            picks = [cells[place] for place in self.rng.integers(len(cells), size=NEIGHBOURS)]
            cell = min(picks, key=lambda other: abs(np.log(np.divide(other, self.cell))).sum() or math.inf)
        elites = [elite for elite in self.archive[cell] if elite.niche[0] <= most_clusters]
        if not elites:
            return None
        return self._unpack(elites[min(self.rng.geometric(PARENT_DECAY), len(elites)) - 1])

    def _unpack(self, elite: Elite) -> Plant | None:
        return in_dimensions(Plant.unpack(elite.sites), self.d, self.goal.extra_dimensions) if elite.sites else None

    def _core_points(self, plant: Plant) -> int:
        """How many of the cell's points are left for a core beside its far points."""
        return self.n - (self.k - plant.k)

    def _improve(self, plant: Plant) -> Candidate | None:
        """A violation near a plant, with the best weights where those can be solved for."""
        plant = in_dimensions(plant, self.d, self.goal.extra_dimensions)
        if self._can_weigh(plant):
            return self._weigh(plant)
        return self._refine(plant.layout())

    def _can_weigh(self, plant: Plant) -> bool:
        has_use = self.goal.aim == "moved" or plant.n > self._core_points(plant)
        return self.may_weigh and has_use and is_small(plant) and plant.rival.max() + 1 == plant.k

    def _weigh(self, plant: Plant) -> Candidate | None:
        """None too if the result would not enter the archive, which shows long before the end."""
        if not self._can_weigh(plant):
            return None
        n = self._core_points(plant)
        bar = self.archive.bar(self.cell, niche_of(plant))
        if plant.n > n:
            weighed = weighing.fewest(plant, n, n + self._spare_points(bar), self.rng, self.effort)
        else:
            strengthens = bar >= self._most or (bar > 0 and self.rng.random() < STRENGTHENING)
            least = int(max(bar, 0)) + (not strengthens)
            least = 0 if self.question.is_opaque else int(min(least, self._most))
            weighed = weighing.most_moved(plant, least, strengthens, self.rng, self.effort)
        return self._as_it_is(weighed) if weighed else None

    def _spare_points(self, bar: float) -> int:
        """How many points too many a violation may have, and still be worth more than `bar`."""
        spare = np.arange(1, OVERSIZE[1] * self.n)
        return int(np.sum(near_miss(spare / self.n) > bar))

    def _as_it_is(self, plant: Plant) -> Candidate | None:
        """The candidate that a plant is once its distances are right."""
        before = np.pad(plant.before, ((0, 0), (0, self.goal.extra_dimensions)))
        after = enforce(before, plant.after, plant.labels)
        if after is None:
            return None
        planted = plant.rival if plant.rival.max() + 1 == plant.k else None
        return assess(before, after, plant.weights, plant.labels, self.effort, planted)

    def _refine(self, layout: Layout) -> Candidate | None:
        is_planted = layout.labels is not None and layout.rival is not None
        k = int(np.max(layout.labels)) + 1 if is_planted else self.k  # type: ignore[arg-type]
        goal = self.goal
        record = self.archive.record(self.cell)
        # Where the programme cannot choose the weights, a bound makes refinement choose them to beat the record.
        if goal.bounds and self._counts_points and 0 < record < self._most and self.rng.random() < AMBITIOUS:
            goal = replace(goal, bounds=(*goal.bounds, Bound("moved", True, Fraction(int(record) + 1))))
        return refine(layout, k, self.transform, goal, self.ask, self.rng, self.effort)


def _keeps_rival(candidate: Candidate | None, plant: Plant) -> bool:
    """Whether a candidate is a violation that moves as many points as the plant planned."""
    return candidate is not None and violates(candidate) and candidate.moved >= plant.moved
