"""From sites in floats to an exact Γ-transform of a user's points, in decimals of their own unit."""

import math
from fractions import Fraction

import numpy as np

from kcsearch.arrays import Floats, Integers, integers
from kcsearch.partitions import means
from kcsearch.space.aiming.sites import Sites
from kcsearch.space.placement import enforce

FINEST = 2.0**-46  # as a share of the extent: a grid that floats still resolve, with room for their errors


def snap(sites: Sites, after: Floats, give: float) -> tuple[Integers, int] | None:
    """Shrink the clusters a little to make room, and round. The proof checks the result again.

    Parameters
    ----------
    sites
    after : ndarray of shape (m, d)
        Nearly a Γ-transform of the sites.
    give
        The share by which the clusters shrink. A smaller one keeps more of the margin, and takes more digits.

    Returns
    -------
    tuple, or None
        The n points after, and the power of ten by which their grid is finer than the user's. None if there was no
        room.
    """
    d = after.shape[1]
    old_centres = means(sites.points, sites.labels, sites.weights)[sites.labels]
    new_centres = means(after, sites.labels, sites.weights)[sites.labels]
    # A trace of the points before keeps apart those that the transform brought together.
    shrunk = new_centres + (1 - 2 * give) * (after - new_centres) + give * (sites.points - old_centres)
    coarsest = max(give * sites.least_distance / (2 * math.sqrt(d)), FINEST)
    step = Fraction(10) ** math.floor(math.log10(coarsest) + math.log10(sites.unit))  # in the user's integers
    scale = float(sites.unit / step)
    slack = 0.55 * math.sqrt(d) + sites.width * scale  # rounding moves a site by up to √d/2
    placed = enforce(sites.points * scale, shrunk * scale, sites.labels, slack)
    if placed is None:
        return None
    # A shift changes nothing, and this one keeps the points nearest to where they were.
    placed -= np.median(placed - sites.points * scale, axis=0)
    exact = integers(np.rint(placed)).astype(object) * step.numerator + sites.origin.astype(object) * step.denominator
    return integers(exact[sites.of_row]), step.denominator
