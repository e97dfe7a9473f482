"""One sound k-means, and edits of its text: slips that break it, and styles that do not.

`from tests.auditor.slips import NAME` gives the function, or the class if the name starts with `class_`.
"""

SOUND = """
import numpy as np

memory = {}


def squares(X, C):
    return ((X[:, None] - C) ** 2).sum(axis=2)


def seeding(X, w, k, rng):
    C = X[[rng.choice(len(X), p=w / w.sum())]]
    while len(C) < k:
        far = squares(X, C).min(axis=1).astype(float) * w
        C = np.vstack([C, X[rng.choice(len(X), p=far / far.sum())]])
    return C


def update(X, w, labels, C):
    new = C.copy()
    for j in range(len(C)):
        mine = labels == j
        if w[mine].any():
            new[j] = w[mine] @ X[mine] / w[mine].sum()
        else:
            new[j] = X[squares(X, new).min(axis=1).argmax()]
    return new


def lloyd(X, w, C):
    labels = squares(X, C).argmin(axis=1)
    for step in range(300):
        old, previous = C, labels
        C = update(X, w, labels, C)
        labels = squares(X, C).argmin(axis=1)
        if (C == old).all():
            break
    return C, labels, w @ ((X - C[labels]) ** 2).sum(axis=1)


def fit(X, k, seed, init, weights=None, restarts=1):
    X = np.asarray(X, dtype=float)
    w = np.ones(len(X)) if weights is None else np.asarray(weights, dtype=float)
    rng = np.random.default_rng(seed)
    starts = [seeding(X, w, k, rng) for _ in range(restarts)] if init is None else [np.array(init, dtype=float)]
    runs = [lloyd(X, w, C) for C in starts]
    C, labels, cost = min(runs, key=lambda run: run[2])
    return C, labels, cost


def function(X, k, *, seed, init=None):
    return fit(X, k, seed, init, restarts=1)


class Estimator:
    def __init__(self, n_clusters=8, *, init="k-means++", n_init=1, random_state=None):
        self.k, self.init, self.n_init, self.seed = n_clusters, init, n_init, random_state

    def fit(self, X, y=None, sample_weight=None):
        init = None if isinstance(self.init, str) else self.init
        self.cluster_centers_, self.labels_, self.inertia_ = fit(X, self.k, self.seed, init, sample_weight, self.n_init)
        return self

    def predict(self, X):
        return squares(np.asarray(X, dtype=float), self.cluster_centers_).argmin(axis=1)
"""

SQUARES = "((X[:, None] - C) ** 2).sum(axis=2)"
MEAN = "w[mine] @ X[mine] / w[mine].sum()"
REFILL = "X[squares(X, new).min(axis=1).argmax()]"
STOP = "(C == old).all()"
COST = "w @ ((X - C[labels]) ** 2).sum(axis=1)"
CONVERT = "    X = np.asarray(X, dtype=float)\n"
SEEDING = "seeding(X, w, k, rng) for"
BEST = "min(runs, key=lambda run: run[2])"
RETURN = "return C, labels, cost"
RESTARTS = "init, restarts=1)"
DOT = "(X * X).sum(axis=1)[:, None] - 2 * X @ C.T + (C * C).sum(axis=1)"

