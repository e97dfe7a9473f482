"""Slips in the options of a full implementation: its seeding, its cap, its types of input, and an exact solver."""

from tests.auditor.slips import build

FULL = """
import warnings

import numpy as np


def squares(X, C):
    return ((X[:, None] - C) ** 2).sum(axis=2)


def draw(odds, rng):
    sums = np.cumsum(odds)
    return min(np.searchsorted(sums, rng.random() * sums[-1], side="right"), len(odds) - 1)


def seeding(X, w, k, rng):
    rows = [draw(w, rng)]
    nearest = np.full(len(X), np.inf)
    while len(rows) < k:
        latest = ((X - X[rows[-1]]) ** 2).sum(axis=1)
        nearest = np.minimum(nearest, latest)
        rows.append(draw(nearest * w, rng))
    return X[rows]


def step(X, w, C, rng):
    table = squares(X, C)
    labels = table.argmin(axis=1)
    own = table.min(axis=1) * (w > 0)
    for j in np.flatnonzero(np.bincount(labels, w, len(C)) == 0):
        has_company = np.bincount(labels, w > 0, len(C))[labels] > 1
        row = np.where(has_company, own, -1).argmax()
        if has_company[row] and own[row] > 1e-28 * (X[row] ** 2).sum():
            labels[row] = j
            own[(X == X[row]).all(axis=1)] = 0
    mass = np.bincount(labels, w, len(C))
    sums = np.zeros(C.shape)
    np.add.at(sums, labels, w[:, None] * X)
    filled = mass > 0
    new = C.astype(float)
    new[filled] = sums[filled] / mass[filled, None]
    return new, labels


def lloyd(X, w, C, rng, max_iter):
    for iteration in range(max_iter):
        old = C
        C, labels = step(X, w, C, rng)
        if np.array_equal(old, C):
            break
    labels = squares(X, C).argmin(axis=1)
    cost = w @ ((X - C[labels]) ** 2).sum(axis=1)
    return C, labels, cost


def function(X, k, *, seed, init=None, weights=None, restarts=1, max_iter=300):
    given = X
    is_sparse = hasattr(X, "toarray")
    X = np.asarray(X.toarray() if is_sparse else X, dtype=float)
    w = np.ones(len(X)) if weights is None else np.asarray(weights, dtype=float)
    if k > len(np.unique(X, axis=0)):
        warnings.warn("fewer distinct points than clusters")
    rng = np.random.default_rng(seed)
    starts = [seeding(X, w, k, rng) for _ in range(restarts)] if init is None else [np.array(init, dtype=float)]
    runs = [lloyd(X, w, C, rng, max_iter) for C in starts]
    C, labels, cost = min(runs, key=lambda run: run[2])
    return C, labels, cost
"""

LINE = """
import numpy as np


def function(X, k):
    if X.shape[1] > 1:
        raise NotImplementedError("points on a line only")
    order = np.argsort(X[:, 0], kind="stable")
    x = X[order, 0].astype(float)
    n = len(x)
    if n > 320:
        raise NotImplementedError("too many points")
    costs = np.full((n + 1, n + 1), np.inf)
    for i in range(n):
        run = x[i:] - x[i]
        costs[i, i + 1 :] = np.cumsum(run**2) - np.cumsum(run) ** 2 / np.arange(1, n - i + 1)
    best = costs[0]
    cuts = []
    for _ in range(k - 1):
        totals = best[:, None] + costs
        cuts.append(totals.argmin(axis=0))
        best = totals.min(axis=0)
    labels = np.zeros(n, int)
    end = n
    for j in range(k - 1, 0, -1):
        labels[order[cuts[j - 1][end] : end]] = j
        end = cuts[j - 1][end]
    return [X[labels == j].mean(axis=0, dtype=float) for j in range(k)], labels, None


function.nature = "exact"
"""

