"""Whatever the solver proves, it can certify, and the checker cannot be fooled by a damaged or borrowed certificate."""

import json
from fractions import Fraction
from functools import cache
from random import Random

import numpy as np
import pytest

import kcsearch
from kcsearch.deadline import Deadline
from kcsearch.partitions import cost
from kcsearch.proof.certificates import certify_optimum
from kcsearch.proof.certificates.duals import dual_proof
from kcsearch.proof.certificates.parts import sample_bound
from kcsearch.proof.certificates.portfolio import prove_optimum
from kcsearch.proof.certificates.trials import Trials
from kcsearch.proof.solver.portfolio import ProofError, optimum
from kcsearch.proof.solver.problem import Problem
from tests import naive
from tests.checker.claims import OK, UNDECIDED, UNREADABLE, WRONG, code, true_optimum


def noise(n, d, seed=0, size=10**6):
    return np.random.default_rng(seed).integers(size, size=(n, d))


def in_heaps(sites, each):
    return np.repeat(sites, each, axis=0) + noise(len(sites) * each, sites.shape[1], size=20)


def simplex_and_outliers(k):
    """The shape of a record in 2k dimensions. The partitions of the simplex tie in droves."""
    corners = 10**6 * np.eye(2 * k, dtype=int)
    return np.vstack([in_heaps(corners, 5), 3 * (corners[2::2] - corners[3::2])])


def polygon(n):
    angles = 2 * np.pi * np.arange(n) / n
    return np.rint(10**6 * np.c_[np.cos(angles), np.sin(angles)]).astype(int)


SHAPES = {
    "few points": (noise(9, 6), 3, "enumeration"),
    "heaps": (in_heaps(noise(6, 2), 5), 3, "heaps"),
    "a simplex of heaps": (simplex_and_outliers(6), 6, "heaps"),
    "many heaps": (in_heaps(noise(36, 2), 3), 10, "heaps"),
    "many dimensions": (noise(40, 40), 2, "semidefinite"),
    "line": (noise(40, 1), 4, "line"),
    "cones": (noise(40, 2), 2, "cones"),
    "duals": (noise(90, 2), 4, "duals"),
    "copies": (noise(300, 2, size=11), 5, "duals"),
    "far apart": (noise(100, 2).astype(object) + np.repeat([[0, 0], [10**30, 10**25]], 50, axis=0), 6, "duals"),
    "many ties on a line": (np.arange(110)[:, None], 20, "line"),
    "every partition tied": (np.eye(9, dtype=int), 3, "enumeration"),
    "polygon": (polygon(40), 2, "cones"),
    "one cluster": (noise(30, 2), 1, "enumeration"),
    "as many clusters as places": (np.array([[0], [0], [7]]), 2, "enumeration"),
    "more clusters than places": (np.array([[0], [0], [0], [7]]), 3, "enumeration"),
}


@cache
def certified(name):
    X, k, _ = SHAPES[name]
    return certify_optimum(X, optimum(X, k), timeout=10)


def with_proof(line, proof):
    return line | {"certificate": {"format": 1, "proof": proof}}


@pytest.mark.parametrize("name", SHAPES)
def test_each_kind_of_proof_is_certified(name):
    line = certified(name)
    assert line["unique"] is not None
    assert line["certificate"]["proof"]["rule"] == SHAPES[name][2]
    assert code(line) == OK
    assert code(line | {"unique": not line["unique"]}) == WRONG


@cache
def branched():
    """Two pentagons at k=5 leave the root's bound short: half of each of their ten sides beats any whole partition.

    Each corner is repeated, so that the solver does not close the gap by listing clusters.
    """
    X = np.vstack([polygon(5), polygon(5) + 10**7]) + noise(10, 2, size=10**5)
    X = in_heaps(X, 4)
    found = optimum(X, 5)
    problem = Problem(X, 5)
    problem.update(found.labels)
    proof = dual_proof(problem, 1e7, Deadline()).proof
    proof = Trials(X, 5, Deadline()).optimum(proof, found.cost, 1e7, found.labels)
    line = {"points": X.tolist(), "k": 5, "labels": found.labels.tolist(), "cost": str(found.cost), "unique": True}
    return with_proof(line, proof)


