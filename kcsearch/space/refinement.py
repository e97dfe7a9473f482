"""One attempt in floats: from a layout and a transform to a candidate."""

from dataclasses import replace

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.space import families
from kcsearch.space.fitting import fit, pick_rival
from kcsearch.space.layout import Ask, Candidate, Effort, Goal, Layout
from kcsearch.space.pinned import release
from kcsearch.space.placement import is_transform
from kcsearch.space.planting import plant
from kcsearch.space.rivals import assess, optima
from kcsearch.space.starts import lifted
from kcsearch.space.steering import moved_range
from kcsearch.space.transforms import Motion
from kcsearch.space.traps import harden

MOST_HARDENED = 12  # sites; every move of a trap costs hundreds of restarts


def refine(
    layout: Layout,
    k: int,
    transform: families.AnyTransform,
    goal: Goal,
    ask: Ask,
    rng: np.random.Generator,
    effort: Effort,
) -> Candidate | None:
    """Make a layout into a candidate.

    Parameters
    ----------
    layout
        If it has a rival, its sites move on both sides, from `layout.after` if that is given. Otherwise they stay.
    k
        The number of clusters.
    transform
        A name such as "fold+free", or a user's object.
    goal
        The aim, the bounds and the extra dimensions.
    ask, rng
        The source of every choice.
    effort
        Counts the work.

    Returns
    -------
    Candidate or None
        None if the layout leads nowhere. A candidate need not be a violation, nor meet the bounds.
    """
    maps = families.maps(transform)
    is_planted = layout.labels is not None and layout.rival is not None
    if goal.aim == "hardness" and len(layout.points) <= MOST_HARDENED:
        layout = Layout(harden(layout.points, layout.weights, k, rng, effort), layout.weights)
    elif is_planted and goal.aim != "hardness" and layout.weights.sum() > k + 1:  # k + 1 points cannot violate
        planted = plant(layout, goal, effort)
        if planted is None or not maps:
            return planted
        return _transform(
            planted.before, planted.weights, planted.labels, planted.rival, transform, goal, ask, rng, effort
        )
    elif is_planted:
        layout = replace(layout, labels=None)

    weights = layout.weights
    before = np.pad(layout.points.astype(float), ((0, 0), (0, goal.extra_dimensions)))
    partitions = optima(before, weights, k, effort)[1]
    labels = partitions[0] if layout.labels is None else layout.labels
    least_moved, _ = moved_range(goal, int(weights.sum()))
    rival = pick_rival(before, weights, labels, partitions[1:], least_moved, ask, rng)
    return _transform(before, weights, labels, rival, transform, goal, ask, rng, effort)


def _transform(
    before: Floats,
    weights: Labels,
    labels: Labels,
    rival: Labels,
    transform: families.AnyTransform,
    goal: Goal,
    ask: Ask,
    rng: np.random.Generator,
    effort: Effort,
) -> Candidate | None:
    """The best that the transform can do for a rival, with `before` as it is."""
    # Free movement starts from closing arms: from the identity it would find only the nearest tie.
    maps = families.maps(transform) or families.maps("rotate")
    if isinstance(maps[0], Motion):
        after = np.array(maps[0].move(before.copy(), labels.copy(), ask, rng), float)
        effort.work += 200
        if after.shape != before.shape:
            raise ValueError(f"move() must return the shape that it is given, {before.shape}, not {after.shape}")
        return assess(before, after, weights, labels, effort) if is_transform(before, after, labels) else None
    after, rival = fit(before, weights, labels, rival, maps, rng, effort)
    if families.ends_free(transform):
        start = lifted(before, after, weights, labels)
        released = release(before, start, weights, labels, rival, goal.least("spacing"), effort)
        after = after if released is None else released
    return assess(before, after, weights, labels, effort)
