"""The time that a long computation has left."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kcsearch.errors import InputError

REPORT_SECONDS = 1.0
PIECE = 2**19  # numbers; arithmetic on so many Python integers takes about a tenth of a second


class OutOfTime(Exception):
    """A step was given up because its deadline had passed."""


class Deadline:
    """A time limit that long loops look at between their steps, which is also when they report their progress.

    Parameters
    ----------
    seconds
        From now. None is no limit.
    progress
        Gets a line of text about once a second.
    """

    def __init__(self, seconds: float | None = None, progress: Callable[[str], object] | None = None) -> None:
        if seconds is not None and not seconds >= 0:
            raise InputError(f"the timeout must be 0 seconds or more, not {seconds}")
        self._progress = progress
        self._start = time.monotonic()
        self._end = math.inf if seconds is None else self._start + seconds
        self._reported = self._start

    def left(self) -> float | None:
        """The seconds that remain, or None if there is no limit."""
        if self._end == math.inf:
            return None
        return max(self._end - time.monotonic(), 0.0)

    def extend(self, seconds: float) -> None:
        """Move the limit later."""
        self._end += seconds

    def report(self, activity: str) -> None:
        """Say what is going on, unless that was said a moment ago."""
        now = time.monotonic()
        if self._progress and now >= self._reported + REPORT_SECONDS:
            self._reported = now
            self._progress(f"{now - self._start:4.0f} s  {activity}")

    def step(self, activity: str, needs: float = 0.0) -> None:
        """Report, and raise `OutOfTime` if the limit has passed, or would within a step that `needs` some seconds."""
        self.report(activity)
        if time.monotonic() + needs >= self._end:
            raise OutOfTime(activity)

    def by_rows(self, activity: str, function: Callable[..., NDArray[Any]], *arrays: NDArray[Any]) -> NDArray[Any]:
        """Apply a function to some rows of the arrays at a time, with a `step` in between, and join its results."""
        if arrays[0].size <= PIECE:
            return function(*arrays)
        count = max(1, PIECE // arrays[0][0].size)
        results = []
        for start in range(0, len(arrays[0]), count):
            self.step(activity)
            results.append(function(*(array[start : start + count] for array in arrays)))
        return np.concatenate(results)


NEVER = Deadline()
