"""A planted geometry in which nearly every point can move: one heavy cluster that folds, among single points.

The heavy cluster lies on 2p sites that are as far from each other as the dimension allows: from d = 2p − 1 on, a
regular simplex. The transform folds the sites in pairs onto p, which doubles what each further centre would gain
there. The p − 1 other clusters are single points, just far enough out to deserve a centre before but not after.
"""

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.space.geometries import apportion
from kcsearch.space.layout import Ask, Layout
from kcsearch.space.moves.far_points import outward_stretch

REPULSIONS = 12
SHRINKING = 0.999  # so that on a simplex, where all distances are equal, the layout is a Γ-transform as it is
# A centre gains N/(2p − 1) on a simplex of radius 1 and N points, and twice that after. A single point costs the
# square of its distance, which is planted between the two.
BETWEEN = 1.4


class Simplex:
    """Its parameter `folds` sets p.

    At 0, p is (d + 1)/2, and a simplex fits. At 0.4 it is (d + 4)/2, which refinement soon makes into a violation. At
    0.8 it is d + 1, the most that it has succeeded with, and at 1 it is d + 2.
    """

    def sample(self, n: int, d: int, k: int, ask: Ask, rng: np.random.Generator) -> Layout:
        """The layout has p clusters. Far points make up the rest of k, and of n."""
        pieces = round(np.interp(ask("folds", 0, 1), [0, 0.4, 0.8, 1], [(d + 1) / 2, (d + 4) / 2, d + 1, d + 2]))
        pieces = max(2, min(pieces, k, n - k))
        heavy = n - k + 1
        piece = np.arange(min(2 * pieces, heavy)) % pieces
        sites = _spread_on_sphere(len(piece), d, rng)
        folded = _spread_on_sphere(pieces, d, rng)
        apart = _distances(sites)
        folded *= SHRINKING * np.sqrt(apart.min() * apart.mean()) / _distances(folded).mean()
        singles = _spread_on_sphere(pieces - 1, d, rng) * np.sqrt(BETWEEN * heavy / (2 * pieces - 1) + 1)
        hosts = (singles @ folded.T).argmax(axis=1)
        stretch = outward_stretch(singles, sites, folded[piece]) / SHRINKING
        weights = apportion(heavy, 1 / np.bincount(piece)[piece])
        return Layout(
            points=np.vstack([sites, singles]),
            weights=np.append(weights, np.ones_like(hosts)),
            labels=np.append(np.zeros_like(piece), np.arange(1, pieces)),
            rival=np.append(piece, hosts),
            after=np.vstack([folded[piece], singles * stretch]),
        )


def _spread_on_sphere(count: int, d: int, rng: np.random.Generator) -> Floats:
    """Unit vectors that are far from each other: a simplex that is turned at random, if it fits."""
    if 1 < count <= d + 1:
        corners = np.linalg.svd(np.eye(count) - 1 / count)[0][:, :-1]
        return _unit(corners @ np.linalg.qr(rng.normal(size=(d, count - 1)))[0].T)
    if d == 1:
        return rng.permutation(np.linspace(-1, 1, count))[:, None] if count > 1 else np.ones((1, 1))
    points = _unit(rng.normal(size=(count, d)))
    for _ in range(REPULSIONS):
        offsets = points[:, None] - points
        forces = offsets / (0.01 + (offsets**2).sum(axis=2, keepdims=True))
        points = _unit(points + 0.1 * forces.sum(axis=1))
    return points


def _unit(points: Floats) -> Floats:
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def _distances(points: Floats) -> Floats:
    first, second = np.tril_indices(len(points), -1)
    return np.linalg.norm(points[first] - points[second], axis=1)
