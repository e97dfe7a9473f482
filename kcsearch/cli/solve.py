"""The command that proves the optimum of a user's points."""

import json
import sys
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import click

import kcsearch
from kcsearch.cli.common import UNDECIDED, main, say, show_record
from kcsearch.cli.options import format_option
from kcsearch.cli.reading import reading_options
from kcsearch.outputs import check_outputs, replacing

if TYPE_CHECKING:
    from kcsearch.points import Points
    from kcsearch.proof.solver.portfolio import Optimum
    from kcsearch.proof.solver.turns import Progress

MAX_LABELS_SHOWN = 1000  # in the table; JSON holds them all
COSTS = ("cost", "lower_bound", "runner_up")
CERTIFYING_FACTOR = 10  # a certificate gets this many times --timeout, since it is checked in plain Python
CERTIFYING_SECONDS = 600  # and at least this long
BOUNDING_SECONDS = 20  # or this long, if it is of a mere bound


@main.command()
@click.argument("file")
@click.option("-k", type=int, required=True, help="The number of clusters.")
@click.option("--timeout", type=float, default=60, help="Seconds to spend on the proof; inf for no limit.")
@click.option("--workers", type=int, help="Share the proof among so many Ray workers. The default is this process.")
@click.option("--address", help="Share the proof among the workers of this Ray cluster.")
@click.option("--checkpoint", metavar="FOLDER", help="Save a long proof here, and go on from what is saved.")
@click.option("--certificate", metavar="FILE", help="Write the result and its certificate, as a line of JSON.")
@click.option("--checker", metavar="FILE", help="Write the stand-alone script that checks certificates.")
@reading_options
@format_option()
def solve(
    file: str,
    k: int,
    timeout: float,
    certificate: str | None,
    checker: str | None,
    reading: dict[str, Any],
    form: str,
    **resources: Any,
) -> None:
    """Prove the optimal k-means partition of the points in FILE (- for standard input).

    Out of time, it prints the best partition found and a lower bound, and exits with 3.
    """
    check_outputs(certificate, checker, inputs=[file, resources["checkpoint"]])
    points = kcsearch.read_points(file, **reading)
    found = kcsearch.solve(points, k, timeout=timeout, progress=_show_progress, **resources)
    _show(found, form)
    decided = found.proven
    if not decided:
        more = "The same command goes on from here" if resources["checkpoint"] else "A longer --timeout may settle it"
        say(f"kcsearch: not proven; the optimum lies between lower_bound and cost. {more}.")
    if checker is not None:
        from kcsearch.checking.handout import write_checker

        write_checker(checker)
    if certificate is not None:
        decided = _write_certificate(certificate, points, found, timeout) and decided
    if not decided:
        sys.exit(UNDECIDED)


def _show(found: "Optimum", form: str) -> None:
    record = found._asdict()
    for name in COSTS:
        if record[name] is not None:
            record[name] = str(record[name]) if form == "json" else _decimal(record[name])
    labels = record.pop("labels")  # they go last
    if form == "json":
        record["labels"] = labels.tolist()
    else:
        rest = " … (--format json has them all)" if len(labels) > MAX_LABELS_SHOWN else ""
        record["labels"] = " ".join(map(str, labels[:MAX_LABELS_SHOWN])) + rest
    show_record(record, form)


def _write_certificate(path: str, points: "Points", found: "Optimum", timeout: float) -> bool:
    """Returns whether the certificate covers the optimum, and not just a bound on it."""
    unit = points.scale**2
    seconds = max(CERTIFYING_FACTOR * timeout, CERTIFYING_SECONDS if found.proven else BOUNDING_SECONDS)
    line = kcsearch.certify_optimum(points, found, timeout=seconds, progress=say)
    with replacing(path) as temporary:
        temporary.write_text(json.dumps(line) + "\n", encoding="utf-8")
    if line["unique"] is None:
        bound = _decimal(Fraction(line["lower_bound"]) * unit)
        say(f"kcsearch: the certificate shows only that no partition costs less than {bound}.")
    return line["unique"] is not None


def _show_progress(state: "Progress") -> None:
    gap = float(1 - state.lower_bound / state.cost) if state.cost else 0
    bounds = f"best {_decimal(state.cost)}  lower bound {_decimal(state.lower_bound)}"
    say(f"{state.seconds:4.0f} s  {bounds}  gap {gap:.3%}")


def _decimal(value: Fraction) -> str:
    from kcsearch.rounding import shown  # NumPy is slow to import, and --help does not need it

    return shown(value, 10)
