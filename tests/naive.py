"""Brute-force twins of the product's mathematics. They import nothing from it."""

from fractions import Fraction
from itertools import combinations, product


def rows(X):
    return [[int(v) for v in row] for row in X]


def squared(a, b):
    return sum((u - v) ** 2 for u, v in zip(a, b, strict=True))


def cost(X, labels):
    """By the pairwise formula, which the product does not use for exact costs."""
    X, labels = rows(X), list(labels)
    pairs = (p for p in combinations(range(len(X)), 2) if labels[p[0]] == labels[p[1]])
    return sum((Fraction(squared(X[i], X[j]), labels.count(labels[i])) for i, j in pairs), Fraction())


def partitions(n, k):
    return (p for p in product(range(k), repeat=n) if list(dict.fromkeys(p)) == list(range(k)))


def ranking(X, k):
    """Every (cost, partition), cheapest first."""
    return sorted((cost(X, p), p) for p in partitions(len(X), k))


def is_transform(before, after, labels):
    before, after = rows(before), rows(after)
    for i, j in combinations(range(len(before)), 2):
        growth = squared(after[i], after[j]) - squared(before[i], before[j])
        if growth > 0 if labels[i] == labels[j] else growth < 0:
            return False
    return True
