import csv
import json
import signal
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris

import kcsearch

OPTIMA = Path(__file__).parents[3] / "shared" / "optima"


def test_iris():
    found = kcsearch.solve(load_iris().data, 3)
    assert found.proven and found.unique and round(float(found.cost), 4) == 78.8514


@pytest.mark.skipif(not OPTIMA.exists(), reason="needs the published data sets")
@pytest.mark.parametrize("name", ["ruspini", "bavaria_postal89", "wine", "seeds"])
def test_published_optima(name):
    rows = [row for row in csv.DictReader((OPTIMA / "optima.csv").read_text().splitlines()) if row["dataset"] == name]
    for row in rows:
        found = kcsearch.solve(OPTIMA / f"{name}.csv", int(row["k"]))
        assert found.proven and float(found.cost) == pytest.approx(float(row["published_cost"]), rel=1e-5)


def test_costs_are_exact_in_the_files_units(cli):
    result = cli("solve", "-", "-k", 2, "--format", "json", input="x,y\n0,0\n0.6,0\n0.3,0.5\n0.3,0.5\n")
    record = json.loads(result.stdout)
    assert result.exit_code == 0 and record["proven"] and record["unique"]
    assert (record["cost"], record["runner_up"], record["labels"]) == ("9/50", "17/75", [0, 0, 1, 1])


def test_the_table_shows_costs_beyond_floats(cli):
    result = cli("solve", "-", "-k", 1, input="0\n2e300\n")
    assert result.exit_code == 0 and "2.000000000e+600" in result.stdout


@pytest.mark.parametrize("options", [("-k", 4), ("-k", 0), ("-k", 2, "--timeout", -1), ("-k", 2, "--timeout", "nan")])
def test_bad_input_is_one_line(cli, options):
    result = cli("solve", "-", *options, input="1\n5\n9\n")
    assert result.exit_code == 2 and len(result.stderr.splitlines()[1:]) == 1 and not result.stdout


@pytest.fixture
def noise(tmp_path):
    np.save(tmp_path / "noise.npy", np.random.default_rng(0).integers(1000, size=(300, 12)))
    return tmp_path / "noise.npy"


def test_out_of_time(cli, noise):
    result = cli("solve", noise, "-k", 6, "--timeout", 0.2, "--format", "json")
    record = json.loads(result.stdout)
    assert (result.exit_code, record["proven"], record["unique"]) == (3, False, None)
    assert 0 <= Fraction(record["lower_bound"]) < Fraction(record["cost"]) and len(record["labels"]) == 300


def test_progress_then_ctrl_c(noise):
    command = [sys.executable, "-m", "kcsearch", "solve", noise, "-k", "6"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any("lower bound" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
