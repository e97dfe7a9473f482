import json
from pathlib import Path

import pandas as pd
import pytest

from tests.measures import twin


@pytest.fixture
def run(cli):
    for name, text in {
        "x": "0 1 5 6 7",
        "labels": "a a b b b",
        "other": "0 0 0 1 1",
        "rows": "0 4",
        "two": "0 1",
    }.items():
        Path(name).write_text(text.replace(" ", "\n"))
    return lambda *args: cli("clusterability", *args, "--format", "json")


def test_labels_are_measured_and_compared(run):
    result = run("x", "--labels", "labels", "--compare", "other")
    assert json.loads(result.stdout) == pytest.approx({"alpha": 0.4, "gamma": 4.5, "distance": 0.2})


def test_an_infinite_gamma_is_null(run):
    assert run("two", "--labels", "two").stdout.strip() == '{"alpha": 0.5, "gamma": null}'


def test_a_sample_is_extended(run):
    result = run("x", "--sample", "rows", "--labels", "two", "--gamma", 3, "--compare", "labels")
    assert json.loads(result.stdout) == {"labels": [0, 0, -1, 1, 1], "unassigned": 1, "distance": 0.2}


@pytest.mark.parametrize("names", [False, True])
def test_a_matrix_is_read_with_or_without_names(run, names):
    path = [[abs(i - j) for j in range(6)] for i in range(6)]  # its first column looks like an index
    for D, expected in ((twin.CYCLE, [[0, 0, 1, 1], [0, 1, 1, 0]]), (path, [])):
        pd.DataFrame(D).to_csv("D.csv", index=names, header=names)
        assert json.loads(run("D.csv", "--distances", "--alpha", 0.5, "--gamma", 3).stdout)["clusterings"] == expected


def test_the_table_lists_the_family(run, cli):
    lines = [line.split() for line in cli("clusterability", "x", "--alpha", 0.4, "--gamma", 4).stdout.splitlines()]
    assert ["clusterings[0]", "0", "0", "1", "1", "1"] in lines
    assert ["minimal", "2"] in lines


@pytest.mark.parametrize(
    "args, cause",
    [
        ("", "either labels"),
        ("--labels labels --alpha 0.1 --gamma 2", "either labels"),
        ("--labels two", "2 labels for 5 points"),
        ("--alpha 0 --gamma 2", "alpha"),
        ("--alpha nan --gamma 2", "alpha"),
        ("--alpha 0.1 --gamma 1", "gamma"),
        ("--alpha 0.1 --gamma 2 --seed -1", "seed"),
        ("--distances --labels labels", "square"),
        ("--compare other", "need --labels"),
        ("--sample x --labels labels", "row numbers from 0 to 4"),
    ],
)
def test_bad_usage_gets_one_line(run, args, cause):
    result = run("x", *args.split())
    (message,) = [line for line in result.stderr.splitlines() if not line.startswith("Read ")]
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in message
