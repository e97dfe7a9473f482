"""The flags of every command that reads points, and the line that says what was read."""

import functools
import logging
from collections.abc import Callable
from typing import Any

import click

from kcsearch.cli.common import say

# By the keyword of `read_points` that each one sets.
_OPTIONS = {
    "columns": click.option(
        "--columns", metavar="LIST", help="The coordinates' columns: names, numbers from 1, ranges (2-5), or all."
    ),
    "header": click.option(
        "--header/--no-header", default=None, help="Whether the first row names the columns, if it could be a point."
    ),
    "skip_rows": click.option(
        "--skip-rows", type=click.IntRange(min=0), metavar="N", help="Skip the first N lines of the file."
    ),
    "skip_footer": click.option(
        "--skip-footer", type=click.IntRange(min=0), metavar="N", help="Skip the last N rows; 0 says they are points."
    ),
    "separator": click.option("--separator", metavar="CHAR", help="Between values: a character, tab or space."),
    "decimal": click.option(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark; the other may separate thousands."
    ),
}


class _Announcer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command the reader's flags, and show on standard error what the reader reads during it.

    Parameters
    ----------
    command
        It gets one argument `reading`, which holds the flags that were given, as keywords for `read_points`.

    Returns
    -------
    callable
        The command, for further decorators of click.
    """

    @functools.wraps(command)
    def with_reading(**arguments: Any) -> Any:
        flags = {name: arguments.pop(name) for name in _OPTIONS}
        reading = {name: value for name, value in flags.items() if value is not None}
        log = logging.getLogger("kcsearch.points")
        announcer = _Announcer()
        level = log.level
        log.addHandler(announcer)
        log.setLevel(logging.INFO)
        try:
            return command(reading=reading, **arguments)
        finally:
            log.removeHandler(announcer)
            log.setLevel(level)

    decorated: Callable[..., Any] = with_reading
    for option in reversed(_OPTIONS.values()):
        decorated = option(decorated)
    return decorated
