"""Permutation importance and learning curves."""

import numpy as np
import pytest

from svm_engine.core.progress import ProgressMonitor
from svm_engine.inspection.learning_curve import compute_learning_curve
from svm_engine.inspection.permutation_importance import compute_permutation_importance
from svm_engine.inspection.shapley import compute_shapley_explanation
from tests.support import (
    make_numeric_table,
    make_review_texts,
    make_sine_regression,
    parse_table_from_columns,
    run_analysis,
)


def test_importance_identifies_interacting_inputs():
    X = np.random.default_rng(0).normal(size=(300, 5))
    result = run_analysis(make_numeric_table(X, X[:, 1] * X[:, 3] > 0), C=100, gamma=2)
    importance = compute_permutation_importance(result, ProgressMonitor())
    assert set(importance.input_names[:2]) == {"x2", "x4"}
    assert importance.error_increase[1] > 0.3
    assert np.abs(importance.error_increase[2:]).max() < 0.04


def test_importance_of_overfitted_noise_is_near_zero():
    table = make_numeric_table(np.random.default_rng(0).normal(size=(400, 2)), np.arange(400) % 2)
    importance = compute_permutation_importance(
        run_analysis(table, C=1e4, gamma=3000), ProgressMonitor()
    )
    assert np.abs(importance.error_increase).max() < 0.07


def test_text_column_is_permuted_as_one_input_but_explained_by_word():
    texts, labels = make_review_texts()
    table = parse_table_from_columns(age=np.arange(200) % 7 / 2, note=texts, y=labels)
    result = run_analysis(table, kernel="linear", C=1)
    assert compute_permutation_importance(result, ProgressMonitor()).input_names == ["note", "age"]
    explanation = compute_shapley_explanation(result, 1, ProgressMonitor())
    assert explanation.input_labels[0] == f"“{texts[1].split()[0].lower()}”"


def test_learning_curve_decreases_to_the_validation_error():
    table = make_numeric_table(*make_sine_regression(400))
    result = run_analysis(table, C=5, gamma=8, epsilon=0.1, validation_folds=3)
    curve = compute_learning_curve(result, ProgressMonitor())
    assert curve.validation_errors[-1] == pytest.approx(result.validation.estimate.error)
    assert curve.row_counts[-1] in (266, 267)
    assert curve.validation_errors[0] > 1.5 * curve.validation_errors[-1]
    assert 1.5 * curve.validation_errors[-1] > curve.training_errors[-1]
