"""Theorem 4 at k=2: the fewest points at which a fold of three heaps breaks it.

One cluster has heaps at −p, 0 and q = 1 − p; the other is one point at L. The fold sends the heap at q to −q. With
k=2 every condition is linear in L: the two ways to split the first cluster bound it from below before the fold, and
the rival that unites the outer heaps bounds it from above afterwards. Floats propose; `check` decides.
"""

from itertools import count, product

import numpy as np
from paper import experiment, print_table, save_cases

import kcsearch

P = np.linspace(0.5, 0.8, 3001)


def pull(first, second):
    """Merging two sets of these sizes costs (this × the distance of their means)²."""
    return np.sqrt(first * second / (first + second))


def window(left, middle, right):
    """(upper / lower bound on L, p, L in between, the sizes), at the p where the window is widest."""
    q = 1 - P
    inner = right * q / (middle + right)
    split_left = inner + pull(left, middle + right) * (inner + P) / pull(middle + right, 1)
    split_right = q + pull(left + middle, right) * (q + left * P / (left + middle)) / pull(right, 1)
    low = np.maximum(split_left, split_right)
    high = pull(left + right, middle) * (left * P + right * q) / (left + right) / pull(middle, 1)
    best = (high / low).argmax()
    return high[best] / low[best], P[best], (high[best] + low[best]) / 2, (left, middle, right)


def widest(n):
    """The widest window over the sizes of the heaps, for n points."""
    outer = range(1, n // 6 + 1)
    return max(window(left, n - 1 - left - right, right) for left, right in product(outer, outer))


def on_integers(p, far, sizes):
    """The heaps as runs of consecutive integers, in the smallest power of ten that keeps the violation."""
    for unit in 10 ** np.arange(2, 8):
        ends = [round(unit * x) for x in (-p, 0, 1 - p)]
        cluster = np.concatenate([np.arange(end - size, end) + 1 for end, size in zip(ends, sizes, strict=True)])
        case = kcsearch.check([*cluster, round(unit * far)], [*-abs(cluster), round(unit * far)], 2)
        if case.verdict == "violation" and len(np.unique(case.after)) == case.n:
            return case
    return None


def fewest_points():
    """The least n at which a window holds a proven violation."""
    for n in count(8):
        ratio, p, far, sizes = widest(n)
        if ratio > 1 and on_integers(p, far, sizes):
            return n


@experiment
def main(quick, out):
    least = fewest_points()
    rows = []
    cases = []
    for n in (least - 1, least) if quick else (8, 16, 24, least - 1, least, 64, 128):
        ratio, p, far, sizes = widest(n)
        case = on_integers(p, far, sizes) if ratio > 1 else None
        outcome = {"verdict": "none", "strength": ""}
        if case:
            cases.append(case)
            outcome = {"verdict": case.verdict, "strength": case.strength}
        rows.append({"n": n, "heaps": sizes, "upper / lower bound": f"{ratio:.5f}"} | outcome)
    print_table(rows)
    print("before:", *cases[0].before.ravel(), "\nafter: ", *cases[0].after.ravel())
    save_cases(cases, out / "line_two.jsonl")


if __name__ == "__main__":
    main()
