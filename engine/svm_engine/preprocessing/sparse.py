"""Sparsity-preserving transformers: scaling of sparse numbers, and TF-IDF of word counts."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from svm_engine.core.array_types import Array, FeatureMatrix, SparseArray
from svm_engine.preprocessing.base import (
    NUMERIC_LEVEL,
    FeatureTransformer,
    compute_column_min_max,
    compute_non_constant_mask,
    compute_offset_and_scale,
)

_MAX_FILL_IN = 2**25  # The number of entries that subtracting offsets may always create.


@dataclass(frozen=True, eq=False, kw_only=True)
class SparseTransformer(FeatureTransformer):
    """The transformer of sparse numeric inputs, such as those of a LIBSVM file."""

    def transform(self, X_raw: SparseArray) -> FeatureMatrix:
        """Return a CSR array, or an ndarray if over a quarter of the features have an offset."""
        X = X_raw[:, self.input_indices]
        missing_mask = np.isnan(X.data)
        X.data[missing_mask] = self.impute_values[self.input_indices[X.indices[missing_mask]]]
        if 4 * np.count_nonzero(self.offset) > self.offset.size:
            return (X.toarray() - self.offset) / self.scale
        if self.offset.any():
            X = X - csr_array(np.ones((X.shape[0], 1))) @ csr_array(self.offset[None])
        X.data /= self.scale[X.indices]
        return X


def fit_sparse_transformer(X_raw: SparseArray, scaling_method: str) -> SparseTransformer:
    """Fit a transformer on sparse numeric inputs.

    Parameters
    ----------
    X_raw : CSR array of shape (row_count, input_count)
        The raw training inputs.
    scaling_method : str
        A key of `SCALING_METHODS`. Its offsets are dropped if they would cause too much fill-in.
    """
    row_count, input_count = X_raw.shape
    minima, maxima = compute_column_min_max(X_raw)
    input_indices = compute_non_constant_mask(minima, maxima).nonzero()[0]
    # The median is 0 unless at least half of a column's entries are nonzero.
    impute_values = np.zeros(input_count)
    nonzero_counts = np.bincount(X_raw.indices, minlength=input_count)
    dense_indices = (2 * nonzero_counts >= row_count).nonzero()[0]
    impute_values[dense_indices] = np.median(X_raw[:, dense_indices].toarray(), axis=0)
    common_mask = np.ones(input_indices.size, bool)
    offset, scale = compute_offset_and_scale(
        X_raw[:, input_indices],
        minima[input_indices],
        maxima[input_indices],
        common_mask,
        scaling_method,
    )
    if row_count * np.count_nonzero(offset) > max(_MAX_FILL_IN, 4 * X_raw.nnz):
        offset = 0 * offset
    return SparseTransformer(
        first_input_index=0,
        impute_values=impute_values,
        input_indices=input_indices,
        level_codes=np.full(input_indices.size, NUMERIC_LEVEL),
        offset=offset,
        scale=scale,
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class WordTfidfTransformer(FeatureTransformer):
    """Sublinear TF-IDF, ``(1 + log(count)) * idf``, with each row normalized to unit L2 norm."""

    idf: Array  # Shape (input_count,); 0 for a word that is absent from the training rows.

    def transform(self, X_raw: SparseArray) -> SparseArray:
        entry_rows = np.arange(X_raw.shape[0]).repeat(np.diff(X_raw.indptr))
        # Plots evaluate negative and fractional counts, so the term frequency is linear below 1.
        counts = np.maximum(X_raw.data, 0)
        term_frequencies = np.minimum(counts, 1) + np.log(np.maximum(counts, 1))
        values = term_frequencies * self.idf[X_raw.indices]
        row_norms = np.sqrt(np.bincount(entry_rows, values**2))
        values /= np.maximum(row_norms, 1e-300)[entry_rows]
        return csr_array((values, X_raw.indices, X_raw.indptr), X_raw.shape)[:, self.input_indices]


def fit_tfidf_transformer(X_raw: SparseArray, first_input_index: int) -> WordTfidfTransformer:
    """Fit smoothed inverse document frequencies.

    Parameters
    ----------
    X_raw : CSR array of shape (row_count, word_count)
        The word counts of one text column in the training rows.
    first_input_index : int
        The index of the first word among all inputs.
    """
    row_count, word_count = X_raw.shape
    document_counts = np.bincount(X_raw.indices, minlength=word_count)
    idf = (document_counts > 0) * (1 + np.log((1 + row_count) / (1 + document_counts)))
    input_indices = document_counts.nonzero()[0]
    feature_count = input_indices.size
    return WordTfidfTransformer(
        first_input_index=first_input_index,
        impute_values=np.zeros(word_count),
        input_indices=input_indices,
        level_codes=np.full(feature_count, NUMERIC_LEVEL),
        offset=np.zeros(feature_count),
        scale=np.ones(feature_count),
        idf=idf,
    )
