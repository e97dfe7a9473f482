"""A search builds on its own best cases: the archive, the atlas, and the sizes that only those reach."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

import kcsearch
from kcsearch.bounds import most_moved
from kcsearch.engine.archive import Archive, Elite
from kcsearch.engine.atlas import MOST_CELLS, Atlas, cells_of
from kcsearch.engine.attempts import Attempts
from kcsearch.engine.batch import STUCK_TRIALS
from kcsearch.engine.memory import Lessons
from kcsearch.engine.objectives import OBJECTIVES
from kcsearch.engine.question import Question
from kcsearch.engine.spec import make_spec
from kcsearch.space.layout import Effort
from kcsearch.space.moves.changes import MOVES
from kcsearch.space.moves.plant import Plant
from tests import naive
from tests.engine.batches import first_memory, found, run_batch

CELL = (12, 2, 2)


def atlas_with(records, idle=(), **ranges):
    archive = Archive(cells=1)
    for cell, value in records.items():
        archive.add(Elite(cell, (2, 5), value, ""))
    return Atlas(make_spec(**ranges), OBJECTIVES["moved"], archive, dict(idle))


def test_a_cell_keeps_the_best_of_its_best_niches():
    archive = Archive(cells=96)  # room for two in each
    for sites, value in [(5, 3.0), (6, 2.0), (5, 1.0), (7, 2.5), (8, 0.5), (9, 3.0)]:
        archive.add(Elite(CELL, (2, sites), value, ""))
    assert [(elite.niche[1], elite.value) for elite in archive[CELL]] == [(5, 3.0), (9, 3.0)]


def test_lessons_are_the_same_from_the_database_as_from_a_worker():
    lessons = run_batch(make_spec(n=9, k=2), 0, 4).lessons
    assert lessons.elites and Lessons.from_json(lessons.to_json()) == lessons
    assert Lessons.from_json('[[0.5, {"geometry": "sites"}]]') == Lessons(draws=[(0.5, {"geometry": "sites"})])


def test_effort_goes_to_cells_that_are_far_from_their_bound_or_improving():
    records = {(12, 2, 2): 6.1, (13, 2, 2): 3.1, (14, 2, 2): 3.1}
    atlas = atlas_with(records, {(14, 2, 2): 160}, n="12:14", d=2, k=2)
    rng = np.random.default_rng(0)
    chosen = [atlas.choose(rng)[0] for _ in range(300)]
    assert chosen.count(13) > 5 * max(chosen.count(12), chosen.count(14)) > 0


def test_a_record_is_lifted_to_just_the_cells_that_it_embeds_in():
    atlas = atlas_with({(12, 3, 2): 6.1, (13, 3, 2): 6.0}, n="11:13", d="2:3", k="2:4")
    assert [lift.cell for lift in iter(atlas.take_lift, None)] == [(13, 3, 3)]


def test_wide_ranges_keep_their_ends_and_a_list_has_no_values_between():
    cells = cells_of(make_spec(n="10:20000", d=2, k=[2, 4]))
    assert len(cells) <= MOST_CELLS and {(10, 2, 2), (20000, 2, 4)} <= set(cells)
    assert {k for _, _, k in cells} == {2, 4}


def test_no_cell_of_a_sweep_stays_below_one_that_embeds_in_it():
    moved = {}
    for case in found(40, n="9:10", d="2:3", k="2:3"):
        moved[case.n, case.d, case.k] = max(case.moved, moved.get((case.n, case.d, case.k), 0))
    assert len(moved) == 8
    for small, big in permutations(moved, 2):
        if small[1] <= big[1] and 0 <= big[2] - small[2] <= big[0] - small[0]:
            assert moved[small] <= moved[big] <= most_moved(*big)


@pytest.mark.parametrize(
    ("shape", "least"),
    [((240, 2, 12), 144), ((100, 3, 5), 60), ((800, 16, 8), 700), ((300, 6, 3), 200), ((100, 1, 3), 41)],
)
def test_most_of_the_points_move(shape, least):
    """From d = 2k, as many move as the bound allows."""
    n, d, k = shape
    spec = make_spec(n=n, d=d, k=k)
    case = run_batch(spec, 20, 200, until=lambda case: case.moved >= least).cases[-1]
    assert (case.verdict, (case.n, case.d, case.k), case.moved >= least) == ("violation", shape, True)


def test_a_violation_on_a_line_is_shrunk_to_the_fewest_points():
    heaps = [-6000, -6001, -6002, -6003, -6004, -6005, *range(-54, 1)]
    larger = kcsearch.check([*heaps, 4000, 4001, 10400], [*heaps, -4000, -4001, 10400], k=2)
    spec = make_spec(n=31, d=1, k=2, geometry="simplex", transform="free")
    memory = replace(first_memory(spec), idle={(31, 1, 2): STUCK_TRIALS})
    memory.archive.offer((64, 1, 2), Plant.of_case(larger, 1), larger.moved)
    case = run_batch(spec, 20, 200, memory, until=lambda case: case.verdict == "violation").cases[-1]
    assert (case.verdict, case.n) == ("violation", 31)
    assert naive.is_transform(case.before, case.after, case.labels_before)
    for side, labels in ((case.before, case.labels_before), (case.after, case.labels_after)):
        ranks = side[:, 0].argsort().argsort()  # on a line, the optimum cuts the order in two
        assert naive.cost(side, labels) == min(naive.cost(side, (ranks >= cut).astype(int)) for cut in range(1, 31))
    assert case.cost_after < naive.cost(case.after, case.labels_before)


@pytest.mark.parametrize("objective", sorted(OBJECTIVES))
def test_under_every_objective_a_move_improves_on_a_poor_case(objective):
    before = [[0, 0], [1, 0], [-200, -100], [-201, -100], [-100, 100], [-101, 100], [200, 0], [201, 0]]
    poor = kcsearch.check(before, [[x, -abs(y)] for x, y in before], k=2)
    question = Question(make_spec(objective=objective))
    archive = Archive(cells=1)
    archive.offer((8, 2, 2), Plant.of_case(poor, 2), question.objective.value(poor))
    rng = np.random.default_rng(0)

    def moved(name):
        attempts = Attempts(question, archive, (8, 2, 2), "free", lambda name, low, high: low, rng, Effort())
        return attempts.move(MOVES[name]).value

    assert max(map(moved, ["perturb", "drift"])) > archive.record((8, 2, 2))


def test_a_later_batch_keeps_only_cases_that_beat_what_it_remembers():
    spec = make_spec(n=20, k=3, geometry="sites", transform="free")
    memory = first_memory(spec).learn(run_batch(spec, 0, 6).lessons)
    later = run_batch(spec, 1, 8, memory)
    moves = [trial for trial in later.trials if "move" in trial.params]
    assert moves and all(20 * trial.score > memory.archive.record((20, 2, 3)) for trial in moves if trial.case)
