"""The free transform of given points: `before` is pinned, and every site moves by itself after."""

from kcsearch.arrays import Floats, Labels
from kcsearch.space.layout import Effort
from kcsearch.space.optimizer.problem import BASE, SPACING
from kcsearch.space.optimizer.rounds import Optimizer
from kcsearch.space.placement import enforce
from kcsearch.space.rivals import best_rival
from kcsearch.space.steering import spacing_of

SPACING_SPARE = 1.05  # a bound is passed by this factor, so that it survives the penalties
STEPS = 80  # in a round
# Penalties, before and after the rival is chosen again.
ROUGH = (3, 10)
FINE = (10, 30, 100, 300, 1000, 3000)


def release(
    before: Floats, after: Floats, weights: Labels, labels: Labels, rival: Labels, spacing: float, effort: Effort
) -> Floats | None:
    """Improve a Γ-transform point by point, in favour of `rival` or of a better one that turns up.

    Parameters
    ----------
    before, after : ndarray of shape (m, d)
    weights, labels, rival : ndarray of shape (m,)
    spacing
        The least spacing after, or that of the points before if it is less.
    effort
        Counts the work.

    Returns
    -------
    ndarray of shape (m, d), or None
        The new sites after, or None if they cannot be made a Γ-transform.
    """
    optimizer = Optimizer(before, after, weights, labels, rival, effort, pinned=True)
    if spacing > 0:
        optimizer.levels[SPACING, BASE] = min(SPACING_SPARE * spacing, spacing_of(before, weights))
    optimizer.run(ROUGH, STEPS)
    ratio, better = best_rival(optimizer.after, weights, labels, effort)
    if ratio < 1:
        optimizer.rival = better
    optimizer.run(FINE, STEPS)
    return enforce(before, optimizer.after, labels)
