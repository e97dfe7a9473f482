"""On one core, by CPU time: what a search proves, and how soon.

\b
targets   how soon large shapes, a line and a sweep reach their marks
race      how soon a search reaches the record that another checkout (--released) reaches in its time
records   the best of small shapes, under two objectives and several geometries
samplers  how soon TPE and random choices reach the same marks
baseline  the plain design, with scikit-learn in the loop
"""

import json
import os
import random
import subprocess
import sys
from contextlib import contextmanager
from itertools import permutations
from pathlib import Path
from statistics import geometric_mean, median

import click

from experiments.benchmarks import baseline
from experiments.paper import experiment, print_table
from kcsearch.bounds import most_moved

CHECKOUT = Path(__file__).parents[2]
STRENGTHS = {
    (4, 2, 2): 0.1937,
    (6, 2, 2): 0.2410,
    (8, 2, 2): 0.2558,
    (8, 3, 2): 0.2737,
    (8, 1, 3): 0.0399,
    (9, 1, 3): 0.0763,
}
MOVED = {(12, 2, 2): 5, (40, 2, 3): 16, (41, 2, 2): 20, (200, 3, 2): 80}
LARGER = {(60, 2, 4): 30, (200, 2, 5): 100, (1000, 2, 3): 500, (4000, 3, 2): 1800}
TARGETS = [
    *((shape, {"objective": "strength"}, round(0.95 * best, 4)) for shape, best in STRENGTHS.items()),
    *((shape, {"objective": "moved"}, least) for shape, least in (MOVED | LARGER).items()),
    *(((200, d, 2), {"objective": "moved", "geometry": g}, 1) for g in ("blobs", "segments", "arcs") for d in (2, 3)),
]
LOW_DIMENSIONS = [(20 * k, d, k) for k in (3, 5, 8, 12) for d in (2, 3)] + [(1000, 2, 3), (1000, 2, 12), (1000, 3, 12)]
HIGH_DIMENSIONS = [(n, 2 * k, k) for k in (2, 3, 5, 7, 8) for n in (100 * k, 2000)]
SWEEP = {"n": "12:16", "d": "2:3", "k": "2:4"}
TUNED = [(40, 2, 3), (60, 2, 4), (120, 2, 6), (200, 2, 5), (1000, 2, 3), (400, 4, 6)]


def untuned_shapes(seed):
    """Six shapes drawn at random. Another seed gives shapes that nobody has looked at."""
    rng = random.Random(seed)
    clusters = [rng.randint(3, 10) for _ in range(6)]
    return [(round(k * 10 ** rng.uniform(1, 2)), rng.randint(2, 5), k) for k in clusters]


