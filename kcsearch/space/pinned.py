"""The free transform of given points: `before` is pinned, and every site moves by itself after."""

from kcsearch.arrays import Floats, Labels
from kcsearch.space.layout import Effort
from kcsearch.space.optimizer.rounds import Optimizer
from kcsearch.space.placement import enforce
from kcsearch.space.rivals import best_rival

STEPS = 40  # in a round. The active set goes stale as the sites move, so rounds are many and short.
ROUGH = (10, 10, 20, 40)
FINE = (40, 80, 160, 400, 1000, 3000)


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