def test_a_tree_of_regions_is_certified():
    assert "children" in branched()["certificate"]["proof"]["tree"]
    assert code(branched()) == OK


@pytest.mark.parametrize("n, rule", [(70, "semidefinite"), (2001, "parts")])
def test_an_unfinished_proof_certifies_its_lower_bound(n, rule):
    X = noise(n, 33)
    found = optimum(X, 2, work=1000)
    found = found._replace(lower_bound=found.cost / 20)
    line = certify_optimum(X, found)
    assert (line["unique"], line["certificate"]["proof"]["rule"]) == (None, rule)
    assert Fraction(line["lower_bound"]) == found.lower_bound
    assert code(line) == OK
    assert [code(line | change) for change in ({"unique": True}, {"lower_bound": line["cost"]})] == [WRONG, WRONG]


def test_an_unfinished_tree_certifies_its_bound():
    X = np.array(branched()["points"])
    problem = Problem(X, 5)
    problem.update(np.array(branched()["labels"]))
    attempts = (dual_proof(problem, 3000 * 1.3**i, Deadline()) for i in range(20))
    made = next(made for made in attempts if made.bound > 0)
    assert made.bound < problem.incumbent.cost
    assert Trials(X, 5, Deadline()).bound(made.proof, made.bound, 1e7)["steps"] > 0


def test_without_time_the_certificate_claims_nothing_more_than_it_shows():
    X, k, _ = SHAPES["duals"]
    line = certify_optimum(X, optimum(X, k), timeout=0)
    assert (line["unique"], line["lower_bound"], code(line)) == (None, "0", OK)


@pytest.mark.parametrize("k", [2, 4])
def test_a_weighted_optimum_is_certified_as_that_of_the_copies(k):
    X = noise(60, 2, size=100) / 10
    weights = noise(60, 1, size=9)[:, 0] + 1
    found = kcsearch.solve(X, k, weights=weights)
    line = kcsearch.certify_optimum(X, found, weights=weights)
    assert (code(line), line["unique"], len(line["points"])) == (OK, True, weights.sum())
    assert Fraction(line["cost"]) == 100 * found.cost
    for others in (None, weights[:-1], weights * 10**12):
        with pytest.raises(kcsearch.InputError):
            kcsearch.certify_optimum(X, found, weights=others)


def second_best(line):
    """The false claim that the cheapest move of one point gives the only optimum."""
    X = np.array(line["points"])
    labels = np.array(line["labels"])
    movable = np.flatnonzero(np.bincount(labels)[labels] > 1)
    moves = [np.where(np.arange(len(X)) == i, j, labels) for i in movable for j in range(line["k"]) if j != labels[i]]
    rival = min(moves, key=lambda move: cost(X, move))
    return line | {"labels": rival.tolist(), "cost": str(cost(X, rival)), "unique": True}


def damaged(value):
    """Every copy of a JSON value in which one number is changed, or one item or field is dropped."""
    if isinstance(value, int):
        yield from (value + 1, value - 1, 2 * value + 2, -value, 0)
    elif isinstance(value, dict):
        for key in value:
            yield {other: item for other, item in value.items() if other != key or key == "steps"}
            yield from (value | {key: item} for item in damaged(value[key]))
    elif isinstance(value, list):
        for i in range(len(value)):
            yield value[:i] + value[i + 1 :]
            yield from ([*value[:i], item, *value[i + 1 :]] for item in damaged(value[i]))


@pytest.mark.parametrize("name", ["few points", "heaps", "line", "cones", "branched", "many dimensions"])
def test_no_change_to_a_certificate_proves_a_false_claim(name):
    true = branched() if name == "branched" else certified(name)
    assert code(second_best(true)) == WRONG
    # A bound that is barely false is refuted by finding the optimum, and not merely by running out of steps.
    false = second_best(true) | {"unique": None, "lower_bound": str(Fraction(true["cost"]) + 1)}
    attacks = list(damaged(true["certificate"]))
    most = {"branched": 20, "many dimensions": 40}.get(name, 400)
    for certificate in Random(0).sample(attacks, min(len(attacks), most)):
        assert code(false | {"certificate": certificate}) != OK


