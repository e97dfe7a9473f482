"""On one core: the seconds to make certificates and to check them with the stand-alone script, and their sizes."""

import csv
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import numpy as np

import kcsearch
from experiments.benchmarks.search import TARGETS
from experiments.paper import print_table
from kcsearch.checking.handout import write_checker
from kcsearch.points import read_points
from kcsearch.proof.certificates import certify_optimum
from kcsearch.proof.solver.portfolio import optimum

TIMEOUT = 600
RECORDS = [
    *((shape, options) for shape, options, _ in TARGETS),
    *((shape, {"objective": "moved"}) for shape in ((1000, 2, 12), (1000, 3, 12), (2000, 10, 5), (2000, 16, 8))),
    ((40, 2, 2), {"objective": "moved", "where": "spacing>=0.03"}),
    ((60, 2, 3), {"objective": "moved", "where": "spacing>=0.02"}),
    ((200, 2, 2), {"objective": "moved", "where": "spacing>=0.01"}),
]
OUTCOMES = ("holds", "WRONG", "unreadable", "undecided")  # by the checker's exit code

full_option = click.option("--full", is_flag=True, help="The whole table, which takes minutes more.")


def measure(make: Callable[[], Iterable[dict[str, Any]]]) -> dict[str, Any]:
    """Make some lines, and have the script check them in a process of its own."""
    started = time.perf_counter()
    lines = list(make())
    made = time.perf_counter()
    with TemporaryDirectory() as folder:
        write_checker(Path(folder, "check.py"))
        Path(folder, "claims.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
        run = subprocess.run([sys.executable, "-I", "-S", "check.py", "claims.jsonl"], cwd=folder, capture_output=True)
    is_bound = any(line.get("unique", True) is None for line in lines)
    proofs = [proof for line in lines for proof in line["certificate"].values() if isinstance(proof, dict)]
    return {
        "rules": ", ".join(sorted({proof["rule"] for proof in proofs})),
        "outcome": "a bound only" if is_bound else OUTCOMES[run.returncode],
        "seconds to make": round(made - started, 2),
        "seconds to check": round(time.perf_counter() - made, 2),
        "certificate, kB": round(sum(len(json.dumps(line["certificate"])) for line in lines) / 1000, 1),
        "with the points, kB": round(sum(len(json.dumps(line)) for line in lines) / 1000, 1),
    }


def measure_optimum(points: Any, k: int) -> dict[str, Any]:
    """The time to make includes the solver's."""
    X = read_points(points).integers
    return measure(lambda: [certify_optimum(X, optimum(X, k, work=None, timeout=TIMEOUT), timeout=TIMEOUT)])


def measure_cases(cases: list[kcsearch.Case]) -> dict[str, Any]:
    return measure(lambda: (kcsearch.certify(case, timeout=TIMEOUT) for case in cases if case.verdict != "unproven"))


def searched(seconds: float, **options: Any) -> list[kcsearch.Case]:
    with TemporaryDirectory() as folder:
        kcsearch.search(db=f"{folder}/bench.db", workers=0, timeout=seconds, **options)
        return list(kcsearch.cases(f"{folder}/bench.db", sort=options.get("objective", "best")))


@click.group(help=__doc__)
def main() -> None:
    points = np.random.default_rng(0).normal(size=(100, 2))
    for k in (2, 5):  # so that no row pays for compiling
        measure_optimum(points, k)


@main.command()
@click.option("--seconds", default=40.0, help="Of the search: on one core, 40 s do what two do by default.")
def search(seconds: float) -> None:
    """All the cases of a default search."""
    cases = searched(seconds)
    print_table([{"cases": len(cases)} | measure_cases(cases)])


@main.command()
@full_option
def records(full: bool) -> None:
    """The best violation of a search for each row of the table of records: of 3 s, or with --full of 20 s."""
    rows = []
    for (n, d, k), options in RECORDS:
        found = [case for case in searched(20 if full else 3, n=n, d=d, k=k, **options) if case.verdict == "violation"]
        row = {"n, d, k": f"{n}, {d}, {k}", "search": ", ".join(map(str, options.values()))}
        if found:
            rows.append(row | {"moved": found[0].moved} | measure_cases(found[:1]))
        else:
            print(f"The search found no violation for {row}.")
    print_table(rows)


@main.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def published(folder: Path) -> None:
    """The optima in FOLDER: optima.csv (dataset, k), and a DATASET.csv for each."""
    rows = []
    for row in csv.DictReader((folder / "optima.csv").read_text().splitlines()):
        measured = measure_optimum(folder / f"{row['dataset']}.csv", int(row["k"]))
        rows.append({"data": row["dataset"], "k": row["k"]} | measured)
    print_table(rows)
    seconds = [row["seconds to make"] + row["seconds to check"] for row in rows if row["outcome"] == "holds"]
    print(
        f"\n{len(seconds)} of {len(rows)} hold, {sum(s <= 60 for s in seconds)} within 60 s, in {sum(seconds):.0f} s."
    )


@main.command()
@full_option
def two(full: bool) -> None:
    """k=2 on 100,000 points in the plane: the hardest kind, or with --full four kinds."""
    random = np.random.default_rng(1)
    noise = random.normal(size=(100_000, 2))
    samples = {
        "Gaussian": noise,
        "clustered": noise + 4 * random.normal(size=(10, 2))[random.integers(10, size=len(noise))],
        "uniform": random.random(noise.shape),
        "half 1e9 away": noise + 1e9 * random.integers(2, size=(len(noise), 1)),
    }
    print_table([{"data": name} | measure_optimum(samples[name], 2) for name in (samples if full else ["Gaussian"])])


if __name__ == "__main__":
    main()