SLIPS = {
    "stale_labels": {RETURN: "return C, squares(X, starts[0]).argmin(axis=1), cost"},
    "stale_cost": {COST: "w @ ((X - old[previous]) ** 2).sum(axis=1)", STOP: "(labels == previous).all()"},
    "unsquared_cost": {COST: "w @ np.linalg.norm(X - C[labels], axis=1)"},
    "cost_skips_last_row": {COST: "w[:-1] @ ((X - C[labels]) ** 2).sum(axis=1)[:-1]"},
    "manhattan": {SQUARES: "abs(X[:, None] - C).sum(axis=2)"},
    "median": {MEAN: "np.median(X[mine], axis=0)"},
    "sixteen_dimensions": {SQUARES: "((X[:, None] - C)[..., :16] ** 2).sum(axis=2)"},
    "unrolled_by_four": {SQUARES: "((X[:, None] - C)[..., : X.shape[1] // 4 * 4 or 3] ** 2).sum(axis=2)"},
    "last_chunk": {"mine = labels == j": "mine = (labels == j) & (np.arange(len(X)) < (len(X) // 256 * 256 or 256))"},
    "samples_large_input": {"mine = labels == j": "mine = (labels == j) & (np.arange(len(X)) < 20_000)"},
    "narrow_counts": {MEAN: "X[mine].sum(axis=0) / mine.sum().astype(np.uint16)"},
    "ten_iterations": {"range(300)": "range(10)"},
    "thirty_iterations": {"range(300)": "range(30)"},
    "absolute_tolerance": {STOP: "np.linalg.norm(C - old) < 1e-4"},
    "loose_tolerance": {STOP: "((C - old) ** 2).sum() < 0.01 * X.var(axis=0).sum()"},
    "loose_cost_tolerance": {STOP: "squares(X, C).min(axis=1).sum() >= 0.99 * squares(X, old).min(axis=1).sum()"},
    "allclose": {STOP: "np.allclose(C, old)"},
    "stops_when_one_centre_rests": {STOP: "(C == old).all(axis=1).any()"},
    "signed_step": {STOP: "(C - old).sum() <= 0"},
    "floor_division": {MEAN: "w[mine] @ X[mine] // w[mine].sum()"},
    "rounds_to_six_places": {RETURN: "return C.round(6), labels, cost"},
    "centres_input_in_place": {
        CONVERT: CONVERT + "    m = X.mean(axis=0)\n    X -= m\n    init = None if init is None else init - m\n",
        RETURN: "return C + m, labels, cost",
    },
    "writes_to_init": {"np.array(init, dtype=float)": "init", "new = C.copy()": "new = C", "= C, labels": "= C + 0, 0"},
    "ignores_seed": {"default_rng(seed)": "default_rng()"},
    "fixed_seed": {"default_rng(seed)": "default_rng(42)"},
    "loses_seed_zero": {"default_rng(seed)": "default_rng(seed or None)"},
    "global_first_centre": {"rng.choice(len(X), p=w / w.sum())": "np.random.randint(len(X))"},
    "keeps_its_generator": {"np.random.default_rng(seed)": "memory.setdefault(seed, np.random.default_rng(seed))"},
    "ignores_init": {"if init is None else [np.array(init, dtype=float)]": "", RESTARTS: "init, restarts=5)"},
    "warm_start": {
        SEEDING: "memory.get((X.shape, k), seeding(X, w, k, rng)) for",
        RETURN: "memory[X.shape, k] = C\n    " + RETURN,
    },
    "worst_restart": {BEST: "max(runs, key=lambda run: run[2])", RESTARTS: "init, restarts=5)"},
    "ranks_by_distance": {
        BEST: "min(runs, key=lambda run: np.linalg.norm(X - run[0][run[1]], axis=1).sum())",
        RESTARTS: "init, restarts=10)",
    },
    "labels_of_last_restart": {RETURN: "return C, runs[-1][1], cost", RESTARTS: "init, restarts=3)"},
    "nan_when_empty": {REFILL: "np.nan"},
    "origin_when_empty": {REFILL: "0"},
    "drops_empty": {
        REFILL: "C[j]",
        RETURN: "return C[np.unique(labels)], np.unique(labels, return_inverse=True)[1], cost",
    },
    "draws_with_replacement": {SEEDING: "X[rng.integers(len(X), size=k)] for", REFILL: "C[j]"},
    "byte_labels": {RETURN: "return C, labels.astype(np.uint8), cost"},
    "labels_from_one": {RETURN: "return C, labels + 1, cost"},
    "cancellation": {SQUARES: f"np.maximum({DOT}, 0)"},
    "centred_dot_products": {f"return {SQUARES}": f"X, C = X - X[0], C - X[0]\n    return np.maximum({DOT}, 0)"},
    "keeps_empty_centres": {REFILL: "C[j]"},
    "finite_infinity": {SQUARES: f"np.minimum({SQUARES}, 1e10)"},
    "drops_duplicates": {
        "mine = labels == j": "mine = (labels == j) & np.isin(range(len(X)), np.unique(X, True, axis=0)[1])"
    },
    "tie_joins_both": {"mine = labels == j": "mine = squares(X, C)[:, j] == squares(X, C).min(axis=1)"},
    "assumes_row_major": {CONVERT: "    X = np.asarray(X, dtype=float).ravel(order='K').reshape(X.shape)\n"},
    "class_last_restart": {BEST: "runs[-1]"},
    "class_unweighted_means": {MEAN: "X[mine].mean(axis=0)"},
    "class_unweighted_cost": {COST: "((X - C[labels]) ** 2).sum()"},
    "class_whole_weights": {"np.asarray(weights, dtype=float)": "np.ceil(weights)"},
    "class_predicts_by_manhattan": {
        "squares(np.asarray(X, dtype=float), self.cluster_centers_)": "abs(X[:, None] - self.cluster_centers_).sum(2)"
    },
    "class_fits_only_once": {
        "        init = None if": "        if 'labels_' in vars(self): return self\n        init = None if"
    },
}

