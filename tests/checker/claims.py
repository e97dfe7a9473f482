"""True claims, made by brute force, and the checker's answer to a claim."""

import json

from kcsearch.checker.check import outcome
from tests import naive

OK, WRONG, UNREADABLE, UNDECIDED = range(4)


def code(claim, seconds=5):
    return outcome(json.dumps(claim).encode(), seconds)[0]


def true_optimum(points, k):
    ranking = naive.ranking(points, k)
    cost, labels = ranking[0]
    unique = len(ranking) == 1 or ranking[1][0] > cost
    return {"points": naive.rows(points), "k": k, "labels": list(labels), "cost": str(cost), "unique": unique}


def true_case(before, after, k):
    first = true_optimum(before, k)
    second = true_optimum(after, k)
    if not first["unique"]:
        verdict = "tie"
    elif not naive.is_transform(before, after, first["labels"]):
        verdict = "invalid"
    elif naive.cost(after, second["labels"]) < naive.cost(after, first["labels"]):
        verdict = "violation"
    else:
        verdict = "consistent" if second["unique"] else "tie"
    case = {"k": k, "verdict": verdict, "scale": "1"}
    for side, optimum in (("before", first), ("after", second)):
        case |= {side: optimum["points"], f"cost_{side}": optimum["cost"], f"labels_{side}": optimum["labels"]}
    return case
