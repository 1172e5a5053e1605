"""Samples: the raw input matrix, targets, weights and groups extracted from a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from svm_engine.config.analysis_config import ROW_ORDER
from svm_engine.core.array_types import Array, FeatureMatrix, SparseArray
from svm_engine.core.errors import InputError
from svm_engine.data.table import Column, SparseColumn, Table
from svm_engine.data.targets import Target, get_numeric_values

_COLUMN_BLOCK_SIZE = 8


@dataclass(frozen=True, eq=False, kw_only=True)
class Samples:
    """The usable rows of a table, before preprocessing.

    Attributes
    ----------
    X_raw : {ndarray, CSR array} of shape (row_count, input_count)
        Numbers and category codes, with NaN for missing values.
    y : ndarray of shape (row_count,)
        Regression targets or class indices. A class unseen in training has index `class_count`.
    weights : ndarray of shape (row_count,)
        The sample weights.
    row_indices : ndarray of shape (row_count,)
        The index of each row in its table.
    groups : ndarray of shape (row_count,) or None
        Rows with the same group id stay on one side of every split.
    time_ranks : ndarray of shape (row_count,) or None
        The number of rows that are strictly earlier than each row.
    rule_predictions : ndarray of shape (row_count,) or None
        An existing rule's predictions, encoded like `y`.
    time_gap : int
        The gap between training and test rows, in units of `time_ranks`.
    """

    X_raw: FeatureMatrix
    y: Array
    weights: Array
    row_indices: Array
    groups: Array | None = None
    time_ranks: Array | None = None
    rule_predictions: Array | None = None
    time_gap: int = 0

    def __len__(self) -> int:
        return len(self.y)

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.X_raw, np.ndarray)

    def select_rows(self, selection: Array) -> Samples:
        """Return a subset of the samples.

        Parameters
        ----------
        selection : ndarray of int or bool
            Indices into these samples (not into the table), or a mask.
        """

        def select_optional(values: Array | None) -> Array | None:
            return None if values is None else values[selection]

        return replace(
            self,
            X_raw=self.X_raw[selection],
            y=self.y[selection],
            weights=self.weights[selection],
            row_indices=self.row_indices[selection],
            groups=select_optional(self.groups),
            time_ranks=select_optional(self.time_ranks),
            rule_predictions=select_optional(self.rule_predictions),
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class DatasetSchema:
    """The resolved column roles of the training table, with which every table is encoded."""

    target: Target
    input_columns: tuple[Column, ...]  # Word columns replace text columns, and come last.
    weight_column: str | None
    group_column: str | None
    drop_missing: bool
    rule_column: str | None
    time_column: str | None
    time_gap: int

    def build_samples(
        self,
        table: Table,
        columns: Sequence[Column | None],
        y: Array,
        weights: Array,
        row_indices: Array,
    ) -> Samples:
        """Extract samples from a table.

        Parameters
        ----------
        table : Table
            The source table.
        columns : sequence of Column or None
            The table's counterpart of each of `input_columns`. None is a column of zeros.
        y, weights : ndarray of shape (table.row_count,)
            The encoded targets and the sample weights of all rows.
        row_indices : ndarray of shape (row_count,)
            The rows to extract.
        """
        is_sparse = isinstance(self.input_columns[-1], SparseColumn)
        X_raw = build_raw_matrix(columns, row_indices, sparse=is_sparse)
        y_dtype = np.float64 if self.target.task == "regression" else np.intp
        groups = None
        if self.group_column:
            groups = _encode_groups(table.get_column(self.group_column), row_indices)
        time_ranks = None
        if self.time_column:
            time_ranks = _compute_time_ranks(table, self.time_column, row_indices)
        rule_predictions = None
        if self.rule_column:
            rule_predictions = self.target.encode_rule_predictions(
                table, self.rule_column, row_indices
            ).astype(y_dtype)
        return Samples(
            X_raw=X_raw,
            y=y[row_indices].astype(y_dtype),
            weights=weights[row_indices],
            row_indices=row_indices,
            groups=groups,
            time_ranks=time_ranks,
            rule_predictions=rule_predictions,
            time_gap=self.time_gap,
        )


def build_raw_matrix(
    columns: Sequence[Column | None], row_indices: Array, *, sparse: bool
) -> FeatureMatrix:
    """Stack selected rows of some columns into a matrix.

    Parameters
    ----------
    columns : sequence of Column or None
        The columns. None is a column of zeros.
    row_indices : ndarray of shape (row_count,)
        The rows to extract.
    sparse : bool
        Whether to return a CSR array.

    Returns
    -------
    {ndarray, CSR array} of shape (row_count, len(columns))
    """
    if sparse:
        return _build_sparse_matrix(columns, row_indices)
    return _build_dense_matrix(columns, row_indices)


def _build_dense_matrix(columns: Sequence[Column | None], row_indices: Array) -> Array:
    """Copy blocks of columns, since stacking all of them at once would double the peak memory."""
    X = np.empty((row_indices.size, len(columns)))
    for start in range(0, len(columns), _COLUMN_BLOCK_SIZE):
        block = slice(start, start + _COLUMN_BLOCK_SIZE)
        X[:, block].T[:] = [
            column.values[row_indices] if column else np.zeros(row_indices.size)
            for column in columns[block]
        ]
    return X


def _build_sparse_matrix(columns: Sequence[Column | None], row_indices: Array) -> SparseArray:
    shape = (row_indices.size, len(columns))
    # Keyed by the id of the backing matrix, then by the input index.
    sparse_columns: dict[int, dict[int, SparseColumn]] = {}
    dense_values = {}
    for input_index, column in enumerate(columns):
        if isinstance(column, SparseColumn):
            sparse_columns.setdefault(id(column.matrix), {})[input_index] = column
        elif column:
            dense_values[input_index] = column.values[row_indices]

    def scatter_columns(block: SparseArray, input_indices: Sequence[int]) -> SparseArray:
        indices = np.array(input_indices, np.int32)[block.indices]
        return csr_array((block.data, indices, block.indptr), shape)

    X = csr_array(shape)
    for column_by_input in sparse_columns.values():
        matrix = next(iter(column_by_input.values())).matrix
        block = matrix[:, [column.column_index for column in column_by_input.values()]]
        X += scatter_columns(block.tocsr()[row_indices], list(column_by_input))
    if dense_values:
        block = csr_array(np.array(list(dense_values.values())).T)
        X += scatter_columns(block, list(dense_values))
    return X


def _encode_groups(column: Column, row_indices: Array) -> Array:
    """Return group ids. Each row with a missing value is a separate group."""
    if column.column_type == "text":
        column = column.to_categorical()
    return np.unique(column.values[row_indices], return_inverse=True, equal_nan=False)[1]


def _compute_time_ranks(table: Table, column_name: str, row_indices: Array) -> Array:
    if column_name == ROW_ORDER:
        return np.arange(row_indices.size)
    column = table.get_column(column_name)
    if column.column_type not in ("number", "date"):
        raise InputError(
            f"The time column (--time) '{column_name}' must hold dates or numbers, but its type "
            f"is {column.column_type}."
        )
    times = column.values[row_indices]
    missing_mask = np.isnan(times)
    if missing_mask.any():
        row_number = row_indices[missing_mask.argmax()] + 1
        raise InputError(
            f"Row {row_number} has no '{column_name}'. Fill it in, or go by the order of the rows."
        )
    return np.searchsorted(np.sort(times), times)


def compute_sample_weights(
    table: Table, weight_column: str | None, required_columns: Sequence[Column], warnings: list[str]
) -> Array:
    """Compute the weight of each table row. A weight of 0 excludes the row.

    Parameters
    ----------
    table : Table
        The source table.
    weight_column : str or None
        The name of the weight column, in which a missing value is 0. None gives unit weights.
    required_columns : sequence of Column
        A row with a missing value in one of these is excluded. Text and sparse columns are exempt.
    warnings : list of str
        Warnings about excluded rows are appended to it.

    Returns
    -------
    ndarray of shape (table.row_count,)

    Raises
    ------
    InputError
        If a weight is out of range, all weights are 0, or every row has a missing value.
    """
    weights = _read_weight_column(table, weight_column, warnings)
    incomplete_mask = np.zeros(table.row_count, bool)
    for column in required_columns:
        is_exempt = column.column_type == "text" or isinstance(column, SparseColumn)
        if not is_exempt and column.missing_count:
            incomplete_mask |= np.isnan(column.values)
    if incomplete_mask.all():
        raise InputError(
            f"Every row of {table.name} has a missing value in some predictor. Impute the missing "
            "values, or leave out the predictors that have most."
        )
    if incomplete_mask.any():
        warnings.append(f"Rows with a gap in an input are set aside: {incomplete_mask.sum():,}.")
    return weights * ~incomplete_mask


def _read_weight_column(table: Table, column_name: str | None, warnings: list[str]) -> Array:
    if column_name is None:
        return np.ones(table.row_count)
    weights = np.nan_to_num(get_numeric_values(table.get_column(column_name), table.name))
    invalid_mask = (weights < 0) | (weights > 1e15) | ((weights > 0) & (weights < 1e-15))
    invalid_indices = invalid_mask.nonzero()[0]
    if invalid_indices.size or not weights.any():
        if invalid_indices.size:
            cause = f"row {invalid_indices[0] + 1} has {weights[invalid_indices[0]]:g}"
        else:
            cause = "all are zero or empty"
        raise InputError(
            f"The weights in '{column_name}' of {table.name} must be zero or lie between 1e-15 and "
            f"1e15, but {cause}. Correct that, or choose another column of weights."
        )
    if zero_count := int(np.sum(weights == 0)):
        warnings.append(
            f"Rows whose '{column_name}' is zero or empty are set aside: {zero_count:,}."
        )
    return weights
