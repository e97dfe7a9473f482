"""The command that retries the stored cases whose proofs ran out of budget."""

import sys
from typing import Any

import click

import kcsearch
from kcsearch.cli.common import UNDECIDED, main, say, show_record
from kcsearch.cli.options import db_option, filter_options, format_option, sort_option
from kcsearch.cli.progress import StatusLine


@main.command()
@click.option("--timeout", default=60.0, metavar="SECONDS", help="The budget for each case.")
@click.option("--limit", type=int, help="Try at most so many, best first.")
@click.option("--workers", type=int, help="The default is one for each core; 0 runs in this process, without Ray.")
@click.option("--address", help="Run on this Ray cluster.")
@click.option("--checkpoint", metavar="FOLDER", help="Save long proofs here, and go on from what is saved.")
@sort_option
@filter_options
@format_option()
@db_option
def prove(db: str, form: str, **settings: Any) -> None:
    """Retry the stored unproven cases with a larger budget."""
    with StatusLine() as line:
        result = kcsearch.prove(db, progress=line.count, **settings)
    show_record(vars(result), form)
    if not result.tried:
        say("No stored unproven case matches.")
    if result.unproven:
        say(f"{result.unproven:,} still unproven; a larger --timeout may decide them.")
        sys.exit(UNDECIDED)
