"""The sharpest bound for one rival: the dual of the semidefinite programme for the worst Euclidean transform.

Write Q(R) − Q(Γ) = Σ c·d'² over the pairs, where d' is the distance after. Let V be a matrix with a row for each point
and columns that sum to zero, and let w = −V·Vᵀ off the diagonal. Then Σ w·d'² is a sum of squares, in any dimension,
and it stays at or above zero if some w are raised. If w ≥ c within the clusters of Γ and w ≤ c between them, then

    Q(R) − Q(Γ) ≥ Σ (c − w)·d'² ≥ Σ (c − w)·d²

for every Γ-transform. The alternating direction method of multipliers proposes V in floats, and integers check it.
"""

import math

import numpy as np

from kcsearch.arrays import Floats, Integers, Labels, integers

MOST_STEPS = 400
CHECK_EVERY = 10  # steps
ROOM = 2e-3  # as a share of 1/n: how far below c the solver aims the w between clusters, so that it need not converge
STEP = 0.1  # the weight of the objective, scaled to norm 1, against the constraints
RELAXATION = 1.6
GRID = 2**30  # V is rounded to multiples of its inverse, which changes w by far less than ROOM


def loses_everywhere(X: Integers, squares: Floats, labels: Labels, rival: Labels) -> tuple[bool, float]:
    """Try to prove that a rival costs more than Γ after every Γ-transform.

    Parameters
    ----------
    X : ndarray of shape (n, d)
        Integers.
    squares : ndarray of shape (n, n)
        Their squared distances in floats, at any scale.
    labels, rival : ndarray of shape (n,)

    Returns
    -------
    proven : bool
    work : float
        In units of about a microsecond.
    """
    # A cluster that both partitions share has no part in the difference.
    rows = np.flatnonzero((_together(labels) != _together(rival)).any(axis=1))
    labels = labels[rows]
    rival = rival[rows]
    squares = squares[np.ix_(rows, rows)]
    n = len(rows)
    within = _together(labels)
    c = _together(rival) / np.bincount(rival)[rival] - within / np.bincount(labels)[labels]
    centring = np.eye(n) - 1 / n
    gram = -centring @ squares @ centring
    pull = STEP * gram / (np.linalg.norm(gram) or 1)
    lowest = np.where(within, -np.inf, ROOM / n - c)  # the bounds on S = V·Vᵀ
    highest = np.where(within & ~np.eye(n, dtype=bool), -c, np.inf)
    bounded = -c
    multipliers = np.zeros((n, n))
    for step in range(1, MOST_STEPS + 1):
        values, vectors = np.linalg.eigh(centring @ (bounded - multipliers - pull) @ centring)
        V = vectors[:, values > 0] * np.sqrt(values[values > 0])
        S = V @ V.T
        if step % CHECK_EVERY == 0 and _suffices(c, S, within, squares) and _is_proof(X[rows], labels, rival, V):
            return True, step * step_work(n)
        target = RELAXATION * S + (1 - RELAXATION) * bounded + multipliers
        bounded = target.clip(lowest, highest)
        multipliers = target - bounded
    return False, MOST_STEPS * step_work(n)


def step_work(n: int) -> float:
    """The work of one step on n points, most of which is an eigendecomposition."""
    return 40 + 0.15 * n**2 + 0.0005 * n**3


def _together(labels: Labels) -> Labels:
    return labels[:, None] == labels


def _suffices(c: Floats | Integers, S: Floats | Integers, within: Labels, squares: Floats | Integers) -> bool:
    """Whether w = −S, raised to c where a pair within a cluster needs it, gives a positive bound."""
    rest = np.where(within, np.minimum(c + S, 0), c + S)
    return bool((rest[~within] >= 0).all() and (rest * squares).sum() > 0)


def _is_proof(X: Integers, labels: Labels, rival: Labels, V: Floats) -> bool:
    """The same test in integers, with V rounded and centred exactly."""
    rounded = integers(np.rint(V * GRID)).astype(object)
    centred = len(X) * rounded - rounded.sum(axis=0)
    old_sizes = np.bincount(labels)[labels].astype(object)
    new_sizes = np.bincount(rival)[rival].astype(object)
    common = math.lcm(*old_sizes, *new_sizes)
    c = _together(rival) * (common // new_sizes) - _together(labels) * (common // old_sizes)
    exact = X.astype(object)
    squares = ((exact[:, None] - exact) ** 2).sum(axis=2)
    return _suffices(c * (len(X) * GRID) ** 2, centred @ centred.T * common, _together(labels), squares)
