"""`kcsearch.kmeans` beside scikit-learn, SciPy, faiss and R: one thread each, every restart run to convergence.

The peers get float32 where they take it, and keep their own tests of convergence. An absent peer is skipped.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import shutil
import subprocess
import time
from functools import partial
from importlib.util import find_spec
from statistics import median
from tempfile import NamedTemporaryFile

import click
import numpy as np
from scipy.cluster import vq

import kcsearch
from experiments.paper import experiment, print_table

SHAPES = (
    "12,2,2 30,5,4 50,2,3 50,8,10 50,32,25 200,3,4 300,30,3 500,16,6 1000,2,8 1000,2,100 1000,32,4 1000,32,40 "
    "4000,3,2 5000,32,50 10000,8,10 30000,16,30 100000,1,2 100000,2,3 100000,2,100 100000,32,2 100000,32,4 "
    "100000,32,100"
)
LEAST_SECONDS = 0.05  # a call is repeated for this long
R = """a <- as.integer(commandArgs(TRUE)[-1]); X <- matrix(readBin(commandArgs(TRUE)[1], "double", a[1] * a[2]), a[1])
run <- function() { set.seed(a[5]); suppressWarnings(kmeans(X, a[3], iter.max = 1000, nstart = a[4])) }
if (a[1] <= 1000) invisible(run())
start <- Sys.time(); calls <- 0
spent <- 0
while (spent < 0.05) { fit <- run(); calls <- calls + 1; spent <- as.numeric(Sys.time() - start, units = "secs") }
cat(sprintf("%.17g", c(spent / calls, t(fit$centers))))"""


def timed(fit):
    start, calls = time.perf_counter(), 0
    while not calls or time.perf_counter() < start + LEAST_SECONDS:
        centers, calls = fit(), calls + 1
    return (time.perf_counter() - start) / calls, centers


def ours(X, k, restarts, seed):
    return timed(lambda: kcsearch.kmeans(X, k, restarts, seed).centers)


def sklearn(X, k, restarts, seed):
    from sklearn.cluster import KMeans

    model, X = KMeans(k, n_init=restarts, max_iter=1000, random_state=seed), X.astype(np.float32)
    return timed(lambda: model.fit(X).cluster_centers_)


def scipy(X, k, restarts, seed):
    return timed(partial(lambda X: vq.kmeans(X, k, restarts, rng=seed)[0], X.astype(np.float32)))


def faiss(X, k, restarts, seed):
    from faiss import Kmeans

    options = {"min_points_per_centroid": 1, "max_points_per_centroid": len(X)}  # by default it clusters a sample
    model, X = Kmeans(X.shape[1], k, niter=1000, nredo=restarts, seed=seed, **options), X.astype(np.float32)
    return timed(lambda: (model.train(X), model.centroids)[1])


def r(X, k, restarts, seed):
    with NamedTemporaryFile() as file:
        X.T.tofile(file.name)
        arguments = map(str, (file.name, *X.shape, k, restarts, seed))
        seconds, *centers = map(float, subprocess.check_output(["Rscript", "-e", R, *arguments]).split())
    return seconds, np.reshape(centers, (k, -1))


def data(kind, n, d, k, seed):
    rng = np.random.default_rng(seed)
    return (
        rng.random((n, d))
        if kind == "uniform"
        else rng.uniform(-10, 10, (k, d))[np.arange(n) % k] + rng.normal(size=(n, d))
    )


def compare(kind, n, d, k, peers):
    restarts, seeds = (64, 5) if n * d * k < 2 * 10**6 else (8, 3) if n * d * k < 10**8 else (2, 1)
    if n * d * k > 10**5:  # a peer that is far behind on one restart is not run on all
        probes = {peer: peer(data(kind, n, d, k, 0), k, 1, 0)[0] for peer in peers}
        peers = [peer for peer in peers if probes[peer] < 3 * min(probes.values())]
    seconds, costs = ({solver: [] for solver in (ours, *peers)} for _ in range(2))
    for seed in range(seeds):
        X = data(kind, n, d, k, seed)
        for solver in seconds:
            spent, centers = solver(X, k, restarts, seed)
            seconds[solver].append(spent)
            costs[solver].append((vq.vq(X, centers.astype(float))[1] ** 2).sum())
    peer = min(peers, key=lambda peer: median(seconds[peer]))
    return {
        "n, d, k": f"{n}, {d}, {k}",
        "data": kind,
        "restarts": restarts,
        "ms": 1000 * median(seconds[ours]),
        "fastest peer": peer.__name__,
        "its ms": 1000 * median(seconds[peer]),
        "times faster": round(median(seconds[peer]) / median(seconds[ours]), 1),
        "cost / its cost": f"{median(np.divide(costs[ours], costs[peer])):.5f}",
    }


@experiment
@click.option("--shapes", default=SHAPES, help="n,d,k separated by spaces.")
def main(quick, out, shapes):
    peers = [peer for peer in (sklearn, scipy, faiss) if find_spec(peer.__name__)] + [r] * bool(shutil.which("Rscript"))
    for solver in (ours, *peers):
        solver(data("uniform", 20, 2, 2, 0), 2, 1, 0)
    shapes = [map(int, shape.split(",")) for shape in shapes.split()[: 1 if quick else None]]
    print_table([compare(kind, n, d, k, peers) for n, d, k in shapes for kind in ("clustered", "uniform")])


if __name__ == "__main__":
    main()
