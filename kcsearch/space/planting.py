"""The free transform of a planted layout: every site moves by itself, on both sides.

It goes in stages, each of which starts where the last one ended:

1. Maximize the margin, which gives the sites their shape. Most starts that fail do so here, and cheaply.
2. If the points are to be spread out, move the heaps apart as if they were balls, and then dissolve them into points.
3. Keep a safe margin, and raise γ and the spacing together until they reach their bounds.
4. Keep the bounds, and maximize the aim.
"""

from dataclasses import replace
from math import inf, log, sqrt

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.limits import FLOAT32_EXACT
from kcsearch.space.cuts import STEPS, solve
from kcsearch.space.geometries import grid_spacing
from kcsearch.space.layout import Candidate, Effort, Goal, Layout
from kcsearch.space.optimizer.problem import BASE, BEFORE, GAMMA, GAMMA_SCALE, MARGIN, SLOPE, SPACING
from kcsearch.space.optimizer.rounds import Optimizer
from kcsearch.space.placement import enforce
from kcsearch.space.rivals import assess
from kcsearch.space.snapping import snap
from kcsearch.space.starts import both_sides, dissolved, with_clusters_split
from kcsearch.space.steering import moved_range, reweigh

# Penalties, round by round.
SHAPING = (3, 10, 40)  # low enough for a random start to find its shape
HOLDING = (100, 300)  # high enough for a shape to survive new constraints
TRADING = (1000, 1000, 3000)  # the margin must not give way to another aim, or the sites fall into a tie
TRAVELLING = (10, 30, 100, 300, 1000)  # the same, where the sites have far to go
PARTING = (100, 300, 1000)  # for heaps that move apart; a stiffer start leaves them jammed
FINISHING = (3000, 10_000)
FINISHING_SPREAD = (10_000, 30_000, 100_000)  # an error is then measured against the distance of neighbours
SHARPENING = ((5e-3, 1e4), (1e-3, 1e5), (2e-4, 1e6), (5e-5, 1e7))  # margins and their penalties

HOPELESS = 2e-3  # the identity on a tie has margin 0 and attracts every start that fails
THINNEST = 1e-6  # a warm start is followed down to this margin
SAFE_MARGIN = 2e-3  # what is left of the margin when something else is the aim
BLUNT_MARGIN = 0.02  # when γ is sought, the margin starts here
FIRST_T = 0.15  # where γ or the spacing starts to rise, in its unit
OVERRUN = 1.1  # t rises this far past the bounds, since it falls back as the penalty grows

FIRST_HEAP_T = 0.02  # where the spacing of heaps starts to rise; their sites may coincide
PITCH = 0.8  # of the lattices, in neighbour distances; a cube is wider than the ball for which there is room
HEAP_MARGIN = 0.3  # the share of their margin that heaps keep as they move apart; dissolving them takes the rest
MOST_PARTINGS = 8  # runs in which heaps move apart. They end sooner, at either of the next two factors
AMPLE_ROOM = 1.3  # times the spacing that is wanted
LEAST_GAIN = 1.03  # times the spacing of the run before
FEWEST_TO_FLOW = 50  # points, from which heaps are divided in two steps
SMALL_HEAPS = 3  # times √n: how many the first of those makes

# Bounds are passed by these factors, so that they survive the penalties and snapping.
GAMMA_SPARE = 1.003
SPACING_SPARE = 1.015
SPACING_SPARE_POINTS = 200  # with more, neighbours are nearer and the spare grows, as the root of their number
STRENGTH_SPARE = 1.03

MOST_DISSOLVED = 16_000_000  # n²·(d + 2): 2,000 points in the plane, which take seconds


def plant(layout: Layout, goal: Goal, effort: Effort) -> Candidate | None:
    """Move the sites of a layout until its `labels` are the optimum before and its `rival` beats them after.

    Parameters
    ----------
    layout
        With `labels` and `rival`. With `after` too, refinement continues from there and keeps the shape.
    goal
        The aim, the bounds and the extra dimensions.
    effort
        Counts the work.

    Returns
    -------
    Candidate or None
        None if this start leads to no violation. A candidate may fall short of the bounds. Its weights may differ
        from the layout's, and if it is spread out they are all 1.
    """
    weighed = reweigh(layout, goal)
    if weighed is None:
        return None
    is_warm = layout.after is not None
    if _seeks_gamma(goal) and not is_warm:
        weighed = with_clusters_split(weighed)
    m, d = weighed.points.shape
    n = int(weighed.weights.sum())
    spacing = max(layout.spacing, goal.least("spacing"))
    is_spread = spacing > 0 or goal.aim == "spacing"
    if is_spread and n * n * (d + goal.extra_dimensions + 2) > MOST_DISSOLVED:
        return _plant_on_grid(weighed, spacing or grid_spacing(n, d), goal, effort)

    optimizer = _optimizer(weighed, goal, is_spread, effort)
    if is_spread and is_warm and m > n / 2:
        # These points are spread out already, and the first stage would draw them into heaps.
        optimizer.t = 2 * BLUNT_MARGIN
    elif not solve(optimizer, HOLDING if is_warm else SHAPING, goal, THINNEST if is_warm else HOPELESS):
        return None
    elif optimizer.t < goal.least("strength") or _moves_too_few(weighed, goal):
        return _finish(optimizer, FINISHING)  # no later stage would mend this miss
    bounds = _bounds(goal, optimizer.t, spacing, n)
    if is_spread and m < n:
        optimizer = _dissolve(optimizer, d, spacing, goal)
    if not _pursue(optimizer, bounds, d, goal):
        return None
    if optimizer.levels[GAMMA, SLOPE] and not goal.least("strength"):
        return _sharpen(optimizer, goal)
    return _finish(optimizer, FINISHING_SPREAD if is_spread else FINISHING)


