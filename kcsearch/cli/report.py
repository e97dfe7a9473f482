"""`report`."""

import click

import kcsearch
from kcsearch.cli.common import main, say
from kcsearch.cli.options import db_option


@main.command()
@click.option("-o", "--output", default="report.html", type=click.Path(dir_okay=False), metavar="FILE")
@click.option("--gallery", default=8, metavar="N", help="How many pictures stand at the top.")
@db_option
def report(output: str, gallery: int, db: str) -> None:
    """Write one self-contained HTML page: the leading cases, the atlas and the searches."""
    say(f"Wrote {kcsearch.report(db, output, gallery=gallery)}.")
