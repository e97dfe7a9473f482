"""Theorem 4: the engine's hunt on a line, its smallest counterexample, and the step of the proof that this breaks."""

from itertools import combinations

import numpy as np
from paper import draw_case, experiment, print_table, save_cases, violations

import kcsearch

TRIALS = {("8", "3"): 150, ("9:12", "3"): 50}  # for each n and k
QUICK_TRIALS = {("9:12", "3"): 50}


def points_from_left(case):
    """The place and the cluster of each point, on both sides."""
    for row in case.before[:, 0].argsort():
        yield {
            "before": case.before[row, 0],
            "labels_before": case.labels_before[row],
            "after": case.after[row, 0],
            "labels_after": case.labels_after[row],
        }


def broken_steps(case):
    """The proof has the means of the pieces, into which the rival cuts a cluster of Γ, come closer."""
    for cluster in range(case.k):
        inside = case.labels_before == cluster
        pieces = [inside & (case.labels_after == label) for label in np.unique(case.labels_after[inside])]
        for first, second in combinations(pieces, 2):
            row = {"piece": case.before[first, 0].tolist(), "other piece": case.before[second, 0].tolist()}
            sides = {"means apart before": case.before, "after": case.after}
            yield row | {name: abs(X[first].mean() - X[second].mean()) for name, X in sides.items()}


@experiment
def main(quick, out):
    rows = []
    found = []
    for (n, k), trials in (QUICK_TRIALS if quick else TRIALS).items():
        tried, cases = violations(out, f"line-{n}-{k}", trials, n=n, d=1, k=k, objective="strength")
        fewest = min((case.n for case in cases), default="")
        rows.append({"n": n, "k": k} | tried | {"fewest points": fewest})
        found += cases
    print_table(rows)

    smallest = min(found, key=lambda case: (case.n, -case.strength))
    case = kcsearch.shrink(smallest, out / "papers.db")
    print_table(list(points_from_left(case)), turned=True)
    print_table(list(broken_steps(case)))
    draw_case(case, out / "line.png")
    save_cases([case], out / "line.jsonl")


if __name__ == "__main__":
    main()
