"""How the error of the γ-Voronoi extension falls as the labelled sample grows.

The space is three Gaussian blobs in 20 dimensions, where mean distances are steady although the blobs are wide. The
extension asks for half the margin that the blobs have. A point counts as an error if it is misplaced or left out.
"""

import numpy as np
from paper import axes, experiment, print_table

import kcsearch

SHARES = 0.5, 0.3, 0.2


def mean_error(X, labels, gamma, size, repeats, rng):
    """The share of the points that the extension of a random sample of this size gets wrong."""
    errors = []
    for _ in range(repeats):
        rows = rng.choice(len(X), size)
        found = kcsearch.voronoi_extension(X, rows, labels[rows], (1 + gamma) / 2)
        errors.append(kcsearch.clustering_distance(labels, found))
    return float(np.mean(errors))


@experiment
def main(quick, out):
    n = 300 if quick else 2000
    repeats = 10 if quick else 200
    rng = np.random.default_rng(0)
    sizes = [3, 6, 12, 24, 48, 96]
    rows = []
    plot = axes(xlabel="points in the sample", ylabel="mean share of points not recovered", xscale="log")
    for offset in (8, 10, 14):  # of each blob's centre, along an axis of its own
        labels = rng.choice(3, n, p=SHARES)
        centres = offset * np.eye(3, 20)
        X = (centres[labels] + rng.normal(size=(n, 20))).round(4)
        measured = kcsearch.clusterability(X, labels)
        errors = [mean_error(X, labels, measured["gamma"], size, repeats, rng) for size in sizes]
        rows.append(measured | {f"sample of {size}": error for size, error in zip(sizes, errors, strict=True)})
        plot.plot(sizes, errors, "o-", label=f"γ = {measured['gamma']:.2f}")
    print_table(rows)
    plot.set_yscale("symlog", linthresh=1e-5)
    plot.legend()
    plot.figure.savefig(out / "recovery.png")


if __name__ == "__main__":
    main()