NEAREST = "nearest = np.minimum(nearest, latest)"
LATEST = "((X - X[rows[-1]]) ** 2).sum(axis=1)"
DRAW = "draw(nearest * w, rng)"
FINAL_LABELS = "    labels = squares(X, C).argmin(axis=1)\n    cost"
LOOP = "for iteration in range(max_iter):"
STOP = "np.array_equal(old, C)"
SEEDING = "seeding(X, w, k, rng) for"
WARNING = 'warnings.warn("fewer distinct points than clusters")'
RETURN = "run[2])\n    return C, labels, cost"
DENSE = "X.toarray() if is_sparse else X"
STEAL = "labels[row] = j"
RUN = "run = x[i:] - x[i]"

SLIPS = {
    "last_centre_only": {NEAREST: "nearest = latest"},
    "farthest_centre": {NEAREST: "nearest = np.maximum(np.nan_to_num(nearest, posinf=0), latest)"},
    "unsquared_draws": {DRAW: "draw(np.sqrt(nearest) * w, rng)"},
    "draws_the_next_row": {DRAW: f"({DRAW} + 1) % len(X)"},
    "never_draws_the_last_row": {"len(odds) - 1)": "max(len(odds) - 2, 0))"},
    "draws_by_one_column": {LATEST: "(X - X[rows[-1]])[:, 0] ** 2"},
    "draws_by_dot_products": {LATEST: "np.maximum((X * X).sum(1) - 2 * X @ X[rows[-1]] + (X[rows[-1]] ** 2).sum(), 0)"},
    "draws_with_an_epsilon": {DRAW: "draw((nearest + 1e-6) * w, rng)"},
    "later_draws_unweighted": {DRAW: "draw(nearest, rng)"},
    "first_draw_unweighted": {"draw(w, rng)": "rng.integers(len(X))"},
    "draws_by_squared_weights": {DRAW: "draw(nearest * w**2, rng)"},
    "draws_in_the_given_type": {SEEDING: "seeding(X if is_sparse else given, w, k, rng) for"},
    "draws_by_stored_entries": {
        SEEDING: "seeding(X, w, k, rng, is_sparse) for",
        "def seeding(X, w, k, rng)": "def seeding(X, w, k, rng, is_sparse)",
        LATEST: "((X - X[rows[-1]]) ** 2 * ((X != 0) | (not is_sparse))).sum(axis=1)",
    },
    "draws_weightless_points": {DRAW: "draw(nearest * np.where(w > 0, w, 1), rng)"},
    "draws_from_the_first_rows": {SEEDING: "seeding(X[:2048], w[:2048], k, rng) for"},
    "cap_only_with_a_start": {"C, rng, max_iter) for": "C, rng, 300 if init is None else max_iter) for"},
    "restarts_share_the_cap": {"C, rng, max_iter) for": "C, rng, max(max_iter // restarts, 1)) for"},
    "ranks_by_rounded_cost": {"key=lambda run: run[2]": "key=lambda run: round(run[2], 4)"},
    "reuses_its_buffer": {
        "def squares": "BUFFERS = {}\n\n\ndef squares",
        RETURN: "run[2])\n    out = BUFFERS.setdefault(C.shape, C)\n    out[:] = C\n    return out, labels, cost",
    },
    "truncated_sparse_means": {
        RETURN: "run[2])\n    return C.astype(given.dtype if is_sparse else float), labels, cost"
    },
    "one_iteration_too_many": {LOOP: "for iteration in range(max_iter + 1):"},
    "one_iteration_too_few": {LOOP: "for iteration in range(max(max_iter - 1, 1)):"},
    "ignores_the_cap": {LOOP: "for iteration in range(300):"},
    "cap_of_a_hundred": {LOOP: "for iteration in range(min(max_iter, 100)):"},
    "stale_labels_at_the_cap": {FINAL_LABELS: "    cost"},
    "stale_cost_at_the_cap": {
        "cost = w @ ((X - C[labels]) ** 2).sum(axis=1)": "cost = w @ squares(X, old).min(axis=1)"
    },
    "donor_keeps_the_sum": {
        "    own = table": "    first = labels.copy()\n    own = table",
        "    filled = ": "    np.add.at(sums, first, (w * (first != labels))[:, None] * X)\n    filled = ",
    },
    "refills_at_one_point": {
        "    return new, labels": "    new[~filled] = X[own.argmax()]\n    return new, labels",
        STEAL: "pass",
        "own[(X == X[row]).all(axis=1)] = 0": "pass",
    },
    "never_settles": {WARNING: "pass", STOP: f"{STOP} and len(set(labels)) == len(C)"},
    "surplus_gives_nan": {WARNING: "return np.full((k, X.shape[1]), np.nan), np.zeros(len(X)), 0"},
    "surplus_runs_off_the_end": {WARNING: "np.unique(X, axis=0)[k - 1]"},
    "truncated_means": {RETURN: "run[2])\n    return C.astype(given.dtype), labels, cost"},
    "sums_wrap_around": {
        "    filled = ": "    sums = sums % 256 if WRAP[0] else sums\n    filled = ",
        "def squares": "WRAP = [0]\n\n\ndef squares",
        "    given = X\n": "    given = X\n    WRAP[0] = 256 * (X.dtype == np.uint8)\n",
    },
    "assumes_sorted_indices": {
        DENSE: "type(X)((X.data, X.sorted_indices().indices, X.indptr), X.shape).toarray() if is_sparse else X"
    },
    "drops_empty_rows": {"    w = np.ones": "    X = X[X.any(axis=1) | (not is_sparse)]\n    w = np.ones"},
    "weightless_cluster_gives_nan": {
        "np.bincount(labels, w, len(C)) == 0": "np.bincount(labels, None, len(C)) == 0",
        "filled = mass > 0": "filled = np.bincount(labels, None, len(C)) > 0",
    },
    "ranks_without_weights": {"key=lambda run: run[2]": "key=lambda run: squares(X, run[0]).min(axis=1).sum()"},
    "numbers_vary": {
        "cost = w @ ((X - C[labels]) ** 2).sum(axis=1)": "cost = sum(np.random.default_rng().permutation(w * "
        "((X - C[labels]) ** 2).sum(axis=1)))"
    },
    "restarts_pass_for_exact": {"restarts=1": "restarts=8", RETURN: RETURN + "\nfunction.nature = 'exact'"},
    "line_prefix_sums_cancel": {RUN: "run = x[i:] - np.median(x)"},
    "line_float32_costs": {"np.inf)\n    for i": "np.inf, np.float32)\n    for i"},
    "line_epsilon_in_comparison": {
        "cuts.append(totals.argmin(axis=0))": "cuts.append((totals <= totals.min(axis=0) * (1 + 1e-4)).argmax(axis=0))"
    },
    "line_band_too_narrow": {
        "    best = costs[0]": "    costs[np.triu_indices(n + 1, max(40, n // k + 2))] = 1e300\n    best = costs[0]"
    },
}

