"""The report's charts. They are as narrow as a phone, so that their text is never scaled down."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from kcsearch.reporting.scene import COLOURS, MUTED

INCHES = 3.6  # at 96 pixels to the inch, the width of a panel


def progress_chart(rises: list[dict[str, Any]]) -> Figure:
    """The highest score of one search over time, from its rows of `progress`."""
    figure, ax = _chart(2.3, "seconds of searching", "highest score")
    seconds = [row["seconds"] for row in rises]
    scores = [row["score"] for row in rises]
    ax.step(seconds, scores, where="post", color=COLOURS[0], marker="o", markersize=3.5)
    ax.set_xlim(left=0)
    return figure


def strength_chart(shares: list[float], strengths: list[float], counts: list[int]) -> Figure:
    """The share of points moved against strength. Each mark stands for `count` violations."""
    figure, ax = _chart(2.8, "strength", "share moved")
    norm = LogNorm(1, max(*counts, 10))
    size = np.clip(4000 / len(counts), 3, 14)
    marks = ax.scatter(strengths, shares, size, counts, cmap="viridis", norm=norm, linewidths=0, rasterized=True)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.update_datalim([(0, 0)])
    bar = figure.colorbar(marks, format="{x:,.0f}", pad=0.02)
    bar.set_label("violations", color=MUTED, fontsize=9)
    bar.ax.tick_params(which="both", colors=MUTED, labelsize=9)
    return figure


def _chart(height: float, x: str, y: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(INCHES, height), dpi=300, layout="constrained")
    ax = figure.add_subplot(axisbelow=True)
    ax.set_xlabel(x, color=MUTED, fontsize=9)
    ax.set_ylabel(y, color=MUTED, fontsize=9)
    ax.tick_params(colors=MUTED, length=0, labelsize=9)
    ax.spines[:].set_visible(False)
    ax.grid(color="#eaecf0")
    return figure, ax
