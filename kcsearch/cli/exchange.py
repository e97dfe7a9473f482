"""Commands that hand cases out and take them in: export, verify and import."""

import sys
from itertools import chain, islice
from typing import Any

import click

import kcsearch
from kcsearch.cli.common import CHECK_FAILED, UNDECIDED, main, say, show_record
from kcsearch.cli.options import SECONDS, db_option, filter_options, format_option, sort_option
from kcsearch.cli.progress import StatusLine


@main.command()
@filter_options
@sort_option
@click.option("--limit", type=int, help="Write at most so many.")
@click.option("--distinct", is_flag=True, help="Count similar cases as one, as `list` does.")
@click.option("-o", "--output", default="-", metavar="FILE", help="The default is standard output.", show_default=False)
@click.option("--checker", metavar="FILE.py", help="Also write a script that checks small cases, with Python alone.")
@click.option("--format", type=click.Choice(["jsonl"]), default="jsonl", expose_value=False)
@db_option
def export(db: str, output: str, checker: str | None, **choice: Any) -> None:
    """Write whole cases as JSON Lines, best first."""
    from kcsearch.checking.handout import write_checker
    from kcsearch.outputs import check_outputs

    lines = kcsearch.export(db, **choice)
    first = list(islice(lines, 1))  # a bad filter or database must fail before a file is overwritten
    check_outputs(output, checker, inputs=[db])
    if checker:
        write_checker(checker)
    with click.open_file(output, "w") as file:
        file.writelines(f"{line}\n" for line in chain(first, lines))


@main.command("import")
@click.argument("source")
@format_option()
@db_option
def import_command(source: str, form: str, db: str) -> None:
    """Merge the cases of another database or a JSON Lines file, proving each again."""
    with StatusLine() as line:
        result = kcsearch.import_cases(source, db, line.count)
    for case in result.rejected:
        say("rejected {id}: {faults}".format_map(case))
    show_record(vars(result) | {"rejected": len(result.rejected)}, form)
    if result.rejected:
        sys.exit(CHECK_FAILED)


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
