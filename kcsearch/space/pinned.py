"""The free transform of given points: `before` is pinned, and every site moves by itself after."""

from kcsearch.arrays import Floats, Labels
from kcsearch.space.layout import Effort
from kcsearch.space.optimizer.rounds import Optimizer
from kcsearch.space.placement import enforce
from kcsearch.space.rivals import best_rival

STEPS = 80  # in a round
# Penalties, before and after the rival is chosen again.
ROUGH = (3, 10)
FINE = (10, 30, 100, 300, 1000, 3000)


def release(
    before: Floats, after: Floats, weights: Labels, labels: Labels, rival: Labels, effort: Effort
) -> Floats | None:
    """Improve a Γ-transform point by point, in favour of `rival` or of a better one that turns up.

    Parameters
    ----------
    before, after : ndarray of shape (m, d)
    weights, labels, rival : ndarray of shape (m,)
    effort
        Counts the work.

    Returns
    -------
    ndarray of shape (m, d), or None
        The new sites after, or None if they cannot be made a Γ-transform.
    """
    optimizer = Optimizer(before, after, weights, labels, rival, effort, pinned=True)
    optimizer.run(ROUGH, STEPS)
    ratio, better = best_rival(optimizer.after, weights, labels, effort)
    if ratio < 1:
        optimizer.rival = better
    optimizer.run(FINE, STEPS)
    return enforce(before, optimizer.after, labels)
