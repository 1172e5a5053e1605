"""Imputation, binning, rare-category pooling, one-hot encoding and scaling of dense inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from svm_engine.config.preprocessing_config import BinSpec, PreprocessingConfig
from svm_engine.core.array_types import Array
from svm_engine.core.errors import InputError
from svm_engine.data.labels import normalize_label
from svm_engine.data.limits import MAX_ARRAY_VALUES
from svm_engine.data.table import Column
from svm_engine.preprocessing.base import (
    HOUR_LEVEL,
    MONTH_LEVEL,
    NUMERIC_LEVEL,
    WEEKDAY_LEVEL,
    FeatureTransformer,
    compute_column_min_max,
    compute_non_constant_mask,
    compute_offset_and_scale,
)

_MAX_LEVEL_COUNT = 100  # Per input. By default, less frequent categories are pooled.


class _DateCycle(NamedTuple):
    name: str
    period_days: float
    extract_phase: Callable[[Array], Array]


def _extract_month(days: Array) -> Array:
    return np.floor(days).astype("datetime64[D]").astype("datetime64[M]").astype(int) % 12 + 1


def _extract_weekday(days: Array) -> Array:
    return (np.floor(days) + 3) % 7 + 1  # Monday is 1, and day 0 is a Thursday.


def _extract_hour(days: Array) -> Array:
    return np.round(days % 1 * 24, 6)


_CYCLE_BY_LEVEL = {
    MONTH_LEVEL: _DateCycle("month", 365, _extract_month),
    WEEKDAY_LEVEL: _DateCycle("day of the week", 7, _extract_weekday),
    HOUR_LEVEL: _DateCycle("hour", 1, _extract_hour),
}


@dataclass(frozen=True, eq=False, kw_only=True)
class DenseTransformer(FeatureTransformer):
    """The transformer of numeric, categorical and date inputs.

    Attributes
    ----------
    bin_edges : dict of int to ndarray
        By input index, the inclusive lower edge of each bin after the first.
    rare_category_maps : dict of int to ndarray
        By input index, the new code of each category. Rare ones get the last code, which is that of
        unseen categories.
    """

    bin_edges: dict[int, Array]
    rare_category_maps: dict[int, Array]

    def transform(self, X_raw: Array) -> Array:
        X = self.encode_features(self.recode_inputs(X_raw))
        X -= self.offset
        X /= self.scale
        return X

    def recode_inputs(self, X_raw: Array) -> Array:
        """Impute missing values, bin numbers, and pool rare categories.

        Parameters
        ----------
        X_raw : ndarray of shape (row_count, input_count)
            The raw inputs, which are not modified.

        Returns
        -------
        ndarray of shape (row_count, input_count)
            `X_raw` itself if there is nothing to recode.
        """
        missing_mask = np.isnan(X_raw)
        if not (self.bin_edges or self.rare_category_maps or missing_mask.any()):
            return X_raw
        X_recoded = np.where(missing_mask, self.impute_values, X_raw)
        for input_index, edges in self.bin_edges.items():
            X_recoded[:, input_index] = np.searchsorted(edges, X_recoded[:, input_index], "right")
        for input_index, new_codes in self.rare_category_maps.items():
            X_recoded[:, input_index] = new_codes[X_recoded[:, input_index].astype(np.intp)]
        return X_recoded

    def encode_features(self, X_recoded: Array) -> Array:
        """One-hot encode categories and bins, and extract the cyclic parts of dates.

        Parameters
        ----------
        X_recoded : ndarray of shape (row_count, input_count)
            The result of `recode_inputs`.

        Returns
        -------
        ndarray of shape (row_count, feature_count)
            The unscaled features.
        """
        X = X_recoded.take(self.input_indices, axis=1)
        indicator_mask = self.level_codes >= 0
        if indicator_mask.any():
            np.equal(X, self.level_codes.astype(float), out=X, where=indicator_mask)
        for feature_index in (self.level_codes < NUMERIC_LEVEL).nonzero()[0]:
            cycle = _CYCLE_BY_LEVEL[self.level_codes[feature_index]]
            X[:, feature_index] = cycle.extract_phase(X[:, feature_index])
        return X

    def format_feature_name(self, column: Column, input_index: int, level_code: int) -> str:
        """Return a feature name such as "age", "soil = clay" or "5 ≤ age < 30"."""
        if level_code == NUMERIC_LEVEL:
            return f"{column.name} (days)" if column.column_type == "date" else column.name
        if level_code < 0:
            return f"{column.name} ({_CYCLE_BY_LEVEL[level_code].name})"
        if input_index not in self.bin_edges:
            level_names = (*column.levels, "(rare or new)")
            return f"{column.name} = {level_names[level_code]}"
        edge_labels = ["", *(f"{edge:.6g}" for edge in self.bin_edges[input_index]), ""]
        lower, upper = edge_labels[level_code : level_code + 2]
        if not upper:
            return f"{column.name} ≥ {lower}"
        if not lower:
            return f"{column.name} < {upper}"
        return f"{lower} ≤ {column.name} < {upper}"


def fit_dense_transformer(
    X_raw: Array,
    input_columns: Sequence[Column],
    scaling_method: str,
    preprocessing: PreprocessingConfig,
) -> tuple[DenseTransformer, Array]:
    """Fit a transformer on dense training rows, and transform them.

    Parameters
    ----------
    X_raw : ndarray of shape (row_count, input_count)
        The raw training inputs.
    input_columns : sequence of Column
        The name, type and levels of each input.
    scaling_method : str
        A key of `SCALING_METHODS`.
    preprocessing : PreprocessingConfig
        The binning and pooling options.

    Returns
    -------
    transformer : DenseTransformer
    X : ndarray of shape (row_count, feature_count)

    Raises
    ------
    InputError
        If `X` would have more than `MAX_ARRAY_VALUES` elements.
    """
    recoder = _fit_recoder(X_raw, input_columns, preprocessing)
    X_recoded = recoder.recode_inputs(X_raw)
    codes_by_input = [
        _select_level_codes(X_recoded[:, index], column, is_binned=index in recoder.bin_edges)
        for index, column in enumerate(input_columns)
    ]
    input_indices = np.arange(len(input_columns)).repeat(list(map(len, codes_by_input)))
    level_codes = np.concatenate(codes_by_input)
    if len(X_raw) * input_indices.size > MAX_ARRAY_VALUES:
        raise InputError(
            f"{len(X_raw):,} rows of {input_indices.size:,} inputs, with each category counted, "
            f"are past the limit of {MAX_ARRAY_VALUES:,} values. "
            "Leave out some inputs, or use fewer rows."
        )
    encoder = replace(recoder, input_indices=input_indices, level_codes=level_codes)
    X = encoder.encode_features(X_recoded)
    minima, maxima = compute_column_min_max(X)
    varying_mask = compute_non_constant_mask(minima, maxima)
    if not varying_mask.all():
        X = np.compress(varying_mask, X, axis=1)
        input_indices = input_indices[varying_mask]
        level_codes = level_codes[varying_mask]
    numeric_input_mask = np.array([column.column_type == "number" for column in input_columns])
    common_mask = (level_codes == NUMERIC_LEVEL) & numeric_input_mask[input_indices]
    offset, scale = compute_offset_and_scale(
        X, minima[varying_mask], maxima[varying_mask], common_mask, scaling_method
    )
    X -= offset
    X /= scale
    transformer = replace(
        recoder, input_indices=input_indices, level_codes=level_codes, offset=offset, scale=scale
    )
    return transformer, X


def _fit_recoder(
    X_raw: Array, input_columns: Sequence[Column], preprocessing: PreprocessingConfig
) -> DenseTransformer:
    """Return a transformer without features, on which only `recode_inputs` is usable."""
    missing_mask = np.isnan(X_raw)
    bins_by_key = {normalize_label(name): bins for name, bins in preprocessing.bins}
    impute_values = _compute_medians(X_raw, missing_mask)
    bin_edges = {}
    rare_category_maps = {}
    for index, column in enumerate(input_columns):
        if column.column_type == "category":
            codes = X_raw[~missing_mask[:, index], index].astype(np.intp)
            counts = np.bincount(codes, minlength=len(column.levels) + 1)
            impute_values[index] = counts.argmax()
            rare_mask = _find_rare_categories(counts, preprocessing.min_category_count)
            if rare_mask.any():
                rare_category_maps[index] = np.where(
                    rare_mask, counts.size - 1, np.arange(counts.size)
                )
        elif bins_by_key and normalize_label(column.name) in bins_by_key:
            bins = bins_by_key[normalize_label(column.name)]
            bin_edges[index] = _compute_bin_edges(X_raw[~missing_mask[:, index], index], bins)
    empty = np.empty(0)
    return DenseTransformer(
        first_input_index=0,
        impute_values=impute_values,
        input_indices=empty,
        level_codes=empty,
        offset=empty,
        scale=empty,
        bin_edges=bin_edges,
        rare_category_maps=rare_category_maps,
    )


def _compute_medians(X_raw: Array, missing_mask: Array) -> Array:
    """Return each column's median, or 0 if all its values are missing."""
    present_counts = len(X_raw) - missing_mask.sum(axis=0)
    X_sorted = np.sort(X_raw, axis=0)  # NaN sorts last.
    column_indices = np.arange(X_raw.shape[1])
    lower_middle = X_sorted[(present_counts - 1) // 2, column_indices]
    upper_middle = X_sorted[present_counts // 2 % len(X_raw), column_indices]
    return np.nan_to_num((lower_middle + upper_middle) / 2)


def _find_rare_categories(counts: Array, min_count: int | None) -> Array:
    """Return a mask of the categories to pool, including unseen ones. A pool needs two members."""
    if min_count is None:
        rare_mask = counts < min(10, counts.sum() / 100)
        rare_mask[np.argsort(-counts, kind="stable")[_MAX_LEVEL_COUNT:]] = True
    else:
        rare_mask = counts < min_count
    needs_pool = np.count_nonzero(counts[rare_mask]) > 1
    return (rare_mask | (counts == 0)) & needs_pool


def _compute_bin_edges(values: Array, bins: BinSpec) -> Array:
    if not isinstance(bins, int):
        return np.array(bins, float)
    unique_values, counts = np.unique(values, return_counts=True)
    if unique_values.size < 2:
        return np.zeros(0)
    fractions_below = counts.cumsum()[:-1] / values.size  # For each candidate edge.
    edge_indices = [np.abs(fractions_below - k / bins).argmin() for k in range(1, bins)]
    return unique_values[1:][np.unique(edge_indices)]


def _select_level_codes(values: Array, column: Column, *, is_binned: bool) -> list[int]:
    """Return the level code of each feature that one input produces."""
    if column.column_type == "category" or is_binned:
        codes = np.bincount(values.astype(np.intp)).nonzero()[0].tolist()
        return codes[1:] if len(codes) == 2 else codes  # Two levels need only one indicator.
    if column.column_type == "date" and not column.is_time_only:
        # A cycle adds information only if the dates span at least two periods.
        span_days = np.ptp(values)
        cycle_codes = (
            code for code, cycle in _CYCLE_BY_LEVEL.items() if span_days >= 2 * cycle.period_days
        )
        return [NUMERIC_LEVEL, *cycle_codes]
    return [NUMERIC_LEVEL]
