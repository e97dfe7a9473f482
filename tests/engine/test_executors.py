"""The in-process executor and the embedded Ray."""

import ipaddress
import os
import signal
import sys
import time
from pathlib import Path
from subprocess import PIPE, Popen

import pytest

from kcsearch import InputError, RunError
from kcsearch.engine.executors import open_executor
from kcsearch.engine.ray_executor import MAX_ATTEMPTS
from tests.engine.rays import descendants, eventually, results, running


def test_in_process_runs_tasks_in_order_and_only_when_asked():
    ran = []
    with open_executor(0) as executor:
        executor.submit("a", ran.append, 1)
        executor.submit("b", ran.append, 2)
        assert ran == []
        assert [executor.next_done(0) for _ in range(3)] == [("a", None), ("b", None), None]
    assert ran == [1, 2]


@pytest.mark.parametrize(("workers", "address"), [(-1, None), (10**6, None), (0, "127.0.0.1:6379")])
def test_impossible_workers_are_refused(workers, address):
    with pytest.raises(InputError, match="workers"):
        open_executor(workers, address)


def test_embedded_ray_stays_on_loopback_and_leaves_nothing(monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "http://127.0.0.1:1")  # as set for the `ray job` command
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    environment, handler, earlier = dict(os.environ), signal.getsignal(signal.SIGTERM), descendants()

    def worker_view():
        import numba
        import threadpoolctl

        return (
            str(Path.home()),
            numba.config.NUMBA_NUM_THREADS,
            {p["num_threads"] for p in threadpoolctl.threadpool_info()},
        )

    with open_executor(1) as executor:
        assert (os.environ["HOME"], os.environ["OMP_NUM_THREADS"]) == (environment["HOME"], "7")
        executor.submit("view", worker_view)
        assert results(executor, 1) == {"view": (environment["HOME"], 1, {1})}
        folder, processes = Path(os.environ["RAY_TMPDIR"]), descendants() - earlier
        ends = [end for p in processes for c in p.net_connections() for end in (c.laddr, c.raddr) if end]
        assert ends
        assert all(ipaddress.ip_address(end.ip.removeprefix("::ffff:")).is_loopback for end in ends)
    eventually(lambda: not running(processes))
    assert not folder.exists()
    assert dict(os.environ) == environment
    assert signal.getsignal(signal.SIGTERM) == handler


class TestOnOneEmbeddedRay:
    @pytest.fixture(scope="class")
    @staticmethod
    def executor():
        with open_executor(1) as executor:
            yield executor

    def test_thousands_of_tasks_in_flight_each_come_back_once(self, executor):
        for i in range(2000):
            executor.submit(i, pow, i, 2)
        assert results(executor, 2000) == {i: i * i for i in range(2000)}
        assert executor.next_done() is None

    def test_a_timeout_loses_nothing_and_large_results_arrive(self, executor, tmp_path):
        def wait_for(path):
            while not path.exists():
                time.sleep(0.01)
            return bytes(10**7)

        executor.submit("late", wait_for, tmp_path / "go")
        assert executor.next_done(0.05) is None
        (tmp_path / "go").touch()
        assert results(executor, 1) == {"late": bytes(10**7)}

    def test_a_task_that_raises_raises_the_same_here(self, executor):
        executor.submit("bad", divmod, 1, 0)
        with pytest.raises(ZeroDivisionError):
            executor.next_done()

    def test_a_task_that_kills_every_worker_is_given_up(self, executor, tmp_path):
        def die():
            (tmp_path / str(os.getpid())).touch()
            os.kill(os.getpid(), signal.SIGKILL)

        executor.submit("fatal", die)
        with pytest.raises(RunError, match="lost its worker"):
            executor.next_done()
        assert len(list(tmp_path.iterdir())) == MAX_ATTEMPTS

    def test_a_ray_that_is_already_initialised_is_used_and_left_running(self, executor):
        with open_executor() as inner:
            inner.submit("inner", abs, -1)
            assert results(inner, 1) == {"inner": 1}
            for _ in range(3):
                inner.submit("abandoned", lambda: [time.sleep(0.01) for _ in range(10**6)])
        executor.submit("outer", abs, -2)
        assert results(executor, 1) == {"outer": 2}
        with pytest.raises(InputError, match="already connected"), open_executor(address="127.0.0.1:1"):
            pass


AGENTS_GIVE_UP = 60  # seconds after which Ray's agents would end by themselves
BUSY_DRIVER = """
import os, sys, time
from kcsearch.engine.executors import open_executor

with open_executor(1) as executor:
    executor.submit(0, os.getpid)
    executor.next_done()
    executor.submit(1, time.sleep, 600)
    print(os.environ["RAY_TMPDIR"], flush=True)
    executor.next_done()
"""


def test_a_driver_that_is_killed_leaves_no_process_and_no_file():
    with Popen([sys.executable, "-c", BUSY_DRIVER], stdout=PIPE, start_new_session=True) as driver:
        folder = Path(driver.stdout.readline().decode().strip())
        processes = descendants(driver.pid)
        assert "raylet" in {process.name() for process in processes}
        driver.kill()
    eventually(lambda: not running(processes) and not folder.exists(), AGENTS_GIVE_UP / 2)


def test_ctrl_c_while_ray_starts_leaves_no_process():
    with Popen([sys.executable, "-c", BUSY_DRIVER], stdout=PIPE, start_new_session=True) as driver:
        eventually(lambda: len(descendants(driver.pid)) >= 5)  # the cleaner, the GCS, the raylet and its two agents
        processes = descendants(driver.pid)
        os.killpg(driver.pid, signal.SIGINT)
    assert driver.returncode == -signal.SIGINT
    eventually(lambda: not running(processes), AGENTS_GIVE_UP / 2)
