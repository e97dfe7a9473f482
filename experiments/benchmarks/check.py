"""Seconds to read points, check a pair and shrink a case, through the Python functions, with the kernels compiled."""

import time
from functools import partial

import numpy as np

import kcsearch
from experiments.paper import experiment, print_table


def readings(n, out):
    X = np.random.default_rng(0).normal(size=(n, 2))
    for name, form in (("6 places", "%.6f"), ("19 digits", "%.18e")):
        np.savetxt(out / "points.csv", X, form, ",")
        yield f"read {n:,} × 2, text of {name}", lambda: kcsearch.read_points(out / "points.csv")
        yield "  np.loadtxt of that file, inexact", lambda: np.loadtxt(out / "points.csv", delimiter=",")
    for name, array in (("integers", (X * 1e6).astype(int)), ("short decimals", X.round(6)), ("float64", X)):
        yield f"read {n:,} × 2, array of {name}", partial(kcsearch.read_points, array)


def checks(sizes):
    for n in sizes:
        side = np.arange(n)[:, None] % 2
        X = 2 * np.random.default_rng(0).integers(10**5, size=(n, 2)) + side * 10**6
        yield f"check {n:,} × 2, one cluster halved", partial(kcsearch.check, X, np.where(side, X, X // 2), 2)
    X = np.random.default_rng(0).normal(size=(sizes[1], 2))
    yield f"check {len(X):,} × 2, turned in floats", lambda: kcsearch.check(X, X @ [[0.6, 0.8], [-0.8, 0.6]], 2)


def shrinks(n):
    square = [[0, 0], [-2, -1], [-1, 1], [2, 0]], [[0, 0], [-2, -1], [-1, -1], [2, 0]]
    sides = [np.c_[np.repeat(side, n // 4, axis=0) * 10**5, np.arange(n) % (n // 4)] for side in square]
    case = kcsearch.check(*sides, 2)
    yield f"shrink a violation of {n:,} × 3", lambda: kcsearch.shrink_case(case)
    sides = [[-36, 15], [-36, -15], [0, 0], [38, 0]], [[-39, 0], [-39, 0], [0, 0], [38, 0]]
    half = kcsearch.check(*(np.c_[np.repeat(side, [5, 5, 20, 10], axis=0) * 1000, range(40)] for side in sides), 2)
    yield "shrink a violation of 40 × 3 with share>=0.5", lambda: kcsearch.shrink_case(half, where="share>=0.5")


def timeouts(shapes):
    """Each should end within 3 s of its timeout."""
    for n, d, k in shapes:
        X = np.random.default_rng(0).normal(size=(n, d)) + np.arange(n)[:, None] % k * 20
        sides = kcsearch.read_points(X), kcsearch.read_points(X[:, ::-1].copy())
        name = f"check {n:,} × {d:,} floats, axes reversed, k={k:,}, timeout 2"
        yield name, partial(kcsearch.check, *sides, k, timeout=2)


@experiment
def main(quick, out):
    rows = []
    kcsearch.shrink_case(kcsearch.check([0, 1, 9, 11], [0, 1, 10, 11], 2))
    sizes = (10, 100) if quick else (40, 10_000, 100_000)
    limits = timeouts([(100, 2, 2)] if quick else [(200_000, 2, 2), (20_000, 2, 10_000), (10**6, 16, 3), (10**7, 2, 2)])
    for tasks in (readings(1000 if quick else 10**6, out), checks(sizes), shrinks(40 if quick else 4000), limits):
        for name, task in tasks:
            start = time.perf_counter()
            task()
            rows.append({"task": name, "seconds": round(time.perf_counter() - start, 3)})
    print_table(rows)


if __name__ == "__main__":
    main()
