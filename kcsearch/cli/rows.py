"""Writing rows in each format: a table, JSON, JSON Lines, CSV or LaTeX."""

import csv
import math
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import click

from kcsearch.cli.common import cell_text, show_rows, to_json_text
from kcsearch.errors import InputError
from kcsearch.spreadsheets import as_text_cell

Row = Mapping[str, Any]

FOR_READING = ("table", "latex")  # these show the main columns by default, and the other formats all
LATEX_DIGITS = 4
# Of the characters that pdfLaTeX refuses in text, those that a mathematician may put in a name.
LATEX_SYMBOLS = {
    **{"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "ε": "varepsilon", "θ": "theta", "λ": "lambda"},
    **{"μ": "mu", "π": "pi", "ρ": "rho", "σ": "sigma", "Γ": "Gamma", "Δ": "Delta", "≤": "leq", "≥": "geq"},
}
LATEX_TEXT = str.maketrans(
    {
        **{character: rf"\{character}" for character in "#$%&_{}"},
        **{character: f"{{{character}}}" for character in "[]*"},  # after \\, these would be read as its arguments
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        **{symbol: rf"$\{name}$" for symbol, name in LATEX_SYMBOLS.items()},
    }
)


def chosen_columns(text: str, known: Collection[str]) -> list[str]:
    """The columns that `--columns` names, in its order."""
    if text == "all":
        return list(known)
    names = []
    for given in text.split(","):
        name = given.strip()
        if name not in known:
            name = name.replace("-", "_")
        if name not in known:
            raise InputError(f"there is no column {given.strip()!r}; choose from {', '.join(known)}, or all")
        names.append(name)
    return names


def only_columns(rows: Iterable[Row], names: Sequence[str]) -> Iterator[Row]:
    """The rows with just these columns."""
    return ({name: row[name] for name in names} for row in rows)


def write_rows(rows: Iterable[Row], form: str) -> None:
    """Write rows that have the same columns to standard output. JSON Lines and CSV are streamed."""
    if form == "jsonl":
        sys.stdout.writelines(f"{to_json_text(row)}\n" for row in rows)
    elif form == "csv":
        _write_csv(rows)
    elif form == "latex":
        _write_latex(list(rows))
    else:
        show_rows(rows, form)


def _write_csv(rows: Iterable[Row]) -> None:
    writer = csv.writer(sys.stdout)
    for number, row in enumerate(rows):
        if number == 0:
            writer.writerow(map(as_text_cell, row.keys()))
        writer.writerow(map(as_text_cell, row.values()))


def _write_latex(rows: list[Row]) -> None:
    """A `tabular` that needs no package, with numbers set to the right."""
    if not rows:
        return
    names = list(rows[0])
    alignment = "".join("r" if any(_is_number(row[name]) for row in rows) else "l" for name in names)
    body = [_latex_line(row.values()) for row in rows]
    rule = r"\hline"
    lines = [rf"\begin{{tabular}}{{{alignment}}}", rule, _latex_line(names), rule, *body, rule, r"\end{tabular}"]
    click.echo("\n".join(lines))


def _latex_line(values: Iterable[Any]) -> str:
    return " & ".join(map(_latex_cell, values)) + r" \\"


def _latex_cell(value: Any) -> str:
    if not _is_number(value):
        return cell_text(value).translate(LATEX_TEXT)
    if isinstance(value, int):
        return f"${value}$" if value < 0 else str(value)
    if math.isnan(value):
        return ""
    text = f"{value:.{LATEX_DIGITS}g}".replace("inf", r"\infty")
    mantissa, _, exponent = text.partition("e")
    if exponent:
        return rf"${mantissa} \times 10^{{{int(exponent)}}}$"
    return text if 0 <= value < math.inf else f"${text}$"


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
