"""A panel of a scene as a small SVG file. The report holds up to thousands, which Matplotlib would draw too slowly."""

from collections.abc import Callable

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.reporting.scene import INK, MUTED, PAPER, Mark, Panel, Scene, colour, marker

WIDTH = 340  # pixels: a phone shows it at about this size, and so its text too
LINE_HEIGHT = 90
CAPTION_HEIGHT = 26

ToPixels = Callable[[Floats], Floats]

_ARROWHEAD = (
    '<marker id="head" refX="6" refY="3" markerWidth="6" markerHeight="6" orient="auto">'
    f'<path d="M0 0L6 3L0 6z" fill="{MUTED}"/></marker>'
)


def panel_svg(scene: Scene, panel: Panel) -> str:
    """One side of a case, under its caption."""
    extent = scene.high - scene.low
    height = LINE_HEIGHT if scene.on_line else round(np.clip(WIDTH * extent[1] / extent[0], WIDTH / 2, WIDTH))
    zoom = min(WIDTH / extent[0], height / extent[1])

    def to_pixels(points: Floats) -> Floats:
        return (points - (scene.low + scene.high) / 2) * (zoom, -zoom) + (WIDTH / 2, CAPTION_HEIGHT + height / 2)

    size = 0.6 if scene.on_line else 1.0
    whole = height + CAPTION_HEIGHT
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{whole}" viewBox="0 0 {WIDTH} {whole}" '
        'font-family="sans-serif">',
        _ARROWHEAD,
        f'<rect y="{CAPTION_HEIGHT}" width="{WIDTH}" height="{height}" fill="{PAPER}"/>',
        f'<text y="18" font-size="14" fill="{INK}">{panel.caption}</text>',
    ]
    for cluster, corners in panel.shades.items():
        parts.append(f'<polygon points="{_numbers(to_pixels(corners))}" fill="{colour(cluster)}" opacity=".17"/>')
    for corners in panel.outlines:
        dashed = f'fill="none" stroke="{INK}" stroke-dasharray="5 3"'
        parts.append(f'<polygon points="{_numbers(to_pixels(corners))}" {dashed}/>')
    parts += [_trail(start, mark, size, to_pixels) for start, mark in panel.trails]
    parts += _marks(panel.marks, size, to_pixels)
    return "".join([*parts, "</svg>"])


def _numbers(points: Floats) -> str:
    return " ".join(f"{value:g}" for value in points.round(1).ravel().tolist())


def _trail(start: Floats, mark: Mark, size: float, to_pixels: ToPixels) -> str:
    ends = to_pixels(np.array([start, mark[:2]]))
    direction = ends[1] - ends[0]
    ends[1] -= direction * min((size * mark.diameter / 2 + 2) / np.linalg.norm(direction), 0.9)
    return f'<polyline points="{_numbers(ends)}" stroke="{MUTED}" marker-end="url(#head)"/>'


def _marks(marks: list[Mark], size: float, to_pixels: ToPixels) -> list[str]:
    """Each look is defined once and then used, since most marks of a panel look alike."""
    looks: dict[tuple[int, bool, float], int] = {}
    parts = []
    places = to_pixels(np.array([mark[:2] for mark in marks])).round(1).tolist()
    for mark, (x, y) in zip(marks, places, strict=True):
        diameter = mark.diameter * (size if mark.points == 1 else 1.15)
        look = mark.cluster, mark.moved, diameter
        if look not in looks:
            looks[look] = len(looks)
            corners = _numbers(marker(mark.cluster) * (diameter, -diameter))
            ring = f'stroke="{INK}" stroke-width="{min(diameter / 4, 2.4):.2g}"' if mark.moved else ""
            shape = f'<polygon id="m{looks[look]}" points="{corners}" fill="{colour(mark.cluster)}" {ring}/>'
            parts.append(f"<defs>{shape}</defs>")
        parts.append(f'<use href="#m{looks[look]}" x="{x:g}" y="{y:g}"/>')
        if mark.points > 1:
            font = 'font-size="12" font-weight="bold" fill="white" text-anchor="middle"'
            parts.append(f'<text x="{x:g}" y="{y + 4:g}" {font}>{mark.points}</text>')
    return parts
