"""Families of data sets whose points stay where they are drawn. docs/geometries.md has their parameters."""

from math import sqrt
from typing import Protocol

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.partitions import means
from kcsearch.proof.separation import separation
from kcsearch.space.layout import Ask, Layout

GAP_SPARE = 1.001  # a gap of exactly the required size must survive rounding


class Geometry(Protocol):
    """A family of point sets. Any object with this one method will do."""

    def sample(self, n: int, d: int, k: int, ask: Ask, rng: np.random.Generator) -> Layout:
        """Draw one member of the family.

        Parameters
        ----------
        n, d, k
            The numbers of points, dimensions and clusters.
        ask
            ``ask(name, low, high)`` is the sampler's choice of a parameter.
        rng
            The source of all other randomness, so that a search repeats.

        Returns
        -------
        Layout
            Sites in d dimensions whose weights add up to n.
        """


class Blobs:
    """k Gaussians. Their overlap, their imbalance and their anisotropy vary."""

    def sample(self, n: int, d: int, k: int, ask: Ask, rng: np.random.Generator) -> Layout:
        labels = _labels(n, k, ask)
        rotations = np.linalg.qr(rng.normal(size=(k, d, d)))[0]
        deviations = _axis_lengths(k, d, ask, rng)
        centers = rng.normal(size=(k, d)) * ask("separation", 0, 3) / sqrt(d)
        points = rng.normal(size=(n, d)) * deviations[labels]
        for cluster in range(k):
            members = labels == cluster
            points[members] = points[members] @ rotations[cluster].T + centers[cluster]
        return _single_points(points, d)


class Uniform:
    """A box, longer in its first dimension."""

    def sample(self, n: int, d: int, k: int, ask: Ask, rng: np.random.Generator) -> Layout:
        points = rng.random((n, d))
        points[:, 0] = _stratified(np.zeros(n, np.int64), rng) * ask("length", 1, k)
        return _single_points(points, d)


class Segments:
    """k pairs of segments that open away from the middle, each pair's plane twisted against the last.

    The 3-D example of Kłopotek and Kłopotek is k=2, opening=π/4, twist=π/2, apex=1/45, imbalance=0.
    """

    def sample(self, n: int, d: int, k: int, ask: Ask, rng: np.random.Generator) -> Layout:
        labels = _labels(n, k, ask)
        side, along = _arms(labels, rng)
        opening = ask("opening", 0.1, np.pi / 2)
        twist = labels * (ask("twist", 0, np.pi / 2) if d > 2 else 0)
        across = side * along * np.sin(opening)
        outward = ask("apex", 0, 0.3) + along * np.cos(opening) + rng.uniform(0, 1e-3, n)
        # In the complex plane, each cluster is turned to its own direction.
        flat = (outward + 1j * across * np.cos(twist)) * np.exp(2j * np.pi * labels / k)
        return _single_points(np.column_stack([flat.real, flat.imag, across * np.sin(twist)]), d)


class Arcs:
    """k pairs of arcs on the unit circle, and its centre.

    The 2-D example of Kłopotek and Kłopotek is k=2, narrowest=13°, widest=38°, arc=9°, imbalance=0.
    """

    def sample(self, n: int, d: int, k: int, ask: Ask, rng: np.random.Generator) -> Layout:
        labels = _labels(n - 1, k, ask)
        side, along = _arms(labels, rng)
        starts = np.linspace(ask("narrowest", 0, np.pi / 4), ask("widest", 0, np.pi / 3), k)
        from_middle = starts[labels] + along * ask("arc", 0.1, np.pi / 2)
        angles = 2 / k * (np.pi * labels + side * from_middle)
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        return _single_points(np.vstack([circle, (0, 0)]), d)


class Separated:
    """k balls in a row, whose gap is a chosen multiple of the one that Theorem 10 asks for."""

    def sample(self, n: int, d: int, k: int, ask: Ask, rng: np.random.Generator) -> Layout:
        labels = _labels(n, k, ask)
        gap = ask("gap", 0, 1.5)
        directions = rng.normal(size=(n, d)) * _axis_lengths(k, d, ask, rng)[labels]
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        points = directions * _stratified(labels, rng)[:, None] ** ask("core", 0.1, 2)
        points -= means(points, labels)[labels]
        radii = np.array([np.linalg.norm(points[labels == cluster], axis=1).max() for cluster in range(k)])
        touching = radii[:-1] + radii[1:]
        required = separation(points, labels).required + touching
        steps = touching + GAP_SPARE * gap * required
        points[:, 0] += np.append(0, np.cumsum(steps))[labels]
        return _single_points(points, d)


def apportion(total: int, shares: Floats, least: Labels | int = 1) -> Labels:
    """Whole numbers of at least `least` that add up to `total`, with the rest given out by `shares`."""
    counts = np.zeros(len(shares), np.int64) + least
    cumulative = shares.cumsum()
    ends = np.rint(cumulative * ((total - counts.sum()) / cumulative[-1])).astype(np.int64)
    counts += ends
    counts[1:] -= ends[:-1]
    return counts


def grid_spacing(n: int, d: int) -> float:
    """The spacing of n points on a cubic grid. It is at most a half, as in many dimensions they fill none."""
    return min(1 / (sqrt(d) * (n ** (1 / d) - 1)), 0.5)


def _single_points(points: Floats, d: int) -> Layout:
    """One point to a site, with columns cut off or added to make d."""
    missing = max(0, d - points.shape[1])
    return Layout(np.pad(points[:, :d], ((0, 0), (0, missing))), np.ones(len(points), np.int64))


def _labels(n: int, k: int, ask: Ask) -> Labels:
    """The cluster of each point, in order. Sizes fall geometrically, by e^imbalance in all."""
    shares = np.exp(-ask("imbalance", 0, 3) * np.linspace(0, 1, k))
    return np.repeat(np.arange(k), apportion(n, shares))


def _axis_lengths(k: int, d: int, ask: Ask, rng: np.random.Generator) -> Floats:
    """(k, d): for each cluster, between e^−anisotropy and 1."""
    return np.exp(-ask("anisotropy", 0, 2) * rng.random((k, d)))


def _stratified(groups: Labels, rng: np.random.Generator) -> Floats:
    """Numbers in (0, 1), spread evenly within each run of equal `groups`, so that no two nearly coincide."""
    rank = np.arange(len(groups)) - np.searchsorted(groups, groups)
    return (rank + rng.uniform(0.25, 0.75, len(groups))) / np.bincount(groups)[groups]


def _arms(labels: Labels, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Cuts each cluster in two. Returns each point's side, ±1, and how far along its arm it is."""
    is_second = _stratified(labels, rng) > 0.5
    return 2.0 * is_second - 1, _stratified(2 * labels + is_second, rng)
