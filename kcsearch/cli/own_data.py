"""What `search --data` says at its end, and the option that gives the user's points back."""

from typing import TYPE_CHECKING

import click

from kcsearch.cli.common import say, show_rows

if TYPE_CHECKING:
    from kcsearch.case import Case
    from kcsearch.engine.summary import Summary

SHOWN_ROWS = 20  # of each kind in the table; JSON has them all

csv_option = click.option(
    "--csv", "folder", metavar="FOLDER", help="Write before.csv, after.csv and moved.csv there, in your own units."
)


def show_border(summary: "Summary") -> None:
    """A table of the movable rows with their cases, and of how near the others came."""
    border = summary.border or []
    movable = [{"row": row["row"], "moves in case": row["case"], "reach": ""} for row in border if row["case"]]
    near = [
        {"row": row["row"], "moves in case": "", "reach": f"{row['reach']:.2%}"} for row in border if not row["case"]
    ]
    if not border:
        return
    click.echo()
    show_rows(movable[:SHOWN_ROWS] + near[:SHOWN_ROWS], "table")
    if near:
        say(
            "Rows count from 0. The reach is what a row's move would save over what it would cost; above 100% it moves."
        )
    if max(len(movable), len(near)) > SHOWN_ROWS:
        say(f"Shown: up to {SHOWN_ROWS} of {len(movable):,} movable and {len(near):,} other rows; JSON has all.")


def settled_ending(summary: "Summary", best: "Case | None") -> str | None:
    """Why no trial could succeed on the user's points, if that is so."""
    if summary.optimum_gap is not None:
        return (
            f"The optimum of these points is not proven: the lower bound is {summary.optimum_gap:.3%} below the best "
            "cost found. No verdict is possible without it, so no trial was run. A larger --timeout gives the proof "
            "more time, and `kcsearch solve` shows whether the gap closes."
        )
    if summary.answer == "immune":
        return "Immune: it is proven that no Γ-transform changes the optimum of these points."
    if summary.answer == "undecided" and best and best.gap_before == 0:
        return "These points have two best partitions, so there is no one Γ for a transform to keep."
    return None
