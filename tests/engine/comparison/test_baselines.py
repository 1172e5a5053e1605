"""The configuration of the baseline estimators."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from svm_engine.comparison.baselines import build_baselines
from tests.support import make_gaussian_classes


@pytest.mark.parametrize("class_count", [0, 2, 3])
def test_large_data_estimator_matches_the_default_on_collinear_inputs(class_count):
    X, y = make_gaussian_classes(12_000, 4, class_count or 2, cluster_std=2)
    X = np.column_stack((X * (1, 1, 0.1, 100), np.eye(3)[np.digitize(X[:, 0], (-1, 1))]))
    baselines = build_baselines("classification" if class_count else "regression", 0)
    (large_data_baseline,) = (
        baseline for baseline in baselines if baseline.large_data_estimator is not None
    )

    def fit_predict(baseline):
        return baseline.predict(baseline.fit(X, y, np.ones(y.size), 0), X, class_count)

    expected = fit_predict(replace(large_data_baseline, large_data_estimator=None))
    np.testing.assert_allclose(fit_predict(large_data_baseline), expected, atol=1e-5)


@pytest.mark.parametrize("C", [0.1, 10])
def test_logistic_regression_value_is_the_inverse_regularization_strength(C):
    X, y = make_gaussian_classes(60, cluster_std=2)
    baselines = {baseline.name: baseline for baseline in build_baselines("classification", 0)}
    estimator = baselines["Logistic regression"].fit(X, y, np.ones(y.size), C)
    residuals = y - estimator.predict_proba(X)[:, 1]
    # Stationarity of C * log loss + |w|² / 2.
    np.testing.assert_allclose(estimator.coef_[0] / C, X.T @ residuals, atol=0.01)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_baseline_estimators_use_no_deprecated_parameter(task):
    """`Baseline.fit` suppresses warnings, so each configured estimator is fitted again here."""
    X, y = make_gaussian_classes(60)
    for baseline in build_baselines(task, 0):
        estimator = clone(baseline.fit(X, y, np.ones(y.size), baseline.parameter_values[0]))
        with warnings.catch_warnings(record=True, action="always") as records:
            estimator.fit(X, y)
        categories = {record.category for record in records}
        assert categories <= {ConvergenceWarning}, baseline.name
