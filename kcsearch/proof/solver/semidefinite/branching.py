"""The root of the tree, and the two children of a node: one joins two groups, and the other keeps them apart."""

from fractions import Fraction

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.partitions import means
from kcsearch.proof.solver.semidefinite.constraints import merged_cuts
from kcsearch.proof.solver.semidefinite.node import Node


def root(labels: Labels, mass: Floats) -> Node:
    """The node of all partitions of the distinct points, starting from this one."""
    size = len(labels)
    k = int(labels.max()) + 1
    return Node(
        lower_bound=Fraction(0),
        groups=np.arange(size),
        apart=np.zeros((0, 2), np.int64),
        excluded=labels,
        embedding=np.eye(k)[labels] / np.sqrt(np.bincount(labels, mass)),
        cuts=np.zeros((0, 3), np.uint32),
        cut_multipliers=np.zeros(0),
        sign_multipliers=np.zeros((size, size)),
        exclusion_multiplier=0.0,
        penalty=1 / k,
        bounds=np.zeros(0),
    )


def allows(node: Node, labels: Labels) -> bool:
    """Whether a partition of the groups keeps the node's pairs apart."""
    return bool((labels[node.apart[:, 0]] != labels[node.apart[:, 1]]).all())


def excluding(node: Node, labels: Labels) -> Node:
    """The node with another excluded partition. The old multiplier passes to the signs, so the iterations go on."""
    parted = np.triu(node.excluded[:, None] != node.excluded)
    signs = node.sign_multipliers + parted * node.exclusion_multiplier
    return node._replace(excluded=labels, sign_multipliers=signs, exclusion_multiplier=0.0)


def most_undecided_pair(node: Node, mass: Floats) -> tuple[int, int] | None:
    """The groups that are farthest from both together, with equal rows of Z, and apart, with Z = 0 between them."""
    Z = node.embedding @ node.embedding.T
    products = (Z * mass) @ Z
    lengths = np.diag(products)
    row_distances = lengths[:, None] + lengths - 2 * products
    # Dividing by the diagonal puts large and small clusters on one scale.
    doubt = np.minimum(Z, row_distances) / np.sqrt(np.outer(np.diag(Z), np.diag(Z)))
    doubt[np.tril_indices(len(Z))] = -np.inf
    doubt[tuple(node.apart.T)] = -np.inf
    a, b = np.unravel_index(doubt.argmax(), doubt.shape)
    return (int(a), int(b)) if doubt[a, b] > -np.inf else None


def children(node: Node, mass: Floats, a: int, b: int) -> list[Node]:
    """The child that joins the groups a < b, and the one that keeps them apart. Both start where the node ended."""
    node = node._replace(bounds=np.zeros(0))
    without = excluding(node, np.zeros_like(node.excluded))
    joined = node.excluded[a] == node.excluded[b]
    return [_together(node if joined else without, mass, a, b), _apart(without if joined else node, a, b)]


def _apart(node: Node, a: int, b: int) -> Node:
    return node._replace(apart=np.vstack([node.apart, [a, b]]))


def _together(node: Node, mass: Floats, a: int, b: int) -> Node:
    """Group b joins a, and the later groups move down by one."""
    size = len(mass)
    renamed = np.arange(size) - (np.arange(size) > b)
    renamed[b] = a

    signs: Floats = node.sign_multipliers + node.sign_multipliers.T
    for _ in ("rows", "columns"):
        signs = means(signs, renamed, mass).T

    cuts: Labels = renamed[node.cuts].astype(np.uint32)
    on_pair = node.cuts[:, 0] == node.cuts[:, 2]
    intact = (cuts[:, 0] != cuts[:, 1]) & (cuts[:, 1] != cuts[:, 2]) & (on_pair | (cuts[:, 0] != cuts[:, 2]))
    cuts, cut_multipliers = merged_cuts(cuts[intact], node.cut_multipliers[intact], size)

    return node._replace(
        groups=renamed[node.groups],
        apart=np.unique(np.sort(renamed[node.apart], axis=1), axis=0),
        excluded=np.delete(node.excluded, b),
        embedding=means(node.embedding, renamed, mass),
        cuts=cuts,
        cut_multipliers=cut_multipliers,
        sign_multipliers=np.ascontiguousarray(np.triu(signs, 1)),
    )
