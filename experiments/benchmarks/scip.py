"""The textbook model of k-means, solved by SCIP, as a peer for small inputs. It needs `pip install pyscipopt`.

A binary variable assigns each point to each cluster. A point pays its squared distance to a centre unless that is
switched off by a big constant, which makes the model a convex mixed-integer quadratically constrained programme.
"""

from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats


class Result(NamedTuple):
    cost: float
    gap: float  # 1 − lower bound / cost
    proven: bool  # to SCIP's tolerances


def solve(X: Floats, k: int, timeout: float) -> Result:
    from pyscipopt import Model, quicksum

    scale = X.std()
    X = (X - X.mean(axis=0)) / scale  # SCIP's tolerances are absolute
    n, d = X.shape
    farthest = ((X[:, None] - X) ** 2).sum(axis=2).max(axis=1)  # centres lie in the convex hull
    model = Model()
    model.hideOutput()
    model.setParam("limits/time", timeout)
    centers = [[model.addVar(lb=X[:, a].min(), ub=X[:, a].max()) for a in range(d)] for _ in range(k)]
    costs = [model.addVar(lb=0) for _ in range(n)]
    for i in range(n):
        choices = [model.addVar(vtype="B") for _ in range(min(i + 1, k))]  # clusters are numbered by their first points
        model.addCons(quicksum(choices) == 1)
        for chosen, center in zip(choices, centers, strict=False):
            square = quicksum((center[a] - X[i, a]) ** 2 for a in range(d))
            model.addCons(square <= costs[i] + farthest[i] * (1 - chosen))
    model.setObjective(quicksum(costs))
    model.optimize()
    cost = model.getPrimalbound() if model.getNSols() else np.inf
    return Result(cost * scale**2, 1 - model.getDualbound() / cost, model.getStatus() == "optimal")
