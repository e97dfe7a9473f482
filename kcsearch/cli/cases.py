"""Commands that read the database."""

from collections.abc import Sequence
from decimal import Context
from fractions import Fraction
from itertools import chain
from typing import TYPE_CHECKING, Any

import click

import kcsearch
from kcsearch.bounds import most_moved
from kcsearch.cli.common import main, say, show_record, show_rows
from kcsearch.cli.options import db_option, filter_options, format_option, sort_option
from kcsearch.cli.own_data import csv_option
from kcsearch.cli.rows import FOR_READING, Row, chosen_columns, only_columns, write_rows
from kcsearch.fields import DERIVED, FIELDS
from kcsearch.outputs import check_outputs

if TYPE_CHECKING:
    from kcsearch.arrays import Integers
    from kcsearch.case import Case
    from kcsearch.store.effort import Cell, Effort

LIST_LIMIT = 20  # a screenful
SHOWN_POINTS = 20  # more would push the result off the screen
SAMPLE_POINTS = 5  # of a larger case in which none moves
SHOWN_AXES = 8
SHOWN_ROW_NUMBERS = 10  # in the first sentence
COORDINATE_DIGITS = 15  # a float that was typed as a decimal shows as it was typed
COST_DIGITS = 10
NOT_LISTED = ("id", "before", "after", "labels_before", "labels_after", "scale")  # among the fields of `show`

# What fits in a terminal. The formats for programs have every column.
LIST_COLUMNS = ("id", "verdict", "n", "d", "k", "moved", "strength", "geometry", "transform")
RECORD_COLUMNS = ("id", "n", "d", "k", "moved", "bound", "strength", "trials", "trials_since", "improved")
STATUS_COLUMNS = ("name", "state", "trials", "trials_since", "violations", "seconds", "rate", "best")

rows_format = format_option("jsonl", "csv", "latex")
choose_columns = click.option("--columns", metavar="LIST", help="The columns to show, such as n,k,moved; or all.")


@main.command("list")
@filter_options
@sort_option
@click.option("--limit", type=int, default=LIST_LIMIT, help="Show at most so many.")
@click.option("--all", "everything", is_flag=True, help="No limit.")
@choose_columns
@rows_format
@db_option
def list_command(db: str, form: str, columns: str | None, limit: int, everything: bool, **choice: Any) -> None:
    """List stored cases, best first. Similar cases count as one."""
    from kcsearch.store.queries import LIST_KEYS

    names = _columns(columns, form, LIST_KEYS, [*LIST_COLUMNS, *_asked_about(choice)])
    rows = kcsearch.list_cases(db, limit=None if everything else limit, **choice)
    write_rows(only_columns(rows, names), form)
    if form in FOR_READING and not rows:
        say("No stored case matches.")
    elif form in FOR_READING and len(rows) == limit and not everything:
        say(f"These are the first {limit}; --limit or --all shows more.")


@main.command()
@filter_options
@sort_option
@choose_columns
@rows_format
@db_option
def records(db: str, form: str, columns: str | None, **choice: Any) -> None:
    """List the best violation for each n, d and k, with its bound and the effort spent.

    No violation of that shape can move more points than `bound`. The shape has had `trials` in all, and `trials_since`
    after its record last improved. --verdict chooses other cases than violations.
    """
    from kcsearch.store.records import RECORD_KEYS, cell_effort

    verdict = ["verdict"] if choice["verdict"] or choice["immune"] else []
    names = _columns(columns, form, RECORD_KEYS, [*RECORD_COLUMNS, *verdict, *_asked_about(choice)])
    rows = kcsearch.records(db, **choice)
    write_rows(only_columns(rows, names), form)
    if form not in FOR_READING:
        return
    if not rows:
        say("No stored case matches." if verdict else "No stored violation matches; --verdict chooses other cases.")
    if not verdict:
        _say_what_is_open(rows, cell_effort(db, search=choice["search"], n=choice["n"], d=choice["d"], k=choice["k"]))


def _say_what_is_open(rows: list[dict[str, Any]], effort: "dict[Cell, Effort]") -> None:
    """A cell without a violation has no row, but it counts as much for when to stop."""
    listed = {(row["n"], row["d"], row["k"]) for row in rows}
    unlisted = [cell for cell in sorted(effort) if cell not in listed and most_moved(*cell) > 0]
    if unlisted:
        trials = sum(effort[cell].trials for cell in unlisted)
        n, d, k = unlisted[0]
        where = f"in {len(unlisted):,} cells, such as" if len(unlisted) > 1 else "at"
        say(f"No such violation {where} n={n} d={d} k={k}, after {trials:,} trials there.")
    elif rows and all(row["moved"] == row["bound"] for row in rows):
        say("Here, every cell has met its bound: no more trials can move more points.")


@main.command()
@click.option("--search", metavar="NAME", help="Only this search, in full.")
@choose_columns
@rows_format
@db_option
def status(search: str | None, columns: str | None, form: str, db: str) -> None:
    """Show each search's progress and best case, and when it last improved.

    `rate` is in trials a second, and `trials_since` counts those after the last new record of any of its shapes.
    """
    rows = kcsearch.status(db, search=search)
    if not rows:
        write_rows([], form)
        if form in FOR_READING:
            say("This database holds no search.")
        return
    if form == "table" and len(rows) == 1 and not columns:
        show_record(rows[0], form)
    else:
        write_rows(only_columns(rows, _columns(columns, form, list(rows[0]), STATUS_COLUMNS)), form)
    for row in rows:
        if row.get("cells") and row["cells"] == row["cells_at_bound"]:
            say(f"In {row['name']!r}, every cell has met its bound: no more trials can move more points.")


