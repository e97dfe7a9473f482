"""`report`: a database as one HTML page that needs no other file."""

import base64
import io
import os
from collections import Counter
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from kcsearch import __version__
from kcsearch.errors import InputError
from kcsearch.outputs import check_outputs
from kcsearch.reporting.charts import progress_chart, strength_chart
from kcsearch.reporting.plot import plot_case
from kcsearch.store.location import Location
from kcsearch.store.queries import get_case, list_cases
from kcsearch.store.records import records
from kcsearch.store.searches import progress, status
from kcsearch.store.sql import sql

MAX_GALLERY = 200  # pictures; each takes a fraction of a second to draw
MAX_RECORDS = 2000  # rows; a browser sorts this many at once
BEST_CASES = 100
MAX_CHARTS = 12  # of progress, for the newest searches
SHARE_BINS, STRENGTH_BINS = 100, 400  # the database counts the cases of each cell, so the page does not grow with it

_CELLS = f"""
    SELECT verdict, round({SHARE_BINS}.0 * moved / n) AS share, round({STRENGTH_BINS} * strength) AS cell,
           count(*) AS cases
    FROM cases GROUP BY 1, 2, 3 ORDER BY 4"""
_HIGHLIGHTS: dict[str, dict[str, Any]] = {
    "Most points moved": {"sort": "best", "verdict": "violation"},
    "Strongest": {"sort": "strength", "verdict": "violation"},
    "Fewest points": {"sort": "n", "verdict": "violation"},
    "Best clustered (highest γ)": {"sort": "gamma", "verdict": "violation", "min_gamma": 0},
    "Hardest for restarts": {"sort": "hit_rate", "verdict": ("violation", "consistent"), "max_hit_rate": 1},
}


def report(db: Location = None, path: str | os.PathLike[str] = "report.html", *, gallery: int = 8) -> Path:
    """Write the records, the progress of the searches, moved against strength, and `gallery` pictures of cases."""
    path = Path(path)
    if not 0 <= gallery <= MAX_GALLERY:
        raise InputError(f"the gallery holds from 0 to {MAX_GALLERY} pictures, not {gallery}")
    check_outputs(path, inputs=[db])
    cells, searches = sql(_CELLS, db), status(db)
    verdicts: Counter[str] = Counter()
    for cell in cells:
        verdicts[cell["verdict"]] += cell["cases"]
    shapes, best = records(db, verdict="violation"), list_cases(db, limit=BEST_CASES)
    templates = Environment(loader=PackageLoader("kcsearch", "reporting"), autoescape=True, undefined=StrictUndefined)
    page = templates.get_template("report.html.jinja").render(
        version=__version__,
        verdicts=verdicts,
        searches=searches,
        shapes=len(shapes),
        records=shapes[:MAX_RECORDS],
        best=best,
        charts=_progress_charts(db, searches[-MAX_CHARTS:]),
        scatter=_strength_chart([cell for cell in cells if cell["verdict"] == "violation"]),
        gallery={id: (why, _image(plot_case(get_case(id, db)))) for id, why in _choose(db, shapes, best, gallery)},
    )
    path.write_text(page, encoding="utf-8")
    return path


def _choose(
    db: Location, shapes: list[dict[str, Any]], best: list[dict[str, Any]], count: int
) -> list[tuple[str, str]]:
    """Ids and captions: the extremes first, then a record for each d and k, then the best of the rest."""
    chosen: dict[str, str] = {}
    for caption, query in _HIGHLIGHTS.items():
        for row in list_cases(db, limit=1, distinct=False, **query) if len(chosen) < count else []:
            chosen[row["id"]] = f"{chosen[row['id']]} · {caption}" if row["id"] in chosen else caption
    by_share = sorted(shapes, key=lambda row: (row["moved"] / row["n"], row["strength"]))
    for (d, k), row in sorted({(row["d"], row["k"]): row for row in by_share}.items()):
        chosen.setdefault(row["id"], f"Largest share moved at d = {d}, k = {k}")
    for rank, row in enumerate(best, 1):
        chosen.setdefault(row["id"], f"Number {rank} of the best cases")
    return list(chosen.items())[:count]


def _progress_charts(db: Location, searches: list[dict[str, Any]]) -> dict[str, str]:
    rows = progress(db)
    rises = {search["name"]: [row for row in rows if row["search"] == search["name"]] for search in searches}
    return {name: _image(progress_chart(own)) for name, own in rises.items() if own}


def _strength_chart(cells: list[dict[str, Any]]) -> str | None:
    shares, strengths = [c["share"] / SHARE_BINS for c in cells], [c["cell"] / STRENGTH_BINS for c in cells]
    return _image(strength_chart(shares, strengths, [c["cases"] for c in cells])) if cells else None


def _image(figure: Figure) -> str:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg")
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
