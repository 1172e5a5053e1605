"""Properties that hold for every model type."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.config.model_specs import MODELS
from svm_engine.core.progress import ProgressMonitor
from svm_engine.cross_validation.folds import Fold
from svm_engine.cross_validation.path_fitter import PathFitter
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.svm.multiclass import build_strategy
from tests.support import fit_on_arrays, make_gaussian_classes, make_sine_regression

SEEDS = st.integers(0, 10**6)
KERNELS = st.sampled_from(["rbf", "poly"])
PARAM_VALUES = {"C": 0.3, "nu": 0.4, "epsilon": 0.2, "gamma": 0.5, "degree": 2}
CLASSIFIER_NAMES = [spec.name for spec in MODELS.values() if spec.task == "classification"]
REGULARIZED_MODEL_NAMES = [spec.name for spec in MODELS.values() if spec.parameter_names]


def make_dataset(model_name, seed, row_count=72):
    """Return few rows with many features, so that the hard-margin models can separate them."""
    X, y = make_gaussian_classes(row_count, 12, 3, seed=seed)
    X *= 0.5 * (np.random.default_rng(seed).random(X.shape) < 0.7)
    match MODELS[model_name].task:
        case "classification":
            return X, y
        case "regression":
            return X, X[:, 0] + y
        case _:
            return X, np.zeros_like(y)


def compute_decision_values(X, y, model_name, kernel, queries, **options):
    model = fit_on_arrays(X, y, model_name, kernel, tol=1e-7, **PARAM_VALUES, **options)
    assert model.has_converged
    return model.decision_function(queries)


def assert_decision_values_close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=2e-4, rtol=1e-4)


@pytest.mark.parametrize("model_name", MODELS)
@settings(max_examples=5)
@given(SEEDS, KERNELS)
def test_integer_weights_equal_repeated_rows(model_name, seed, kernel):
    X, y = make_dataset(model_name, seed)
    counts = np.random.default_rng(seed).integers(0, 4, y.size)
    X_repeated = X.repeat(counts, axis=0)
    expected = compute_decision_values(X_repeated, y.repeat(counts), model_name, kernel, X + 0.1)
    actual = compute_decision_values(X, y, model_name, kernel, X + 0.1, weights=counts)
    assert_decision_values_close(actual, expected)


@pytest.mark.parametrize("model_name", MODELS)
@settings(max_examples=5)
@given(SEEDS, KERNELS)
def test_sparse_input_equals_dense_input(model_name, seed, kernel):
    X, y = make_dataset(model_name, seed)
    actual = compute_decision_values(csr_array(X), y, model_name, kernel, csr_array(0.9 * X))
    expected = compute_decision_values(X, y, model_name, kernel, 0.9 * X)
    assert_decision_values_close(actual, expected)


@pytest.mark.parametrize("model_name", MODELS)
@settings(max_examples=5)
@given(SEEDS, KERNELS)
def test_decision_values_are_invariant_to_row_order(model_name, seed, kernel):
    X, y = make_dataset(model_name, seed)
    order = np.random.default_rng(seed).permutation(y.size)
    actual = compute_decision_values(X[order], y[order], model_name, kernel, X[order] + 0.1)
    expected = compute_decision_values(X, y, model_name, kernel, X + 0.1)[order]
    assert_decision_values_close(actual, expected)


@pytest.mark.parametrize("strategy", ["one-vs-one", "one-vs-all"])
@pytest.mark.parametrize("model_name", CLASSIFIER_NAMES)
@settings(max_examples=5)
@given(SEEDS, st.permutations(range(3)))
def test_predictions_are_equivariant_to_class_order(model_name, strategy, seed, permutation):
    X, y = make_dataset(model_name, seed)
    label_map = np.array(permutation)

    def fit_and_predict(labels):
        model = fit_on_arrays(X, labels, model_name, strategy=strategy, tol=1e-7, **PARAM_VALUES)
        return model.strategy.predict(model.decision_function(X + 0.3))

    np.testing.assert_array_equal(label_map[fit_and_predict(y)], fit_and_predict(label_map[y]))


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("model_name", REGULARIZED_MODEL_NAMES)
@settings(max_examples=5)
@given(SEEDS)
def test_warm_start_equals_cold_start(model_name, kernel, seed):
    X, y = make_dataset(model_name, seed, 90)
    X = np.abs(X)
    model_spec = MODELS[model_name]
    parameter_name = model_spec.parameter_names[0]
    path_values = (0.2, 0.45, 0.7) if parameter_name == "nu" else (0.11, 0.9, 17)
    path = [
        Hyperparameters.from_values(model_name, kernel, {**PARAM_VALUES, parameter_name: value})
        for value in path_values
    ]
    warm_results = {}

    def record_result(params, _fold_index, decision_values, status):
        warm_results[params] = (decision_values, status)
        return True

    fold = Fold(np.arange(69), np.ones(69), np.arange(69, 90))
    strategy = build_strategy(model_spec.task, 3)
    fitter = PathFitter(X, y, strategy, [fold], SolverOptions(tol=1e-7))
    fitter.run(path, record_result, ProgressMonitor())
    for params in path:
        warm_values, warm_status = warm_results[params]
        cold = fit_on_arrays(X[:69], y[:69], model_name, kernel, tol=1e-7, **params.values_by_name)
        assert warm_status is cold.status
        if cold.has_converged:
            assert_decision_values_close(warm_values, cold.decision_function(X[69:]))


@settings(max_examples=20)
@given(SEEDS, st.floats(0.05, 0.8), st.sampled_from(["nu-svc", "nu-svr", "one-class"]))
def test_nu_bounds_the_weight_of_margin_errors_and_support_vectors(seed, nu, model_name):
    X, signal = make_sine_regression(300, seed=seed)
    labels = (signal > np.median(signal)).astype(int)
    y = {"nu-svc": labels, "nu-svr": signal, "one-class": np.zeros(300, int)}[model_name]
    weights = np.random.default_rng(seed).uniform(0.5, 1.5, 300)
    model = fit_on_arrays(X, y, model_name, weights=weights, nu=nu, gamma=8)
    decision_values = model.decision_function(X)[:, 0]
    margin_error_mask = {
        "nu-svc": decision_values * (2 * labels - 1) < 1 - 3e-3,
        "nu-svr": np.abs(signal - decision_values) > model.epsilons[0] + 3e-3,
        "one-class": decision_values < 0,
    }[model_name]
    assert weights[margin_error_mask].sum() <= nu * weights.sum()
    assert nu * weights.sum() <= weights[model.support_indices].sum()
