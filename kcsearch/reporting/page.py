"""`report`: a database as one HTML page that needs no other file."""

import base64
import io
import json
import os
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure
from sqlalchemy import Connection, func, select

from kcsearch import __version__
from kcsearch.bounds import most_moved
from kcsearch.case import Case
from kcsearch.errors import InputError
from kcsearch.outputs import check_outputs, replacing
from kcsearch.reporting import leaders
from kcsearch.reporting.charts import progress_chart, strength_chart
from kcsearch.reporting.exhibits import packed_exhibits, picture
from kcsearch.reporting.leaders import Row, Selection
from kcsearch.store import tables
from kcsearch.store.database import reading
from kcsearch.store.effort import effort_by_cell
from kcsearch.store.filters import SHARE
from kcsearch.store.location import Location, file_of, locate, shown
from kcsearch.store.queries import fetch
from kcsearch.store.searches import progress, status

MAX_GALLERY = 200  # pictures
GALLERY_DOTS = 16_000  # on one side of all of them together
MAX_TILES = 2000  # of the atlas
MAX_SEARCHES = 24  # the newest, each with a chart
# The database counts the violations in bins, so that the chart does not grow with it.
SHARE_BINS = 100
STRENGTH_BINS = 400

_HIGHLIGHTS = {
    "moved": "Most points moved",
    "strength": "Strongest",
    "spacing": "Most spread out",
    "n": "Fewest points",
    "gamma": "Highest γ",
    "hit_rate": "Hardest for restarts",
    "share": "Largest share moved",
    "alpha": "Most balanced",
}


def report(db: Location = None, path: str | os.PathLike[str] = "report.html", *, gallery: int = 8) -> Path:
    """Write a database as one HTML page that works offline.

    It holds the leading cases by each measure, with their pictures and coordinates, the atlas of records against their
    bounds, and what each search looked for.

    Parameters
    ----------
    db : str or path, optional
        A file or a PostgreSQL URL. The default is $KCSEARCH_DB, or else kcsearch.db.
    path : str or path
        The page to write.
    gallery : int
        How many pictures stand at the top, up to 200. Every row of the table opens its own.

    Returns
    -------
    pathlib.Path
        The page.

    Examples
    --------
    >>> import kcsearch
    >>> _ = kcsearch.add_cases(kcsearch.check([0, 1, 10, 11], [0, 1, 20, 21], k=2))
    >>> kcsearch.report(path="findings.html").name
    'findings.html'
    """
    if not 0 <= gallery <= MAX_GALLERY:
        raise InputError(f"the gallery holds from 0 to {MAX_GALLERY} pictures, not {gallery}")
    check_outputs(path, inputs=[db])
    searches = status(db)
    rises = progress(db)
    with reading(db) as connection:
        selection = leaders.select_cases(connection)
        ids = [row["id"] for row in selection.rows]
        contents = {
            **_census(connection),
            **_atlas(connection, selection.rows),
            "exhibits": packed_exhibits(_load(connection, ids), len(ids)),
            "gallery": _gallery(connection, selection, gallery),
            "searches": _searches(connection, searches[-MAX_SEARCHES:], rises),
        }
    templates = Environment(loader=PackageLoader("kcsearch", "reporting"), autoescape=True, undefined=StrictUndefined)
    templates.filters["data_url"] = _data_url
    page = templates.get_template("report.html.jinja").render(
        version=__version__,
        database=_name(db),
        written=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        search_count=len(searches),
        trials=sum(search["trials"] for search in searches),
        selection=selection,
        leading=leaders.OVERALL,
        top=leaders.TOP,
        **contents,
    )
    with replacing(path, [db]) as temporary:
        temporary.write_text(page, encoding="utf-8")
    return Path(path)


def _name(db: Location) -> str:
    """A page gets passed on, so it names neither a folder nor a password."""
    url = locate(db)
    file = file_of(url)
    return file.name if file else shown(url)


