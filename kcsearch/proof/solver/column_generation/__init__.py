"""Column generation on the set-partitioning model, with branching on how many centres lie in a region of space.

- `dual_bound` holds the argument, and with `pricing` it is all that decides anything.
- `node`, `relaxation`, `master`, `dual_groups` and `local_search` look for good duals, and `branching` for good cuts.
- `diving` rounds a fractional partition, for a better incumbent.
- `tree` puts them together, and `distant` prepares points that lie too far apart for floats.
"""

from kcsearch.proof.solver.problem import MAX_ROTATED, Problem, Steps

MAX_POINTS = 50_000  # distinct ones; beyond, the rounding of a gain nears what a point at a bisector decides
MAX_K = 500


def prove(problem: Problem) -> Steps:
    """Prove the optimum of a problem that has more distinct points than clusters."""
    if problem.k > MAX_K or problem.d > MAX_ROTATED or not problem.has_at_most(MAX_POINTS):
        return False
    from kcsearch.proof.solver.column_generation import distant  # SciPy is slow to import, and most proofs end before

    return (yield from distant.prove(problem))
