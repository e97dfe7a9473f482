"""A batch of trials: a pure function of the spec, its number and a bounded memory of earlier batches."""

from functools import partial
from typing import Any

import numpy as np

from kcsearch.case import Case
from kcsearch.engine.archive import Archive, Cell
from kcsearch.engine.atlas import Atlas
from kcsearch.engine.attempts import Attempts, Found
from kcsearch.engine.judge import RECORD_GAIN, Judge, Origin, Outcome
from kcsearch.engine.memory import Lessons, Memory
from kcsearch.engine.own_data.points import OwnData
from kcsearch.engine.proposals import FRESH, Sampler
from kcsearch.engine.question import NEAR, WORST, Question
from kcsearch.engine.schedule import trial_numbers
from kcsearch.engine.shares import Shares
from kcsearch.engine.spec import Spec
from kcsearch.kernels.kmeans import kmeans
from kcsearch.proof.solver import portfolio
from kcsearch.space import families
from kcsearch.space.layout import Effort
from kcsearch.space.moves.changes import MOVES
from kcsearch.trial import Trial

LIFT = "lift"  # the move that the atlas asks for
SITES = "sites"  # the geometry of what a move makes
SPREAD = "spread"
WEIGHED = ("simplex", SITES)  # the geometries whose sites and weights a search may change as it likes
# Planting fails often, but each try has a fair chance. So a failure scores just above the identity or, with the
# transform that needs nothing more to go right, above any other miss.
NO_PLANT = -0.49
NO_FREE_PLANT = NEAR
MOST_SINGLE_POINTS = 300  # with more, one attempt in which each point moves by itself takes about a second
MOST_LIFTS = 3  # in a row, since one new record can call for a lift in each of a thousand cells
MOST_STUCK_POINTS = 200  # with more, it is not for lack of points that a cell has no violation
STUCK_TRIALS = 8  # without a violation, after which a cell also looks for one with more points, to shrink


