"""The CSV legend of an exported LIBSVM model's feature indices and class labels."""

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.data.table import Column
from svm_engine.export.formatting import (
    format_csv_rows,
    format_exact_float,
    get_libsvm_class_labels,
)
from svm_engine.pipeline.result import FinalFit
from svm_engine.preprocessing.base import HOUR_LEVEL, MONTH_LEVEL, NUMERIC_LEVEL, WEEKDAY_LEVEL
from svm_engine.preprocessing.dense import DenseTransformer

_DATE_PART_DESCRIPTIONS = {
    MONTH_LEVEL: "1 to 12",
    WEEKDAY_LEVEL: "1 (Monday) to 7",
    HOUR_LEVEL: "hours since midnight, with their fraction",
}


def needs_legend(fit: FinalFit, libsvm_indices: Array) -> bool:
    """Return whether features or classes are renamed, or missing values are imputed.

    Parameters
    ----------
    fit : FinalFit
    libsvm_indices : ndarray of shape (feature_count,)
    """
    dataset = fit.preprocessed.dataset
    return (
        fit.preprocessed.feature_names != tuple(f"x{index}" for index in libsvm_indices)
        or dataset.class_names != tuple(map(str, get_libsvm_class_labels(dataset)))
        or any(
            dataset.input_columns[index].missing_count
            for index in fit.model.preprocessor.input_indices
        )
    )


def format_legend_csv(fit: FinalFit, libsvm_indices: Array) -> str:
    """Return CSV text with each feature's encoding and imputed value, and each class's label.

    Parameters
    ----------
    fit : FinalFit
    libsvm_indices : ndarray of shape (feature_count,)
    """
    dataset = fit.preprocessed.dataset
    transformer = fit.model.preprocessor.transformers[0]
    if isinstance(transformer, DenseTransformer):
        sources = zip(
            transformer.input_indices.tolist(), transformer.level_codes.tolist(), strict=True
        )
        encodings = [
            _describe_encoding(transformer, dataset.input_columns[input_index], input_index, level)
            for input_index, level in sources
        ]
        missing_row = np.full((1, transformer.impute_values.size), np.nan)
        impute_values = transformer.encode_features(transformer.recode_inputs(missing_row))[0]
    else:
        encodings = ["the number"] * libsvm_indices.size
        impute_values = transformer.impute_values[transformer.input_indices]
    rows = [("kind", "number", "name", "value to write", "for a gap")]
    features = zip(
        libsvm_indices, fit.preprocessed.feature_names, encodings, impute_values, strict=True
    )
    for index, name, encoding, impute_value in features:
        rows.append(("feature", str(index), name, encoding, format_exact_float(impute_value)))
    for label, name in zip(get_libsvm_class_labels(dataset), dataset.class_names, strict=True):
        rows.append(("class", str(label), name, "", ""))
    return format_csv_rows(rows)


def _describe_encoding(
    transformer: DenseTransformer, column: Column, input_index: int, level: int
) -> str:
    if level == NUMERIC_LEVEL:
        origin = "midnight" if column.is_time_only else "1970-01-01"
        return f"days since {origin}" if column.column_type == "date" else "the number"
    if level < 0:
        return _DATE_PART_DESCRIPTIONS[level]
    if input_index in transformer.bin_edges:
        edges = [-np.inf, *transformer.bin_edges[input_index], np.inf]
        low, high = map(format_exact_float, edges[level : level + 2])
        return f"1 if at least {low} and below {high}, else 0"
    if level < len(column.levels):
        return "1 if so, else 0"
    frequent_levels = get_frequent_levels(transformer, column, input_index)
    return f"0 for {', '.join(map(repr, frequent_levels))}, else 1"


def get_frequent_levels(
    transformer: DenseTransformer, column: Column, input_index: int
) -> list[str]:
    """Return the levels that are not pooled as rare.

    Parameters
    ----------
    transformer : DenseTransformer
    column : Column
        A categorical column whose rare levels are pooled.
    input_index : int
        The index of `column` among the input columns.
    """
    level_map = transformer.rare_category_maps[input_index]
    return [name for level, name in enumerate(column.levels) if level_map[level] == level]
