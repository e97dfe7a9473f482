"""The changes that a move makes to a plant. Each is crude: refinement must make a violation of the result."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.space.geometries import apportion
from kcsearch.space.moves.plant import Plant

MOST_SITES = 64  # a plant with more is spread out, and its points stay sites of their own when it is resized
NUDGE = 0.02  # in units of `Plant.normalized`: enough to leave a symmetry, too little to leave an optimum


def perturb(plant: Plant, rng: np.random.Generator) -> Plant:
    """Shake some of the sites, and shift some weight from one site to another."""
    m = len(plant.weights)
    shaken = rng.random((m, 1)) < rng.uniform(0.1, 1)
    plant = _shaken(plant, shaken * 10 ** rng.uniform(-1.5, 0), rng)
    giver, taker = rng.choice(m, 2, replace=False)
    points = min(plant.weights[giver] - 1, int(plant.weights[giver] ** rng.random()))
    weights = plant.weights.copy()
    weights[giver] -= points
    weights[taker] += points
    return replace(plant, weights=weights)


def split(plant: Plant, rng: np.random.Generator) -> Plant:
    """Make two sites of one, which differ before but not after."""
    site = _heavy_site(plant, rng)
    plant = plant.select(np.append(np.arange(len(plant.weights)), site))
    plant.weights[[site, -1]] = np.maximum(1, plant.weights[site] * _shares(rng))
    plant.before[-1] += rng.normal(size=plant.before.shape[1]) * 10 ** rng.uniform(-1, 0.2)
    return plant


def merge(plant: Plant, rng: np.random.Generator) -> Plant | None:
    """Give the points of one site, more likely a light one, to the nearest site of its cluster."""
    site = rng.choice(len(plant.weights), p=(1 / plant.weights) / (1 / plant.weights).sum())
    others = np.delete(np.arange(len(plant.weights)), site)
    merged = plant.select(others)
    if merged.k != merged.rival.max() + 1 or merged.k < 2:
        return None
    merged.weights[np.linalg.norm(merged.before - plant.before[site], axis=1).argmin()] += plant.weights[site]
    return merged


def reassign(plant: Plant, rng: np.random.Generator) -> Plant | None:
    """Let the rival put a site in another cluster, and move it there after."""
    site, host = rng.choice(len(plant.weights), 2, replace=False)
    if plant.rival[site] == plant.rival[host] or np.sum(plant.rival == plant.rival[site]) == 1:
        return None
    plant = plant.select(np.arange(len(plant.weights)))
    plant.rival[site] = plant.rival[host]
    if plant.labels[site] == plant.labels[host]:
        plant.after[site] = plant.after[host]
    return _shaken(plant, NUDGE, rng)


def grow(plant: Plant, rng: np.random.Generator) -> Plant:
    """Add a cluster: one outlying point, whose centre the rival gives to a new piece of a heavy cluster."""
    m, d = plant.before.shape
    donors = [_heavy_site(plant, rng) for _ in range(2)]
    grown = plant.select(np.append(np.arange(m), [*donors, donors[0]]))
    for donor, site in zip(donors, (m, m + 1), strict=True):
        grown.weights[[donor, site]] = np.maximum(1, grown.weights[donor] * _shares(rng))
        grown.before[site] += rng.normal(0, 0.5, d)
    grown.rival[m : m + 2] = plant.k
    grown.after[m : m + 2] = rng.normal(0, 0.7, plant.after.shape[1])
    outward = _direction(d, rng) * np.sqrt(plant.n / (plant.k + 1)) * rng.uniform(0.6, 1)
    grown.before[-1] = outward
    grown.after[-1] = np.pad(outward, (0, plant.after.shape[1] - d))
    grown.weights[-1] = 1
    grown.labels[-1] = plant.k
    grown.rival[-1] = grown.rival[np.linalg.norm(grown.after[:-1] - grown.after[-1], axis=1).argmin()]
    return grown


def side_by_side(first: Plant, second: Plant) -> Plant:
    """Two plants of the same dimensions as one, at scales at which Γ costs the same in both."""
    scale = np.sqrt(first.n / second.n)
    reach = max(abs(side).max() for side in (first.before, first.after, scale * second.before, scale * second.after))
    # Far enough that no cluster holds a point of each (see `far_points`), and farther after than any point has moved.
    apart = 2 * reach + 3 * np.sqrt(first.n)
    before = scale * second.before
    before[:, 0] += apart
    after = scale * second.after
    after[:, 0] += apart + 2 * reach
    return Plant(
        before=np.vstack([first.before, before]),
        after=np.vstack([first.after, after]),
        weights=np.append(first.weights, second.weights),
        labels=np.append(first.labels, second.labels + first.k),
        rival=np.append(first.rival, second.rival + first.k),
    )


def in_dimensions(plant: Plant, d: int, extra: int) -> Plant:
    """The plant with columns of zeros added, or its last ones cut off, to make d before and d + extra after."""

    def fitted(side: Floats, width: int) -> Floats:
        return np.pad(side[:, :width], ((0, 0), (0, max(0, width - side.shape[1]))))

    return replace(plant, before=fitted(plant.before, d), after=fitted(plant.after, d + extra))


def resized(plant: Plant, n: int, rng: np.random.Generator) -> Plant | None:
    """The plant with n points, shared out as before; None if it cannot have so few."""
    m = len(plant.weights)
    if n == plant.n:
        return plant
    if m > MOST_SITES or n < m:
        sites = np.resize(rng.permutation(m), n)
        sampled = replace(plant.select(sites), weights=np.ones(n, np.int64))
        whole = sampled.k == sampled.rival.max() + 1 == plant.k
        return _shaken(sampled, NUDGE, rng) if whole else None
    shares = (plant.weights * n / plant.n - 1).clip(1e-9)
    return replace(plant, weights=apportion(n, shares))


def nudge(plant: Plant, rng: np.random.Generator) -> Plant:
    """Shake all the sites a little, so that they can use a dimension that was added."""
    return _shaken(plant, NUDGE * 10 ** rng.random(), rng)


def drift(plant: Plant, rng: np.random.Generator) -> Plant:
    """Shake one site, alike on both sides, so little that the pair may stay a violation as it is."""
    site = rng.integers(len(plant.weights))
    d = plant.before.shape[1]
    step = rng.normal(size=d) * 10 ** rng.uniform(-2, -0.5)
    plant = plant.select(np.arange(len(plant.weights)))
    plant.before[site] += step
    plant.after[site, :d] += step
    return plant


def _shaken(plant: Plant, size: Floats | float, rng: np.random.Generator) -> Plant:
    before = plant.before + size * rng.normal(size=plant.before.shape)
    after = plant.after + size * rng.normal(size=plant.after.shape)
    return replace(plant, before=before, after=after)


def _heavy_site(plant: Plant, rng: np.random.Generator) -> int:
    """The site of a random point."""
    return int(rng.choice(len(plant.weights), p=plant.weights / plant.n))


def _shares(rng: np.random.Generator) -> Floats:
    share = rng.uniform(0.2, 0.5)
    return np.array([1 - share, share])


def _direction(d: int, rng: np.random.Generator) -> Floats:
    direction = rng.normal(size=d)
    return direction / np.linalg.norm(direction)


class Move(NamedTuple):
    """One way to make a new start from the archive."""

    change: Callable[[Plant, np.random.Generator], Plant | None]
    borrows: bool = False  # whether the parent may come from another cell
    adds: int = 0  # how many clusters it adds to the parent's core, at least
    joins: bool = False  # whether a second parent is set beside it
    refines: bool = True  # False: the result is judged as it is, and so by the objective and not by its aim


MOVES = {
    "perturb": Move(perturb),
    "drift": Move(drift, refines=False),
    "split": Move(split),
    "merge": Move(merge),
    "reassign": Move(reassign),
    "grow": Move(grow, adds=1),
    "resize": Move(nudge, borrows=True),
    "combine": Move(lambda plant, rng: plant, borrows=True, adds=2, joins=True, refines=False),
}
