"""Commands that judge: check, verify and shrink."""

import sys

import click

import kcsearch
from kcsearch.cli.cases import show_case
from kcsearch.cli.common import CHECK_FAILED, UNDECIDED, main, say, show_record
from kcsearch.cli.options import columns_option, db_option, format_option
from kcsearch.cli.progress import StatusLine

SECONDS = click.FloatRange(min=0)


@main.command()
@click.argument("before")
@click.argument("after")
@click.option("-k", type=int, required=True, help="The number of clusters.")
@click.option("--timeout", type=SECONDS, default=60, help="Seconds to spend on the proofs; inf for no limit.")
@click.option("--exact", is_flag=True, help="Judge the numbers as they are, with no repair of float rounding.")
@click.option("--db", help="Also store the case in this database.")
@columns_option
@format_option()
def check(
    before: str, after: str, k: int, timeout: float, exact: bool, db: str | None, columns: str | None, form: str
) -> None:
    """Judge whether the points in AFTER are a Γ-transform of those in BEFORE that changes the optimum.

    Either file may be - for standard input. It exits with 0 for any proven verdict, and with 3 if time runs out.
    """
    from kcsearch.rounding import shown

    case = kcsearch.check(before, after, k, timeout=timeout, columns=columns, exact=exact)
    if db:
        kcsearch.add_cases([case], db)
    show_case(case, form)
    if form == "table" and case.scale and case.scale != 1:
        costs = (shown(cost * case.scale**2, 8) for cost in (case.cost_before, case.cost_after))
        say("In the files' units, the costs are {} before and {} after.".format(*costs))
    if case.note and form == "json":
        say(f"kcsearch: {case.note}")
    if case.verdict == "unproven":
        sys.exit(UNDECIDED)


@main.command()
@click.argument("file")
@click.option("--timeout", type=SECONDS, default=60, help="Seconds to spend on each case; inf for no limit.")
@format_option()
def verify(file: str, timeout: float, form: str) -> None:
    """Prove each case in a JSON Lines FILE again from its coordinates, and compare.

    It exits with 1 if a case is false, and with 3 if one stays undecided or none claims a proof.
    """
    with StatusLine() as line:
        result = kcsearch.verify(file, timeout=timeout, progress=line.count)
    record = {"ok": result.ok} | result._asdict()
    if form == "table":
        for name, faults in result.refuted.items():
            click.echo(f"{name}: {'; '.join(faults)}")
        for name in result.undecided:
            click.echo(f"{name}: undecided; a longer --timeout may settle it")
        record |= {"undecided": len(result.undecided), "refuted": len(result.refuted)}
    show_record(record, form)
    if not result.ok:
        sys.exit(CHECK_FAILED if result.refuted else UNDECIDED)


@main.command()
@click.argument("id")
@db_option
@format_option()
def shrink(id: str, db: str, form: str) -> None:
    """Store and print the simplest case within reach of case ID that has the same verdict."""
    show_case(kcsearch.shrink(id, db), form)
