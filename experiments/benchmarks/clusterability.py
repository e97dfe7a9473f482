"""Seconds and peak memory of the `clusterability` command, start-up and reading the file included."""

import json
import shlex

import numpy as np
from scipy.spatial.distance import cdist

from experiments.benchmarks.commands import measure
from experiments.paper import experiment, print_table


def run(*args):
    seconds, megabytes, output = measure(shlex.join(["clusterability", *map(str, args), "--format", "json"]), True)
    found = json.loads(output)
    result = {name: len(value) for name, value in found.items() if name in ("clusterings", "clusters")} or found
    shown = ", ".join(f"{name} {value:.3g}" for name, value in result.items())
    return {"seconds": round(seconds, 2), "MB": round(megabytes), "result": shown}


def blobs(n, d, spread):
    """Eight blobs, in pairs of pairs of pairs."""
    rng = np.random.default_rng(0)
    labels = np.arange(n) % 8
    centres = sum(20**level * rng.normal(size=(8, d))[labels >> level] for level in range(3))
    return (centres + spread * rng.normal(size=(n, d))).round(6), labels


def tasks(large, small, out):
    family = ("--alpha", 0.01, "--gamma", 3.01)
    sampling = ("--alpha", 0.1, "--gamma", 1.5)
    for d in (2, 10, 50):
        X, labels = blobs(large, d, 0.02)
        np.save(out / "labels.npy", labels)
        yield f"α and γ, {large:,} × {d}", X, ("--labels", out / "labels.npy")
    X = blobs(small, 10, 0.02)[0]
    yield f"γ > 3 family, {small:,} × 10", X, family
    yield f"γ > 3 family, {small:,} uniform on a line", np.random.default_rng(0).random(small).round(6), family
    yield f"γ > 3 family, {small:,} × {small:,} matrix", cdist(X, X).round(6), ("--distances", *family)
    yield f"sampling at γ = 1.5, {small:,} × 10", X, sampling
    yield f"sampling at γ = 1.5, {large:,} × 10", blobs(large, 10, 0.02)[0], sampling
    yield "all subsets of 20 points", X[:20], sampling


@experiment
def main(quick, out):
    rows = []
    path = out / "points.npy"
    for name, X, options in tasks(*((200, 40) if quick else (20_000, 2000)), out):
        np.save(path, X)
        if not rows or "--distances" in options:
            run(path, *options)  # compiles a kernel
        rows.append({"task": name} | run(path, *options))
    print_table(rows)


if __name__ == "__main__":
    main()
