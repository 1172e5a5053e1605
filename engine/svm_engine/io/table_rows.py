"""Conversion of a table to rows of cell values for CSV or workbook output."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.core.errors import InputError
from svm_engine.data.row_edits import TableEdits
from svm_engine.data.table import Column, Table

_MAX_CELLS = 200_000_000
_BLOCK_CELLS = 2**19
_MIN_BLOCK_ROWS = 100


def prepare_output_rows(
    table: Table, row_indices: Array | None
) -> tuple[int, Iterator[Sequence[Any]]]:
    """Select the rows of a table to write.

    Parameters
    ----------
    table : Table
    row_indices : ndarray of shape (row_count,) or None
        The rows to write, after a column of their 1-based numbers. None selects all rows that
        are not excluded, and adds no column.

    Returns
    -------
    row_count : int
    rows : iterator of sequences
        The header, then the data rows.

    Raises
    ------
    InputError
        If the output has too many cells.
    """
    columns = list(table.columns)
    if row_indices is None:
        excluded_indices = TableEdits.from_table(table).excluded_indices
        row_indices = np.delete(np.arange(table.row_count), excluded_indices)
    else:
        candidate_names = ("row", "row number", f"row in {table.name}")
        unused_name = next(name for name in candidate_names if not table.find_column(name))
        columns.insert(
            0,
            Column(
                name=unused_name, column_type="number", values=np.arange(1.0, table.row_count + 1)
            ),
        )
    cell_count = row_indices.size * len(columns)
    if cell_count > _MAX_CELLS:
        raise InputError(
            f"The output has {cell_count:,} cells, and the limit is {_MAX_CELLS:,}. "
            "Select fewer rows."
        )
    return row_indices.size, iter_output_rows(columns, row_indices)


def iter_output_rows(columns: Sequence[Column], row_indices: Array) -> Iterator[Sequence[Any]]:
    """Yield the header and then the selected rows, with no size limit.

    Parameters
    ----------
    columns : sequence of Column
    row_indices : ndarray of shape (row_count,)
    """
    yield [column.name for column in columns]
    block_size = max(_BLOCK_CELLS // len(columns), _MIN_BLOCK_ROWS)
    for start in range(0, row_indices.size, block_size):
        block_indices = row_indices[start : start + block_size]
        yield from zip(*(_format_cells(column, block_indices) for column in columns), strict=True)


def _format_cells(column: Column, row_indices: Array) -> list[Any]:
    """Return the cell values. A missing value is empty, or its unparsed text if it had any."""
    values = column.values[row_indices]
    number_type = int if column.is_integer else float
    convert_value = number_type if column.column_type == "number" else column.format_value
    missing_mask = np.isnan(values).tolist()
    return [
        column.unparsed_cells.get(row_index, "") if is_missing else convert_value(value)
        for row_index, is_missing, value in zip(
            row_indices.tolist(), missing_mask, values.tolist(), strict=True
        )
    ]
