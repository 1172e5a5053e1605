"""The base class of feature transformers, and the computation of scaling parameters."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from svm_engine.core.array_types import Array, FeatureMatrix

# Negative level codes denote numeric features: the input's value, or a cyclic part of a date.
NUMERIC_LEVEL = -1
MONTH_LEVEL = -2
WEEKDAY_LEVEL = -3
HOUR_LEVEL = -4


@dataclass(frozen=True, eq=False, kw_only=True)
class FeatureTransformer(ABC):
    """A fitted map from a contiguous range of inputs to features.

    Features that are constant in the training rows are omitted.

    Attributes
    ----------
    first_input_index : int
        The start of the input range.
    impute_values : ndarray of shape (input_count,)
        The median or the most frequent category of each input.
    input_indices : ndarray of shape (feature_count,)
        The input of each feature, relative to `first_input_index`.
    level_codes : ndarray of shape (feature_count,)
        The category or bin that each feature indicates; negative for a numeric feature.
    offset, scale : ndarray of shape (feature_count,)
        A feature is scaled as ``(value - offset) / scale``.
    """

    first_input_index: int
    impute_values: Array
    input_indices: Array
    level_codes: Array
    offset: Array
    scale: Array

    @abstractmethod
    def transform(self, X_raw: FeatureMatrix) -> FeatureMatrix:
        """Transform raw inputs to scaled features.

        Parameters
        ----------
        X_raw : {ndarray, CSR array} of shape (row_count, input_count)
            This transformer's inputs only.

        Returns
        -------
        {ndarray, CSR array} of shape (row_count, feature_count)
        """

    def select_features(self, feature_mask: Array) -> Self:
        """Return a transformer that produces a subset of the features.

        Parameters
        ----------
        feature_mask : ndarray of shape (feature_count,), dtype bool
            The features to keep.
        """
        return replace(
            self,
            input_indices=self.input_indices[feature_mask],
            level_codes=self.level_codes[feature_mask],
            offset=self.offset[feature_mask],
            scale=self.scale[feature_mask],
        )


def compute_column_min_max(X: FeatureMatrix) -> tuple[Array, Array]:
    """Compute the minimum and the maximum of each column.

    Parameters
    ----------
    X : {ndarray, CSR array} of shape (row_count, column_count)
        NaN is ignored in a dense matrix.

    Returns
    -------
    minima, maxima : ndarray of shape (column_count,)
    """
    if isinstance(X, np.ndarray):
        return np.fmin.reduce(X), np.fmax.reduce(X)
    X_csc = X.tocsc()
    return X_csc.min(axis=0).toarray().ravel(), X_csc.max(axis=0).toarray().ravel()


def compute_non_constant_mask(minima: Array, maxima: Array) -> Array:
    """Return a boolean mask of the columns that vary by more than rounding error.

    Parameters
    ----------
    minima, maxima : ndarray of shape (column_count,)
        The range of each column.
    """
    return maxima - minima > 1e-13 * np.maximum(np.abs(minima), np.abs(maxima))


def compute_offset_and_scale(
    X: FeatureMatrix, minima: Array, maxima: Array, common_mask: Array, scaling_method: str
) -> tuple[Array, Array]:
    """Compute the parameters of ``(X - offset) / scale``.

    Parameters
    ----------
    X : {ndarray, CSR array} of shape (row_count, feature_count)
        The unscaled training features.
    minima, maxima : ndarray of shape (feature_count,)
        The range of each feature.
    common_mask : ndarray of shape (feature_count,), dtype bool
        The features to which the method "common" gives one range. The others are scaled to [0, 1].
    scaling_method : str
        A key of `SCALING_METHODS`.

    Returns
    -------
    offset, scale : ndarray of shape (feature_count,)
    """
    match scaling_method:
        case "symmetric":
            return (minima + maxima) / 2, (maxima - minima) / 2
        case "standard":
            mean = X.mean(axis=0)
            variance = X.var(axis=0) if isinstance(X, np.ndarray) else (X**2).mean(axis=0) - mean**2
            return mean, np.maximum(np.sqrt(np.abs(variance)), 1e-300)
        case "none":
            return np.zeros(minima.size), np.ones(minima.size)
        case "common" if common_mask.any():
            minima = np.where(common_mask, minima[common_mask].min(), minima)
            maxima = np.where(common_mask, maxima[common_mask].max(), maxima)
    return minima, maxima - minima
