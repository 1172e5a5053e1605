"""Detection of inputs whose distribution differs between the training rows and other rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, kolmogorov

from svm_engine.core.array_types import Array, FeatureMatrix
from svm_engine.data.samples import Samples
from svm_engine.data.table import Column, SparseColumn

_SIGNIFICANCE_LEVEL = 0.01  # The family-wise error rate over all inputs.
_MIN_DISTANCE = 0.1  # A smaller effect is not reported, however significant.
_MAX_SAMPLE_SIZE = 5000
_MAX_REPORTED_SHIFTS = 30
_BIN_COUNT = 20
_MIN_EXPECTED_COUNT = 5  # Per cell, for the χ² approximation.


@dataclass(frozen=True, eq=False, kw_only=True)
class DistributionShift:
    """The shift of one input.

    Attributes
    ----------
    column : Column
        The training column.
    distance : float
        In [0, 1]: the Kolmogorov-Smirnov statistic, or the total variation distance for categories.
    out_of_range_fraction : float
        The fraction of the other rows outside the training range, or in unseen categories.
    bin_edges : ndarray of shape (bin_count + 1,)
        Histogram edges; half-integers for categories.
    bin_fractions : ndarray of shape (2, bin_count)
        The histograms of the training rows and the other rows. The remainder to 1 is missing.
    """

    column: Column
    distance: float
    out_of_range_fraction: float
    bin_edges: Array
    bin_fractions: Array


def detect_distribution_shifts(
    input_columns: Sequence[Column], training: Samples, other: Samples
) -> list[DistributionShift]:
    """Test each input for a shift, with Holm's correction for multiple testing.

    Parameters
    ----------
    input_columns : sequence of Column
        The inputs, in the column order of `X_raw`.
    training, other : Samples
        The two samples to compare.

    Returns
    -------
    list of DistributionShift
        The significant shifts, by decreasing distance.
    """
    X_train = _sample_independent_rows(training)
    X_other = _sample_independent_rows(other)
    train_count = X_train.shape[0]
    other_count = X_other.shape[0]
    if training.is_sparse:
        # Sparse inputs are compared by their fraction of nonzero entries.
        distances, p_values = _run_two_proportion_test(
            np.diff(X_train.indptr), np.diff(X_other.indptr), train_count, other_count
        )
    else:
        distances, p_values = np.zeros((2, len(input_columns)))
    for index, column in enumerate(input_columns):
        if isinstance(column, SparseColumn):
            continue
        run_test = _run_chi_square_test if column.column_type == "category" else _run_ks_test
        train_values = _get_sorted_values(X_train, index)
        other_values = _get_sorted_values(X_other, index)
        if train_values.size and other_values.size:
            distances[index], p_values[index] = run_test(train_values, other_values)
        else:
            distances[index] = 0
            p_values[index] = 1
        missing_distance, missing_p_value = _run_two_proportion_test(
            np.array(train_values.size), np.array(other_values.size), train_count, other_count
        )
        if missing_distance >= _MIN_DISTANCE and missing_p_value < p_values[index]:
            distances[index] = missing_distance
            p_values[index] = missing_p_value
    significant_mask = apply_holm_correction(p_values) < _SIGNIFICANCE_LEVEL
    shifted_indices = (significant_mask & (distances >= _MIN_DISTANCE)).nonzero()[0]
    order = np.argsort(-distances[shifted_indices], kind="stable")
    return [
        _build_shift(input_columns[index], X_train, X_other, index, distances[index])
        for index in shifted_indices[order][:_MAX_REPORTED_SHIFTS].tolist()
    ]


def apply_holm_correction(p_values: Array) -> Array:
    """Adjust p-values for multiple testing by Holm's step-down method.

    Parameters
    ----------
    p_values : ndarray of shape (test_count,)
        The unadjusted p-values.

    Returns
    -------
    ndarray of shape (test_count,)
        The adjusted p-values, in the same order.
    """
    order = np.argsort(p_values)
    adjusted = np.empty(p_values.size)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(p_values.size, 0, -1))
    return np.minimum(adjusted, 1)


def _sample_independent_rows(samples: Samples) -> FeatureMatrix:
    """Sample at most one row per group, since the tests assume independent rows."""
    row_indices = np.random.default_rng(0).permutation(len(samples))
    if samples.groups is not None:
        _, first_indices = np.unique(samples.groups[row_indices], return_index=True)
        row_indices = row_indices[np.sort(first_indices)]
    X = samples.X_raw[row_indices[:_MAX_SAMPLE_SIZE]]
    return X.tocsc() if samples.is_sparse else np.asfortranarray(X)


def _get_sorted_values(X: FeatureMatrix, index: int) -> Array:
    values = X[:, index] if isinstance(X, np.ndarray) else X[:, [index]].toarray()[:, 0]
    return np.sort(values[~np.isnan(values)])


def _run_ks_test(train_values: Array, other_values: Array) -> tuple[float, float]:
    """Return the Kolmogorov-Smirnov statistic of two sorted samples, and its p-value."""
    pooled_values = np.concatenate((train_values, other_values))
    train_cdf = np.searchsorted(train_values, pooled_values, "right") / train_values.size
    other_cdf = np.searchsorted(other_values, pooled_values, "right") / other_values.size
    distance = float(np.abs(train_cdf - other_cdf).max())
    effective_size = train_values.size * other_values.size / pooled_values.size
    return distance, float(kolmogorov(distance * effective_size**0.5))


def _run_chi_square_test(train_codes: Array, other_codes: Array) -> tuple[float, float]:
    """Return the total variation distance and the χ² p-value, with rare categories pooled."""
    level_count = int(max(train_codes[-1], other_codes[-1])) + 1
    counts = np.array(
        [
            np.bincount(codes.astype(np.intp), minlength=level_count)
            for codes in (train_codes, other_codes)
        ]
    )
    total_count = train_codes.size + other_codes.size
    sample_fractions = np.array([[train_codes.size], [other_codes.size]]) / total_count
    rare_mask = counts.sum(axis=0) * sample_fractions.min() < _MIN_EXPECTED_COUNT
    counts = np.column_stack((counts[:, ~rare_mask], counts[:, rare_mask].sum(axis=1)))
    expected = sample_fractions * counts.sum(axis=0)
    chi_square = ((counts - expected) ** 2 / np.maximum(expected, _MIN_EXPECTED_COUNT)).sum()
    distance = np.abs(counts[0] / train_codes.size - counts[1] / other_codes.size).sum() / 2
    degrees_of_freedom = max(np.count_nonzero(expected[0]) - 1, 1)
    return float(distance), float(chdtrc(degrees_of_freedom, chi_square))


def _run_two_proportion_test(
    train_counts: Array, other_counts: Array, train_size: int, other_size: int
) -> tuple[Array, Array]:
    """Return the absolute differences between two proportions, and their p-values."""
    pooled_proportion = (train_counts + other_counts) / (train_size + other_size)
    distances = np.abs(train_counts / train_size - other_counts / other_size)
    min_variance = _MIN_EXPECTED_COUNT / min(train_size, other_size)
    row_variance = np.maximum(pooled_proportion * (1 - pooled_proportion), min_variance)
    variance = row_variance * (1 / train_size + 1 / other_size)
    return distances, chdtrc(1, distances**2 / variance)


def _build_shift(
    column: Column, X_train: FeatureMatrix, X_other: FeatureMatrix, index: int, distance: float
) -> DistributionShift:
    train_values = _get_sorted_values(X_train, index)
    other_values = _get_sorted_values(X_other, index)
    pooled_values = np.concatenate((train_values, other_values))
    if column.column_type == "category":
        bin_edges = np.arange(pooled_values.max() + 2) - 0.5
        out_of_range_mask = ~np.isin(other_values, train_values)
    else:
        bin_edges = np.histogram_bin_edges(pooled_values, _BIN_COUNT)
        train_min = train_values.min(initial=np.inf)
        train_max = train_values.max(initial=-np.inf)
        out_of_range_mask = (other_values < train_min) | (other_values > train_max)
    bin_fractions = [
        np.histogram(values, bin_edges)[0] / X.shape[0]
        for values, X in ((train_values, X_train), (other_values, X_other))
    ]
    return DistributionShift(
        column=column,
        distance=float(distance),
        out_of_range_fraction=out_of_range_mask.sum() / X_other.shape[0],
        bin_edges=bin_edges,
        bin_fractions=np.array(bin_fractions),
    )
