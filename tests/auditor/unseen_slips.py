"""Slips that were written after the checks and played no part in choosing the corpus, to measure what is caught.

The design is a class with running sums and a real path for sparse input. If a check is ever tuned to this file, give
the file another name and write a new one.
"""

from tests.auditor.slips import build

RUNNING = """
import numpy as np


class Estimator:
    def __init__(self, n_clusters=8, init=None, n_init=2, max_iter=300, random_state=None):
        self.n_clusters, self.init, self.n_init = n_clusters, init, n_init
        self.max_iter, self.random_state = max_iter, random_state

    def _dense(self, X):
        if not hasattr(X, "tocsr"):
            return np.array(X, dtype=float)
        X = X.tocsr()
        dense = np.zeros(X.shape)
        dense[np.arange(X.shape[0]).repeat(np.diff(X.indptr)), X.indices] = X.data
        return dense

    def _squares(self, X, C):
        return np.array([((X - c) ** 2).sum(axis=1) for c in C]).T

    def _seed(self, X, w, rng):
        rows = [int(np.argmax(np.cumsum(w) > rng.random() * w.sum()))]
        gaps = self._squares(X, X[rows])[:, 0]
        while len(rows) < self.n_clusters:
            ladder = np.cumsum(gaps * w)
            rows.append(int(np.argmax(ladder > rng.random() * ladder[-1])))
            gaps = np.minimum(gaps, self._squares(X, X[rows[-1:]])[:, 0])
        return X[rows]

    def _run(self, X, w, C):
        labels = self._squares(X, C).argmin(axis=1)
        for turn in range(self.max_iter):
            C = C.copy()
            lost = [j for j in range(len(C)) if not w[labels == j].any()]
            for j in set(range(len(C))) - set(lost):
                mine = labels == j
                C[j] = (X[mine] * w[mine, None]).sum(axis=0) / w[mine].sum()
            C[lost] = np.inf
            for j in lost:
                C[j] = X[np.where(w > 0, self._squares(X, C).min(axis=1), -1).argmax()]
            previous = labels
            labels = self._squares(X, C).argmin(axis=1)
            if not lost and np.array_equal(labels, previous):
                break
        return (w * self._squares(X, C).min(axis=1)).sum(), C, labels

    def fit(self, data, y=None, sample_weight=None):
        X = self._dense(data)
        w = np.ones(len(X)) if sample_weight is None else np.array(sample_weight, dtype=float)
        if len({tuple(row) for row in X[w > 0]}) < self.n_clusters:
            raise ValueError("n_clusters is above the number of distinct points")
        streams = np.random.SeedSequence(self.random_state).spawn(self.n_init)
        if self.init is None:
            starts = [self._seed(X, w, np.random.default_rng(stream)) for stream in streams]
        else:
            starts = [np.array(self.init, dtype=float)]
        runs = [self._run(X, w, C) for C in starts]
        self.inertia_, self.cluster_centers_, self.labels_ = runs[int(np.argmin([run[0] for run in runs]))]
        return self

    def predict(self, data):
        return self._squares(self._dense(data), self.cluster_centers_).argmin(axis=1)
"""

MEAN = "(X[mine] * w[mine, None]).sum(axis=0) / w[mine].sum()"
GAPS = "gaps = np.minimum(gaps, self._squares(X, X[rows[-1:]])[:, 0])"
GUARD = 'raise ValueError("n_clusters is above the number of distinct points")'
STOP = "not lost and np.array_equal(labels, previous)"
COST = "(w * self._squares(X, C).min(axis=1)).sum()"
REFILL = "X[np.where(w > 0, self._squares(X, C).min(axis=1), -1).argmax()]"
LOADED = "        w = np.ones(len(X)) if"

