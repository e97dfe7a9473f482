import json
import os
import signal
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

import kcsearch
from kcsearch.engine.executors import open_executor
from kcsearch.engine.solve import solver_on
from kcsearch.proof.solver.portfolio import optimum
from tests.engine.rays import results
from tests.proof.solver.inputs import rings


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


@pytest.mark.parametrize(
    "weights", [[1, 2], [1, 0, 1], [1, 1.5, 1], [1, np.nan, 1], [1, np.inf, 1], "abc", [2**52] * 3]
)
def test_bad_weights_are_refused(weights):
    with pytest.raises(kcsearch.InputError, match="weights"):
        kcsearch.solve([[0], [1], [5]], 2, weights=weights)


def test_a_heavy_point_draws_a_centre_to_itself():
    assert kcsearch.solve([[0], [2], [5]], 2).labels.tolist() == [0, 0, 1]
    found = kcsearch.solve([[0], [2], [5]], 2, weights=[10, 10, 1])
    assert (found.labels.tolist(), found.cost) == ([0, 1, 1], Fraction(90, 11))


@pytest.mark.parametrize("flag", ["--certificate", "--checker", "--checkpoint"])
def test_no_output_replaces_the_input(cli, tmp_path, flag):
    (tmp_path / "points.csv").write_text("1\n5\n9\n")
    assert cli("solve", "points.csv", "-k", 2, flag, "points.csv").exit_code == 2
    assert (tmp_path / "points.csv").read_text() == "1\n5\n9\n"


def test_the_certificate_is_on_the_integers_and_passes_the_checker(cli, tmp_path):
    points = "0,0\n0.6,0\n0.3,0.5\n0.3,0.5\n"
    assert cli("solve", "-", "-k", 2, "--certificate", "proof.jsonl", "--checker", "c.py", input=points).exit_code == 0
    line = json.loads((tmp_path / "proof.jsonl").read_text())
    assert (line["points"][1], line["cost"], line["unique"]) == ([6, 0], "18", True)
    assert subprocess.run([sys.executable, "-I", "-S", "c.py", "proof.jsonl"], cwd=tmp_path).returncode == 0


def test_a_finished_proof_is_taken_from_its_checkpoint(tmp_path):
    first, second = (kcsearch.solve(rings(), 4, checkpoint=tmp_path / "saved") for _ in range(2))
    assert second.proven and second.cost == first.cost and second.work < first.work / 3


def test_a_proof_on_ray_survives_a_lost_worker_and_gives_the_same_result(monkeypatch):
    X = rings()
    expected = optimum(X, 4, work=None)
    with open_executor(1) as executor:
        executor.submit("pid", os.getpid)
        worker = results(executor, 1)["pid"]
        submit = executor.submit
        tasks = []

        def submit_and_kill(*task):
            submit(*task)
            tasks.append(task)
            if len(tasks) == 2:
                os.kill(worker, signal.SIGKILL)

        monkeypatch.setattr(executor, "submit", submit_and_kill)
        found = solver_on(executor, None)(X, 4, work=None)
    assert len(tasks) > 2
    assert found[1:] == expected[1:] and np.array_equal(found.labels, expected.labels)
