"""Maps that lengthen no distance, applied to each cluster. `placement` then makes a Γ-transform of the results."""

from typing import Protocol, runtime_checkable

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.space.layout import Ask

# Factors of contraction: neither a collapse nor the identity.
LEAST_FACTOR = 0.05
MOST_FACTOR = 0.95


class Transform(Protocol):
    """A map of one cluster. A search tunes its parameters, and then places the clusters to make a Γ-transform."""

    def knobs(self, d: int) -> int:
        """How many parameters the map has in d dimensions."""

    def apply(self, points: Floats, parameters: Floats, /) -> Floats:
        """Map one cluster. No distance may grow.

        Parameters
        ----------
        points : ndarray of shape (m, d)
            Their mean is at the origin, they fit the unit ball, and axis 0 points away from the other clusters.
        parameters : ndarray of shape (knobs(d),)
            Each is between −1 and 1.

        Returns
        -------
        ndarray of shape (m, d)
        """


@runtime_checkable
class Motion(Protocol):
    """A transform of all the points at once, which a search neither tunes nor places.

    If the geometry and the motion both give integers, the case has exactly those. That serves hypotheses that hold only
    with equality, which rounding would spoil.
    """

    def move(self, points: Floats, labels: Labels, ask: Ask, rng: np.random.Generator, /) -> Floats:
        """Move the points. A result that is not a Γ-transform is dropped.

        Parameters
        ----------
        points : ndarray of shape (m, d)
            As the geometry drew them, with a column of zeros for each extra dimension.
        labels : ndarray of shape (m,)
            Γ.
        ask, rng
            As for `Geometry.sample`.

        Returns
        -------
        ndarray of shape (m, d)
        """


class Gravitational:
    """Shrinks by one factor (Property 3 of Kłopotek and Kłopotek)."""

    def knobs(self, d: int) -> int:
        return 1

    def apply(self, points: Floats, parameters: Floats) -> Floats:
        return points * _factors(parameters)


class GeneralizedGravitational:
    """Shrinks along orthogonal axes, each by its own factor (Property 4). The axes are a mirror image of the usual."""

    def knobs(self, d: int) -> int:
        return 2 * d

    def apply(self, points: Floats, parameters: Floats) -> Floats:
        d = points.shape[1]
        normal = _direction(parameters[:d])
        axes = np.eye(d) - 2 * np.outer(normal, normal)
        return (points @ axes * _factors(parameters[d:])) @ axes


class Monotone:
    """Shrinks each of eight stretches of a line by its own factor, and so keeps the order."""

    only_d = 1

    def knobs(self, d: int) -> int:
        return 8

    def apply(self, points: Floats, parameters: Floats) -> Floats:
        marks = np.linspace(-1, 1, len(parameters) + 1)
        lengths = _factors(parameters) * np.diff(marks)
        return np.interp(points, marks, np.append(0, np.cumsum(lengths)))


class Fold:
    """Mirrors what lies beyond a plane. The parameters are the plane's offset and its normal."""

    def knobs(self, d: int) -> int:
        return d + 1

    def apply(self, points: Floats, parameters: Floats) -> Floats:
        normal = _direction(parameters[1:])
        beyond = np.maximum(points @ normal - parameters[0], 0)
        return points - 2 * beyond[:, None] * normal


class Rotate:
    """Turns each point about an apex towards an axis, like closing arms.

    The parameters are the apex, the axis, and the share of its angle that a point keeps. Small values close the arms
    outwards, about the cluster's innermost edge; cubing the parameters makes those the most likely.
    """

    def knobs(self, d: int) -> int:
        return 2 * d + 1

    def apply(self, points: Floats, parameters: Floats) -> Floats:
        d = points.shape[1]
        apex = parameters[:d] ** 3
        apex[0] += points[:, 0].min()
        axis = _direction(parameters[d:-1] ** 3, lean=1.01)
        kept = (parameters[-1] + 1) / 2
        arms = points - apex
        along = arms @ axis
        across = arms - along[:, None] * axis
        width = np.sqrt(np.einsum("ij,ij->i", across, across))
        length = np.hypot(width, along)
        angle = np.arctan2(width, along)
        angle = np.minimum(kept * angle, np.pi - angle)  # else arms behind the apex would spread
        new_along = length * np.cos(angle)
        narrowing = length * np.sin(angle) / (width + 1e-300)
        return apex + new_along[:, None] * axis + narrowing[:, None] * across


def _factors(parameters: Floats) -> Floats:
    return LEAST_FACTOR + (MOST_FACTOR - LEAST_FACTOR) * (parameters + 1) / 2


def _direction(parameters: Floats, lean: float = 1e-9) -> Floats:
    """The unit vector along the parameters, once `lean` is added to the first."""
    direction = parameters.copy()
    direction[0] += lean
    return direction / np.sqrt(direction @ direction + 1e-300)
