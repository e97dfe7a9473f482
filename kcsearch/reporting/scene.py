"""What the picture of a case shows, in the plane and for any renderer.

Colour, marker and shading stand for Γ on both sides, so that one sees its clusters shrink and part. Dashed outlines on
the side after are the new optimum.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull, QhullError

from kcsearch.arrays import Floats, Labels
from kcsearch.case import Case
from kcsearch.partitions import cost, means
from kcsearch.reporting.layout import MAX_MARKS, View, heaps

INK = "#1c2430"
MUTED = "#667085"
PAPER = "#f8f9fb"
# Neighbours differ for colour-blind readers too.
COLOURS = ("#2f6fdb", "#e8801a", "#12a07c", "#cf4f9b", "#7a5cd6", "#b79b00", "#2aa7d1", "#d6453d", "#6d8f2b", "#8c6a55")
# A cluster's marker, as its number of corners and the angle of the first. Seven, so that with the colours 70 differ.
POLYGONS = ((24, 0), (4, 45), (3, 90), (4, 0), (3, 270), (5, 90), (6, 0))

MAX_DOTS = 20_000  # a side with more is thinned evenly; the picture would look no different
LINE_ZOOM = 2.5  # a number line is drawn this much longer than the side of a panel
# As shares of the picture:
HEAP_MARGIN = 0.075  # around a cluster, if it must clear a heap's marker
DOT_MARGIN = 0.025
OUTLINE_GAP = 0.012  # between Γ's shading and the outline of the optimum
SHORTEST_TRAIL = 0.07  # a shorter arrow would be hidden under its marker


class Mark(NamedTuple):
    """A point, or a heap of points."""

    x: float
    y: float
    points: int
    cluster: int  # in Γ
    moved: bool
    diameter: float  # in typographic points, on a panel some 300 wide


class Panel(NamedTuple):
    """One side of a case."""

    caption: str
    marks: list[Mark]  # in the order of drawing
    shades: dict[int, Floats]  # a polygon around each cluster of Γ
    outlines: list[Floats]  # and around each cluster of the optimum, if that differs
    trails: list[tuple[Floats, Mark]]  # where a mark was before


class Scene(NamedTuple):
    """Both sides, and the box that holds each."""

    before: Panel
    after: Panel
    low: Floats
    high: Floats
    on_line: bool
    variance: float  # the share that a projection keeps


def make_scene(case: Case, view: View, max_dots: int = MAX_DOTS) -> Scene:
    """The scene of a case, in the coordinates of a view of it."""
    on_line = view.before.shape[1] == 1
    both = np.vstack([view.before, view.after])
    span = float(np.ptp(both, axis=0).max() or 1) / (LINE_ZOOM if on_line else 1)
    gamma = case.labels_before
    optimum = case.matched_labels_after
    moved = gamma != optimum
    kinds = gamma * case.k + optimum

    sides = []
    spots = []
    for X in (view.before, view.after):
        spot_of = heaps((X - both.min(axis=0)) / span, kinds)
        if on_line:  # on the line itself, many dots would hide each other
            spread = 0.05 * span * (spot_of.max() >= MAX_MARKS)
            X = np.column_stack([X, np.random.default_rng(0).uniform(-spread, spread, case.n)])
        sides.append(X)
        spots.append(spot_of)
    before, after = sides
    old_marks, new_marks = (_marks(X, spot_of, gamma, moved) for X, spot_of in zip(sides, spots, strict=True))

    roomy = max(len(old_marks), len(new_marks)) <= MAX_MARKS
    margin = span * (HEAP_MARGIN if roomy and len(new_marks) < case.n else DOT_MARGIN * (1 + roomy))
    if roomy:  # but outlines should not run into each other
        room = _least_distance(new_marks, optimum[np.unique(spots[1], return_index=True)[1]]) / 2
        margin = max(min(margin, room - span * OUTLINE_GAP), span * DOT_MARGIN)
    outer = margin + span * OUTLINE_GAP
    outlines = list(_hulls(after, optimum, outer).values()) if moved.any() else []
    trails = _trails(old_marks, new_marks, np.column_stack(spots), span)
    first, second = _captions(case)
    drawn = np.vstack(sides)
    border = max(1.4 * outer, span * HEAP_MARGIN)
    return Scene(
        Panel(first, _in_drawing_order(old_marks, max_dots), _hulls(before, gamma, margin), [], []),
        Panel(second, _in_drawing_order(new_marks, max_dots), _hulls(after, gamma, margin), outlines, trails),
        drawn.min(axis=0) - border,
        drawn.max(axis=0) + border,
        on_line,
        view.variance,
    )


def colour(cluster: int) -> str:
    """The colour of a cluster of Γ."""
    return COLOURS[cluster % len(COLOURS)]


def marker(cluster: int) -> Floats:
    """The corners of a cluster's marker, about the origin. All have the area of a disc of diameter 1."""
    corners, first_angle = POLYGONS[cluster % len(POLYGONS)]
    area = corners * np.sin(2 * np.pi / corners) / 2
    return _circle(corners, first_angle) * np.sqrt(np.pi / area) / 2


