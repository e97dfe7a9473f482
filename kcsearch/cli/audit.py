"""`kcsearch audit`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import kcsearch
from kcsearch.cli.common import CHECK_FAILED, main, show_record
from kcsearch.cli.options import format_option

if TYPE_CHECKING:
    from kcsearch.auditor.findings import Audit


@main.command()
@click.argument("target")
@click.option("--budget", type=float, default=0, help="Seconds to hunt for more failing inputs, after the usual work.")
@click.option("--seed", type=int, default=0, help="Of the inputs.")
@click.option("--call-timeout", type=float, default=10, help="Seconds after which one call counts as a hang.")
@click.option("--baseline", metavar="FILE", help="Fail only on what is worse than in this saved audit.")
@click.option("--save-baseline", type=click.Path(dir_okay=False, path_type=Path), help="Save the audit, and exit 0.")
@click.option("--strict", is_flag=True, help="Count what is usually tolerated as broken.")
@click.option("--fail-fast", "-x", is_flag=True, help="Stop at the first broken check.")
@format_option()
def audit(target: str, save_baseline: Path | None, form: str, **options: Any) -> None:
    """Test a k-means implementation.

    TARGET is sklearn, scipy, faiss, kcsearch, module:name (an estimator class, or a function
    f(X, k, *, seed, init=None) -> (centers, labels, cost)), or exec:COMMAND (a program that answers lines of JSON).
    """
    report = kcsearch.audit(target, **options)
    if form == "json":
        show_record(report.to_json(), form)
    else:
        _show(report)
    if save_baseline:
        save_baseline.write_text(json.dumps(report.to_json(), indent=1) + "\n")
    elif not report.passed:
        sys.exit(CHECK_FAILED)


def _show(report: "Audit") -> None:
    for finding in report.broken:
        click.echo(f"BROKEN {finding.check}: {finding.fault.message}\n\n{finding.test}")
    for title, findings in (("documented", report.documented), ("tolerated", report.tolerated)):
        for finding in findings:
            click.echo(f"{title} {finding.check}: {finding.fault.message} ({finding.reason})")
    for name, rate in report.optimum.items():
        low, high = rate.interval
        click.echo(f"optimum, {name}: found in {rate.hits} of {rate.runs} runs (95% interval {low:.0%} to {high:.0%})")
    for note in report.notes:
        click.echo(f"note: {note}")
    summary = f"{report.target}: {len(report.broken)} broken in {report.calls:,} calls"
    if report.regressions is not None:
        summary += f"; worse than the baseline: {', '.join(report.regressions) or 'nothing'}"
    click.echo(summary)
