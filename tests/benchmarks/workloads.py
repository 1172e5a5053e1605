"""The operations that solver_timing.py times.

Each `prepare_*` function takes `(implementation, problem, X, y)` and returns two callables: the
operation to time, and one that then returns the result to compare between implementations.
"""

import numpy as np
from scipy.sparse import issparse
from sklearn.metrics.pairwise import pairwise_kernels, rbf_kernel
from sklearn.model_selection import GridSearchCV, LeaveOneOut, StratifiedKFold, cross_val_predict

import svm_engine
from tests.benchmarks.implementations import (
    SVR_EPSILON,
    WORKBENCH,
    build_estimator,
    compute_decision_values,
)
from tests.benchmarks.problems import PARAM_GRID

COMPARED_ROW_COUNT = 500
KKT_ROW_COUNT = 2000
BATCH_ROW_COUNT = 10_000


def build_estimator_input(problem, X, X_train):
    """Return X, or its kernel matrix with X_train if the kernel is precomputed."""
    return rbf_kernel(X, X_train, gamma=0.5) if problem.kernel == "precomputed" else X


def compute_kkt_violation(estimator, problem, X, y):
    """Return the largest KKT violation on about KKT_ROW_COUNT rows, computed in float64."""
    kernel_params = dict(problem.params)
    C = kernel_params.pop("C", 1)
    kernel = kernel_params.pop("kernel", "rbf")
    X = np.asarray(X, float)
    if kernel == "rbf":
        X = X - X[0]  # The kernel is shift-invariant, and an offset would cost precision.
    beta = np.zeros(len(y))
    beta[estimator.support_] = estimator.dual_coef_[0]
    sample = slice(None, None, len(y) // KKT_ROW_COUNT + 1)
    kernel_matrix = pairwise_kernels(X[sample], X[estimator.support_], kernel, **kernel_params)
    decision_values = kernel_matrix @ beta[estimator.support_] + estimator.intercept_[0]
    if problem.is_regression:
        slack = np.abs(y[sample] - decision_values) - estimator.epsilon
    else:
        slack = 1 - (2 * y[sample] - 1) * decision_values
    alpha = np.abs(beta[sample])
    can_increase = alpha < C * (1 - 1e-6)
    can_decrease = alpha > 0
    return max((slack * can_increase).max(), (-slack * can_decrease).max())


def compute_primal_objective(estimator, problem, X, y):
    decision_values = compute_decision_values(estimator, X).reshape(len(y), -1)
    if problem.is_regression:
        slack = np.abs(decision_values[:, 0] - y) - SVR_EPSILON
    else:
        positive_classes = np.unique(y)[-decision_values.shape[1] :]
        signs = np.where(y[:, None] == positive_classes, 1, -1)
        slack = 1 - signs * decision_values
    weights = estimator.coef_.data if issparse(estimator.coef_) else estimator.coef_
    return float((weights**2).sum() / 2 + problem.params["C"] * np.maximum(slack, 0).sum())


def prepare_fit(implementation, problem, X, y):
    """The result is the decision values of about COMPARED_ROW_COUNT training rows."""
    estimator = build_estimator(implementation, problem)
    X_input = build_estimator_input(problem, X, X)
    step = len(y) // COMPARED_ROW_COUNT + 1
    return (
        lambda: estimator.fit(X_input, y),
        lambda: compute_decision_values(estimator, X_input[::step]),
    )


def prepare_edge_case_fit(implementation, problem, X, y):
    """The result is the KKT violation, because some peers stop far from the optimum here."""
    is_multiclass = not problem.is_regression and y.max() > 1
    if is_multiclass:
        return prepare_fit(implementation, problem, X, y)
    estimator = build_estimator(implementation, problem)
    return lambda: estimator.fit(X, y), lambda: compute_kkt_violation(estimator, problem, X, y)


def prepare_linear_fit(implementation, problem, X, y):
    """The result is the primal objective, because LIBLINEAR solves a slightly different problem."""
    estimator = build_estimator(implementation, problem)
    return lambda: estimator.fit(X, y), lambda: compute_primal_objective(estimator, problem, X, y)


def prepare_batch_prediction(implementation, problem, X, y, row_count=BATCH_ROW_COUNT):
    estimator = build_estimator(implementation, problem)
    estimator.fit(build_estimator_input(problem, X, X), y)
    X_new = build_estimator_input(problem, X[np.arange(row_count) % len(y)], X)
    predict = estimator.predict_proba if "probability" in problem.params else estimator.predict
    return lambda: predict(X_new), lambda: None


def prepare_single_prediction(implementation, problem, X, y):
    return prepare_batch_prediction(implementation, problem, X, y, row_count=1)


def prepare_grid_search(implementation, problem, X, y):
    """The result is the best cross-validation score."""
    splits = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
    search_class = svm_engine.GridSearchCV if implementation == WORKBENCH else GridSearchCV
    estimator = build_estimator(implementation, problem)
    search = search_class(estimator, PARAM_GRID, cv=splits, n_jobs=-1)
    return lambda: search.fit(X, y), lambda: search.best_score_


def prepare_leave_one_out(implementation, problem, X, y):
    """The result is the error rate or the mean squared error. The peer runs on all cores."""
    estimator = build_estimator(implementation, problem)
    errors = []

    def run_workbench():
        scoring = "neg_mean_squared_error" if problem.is_regression else None
        search = svm_engine.GridSearchCV(
            estimator, {}, cv=LeaveOneOut(), scoring=scoring, refit=False
        )
        score = search.fit(X, y).best_score_
        errors.append(-score if problem.is_regression else 1 - score)

    def run_peer():
        y_pred = cross_val_predict(estimator, X, y, cv=LeaveOneOut(), n_jobs=-1)
        errors.append(np.mean((y_pred - y) ** 2 if problem.is_regression else y_pred != y))

    return run_workbench if implementation == WORKBENCH else run_peer, lambda: errors[-1]
