"""ROC, precision-recall and calibration curves of a binary classifier."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from svm_engine.core.array_types import Array
from svm_engine.metrics.confidence_intervals import (
    IntervalEstimate,
    compute_interval_half_width,
    compute_wilson_interval,
)
from svm_engine.metrics.prediction_set import PredictionSet

_CALIBRATION_BIN_COUNT = 10


@dataclass(frozen=True, eq=False, kw_only=True)
class RocCurve:
    """A weighted ROC curve. At point k, the k highest distinct scores are predicted positive.

    Attributes
    ----------
    unique_scores : ndarray of shape (score_count,)
        The distinct scores, in decreasing order.
    score_indices : ndarray of shape (row_count,)
        The index of each row's score in `unique_scores`.
    true_positives, false_positives : ndarray of shape (score_count + 1,)
        The weighted counts at each point.
    """

    unique_scores: Array
    score_indices: Array
    true_positives: Array
    false_positives: Array

    @classmethod
    def from_scores(cls, scores: Array, positive_mask: Array, weights: Array) -> RocCurve:
        """Compute the curve.

        Parameters
        ----------
        scores : ndarray of shape (row_count,)
            Higher values favor the positive class.
        positive_mask : ndarray of shape (row_count,), dtype bool
            The rows whose actual class is positive.
        weights : ndarray of shape (row_count,)
            The sample weights.
        """
        negated_scores, score_indices = np.unique(-scores, return_inverse=True)

        def accumulate_weights(mask: Array) -> Array:
            return np.append(0.0, np.bincount(score_indices, weights * mask).cumsum())

        return cls(
            unique_scores=-negated_scores,
            score_indices=score_indices,
            true_positives=accumulate_weights(positive_mask),
            false_positives=accumulate_weights(~positive_mask),
        )

    @cached_property
    def true_positive_rate(self) -> Array:
        return self.true_positives / self.true_positives[-1]

    @cached_property
    def false_positive_rate(self) -> Array:
        return self.false_positives / self.false_positives[-1]

    @cached_property
    def precision(self) -> Array:
        """The precision at each point. Point 0, where it is undefined, repeats point 1."""
        precision = self.true_positives[1:] / (self.true_positives + self.false_positives)[1:]
        return np.append(precision[0], precision)

    @cached_property
    def thresholds(self) -> Array:
        """A threshold for each point: midway between two scores, or just outside their range."""
        scores = self.unique_scores
        margin = 1e-9 * (np.ptp(scores) or 1)
        midpoints = (scores[:-1] + scores[1:]) / 2
        return np.concatenate(([scores[0] + margin], midpoints, [scores[-1] - margin]))

    @property
    def area_under_curve(self) -> float:
        return float(np.trapezoid(self.true_positive_rate, self.false_positive_rate))

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.true_positive_rate) @ self.precision[1:])

    @property
    def min_cost_threshold(self) -> float:
        """The threshold with the minimum weighted error; the middle one if several are tied."""
        costs = self.false_positives - self.true_positives  # The weighted error, up to a constant.
        tolerance = 1e-12 * (self.true_positives + self.false_positives)[-1]
        best_indices = (costs <= costs.min() + tolerance).nonzero()[0]
        return float(self.thresholds[best_indices[best_indices.size // 2]])


def compute_auc_interval(
    roc: RocCurve, positive_mask: Array, weights: Array, predictions: PredictionSet
) -> IntervalEstimate:
    """Compute the AUC, with a 95% interval from DeLong's variance on the logit scale.

    At an AUC of 0 or 1 that variance vanishes, so the interval derives from Wilson's for the
    smaller class.

    Parameters
    ----------
    roc : RocCurve
        The curve of `predictions`.
    positive_mask, weights : ndarray of shape (row_count,)
        The arguments with which `roc` was computed.
    predictions : PredictionSet
        Provides the sampling units and the variance inflation.
    """
    auc = min(roc.area_under_curve, 1.0)
    unit_ids = predictions.sampling_unit_ids
    if not 1e-9 < auc < 1 - 1e-9:
        unit_count = min(np.unique(unit_ids[mask]).size for mask in (positive_mask, ~positive_mask))
        lower, upper = compute_wilson_interval(np.array(auc * unit_count), np.array(unit_count))
        return auc, (float(lower) + auc) / 2, (float(upper) + auc) / 2
    # DeLong's placement values: the fraction of each class on one side of each row's score.
    positives_above, negatives_below = (
        ((rates[:-1] + rates[1:]) / 2)[roc.score_indices]
        for rates in (roc.true_positive_rate, 1 - roc.false_positive_rate)
    )
    influences = np.where(
        positive_mask,
        (negatives_below - auc) / roc.true_positives[-1],
        (positives_above - auc) / roc.false_positives[-1],
    )
    half_width = compute_interval_half_width(weights * influences, unit_ids)
    logit_margin = half_width * predictions.variance_inflation**0.5 / (auc * (1 - auc))
    return auc, float(expit(logit(auc) - logit_margin)), float(expit(logit(auc) + logit_margin))


def compute_calibration_curve(
    probabilities: Array, positive_mask: Array, weights: Array
) -> tuple[Array, Array]:
    """Compute a reliability curve over ten equal-width bins, omitting nearly empty ones.

    Parameters
    ----------
    probabilities : ndarray of shape (row_count,)
        The predicted probabilities of the positive class.
    positive_mask : ndarray of shape (row_count,), dtype bool
        The rows whose actual class is positive.
    weights : ndarray of shape (row_count,)
        The sample weights.

    Returns
    -------
    mean_probabilities, positive_fractions : ndarray of shape (bin_count,)
    """
    bin_indices = np.minimum(
        probabilities * _CALIBRATION_BIN_COUNT, _CALIBRATION_BIN_COUNT - 1
    ).astype(np.intp)
    min_bin_size = min(5, math.ceil(bin_indices.size / 20))
    bin_mask = np.bincount(bin_indices) >= min_bin_size
    weight_sums = np.bincount(bin_indices, weights)[bin_mask]
    probability_sums = np.bincount(bin_indices, weights * probabilities)[bin_mask]
    positive_sums = np.bincount(bin_indices, weights * positive_mask)[bin_mask]
    return probability_sums / weight_sums, positive_sums / weight_sums
