"""Classification and regression performance metrics, each with a 95% confidence interval."""

import math
from dataclasses import dataclass

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.metrics.confidence_intervals import (
    IntervalEstimate,
    compute_interval_half_width,
    estimate_mean_squared_error,
    estimate_stratified_proportion,
)
from svm_engine.metrics.curves import RocCurve, compute_auc_interval
from svm_engine.metrics.prediction_set import PredictionSet
from svm_engine.metrics.scoring import BalancedErrorRate, CostWeightedErrorRate, ErrorRate

# By key of `METRICS`. None marks an undefined metric, such as a proportion of zero rows.
type MetricValues = dict[str, IntervalEstimate | None]

_MAX_LOG_HALF_WIDTH = 50  # Prevents overflow.


@dataclass(frozen=True, eq=False)
class ClassificationMetrics:
    """The performance metrics of class predictions.

    Metrics that depend on the class distribution use the prior probabilities of `metric`, if any.
    """

    predictions: PredictionSet
    metric: ErrorRate
    class_count: int

    @property
    def confusion_matrix(self) -> Array:
        """Weighted counts per repeat, indexed by (actual, predicted). Unseen classes add a row."""
        predictions = self.predictions
        size = self.class_count + 1
        flat_indices = predictions.y_true * size + predictions.y_pred
        weight_sums = np.bincount(flat_indices, predictions.weights, minlength=size**2)
        counts = weight_sums.reshape(size, size) / predictions.repeat_count
        row_count = size if counts[-1].any() else self.class_count
        return counts[:row_count, :-1]

    @property
    def population_weights(self) -> Array:
        """The sample weights, rescaled so that the classes match their prior probabilities."""
        prior_ratios, _ = self._compute_prior_ratios_and_costs()
        return self.predictions.weights * prior_ratios[self.predictions.y_true]

    @property
    def mean_cost(self) -> float:
        """The expected cost per row if every prediction were wrong."""
        _, class_costs = self._compute_prior_ratios_and_costs()
        row_costs = class_costs[self.predictions.y_true]
        return float(np.average(row_costs, weights=self.population_weights))

    def compute_overall_metrics(self) -> MetricValues:
        """Compute the error and, where they apply, the balanced and cost-weighted errors."""
        predictions = self.predictions
        y_true = predictions.y_true
        all_rows_mask = np.ones(predictions.row_indices.size, bool)
        error_mask = y_true != predictions.y_pred
        values = {
            "error": self._estimate_proportion(error_mask, all_rows_mask, predictions.weights)
        }
        if not np.ptp(y_true):
            return values
        class_weighted_metrics: list[ErrorRate] = [BalancedErrorRate()]
        if isinstance(self.metric, CostWeightedErrorRate):
            class_weighted_metrics.append(self.metric)
        for metric in class_weighted_metrics:
            weights = metric.compute_sample_weights(y_true, predictions.weights)
            values[metric.name] = self._estimate_proportion(
                error_mask, all_rows_mask, weights, y_true
            )
        weighted_error = values.get("weighted-error")
        if weighted_error is not None:
            values["expected-cost"] = _scale_estimate(weighted_error, self.mean_cost)
        return values

    def compute_class_metrics(self, class_index: int) -> MetricValues:
        """Compute the one-vs-rest sensitivity, specificity and predictive values of a class."""
        actual_mask = self.predictions.y_true == class_index
        predicted_mask = self.predictions.y_pred == class_index
        correct_mask = actual_mask == predicted_mask
        weights = self.population_weights
        ppv = self._estimate_proportion(correct_mask, predicted_mask, weights)
        npv = self._estimate_proportion(correct_mask, ~predicted_mask, weights)
        return {
            "sensitivity": self._estimate_proportion(correct_mask, actual_mask, weights),
            "specificity": self._estimate_proportion(correct_mask, ~actual_mask, weights),
            "ppv": ppv,
            "npv": npv,
            "p-error-rate": _compute_complement(ppv),
            "n-error-rate": _compute_complement(npv),
        }

    def compute_roc(self) -> RocCurve | None:
        """Compute the ROC curve of the positive class; None if no row, or every row, is in it."""
        positive_mask = self._positive_mask
        if positive_mask.all() or not positive_mask.any():
            return None
        return RocCurve.from_scores(self.predictions.scores, positive_mask, self.population_weights)

    def compute_auc(self, roc: RocCurve | None) -> IntervalEstimate | None:
        """Compute the area under the result of `compute_roc`."""
        if roc is None:
            return None
        return compute_auc_interval(
            roc, self._positive_mask, self.population_weights, self.predictions
        )

    @property
    def _positive_mask(self) -> Array:
        return self.predictions.y_true == self.class_count - 1

    def _compute_prior_ratios_and_costs(self) -> tuple[Array, Array]:
        class_totals = np.bincount(self.predictions.y_true, self.predictions.weights)
        return self.metric.compute_prior_ratios_and_costs(class_totals)

    def _estimate_proportion(
        self, event_mask: Array, subset_mask: Array, weights: Array, strata: Array | None = None
    ) -> IntervalEstimate | None:
        if not subset_mask.any():
            return None
        if strata is None:
            strata = np.zeros(subset_mask.size, np.intp)
        groups = self.predictions.groups
        return estimate_stratified_proportion(
            event_mask[subset_mask],
            weights[subset_mask],
            strata[subset_mask],
            None if groups is None else groups[subset_mask],
            self.predictions.design_effect,
        )


def compute_regression_metrics(predictions: PredictionSet) -> MetricValues:
    """Compute the weighted RMSE, MAE and R².

    Parameters
    ----------
    predictions : PredictionSet
        Regression predictions.

    Returns
    -------
    MetricValues
        With the keys "rmse", "mae" and "r2". R² is None if `y_true` is constant.
    """
    y_true = predictions.y_true
    residuals = y_true - predictions.y_pred
    normalized_weights = predictions.weights / predictions.weights.sum()
    mse, mse_lower, mse_upper = estimate_mean_squared_error(
        residuals, predictions.weights, predictions.groups, predictions.design_effect
    )
    squared_deviations = (y_true - normalized_weights @ y_true) ** 2
    mae = float(normalized_weights @ np.abs(residuals))
    variance = float(normalized_weights @ squared_deviations)

    def estimate_on_log_scale(value: float, log_influences: Array) -> IntervalEstimate:
        """Return a delta-method interval whose bounds cannot be negative."""
        half_width = compute_interval_half_width(
            normalized_weights * log_influences, predictions.sampling_unit_ids
        )
        factor = math.exp(
            min(half_width * predictions.variance_inflation**0.5, _MAX_LOG_HALF_WIDTH)
        )
        return value, value / factor, value * factor

    mae_influences = np.abs(residuals) / mae - 1 if mae else np.abs(residuals)
    values: MetricValues = {
        "rmse": (math.sqrt(mse), math.sqrt(mse_lower), math.sqrt(mse_upper)),
        "mae": estimate_on_log_scale(mae, mae_influences),
        "r2": None,
    }
    if variance > 0:
        influences = residuals**2 / (mse or 1) - squared_deviations / variance
        values["r2"] = _compute_complement(estimate_on_log_scale(mse / variance, influences))
    return values


def _compute_complement(estimate: IntervalEstimate | None) -> IntervalEstimate | None:
    if estimate is None:
        return None
    value, lower, upper = estimate
    return 1 - value, 1 - upper, 1 - lower


def _scale_estimate(estimate: IntervalEstimate, factor: float) -> IntervalEstimate:
    value, lower, upper = estimate
    return value * factor, lower * factor, upper * factor
