"""A computer proof of the fewest points with which k-means, at k=2, is not consistent on a line.

Γ cuts the line into A and B. No point of one can get between two neighbours of the other, as it would come closer to
one of them. So A stays on one side of B, and the optimum after, which is again a cut, takes a set S from one cluster,
say A, to the other. That pays if

    mean(B) < mean(S) + ρ·(mean(S) − mean(A∖S)),  where  ρ² = |A∖S|·(|S| + |B|) / (|A|·|B|).

Put the first point of A at 0 on both sides, and let g be the gaps between the points of A before. Then mean(B) cannot
fall, and each gap can at worst become ±g. The right side is therefore at most Σ |pull|·g, where the pull of a gap
depends only on how many points of S lie beyond it. Before, the inequality failed for each cut of A, which gives
mean(B) > Σ pull·g for the pulls of that cut. So S cannot win if some average of the cuts' pulls is at least its own
|pull| at every gap. A linear programme proposes the average, and fractions check it.

The counts of S beyond each gap form a staircase. One average covers all the staircases between two, and where there is
none, the range is split. Up to 30 points all are covered. At 31 one is left, and line_two.py makes it a violation.
"""

from fractions import Fraction
from typing import NamedTuple

import click
import numpy as np
from paper import experiment, print_table
from scipy.optimize import linprog

from kcsearch.rounding import root

DENOMINATOR = 2**40  # of the weights of an average, and of the bounds on ρ
ROUNDING = 1e-9  # of floats, which only choose what to try


class Staircases(NamedTuple):
    """All sets S that have from low[j] to high[j] points beyond the first j points of A, for j from 0 to |A|."""

    low: np.ndarray
    high: np.ndarray

    def split(self, j):
        """The two halves of the range at j. A staircase falls by 0 or 1 at each point."""
        middle = (self.low[j] + self.high[j]) // 2
        steps_back = np.maximum(j - np.arange(len(self.low)), 0)
        steps_on = np.maximum(np.arange(len(self.low)) - j, 0)
        return [
            Staircases(self.low, np.minimum(self.high, middle + steps_back)),
            Staircases(np.maximum(self.low, middle + 1 - steps_on), self.high),
        ]


class Sizes:
    """The sets S for clusters of a and b points."""

    def __init__(self, a, b):
        self.a = a
        self.beyond = a - np.arange(1, a).astype(object)  # points beyond each gap
        squares = {s: Fraction((a - s) * (s + b), a * b) for s in range(1, a)}
        self.rho_below = {s: Fraction(int(root(square) * DENOMINATOR), DENOMINATOR) for s, square in squares.items()}
        # The pulls of a cut rise with ρ, so these are lower bounds.
        self.cuts = np.array([self.pulls(s, self.all(s).high, rho) for s, rho in self.rho_below.items()])
        self.float_cuts = self.cuts.astype(float)

    def all(self, s):
        """Every set of s points. The highest staircase is the cut that takes the last s."""
        skipped = np.arange(self.a + 1)
        return Staircases(np.maximum(s - skipped, 0), np.minimum(s, self.a - skipped))

    def pulls(self, s, staircase, rho):
        """The factor of each gap in mean(S) + ρ·(mean(S) − mean(A∖S))."""
        inside = staircase[1:-1].astype(object)
        return inside * ((1 + rho) / s) - (self.beyond - inside) * (rho / (self.a - s))

    def needs(self, s, staircases, rho):
        """The largest |pull| of each gap. It is convex in the count, so one end of the range has it."""
        return np.maximum(*(abs(self.pulls(s, staircase, rho)) for staircase in staircases))

    def is_covered(self, s, staircases, weights):
        """The exact test. The cut of s points has the same ρ as S, and both ends of its interval are tried."""
        for rho in (self.rho_below[s], self.rho_below[s] + Fraction(2, DENOMINATOR)):
            cuts = self.cuts.copy()
            cuts[s - 1] = self.pulls(s, self.all(s).high, rho)
            total = sum(weight * cut for weight, cut in zip(weights, cuts, strict=True) if weight)
            if not (total >= sum(weights) * self.needs(s, staircases, rho)).all():
                return False
        return True

    def cover(self, s, staircases):
        """None if no set of the range can win; else the gaps at which the range comes nearest to it."""
        needs = self.needs(s, staircases, float(self.rho_below[s])).astype(float)
        own_cut = [int(size == s) for size in range(1, self.a)]
        if (needs < self.float_cuts[s - 1] + ROUNDING).all() and self.is_covered(s, staircases, own_cut):
            return None
        count = self.a - 1
        best = linprog(
            c=[0] * count + [-1],  # the weights, and the least room that they leave at any gap
            A_ub=np.column_stack([-self.float_cuts.T, np.ones(count)]),
            b_ub=-needs,
            A_eq=[[1] * count + [0]],
            b_eq=[1],
            bounds=[(0, 1)] * count + [(None, None)],
        )
        weights = [round(max(weight, 0) * DENOMINATOR) for weight in best.x[:-1]]
        if best.x[-1] > -ROUNDING and any(weights) and self.is_covered(s, staircases, weights):
            return None
        return -best.ineqlin.marginals


def open_sets(sizes, s):
    """How many ranges it takes for the sets of s points, and those that no average covers, as words over A and S."""
    ranges = 0
    left_open = []
    waiting = [sizes.all(s)]
    while waiting:
        staircases = waiting.pop()
        ranges += 1
        gaps = sizes.cover(s, staircases)
        if gaps is None:
            continue
        widths = (staircases.high - staircases.low)[1:-1]
        if widths.any():
            waiting += staircases.split(1 + (widths * (gaps + ROUNDING)).argmax())
        else:
            left_open.append("".join("AS"[step] for step in -np.diff(staircases.low)))
    return ranges, left_open


def prove(n):
    total = 0
    words = []
    for a in range(2, n):
        sizes = Sizes(a, n - a)
        for s in range(1, a):
            ranges, left_open = open_sets(sizes, s)
            total += ranges
            words += [word + "B" * (n - a) for word in left_open]
    return {"n": n, "ranges": total, "left open": " ".join(words) or "none"}


@experiment
def main(quick, out):
    rows = []
    for n in range(3, 13 if quick else 32):
        click.echo(f"n = {n}", err=True)
        rows.append(prove(n))
    print_table(rows)


if __name__ == "__main__":
    main()
