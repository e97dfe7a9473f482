"""The command group, its exit codes, and the options and output that commands share."""

import json
import sys
from collections.abc import Callable, Iterable, Mapping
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


db_option = click.option("--db", envvar="KCSEARCH_DB", default="kcsearch.db", help="A path or an SQLAlchemy URL.")


def format_option(*more: str) -> Callable[..., Any]:
    return click.option("--format", "form", type=click.Choice(["table", "json", *more]), default="table")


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
    from rich.console import Console
    from rich.table import Table

    table = Table(*header, box=None, show_header=bool(header), pad_edge=False)
    for row in rows:
        table.add_row(*("" if v is None else f"{v:.6g}" if isinstance(v, float) else str(v) for v in row))
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 10_000).print(table)
