"""Families of data sets whose points are spread out. Planted sites are in `sites`."""

from math import sqrt
from typing import Protocol

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.partitions import means
from kcsearch.proof.separation import separation
from kcsearch.space.layout import Ask, Layout


class Geometry(Protocol):
    def sample(self, n: int, d: int, k: int, ask: Ask, rng: np.random.Generator) -> Layout:
        """Sites in d dimensions whose weights add up to n. All choices come from `ask` and `rng`."""


def spread(points: Floats, d: int) -> Layout:
    """One point to a site, with columns cut off or added to make d."""
    return Layout(np.pad(points[:, :d], ((0, 0), (0, max(0, d - points.shape[1])))), np.ones(len(points), np.int64))


def apportion(total: int, shares: Floats, least: Labels | int = 1) -> Labels:
    """Whole numbers of at least `least` that add up to `total`, with the rest given out by `shares`."""
    least = np.broadcast_to(least, len(shares))
    return least + np.diff(np.rint(np.cumsum(shares) / shares.sum() * (total - least.sum())), prepend=0).astype(int)


def grid_spacing(n: int, d: int) -> float:
    """The spacing of n points on a cubic grid. It is at most a half, as in many dimensions they fill none."""
    return min(1 / (sqrt(d) * (n ** (1 / d) - 1)), 0.5)


def _members(n: int, k: int, ask: Ask) -> Labels:
    return np.repeat(np.arange(k), apportion(n, np.exp(-ask("imbalance", 0, 3) * np.linspace(0, 1, k))))


def _stratified(groups: Labels, rng: np.random.Generator) -> Floats:
    """Numbers in (0, 1), spread evenly within each run of equal `groups`, so that no two nearly coincide."""
    rank = np.arange(len(groups)) - np.searchsorted(groups, groups)
    return (rank + rng.uniform(0.25, 0.75, len(groups))) / np.bincount(groups)[groups]


def _arms(members: Labels, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Cuts each cluster in two. Returns each point's side, ±1, and how far along its arm it is."""
    second = _stratified(members, rng) > 0.5
    return 2.0 * second - 1, _stratified(2 * members + second, rng)


class Blobs:
    """k Gaussians. Their overlap, their imbalance and their anisotropy vary."""

    def sample(self, n: int, d: int, k: int, ask: Ask, rng: np.random.Generator) -> Layout:
        members = _members(n, k, ask)
        shapes = np.linalg.qr(rng.normal(size=(k, d, d)))[0] * np.exp(-ask("anisotropy", 0, 2) * rng.random((k, 1, d)))
        points = rng.normal(size=(k, d))[members] * ask("separation", 0, 3) / np.sqrt(d)
        for c, shape in enumerate(shapes):
            points[members == c] += rng.normal(size=(np.sum(members == c), d)) @ shape.T
        return spread(points, d)


class Uniform:
    """A box, longer in its first dimension."""

    def sample(self, n: int, d: int, k: int, ask: Ask, rng: np.random.Generator) -> Layout:
        points = rng.random((n, d))
        points[:, 0] = _stratified(np.zeros(n, np.int64), rng) * ask("length", 1, k)
        return spread(points, d)


class Segments:
    """k pairs of segments that open away from the middle, each pair's plane twisted against the last.

    The paper's 3-D example is k=2, opening=π/4, twist=π/2, apex=1/45, imbalance=0.
    """

    def sample(self, n: int, d: int, k: int, ask: Ask, rng: np.random.Generator) -> Layout:
        members = _members(n, k, ask)
        side, along = _arms(members, rng)
        opening, twist = ask("opening", 0.1, np.pi / 2), members * (ask("twist", 0, np.pi / 2) if d > 2 else 0)
        across = side * along * np.sin(opening)
        outward = ask("apex", 0, 0.3) + along * np.cos(opening) + rng.uniform(0, 1e-3, n)
        flat = (outward + 1j * across * np.cos(twist)) * np.exp(2j * np.pi * members / k)
        return spread(np.column_stack([flat.real, flat.imag, across * np.sin(twist)]), d)


class Arcs:
    """k pairs of arcs on the unit circle, and its centre.

    The paper's 2-D example is k=2, narrowest=13°, widest=38°, arc=9°, imbalance=0.
    """

    def sample(self, n: int, d: int, k: int, ask: Ask, rng: np.random.Generator) -> Layout:
        members = _members(n - 1, k, ask)
        side, along = _arms(members, rng)
        start = np.linspace(ask("narrowest", 0, np.pi / 4), ask("widest", 0, np.pi / 3), k)[members]
        angles = 2 / k * (np.pi * members + side * (start + along * ask("arc", 0.1, np.pi / 2)))
        flat = np.append(np.exp(1j * angles), 0)
        return spread(np.column_stack([flat.real, flat.imag]), d)


class Separated:
    """k balls in a row, whose gap is a chosen multiple of the one that Theorem 10 asks for."""

    def sample(self, n: int, d: int, k: int, ask: Ask, rng: np.random.Generator) -> Layout:
        members, gap = _members(n, k, ask), ask("gap", 0, 1.5)
        points = rng.normal(size=(n, d)) * np.exp(-ask("anisotropy", 0, 2) * rng.random((k, d)))[members]
        points *= (_stratified(members, rng) ** ask("core", 0.1, 2) / np.linalg.norm(points, axis=1))[:, None]
        points -= means(points, members)[members]
        radii = np.array([np.linalg.norm(points[members == c], axis=1).max() for c in range(k)])
        touching = radii[:-1] + radii[1:]
        steps = touching + 1.001 * gap * (separation(points, members).required + touching)  # 1 must survive rounding
        points[:, 0] += np.append(0, np.cumsum(steps))[members]
        return spread(points, d)
