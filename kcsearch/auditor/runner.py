"""Calls the target in a worker process, and replaces a worker that dies or hangs."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

import cloudpickle

from kcsearch.auditor.problem import Problem
from kcsearch.auditor.targets import Target
from kcsearch.auditor.worker import Outcome
from kcsearch.errors import InputError

IMPORT_SECONDS = 120
FIRST_CALL = 2  # times the timeout, because a first call may compile
HASTY_SECONDS = 0.5  # once a hang is on record, the least wait for further ones
MAX_DEATHS = 30  # each hang or death of the process costs a new start


class Stop(Exception):
    """The audit has its answer, or cannot get one."""


class Runner:
    def __init__(self, target: str | Callable[..., Any], timeout: float) -> None:
        self.name = target if isinstance(target, str) else getattr(target, "__name__", repr(target))
        self.timeout = timeout
        self.calls = self.deaths = 0
        self._largest = {True: (1, 0.0), False: (1, 0.0)}  # size and seconds, without a given start and with one
        self._slowest = 0.0
        self._hung = False
        self._pickled = cloudpickle.dumps(target)
        self._process: subprocess.Popen[bytes] | None = None
        self.target = self._start()

    def __call__(self, problem: Problem) -> Outcome:
        if self.deaths >= MAX_DEATHS:
            raise Stop
        if self._process is None:
            self._start()
        patience = self.timeout * (1 if self.calls else FIRST_CALL)
        if self._hung:
            patience = min(patience, max(HASTY_SECONDS, 10 * self._slowest))
        self.calls += 1
        numbers = {"k": problem.k, "seed": problem.seed, "restarts": problem.restarts}
        began = time.monotonic()
        try:
            outcome = self._ask((self.target.code(problem), problem.arrays, numbers), patience)
        except TimeoutError as error:
            self._hung = True
            return Outcome(failure="hang", message=str(error))
        except ChildProcessError as error:
            return Outcome(failure="crash", message=str(error))
        seconds = time.monotonic() - began
        self._slowest = max(self._slowest, seconds)
        self._largest[problem.centers is None] = max(self._largest[problem.centers is None], (problem.size, seconds))
        self.deaths += outcome.died
        return outcome

    def can_afford(self, problem: Problem) -> bool:
        """A slow target is not a hung one: it gets only problems that it should finish well within the timeout."""
        size, seconds = self._largest[problem.centers is None]
        return problem.size <= size or seconds * problem.size / size < self.timeout / 5

    def close(self) -> int | None:
        """Ends the worker and whatever it started. Returns its exit code."""
        process, self._process = self._process, None
        if process is None:
            return None
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies
            os.killpg(process.pid, signal.SIGKILL)
        self._connection.close()
        return process.wait()

    def _start(self) -> Target:
        self._connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"from kcsearch.auditor.worker import serve; serve({theirs.fileno()})"],
                pass_fds=[theirs.fileno()],
                start_new_session=True,
                env={"OMP_NUM_THREADS": "1"} | os.environ,  # threads only slow tiny inputs down
                **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL),  # type: ignore[call-overload]
            )
        try:
            reply = self._ask(([str(Path.cwd()), *sys.path], self._pickled), IMPORT_SECONDS)
        except (TimeoutError, ChildProcessError) as error:
            reply = str(error)
        if isinstance(reply, str):
            self.close()
            raise InputError(f"cannot load {self.name}: {reply}")
        return reply

    def _ask(self, request: Any, patience: float) -> Any:
        try:
            self._connection.send(request)
            if self._connection.poll(patience):
                return self._connection.recv()
        except (EOFError, ConnectionError):
            self.deaths += 1
            raise ChildProcessError(f"the process died with exit code {self.close()}") from None
        except KeyboardInterrupt:
            self.close()
            raise
        self.deaths += 1
        self.close()
        raise TimeoutError(f"no answer within {patience:.3g} s")
