"""Progress on standard error."""

import shutil
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Self

import click

from kcsearch.cli.common import say

if TYPE_CHECKING:
    from kcsearch.engine.driver import Progress

REDRAW_SECONDS = 0.25
LOG_SECONDS = 5.0  # between lines of progress that go to a file or a pipe


class StatusLine:
    """Progress on standard error: one line that is redrawn in a terminal, and a line now and then elsewhere."""

    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._pause = REDRAW_SECONDS if self._terminal else LOG_SECONDS
        self._due = time.monotonic() + self._pause

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._redraw("")

    def note(self, message: str) -> None:
        """Print a line that stays."""
        self._redraw("")
        say(message)

    def show(self, text: Callable[[], str]) -> None:
        """Show a line of progress if one is due. Only then is the text made."""
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + self._pause
        if self._terminal:
            self._redraw(text())
        else:
            say(text())

    def count(self, done: int, total: int | None = None) -> None:
        """Show how many of some items are done."""
        self.show(lambda: f"{done:,} done" if total is None else f"{done:,} of {total:,}")

    def update(self, progress: "Progress") -> None:
        """Show the totals of a search."""
        self.show(lambda: _totals(progress))

    def _redraw(self, text: str) -> None:
        if self._terminal:
            click.echo(f"\r\033[K{text[: shutil.get_terminal_size().columns - 1]}", err=True, nl=False)


def _totals(progress: "Progress") -> str:
    if progress.waiting:
        return "Waiting for a worker"
    counts = f"{progress.trials:,} trials, {progress.candidates:,} candidates, {progress.violations:,} violations"
    best = ", best {} moved at strength {:.3g}".format(*progress.best) if progress.best else ""
    return f"{progress.seconds:.0f} s: {counts}{best}"
