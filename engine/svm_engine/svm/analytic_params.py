"""Cherkassky and Ma's analytic choice of C and ε for SVR."""

import math

import numpy as np

from svm_engine.core.array_types import Array, FeatureMatrix

_NEIGHBOR_COUNT = 3  # includes the row itself
_MAX_SAMPLE_ROWS = 2000


def compute_analytic_parameters(X: FeatureMatrix, y: Array, weights: Array) -> dict[str, float]:
    """Compute C from the range of the targets, and ε from their estimated noise.

    Parameters
    ----------
    X : ndarray or sparse array of shape (row_count, feature_count)
    y, weights : ndarray of shape (row_count,)

    Returns
    -------
    dict
        The values of "C" and "epsilon", in the units of `y`.
    """
    normalized_weights = weights / weights.sum()
    mean = float(normalized_weights @ y)
    effective_count = max(1 / float(normalized_weights @ normalized_weights), 2.0)
    std = math.sqrt(normalized_weights @ (y - mean) ** 2)
    noise_std = _estimate_noise_std(X, y, weights, effective_count) if X.shape[1] else std
    target_bound = abs(mean) + 3 * std
    return {
        "C": (target_bound if target_bound else 1.0) / float(weights.mean()),
        "epsilon": 3 * noise_std * math.sqrt(math.log(effective_count) / effective_count),
    }


def _estimate_noise_std(
    X: FeatureMatrix, y: Array, weights: Array, effective_count: float
) -> float:
    """Estimate the noise from the residuals of k-nearest-neighbor regression."""
    from sklearn.neighbors import NearestNeighbors  # slow to import

    sample = slice(None, None, y.size // _MAX_SAMPLE_ROWS + 1)
    neighbor_count = min(_NEIGHBOR_COUNT, y.size)
    _, neighbor_indices = NearestNeighbors(n_neighbors=neighbor_count).fit(X).kneighbors(X[sample])
    y_pred = np.average(y[neighbor_indices], axis=1, weights=weights[neighbor_indices])
    mean_squared_error = np.average((y[sample] - y_pred) ** 2, weights=weights[sample])
    rows_per_degree_of_freedom = neighbor_count * effective_count**0.2
    correction = rows_per_degree_of_freedom / (rows_per_degree_of_freedom - 1)
    return math.sqrt(correction * mean_squared_error)