def _seeks_gamma(goal: Goal) -> bool:
    return goal.aim == "separation" or goal.least("gamma") > 1


def _moves_too_few(layout: Layout, goal: Goal) -> bool:
    least, _ = moved_range(goal, int(layout.weights.sum()))
    return least > 0 and layout.planned() < least


def _bounds(goal: Goal, margin: float, spacing: float, n: int) -> Floats:
    """The least of each level, for sites whose margin is now at its highest. 0 stands for no bound."""
    kept = min(BLUNT_MARGIN if _seeks_gamma(goal) else SAFE_MARGIN, margin / 2, goal.most("strength") / 2)
    bounds = np.zeros(3)
    bounds[MARGIN] = max(kept, STRENGTH_SPARE * goal.least("strength"))
    if goal.least("gamma") > 1:
        bounds[GAMMA] = GAMMA_SCALE * log(GAMMA_SPARE * goal.least("gamma"))
    bounds[SPACING] = spacing * SPACING_SPARE ** max(1, sqrt(n / SPACING_SPARE_POINTS))
    return bounds


def _plant_on_grid(layout: Layout, spacing: float, goal: Goal, effort: Effort) -> Candidate | None:
    """Spread out too many points to move one by one: the heaps stay lattices, on as coarse a grid as they survive."""
    others = tuple(bound for bound in goal.bounds if bound.name != "spacing")
    aim = "strength" if goal.aim == "spacing" else goal.aim
    heaps = plant(replace(layout, spacing=0.0), Goal(aim, others, goal.extra_dimensions), effort)
    if heaps is None:
        return None
    cells = 1 / spacing
    while cells < FLOAT32_EXACT:
        effort.work += 2 * heaps.weights.sum()
        snapped = snap(heaps.before, heaps.after, heaps.weights, heaps.labels, int(cells))
        if snapped is not None:
            before, after, labels = snapped
            points = assess(before.astype(float), after.astype(float), np.ones(len(labels), np.int64), labels, effort)
            if points.margin > 0:
                return points
        cells *= 2
    return heaps


def _optimizer(layout: Layout, goal: Goal, is_spread: bool, effort: Effort) -> Optimizer:
    """The optimizer of a planted layout, set to maximize the margin."""
    assert layout.labels is not None and layout.rival is not None
    before, after = both_sides(layout, goal.extra_dimensions)
    optimizer = Optimizer(before, after, layout.weights, layout.labels, layout.rival, effort, all_landmarks=is_spread)
    optimizer.forbid(BEFORE, optimizer.rival[None])
    if goal.aim == "strength" or goal.least("strength"):
        optimizer.full_move = 0
    effort.work += 100
    return optimizer


def _dissolve(heaps: Optimizer, d: int, spacing: float, goal: Goal) -> Optimizer:
    """An optimizer of single points, which start as lattices about the heaps.

    Many points would take too many steps to flow into place, each of which costs n². So they first flow as small heaps.
    """
    wanted = inf if goal.aim == "spacing" else spacing
    margin = HEAP_MARGIN * heaps.t
    room = _move_apart(heaps, d, margin, 0.0, wanted, goal)
    if heaps.n >= FEWEST_TO_FLOW:
        parts = np.ceil(heaps.weights * SMALL_HEAPS / sqrt(heaps.n)).astype(np.int64)
        heaps = _divided(heaps, d, parts, room, goal)
        room = _move_apart(heaps, d, HEAP_MARGIN * margin, room, wanted, goal)
    return _divided(heaps, d, heaps.weights, room, goal)


