"""One trial in floats: from a geometry's layouts and a transform to the best candidate within a budget of work."""

from collections.abc import Callable

import numpy as np

from kcsearch.space import families, free
from kcsearch.space.fitting import fit, pick_rival
from kcsearch.space.layout import Ask, Candidate, Layout, Tally
from kcsearch.space.rivals import assess, optima
from kcsearch.space.traps import harden

TRIAL_WORK = 20_000  # several times what the sampler spends on choosing a trial
MOST_HARDENED = 12  # sites; every move of a trap costs hundreds of restarts
DRAWS = 3
AIMS = {"moved": "moved", "gamma": "separation", "gap": "separation"}


def refine(
    sample: Callable[[], Layout],
    k: int,
    transform: str,
    objective: str,
    score: Callable[[Candidate], float],
    ask: Ask,
    rng: np.random.Generator,
    tally: Tally,
) -> tuple[float, Candidate] | None:
    """The best score and its candidate, from as many layouts as the budget allows."""
    found = []
    while tally.work < TRIAL_WORK:
        tally.work += 500
        layout = sample()
        if objective == "moved" and layout.rival is not None:  # drawing a plant costs far less than refining it
            layout = max([layout, *(sample() for _ in range(DRAWS - 1))], key=Layout.planned)
            tally.work += 500 * DRAWS
        if candidate := _attempt(layout, k, transform, objective, ask, rng, tally):
            found.append((float(score(candidate)), candidate))
    return max(found, key=lambda entry: entry[0], default=None)


def _attempt(
    layout: Layout, k: int, transform: str, objective: str, ask: Ask, rng: np.random.Generator, tally: Tally
) -> Candidate | None:
    before, weights, maps = layout.points, layout.weights, families.maps(transform)
    if objective == "hardness":
        before = harden(before, weights, k, rng, tally) if len(before) <= MOST_HARDENED else before
    elif layout.labels is not None and layout.rival is not None and weights.sum() > k + 1:
        if (sides := free.plant(layout, AIMS.get(objective, "strength"), tally)) is None:
            return None
        if not maps:
            return assess(*sides, weights, layout.labels, tally)
        after, _ = fit(sides[0], weights, layout.labels, layout.rival, maps, rng, tally)
        return assess(sides[0], after, weights, layout.labels, tally)
    partitions = optima(before, weights, k, tally)[1]
    labels = partitions[0] if layout.labels is None or layout.rival is not None else layout.labels
    rival = pick_rival(before, weights, labels, partitions[1:], ask, rng)
    # Free movement starts from closing arms: from the identity it would find only the nearest tie.
    after, rival = fit(before, weights, labels, rival, maps or families.maps("rotate"), rng, tally)
    if transform.endswith(families.FREE):
        after = free.release(before, after, weights, labels, rival, tally)
    return assess(before, after, weights, labels, tally)
