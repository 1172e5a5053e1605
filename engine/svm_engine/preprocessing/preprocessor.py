"""The preprocessor: one transformer for the non-text inputs, and one for each text column."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
from scipy.sparse import csr_array, hstack

from svm_engine.config.preprocessing_config import PreprocessingConfig
from svm_engine.core.array_types import Array, FeatureMatrix
from svm_engine.data.bag_of_words import WordColumn, get_text_column_name
from svm_engine.data.table import Column, SparseColumn
from svm_engine.preprocessing.base import FeatureTransformer, compute_column_min_max
from svm_engine.preprocessing.dense import DenseTransformer, fit_dense_transformer
from svm_engine.preprocessing.sparse import fit_sparse_transformer, fit_tfidf_transformer


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """Fitted transformers for consecutive input ranges, whose features are concatenated.

    The array properties concatenate the `FeatureTransformer` attributes of the same names, with
    `input_indices` made absolute.
    """

    transformers: tuple[FeatureTransformer, ...]

    @cached_property
    def impute_values(self) -> Array:
        return np.concatenate([transformer.impute_values for transformer in self.transformers])

    @cached_property
    def input_indices(self) -> Array:
        return np.concatenate(
            [
                transformer.first_input_index + transformer.input_indices
                for transformer in self.transformers
            ]
        )

    @cached_property
    def level_codes(self) -> Array:
        return np.concatenate([transformer.level_codes for transformer in self.transformers])

    @cached_property
    def offset(self) -> Array:
        return np.concatenate([transformer.offset for transformer in self.transformers])

    @cached_property
    def scale(self) -> Array:
        return np.concatenate([transformer.scale for transformer in self.transformers])

    def transform(self, X_raw: FeatureMatrix) -> FeatureMatrix:
        """Transform raw inputs to scaled features.

        Parameters
        ----------
        X_raw : {ndarray, CSR array} of shape (row_count, input_count)
            Encoded as in `Samples.X_raw`.

        Returns
        -------
        {ndarray, CSR array} of shape (row_count, feature_count)
        """
        return _concatenate_features(
            [
                transformer.transform(_slice_transformer_inputs(X_raw, transformer))
                for transformer in self.transformers
            ]
        )

    def impute_missing(self, X_raw: Array) -> Array:
        """Return a copy of the raw inputs with NaN replaced by `impute_values`.

        Parameters
        ----------
        X_raw : ndarray of shape (row_count, input_count) or (input_count,)
            Dense raw inputs.
        """
        return np.where(np.isnan(X_raw), self.impute_values, X_raw)

    def select_features(self, feature_mask: Array) -> Preprocessor:
        """Return a preprocessor that produces a subset of the features.

        Parameters
        ----------
        feature_mask : ndarray of shape (feature_count,), dtype bool
            The features to keep.
        """
        ends = np.cumsum([transformer.input_indices.size for transformer in self.transformers])
        masks = np.split(feature_mask, ends[:-1])
        return Preprocessor(
            tuple(
                transformer.select_features(mask)
                for transformer, mask in zip(self.transformers, masks, strict=True)
            )
        )

    def get_feature_names(self, input_columns: Sequence[Column]) -> tuple[str, ...]:
        """Return the name of each feature, for the `input_columns` that were fitted on."""
        first_transformer = self.transformers[0]
        dense = first_transformer if isinstance(first_transformer, DenseTransformer) else None
        names = []
        for input_index, level_code in zip(
            self.input_indices.tolist(), self.level_codes.tolist(), strict=True
        ):
            column = input_columns[input_index]
            if dense and input_index < dense.impute_values.size:
                names.append(dense.format_feature_name(column, input_index, level_code))
            else:
                names.append(column.name)
        return tuple(names)


def fit_preprocessor(
    X_raw: FeatureMatrix,
    input_columns: Sequence[Column],
    scaling_method: str,
    preprocessing: PreprocessingConfig | None = None,
) -> tuple[Preprocessor, FeatureMatrix]:
    """Fit a preprocessor on training rows, and transform them.

    Parameters
    ----------
    X_raw : {ndarray, CSR array} of shape (row_count, input_count)
        The raw training inputs.
    input_columns : sequence of Column
        The column of each input, with word columns last.
    scaling_method : str
        A key of `SCALING_METHODS`. Word counts use TF-IDF instead.
    preprocessing : PreprocessingConfig, optional
        The binning and pooling options.

    Returns
    -------
    preprocessor : Preprocessor
    X : {ndarray, CSR array} of shape (row_count, feature_count)
    """
    preprocessing = preprocessing or PreprocessingConfig()
    transformer: FeatureTransformer
    if isinstance(X_raw, np.ndarray):
        transformer, X = fit_dense_transformer(X_raw, input_columns, scaling_method, preprocessing)
        return Preprocessor((transformer,)), X
    if isinstance(input_columns[0], SparseColumn) and not isinstance(input_columns[0], WordColumn):
        transformer = fit_sparse_transformer(X_raw, scaling_method)
        return Preprocessor((transformer,)), transformer.transform(X_raw)
    transformers = []
    feature_blocks = []
    start = 0
    for text_column_name, column_run in groupby(input_columns, get_text_column_name):
        columns = list(column_run)
        raw_block = X_raw[:, start : start + len(columns)]
        if text_column_name is None:
            transformer, feature_block = fit_dense_transformer(
                raw_block.toarray(), columns, scaling_method, preprocessing
            )
        else:
            transformer = fit_tfidf_transformer(raw_block, start)
            feature_block = transformer.transform(raw_block)
        transformers.append(transformer)
        feature_blocks.append(feature_block)
        start += len(columns)
    return Preprocessor(tuple(transformers)), _concatenate_features(feature_blocks)


def _slice_transformer_inputs(
    X_raw: FeatureMatrix, transformer: FeatureTransformer
) -> FeatureMatrix:
    start = transformer.first_input_index
    input_count = transformer.impute_values.size
    if input_count < X_raw.shape[1]:
        X_raw = X_raw[:, start : start + input_count]
    if isinstance(transformer, DenseTransformer) and not isinstance(X_raw, np.ndarray):
        return X_raw.toarray()
    return X_raw


def _concatenate_features(blocks: list[FeatureMatrix]) -> FeatureMatrix:
    return blocks[0] if len(blocks) == 1 else hstack(list(map(csr_array, blocks)), "csr")


def has_common_unit(X_raw: FeatureMatrix) -> bool:
    """Return whether the widest input range is at most ten times the median range.

    Parameters
    ----------
    X_raw : {ndarray, CSR array} of shape (row_count, input_count)
        The raw inputs. Constant ones are ignored.
    """
    minima, maxima = compute_column_min_max(X_raw)
    ranges = (maxima - minima)[maxima > minima]
    return bool(ranges.size and ranges.max() <= 10 * np.median(ranges))
