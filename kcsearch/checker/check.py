"""Checks claims about optimal k-means partitions, in integers and fractions, with Python's standard library alone.

Usage: python3 -I -S THIS_FILE claims.jsonl [--seconds S] [--gigabytes G]

A line is an optimum, from `kcsearch solve --certificate`, or a case, from `kcsearch export`. For each line the checker
prints what it has confirmed, and it confirms nothing else. The exit code is 0 if all hold, 1 if a claim or its
certificate is wrong, 2 if a line is unreadable, and 3 if one is undecided.

Each rule is given a ceiling and yields partitions, among them every optimal one that costs no more than the ceiling.
Their exact costs then settle the claim. Whatever a certificate holds, it can only make a rule slow or make it fail.
The page docs/certificate-format.md of kcsearch specifies the format, and proves each rule sound.
"""

from __future__ import annotations

import argparse
import json
import re
import sys
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import accumulate, compress
from math import ceil, floor, inf, isqrt
from operator import add, mul, sub
from pathlib import Path
from typing import Any, NamedTuple

FORMAT = 1
MAX_LINE = 2**28  # bytes
MAX_CLUSTERS = 10_000
MAX_TABLE = 20_000_000  # numbers that a rule may hold at once
SECONDS = 600  # for one line, by default
UNCERTIFIED_STEPS = 3_000_000  # for an optimum without a certificate. A step takes under a microsecond
ZOOM = 5_354_228_880  # lcm(1..24). So magnified, a cost loses nothing or next to nothing by rounding
FACE = 2**60  # directions are integer points on the faces of a cube with this half-width
WHOLE = 2**24  # the slope of a chord is an integer over this
SAMPLE = 8  # so many points choose the axis along which a box of centres is halved
BLOCK = 64  # so few points are compared pair by pair

Point = tuple[int, ...]
Labels = Sequence[int]
Box = tuple[list[int], list[int]]  # its lowest and its highest corner


class Wrong(Exception):
    """The claim is false, or its certificate does not prove it."""


class Unreadable(Exception):
    """The line does not follow the format."""


class Undecided(Exception):
    """The check ran out of budget."""


class Budget:
    """Stops a check that takes too long. It never makes one succeed."""

    def __init__(self, seconds: float = SECONDS) -> None:
        self.deadline = time.monotonic() + seconds
        self.allow(inf, Undecided())

    def allow(self, steps: float, failure: Exception) -> None:
        self.spent = 0
        self.allowed = steps
        self.failure = failure

    def spend(self, steps: int, table: int = 0) -> None:
        self.spent += steps
        if self.spent > self.allowed:
            raise self.failure
        if time.monotonic() > self.deadline or table > MAX_TABLE:
            raise Undecided("out of memory" if table > MAX_TABLE else "out of time")


class Problem(NamedTuple):
    points: list[Point]
    weights: list[int]  # the number of copies of each
    k: int
    ceiling: Fraction
    budget: Budget


# Reading, and plain arithmetic.


def require(condition: object, fault: str) -> None:
    if not condition:
        raise Wrong(fault)


def without_repeats(fields: list[tuple[str, Any]]) -> dict:
    """JSON parsers differ in which value of a repeated key they keep, so a reader might see another claim."""
    if len(dict(fields)) < len(fields):
        raise Unreadable("a key appears twice")
    return dict(fields)


def integer(value: Any, low: float = -inf, high: float = inf) -> int:
    if type(value) is not int or not low <= value <= high:
        raise Unreadable(f"expected an integer from {low} to {high}, not {value!a:.40}")
    return value


def integers(values: Any, length: int | None = None, low: float = -inf, high: float = inf) -> list[int]:
    if type(values) is not list or length not in (None, len(values)):
        raise Unreadable(f"expected a list of {length or 'some'} integers, not {values!a:.40}")
    return [integer(value, low, high) for value in values]


def matrix(rows: Any) -> list[Point]:
    return [tuple(integers(row, len(rows[0]))) for row in rows]


def fraction(text: Any) -> Fraction:
    if not re.fullmatch(r"-?[0-9]+(/[0-9]+|\.[0-9]{1,4000})?", text):
        raise Unreadable(f"expected a fraction such as '68/3', not {text!a:.40}")
    return Fraction(text)


def dot(first: Iterable[int], second: Iterable[int]) -> int:
    return sum(map(mul, first, second))


def squared(first: Point, second: Point) -> int:
    return sum([(u - v) ** 2 for u, v in zip(first, second)])


def canonical(values: Iterable[Any]) -> list[int]:
    """Numbers the different values from 0, in the order in which they first appear."""
    numbers: dict[Any, int] = {}
    return [numbers.setdefault(value, len(numbers)) for value in values]


def grouped(items: Iterable[Any], labels: Labels) -> list[list[Any]]:
    """The items of each label, in the order in which the labels first appear."""
    groups = defaultdict(list)
    for item, label in zip(items, labels):
        groups[label].append(item)
    return list(groups.values())


def cost(points: list[Point], labels: Labels) -> Fraction:
    """The sum of squared distances to the cluster means."""
    total = Fraction(0)
    for cluster in grouped(points, labels):
        columns = list(zip(*cluster))
        sums = [sum(column) for column in columns]
        total += sum(dot(column, column) for column in columns) - Fraction(dot(sums, sums), len(cluster))
    return total


