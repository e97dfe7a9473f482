"""On one core: what a search proves under a hypothesis, within a fixed time."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

import kcsearch
from experiments.paper import print_table
from kcsearch.space.geometries import grid_spacing

FIXED_GEOMETRIES = ["blobs", "uniform"]


def fifth_of_a_grid(n: int) -> str:
    return f"spacing>={grid_spacing(n, 2) / 5:.4f}"


# Each search, and what is asked of its best case. They are in the plane unless they say otherwise.
SEARCHES: list[tuple[dict[str, Any], str]] = [
    ({"n": 40, "k": 2, "where": "spacing>=0.03"}, "20 moved"),
    ({"n": 60, "k": 3, "where": fifth_of_a_grid(60)}, "twice as many moved as on fixed geometries"),
    ({"n": 200, "k": 2, "where": fifth_of_a_grid(200)}, "twice as many moved as on fixed geometries"),
    ({"n": 24, "k": 2, "where": "alpha>=1/2"}, "a violation"),
    ({"n": 24, "k": 3, "where": "alpha>=1/3"}, "a violation"),
    ({"n": 24, "k": 4, "where": "alpha>=1/4"}, "a violation"),
    ({"n": "8:40", "k": 2, "where": "alpha>=0.25", "objective": "gamma"}, "γ ≥ 2.8"),
    ({"n": 16, "d": 3, "k": 2, "where": "alpha>=0.25", "objective": "gamma"}, "γ > 3"),
]
# With no bound on their spacing, which can only help them.
COMPARISONS: list[tuple[dict[str, Any], str]] = [
    ({"n": 60, "k": 3, "geometry": FIXED_GEOMETRIES}, ""),
    ({"n": 200, "k": 2, "geometry": FIXED_GEOMETRIES}, ""),
]


def best_case(options: dict[str, Any], seconds: float, seed: int) -> dict[str, Any]:
    """The measures of the best violation that one search proves."""
    with TemporaryDirectory() as folder:
        db = Path(folder, "kcsearch.db")
        summary = kcsearch.search(timeout=seconds, seed=seed, workers=0, db=db, **options)
        case = kcsearch.get_case(summary.best, db) if summary.violations else None
    measures = {name: getattr(case, name, "none") for name in ("n", "moved", "alpha", "gamma", "spacing", "strength")}
    return {"seed": seed, "seconds": round(summary.seconds, 1)} | measures


@click.command(help=__doc__)
@click.option("--seconds", default=20.0, help="For each search.")
@click.option("--full", is_flag=True, help="Three seeds, and the fixed geometries for comparison.")
def main(seconds: float, full: bool) -> None:
    rows = []
    for options, target in SEARCHES + COMPARISONS if full else SEARCHES:
        asked = ", ".join(f"{name}={value}" for name, value in options.items())
        for seed in range(3 if full else 1):
            rows.append({"search": asked, "target": target} | best_case(options, seconds, seed))
    print_table(rows)


if __name__ == "__main__":
    main()
