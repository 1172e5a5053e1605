"""Manual and minimum-cost decision thresholds."""

import numpy as np
import pytest

from svm_engine.inspection.evaluation import evaluate_result
from svm_engine.pipeline.threshold import apply_threshold, find_min_cost_threshold
from tests.support import make_gaussian_classes, make_numeric_table, run_analysis


@pytest.mark.parametrize("probability", [False, True])
def test_threshold_applies_to_all_predictions_and_to_the_model(probability):
    X, y = make_gaussian_classes(150, cluster_std=1)
    original = run_analysis(
        make_numeric_table(X, y), C=1, gamma=1, probability=probability, class_costs=(("1", 3),)
    )
    thresholded = apply_threshold(original, 0.6)
    model = thresholded.final_fit.model
    y_pred = thresholded.final_fit.training_predictions.y_pred
    scores = thresholded.validation.predictions.scores
    np.testing.assert_array_equal(model.decision_rule.predict(model.decision_function(X)), y_pred)
    assert y_pred.sum() != original.final_fit.training_predictions.y_pred.sum()
    assert evaluate_result(thresholded).confusion_matrix[:, 1].sum() == np.sum(scores >= 0.6)
    errors = [
        apply_threshold(original, threshold).validation.estimate.error
        for threshold in (find_min_cost_threshold(original), *scores)
    ]
    assert errors[0] == min(errors)


@pytest.mark.slow
def test_min_cost_threshold_is_tuned_inside_the_folds():
    tables = [
        make_numeric_table(np.random.default_rng(seed).normal(size=(40, 3)), np.arange(40) % 2)
        for seed in range(12)
    ]
    results = [run_analysis(table, C=1, gamma=5, threshold="cheapest") for table in tables]
    post_hoc_errors = [
        apply_threshold(result, find_min_cost_threshold(result)).validation.estimate.error
        for result in results
    ]
    assert np.mean([result.validation.estimate.error for result in results]) > 0.45
    assert np.mean(post_hoc_errors) < 0.45
    assert len({result.final_fit.model.threshold for result in results}) == 12
