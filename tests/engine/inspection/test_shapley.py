"""Shapley values of one row."""

from itertools import permutations

import numpy as np
import pytest

from svm_engine.core.progress import ProgressMonitor
from svm_engine.inspection.shapley import compute_shapley_explanation
from tests.support import make_gaussian_classes, make_numeric_table, run_analysis


def test_multiclass_explanation_uses_a_submodel_of_the_predicted_class():
    X = np.repeat([0.0, 5, 6.5], 20)[:, None] + np.random.default_rng(0).normal(size=(60, 2)) / 9
    result = run_analysis(make_numeric_table(X, np.arange(60) // 20), C=10, kernel="linear")
    for row_index, class_index in ((0, 0), (30, 1)):
        explanation = compute_shapley_explanation(result, row_index, ProgressMonitor())
        assert class_index in result.context.strategy.get_class_pair(explanation.submodel_index)


def test_shapley_values_match_the_mean_over_all_permutations():
    X, y = make_gaussian_classes(80)
    result = run_analysis(make_numeric_table(X, y), C=5, gamma=3)
    model = result.final_fit.model
    reference_row = np.median(X, axis=0)
    expected = np.zeros(4)
    for order in permutations(range(4)):
        coalitions = [
            np.where(np.isin(range(4), order[:size]), X[7], reference_row) for size in range(5)
        ]
        expected[list(order)] += np.diff(model.decision_function(np.array(coalitions))[:, 0]) / 24
    explanation = compute_shapley_explanation(result, 7, ProgressMonitor())
    actual = explanation.shapley_values[np.argsort(explanation.input_labels)]
    np.testing.assert_allclose(actual, expected, atol=1e-4)


def test_shapley_values_of_many_inputs_sum_to_the_decision_value():
    X, y = make_gaussian_classes(80, 30, cluster_std=4)
    result = run_analysis(make_numeric_table(X, y), C=5, kernel="linear", scale="none")
    explanation = compute_shapley_explanation(result, 3, ProgressMonitor())
    coefficients = result.final_fit.model.svm.compute_hyperplane(0)[0]
    contributions = coefficients * (X[3] - np.median(X, axis=0))
    largest_indices = np.argsort(-np.abs(contributions))[:10]
    np.testing.assert_allclose(explanation.shapley_values[:10], contributions[largest_indices])
    expected = result.final_fit.training_predictions.decision_values[3, 0]
    assert explanation.base_value + explanation.shapley_values.sum() == pytest.approx(expected)