@contextmanager
def probe(checkout):
    """A function that runs a search with the code of a checkout, in a process that has its kernels loaded."""
    path = os.pathsep.join(filter(None, [str(checkout), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-P", str(Path(__file__).with_name("search_probe.py"))]
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:

        def run(shape, seconds, enough=float("inf"), **search):
            search |= dict(zip("ndk", shape, strict=True))
            print(json.dumps({"search": search, "seconds": seconds, "enough": enough}), file=child.stdin, flush=True)
            return json.loads(child.stdout.readline())

        yield run


def best_of(result):
    return result["rises"][-1][1] if result["rises"] else 0


def seconds_to(target, result):
    """Infinite if the run did not reach the target."""
    return next((seconds for seconds, value, _ in result["rises"] if value >= target), float("inf"))


def named(shape):
    return {"n, d, k": ", ".join(map(str, shape))}


def targets(run, seeds, seconds, **_):
    marks = [(shape, -(-6 * shape[0] // 10), seconds) for shape in LOW_DIMENSIONS]
    marks += [(shape, -(-97 * most_moved(*shape) // 100), 3 * seconds) for shape in HIGH_DIMENSIONS]
    for shape, target, limit in [*marks, ((31, 1, 2), 1, 3 * seconds)]:
        spent = [seconds_to(target, run(shape, limit, target, seed=seed)) for seed in seeds]
        yield named(shape) | {"points moved": target, "median s": median(spent), "most s": max(spent), "limit s": limit}
    for seed in seeds[:1]:
        result = run(SWEEP.values(), 1.5 * seconds, seed=seed)
        moved = {(n, d, k): count for n, d, k, count in sorted(result["stored"])}  # the most comes last
        below = {big for small, big in permutations(moved, 2) if embeds(small, big) and moved[big] < moved[small]}
        outcome = f"{len(moved)} cells, {len(below)} below one that embeds in it"
        yield named(SWEEP.values()) | {"points moved": outcome, "median s": "", "most s": "", "limit s": 1.5 * seconds}


def embeds(small, big):
    more_points, more_dimensions, more_clusters = (b - s for s, b in zip(small, big, strict=True))
    return more_dimensions >= 0 and 0 <= more_clusters <= more_points


def race(run, seeds, seconds, released, shapes, untuned_seed):
    if released is None:
        raise click.UsageError("race needs --released, a checkout such as `git worktree add FOLDER 77bb33e` makes")
    ratios = []
    with probe(released.resolve()) as run_released:
        for shape in shapes or TUNED + untuned_shapes(untuned_seed):
            theirs = run_released(shape, seconds, seed=seeds[0])
            record = best_of(theirs)
            ours = median(seconds_to(record, run(shape, seconds, record, seed=seed)) for seed in seeds)
            ratios.append(seconds_to(record, theirs) / ours)
            row = {"its record": record, "its s": seconds_to(record, theirs), "our s": ours, "times sooner": ratios[-1]}
            yield named(shape) | {"tuned to": "yes" if shape in TUNED else "no"} | row
    mean = geometric_mean(ratios) if min(ratios) > 0 else 0
    yield dict.fromkeys(["n, d, k", "tuned to", *row], "") | {"n, d, k": "geometric mean", "times sooner": mean}


def small_targets(shapes):
    for shape, fields, target in TARGETS:
        if not shapes or shape in shapes:
            yield shape, fields, target, named(shape) | {"search": ", ".join(fields.values()), "target": target}


def records(run, seeds, seconds, shapes, **_):
    for shape, fields, _, head in small_targets(shapes):
        enough = most_moved(*shape) if fields["objective"] == "moved" else 1
        yield head | {"proven": best_of(run(shape, seconds, enough, seed=seeds[0], **fields))}


def samplers(run, seeds, seconds, shapes, **_):
    for shape, fields, target, row in small_targets(shapes or LARGER):
        for sampler in ("tpe", "random"):
            results = [run(shape, seconds, target, seed=seed, sampler=sampler, **fields) for seed in seeds]
            spent = [min(seconds_to(target, result), seconds) for result in results]
            row |= {f"{sampler}: median s": median(spent), f"{sampler}: most s": max(spent)}
        yield row


def plain(run, seeds, seconds, shapes, **_):
    trials = round(50 * seconds)
    for shape, fields, _, head in small_targets(shapes or [(40, 2, 3), (60, 2, 4)]):
        spent, moved = baseline.run(*shape, trials)
        ours = run(shape, seconds, **fields)["summary"]["candidates"] / seconds
        rates = {"its candidates/s": round(trials / spent), "ours": round(ours)}
        yield head | {"its s": spent, "moved, unproven": moved} | rates | {"times more": round(ours * spent / trials)}


TABLES = {"targets": targets, "race": race, "records": records, "samplers": samplers, "baseline": plain}


@experiment
@click.argument("table", type=click.Choice(list(TABLES)))
@click.option("--full", is_flag=True, help="20 s for a run, as the targets allow, and not 6 s.")
@click.option("--shapes", default="", help="Only these: n,d,k separated by spaces.")
@click.option("--seeds", default=3)
@click.option("--released", type=click.Path(exists=True, file_okay=False, path_type=Path), help="For the race.")
@click.option("--untuned-seed", default=0, help="For the race: it draws half of the shapes.")
def main(quick, out, table, full, shapes, seeds, **options):
    shapes = [tuple(map(int, shape.split(","))) for shape in shapes.split()]
    seconds = 0.5 if quick else 20 if full else 6
    with probe(CHECKOUT) as run:
        rows = TABLES[table](run, range(1, seeds + 1), seconds, shapes=shapes, **options)
        print_table([next(rows)] if quick else list(rows))


if __name__ == "__main__":
    main()
