"""The `clusterability` command."""

import math
from typing import Any

import click

import kcsearch
from kcsearch.cli.common import main, say, show_record
from kcsearch.cli.options import format_option
from kcsearch.cli.reading import reading_options

SHOWN = 20  # lists in a table; JSON has them all


@main.command()
@click.argument("file")
@click.option("--distances", is_flag=True, help="FILE is a distance matrix.")
@click.option("--labels", metavar="FILE", help="Measure this partition.")
@click.option("--alpha", type=float, help="The least share of the points in a cluster.")
@click.option("--gamma", type=float, help="How many times farther, on average, every other cluster must be.")
@click.option("--compare", metavar="FILE", help="Other labels: also give the distance between the two clusterings.")
@click.option(
    "--sample", metavar="FILE", help="The rows, from 0, that --labels covers: give their γ-Voronoi extension."
)
@click.option("--labellings", default=1000, help="How many labellings of samples to try, when sampling.")
@click.option("--seed", default=0, help="Of the samples.")
@reading_options
@format_option()
def clusterability(
    file: str,
    labels: str | None,
    compare: str | None,
    sample: str | None,
    form: str,
    reading: dict[str, Any],
    **options: Any,
) -> None:
    """Measure α and γ of a partition (--labels), or find all (α,γ)-clusterings (--alpha and --gamma).

    For γ > 3 it also gives the nested family of (α,γ)-clusters, the minimal ones and a partition into them.
    """
    from kcsearch.points import read_labels

    if (compare or sample) and not labels:
        raise click.UsageError("--compare and --sample need --labels")
    points = kcsearch.read_points(file, square=options["distances"], **reading)
    given: Any
    if labels and sample:
        gamma = 1.0 if options["gamma"] is None else options["gamma"]
        given = kcsearch.voronoi_extension(points, sample, labels, gamma, distances=options["distances"], progress=say)
        result: dict[str, Any] = {"labels": given.tolist(), "unassigned": int((given < 0).sum())}
    else:
        given = read_labels(labels) if labels else None
        result = kcsearch.clusterability(points, given, progress=say, **options)
    if compare:
        result["distance"] = kcsearch.clustering_distance(given, compare)
    if form == "json" and result.get("gamma") == math.inf:
        result["gamma"] = None  # JSON has no infinity
    show_record(result if form == "json" else _readable(result), form)
    if result.get("exhaustive") is False:
        sampled = result["method"] == "sampling"
        cause = f"{options['labellings']:,} labellings of samples were tried" if sampled else "a limit was reached"
        say(f"There may be other clusterings: {cause}.")


def _readable(result: dict[str, Any]) -> dict[str, Any]:
    """Lists of labels or rows become a count, and a line for each of the first few."""
    lines: dict[str, Any] = {}
    for name, value in result.items():
        if name in ("clusterings", "clusters", "minimal"):
            lines[name] = len(value) if len(value) <= SHOWN else f"{len(value)} (--format json has them all)"
            lines |= {f"  {name}[{place}]": " ".join(map(str, item)) for place, item in enumerate(value[:SHOWN])}
        elif isinstance(value, list):
            lines[name] = " ".join(map(str, value))
        else:
            lines[name] = "none" if value is None else value
    return lines