def headline(case: Case) -> str:
    """The verdict in a sentence."""
    switch = "switches" if case.moved == 1 else "switch"
    return {
        "violation": f"The k-means optimum changes: {case.moved:,} of {case.n:,} points {switch} cluster",
        "consistent": "The k-means optimum stays the same",
        "tie": "A tie: the k-means optimum is not unique",
        "invalid": "Not a Γ-transform",
        "unproven": f"Unproven: {case.moved:,} of {case.n:,} points may switch cluster",
    }[case.verdict]


def facts(case: Case, scene: Scene) -> list[str]:
    """What a reader needs beside the headline."""
    found = [f"n = {case.n:,}, d = {case.d}, k = {case.k}"]
    if case.verdict == "violation":
        found.append(f"proven exactly, strength {case.strength:.3g}")
    if case.d > 2:
        found.append(f"projected, keeping {scene.variance:.0%} of the variance")
    return found


def _captions(case: Case) -> tuple[str, str]:
    before = f"Before: Γ is the {'best partition found' if case.verdict == 'unproven' else 'optimum'}"
    if case.verdict == "invalid":
        return before, "After"
    if case.verdict == "consistent":
        return before, "After: Γ is still the optimum"
    if case.verdict == "tie" or not case.moved:
        return before, "After a Γ-transform"
    saving = 1 - case.cost_after / (cost(case.after, case.labels_before) or 1)
    return before, f"After: the optimum costs {100 * float(saving):.3g}% less than Γ"


def _marks(X: Floats, spot_of: Labels, gamma: Labels, moved: NDArray[np.bool_]) -> list[Mark]:
    """A mark for each spot. A heap is large enough for its number, and larger the more it holds."""
    _, first, counts = np.unique(spot_of, return_index=True, return_counts=True)
    dot = np.clip(70 / np.sqrt(len(counts)), 2.5, 10)
    heap = 12 + 5 * np.floor(np.log10(counts)) + 14 * np.sqrt(counts / len(X))
    columns = *means(X, spot_of).T, counts, gamma[first], moved[first], np.where(counts == 1, dot, heap)
    return list(map(Mark, *(column.tolist() for column in columns), strict=True))


def _in_drawing_order(marks: list[Mark], max_dots: int) -> list[Mark]:
    """Small over large, and moved over the rest. Dots that move are thinned apart, so that a few are never lost."""
    heaped = sorted((mark for mark in marks if mark.points > 1), key=lambda mark: (-mark.points, mark.moved))
    staying = [mark for mark in marks if mark.points == 1 and not mark.moved]
    moving = [mark for mark in marks if mark.points == 1 and mark.moved]
    return heaped + staying[:: len(staying) // max_dots + 1] + moving[:: len(moving) // max_dots + 1]


def _least_distance(marks: list[Mark], labels: Labels) -> float:
    """Between marks of different clusters."""
    places = np.array([mark[:2] for mark in marks])
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    return float(distances[labels[:, None] != labels].min(initial=np.inf))


def _circle(corners: int, first_angle: float = 0) -> Floats:
    angles = np.radians(first_angle) + np.arange(corners) * 2 * np.pi / corners
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _hulls(X: Floats, labels: Labels, margin: float) -> dict[int, Floats]:
    """Each cluster's convex hull, widened by a margin with round corners."""
    hulls = {}
    for label in np.unique(labels).tolist():
        points = X[labels == label]
        origin = points[0]
        points = (points - origin) / margin
        try:
            points = points[ConvexHull(points).vertices]
        except QhullError:  # on one line
            points = points[np.lexsort(points.T)[[0, -1]]]
        points = points[np.unique(points.round(1), axis=0, return_index=True)[1]]  # a heap needs only one corner
        widened = (points[:, None] + _circle(24)).reshape(-1, 2)
        hulls[label] = origin + margin * widened[ConvexHull(widened).vertices]
    return hulls


def _trails(before: list[Mark], after: list[Mark], spots: Labels, span: float) -> list[tuple[Floats, Mark]]:
    """Where the marks that went far came from, unless they are too many to follow."""
    pairs = np.unique(spots, axis=0)
    if len(pairs) > MAX_MARKS:
        return []
    trails = [(np.array(before[old][:2]), after[new]) for old, new in pairs]
    return [(start, mark) for start, mark in trails if np.linalg.norm(start - mark[:2]) > SHORTEST_TRAIL * span]
