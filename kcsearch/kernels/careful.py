"""Plain k-means for data that spans too many orders of magnitude for the quick kernels.

Those put all points into one unit ball and keep running sums, so a far outlier or a heavy point rounds the rest away.
Here a distance is always a difference of nearby numbers, and the means are summed afresh after every sweep.
"""

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import jit
from kcsearch.kernels.seeding import GIVEN, RANDOM
from kcsearch.kernels.summary import fill_means, square_to_mean

# The quick kernels know a mean to 1e-13 of the data's extent. That is 1e-7 of this distance between centres.
CLOSEST_CENTERS = 1e-6
# Their screen can price a point that holds all but 1e-6 of its cluster's mass.
LIGHTEST_REST = 1e-5
STAY = 1 - 1e-13  # a smaller gain may be rounding, and following it could cycle
MOST_SWEEPS = 100_000
HIGHEST_POWER = 330  # of two: distances are scaled up to this, so that the squares of small ones do not underflow


@jit
def needs_care(weights: Floats, labels: Labels, centers: Floats, extent: float) -> bool:
    """Whether a result of the quick kernels has a detail that is too fine for them."""
    k, d = centers.shape
    mass = np.zeros((1, k), np.float64)[0]
    heaviest = np.zeros((1, k), np.float64)[0]
    overall = 0.0
    for i in range(len(labels)):
        mass[labels[i]] += weights[i]
        heaviest[labels[i]] = max(heaviest[labels[i]], weights[i])
        overall = max(overall, weights[i])
    for c in range(k):
        rest = mass[c] - heaviest[c] if mass[c] > heaviest[c] else mass[c]
        if rest < LIGHTEST_REST * overall:
            return True
        for other in range(c):
            j = 0
            while j < d and abs(centers[c, j] - centers[other, j]) < CLOSEST_CENTERS * extent:
                j += 1
            if j == d:
                return True
    return False


@jit
def _squares_to(X: Floats, center: Floats) -> Floats:
    squares = np.zeros((1, len(X)), np.float64)[0]
    for i in range(len(X)):
        for j in range(X.shape[1]):
            squares[i] += (X[i, j] - center[j]) * (X[i, j] - center[j])
    return squares


def _draw(odds: Floats, count: int, random: np.random.Generator) -> Labels:
    running = np.cumsum(odds)
    return np.searchsorted(running, random.random(count) * running[-1], side="right").clip(max=len(odds) - 1)


def _seed(X: Floats, weights: Floats, k: int, start: int, given: Floats, random: np.random.Generator) -> Labels:
    """Labels each point by its nearest starting centre. An empty cluster takes the farthest point that is not alone."""
    labels = np.zeros(len(X), np.int64)
    nearest = np.full(len(X), np.inf)
    for c in range(k):
        if start == GIVEN:
            offers = given[c : c + 1]
        elif start == RANDOM or c == 0:
            offers = X[_draw(weights * (nearest > 0), 1, random)]
        else:
            offers = X[_draw(weights * nearest, start, random)]
        tries = (np.minimum(_squares_to(X, offer), nearest) for offer in offers)
        squares = min(tries, key=weights.dot)
        labels[squares < nearest] = c
        nearest = squares
    for empty in np.flatnonzero(np.bincount(labels, minlength=k) == 0):
        alone = np.bincount(labels)[labels] == 1
        labels[np.where(alone, -1, nearest).argmax()] = empty
    return labels


@jit
def _saving(X: Floats, weights: Floats, labels: Labels, i: int) -> float:
    """What a point that outweighs the rest of its cluster saves on leaving, for each unit of its weight."""
    rest = 0.0
    for other in range(len(X)):
        if labels[other] == labels[i] and other != i:
            rest += weights[other]
    offset = np.zeros((1, X.shape[1]), np.float64)[0]
    for other in range(len(X)):
        if labels[other] == labels[i] and other != i:
            for j in range(X.shape[1]):
                offset[j] += weights[other] / rest * (X[other, j] - X[i, j])
    square = 0.0
    for j in range(X.shape[1]):
        square += offset[j] * offset[j]
    return square * (rest / (rest + weights[i]))


@jit
def _sweep(X: Floats, weights: Floats, k: int, labels: Labels, hartigan: bool) -> bool:
    """One sweep of Lloyd's rule, or of Hartigan's with one move to or from each cluster. True if a point moved."""
    anchors = np.zeros((k, X.shape[1]), np.float64)
    shifts = np.zeros((k, X.shape[1]), np.float64)
    mass = np.zeros((1, k), np.float64)[0]
    fill_means(X, weights, labels, anchors, shifts, mass)
    sizes = np.zeros((1, k), np.uint32)[0]
    for i in range(len(X)):
        sizes[labels[i]] += 1
    stale = np.zeros((1, k), np.uint32)[0]
    moved = False
    for i in range(len(X)):
        old = labels[i]
        if sizes[old] == 1 or stale[old]:
            continue
        change = weights[i] if hartigan else 0.0
        if 2 * change > mass[old]:
            least = STAY * _saving(X, weights, labels, i)
        else:
            least = STAY * square_to_mean(X, i, anchors, shifts, old) * (mass[old] / (mass[old] - change))
        new = old
        for c in range(k):
            price = square_to_mean(X, i, anchors, shifts, c) * (mass[c] / (mass[c] + change))
            if price < least and c != old and not stale[c]:
                least = price
                new = c
        if new != old:
            labels[i] = new
            sizes[old] -= 1
            sizes[new] += 1
            stale[old] = hartigan
            stale[new] = hartigan
            moved = True
    return moved


def run_careful(X: Floats, weights: Floats, k: int, start: int, given: Floats, hartigan: bool, number: int) -> Labels:
    """The labels at which restart `number` ends. `given` has the centres if the start is GIVEN."""
    zoom = HIGHEST_POWER - int(np.frexp(np.abs(X).max())[1])
    X = np.ldexp(X, zoom)
    with np.errstate(over="ignore"):
        given = np.ldexp(given, zoom).clip(-1e150, 1e150)
    weights = weights / weights.max()
    labels = _seed(X, weights, k, start, given, np.random.default_rng(number))
    for _ in range(MOST_SWEEPS):
        moved = _sweep(X, weights, k, labels, False) or (hartigan and _sweep(X, weights, k, labels, True))
        if not moved:
            break
    return labels
