"""Hartigan's k-means on few points, 16 restarts abreast: one to each lane, with no branch on any one of them.

On few points a lone restart is all latency and mispredicted branches. This works in float32 alone, so it declines
clusters that are too tight for that. A point stays unless it gains a share of 1e-5, and the last of a cluster stays.
"""

from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.blocks import normalize
from kcsearch.kernels.few.rules import (
    LARGEST_SCALE,
    MOST_SWEEPS,
    STAY,
    Weights,
    fill_weights,
    keep,
    move_factors,
    weight_at,
)
from kcsearch.kernels.jit import fast, step
from kcsearch.kernels.seeding import RANDOM, stream, uniform
from kcsearch.kernels.simd import LANES, bits, full, larger, load, recast, smaller, store, where

TIGHTEST = 1e-5  # a mean squared distance in the unit ball


class Lanes(NamedTuple):
    """The points, and 16 restarts on them. The last axis of a restart's arrays is the lane."""

    X: Floats  # (n, d), with d even
    weights: Weights
    k: int
    centers: Floats  # (k·d, 16)
    labels: np.ndarray  # (n, 16)
    masses: Floats  # (3k, 16): each cluster's mass, and what a squared distance costs on joining and saves on leaving


@step
def _distance(X: Floats, i: int, centers: Floats, c: int) -> Floats:
    d = X.shape[1]
    squares = full(centers, 0)
    for j in range(d):
        offset = load(centers, c * d + j) - X[i, j]
        squares = squares + offset * offset
    return squares


@step
def _draw(X: Floats, running: Floats, state: np.ndarray, centers: Floats, c: int, scratch: Floats) -> None:
    """Makes centre c of each lane a point drawn by its odds, from their running sums."""
    for lane in range(LANES):
        scratch[0, lane] = uniform(state)
    goal = load(scratch, 0) * load(running, len(X) - 1)
    drawn = full(scratch, 0)
    for i in range(len(X) - 1):
        drawn = drawn + where(load(running, i) < goal, 1, full(drawn, 0))
    store(scratch, 0, drawn)
    for lane in range(LANES):
        for j in range(X.shape[1]):
            centers[c * X.shape[1] + j, lane] = X[np.uint32(scratch[0, lane]), j]


@step
def _seed(lanes: Lanes, start: int, state: np.ndarray, nearest: Floats, running: Floats) -> None:
    """Labels each point by its nearest starting centre. So few clusters need no greedy k-means++."""
    X, weights, k, centers, labels, scratch = lanes
    odds = full(centers, 0)
    for i in range(len(X)):
        odds = odds + weight_at(weights, i)
        store(running, i, odds)
        store(nearest, i, np.inf)
        store(labels, i, 0)
    for c in range(k):
        _draw(X, running, state, centers, c, scratch)
        odds = full(centers, 0)
        for i in range(len(X)):
            old = load(nearest, i)
            new = smaller(_distance(X, i, centers, c), old)
            label_if_nearer = smaller(recast(old - new), c)  # as a word, a positive float is above any label
            store(labels, i, larger(load(labels, i), label_if_nearer))
            store(nearest, i, new)
            odds = odds + (where(full(new, 0) < new, 1, new) if start == RANDOM else new) * weight_at(weights, i)
            store(running, i, odds)


@step
def _set_mass(masses: Floats, c: int, mass: Floats) -> None:
    store(masses, 3 * c, mass)
    store(masses, 3 * c + 1, mass / (mass + 1))
    store(masses, 3 * c + 2, where(mass < 1.5, 0, mass * STAY / (mass - 1)))


@step
def _set_means(lanes: Lanes) -> None:
    X, weights, k, centers, labels, masses = lanes
    n, d = X.shape
    zero = full(centers, 0)
    for c in range(k):
        mass = zero
        for i in range(n):
            mass = mass + where(load(labels, i) == c, weight_at(weights, i), zero)
        _set_mass(masses, c, mass)
        for j in range(0, d, 2):  # two sums at once hide each other's latency
            first = zero
            second = zero
            for i in range(n):
                weight = where(load(labels, i) == c, weight_at(weights, i), zero)
                first = first + weight * X[i, j]
                second = second + weight * X[i, j + 1]
            store(centers, c * d + j, first / mass)
            store(centers, c * d + j + 1, second / mass)