def bounding_box(points: list[Point]) -> Box:
    columns = list(zip(*points))
    return list(map(min, columns)), list(map(max, columns))


# The claims. Together with the above, this is all that every line rests on.


def candidates(
    points: list[Point], k: int, ceiling: Fraction, proof: dict, budget: Budget
) -> Iterator[tuple[Fraction, Labels]]:
    """Partitions after their costs, among them every optimum within the ceiling. No optimum parts two copies."""
    copies = Counter(points)
    require(len(copies) > k, "a partition costs 0")
    problem = Problem(list(copies), list(copies.values()), k, ceiling, budget)
    inverse = canonical(points)
    for labels in RULES[proof["rule"]](problem, proof) if k > 1 else [[0] * len(copies)]:
        budget.spend(20 + len(points) * (2 + len(points[0]) // 4))
        labels = canonical(labels[i] for i in inverse)
        yield cost(points, labels), labels


def check_bound(points: list[Point], k: int, bound: Fraction, proof: dict, budget: Budget) -> None:
    """Confirms that no partition costs less than `bound`."""
    if bound > 0:
        # The denominator of a cost divides the product of the k sizes, so a lower cost is lower by at least this.
        grain = Fraction(1, bound.denominator * len(points) ** k)
        for found, _ in candidates(points, k, bound - grain, proof, budget):
            require(found >= bound, f"a partition costs less: {found}")


def begin_proof(proof: dict | None, points: list[Point], k: int, budget: Budget) -> dict:
    """Sets the budget in steps, and picks a rule that needs no help if there is no proof."""
    d = len(points[0])
    if proof is not None:
        allowed = 2 * integer(proof["steps"], low=0) + 1000 if "steps" in proof else inf
        budget.allow(allowed, Wrong("the certificate does not prove the claim in the steps that it states"))
        return proof
    budget.allow(UNCERTIFIED_STEPS, Undecided("too large to check without a certificate"))
    if k == 2 and 1 < d <= 3:
        return {"rule": "cones", "axes": [[int(i == j) for i in range(d)] for j in range(d)]}
    return {"rule": "line" if d == 1 else "enumeration", "zoom": ZOOM}


def is_unique_optimum(points: list[Point], k: int, labels: Labels, proof: dict | None, budget: Budget) -> bool:
    """Confirms that the partition is optimal, and tells whether it is the only one that is."""
    best = cost(points, labels)
    if best == 0:
        return k in (len(set(points)), len(points))
    proof = begin_proof(proof, points, k, budget)
    if "tie" in proof:
        other = partition(proof["tie"], len(points), k)
        require(other != labels and cost(points, other) == best, "the certificate's second optimum is none")
        check_bound(points, k, best, proof, budget)
        return False
    unique = True
    for found, other in candidates(points, k, best, proof, budget):
        require(found >= best, f"the labels are not optimal: a partition costs {found}")
        unique = unique and (found > best or other == labels)
    return unique


def partition(values: Any, n: int, k: int) -> Labels:
    labels = canonical(integers(values))
    require(len(labels) == n and max(labels) == k - 1, f"the labels are not a partition of {n} points into {k}")
    return labels


def read_side(claim: dict, name: str, suffix: str) -> tuple[list[Point], Labels]:
    """The points and their labels, once the stated cost has been confirmed."""
    points = matrix(claim[name])
    if not points or not points[0]:
        raise Unreadable(f"{name} is empty")
    labels = partition(claim[f"labels{suffix}"], len(points), integer(claim["k"], 1, MAX_CLUSTERS))
    found = cost(points, labels)
    require(found == fraction(claim[f"cost{suffix}"]), f"cost{suffix} is {found}, not {claim[f'cost{suffix}']}")
    return points, labels


def check_optimum(claim: dict, certificate: dict, budget: Budget) -> str:
    points, labels = read_side(claim, "points", "")
    k = claim["k"]
    best = fraction(claim["cost"])
    bound = fraction(claim.get("lower_bound", claim["cost"]))
    subject = f"{len(points)} points in {k} clusters"
    require(bound <= best, "the lower bound is above the cost")
    if claim["unique"] is None:
        check_bound(points, k, bound, begin_proof(certificate.get("proof"), points, k, budget), budget)
        return f"a lower bound only. For {subject}, the labels cost {best}, and no partition costs less than {bound}"
    unique = is_unique_optimum(points, k, labels, certificate.get("proof"), budget)
    require(unique is claim["unique"], "the optimum is unique" if unique else "the optimum is tied")
    return f"{'the only' if unique else 'a tied'} optimum. For {subject}, the labels cost {best}, and none cost less"


def never_grows(first: list[Point], second: list[Point], budget: Budget) -> bool:
    """Whether (u − u')·(v − v') ≤ 0 for each row (u, v) of the first list and (u', v') of the second."""
    if not first or not second:
        return True
    d = len(first[0]) // 2
    budget.spend(len(first) + len(second))
    first, second = sorted([first, second], key=len, reverse=True)
    low, high = bounding_box(first)
    other_low, other_high = bounding_box(second)
    spans = list(zip(map(sub, low, other_high), map(sub, high, other_low)))
    if sum(max(u * v for u in spans[axis] for v in spans[d + axis]) for axis in range(d)) <= 0:
        return True
    if len(first) <= BLOCK:
        differences = (list(map(sub, row, other)) for row in first for other in second)
        return all(dot(difference, difference[d:]) <= 0 for difference in differences)
    widest = max(range(2 * d), key=lambda axis: high[axis] - low[axis])
    first = sorted(first, key=lambda row: row[widest])
    return all(never_grows(half, second, budget) for half in (first[: len(first) // 2], first[len(first) // 2 :]))


def is_transform(before: list[Point], after: list[Point], labels: Labels, budget: Budget) -> bool:
    """With u = after − before and v = after + before, a squared distance grows by (u − u')·(v − v')."""
    growing = grouped(((*map(sub, a, b), *map(add, a, b)) for a, b in zip(after, before)), labels)
    shrinking = grouped(((*map(sub, b, a), *map(add, a, b)) for a, b in zip(after, before)), labels)
    earlier: list[Point] = []
    for within, between in zip(growing, shrinking):
        if not never_grows(within, within, budget) or not never_grows(between, earlier, budget):
            return False
        earlier += between
    return True


def moved_points(first: Labels, second: Labels, k: int, budget: Budget) -> int:
    """How many points change cluster under the best matching of the labels, which an auction finds."""
    shared = Counter(zip(first, second))
    prices = [0] * k
    owners: dict[int, int] = {}
    bidders = list(range(k))
    while bidders:  # each ends within 1 of its best choice, so all within k, and one point is worth k + 1
        budget.spend(k)
        bidder = bidders.pop()
        profits = [(k + 1) * shared[bidder, label] - prices[label] for label in range(k)]
        best = max(profits)
        label = profits.index(best)
        prices[label] += 1 + best - max(profits[:label] + profits[label + 1 :], default=best)
        if label in owners:
            bidders.append(owners[label])
        owners[label] = bidder
    return len(first) - sum(shared[owner, label] for label, owner in owners.items())


def check_case(claim: dict, certificate: dict, budget: Budget) -> str:
    before, gamma = read_side(claim, "before", "_before")
    after, labels = read_side(claim, "after", "_after")
    k = claim["k"]
    verdict = claim["verdict"]
    if verdict not in ("violation", "consistent", "tie", "invalid", "unproven"):
        raise Unreadable(f"{verdict!a:.40} is no verdict")
    require((len(before), len(before[0])) == (len(after), len(after[0])), "the two sides differ in shape")
    confirmed = "the costs"
    if "moved" in claim:
        moved = moved_points(gamma, labels, k, budget)
        require(moved == integer(claim["moved"]), f"moved is {moved}, not {claim['moved']}")
        confirmed += f", moved = {moved}"
    if verdict == "unproven":
        raise Undecided(f"it claims no proof. Confirmed: {confirmed}")
    may_repeat = claim.get("scale") is not None and fraction(claim["scale"]) > 0
    valid = (may_repeat or len(set(before)) == len(set(after)) == len(before)) and is_transform(
        before, after, gamma, budget
    )
    doubts = []

    def uniqueness(side: str, points: list[Point], labels: Labels) -> list[bool]:
        """The answers that remain possible, so that an undecided side does not hide a fault elsewhere."""
        try:
            return [is_unique_optimum(points, k, labels, certificate.get(side), budget)]
        except Wrong as fault:
            raise Wrong(f"{side}: {fault}") from None
        except Undecided as doubt:
            doubts.append(f"{side}: {doubt}")
            return [True, False]

    unique_before = uniqueness("before", before, gamma)
    possible = {"tie"} if False in unique_before else set()
    if True in unique_before and not valid:
        possible.add("invalid")
    if claim.get("after_proven") is False:
        confirmed += " and that labels_before is optimal"
    else:
        confirmed += " and that both partitions are optimal"
        unique_after = uniqueness("after", after, labels)
        if True in unique_before and valid:
            beaten = cost(after, labels) < cost(after, gamma)
            possible |= {"violation" if beaten else "consistent" if unique else "tie" for unique in unique_after}
    require(verdict in possible, f"the verdict is {' or '.join(sorted(possible)) or 'open'}, not {verdict}")
    if doubts:
        raise Undecided(f"{'; '.join(doubts)}. The costs hold, and it is {'a' if valid else 'no'} valid transform")
    return f"{verdict}. Confirmed for {len(before)} points in {k} clusters: the verdict, {confirmed}"


def check_line(claim: Any, budget: Budget) -> str:
    """Says what has been confirmed, or raises Wrong, Unreadable or Undecided."""
    try:
        certificate = claim.get("certificate") or {"format": FORMAT}
        integer(certificate["format"], FORMAT, FORMAT)
        integer(claim.get("format", FORMAT), FORMAT, FORMAT)
        if ("points" in claim) == ("verdict" in claim):
            raise Unreadable("expected either `points` or a `verdict`")
        return (check_optimum if "points" in claim else check_case)(claim, certificate, budget)
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
        raise Unreadable(f"a field is missing or malformed: {error!a:.100}") from None


def outcome(text: bytes, seconds: float) -> tuple[int, str]:
    """The exit code for one line, and the report."""
    try:
        if len(text) >= MAX_LINE:
            raise Unreadable("the line is too long")
        claim = json.loads(text.decode("utf-8-sig"), object_pairs_hook=without_repeats)
        return 0, f"ok: {check_line(claim, Budget(seconds))}"
    except Wrong as fault:
        return 1, f"WRONG: {fault}"
    except (Unreadable, ValueError, RecursionError) as error:
        return 2, f"unreadable: {error}"
    except (Undecided, MemoryError) as doubt:
        return 3, f"undecided: {str(doubt) or 'out of memory'}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path)
    parser.add_argument("--seconds", type=float, default=SECONDS, help="for each line (default: %(default)s)")
    parser.add_argument("--gigabytes", type=int, default=4, help="of memory (default: %(default)s)")
    options = parser.parse_args()
    with suppress(ImportError, ValueError, OSError):  # Windows has no such limit, and a lower one may be in force
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (options.gigabytes << 30, options.gigabytes << 30))
    codes = set()
    try:
        with options.file.open("rb") as file:
            for number, text in enumerate(iter(lambda: file.readline(MAX_LINE), b""), 1):
                if text.strip():
                    code, report = outcome(text, options.seconds)
                    print(f"line {number}: {report}", file=sys.stderr if code == 2 else sys.stdout, flush=True)
                    codes.add(code)
                    if code == 2:
                        return 2
    except OSError as error:
        parser.error(str(error))
    if not codes:
        parser.error("the file holds no claims")
    return min(codes - {0}, default=0)


# What the rules share.


def root_above(value: int) -> int:
    """An integer that is no less than the square root."""
    return isqrt(value) + 1 if value else 0


def moments(points: list[Point], weights: list[int], labels: Labels) -> tuple[list[int], list[Point]]:
    """The weight of each cluster, and the weighted sum of its points."""
    masses = grouped(weights, labels)
    clusters = zip(grouped(points, labels), masses)
    return list(map(sum, masses)), [tuple(dot(column, mass) for column in zip(*rows)) for rows, mass in clusters]


def rounded_means(points: list[Point], weights: list[int], labels: Labels) -> tuple[list[int], list[Point]]:
    """The weight of each cluster, and its mean with each coordinate rounded down."""
    masses, sums = moments(points, weights, labels)
    return masses, [tuple(value // mass for value in total) for mass, total in zip(masses, sums)]


def halves(box: Box, axis: int, cut: int | None = None) -> list[Box]:
    """The parts below and above a cut, by default at the middle. Both hold the cut itself."""
    low, high = box
    cut = (low[axis] + high[axis]) // 2 if cut is None else cut
    return [(low, [*high[:axis], cut, *high[axis + 1 :]]), ([*low[:axis], cut, *low[axis + 1 :]], high)]


def zoomed(problem: Problem, proof: dict) -> Problem:
    """Magnifies the points, so that a rule loses little by rounding its costs to integers."""
    zoom = integer(proof["zoom"], low=1)
    points = [tuple(zoom * value for value in point) for point in problem.points]
    return problem._replace(points=points, ceiling=problem.ceiling * zoom**2)


def turned(problem: Problem, proof: dict) -> Problem:
    """Maps the points by any matrix. By Gershgorin's theorem, no cost grows by more than the factor `stretch`."""
    axes = [integers(axis, len(problem.points[0]), -FACE, FACE) for axis in proof["axes"]]

    def image(point: Sequence[int]) -> Point:
        problem.budget.spend(len(axes) * len(point) // 4, table=len(axes) * len(problem.points))
        return tuple(dot(axis, point) for axis in axes)

    stretch = max(sum(map(abs, image(axis))) for axis in axes)
    return problem._replace(points=list(map(image, problem.points)), ceiling=problem.ceiling * stretch)


# The rules. Each stands by itself, with the functions that follow it; `heaps` and `parts` call a further one.


def enumeration(problem: Problem, proof: dict) -> Iterator[Labels]:
    """Few points: place them one by one. The cost so far plus the optimum of the tail to come is a lower bound."""
    points, weights, k, ceiling, budget = zoomed(problem, proof)
    n = len(points)
    pairs = []
    for a, u in zip(points, weights):
        budget.spend(n * (2 + len(a) // 4), table=n * n)
        pairs.append([u * v * squared(a, b) for b, v in zip(points, weights)])
    order = list(farthest_first(pairs, weights))
    tails = [0] * (n + 1)  # no partition of order[place:] costs less than tails[place]
    for first in reversed(range(max(n - k, 1))):  # a tail looks for its least cost, and all n points for partitions
        cutoff = floor(ceiling)
        stack: list[tuple[int, int, list]] = [(0, first, [])]  # a cluster is its points, weight, pair sum and cost
        while stack:
            spent, place, clusters = stack.pop()
            if spent + tails[place] > cutoff:
                continue
            budget.spend(2 + len(clusters) + place // 16)
            if place == n and first > 0:
                cutoff = spent - 1
            elif place == n and len(clusters) == k:
                label_of = {i: label for label, cluster in enumerate(clusters) for i in cluster[0]}
                yield [label_of[i] for i in range(n)]
            elif place < n:
                new = order[place]
                children = []
                for label, (members, mass, inner, old) in enumerate([*clusters, ((), 0, 0, 0)][:k]):
                    mass += weights[new]
                    inner += sum(map(pairs[new].__getitem__, members))
                    total = spent - old + inner // mass
                    if total + tails[place + 1] <= cutoff:
                        grown = ((*members, new), mass, inner, inner // mass)
                        children.append((total, place + 1, [*clusters[:label], grown, *clusters[label + 1 :]]))
                stack += sorted(children, reverse=True)
        tails[first] = cutoff + 1


def farthest_first(pairs: list[list[int]], weights: list[int]) -> Iterator[int]:
    """Each point is the dearest to join to one before it. That is quick to prune, but any order is sound."""
    dearness: dict[int, float] = dict.fromkeys(range(len(pairs)), inf)
    while dearness:
        last = max(dearness, key=dearness.__getitem__)
        del dearness[last]
        dearness = {i: min(old, pairs[last][i] // (weights[last] + weights[i])) for i, old in dearness.items()}
        yield last


def line(problem: Problem, proof: dict) -> Iterator[Labels]:
    """One dimension: optimal clusters are runs of the sorted points, found by dynamic programming."""
    points, weights, k, ceiling, budget = zoomed(problem, proof)
    require(len(points[0]) == 1, "the rule 'line' needs one dimension")
    n = len(points)
    budget.spend(n, table=n * k)
    order = sorted(range(n), key=points.__getitem__)
    masses = [0, *accumulate(weights[i] for i in order)]
    sums = [0, *accumulate(weights[i] * points[i][0] for i in order)]
    # Costs leave out the sum of squares, which is the same for all. A run then costs −sum² / weight, rounded down.
    limit = floor(ceiling) - dot(weights, (value**2 for (value,) in points))

    def extended(table: list[int], low: int, high: int, end: int) -> list[int]:
        """For each start from low to high: its entry, plus the cost of the run from there up to `end`."""
        starts = range(low, min(high + 1, end, len(table)))
        budget.spend(2 + len(starts) // 3)
        return [table[i] + (sums[end] - sums[i]) ** 2 // (masses[i] - masses[end]) for i in starts]

    tables = [[0]]  # tables[runs][end] is a lower bound for the first `end` points in so many runs
    for runs in range(1, k):
        table = [0] * n
        pending = [(runs, n - 1, runs - 1, n)]  # each of the ends first..last has a best start in low..high
        while pending:
            first, last, low, high = pending.pop()
            if first <= last:
                end = (first + last) // 2
                values = extended(tables[-1], low, high, end)
                table[end] = min(values)
                pending.append((first, end - 1, low, low + len(values) - 1 - values[::-1].index(table[end])))
                pending.append((end + 1, last, low + values.index(table[end]), high))
        tables.append(table)
    stack = [(0, [n])]  # the cost of the last runs, and the positions that bound them
    while stack:
        spent, cuts = stack.pop()
        runs = k - len(cuts)
        if runs < 0:
            label_of = {i: label for label in range(k) for i in order[cuts[label] : cuts[label + 1]]}
            yield [label_of[i] for i in range(n)]
            continue
        for start, value in enumerate(extended(tables[runs], runs, n, cuts[0]), runs):
            if spent + value <= limit:
                stack.append((spent + value - tables[runs][start], [start, *cuts]))


def cones(problem: Problem, proof: dict) -> Iterator[Labels]:
    """Two clusters: one sort of the points rules out a cone of directions between the two means.

    With centred points, m of them with sum s save |v|² of the total scatter, where v = s·√(n / (m(n − m))).
    """
    require(problem.k == 2, "the rule 'cones' needs k = 2")
    points, weights, _, ceiling, budget = turned(problem, proof)
    n = sum(weights)
    copies = [point for point, weight in zip(points, weights) for _ in range(weight)]
    totals = map(sum, zip(*copies))
    columns = [[n * value - total for value in column] for column, total in zip(zip(*copies), totals)]  # centred, × n
    scatters = [dot(column, column) for column in columns]
    saving = floor(sum(scatters) - n * n * ceiling)  # a partition within the ceiling has at least this |v|²
    require(saving >= len(columns), "the cost is no lower than that of a single cluster")
    boxes = deque(faces(scatters, saving))
    sizes = [m * (n - m) for m in range(1, n)]
    while boxes:
        box = boxes.popleft()
        low, high = box
        budget.spend(10 + len(low) + n * (4 + len(low)) // 6, table=len(boxes) * len(low))
        middle = [(a + b) // 2 for a, b in zip(low, high)]
        widest = max(range(len(low)), key=lambda axis: high[axis] - low[axis])
        # Within the ceiling and in this cone, s·middle is positive, and its square is at least needed × m(n − m).
        needed = saving * (dot(middle, middle) - squared(tuple(middle), tuple(high))) // n
        if needed <= 0:
            boxes += halves(box, widest)
            continue
        heights = [0] * n
        for column, factor in zip(columns, middle):
            heights = [height + factor * value for height, value in zip(heights, column)]
        ranked = sorted(heights, reverse=True)
        sums = list(accumulate(ranked))
        alive = [i for i, size in enumerate(sizes) if sums[i] * sums[i] >= needed * size]
        # Any other m points than the m highest lose at least the step from the m-th height to the next.
        if any(max(sums[i] - ranked[i] + ranked[i + 1], 0) ** 2 >= needed * sizes[i] for i in alive):
            boxes += halves(box, widest)
            alive = [i for i in alive if n * sums[i] ** 2 > saving * dot(middle, middle) * sizes[i]]  # to refute early
        for i in alive:
            yield [int(heights[end - 1] >= ranked[i]) for end in accumulate(weights)]


def faces(scatters: list[int], saving: int) -> Iterator[Box]:
    """For each axis, the directions that v can have if |v|² ≥ saving and its largest coordinate is on that axis."""
    for axis, scatter in enumerate(scatters):
        least = max(saving // len(scatters), saving - sum(scatters) + scatter)  # of that coordinate's square
        high = [min(root_above(FACE**2 * other // least + 1), FACE) for other in scatters]
        low = [-width for width in high]
        low[axis] = high[axis] = FACE
        if scatter >= least:
            yield low, high


def duals(problem: Problem, proof: dict) -> Iterator[Labels]:
    """A Lagrangian bound, in each leaf of a tree that fixes how many cluster means lie in each of some boxes.

    A cluster gains the duals of its points less its cost, and in each box no cluster gains more than that box's top.
    A partition costs the sum of the duals, less the top for each mean, plus what each cluster falls short of its top.
    """
    problem = turned(problem, proof)
    stack = [(proof["tree"], [(bounding_box(problem.points), problem.k)])]
    while stack:
        node, regions = stack.pop()
        if "children" in node:
            place = integer(node["region"], 0, len(regions) - 1)
            box, count = regions[place]
            axis = integer(node["axis"], 0, len(box[0]) - 1)
            below, above = halves(box, axis, integer(node["cut"], box[0][axis], box[1][axis]))
            require(len(node["children"]) == count + 1, "a branch is missing")
            for moved, child in enumerate(node["children"]):
                problem.budget.spend(len(regions))
                shared = [*regions[:place], (below, count - moved), *regions[place + 1 :], (above, moved)]
                stack.append((child, [region for region in shared if region[1]]))
            continue
        values = integers(node["duals"], len(problem.points))
        tops = integers(node["tops"], len(regions), low=0)
        gap = floor(problem.ceiling) - sum(values) + dot(tops, (count for _, count in regions))
        shortfalls: dict[int, int] = {}
        for (box, _), top in zip(regions, tops):  # the gap is rounded down, so a shortfall may be up to gap + 1
            for cluster, gain in gainful_clusters(problem, values, box, top, max(gap + 1, 0)):
                require(gain <= top, "a cluster gains more than its top")
                shortfalls[cluster] = min(top - gain, shortfalls.get(cluster, top - gain))
        yield from covers(problem, list(shortfalls.items()), gap)


def gainful_clusters(problem: Problem, values: list[int], box: Box, top: int, gap: int) -> Iterator[tuple[int, int]]:
    """Clusters, as bit masks, each with an upper bound on its gain about the centres in some part of the box.

    If some cluster gains more than `top`, one such is among them. If none does, all that gain top − gap are,
    each with a part that holds its best centre.
    About a centre c, a point adds dual − weight·|point − c|², the paraboloid constant − weight·|c|² + 2·c·moment.
    """
    points, weights, _, _, budget = problem
    d = len(points[0])
    paraboloids = [(y - w * dot(p, p), w, *(w * x for x in p)) for y, w, p in zip(values, weights, points)]
    stack = [(box, list(range(len(points))), 0, [0] * (d + 2), gap)]
    while stack:
        (low, high), undecided, cluster, inside, room = stack.pop()
        budget.spend((len(undecided) + 12) * (d + 4) // 4)
        free = {}  # the points that may be in or out, each with what it risks either way
        slopes = []
        slack = 0
        for i in undecided:
            near, far = squared_range(points[i], low, high)
            most = values[i] - weights[i] * near
            least = values[i] - weights[i] * far
            if least > room:  # to leave the point out would lose more than there is room for
                cluster |= 1 << i
                inside = list(map(add, inside, paraboloids[i]))
            elif most >= -room:  # where it adds t, the chord slope × (t − least) lies above both t and 0
                slopes.append(0 if most <= 0 else WHOLE if least >= 0 else WHOLE * most // (most - least) + 1)
                slack -= slopes[-1] * min(least, 0)
                free[i] = min(most, -least)
        columns = zip(*(paraboloids[i] for i in free), inside)
        constant, weight, *moment = (dot([*slopes, WHOLE], column) for column in columns)
        apex = [min(max(m // max(weight, 1), a), b) for m, a, b in zip(moment, low, high)]
        peak = constant + slack - weight * dot(apex, apex) + 2 * dot(apex, moment) + weight * d  # the apex is rounded
        surplus = peak - WHOLE * (top - gap)
        if surplus >= 0 and cluster and not free:
            yield cluster, peak // WHOLE + 1
        if surplus < 0 or not free:
            continue
        room = min(room, surplus // WHOLE + 1)
        if weight:  # keep the part of the box in which the paraboloid is high enough
            reach = root_above(surplus // weight + 1) + 1
            low = [max(a, x - reach) for a, x in zip(low, apex)]
            high = [min(b, x + reach) for b, x in zip(high, apex)]
        if cluster:
            budget.spend((len(free) + 24) * d // 4)
            low, high = near_means((low, high), box, inside, [paraboloids[i] for i in free])
        widths = list(map(sub, high, low))
        if min(widths) < 0:
            continue
        if len(free) > max(d, 2) and 2 * slack > surplus and max(widths) > 1:  # any choice here is sound
            sample = [points[i] for i in list(free)[:: len(free) // SAMPLE + 1]]
            spreads = [sum(abs(2 * x - a - b) + 2 * (b - a) for x in xs) for xs, a, b in zip(zip(*sample), low, high)]
            axis = max(range(d), key=lambda a: (widths[a] > 1) * widths[a] * spreads[a])  # the gains vary most on it
            stack += [(half, list(free), cluster, inside, room) for half in halves((low, high), axis)]
        else:
            i = max(free, key=free.__getitem__)
            del free[i]
            stack.append(((low, high), list(free), cluster, inside, room))
            stack.append(((low, high), list(free), cluster | 1 << i, list(map(add, inside, paraboloids[i])), room))


def near_means(part: Box, box: Box, inside: list[int], free: list[Point]) -> Box:
    """What is left of a part of the box if a centre must be the nearest one in the box to its cluster's mean."""
    _, weights, *columns = zip(*free)
    masses = inside[1], inside[1] + sum(weights)  # the least and the most that the cluster weighs
    low, high = map(list, part)
    for axis, column in enumerate(columns):
        middle = (low[axis] + high[axis]) // 2
        offsets = [moment - weight * middle for moment, weight in zip(column, weights)]
        least = inside[2 + axis] - inside[1] * middle + sum([offset for offset in offsets if offset < 0])
        most = least + sum(map(abs, offsets))
        low[axis] = max(low[axis], min(middle + min(least // mass for mass in masses), box[1][axis]))
        high[axis] = min(high[axis], max(middle + max(most // mass for mass in masses) + 1, box[0][axis]))
    return low, high


def squared_range(point: Point, low: list[int], high: list[int]) -> tuple[int, int]:
    """The least and the greatest squared distance from a point to a box."""
    near = far = 0
    for x, a, b in zip(point, low, high):
        outside = a - x if x < a else x - b if x > b else 0
        across = x - a if 2 * x > a + b else b - x
        near += outside * outside
        far += across * across
    return near, far


def covers(problem: Problem, clusters: list[tuple[int, int]], gap: int) -> Iterator[Labels]:
    """Every partition into k of the clusters, given with their shortfalls, that falls short by at most `gap` in all."""
    n = len(problem.points)
    stack: list[tuple[list[int], list[tuple[int, int]], int]] = [([], clusters, gap)]
    while stack:
        chosen, options, room = stack.pop()
        problem.budget.spend(2 + len(options) // 4, table=len(stack))
        covered = sum(chosen)
        if covered == 2**n - 1 and len(chosen) == problem.k:
            yield [next(label for label, cluster in enumerate(chosen) if cluster >> i & 1) for i in range(n)]
        elif len(chosen) < problem.k:
            options = [(cluster, short) for cluster, short in options if short <= room and not cluster & covered]
            lowest = ~covered & (covered + 1)  # the first point that is not yet covered
            stack += [([*chosen, cluster], options, room - short) for cluster, short in options if cluster & lowest]


def semidefinite(problem: Problem, proof: dict) -> Iterator[Labels]:
    """A bound from a sum of squares, in each leaf of a tree that keeps pairs of points together or apart.

    With Z[a][b] = 1 / weight of the cluster if groups a and b share one, and otherwise 0,
    2·scale·cost ≥ 2·(Σ duals − k·count_dual) + Σ Z[a][b]·rest[a][b].
    """
    points, weights, k, ceiling, budget = problem
    stack: list[tuple[dict, list[int], list[Point]]] = [(proof["tree"], list(range(len(points))), [])]
    while stack:
        node, groups, parted = stack.pop()
        n = max(groups) + 1
        budget.spend(len(points) * (2 + len(points[0])), table=n * n)
        if "pair" in node:
            a, b = integers(node["pair"], 2, 0, n - 1)
            require(a != b, "a branch needs two groups")
            stack.append((node["together"], canonical(a if group == b else group for group in groups), parted))
            stack.append((node["apart"], groups, [*parted, (groups.index(a), groups.index(b))]))
            continue
        rest = remainder(problem, node, groups)
        for i, j in parted:
            del rest[max(groups[i], groups[j]), min(groups[i], groups[j])]
        require(min(rest.values(), default=0) >= 0, "the semidefinite duals are not feasible")
        gap = node["scale"] * ceiling - sum(node["duals"]) + k * node["count_dual"]
        if gap >= 0:  # any other partition has a cluster that holds some pairs which `labels` parts
            labels = integers(node.get("labels", [0] * n), n)
            masses = list(map(sum, grouped(weights, groups)))
            margins = (rest[a, b] - 4 * gap * masses[a] * masses[b] for a, b in rest if labels[a] != labels[b])
            require(len(set(labels)) == k and min(margins, default=1) > 0, "the semidefinite bound is too low")
            yield [labels[group] for group in groups]


def remainder(problem: Problem, leaf: dict, groups: Labels) -> Counter[Point]:
    """The matrix `rest` that a leaf's multipliers leave of the costs. For a > b, it adds rest[b][a] to rest[a][b]."""
    points, weights, _, _, budget = problem
    masses, sums = moments(points, weights, groups)
    squares = list(map(sum, grouped((w * dot(p, p) for p, w in zip(points, weights)), groups)))
    n = len(masses)
    scale = integer(leaf["scale"], low=1)
    values = integers(leaf["duals"], n)
    count_dual = integer(leaf["count_dual"])
    factor = [integers(row) for row in leaf["factor"]]  # a short row ends in zeros
    rest: Counter[Point] = Counter()
    for a in range(n):
        budget.spend((a + 1) * (3 + (len(sums[0]) + len(factor[a])) // 16))
        for b in range(a + 1):
            entry = scale * (masses[a] * squares[b] + masses[b] * squares[a] - 2 * dot(sums[a], sums[b]))
            entry -= values[a] * masses[b] + values[b] * masses[a] + dot(factor[a], factor[b])
            rest[a, b] = 2 * entry if b < a else entry + 2 * count_dual * masses[a]
    for *ends, multiplier in leaf["cuts"]:  # Z[a][b] + Z[a][c] − Z[b][c] ≤ Z[a][a], or Z[a][b] ≤ Z[a][a]
        a, b, *third = integers(ends, 3 if len(ends) == 3 else 2, 0, n - 1)
        terms = [(a, a, -1), (a, b, 1), *((a, c, 1) for c in third), *((b, c, -1) for c in third)]
        for i, j, sign in terms:
            rest[max(i, j), min(i, j)] += 2 * sign * integer(multiplier, low=0)
    return rest


def heaps(problem: Problem, proof: dict) -> Iterator[Labels]:
    """Points in tight heaps: another rule lists the cheap partitions of the heaps, and no optimum cuts a heap."""
    merged, groups, radii = on_sites(problem, proof)
    sites, masses, k, limit, budget = merged
    d = len(sites[0])
    require(len(sites) >= k, "there are fewer heaps than clusters")
    for labels in map(canonical, EXHAUSTIVE_RULES[proof["proof"]["rule"]](merged, proof["proof"])):
        yield [labels[group] for group in groups]
        sizes, means = rounded_means(sites, masses, labels)
        spent = dot(masses, (squared(site, means[label]) for site, label in zip(sites, labels)))
        spent -= sum(masses) * d  # the means are rounded, which adds less than this
        room = max(floor(limit) - spent, 0)  # bounds the sum of size × |centre − mean|² over the clusters
        # The means are tested like heaps, which shows that no centre can be left without a site.
        balls = [*compress(zip(sites, radii, labels), radii), *((mean, 0, own) for own, mean in enumerate(means))]
        for site, radius, own in balls:
            budget.spend(k * (2 + d))
            reach = root_above(squared(site, means[own])) + 2 * radius + 2 * d  # each mean is rounded by under d
            for other, mean in enumerate(means):
                drift = root_above(room // sizes[own] + room // sizes[other] + 2)
                require(other == own or isqrt(squared(site, mean)) > reach + drift, "a bisector may cut a heap")


def on_sites(problem: Problem, proof: dict) -> tuple[Problem, Labels, list[int]]:
    """The problem with each heap's weight at one site, the heap of each point, and the radius of each heap."""
    points, weights, k, ceiling, budget = zoomed(problem, proof)
    groups = canonical(integers(proof["heaps"], len(points)))
    masses, sites = rounded_means(points, weights, groups)
    offsets = [squared(point, sites[group]) for point, group in zip(points, groups)]
    radii = [root_above(max(squares)) for squares in grouped(offsets, groups)]
    scatter = dot(weights, offsets)
    # On the sites, the centres of an optimum cost at most (√ceiling + √scatter)².
    limit = ceil(ceiling) + scatter + 2 * root_above(ceil(ceiling) * scatter)
    return Problem(sites, masses, k, Fraction(limit), budget), groups, radii


def parts(problem: Problem, proof: dict) -> Iterator[Labels]:
    """The optima of disjoint sets of points add up to no more than the optimum of them all."""
    unused = dict(enumerate(problem.weights))
    total = Fraction(0)
    for part in proof["parts"]:
        points = []
        for i in integers(part["points"], None, 0, len(unused) - 1):
            require(unused[i], "the parts overlap")
            unused[i] -= 1
            points.append(problem.points[i])
        check_bound(points, problem.k, fraction(part["bound"]), part["proof"], problem.budget)
        total += fraction(part["bound"])
    require(total > problem.ceiling, "the bounds of the parts add up to too little")
    return iter(())


# These yield every partition into k clusters within the ceiling, optimal or not.
EXHAUSTIVE_RULES = {"enumeration": enumeration, "cones": cones, "duals": duals, "semidefinite": semidefinite}
RULES = {**EXHAUSTIVE_RULES, "line": line, "heaps": heaps, "parts": parts}


if __name__ == "__main__":
    sys.exit(main())