HARTIGAN = """
    for _ in range(100):
        sizes, moved = np.bincount(labels, minlength=len(C)), False
        change = squares(X, C)
        leave = change[np.arange(len(X)), labels] * sizes[labels] / np.maximum(sizes[labels] - 1, 1)
        join = change * sizes / (sizes + 1)
        join[np.arange(len(X)), labels] = np.inf
        gain = leave - join.min(axis=1) * (1 + 1e-6)
        if gain.max() <= 0:
            break
        labels[gain.argmax()] = join[gain.argmax()].argmin()
        C = update(X, w, labels, C)
    return C, labels, w @"""

STYLES = {
    "class_plain": {},
    "random_rows": {SEEDING: "X[rng.choice(len(X), k, replace=False)] for"},
    "last_of_ties_many_restarts": {
        "labels = squares(X, C).argmin(axis=1)": "labels = len(C) - 1 - squares(X, C)[:, ::-1].argmin(axis=1)",
        RESTARTS: "init, restarts=6)",
    },
    "relative_tolerance": {STOP: "((C - old) ** 2).sum() <= 1e-4 * X.var(axis=0).sum()"},
    "cost_tolerance": {STOP: "squares(X, C).min(axis=1).sum() >= (1 - 1e-4) * squares(X, old).min(axis=1).sum()"},
    "hartigan": {"\n    return C, labels, w @": HARTIGAN},
    "float32_inside": {"dtype=float)": "dtype=np.float32)", "np.ones(len(X))": "np.ones(len(X), np.float32)"},
    "first_rows": {SEEDING: "np.unique(X, axis=0)[:k] for", "range(300)": "range(100)"},
    "random_partition": {SEEDING: "update(X, w, rng.permutation(len(X)) % k, X[:k]) for"},
    "farthest_first": {
        "rng.choice(len(X), p=w / w.sum())": "0",
        "rng.choice(len(X), p=far / far.sum())": "far.argmax()",
    },
    "class_bare": {
        'init="k-means++", n_init=1, ': "",
        "n_clusters, init, n_init,": "n_clusters, '', 2,",
        ", y=None, sample_weight=None):": "):\n        sample_weight = None",
        "def predict": "def _predict",
    },
}


def build(name, edits, source=SOUND):
    for old, new in edits.items():
        assert old in source, old
        source = source.replace(old, new)
    names = {}
    exec(source, names)
    return names["Estimator" if name.startswith("class_") else "function"]


def __getattr__(name):
    if name not in SLIPS | STYLES:
        raise AttributeError(name)
    return build(name, (SLIPS | STYLES)[name])
