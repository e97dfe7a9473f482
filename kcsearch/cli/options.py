"""The options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

from kcsearch.fields import MEASURES

SECONDS = click.FloatRange(min=0)

db_option = click.option("--db", envvar="KCSEARCH_DB", default="kcsearch.db", help="A SQLite file or a PostgreSQL URL.")


def format_option(*more: str) -> Callable[..., Any]:
    """`--format`, as the parameter `form`: a table, JSON, or one of `more`."""
    return click.option("--format", "form", type=click.Choice(["table", "json", *more]), default="table")


_HIGHEST = ", ".join(name for name, measure in MEASURES.items() if measure.first == "highest")
_LOWEST = ", ".join(name for name, measure in MEASURES.items() if measure.first == "lowest")
sort_option = click.option(
    "--sort",
    default="best",
    metavar="FIELD",
    help=f"Highest first: best, {_HIGHEST}, share, newest. Lowest first: {_LOWEST}, n, d, k, id.",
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
        click.option(f"--{end}-{name.replace('_', '-')}", type=int if name == "moved" else float)
        for name in (*MEASURES, "share")
        for end in ("min", "max")
    ),
    click.option("--immune/--not-immune", default=None, help="Proven to withstand every Γ-transform."),
    click.option("--breaks-refinement/--keeps-refinement", default=None, help="Breaks refinement consistency too."),
]


def filter_options[F: Callable[..., Any]](command: F) -> F:
    """The filters of `list`. Take them as `**filters`, and pass them on to `kcsearch.cases`."""
    for option in reversed(_FILTERS):
        command = option(command)
    return command
