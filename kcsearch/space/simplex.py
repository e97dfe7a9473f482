"""A planted geometry in which nearly every point can move: one heavy cluster that folds, among single points.

The heavy cluster lies on 2p sites that are as far from each other as the dimension allows: from d = 2p − 1 on, a
regular simplex. The transform folds the sites in pairs onto p, which doubles what each further centre would gain
there. The p − 1 other clusters are single points, just far enough out to deserve a centre before but not after.

Where 2p sites do not fit a simplex, fewer often do better: only some of the p pieces are then pairs.
"""

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.space.layout import Ask, Layout
from kcsearch.space.moves.far_points import outward_stretch

REPULSIONS = 12
SHRINKING = 0.999  # so that on a simplex, where all distances are equal, the layout is a Γ-transform as it is
# A centre gains N/(m − 1) on a simplex of m sites, radius 1 and N points, and m/p times that after. A single point
# costs the square of its distance, which is planted this share of the way from the one to the other.
BETWEEN = 0.4
LEAN = 0.3  # of each single point towards the first piece, without which it is equally near to all pieces but one


class Simplex:
    """Its parameter `folds` sets p, and `lean` says whether the rival gives all the single points to one piece.

    With `folds` at 0, p is (d + 1)/2, and a simplex fits. At 0.4 it is about d/2 + 2, which refinement soon makes
    into a violation. At 0.8 it is d + 1, the most that it has succeeded with, and at 1 it is d + 2.
    """

    def sample(self, n: int, d: int, k: int, ask: Ask, rng: np.random.Generator) -> Layout:
        """The layout has p clusters. Far points make up the rest of k, and of n."""
        pieces = round(np.interp(ask("folds", 0, 1), [0, 0.4, 0.8, 1], [(d + 1) / 2, (d + 4.5) / 2, d + 1, d + 2]))
        pieces = max(2, min(pieces, k, n - k))
        heavy = n - k + 1
        piece = np.arange(min(pieces + _pairs(pieces, d, rng), heavy)) % pieces
        sites = _spread_on_sphere(len(piece), d, rng)
        folded = _spread_on_sphere(pieces, d, rng)
        apart = _distances(sites)
        folded *= SHRINKING * np.sqrt(apart.min() * apart.mean()) / _distances(folded).mean()
        leans = ask("lean", -1, 1) > 0 or pieces <= d
        single_cost = heavy / (len(piece) - 1) * (1 + BETWEEN * (len(piece) / pieces - 1))
        singles = _directions_of_singles(folded, leans, rng) * np.sqrt(single_cost + 1)
        hosts = (singles @ folded.T).argmax(axis=1)
        stretch = outward_stretch(singles, sites, folded[piece]) / SHRINKING
        # Points are dealt to the pieces in turn, so that none is heavier than the first, which may host the singles.
        turn = np.arange(heavy) % (2 * pieces)
        weights = np.bincount(np.where(turn < len(piece), turn, turn - pieces))
        return Layout(
            points=np.vstack([sites, singles]),
            weights=np.append(weights, np.ones_like(hosts)),
            labels=np.append(np.zeros_like(piece), np.arange(1, pieces)),
            rival=np.append(piece, hosts),
            after=np.vstack([folded[piece], singles * stretch]),
        )


def _pairs(pieces: int, d: int, rng: np.random.Generator) -> int:
    """How many of the pieces are two sites before."""
    fitting = d + 1 - pieces  # on a simplex
    if fitting <= 0:
        return pieces - int(rng.integers(2))
    return min(pieces, fitting + int(rng.integers(2)))


def _directions_of_singles(folded: Floats, leans: bool, rng: np.random.Generator) -> Floats:
    """Unit vectors that are far from each other, and with `leans` all nearest to the first piece.

    A matching of the labels can keep a single point in place for each piece that hosts any. So only with one host can
    the bound n − ⌈n/k⌉ be met. With more pieces than dimensions, that takes longer and often fails.
    """
    pieces, d = folded.shape
    if d == 1 or not leans:
        return _spread_on_sphere(pieces - 1, d, rng)
    directions = _unit(folded)
    return _unit(LEAN * directions[0] - directions[1:])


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
