"""The contract of each rule, against brute force: whatever the proof holds, it fails or yields every optimum.

The proofs here are random and coarse, and owe nothing to the solver. A zoom of 1 makes each rounding its worst.
"""

from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations
from math import ceil
from random import Random

import pytest

from kcsearch.checker import check
from tests import naive

ROUNDS = 50


@cache
def instance(seed, d, k):
    """Points on a small grid, some repeated and some in heaps, with their optima."""
    random = Random(seed)
    spread = random.choice([1, 1, 4, 60])
    while True:
        sites = [[spread * random.randint(0, 4) for _ in range(d)] for _ in range(5)]
        homes = [*range(5), random.randrange(5)]
        points = [tuple(x + random.randint(0, 1) for x in sites[home]) for home in homes]
        if len(set(points)) > k:
            ranking = naive.ranking(points, k)
            optima = {labels for cost, labels in ranking if cost == ranking[0][0]}
            return points, homes, ranking[0][0], optima


def enumeration(random, points, homes, k, best):
    return {"zoom": random.choice([1, 3])}


def heaps(random, points, homes, k, best):
    groups = {point: random.choice([home] * 4 + [0]) for point, home in zip(points, homes, strict=True)}
    inner = {"rule": "enumeration", "zoom": 1}
    return {"zoom": random.choice([1, 30, 1000]), "heaps": list(groups.values()), "proof": inner}


def line(random, points, homes, k, best):
    return {"zoom": random.choice([1, 3])}


def cones(random, points, homes, k, best):
    d = len(points[0])
    return {"axes": [[100 * (i == j) + random.randint(-2, 2) for i in range(d)] for j in range(d)]}


def duals(random, points, homes, k, best):
    d = len(points[0])
    zoom = random.choice([1, 10])
    weights = Counter(tuple(zoom * x for x in point) for point in points)

    def node(regions, depth):
        if depth and random.random() < 0.6:
            region = random.randrange(len(regions))
            box, count = regions[region]
            axis = random.randrange(d)
            cut = random.randint(box[0][axis], box[1][axis])
            below, above = check.halves(box, axis, cut)
            shares = (
                [*regions[:region], (below, count - j), *regions[region + 1 :], (above, j)] for j in range(count + 1)
            )
            children = [node([share for share in shared if share[1]], depth - 1) for shared in shares]
            return {"region": region, "axis": axis, "cut": cut, "children": children}
        values = {point: random.randint(-1, ceil(best * zoom**2)) for point in weights}
        tops = [best_gain(weights, values, box) for box, _ in regions]
        return {"duals": list(values.values()), "tops": [top + random.choice([20] * 9 + [-top // 2]) for top in tops]}

    axes = [[zoom * (i == j) for i in range(d)] for j in range(d)]
    return {"axes": axes, "tree": node([(check.bounding_box(list(weights)), k)], depth=2)}


def best_gain(weights, values, box):
    gains = [0]
    for size in range(1, len(weights) + 1):
        for cluster in combinations(weights, size):
            mass = sum(weights[point] for point in cluster)
            sums = [sum(weights[point] * point[axis] for point in cluster) for axis in range(len(box[0]))]
            centre = [min(max(total, low * mass), high * mass) for total, low, high in zip(sums, *box, strict=True)]
            cost = sum(weights[point] * naive.squared([mass * x for x in point], centre) for point in cluster)
            gains.append(sum(values[point] for point in cluster) - cost // mass**2)
    return max(gains)


def parts(random, points, homes, k, best):
    rows = check.canonical(points)
    chosen = [random.sample(range(len(points)), 4) for _ in range(random.randint(1, 2))]
    bounds = [naive.ranking([points[i] for i in part], k)[0][0] * random.choice([1, 1, 2]) for part in chosen]
    proof = {"rule": "enumeration", "zoom": 1}
    listed = zip(chosen, bounds, strict=True)
    return {
        "parts": [{"points": [rows[i] for i in part], "bound": str(bound), "proof": proof} for part, bound in listed]
    }


@pytest.mark.parametrize(
    "maker, d, k",
    [
        (enumeration, 2, 2),
        (enumeration, 1, 3),
        (heaps, 2, 2),
        (heaps, 1, 3),
        (line, 1, 3),
        (cones, 2, 2),
        (cones, 3, 2),
        (duals, 1, 3),
        (duals, 2, 2),
    ],
)
def test_a_rule_fails_or_yields_every_optimum(maker, d, k):
    finished = 0
    for seed in range(ROUNDS):
        points, homes, best, optima = instance(seed, d, k)
        proof = maker(Random(seed), points, homes, k, best) | {"rule": maker.__name__}
        budget = check.Budget()
        budget.allow(20_000, check.Wrong())
        try:
            yielded = {tuple(labels) for _, labels in check.candidates(points, k, best, proof, budget)}
        except check.Wrong:
            continue
        finished += 1
        assert optima <= yielded, seed
    assert finished >= 10


def test_parts_never_prove_more_than_the_optimum():
    proven = 0
    for seed in range(ROUNDS):
        points, homes, best, _ = instance(seed, 2, 2)
        proof = parts(Random(seed), points, homes, 2, best) | {"rule": "parts"}
        bound = sum(Fraction(part["bound"]) for part in proof["parts"])
        try:
            check.check_bound(points, 2, bound, proof, check.Budget())
        except check.Wrong:
            continue
        proven += bound > 0
        assert bound <= best
    assert proven >= 10


def gain_in_box(members, weights, values, box):
    """About the centre of the box that is nearest to the mean."""
    mass = sum(map(weights.get, members))
    mean = [Fraction(sum(weights[point] * point[axis] for point in members), mass) for axis in range(len(box[0]))]
    centre = [min(max(x, low), high) for x, low, high in zip(mean, *box, strict=True)]
    return sum(values[point] - weights[point] * check.squared(point, centre) for point in members)


@pytest.mark.parametrize("d", [1, 2, 3])
def test_the_pricing_search_lists_every_cluster_near_the_top(d):
    for seed in range(ROUNDS // 2):
        random = Random(seed)
        size = random.choice([4, 40, 4000])
        points = list({tuple(random.randint(0, size) for _ in range(d)) for _ in range(6)})
        weights = {point: random.randint(1, 3) for point in points}
        values = {point: random.randint(0, size**2) for point in points}
        box = check.bounding_box([tuple(random.randint(0, size) for _ in range(d)) for _ in range(3)])
        clusters = {mask: [p for i, p in enumerate(points) if mask >> i & 1] for mask in range(1, 2 ** len(points))}
        gains = {mask: gain_in_box(members, weights, values, box) for mask, members in clusters.items()}
        top = max(ceil(max(gains.values())), 0)
        gap = size**2 // random.choice([2, 20])
        problem = check.Problem(points, list(weights.values()), 2, Fraction(0), check.Budget())
        listed = dict(sorted(check.gainful_clusters(problem, list(values.values()), box, top, gap)))
        for mask, gain in gains.items():
            assert gain < top - gap or listed[mask] >= gain
        if top > 0:
            too_low = check.gainful_clusters(problem, list(values.values()), box, top - 1, 0)
            assert max(gain for _, gain in too_low) > top - 1
