"""What the passes share: the best case so far, the one way to replace it, and the rivals that floats must beat."""

from collections.abc import Callable

import numpy as np

from kcsearch.arrays import Floats, Integers, Labels, count_distinct, integers
from kcsearch.case import Case
from kcsearch.kernels.kmeans import local_optima
from kcsearch.measures.statistics import measured
from kcsearch.partitions import canonical, means
from kcsearch.proof.solver.portfolio import DEFAULT_WORK
from kcsearch.proof.verdict import decide

MOST_JUDGED = 400_000  # points in all the candidates that are judged; each counts for 100 at least
MOST_UNPROVEN = 20  # candidates whose proof ran out of work, which are the slow ones
WORK = DEFAULT_WORK // 10


class Shrinker:
    def __init__(self, case: Case, keep: Callable[[Case], bool] | None) -> None:
        self.best, self.keep = case, keep
        self.random = np.random.default_rng(0)
        self._judged = self._unproven = 0

    def offer(self, before: Integers, after: Integers, hint: Labels) -> bool:
        """Take this pair if it is simpler, is proven to have the same verdict, and may be kept."""
        before, after, best = centred(integers(before)), centred(integers(after)), self.best
        # Only users' data has coincident points, and a step towards distinct ones is never undone.
        coincide = has_twins(before) or has_twins(after)
        if coincide and not (has_twins(best.before) or has_twins(best.after)):
            return False
        slow = self._unproven >= MOST_UNPROVEN and 2 * len(before) > best.n
        if complexity(before, after) >= complexity(best.before, best.after) or self._judged > MOST_JUDGED or slow:
            return False
        case = decide(before, after, best.k, work=WORK, hint=hint)
        self._judged += max(case.n, 100)
        self._unproven += case.verdict == "unproven"
        if case.verdict != best.verdict or (self.keep and not self.keep(case := measured(case))):
            return False
        self.best = case
        return True


def complexity(before: Integers, after: Integers) -> tuple[int, int, int, int]:
    """Lower is simpler."""
    sizes = abs(np.stack([before, after])).astype(object)
    return len(before), before.shape[1], sizes.max(), sizes.sum()


def centred(X: Integers) -> Integers:
    """Point sets (..., n, d), shifted so that their largest coordinates are least."""
    return X - (X.min(axis=-2, keepdims=True) + X.max(axis=-2, keepdims=True)) // 2


def has_twins(X: Integers) -> bool:
    return count_distinct(X) < len(X)


def rivals(X: Floats, labels: Labels, weights: Floats, random: np.random.Generator) -> Labels:
    """(r, n): partitions other than `labels` that may be cheaper: the local optima, and each point's best move."""
    k = int(labels.max()) + 1
    X = X + random.normal(size=X.shape) * X.std() * 1e-5  # or optima that tie would count as one
    found = [
        local_optima(X, k, 32, int(random.integers(2**31)), init=init, weights=weights)[1]
        for init in ("k-means++", "random")
    ]
    centres = means(X, labels, weights)
    distances = ((X[:, None] - centres) ** 2).sum(axis=2)
    distances[np.arange(len(X)), labels] = np.inf
    moves = np.where(np.eye(len(X), dtype=bool), distances.argmin(axis=1), labels)
    distinct = {tuple(canonical(rival)) for rival in np.vstack([*found, moves])} - {tuple(canonical(labels))}
    return np.array(sorted(rival for rival in distinct if max(rival) == k - 1))


class Pairs:
    """Costs as linear functions of the squared distances of the pairs i < j of a few weighted points."""

    def __init__(self, weights: Floats) -> None:
        self.weights = weights
        self.i, self.j = np.triu_indices(len(weights), 1)

    def differences(self, X: Floats) -> Floats:
        """(..., n, d) -> (..., pairs, d)"""
        return X[..., self.i, :] - X[..., self.j, :]

    def squares(self, X: Floats) -> Floats:
        differences = self.differences(X)
        return np.einsum("...d,...d->...", differences, differences)

    def together(self, labels: Labels) -> Labels:
        return labels[..., self.i] == labels[..., self.j]

    def coefficients(self, labels: Labels) -> Floats:
        """(..., n) -> (..., pairs)"""
        sizes = (labels[..., None] == labels[..., None, :]) @ self.weights
        return self.together(labels) * self.weights[self.i] * self.weights[self.j] / sizes[..., self.i]
