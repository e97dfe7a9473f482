"""One run of k-means, from labels to a local optimum: a screen in low precision finds the points that may move.

Hartigan's method moves a point whenever that lowers the cost and updates the means at once. Lloyd's moves it to the
nearest mean and updates them after the sweep.
"""

from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.kernels.blocks import Blocks, Centers, distances, place, present, rank, tag_for
from kcsearch.kernels.clusters import Clusters, choose, fetch, move
from kcsearch.kernels.jit import index, step
from kcsearch.kernels.simd import (
    LANES,
    bits,
    count_bits,
    full,
    keep_loops_rolled,
    load,
    load_quad,
    lowest_bit,
    recast,
    smaller,
    store,
    where,
)

MOST_SWEEPS = 100_000  # ends a cycle that rounding causes all the same
BORDER_FROM = 192  # with fewer points, a sweep over all of them costs less than collecting the border
BORDER_WIDTH = 5  # points to try for each that the last pass moved


class Screen(NamedTuple):
    points: Blocks
    centers: Centers
    weights: Floats  # (blocks, 16), 0 past the last point
    weighted: bool
    factors: Floats  # (k, 2): what a unit weight's squared distance costs on joining, and on leaving (negative)
    squares: Floats  # (8, k + 3, 16): the last blocks' squared distances to the centres; in row k, what may gain
    slack: Floats  # (blocks + 3, 16): what each point lacks to move
    border: np.ndarray  # (n,)


@step
def _show(clusters: Clusters, screen: Screen, c: int) -> None:
    """Shows the screen a cluster's present mean."""
    keep_loops_rolled()
    mass = clusters.mass[c]
    place(screen.points, screen.centers, c, clusters.sums, c, 1 / mass)
    screen.factors[c, 0] = mass / (mass + 1) if clusters.hartigan else 1
    screen.factors[c, 1] = -mass / max(mass - 1, 0.5) if clusters.hartigan else -1


@step
def _look(clusters: Clusters, screen: Screen, block: int, tag: int, relative: float, absolute: float) -> int:
    """Finds a block's second clusters. Returns the bits of the points that gain there, or may within the margin."""
    k = len(clusters.mass)
    label = load(clusters.labels, block)
    squares = screen.squares[block & 7]
    distances(screen.points, block, screen.centers, k, squares)
    other = full(label, -1)
    own = full(label, 0)
    if screen.weighted:
        for c in range(k):
            mass = full(squares, clusters.mass[c])
            mine = label == c
            factor = mass / (where(mine, clusters.mass[c] * -1.000001, mass) + load(screen.weights, block))
            square = load(squares, c) + where(mine, absolute, full(mass, 0))  # a heavy point's factor magnifies errors
            other, own = rank(other, own, square * factor, c, tag)
    else:
        for c in range(k):
            factor = where(label == c, screen.factors[c, 1], full(squares, screen.factors[c, 0]))
            other, own = rank(other, own, load(squares, c) * factor, c, tag)
    limit = recast(own) * (-1 - relative) + absolute
    store(clusters.seconds, block, smaller(other & tag, k - 1))  # a cluster, whatever rounding did to the prices
    store(screen.slack, block, recast(other) + recast(own))
    store(squares, k, limit)
    return bits(recast(other) < limit)


