"""Opposed folds: Γ-transforms that take one pass over the sites, however many there are and however near they lie.

Take any hyperplane, and fold one cluster onto one side of it and a second cluster onto the other. A fold stretches no
distance within a cluster. Between the two, heights a and b end |a| + |b| apart, which is at least |a − b|. A site on
the hyperplane stays, and the mean of a cluster that it cuts moves away from that site. So the best hyperplane through a
site cuts through the bulk of its own cluster, and takes only a sliver of the other.
"""

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.space.aiming.shots import Shot, assess, with_the_others
from kcsearch.space.aiming.sites import Sites
from kcsearch.space.layout import Effort

MOST_FOLDS = 4  # each halves the angle that the cluster fills, so more would add little
LEAST_GAIN = 1e-3  # in reach, for another fold to be tried
STARTS = 6  # of the ascent that chooses a hyperplane
STRIDES = np.geomspace(0.5, 0.03, 10)  # of that ascent, in radians
SAMPLE = 2000  # sites of each cluster that steer it


def fold_at(sites: Sites, place: int, rng: np.random.Generator, effort: Effort) -> Shot:
    """Fold two clusters a few times, in favour of the move that has this place in `sites.border`."""
    site = sites.border.sites[place]
    cluster = sites.border.clusters[place]
    own = np.flatnonzero(sites.labels == sites.labels[site])
    other = np.flatnonzero(sites.labels == cluster)
    offsets = sites.points - sites.points[site]
    samples = [rng.permutation(rows)[:SAMPLE] for rows in (own, other)]
    for _ in range(MOST_FOLDS):
        normal, gain = _best_normal(offsets, sites.weights, samples, rng)
        effort.work += len(STRIDES) * (100 + sum(map(len, samples)) * (offsets.shape[1] + 30) / 1200)
        effort.candidates += STARTS * len(STRIDES)
        if gain < LEAST_GAIN:
            break
        for rows, side in ((own, 1), (other, -1)):
            heights = offsets[rows] @ normal
            offsets[rows] += np.outer(side * abs(heights) - heights, normal)
    involved = np.union1d(own, other)
    rival = sites.labels.copy()
    rival[site] = cluster
    after = with_the_others(sites, involved, offsets[involved] + sites.points[site], effort)
    return assess(sites, after, rival, effort)


def _best_normal(
    offsets: Floats, weights: Labels, samples: list[Labels], rng: np.random.Generator
) -> tuple[Floats, float]:
    """The normal of a fold through the origin, and the logarithm of the factor by which it raises the reach there."""
    normals: Floats = rng.normal(size=(offsets.shape[1], STARTS))
    clusters = [(offsets[rows], weights[rows] / weights[rows].sum()) for rows in samples]
    best = normals[:, 0], 0.0
    for stride in STRIDES:
        normals = _unit_columns(normals)
        (own, own_slopes), (other, other_slopes) = (_recession(*cluster, normals) for cluster in clusters)
        gains = own - other
        if gains.max() > best[1]:
            best = normals[:, gains.argmax()], float(gains.max())
        slopes = own_slopes - other_slopes
        normals = normals + stride * _unit_columns(slopes - normals * (slopes * normals).sum(axis=0))
    return best


def _recession(points: Floats, shares: Floats, normals: Floats) -> tuple[Floats, Floats]:
    """For each fold: the logarithm of the factor on the squared norm of a cluster's mean, and its gradient."""
    mean = shares @ points
    square = mean @ mean + np.finfo(float).eps ** 2
    heights = mean @ normals
    mirrored_means = points.T @ (np.sign(points @ normals) * shares[:, None])
    new_heights = (mirrored_means * normals).sum(axis=0)
    new_squares = square + np.maximum(new_heights**2 - heights**2, 0)
    return np.log(new_squares / square), 2 * (new_heights * mirrored_means - np.outer(mean, heights)) / new_squares


def _unit_columns(vectors: Floats) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=0) + np.finfo(float).tiny)