class Batch:
    """Runs the trials of one batch in turn. A shorter run is a prefix of a longer one."""

    def __init__(self, spec: Spec, number: int, memory: Memory) -> None:
        self._spec = spec
        self._numbers = iter(trial_numbers(number))
        self._memory = memory
        self._archive = memory.archive.copy()
        self._question = Question(spec)
        self._atlas = Atlas(spec, self._question.objective, self._archive, memory.idle)
        self._has_moves = any(name in WEIGHED for name in spec.geometries())
        self._sampler = Sampler(spec, number, memory, self._useful_moves())
        self._transforms = {name: spec.load_transform(name) for name in spec.transforms()}
        self._geometries = {} if spec.data else {name: spec.load_geometry(name) for name in spec.geometries()}
        self._data = memory.optimum and OwnData(spec, memory.optimum)
        self._judge = Judge(self._question, self._archive, self._data)
        self._shares = Shares()
        self._lifts_in_a_row = 0

    def run_trial(self) -> tuple[Trial, Case | None]:
        """The next trial, and the case that it keeps."""
        number = next(self._numbers)
        rng = np.random.default_rng([self._spec.seed, number])
        effort = Effort()
        origin, move, donor = self._choose(rng)
        error = None
        try:
            found = self._attempt(origin, move, donor, rng, effort)
            if found is None:
                outcome = Outcome(NO_FREE_PLANT if origin.transform == families.FREE else NO_PLANT)
            else:
                outcome = self._judge.judge(found, origin)
        except Exception as cause:  # a fault in a user's code, or in ours, must not end the search
            outcome = Outcome(WORST)
            error = f"{type(cause).__name__}: {cause}"

        params = self._params(origin, move)
        score = float(self._question.score(outcome.value, origin.cell[0]))
        self._sampler.tell(score, outcome.gain)
        is_leading = outcome.gain == RECORD_GAIN
        self._atlas.count_trial(origin.cell, outcome.value if is_leading else None)
        self._shares.count(origin.geometry if move == FRESH else move, effort.work, is_leading)
        case_id = outcome.case.id if outcome.case else None
        trial = Trial(number, params, None if error else score, effort.candidates, case_id, error, outcome.shortfall)
        return trial, outcome.case

    def lessons(self) -> Lessons:
        """What the trials so far pass on to later batches."""
        draws, moves = self._sampler.lessons()
        known = self._memory.archive
        elites = [elite for cell in self._archive for elite in self._archive[cell] if elite not in known[cell]]
        return Lessons(draws, moves, elites, self._atlas.lessons())

    def _useful_moves(self) -> list[str]:
        most_clusters = self._spec.k[1]
        has_others = len({*self._atlas.cells, *self._archive}) > 1
        useful = {"grow": most_clusters > 2, "combine": most_clusters > 3, "resize": has_others}
        useful["drift"] = not self._question.objective.counts_points
        return [name for name in MOVES if useful.get(name, True)]

    def _choose(self, rng: np.random.Generator) -> tuple[Origin, str, Cell | None]:
        """The cell and the families, the move, and for a lift the cell that it comes from."""
        lift = self._atlas.take_lift() if self._has_moves and self._lifts_in_a_row < MOST_LIFTS else None
        self._lifts_in_a_row = self._lifts_in_a_row + 1 if lift else 0
        if lift:
            return Origin(lift.cell, SITES, self._move_transform(lift.cell, rng), False), LIFT, lift.donor
        cell = self._atlas.choose(rng)
        allows = partial(self._allows_geometry, cell)
        owed = [name for name in self._shares.due() if name in self._geometries and allows(name)]
        # One proof on spread-out points can outlast all the openings, which set the first records.
        due = next((name for name in owed if name != SPREAD or not self._sampler.is_opening), None)
        move = self._sampler.choose_move(rng) if self._has_moves and any(self._archive) and not due else FRESH
        if move != FRESH and (self._archive[cell] or MOVES[move].borrows) and self._shares.allows(move):
            return Origin(cell, SITES, self._move_transform(cell, rng), False), move, None
        geometry, transform = self._sampler.choose_families(rng, due, allows)
        n, d, k = cell
        return Origin((n, families.only_d(self._transforms[transform]) or d, k), geometry, transform, True), FRESH, None

    def _allows_geometry(self, cell: Cell, name: str) -> bool:
        """The geometries that the user names share the trials as the sampler likes. Others must not slow the search."""
        if self._spec.geometry or name in WEIGHED:
            return True
        n, d, _ = cell
        return n <= MOST_SINGLE_POINTS and (d > 1 or name != SPREAD) and self._shares.allows(name)

    def _move_transform(self, cell: Cell, rng: np.random.Generator) -> str:
        """A move needs `free` to do well, but keeps to the transforms that the user allows."""
        if families.FREE in self._transforms:
            return families.FREE
        names = [name for name, each in self._transforms.items() if families.only_d(each) in (None, cell[1])]
        names = names or list(self._transforms)
        return names[rng.integers(len(names))]

    def _attempt(
        self, origin: Origin, move: str, donor: Cell | None, rng: np.random.Generator, effort: Effort
    ) -> Found | None:
        cell = origin.cell
        ask = partial(self._sampler.ask, rng=rng)
        transform = self._transforms[origin.transform]
        # A record below 0 here is a violation with too many points, or one that fails a hypothesis.
        record = self._archive.record(cell)
        has_waited = record > NEAR or self._atlas.idle(cell) >= STUCK_TRIALS
        is_stuck = record <= 0 and has_waited and cell[0] <= MOST_STUCK_POINTS
        attempts = Attempts(self._question, self._archive, cell, transform, ask, rng, effort, is_stuck)
        if donor:
            return attempts.lift(self._archive[donor][0])
        if move != FRESH:
            return attempts.move(MOVES[move])
        if data := self._data:
            return attempts.draw(lambda _: data.layout, weighs=False)
        geometry = self._geometries[origin.geometry]
        return attempts.draw(lambda n: geometry.sample(n, *cell[1:], ask, rng), origin.geometry in WEIGHED)

    def _params(self, origin: Origin, move: str) -> dict[str, Any]:
        params: dict[str, Any] = {name: round(float(value), 4) for name, value in self._sampler.chosen.items()}
        n, d, k = origin.cell
        params |= {"n": n, "d": d + self._spec.extra_dimensions, "k": k}
        params |= {"geometry": origin.geometry, "transform": origin.transform}
        return params if move == FRESH else params | {"move": move}


def warm_up() -> None:
    """Compile, or load, every kernel that a search uses."""
    portfolio.warm_up()
    kmeans(np.arange(4)[:, None], 2, restarts=1)
    # At k=3 the plane has no simplex as it is, so that trial optimizes weights.
    trials = [("simplex", "free", 3), ("spread", "free", 2), ("blobs", "free", 2), ("blobs", "gravitational", 2)]
    for geometry, transform, k in trials:
        spec = Spec(n=(24, 24), k=(k, k), geometry=(geometry,), transform=(transform,))
        Batch(spec, 0, Memory(Archive(cells=1))).run_trial()
