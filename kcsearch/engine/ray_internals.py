"""All that kcsearch does with Ray's private parts, where Ray has no switch. This is why Ray's version is capped."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import psutil
from ray._private import ray_constants, services, utils, worker
from ray._private.node import Node
from ray._raylet import AuthenticationTokenLoader, Config  # type: ignore[attr-defined]


def reload_token() -> None:
    """Makes Ray read its settings and its token from the environment again. It caches both for the process."""
    Config.initialize("")
    AuthenticationTokenLoader.instance().reset_cache()


def is_cluster_node() -> bool:
    """Whether a Ray node runs on this machine."""
    return bool(services.find_node_ids())


def agent_pids() -> list[str]:
    """The process ids of the agents of the node that this process started."""
    (raylet,) = worker.global_worker.node.all_processes[ray_constants.PROCESS_TYPE_RAYLET]
    children = psutil.Process(raylet.process.pid).children()
    return [str(child.pid) for child in children if "agent" in child.name().lower()]


@contextmanager
def lean_loopback_node() -> Iterator[None]:
    """Nodes that start inside stay on loopback, without the dashboard, the autoscaler and log forwarding.

    Each of those is a Python process that is slow to start. The node's agent runs as it does in a minimal install.
    """
    with (
        # This process read these two from the environment when it imported Ray.
        _replaced(ray_constants, ENABLE_RAY_CLUSTER=False, RAY_ENABLE_UV_RUN_RUNTIME_ENV=False),
        _replaced(Node, start_api_server=_nothing, start_monitor=_nothing, start_log_monitor=_nothing),
        _replaced(utils, get_dashboard_dependency_error=ImportError),
    ):
        yield


@contextmanager
def discreet_init() -> Iterator[None]:
    """`ray.init` leaves the handler of SIGTERM alone, and does not record a command line that may hold a password."""
    with _replaced(utils, set_sigterm_handler=_nothing, get_entrypoint_name=lambda: "kcsearch"):
        yield


def _nothing(*args: Any, **kwargs: Any) -> None:
    pass


@contextmanager
def _replaced(owner: Any, **attributes: Any) -> Iterator[None]:
    with ExitStack() as stack:
        for name, value in attributes.items():
            stack.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)
        yield
