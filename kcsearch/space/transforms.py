"""Maps that lengthen no distance, applied to each cluster. `placement` then makes a Γ-transform of the results."""

from typing import Protocol

import numpy as np

from kcsearch.arrays import Floats

LEAST, MOST = 0.05, 0.95  # factors of contraction: neither a collapse nor, dully, the identity


class Transform(Protocol):
    def knobs(self, d: int) -> int:
        """How many numbers steer the map in d dimensions."""

    def apply(self, points: Floats, knobs: Floats) -> Floats:
        """The image of one cluster's (m, d) points, for knobs between −1 and 1. No distance may grow.

        The cluster's mean is at the origin, it fits the unit ball, and axis 0 points away from the other clusters.
        """


def _factors(knobs: Floats) -> Floats:
    return LEAST + (MOST - LEAST) * (knobs + 1) / 2


def _direction(knobs: Floats, lean: float = 1e-9) -> Floats:
    direction = knobs.copy()
    direction[0] += lean
    return direction / np.sqrt(direction @ direction + 1e-300)


class Gravitational:
    """Shrinks by one factor (Property 3)."""

    def knobs(self, d: int) -> int:
        return 1

    def apply(self, points: Floats, knobs: Floats) -> Floats:
        return points * _factors(knobs)


class GeneralizedGravitational:
    """Shrinks along orthogonal axes, each by its own factor (Property 4)."""

    def knobs(self, d: int) -> int:
        return 2 * d

    def apply(self, points: Floats, knobs: Floats) -> Floats:
        d = points.shape[1]
        normal = _direction(knobs[:d])
        axes = np.eye(d) - 2 * np.outer(normal, normal)
        return (points @ axes * _factors(knobs[d:])) @ axes


class Monotone:
    """Shrinks each stretch of a line by its own factor, and so keeps the order."""

    only_d = 1

    def knobs(self, d: int) -> int:
        return 8

    def apply(self, points: Floats, knobs: Floats) -> Floats:
        marks = np.linspace(-1, 1, len(knobs) + 1)
        return np.interp(points, marks, np.append(0, np.cumsum(_factors(knobs) * np.diff(marks))))


class Fold:
    """Mirrors what lies beyond a plane."""

    def knobs(self, d: int) -> int:
        return d + 1

    def apply(self, points: Floats, knobs: Floats) -> Floats:
        normal = _direction(knobs[1:])
        return points - 2 * np.maximum(points @ normal - knobs[0], 0)[:, None] * normal


class Rotate:
    """Turns each point about an apex towards an axis, like closing arms."""

    def knobs(self, d: int) -> int:
        return 2 * d + 1

    def apply(self, points: Floats, knobs: Floats) -> Floats:
        d = points.shape[1]
        apex, axis = knobs[:d] ** 3, _direction(knobs[d:-1] ** 3, lean=1.01)
        apex[0] += points[:, 0].min()  # small knobs close the arms outwards, about the cluster's innermost edge
        arms = points - apex
        along = arms @ axis
        across = arms - along[:, None] * axis
        width = np.sqrt(np.einsum("ij,ij->i", across, across))
        angle, length = np.arctan2(width, along), np.hypot(width, along)
        angle = np.minimum(angle * (knobs[-1] + 1) / 2, np.pi - angle)  # else arms behind the apex would spread
        return (
            apex
            + (length * np.cos(angle))[:, None] * axis
            + (length * np.sin(angle) / (width + 1e-300))[:, None] * across
        )
