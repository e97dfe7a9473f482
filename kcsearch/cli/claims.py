"""The `claims` command."""

from typing import Any

import click

import kcsearch
from kcsearch.cli.common import main, show_rows
from kcsearch.cli.options import db_option, format_option
from kcsearch.cli.progress import StatusLine


@main.command()
@click.argument("theorems", nargs=-1)
@click.option("--trials", default=100, help="For each search; a larger number extends them.")
@click.option("--seed", default=0, help="Of the searches.")
@click.option("--workers", type=int, help="The default runs in this process. Ray starts anew for each search.")
@click.option("--address", help="Run on this Ray cluster.")
@format_option()
@db_option
def claims(form: str, **settings: Any) -> None:
    """Attack the theorems of Kłopotek and Kłopotek with the engine.

    THEOREMS are 4, 4-ordered, 5, 6, 7, 8, 9 and 10; the default is all. Each ends confirmed or refuted by a stored
    case, or has survived so many candidates.
    """
    with StatusLine() as line:
        rows = kcsearch.claims(watcher=line, **settings)
    show_rows(rows, form)
