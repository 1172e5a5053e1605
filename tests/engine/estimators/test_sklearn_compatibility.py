"""The five estimators are drop-in replacements for those of `sklearn.svm`."""

import ast
import doctest
import inspect
import re

import numpy as np
import pytest
import sklearn.svm
from scipy.sparse import coo_array, csr_matrix, issparse
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import svm_engine
from svm_engine import SVC, SVR, NuSVC, NuSVR, OneClassSVM
from tests.support import make_gaussian_classes, make_sine_regression

ESTIMATOR_NAMES = ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"]


def make_dataset(name, row_count=150):
    """Return 40% sparse features, and three classes or a regression target."""
    X, signal = make_sine_regression(row_count, 6)
    X = np.abs(X) * (np.random.default_rng(1).random(X.shape) < 0.6)
    y = 30 + 5 * (X[:, 0] - X[:, 1] + 0.2 * signal)
    if "SVC" in name:
        y = np.digitize(y, np.quantile(y, [1 / 3, 2 / 3]))
    return X, y


def make_estimator_pair(name, **params):
    """Return the engine's estimator and scikit-learn's, with equal parameters."""
    if "SVC" in name:
        params["decision_function_shape"] = "ovo"
    return [getattr(module, name)(tol=1e-7, **params) for module in (svm_engine, sklearn.svm)]


def compute_outputs(model, X):
    return getattr(model, "decision_function", model.predict)(X)


def to_dense(values):
    return values.toarray() if issparse(values) else values


@pytest.mark.parametrize("name", ESTIMATOR_NAMES)
def test_default_parameters_match_sklearn(name):
    actual = getattr(svm_engine, name)().get_params()
    expected = getattr(sklearn.svm, name)().get_params()
    assert {key for key in expected if actual[key] != expected[key]} <= {
        "cache_size",
        "probability",
    }


@pytest.mark.parametrize("estimator_class", [SVC, NuSVC, SVR, NuSVR, OneClassSVM])
def test_docstring_lists_every_parameter_with_its_default(estimator_class):
    documented = re.findall(r"^(\w+) : .*, default=(.+)$", estimator_class.__doc__, re.MULTILINE)
    parameters = inspect.signature(estimator_class).parameters.values()
    actual = [(name, ast.literal_eval(default)) for name, default in documented]
    assert actual == [(parameter.name, parameter.default) for parameter in parameters]


@pytest.mark.parametrize("name", [*ESTIMATOR_NAMES, "GridSearchCV"])
def test_docstring_example_runs(name):
    docstring = getattr(svm_engine, name).__doc__
    example = doctest.DocTestParser().get_doctest(docstring, {}, name, None, 0)
    results = doctest.DocTestRunner(verbose=False).run(example)
    assert results.attempted > 0
    assert results.failed == 0


