"""What the papers' experiments share: options, a search, Markdown tables and small figures."""

import json
from pathlib import Path

import click
from matplotlib.figure import Figure

import kcsearch
from kcsearch.outputs import replacing


def experiment(function):
    """Makes a command of `function(quick, out, ...)`, with its module's docstring as help."""

    def made(context, parameter, folder):
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    folder = click.Path(file_okay=False, path_type=Path)
    function = click.option("--out", default="results", type=folder, callback=made, help="For files.")(function)
    function = click.option("--quick", is_flag=True, help="A size that takes seconds.")(function)
    return click.command(help=function.__globals__["__doc__"], context_settings={"show_default": True})(function)


def violations(out, name, trials, **spec):
    """Run or resume a search of planted sites that move freely. Returns how much it tried, and its violations."""
    db = out / "papers.db"
    summary = kcsearch.search(db=db, name=name, trials=trials, workers=0, geometry="sites", transform="free", **spec)
    tried = {"trials": summary.trials, "candidates": f"{summary.candidates:,}", "violations": summary.violations}
    return tried, list(kcsearch.cases(db, search=name, verdict="violation"))


def draw_case(case, path):
    kcsearch.plot_case(case).savefig(path, dpi=80)


def print_table(rows, turned=False):
    """Dicts with the same keys, one to a row, or with `turned` one to a column."""
    lines = [list(rows[0])]
    lines += [[cell(value) for value in row.values()] for row in rows]
    head, *body = zip(*lines, strict=True) if turned else lines
    rule = ["---"] * len(head)
    for line in (head, rule, *body):
        print(f"| {' | '.join(line)} |")
    print(flush=True)


def cell(value):
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def axes(**labels):
    return Figure(figsize=(6.4, 3.8), dpi=100, layout="constrained").add_subplot(**labels)


def save_cases(cases, path):
    """In the form that `kcsearch verify` and `kcsearch import` read."""
    with replacing(path) as temporary:
        temporary.write_text("".join(json.dumps(case.to_json()) + "\n" for case in cases))
