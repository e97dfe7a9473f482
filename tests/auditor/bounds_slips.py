"""Slips in a design with bounds on the distances, greedy k-means++ and chunks of rows."""

from tests.auditor.slips import build

ELKAN = """
import numpy as np


def distances(A, B):
    return np.sqrt(((A[:, None, :] - B[None, :, :]) ** 2).sum(axis=2))


def plus_plus(X, w, k, rng):
    centers = [X[rng.choice(len(X), p=w / w.sum())]]
    closest = ((X - centers[0]) ** 2).sum(axis=1)
    for _ in range(k - 1):
        odds = w * closest
        candidates = rng.choice(len(X), 2, p=odds / odds.sum())
        after = np.minimum(closest, distances(X[candidates], X) ** 2)
        best = (after @ w).argmin()
        closest = after[best]
        centers.append(X[candidates[best]])
    return np.array(centers)


def assign(X, C, labels):
    labels = labels.copy()
    half = (distances(C, C) + np.diag(np.full(len(C), np.inf))).min(axis=1) / 2
    for begin in range(0, len(X), 512):
        rows = np.arange(begin, min(begin + 512, len(X)))
        upper = np.linalg.norm(X[rows] - C[labels[rows]], axis=1)
        unsure = rows[upper >= half[labels[rows]]]
        labels[unsure] = distances(X[unsure], C).argmin(axis=1)
    return labels


def update(X, w, labels, C):
    mass = np.bincount(labels, w, len(C))
    sums = np.stack([np.bincount(labels, w * column, len(C)) for column in X.T], axis=1)
    new = np.where(mass[:, None] > 0, sums / np.maximum(mass, 1e-300)[:, None], C)
    placed = mass > 0
    for j in np.flatnonzero(mass == 0):
        far = (distances(X, new[placed]).min(axis=1) * (w > 0)).argmax()
        new[j] = X[far]
        placed[j] = True
    return new


def single(X, w, C, max_iter, tol):
    labels = assign(X, C, np.zeros(len(X), np.intp))
    for iteration in range(1, max_iter + 1):
        new = update(X, w, labels, C)
        shift = ((new - C) ** 2).sum()
        C = new
        labels = assign(X, C, labels)
        if shift <= tol:
            break
    return C, labels, float(w @ ((X - C[labels]) ** 2).sum(axis=1))


def function(data, k, *, seed, init=None, weights=None, restarts=2, max_iter=200):
    sparse = hasattr(data, "toarray")
    X = np.array(data.toarray() if sparse else data, dtype=np.float64)
    w = np.ones(len(X)) if weights is None else np.array(weights, dtype=np.float64)
    if len(np.unique(X[w > 0], axis=0)) < k:
        raise ValueError("too few distinct points")
    origin = X[0].copy()
    X -= origin
    tol = 0.0
    rng = np.random.default_rng(seed)
    best = None
    for attempt in range(restarts if init is None else 1):
        C = plus_plus(X, w, k, rng) if init is None else np.array(init, dtype=np.float64) - origin
        run = single(X, w, C, max_iter, tol)
        if best is None or run[2] < best[2]:
            best = run
    return best[0] + origin, best[1], best[2]
"""

ENTRY = "    origin = X[0].copy()\n"
LOAD = "X = np.array(data.toarray() if sparse else data, dtype=np.float64)"
RELABEL = "        labels = assign(X, C, labels)\n        if shift <= tol:\n            break\n"
START = "np.array(init, dtype=np.float64)"
GUARD = "len(np.unique(X[w > 0], axis=0)) < k"

