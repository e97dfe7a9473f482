"""A computer proof that k-means is consistent on the line for up to 7 points, whatever k.

Write the points by their gaps g ≥ 0, and fix Γ and a rival R. Q(R) − Q(Γ) is linear in the squared distances, and no
pair across clusters of Γ has a negative weight, so such pairs do the most harm where they were before. The pairs within
a cluster add up to a concave function of its new gaps, each of which lies in [−g, g], so they do the most harm at some
choice of signs ±g. That leaves a quadratic form F(g) for each Γ, R and signs.

Γ is the only optimum before, so G(g) = Q(P) − Q(Γ) > 0 for every other partition P into intervals. On a cone with
edges V, weights μ, λ ≥ 0, not all zero, such that no entry of V(μF − Σ λG)Vᵀ is negative show that F ≥ 0 wherever all
G > 0. A linear programme proposes the weights, integers check them, and a cone without them is cut in two.
"""

import math
from collections import Counter
from itertools import combinations, product

import numpy as np
from paper import experiment, print_table
from scipy.optimize import linprog

MAX_CONES = 1000  # for one form; past it, the form is reported as open


def partitions(n, k):
    """Each partition of n points into k clusters, as labels that first appear in the order 0, 1, 2, ..."""
    labellings = product(*(range(min(k, i + 1)) for i in range(n)))
    return [labels for labels in labellings if list(dict.fromkeys(labels)) == list(range(k))]


def pair_weights(labels):
    """n! times the weight of each squared distance in the cost."""
    same = np.equal.outer(labels, labels)
    return same * (math.factorial(len(labels)) // same.sum(axis=1))


def form(weights, signs):
    """Σ weights[i, j]·(x[i] − x[j])² over pairs, as a matrix over the gaps, where x moves by signs·g."""
    x = np.tri(len(weights), len(weights) - 1, -1, dtype=int) * signs
    return x.T @ (np.diag(weights.sum(axis=1)) - weights) @ x


def obstacle(forms):
    """None if weights ≥ 0, not all zero, combine `forms` into no negative entry; else the blame of each entry."""
    if (forms >= 0).all(axis=(1, 2)).any():
        return None
    flat = forms.reshape(len(forms), -1)
    count = len(forms)
    units = np.abs(flat).max(axis=1)
    rows = (flat / units[:, None]).astype(float).T
    slack = np.maximum(-rows.min(axis=1), 0) * (rows[:, 0] != 0)  # room for rounding, where there can be any
    # The unknowns are the weights, which add up to 1, and last the margin, which is maximized.
    best = linprog(
        c=[0] * count + [-1],
        A_ub=np.c_[-rows, slack],
        b_ub=np.zeros(len(rows)),
        A_eq=[[1] * count + [0]],
        b_eq=[1],
        bounds=[(0, 1)] * count + [(-1, 1)],
    )
    weights = np.array([round(max(w, 0) * 2**80) for w in best.x[:-1]], dtype=object) // units
    if weights.any() and (weights @ flat >= 0).all():
        return None
    return -best.ineqlin.marginals.reshape(forms[0].shape)


def cones_needed(F, rivals):
    """How many cones it takes to show that F ≥ 0 wherever all `rivals` are positive; None if that fails."""
    forms = np.array([F, *-rivals], dtype=object)
    stack = [np.eye(len(F), dtype=int).astype(object)]
    for count in range(MAX_CONES):
        if not stack:
            return count
        V = stack.pop()
        blame = obstacle(V @ forms @ V.T)
        if blame is not None:
            stack += halves(V, blame)
    return None


def halves(V, blame):
    """The two cones that come of cutting between the edges that are most to blame, and farthest apart."""
    rays = (V / V.sum(axis=1, keepdims=True)).astype(float)
    blame = (blame + blame.T).sum(axis=0) + 1e-9  # so that distance alone decides where there is no blame
    pairs = combinations(range(len(V)), 2)
    scores = {(i, j): blame[i] * blame[j] * math.dist(rays[i], rays[j]) ** 2 for i, j in pairs}
    i, j = max(scores, key=scores.get)
    first = V.copy()
    first[i] = V[i] + V[j]
    second = V.copy()
    second[j] = V[i] + V[j]
    return [first, second]


def forms_of(labels, every):
    """The distinct forms F of one Γ, and the forms G."""
    own = pair_weights(labels)
    # Mirroring a cluster changes nothing within it, so its first gap keeps its sign.
    may_fold = [i > 0 and labels[i - 1] == labels[i + 1] for i in range(len(labels) - 1)]
    folds = list(product(*((1, -1) if is_free else (1,) for is_free in may_fold)))
    changes = {p: pair_weights(p) - own for p in every if p != labels}
    worst = (form(w * (own == 0), 1) + form(w * (own > 0), signs) for w in changes.values() for signs in folds)
    rivals = np.array([form(w, 1) for p, w in changes.items() if list(p) == sorted(p)])
    return list({F.tobytes(): F for F in worst}.values()), rivals


def prove(n):
    """The table's row for n points. The claim is proven if no form is left open."""
    counts = Counter({"n": n})
    for k in range(2, n):
        every = partitions(n, k)
        for labels in every:
            mirrored = [k - 1 - label for label in reversed(labels)]
            if list(labels) == sorted(labels) <= mirrored:  # intervals, up to a mirror image
                worst, rivals = forms_of(labels, every)
                cones = [cones_needed(F, rivals) for F in worst]
                counts.update({"forms": len(cones), "cones": sum(filter(None, cones)), "left open": cones.count(None)})
    return counts


@experiment
def main(quick, out):
    print_table([prove(n) for n in range(3, 6 if quick else 8)])


if __name__ == "__main__":
    main()
