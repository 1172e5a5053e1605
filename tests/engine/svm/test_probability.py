"""Platt scaling, pairwise coupling and minimum-cost prediction."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from svm_engine.svm.multiclass import OneVsOne, OneVsRest
from svm_engine.svm.probability import Calibration, fit_calibration


def build_logistic_calibration(strategy):
    """Return the calibration in which every sigmoid is the standard logistic function."""
    return Calibration(
        strategy=strategy,
        slopes=-np.ones(strategy.submodel_count),
        offsets=np.zeros(strategy.submodel_count),
        prior_ratios=np.ones(strategy.class_count),
        class_costs=np.ones(strategy.class_count),
    )


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_sigmoid_matches_logistic_regression_on_platt_targets(scale):
    rng = np.random.default_rng(0)
    y = (rng.random(300) < 0.3).astype(int)
    weights = rng.integers(1, 4, 300).astype(float)
    decision_values = (2 * y - 1 + 1.5 * rng.normal(size=300))[:, None]
    weights /= weights.mean()
    positive_count = weights @ y
    negative_count = weights @ (1 - y)
    targets = np.where(y, (positive_count + 1) / (positive_count + 2), 1 / (negative_count + 2))
    # A soft target is equivalent to two weighted rows with opposite labels.
    reference = LogisticRegression(alpha=1e-12, tol=1e-10).fit(
        np.vstack((decision_values, decision_values)),
        np.repeat([1, 0], 300),
        np.concatenate((weights * targets, weights * (1 - targets))),
    )
    calibration = fit_calibration(OneVsOne(2), scale * decision_values, y, scale * weights)
    actual = calibration.predict_proba(scale * decision_values)
    np.testing.assert_allclose(actual, reference.predict_proba(decision_values), atol=1e-5)


def test_anticorrelated_decision_values_give_the_base_rate():
    y = (np.arange(98) < 29).astype(int)
    calibration = fit_calibration(OneVsOne(2), 1.0 - 2 * y[:, None], y, np.ones(98))
    assert calibration.predict_proba(np.array([[-5.0], [5]]))[:, 1] == pytest.approx([0.3, 0.3])
    assert calibration.decision_threshold is None


def test_coupling_minimizes_the_disagreement_with_pairwise_probabilities():
    strategy = OneVsOne(4)
    decision_values = np.random.default_rng(0).normal(size=(5, 6))
    negative_classes, positive_classes = strategy.class_pairs.T

    def compute_disagreement(p, pairwise):
        return np.sum((pairwise * p[negative_classes] - (1 - pairwise) * p[positive_classes]) ** 2)

    probabilities = build_logistic_calibration(strategy).predict_proba(decision_values)
    for row_values, actual in zip(decision_values, probabilities, strict=True):
        solution = minimize(
            compute_disagreement,
            np.full(4, 0.25),
            args=(1 / (1 + np.exp(-row_values)),),
            constraints={"type": "eq", "fun": lambda p: p.sum() - 1},
            tol=1e-14,
        )
        np.testing.assert_allclose(actual, solution.x, atol=1e-5)


@pytest.mark.parametrize("strategy", [OneVsOne(2), OneVsOne(5), OneVsRest(5)], ids=str)
def test_prediction_maximizes_probability_times_cost(strategy):
    rng = np.random.default_rng(0)
    prior_ratios, class_costs = rng.uniform(0.1, 9, (2, strategy.class_count))
    calibration = replace(
        build_logistic_calibration(strategy), prior_ratios=prior_ratios, class_costs=class_costs
    )
    decision_values = rng.normal(size=(2000, strategy.submodel_count))
    decision_values *= rng.choice([1, 1e3], (2000, 1))
    probabilities = calibration.predict_proba(decision_values)
    y_pred = calibration.predict(decision_values)
    margins = calibration.compute_class_margins(decision_values)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert probabilities.min() > 0
    assert (margins[y_pred, np.arange(2000)] >= 0).all()
    if strategy.class_count == 2:
        np.testing.assert_array_equal(y_pred, probabilities[:, 1] > calibration.threshold)
        np.testing.assert_array_equal(
            y_pred, decision_values[:, 0] > calibration.decision_threshold
        )
