"""How loose Theorems 9 and 10 are: the widest gap, as a share of theirs, at which their conclusion still fails.

Theorem 10's fails on the first side of a violation, which the engine looks for. Theorem 9's fails wherever a partition
is not optimal, so a random climb over small integer points is enough.
"""

import numpy as np
from paper import experiment, print_table, save_cases, violations

import kcsearch

SHAPES = [("4:8", 2), ("9:24", 2), ("25:100", 2), ("5:8", 3), ("9:24", 3)]
SIZES = [(2, 1), (3, 1), (8, 1), (4, 4), (2, 1, 1), (4, 2, 2)]


def share_10(case):
    return kcsearch.separation(case.before, case.labels_before).share_10


def point_or_cluster(labels, rng):
    """The mask of one random point, or as often that of a whole cluster."""
    if rng.random() < 0.5:
        return np.arange(len(labels)) == rng.integers(len(labels))
    return labels == rng.choice(labels)


def widest_for_9(sizes, steps):
    """The widest share at which clusters of these sizes in the plane are proven not to be the optimum."""
    rng = np.random.default_rng(0)
    labels = np.repeat(range(len(sizes)), sizes)
    X = rng.integers(-1000, 1000, (len(labels), 2))
    best = -np.inf
    for step in np.geomspace(1000, 2, steps):
        Y = X + point_or_cluster(labels, rng)[:, None] * rng.normal(0, step, 2).round().astype(int)
        share = kcsearch.separation(Y, labels).share_9
        if share > best:
            optimum = kcsearch.solve(Y, len(sizes))
            if optimum.unique and kcsearch.clustering_distance(optimum.labels, labels) > 0:
                X = Y
                best = share
    return best


@experiment
def main(quick, out):
    rows = []
    widest = []
    for n, k in SHAPES[:1] if quick else SHAPES:
        tried, cases = violations(out, f"gap-{n}-{k}", 8 if quick else 100, n=n, d="2:3", k=k, objective="gap")
        widest.append(max(cases, key=share_10))
        rows.append({"n": n, "k": k} | tried | {"share of Theorem 10's gap": share_10(widest[-1])})
    print_table(rows)
    save_cases(widest, out / "gaps.jsonl")

    climbs = []
    for sizes in SIZES[:1] if quick else SIZES:
        share = widest_for_9(sizes, 100 if quick else 4000)
        climbs.append({"cluster sizes": sizes, "share of Theorem 9's gap": share})
    print_table(climbs, turned=True)


if __name__ == "__main__":
    main()
