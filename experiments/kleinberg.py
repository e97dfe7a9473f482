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
    """The distance between two points, by their blocks."""
    return np.array([[within_halves, R, R + DELTA], [R, within_halves, R + DELTA], [R + DELTA, R + DELTA, EPSILON]])


def medoid_cost(D, counts):
    """Of one cluster that takes `counts` points from the blocks, about its best member."""
    return min(int(D[i] ** 2 @ counts - D[i, i] ** 2) for i in np.flatnonzero(counts))


def kmeans_cost(D, counts):
    """Of one such cluster: its squared distances over all ordered pairs, divided by twice its size."""
    squares = counts @ D**2 @ counts - counts @ D.diagonal() ** 2  # no point is paired with itself
    return Fraction(int(squares), 2 * int(counts.sum()))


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
    """The table's row for one side of the transform."""
    D = block_distances(within_halves)
    blocks = np.repeat(range(3), sizes)
    matrix = D[blocks][:, blocks]
    np.fill_diagonal(matrix, 0)
    row = {"points in X, Y": f"{sizes[:2].sum()}, {sizes[2]}", "side": name}
    for objective, cost in (("medoids", medoid_cost), ("k-means", kmeans_cost)):
        own = sum(cost(D, sizes * np.equal(GAMMA, label)) for label in (0, 1))
        best = optimum(cost, D, sizes)
        row[f"{objective}: Γ"] = f"{float(own):.1f}"
        row[f"{objective}: optimum"] = f"{float(best):.1f}"
    points = embed(matrix)
    return row | {
        "restarts on the embedding": f"{kcsearch.kmeans(points, 2, 256).cost:.1f}",
        "least dimension": points.shape[1],
        "γ": kcsearch.clusterability(matrix, np.take(GAMMA, blocks), distances=True)["gamma"],
    }


def draw_quotient(path):
    """How far the two objectives differ on a cluster that takes points from both X and Y."""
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
    rows = []
    for in_x, in_y in shapes:
        sizes = np.array([in_x // 2, in_x // 2, in_y])
        rows.append(side("before", R, sizes))
        rows.append(side("after", CLOSER, sizes))
    print_table(rows)
    draw_quotient(out / "kleinberg.png")


if __name__ == "__main__":
    main()
