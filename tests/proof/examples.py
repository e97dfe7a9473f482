import numpy as np

from kcsearch.measures.statistics import measured
from kcsearch.proof.verdict import decide
from tests import naive

SQUARE = np.array([[0, 0], [-2, -1], [-1, 1], [2, 0]]), np.array([[0, 0], [-2, -1], [-1, -1], [2, 0]])
LINE = tuple(np.array([-100, -2, -1, 0, 1, 2, folded, 1000, 1160])[:, None] for folded in (100, -96))


def arcs():
    """The 41 points of the paper's Theorem 6, in floats."""
    for start in (133, 162):
        angles = np.radians([sign * (first + i) for first in (13, start) for sign in (1, -1) for i in range(10)])
        yield np.vstack([[0, 0], np.c_[np.cos(angles), np.sin(angles)]])


def assert_true_violation(case):
    (best, gamma), (runner_up, _) = naive.ranking(case.before, case.k)[:2]
    assert best == case.cost_before < runner_up and gamma == tuple(case.labels_before)
    assert naive.is_transform(case.before, case.after, gamma)
    assert naive.ranking(case.after, case.k)[0][0] == case.cost_after < naive.cost(case.after, gamma)


def judge(before, after, k, **options):
    return measured(decide(before, after, k, **options))
