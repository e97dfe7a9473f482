"""The picture of a case: both optima side by side, with the moved points marked."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from scipy.spatial import ConvexHull, QhullError

from kcsearch.arrays import Floats, Integers, Labels
from kcsearch.case import Case
from kcsearch.errors import InputError
from kcsearch.partitions import cost, matched, means
from kcsearch.reporting.layout import FEW, MAX_MARKS, heaps, view

INK, MUTED, PAPER = "#1c2430", "#667085", "#f8f9fb"
COLOURS = to_rgba_array(  # neighbours differ for colour-blind readers too
    ["#2f6fdb", "#e8801a", "#12a07c", "#cf4f9b", "#7a5cd6", "#b79b00", "#2aa7d1", "#d6453d", "#6d8f2b", "#8c6a55"]
)
MAX_DOTS = 20_000  # a side with more is thinned evenly; the picture would look no different
HALO = 44  # typographic points: the width of the outline that rounds a cluster's hull
LINE_GAP = 0.2  # between the two number lines of a 1-D case, which have length 1
LINE_ZOOM = 2.5  # a number line is drawn this much longer than the side of a panel
ARROW: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 11, "linewidth": 0.9, "color": MUTED, "zorder": 2}
HEADLINES = {
    "violation": "The k-means optimum changes: {moved:,} of {n:,} points {switch} cluster",
    "consistent": "The k-means optimum stays the same",
    "tie": "A tie: the k-means optimum is not unique",
    "invalid": "Not a Γ-transform",
    "unproven": "Unproven: {moved:,} of {n:,} points may switch cluster",
}


def plot_case(case: Case, path: str | os.PathLike[str] | None = None) -> Figure:
    """Draw a case, and save it if `path` is given, in the format that its suffix names (.png, .svg, .pdf ...)."""
    figure = Figure(figsize=(10, 4.2 if case.d == 1 else 5.8), dpi=160)
    form = Path(path or "").suffix[1:].lower() or "png"
    if form not in figure.canvas.get_supported_filetypes():
        raise InputError(f"cannot write a picture as .{form}: use .png, .svg or .pdf")
    before, after, variance = view(case)
    labels = case.labels_before, matched(case.labels_before, case.labels_after)
    moved = labels[0] != labels[1]
    if case.d == 1:
        axes, before, after = _number_lines(figure, before, after, case)
    else:
        axes = _panels(figure, np.vstack([before, after]), case)
    zoom = LINE_ZOOM if case.d == 1 else 1
    spots = [heaps(zoom * X, 2 * own + moved) for X, own in zip((before, after), labels, strict=True)]
    for ax, X, own, spot in zip(axes, (before, after), labels, spots, strict=True):
        _shade_clusters(ax, X, own)
        if case.d == 1 and spot.max() >= MAX_MARKS:  # on the line itself, so many dots would hide each other
            X = X + np.random.default_rng(0).uniform(-1, 1, X.shape) * (0, 0.025)
        _draw_points(ax, X, own, moved, spot)
    if case.n <= FEW and case.d <= 2 and case.scale in (None, 1):
        _name_points(axes[0], before, case.before, spots[0], 9)
        _name_points(axes[1], after, case.after, spots[1], -16)
    drew_trails = _draw_trails(axes[1], before, after, spots)
    _write_heading(figure, case, variance)
    _write_legend(figure, bool(moved.any()), any(spot.max() + 1 < case.n for spot in spots), drew_trails)
    if path is not None:
        figure.savefig(path, format=form)
    return figure


def _captions(case: Case) -> tuple[str, str]:
    before = f"Before: the {'best partition found' if case.verdict == 'unproven' else 'optimum'}, Γ"
    if case.verdict == "invalid":
        return before, "After"
    if case.verdict == "tie" or not case.moved:
        return before, "After a Γ-transform"
    saving = 1 - case.cost_after / (cost(case.after, case.labels_before) or 1)
    return before, f"After a Γ-transform: {100 * float(saving):.3g}% cheaper than Γ"


def _blank_axes(figure: Figure, box: tuple[float, float, float, float]) -> Axes:
    ax = figure.add_axes(box, xticks=[], yticks=[], facecolor=PAPER)
    ax.spines[:].set_color("#e4e7ec")
    return ax


def _panels(figure: Figure, both: Floats, case: Case) -> list[Axes]:
    width, height = 0.465, 0.69
    shape = figure.get_size_inches() * (width, height)
    half = 0.64 * shape * max((both.max(axis=0) / shape).max(), 1e-3)  # equal aspect, with a margin for the markers
    low, high = both.max(axis=0) / 2 - half, both.max(axis=0) / 2 + half
    axes = [_blank_axes(figure, (left, 0.09, width, height)) for left in (0.025, 0.51)]
    for ax, caption in zip(axes, _captions(case), strict=True):
        ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
        ax.set_title(caption, loc="left", fontsize=11.5, color=INK)
    return axes


def _number_lines(figure: Figure, before: Floats, after: Floats, case: Case) -> tuple[list[Axes], Floats, Floats]:
    ax = _blank_axes(figure, (0.025, 0.12, 0.95, 0.66))
    ax.set(xlim=(-0.06, 1.06), ylim=(-0.13, LINE_GAP + 0.13))
    for y, offset, caption in zip((LINE_GAP, 0), (0.095, -0.105), _captions(case), strict=True):
        ax.axhline(y, color="#d0d5dd", linewidth=1, zorder=1.5)
        ax.text(-0.045, y + offset, caption, fontsize=11.5, color=INK, va="center")
    return [ax, ax], np.insert(before, 1, LINE_GAP, axis=1), np.insert(after, 1, 0, axis=1)


def _shade_clusters(ax: Axes, X: Floats, labels: Labels) -> None:
    """Each cluster's hull, rounded by a wide outline."""
    for label in np.unique(labels):
        points = X[labels == label]
        try:
            corners = points[ConvexHull(points).vertices]
        except QhullError:  # on one line
            corners = points[np.lexsort(points.T)[[0, -1]]]
        tint = 1 - 0.16 * (1 - COLOURS[label % len(COLOURS)])
        ax.fill(*corners.T, color=tint, linewidth=HALO, joinstyle="round", zorder=1)
        ax.scatter(corners[:, 0], corners[:, 1], HALO**2, color=tint, lw=0, zorder=1)  # a short stroke is not rounded


