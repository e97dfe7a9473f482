"""On one core: the fragile rows of real data, and whether `--data` finds a stored violation from its `before`."""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import time
from itertools import count
from statistics import median
from tempfile import TemporaryDirectory

import click
import numpy as np
from sklearn.datasets import load_iris

import kcsearch
from experiments.paper import print_table
from kcsearch.engine.schedule import trial_numbers

MOST_POINTS = 50
ON_A_LINE = [
    ([-85, -53, -52, -51, -50, -18, 34, 86], 3, 3),
    ([-599702, -599701, -599700, *range(-25, 1), 400300, 1043211], 2, 5),
]
# Searches whose violations are to be found again.
SOURCES = [
    {"n": "8:50", "d": 2, "k": "2:3"},
    {"n": "10:50", "d": "1:4", "k": "2:6"},
    {"n": "8:40", "d": "1:3", "k": "2:4", "objective": "strength"},
    {"n": "12:40", "d": 2, "k": "2:3", "where": "spacing>=0.02"},
]


@click.group()
def main():
    pass


@main.command()
@click.argument("files", nargs=-1)
@click.option("-k", default=3)
@click.option("--seeds", default=3)
@click.option("--seconds", default=20.0)
@click.option("--gaussians", multiple=True, metavar="NxD", help="Also two overlapping Gaussians of this size, at k=2.")
def fragile(files, k, seeds, seconds, gaussians):
    """Search Iris and each of FILES."""
    sets = [("Iris", load_iris().data, 3), *((file, file, k) for file in files)]
    for size in gaussians:
        points = np.random.default_rng(0).normal(size=tuple(map(int, size.split("x"))))
        points[::2, 0] += 3
        sets.append((f"Gaussians {size}", points.round(3), 2))
    rows = []
    for name, data, clusters in sets:
        for seed in range(seeds):
            with TemporaryDirectory() as folder:
                db = f"{folder}/own.db"
                summary = kcsearch.search(data=data, k=clusters, seed=seed, timeout=seconds, workers=0, db=db)
                moved = kcsearch.get_case(summary.best, db).moved if summary.best else 0
            movable = (
                " ".join(map(str, summary.movable)) if len(summary.movable) <= 12 else f"{len(summary.movable)} rows"
            )
            rows.append({"data": name, "seed": seed, "trials": summary.trials, "most moved": moved, "movable": movable})
    print_table(rows)


@main.command()
@click.option("--cases", "db", help="A database of violations. The default is to search for some first.")
@click.option("--most", default=60, help="How many of them to try: half that move the most, and half at random.")
@click.option("--seconds", default=20.0, help="Of processor time, for each.")
@click.option("--seed", default=0)
def again(db, most, seconds, seed):
    """Search the `before` of stored violations, each until as many points move."""
    with TemporaryDirectory() as folder:
        if db is None:
            db = f"{folder}/found.db"
            for source in SOURCES:
                kcsearch.search(**source, seed=seed, timeout=5, workers=0, db=db)
        query = {"verdict": "violation", "n": f"3:{MOST_POINTS}", "limit": most // 2}
        # Records are the hardest to find again, and the order of the ids is as good as random.
        found = {case.id: case for sort in ("moved", "id") for case in kcsearch.cases(db, sort=sort, **query)}
    tasks = ON_A_LINE + [(case.before, case.k, case.moved) for case in found.values()]
    misses = []
    times = []
    for points, k, wanted in tasks:
        moved, spent = _search_until(points, k, wanted, seconds, seed)
        times.append(spent)
        if moved < wanted or spent > seconds:
            misses.append({"shape": np.shape(points), "k": k, "stored": wanted, "found": moved, "seconds": spent})
    reached = len(tasks) - len(misses)
    print_table([{"tried": len(tasks), "as many moved": reached, "median s": median(times), "longest s": max(times)}])
    if misses:
        print_table(misses)


def _search_until(points, k, wanted, seconds, seed):
    """The most points moved, and the processor time, at the end of the first batch that moves enough."""
    started = time.process_time()
    with TemporaryDirectory() as folder:
        db = f"{folder}/own.db"
        for batch in count():
            summary = kcsearch.search(data=points, k=k, seed=seed, trials=trial_numbers(batch).stop, workers=0, db=db)
            moved = kcsearch.get_case(summary.best, db).moved if summary.violations else 0
            spent = time.process_time() - started
            if moved >= wanted or spent > seconds or not summary.trials:
                return moved, spent


if __name__ == "__main__":
    main()
