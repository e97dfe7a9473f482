"""The report's charts."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from kcsearch.reporting.plot import COLOURS, MUTED


def progress_chart(rises: list[dict[str, Any]]) -> Figure:
    """The best score of one search over time, from its rows of `progress`."""
    figure, ax = _chart((4.2, 2.5), "seconds of searching", "best score")
    seconds, scores = [row["seconds"] for row in rises], [row["score"] for row in rises]
    ax.step(seconds, scores, where="post", color=COLOURS[0], marker="o", markersize=3.5)
    ax.set_xlim(left=0)
    return figure


def strength_chart(shares: list[float], strengths: list[float], counts: list[int]) -> Figure:
    """The share of points moved against strength. Each mark stands for `count` violations."""
    figure, ax = _chart((10, 4.2), "strength: how far the case is from a tie", "points moved")
    norm = LogNorm(1, max(*counts, 10))
    size = np.clip(20_000 / len(counts), 9, 30)
    marks = ax.scatter(strengths, shares, size, counts, cmap="viridis", norm=norm, linewidths=0, rasterized=True)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.update_datalim([(0, 0)])
    bar = figure.colorbar(marks, format="{x:,.0f}", pad=0.02)
    bar.set_label("violations", color=MUTED)
    bar.ax.tick_params(which="both", colors=MUTED)
    return figure


def _chart(size: tuple[float, float], x: str, y: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=size, dpi=160, layout="constrained")
    ax = figure.add_subplot(axisbelow=True)
    ax.set_xlabel(x, color=MUTED)
    ax.set_ylabel(y, color=MUTED)
    ax.tick_params(colors=MUTED, length=0)
    ax.spines[:].set_visible(False)
    ax.grid(color="#eaecf0")
    return figure, ax
