"""Proven upper bounds on what a violation of n points, d dimensions and k clusters can reach."""

import math


def most_moved(n: int, d: int, k: int) -> int:
    """No violation of this shape moves more points.

    The k cyclic matchings of the labels together keep each point once, so the best of them keeps at least ⌈n/k⌉.
    """
    return n - math.ceil(n / k)
