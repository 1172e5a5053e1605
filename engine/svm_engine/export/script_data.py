"""An exported script's training data file, and its `read` and `load` functions."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
from scipy.sparse import csr_array, hstack

from svm_engine.core.array_types import Array
from svm_engine.data.category_merging import merge_categories
from svm_engine.data.dataset import Dataset
from svm_engine.data.table import Column, Table
from svm_engine.export.formatting import (
    FORMULA_PREFIX_PATTERN,
    escape_formula_reversibly,
    format_csv_cell,
    format_csv_rows,
    format_exact_floats,
    get_libsvm_class_labels,
    get_libsvm_indices,
    iter_libsvm_chunks,
    iter_row_slices,
)
from svm_engine.export.script_builder import ScriptBuilder
from svm_engine.pipeline.result import FinalFit

# Caps the width used to size chunks. Shorter chunks would not amortize the per-column setup.
_MAX_CHUNK_WIDTH = 1000
_LOAD_DOCSTRING = (
    '"""The rows, and for each its answer, its weight and the fold that holds it out."""'
)
_UNESCAPE_CODE = f"""
    guard = re.compile(r"^'(?={FORMULA_PREFIX_PATTERN})")  # it keeps a spreadsheet from seeing a formula
    rows = rows.rename(columns=lambda name: guard.sub("", name))
    rows = rows.map(lambda cell: guard.sub("", cell), na_action="ignore")"""  # noqa: E501


def export_csv_training_data(
    builder: ScriptBuilder, original_table: Table, fit: FinalFit, fold_numbers: Array
) -> Iterator[str]:
    """Add the code that reads the training data as CSV, and return the CSV text in chunks.

    Parameters
    ----------
    builder : ScriptBuilder
    original_table : Table
        The training table before categories are merged.
    fit : FinalFit
    fold_numbers : ndarray of shape (row_count,)
        Written as the last column.
    """
    dataset = fit.preprocessed.dataset
    table = merge_categories(original_table, dataset.preprocessing.category_merges)
    class_column_name = dataset.target.name if dataset.class_names else None
    columns = [
        column.to_categorical() if column.name == class_column_name else column
        for column in table.columns
    ]
    fold_column_name = "fold"
    while table.find_column(fold_column_name):
        fold_column_name += "_"
    header = [*(column.name for column in columns), fold_column_name]
    texts = [*header, *(level for column in table.columns for level in column.levels)]
    na_values = ["", *(token for token in ("NA", "N/A", "?") if token not in texts)]
    used_columns = [
        dataset.input_columns[index] for index in np.unique(fit.model.preprocessor.input_indices)
    ]
    builder.imports.add("import pandas as pd")
    builder.add_block(
        "def read(path):",
        f"rows = pd.read_csv(path, dtype=str, keep_default_na=False, na_values={na_values!r})",
        _build_unescape_code(builder, texts),
        _build_category_merge_code(builder, original_table, table),
        *_iter_date_conversion_code(builder, used_columns),
        "return rows",
    )
    _add_csv_load_code(builder, dataset, fold_column_name)
    data_chunks = _iter_csv_chunks(columns, dataset.training.row_indices, fold_numbers)
    return chain([format_csv_rows([header])], data_chunks)


def export_libsvm_training_data(
    builder: ScriptBuilder, dataset: Dataset, fold_numbers: Array
) -> Iterator[str]:
    """Add the code that reads the training data in LIBSVM's format, and return its text in chunks.

    Parameters
    ----------
    builder : ScriptBuilder
    dataset : Dataset
    fold_numbers : ndarray of shape (row_count,)
        The sample weights and these are written as two extra features.
    """
    samples = dataset.training
    libsvm_indices = get_libsvm_indices(dataset.input_columns, min_index=0)
    width = int(libsvm_indices[-1]) + 1
    labels = samples.y
    target_code = "y"
    builder.imports.add("from sklearn.datasets import load_svmlight_file")
    builder.add_constant(
        "WIDTH", width, "Inputs have lower indices. The weight and fold come next."
    )
    if dataset.class_names:
        class_labels = get_libsvm_class_labels(dataset)
        builder.add_constant("LABELS", class_labels, "The classes, as the data file has them.")
        labels = np.array(class_labels)[samples.y]
        target_code = "np.array([LABELS.index(label) for label in y])"
    builder.add_block(
        "def read(path):",
        "rows = load_svmlight_file(path, zero_based=True)[0]",
        "rows.resize(rows.shape[0], WIDTH)",
        "return rows",
    )
    builder.add_block(
        "def load(path):",
        _LOAD_DOCSTRING,
        "rows, y = load_svmlight_file(path, zero_based=True, n_features=WIDTH + 2)",
        'weights, folds = rows[:, WIDTH:].T.toarray("C")',
        f"return rows[:, :WIDTH], {target_code}, weights, folds",
    )
    X = hstack([samples.X_raw, csr_array(np.column_stack((samples.weights, fold_numbers)))], "csr")
    return iter_libsvm_chunks(labels[:, None], X, np.append(libsvm_indices, (width, width + 1)))


def _iter_csv_chunks(
    columns: Sequence[Column], row_indices: Array, fold_numbers: Array
) -> Iterator[str]:
    cell_count = row_indices.size * min(len(columns), _MAX_CHUNK_WIDTH)
    for row_slice in iter_row_slices(row_indices.size, cell_count):
        cells_by_column = [
            *(_format_cells(column, row_indices[row_slice]) for column in columns),
            format_exact_floats(fold_numbers[row_slice]),
        ]
        yield "\n".join(map(",".join, zip(*cells_by_column, strict=True))) + "\n"


def _format_cells(column: Column, row_indices: Array) -> list[str]:
    if column.column_type == "number":
        cells = format_exact_floats(column.values[row_indices])
        return ["" if cell == "nan" else cell for cell in cells] if column.missing_count else cells
    unique_values, codes = np.unique(column.values[row_indices], return_inverse=True)
    unique_cells = [
        "" if np.isnan(value) else format_csv_cell(column.format_value(value))
        for value in unique_values.tolist()
    ]
    return [unique_cells[code] for code in codes.tolist()]


def _build_unescape_code(builder: ScriptBuilder, texts: Iterable[str]) -> str:
    if all(escape_formula_reversibly(text) == text for text in texts):
        return ""
    builder.imports.add("import re")
    return _UNESCAPE_CODE


def _build_category_merge_code(
    builder: ScriptBuilder, original_table: Table, merged_table: Table
) -> str:
    merges = {}
    for original, merged in zip(original_table.columns, merged_table.columns, strict=True):
        if original is not merged:
            row_indices = np.unique(original.values, return_index=True)[1].tolist()
            pairs = (
                (original.format_cell(index), merged.format_cell(index)) for index in row_indices
            )
            merges[original.name] = {old: new for old, new in pairs if old != new}
    if not merges:
        return ""
    builder.add_constant("MERGES", merges, "Categories that count as one.")
    return "rows = rows.replace(MERGES)"


def _iter_date_conversion_code(builder: ScriptBuilder, columns: list[Column]) -> Iterator[str]:
    """Yield the conversions of dates and times. Numbers are converted during imputation."""
    date_names = [
        column.name
        for column in columns
        if column.column_type == "date" and not column.is_time_only
    ]
    if date_names:
        builder.add_constant("DATES", date_names, "Read as days since 1970.")
        yield """
            for name in DATES:
                since = pd.to_datetime(rows[name], format="ISO8601") - pd.Timestamp("1970-01-01")
                rows[name] = since / pd.Timedelta(days=1)"""
    time_names = [column.name for column in columns if column.is_time_only]
    if time_names:
        builder.add_constant("TIMES", time_names, "Read as days since midnight.")
        yield """
            for name in TIMES:
                rows[name] = pd.to_timedelta(rows[name]) / pd.Timedelta(days=1)"""


def _add_csv_load_code(builder: ScriptBuilder, dataset: Dataset, fold_column_name: str) -> None:
    target_code = "np.zeros(len(rows), int)"
    weight_code = "np.ones(len(rows))"
    if dataset.target.name is not None:
        builder.add_constant("TARGET", dataset.target.name, "The column of answers.")
        target_code = {
            "classification": "rows[TARGET].map(CLASSES.index).to_numpy(int)",
            "regression": "rows[TARGET].to_numpy(float)",
            "novelty": "(rows[TARGET] != CLASSES[0]).to_numpy(int)",
        }[dataset.task]
    if dataset.schema.weight_column:
        builder.add_constant("WEIGHT", dataset.schema.weight_column, "What each row counts for.")
        weight_code = "rows[WEIGHT].to_numpy(float)"
    builder.add_block(
        "def load(path):",
        _LOAD_DOCSTRING,
        "rows = read(path)",
        f"y = {target_code}",
        f'return rows, y, {weight_code}, rows["{fold_column_name}"].to_numpy(int)',
    )
