"""Input validation for the estimators, with fast paths that bypass scikit-learn's checks."""

import math
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from svm_engine.core.array_types import Array, FeatureMatrix
from svm_engine.core.errors import InputError


def is_finite_float_matrix(X: Any) -> bool:
    """Return whether `X` is a non-empty, finite, two-dimensional float64 ndarray.

    Such input needs none of scikit-learn's validation, which takes longer than a small fit.

    Parameters
    ----------
    X : object
        The input to inspect.
    """
    if type(X) is not np.ndarray or X.ndim != 2 or X.dtype != np.float64 or X.size == 0:
        return False
    return math.isfinite(np.einsum("ij->", X))


def can_skip_validation(X: Any, y: Any) -> bool:
    """Return whether `X` and the shape of `y` are valid, so that only `y`'s values need checking.

    Parameters
    ----------
    X, y : object
        The arguments of `fit`.
    """
    return type(y) is np.ndarray and y.ndim == 1 and is_finite_float_matrix(X) and len(X) == len(y)


def count_rows(X: Any) -> int:
    """Return the number of rows.

    Parameters
    ----------
    X : {array-like, sparse matrix}
        A matrix, or any sequence that a callable kernel accepts.
    """
    return int(X.shape[0] if hasattr(X, "shape") else len(X))


def validate_sample_weight(sample_weight: Any, row_count: int) -> Array:
    """Validate sample weights, and broadcast them to a new float array of shape (row_count,).

    Parameters
    ----------
    sample_weight : array-like of shape (row_count,), float or None
        None gives unit weights.
    row_count : int
        The number of training rows.

    Raises
    ------
    InputError
        If the shape is wrong, a weight is negative or not finite, or all weights are zero.
    """
    if sample_weight is None:
        return np.ones(row_count)
    weights = np.asarray(sample_weight, np.float64)
    if weights.shape not in ((), (row_count,)):
        raise InputError(f"sample_weight must have shape {(row_count,)}, got {weights.shape}.")
    valid_mask = np.isfinite(weights) & (weights >= 0)
    if not valid_mask.all():
        raise InputError(
            f"sample_weight must be finite and non-negative, got {weights[~valid_mask][0]:g}."
        )
    if not weights.any():
        raise InputError("Every sample_weight is zero. At least one must be above zero.")
    return np.asarray(weights * np.ones(row_count))


def to_canonical_csr(X: Any) -> FeatureMatrix:
    """Convert a sparse matrix to a CSR array with sorted indices and no duplicate entries.

    Parameters
    ----------
    X : sparse matrix of shape (row_count, feature_count)
        In any format. It is not modified.
    """
    X_csr = csr_array(X)
    if not X_csr.has_canonical_format:
        X_csr = X_csr.copy()
        X_csr.sum_duplicates()
    return X_csr
