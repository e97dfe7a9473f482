"""Chooses the pairs of sites that a round of the optimizer watches. Few of the m²/2 are ever tight.

Each site looks after its pairs with the next m/2 sites, in a circle. It keeps those that exert a force, and it deals
the others into a few lanes and takes the tightest of each lane. That needs no sorting, and where many pairs are equally
tight, as under a rigid motion, it gives a well-mixed sample. With few sites, every pair is taken.
"""

from math import ceil, sqrt

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import fast
from kcsearch.space.distances import squares_from
from kcsearch.space.layout import CALL_WORK, Effort
from kcsearch.space.optimizer.problem import AFTER, BEFORE, KINDS, NOT_FAR, NOT_NEAR, TRANSFORM

FEW_SITES = 20
LANDMARK_WORK = 1_500_000  # sites × landmarks × (d + 2), in one evaluation
LEAST_LANDMARKS = 16
NEAR = 2.0  # pairs beyond this many times their least distance are not watched for it
FAR = 0.8  # nor those below this share of the diameter
IGNORED = -1e300


class ActiveSet:
    """The pairs that have multipliers, and the landmarks against which all other sites are checked.

    Parameters
    ----------
    labels, radii : ndarray of shape (m,)
        As in `Problem`.
    d
        The number of dimensions.
    lanes, all_landmarks
        As for `Optimizer`.

    Attributes
    ----------
    pairs, stride, is_active
        As in `Problem`.
    multipliers : ndarray of shape (p,)
        Of the pairs. A round updates them in place.
    landmarks : ndarray of shape (l,)
        Their sites. There are none if every pair is active.
    """

    def __init__(self, labels: Labels, radii: Floats, d: int, lanes: int, all_landmarks: bool) -> None:
        m = len(labels)
        self._labels = np.concatenate([labels, labels])
        self._radii = np.concatenate([radii, radii])
        self._lanes = m if m <= FEW_SITES else min(int(lanes), m)
        self._is_complete = 2 * self._lanes + 1 >= m
        self.stride = 1 if all_landmarks else ceil(m / max(LEAST_LANDMARKS, LANDMARK_WORK / (m * (d + 2))))
        self.landmarks = np.arange(0, 0 if self._is_complete else m, self.stride)
        self.pairs: Labels = np.zeros((0, 3), np.int64)
        self.multipliers: Floats = np.zeros(0)
        self.is_active = np.zeros((m, len(self.landmarks)), np.uint8)

    def choose(self, sites: Floats, diameters: Floats, spacing: float, effort: Effort) -> None:
        """Choose the pairs anew for the (2, m, d) `sites`. With a spacing of 0 only the transform is watched."""
        if self._is_complete and len(self.pairs) and not spacing:
            return
        _, m, d = sites.shape
        columns = np.ascontiguousarray(np.concatenate([sites, sites], axis=1).transpose(0, 2, 1))
        shared = columns, self._labels, self._radii, diameters, spacing, self._lanes
        exerts = self.multipliers > 0
        old_pairs = self.pairs[exerts]
        old_multipliers = self.multipliers[exerts]
        site_work = m * (d + (20 if spacing else 6)) / 6000
        chunk = max(1, int(CALL_WORK / site_work))
        chosen = []
        for first in range(0, m, chunk):
            last = min(first + chunk, m)
            old = slice(*old_pairs[:, 0].searchsorted((first, last)))
            chosen.append(_choose(*shared, old_pairs[old], old_multipliers[old], first, last))
        self.pairs, self.multipliers = map(np.concatenate, zip(*chosen, strict=True))
        self.is_active[:] = 0
        _mark(self.pairs, self.stride, self.is_active)
        effort.work += 30 + m * site_work


@fast
def _choose(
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
    exert a force, in the order in which an earlier call gave them.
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


@fast
def _mark(pairs: Labels, stride: int, bits: Labels) -> None:
    """Set the bits of `Problem.is_active`."""
    for p in range(len(pairs) if bits.size else 0):
        i = pairs[p, 0]
        j = pairs[p, 1]
        kind = pairs[p, 2]
        if j % stride == 0:
            bits[i, j // stride] |= 1 << kind
        if i % stride == 0:
            bits[j, i // stride] |= 1 << kind
