"""Proven upper bounds on what a violation of n points, d dimensions and k clusters can reach."""

import math

# Proven by experiments/line_proof.py for any k, and by experiments/line_two_proof.py for k=2.
FEWEST_ON_A_LINE = 8
FEWEST_ON_A_LINE_AT_TWO = 31


def most_moved(n: int, d: int, k: int) -> int:
    """No violation of this shape moves more points; 0 means that there is none.

    The k cyclic matchings of the labels together keep each point once, so the best of them keeps at least ⌈n/k⌉.
    With n = k + 1, Γ joins the closest pair, which a Γ-transform leaves the closest.
    """
    fewest_on_a_line = FEWEST_ON_A_LINE_AT_TWO if k == 2 else FEWEST_ON_A_LINE
    if n <= k + 1 or (d == 1 and n < fewest_on_a_line):
        return 0
    return n - math.ceil(n / k)
