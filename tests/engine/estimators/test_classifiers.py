"""`SVC` and `NuSVC`, against scikit-learn and published results."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn.svm
from hypothesis import given
from hypothesis import strategies as st
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from svm_engine import SVC, NuSVC
from tests.support import load_shared_libsvm, make_gaussian_classes

KERNELS = [
    {"kernel": "linear"},
    {"kernel": "rbf"},
    {"kernel": "rbf", "gamma": "auto"},
    {"kernel": "poly", "degree": 2, "coef0": 1.0},
    {"kernel": "sigmoid", "gamma": 0.01},
]


@pytest.mark.slow
@given(
    seed=st.integers(0, 10**6),
    kernel_params=st.sampled_from(KERNELS),
    class_count=st.integers(2, 5),
    row_count=st.sampled_from([40, 200, 800]),
    model=st.sampled_from([("SVC", {"C": 0.5}), ("SVC", {"C": 10}), ("NuSVC", {"nu": 0.75})]),
    is_weighted=st.booleans(),
)
def test_decision_values_match_sklearn(
    seed, kernel_params, class_count, row_count, model, is_weighted
):
    X, y = make_gaussian_classes(row_count, 5, class_count, seed=seed)
    weights = np.random.default_rng(seed).uniform(0.8, 1.2, row_count) if is_weighted else None
    name, model_params = model
    params = {**kernel_params, **model_params, "tol": 1e-7, "decision_function_shape": "ovo"}
    actual = {"SVC": SVC, "NuSVC": NuSVC}[name](**params).fit(X, y, weights)
    expected = getattr(sklearn.svm, name)(**params).fit(X, y, weights)
    np.testing.assert_allclose(
        actual.decision_function(X), expected.decision_function(X), atol=5e-3
    )


@pytest.mark.parametrize("class_count", [2, 4])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_fitted_attributes_match_sklearn_layout_and_signs(class_count, kernel):
    X, y = make_gaussian_classes(160, 6, class_count)
    X = X + 3
    y = np.array(["d", "b", "c", "a"])[y]
    params = {"kernel": kernel, "tol": 1e-8, "class_weight": {"b": 2.0}}
    actual = SVC(**params).fit(X, y)
    expected = sklearn.svm.SVC(**params).fit(X, y)
    for name in ("classes_", "support_", "n_support_", "support_vectors_", "class_weight_"):
        np.testing.assert_array_equal(getattr(actual, name), getattr(expected, name))
    np.testing.assert_allclose(actual.dual_coef_, expected.dual_coef_, atol=2e-3)
    np.testing.assert_allclose(actual.intercept_, expected.intercept_, atol=2e-3)
    if kernel == "linear":
        np.testing.assert_allclose(actual.coef_, expected.coef_, atol=2e-3)
    else:
        assert not hasattr(actual, "coef_")
    np.testing.assert_allclose(
        actual.decision_function(X + 0.1), expected.decision_function(X + 0.1), atol=1e-3
    )


@pytest.mark.parametrize("break_ties", [False, True])
def test_break_ties_matches_sklearn(break_ties):
    X, y = make_gaussian_classes(90, 2, 5, cluster_std=2)
    X_test = np.random.default_rng(0).normal(size=(4000, 2)) * 3
    params = {"kernel": "linear", "tol": 1e-8}
    actual = SVC(**params, break_ties=break_ties).fit(X, y).predict(X_test)
    expected = sklearn.svm.SVC(**params, break_ties=break_ties).fit(X, y).predict(X_test)
    with_opposite_option = SVC(**params, break_ties=not break_ties).fit(X, y).predict(X_test)
    assert np.mean(actual != expected) < 0.001
    assert np.mean(actual != with_opposite_option) > 0.005


@pytest.mark.slow
def test_svmguide1_accuracies_match_published_values():
    X, y = load_shared_libsvm("guide/svmguide1")
    X_test, y_test = load_shared_libsvm("guide/svmguide1.t")
    assert SVC(C=1, gamma=0.25).fit(X, y).score(X_test, y_test) == 0.66925
    scaler = MinMaxScaler((-1, 1)).fit(X)
    X = scaler.transform(X)
    X_test = scaler.transform(X_test)
    assert SVC(C=2, gamma=2).fit(X, y).score(X_test, y_test) == 0.96875
    # One test row lies 0.0002 from this boundary, within the default tolerance. The published
    # 96.15% counts it as correct; the exact optimum, also LIBSVM's, misclassifies it: 96.125%.
    decision_values = SVC(C=1, gamma=0.25).fit(X, y).decision_function(X_test)
    boundary_mask = np.abs(decision_values) < 1e-3
    assert boundary_mask.sum() == 1
    assert np.mean(((decision_values > 0) == y_test) | boundary_mask) == 0.9615
    assert sklearn.svm.SVC(C=1, gamma=0.25, tol=1e-8).fit(X, y).score(X_test, y_test) == 0.96125


def test_xor_matches_analytic_solution():
    X = np.array([[1.0, 1], [1, -1], [-1, 1], [-1, -1]])
    model = SVC(kernel="poly", degree=2, gamma=1, coef0=1, C=1e6, tol=1e-9).fit(X, X.prod(axis=1))
    np.testing.assert_allclose(np.abs(model.dual_coef_), 1 / 8)
    np.testing.assert_allclose(model.decision_function([[2, 3], [0.5, -4]]), [6, -2], atol=1e-6)


@pytest.mark.parametrize("model", [SVC(tol=1e-8, gamma=0.3), NuSVC(tol=1e-8, gamma=0.3)], ids=str)
def test_integer_sample_weight_equals_repeated_rows(model):
    X, y = make_gaussian_classes(80, class_count=3)
    counts = np.random.default_rng(0).integers(0, 4, 80)
    weighted = model.fit(X, y, counts).decision_function(X)
    repeated = model.fit(X.repeat(counts, axis=0), y.repeat(counts)).decision_function(X)
    np.testing.assert_allclose(weighted, repeated, atol=1e-6)


@pytest.mark.parametrize("nu", [0.05, 0.3, 0.9])
def test_nu_bounds_margin_errors_and_support_vectors(nu):
    X, y = make_gaussian_classes(400, cluster_std=1.5)
    model = NuSVC(nu=nu, gamma=1.0).fit(X, y)
    margins = model.decision_function(X) * (2 * y - 1)
    assert np.mean(margins < 1 - 3e-3) <= nu <= model.support_.size / 400


def test_infeasible_nu_error_names_class_and_limit():
    with pytest.raises(ValueError, match=r"class 'True'.*at most 0\.2\b"):
        NuSVC(nu=0.5).fit(make_gaussian_classes(20)[0], np.arange(20) < 2)


def test_nu_without_margin_warns_and_keeps_coefficients_bounded():
    X, y = make_gaussian_classes(200, 2, cluster_std=5)
    with pytest.warns(ConvergenceWarning, match="ν is too small"):
        model = NuSVC(nu=0.05, kernel="linear").fit(X, y)
    assert model.fit_status_ == 1
    assert np.abs(model.dual_coef_).max() <= 1


def make_noise_dataset(feature_scale):
    X = np.random.default_rng(0).normal(size=(20, 2)) * [1, feature_scale]
    return X, np.arange(20) % 2


@pytest.mark.parametrize(("feature_scale", "degree", "gamma"), [(1e3, 2, 1), (1, 4, 500)])
def test_fit_beyond_floating_point_precision_reports_non_convergence(feature_scale, degree, gamma):
    X, y = make_noise_dataset(feature_scale)
    with pytest.warns(ConvergenceWarning):
        model = SVC(kernel="poly", degree=degree, gamma=gamma).fit(X, y)
    assert model.fit_status_ == 1


@pytest.mark.parametrize(("feature_scale", "degree", "gamma"), [(100, 2, 1), (1, 4, 20)])
def test_converged_ill_conditioned_fit_satisfies_the_kkt_conditions(feature_scale, degree, gamma):
    X, y = make_noise_dataset(feature_scale)
    model = SVC(kernel="poly", degree=degree, gamma=gamma).fit(X, y)
    alpha = np.zeros(y.size)
    alpha[model.support_] = np.abs(model.dual_coef_[0])
    margins = (2 * y - 1) * model.decision_function(X)
    assert model.fit_status_ == 0
    assert margins[alpha < model.C].min() >= 1 - model.tol
    assert margins[alpha > 0].max() <= 1 + model.tol


@pytest.mark.parametrize("weight", [1, 1e-10])
def test_nu_svc_converges_on_narrow_margin(weight):
    X, y = make_gaussian_classes(200, cluster_std=0.1)
    X[:, 0] = 1e4 * np.random.default_rng(0).normal(size=200)
    model = NuSVC(nu=0.1, kernel="linear").fit(X, y, np.full(200, weight))
    assert model.fit_status_ == 0
    assert model.score(X, y) == 1


@pytest.mark.parametrize("kernel", ["rbf", "sigmoid"])
def test_decision_values_are_finite_beyond_float32_range(kernel):
    X, y = make_gaussian_classes(40)
    assert np.isfinite(SVC(kernel=kernel, gamma=1.0).fit(X * 1e19, y).decision_function(X)).all()


@pytest.mark.parametrize(
    ("X", "y"),
    [([[0, 0], [1, 1]], [0, 1]), (np.full((21, 2), 0.1), np.arange(21) % 2)],
    ids=["row on boundary", "constant features"],
)
def test_degenerate_prediction_matches_sklearn(X, y):
    assert SVC().fit(X, y).predict([[0.5, 0.5]]) == sklearn.svm.SVC().fit(X, y).predict(
        [[0.5, 0.5]]
    )


def test_reaching_max_iter_warns_and_sets_fit_status():
    X, y = make_gaussian_classes(300, cluster_std=3)
    with pytest.warns(ConvergenceWarning, match="limit of steps"):
        model = SVC(C=100, max_iter=5).fit(X, y)
    assert model.fit_status_ == 1


@pytest.mark.slow
@pytest.mark.parametrize("class_count", [2, 4])
def test_result_is_independent_of_thread_count(class_count):
    X, y = make_gaussian_classes(5000, 40, class_count, cluster_std=4)
    serial = SVC(n_jobs=1).fit(X, y)
    parallel = SVC(n_jobs=3).fit(X, y)
    np.testing.assert_array_equal(serial.dual_coef_, parallel.dual_coef_)
    np.testing.assert_array_equal(serial.decision_function(X), parallel.decision_function(X))


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_decision_values_are_invariant_to_large_offset(kernel):
    X, y = make_gaussian_classes(200)
    expected = SVC(kernel=kernel, gamma=0.2, tol=1e-6).fit(X, y).decision_function(X)
    actual = SVC(kernel=kernel, gamma=0.2, tol=1e-6).fit(X + 1e9, y).decision_function(X + 1e9)
    np.testing.assert_allclose(actual, expected, atol=1e-4)


def test_svc_supports_pipelines_data_frames_and_pickling():
    X, y = make_gaussian_classes(150, class_count=3)
    frame = pd.DataFrame(X, columns=list("abcd"))
    actual = cross_val_score(make_pipeline(MinMaxScaler(), SVC(tol=1e-7)), frame, y)
    expected = cross_val_score(make_pipeline(MinMaxScaler(), sklearn.svm.SVC(tol=1e-7)), X, y)
    np.testing.assert_allclose(actual, expected)
    model = SVC().fit(frame, y)
    restored_model = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(restored_model.predict(frame), model.predict(frame))


@pytest.mark.parametrize(
    "params",
    [
        {"C": 0},
        {"C": "1"},
        {"gamma": -1},
        {"kernel": "cubic"},
        {"tol": 0},
        {"max_iter": 1.5},
        {"class_weight": {0: -1}},
    ],
)
def test_invalid_parameter_raises_value_error(params):
    (name,) = params
    with pytest.raises(ValueError, match=f"{name} must be"):
        SVC(**params).fit(*make_gaussian_classes())


def test_unfitted_model_and_invalid_data_raise_errors():
    X, y = make_gaussian_classes()
    with pytest.raises(NotFittedError):
        SVC().predict(X)
    with pytest.raises(ValueError, match="one class"):
        SVC().fit(X, 0 * y)
    with pytest.raises(ValueError, match="infinity"):
        SVC().fit(np.where(X > 2, np.inf, X), y)


def test_nu_svc_class_weight_equals_sample_weight():
    X, y = make_gaussian_classes(100, cluster_std=2)
    actual = NuSVC(nu=0.4, class_weight={1: 2}, gamma=0.3, tol=1e-7).fit(X, y)
    expected = sklearn.svm.NuSVC(nu=0.4, gamma=0.3, tol=1e-7).fit(X, y, 1.0 + y)
    np.testing.assert_allclose(
        actual.decision_function(X), expected.decision_function(X), atol=1e-4
    )


def test_infinite_c_fits_hard_margin():
    X, y = make_gaussian_classes(120, cluster_std=0.2)
    actual = SVC(C=np.inf, kernel="linear", tol=1e-7).fit(X, y)
    expected = sklearn.svm.SVC(C=1e6, kernel="linear", tol=1e-7).fit(X, y)
    np.testing.assert_allclose(actual.coef_, expected.coef_, atol=1e-5)
    with pytest.raises(ValueError, match="cannot be separated"):
        SVC(C=np.inf, kernel="linear").fit(*make_gaussian_classes(cluster_std=3))


@pytest.mark.parametrize("class_count", [2, 4])
def test_probabilities_agree_with_sklearn_and_with_predict(class_count):
    X, y = make_gaussian_classes(1200, 4, class_count, cluster_std=1.5)
    X_train, X_test = np.split(X, [900])
    y_train, y_test = np.split(y, [900])
    model = SVC(probability=True).fit(X_train, y_train)
    reference = CalibratedClassifierCV(sklearn.svm.SVC(), ensemble=False).fit(X_train, y_train)
    probabilities = model.predict_proba(X_test)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(model.predict(X_test), probabilities.argmax(axis=1))
    reference_loss = log_loss(y_test, reference.predict_proba(X_test))
    assert log_loss(y_test, probabilities) < reference_loss + 0.01
    if "probability" in sklearn.svm.SVC().get_params():
        with warnings.catch_warnings(action="ignore"):
            libsvm = sklearn.svm.SVC(probability=True, random_state=0).fit(X_train, y_train)
        assert np.abs(probabilities - libsvm.predict_proba(X_test)).mean() < 0.015


def test_probabilities_are_calibrated_out_of_fold():
    """Calibrating on training decision values would make this overfitted model overconfident."""
    X = np.random.default_rng(0).normal(size=(200, 20))
    y = np.arange(200) % 2
    model = SVC(C=1000, gamma=0.2, probability=True).fit(X, y)
    assert SVC(C=1000, gamma=0.2).fit(X, y).score(X, y) == 1
    assert np.abs(model.predict_proba(X + 0.5) - 0.5).max() < 0.25


def test_class_weight_affects_calibrated_predictions():
    X, y = make_gaussian_classes(600, cluster_std=2)
    uncalibrated = SVC(class_weight={1: 8}, probability=False).fit(X, y)
    calibrated = SVC(class_weight={1: 8}, probability=True).fit(X, y)
    positive_fraction = calibrated.predict(X).mean()
    assert positive_fraction == pytest.approx(uncalibrated.predict(X).mean(), abs=0.1)
    assert positive_fraction > 0.7
    assert not hasattr(uncalibrated, "predict_proba")
