"""A quick test in floats of many small pairs at once, so that only the promising ones get a proof.

A cost is linear in the squared distances. So each partition is a row of coefficients, one for each pair of points, and
one matrix product compares all the candidates on all the partitions that are known to matter.
"""

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.kernels.kmeans import local_optima
from kcsearch.partitions import canonical
from kcsearch.shrinking.shrinker import Shrinker, has_twins
from kcsearch.space.rivals import move_costs

CLEAR_OF_A_TIE = 1e-9  # of Γ's cost: far above the rounding of a sum of squared distances
RESTARTS = 32
SHAKE = 1e-5  # of the points' spread: without it, local optima that tie would count as one

# What a pair of integer points pays for each way in which it misses a violation. These were found by trial.
LEAST_LEAD = 0.002  # of an optimum over a rival; each unit short of this pays 1
WRONG_WAY_PRICE = 0.2  # for each unit by which a squared distance moves the wrong way
TWIN_PRICE = 3  # for two points that coincide


def rivals(X: Floats, labels: Labels, weights: Labels, random: np.random.Generator) -> Labels:
    """(r, n): partitions other than `labels` that may be cheaper: the local optima, and each point's best move."""
    k = int(labels.max()) + 1
    X = X + random.normal(size=X.shape) * X.std() * SHAKE
    found = []
    for init in ("k-means++", "random"):
        _, partitions = local_optima(X, k, RESTARTS, int(random.integers(2**31)), init=init, weights=weights)
        found += list(partitions)
    best_moves = move_costs(X, weights, labels).argmin(axis=1)
    found += list(np.where(np.eye(len(X), dtype=bool), best_moves, labels))
    distinct = {tuple(canonical(rival)) for rival in found} - {tuple(canonical(labels))}
    return np.array(sorted(rival for rival in distinct if max(rival) == k - 1), dtype=int).reshape(-1, len(X))


class Sieve:
    """Passes the pairs that may have the verdict of the shrinker's best case, and may meet its bounds.

    Parameters
    ----------
    shrinker
        Its best case gives the two optima that a candidate must keep.
    sides
        That case in floats, of shape (2, n, d).
    """

    def __init__(self, shrinker: Shrinker, sides: Floats) -> None:
        self._shrinker = shrinker
        self._case = case = shrinker.best
        self._i, self._j = np.triu_indices(case.n, 1)
        self._may_repeat = has_twins(case.before, case.after)
        self._is_transform = case.verdict in ("violation", "consistent")
        self._own = self._coefficients(case.labels_before)
        self._winner = self._coefficients(case.labels_after)
        self._rivals = np.zeros((0, len(self._own)))  # which must lose to Γ
        self._spoilers = np.zeros((0, len(self._own)))  # which would break a bound if they won after
        self.learn(sides)

    def learn(self, sides: Floats) -> None:
        """Add the rivals of a pair (2, n, d), such as one that passed and then failed its proof."""
        case = self._case
        if not (self._is_transform and 1 < case.k < case.n):
            return
        ones = np.ones(case.n, int)
        for X in sides:
            found = rivals(X, case.labels_before, ones, self._shrinker.random)
            coefficients = self._coefficients(found)
            spoils = [not self._shrinker.allows(case.labels_before, rival, ones) for rival in found]
            self._rivals = np.unique(np.vstack([self._rivals, coefficients]), axis=0)
            self._spoilers = np.unique(np.vstack([self._spoilers, coefficients[np.array(spoils, bool)]]), axis=0)

    def passing(self, pairs: Floats) -> Floats:
        """Those of the pairs (m, 2, n, d) that pass."""
        squares = self._squares(pairs)
        passes = (squares > 0).all(axis=(1, 2)) | self._may_repeat
        if self._is_transform:
            growth = squares[:, 1] - squares[:, 0]
            passes &= (np.where(self._own > 0, growth, -growth) <= 0).all(axis=1)
        pairs = pairs[passes]
        squares = squares[passes]

        passes = self._wins(squares[:, 0], self._own, self._rivals)
        if self._case.verdict == "violation":
            passes &= self._wins(squares[:, 1], self._winner, np.vstack([self._own, self._spoilers]))
        else:
            passes &= self._wins(squares[:, 1], self._own, self._rivals)
        pairs = pairs[passes]
        squares = squares[passes]

        for bound in self._shrinker.bounds:
            values = self._estimates(bound.name, squares)
            if values is not None:
                passes = np.array([not bound.shortfall(value) for value in values], bool)
                pairs = pairs[passes]
                squares = squares[passes]
        return pairs

    def misses(self, pairs: Floats) -> Floats:
        """How far each of the integer pairs (m, 2, n, d) is from a violation with the two optima; 0 if it seems one."""
        before, after = self._squares(pairs).swapaxes(0, 1)
        wrong_way = np.where(self._own > 0, after - before, before - after)
        total = WRONG_WAY_PRICE * np.maximum(wrong_way, 0).sum(axis=1)
        if not self._may_repeat:
            total += TWIN_PRICE * ((before == 0) | (after == 0)).sum(axis=1)
        leads_before = before @ (self._rivals - self._own).T
        leads_after = after @ (np.vstack([self._own, self._spoilers]) - self._winner).T
        return total + np.maximum(LEAST_LEAD - np.hstack([leads_before, leads_after]), 0).sum(axis=1)

    def _squares(self, pairs: Floats) -> Floats:
        """(m, 2, n, d) -> (m, 2, pairs): the squared distances."""
        differences = pairs[:, :, self._i] - pairs[:, :, self._j]
        return np.einsum("...d,...d->...", differences, differences)

    def _coefficients(self, labels: Labels) -> Floats:
        """(..., n) -> (..., pairs): one over the size of the cluster, for the pairs that share one."""
        sizes = (labels[..., None] == labels[..., None, :]).sum(axis=-1)
        return (labels[..., self._i] == labels[..., self._j]) / sizes[..., self._i]

    def _wins(self, squares: Floats, winner: Floats, losers: Floats) -> np.typing.NDArray[np.bool]:
        clear = CLEAR_OF_A_TIE * (squares @ self._own)
        return (squares @ (losers - winner).T).min(axis=1, initial=np.inf) > clear

    @np.errstate(divide="ignore", invalid="ignore")
    def _estimates(self, name: str, squares: Floats) -> Floats | None:
        """A measure of each pair, unless the two optima already fix it."""
        if name == "spacing":
            return np.sqrt(squares.min(axis=2) / squares.max(axis=2)).min(axis=1)
        if name == "strength" and self._case.verdict == "violation":
            own = squares @ self._own
            lead = (squares[:, 0] @ self._rivals.T).min(axis=1, initial=np.inf) / own[:, 0] - 1
            return np.minimum(lead, 1 - squares[:, 1] @ self._winner / own[:, 1])
        if name == "gamma":
            is_member = self._case.labels_before[:, None] == np.arange(self._case.k)
            distances = np.zeros((len(squares), self._case.n, self._case.n))
            distances[:, self._i, self._j] = distances[:, self._j, self._i] = np.sqrt(squares[:, 0])
            to_clusters = distances @ (is_member / is_member.sum(axis=0))
            to_others = np.where(is_member, np.inf, to_clusters).min(axis=2)
            return (to_others / to_clusters[:, is_member]).min(axis=1)
        return None
