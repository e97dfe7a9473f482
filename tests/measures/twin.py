"""The paper's definitions, word for word, in exact arithmetic on integer matrices."""

from fractions import Fraction
from itertools import combinations

import numpy as np
from hypothesis import strategies as st

from tests.naive import partitions

CYCLE = [[0, 1, 2, 1], [1, 0, 1, 2], [2, 1, 0, 1], [1, 2, 1, 0]]


@st.composite
def metrics(draw, most=6):
    """Taxicab distances of distinct points. Their coordinates come in several sizes, so that clusters are common."""
    coordinate = st.builds(lambda a, b, c: 40 * a + 6 * b + c, *[st.integers(0, 1)] * 3)
    X = np.array(draw(st.lists(st.tuples(coordinate, coordinate), min_size=3, max_size=most, unique=True)))
    return np.abs(X[:, None] - X).sum(axis=2).tolist()


def mean(D, x, members):
    return Fraction(sum(D[x][y] for y in members), len(members))


def parts(labels):
    return [[i for i, label in enumerate(labels) if label == part] for part in sorted(set(labels))]


def gamma_of(D, labels):
    pairs = [(mean(D, x, B), mean(D, x, A)) for A in parts(labels) for B in parts(labels) if A != B for x in A]
    return min((far / near for far, near in pairs if near), default=float("inf"))


def clusterings(D, alpha, gamma):
    n = len(D)
    large = (p for k in range(2, n + 1) for p in partitions(n, k) if min(map(len, parts(p))) >= alpha * n)
    return sorted(list(p) for p in large if gamma_of(D, p) >= gamma)


def clusters(D, alpha, gamma):
    n = len(D)
    sets = (C for size in range(1, n + 1) if size >= alpha * n for C in combinations(range(n), size))
    return sorted(
        list(C) for C in sets if all(mean(D, y, C) >= gamma * mean(D, x, C) for x in C for y in range(n) if y not in C)
    )
