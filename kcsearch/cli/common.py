"""The command group, its exit codes, and the output that commands share."""

import atexit
import gc
import json
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import click

from kcsearch import __version__
from kcsearch.errors import InputError, RunError

CHECK_FAILED, BAD_INPUT, UNDECIDED, RUN_FAILED, INTERRUPTED = 1, 2, 3, 4, 130


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # the reader has all it wants, as with `| head`
            raise
        except click.UsageError as error:
            code, message = BAD_INPUT, error.format_message()
        except (InputError, FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
            code, message = BAD_INPUT, str(error)
        except (RunError, OSError, MemoryError) as error:
            code, message = RUN_FAILED, str(error) or type(error).__name__
        except KeyboardInterrupt:
            code, message = INTERRUPTED, "interrupted"
        say(f"kcsearch: {message}")
        sys.exit(code)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__)
def main() -> None:
    """Find, prove and store counterexamples to k-means consistency."""
    atexit.register(gc.freeze)  # a last look for garbage among all that Numba imports takes a third of a second


def say(message: str) -> None:
    """Progress and advice go to standard error."""
    click.echo(message, err=True)


def show_record(record: Mapping[str, Any], form: str) -> None:
    """One result, as JSON or as a line for each field."""
    if form == "json":
        click.echo(json.dumps(record))
    else:
        _print_table([], ([name, value] for name, value in record.items()))


def show_rows(rows: Iterable[Mapping[str, Any]], form: str) -> None:
    """Results that have the same fields, as JSON or as a table."""
    rows = list(rows)
    if form == "json":
        click.echo(json.dumps(rows))
    elif rows:
        _print_table(list(rows[0]), (row.values() for row in rows))


def _print_table(header: list[str], rows: Iterable[Iterable[Any]]) -> None:
    """No cell is ever cut short: a narrow terminal wraps the lines."""
    lines = [list(map(_cell, row)) for row in ([header, *rows] if header else rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    click.echo("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))


def _cell(value: Any) -> str:
    text = "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
    return text if text.isprintable() else repr(text)  # a user's text must not steer the terminal