@step
def _factor(lanes: Lanes, i: int, c: int, mine: np.ndarray) -> Floats:
    """What a squared distance from point i to cluster c saves on leaving, where it is a member, or costs on joining."""
    if not lanes.weights.given:
        return where(mine, load(lanes.masses, 3 * c + 2), load(lanes.masses, 3 * c + 1))
    mass = load(lanes.masses, 3 * c)
    joining, leaving = move_factors(mass, full(mass, weight_at(lanes.weights, i)))
    return where(mine, leaving * -1, joining) * mass


@step
def _descend(lanes: Lanes) -> Floats:
    """Sweeps until no point moves in any lane. Returns the costs, or zeros if the sweeps do not end."""
    X, weights, k, centers, labels, masses = lanes
    n, d = X.shape
    zero = full(centers, 0)
    cost = zero
    i = 0
    since_last_move = 0
    for _ in range(MOST_SWEEPS * n):
        label = load(labels, i)
        choice = label
        best = full(centers, np.inf)
        own = zero
        for c in range(k):
            distance = _distance(X, i, centers, c)
            mine = label == c
            price = distance * _factor(lanes, i, c, mine)
            choice = where(price < best, c, choice)
            best = where(price < best, price, best)
            own = where(mine, distance, own)
        since_last_move += 1
        cost = cost + own * weight_at(weights, i)
        if bits(choice == label) != (1 << LANES) - 1:
            store(labels, i, choice)
            since_last_move = 0
            cost = zero
            for c in range(k):
                change = where(choice == c, weight_at(weights, i), zero) - where(
                    label == c, weight_at(weights, i), zero
                )
                mass = load(masses, 3 * c) + change
                _set_mass(masses, c, mass)
                pull = change / mass
                for j in range(d):
                    center = load(centers, c * d + j)
                    store(centers, c * d + j, center - (center - X[i, j]) * pull)
        if since_last_move == n:
            return cost
        i = i + 1 if i + 1 < n else 0
    return zero


@fast
def run_abreast(
    X: Floats, weights: Floats | None, k: int, start: int, first: int, costs: Floats, results: Labels
) -> bool:
    """Fills `costs` and `results`, as `restarts.run` does. False if the data is too tight, too large or not finite."""
    n = len(X)
    d = X.shape[1] + X.shape[1] % 2
    unit = np.zeros((n, d), np.float64)
    scale = normalize(X, unit, np.zeros((1, d), np.float64)[0])
    if not scale < LARGEST_SCALE:
        return False
    points = np.zeros((n, d), np.float32)
    for i in range(n):
        for j in range(d):
            points[i, j] = unit[i, j]
    values = np.empty((1, n), np.float32)[0]
    narrow = Weights(values, fill_weights(weights, values))
    labels = np.zeros((n, LANES), np.uint32)
    masses = np.zeros((3 * k, LANES), np.float32)
    lanes = Lanes(points, narrow, k, np.zeros((k * d, LANES), np.float32), labels, masses)
    scratch = np.zeros((2, n, LANES), np.float32)
    state = np.zeros((1, 1), np.uint64)[0]
    state[0] = stream(first)
    least = np.inf
    for begin in range(0, len(costs), LANES):
        _seed(lanes, start, state, scratch[0], scratch[1])
        _set_means(lanes)
        store(scratch, 0, _descend(lanes))
        for lane in range(min(LANES, len(costs) - begin)):
            cost = scratch[0, 0, lane]
            if not cost > TIGHTEST * n:  # also when a cluster was empty, which makes it 0 or NaN
                return False
            costs[begin + lane] = cost * scale * scale
            least = keep(results, begin + lane, cost, labels[:, lane], least)
    return True
