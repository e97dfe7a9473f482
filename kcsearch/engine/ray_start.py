"""Starting and joining Ray. Nothing else calls `ray.init`, whose defaults reach beyond the machine."""

import logging
import os
import secrets
import site
import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import Any
from urllib.parse import urlsplit

import ray
from ray.exceptions import AuthenticationError

from kcsearch.engine.interrupts import signals_held
from kcsearch.engine.ray_internals import agent_pids, discreet_init, is_cluster_node, lean_loopback_node, reload_token
from kcsearch.errors import InputError, RunError

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
LOOPBACK_NODE: dict[str, Any] = {"include_dashboard": False, "num_gpus": 0, "resources": {"TPU": 0}}  # no probing
OBJECT_STORE_BYTES = 256 * 2**20  # results are read as they arrive; the default is 30% of the memory
MAX_TEMP_PATH = 20  # Ray adds some 80 bytes to it, and a socket's path holds 103
CONNECT_SECONDS = 5

_PRIVATE = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on Linux too; otherwise 127.0.0.1 is rewritten to the LAN address
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # otherwise `uv run` uploads the folder and builds a venv for the workers
    "RAY_AUTH_MODE": "token",
    # Nobody reads these, and they wake every process several times a second.
    "RAY_enable_metrics_collection": "0",
    "RAY_task_events_report_interval_ms": "0",
    "RAY_event_stats": "0",
}
# One try instead of twenty long ones, for a port at which something other than Ray answers.
_IMPATIENT = {"RAY_py_gcs_connect_timeout_s": str(CONNECT_SECONDS), "RAY_gcs_server_port_wait_time_s": "1"}


@contextmanager
def loopback_only() -> Iterator[dict[str, str]]:
    """While it lasts, Ray nodes stay on loopback, behind a fresh token, with their files in a private folder.

    Start them with LOOPBACK_NODE, at 127.0.0.1, and with the variables that it yields added to the environment.
    """
    with ExitStack() as stack:
        folder = stack.enter_context(_private_folder())
        (folder / "ray_bootstrap_config.yaml").write_text("{}")  # in HOME, the only way to skip the metadata queries
        stack.callback(reload_token)
        stack.enter_context(_environment(**_PRIVATE, RAY_AUTH_TOKEN=secrets.token_hex(), RAY_TMPDIR=str(folder)))
        os.environ.pop("RAY_REDIS_ADDRESS", None)  # it belongs to the user's own cluster
        reload_token()
        stack.enter_context(lean_loopback_node())
        yield {"HOME": str(folder), "PYTHONUSERBASE": site.getuserbase(), **ONE_THREAD}


@contextmanager
def embedded(cpus: int | None) -> Iterator[None]:
    """A Ray of our own, with `cpus` workers or one for each core. Its processes die with this one."""
    size = {"num_cpus": cpus, "object_store_memory": OBJECT_STORE_BYTES}
    with loopback_only() as start_up, ExitStack() as stack:
        stack.callback(ray.shutdown, wait_for_processes=True)
        with signals_held(), _environment(**start_up):  # Ray cannot shut down a node that is half started
            try:
                _init(address="local", _node_ip_address="127.0.0.1", **size, **LOOPBACK_NODE)
            except Exception as error:  # Ray raises a bare Exception when its node does not come up
                raise RunError(f"Ray did not start (--workers 0 runs without it): {_cause(error)}") from error
            # Left to themselves, the node's agents would spend a minute reporting its death to nobody.
            stack.enter_context(_if_killed('kill -9 "$@"', *agent_pids()))
        yield


@contextmanager
def joined(address: str) -> Iterator[None]:
    """A connection to the user's cluster, with their token."""
    try:
        _join(address)
        yield
    finally:
        ray.shutdown()


def _join(address: str) -> None:
    if address != "auto":
        _check_reachable(address)
    try:
        with _environment(**_IMPATIENT | dict(os.environ)):
            reload_token()
            _init(address=address)
    except AuthenticationError as error:
        # Ray raises the same error for a wrong token as for a cluster that expects none.
        remedy = "set RAY_AUTH_TOKEN to its token, or RAY_AUTH_MODE=disabled if it runs without authentication"
        raise RunError(f"cannot authenticate with the Ray cluster at {address}: {remedy}") from error
    except (ConnectionError, RuntimeError) as error:
        raise RunError(f"cannot join a Ray cluster at {address}: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    """On one line, and without the traceback that Ray puts before an RPC's error."""
    return " ".join(str(error.__cause__ or error).rpartition("RpcError:")[2].split())


def _init(**options: Any) -> None:
    with discreet_init():
        ray.init(logging_level=logging.ERROR, log_to_driver=False, **options)


@contextmanager
def _environment(**variables: str) -> Iterator[None]:
    """Sets variables, and afterwards undoes every change to the environment, Ray's own too."""
    saved = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in os.environ.keys() - saved.keys():
            del os.environ[name]
        os.environ.update(saved)


def _check_reachable(address: str) -> None:
    """Ray itself would go on trying for minutes."""
    try:
        url = urlsplit(address if "://" in address else f"//{address}")
        if url.scheme not in ("", "ray") or not url.hostname or not url.port:
            raise ValueError(address)
        socket.create_connection((url.hostname, url.port), CONNECT_SECONDS).close()
    except ValueError:
        raise InputError(f"a Ray address is HOST:PORT, ray://HOST:PORT or auto, not {address!r}") from None
    except OSError as error:
        raise RunError(f"cannot reach a Ray cluster at {address}: {error.strerror or error}") from error
    if not url.scheme and not is_cluster_node():
        raise RunError(f"this machine is no node of the Ray cluster at {address}: use `ray job submit` or ray://")


@contextmanager
def _private_folder() -> Iterator[Path]:
    parent = tempfile.gettempdir() if len(os.fsencode(tempfile.gettempdir())) <= MAX_TEMP_PATH else "/tmp"
    with (
        tempfile.TemporaryDirectory(prefix="kcs", dir=parent, ignore_cleanup_errors=True) as folder,
        _if_killed('sleep 3; rm -rf -- "$1"', folder),  # once Ray has stopped writing there
    ):
        yield Path(folder)


@contextmanager
def _if_killed(script: str, *args: str) -> Iterator[None]:
    """Runs a shell script if this process dies inside the context, which closes the pipe that the shell waits on."""
    command = ["/bin/sh", "-c", f"read _; {script}", "kcsearch-cleanup", *args]
    with Popen(command, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True) as shell:
        try:
            yield
        finally:
            shell.kill()
