"""Tunes the knobs of a transform, for fixed points, so that a rival partition gains on Γ."""

from collections.abc import Callable, Sequence

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.partitions import means
from kcsearch.space.layout import Ask, Tally
from kcsearch.space.placement import headings, push
from kcsearch.space.rivals import best_rival, move_costs
from kcsearch.space.transforms import Transform

SAMPLE = 240  # sites on which knobs are tuned: pushing apart costs their square
STEPS = 100  # for each of two rivals


class Image:
    """The Γ-transform of fixed sites as a function of (k, size) knobs: the maps, a turn and a shift, the least push."""

    def __init__(self, before: Floats, weights: Labels, labels: Labels, maps: Sequence[Transform]) -> None:
        self.before, self.labels, self.maps, d = before, labels, maps, before.shape[1]
        self.centers = means(before, labels, weights)
        self.order, self.directions = headings(self.centers)
        self.frames, self.radii = [], []
        for c, outward in enumerate(self.directions):
            points = before[labels == c] - self.centers[c]
            principal = np.linalg.eigh(points.T @ points)[1][:, ::-1]
            frame = np.linalg.qr(np.column_stack([outward, principal]))[0]
            self.frames.append(frame * np.sign(frame[:, 0] @ outward))
            self.radii.append(np.linalg.norm(points, axis=1).max() + 1e-100)
        self.bounds = np.cumsum([2] + [part.knobs(d) for part in maps])

    def of(self, sites: Labels) -> Callable[[Floats], Floats]:
        """The function for some of the sites."""
        before, labels = self.before[sites], self.labels[sites]
        members = [np.flatnonzero(labels == c) for c in range(len(self.centers))]
        local = [(before[own] - self.centers[c]) @ self.frames[c] / self.radii[c] for c, own in enumerate(members)]
        mapped, used = np.zeros(before.shape), np.full((len(members), self.bounds[-1]), np.nan)

        def image(knobs: Floats) -> Floats:
            for c in np.flatnonzero((knobs != used).any(axis=1)):
                mapped[members[c]] = (
                    self._map(local[c], knobs[c]) @ (self.frames[c].T * self.radii[c]) + self.centers[c]
                )
            used[:], after = knobs, mapped.copy()
            push(before, after, labels, self.order, self.directions, 0.0, True)
            return after

        return image

    def _map(self, points: Floats, knobs: Floats) -> Floats:
        points = points.copy()
        for part, low, high in zip(self.maps, self.bounds, self.bounds[1:], strict=False):
            points = part.apply(points, knobs[low:high])
        if points.shape[1] > 1:  # cubes, so that most knobs give the small motions that need little push
            cos, sin = np.cos(np.pi * knobs[0] ** 3), np.sin(np.pi * knobs[0] ** 3)
            points[:, :2] = points[:, :2] @ np.array([[cos, sin], [-sin, cos]]) + (0, knobs[1] ** 3)
        return points


def pick_rival(
    X: Floats, weights: Labels, labels: Labels, others: Labels, ask: Ask, rng: np.random.Generator
) -> Labels:
    """Another local optimum, or Γ with some points moved over one of its borders."""
    if len(others) and ask("leap", -1, 1) > 0:
        return others[min(rng.geometric(0.5), len(others)) - 1]
    changes = move_costs(X, weights, labels)
    nearest = np.argsort(changes.min(axis=1), kind="stable")
    site = nearest[min(rng.geometric(0.3), np.isfinite(changes.min(axis=1)).sum()) - 1]
    members, to = np.flatnonzero(labels == labels[site]), changes[site].argmin()
    count = min(len(members) - 1, int((len(members) / 2) ** ask("border", 0, 1)))
    rival = labels.copy()
    rival[members[np.argsort(changes[members, to], kind="stable")[:count]]] = to
    return rival


def fit(
    before: Floats,
    weights: Labels,
    labels: Labels,
    rival: Labels,
    maps: Sequence[Transform],
    rng: np.random.Generator,
    tally: Tally,
) -> tuple[Floats, Labels]:
    """The sites after, and the best rival there. A (1+1) evolution strategy changes one cluster's knobs at a time."""
    transform, k = Image(before, weights, labels, maps), int(labels.max()) + 1
    knobs, whole = rng.uniform(-0.4, 0.4, (k, transform.bounds[-1])), transform.of(np.arange(len(before)))
    knobs[:, :2] = 0
    for _ in range(2):
        sites = np.sort(rng.permutation(len(before))[:SAMPLE])
        image, drop = transform.of(sites), _drop(weights[sites], labels[sites], rival[sites], k)
        best, pace = drop(image(knobs)), 0.5
        changes = rng.normal(size=(STEPS, knobs.shape[1])) * (rng.random((STEPS, knobs.shape[1])) < 0.3)
        for c, change in zip(rng.integers(k, size=STEPS), changes, strict=True):
            tried = knobs.copy()
            tried[c] = (tried[c] + pace * change).clip(-1, 1)
            if (score := drop(image(tried))) > best:
                knobs, best, pace = tried, score, min(pace * 1.3, 1)
            else:
                pace = max(pace * 0.95, 0.02)
        tally.candidates += STEPS + 1
        tally.work += STEPS * (60 + len(sites) ** 2 / 1000)
        after = whole(knobs)
        ratio, better = best_rival(after, weights, labels, tally)
        rival = better if ratio < 1 else rival
    return after, rival


def _drop(weights: Labels, labels: Labels, rival: Labels, k: int) -> Callable[[Floats], float]:
    """1 − the rival's cost / Γ's, as a function of the sites."""
    tables = np.hstack([np.eye(k)[labels], np.eye(k)[rival]]).T * weights
    tables /= np.sqrt(tables.sum(axis=1, keepdims=True).clip(1))
    weights = weights.astype(float)

    def drop(X: Floats) -> float:
        total, gains = (weights @ (X * X)).sum(), (tables @ X) ** 2
        return 1 - (total - gains[k:].sum()) / (total - gains[:k].sum() + 1e-300)

    return drop
