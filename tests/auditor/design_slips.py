"""Slips in two other designs: bounds with running sums, and a class that centres and works in blocks."""

from tests.auditor.slips import build

BOUNDS = """
import random

import numpy as np


def function(X, k, *, seed, init=None):
    X = np.array(X, dtype=np.float64)
    origin = X[0].copy()
    X -= origin
    best = None
    rng = random.Random(seed)
    for attempt in range(1 if init is not None else 3):
        if init is None:
            distinct = np.unique(X, axis=0)
            C = distinct[rng.sample(range(len(distinct)), k)]
        else:
            C = np.asarray(init, dtype=np.float64) - origin
        C, labels = hamerly(X, C)
        cost = float(np.sum((X - C[labels]) ** 2))
        if best is None or cost < best[2]:
            best = C, labels, cost
    return best[0] + origin, best[1], best[2]


def two_nearest(X, C):
    D = np.linalg.norm(X[:, None, :] - C[None, :, :], axis=2)
    ordered = np.sort(np.c_[D, np.full(len(X), np.inf)], axis=1)
    return D.argmin(axis=1), ordered[:, 0], ordered[:, 1]


def hamerly(X, C):
    k = len(C)
    labels, upper, lower = two_nearest(X, C)
    for iteration in range(500):
        counts = np.bincount(labels, minlength=k)
        for j in np.flatnonzero(counts == 0):
            i = np.argmax(np.where(counts[labels] > 1, ((X - C[labels]) ** 2).sum(axis=1), -1))
            counts[labels[i]] -= 1
            labels[i], counts[j], upper[i], lower[i] = j, 1, np.inf, 0
        sums = np.zeros_like(C)
        np.add.at(sums, labels, X)
        new = sums / counts[:, None]
        moves = np.linalg.norm(new - C, axis=1)
        C = new
        upper += moves[labels]
        lower -= moves.max()
        unsure = np.flatnonzero(upper >= lower)
        before = labels.copy()
        labels[unsure], upper[unsure], lower[unsure] = two_nearest(X[unsure], C)
        if np.array_equal(before, labels):
            break
    return C, labels
"""

BLOCKS = """
import numpy as np


class Estimator:
    def __init__(self, n_clusters=8, init=None, n_init=2, max_iter=300, tol=0.0, random_state=None):
        self.n_clusters, self.init, self.n_init = n_clusters, init, n_init
        self.max_iter, self.tol, self.random_state = max_iter, tol, random_state

    def _assign(self, X, C):
        labels = np.zeros(len(X), dtype=np.int32)
        for begin in range(0, len(X), 1024):
            block = X[begin : begin + 1024]
            labels[begin : begin + 1024] = np.argmin(((block[:, None] - C) ** 2).sum(2), axis=1)
        return labels

    def _seed(self, X, w, rng):
        C = [X[rng.choice(len(X), p=w / w.sum())]]
        for _ in range(1, self.n_clusters):
            odds = w * np.min([((X - c) ** 2).sum(1) for c in C], axis=0)
            C.append(X[rng.choice(len(X), p=odds / odds.sum())])
        return np.array(C)

    def fit(self, X, y=None, sample_weight=None):
        X = np.array(X, dtype=np.float64)
        w = np.ones(len(X)) if sample_weight is None else np.array(sample_weight, dtype=np.float64)
        self.mean_ = X.mean(axis=0)
        X -= self.mean_
        rng = np.random.RandomState(self.random_state)
        self.inertia_ = np.inf
        for _ in range(self.n_init):
            C = self._seed(X, w, rng) if self.init is None else np.array(self.init, dtype=np.float64) - self.mean_
            for _ in range(self.max_iter):
                labels, old = self._assign(X, C), C.copy()
                for j in range(self.n_clusters):
                    if np.any(w[labels == j]):
                        C[j] = np.average(X[labels == j], axis=0, weights=w[labels == j])
                    else:
                        C[j] = X[rng.randint(len(X))]
                if np.sum((C - old) ** 2) <= self.tol * X.var(axis=0).mean():
                    break
            labels = self._assign(X, C)
            inertia = np.sum(w * ((X - C[labels]) ** 2).sum(1))
            if inertia < self.inertia_:
                self.cluster_centers_, self.labels_, self.inertia_ = C + self.mean_, labels, inertia
        return self

    def predict(self, X):
        return self._assign(np.asarray(X, dtype=np.float64) - self.mean_, self.cluster_centers_ - self.mean_)
"""

SAME = "np.array_equal(before, labels)"

