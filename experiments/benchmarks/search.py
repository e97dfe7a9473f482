"""On one core: what a search proves in its time, and how soon it reaches each target with TPE and at random.

`records` runs every target for its whole time; `samplers` stops at the target; `baseline` runs the plain design.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import time
from itertools import count
from statistics import mean, median
from tempfile import TemporaryDirectory

import click

import kcsearch
from experiments.benchmarks import baseline
from experiments.paper import experiment, print_table
from kcsearch.engine import schedule
from kcsearch.engine.batch import run_batch, warm_up
from kcsearch.engine.spec import make_spec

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


def search(shape, seconds, **fields):
    with TemporaryDirectory() as folder:
        db = f"{folder}/bench.db"
        summary = kcsearch.search(db=db, workers=0, timeout=seconds, **dict(zip("ndk", shape, strict=True)), **fields)
        return summary, list(kcsearch.cases(db, verdict="violation"))


def seconds_to(target, shape, limit, **fields):
    """The batches of a search, in order, until one proves the target. At `limit` it gives up and says that."""
    spec, lessons, start = make_spec(**dict(zip("ndk", shape, strict=True)), **fields), [], time.time()

    def watch(trial, case):
        if (
            case and case.verdict == "violation" and getattr(case, spec.objective) >= target
        ) or time.time() > start + limit:
            raise StopIteration

    try:
        for number in count():
            memory = []
            for taught in lessons[: schedule.horizon(number)]:
                memory = schedule.learn(memory, taught)
            lessons.append(run_batch(spec, number, schedule.FULL, memory, watch).lessons)
    except StopIteration:
        return min(time.time() - start, limit)


def records(shape, fields, target, seeds, limit):
    found = [search(shape, limit, seed=seed, **fields)[1] for seed in seeds]
    best = [max((getattr(case, fields["objective"]) for case in cases), default=0) for cases in found]
    return {"worst seed": min(best), "best seed": max(best)}


def samplers(shape, fields, target, seeds, limit):
    row = {}
    for sampler in ("tpe", "random"):
        spent = [seconds_to(target, shape, limit, seed=seed, sampler=sampler, **fields) for seed in seeds]
        row |= {f"{sampler}: {summary.__name__} s": round(summary(spent), 2) for summary in (median, mean, max)}
    return row | {"times faster, by the mean": round(row["random: mean s"] / row["tpe: mean s"], 1)}


def plain(shape, fields, target, seeds, limit):
    trials = round(50 * min(limit, 20))
    (seconds, moved), summary = baseline.run(*shape, trials), search(shape, limit, **fields)[0]
    theirs, ours = trials / seconds, summary.candidates / summary.seconds
    rates = {"its candidates/s": round(theirs), "ours": round(ours), "times more": round(ours / theirs)}
    return {"baseline: seconds": round(seconds, 1), "moved, unproven": moved} | rates


@experiment
@click.argument("table", type=click.Choice(["records", "samplers", "baseline"]))
@click.option("--shapes", help="Only these: n,d,k separated by spaces.")
@click.option("--seeds", default=3)
def main(quick, out, table, shapes, seeds):
    warm_up()
    rows, measure = [], {"records": records, "samplers": samplers, "baseline": plain}[table]
    for shape, fields, target in TARGETS[: 1 if quick else None]:
        if shapes is None or ",".join(map(str, shape)) in shapes.split():
            limit = 0.5 if quick else 60 if shape[0] >= 1000 else 20
            head = {"n, d, k": ", ".join(map(str, shape)), "search": ", ".join(fields.values()), "target": target}
            rows.append(head | measure(shape, fields, target, range(1, seeds + 1), limit))
    print_table(rows)


if __name__ == "__main__":
    main()