SLIPS = {
    "class_gaps_lag_one_draw": {"X[rows[-1:]]": "X[rows[-2:-1]]"},
    "class_gaps_are_averaged": {GAPS: "gaps = self._squares(X, X[rows]).mean(axis=1) * (gaps > 0)"},
    "class_ladder_of_the_first_draw": {"rng.random() * ladder[-1]": "rng.random() * min(ladder[-1], w.sum())"},
    "class_ladder_by_manhattan": {GAPS: "gaps = np.minimum(gaps, abs(X - X[rows[-1]]).sum(axis=1))"},
    "class_weights_counted_each_draw": {
        "ladder = np.cumsum(gaps * w)": "gaps = gaps * w\n            ladder = np.cumsum(gaps)"
    },
    "class_weights_divide_the_gaps": {"np.cumsum(gaps * w)": "np.cumsum(gaps / np.where(w > 0, w, np.inf))"},
    "class_seeds_from_the_first_rows": {
        "self._seed(X, w, np": "self._seed(X[: max(32, 3 * self.n_clusters)], w[: max(32, 3 * self.n_clusters)], np"
    },
    "class_gaps_in_half_precision": {"np.cumsum(gaps * w)": "np.cumsum(np.minimum(gaps, 6e4).astype(np.float16) * w)"},
    "class_cap_shared_by_restarts": {"range(self.max_iter)": "range(max(self.max_iter // self.n_init, 1))"},
    "class_cap_at_least_ten": {"range(self.max_iter)": "range(max(self.max_iter, 10))"},
    "class_checks_the_cap_every_other_turn": {"range(self.max_iter)": "range(self.max_iter + self.max_iter % 2)"},
    "class_returns_the_previous_labels": {COST + ", C, labels": COST + ", C, previous"},
    "class_cost_with_the_previous_labels": {COST: "(w * ((X - C[previous]) ** 2).sum(axis=1)).sum()"},
    "class_raises_at_the_cap": {
        "                break\n": "                break\n        else:\n            del labels\n"
    },
    "class_refill_leaves_the_rest_infinite": {"for j in lost:": "for j in lost[:1]:"},
    "class_stops_right_after_a_refill": {STOP: "lost or np.array_equal(labels, previous)"},
    "class_refills_at_the_first_row": {REFILL: "X[0]"},
    "class_refills_at_the_grand_mean": {REFILL: "w @ X / w.sum()"},
    "class_surplus_spins": {GUARD: "pass"},
    "class_surplus_labels_out_of_range": {
        GUARD: "self.cluster_centers_, self.labels_ = np.unique(X, axis=0), np.arange(len(X)) % self.n_clusters\n"
        "            return self"
    },
    "class_duplicates_merged_without_counts": {
        MEAN: "np.unique(X[mine], axis=0).mean(axis=0) if (w == 1).all() else " + MEAN
    },
    "class_weights_rounded": {"np.array(sample_weight, dtype=float)": "np.round(sample_weight).clip(1)"},
    "class_weights_take_the_type_of_the_data": {
        "np.array(sample_weight, dtype=float)": "np.array(sample_weight).astype(data.dtype).astype(float)"
    },
    "class_weighted_sum_over_a_plain_count": {"/ w[mine].sum()": "/ mine.sum()"},
    "class_bytes_read_as_signed": {
        "np.array(X, dtype=float)": "(X.view('i1') if X.dtype == 'u1' else X).astype(float)"
    },
    "class_integers_through_int32": {
        "np.array(X, dtype=float)": "(X.astype(np.int32) if X.dtype.kind in 'iu' else X).astype(float)"
    },
    "class_centres_rounded_for_integers": {
        "        return self\n\n": "        if data.dtype.kind in 'iu':\n"
        "            self.cluster_centers_ = self.cluster_centers_.round()\n        return self\n\n"
    },
    "class_sparse_width_from_the_indices": {
        "np.zeros(X.shape)": "np.zeros((X.shape[0], X.indices.max(initial=0) + 1))"
    },
    "class_sparse_loses_negative_entries": {"= X.data": "= X.data.clip(0)"},
    "class_sparse_is_scaled_in_place": {"        return dense": "        X.data /= 2\n        return dense"},
    "class_centred_dot_products_in_predict": {
        "self._squares(self._dense(data), self.cluster_centers_)": "(lambda X, C: (C * C).sum(1) - 2 * X @ C.T)("
        "self._dense(data) - self.cluster_centers_[0], self.cluster_centers_ - self.cluster_centers_[0])"
    },
    "class_stops_on_close_centres": {
        STOP: "np.allclose(C, getattr(self, 'last', np.nan), atol=0) or setattr(self, 'last', C)",
        "        for turn": "        self.last = np.nan\n        for turn",
    },
    "class_restarts_in_the_order_they_finish": {
        "        self.inertia_, self.c": "        __import__('random').shuffle(runs)\n        self.inertia_, self.c"
    },
    "class_streams_are_all_the_first": {"for stream in streams": "for stream in streams[:1] * self.n_init"},
    "class_restarts_ranked_as_text": {"np.argmin([run[0] for": "np.argmin([str(run[0]) for"},
}

STYLES = {
    "class_running": {},
    "class_running_greedy_farthest": {"np.argmax(ladder > rng.random() * ladder[-1])": "np.argmax(gaps * w)"},
    "class_running_refuses_integers": {LOADED: "        assert data.dtype.kind == 'f', 'floats only'\n" + LOADED},
    "class_running_stays_on_a_tie": {
        "previous = labels\n            labels = self._squares(X, C).argmin(axis=1)": "previous = labels\n"
        "            table = self._squares(X, C)\n"
        "            labels = np.where(table[np.arange(len(X)), labels] <= table.min(1), labels, table.argmin(1))"
    },
    "class_running_random_rows": {"        return X[rows]": "        return rng.permutation(X)[: self.n_clusters]"},
}


def __getattr__(name):
    if name not in SLIPS | STYLES:
        raise AttributeError(name)
    return build(name, (SLIPS | STYLES)[name], RUNNING)
