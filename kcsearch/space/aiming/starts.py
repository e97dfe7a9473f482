"""Where the points start after. From the identity, the optimizer would stay in the nearest local optimum."""

import numpy as np
from scipy.spatial.distance import cdist

from kcsearch.arrays import Floats, Labels
from kcsearch.partitions import means
from kcsearch.space.aiming.sites import Sites

CELL_SAMPLE = 100  # sites that stand for a large cell
NOISE = 0.02  # as a share of the clusters' radius; it also takes the points into any extra dimension


def along_rays(sites: Sites, rival: Labels, rng: np.random.Generator, share: float, whole_cell: bool) -> Floats:
    """Each cluster that the rival splits, drawn by `share` towards a ray that leads away from one of its cells.

    On the ray, a site lies as far from its start as it does from that cell, or from one site of it. That stretches no
    distance, and puts the mean of the others as far from the cell as any transform can.
    """
    after = sites.points.copy()
    centres = means(sites.points, sites.labels, sites.weights)
    for cluster, members in _split_clusters(sites, rival):
        shares = 1 / np.bincount(rival[members], sites.weights[members])[rival[members]] ** 2  # small cells first
        anchor = rng.choice(members, p=shares / shares.sum())
        cell = members[rival[members] == rival[anchor]] if whole_cell else np.array([anchor])
        in_cell = np.isin(members, cell)[:, None]
        sample = cell[:: len(cell) // CELL_SAMPLE + 1]
        lengths = cdist(sites.points[members], sites.points[sample]).min(axis=1, keepdims=True)
        partners = (rival == rival[anchor]) & (sites.labels != cluster)
        if partners.any():
            direction = sites.points[anchor] - sites.points[partners].mean(axis=0)
        else:
            direction = centres[cluster] - sites.points[anchor]
        direction = _unit(_unit(direction) + rng.uniform(0, 0.5) * _unit(rng.normal(size=len(direction))))
        on_ray = sites.points[anchor] + lengths * direction
        after[members] += share * np.where(in_cell, 0, on_ray - after[members])
    return after


def folded(sites: Sites, rival: Labels, rng: np.random.Generator) -> Floats:
    """Each cluster that the rival splits, folded at one or two random hyperplanes through its sites."""
    after = sites.points.copy()
    for _, members in _split_clusters(sites, rival):
        for _ in range(rng.integers(1, 3)):
            first, second, hinge = after[rng.choice(members, 3)]
            normal = _unit(_unit(first - second) + 0.3 * rng.normal(size=after.shape[1]))
            heights = (after[members] - hinge) @ normal
            after[members] -= 2 * np.maximum(heights, 0)[:, None] * normal
    return after


def scattered(sites: Sites, rival: Labels, rng: np.random.Generator) -> Floats:
    """Each cell drawn together, at a random place near its own mean or near that of its cluster."""
    cells = np.unique(sites.labels * sites.k + rival, return_inverse=True)[1]
    centres = means(sites.points, cells, sites.weights)
    places = centres.copy()
    if rng.random() < 0.5:
        places[cells] = means(sites.points, sites.labels, sites.weights)[sites.labels]
    places += rng.normal(size=places.shape) * sites.radius * rng.uniform(0.3, 3) / np.sqrt(places.shape[1])
    return places[cells] + rng.uniform(0, 0.5) * (sites.points - centres[cells])


def draw_start(sites: Sites, rival: Labels, rng: np.random.Generator) -> Floats:
    """A start of a random kind."""
    kind = rng.integers(4)
    if kind < 2:
        return along_rays(sites, rival, rng, rng.uniform(0.4, 1), whole_cell=bool(kind))
    return folded(sites, rival, rng) if kind == 2 else scattered(sites, rival, rng)


def shaken(sites: Sites, after: Floats, rng: np.random.Generator) -> Floats:
    """The points with a little noise."""
    return after + rng.normal(size=after.shape) * NOISE * sites.radius / np.sqrt(after.shape[1])


def _split_clusters(sites: Sites, rival: Labels) -> list[tuple[int, Labels]]:
    clusters = ((cluster, np.flatnonzero(sites.labels == cluster)) for cluster in range(sites.k))
    return [(cluster, members) for cluster, members in clusters if np.ptp(rival[members])]


def _unit(vector: Floats) -> Floats:
    return vector / (np.linalg.norm(vector) or 1)
