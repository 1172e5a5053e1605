"""Formulations of ε-SVR and ν-SVR. Each row has two variables, α and -α*.

The solver works on targets standardized to median 0 and robust standard deviation 1. C, ε and the
solution are in the units of the original targets.
"""

import math

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.solver.qp import QPProblem
from svm_engine.svm.base import QPFormulation, allocate_greedily


def compute_robust_std(y: Array, weights: Array) -> float:
    """Compute the weighted standard deviation, limited to the 5-95% range if there are outliers.

    Parameters
    ----------
    y, weights : ndarray of shape (row_count,)

    Returns
    -------
    float
        1 if `y` is constant.
    """
    normalized_weights = weights / weights.sum()
    shifted_y = y - y[weights.argmax()]
    deviations = np.abs(shifted_y - normalized_weights @ shifted_y)
    max_deviation = float(deviations.max())
    if max_deviation == 0:
        return 1.0
    std = max_deviation * math.sqrt(normalized_weights @ (deviations / max_deviation) ** 2)
    if std == 0:
        std = 1.0
    if max_deviation <= 4 * std:
        return std
    low, high = _compute_central_range(y, weights)
    limited_std = min(std, high - low)
    return limited_std if limited_std else std


def compute_plausible_range(y: Array, weights: Array) -> tuple[float, float]:
    """Compute the range beyond which a value is about 15 robust standard deviations out.

    Parameters
    ----------
    y, weights : ndarray of shape (row_count,)

    Returns
    -------
    low, high : float
        Infinite if the 5% and 95% quantiles are equal.
    """
    low, high = _compute_central_range(y, weights)
    width = high - low
    padding = 4 * width if width else math.inf
    return low - padding, high + padding


def _compute_central_range(y: Array, weights: Array) -> tuple[float, float]:
    low, high = np.quantile(y, (0.05, 0.95), weights=weights, method="inverted_cdf")
    return float(low), float(high)


class _SVRFormulation(QPFormulation):
    def _standardize_problem(self) -> tuple[Array, Array]:
        """Set `output_scale`; return each variable's standardized target and signed bound."""
        self.output_scale = compute_robust_std(self.y, self.weights)
        median_index = self.row_indices.size // 2
        self._y_median = float(np.partition(self.y, median_index)[median_index])
        costs = self.regularization * self.weights
        targets = np.tile(self.y - self._y_median, 2) / self.output_scale
        signed_bounds = np.concatenate((costs, -costs)) / self.output_scale
        return targets, signed_bounds

    def _extract_bias(self, multipliers: Array) -> None:
        super()._extract_bias(multipliers)
        self.bias += self._y_median
        self.decision_tolerance *= self.output_scale


class EpsilonSVRFormulation(_SVRFormulation):
    """SVR with a fixed ε."""

    def _build_problem(self) -> QPProblem:
        targets, signed_bounds = self._standardize_problem()
        self.epsilon = self.params.values_by_name["epsilon"]
        return self._build_signed_problem(
            linear_term=np.sign(signed_bounds) * self.epsilon / self.output_scale - targets,
            signed_bounds=signed_bounds,
            initial_beta=0 * targets,
        )

    def warm_start(self, regularization: float) -> bool:
        return self._widen_bounds(regularization)


class NuSVRFormulation(_SVRFormulation):
    """SVR in which ν bounds the fraction of rows outside the ε-tube, and ε is fitted."""

    def _build_problem(self) -> QPProblem:
        targets, signed_bounds = self._standardize_problem()
        costs = signed_bounds[: self.row_indices.size]
        ascending_order = np.argsort(self.y, kind="stable")
        group_sum = self.params.values_by_name["nu"] * costs.sum() / 2
        alpha = allocate_greedily(group_sum, costs, ascending_order[::-1])
        alpha_star = allocate_greedily(group_sum, costs, ascending_order)
        return self._build_signed_problem(
            linear_term=-targets,
            signed_bounds=signed_bounds,
            initial_beta=np.concatenate((alpha, -alpha_star)),
            constraint_groups=(signed_bounds < 0).astype(np.uint8),
        )

    def warm_start(self, regularization: float) -> bool:
        return self._scale_sums(regularization, scale_bounds=True)

    def _extract_bias(self, multipliers: Array) -> None:
        super()._extract_bias(multipliers)
        self.epsilon = max(float(multipliers[0] - multipliers[1]) / 2 * self.output_scale, 0.0)
