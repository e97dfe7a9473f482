"""Makes any images of the clusters into a Γ-transform: tighten each cluster, then push them apart."""

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.jit import fast, step


@step
def squared(X: Floats, i: int, j: int) -> float:
    total = 0.0
    for a in range(X.shape[1]):
        total += (X[i, a] - X[j, a]) * (X[i, a] - X[j, a])
    return total


def headings(centers: Floats) -> tuple[Labels, Floats]:
    """An order in which to place the clusters, and for each the direction away from the nearest earlier one."""
    order = np.argsort(centers[:, np.ptp(centers, axis=0).argmax()], kind="stable")
    directions = np.zeros(centers.shape)
    for place, c in enumerate(order):
        offsets = centers[c] - centers[order[:place] if place else order[1:]]
        nearest = offsets[np.linalg.norm(offsets, axis=1).argmin()]
        directions[c] = nearest / np.linalg.norm(nearest) if nearest.any() else np.eye(len(nearest))[0]
    return order, directions


@fast
def push(
    before: Floats, after: Floats, labels: Labels, order: Labels, directions: Floats, slack: float, pull: bool
) -> None:
    """Slides each cluster along its direction, just until it is `slack` farther than before from all earlier ones.

    With `pull` it comes in from afar, as near as it can, even if that is back from where it was.
    """
    m, d = before.shape
    placed, count = np.zeros(m, np.int64), 0
    for c in order:
        shift, again = -np.inf if pull else 0.0, True
        while again:
            again = False
            for i in range(m):
                for j in placed[: count if labels[i] == c else 0]:
                    along, need = 0.0, squared(before, i, j)
                    for a in range(d):
                        along += (after[i, a] - after[j, a]) * directions[c, a]
                    # The pair is too near for shifts within √room of −along.
                    room = along * along - squared(after, i, j) + ((np.sqrt(need) + slack) ** 2 if slack else need)
                    if room > 0 and shift < np.sqrt(room) - along and (pull or shift > -np.sqrt(room) - along):
                        shift, again = np.sqrt(room) - along, not pull
        for i in range(m):
            if labels[i] == c:
                placed[count], count = i, count + 1
                for a in range(d):
                    after[i, a] += shift * directions[c, a] if shift > -np.inf else 0.0


@fast
def tighten(before: Floats, after: Floats, labels: Labels, slack: float, sweeps: int) -> bool:
    """Draws pairs together until each within a cluster is `slack` nearer than before. Returns whether they all are."""
    for _ in range(sweeps):
        done = True
        for i in range(len(before)):
            for j in range(i):
                if labels[i] == labels[j]:
                    allowed, now = np.sqrt(squared(before, i, j)) - slack, np.sqrt(squared(after, i, j))
                    if now > allowed:
                        if allowed <= 0:
                            return False
                        done = False
                        # Overshooting ends the work in a few sweeps, where exact steps would only converge.
                        share = (now - max(allowed - 0.5 * (now - allowed) - slack, 0.5 * allowed)) / (2 * now)
                        for a in range(before.shape[1]):
                            move = share * (after[i, a] - after[j, a])
                            after[i, a] -= move
                            after[j, a] += move
        if done:
            return True
    return False
