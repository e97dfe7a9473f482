"""How fast `kcsearch.solve` proves optima: published instances, two clusters at scale, and one dimension."""

import csv
import signal
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatch
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
import numpy as np

import kcsearch

AGREEMENT = 1e-5  # relative: the published costs are truncated
PEER_SECONDS = 120
PEERS: dict[str, Callable[[Any, Any, int], Any]] = {  # each returns labels
    "ckwrap": lambda module, x, k: module.ckmeans(x, k).labels,
    "kmeans1d": lambda module, x, k: module.cluster(x, k).clusters,
    "fast1dkmeans": lambda module, x, k: module.cluster(x, k),
}

quick_option = click.option("--quick", is_flag=True, help="A hundredth of the points.")


@click.group(help=__doc__)
def main() -> None:
    points = np.random.default_rng(0).normal(size=(100, 2))
    for X, k in ((points[:9], 3), (points, 2), (points, 5), (points[:, :1], 3)):  # so that no row pays for compiling
        kcsearch.solve(X, k)


@main.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--rows", multiple=True, default=["*"], help="Patterns of DATASET:K, such as 'iris:*' or 'gr666:2'.")
@click.option("--timeout", default=60.0, help="Seconds for each row.")
def published(folder: Path, rows: tuple[str, ...], timeout: float) -> None:
    """FOLDER holds optima.csv (dataset, k, published_cost) and a DATASET.csv for each data set."""
    _header("data", "n", "k", "published", "found", "agrees", "proven", "unique", "method", "work", "seconds")
    proofs = []
    for row in csv.DictReader((folder / "optima.csv").read_text().splitlines()):
        name, k, cost = row["dataset"], int(row["k"]), float(row["published_cost"])
        if any(fnmatch(f"{name}:{k}", pattern) for pattern in rows):
            found, seconds = _timed(kcsearch.solve, folder / f"{name}.csv", k, timeout=timeout)
            proofs.append(found.proven)
            costs = row["published_cost"], f"{float(found.cost):.8g}", abs(found.cost / cost - 1) < AGREEMENT
            _row(name, len(found.labels), k, *costs, found.proven, found.unique, found.method, found.work, seconds)
    print(f"\nProven: {sum(proofs)} of {len(proofs)}.")


@main.command()
@quick_option
def two(quick: bool) -> None:
    """k=2 on 100,000 points in the plane and 10,000 in space."""
    _header("data", "n", "d", "proven", "method", "work", "seconds")
    for n, d in ((100_000, 2), (10_000, 3)):
        for name, X in _samples(n // 100 if quick else n, d):
            found, seconds = _timed(kcsearch.solve, X, 2)
            _row(name, len(X), d, found.proven, found.method, found.work, seconds)


@main.command()
@quick_option
def line(quick: bool) -> None:
    """A million numbers at k=10, beside the peers that are installed. Excess is a peer's cost / the optimum − 1."""
    peers = [name for name in PEERS if find_spec(name)]
    _header("data", "proven", "seconds", *(f"{name}: {what}" for name in peers for what in ("seconds", "excess")))
    for name, X in _samples(10_000 if quick else 1_000_000, 1):
        x = X[:, 0]
        found, seconds = _timed(kcsearch.solve, X, 10)
        cells = [name, found.proven, seconds]
        for peer in peers:
            with ProcessPoolExecutor(1) as pool:  # some peers crash on some of the data
                try:
                    labels, seconds = pool.submit(_run_peer, peer, x).result()
                    cells += seconds, f"{_cost(x, np.asarray(labels)) / _cost(x, found.labels) - 1:.2g}"
                except Exception as error:
                    cells += "crashed", type(error).__name__
        _row(*cells)


def _run_peer(name: str, x: Any) -> tuple[Any, str]:
    PEERS[name](import_module(name), np.arange(100.0) ** 2, 10)
    signal.alarm(PEER_SECONDS)  # ends the process
    return _timed(PEERS[name], import_module(name), x, 10)


def _samples(n: int, d: int) -> Iterable[tuple[str, Any]]:
    random = np.random.default_rng(1)
    noise = random.normal(size=(n, d))
    yield "clustered", noise + 4 * random.normal(size=(10, d))[random.integers(10, size=n)]
    yield "Gaussian", noise
    yield "uniform", random.random((n, d))
    yield "half 1e9 away", noise + 1e9 * random.integers(2, size=(n, 1))


def _cost(x: Any, labels: Any) -> float:
    clusters = (x[labels == label] for label in np.unique(labels))
    return sum(len(cluster) * (cluster - cluster[0]).var() for cluster in clusters)


def _timed(function: Callable[..., Any], *args: Any, **options: Any) -> tuple[Any, str]:
    start = time.perf_counter()
    return function(*args, **options), f"{time.perf_counter() - start:.3f}"


def _header(*names: str) -> None:
    _row(*names)
    _row(*["---"] * len(names))


def _row(*cells: Any) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
