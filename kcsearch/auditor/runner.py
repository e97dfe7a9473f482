"""Calls the target in a worker process, and replaces a worker that dies or hangs."""

import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

import cloudpickle

from kcsearch.errors import InputError
from kcsearch.fixtures.contract.calls import Outcome
from kcsearch.fixtures.contract.examples import Example
from kcsearch.fixtures.contract.targets import Target, TargetError, read_nature

CALL_SECONDS = 10.0
IMPORT_SECONDS = 120
FIRST_CALL = 2  # times the timeout, because a first call may compile
HASTY_SECONDS = 0.5  # once a hang is on record, the least wait for further ones
MAX_DEATHS = 30  # each hang or death of the process costs a new start


class TooManyDeaths(Exception):
    """The target hung or died MAX_DEATHS times."""


class Runner:
    """The `execute` of a `Subject`, in another process. Close it when done."""

    def __init__(self, target: str | Callable[..., Any], nature: str | Iterable[str], timeout: float) -> None:
        self.name = target if isinstance(target, str) else getattr(target, "__name__", repr(target))
        self.timeout = timeout
        self.calls = 0
        self.deaths = 0
        self.has_hung = False
        self.has_answered = False
        self._slowest = 0.0
        self._process: subprocess.Popen[bytes] | None = None
        try:
            self._nature = read_nature(nature)
            self._pickled = cloudpickle.dumps(target)
        except (TargetError, TypeError, pickle.PicklingError) as error:
            raise InputError(f"cannot load {self.name}: {error}") from None
        self.target = self._start()

    def __call__(self, code: str, example: Example) -> Outcome:
        if self.deaths >= MAX_DEATHS:
            raise TooManyDeaths
        patience = self.timeout
        if self.has_hung:
            patience = min(patience, max(HASTY_SECONDS, 10 * self._slowest))
        if self._process is None:
            self._start()
        if not self.calls:
            patience *= FIRST_CALL
        self.calls += 1
        began = time.monotonic()
        try:
            outcome = self._ask((code, example.arguments, example.numbers), patience)
        except TimeoutError as error:
            self.has_hung = True
            return Outcome(failure="hang", message=str(error))
        except ChildProcessError as error:
            return Outcome(failure="crash", message=str(error))
        self.has_answered = True
        self._slowest = max(self._slowest, time.monotonic() - began)
        self.deaths += outcome.died
        return outcome

    def close(self) -> int | None:
        """End the worker and whatever it started. Returns its exit code."""
        process = self._process
        if process is None:
            return None
        self._process = None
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
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
        try:
            reply = self._ask(([str(Path.cwd()), *sys.path], self._pickled, self._nature), IMPORT_SECONDS)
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
        except EOFError, ConnectionError:
            self.deaths += 1
            with suppress(subprocess.TimeoutExpired):  # so that the exit code is its own, and not that of our signal
                assert self._process is not None
                self._process.wait(HASTY_SECONDS)
            raise ChildProcessError(f"the process died with exit code {self.close()}") from None
        except KeyboardInterrupt:
            self.close()
            raise
        self.deaths += 1
        self.close()
        raise TimeoutError(f"no answer within {patience:.3g} s")