@main.command()
@click.argument("query")
@choose_columns
@rows_format
@db_option
def sql(query: str, columns: str | None, form: str, db: str) -> None:
    """Run a read-only SQL query.

    The views are cases, case_json, findings, searches and trials.
    """
    from kcsearch.store.sql import sql_rows

    rows: Any = sql_rows(query, db)
    first = next(rows, None)
    if first is not None:
        rows = only_columns(chain([first], rows), chosen_columns(columns or "all", first))
    write_rows(rows, form)


@main.command()
@click.argument("id")
@click.option("--plot", metavar="FILE", help="Draw the points before and after, as PNG, SVG or PDF.")
@click.option("--style", type=click.Choice(["headline", "plain"]), help="Of the picture; plain is for a paper.")
@csv_option
@click.option("--all", "everything", is_flag=True, help="Print every point.")
@format_option()
@db_option
def show(id: str, plot: str | None, style: Any, folder: str | None, everything: bool, form: str, db: str) -> None:
    """Print one case. The start of its id is enough."""
    check_outputs(plot, inputs=[db])
    case = kcsearch.get_case(id, db)
    if plot:
        kcsearch.plot_case(case, plot, style=style)
    if folder:
        kcsearch.write_csv(case, folder)
    show_case(case, form, everything)


def show_case(case: "Case", form: str, everything: bool = False, *, with_id: bool = True) -> None:
    """The result in a sentence, the points, of which those that move come first, and then the fields.

    The id hashes every coordinate, which takes long for millions of them, so a table can go without it.
    """
    if form == "json":
        show_record(case.to_json(), form)
        return
    click.echo(f"{_result(case)}\n")

    rows = case.moved_rows
    if everything or case.n <= SHOWN_POINTS:
        rows += sorted(set(range(case.n)) - set(rows))
    else:
        rows = rows[:SHOWN_POINTS] or list(range(SAMPLE_POINTS))
    axes = case.d if everything else min(case.d, SHOWN_AXES)
    show_rows(_points(case, rows, axes), form)
    if len(rows) < case.n or axes < case.d:
        dimensions = f", in {axes} of {case.d:,} dimensions" if axes < case.d else ""
        say(f"Shown: {len(rows):,} of {case.n:,} points{dimensions}. `show --all` and --format json have all.")
    click.echo()

    record: dict[str, Any] = {"id": case.id} if with_id else {}
    record |= {"verdict": case.verdict, "n": case.n, "d": case.d}
    record |= {field.name: getattr(case, field.name) for field in FIELDS + DERIVED if field.name not in NOT_LISTED}
    record["cost_before"] = _decimal(case.user_cost_before, COST_DIGITS)
    record["cost_after"] = _decimal(case.user_cost_after, COST_DIGITS)
    show_record({name: value for name, value in record.items() if value is not None}, form)


def _result(case: "Case") -> str:
    if case.verdict == "violation":
        changes = "changes" if case.moved == 1 else "change"
        return (
            f"Violation, proven: after a Γ-transform, {case.moved:,} of {case.n:,} points {changes} cluster "
            f"at k={case.k} ({_row_numbers(case.moved_rows)})."
        )
    if case.verdict == "consistent":
        immunity = " No Γ-transform at all can change it." if case.immune else ""
        return f"Consistent, proven: the best partition at k={case.k} is the same after this Γ-transform.{immunity}"
    reason = f": {case.note}" if case.note and case.note.isprintable() else ""
    return f"{case.verdict.capitalize()}{reason}."


def _row_numbers(rows: list[int]) -> str:
    listed = ", ".join(map(str, rows[:SHOWN_ROW_NUMBERS]))
    rest = f" and {len(rows) - SHOWN_ROW_NUMBERS:,} more" if len(rows) > SHOWN_ROW_NUMBERS else ""
    return f"{'row' if len(rows) == 1 else 'rows'} {listed}{rest}, counting from 0"


def _points(case: "Case", rows: list[int], axes: int) -> list[Row]:
    def in_user_units(side: "Integers", row: int) -> str:
        point = side[row, :axes].tolist()
        if case.scale is not None and case.scale != 1:
            point = [_decimal(value * case.scale, COORDINATE_DIGITS) for value in point]
        return f"[{', '.join(map(str, point))}{', ...' if axes < case.d else ''}]"

    labels_after = case.matched_labels_after
    table: list[Row] = []
    for row in rows:
        old = case.labels_before[row]
        new = labels_after[row]
        table.append(
            {
                "row": row,
                "cluster": str(old) if old == new else f"{old} -> {new}",
                "before": in_user_units(case.before, row),
                "after": in_user_units(case.after, row),
            }
        )
    return table


def _decimal(value: Fraction, digits: int) -> str:
    """To so many significant digits, also beyond the range of floats."""
    context = Context(prec=digits)
    rounded = context.normalize(context.divide(value.numerator, value.denominator))
    return f"{rounded:f}" if 0 <= rounded.adjusted() < digits else f"{rounded:g}"


def _asked_about(choice: dict[str, Any]) -> list[str]:
    """The columns that a command sorts or bounds by."""
    bounds = [name for name, value in choice.items() if name.startswith(("min_", "max_")) and value is not None]
    return [choice["sort"].replace("-", "_"), *(name.partition("_")[2] for name in bounds)]


def _columns(chosen: str | None, form: str, known: Sequence[str], main_columns: Sequence[str]) -> list[str]:
    if chosen is None and form in FOR_READING:
        return [name for name in main_columns if name in known]
    return chosen_columns(chosen or "all", known)
