"""Commands that judge: check and shrink."""

import sys
from typing import Any

import click

import kcsearch
from kcsearch.cli.cases import show_case
from kcsearch.cli.common import UNDECIDED, main, say
from kcsearch.cli.options import SECONDS, db_option, format_option
from kcsearch.cli.reading import reading_options


@main.command()
@click.argument("before")
@click.argument("after")
@click.option("-k", type=int, required=True, help="The number of clusters.")
@click.option("--timeout", type=SECONDS, default=60, help="Seconds to spend on the proofs; inf for no limit.")
@click.option("--exact", is_flag=True, help="Judge the numbers as they are, with no repair of float rounding.")
@click.option("--db", help="Also store the case in this database.")
@reading_options
@format_option()
def check(
    before: str, after: str, k: int, timeout: float, exact: bool, db: str | None, reading: dict[str, Any], form: str
) -> None:
    """Judge whether the points in AFTER are a Γ-transform of those in BEFORE that changes the optimum.

    Either file may be - for standard input. It exits with 0 for any proven verdict, and with 3 if time runs out.
    """
    from kcsearch.rounding import shown

    if before == after == "-":
        raise click.UsageError("only one side can come from standard input")
    old = kcsearch.read_points(before, **reading)
    new = kcsearch.read_points(after, **reading)
    case = kcsearch.check(old, new, k, timeout=timeout, exact=exact, progress=say)
    if db:
        from kcsearch.store.writing import store_cases

        store_cases([case], db)
    show_case(case, form)
    if form == "table" and case.scale and case.scale != 1:
        costs = (shown(cost * case.scale**2, 8) for cost in (case.cost_before, case.cost_after))
        say("In the files' units, the costs are {} before and {} after.".format(*costs))
    if case.note and form == "json":
        say(f"kcsearch: {case.note}")
    if case.verdict == "unproven":
        sys.exit(UNDECIDED)


@main.command()
@click.argument("id")
@db_option
@format_option()
def shrink(id: str, db: str, form: str) -> None:
    """Store and print the simplest case within reach of case ID that has the same verdict."""
    show_case(kcsearch.shrink(id, db), form)
