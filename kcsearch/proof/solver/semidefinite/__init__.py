"""A proof for points in many dimensions: a semidefinite relaxation with cuts, and branching on pairs of points.

For a partition, let Z[a, b] be 1 / (the cluster's mass) if a and b share a cluster, and 0 otherwise. The cost is linear
in Z. The relaxation, after Peng and Wei, keeps only that Z is positive semidefinite and not negative, that its weighted
rows sum to 1, and that its weighted trace is k. Pair and triangle inequalities cut it down, nearly always to the
optimum.

`relaxation` solves it in floats, which only propose a dual. `dual` rounds that to integers and finds what it proves.
`branching` splits a node, and `tree` joins the three.
"""
