"""`search`, and the export of its trials."""

import shlex
import sys
from typing import TYPE_CHECKING, Any

import click

import kcsearch
from kcsearch.cli.common import UNDECIDED, main, say, show_record
from kcsearch.cli.options import db_option, format_option
from kcsearch.cli.progress import StatusLine
from kcsearch.cli.reading import reading_options

if TYPE_CHECKING:
    from kcsearch.engine.search import Summary


@main.command(context_settings={"show_default": False})
@click.option("-n", metavar="N|LOW:HIGH", help="The number of points.")
@click.option("-d", metavar="D|LOW:HIGH", help="The number of dimensions.")
@click.option("-k", metavar="K|LOW:HIGH", help="The number of clusters.")
@click.option("--objective", metavar="NAME", help="To maximize: moved (the default), strength, hardness, gamma, gap.")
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
@format_option()
@db_option
def search(db: str, form: str, fixed: tuple[str, ...], reading: dict[str, Any], **settings: Any) -> None:
    """Find, prove and store counterexamples. The same command resumes."""
    from kcsearch.engine.search import Interrupted

    settings["fixed"] = dict(pair.partition("=")[::2] for pair in fixed) or None
    try:
        with StatusLine() as line:
            summary = kcsearch.search(db=db, watcher=line, **settings, **reading)
    except Interrupted as stop:
        _conclude(stop.summary, db, form)
        raise
    _conclude(summary, db, form)
    if summary.answer == "undecided":
        sys.exit(UNDECIDED)


@main.command()
@click.argument("search")
@click.option("-o", "--output", default="study.db", metavar="FILE", help="A new SQLite file.")
@db_option
def study(search: str, output: str, db: str) -> None:
    """Write a search's trials as an Optuna study."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    count = kcsearch.export_study(search, output, db)
    say(f"Wrote {count:,} trials. Open them with: optuna-dashboard {shlex.quote(f'sqlite:///{output}')}")


def _conclude(summary: "Summary", db: str, form: str) -> None:
    from kcsearch.store.location import locate, shown

    show_record({name: value for name, value in vars(summary).items() if value is not None or form == "json"}, form)
    tried = f"{summary.trials:,} trials ({summary.candidates:,} candidates)"
    case = kcsearch.get_case(summary.best, db) if summary.best else None
    if summary.answer == "undecided" and case and case.gap_before == 0:
        say("\nThese points have two best partitions, so there is no one Γ for a transform to keep.")
    elif summary.answer == "immune":
        say("\nImmune: it is proven that no Γ-transform changes the optimum of these points.")
    elif not summary.violations:
        say(f"\nNo proven violation in {tried}. That is no proof that there is none; a larger budget resumes.")
    if case:
        say(
            f"\nBest case: {case.id}, {case.verdict} at n={case.n} d={case.d} k={case.k}, "
            f"{case.moved} moved, strength {case.strength:.4g}"
        )
        steps = [["show", case.id, "--plot", "case.png"], ["shrink", case.id], ["list", f"--search={summary.name}"]]
        steps += [["prove"]] if summary.unproven else []
        given = click.get_current_context().get_parameter_source("db") == click.core.ParameterSource.COMMANDLINE
        where = [f"--db={shown(locate(db))}"] if given else []
        say("Next:" + "".join(f"\n  {shlex.join(['kcsearch', *step, *where])}" for step in steps))
