"""Good partitions, found in floats. They give the proofs an incumbent to beat, and prove nothing."""

from collections.abc import Generator
from fractions import Fraction
from math import isqrt

import numpy as np

from kcsearch.arrays import Floats, Labels, integers
from kcsearch.kernels.kmeans import SAME_COST, Clustering, kmeans, local_optima
from kcsearch.partitions import canonical, means
from kcsearch.proof.solver.distances import cheapest_move
from kcsearch.proof.solver.incumbent import Partition
from kcsearch.proof.solver.offspring import offspring
from kcsearch.proof.solver.problem import Problem, Steps

RESTARTS = 32
RESTART_BUDGET = 20_000_000  # n·d·k·restarts: large problems get fewer restarts
MAX_RUN = 30_000_000  # n·(d + 2)·(k + 8) of one run of k-means, which cannot be interrupted; larger ones use a sample
MAX_PASS = 500_000_000  # about n·d·k of one pass that assigns every point, for the same reason
FEW_CLUSTERS = 10  # up to so many, restarts alone usually find the optimum
POPULATION = 8
GENERATIONS = 12  # for each cluster; by then a population has converged
LLOYD_STEPS = 256


def restart(problem: Problem) -> float:
    """Update the incumbent with the best results of restarts, once for each problem. Returns the work done."""
    if problem.restarted:
        return 0
    problem.restarted = True
    if _sample_size(problem, problem.k) < problem.n:
        return _start_from_sample(problem)
    count = min(max(RESTART_BUDGET // (problem.n * problem.d * problem.k), 1), RESTARTS)
    found = local_optima(problem.frame.Y, problem.k, count, weights=problem.weights)[1]
    return count * _run_work(problem) + sum(problem.update(labels) for labels in found[:2])


def polish(problem: Problem, centers: Floats) -> float:
    """Run k-means from these centres, and update the incumbent if the result beats it. Returns the work done."""
    size = _sample_size(problem, problem.k)
    if size < problem.n:
        return _run_work(problem) + problem.update(_fit_sample(problem, problem.k, max(size, problem.k), centers))
    return _consider(problem, kmeans(problem.frame.Y, problem.k, init=centers, weights=problem.weights))


def improve(problem: Problem) -> Steps:
    """Restarts, and then a local search from the best of them."""
    yield restart(problem)
    if _sample_size(problem, problem.k) < problem.n:
        return (yield from _lloyd(problem))
    return (yield from _evolve(problem))


def breed_from(problem: Problem, starts: list[Floats], random: np.random.Generator) -> Generator[float]:
    """The genetic search, on a population of the incumbent and the results of k-means from each of these centres."""
    if _sample_size(problem, problem.k) < problem.n:  # a run on all the points would not answer for too long
        return
    population = []
    for centers in (incumbent_centers(problem), *starts):
        population.append(kmeans(problem.frame.Y, problem.k, init=centers, weights=problem.weights))
        yield _consider(problem, population[-1])
    yield from _breed(problem, population, random)


def settling_work(problem: Problem) -> float:
    """The work in which `improve` usually comes close to the optimum. It matters only with many clusters."""
    return GENERATIONS * max(problem.k - FEW_CLUSTERS, 0) ** 2 / 60 * _run_work(problem)


def incumbent_centers(problem: Problem) -> Floats:
    """The means of the best partition, in the frame."""
    return means(problem.frame.Y, problem.incumbent.labels, problem.weights)


def neighbour(problem: Problem) -> Partition:
    """The best partition after the move of one point, with its exact cost. It is the move that seems cheapest."""
    labels = problem.incumbent.labels
    point, target = _cheapest_move(problem)
    weight = 1 if problem.weights is None else int(problem.weights[point])
    coordinates = integers(problem.X[point]).astype(object)
    cost = problem.incumbent.cost
    sums, masses = problem.totals(labels)
    for cluster, change in ((labels[point], -weight), (target, weight)):
        mass = masses[cluster]
        offset = sums[cluster] - coordinates * mass
        cost += Fraction(change * (offset @ offset), mass * (mass + change))
    labels = labels.copy()
    labels[point] = target
    return Partition(cost, canonical(labels))


def _cheapest_move(problem: Problem) -> tuple[int, int]:
    """A point that is not alone in its cluster, and the cluster to move it to."""
    labels = problem.incumbent.labels
    rows = np.flatnonzero(np.bincount(labels)[labels] > 1)
    rows = rows[:: 1 + len(rows) * problem.k * (problem.d + 2) // MAX_PASS].copy()
    weights = np.ones(problem.n) if problem.weights is None else problem.weights.astype(float)
    masses = np.bincount(labels, weights).astype(float)
    return cheapest_move(problem.frame.Y, weights, labels, rows, incumbent_centers(problem), masses)


def _consider(problem: Problem, found: Clustering) -> float:
    """Update the incumbent with a run of k-means if that seems to beat it. Returns the work of both."""
    work = 50 + _run_work(problem)
    if found.cost < problem.cutoff() * (1 - SAME_COST):
        work += problem.update(found.labels)
    return work


def _evolve(problem: Problem) -> Steps:
    """A genetic search. Fresh populations evolve apart, which keeps them diverse, and then their champions together."""
    random = np.random.default_rng(0)
    champions: list[Clustering] = []
    for _ in range(4 + problem.k // 6):
        population = []
        for seed in random.integers(2**31, size=POPULATION):
            population.append(kmeans(problem.frame.Y, problem.k, 1, int(seed), weights=problem.weights))
            yield _consider(problem, population[-1])
        champions.append((yield from _breed(problem, population, random)))
        if len(champions) > 1:
            yield from _breed(problem, champions.copy(), random)
    return False


def _breed(
    problem: Problem, population: list[Clustering], random: np.random.Generator
) -> Generator[float, None, Clustering]:
    """Let each child replace its first parent if it is better and new. Returns the best member."""
    for _ in range(GENERATIONS * problem.k):
        first, second = random.choice(len(population), 2, replace=False)
        centers = offspring(problem.frame.Y, population[first], population[second], random)
        child = kmeans(problem.frame.Y, problem.k, init=centers, weights=problem.weights)
        is_new = all(abs(child.cost - other.cost) > SAME_COST * child.cost for other in population)
        if is_new and child.cost < population[first].cost:
            population[first] = child
        yield 80 + _consider(problem, child)
    return min(population, key=lambda member: member.cost)


def _lloyd(problem: Problem) -> Steps:
    """Lloyd's algorithm, a few rows at a time, for inputs on which a whole run would not answer for too long."""
    labels = problem.incumbent.labels
    for step in range(1, LLOYD_STEPS + 1):
        centers = means(problem.frame.Y, labels, problem.weights)
        previous = labels
        labels = np.empty_like(previous)
        for rows in problem.chunks(problem.k):
            labels[rows] = _nearest(problem.frame.Y[rows], centers)
            yield 20 + len(labels[rows]) * (0.02 * problem.d + 0.0002 * (problem.d + 10) * problem.k)
        _fill_empty(labels, problem.k)
        settled = np.array_equal(labels, previous)
        if settled or step.bit_count() == 1:  # an exact cost is dearer than a step, so it is taken ever more rarely
            yield problem.update(labels)
        if settled:
            break
    return False


def _sample_size(problem: Problem, k: int) -> int:
    return MAX_RUN // ((problem.d + 2) * (k + 8))


def _start_from_sample(problem: Problem) -> float:
    """A first partition of a large input. If k is too large even for that, the last clusters are single points."""
    assignable = MAX_PASS // (problem.n * (problem.d + 6))
    k = max(min(problem.k, assignable, isqrt(MAX_RUN // (problem.d + 2)) // 4), 1)
    size = min(_sample_size(problem, k) // 4, problem.n)
    return _run_work(problem) + problem.update(_fit_sample(problem, k, max(size, k), "k-means++"))


def _fit_sample(problem: Problem, k: int, size: int, init: Floats | str) -> Labels:
    """Run k-means on a sample, and give every point its nearest centre."""
    Y = problem.frame.Y
    sample = np.random.default_rng(0).choice(problem.n, size, replace=False)
    weights = None if problem.weights is None else problem.weights[sample]
    centers = kmeans(Y[sample], k, 1, init=init, weights=weights).centers
    labels = np.concatenate([_nearest(Y[rows], centers) for rows in problem.chunks(k)])
    _fill_empty(labels, problem.k)
    return labels


def _nearest(Y: Floats, centers: Floats) -> Labels:
    scores = Y @ centers.T
    scores -= np.einsum("ij,ij->i", centers, centers) / 2
    return scores.argmax(axis=1)


def _fill_empty(labels: Labels, k: int) -> None:
    """Give each empty cluster one point, from a cluster that keeps another."""
    empty = np.flatnonzero(np.bincount(labels, minlength=k) == 0)
    if len(empty):
        keepers = np.full(k, len(labels))
        keepers[labels] = np.arange(len(labels))
        spare = np.flatnonzero(keepers[labels] != np.arange(len(labels)))
        labels[spare[:: len(spare) // len(empty)][: len(empty)]] = empty


def _run_work(problem: Problem) -> float:
    return 5 + problem.n * (0.05 + 0.001 * (problem.d + 2) * (problem.k + 5) / 2)