@pytest.mark.parametrize("container", [np.array, csr_matrix])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
@pytest.mark.parametrize("row_count", [50, pytest.param(900, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", ESTIMATOR_NAMES)
def test_outputs_and_intercepts_match_sklearn(name, row_count, kernel, container):
    X, y = make_dataset(name, row_count)
    weights = np.random.default_rng(0).uniform(0.5, 2, row_count)
    actual, expected = make_estimator_pair(name, kernel=kernel)
    if (name, kernel, row_count) == ("NuSVC", "linear", 900):
        expected.set_params(tol=1e-5)  # LIBSVM needs 100 million iterations for 1e-7.
    actual.fit(container(X), y, weights)
    expected.fit(container(X), y, weights)
    X_test = container(X[::-1] * 0.9)
    np.testing.assert_allclose(
        compute_outputs(actual, X_test), compute_outputs(expected, X_test), atol=3e-3
    )
    np.testing.assert_allclose(actual.intercept_, expected.intercept_, atol=3e-3)
    if kernel == "linear":
        np.testing.assert_allclose(to_dense(actual.coef_), to_dense(expected.coef_), atol=3e-3)
        assert issparse(actual.coef_) == issparse(expected.coef_)


@pytest.mark.parametrize("container", [np.array, csr_matrix])
@pytest.mark.parametrize("name", ESTIMATOR_NAMES)
def test_fitted_attributes_match_sklearn(name, container):
    X, y = make_dataset(name)
    model, reference = (estimator.fit(container(X), y) for estimator in make_estimator_pair(name))
    for key in ("support_", "n_support_", "support_vectors_", "dual_coef_", "shape_fit_"):
        actual = getattr(model, key)
        expected = getattr(reference, key)
        np.testing.assert_allclose(to_dense(actual), to_dense(expected), atol=2e-3, err_msg=key)
        assert issparse(actual) == issparse(expected)
    assert np.shape(model.n_iter_) == np.shape(reference.n_iter_)
    assert model.fit_status_ == 0


def test_one_class_scores_and_labels_match_sklearn():
    X, _ = make_dataset("OneClassSVM")
    actual, expected = (model.fit(X) for model in make_estimator_pair("OneClassSVM", nu=0.2))
    np.testing.assert_allclose(actual.score_samples(X), expected.score_samples(X), atol=1e-4)
    np.testing.assert_allclose(actual.offset_, expected.offset_, atol=1e-4)
    np.testing.assert_array_equal(actual.predict(X + 0.1), expected.predict(X + 0.1))


@pytest.mark.parametrize("name", ESTIMATOR_NAMES)
def test_precomputed_and_callable_kernels_match_sklearn(name):
    X, y = make_dataset(name, 800)
    X_test = X[:40] + 0.1
    callable_model, reference = (
        model.fit(X, y) for model in make_estimator_pair(name, kernel=laplacian_kernel)
    )
    precomputed_model, _ = make_estimator_pair(name, kernel="precomputed")
    precomputed_model.fit(laplacian_kernel(X), y)
    expected = compute_outputs(reference, X_test)
    np.testing.assert_allclose(compute_outputs(callable_model, X_test), expected, atol=1e-3)
    np.testing.assert_allclose(
        compute_outputs(precomputed_model, laplacian_kernel(X_test, X)), expected, atol=1e-3
    )


def test_cross_validation_slices_precomputed_kernel_on_both_axes():
    X, y = make_dataset("SVC")
    actual, expected = (
        cross_val_score(model, X @ X.T, y)
        for model in make_estimator_pair("SVC", kernel="precomputed")
    )
    np.testing.assert_allclose(actual, expected)
    with pytest.raises(ValueError, match="square"):
        SVC(kernel="precomputed").fit(X, y)


def test_callable_kernel_accepts_non_numeric_rows():
    def count_common_letters(left_words, right_words):
        return np.array(
            [[len(set(left) & set(right)) for right in right_words] for left in left_words]
        )

    model = SVC(kernel=count_common_letters).fit(["abc", "abd", "xyz", "wxy"], ["a", "a", "x", "x"])
    assert model.predict(["bad", "zyx"]).tolist() == ["a", "x"]
    with pytest.raises(ValueError, match=r"shape \(2, 2\)"):
        SVC(kernel=lambda left, right: np.ones(3)).fit(["a", "b"], [0, 1])


def test_sparse_input_of_any_format_is_accepted_and_not_modified():
    X, y = make_dataset("SVC")
    X_coo = coo_array(X)
    # Each entry is split into two duplicates, and the column indices are in decreasing order.
    order = np.lexsort((-np.tile(X_coo.col, 2), np.tile(X_coo.row, 2)))
    data = np.tile(X_coo.data / 2, 2)[order]
    indices = np.tile(X_coo.col, 2)[order].astype(np.int64)
    X_noncanonical = csr_matrix((data, indices, 2 * csr_matrix(X).indptr), X.shape)
    dense_model = SVC(tol=1e-7).fit(X, y)
    expected = dense_model.decision_function(X)
    for X_sparse in (X_noncanonical, X_coo, csr_matrix(X).tocsc()):
        sparse_model = SVC(tol=1e-7).fit(X_sparse, y)
        np.testing.assert_allclose(sparse_model.decision_function(X_sparse), expected, atol=1e-5)
        np.testing.assert_allclose(sparse_model.decision_function(X), expected, atol=1e-5)
        np.testing.assert_allclose(dense_model.decision_function(X_sparse), expected, atol=1e-5)
    assert X_noncanonical.nnz == 2 * X_coo.nnz


# The sample weights of one check make the default ν infeasible, also for scikit-learn's NuSVC.
@parametrize_with_checks(
    [SVC(), NuSVC(nu=0.3), SVR(), NuSVR(), OneClassSVM(), SVC(kernel="precomputed")]
)
@pytest.mark.filterwarnings("ignore")
def test_sklearn_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.slow
@pytest.mark.parametrize("kernel", ["rbf", "linear", "precomputed"])
def test_many_small_classes_match_sklearn(kernel):
    X, y = make_gaussian_classes(410, 6, 40)
    if kernel == "precomputed":
        X = X @ X.T
    weights = np.linspace(0.5, 2, 410)
    actual, expected = (
        model.fit(X, y, weights) for model in make_estimator_pair("SVC", kernel=kernel)
    )
    for X_test in (X, X[:1]):
        np.testing.assert_allclose(
            actual.decision_function(X_test), expected.decision_function(X_test), atol=1e-3
        )
        np.testing.assert_array_equal(actual.predict(X_test), expected.predict(X_test))
    probabilities = SVC(kernel=kernel, probability=True).fit(X, y).predict_proba(X)
    assert np.mean(probabilities.argmax(axis=1) == y) > 0.5


def test_single_precision_batch_prediction_stays_within_tolerance():
    X, y = make_gaussian_classes(3000, 200, cluster_std=6)
    model = SVC().fit(X, y)
    assert np.abs(model.decision_function(X)[:5] - model.decision_function(X[:5])).max() < 1e-4


def test_probabilities_are_invariant_to_sample_weight_scale():
    X, y = make_gaussian_classes(200)
    expected = SVC(probability=True, gamma=0.2).fit(X, y)
    actual = SVC(probability=True, gamma=0.2, C=200).fit(X, y, np.full(200, 1 / 200))
    np.testing.assert_allclose(actual.predict_proba(X), expected.predict_proba(X), atol=2e-3)


def test_calibrated_model_predicts_single_row_classes():
    assert SVC(probability=True).fit(np.eye(3), [0, 1, 2]).predict(np.eye(3)).tolist() == [0, 1, 2]


def test_sklearn_default_parameters_disable_predict_proba():
    assert not hasattr(SVC(**sklearn.svm.SVC().get_params()), "predict_proba")


@pytest.mark.parametrize("model", [SVR(), NuSVR()], ids=str)
@pytest.mark.parametrize("constant", [0.1, 98.6])
def test_regressor_fits_constant_target(model, constant):
    X, _ = make_gaussian_classes()
    np.testing.assert_allclose(model.fit(X, np.full(120, constant)).predict(X), constant, atol=2e-3)


@pytest.mark.slow
def test_estimators_handle_extreme_magnitudes():
    X, y = make_gaussian_classes(300)
    assert OneClassSVM(kernel="poly").fit_predict(X + 100).mean() == pytest.approx(0, abs=0.03)
    np.testing.assert_array_equal(
        SVC().fit(X * 1e-30, y).predict(X * 1e-30), SVC().fit(X, y).predict(X)
    )
    assert SVR(C=np.inf, epsilon=0.5).fit(X, X[:, 0]).score(X, X[:, 0]) > 0.8
    with pytest.warns(ConvergenceWarning):
        assert NuSVR(C=1e12).fit(X, X[:, 0]).score(X, X[:, 0]) > 0.9


def test_failed_refit_leaves_estimator_unfitted():
    X, y = make_gaussian_classes()
    model = SVC().fit(X, y)
    with pytest.raises(ValueError, match="one class"):
        model.fit(X, 0 * y)
    with pytest.raises(NotFittedError):
        model.predict(X)
