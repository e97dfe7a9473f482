"""Good partitions, found in floats. They give the proofs something to beat, and prove nothing."""

from fractions import Fraction
from math import inf

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import jit
from kcsearch.kernels.kmeans import kmeans, local_optima
from kcsearch.partitions import means
from kcsearch.proof.solver.problem import Problem, Steps

RESTARTS = 32
RESTART_BUDGET = 20_000_000  # n·d·k·restarts; large problems get fewer restarts
SWAPS = 100  # for each cluster


def restart(problem: Problem) -> float:
    """Offer the two best results of restarts, once for each problem. Returns the work done."""
    if problem.restarted:
        return 0
    problem.restarted = True
    count = min(max(RESTART_BUDGET // (problem.n * problem.d * problem.k), 1), RESTARTS)
    found = local_optima(problem.frame.Y, problem.k, count)[1][:2]
    return count * _run_work(problem) + sum(map(problem.offer, found))


def polish(problem: Problem, centers: Floats) -> float:
    """Run k-means from these centres, and offer the result if it may be the best yet. Returns the work done."""
    found = kmeans(problem.frame.Y, problem.k, init=centers)
    return 50 + _run_work(problem) + (problem.offer(found.labels) if found.cost < problem.ceiling() * (1 - 1e-9) else 0)


def swap(problem: Problem) -> Steps:
    """Move one centre of the best partition to a random point, again and again, to leave traps that hold restarts."""
    yield restart(problem)
    Y, random = problem.frame.Y, np.random.default_rng(0)
    for _ in range(SWAPS * problem.k):
        centers = means(Y, problem.ranking[0][1])
        centers[random.integers(problem.k)] = Y[random.integers(problem.n)]
        yield polish(problem, centers)
    return False


def _run_work(problem: Problem) -> float:
    return 5 + problem.n * (0.05 + 0.002 * (problem.d + 2) * problem.k)


def neighbour_cost(problem: Problem) -> Fraction:
    """The exact cost of the best partition offered, after the move of one point that seems cheapest."""
    total, labels = problem.ranking[0]
    Y = problem.frame.Y
    point, target = _cheapest_move(Y, labels, means(Y, labels), np.bincount(labels))
    for cluster, sign in ((labels[point], -1), (target, 1)):
        members = problem.X[labels == cluster]
        size = len(members)
        if size * problem.extent >= 2**63:
            members = members.astype(object)
        offset = members.sum(axis=0).astype(object) - problem.X[point].astype(object) * size
        total += Fraction(sign * (offset @ offset), size * (size + sign))
    return total


@jit
def _cheapest_move(Y: Floats, labels: Labels, centers: Floats, sizes: Labels) -> tuple[int, int]:
    best, point, target = inf, 0, 0
    for i in range(len(Y)):
        saved, added, other = -inf, inf, 0
        for j in range(len(centers)):
            square = 0.0
            for axis in range(Y.shape[1]):
                square += (Y[i, axis] - centers[j, axis]) ** 2
            if j != labels[i] and square * sizes[j] < added * (sizes[j] + 1):
                added, other = square * sizes[j] / (sizes[j] + 1), j
            elif j == labels[i] and sizes[j] > 1:
                saved = square * sizes[j] / (sizes[j] - 1)
        if added - saved < best:
            best, point, target = added - saved, i, other
    return point, target