def _move_apart(heaps: Optimizer, d: int, margin: float, room: float, wanted: float, goal: Goal) -> float:
    """Part the heaps as if they were balls, while they keep a margin.

    `room` is the spacing that their points could have now. Returns what it has become, up to the `wanted` one.
    """
    unit = grid_spacing(heaps.n, d)
    heaps.levels[MARGIN] = max(margin, goal.least("strength")), 0
    heaps.levels[SPACING] = 0, unit
    heaps.t = max(room / unit, FIRST_HEAP_T)
    previous = 0.0
    for _ in range(MOST_PARTINGS):
        solve(heaps, PARTING, goal)
        room = max(heaps.t, FIRST_HEAP_T) * unit
        if room > AMPLE_ROOM * wanted or room < LEAST_GAIN * previous:
            break
        previous = room
    return min(room, wanted)


def _divided(heaps: Optimizer, d: int, parts: Labels, spacing: float, goal: Goal) -> Optimizer:
    """An optimizer in which each heap is a lattice of so many equal parts, with room for points at this spacing."""
    site = np.repeat(np.arange(len(parts)), parts)
    rank = np.arange(len(site)) - site.searchsorted(site)
    weights = (heaps.weights[site] + rank) // parts[site]
    diameter = np.ptp(heaps.before, axis=0).max()
    pitches = PITCH * spacing * diameter * (heaps.weights / parts) ** (1 / d)
    before, after = dissolved(heaps.before, heaps.after, parts, d, pitches)
    layout = Layout(before[:, :d], weights, heaps.labels[site], heaps.rival[site], after)
    divided = _optimizer(layout, goal, True, heaps.effort)
    divided.forbid(BEFORE, heaps.forbidden(BEFORE)[:, site])
    return divided


def _pursue(optimizer: Optimizer, bounds: Floats, d: int, goal: Goal) -> bool:
    """Reach the `bounds` on the three levels, or come as near as possible, and then maximize the aim."""
    aim = {"separation": GAMMA, "spacing": SPACING}.get(goal.aim, MARGIN)
    units = np.ones(3)  # of the levels, so that t stays below about 1, which suits the penalties
    units[SPACING] = grid_spacing(optimizer.n, d)
    rising = [level for level in (GAMMA, SPACING) if level != aim and bounds[level]]
    optimizer.most_drop = goal.most("strength") / STRENGTH_SPARE
    optimizer.most_gamma = max(goal.most("gamma") / GAMMA_SPARE, 1.0)
    has_ceiling = min(optimizer.most_drop, optimizer.most_gamma) < inf
    if not rising and aim == MARGIN and not has_ceiling:
        return True
    optimizer.levels[:] = 0
    optimizer.levels[MARGIN, BASE] = bounds[MARGIN]
    if rising:
        arrival = max(bounds[rising] / units[rising])
        optimizer.levels[rising, SLOPE] = bounds[rising] / arrival
        optimizer.t = min(arrival / 2, FIRST_T)
        if not solve(optimizer, _trading(optimizer), goal, hopeless=0, enough=OVERRUN * arrival):
            return False
        if optimizer.t < arrival:
            return True
        optimizer.levels[rising, BASE] = bounds[rising]
        optimizer.levels[rising, SLOPE] = 0
    optimizer.levels[aim] = 0, units[aim]
    optimizer.t = bounds[MARGIN] if aim == MARGIN else FIRST_T
    return solve(optimizer, _trading(optimizer), goal, hopeless=0)


def _trading(optimizer: Optimizer) -> tuple[float, ...]:
    """The penalties for the present levels. From three clusters on γ has no bound, and the sites have far to go."""
    goes_far = optimizer.k > 2 and optimizer.levels[GAMMA, SLOPE] and not optimizer.levels[SPACING].any()
    return TRAVELLING if goes_far else TRADING


def _sharpen(optimizer: Optimizer, goal: Goal) -> Candidate | None:
    """Give up nearly all of the margin for γ, step by step, and return the last candidate that kept some.

    γ gains about the root of what the margin loses. So the thinner the margin, the higher the penalty that holds it.
    """
    best = _finish(optimizer, FINISHING)
    for margin, penalty in SHARPENING:
        optimizer.levels[MARGIN, BASE] = min(optimizer.margin, margin)
        solve(optimizer, (penalty, penalty, penalty), goal)
        candidate = _finish(optimizer, (penalty,))
        if candidate is None or candidate.margin < optimizer.margin / 4:
            break
        best = candidate
    return best


def _finish(optimizer: Optimizer, penalties: tuple[float, ...]) -> Candidate | None:
    """The candidate that the optimizer's sites make, once the constraints on pairs hold."""
    if not np.isfinite(optimizer.run(penalties, STEPS)):
        return None
    before = optimizer.before
    after = enforce(before, optimizer.after, optimizer.labels)
    optimizer.effort.work += 100
    if after is None:
        return None
    return assess(before, after, optimizer.weights, optimizer.labels, optimizer.effort, optimizer.rival)
