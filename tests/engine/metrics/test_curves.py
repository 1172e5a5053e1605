"""ROC and calibration curves, against scikit-learn."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

from svm_engine.metrics.curves import RocCurve, compute_calibration_curve


@pytest.mark.parametrize("seed", range(10))
def test_roc_curve_with_ties_and_weights_matches_sklearn(seed):
    rng = np.random.default_rng(seed)
    positive_mask = rng.random(80) < 0.3
    weights = rng.uniform(0.2, 3, 80)
    scores = (rng.normal(size=80) + positive_mask).round(1)
    roc = RocCurve.from_scores(scores, positive_mask, weights)
    expected_fpr, expected_tpr, _ = metrics.roc_curve(
        positive_mask, scores, drop_intermediate=False, sample_weight=weights
    )
    np.testing.assert_allclose(roc.false_positive_rate, expected_fpr)
    np.testing.assert_allclose(roc.true_positive_rate, expected_tpr)
    assert roc.area_under_curve == pytest.approx(
        metrics.roc_auc_score(positive_mask, scores, sample_weight=weights)
    )
    assert roc.average_precision == pytest.approx(
        metrics.average_precision_score(positive_mask, scores, sample_weight=weights)
    )
    costs = [
        weights @ ((scores >= threshold) != positive_mask)
        for threshold in (roc.min_cost_threshold, *scores, 99)
    ]
    assert costs[0] == pytest.approx(min(costs))
    true_positives = [
        weights @ (positive_mask & (scores >= threshold)) for threshold in roc.thresholds
    ]
    np.testing.assert_allclose(true_positives, roc.true_positives)


def test_calibration_curve_matches_sklearn():
    uniform_draws, probabilities = np.random.default_rng(0).random((2, 900))
    positive_mask = uniform_draws < probabilities**2
    expected = calibration_curve(positive_mask, probabilities, n_bins=10, strategy="uniform")[::-1]
    np.testing.assert_allclose(
        compute_calibration_curve(probabilities, positive_mask, np.ones(900)), expected
    )
