"""Weighted sites with a planted pair of partitions, drawn at random.

Shrinking a distance helps a rival only if both points share a cluster of Γ and a smaller cluster of the rival. So the
plant gives one cluster of Γ several sites and lets the rival split it, at the expense of the other clusters. With
four clusters or more, several such groups can stand side by side.

A search draws hundreds of these a second, and they have about ten sites. So the bookkeeping is on lists, where NumPy
would spend its time on calls.
"""

import math
from itertools import accumulate

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.space.layout import Ask, Layout

MOST_EXTRA_SITES = 7  # in a group, beyond one for each cluster; more gave no better cases
BELOW_NEXT = 0.999  # added to the top of a range whose value is rounded down, so that the top is as likely as the rest
GROUP_DISTANCE = 4  # times the extent of all the sites


class Sites:
    """docs/geometries.md explains the parameters."""

    def sample(self, n: int, d: int, k: int, ask: Ask, rng: np.random.Generator) -> Layout:
        most = min(k // 2, max(1, (n - k) // 2))
        count = int(ask("groups", 1, most + BELOW_NEXT)) if most > 1 else 1
        if count == 1:
            return Layout(*_group(n, d, k, ask, rng))
        clusters = _share_out(k, rng.random(count).tolist(), [2] * count)
        spare = 2 if n > k + count else 1  # points beyond one for each cluster
        least = [min(each + spare, each + (n - k) // count) for each in clusters]
        sizes = _share_out(n, rng.lognormal(0, 0.05, count).tolist(), least)
        groups = [_group(size, d, each, ask, rng) for size, each in zip(sizes, clusters, strict=True)]
        points, weights, labels, rival = (np.concatenate(part) for part in zip(*groups, strict=True))
        group = np.repeat(np.arange(count), [len(each[0]) for each in groups])
        points[:, 0] += group * GROUP_DISTANCE * np.ptp(points)
        first_cluster = (np.cumsum(clusters) - clusters)[group]
        return Layout(points, weights, labels + first_cluster, rival + first_cluster)


def _group(n: int, d: int, k: int, ask: Ask, rng: np.random.Generator) -> tuple[Floats, Labels, Labels, Labels]:
    """The sites, weights, Γ and rival of one plant. Cluster 0 is the one that the rival splits."""
    labels = _labels(min(int(ask("sites", 3, MOST_EXTRA_SITES + BELOW_NEXT)), n - k), k, ask, rng)
    rival = _rival(labels, k, ask, rng)
    weights = _weights(n, labels, rival, k, ask, rng)
    noise = rng.normal(size=(2 * k + len(labels), d))
    # Light clusters start far enough out to deserve a centre.
    homes = noise[:k] * np.sqrt(n / np.bincount(labels, weights) - 1)[:, None] / 2
    points = homes[labels] + 0.3 * noise[k : 2 * k][rival] + noise[2 * k :]
    return points, np.array(weights), np.array(labels), np.array(rival)


def _labels(extra: int, k: int, ask: Ask, rng: np.random.Generator) -> list[int]:
    """A site for each cluster, and extra ones. The first two of those go to cluster 0, and so do most others."""
    focus = ask("focus", 0.6, 1.4)
    labels = list(range(k))
    for number in range(extra):
        is_elsewhere = number >= 2 and rng.random() > focus
        labels.append(1 + _below(k - 1, rng) if is_elsewhere else 0)
    return sorted(labels)


def _rival(labels: list[int], k: int, ask: Ask, rng: np.random.Generator) -> list[int]:
    """Splits cluster 0. For each new piece one other cluster joins a second one, and a few sites stray."""
    size = labels.count(0)
    pieces = 2 + int((k - 1.3) * ask("pieces", 0, 1) ** 2) if k > 2 else 2
    pieces = min(pieces, size)
    straying = ask("strays", -0.5, 0.5)
    rival = [site if site < pieces else _below(pieces, rng) for site in range(size)]
    # The pieces have taken the numbers of the clusters below `pieces`.
    hosts = [_below(k, rng) if cluster < pieces else cluster for cluster in range(k)]
    for site in range(size, len(labels)):
        may_stray = labels[site] == labels[site - 1]  # each cluster's first site stays, so that no cluster is empty
        rival.append(_below(k, rng) if may_stray and rng.random() < straying else hosts[labels[site]])
    return rival


def _weights(n: int, labels: list[int], rival: list[int], k: int, ask: Ask, rng: np.random.Generator) -> list[int]:
    """Shares n out among the clusters, then the rival's pieces of each, then their sites."""
    lightness = float(n) ** -ask("lightness", 0.1, 1.8)
    skew = max(0, ask("skew", -1, 1))  # 0 makes the pieces equal, which moves the most points
    shares = [1.0] + [lightness * _half_to_one(rng) for _ in range(k - 1)]
    sizes = _share_out(n, shares, [labels.count(cluster) for cluster in range(k)])
    clusters: list[dict[int, list[int]]] = [{} for _ in range(k)]  # the sites of each piece
    for site, (cluster, piece) in enumerate(zip(labels, rival, strict=True)):
        clusters[cluster].setdefault(piece, []).append(site)
    weights = [0] * len(labels)
    for size, pieces in zip(sizes, clusters, strict=True):
        wishes = [math.exp(skew * rng.standard_normal()) for _ in pieces]
        counts = [len(sites) for sites in pieces.values()]
        surplus = [max(size * wish / sum(wishes) - count, 1e-9) for wish, count in zip(wishes, counts, strict=True)]
        for sites, mass in zip(pieces.values(), _share_out(size, surplus, counts), strict=True):
            parts = _share_out(mass, [_half_to_one(rng) for _ in sites], [1] * len(sites))
            for site, weight in zip(sites, parts, strict=True):
                weights[site] = weight
    return weights


def _share_out(total: int, shares: list[float], least: list[int]) -> list[int]:
    """`geometries.apportion`, for lists."""
    unit = (total - sum(least)) / sum(shares)
    ends = [0, *(round(running * unit) for running in accumulate(shares))]
    return [floor + ends[place + 1] - ends[place] for place, floor in enumerate(least)]


def _below(count: int, rng: np.random.Generator) -> int:
    return int(count * rng.random())  # a third of the time of `rng.integers`


def _half_to_one(rng: np.random.Generator) -> float:
    return (1 + rng.random()) / 2
