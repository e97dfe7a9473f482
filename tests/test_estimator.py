from itertools import product

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

from kcsearch import ExactKMeans


def inertia(X, labels, weights):
    clusters = [labels == label for label in set(labels)]
    centres = [np.average(X[rows], axis=0, weights=weights[rows]) for rows in clusters]
    return sum(
        weights[rows] @ ((X[rows] - centre) ** 2).sum(axis=1) for rows, centre in zip(clusters, centres, strict=True)
    )


def test_it_passes_scikit_learns_checks():
    check_estimator(ExactKMeans(n_clusters=2), on_skip=None)


def test_in_a_pipeline_it_proves_the_published_optimum_of_iris():
    frame = load_iris(as_frame=True).data
    pipeline = make_pipeline(FunctionTransformer(), ExactKMeans(3)).fit(frame)
    model = pipeline[-1]
    assert model.proven_ and model.unique_
    assert model.lower_bound_ == model.inertia_ == pytest.approx(78.85144, abs=1e-5)
    assert pipeline.score(frame) == pytest.approx(-model.inertia_)
    assert (pipeline.predict(frame) == model.labels_).all()


@pytest.mark.parametrize("seed", range(5))
def test_with_weights_it_agrees_with_brute_force(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(7, 2))
    weights = np.array([0, 10**6, *rng.integers(1, 9, 5)])
    model = ExactKMeans(3).fit(X, sample_weight=weights)
    best = min(inertia(X[1:], np.array(labels), weights[1:]) for labels in product([0], *[range(3)] * 5))
    assert model.proven_ and model.inertia_ == pytest.approx(best)
    assert (model.predict(X) == model.labels_).all()


@pytest.mark.parametrize("weights", [[1, 0.5, 1], [1, -1, 1], [1, np.nan, 1], [0, 0, 1], [1, 1]])
def test_other_weights_are_refused(weights):
    with pytest.raises(ValueError, match="weight"):
        ExactKMeans(2).fit([[0], [1], [5]], sample_weight=weights)


def test_it_says_when_its_time_ran_out():
    X = np.random.default_rng(0).normal(size=(200, 10))
    with pytest.warns(ConvergenceWarning, match="ran out before the proof"):
        model = ExactKMeans(5, timeout=0).fit(X)
    assert not model.proven_
    assert 0 <= model.lower_bound_ < model.inertia_ == pytest.approx(inertia(X, model.labels_, np.ones(200)))


@pytest.mark.parametrize(("unit", "cost"), [(1e-200, 0), (1e200, np.inf), (1e307, np.inf)])
def test_it_predicts_its_own_labels_where_squares_leave_the_range_of_floats(unit, cost):
    X = np.array([[0], [1], [10], [11]]) * unit
    model = ExactKMeans(2).fit(X)
    assert model.proven_ and model.inertia_ == cost
    assert model.predict(X).tolist() == model.labels_.tolist() == [0, 0, 1, 1]
    assert model.transform(X)[0] / unit == pytest.approx([0.5, 10.5])


def test_it_proves_nothing_of_masked_values():
    with pytest.raises(ValueError, match="masked"):
        ExactKMeans(2).fit(np.ma.masked_equal([[0], [1], [5], [-999]], -999))
