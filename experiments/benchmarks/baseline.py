"""The plain design, for comparison: Optuna's TPE over blobs and folds, scikit-learn, and `moved` as the objective."""

import time

import numpy as np
import optuna
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.metrics.cluster import contingency_matrix

optuna.logging.set_verbosity(optuna.logging.WARNING)


def moved(trial, n, d, k):
    """The points moved, by floats and ten restarts: a suggestion, which nothing here proves."""
    rng = np.random.default_rng(trial.number)
    centers = np.array([[trial.suggest_float(f"center {c} {a}", -5, 5) for a in range(d)] for c in range(k)])
    before = centers[np.arange(n) % k] + trial.suggest_float("spread", 0.2, 3) * rng.normal(size=(n, d))
    first = KMeans(k, n_init=10, random_state=0).fit(before)
    means, after = first.cluster_centers_[first.labels_], before.copy()
    for c in range(k):
        normal, own = rng.normal(size=d), first.labels_ == c
        normal /= np.linalg.norm(normal)
        beyond = ((before - means)[own] @ normal - trial.suggest_float(f"fold {c}", -2, 2)).clip(0)
        after[own] -= 2 * beyond[:, None] * normal
    apart, needed = first.labels_[:, None] != first.labels_, cdist(before, before)
    while (cdist(after, after) < needed)[apart].any():
        after += 0.1 * (means - before.mean(axis=0))
    table = contingency_matrix(first.labels_, KMeans(k, n_init=10, random_state=0).fit(after).labels_)
    return n - table[linear_sum_assignment(table, maximize=True)].sum()


def run(n, d, k, trials):
    """The seconds that `trials` take, each one candidate, and the most points that seemed to move."""
    study, start = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0)), time.time()
    study.optimize(lambda trial: moved(trial, n, d, k), trials)
    return time.time() - start, int(study.best_value)