def test_no_change_to_the_parts_proves_a_false_bound():
    X = noise(24, 2)
    best = optimum(X, 2)
    bound, proof = sample_bound(Problem(X, 2), best.cost, prove_optimum, Deadline())
    line = with_proof(certify_optimum(X, best), proof) | {"unique": None, "lower_bound": str(bound)}
    assert (len(proof["parts"]), code(line)) == (2, OK)
    false = second_best(line) | {"unique": None, "lower_bound": str(best.cost + 1)}
    assert OK not in {code(false | {"certificate": certificate}) for certificate in damaged(line["certificate"])}
    parts = line["certificate"]["proof"]["parts"]
    assert code(with_proof(false, {"rule": "parts", "parts": parts * 9})) == WRONG


@pytest.mark.parametrize("rule", ["enumeration", "cones", "duals"])
def test_a_near_tie_is_told_from_a_tie(rule):
    """The two halvings of a square differ by one part in 10³⁰, far below what floats or rounded axes can see."""
    side = 10**30
    axes = [[2**40, 3], [-3, 2**40]]
    unit = side**2 * (2**80 + 9)
    tree = {"duals": [3 * unit // 4] * 4, "tops": [unit + 10**50]}
    proof = {"rule": rule, "zoom": 1, "axes": axes, "tree": tree}
    for extra in (0, 1):
        points = [[0, 0], [0, side], [side + extra, 0], [side + extra, side]]
        claim = with_proof(true_optimum(points, 2), proof)
        assert (claim["unique"], code(claim)) == (bool(extra), OK)
        other = claim | {"labels": [0, 1, 0, 1], "cost": str(naive.cost(points, [0, 1, 0, 1]))}
        assert code(other) == (WRONG if extra else OK)
        assert code(claim | {"unique": not extra}) == WRONG


@pytest.mark.parametrize("name", ["few points", "heaps", "line", "cones", "duals"])
def test_a_solver_that_is_wrong_gets_no_certificate(name):
    X, k, _ = SHAPES[name]
    found = optimum(X, k, work=None)
    false = second_best(certified(name))
    for lie in ({"labels": np.array(false["labels"]), "cost": Fraction(false["cost"])}, {"unique": False}):
        with pytest.raises(ProofError):
            certify_optimum(X, found._replace(**lie))


JUNK = [None, True, -1, 0, 1.5, 10**400, "", "1/0", "1e999999999", "duals", [], [[]], [None], {}, {"rule": "parts"}]


def garbled(value, random):
    """A copy in which one value, at some depth, is junk."""
    if not isinstance(value, dict | list) or not value or random.random() < 0.15:
        return random.choice(JUNK)
    copy = value.copy()
    keys = list(value) if isinstance(value, dict) else range(len(value))
    key = "certificate" if "certificate" in keys and random.random() < 0.6 else random.choice(keys)
    copy[key] = garbled(value[key], random)
    return copy


def test_a_malformed_line_gets_an_answer_and_never_a_crash():
    random = Random(0)
    lines = [second_best(line) for line in (certified("few points"), certified("heaps"), certified("line"), branched())]
    answers = set()
    for _ in range(400):
        line = garbled(random.choice(lines), random)
        if isinstance(line, dict) and line.get("unique", True) is None:  # that makes it a true claim of a bound
            continue
        answers.add(code(json.loads(json.dumps(line)), seconds=0.1))
    assert {WRONG, UNREADABLE} <= answers <= {WRONG, UNREADABLE, UNDECIDED}


def test_a_hostile_proof_ends_at_the_caps():
    X = noise(5000, 2)
    labels = np.arange(len(X)) % 3
    claim = {"points": X.tolist(), "k": 3, "labels": labels.tolist(), "cost": str(cost(X, labels)), "unique": True}
    endless = {"rule": "duals", "axes": [[1, 0], [0, 1]], "tree": {"duals": [0] * len(X), "tops": [10**30]}}
    assert code(with_proof(claim, endless), seconds=0.2) == UNDECIDED
    assert code(with_proof(claim, {"rule": "enumeration", "zoom": 1})) == UNDECIDED  # its table would be too large
