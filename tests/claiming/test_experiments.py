"""Each of the papers' experiments, at its quick size."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from kcsearch.checker import check as standalone
from tests import naive


@pytest.fixture(autouse=True)
def on_the_path(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "experiments")


@pytest.fixture
def run(tmp_path):
    """The printed tables, each as its rows of cells, header first."""

    def tables(name):
        result = CliRunner().invoke(import_module(name).main, ["--quick", "--out", tmp_path], catch_exceptions=False)
        blocks = [block.splitlines() for block in result.stdout.split("\n\n") if block.startswith("|")]
        return [[line[2:-2].split(" | ") for line in block if "---" not in line] for block in blocks]

    return tables


def by_column(table):
    return by_row(zip(*table, strict=True))


def by_row(table):
    return {name: cells for name, *cells in table}


def checked(path):
    return [standalone.outcome(line, 60)[1].split(".")[0] for line in path.read_bytes().splitlines()]


def test_kleinberg(run):
    table = by_column(run("kleinberg")[0])
    assert table["k-means: Γ"] == ["382.0", "238.0"]  # 7·100/2 + 64/2, and (12·4 + 16·100)/8 + 32
    assert table["k-means: optimum"] == table["restarts on the embedding"] == ["382.0", "182.0"]
    assert table["least dimension"] == ["9", "9"]


def test_table_1(run):
    assert by_row(run("table1")[0])["proven optimum"] == ["0"]
    rng, labels = np.random.default_rng(0), np.repeat([2, 0, 1, 3], 5)
    x = np.sort(rng.choice(1000, 20, replace=False))
    after = import_module("table1").transform(x, labels, rng)
    assert naive.is_transform(x[:, None], after[:, None], labels)
    assert np.diff(after).min() > 0


def test_arcs(run):
    assert run("arcs")[0][1][:4] == ["violation", "1", "11.526281", "3.855649"]


def test_segments(run):
    table_2, table_3 = map(by_row, run("segments"))
    assert int(table_2["wrong Γ"][0]) == 0 < int(table_2["wrong Γ"][-1])
    assert set(table_3["wrong α"]) == {"0"}


def test_line(run, tmp_path):
    *_, steps = run("line")
    assert any(float(before) < float(after) for *_, before, after in steps[1:])
    assert checked(tmp_path / "line.jsonl") == ["ok: violation"]


def test_line_two(run, tmp_path):
    assert by_column(run("line_two")[0])["n"] == ["30", "31"]
    assert checked(tmp_path / "line_two.jsonl") == ["ok: violation"]


def test_line_proof(run):
    assert by_column(run("line_proof")[0])["left open"] == ["0"] * 3


def test_line_proof_fails_where_there_is_a_counterexample(monkeypatch):
    proof = import_module("line_proof")
    monkeypatch.setattr(proof, "MAX_CONES", 100)
    gaps, gamma = np.diff([-85, -54, -52, -51, -49, -18, 34, 86]), (0, 0, 0, 0, 0, 0, 1, 2)
    worst, rivals = proof.forms_of(gamma, proof.partitions(8, 3))
    F = min(worst, key=lambda F: gaps @ F @ gaps)
    assert gaps @ F @ gaps < 0 < (rivals @ gaps @ gaps).min()
    assert proof.cones_needed(F, rivals) is None


def test_line_two_proof(run):
    assert set(by_column(run("line_two_proof")[0])["left open"]) == {"none"}


def test_line_two_proof_leaves_open_just_the_violation_of_31_points():
    proof = import_module("line_two_proof")
    assert proof.open_sets(proof.Sizes(29, 1), 25)[1] == []
    assert proof.open_sets(proof.Sizes(30, 1), 26)[1] == ["AAA" + "S" * 26 + "A"]


def test_line_two_proof_has_the_costs_right_and_loses_no_set():
    proof = import_module("line_two_proof")
    random = np.random.default_rng(0)
    sizes = proof.Sizes(6, 2)
    outcomes = set()
    for _ in range(200):
        taken = random.permutation(6) < random.integers(1, 6)
        s = int(taken.sum())
        staircase = s - np.append(0, taken.cumsum())
        gaps = random.integers(-1000, 1000, 5)
        A = np.append(0, gaps.cumsum())
        far = int(A.max() + random.integers(500))
        X = np.append(A, [far, far])[:, None]
        wins = naive.cost(X, [*taken.astype(int), 1, 1]) < naive.cost(X, [0] * 6 + [1, 1])
        if A[taken].mean() > A[~taken].mean():
            assert wins == (sizes.pulls(s, staircase, sizes.rho_below[s]) @ gaps > far)
            outcomes.add(wins)
        halves = sizes.all(s).split(random.integers(1, 6))
        assert sum(((low <= staircase) & (staircase <= high)).all() for low, high in halves) == 1
    assert outcomes == {True, False}


def test_gaps(run, tmp_path):
    tenth, ninth = run("gaps")
    assert 0 < float(tenth[1][-1]) < 1
    assert 0 < float(ninth[1][-1]) < 1
    assert checked(tmp_path / "gaps.jsonl") == ["ok: violation"]


def test_gamma_alpha(run):
    found, built, past_three = map(by_column, run("gamma_alpha"))
    assert min(map(float, found["α ≥ 0.1"])) > 1
    assert set(built["verdict"]) == {"violation"}
    assert float(built["γ"][-1]) > 1e6
    assert (set(past_three["verdict"]), set(past_three["α"])) == ({"violation"}, {"0.25"})
    assert min(map(float, past_three["γ"])) > 3.05


def test_recovery(run):
    for _, _, *errors in run("recovery")[0][1:]:
        assert float(errors[0]) > 0.1 > 0.01 > float(errors[-1])