SLIPS = {
    "lower_bound_by_own_move": {"lower -= moves.max()": "lower -= moves[labels]"},
    "lower_bound_by_mean_move": {"lower -= moves.max()": "lower -= moves.mean()"},
    "upper_bound_not_raised": {"        upper += moves[labels]\n": ""},
    "squared_moves": {"np.linalg.norm(new - C, axis=1)": "((new - C) ** 2).sum(axis=1)"},
    "fancy_index_sum": {"np.add.at(sums, labels, X)": "sums[labels] += X"},
    "sums_start_from_centres": {"np.zeros_like(C)": "C.copy()", "counts[:, None]": "(counts[:, None] + 1)"},
    "epsilon_in_count": {"counts[:, None]": "(counts[:, None] + 1e-8)"},
    "aliased_labels": {"before = labels.copy()": "before = labels"},
    "compares_sizes_only": {SAME: "np.array_equal(counts, np.bincount(labels, minlength=k))"},
    "compares_label_sums": {SAME: "before.sum() == labels.sum()"},
    "one_percent_may_move": {SAME: "np.mean(before != labels) < 0.01"},
    "iterations_capped_at_n": {"range(500)": "range(min(len(X), 20))"},
    "donor_count_not_lowered": {"            counts[labels[i]] -= 1\n": ""},
    "steals_from_singletons": {"counts[labels] > 1": "counts[labels] > 0"},
    "refills_one_empty_only": {"np.flatnonzero(counts == 0)": "np.flatnonzero(counts == 0)[:1]"},
    "no_minlength": {"np.bincount(labels, minlength=k)": "np.bincount(labels)"},
    "origin_is_a_view": {"X[0].copy()": "X[0]"},
    "init_not_centred": {"np.asarray(init, dtype=np.float64) - origin": "np.asarray(init, dtype=np.float64)"},
    "init_truncated": {"np.asarray(init, dtype=np.float64) - origin": "np.asarray(init).astype(int) - origin"},
    "module_level_random": {"rng = random.Random(seed)": "rng = random"},
    "seeds_from_the_clock": {"random.Random(seed)": "random.Random(seed + __import__('time').time_ns())"},
    "cost_of_last_attempt": {"best[1], best[2]": "best[1], cost"},
    "comparison_reversed": {"cost < best[2]": "cost > best[2]"},
    "half_precision_distances": {"axis=2)\n": "axis=2).astype(np.float16).astype(float)\n"},
    "chebyshev": {"C[None, :, :], axis=2": "C[None, :, :], ord=np.inf, axis=2"},
    "sorted_centres_old_labels": {"return best[0] + origin": "return best[0][np.argsort(best[0][:, 0])] + origin"},
    "whole_number_cost": {"float(np.sum(": "int(np.sum("},
    "class_floor_of_blocks": {"range(0, len(X), 1024)": "range(0, max(len(X) - 1023, 1), 1024)"},
    "class_block_offset_lost": {"block = X[begin : begin + 1024]": "block = X[: min(1024, len(X) - begin)]"},
    "class_factor_two_lost": {"((block[:, None] - C) ** 2).sum(2)": "(C**2).sum(1) - block @ C.T"},
    "class_signed_byte_labels": {"np.int32": "np.int8"},
    "class_old_is_a_view": {"C.copy()": "C"},
    "class_tolerance_not_scaled": {"tol=0.0": "tol=1e-6", " * X.var(axis=0).mean()": ""},
    "class_tolerance_of_five_percent": {"tol=0.0": "tol=0.05"},
    "class_fifteen_iterations": {"range(self.max_iter)": "range(min(self.max_iter, 15))"},
    "class_centres_left_centred": {"= C + self.mean_,": "= C,"},
    "class_one_mean_for_predict": {"np.float64) - self.mean_, self.c": "np.float64) - np.mean(X, axis=0), self.c"},
    "class_normalized_weights": {"        self.mean_ = X": "        w = w * len(w) / w.sum()\n        self.mean_ = X"},
    "class_squared_weights": {
        "np.sum(w * ((X - C[labels]) ** 2).sum(1))": "np.sum((w[:, None] * (X - C[labels])) ** 2)"
    },
    "class_best_survives_refit": {"self.inertia_ = np.inf": "self.inertia_ = getattr(self, 'inertia_', np.inf)"},
    "class_reseeds_each_restart": {
        "self._seed(X, w, rng) if": "self._seed(X, w, np.random.RandomState(self.random_state)) if"
    },
    "class_global_refill": {"X[rng.randint(len(X))]": "X[np.random.randint(len(X))]"},
    "class_no_copy": {"X = np.array(X, dtype=np.float64)": "X = np.asarray(X, dtype=np.float64)"},
    "class_singletons_count_as_empty": {"np.any(w[labels == j])": "np.sum(labels == j) > 1"},
    "class_big_number_as_infinity": {"self.inertia_ = np.inf": "self.inertia_ = 1e18"},
}

STYLES = {
    "bounds": {},
    "bounds_fifty_iterations_one_start": {"range(500)": "range(50)", "else 3": "else 1"},
    "bounds_lists_out": {
        "best[0] + origin, best[1], best[2]": "(best[0] + origin).tolist(), best[1].tolist(), best[2]"
    },
    "bounds_float32_after_centring": {"hamerly(X, C)\n  ": "hamerly(X.astype(np.float32), C.astype(np.float32))\n  "},
    "class_blocks": {},
    "class_blocks_usual_tolerance": {"tol=0.0": "tol=1e-4"},
    "class_blocks_box_seeding": {
        "return np.array(C)": "return rng.uniform(X.min(0), X.max(0), np.shape(C))",
        "X[rng.randint(len(X))]": "X[((X[:, None] - C) ** 2).sum(2).min(1).argmax()]",
    },
    "class_blocks_random_refill_with_tolerance": {"tol=0.0": "tol=1e-8"},
}


def __getattr__(name):
    if name not in SLIPS | STYLES:
        raise AttributeError(name)
    return build(name, (SLIPS | STYLES)[name], BLOCKS if name.startswith("class_") else BOUNDS)
