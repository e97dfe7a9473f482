"""Commands that hand cases out and take them in: export, verify and import."""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain, islice
from pathlib import Path
from typing import Any

import click

import kcsearch
from kcsearch.cli.common import CHECK_FAILED, UNDECIDED, main, say, show_record
from kcsearch.cli.options import SECONDS, db_option, filter_options, format_option, sort_option
from kcsearch.cli.progress import StatusLine
from kcsearch.errors import InputError
from kcsearch.outputs import check_outputs, replacing

timeout_option = click.option(
    "--timeout", type=SECONDS, default=60, help="Seconds to certify each side of a case; inf for no limit."
)


@main.command()
@filter_options
@sort_option
@click.option("--limit", type=int, help="Write at most so many.")
@click.option("--distinct", is_flag=True, help="Count similar cases as one, as `list` does.")
@click.option("-o", "--output", default="-", metavar="FILE", help="The default is standard output.", show_default=False)
@click.option(
    "--checker", metavar="FILE.py", help="Add a certificate to each proven case, and write a script that checks them."
)
@timeout_option
@click.option("--format", type=click.Choice(["jsonl"]), default="jsonl", expose_value=False)
@db_option
def export(db: str, output: str, checker: str | None, timeout: float, **choice: Any) -> None:
    """Write whole cases as JSON Lines, best first."""
    from kcsearch.checking.handout import write_checker
    from kcsearch.store.location import file_of, locate

    if checker == "-":
        raise click.BadParameter("it must name a file", param_hint="'--checker'")
    check_outputs(output, checker, inputs=[file_of(locate(db))])
    lines = kcsearch.export(db, **choice)
    first = list(islice(lines, 1))  # a bad filter or database must fail before anything is written
    if not first:
        _leave_as_it_is(output)
    trouble: Counter[str] = Counter()
    lines = chain(first, lines)
    if checker:
        lines = _certified(lines, timeout, trouble)
    with nullcontext(output) if output == "-" else replacing(output) as path, click.open_file(str(path), "w") as file:
        file.writelines(f"{line}\n" for line in lines)
        if checker:  # in this block, so that a failure leaves both of the old files
            file.flush()
            write_checker(checker)
    if trouble["false"]:
        sys.exit(CHECK_FAILED)


def _leave_as_it_is(output: str) -> None:
    """An export of nothing is nearly always a slip in a filter, so it must not empty a file."""
    path = Path(output)
    if output != "-" and path.is_file() and path.stat().st_size:
        raise InputError(f"no case matches, so {output} is left as it is")
    say("No case matches.")


def _certified(lines: Iterable[str], timeout: float, trouble: Counter[str]) -> Iterator[str]:
    """Every line, with as much of a certificate as can be made. False cases are counted in `trouble`."""
    from kcsearch.proof.certificates import Refuted, case_certificate, certified_sides

    done = 0

    def report(_: str) -> None:
        status.count(done)

    with StatusLine() as status:
        for done, line in enumerate(lines):
            status.count(done)
            record = json.loads(line)
            case = kcsearch.Case.from_json(record)
            if case.verdict != "unproven":
                try:
                    record["certificate"] = case_certificate(case, timeout, report)
                except Refuted as error:
                    status.note(f"{case.id} is false, and has no certificate: {error}")
                    trouble["false"] += 1
                else:
                    if not all(side in record["certificate"] for side in certified_sides(case)):
                        status.note(f"{case.id} has no full certificate; a longer --timeout may give one")
            yield json.dumps(record)


@main.command("import")
@click.argument("source")
@timeout_option
@format_option()
@db_option
def import_command(source: str, timeout: float, form: str, db: str) -> None:
    """Merge the cases of another database or a JSON Lines file, checking each.

    It exits with 1 if a case is false, and with 3 if one stays undecided. That one is stored as unproven.
    """
    with StatusLine() as line:
        result = kcsearch.import_cases(source, db, line.count, timeout=timeout)
    for case in result.rejected:
        say("rejected {id}: {faults}".format_map(case))
    for name in result.undecided:
        say(f"{name} is undecided, and stored as unproven; a longer --timeout may settle it")
    show_record(vars(result) | {"rejected": len(result.rejected), "undecided": len(result.undecided)}, form)
    if result.rejected or result.undecided:
        sys.exit(CHECK_FAILED if result.rejected else UNDECIDED)


@main.command()
@click.argument("file")
@timeout_option
@format_option()
def verify(file: str, timeout: float, form: str) -> None:
    """Check each case in a JSON Lines FILE, by its certificate or a new one.

    It exits with 1 if a case is false, and with 3 if one stays undecided or none claims a proof.
    """
    with StatusLine() as line:
        result = kcsearch.verify(file, timeout=timeout, progress=line.count, explain=line.note)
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
