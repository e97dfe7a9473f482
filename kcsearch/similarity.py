"""A key that is shared by cases that are equal up to point order, translation, reflection and scale.

Each side may be shifted, mirrored or have its axes swapped by itself, but the scale is common to both. The key hashes
integers that no rigid motion changes. Databases store it, so it must stay as it is.
"""

import hashlib
import math

import numpy as np

from kcsearch.arrays import Integers

KEY_DIGITS = 16  # hexadecimal: among a million cases, two share a key by chance once in 30 million databases
MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio; it is odd, so multiplying by it loses nothing
FOLD_BITS = np.uint64(29)  # a product carries only upwards, so the high bits are first folded into the low ones


def similarity_key(before: Integers, after: Integers, k: int) -> str:
    """The key of the case with these two (n, d) sides and k clusters."""
    sides = [side - side[0] for side in (before, after)]
    unit = math.gcd(*(int(np.gcd.reduce(side, axis=None)) for side in sides)) or 1
    features = np.column_stack([_invariants(side // unit) for side in sides])
    ordered = features[np.lexsort(features.T)].astype("<u8")
    shape = f"{k} {before.shape[1]}".encode()
    return hashlib.sha256(shape + ordered.tobytes()).hexdigest()[:KEY_DIGITS]


def _invariants(X: Integers) -> Integers:
    """Three numbers for each point, modulo 2⁶⁴, that depend only on the distances between the points.

    The first is its squared distance to the centroid. Each next one is the Gram matrix times a hash of the last. Like
    rounds of colour refinement, they tell point sets apart with no n × n matrix and no canonical frame.
    """
    if X.dtype == object:
        X = X % 2**64
    X = X.astype(np.uint64)
    centred = X * np.uint64(len(X)) - X.sum(axis=0)
    norms = (centred * centred).sum(axis=1)
    first = centred @ (_scrambled(norms) @ centred)
    second = centred @ (_scrambled(first + norms) @ centred)
    return np.column_stack([norms, first, second])


def _scrambled(values: Integers) -> Integers:
    return (values ^ (values >> FOLD_BITS)) * MIXER
