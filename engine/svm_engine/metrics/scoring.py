"""Scoring metrics. One metric defines the training weights, the search score and the estimate."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.metrics.confidence_intervals import (
    estimate_mean_squared_error,
    estimate_stratified_proportion,
)
from svm_engine.svm.multiclass import MulticlassStrategy


@dataclass(frozen=True, kw_only=True)
class ErrorEstimate:
    """An estimate of the generalization error.

    Attributes
    ----------
    method_description : str
        Completes the sentence "Measured ...".
    metric_name : str
        A key of `METRICS`.
    error : float
        The value of the metric.
    interval : tuple of (float, float)
        The 95% confidence interval of `error`.
    baseline_error : float
        The value of the metric for `dummy_prediction`.
    dummy_prediction : float
        The best constant prediction: a class index, or the mean.
    has_constant_predictions : bool
        Whether all held-out rows got the same prediction (nearly the same, in regression).
    unweighted_error : float or None
        The error rate without class weights. None in regression.
    class_errors : tuple of float
        The error rate of each class; NaN for a class without held-out rows.
    """

    method_description: str
    metric_name: str
    error: float
    interval: tuple[float, float]
    baseline_error: float
    dummy_prediction: float
    has_constant_predictions: bool
    unweighted_error: float | None = None
    class_errors: tuple[float, ...] = ()


class Metric(ABC):
    """A scoring metric, for which lower is better.

    `sample_weight` always denotes the rows' weights from the data, before any class weighting.
    """

    name: ClassVar[str]

    def compute_sample_weights(self, y: Array, sample_weight: Array) -> Array:
        """Return each row's weight in the metric. The sum equals that of `sample_weight`.

        Parameters
        ----------
        y, sample_weight : ndarray of shape (row_count,)
            The targets and the weights from the data.
        """
        return sample_weight

    def compute_training_weights(self, y: Array, sample_weight: Array) -> Array:
        """Return each row's weight in a fit.

        Parameters
        ----------
        y, sample_weight : ndarray of shape (row_count,)
            The targets and the weights from the data.
        """
        return self.compute_sample_weights(y, sample_weight)

    def compute_score(self, mean_loss: float, mean_secondary_loss: float) -> float:
        """Convert the weighted means of the two results of `compute_losses` to a search score."""
        return mean_loss

    def compute_error_contributions(
        self, y_true: Array, y_pred: Array, sample_weight: Array
    ) -> Array:
        """Return each row's additive term of the error rate, or of the mean squared error.

        Parameters
        ----------
        y_true, y_pred, sample_weight : ndarray of shape (row_count,)
            The actual targets, the predictions and the weights from the data.
        """
        weights = self.compute_sample_weights(y_true, sample_weight)
        losses = (y_true - y_pred) ** 2 if y_true.dtype.kind == "f" else y_true != y_pred
        return np.asarray(losses * weights / weights.sum())

    @abstractmethod
    def compute_losses(
        self, strategy: MulticlassStrategy, y_true: Array, decision_values: Array
    ) -> tuple[Array, Array]:
        """Compute each row's loss.

        Parameters
        ----------
        strategy : MulticlassStrategy
            Converts decision values to predictions.
        y_true : ndarray of shape (row_count,)
            The actual targets.
        decision_values : ndarray of shape (row_count, submodel_count)
            The output of each submodel.

        Returns
        -------
        losses, secondary_losses : ndarray of shape (row_count,)
            The loss of the metric, and a finer one that breaks ties in a search.
        """

    @abstractmethod
    def fit_dummy_prediction(self, y: Array, sample_weight: Array) -> float:
        """Return the constant prediction that minimizes the metric.

        Parameters
        ----------
        y, sample_weight : ndarray of shape (row_count,)
            The targets and the weights from the data.
        """

    @abstractmethod
    def estimate_error(
        self,
        y_true: Array,
        y_pred: Array,
        sample_weight: Array,
        dummy_prediction: float | Array,
        method_description: str,
        groups: Array | None = None,
        design_effect: float = 1,
    ) -> ErrorEstimate:
        """Evaluate the metric on held-out predictions.

        Parameters
        ----------
        y_true, y_pred, sample_weight : ndarray of shape (row_count,)
            The actual targets, the predictions and the weights from the data.
        dummy_prediction : float or ndarray of shape (row_count,)
            The baseline's prediction, which may differ between folds.
        method_description : str
            Stored in the result.
        groups : ndarray of shape (row_count,), optional
            Group ids. Rows of one group may be correlated.
        design_effect : float, default=1
            The divisor of the effective sample size.
        """


@dataclass(frozen=True)
class RootMeanSquaredError(Metric):
    """RMSE. The search ignores targets outside `target_range`, so outliers cannot dominate it."""

    target_range: tuple[float, float] = (-math.inf, math.inf)

    name = "rmse"

    def compute_score(self, mean_loss: float, mean_secondary_loss: float) -> float:
        return math.sqrt(mean_loss)

    def compute_losses(
        self, strategy: MulticlassStrategy, y_true: Array, decision_values: Array
    ) -> tuple[Array, Array]:
        low, high = self.target_range
        inlier_mask = (low <= y_true) & (y_true <= high)
        return inlier_mask * (y_true - decision_values[:, 0]) ** 2, np.zeros(y_true.size)

    def fit_dummy_prediction(self, y: Array, sample_weight: Array) -> float:
        return float(np.average(y, weights=sample_weight))

    def estimate_error(
        self,
        y_true: Array,
        y_pred: Array,
        sample_weight: Array,
        dummy_prediction: float | Array,
        method_description: str,
        groups: Array | None = None,
        design_effect: float = 1,
    ) -> ErrorEstimate:
        mse_estimate = estimate_mean_squared_error(
            y_true - y_pred, sample_weight, groups, design_effect
        )
        error, lower, upper = map(math.sqrt, mse_estimate)
        baseline_error = math.sqrt(
            np.average((y_true - dummy_prediction) ** 2, weights=sample_weight)
        )
        is_constant = bool(y_pred.size > 1 and np.ptp(y_pred) < 0.01 * baseline_error)
        return ErrorEstimate(
            method_description=method_description,
            metric_name=self.name,
            error=error,
            interval=(lower, upper),
            baseline_error=baseline_error,
            dummy_prediction=np.ravel(dummy_prediction)[-1],
            has_constant_predictions=is_constant,
        )


@dataclass(frozen=True)
class ErrorRate(Metric):
    """The misclassification rate. Subclasses change how much each class contributes to it."""

    name = "error"

    def compute_class_contributions(self, class_totals: Array) -> Array:
        """Return each class's unnormalized contribution to the metric.

        Parameters
        ----------
        class_totals : ndarray of shape (class_count,)
            The sum of `sample_weight` in each class.
        """
        return class_totals

    def compute_class_weights(self, class_totals: Array) -> Array:
        """Return the factor on `sample_weight` for each class; 0 for an empty class.

        Parameters
        ----------
        class_totals : ndarray of shape (class_count,)
            The sum of `sample_weight` in each class.
        """
        present_mask = class_totals > 0
        contributions = self.compute_class_contributions(class_totals) * present_mask
        weighted_totals = contributions / contributions.sum() * class_totals.sum()
        return np.asarray(weighted_totals / np.where(present_mask, class_totals, 1))

    def compute_prior_ratios_and_costs(self, class_totals: Array) -> tuple[Array, Array]:
        """Factor the class weights into a change of class distribution and a cost.

        Parameters
        ----------
        class_totals : ndarray of shape (class_count,)
            The sum of `sample_weight` in each class.

        Returns
        -------
        prior_ratios, costs : ndarray of shape (class_count,)
            Each class's prior probability over its observed fraction, and its misclassification
            cost.
        """
        return np.ones(class_totals.size), self.compute_class_weights(class_totals)

    def compute_sample_weights(self, y: Array, sample_weight: Array) -> Array:
        if self.name == "error":
            return sample_weight
        class_weights = self.compute_class_weights(np.bincount(y, sample_weight))
        return np.asarray(sample_weight * class_weights[y])

    def compute_losses(
        self, strategy: MulticlassStrategy, y_true: Array, decision_values: Array
    ) -> tuple[Array, Array]:
        """Return the 0-1 loss, and a clipped squared hinge loss."""
        margins = strategy.compute_min_margins(decision_values)[y_true, np.arange(y_true.size)]
        return strategy.predict(decision_values) != y_true, np.clip(1 - margins, 0, 2) ** 2

    def fit_dummy_prediction(self, y: Array, sample_weight: Array) -> float:
        class_totals = np.bincount(y, sample_weight)
        return int(np.lexsort((-class_totals, -self.compute_class_contributions(class_totals)))[0])

    def estimate_error(
        self,
        y_true: Array,
        y_pred: Array,
        sample_weight: Array,
        dummy_prediction: float | Array,
        method_description: str,
        groups: Array | None = None,
        design_effect: float = 1,
    ) -> ErrorEstimate:
        is_class_weighted = self.name != "error"
        if is_class_weighted and (y_true == y_true[0]).all():  # Class weights need two classes.
            return ErrorRate().estimate_error(
                y_true,
                y_pred,
                sample_weight,
                dummy_prediction,
                method_description,
                groups,
                design_effect,
            )
        error_mask = y_true != y_pred
        weights = self.compute_sample_weights(y_true, sample_weight)
        strata = y_true if is_class_weighted else np.zeros_like(y_true)
        error, lower, upper = estimate_stratified_proportion(
            error_mask, weights, strata, groups, design_effect
        )
        class_totals = np.bincount(y_true, sample_weight)
        error_totals = np.bincount(y_true, sample_weight * error_mask)
        class_errors = error_totals / np.where(class_totals > 0, class_totals, np.nan)
        return ErrorEstimate(
            method_description=method_description,
            metric_name=self.name,
            error=error,
            interval=(lower, upper),
            baseline_error=float(np.average(y_true != dummy_prediction, weights=weights)),
            dummy_prediction=np.ravel(dummy_prediction)[-1],
            has_constant_predictions=bool((y_pred == y_pred[0]).all()),
            unweighted_error=float(error_totals.sum() / class_totals.sum()),
            class_errors=tuple(class_errors.tolist()),
        )


@dataclass(frozen=True)
class BalancedErrorRate(ErrorRate):
    """The unweighted mean of the per-class error rates."""

    name = "balanced-error"

    def compute_class_contributions(self, class_totals: Array) -> Array:
        return np.asarray(class_totals > 0, float)


@dataclass(frozen=True)
class CostWeightedErrorRate(ErrorRate):
    """Cherkassky's weighted error: each class contributes its cost times its prior probability.

    Attributes
    ----------
    costs : tuple of float
        The misclassification cost of each class.
    priors : tuple of (float or None)
        The prior probability of each class. Classes with None divide the remainder in proportion to
        their total weights.
    """

    costs: tuple[float, ...]
    priors: tuple[float | None, ...]

    name = "weighted-error"

    def compute_class_contributions(self, class_totals: Array) -> Array:
        return np.asarray(self._get_costs(class_totals.size) * self._resolve_priors(class_totals))

    def compute_prior_ratios_and_costs(self, class_totals: Array) -> tuple[Array, Array]:
        expected_totals = self._resolve_priors(class_totals) * class_totals.sum()
        prior_ratios = expected_totals / np.where(class_totals > 0, class_totals, np.inf)
        return np.maximum(prior_ratios, 1e-100), self._get_costs(class_totals.size)

    def _get_costs(self, class_count: int) -> Array:
        """Return `costs`, extended by the maximum cost for a class unseen in training."""
        return np.array((*self.costs, max(self.costs))[:class_count])

    def _resolve_priors(self, class_totals: Array) -> Array:
        priors = np.array((*self.priors, None)[: class_totals.size], float)
        unspecified_mask = np.isnan(priors)
        unspecified_totals = np.where(unspecified_mask, class_totals, 0)
        remainder = max(1 - np.nansum(priors), 1e-12)
        default_priors = remainder * unspecified_totals / (unspecified_totals.sum() or 1)
        return np.where(unspecified_mask, default_priors, priors)


@dataclass(frozen=True)
class NoveltyErrorRate(BalancedErrorRate):
    """The balanced error of a model trained on normal rows (class 0) only.

    Without labeled outliers, it is the fraction of rows that are flagged.
    """

    def compute_training_weights(self, y: Array, sample_weight: Array) -> Array:
        return np.asarray(sample_weight * (y == 0))

    def compute_losses(
        self, strategy: MulticlassStrategy, y_true: Array, decision_values: Array
    ) -> tuple[Array, Array]:
        # There is no margin from which to compute a secondary loss.
        return strategy.predict(decision_values) != y_true, np.zeros(y_true.size)

    def fit_dummy_prediction(self, y: Array, sample_weight: Array) -> float:
        return 0


@dataclass(frozen=True)
class SyntheticOutlierError(NoveltyErrorRate):
    """The balanced error against synthetic outliers, with a penalty on false positives.

    A contour that overfits the training rows would otherwise score best, so false positives count
    ten times once their rate clearly exceeds the requested `nu`.
    """

    nu: float

    def compute_losses(
        self, strategy: MulticlassStrategy, y_true: Array, decision_values: Array
    ) -> tuple[Array, Array]:
        error_mask = strategy.predict(decision_values) != y_true
        # Normal rows have half the weight, so the secondary loss averages to their error rate.
        return error_mask, 2.0 * (error_mask & (y_true == 0))

    def compute_score(self, mean_loss: float, mean_secondary_loss: float) -> float:
        excess_false_positive_rate = max(mean_secondary_loss - self.nu - 0.06, 0)
        return min(mean_loss + 4.5 * excess_false_positive_rate, 1.0)


def select_default_metric(class_totals: Array) -> ErrorRate:
    """Return the balanced error if a class is under a quarter of the largest, else the error rate.

    On such data, the error rate would reward never predicting the rare class.

    Parameters
    ----------
    class_totals : ndarray of shape (class_count,)
        The total weight of each class.
    """
    return BalancedErrorRate() if 4 * class_totals.min() < class_totals.max() else ErrorRate()
