"""The reader for LIBSVM and SVMlight text: a label, then `index:value` for nonzero features."""

import io
import re
from collections.abc import Iterable

import numpy as np
from scipy.sparse import csr_array, vstack

from svm_engine.core.array_types import Array, SparseArray
from svm_engine.core.errors import InputError
from svm_engine.data.limits import MAX_ARRAY_VALUES, check_table_shape
from svm_engine.data.table import Column, Table, build_sparse_columns
from svm_engine.io.parsing.column_cells import build_numeric_column
from svm_engine.io.parsing.numbers import MAX_ABSOLUTE_VALUE
from svm_engine.io.parsing.read_context import ReadContext

_MAX_FEATURES = 2_000_000
_MAX_WIDTH_WITH_EMPTY_COLUMNS = 100_001
_MAX_SPARSE_DENSITY = 0.2
_NUMBER_REGEX = r"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|inf|nan)"
_LINE_PATTERN = re.compile(
    rf"\s*{_NUMBER_REGEX}(?:\s+(?:qid|\d+):{_NUMBER_REGEX})*+\s*", re.IGNORECASE
)


def _split_uncommented_lines(text: str) -> list[str]:
    return [line.partition("#")[0] for line in text.splitlines()]


def is_libsvm_format(head: str) -> bool:
    """Return whether the first line with more than a label is in LIBSVM format.

    Parameters
    ----------
    head : str
        The start of the text.
    """
    for line in _split_uncommented_lines(head[:100_000]):
        prefix = " ".join(line.split()[:2])
        if prefix and not _LINE_PATTERN.fullmatch(prefix):
            return False
        if ":" in prefix:
            return True
    return False


def read_libsvm(chunks: Iterable[str], context: ReadContext) -> Table:
    """Read LIBSVM text.

    Parameters
    ----------
    chunks : iterable of str
        Each holds complete lines.
    context : ReadContext

    Returns
    -------
    Table
        The target "label", then "x<index>" for each feature. The columns are sparse if under
        a fifth of the values are nonzero.
    """
    file_name = context.name
    warnings = context.warnings
    if context.requested_options.column_types or context.requested_options.missing_codes:
        raise InputError(
            f"{file_name} is in LIBSVM's format, which has only numbers and no missing values."
        )
    X_csr, labels = _parse_chunks(chunks, context)
    row_numbers = np.arange(1, labels.size + 1)
    feature_names, X = _convert_to_csc(X_csr, file_name)
    input_columns: Iterable[Column]
    value_count = labels.size * len(feature_names)
    if X.nnz < _MAX_SPARSE_DENSITY * value_count and (np.abs(X.data) <= MAX_ABSOLUTE_VALUE).all():
        input_columns = build_sparse_columns(feature_names, X)
    elif value_count <= MAX_ARRAY_VALUES:
        check_table_shape(file_name, column_count=len(feature_names))
        input_columns = [
            build_numeric_column(name, values, row_numbers, warnings)
            for name, values in zip(feature_names, X.T.toarray("C"), strict=True)
        ]
    else:
        raise InputError(
            f"{file_name} has {labels.size:,} rows and {len(feature_names):,} predictors. The "
            f"limit is {MAX_ARRAY_VALUES:,} values, unless four in five are zero and all are "
            "finite. Use fewer rows or predictors."
        )
    label_column = build_numeric_column("label", labels, row_numbers, warnings)
    return context.build_table((label_column, *input_columns), target="label", omits_zeros=True)


def _parse_chunks(chunks: Iterable[str], context: ReadContext) -> tuple[SparseArray, Array]:
    from sklearn.datasets import load_svmlight_file  # Slow to import; only this format needs it.

    X_blocks = []
    label_blocks = []
    line_count = 0
    row_count = 0
    for chunk in chunks:
        context.monitor.raise_if_cancelled()
        lines = _split_uncommented_lines(chunk)
        try:
            X, labels = load_svmlight_file(io.BytesIO("\n".join(lines).encode()), zero_based=True)
        except (ValueError, OverflowError) as error:
            location = _locate_invalid_line(lines, line_count)
            raise InputError(
                f"{context.name} starts like a LIBSVM file, but {location} is "
                "not a label followed by index:value pairs in rising order. Correct or remove it."
            ) from error
        X_blocks.append(X)
        label_blocks.append(labels)
        line_count += len(lines)
        row_count += labels.size
        check_table_shape(context.name, row_count)
    column_count = max(X.shape[1] for X in X_blocks)
    for X in X_blocks:
        X.resize(X.shape[0], column_count)
    return vstack(X_blocks, "csr"), np.concatenate(label_blocks)


def _convert_to_csc(X: SparseArray, file_name: str) -> tuple[list[str], SparseArray]:
    """Return the feature names and a CSC matrix. A very wide `X` loses its empty columns."""
    feature_indices = np.unique(X.indices)
    if feature_indices.size > _MAX_FEATURES:
        raise InputError(
            f"{file_name} has {feature_indices.size:,} predictors, and the limit is "
            f"{_MAX_FEATURES:,}. Use fewer."
        )
    if X.shape[1] <= _MAX_WIDTH_WITH_EMPTY_COLUMNS:
        first_index = feature_indices.min(initial=1)  # Indices usually start at 1.
        feature_indices = np.arange(first_index, X.shape[1])
    column_indices = np.searchsorted(feature_indices, X.indices).astype(np.int32)
    X_csc = csr_array(
        (X.data, column_indices, X.indptr), (X.shape[0], feature_indices.size)
    ).tocsc()
    X_csc.eliminate_zeros()
    return [f"x{index}" for index in feature_indices.tolist()], X_csc


def _locate_invalid_line(lines: list[str], line_offset: int) -> str:
    for line_number, line in enumerate(lines, line_offset + 1):
        indices = [int(index) for index in re.findall(r"\s(\d{1,12}):", line)]
        if line.strip() and not (_LINE_PATTERN.fullmatch(line) and indices == sorted(set(indices))):
            return f"line {line_number}"
    return "one of its lines"
