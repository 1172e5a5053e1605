"""The reader for CSV and other delimited text."""

import numpy as np

from svm_engine.core.errors import InputError
from svm_engine.data.limits import check_table_shape
from svm_engine.data.table import Table
from svm_engine.io.parsing.cell_grid import CellGrid
from svm_engine.io.parsing.delimited_parser import make_too_many_cells_error, parse_delimited_text
from svm_engine.io.parsing.file_content import DecodedText
from svm_engine.io.parsing.layout_detection import DelimitedLayout, detect_layout
from svm_engine.io.parsing.read_context import ReadContext
from svm_engine.io.parsing.table_builder import build_table

_MAX_NON_DATA_LINES = 1000  # Titles and notes, which do not count toward the row limit.


def read_delimited_text(text: DecodedText, context: ReadContext) -> Table:
    """Detect the layout of delimited text, and parse it into a table.

    Parameters
    ----------
    text : DecodedText
    context : ReadContext
    """
    layout = detect_layout(text.head, context)
    min_row_count = text.line_count - _MAX_NON_DATA_LINES if layout.has_one_row_per_line else 0
    check_table_shape(context.name, min_row_count, layout.column_count)
    grid = parse_delimited_text(text, layout, context)
    _check_extra_cells(grid, layout, context.name)
    _check_joined_rows(grid, layout, context.name)
    return build_table(grid, layout.header, context)


def _check_extra_cells(grid: CellGrid, layout: DelimitedLayout, file_name: str) -> None:
    """Raise if a minority of the rows has cells beyond the last column."""
    expected_count = len(layout.header.column_names) or layout.column_count
    extra_indices = range(expected_count, layout.column_count + 1)
    extra_masks = [grid.compute_non_empty_mask(index) for index in extra_indices]
    row_indices = np.flatnonzero(np.any(extra_masks, axis=0))
    if 0 < row_indices.size < grid.row_count / 2:
        raise make_too_many_cells_error(file_name, grid.line_numbers[row_indices[0]])


def _check_joined_rows(grid: CellGrid, layout: DelimitedLayout, file_name: str) -> None:
    """Raise if two stray quotes in a column have merged the rows between them into one cell."""
    for column_index, encoded in grid.string_columns.items():
        multiline_cells = [cell for cell in encoded.strings if "\n" in cell]
        separators_per_line = {
            cell.count(layout.separator) / cell.count("\n") for cell in multiline_cells
        }
        if separators_per_line == {layout.column_count - 1}:
            row_index = grid.compute_match_mask(column_index, multiline_cells[0]).argmax()
            raise InputError(
                f"A stray quotation mark in row {grid.line_numbers[row_index]} of {file_name} "
                "joins it to the rows beneath. "
                "Remove it, or write out the value that it stands for."
            )
