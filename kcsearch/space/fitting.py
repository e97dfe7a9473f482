"""Tunes the parameters of a transform, for fixed points, so that a rival partition gains on Γ."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.partitions import means
from kcsearch.space.layout import Ask, Effort
from kcsearch.space.placement import Placement, headings
from kcsearch.space.rivals import best_rival, move_costs
from kcsearch.space.transforms import Transform

SAMPLE = 240  # sites on which parameters are tuned: pushing apart costs their square
RIVALS = 2  # the first is given, and each later one is the best that the tuning so far has made
STEPS = 100  # for each rival
MOTION = 2  # the first parameters of each cluster: a turn and a sideways shift
MUTATED = 0.3  # the share of a cluster's parameters that a step changes
# The step size grows on a success and shrinks on a failure, which balance at about one success in six steps.
GROWTH = 1.3
DECAY = 0.95
LEAST_STEP_SIZE = 0.02


class Image:
    """The Γ-transform of fixed sites as a function of (k, size) parameters: the maps, a motion, the least push.

    Parameters
    ----------
    before : ndarray of shape (m, d)
    weights, labels : ndarray of shape (m,)
    maps
        They are applied in order, to each cluster in its own frame: see `Transform.apply`.
    """

    def __init__(self, before: Floats, weights: Labels, labels: Labels, maps: Sequence[Transform]) -> None:
        self._before = before
        self._labels = labels
        self._maps = maps
        self._centers = means(before, labels, weights)
        self._ends = np.cumsum([MOTION] + [part.knobs(before.shape[1]) for part in maps])
        self.size = int(self._ends[-1])
        self._frames = []
        self._radii = []
        for cluster, outward in enumerate(headings(self._centers)[1]):
            points = before[labels == cluster] - self._centers[cluster]
            principal = np.linalg.eigh(points.T @ points)[1][:, ::-1]
            frame = np.linalg.qr(np.column_stack([outward, principal]))[0]
            self._frames.append(frame * np.sign(frame[:, 0] @ outward))
            self._radii.append(np.linalg.norm(points, axis=1).max() + 1e-100)

    def of(self, sites: Labels) -> Callable[[Floats], Floats]:
        """The function for some of the sites. It maps again only the clusters whose parameters have changed."""
        before = self._before[sites]
        labels = self._labels[sites]
        placement = Placement(before, labels, self._centers)
        members = [np.flatnonzero(labels == cluster) for cluster in range(len(self._centers))]
        in_frames = [
            (before[rows] - center) @ frame / radius
            for rows, center, frame, radius in zip(members, self._centers, self._frames, self._radii, strict=True)
        ]
        mapped = np.zeros(before.shape)
        latest = np.full((len(members), self.size), np.nan)

        def image(parameters: Floats) -> Floats:
            for cluster in (parameters != latest).any(axis=1).nonzero()[0]:
                points = self._map(in_frames[cluster], parameters[cluster]) * self._radii[cluster]
                mapped[members[cluster]] = points @ self._frames[cluster].T + self._centers[cluster]
            latest[:] = parameters
            return placement.push(mapped, from_afar=True)

        return image

    def _map(self, points: Floats, parameters: Floats) -> Floats:
        points = points.copy()
        for part, (first, end) in zip(self._maps, pairwise(self._ends), strict=True):
            points = part.apply(points, parameters[first:end])
        if points.shape[1] > 1:
            # Cubes, so that most values give the small motions that need little push.
            turn, shift = parameters[:MOTION] ** 3
            cos = np.cos(np.pi * turn)
            sin = np.sin(np.pi * turn)
            points[:, :2] = points[:, :2] @ np.array([[cos, sin], [-sin, cos]]) + (0, shift)
        return points


def pick_rival(
    X: Floats, weights: Labels, labels: Labels, others: Labels, least_moved: int, ask: Ask, rng: np.random.Generator
) -> Labels:
    """One of the `others`, which are local optima, or Γ with sites moved over a border: `least_moved` if it can."""
    if len(others) and ask("leap", -1, 1) > 0:
        return others[min(rng.geometric(0.5), len(others)) - 1]
    changes = move_costs(X, weights, labels)
    cheapest = changes.min(axis=1)
    rank = min(rng.geometric(0.3), np.isfinite(cheapest).sum()) - 1
    site = np.argsort(cheapest, kind="stable")[rank]
    destination = changes[site].argmin()
    members = np.flatnonzero(labels == labels[site])
    count = max(least_moved, int((len(members) / 2) ** ask("border", 0, 1)))
    by_nearness = members[np.argsort(changes[members, destination], kind="stable")]
    rival = labels.copy()
    rival[by_nearness[: min(count, len(members) - 1)]] = destination
    return rival


def fit(
    before: Floats,
    weights: Labels,
    labels: Labels,
    rival: Labels,
    maps: Sequence[Transform],
    rng: np.random.Generator,
    effort: Effort,
) -> tuple[Floats, Labels]:
    """The sites after, and the best rival there. A (1+1) evolution strategy changes one cluster at a time."""
    m, d = before.shape
    transform = Image(before, weights, labels, maps)
    parameters: Floats = rng.uniform(-0.4, 0.4, (int(labels.max()) + 1, transform.size))
    parameters[:, :MOTION] = 0
    whole = transform.of(np.arange(m))
    for _ in range(RIVALS):
        sites = np.sort(rng.permutation(m)[:SAMPLE])
        drop = _drop(weights[sites], labels[sites], rival[sites], len(parameters))
        parameters = _evolve(parameters, transform.of(sites), drop, rng)
        after = whole(parameters)
        effort.candidates += STEPS + 1
        effort.work += STEPS * 50 + (STEPS * len(sites) ** 2 + m * m) * (d + 4) / 8000
        ratio, better = best_rival(after, weights, labels, effort)
        if ratio < 1:
            rival = better
    return after, rival


def _evolve(
    parameters: Floats, image: Callable[[Floats], Floats], drop: Callable[[Floats], float], rng: np.random.Generator
) -> Floats:
    k, size = parameters.shape
    best = drop(image(parameters))
    step_size = 0.5
    changes = rng.normal(size=(STEPS, size)) * (rng.random((STEPS, size)) < MUTATED)
    for cluster, change in zip(rng.integers(k, size=STEPS), changes, strict=True):
        tried = parameters.copy()
        tried[cluster] = (tried[cluster] + step_size * change).clip(-1, 1)
        score = drop(image(tried))
        if score > best:
            parameters = tried
            best = score
            step_size = min(step_size * GROWTH, 1)
        else:
            step_size = max(step_size * DECAY, LEAST_STEP_SIZE)
    return parameters


def _drop(weights: Labels, labels: Labels, rival: Labels, k: int) -> Callable[[Floats], float]:
    """1 − the rival's cost / Γ's, as a function of the sites.

    A cost is the sum of all squared norms, less |sum|² / mass for each cluster.
    """
    memberships = np.hstack([np.eye(k)[labels], np.eye(k)[rival]]).T * weights
    memberships /= np.sqrt(memberships.sum(axis=1, keepdims=True).clip(1))
    masses = weights.astype(float)

    def drop(X: Floats) -> float:
        total = (masses @ (X * X)).sum()
        gains = (memberships @ X) ** 2
        return 1 - (total - gains[k:].sum()) / (total - gains[:k].sum() + 1e-300)

    return drop
