"""Detection of duplicate rows.

Copies of a row must stay on one side of a split. Rows that are equal by chance need not.
"""

from typing import TYPE_CHECKING

import numpy as np

from svm_engine.core.array_types import Array, FeatureMatrix

if TYPE_CHECKING:
    from svm_engine.data.samples import Samples

_MAX_COPY_COUNT = 50  # A more frequent row is a common value, such as all zeros, and not a copy.
_MAX_SAMPLED_COLUMNS = 200  # Used to estimate a row's probability.
_MAX_EXPECTED_COUNT = 0.01  # A duplicate is a copy if chance predicts fewer occurrences than this.
_HASH_BLOCK_VALUES = 2**16
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 divided by the golden ratio.


def hash_rows(samples: Samples) -> Array:
    """Hash the inputs and the target of each row.

    Parameters
    ----------
    samples : Samples
        Dense or sparse samples.

    Returns
    -------
    ndarray of shape (row_count,), dtype uint64
        Equal for equal rows. Collisions are negligible.
    """
    X = samples.X_raw
    salts = np.random.default_rng(0).integers(2**63, size=X.shape[1] + 1, dtype=np.uint64)
    hashes = _hash_values(samples.y.astype(float), salts[-1])
    if samples.is_sparse:
        prefix_sums = np.append(np.uint64(0), _hash_values(X.data, salts[X.indices]).cumsum())
        return hashes + prefix_sums[X.indptr[1:]] - prefix_sums[X.indptr[:-1]]
    block_size = _HASH_BLOCK_VALUES // X.shape[1] + 1
    for start in range(0, len(samples), block_size):
        block = slice(start, start + block_size)
        hashes[block] += _hash_values(X[block], salts[:-1]).sum(axis=1)
    return hashes


def _hash_values(values: Array, salts: Array) -> Array:
    # Give every NaN one bit pattern, and turn -0.0 into 0.0.
    bits = np.where(np.isnan(values), np.nan, values + 0.0).view(np.uint64) ^ salts
    for _ in range(2):
        bits = (bits ^ (bits >> np.uint64(32))) * _HASH_MULTIPLIER
    return bits


def overlaps_training(other: Samples, training: Samples) -> bool:
    """Return whether clearly more rows of `other` occur in `training` than chance explains.

    Parameters
    ----------
    other : Samples
        The validation or test samples.
    training : Samples
        The reference samples. Their internal duplicate rate estimates the chance rate.
    """
    training_hashes, counts = np.unique(hash_rows(training), return_counts=True)
    chance_rate = counts[counts > 1].sum() / len(training)
    overlap_count = np.isin(hash_rows(other), training_hashes).sum()
    margin = 0.1 + 2 * (chance_rate / len(other)) ** 0.5
    return bool(overlap_count >= 5 and overlap_count / len(other) > chance_rate + margin)


def group_duplicates(samples: Samples) -> tuple[Array | None, float]:
    """Group each row with its copies.

    With a few categorical inputs, as in a survey, many rows are equal by chance. New rows will be
    too, so grouping such rows would overestimate the error.

    Parameters
    ----------
    samples : Samples
        The training samples.

    Returns
    -------
    groups : ndarray of shape (row_count,) or None
        The index of each row's first copy. None unless more than 1% of the rows are copies.
    chance_fraction : float
        The fraction of rows that duplicate another row by chance.
    """
    row_count = len(samples)
    _, first_indices, unique_ids, counts = np.unique(
        hash_rows(samples), return_index=True, return_inverse=True, return_counts=True
    )
    duplicate_count = row_count - first_indices.size
    if duplicate_count * 100 <= row_count:
        return None, 0.0
    copy_mask = (counts > 1) & (counts <= _MAX_COPY_COUNT)
    expected_counts = _estimate_chance_counts(
        samples.X_raw, first_indices[copy_mask], counts[copy_mask]
    )
    copy_mask[copy_mask] = expected_counts < _MAX_EXPECTED_COUNT
    copy_count = int((counts[copy_mask] - 1).sum())
    chance_fraction = (duplicate_count - copy_count) / row_count
    if copy_count * 100 <= row_count:
        return None, chance_fraction
    groups = np.where(copy_mask[unique_ids], first_indices[unique_ids], np.arange(row_count))
    return groups, chance_fraction


def _estimate_chance_counts(X: FeatureMatrix, row_indices: Array, counts: Array) -> Array:
    """Estimate each row's expected count among the other rows if the columns were independent."""
    row_count = X.shape[0]

    def compute_log_frequency(value_counts: Array, copy_counts: Array) -> Array:
        return np.log(np.maximum(value_counts - copy_counts, 1e-3) / row_count)

    if isinstance(X, np.ndarray):
        log_probabilities: Array = np.zeros(row_indices.size)
        for column in X.T[:: X.shape[1] // _MAX_SAMPLED_COLUMNS + 1]:
            values, value_counts = np.unique(column, return_counts=True)
            value_indices = np.searchsorted(values, column[row_indices])
            log_probabilities += compute_log_frequency(value_counts[value_indices], counts)
    else:
        entries = X[row_indices].tocoo()
        nonzero_counts = np.bincount(X.indices, minlength=X.shape[1])[entries.col]
        log_frequencies = compute_log_frequency(nonzero_counts, counts[entries.row])
        log_probabilities = np.bincount(entries.row, log_frequencies, row_indices.size)
    return row_count * np.exp(log_probabilities)
