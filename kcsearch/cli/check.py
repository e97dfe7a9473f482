"""The commands that work on one pair of point sets: check and shrink."""

import sys
from typing import Any

import click

import kcsearch
from kcsearch.cli.cases import show_case
from kcsearch.cli.common import UNDECIDED, main, say, show_record
from kcsearch.cli.options import SECONDS, db_option, format_option
from kcsearch.cli.reading import reading_options

MOST_FOR_AN_ID = 100_000  # numbers on a side; an id takes seconds for each million, and is of use only in a database
MOST_AFTER_THE_TIMEOUT = 500_000  # numbers on a side; so many are printed or stored within about two seconds


@main.command()
@click.argument("before")
@click.argument("after")
@click.option("-k", type=int, required=True, help="The number of clusters.")
@click.option("--timeout", type=SECONDS, default=60, help="Seconds from reading the points; inf for no limit.")
@click.option("--exact", is_flag=True, help="Take the numbers as they are, with no repair of float rounding.")
@click.option("--db", help="Also store the case in this database.")
@reading_options
@format_option()
def check(
    before: str, after: str, k: int, timeout: float, exact: bool, db: str | None, reading: dict[str, Any], form: str
) -> None:
    """Decide whether the points in AFTER are a Γ-transform of those in BEFORE that changes the optimum.

    AFTER may have more dimensions, and either file may be - for standard input. It exits with 0 for any proven verdict,
    and with 3 if time runs out.
    """
    if before == after == "-":
        raise click.UsageError("only one side can come from standard input")
    if db is not None:
        from kcsearch.store.location import locate

        locate(db)  # so that a slip there fails before the proofs
    old = kcsearch.read_points(before, **reading)
    new = kcsearch.read_points(after, **reading)
    case = kcsearch.check(old, new, k, timeout=timeout, exact=exact, progress=say)
    if case.verdict == "unproven" and new.whole.size > MOST_AFTER_THE_TIMEOUT:
        n, d = new.whole.shape
        show_record({"verdict": case.verdict, "n": n, "d": d, "k": k, "note": case.note}, form)
        say("kcsearch: there is no time left to print or store so many points. A longer --timeout may settle it.")
        sys.exit(UNDECIDED)
    try:
        if db is not None:
            from kcsearch.store.writing import store_cases

            store_cases([case], db)
    finally:  # a database that fails must not cost the user the verdict
        show_case(case, form, with_id=db is not None or case.before.size <= MOST_FOR_AN_ID)
    if case.note and form == "json":
        say(f"kcsearch: {case.note}")
    if case.verdict == "unproven":
        sys.exit(UNDECIDED)


@main.command()
@click.argument("id")
@click.option(
    "--where",
    multiple=True,
    metavar="'NAME>=VALUE'",
    help="Or <=. Keep this bound on alpha, gamma, spacing, strength, share or moved; repeatable.",
)
@db_option
@format_option()
def shrink(id: str, where: tuple[str, ...], db: str, form: str) -> None:
    """Store and print the simplest case within reach of case ID that has the same verdict."""
    show_case(kcsearch.shrink(id, db, where=where, progress=say), form)
