"""Scoring metrics and their confidence intervals."""

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import balanced_accuracy_score

from svm_engine.metrics.scoring import (
    BalancedErrorRate,
    CostWeightedErrorRate,
    ErrorRate,
    RootMeanSquaredError,
    select_default_metric,
)


@pytest.mark.parametrize(("error_count", "row_count"), [(11, 2000), (0, 100), (48, 303), (7, 7)])
def test_error_rate_interval_matches_wilson(error_count, row_count):
    y_true = np.arange(row_count) % 2
    y_pred = y_true ^ (np.arange(row_count) < error_count)
    estimate = ErrorRate().estimate_error(y_true, y_pred, np.ones(row_count), 0, "")
    expected_interval = binomtest(error_count, row_count).proportion_ci(method="wilson")
    assert estimate.error == error_count / row_count
    assert estimate.interval == pytest.approx(expected_interval, abs=1e-6)
    assert estimate.baseline_error == pytest.approx(y_true.mean())


def test_balanced_error_interval_has_nominal_coverage():
    rng = np.random.default_rng(0)
    y_true = np.repeat([0, 1], [500, 30])
    covered_count = 0
    for _ in range(1000):
        y_pred = y_true ^ (rng.random(530) < np.where(y_true, 0.3, 0.1))
        estimate = BalancedErrorRate().estimate_error(y_true, y_pred, np.ones(530), 0, "")
        covered_count += estimate.interval[0] <= 0.2 <= estimate.interval[1]
    assert 930 <= covered_count <= 975
    assert estimate.error == pytest.approx(1 - balanced_accuracy_score(y_true, y_pred))
    assert estimate.baseline_error == pytest.approx(0.5)


def test_default_metric_is_balanced_if_a_class_is_under_a_quarter_of_the_largest():
    assert select_default_metric(np.array([100, 25])).name == "error"
    assert select_default_metric(np.array([100, 60, 24])).name == "balanced-error"


@pytest.mark.parametrize(
    ("false_negatives", "false_positives", "class_sizes", "cost_ratio", "published"),
    [(13, 56, (226, 75), 3, 0.211), (9, 288, (2154, 179), 6, 0.106)],
)
def test_weighted_error_matches_cherkassky(
    false_negatives, false_positives, class_sizes, cost_ratio, published
):
    negative_count, positive_count = class_sizes
    y_true = np.repeat([0, 1], class_sizes)
    error_mask = np.concatenate(
        (np.arange(negative_count) < false_positives, np.arange(positive_count) < false_negatives)
    )
    metric = CostWeightedErrorRate((1, cost_ratio), (None, None))
    weights = np.ones(y_true.size)
    dummy_prediction = metric.fit_dummy_prediction(y_true, weights)
    estimate = metric.estimate_error(y_true, y_true ^ error_mask, weights, dummy_prediction, "")
    assert estimate.error == pytest.approx(published, abs=5e-4)
    positive_cost = cost_ratio * positive_count
    assert estimate.baseline_error == pytest.approx(
        min(positive_cost, negative_count) / (positive_cost + negative_count)
    )


def test_unspecified_priors_are_proportional_to_class_totals():
    metric = CostWeightedErrorRate((1, 1, 1), (None, 0.2, None))
    contributions = metric.compute_class_contributions(np.array([30.0, 500, 10]))
    assert contributions == pytest.approx([0.6, 0.2, 0.2])


@pytest.mark.parametrize("row_count", [15, 300])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_rmse_interval_has_nominal_coverage(row_count, is_weighted):
    rng = np.random.default_rng(0)
    covered_count = 0
    for _ in range(1000):
        weights = rng.uniform(0.1, 2, row_count) if is_weighted else np.ones(row_count)
        estimate = RootMeanSquaredError().estimate_error(
            rng.normal(0, 3, row_count), np.zeros(row_count), weights, 0, ""
        )
        covered_count += estimate.interval[0] <= 3 <= estimate.interval[1]
    assert 930 <= covered_count <= 980