def _diameters(counts: Labels) -> Floats:
    """In typographic points. A heap is large enough for its number, and larger the more it holds."""
    dot = np.clip(70 / np.sqrt(len(counts)), 2.5, 11)
    return np.where(counts == 1, dot, 11 + 4 * np.floor(np.log10(counts)) + 19 * np.sqrt(counts / counts.sum()))


def _draw_points(ax: Axes, X: Floats, labels: Labels, moved: Labels, spots: Labels) -> None:
    _, first, counts = np.unique(spots, return_index=True, return_counts=True)
    centres, sizes = means(X, spots), _diameters(counts)
    shown = np.flatnonzero((counts > 1) | (np.arange(len(counts)) % (len(counts) // MAX_DOTS + 1) == 0))
    shown = shown[np.lexsort((moved[first][shown], -counts[shown]))]  # small over large, moved over the rest
    ringed = moved[first[shown]]
    ax.scatter(
        centres[shown, 0],
        centres[shown, 1],
        s=sizes[shown] ** 2,
        c=COLOURS[labels[first[shown]] % len(COLOURS)],
        edgecolors=to_rgba_array(["white", INK])[ringed.astype(int)],
        linewidths=np.minimum(sizes[shown] / np.where(ringed, 5, 12), 2.4).tolist(),
        zorder=3,
        rasterized=len(shown) > 500,
    )
    for (x, y), count in zip(centres[counts > 1], counts[counts > 1], strict=True):
        ax.text(x, y, str(count), color="white", weight="bold", fontsize=9, ha="center", va="center_baseline")


def _name_points(ax: Axes, X: Floats, exact: Integers, spots: Labels, above: int) -> None:
    """Coordinates beside the points, if they are short."""
    if np.abs(exact).max() >= 10_000:
        return
    for i in np.flatnonzero(np.bincount(spots)[spots] == 1):
        name = ", ".join(map(str, exact[i])).replace("-", "−")
        ax.annotate(name, X[i], (0, above), textcoords="offset points", ha="center", fontsize=8, color=MUTED)


def _draw_trails(ax: Axes, before: Floats, after: Floats, spots: list[Labels]) -> bool:
    """An arrow from where each point or heap was to where it is, unless they are too many to follow."""
    pairs = np.unique(np.column_stack(spots), axis=0)
    if len(pairs) > MAX_MARKS:
        return False
    starts, ends = means(before, spots[0])[pairs[:, 0]], means(after, spots[1])[pairs[:, 1]]
    radii = _diameters(np.bincount(spots[1]))[pairs[:, 1]] / 2
    far = np.linalg.norm(ends - starts, axis=1) > 0.07  # a shorter arrow would be hidden under its marker
    for start, end, radius in zip(starts[far], ends[far], radii[far], strict=True):
        ax.add_patch(FancyArrowPatch(start, end, shrinkA=3, shrinkB=radius + 2, **ARROW))
    ax.scatter(starts[far, 0], starts[far, 1], s=30, facecolors="white", edgecolors=MUTED, linewidths=0.9, zorder=2)
    return bool(far.any())


def _write_heading(figure: Figure, case: Case, variance: float) -> None:
    headline = HEADLINES[case.verdict].format(
        moved=case.moved, n=case.n, switch="switches" if case.moved == 1 else "switch"
    )
    facts = [f"n = {case.n:,},  d = {case.d},  k = {case.k}"]
    if case.verdict == "violation":
        facts.append(f"proven exactly, strength {case.strength:.3g}")
    if case.d > 2:
        facts.append(f"projected, keeping {variance:.0%} of the variance")
    inch = 1 / figure.get_figheight()
    figure.text(0.025, 1 - 0.42 * inch, headline, fontsize=15, weight="bold", color=INK)
    figure.text(0.025, 1 - 0.72 * inch, "   ·   ".join([*facts, f"case {case.id}"]), fontsize=9.5, color=MUTED)


def _write_legend(figure: Figure, moved: bool, heaped: bool, trails: bool) -> None:
    entries = [
        (True, "a colour for each cluster", "s", 10, 1 - 0.4 * (1 - COLOURS[0]), "none", 0),
        (moved, "switches cluster", "o", 9, "#d0d5dd", INK, 2),
        (heaped, "a heap of that many points", "$12$", 12, INK, "none", 0),
        (trails, "where it was before", "o", 5.5, "white", MUTED, 0.9),
    ]
    handles = [
        Line2D([], [], ls="", label=label, marker=marker, ms=size, mfc=face, mec=edge, mew=width)
        for wanted, label, marker, size, face, edge, width in entries
        if wanted
    ]
    figure.legend(
        handles=handles, loc="lower center", ncols=4, frameon=False, fontsize=9.5, labelcolor=MUTED, handletextpad=0.2
    )
