"""Commands that read the database."""

import csv
import json
import sys
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import click

import kcsearch
from kcsearch.cli.common import main, say, show_record, show_rows
from kcsearch.cli.options import db_option, filter_options, format_option, sort_option

LIST_LIMIT = 20  # a screenful
SHOWN_POINTS = 40  # more would push the verdict off the screen
# What fits in 80 characters. The other formats have every column.
CASE_COLUMNS = ("id", "verdict", "n", "d", "k", "moved", "strength", "geometry", "transform")
STATUS_COLUMNS = ("name", "state", "trials", "violations", "seconds", "rate", "best")
FORMULA_STARTS = ("=", "+", "-", "@")

rows_format = format_option("jsonl", "csv")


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
