"""A search of a user's own points, from the command to the files that it gives back."""

import csv
import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris

import kcsearch
from kcsearch.space.aiming.extension import MOST_EXTENDED
from tests import naive

FOUR = [[0, 0], [-2, -1], [-1, 1], [2, 0]]
LINE = [-85, -53, -52, -51, -50, -18, 34, 86]
THIN_LINE = [-599702, -599701, -599700, *range(-25, 1), 400300, 1043211]  # its violation has a strength of 0.00002
# Heaps, each with its number of points last. A heavy cluster comes first, which a transform can split into four.
MANY_COMPETITORS = [
    [-86, -48, 0, 4],
    [0, 0, 76, 9],
    [87, 14, -11, 6],
    [-29, 105, -100, 5],
    [-61, -33, -21, 6],
    [5, 3, 97, 2],
    [74, -30, -15, 5],
    [20, -146, -52, 6],
    [0, 81, 431, 1],
    [423, 34, 76, 1],
    [-424, -37, 69, 1],
]
HIDDEN_COMPETITOR = [  # restarts that move one point at a time miss it
    [16, 0, 17, -3, 3],
    [176, -38, -39, 96, 2],
    [54, 49, 155, -28, 6],
    [28, 178, -25, 44, 5],
    [0, -9, 0, -4, 8],
    [124, 45, -50, -133, 4],
    [-158, -34, 23, -81, 6],
    [-45, -86, -143, 24, 5],
    [-101, 11, 53, 138, 5],
    [-1067, -1045, 6, 0, 1],
    [-1067, 14, -1053, 0, 1],
]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def search(data, k, trials=8, **options):
    return kcsearch.search(data=data, k=k, trials=trials, workers=0, **options)


def test_the_fragile_rows_of_iris():
    summary = search(load_iris().data, 3, trials=7)
    assert summary.movable == [50, 52, 114, 134, 146]
    for entry in summary.border[:5]:
        case = kcsearch.get_case(entry["case"])
        assert case.verdict == "violation" and entry["row"] in case.moved_rows
        assert (case.points_before == load_iris().data).all()
    assert [entry["row"] for entry in summary.border[5:]] == [76, 77]
    assert all(0.9 < entry["reach"] < 1 for entry in summary.border[5:])


@pytest.mark.parametrize(("points", "k", "moved"), [(LINE, 3, 3), (THIN_LINE, 2, 5)])
def test_the_violations_on_a_line_are_found_again(points, k, moved):
    assert kcsearch.get_case(search(points, k, trials=12).best).moved >= moved


@pytest.mark.parametrize(("heaps", "k"), [(MANY_COMPETITORS, 4), (HIDDEN_COMPETITOR, 6)])
def test_a_rival_wins_over_partitions_that_move_fewer(heaps, k):
    heaps = np.array(heaps)
    points = 10_000 * np.repeat(heaps[:, :-1], heaps[:, -1], axis=0)
    points += np.random.default_rng(0).integers(100, size=points.shape)
    assert kcsearch.get_case(search(points, k, trials=4).best).moved >= 32


def test_the_before_of_a_found_violation_moves_as_many():
    found = kcsearch.get_case(kcsearch.search(n=14, d=2, k=3, trials=8, workers=0).best)
    assert kcsearch.get_case(search(found.before, 3, trials=16).best).moved >= found.moved


def test_the_points_come_back_in_the_users_units_order_and_names(cli):
    Path("mine.csv").write_text("name;=width;höhe\na;100,5;7\nb;100,3;6,9\nc;100,4;7,1\nd;100,7;7\n")
    result = cli("search", "--data", "mine.csv", "-k", 2, "--trials=4", "--workers=0", "--csv=out", "--format=json")
    assert Path("out/before.csv").read_text() == "'=width,höhe\n100.5,7\n100.3,6.9\n100.4,7.1\n100.7,7\n"
    before, after = (
        [list(map(Fraction, row)) for row in list(csv.reader(Path("out", name).read_text().splitlines()))[1:]]
        for name in ("before.csv", "after.csv")
    )
    old, new = (naive.ranking(np.array(side) * 10**20, 2)[0][1] for side in (before, after))
    assert old == (0, 0, 0, 1) and new == (0, 1, 1, 0)
    (moved,) = csv.DictReader(Path("out/moved.csv").read_text().splitlines())
    assert (moved["row"], moved["höhe"], Fraction(moved["höhe_after"])) == ("0", "7", after[0][1])
    assert json.loads(result.stdout)["movable"] == [0]
    assert kcsearch.check("out/before.csv", "out/after.csv", 2, exact=True).verdict == "violation"


