"""Chooses the pairs of sites that a round of the optimizer watches. Few of the m²/2 are ever tight.

Each site looks after its pairs with the next m/2 sites, in a circle. It keeps those that exert a force, and it deals
the others into a few lanes and takes the tightest of each lane. That needs no sorting, and where many pairs are equally
tight, as under a rigid motion, it gives a well-mixed sample. With few sites, every pair is taken.
"""

from math import sqrt

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import fast
from kcsearch.space.distances import squares_from
from kcsearch.space.optimizer.problem import AFTER, BEFORE, KINDS, NOT_FAR, NOT_NEAR, TRANSFORM

NEAR = 2.0  # pairs beyond this many times their least distance are not watched for it
FAR = 0.8  # nor those below this share of the diameter
IGNORED = -1e300


@fast
def choose_pairs(
    columns: Floats,
    labels: Labels,
    radii: Floats,
    diameters: Floats,
    spacing: float,
    lanes: int,
    old_pairs: Labels,
    old_multipliers: Floats,
    first: int,
    last: int,
) -> tuple[Labels, Floats]:
    """The active pairs of the sites from `first` to `last`, and their multipliers.

    `columns` (2, d, 2m), `labels` and `radii` list the sites twice over. `old_pairs` are those of these sites that
    exert a force, in the order in which an earlier call gave them. With a spacing of 0 only the transform is watched.
    """
    m = len(labels) // 2
    kinds = KINDS if spacing > 0 else 1
    pairs = np.empty((len(old_pairs) + (last - first) * kinds * lanes, 3), np.int64)
    multipliers = np.zeros(len(pairs))
    scratch = np.zeros((3, m // 2))
    count = old = 0
    for i in range(first, last):
        partners = (m - 1) // 2 + (m % 2 == 0 and i < m // 2)
        before = scratch[BEFORE, :partners]
        after = scratch[AFTER, :partners]
        tightness = scratch[2, :partners]
        other_labels = labels[i + 1 :]
        other_radii = radii[i + 1 :]
        squares_from(columns[BEFORE, :, i], columns[BEFORE], i + 1, before)
        squares_from(columns[AFTER, :, i], columns[AFTER], i + 1, after)
        for kind in range(kinds):
            if kind == TRANSFORM:
                for j in range(partners):
                    growth = (after[j] - before[j]) / sqrt(after[j] + before[j] + 1e-30)
                    tightness[j] = growth if other_labels[j] == labels[i] else -growth
            elif kind < NOT_FAR:
                side = kind - NOT_NEAR
                for j in range(partners):
                    least = spacing * diameters[side] * (radii[i] + other_radii[j])
                    is_near = scratch[side, j] < NEAR * NEAR * least * least or partners <= lanes
                    tightness[j] = least * least - scratch[side, j] if is_near else IGNORED
            else:
                side = kind - NOT_FAR
                for j in range(partners):
                    is_far = scratch[side, j] > FAR * FAR * diameters[side] * diameters[side] or partners <= lanes
                    tightness[j] = scratch[side, j] if is_far else IGNORED
            while old < len(old_pairs) and old_pairs[old, 0] == i and old_pairs[old, 2] == kind:
                tightness[(old_pairs[old, 1] + m - i - 1) % m] = IGNORED
                for field in range(3):
                    pairs[count, field] = old_pairs[old, field]
                multipliers[count] = old_multipliers[old]
                count += 1
                old += 1
            own_lanes = 1 if kind >= NOT_FAR and partners > lanes else lanes  # few pairs hold the diameter
            for lane in range(own_lanes):
                best = IGNORED
                partner = -1
                for j in range(lane, partners, own_lanes):
                    if tightness[j] > best:
                        best = tightness[j]
                        partner = j
                if partner >= 0:
                    pairs[count, 0] = i
                    pairs[count, 1] = (i + 1 + partner) % m
                    pairs[count, 2] = kind
                    count += 1
    return pairs[:count], multipliers[:count]
