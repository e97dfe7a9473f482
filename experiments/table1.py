"""Table 1: uniform points on a line, every k from 2 to √n, and a random transform that keeps the order.

Each cell counts the values of k at which the first clustering did not come back, averaged over the repeats. The first
three rows take that clustering from restarts, as the paper does, and the fourth from the proven optimum.
"""

import math
from collections import Counter

import click
import numpy as np
from paper import experiment, print_table

import kcsearch

SIZES = 100, 200, 400, 1000, 2000, 4000, 10_000
RANGE = 2**40  # the points are integers below this, so that the transform is exact


def transform(x, labels, rng):
    """Shrink each gap within a cluster by its own factor. A gap between two grows by what both of them lost."""
    gaps = np.diff(x)
    between = np.diff(labels) != 0
    lost = np.where(between, 0, gaps * rng.random(len(gaps))).astype(int)
    by_cluster = np.bincount(np.cumsum(between), lost).astype(int)
    lost[between] = -(by_cluster[:-1] + by_cluster[1:])
    return np.cumsum([0, *(gaps - lost)])


def proven(x, k):
    """The labels of the only optimum."""
    best = kcsearch.solve(x, k)
    assert best.proven and best.unique
    return best.labels


def errors(x, k, restarts, rng):
    """For each row of the table, 1 if its two clusterings differ, and otherwise 0."""

    def restarted(points):
        seed = rng.integers(2**31)
        return kcsearch.kmeans(points[:, None], k, restarts, seed, init="random").labels

    found = restarted(x)
    best = proven(x, k)
    after = transform(x, found, rng)
    clusters = [after[found == label] for label in range(k)]
    midpoints = [[(cluster.min() + cluster.max()) / 2] for cluster in clusters]
    pairs = {
        "variant 1: random starts": (found, restarted(after)),
        "variant 2: a start in each cluster": (found, kcsearch.kmeans(after[:, None], k, init=midpoints).labels),
        "control: the same points again": (found, restarted(x)),
        "proven optimum": (best, proven(transform(x, best, rng), k)),
        "the first clustering was not optimal": (found, best),
    }
    return {name: int(kcsearch.clustering_distance(*pair) > 0) for name, pair in pairs.items()}


def column(n, restarts, repeats):
    """The table's column for n points."""
    rng = np.random.default_rng(n)
    total = Counter()
    for _ in range(repeats):
        x = np.sort(rng.choice(RANGE, n, replace=False))
        for k in range(2, math.isqrt(n) + 1):
            total.update(errors(x, k, restarts or 100 * k, rng))
    setting = {"n": n, "values of k": math.isqrt(n) - 1, "restarts": restarts or "100·k", "repeats": repeats}
    return setting | {name: count / repeats for name, count in total.items()}


@experiment
@click.option("-n", "sizes", multiple=True, default=SIZES, help="Repeatable.")
@click.option("--restarts", type=int, help='By default 100·k, as we read the paper\'s "100k".')
@click.option("--repeats", default=10)
def main(quick, out, sizes, restarts, repeats):
    if quick:
        sizes = [100]
        restarts = 20
        repeats = 1
    columns = [column(n, restarts, repeats) for n in sizes]
    print_table(columns, turned=True)


if __name__ == "__main__":
    main()
