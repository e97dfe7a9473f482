"""The picture of a case, in Matplotlib."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, Patch, Polygon

from kcsearch.arrays import Floats, Integers
from kcsearch.case import Case
from kcsearch.errors import InputError
from kcsearch.outputs import replacing
from kcsearch.reporting.layout import FEW, user_view, view
from kcsearch.reporting.scene import INK, MUTED, PAPER, Mark, Panel, Scene, colour, facts, headline, make_scene, marker
from kcsearch.store.location import Location
from kcsearch.store.queries import get_case

TRUETYPE: Any = {"pdf.fonttype": 42, "ps.fonttype": 42}  # Matplotlib's default is Type 3, which publishers refuse
ARROW: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 9, "linewidth": 0.7, "color": MUTED, "zorder": 2}
DASHED: dict[str, Any] = {"fill": False, "edgecolor": INK, "linestyle": (0, (4, 2.5)), "linewidth": 1.2, "zorder": 1.5}
SHADE = 0.17  # opacity
FULL_WIDTH = 4.6  # inches: the panel for which a scene's diameters are meant
LONGEST_NAME = 9999  # of a coordinate that is written beside its point


class Picture(Figure):
    """A figure that embeds TrueType fonts wherever it is saved."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        """As `Figure.savefig`."""
        with mpl.rc_context(TRUETYPE):
            super().savefig(*args, **kwargs)


def plot_case(
    case: Case | str,
    path: str | os.PathLike[str] | None = None,
    *,
    style: Literal["headline", "plain"] | None = None,
    axes: Sequence[Axes] | None = None,
    columns: Sequence[int | str] | None = None,
    db: Location = None,
) -> Figure:
    """Draw a case: Γ on both sides, and the new optimum on the side after.

    Parameters
    ----------
    case : Case or str
        A case, or the id of a stored one.
    path : str or path, optional
        Where to save the picture. The suffix names the format: .png, .svg, .pdf and so on.
    style : {"headline", "plain"}, optional
        "headline" states the result, and lines the two sides up. "plain" is for a paper: it has no headline, and its
        axes are in the user's units. The default is "plain" if `axes` or `columns` is given.
    axes : pair of matplotlib.axes.Axes, optional
        Your own axes for the sides before and after.
    columns : one or two ints or names, optional
        The coordinates to draw. By default, more than two are projected on their principal axes.
    db : str or path, optional
        The database in which to look an id up.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import kcsearch
    >>> case = kcsearch.check([[0, 0], [-2, -1], [-1, 1], [2, 0]], [[0, 0], [-2, -1], [-1, -1], [2, 0]], k=2)
    >>> figure = kcsearch.plot_case(case, "case.pdf", style="plain")
    >>> figure.axes[1].get_title(loc="left")
    'After: the optimum costs 6.25% less than Γ'
    """
    case = get_case(case, db)
    style = style or ("headline" if axes is None and columns is None else "plain")
    if style not in ("headline", "plain") or (style == "headline" and (axes is not None or columns is not None)):
        raise InputError("the style is 'headline' or 'plain', and only 'plain' takes axes or columns")
    if style == "headline":
        figure = _with_headline(case)
    else:
        figure = _plain(case, axes, None if columns is None else _column_numbers(case, columns))
    if path is not None:
        form = Path(path).suffix[1:].lower() or "png"
        if form not in figure.canvas.get_supported_filetypes():
            raise InputError(f"cannot write a picture as .{form}: use .png, .svg or .pdf")
        with replacing(path, [db]) as temporary, mpl.rc_context(TRUETYPE):
            figure.savefig(temporary, format=form)
    return figure


def _with_headline(case: Case) -> Figure:
    frame = view(case)
    scene = make_scene(case, frame)
    figure = Picture(figsize=(10, 4.4 if scene.on_line else 5.8), dpi=160)
    if scene.on_line:
        boxes = [(0.025, bottom, 0.95, 0.26) for bottom in (0.47, 0.11)]
    else:
        boxes = [(left, 0.09, 0.465, 0.69) for left in (0.025, 0.51)]
    axes = [figure.add_axes(box, xticks=[], yticks=[], facecolor=PAPER) for box in boxes]
    for ax in axes:
        ax.spines[:].set_color("#e4e7ec")
    _draw(axes, scene, 11.5, fill=True)
    if case.n <= FEW and case.d <= 2 and case.scale in (None, 1):
        _name_points(axes[0], scene.before, frame.before, case.before)
        _name_points(axes[1], scene.after, frame.after, case.after)
    inch = 1 / figure.get_figheight()
    figure.text(0.025, 1 - 0.42 * inch, headline(case), fontsize=15, weight="bold", color=INK)
    subheading = "   ·   ".join([*facts(case, scene), f"case {case.id}"])
    figure.text(0.025, 1 - 0.72 * inch, subheading, fontsize=9.5, color=MUTED)
    figure.legend(handles=_legend(scene), loc="lower center", ncols=5, frameon=False, fontsize=9.5, labelcolor=MUTED)
    return figure


def _plain(case: Case, axes: Sequence[Axes] | None, columns: list[int] | None) -> Figure:
    scene = make_scene(case, user_view(case, columns))
    if axes is None:
        width, height = scene.high - scene.low
        inches = 3.4 if scene.on_line else 1.1 + 3 * np.clip(height / width, 0.5, 1.1)
        figure: Any = Picture(figsize=(7, inches), dpi=200, layout="constrained")
        axes = list(figure.subplots(2, 1) if scene.on_line else figure.subplots(1, 2))
        figure.legend(handles=_legend(scene), loc="outside lower center", ncols=5, frameon=False, fontsize=7.5)
    elif np.shape(np.array(axes, object)) != (2,):
        raise InputError("axes must be a pair: one for the side before, and one for the side after")
    names = case.column_names or [f"x{axis}" for axis in range(case.d)]
    if columns is not None:
        names = [names[column] for column in columns]
    elif case.d > 2:
        names = ["first principal axis", "second principal axis"]
    for ax in axes:
        ax.tick_params(labelsize=8)
        for axis in (ax.xaxis, ax.yaxis):
            axis.get_offset_text().set_fontsize(8)
        ax.set_xlabel(names[0], fontsize=9, parse_math=False)
        if scene.on_line:
            ax.set_yticks([])
        else:
            ax.set_ylabel(names[1], fontsize=9, parse_math=False)
    _draw(axes, scene, 9, fill=False)
    figure = axes[0].get_figure(root=True)
    return figure


def _column_numbers(case: Case, columns: Sequence[int | str]) -> list[int]:
    numbers: dict[int | str, int] = {axis: axis for axis in range(case.d)}
    numbers |= {name: axis for axis, name in enumerate(case.column_names or [])}
    if len(columns) not in (1, 2) or not all(column in numbers for column in columns):
        raise InputError(f"columns must be one or two of the case's column names, or of 0 to {case.d - 1}")
    return [numbers[column] for column in columns]


def _draw(axes: Sequence[Axes], scene: Scene, title_size: float, fill: bool) -> None:
    """Both panels, at one scale. Unless they must `fill` their boxes, the axes take the shape of the scene."""
    extent = scene.high - scene.low
    least_side = 0 if scene.on_line else 0.5
    for ax, panel in zip(axes, (scene.before, scene.after), strict=True):
        inches = np.array(ax.bbox.size) / ax.figure.dpi
        shape = inches if fill else np.maximum(extent, extent.max() * least_side)
        half = shape * (extent / shape).max() / 2
        low = (scene.low + scene.high) / 2 - half
        high = low + 2 * half
        ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
        ax.set_title(panel.caption, loc="left", fontsize=title_size, color=INK)
        zoom = min(inches[0] / FULL_WIDTH, 1) ** 0.7
        for cluster, corners in panel.shades.items():
            ax.add_patch(Polygon(corners, facecolor=colour(cluster), alpha=SHADE, linewidth=0, zorder=1))
        for corners in panel.outlines:
            ax.add_patch(Polygon(corners, **DASHED))
        for start, mark in panel.trails:
            gap = zoom * mark.diameter / 2 + 2
            ax.add_patch(FancyArrowPatch((start[0], start[1]), (mark.x, mark.y), shrinkA=2, shrinkB=gap, **ARROW))
            ax.plot(*start, marker="o", markersize=3.5, mfc="white", mec=MUTED, mew=0.7, zorder=2)
        _draw_marks(ax, panel.marks, zoom)


def _draw_marks(ax: Axes, marks: list[Mark], zoom: float) -> None:
    for cluster in sorted({mark.cluster for mark in marks}):
        own = [mark for mark in marks if mark.cluster == cluster]
        corners = marker(cluster)
        sizes = np.array([mark.diameter for mark in own]) * zoom
        moved = np.array([mark.moved for mark in own])
        ax.scatter(
            [mark.x for mark in own],
            [mark.y for mark in own],
            s=(sizes * 2 * np.abs(corners).max()) ** 2,  # Matplotlib scales a marker to its farthest corner
            marker=mpl.path.Path(np.vstack([corners, corners[:1]]), closed=True),
            facecolors=colour(cluster),
            edgecolors=[INK if ringed else "white" for ringed in moved],
            linewidths=np.minimum(sizes / np.where(moved, 5, 14), 2.2).tolist(),
            zorder=3,
            rasterized=len(marks) > 2000,
        )
    for mark in marks:
        if mark.points > 1:
            font: dict[str, Any] = {"color": "white", "weight": "bold", "fontsize": 9 * zoom}
            ax.text(mark.x, mark.y, str(mark.points), ha="center", va="center_baseline", **font)


def _name_points(ax: Axes, panel: Panel, drawn: Floats, exact: Integers) -> None:
    """Coordinates beside the points that are drawn singly, if they are short."""
    if np.abs(exact).max() > LONGEST_NAME:
        return
    for mark in panel.marks:
        if mark.points == 1:
            row = np.abs(drawn - mark[: drawn.shape[1]]).sum(axis=1).argmin()
            name = ", ".join(map(str, exact[row])).replace("-", "−")
            ax.annotate(name, (mark.x, mark.y), (0, 7), textcoords="offset points", ha="center", fontsize=8, color=INK)


def _legend(scene: Scene) -> list[Any]:
    handles: list[Any] = [Patch(facecolor=colour(0), alpha=2 * SHADE, label="a cluster of Γ")]
    if scene.after.outlines:
        handles.append(Patch(label="the optimum after", **DASHED))
        handles.append(Line2D([], [], ls="", marker="o", ms=8, mfc="#d0d5dd", mec=INK, mew=2, label="switches cluster"))
    if any(mark.points > 1 for mark in scene.before.marks + scene.after.marks):
        handles.append(Line2D([], [], ls="", marker="$12$", ms=10, color=INK, mew=0, label="points in a heap"))
    if scene.after.trails:
        handles.append(Line2D([], [], ls="", marker="o", ms=4, mfc="white", mec=MUTED, label="where it was"))
    return handles
