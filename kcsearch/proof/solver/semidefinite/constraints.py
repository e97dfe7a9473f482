"""The linear constraints of the relaxation: projection onto them, and the search for violated cuts.

A cut (a, b, c) says Z[a, b] + Z[a, c] − Z[b, c] ≤ Z[a, a], and (a, b, a) stands for Z[a, b] ≤ Z[a, a].

Each `enforce_` function is one pass of coordinate ascent on the multipliers of a projection: a constraint changes its
multiplier by what makes it tight, but never below 0, and moves Z accordingly. Distances between matrices weigh the
entry (a, b) by mass[a]·mass[b]. Only the upper triangles are read and written.
"""

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import fast, step

QUANTUM = 2.0**-29  # a partition has no entry of Z above 1, so a difference of two fits in int32


@step
def _push(Z: Floats, lightness: Floats, a: int, b: int, c: int, amount: float) -> None:
    """Moves Z along the normal of a cut."""
    Z[a, a] += amount * lightness[a] * lightness[a]
    Z[min(a, b), max(a, b)] -= amount * 0.5 * lightness[a] * lightness[b]
    if c != a:
        Z[min(a, c), max(a, c)] -= amount * 0.5 * lightness[a] * lightness[c]
        Z[min(b, c), max(b, c)] += amount * 0.5 * lightness[b] * lightness[c]


@fast
def add_cut_forces(Z: Floats, lightness: Floats, cuts: Labels, multipliers: Floats) -> None:
    """Adds each cut's normal to Z, times its multiplier. `lightness` is 1 / mass."""
    for t in range(len(cuts)):
        _push(Z, lightness, cuts[t, 0], cuts[t, 1], cuts[t, 2], multipliers[t])


@fast
def enforce_cuts(Z: Floats, lightness: Floats, cuts: Labels, multipliers: Floats) -> None:
    """One pass over the cuts."""
    for t in range(len(cuts)):
        a = cuts[t, 0]
        b = cuts[t, 1]
        c = cuts[t, 2]
        violation = Z[min(a, b), max(a, b)] - Z[a, a]
        squared_norm = lightness[a] * (lightness[a] + 0.5 * lightness[b])
        if c != a:
            violation += Z[min(a, c), max(a, c)] - Z[min(b, c), max(b, c)]
            squared_norm += 0.5 * lightness[c] * (lightness[a] + lightness[b])
        change = max(-multipliers[t], violation / squared_norm)
        multipliers[t] += change
        _push(Z, lightness, a, b, c, change)


@fast
def enforce_signs(Z: Floats, apart: Labels, multipliers: Floats) -> None:
    """Z ≥ 0, and Z = 0 on the pairs that are kept apart, whose multipliers may therefore be negative."""
    free = np.empty(len(apart))
    for p in range(len(apart)):
        free[p] = multipliers[apart[p, 0], apart[p, 1]] - Z[apart[p, 0], apart[p, 1]]
    for a in range(len(Z)):
        row = Z[a, a + 1 :]
        own = multipliers[a, a + 1 :]
        for b in range(len(row)):
            new = max(0.0, own[b] - row[b])
            row[b] += new - own[b]
            own[b] = new
    for p in range(len(apart)):
        multipliers[apart[p, 0], apart[p, 1]] = free[p]
        Z[apart[p, 0], apart[p, 1]] = 0


@fast
def enforce_exclusion(Z: Floats, mass: Floats, excluded: Labels, multiplier: float) -> float:
    """Σ mass[a]·mass[b]·Z[a, b] ≥ 1 over the pairs that `excluded` parts. Returns the new multiplier.

    Any other partition meets this: it has a cluster of mass m ≥ 2 that `excluded` splits, which adds 2(m − 1)/m or
    more.
    """
    mixing = 0.0
    squared_norm = 0.0
    for a in range(len(Z)):
        row = Z[a, a + 1 :]
        labels = excluded[a + 1 :]
        masses = mass[a + 1 :]
        for b in range(len(row)):
            weight = 2 * mass[a] * masses[b] if labels[b] != excluded[a] else 0.0
            mixing += weight * row[b]
            squared_norm += weight
    change = max(-multiplier, (1 - mixing) / squared_norm) if squared_norm else 0.0
    for a in range(len(Z) if change else 0):
        row = Z[a, a + 1 :]
        labels = excluded[a + 1 :]
        for b in range(len(row)):
            row[b] += change if labels[b] != excluded[a] else 0.0
    return multiplier + change


@fast
def fill_violations(Z: Floats, rounded: Labels, violations: Floats) -> None:
    """For each a and b, the worst violation of a cut (a, b, ·), as a share of Z[a, a]. `rounded` is Z / QUANTUM."""
    for a in range(len(Z)):
        for b in range(len(Z)):
            most = np.int32(0)
            for c in range(len(Z) if rounded[a, b] > 0 else 0):
                most = max(most, np.int32(rounded[a, c] - rounded[b, c]))
            violations[a, b] = (Z[a, b] + most * QUANTUM) / Z[a, a] - 1


@fast
def fill_third_points(Z: Floats, cuts: Labels) -> None:
    """Completes each (a, b, ·) to its most violated cut, with b < c unless it is a cut on a pair."""
    for t in range(len(cuts)):
        a = cuts[t, 0]
        b = cuts[t, 1]
        third = a
        most = 0.0
        for c in range(len(Z)):
            if Z[a, c] - Z[b, c] > most and c != a and c != b:
                most = Z[a, c] - Z[b, c]
                third = c
        cuts[t, 1] = b if third == a else min(b, third)
        cuts[t, 2] = a if third == a else max(b, third)


def violated_cuts(Z: Floats, most: int) -> Labels:
    """Up to `most` cuts that the whole symmetric Z violates, the worst for each of the worst pairs."""
    violations = np.empty_like(Z)
    fill_violations(Z, (Z.clip(-1, 1) / QUANTUM).astype(np.int32), violations)
    np.fill_diagonal(violations, 0)
    flat = violations.ravel()
    pairs = np.flatnonzero(flat > 1e-6)
    if len(pairs) > most:
        pairs = pairs[np.argpartition(flat[pairs], -most)[-most:]]
    cuts = np.column_stack([*np.divmod(pairs, len(Z)), np.zeros_like(pairs)]).astype(np.uint32)
    fill_third_points(Z, cuts)
    return cuts


def merged_cuts(cuts: Labels, multipliers: Floats, size: int) -> tuple[Labels, Floats]:
    """The different cuts, in the order in which memory is best read, each with the sum of its multipliers."""
    keys = np.ravel_multi_index(tuple(cuts.T), (size, size, size))
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return cuts[first], np.bincount(inverse, multipliers, len(first)).astype(float)
