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


@step
def _add_squares(out: Floats, count: int, values: Floats, value: float, sign: float) -> None:
    for j in range(count):
        out[j] += sign * (values[j] - value) * (values[j] - value)


@fast
def push(
    before: Floats, after: Floats, labels: Labels, order: Labels, directions: Floats, slack: float, pull: bool
) -> None:
    """Slides each cluster along its direction, just until it is `slack` farther than before from all earlier ones.

    With `pull` it comes in from afar, as near as it can, even if that is back from where it was.
    """
    m, d = before.shape
    # The placed sites by axis: before, after, how far along the direction, and a row for the room that each leaves.
    placed, count = np.zeros((2 * d + 2, m)), 0
    ahead, room = placed[2 * d], placed[2 * d + 1]
    for c in order:
        for j in range(count):
            ahead[j] = 0.0
            for a in range(d):
                ahead[j] += placed[d + a, j] * directions[c, a]
        shift, again = -np.inf if pull else 0.0, True
        while again:
            again = False
            for i in range(m if count else 0):
                if labels[i] != c:
                    continue
                own, blocked = 0.0, False
                for j in range(count):
                    room[j] = 0.0
                for a in range(d):
                    own += after[i, a] * directions[c, a]
                    _add_squares(room, count, placed[a], before[i, a], 1.0)
                for j in range(count):
                    apart, along = np.sqrt(room[j]) + slack, own - ahead[j]
                    room[j] = apart * apart + along * along
                for a in range(d):
                    _add_squares(room, count, placed[d + a], after[i, a], -1.0)
                # A pair is too near for shifts within √room of ahead − own.
                for j in range(count):
                    past = shift + own - ahead[j]
                    blocked |= (room[j] > past * past) | (pull & (past < 0) & (room[j] > 0))
                for j in range(count if blocked else 0):
                    reach = np.sqrt(room[j]) if room[j] > 0 else -np.inf
                    near, far = ahead[j] - own - reach, ahead[j] - own + reach
                    if shift < far and (pull or shift > near):
                        shift, again = far, not pull
        for i in range(m):
            if labels[i] == c:
                for a in range(d):
                    after[i, a] += shift * directions[c, a] if shift > -np.inf else 0.0
                    placed[a, count], placed[d + a, count] = before[i, a], after[i, a]
                count += 1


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
