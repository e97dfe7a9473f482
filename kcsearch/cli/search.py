"""`search`, and the export of its trials."""

import shlex
import sys
from typing import TYPE_CHECKING, Any

import click

import kcsearch
from kcsearch.cli.common import UNDECIDED, main, say, show_record, suggest
from kcsearch.cli.options import db_option, format_option
from kcsearch.cli.own_data import csv_option, settled_ending, show_border
from kcsearch.cli.progress import StatusLine
from kcsearch.cli.reading import reading_options

if TYPE_CHECKING:
    from kcsearch.engine.summary import Summary


@main.command(context_settings={"show_default": False})
@click.option("-n", metavar="N|LOW:HIGH", help="The number of points.")
@click.option("-d", metavar="D|LOW:HIGH", help="The number of dimensions.")
@click.option("-k", metavar="K|LOW:HIGH", help="The number of clusters.")
@click.option(
    "--objective", metavar="NAME", help="To maximize: moved (the default), strength, hardness, gamma, gap or spacing."
)
@click.option(
    "--where",
    multiple=True,
    metavar="'NAME>=VALUE'",
    help="A hypothesis, with >= or <=, on alpha, gamma, spacing, strength, share or moved; repeatable.",
)
@click.option("--extra-dimensions", type=int, metavar="E", help="Let the points use E more dimensions after.")
@click.option(
    "--from",
    "start",
    multiple=True,
    metavar="SOURCE",
    help="Go on from a stored case's id, a database or a JSON Lines file; repeatable.",
)
@click.option("--geometry", multiple=True, metavar="NAME", help="Use only this geometry; repeatable.")
@click.option("--transform", multiple=True, metavar="NAME", help="Use only this transform; repeatable.")
@click.option("--data", metavar="FILE", help="Keep `before` fixed at these points, and search transforms only.")
@reading_options
@click.option("--sampler", metavar="NAME", help="What proposes the trials: tpe (the default) or random.")
@click.option("--fixed", multiple=True, metavar="NAME=VALUE", help="Hold one of the sampler's parameters; repeatable.")
@click.option("--seed", type=int, help="The same seed and trials give the same cases.")
@click.option("--trials", type=int, help="Stop when the search has so many in all.")
@click.option("--timeout", type=float, metavar="SECONDS", help="Stop after so much searching; 20 without --trials.")
@click.option("--name", help="The search to start or resume. The default follows from the other flags.")
@click.option("--workers", type=int, help="The default is one for each core; 0 runs in this process, without Ray.")
@click.option("--address", help="Run on this Ray cluster.")
@click.option("--spec", "spec_file", metavar="FILE.toml", help="Read these settings from a file; flags override it.")
@csv_option
@format_option()
@db_option
def search(
    db: str, form: str, folder: str | None, fixed: tuple[str, ...], reading: dict[str, Any], **settings: Any
) -> None:
    """Find, prove and store counterexamples. The same command resumes."""
    from kcsearch.engine.summary import Interrupted
    from kcsearch.store.case_files import prepare_folder

    inputs = [settings["data"], settings["spec_file"], db]
    if folder:
        prepare_folder(folder, inputs)
    settings["fixed"] = dict(pair.partition("=")[::2] for pair in fixed) or None
    try:
        with StatusLine() as line:
            summary = kcsearch.search(db=db, watcher=line, **settings, **reading)
    except Interrupted as stop:
        _conclude(stop.summary, db, form)
        raise
    _conclude(summary, db, form)
    if folder and summary.best:
        say(f"Wrote the best case to {', '.join(map(str, kcsearch.write_csv(summary.best, folder, db)))}.")
    if summary.answer == "undecided":
        sys.exit(UNDECIDED)


@main.command()
@click.argument("search")
@click.option("-o", "--output", default="study.db", metavar="FILE", help="A new SQLite file.")
@db_option
def study(search: str, output: str, db: str) -> None:
    """Write a search's trials as an Optuna study."""
    with StatusLine() as line:
        count = kcsearch.export_study(search, output, db, progress=line.count)
    say(f"Wrote {count:,} trials. Open them with: optuna-dashboard {shlex.quote(f'sqlite:///{output}')}")


def _conclude(summary: "Summary", db: str, form: str) -> None:
    if form == "json":
        show_record(vars(summary), form)
    else:
        record = vars(summary) | {"movable": None if summary.movable is None else len(summary.movable), "border": None}
        show_record({name: value for name, value in record.items() if value is not None}, form)
        show_border(summary)
    case = kcsearch.get_case(summary.best, db) if summary.best else None
    if ending := _ending(summary, case):
        say(f"\n{ending}")
    if case is None:
        return
    shape = f"n={case.n} d={case.d} k={case.k}"
    say(f"\nBest case: {case.id}, {case.verdict} at {shape}, {case.moved} moved, strength {case.strength:.4g}")
    steps = [["show", case.id, "--plot", "case.png"], ["shrink", case.id], ["list", f"--search={summary.name}"]]
    if summary.movable:
        steps.insert(1, ["show", case.id, "--csv", "case"])
    if summary.unproven:
        steps.append(["prove"])
    suggest(db, *steps)


def _ending(summary: "Summary", best: "kcsearch.Case | None") -> str:
    """What the search has shown, in a sentence or three."""
    if settled := settled_ending(summary, best):
        return settled
    sentences = []
    if summary.conjecture == "refuted":
        sentences.append(f"The conjecture is refuted by this case: {summary.best}, which meets the hypothesis exactly.")
    if not summary.violations:
        wanted = "proven violation meets the hypothesis" if summary.conjecture else "proven violation"
        sentences.append(f"No {wanted} in {summary.trials:,} trials ({summary.candidates:,} candidates).")
        if summary.nearest:
            sentences.append(f"The nearest violation {summary.nearest}.")
        if not summary.at_bound:
            sentences.append("That is no proof that there is none; a larger budget resumes.")
    if summary.at_bound:
        sentences.append("Every cell has met its bound: it is proven that no violation there moves more points.")
    return " ".join(sentences)
