"""Probability calibration: Platt scaling of each submodel, followed by pairwise coupling."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from svm_engine.core.array_types import Array
from svm_engine.svm.multiclass import MulticlassStrategy, OneVsOne, subtract_best_other_score

_MIN_PROBABILITY = 1e-7
_MAX_NEWTON_ITERATIONS = 100
_COUPLING_BATCH_VALUES = 2**18


@dataclass(frozen=True, eq=False, kw_only=True)
class Calibration:
    """Mapping from decision values to class probabilities and minimum-cost predictions.

    A submodel's positive class has the probability 1 / (1 + exp(slope·f + offset)). The prediction
    maximizes probability times cost, so it is always consistent with the probabilities.

    Attributes
    ----------
    strategy : MulticlassStrategy
    slopes, offsets : ndarray of shape (submodel_count,)
    prior_ratios : ndarray of shape (class_count,)
        Each class's prior probability divided by its frequency in training.
    class_costs : ndarray of shape (class_count,)
        Misclassification costs.
    """

    strategy: MulticlassStrategy
    slopes: Array
    offsets: Array
    prior_ratios: Array
    class_costs: Array

    def predict_proba(self, decision_values: Array) -> Array:
        """Compute class probabilities.

        Parameters
        ----------
        decision_values : ndarray of shape (row_count, submodel_count)

        Returns
        -------
        ndarray of shape (row_count, class_count)
        """
        # With a slope of zero, the sign of the decision value breaks ties.
        tie_breaker = 1e-9 * np.sign(decision_values) * (self.slopes == 0)
        logits = tie_breaker - self.slopes * decision_values - self.offsets
        probabilities = np.clip(expit(logits), _MIN_PROBABILITY, 1 - _MIN_PROBABILITY)
        if self.strategy.class_count == 2:
            probabilities = np.hstack((1 - probabilities, probabilities))
        elif isinstance(self.strategy, OneVsOne):
            probabilities = _couple_pairwise_probabilities(probabilities, self.strategy)
        probabilities *= self.prior_ratios
        return np.asarray(probabilities / probabilities.sum(axis=1, keepdims=True))

    def predict(self, decision_values: Array) -> Array:
        """Predict the index of the class with the minimum expected cost.

        Parameters
        ----------
        decision_values : ndarray of shape (row_count, submodel_count)
        """
        return np.asarray((self.predict_proba(decision_values) * self.class_costs).argmax(axis=1))

    def compute_class_margins(self, decision_values: Array) -> Array:
        """Compute margins that are positive for the predicted class.

        Parameters
        ----------
        decision_values : ndarray of shape (row_count, submodel_count)

        Returns
        -------
        ndarray of shape (class_count, row_count)
        """
        scores = np.log(self.predict_proba(decision_values) * self.class_costs)
        return subtract_best_other_score(scores)

    @property
    def threshold(self) -> float:
        """The probability above which the positive class is predicted (binary only)."""
        return float(self.class_costs[0] / self.class_costs.sum())

    def compute_positive_probability(self, decision_value: float) -> float:
        """Return the probability of the positive class (binary only)."""
        return float(self.predict_proba(np.array([[decision_value]]))[0, 1])

    @property
    def decision_threshold(self) -> float | None:
        """The decision value at `threshold`; None for multiclass or a slope of zero."""
        if self.strategy.class_count > 2 or self.slopes[0] == 0:
            return None
        negative_weight, positive_weight = self.class_costs * self.prior_ratios
        log_ratio = math.log(positive_weight / negative_weight)
        return float((log_ratio - self.offsets[0]) / self.slopes[0])


def fit_calibration(
    strategy: MulticlassStrategy, decision_values: Array, y: Array, weights: Array
) -> Calibration:
    """Fit Platt's sigmoid for each submodel, with unit costs and prior ratios.

    Parameters
    ----------
    strategy : MulticlassStrategy
    decision_values : ndarray of shape (row_count, submodel_count)
        Must be out of fold, as those of training rows concentrate at the margins.
    y, weights : ndarray of shape (row_count,)
    """
    submodel_indices, row_indices = ((strategy.code_matrix[:, y] != 0) & (weights > 0)).nonzero()
    fitter = _SigmoidFitter(
        submodel_indices=submodel_indices,
        submodel_count=strategy.submodel_count,
        decision_values=decision_values[row_indices, submodel_indices],
        positive_mask=strategy.code_matrix[submodel_indices, y[row_indices]] > 0,
        weights=weights[row_indices],
    )
    slopes, offsets = fitter.fit()
    return Calibration(
        strategy=strategy,
        slopes=slopes,
        offsets=offsets,
        prior_ratios=np.ones(strategy.class_count),
        class_costs=np.ones(strategy.class_count),
    )


class _SigmoidFitter:
    """Newton's method on the log loss, vectorized over submodels.

    The arrays have one element for each pair of a submodel and one of its rows. `coefficients`
    holds the slopes and the offsets, in the shape (2, submodel_count).
    """

    def __init__(
        self,
        *,
        submodel_indices: Array,
        submodel_count: int,
        decision_values: Array,
        positive_mask: Array,
        weights: Array,
    ) -> None:
        self._submodel_indices = submodel_indices
        self._submodel_count = submodel_count
        # Platt's targets are smoothed by one pseudo-row, so the weights must sum to the row count.
        self._row_counts = self._sum_by_submodel(np.ones(submodel_indices.size))
        weight_sums = self._sum_by_submodel(weights)
        self._weights = weights * self._row_counts[submodel_indices] / weight_sums[submodel_indices]
        positive_counts = self._sum_by_submodel(self._weights * positive_mask)
        negative_counts = self._sum_by_submodel(self._weights * ~positive_mask)
        self._target_probabilities = np.where(
            positive_mask,
            ((positive_counts + 1) / (positive_counts + 2))[submodel_indices],
            1 / (negative_counts + 2)[submodel_indices],
        )
        self._prior_offsets = np.log((negative_counts + 1) / (positive_counts + 1))
        mean_squares = self._sum_by_submodel(decision_values**2) / np.maximum(self._row_counts, 1)
        self._scales = np.sqrt(mean_squares) + 1e-150
        self._scaled_values = decision_values / self._scales[submodel_indices]

    def fit(self) -> tuple[Array, Array]:
        """Return the slopes and offsets. Anticorrelated decision values get a slope of zero."""
        coefficients = np.array((0 * self._prior_offsets, self._prior_offsets))
        loss = self._compute_loss(coefficients)
        for _ in range(_MAX_NEWTON_ITERATIONS):
            step, decrement = self._compute_newton_step(coefficients)
            step *= decrement > 1e-12 * self._row_counts  # zero for converged submodels
            if not step.any():
                break
            new_loss = self._compute_loss(coefficients + step)
            while (new_loss > loss).any():  # backtracking line search
                backtracking_factors = np.where(np.abs(step).max(axis=0) > 1e-12, 0.5, 0.0)
                step *= np.where(new_loss > loss, backtracking_factors, 1)
                new_loss = self._compute_loss(coefficients + step)
            coefficients = coefficients + step
            loss = new_loss
        slopes, offsets = coefficients
        informative_mask = slopes < 0
        return (
            np.where(informative_mask, slopes / self._scales, 0.0),
            np.where(informative_mask, offsets, self._prior_offsets),
        )

    def _sum_by_submodel(self, values: Array) -> Array:
        return np.bincount(self._submodel_indices, values, self._submodel_count)

    def _compute_log_odds(self, coefficients: Array) -> Array:
        """Return the log odds of the negative class."""
        slopes, offsets = coefficients
        indices = self._submodel_indices
        return slopes[indices] * self._scaled_values + offsets[indices]

    def _compute_loss(self, coefficients: Array) -> Array:
        log_odds = self._compute_log_odds(coefficients)
        losses = np.logaddexp(0, log_odds) - (1 - self._target_probabilities) * log_odds
        return self._sum_by_submodel(self._weights * losses)

    def _compute_newton_step(self, coefficients: Array) -> tuple[Array, Array]:
        """Return the step and the squared Newton decrement, twice the predicted loss reduction."""
        probabilities = expit(-self._compute_log_odds(coefficients))
        values = self._scaled_values
        residuals = self._weights * (self._target_probabilities - probabilities)
        curvatures = self._weights * probabilities * (1 - probabilities)
        # Gradient g and Hessian h by (slope, offset), named as in LIBSVM.
        g1 = self._sum_by_submodel(residuals * values)
        g2 = self._sum_by_submodel(residuals)
        ridge = 1e-12 * (self._row_counts + 1)
        h11 = self._sum_by_submodel(curvatures * values**2) + ridge
        h22 = self._sum_by_submodel(curvatures) + ridge
        h21 = self._sum_by_submodel(curvatures * values)
        step = np.array((h21 * g2 - h22 * g1, h21 * g1 - h11 * g2)) / (h11 * h22 - h21**2)
        return step, -(g1 * step[0] + g2 * step[1])


def _couple_pairwise_probabilities(positive_probabilities: Array, strategy: OneVsOne) -> Array:
    """Fit class probabilities to the pairwise ones, by Wu, Lin and Weng's second method."""
    class_count = strategy.class_count
    row_count = len(positive_probabilities)
    negative_classes, positive_classes = strategy.class_pairs.T
    probabilities = np.empty((row_count, class_count))
    batch_size = _COUPLING_BATCH_VALUES // class_count**2 + 1
    for start in range(0, row_count, batch_size):
        batch = positive_probabilities[start : start + batch_size]
        pairwise = np.zeros((len(batch), class_count, class_count))  # P(i | i or j)
        pairwise[:, positive_classes, negative_classes] = batch
        pairwise[:, negative_classes, positive_classes] = 1 - batch
        # Adding ones makes Q nonsingular, and changes no solution whose sum is one.
        Q = 1 - pairwise * pairwise.transpose(0, 2, 1)
        Q[:, range(class_count), range(class_count)] += (pairwise**2).sum(axis=1)
        solutions = np.linalg.solve(Q, np.ones((class_count, 1)))
        probabilities[start : start + batch_size] = solutions[:, :, 0]
    return np.maximum(probabilities / probabilities.sum(axis=1, keepdims=True), 1e-100)
