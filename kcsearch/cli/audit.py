"""`kcsearch audit`."""

import json
import shlex
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import kcsearch
from kcsearch.cli.common import CHECK_FAILED, main, say, show_record
from kcsearch.cli.options import format_option
from kcsearch.errors import InputError, RunError
from kcsearch.outputs import check_outputs, replacing

if TYPE_CHECKING:
    from kcsearch.auditor.findings import Audit

PROGRESS_SECONDS = 10
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)

nature_option = click.option(
    "--nature",
    multiple=True,
    metavar="WORDS",
    help="What the target says of itself: approximate, hierarchical, float32, no-seed, one-dimension, exact, "
    "k-means++, keeps-empty or absolute-tolerance; repeatable, or with commas.",
)


@main.command()
@click.argument("target")
@nature_option
@click.option("--waive", nargs=2, multiple=True, metavar="ID REASON", help="Do not count this finding; repeatable.")
@click.option("--budget", type=float, default=0, help="Seconds to hunt for more failing inputs, after the usual work.")
@click.option("--seed", type=int, default=0, help="Of the inputs.")
@click.option("--call-timeout", type=float, default=10, help="Seconds after which one call counts as a hang.")
@click.option("--baseline", metavar="FILE", help="Fail only on what is worse than in this saved audit.")
@click.option("--save-baseline", type=OUTPUT_FILE, help="Save the audit, and exit 0.")
@click.option("--junit", type=OUTPUT_FILE, help="Also write the audit as JUnit XML.")
@click.option("--strict", is_flag=True, help="Count what is usually tolerated as broken.")
@click.option("--fail-fast", "-x", is_flag=True, help="Stop at the first broken check.")
@format_option("junit")
def audit(
    target: str, waive: list[tuple[str, str]], save_baseline: Path | None, junit: Path | None, form: str, **options: Any
) -> None:
    """Test a k-means implementation.

    TARGET is sklearn, scipy, faiss, kcsearch, module:name (an estimator class, or a function
    f(X, k, *, seed, init=None) -> (centers, labels, cost)), or exec:COMMAND (a program that answers lines of JSON).
    """
    check_outputs(save_baseline, junit, inputs=[options["baseline"], *_source_files(target)])
    try:
        report = kcsearch.audit(target, waive=dict(waive), progress=_progress_printer(), **options)
        _write(report, form, save_baseline, junit)
    except InputError, RunError, OSError, MemoryError:
        raise
    except Exception as error:  # Python would exit with 1, which CI takes for a finding
        raise RunError(f"the audit itself failed, which says nothing of the target: {error!r}") from error
    if not (save_baseline or report.passed):
        sys.exit(CHECK_FAILED)


def _source_files(target: str) -> list[str]:
    """The files that may hold the target's code."""
    kind, _, rest = target.partition(":")
    if kind == "exec":
        with suppress(ValueError):  # an open quote, which loading the target reports
            return shlex.split(rest)
    return [kind.replace(".", "/") + ".py"]


def _progress_printer() -> Callable[[int, int], None]:
    last = time.monotonic()

    def show(done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > PROGRESS_SECONDS:
            last = time.monotonic()
            say(f"  {done:,} of {total:,} inputs")

    return show


def _write(report: "Audit", form: str, baseline_path: Path | None, junit_path: Path | None) -> None:
    from kcsearch.auditor.junit import junit_xml

    if baseline_path:
        with replacing(baseline_path) as temporary:
            temporary.write_text(json.dumps(report.to_json(), indent=1) + "\n")
    if junit_path:
        with replacing(junit_path) as temporary:
            temporary.write_text(junit_xml(report))
    if form == "json":
        show_record(report.to_json(), form)
    elif form == "junit":
        click.echo(junit_xml(report), nl=False)
    else:
        _show(report)


def _show(report: "Audit") -> None:
    for finding in report.broken:
        waiver = "" if finding.id == finding.check else f" [{finding.id}]"
        click.echo(f"BROKEN {finding.check}: {finding.fault.message}{waiver}\n\n{finding.test}")
    for verdict in ("waived", "documented", "tolerated"):
        for finding in getattr(report, verdict):
            click.echo(f"{verdict} {finding.check}: {finding.fault.message} ({finding.reason})")
    for name, rate in report.optimum.items():
        low, high = rate.interval
        click.echo(f"optimum, {name}: found in {rate.hits} of {rate.runs} runs (95% interval {low:.0%} to {high:.0%})")
    for note in report.notes:
        click.echo(f"note: {note}")
    summary = f"{report.target}: {len(report.broken)} broken in {report.calls:,} calls"
    if report.regressions is not None:
        summary += f"; worse than the baseline: {', '.join(report.regressions) or 'nothing'}"
    click.echo(summary)
