"""What each Python library needs to be audited. Each function imports its own, so only that one must be installed."""

import numpy as np


def scipy_kmeans2(X, k, *, seed, init=None, max_iter=10):
    from scipy.cluster.vq import kmeans2

    start, method = (k, "++") if init is None else (init.astype(float), "matrix")
    return *kmeans2(X, start, iter=max_iter, minit=method, rng=seed), None


def mlpack(X, k, *, seed, init=None, max_iter=1000):
    from mlpack import kmeans

    options = {"seed": seed + 1, "max_iterations": max_iter, "labels_only": True, "copy_all_inputs": True}
    result = kmeans(k, X, initial_centroids=init, **options)  # a seed of 0 means the clock
    return result["centroid"], result["output"].astype(int), None


def opencv(X, k, *, seed, restarts=1):
    import cv2

    cv2.setRNGSeed(seed + 1)
    points = X.astype(np.float32).reshape(len(X), 1, -1) if len(X) == 1 else np.ascontiguousarray(X, np.float32)
    criteria = cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_MAX_ITER, 100, 0
    cost, labels, centers = cv2.kmeans(points, k, None, criteria, restarts, cv2.KMEANS_PP_CENTERS)
    return centers, labels, cost


def biopython(X, k, restarts=1):
    from Bio.Cluster import clustercentroids, kcluster

    X = np.ascontiguousarray(X, float)
    labels, error, _ = kcluster(X, k, npass=restarts)
    return clustercentroids(X, clusterid=labels)[0], labels, error * X.shape[1]  # its distance is a mean of squares


def ckwrap(X, k, weights=None):
    from ckwrap import ckmeans

    result = ckmeans(X[:, 0].astype(float), k, weights=None if weights is None else weights.astype(float))
    return result.centers, result.labels, result.withinss.sum()


def kmeans1d(X, k):
    from kmeans1d import cluster

    labels, centers = cluster(X[:, 0].tolist(), k)
    return centers, labels, None


def fast1dkmeans(X, k):
    from fast1dkmeans import cluster

    labels = cluster(X[:, 0].astype(float), k)
    return [X[labels == j].mean(dtype=float) for j in range(labels.max() + 1)], labels, None


def ckmeans(X, k):
    from ckmeans import ckmeans

    if k > 255:
        raise NotImplementedError("it takes up to 255 clusters")
    groups = ckmeans(X[:, 0].astype(float), k)
    return [group.mean() for group in groups], np.searchsorted([group[-1] for group in groups], X[:, 0]), None
