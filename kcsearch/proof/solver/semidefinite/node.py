"""A node of the tree: which points are kept together or apart, and the state of its relaxation."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.partitions import means


class Groups(NamedTuple):
    """A node's groups in floats, centred, and scaled so that the incumbent costs 1."""

    means: Floats  # (m, d)
    mass: Floats  # (m,)
    total: float  # the cost of a single cluster

    def cost(self, labels: Labels) -> float:
        """The cost of a partition of the groups."""
        centers = means(self.means, labels, self.mass)
        return self.total - float(np.bincount(labels, self.mass) @ (centers * centers).sum(axis=1))


class Node(NamedTuple):
    """The partitions that split no group and join no pair in `apart`. There are m groups."""

    lower_bound: Fraction
    groups: Labels  # the group of each distinct point
    apart: Labels  # (pairs, 2): groups, the lower first
    excluded: Labels  # (m,): the cheapest known partition of the node, which the bound leaves out; all 0 if none
    embedding: Floats  # (m, rank): Z = embedding·embeddingᵀ
    cuts: Labels  # (cuts, 3)
    # The multipliers are in units of the incumbent's cost.
    cut_multipliers: Floats
    sign_multipliers: Floats  # (m, m), in the upper triangle
    exclusion_multiplier: float
    penalty: float
    bounds: Floats  # the bound in floats after each round at this node