GREEDY = (
    "min((draw(nearest * w, rng) for _ in range(3)), key=lambda r: w @ np.minimum(nearest, squares(X, X[[r]])[:, 0]))"
)

STYLES = {
    "full": {},
    "line": {},
    "greedy_draws": {DRAW: GREEDY},
    "farthest_by_weight": {DRAW: "(nearest * w).argmax()"},
    "random_rows_many_restarts": {SEEDING: "X[rng.choice(len(X), k, replace=False)] for", "restarts=1": "restarts=8"},
    "sorted_centres": {
        RETURN: "run[2])\n    order = np.argsort(C[:, 0])\n    return C[order], np.argsort(order)[labels], cost"
    },
    "fixed_count": {STOP: "False", "max_iter=300": "max_iter=100"},
    "scaled_tolerance": {STOP: "((C - old) ** 2).sum() <= 1e-4 * X.var(axis=0).mean()"},
    "low_default_cap": {"max_iter=300": "max_iter=10"},
    "no_cost_and_dense_floats_only": {
        RETURN: "run[2])\n    return C, labels, None",
        "    given = X\n": "    if X.dtype.kind != 'f' or hasattr(X, 'toarray'):\n        raise TypeError('no')\n",
    },
    "refuses_surplus": {WARNING: "raise ValueError('too few points')"},
    "silent_on_surplus": {WARNING: "pass"},
}


def __getattr__(name):
    if name not in SLIPS | STYLES:
        raise AttributeError(name)
    return build(name, (SLIPS | STYLES)[name], LINE if name.startswith("line") else FULL)
