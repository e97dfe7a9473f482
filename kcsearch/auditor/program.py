"""A program in any language as a target: one line of JSON in, one line out, again and again."""

import json
import shlex
import shutil
import subprocess
from contextlib import suppress
from typing import Any

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.errors import InputError


class Program:
    """Starts `command`, without a shell, on the first call, and again after it has died."""

    def __init__(self, command: str) -> None:
        self.command = shlex.split(command)
        if not self.command or not shutil.which(self.command[0]):
            raise InputError(f"no such program: {command}")
        self.process: Any = None

    def __call__(
        self, X: Floats, k: int, *, seed: int, init: Floats | None = None, weights: Floats | None = None
    ) -> tuple[Floats, Any, float | None]:
        given = {name: a.tolist() for name, a in (("X", X), ("init", init), ("weights", weights)) if a is not None}
        reply = self._ask({"k": k, "seed": seed, "dtype": X.dtype.name} | given)
        if "unsupported" in reply:
            raise NotImplementedError(reply["unsupported"])
        if "error" in reply:
            raise RuntimeError(reply["error"])
        return np.array(reply["centers"], dtype=float), np.array(reply["labels"]), reply.get("cost")

    def _ask(self, request: dict[str, Any]) -> dict[str, Any]:
        if self.process is None or self.process.poll() is not None:
            self.process = subprocess.Popen(self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        with suppress(BrokenPipeError):  # it has ended, which is reported below
            print(json.dumps(request), file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        if not line:
            raise ChildProcessError(f"the program ended with exit code {self.process.wait()} and no reply")
        try:
            return json.loads(line)
        except ValueError:
            self.process.kill()  # its later lines would answer the wrong requests
            self.process.wait()
            raise ChildProcessError(f"the program's reply is not one line of JSON: {line[:80]!r}") from None
