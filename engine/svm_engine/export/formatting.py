"""Lossless formatting of numbers, CSV cells and LIBSVM lines."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from svm_engine.core.array_types import Array, FeatureMatrix
from svm_engine.data.dataset import Dataset
from svm_engine.data.table import Column
from svm_engine.io.writing import escape_formula

# Also matches text that is already escaped, so that escaping is reversible.
FORMULA_PREFIX_PATTERN = r"'*[-=+@\t\r]"
_CHUNK_CELLS = 2**15
_NEEDS_QUOTES_PATTERN = re.compile(r'[",;\t\r\n]')


def format_exact_float(value: float) -> str:
    """Return the shortest text that round-trips, without a trailing ".0".

    Parameters
    ----------
    value : float
        -0.0 is formatted as 0.
    """
    return repr(float(value) + 0.0).removesuffix(".0")


def format_exact_floats(values: Array) -> list[str]:
    """Format like `format_exact_float`, without a Python call per value.

    Parameters
    ----------
    values : ndarray of shape (value_count,)
    """
    return " ".join([*map(repr, (values + 0.0).tolist()), ""]).replace(".0 ", " ").split()


def escape_formula_reversibly(cell: str) -> str:
    """Prefix an apostrophe if a spreadsheet would evaluate the cell as a formula.

    Parameters
    ----------
    cell : str
        If it looks already escaped, it gets another apostrophe.
    """
    if cell.startswith("'") and re.match(FORMULA_PREFIX_PATTERN, cell):
        return f"'{cell}"
    return escape_formula(cell)


def format_csv_rows(rows: Iterable[Iterable[str]]) -> str:
    """Format rows as CSV text.

    Parameters
    ----------
    rows : iterable of iterables of str
    """
    return "".join(",".join(map(format_csv_cell, row)) + "\n" for row in rows)


def format_csv_cell(text: str) -> str:
    """Escape a formula, and quote the cell if necessary.

    Parameters
    ----------
    text : str
    """
    cell = escape_formula_reversibly(text)
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES_PATTERN.search(cell) else cell


def iter_row_slices(row_count: int, cell_count: int) -> Iterator[slice]:
    """Split rows into chunks that are quick to format.

    Parameters
    ----------
    row_count : int
    cell_count : int
        The total over all rows.
    """
    step = _CHUNK_CELLS * row_count // max(cell_count, 1) + 1
    return (slice(start, start + step) for start in range(0, row_count, step))


def iter_libsvm_chunks(
    leading_values: Array, X: FeatureMatrix, libsvm_indices: Array
) -> Iterator[str]:
    """Yield chunks of LIBSVM lines.

    Parameters
    ----------
    leading_values : ndarray of shape (row_count, value_count)
        The label or dual coefficients that precede each row's `index:value` pairs.
    X : ndarray or sparse array of shape (row_count, feature_count)
    libsvm_indices : ndarray of shape (feature_count,)
        The ascending index to write for each column.
    """
    for row_slice in iter_row_slices(len(leading_values), leading_values.size + X.size):
        X_chunk = csr_array(X[row_slice]).sorted_indices()
        indices = libsvm_indices[X_chunk.indices].tolist()
        pairs = list(map("{}:{}".format, indices, format_exact_floats(X_chunk.data), strict=True))
        rows = zip(leading_values[row_slice], pairwise(X_chunk.indptr.tolist()), strict=True)
        yield "".join(
            " ".join([*format_exact_floats(values), *pairs[start:stop]]) + "\n"
            for values, (start, stop) in rows
        )


def get_libsvm_indices(input_columns: Sequence[Column], min_index: int) -> Array:
    """Return the indices in names such as x1 and x5, as from a LIBSVM file, or else 1, 2, ….

    Parameters
    ----------
    input_columns : sequence of Column
    min_index : int
        The indices in the names are used only if they ascend from at least this value.
    """
    if all(re.fullmatch(r"x[0-9]{1,10}", column.name) for column in input_columns):
        indices = np.array([int(column.name[1:]) for column in input_columns])
        if indices[0] >= min_index and (np.diff(indices) > 0).all():
            return indices
    return np.arange(1, len(input_columns) + 1)


def get_libsvm_class_labels(dataset: Dataset) -> list[int]:
    """Return each class's integer label: its name if all are distinct integers, or else 1, 2, ….

    Parameters
    ----------
    dataset : Dataset
        Outlier detection uses 1 for normal rows and -1 for outliers.
    """
    if dataset.task == "novelty":
        return [1, -1]
    labels = [int(name) for name in dataset.class_names if re.fullmatch(r"[-+]?[0-9]{1,9}", name)]
    class_count = len(dataset.class_names)
    return labels if len(set(labels)) == class_count else list(range(1, class_count + 1))
