"""The rule `semidefinite` on proofs that a linear programme makes from the format's page alone."""

from fractions import Fraction
from itertools import combinations, combinations_with_replacement, permutations

import numpy as np
import pytest
from scipy.optimize import linprog

from tests import naive
from tests.checker.claims import OK, WRONG, code, true_optimum

SCALE = 10**6


def leaf(groups, k, apart, random, labels=None):
    """The best duals for a random factor. With `labels`, they keep the pairs that it separates a little above 0."""
    n = len(groups)
    weights = np.array([len(group) for group in groups])
    factor = random.integers(-30, 30, (n, 2))
    cuts = [*permutations(range(n), 2), *(cut for cut in permutations(range(n), 3) if cut[1] < cut[2])]
    changes = np.zeros((n + 1 + len(cuts), n, n))  # of R, for a unit of each y, of t and of each multiplier
    for a in range(n):
        changes[a, a, :] -= weights
        changes[a, :, a] -= weights
    changes[n] = np.diag(2 * weights)
    for change, (a, b, *third) in zip(changes[n + 1 :], cuts, strict=True):
        change[a, [a, b, *third]] += [-1, 1, *[1] * len(third)]
        change[b, third] -= 1
        change += change.T.copy()
    D = np.array([[sum(naive.squared(x, y) for x in one for y in other) for other in groups] for one in groups])
    limits = SCALE * D - factor @ factor.T - 300  # room to round the solution
    if labels is not None:
        limits -= SCALE // 100 * np.not_equal.outer(labels, labels) * np.outer(weights, weights)
    pairs = tuple(zip(*(pair for pair in combinations_with_replacement(range(n), 2) if pair not in apart), strict=True))
    bounds = [(None, 1e12)] * (n + 1) + [(0, None)] * len(cuts)
    found = linprog([-1] * n + [k] + [0] * len(cuts), -changes[:, *pairs].T, limits[pairs], bounds=bounds).x
    found = np.rint(found).astype(int).tolist()
    used = [[*cut, multiplier] for cut, multiplier in zip(cuts, found[n + 1 :], strict=True) if multiplier]
    node = {"scale": SCALE, "duals": found[:n], "count_dual": found[n], "cuts": used, "factor": factor.tolist()}
    return node if labels is None else node | {"labels": labels}


def tree(points, labels, random):
    """One branch, on the first two points."""
    singles = [[point] for point in points]
    is_together = labels[0] == labels[1]
    together = leaf([points[:2], *singles[2:]], 2, [], random, labels[1:] if is_together else None)
    apart = leaf(singles, 2, [(0, 1)], random, None if is_together else labels)
    return {"pair": [0, 1], "together": together, "apart": apart}


def certified(claim, node):
    return claim | {"certificate": {"format": 1, "proof": {"rule": "semidefinite", "tree": node}}}


@pytest.mark.parametrize("seed", range(5))
def test_it_accepts_the_optimum_and_nothing_else(seed):
    random = np.random.default_rng(seed)
    points = random.integers(100, size=(6, 3)).tolist()
    claim = true_optimum(points, 2)
    node = tree(points, claim["labels"], random)
    assert code(certified(claim, node)) == OK
    cost, labels = naive.ranking(points, 2)[1]
    false = claim | {"labels": list(labels), "cost": str(cost)}
    above = false | {"unique": None, "lower_bound": str(Fraction(claim["cost"]) + Fraction(1, 10**9))}
    for attack in (node, tree(points, list(labels), random), node | {"pair": [0, 2]}):
        assert code(certified(false, attack)) == code(certified(above, attack)) == WRONG


def test_it_does_not_hide_a_tie():
    square = [[0, 0], [0, 9], [9, 0], [9, 9]]
    claim = true_optimum(square, 2)
    random = np.random.default_rng(0)
    root = leaf([[point] for point in square], 2, [], random, claim["labels"])
    assert code(certified(claim | {"unique": True}, root)) == WRONG
    for a, b in combinations(range(4), 2):
        assert code(certified(claim | {"unique": True}, {"pair": [a, b], "together": root, "apart": root})) != OK
