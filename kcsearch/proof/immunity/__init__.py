"""Proofs that no Γ-transform, in any dimension, changes an optimum.

For a rival partition R, Q(R) − Q(Γ) is linear in the squared distances. Γ is immune if no transform can bring that
difference down to zero for any rival. `pointwise` proves it for well-separated clusters of any size. `tables` rules
out most rivals in bulk, and leaves the rest to `margins` and `semidefinite`. docs/own-data.md derives the bounds.
"""

import numpy as np

from kcsearch.arrays import Integers, Labels, integers
from kcsearch.partitions import canonical, clusters_of
from kcsearch.proof.immunity.pointwise import holds_pointwise
from kcsearch.proof.immunity.tables import holds_by_tables
from kcsearch.proof.separation import separation

IMMUNITY_WORK = 1_000_000  # in the solver's units, of about a microsecond
MOST_CLUSTERS = 1000  # the pointwise test holds a k × k matrix
RESOLVED_EXTENT = 2**40  # in a wider set, floats may not resolve the gap between two clusters


def is_immune(X: Integers, labels: Labels, work: int = IMMUNITY_WORK) -> bool:
    """Try to prove that a partition is the only optimum of X and of every Γ-transform of X.

    Parameters
    ----------
    X : ndarray of shape (n, d)
        Integers.
    labels : ndarray of shape (n,)
        The partition Γ. It need not be known to be optimal.
    work : int
        The budget, in units of about a microsecond.

    Returns
    -------
    bool
        True only if it is proven. False says nothing.
    """
    labels = canonical(np.asarray(labels))
    clusters = clusters_of(labels)
    if len(clusters) in (1, len(X)):  # there is no other partition
        return True
    if len(clusters) > MOST_CLUSTERS:
        return False
    X = integers(X - X.min(axis=0))
    if holds_pointwise(X, clusters):
        return True
    if int(X.max()) > RESOLVED_EXTENT and separation(X, labels).theorem_10:
        return True
    return holds_by_tables(X, labels, work)
