"""An existing cluster of several nodes, all on loopback."""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import patch

import pytest
import ray
from ray.autoscaler.v2.sdk import get_cluster_resource_state
from ray.cluster_utils import Cluster

import kcsearch
from kcsearch import InputError, RunError
from kcsearch.engine.driver import Quiet
from kcsearch.engine.executors import open_executor
from kcsearch.engine.ray_start import LOOPBACK_NODE, loopback_only
from kcsearch.engine.schedule import trial_numbers
from tests.engine.rays import PATIENCE, descendants, eventually, results


@pytest.fixture(scope="module")
def cluster():
    """A head node with no CPU. `grow` adds a node with one."""
    with loopback_only() as start_up:
        cluster = Cluster()

        def grow(num_cpus=1):
            with patch.dict(os.environ, start_up):
                return cluster.add_node(num_cpus=num_cpus, node_ip_address="127.0.0.1", **LOOPBACK_NODE)

        cluster.grow = grow
        grow(0)
        yield cluster
        cluster.shutdown()


def test_tasks_wait_for_nodes_to_join_and_survive_one_that_leaves(cluster, tmp_path):
    def hang_once():
        if not (tmp_path / "started").exists():
            (tmp_path / "started").touch()
            time.sleep(PATIENCE)
        return ray.get_runtime_context().get_node_id()

    with open_executor(address=cluster.address) as executor:
        assert executor.capacity > 0
        executor.submit("task", hang_once)
        eventually(lambda: get_cluster_resource_state(cluster.head_node.get_gcs_client()).pending_resource_requests)
        first = cluster.grow()
        eventually((tmp_path / "started").exists)
        second = cluster.grow()
        eventually(lambda: executor.capacity > 2)
        cluster.remove_node(first, allow_graceful=False)
        assert results(executor, 1) == {"task": second.node_id}
    assert not ray.is_initialized()


class Saboteur(Quiet):
    """Watches a search. After each of its first batches, it does the next of `blows`."""

    def __init__(self, *blows):
        self.blows, self.trials = list(blows), 0

    def update(self, tally):
        if self.blows and tally.trials > self.trials:
            self.trials = tally.trials
            self.blows.pop(0)()


def test_a_search_gives_the_same_cases_when_it_loses_a_worker_and_a_node(cluster, tmp_path):
    node = next(iter(cluster.worker_nodes), None) or cluster.grow()
    raylet = node.all_processes["raylet"][0].process.pid

    def kill_worker():
        eventually(lambda: [p.kill() for p in descendants(raylet) if p.name().startswith("ray::kcsearch")])

    def replace_node():
        cluster.remove_node(node, allow_graceful=False)
        cluster.grow()

    settings = {"name": "same", "n": (4, 6), "d": 2, "k": 2, "trials": trial_numbers(3).start + 4}
    kcsearch.search(db=tmp_path / "calm.db", workers=0, **settings)
    saboteur = Saboteur(kill_worker, replace_node)
    kcsearch.search(db=tmp_path / "rough.db", address=cluster.address, watcher=saboteur, **settings)
    assert not saboteur.blows
    assert list(kcsearch.export(tmp_path / "rough.db")) == list(kcsearch.export(tmp_path / "calm.db")) != []


@pytest.mark.parametrize(("change", "message"), [("edited", "it has 0"), ("hidden", "No module named")])
def test_another_kcsearch_on_the_workers_is_named(cluster, tmp_path, monkeypatch, change, message):
    if not cluster.worker_nodes:
        cluster.grow()
    copy = tmp_path / "kcsearch"
    if change == "edited":
        shutil.copytree(Path(kcsearch.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
        (copy / "extra.py").write_text("pass")
    else:
        copy.with_suffix(".py").touch()
    monkeypatch.chdir(tmp_path)  # Ray puts the driver's folder first on the workers' path
    with open_executor(address=cluster.address) as executor:
        executor.submit(0, kcsearch.Case.from_json, {})
        with pytest.raises(RunError, match=f"worker .* cannot run kcsearch .*{message}"):
            executor.next_done(PATIENCE)


@pytest.mark.parametrize("token", ["wrong", ""])
def test_a_wrong_or_missing_token_is_named(cluster, tmp_path, token):
    code = f"from kcsearch.engine.executors import open_executor\nwith open_executor(address={cluster.address!r}): pass"
    environment = os.environ | {"RAY_AUTH_TOKEN": token, "HOME": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, timeout=PATIENCE
    )
    assert "RunError" in done.stderr.splitlines()[-1]
    assert "RAY_AUTH_TOKEN" in done.stderr.splitlines()[-1]
    assert "RAY_AUTH_MODE=disabled" in done.stderr.splitlines()[-1]


def test_a_closed_port_is_unreachable():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with (
            pytest.raises(RunError, match="cannot reach"),
            open_executor(address=f"127.0.0.1:{closed.getsockname()[1]}"),
        ):
            pass


@pytest.mark.parametrize("address", ["local", "127.0.0.1", "127.0.0.1:port", "http://127.0.0.1:8265", "[::1:3"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(InputError, match="HOST:PORT"), open_executor(address=address):
        pass


def test_a_port_that_is_not_ray_is_given_up(cluster):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(RunError, match="cannot join"), open_executor(address=address):
            pass