@step
def _sweep(clusters: Clusters, screen: Screen, relative: float, absolute: float) -> int:
    """Offers each point its best other cluster, and returns how many moved.

    The screen runs one group of 64 points ahead of the moves, so that neither waits for the other. A coarse screen's
    margin of error is allowed for only until a move shows that this sweep is not the last.
    """
    n = len(clusters.X)
    k = len(clusters.mass)
    hartigan = clusters.hartigan
    tag = tag_for(len(clusters.mass))
    for q in range(0 if hartigan else clusters.sums.size >> 2):
        store(clusters.seen_sums, q, load_quad(clusters.sums, q))
    for c in range(k):
        clusters.seen_mass[c] = clusters.mass[c]
    moves = 0
    found = 0
    crowded = True
    for group in range((n + 127) >> 6):
        for c in range(k if crowded else 0):
            _show(clusters, screen, c)
        suspects = found
        found = 0
        wary = not (moves and len(screen.points.coarse))
        for block in range(4 * group, min(4 * group + 4, len(screen.weights))):
            found |= _look(clusters, screen, block, tag, relative * wary, absolute * wary) << (block & 3) * LANES
        found = ahead = found & present(n - 64 * group)
        while ahead and clusters.X.size > 100_000:
            fetch(clusters, 64 * group + lowest_bit(ahead))
            ahead &= ahead - 1
        crowded = hartigan and 2 * count_bits(suspects) > k
        while suspects:
            i = 64 * (group - 1) + lowest_bit(suspects)
            suspects = suspects & suspects - 1
            if not moves:
                choose(clusters, i, screen.squares[i >> 4 & 7], screen.squares[i >> 4 & 7, k, i & 15])
            if move(clusters, i)[0]:
                moves += 1
                if hartigan and not crowded:
                    _show(clusters, screen, index(clusters.labels[i]))
                    _show(clusters, screen, index(clusters.seconds[i]))
    return moves


@step
def _collect(n: int, screen: Screen, limit: float) -> int:
    """Lists the points whose slack is below the limit, and returns how many."""
    count = 0
    for first in range(0, n, 64):
        close = 0
        for block in range(4):
            close |= bits(load(screen.slack, (first >> 4) + block) < limit) << block * LANES
        close &= present(n - first)
        while close:
            screen.border[count] = first + lowest_bit(close)
            count = count + 1
            close &= close - 1
    return count


@step
def _settle(clusters: Clusters, screen: Screen, moves: int, budget: int, width: float) -> float:
    """Spends `budget` tries on the points near a border, each between its two best clusters.

    A clock stands for how far the borders may have moved. A point is tried when the clock has used up its slack, and
    the clock's pace keeps the tries in step with the moves. `width` is the slack that one more point lies within;
    this returns a better guess of it.
    """
    keep_loops_rolled()
    n = len(clusters.X)
    zoom = screen.points.zoom
    unit = zoom * zoom / 2 if len(screen.points.coarse) else 1.0
    fewest = max(n >> 5, 16)  # as many tries cost about what a collection does
    now = 0.0
    pace = width * max(moves * BORDER_WIDTH, fewest)
    quiet = 0
    while budget > 0 and quiet < 2:
        count = _collect(n, screen, now + pace)
        moves = 0
        width = width if now else min(pace / (count + 1), 4 * width)
        now += pace
        for turn in range(count):
            fetch(clusters, index(screen.border[min(turn + 8, count - 1)]))
            i = index(screen.border[turn])
            moved, gap = move(clusters, i)
            screen.slack[i >> 4, i & 15] = now + gap * unit
            moves = moves + moved
        budget = budget - count - fewest
        quiet = 0 if moves else quiet + 1
        pace *= min(max(max(moves * BORDER_WIDTH, fewest) / (count + 1), 0.5), 2.0)
    return width


@step
def descend(clusters: Clusters, screen: Screen, spread: float) -> bool:
    """Sweeps until no point moves; True if any did. `spread` is about the screen's mean distance to a centre."""
    keep_loops_rolled()
    n, d = clusters.X.shape
    k = len(clusters.mass)
    # Rounding a point and a centre changes a coarse distance s by up to √(2sd) + d/2 + 2, and √(2sd) ≤ εs + d/2ε.
    error = np.sqrt(d / 2 / spread) if len(screen.points.coarse) else 0.0
    relative = 3 * error + (k + 8) * 2.0**-20
    absolute = 4 * (error * spread + d) if error else 1e-37
    budget = n * (k + 2) * (d + 12) // (32 * (d + 24))  # tries of single points for the price of a sweep
    width = spread / np.sqrt(d) / n / 2
    for sweep in range(MOST_SWEEPS):
        moves = _sweep(clusters, screen, relative, absolute)
        if not moves:
            return sweep > 0
        if clusters.hartigan and n >= BORDER_FROM and moves * BORDER_WIDTH < min(budget, n):
            width = _settle(clusters, screen, moves, budget, width)
    return True
