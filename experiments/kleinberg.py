"""Figure 1 and Theorems 1 to 3: Kleinberg's construction, under his medoid objective and under the k-means cost.

X has m points at distance r from each other, Y has fewer at distance ε, and the two lie r + δ apart. The transform
brings the points within each half of X to distance r′.
"""

from fractions import Fraction
from itertools import product

import numpy as np
from paper import axes, experiment, print_table

import kcsearch

# the paper's values for Figure 1
R = 10
EPSILON = 8
DELTA = 1
CLOSER = 2  # r′
GAMMA = (0, 0, 1)  # the cluster of each of the three blocks: the halves of X, and Y


def block_distances(within_halves):
    return np.array([[within_halves, R, R + DELTA], [R, within_halves, R + DELTA], [R + DELTA, R + DELTA, EPSILON]])


def medoid_cost(D, counts):
    """Of one cluster that takes `counts` points from the blocks, about its best member."""
    return min(int(D[i] ** 2 @ counts - D[i, i] ** 2) for i in np.flatnonzero(counts))


def kmeans_cost(D, counts):
    return Fraction(int(counts @ D**2 @ counts - counts @ D.diagonal() ** 2), 2 * int(counts.sum()))


def optimum(cost, D, sizes):
    """The least cost of two clusters. The points of a block are alike, so only their counts matter."""
    parts = (np.array(counts) for counts in product(*(range(size + 1) for size in sizes)))
    return min(cost(D, part) + cost(D, sizes - part) for part in parts if 0 < part.sum() < sizes.sum())


def embed(D):
    """Points with these distances, in the fewest dimensions (classical scaling)."""
    centring = np.eye(len(D)) - 1 / len(D)
    values, vectors = np.linalg.eigh(-centring @ D**2 @ centring / 2)
    assert values.min() > -1e-9 * values.max(), "no Euclidean space holds these distances"
    kept = values > 1e-9 * values.max()
    return vectors[:, kept] * np.sqrt(values[kept])


def side(name, within_halves, sizes):
    D = block_distances(within_halves)
    blocks = np.repeat(range(3), sizes)
    matrix = D[blocks][:, blocks] * (1 - np.eye(len(blocks), dtype=int))
    row = {"points in X, Y": f"{sizes[:2].sum()}, {sizes[2]}", "side": name}
    for objective, cost in (("medoids", medoid_cost), ("k-means", kmeans_cost)):
        own = sum(cost(D, sizes * np.equal(GAMMA, label)) for label in (0, 1))
        row |= {
            f"{objective}: Γ": f"{float(own):.1f}",
            f"{objective}: optimum": f"{float(optimum(cost, D, sizes)):.1f}",
        }
    points = embed(matrix)
    return row | {
        "restarts on the embedding": f"{kcsearch.kmeans(points, 2, 256).cost:.1f}",
        "least dimension": points.shape[1],
        "γ": kcsearch.clusterability(matrix, np.take(GAMMA, blocks), distances=True)["gamma"],
    }


def draw_quotient(path):
    plot = axes(xlabel="points from X in the cluster", ylabel="medoid objective / k-means cost", xscale="log")
    D = block_distances(R)
    from_x = np.unique(np.geomspace(2, 1000, 80).astype(int))
    for from_y in (0, 10, 100, 1000):
        clusters = [np.array([a, 0, from_y]) for a in from_x]
        plot.plot(from_x, [medoid_cost(D, C) / kmeans_cost(D, C) for C in clusters], label=f"{from_y} from Y")
    plot.legend()
    plot.figure.savefig(path)


@experiment
def main(quick, out):
    shapes = [(8, 2)] if quick else [(8, 2), (20, 2), (100, 5), (200, 10)]
    sides = ("before", R), ("after", CLOSER)
    print_table([side(*each, np.array([m // 2, m // 2, y])) for m, y in shapes for each in sides])
    draw_quotient(out / "kleinberg.png")


if __name__ == "__main__":
    main()
