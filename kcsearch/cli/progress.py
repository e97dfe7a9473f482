"""Progress on standard error."""

import shutil
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Self

import click

from kcsearch.cli.common import say

if TYPE_CHECKING:
    from kcsearch.engine.driver import Tally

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
        self._redraw("")
        say(message)

    def show(self, text: Callable[[], str]) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + self._pause
            (self._redraw if self._terminal else say)(text())

    def count(self, done: int, total: int | None = None) -> None:
        self.show(lambda: f"{done:,} done" if total is None else f"{done:,} of {total:,}")

    def update(self, tally: "Tally") -> None:
        line = "{seconds:.0f} s: {trials:,} trials, {candidates:,} candidates, {violations:,} violations"
        best = ", best {best[0]} moved at strength {best[1]:.3g}" if tally.best else ""
        self.show(lambda: "Waiting for a worker" if tally.waiting else (line + best).format_map(vars(tally)))

    def _redraw(self, text: str) -> None:
        if self._terminal:
            click.echo(f"\r\033[K{text[: shutil.get_terminal_size().columns - 1]}", err=True, nl=False)
