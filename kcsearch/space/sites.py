"""Weighted sites with a planted pair of partitions: the family in which most points can move.

Shrinking a distance helps a rival only if both points share a cluster of Γ and a smaller cluster of the rival. So the
plant gives one cluster of Γ several sites and lets the rival split it, at the expense of the other clusters. With
four clusters or more, several such groups can stand side by side.
"""

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.partitions import canonical
from kcsearch.space.geometries import apportion
from kcsearch.space.layout import Ask, Layout

MOST_EXTRA_SITES = 7  # in a group, beyond one for each cluster; more gave no better cases


class Sites:
    def sample(self, n: int, d: int, k: int, ask: Ask, rng: np.random.Generator) -> Layout:
        most = min(k // 2, max(1, (n - k) // 2))
        count = int(ask("groups", 1, most + 0.999)) if most > 1 else 1
        ks = apportion(k, rng.random(count), 2)
        ns = apportion(n, np.exp(rng.normal(0, 0.05, count)), ks + (n > k + count) + (n > k))
        groups = [_group(int(size), d, int(clusters), ask, rng) for size, clusters in zip(ns, ks, strict=True)]
        points, weights, labels, rival = (np.concatenate(part) for part in zip(*groups, strict=True))
        group = np.repeat(np.arange(count), [len(g[0]) for g in groups])
        points[:, 0] += group * 4 * np.ptp(points)
        first = (np.cumsum(ks) - ks)[group]
        return Layout(points, weights, labels + first, rival + first)


def _group(n: int, d: int, k: int, ask: Ask, rng: np.random.Generator) -> tuple[Floats, Labels, Labels, Labels]:
    extra = min(int(ask("sites", 3, MOST_EXTRA_SITES + 0.999)), n - k)
    elsewhere = rng.random(extra) > ask("focus", 0.6, 1.4)
    elsewhere[:2] = False
    labels = np.sort(np.append(np.arange(k), elsewhere * rng.integers(1, k, extra)))
    rival = _rival(labels, k, ask, rng)
    weights = _weights(n, labels, rival, k, ask, rng)
    # Light clusters start far enough out to deserve a centre.
    mass = np.bincount(labels, weights)
    homes = rng.normal(size=(k, d)) * np.sqrt(n / mass - 1)[:, None] / 2
    points = homes[labels] + rng.normal(0, 0.3, (k, d))[rival] + rng.normal(size=(len(labels), d))
    return points, weights, labels, rival


def _rival(labels: Labels, k: int, ask: Ask, rng: np.random.Generator) -> Labels:
    """Splits the first cluster. For each new piece one other cluster joins a second one, and a few sites stray."""
    size = int(np.sum(labels == 0))
    pieces = min(size, 2 + int((k - 1.3) * ask("pieces", 0, 1) ** 2) if k > 2 else 2)
    names = np.arange(k)
    for lost in range(1, pieces):
        names[lost] = rng.integers(k)
    rival = names[labels]
    strays = rng.random(len(labels)) < ask("strays", -0.5, 0.5)
    strays[np.searchsorted(labels, np.arange(k))] = False
    rival[strays] = rng.integers(k, size=strays.sum())
    rival[:size] = np.append(np.arange(pieces), rng.integers(pieces, size=size - pieces))
    return rival


def _weights(n: int, labels: Labels, rival: Labels, k: int, ask: Ask, rng: np.random.Generator) -> Labels:
    """Shares n out among the clusters, then the rival's pieces of each, then their sites."""
    others = float(n) ** -ask("lightness", 0.1, 1.8)
    sizes = apportion(n, np.append(1, others * rng.uniform(0.5, 1, k - 1)), np.bincount(labels))
    skew = max(0, ask("skew", -1, 1))  # 0 makes the pieces equal, which moves the most points
    weights = np.zeros(len(labels), np.int64)
    for c, size in enumerate(sizes):
        sites = np.flatnonzero(labels == c)
        pieces = canonical(rival[sites])
        counts = np.bincount(pieces)
        goal = np.exp(rng.normal(0, skew + 1e-6, len(counts)))
        for piece, mass in enumerate(apportion(size, (goal / goal.sum() * size - counts).clip(1e-9), counts)):
            weights[sites[pieces == piece]] = apportion(mass, rng.uniform(0.5, 1, counts[piece]))
    return weights