def _load(connection: Connection, ids: list[str]) -> Iterator[tuple[str, Case]]:
    """Each case after its stored id, which is dear to work out again."""
    query = select(tables.cases.c.id, tables.bodies.c.json).join(tables.bodies)
    return ((row["id"], Case.from_json(json.loads(row["json"]))) for row in fetch(connection, query, iter(ids)))


def _census(connection: Connection) -> dict[str, Any]:
    """The count of each verdict, and the chart of all violations."""
    share = func.round(SHARE_BINS * SHARE).label("share")
    strength = func.round(STRENGTH_BINS * tables.cases.c.strength).label("bin")
    query = select(tables.cases.c.verdict, share, strength, func.count().label("cases"))
    bins = connection.execute(query.group_by("verdict", "share", "bin").order_by("cases")).all()
    verdicts: Counter[str] = Counter()
    for bin in bins:
        verdicts[bin.verdict] += bin.cases
    bins = [bin for bin in bins if bin.verdict == "violation"]
    if not bins:
        return {"verdicts": verdicts, "scatter": None}
    shares = [bin.share / SHARE_BINS for bin in bins]
    strengths = [bin.bin / STRENGTH_BINS for bin in bins]
    chart = _svg(strength_chart(shares, strengths, [bin.cases for bin in bins]))
    return {"verdicts": verdicts, "scatter": {"svg": chart, "share": max(shares), "strength": max(strengths)}}


def _atlas(connection: Connection, rows: list[Row]) -> dict[str, Any]:
    """A tile for each cell that was tried or has a violation, in a band for each d and k."""
    c = tables.cases.c
    query = select(c.n, c.d, c.k, func.max(c.moved)).where(c.violation).group_by(c.n, c.d, c.k)
    moved = {(n, d, k): most for n, d, k, most in connection.execute(query)}
    effort = effort_by_cell(connection)
    held = {(row["n"], row["d"], row["k"]): row["id"] for row in rows if row["leads"].startswith("moved")}
    cells = sorted(moved.keys() | effort.keys(), key=lambda cell: (cell[1], cell[2], cell[0]))
    tiles = [
        {
            **dict(zip("ndk", cell, strict=True)),
            "moved": moved.get(cell, 0),
            "bound": most_moved(*cell),
            "trials": effort[cell].trials if cell in effort else 0,
            "id": held.get(cell),
        }
        for cell in cells[:: len(cells) // MAX_TILES + 1]
    ]
    return {
        "atlas": [(band, list(own)) for band, own in groupby(tiles, lambda tile: (tile["d"], tile["k"]))],
        "cells": len(cells),
        "tiles": len(tiles),
        "violated_cells": len(moved),
        "cells_at_bound": sum(most >= most_moved(*cell) for cell, most in moved.items()),
    }


def _gallery(connection: Connection, selection: Selection, count: int) -> list[dict[str, Any]]:
    """The leaders of the whole database first, and then the next rows."""
    titles: dict[str, list[str]] = {}
    for measure, title in _HIGHLIGHTS.items():
        if measure in selection.overall:
            titles.setdefault(selection.overall[measure], []).append(title)
    for row in selection.rows:
        titles.setdefault(row["id"], [f"{row['verdict'].capitalize()}, {row['moved']:,} of {row['n']:,} moved"])
    return [
        {"id": id, "title": " · ".join(titles[id]), **picture(case, GALLERY_DOTS // count)}
        for id, case in _load(connection, list(titles)[:count])
    ]


def _searches(connection: Connection, searches: list[Row], rises: list[Row]) -> list[Row]:
    """The rows of `status`, each with its `spec`, its highest `score` and a `chart` of that."""
    described = []
    for search in searches:
        spec = connection.scalar(select(tables.searches.c.spec).where(tables.searches.c.name == search["name"]))
        own = [row for row in rises if row["search"] == search["name"]]
        chart = {"chart": _svg(progress_chart(own)), "score": own[-1]["score"]} if own else {"chart": None}
        described.append(search | chart | {"spec": json.loads(spec or "{}")})
    return described


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata={"Date": None})
    return text.getvalue()


def _data_url(svg: str) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
