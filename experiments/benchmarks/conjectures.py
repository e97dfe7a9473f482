"""On one core, by CPU time: how soon a search proves a violation that meets a hypothesis."""

from math import inf
from statistics import median

import click

from experiments.benchmarks.search import CHECKOUT, best_of, named, probe, seconds_to
from experiments.paper import experiment, print_table
from kcsearch.space.geometries import grid_spacing

SECONDS = 20


def fifth_of_a_grid(n, d=2):
    return f"spacing>={grid_spacing(n, d) / 5:.4g}"


# The shape, the hypothesis, the objective, and the value at which a run stops.
TARGETS = [
    ((40, 2, 2), "spacing>=0.03", "moved", 20),
    ((60, 2, 3), fifth_of_a_grid(60), "moved", 20),
    ((200, 2, 2), fifth_of_a_grid(200), "moved", 80),
    ((1000, 2, 2), fifth_of_a_grid(1000), "moved", 400),
    ((24, 2, 2), "alpha>=1/2", "moved", 1),
    ((60, 2, 3), "alpha>=1/3", "moved", 1),
    ((40, 2, 4), "alpha>=1/4", "moved", 1),
    (("8:40", 2, 2), "alpha>=0.25", "gamma", 2.8),
    ((16, 3, 2), "alpha>=0.25", "gamma", 3.001),
]
FIXED_SHAPES = [(60, 2, 3), (200, 2, 2)]
FIXED_GEOMETRIES = ["blobs", "uniform"]


def times(run, seeds, seconds, targets):
    for shape, bound, objective, target in targets:
        results = [run(shape, seconds, target, seed=seed, where=[bound], objective=objective) for seed in seeds]
        spent = [seconds_to(target, result) for result in results]
        asked = {"hypothesis": f"`{bound}`", "target": f"{objective} ≥ {target}"}
        yield named(shape) | asked | {"median s": median(spent), "most s": max(spent)}


def comparison(run, seed):
    """The fixed geometries have no bound on their spacing, which can only help them."""
    for shape in FIXED_SHAPES:
        spread = run(shape, SECONDS, inf, seed=seed, where=[fifth_of_a_grid(shape[0])])
        fixed = run(shape, SECONDS, inf, seed=seed, geometry=FIXED_GEOMETRIES)
        moved = {"moved, at a fifth of a grid's spacing": best_of(spread), "on blobs and uniform": best_of(fixed)}
        yield named(shape) | moved


@experiment
@click.option("--seeds", default=3)
@click.option("--full", is_flag=True, help="Also the best of 20 s with a spacing, beside that on fixed geometries.")
def main(quick, out, seeds, full):
    with probe(CHECKOUT) as run:
        print_table(list(times(run, range(1, seeds + 1), SECONDS, TARGETS[:1] if quick else TARGETS)))
        if full:
            print_table(list(comparison(run, seed=1)))


if __name__ == "__main__":
    main()
