"""The command that proves the optimum of a user's points."""

import sys
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import click

import kcsearch
from kcsearch.cli.common import UNDECIDED, main, say, show_record
from kcsearch.cli.options import format_option
from kcsearch.cli.reading import reading_options

if TYPE_CHECKING:
    from kcsearch.proof.solver.portfolio import Progress

MAX_LABELS_SHOWN = 1000  # in the table; JSON holds them all
COSTS = ("cost", "lower_bound", "runner_up")


@main.command()
@click.argument("file")
@click.option("-k", type=int, required=True, help="The number of clusters.")
@click.option("--timeout", type=float, default=60, help="Seconds to spend on the proof; inf for no limit.")
@reading_options
@format_option()
def solve(file: str, k: int, timeout: float, reading: dict[str, Any], form: str) -> None:
    """Prove the optimal k-means partition of the points in FILE (- for standard input).

    Out of time, it prints the best partition found and a lower bound, and exits with 3.
    """
    found = kcsearch.solve(kcsearch.read_points(file, **reading), k, timeout=timeout, progress=_show_progress)
    record = found._asdict()
    labels = record.pop("labels").tolist()
    record |= {name: (str if form == "json" else _decimal)(record[name]) for name in COSTS if record[name] is not None}
    if form == "table":
        rest = " … (--format json has them all)" if len(labels) > MAX_LABELS_SHOWN else ""
        labels = " ".join(map(str, labels[:MAX_LABELS_SHOWN])) + rest
    show_record(record | {"labels": labels}, form)
    if not found.proven:
        say("kcsearch: not proven; the optimum lies between lower_bound and cost. A longer --timeout may settle it.")
        sys.exit(UNDECIDED)


def _show_progress(state: "Progress") -> None:
    gap = float(1 - state.lower_bound / state.cost) if state.cost else 0
    say(
        f"{state.seconds:4.0f} s  best {_decimal(state.cost)}  lower bound {_decimal(state.lower_bound)}  gap {gap:.3%}"
    )


def _decimal(value: Fraction) -> str:
    from kcsearch.rounding import shown

    return shown(value, 10)
