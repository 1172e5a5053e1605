"""Shrinking must not change the optimum."""

import numpy as np
import pytest
import sklearn.svm
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cdist

import svm_engine
from svm_engine.solver import qp
from svm_engine.solver.kernel_cache import KernelMatrix
from tests.support import make_gaussian_classes, make_sine_regression


@pytest.fixture
def shrunk_sizes(monkeypatch):
    """Record the size of each shrunk problem, with shrinking enabled for small problems."""
    sizes = []
    get_submatrix = KernelMatrix.get_submatrix

    def record_submatrix(matrix, row_indices):
        sizes.append(row_indices.size)
        return get_submatrix(matrix, row_indices)

    monkeypatch.setattr(qp, "MIN_VARIABLES_FOR_SHRINKING", 400)
    monkeypatch.setattr(KernelMatrix, "get_submatrix", record_submatrix)
    return sizes


def make_sparse_classes(row_count):
    X, y = make_gaussian_classes(row_count)
    return csr_matrix(X), y


def compute_decision_values(estimator, X):
    if hasattr(estimator, "decision_function"):
        return estimator.decision_function(X)
    return estimator.predict(X)


@pytest.mark.slow
@pytest.mark.parametrize("cache_size", [0.01, 200])
@pytest.mark.parametrize(
    ("class_name", "params", "dataset"),
    [
        ("SVC", {"C": 30}, make_gaussian_classes(3000, cluster_std=0.5)),
        ("SVC", {"kernel": "poly", "coef0": 1}, make_sparse_classes(3000)),
        ("NuSVC", {"nu": 0.4}, make_gaussian_classes(3000, cluster_std=0.5)),
        ("SVR", {"C": 8, "epsilon": 0.3}, make_sine_regression(2000)),
        ("NuSVR", {"nu": 0.3}, make_sine_regression(2000)),
    ],
)
def test_shrunk_solution_matches_scikit_learn(
    shrunk_sizes, class_name, params, dataset, cache_size
):
    X, y = dataset
    params = {"gamma": 0.5, "tol": 1e-5, **params}
    estimator = getattr(svm_engine, class_name)(cache_size=cache_size, **params).fit(X, y)
    reference = getattr(sklearn.svm, class_name)(**params).fit(X, y)
    assert shrunk_sizes
    assert estimator.fit_status_ == 0
    actual = compute_decision_values(estimator, X[:300])
    expected = compute_decision_values(reference, X[:300])
    np.testing.assert_allclose(actual, expected, atol=2e-3)


@pytest.mark.parametrize(("C", "gamma"), [(1e5, 1e-3), (1e8, 1e-5), (1e4, 2)])
def test_kkt_conditions_hold_where_single_precision_is_insufficient(shrunk_sizes, C, gamma):
    X, y = make_gaussian_classes(1500, cluster_std=0.3)
    model = svm_engine.SVC(C=C, gamma=gamma).fit(X + 1e5, y)
    K = np.expm1(-gamma * cdist(X, X[model.support_], "sqeuclidean"))
    slack = 1 - (2 * y - 1) * (K @ model.dual_coef_[0] + model.intercept_[0])
    alpha = np.bincount(model.support_, np.abs(model.dual_coef_[0]), y.size)
    assert shrunk_sizes
    assert slack[alpha < C].max() < 2e-3
    assert slack[alpha > 0].min() > -2e-3
