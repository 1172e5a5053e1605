"""Fast leave-one-out decision values against a refit per row."""

import numpy as np
import pytest
import sklearn.svm
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import LeaveOneOut, cross_val_score

import svm_engine
from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.core.progress import ProgressMonitor
from svm_engine.cross_validation.folds import Fold
from svm_engine.cross_validation.leave_one_out import LeaveOneOutPathFitter
from svm_engine.cross_validation.path_fitter import PathFitter
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.svm.multiclass import build_strategy
from tests.support import make_gaussian_classes, make_sine_regression


def compute_left_out_decisions(X, y, task, params):
    folds = [Fold(train, np.ones(train.size), test) for train, test in LeaveOneOut().split(X)]
    strategy = build_strategy(task, int(y.max()) + 1)
    decisions = {}

    def on_fit(_params, fold_index, fold_decisions, _status):
        decisions[fold_index] = fold_decisions[0]

    fitter = LeaveOneOutPathFitter(
        X=X, y=y, strategy=strategy, folds=folds, solver_options=SolverOptions(tol=1e-7)
    )
    fitter.run([params], on_fit, ProgressMonitor(), range(y.size))
    return np.array([decisions[index] for index in range(y.size)])


def assert_matches_refits(actual, reference, X, y):
    """Skip a fit without a free support vector, because its optimal bias is not unique."""
    for train_indices, (row_index,) in LeaveOneOut().split(X):
        reference.fit(X[train_indices], y[train_indices])
        relative_alpha = np.abs(reference.dual_coef_) / reference.C
        if ((relative_alpha > 1e-6) & (relative_alpha < 1 - 1e-6)).any():
            expected = getattr(reference, "decision_function", reference.predict)(X[[row_index]])[0]
            assert actual[row_index, 0] == pytest.approx(expected, abs=2e-3)


@pytest.mark.slow
@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from(["rbf", "linear"]), st.sampled_from([0.3, 3, 30]))
def test_left_out_decisions_match_refits_without_the_row(seed, kernel, C):
    X, y = make_gaussian_classes(40, 3, cluster_std=1.5, seed=seed)
    values = {"C": C, "gamma": 0.5}
    params = Hyperparameters.from_values("c-svc", kernel, values)
    actual = compute_left_out_decisions(X, y, "classification", params)
    assert_matches_refits(actual, sklearn.svm.SVC(kernel=kernel, tol=1e-8, **values), X, y)

    X, y = make_sine_regression(40, seed=seed)
    values = {**values, "epsilon": 0.1}
    params = Hyperparameters.from_values("epsilon-svr", kernel, values)
    actual = compute_left_out_decisions(X, y, "regression", params)
    assert_matches_refits(actual, sklearn.svm.SVR(kernel=kernel, tol=1e-8, **values), X, y)


@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.slow
def test_leave_one_out_grid_search_does_not_refit_per_row(class_weight, monkeypatch):
    X, y = make_gaussian_classes(90, 3, 3, cluster_std=1.5)
    row_mask = (y > 0) | (np.arange(90) < 30)
    X = X[row_mask]
    y = y[row_mask]
    monkeypatch.setattr(PathFitter, "run", None)
    options = {"gamma": 0.5, "class_weight": class_weight, "tol": 1e-7}
    search = svm_engine.GridSearchCV(svm_engine.SVC(**options), {"C": [1, 30]}, cv=LeaveOneOut())
    results = search.fit(X, y).cv_results_
    for candidate_index, C in enumerate((1, 30)):
        reference = sklearn.svm.SVC(C=C, break_ties=False, **options)
        actual = [results[f"split{index}_test_score"][candidate_index] for index in range(y.size)]
        assert actual == cross_val_score(reference, X, y, cv=LeaveOneOut()).tolist()


def test_single_row_class_is_misclassified_when_left_out():
    X, y = make_gaussian_classes(30, cluster_std=0.2)
    X[0] = 9
    y[0] = 2
    params = Hyperparameters.from_values("c-svc", "rbf", {"C": 10, "gamma": 0.5})
    decisions = compute_left_out_decisions(X, y, "classification", params)
    y_pred = build_strategy("classification", 3).predict(decisions)
    assert (y_pred != y).nonzero()[0].tolist() == [0]
