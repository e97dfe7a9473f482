"""How fast `kcsearch.solve` proves optima: on published instances, beside peers, and on many workers.

Times are CPU seconds of this process, which other programs on the machine change less than they do the clock. Only
`workers` and the timeouts go by the clock.
"""

import csv
import signal
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from decimal import Decimal
from fnmatch import fnmatch
from fractions import Fraction
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
import numpy as np
from sklearn import datasets
from sklearn.preprocessing import scale

import kcsearch
from experiments.benchmarks import scip
from kcsearch.points import Points
from kcsearch.proof.solver.portfolio import Optimum
from kcsearch.proof.solver.turns import Progress

AGREEMENT = 1e-7  # relative; some published costs have more digits than their data
NARROW_GAP = Fraction(1, 1000)  # about where the published runs on thousands of points stop
LONG_PROOF_POINTS = 10_000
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
    for X, k in ((points[:9], 3), (points, 2), (points, 5), (points[:, :1], 3), (points.reshape(-1, 8), 4)):
        kcsearch.solve(X, k)  # so that no row pays for compiling


@main.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--rows", multiple=True, default=["*"], help="Patterns of DATASET:K, such as 'iris:*' or 'gr666:2'.")
@click.option("--timeout", default=60.0, help="Seconds for each row.")
def published(folder: Path, rows: tuple[str, ...], timeout: float) -> None:
    """FOLDER holds optima.csv (dataset, k, published_cost, which may be blank) and a DATASET.csv for each data set."""
    _header("data", "n", "k", "published", "found", "is", "gap", "unique", "method", "work", "CPU s", "to 0.1%")
    proofs = []
    for row in csv.DictReader((folder / "optima.csv").read_text().splitlines()):
        name = row["dataset"]
        k = int(row["k"])
        if any(fnmatch(f"{name}:{k}", pattern) for pattern in rows):
            points = kcsearch.read_points(folder / f"{name}.csv", "all")
            found, *times = _solve_timing_the_gap(points, k, timeout)
            proofs.append(found.proven)
            costs = row["published_cost"], f"{float(found.cost):.10g}", _compared(found.cost, row["published_cost"])
            _row(name, len(found.labels), k, *costs, _gap(found), found.unique, found.method, found.work, *times)
    print(f"\nProven: {sum(proofs)} of {len(proofs)}.")


@main.command()
def standardized() -> None:
    """The data that ships with scikit-learn, with each column scaled to variance 1."""
    _header("data", "n", "d", "k", "gap", "unique", "method", "work", "CPU s")
    for name, k in (("wine", 3), ("breast_cancer", 2)):
        X = scale(getattr(datasets, f"load_{name}")().data)
        found, seconds = _timed(kcsearch.solve, X, k)
        _row(name, *X.shape, k, _gap(found), found.unique, found.method, found.work, seconds)


@main.command("scip")
@click.option("--timeout", default=20.0, help="Seconds for each row.")
def beside_scip(timeout: float) -> None:
    """Evenly spaced rows of Iris at k=3, beside SCIP on the textbook model."""
    _header("n", "cost", "gap", "CPU s", "SCIP: cost", "gap", "CPU s")
    for n in (10, 15, 25, 50, 150):
        X = datasets.load_iris().data[:: 150 // n]
        found, seconds = _timed(kcsearch.solve, X, 3, timeout=timeout)
        peer, peer_seconds = _timed(scip.solve, X, 3, timeout)
        peer_gap = "proven" if peer.proven else f"{peer.gap:.1%}"
        _row(n, f"{float(found.cost):.6g}", _gap(found), seconds, f"{peer.cost:.6g}", peer_gap, peer_seconds)


@main.command()
@click.option("-n", default=LONG_PROOF_POINTS, help="The number of points. The time grows with it.")
def workers(n: int) -> None:
    """One long proof, of Gaussian noise in 6 dimensions at k=2, here and on two workers. Ray's start is timed too."""
    X = np.rint(1000 * np.random.default_rng(0).normal(size=(n, 6)))
    _header("workers", "cost", "gap", "work", "seconds", "speed-up")
    seconds = []
    for count in (0, 2):
        start = time.perf_counter()
        found = kcsearch.solve(X, 2, timeout=300, workers=count)
        seconds.append(time.perf_counter() - start)
        times = f"{seconds[-1]:.1f}", f"{seconds[0] / seconds[-1]:.2f}"
        _row(count, f"{float(found.cost):.10g}", _gap(found), found.work, *times)


@main.command()
@quick_option
def two(quick: bool) -> None:
    """k=2 on 100,000 points in the plane and 10,000 in space."""
    _header("data", "n", "d", "proven", "method", "work", "CPU s")
    for n, d in ((100_000, 2), (10_000, 3)):
        for name, X in _samples(n // 100 if quick else n, d):
            found, seconds = _timed(kcsearch.solve, X, 2)
            _row(name, len(X), d, found.proven, found.method, found.work, seconds)


@main.command()
@quick_option
def line(quick: bool) -> None:
    """A million numbers at k=10, beside the peers that are installed. Excess is a peer's cost / the optimum − 1."""
    peers = [name for name in PEERS if find_spec(name)]
    _header("data", "proven", "CPU s", *(f"{name}: {what}" for name in peers for what in ("CPU s", "excess")))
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


def _solve_timing_the_gap(points: Points, k: int, timeout: float) -> tuple[Optimum, str, str]:
    """The result, its time, and the time of the first report of progress with a gap of at most `NARROW_GAP`."""
    start = time.process_time()
    narrow_at = []

    def watch(state: Progress) -> None:
        if state.lower_bound >= (1 - NARROW_GAP) * state.cost:
            narrow_at.append(f"{time.process_time() - start:.1f}")

    found, seconds = _timed(kcsearch.solve, points, k, timeout=timeout, progress=watch)
    return found, seconds, narrow_at[0] if narrow_at else ""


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


def _gap(found: Optimum) -> str:
    return "proven" if found.proven else f"{float(1 - found.lower_bound / found.cost):.3%}"


def _compared(cost: Fraction, published: str) -> str:
    """Published costs are cut or rounded at their last digit."""
    if not published:
        return ""
    difference = cost - Fraction(published)
    if abs(difference) <= max(10.0 ** int(Decimal(published).as_tuple().exponent), AGREEMENT * cost):
        return "the same"
    return "lower" if difference < 0 else "higher"


def _cost(x: Any, labels: Any) -> float:
    clusters = (x[labels == label] for label in np.unique(labels))
    return sum(len(cluster) * (cluster - cluster[0]).var() for cluster in clusters)


def _timed(function: Callable[..., Any], *args: Any, **options: Any) -> tuple[Any, str]:
    start = time.process_time()
    return function(*args, **options), f"{time.process_time() - start:.3f}"


def _header(*names: str) -> None:
    _row(*names)
    _row(*["---"] * len(names))


def _row(*cells: Any) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