def test_the_files_never_replace_the_data(cli):
    Path("before.csv").write_text("0,0\n-2,-1\n-1,1\n2,0\n")
    result = cli("search", "--data", "before.csv", "-k", 2, "--csv", ".")
    assert result.exit_code == 2 and "an input of this command" in result.stderr
    with pytest.raises(kcsearch.InputError, match="did not write"):
        kcsearch.write_csv(kcsearch.check("before.csv", "before.csv", 2), ".")


def test_copies_and_near_copies_of_a_row_move_together():
    points = np.array(FOUR * 2) / 3
    points[4] = np.nextafter(points[4] + 1, 9) - 1
    assert search(points, 2).movable == [0, 4]


@pytest.mark.parametrize(
    ("points", "code", "words"), [("0\n1\n50\n51\n", 0, "Immune"), ("0\n2\n4\n", 3, "two best partitions")]
)
def test_immune_and_tied_points_need_no_trial(cli, points, code, words):
    for seed in (0, 1):  # the second search finds the case stored by the first
        result = cli("search", "--data", "-", "-k", 2, "--seed", seed, "--format", "json", input=points)
        summary = json.loads(result.stdout)
        assert (result.exit_code, summary["trials"], summary["movable"]) == (code, 0, []) and words in result.stderr


def test_an_unproven_optimum_gets_its_gap_and_no_trials(cli):
    np.save("round.npy", np.random.default_rng(0).normal(size=(400, 20)))
    result = cli("search", "--data", "round.npy", "-k", 6, "--timeout", 0.3, "--format", "json")
    summary = json.loads(result.stdout)
    assert (result.exit_code, summary["trials"], summary["answer"]) == (3, 0, "undecided")
    assert f"{summary['optimum_gap']:.3%}" in result.stderr and "larger budget" not in result.stderr


@pytest.mark.parametrize("n", [700, MOST_EXTENDED + 1])
def test_more_points_than_the_optimizer_shapes_at_once(n):
    points = np.random.default_rng(0).normal(size=(n, 2)) + [[3, 0]] * (np.arange(n) % 2)[:, None]
    assert search(points.round(3), 2, trials=3).answer == "violation"


def test_a_resumed_search_finds_what_a_whole_one_does():
    points = np.random.default_rng(5).integers(100, size=(12, 2))
    whole = search(points, 3, trials=12, db="whole.db")
    search(points, 3, trials=9, db="parts.db")
    parts = search(points, 3, trials=12, db="parts.db")
    assert whole.movable and (parts.best, parts.border) == (whole.best, whole.border)


def test_extra_dimensions_hypotheses_and_a_chosen_transform():
    assert kcsearch.get_case(search(FOUR, 2, extra_dimensions=1).best).before[:, 2].tolist() == [0] * 4
    assert search(FOUR, 2, where="moved>=2").conjecture == "open"
    assert kcsearch.get_case(search(FOUR, 2, transform="fold").best).transform == "fold"
    assert kcsearch.get_case(search(FOUR, 2, objective="strength").best).strength > 0.05


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (10**9, 1), (0, 10**25)])
def test_the_points_stay_as_given(offset, unit):
    data = [[x * unit + offset, y * unit] for x, y in [(0, 0), (0, 0), (-20, -10), (-10, 10), (-12, 9), (21, 0)]]
    case = kcsearch.get_case(search(data, 2, trials=4).best)
    assert (case.before.astype(object) * case.scale).tolist() == data
    assert naive.is_transform(case.before, case.after, naive.ranking(data, 2)[0][1])
    assert naive.ranking(case.after, 2)[0][0] == case.cost_after < naive.cost(case.after, case.labels_before)
