"""The picture and the coordinates of each case in the report, packed to fit a page of a few megabytes."""

import base64
import csv
import io
import json
import zlib
from collections.abc import Iterable
from typing import Any

from kcsearch.case import Case
from kcsearch.reporting.layout import view
from kcsearch.reporting.scene import facts, headline, make_scene
from kcsearch.reporting.svg import panel_svg

DOTS = 100_000  # on one side of all pictures together
COORDINATE_BYTES = 2_000_000  # of all cases together, packed


def picture(case: Case, max_dots: int) -> dict[str, Any]:
    """The two panels of a case, and its facts in words."""
    scene = make_scene(case, view(case), max_dots)
    summary = f"{headline(case)} ({'; '.join(facts(case, scene))})."
    panels = [{"svg": panel_svg(scene, side), "alt": f"{side.caption}. {summary}"} for side in scene[:2]]
    return {"summary": summary, "panels": panels}


def packed_exhibits(cases: Iterable[tuple[str, Case]], count: int) -> dict[str, dict[str, str]]:
    """By id, the `picture` of each of `count` cases, and its `points` as CSV while there is room, each packed."""
    exhibits = {}
    room = COORDINATE_BYTES
    for id, case in cases:
        exhibit = {"picture": _packed(json.dumps(picture(case, DOTS // count)))}
        if 4 * case.before.size < room:  # two sides, and a coordinate seldom packs into less than two bytes
            exhibit["points"] = _packed(_points(case))
            room -= len(exhibit["points"])
        exhibits[id] = exhibit
    return exhibits


def _packed(text: str) -> str:
    return base64.b64encode(zlib.compress(text.encode())).decode()


def _points(case: Case) -> str:
    """In the user's units. Each name starts with its side, so that no spreadsheet takes one for a formula."""
    names = case.column_names or [f"x{axis}" for axis in range(case.d)]
    header = [f"{side} {name}" for side in ("before", "after") for name in names]
    before, after = (case.before, case.after) if case.scale in (None, 1) else (case.points_before, case.points_after)
    columns = [*before.T, *after.T, case.labels_before, case.matched_labels_after]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["row", *header, "cluster before", "cluster after"])
    writer.writerows(zip(range(case.n), *(column.tolist() for column in columns), strict=True))
    return text.getvalue()