SLIPS = {
    # Seeding
    "candidates_drawn_uniformly": {"2, p=odds / odds.sum())": "2)"},
    "closest_of_the_wrong_candidate": {"closest = after[best]": "closest = after[0]"},
    "closest_is_never_lowered": {"        closest = after[best]\n": ""},
    "worst_candidate": {"(after @ w).argmin()": "(after @ w).argmax()"},
    "candidate_number_taken_for_a_row": {"centers.append(X[candidates[best]])": "centers.append(X[best])"},
    "odds_cast_to_integers": {"odds = w * closest": "odds = np.floor(w * closest) + 1e-9"},
    "weights_sorted_before_seeding": {"plus_plus(X, w, k, rng) if": "plus_plus(X, np.sort(w), k, rng) if"},
    "seeding_sees_only_whether_weighted": {"plus_plus(X, w, k, rng) if": "plus_plus(X, 1.0 * (w > 0), k, rng) if"},
    "seeding_in_int16": {
        "plus_plus(X, w, k, rng) if": "plus_plus(X, w, k, rng, data.dtype == np.int16) if",
        "def plus_plus(X, w, k, rng)": "def plus_plus(X, w, k, rng, short)",
        "odds = w * closest": "odds = w * (closest % 2**15 + 1e-9 if short else closest)",
    },
    # The cap
    "relabels_only_if_converged": {
        RELABEL: "        if shift <= tol:\n            break\n        if iteration < max_iter:\n"
        "            labels = assign(X, C, labels)\n"
    },
    "at_least_two_iterations": {"max_iter + 1)": "max(max_iter, 2) + 1)"},
    "last_update_discarded": {
        "        C = new\n": "        if iteration == max_iter:\n            break\n        C = new\n"
    },
    "cap_counts_from_one": {"range(1, max_iter + 1)": "range(1, max_iter)"},
    "cost_is_unset_at_the_cap": {
        "    return C, labels, float(": "    if shift > tol:\n        return C, labels, np.inf\n"
        "    return C, labels, float("
    },
    "strictly_below_a_tolerance_of_zero": {"shift <= tol": "shift < tol"},
    # Empty clusters and duplicates
    "refill_scaled_by_weight": {"new[j] = X[far]": "new[j] = X[far] * w[far]"},
    "refills_do_not_see_each_other": {"        placed[j] = True\n": ""},
    "refill_at_the_nearest_point": {"* (w > 0)).argmax()": "+ 1e300 * (w == 0)).argmin()"},
    "refill_is_no_shift": {"((new - C) ** 2).sum()": "((new - C)[np.unique(labels)] ** 2).sum()"},
    "equal_centres_keep_their_points": {
        "upper >= half": "upper > half",
        "np.inf))).min(axis=1) / 2": "np.inf))).max(axis=1) / 2",
    },
    "surplus_pads_with_nan": {
        'raise ValueError("too few distinct points")': "rows, labels = np.unique(X, axis=0, return_inverse=True)\n"
        "        return np.r_[rows, np.full((max(k - len(rows), 0), X.shape[1]), np.nan)], labels, 0.0"
    },
    "guard_counts_values_not_rows": {GUARD: "len(np.unique(X[w > 0, 0])) < k"},
    "guard_refuses_k_equal_n": {GUARD: GUARD.replace("<", "<=")},
    # Weights
    "one_cluster_ignores_weights": {ENTRY: "    if k == 1:\n        w = np.ones(len(X))\n" + ENTRY},
    "mass_floored_at_one": {"np.maximum(mass, 1e-300)": "np.maximum(mass, 1)"},
    "sample_keeps_the_first_weights": {
        "new = update(X, w, labels, C)": "keep = slice(None, None, 1 + len(X) // (256 * len(C)))\n"
        "        new = update(X[keep], w[: len(X[keep])], labels[keep], C)"
    },
    # Types and layouts
    "start_cast_to_the_type_of_the_data": {START: "np.asarray(init).astype(data.dtype).astype(np.float64)"},
    "unsigned_origin_wraps": {
        "    X -= origin\n": "    X = (data - data[0]).astype(float) if data.dtype.kind == 'u' else X - origin\n"
    },
    "sparse_start_is_not_moved": {START + " - origin": START + " - origin * (not sparse)"},
    "sparse_read_as_rows_always": {
        "data.toarray() if": "(data.toarray() if data.format == 'csr' else data.T.toarray().reshape(data.shape)) if"
    },
    "distances_in_float32_after_centring": {
        "(A[:, None, :] - B[None, :, :])": "(A.astype('f')[:, None, :] - B.astype('f')[None, :, :])"
    },
    # Bounds, chunks and restarts
    "bound_is_not_halved": {".min(axis=1) / 2\n": ".min(axis=1)\n"},
    "chunks_skip_a_row": {"min(begin + 512, len(X))": "min(begin + 511, len(X))"},
    "ties_go_by_the_clock": {
        "run[2] < best[2]": "run[2] < best[2] * (1 + 1e-9 * (__import__('time').perf_counter_ns() // 1000 % 2))"
    },
    "restarts_share_one_draw": {"plus_plus(X, w, k, rng) if": "plus_plus(X, w, k, np.random.default_rng(seed)) if"},
    "best_cost_is_never_lowered": {"            best = run\n": "            best = run[0], run[1], (best or run)[2]\n"},
}

STYLES = {
    "elkan": {},
    "elkan_relative_tolerance": {"tol = 0.0": "tol = 1e-4 * X.var(axis=0).mean()"},
    "elkan_centred_on_the_mean": {"X[0].copy()": "X.mean(axis=0)"},
    "elkan_in_the_given_precision": {
        LOAD: LOAD.replace("np.float64", "np.float32 if data.dtype == np.float32 else np.float64")
    },
    "elkan_first_free_point": {".min(axis=1) * (w > 0)).argmax()": ".min(axis=1) * (w > 0) > 0).argmax()"},
    "elkan_ten_restarts": {"restarts=2": "restarts=10"},
}


def __getattr__(name):
    if name not in SLIPS | STYLES:
        raise AttributeError(name)
    return build(name, (SLIPS | STYLES)[name], ELKAN)
