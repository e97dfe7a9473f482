"""Commands that read and merge the database."""

import csv
import json
import sys
from collections.abc import Callable, Iterable, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

import click

import kcsearch
from kcsearch.cli.common import CHECK_FAILED, db_option, format_option, main, say, show_record, show_rows
from kcsearch.errors import InputError

F = TypeVar("F", bound=Callable[..., Any])

LIST_LIMIT = 20  # a screenful
SHOWN_POINTS = 40  # more would push the verdict off the screen
# What fits in 80 characters. The other formats have every column.
CASE_COLUMNS = ("id", "verdict", "n", "d", "k", "moved", "strength", "geometry", "transform")
STATUS_COLUMNS = ("name", "state", "trials", "violations", "seconds", "rate", "best")
FORMULA_STARTS = ("=", "+", "-", "@")

rows_format = format_option("jsonl", "csv")
sort_option = click.option(
    "--sort",
    default="best",
    metavar="FIELD",
    help="Highest first: best, moved, share, strength, alpha, gamma, newest. Lowest first: hit_rate, n, d, k, id.",
)
_FILTERS = [
    click.option("--search", multiple=True, metavar="NAME", help="Found by this search; repeatable."),
    click.option("--verdict", multiple=True, metavar="V", help="violation, consistent, tie, invalid or unproven."),
    *(
        click.option(f"-{name}", f"--{name}", name, metavar="N|LOW:HIGH", help=f"The number of {what}.")
        for name, what in (("n", "points"), ("d", "dimensions"), ("k", "clusters"))
    ),
    click.option("--geometry", multiple=True, metavar="NAME", help="From this geometry; repeatable."),
    click.option("--transform", multiple=True, metavar="NAME", help="From this transform; repeatable."),
    click.option("--family", multiple=True, metavar="NAME", help="From this geometry or transform; repeatable."),
    *(
        click.option(f"--{end}-{name}", type=int if name == "moved" else float)
        for name in ("moved", "strength", "hit-rate", "alpha", "gamma")
        for end in ("min", "max")
    ),
    click.option("--immune/--not-immune", default=None, help="Proven to withstand every Γ-transform."),
    click.option("--breaks-refinement/--keeps-refinement", default=None, help="Breaks refinement consistency too."),
]


def filter_options(command: F) -> F:
    """The filters of `list`. Take them as `**filters`, and pass them on to `kcsearch.cases`."""
    for option in reversed(_FILTERS):
        command = option(command)
    return command


@main.command("list")
@filter_options
@sort_option
@click.option("--limit", type=int, default=LIST_LIMIT)
@click.option("--all", "everything", is_flag=True, help="No limit.")
@rows_format
@db_option
def list_command(db: str, form: str, limit: int, everything: bool, **choice: Any) -> None:
    """List stored cases, best first. Similar cases count as one."""
    rows = kcsearch.list_cases(db, limit=None if everything else limit, **choice)
    _write_cases(rows, form, choice)
    if form == "table" and len(rows) == limit and not everything:
        say(f"These are the first {limit}; --limit or --all shows more.")


@main.command()
@filter_options
@sort_option
@rows_format
@db_option
def records(db: str, form: str, **choice: Any) -> None:
    """List the best stored case for each n, d and k."""
    _write_cases(kcsearch.records(db, **choice), form, choice)


@main.command()
@click.argument("id")
@click.option("--plot", metavar="FILE", help="Draw the points before and after, as PNG, SVG or PDF.")
@format_option()
@db_option
def show(id: str, plot: str | None, form: str, db: str) -> None:
    """Print one case. The start of its id is enough."""
    case = kcsearch.get_case(id, db)
    if plot:
        kcsearch.plot_case(case, plot)
    show_case(case, form)


def show_case(case: "kcsearch.Case", form: str) -> None:
    record = case.to_json()
    if form == "json":
        return show_record(record, form)
    sides = {name: record.pop(name) for name in ("before", "labels_before", "after", "labels_after")}
    del record["format"]
    show_record({"id": case.id, "verdict": case.verdict, "n": case.n, "d": case.d} | record, form)
    click.echo()
    points = enumerate(islice(zip(*sides.values(), strict=True), SHOWN_POINTS))
    show_rows(({"point": i} | dict(zip(sides, point, strict=True)) for i, point in points), form)
    if case.n > SHOWN_POINTS:
        say(f"These are the first {SHOWN_POINTS} of {case.n:,} points; --format json has them all.")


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
    from kcsearch.claiming.checker import write_checker
    from kcsearch.store.location import file_of, locate

    lines = kcsearch.export(db, **choice)
    first = list(islice(lines, 1))  # a bad filter or database must fail before a file is overwritten
    database = file_of(locate(db))
    for path in (output, checker):
        if path and database and Path(path).exists() and database.samefile(path):
            raise InputError(f"{path} is the database itself; name another file")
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
    from kcsearch.cli.search import StatusLine

    with StatusLine() as line:
        result = kcsearch.import_cases(source, db, lambda done, total: line.show(lambda: f"{done:,} of {total:,}"))
    for case in result.rejected:
        say("rejected {id}: {faults}".format_map(case))
    show_record(vars(result) | {"rejected": len(result.rejected)}, form)
    if result.rejected:
        sys.exit(CHECK_FAILED)


@main.command()
@click.option("--search", metavar="NAME", help="Only this search, in full.")
@rows_format
@db_option
def status(search: str | None, form: str, db: str) -> None:
    """Show each search's progress, rate (trials a second) and best case."""
    rows = kcsearch.status(db, search=search)
    if form != "table":
        _write_rows(rows, form)
    elif len(rows) == 1:
        show_record(rows[0], form)
    else:
        show_rows(({name: row[name] for name in STATUS_COLUMNS} for row in rows), form)


@main.command()
@click.argument("query")
@rows_format
@db_option
def sql(query: str, form: str, db: str) -> None:
    """Run a read-only query on the views cases, case_json, findings, searches and trials."""
    from kcsearch.store.sql import sql_rows

    _write_rows(sql_rows(query, db), form)


def _write_cases(rows: list[dict[str, Any]], form: str, choice: dict[str, Any]) -> None:
    if form == "table":
        bounded = (name[4:] for name, bound in choice.items() if name[:4] in ("min_", "max_") and bound is not None)
        columns = (*CASE_COLUMNS, choice["sort"].replace("-", "_"), *bounded)
        rows = [{name: row[name] for name in columns if name in row} for row in rows]
        if not rows:
            say("No stored case matches.")
    _write_rows(rows, form)


def _write_rows(rows: Iterable[Mapping[str, Any]], form: str) -> None:
    if form == "jsonl":
        sys.stdout.writelines(f"{json.dumps(row)}\n" for row in rows)
    elif form == "csv":
        writer = csv.writer(sys.stdout)
        for i, row in enumerate(rows):
            writer.writerows(map(_cell, line) for line in ([row, row.values()] if i == 0 else [row.values()]))
    else:
        show_rows(rows, form)


def _cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(FORMULA_STARTS) else value
