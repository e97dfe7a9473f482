"""Checks cases exported by kcsearch in exact arithmetic, and shares no code with it.

Usage: python3 THIS_FILE cases.jsonl

It checks each case's verdict, labels and costs. Exit code: 0 all hold; 1 one is wrong; 2 the file cannot be read;
3 none is wrong, but one is too large to enumerate or claims no proof.
"""

import json
import sys
from fractions import Fraction
from itertools import combinations
from pathlib import Path

MAX_POINTS, MAX_STEPS = 200, 300_000  # some seconds for a side of a case
Points = list[list[int]]
Partition = frozenset[tuple[int, ...]]


def squared(a: list[int], b: list[int]) -> int:
    return sum((u - v) ** 2 for u, v in zip(a, b, strict=True))


def partition(labels: list[int]) -> Partition:
    return frozenset(tuple(i for i, other in enumerate(labels) if other == label) for label in labels)


def cost(points: Points, clusters: Partition) -> Fraction:
    """A cluster's squared distances to its mean add up to those of its pairs, over its size."""
    pairs = {C: sum(squared(points[i], points[j]) for i, j in combinations(C, 2)) for C in clusters}
    return sum((Fraction(total, len(C)) for C, total in pairs.items()), Fraction())


def optima(points: Points, k: int, ceiling: Fraction) -> set[Partition]:
    """All the cheapest partitions into k clusters, given that one costs `ceiling`. Raises TimeoutError.

    Points are placed one by one. That never lowers the cost, so a branch above the ceiling can be dropped.
    """
    D = [[squared(a, b) for b in points] for a in points]
    order = [0]
    while len(order) < len(D):  # far points first, so that bad branches end early; any order is right
        order.append(max(set(range(len(D))) - set(order), key=lambda i: min(D[i][j] for j in order)))
    best: set[Partition] = set()
    stack: list[list[tuple[tuple[int, ...], int]]] = [[]]  # a cluster is its points and the sum over its pairs
    for _ in range(MAX_STEPS):
        if not stack:
            return best
        clusters = stack.pop()
        placed, spent = sum(len(C) for C, _ in clusters), sum(Fraction(total, len(C)) for C, total in clusters)
        if spent <= ceiling and placed < len(D):
            new = order[placed]
            for place, (C, total) in enumerate([*clusters, ((), 0)][:k]):
                grown = (*C, new), total + sum(D[new][i] for i in C)
                stack.append([*clusters[:place], grown, *clusters[place + 1 :]])
        elif spent <= ceiling and len(clusters) == k:
            best = (best if spent == ceiling else set()) | {frozenset(tuple(sorted(C)) for C, _ in clusters)}
            ceiling = Fraction(spent)
    raise TimeoutError


def check(case: dict) -> str:
    """A line that starts with ok, WRONG or undecided."""
    before, after, k, labels = case["before"], case["after"], case["k"], case["labels_before"]
    if len(before) > MAX_POINTS or case["verdict"] == "unproven":
        return "undecided: too large, or it claims no proof"
    if len({len(before), len(after), len(labels), len(case["labels_after"])}) > 1:
        return "WRONG: the points and the labels differ in number"
    if len({len(row) for row in before + after}) > 1 or {type(v) for row in before + after for v in row} != {int}:
        return "WRONG: the points are not rows of d integers"
    best = {}
    for side in ("before", "after"):
        claimed = partition(case[f"labels_{side}"])
        spent = cost(case[side], claimed)
        if len(claimed) != k or spent != Fraction(case[f"cost_{side}"]):
            return f"WRONG: labels_{side} has {len(claimed)} clusters and costs {spent}"
        best[side] = optima(case[side], k, spent)
        if claimed not in best[side]:
            return f"WRONG: labels_{side} is not optimal"
    verdict = (
        "violation" if partition(labels) not in best["after"] else "tie" if len(best["after"]) > 1 else "consistent"
    )
    for i, j in combinations(range(len(before)), 2):
        growth = squared(after[i], after[j]) - squared(before[i], before[j])
        if growth > 0 if labels[i] == labels[j] else growth < 0:
            verdict = "invalid"
    if len(best["before"]) > 1 and verdict != "invalid":
        verdict = "tie"
    return f"ok: {verdict}" if verdict == case["verdict"] else f"WRONG: the verdict is {verdict}"


def main(path: str) -> int:
    outcomes = set()
    for number, line in enumerate(Path(path).read_text(encoding="utf-8").splitlines(), start=1):
        if line.strip():
            try:
                outcome = check(json.loads(line))
            except TimeoutError:
                outcome = "undecided: too large to enumerate"
            print(f"line {number}: {outcome}")
            outcomes.add(outcome.split(":")[0])
    return 1 if "WRONG" in outcomes else 3 if "undecided" in outcomes else 0


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except (OSError, ValueError, KeyError, TypeError, ZeroDivisionError) as error:
        print(f"expected the path of one file of cases in JSON Lines: {error!r}", file=sys.stderr)
        sys.exit(2)
