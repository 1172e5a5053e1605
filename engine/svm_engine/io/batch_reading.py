"""Batched reading of prediction input, as typed columns and as raw cells."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import batched, chain, islice
from typing import Any

import numpy as np
import pandas as pd

from svm_engine.core.errors import InputError
from svm_engine.data.table import Table
from svm_engine.io.formats.arff import is_arff_format
from svm_engine.io.formats.libsvm import is_libsvm_format, read_libsvm
from svm_engine.io.formats.workbooks import is_workbook_format, read_sheet_content
from svm_engine.io.loading import read_table
from svm_engine.io.parsing.cell_grid import CellGrid
from svm_engine.io.parsing.delimited_parser import make_too_many_cells_error
from svm_engine.io.parsing.file_content import iter_chunks, iter_text_chunks, peek_head
from svm_engine.io.parsing.header_detection import TableHeader, make_no_rows_error
from svm_engine.io.parsing.layout_detection import detect_layout, split_rows
from svm_engine.io.parsing.numbers import has_ambiguous_decimal_mark
from svm_engine.io.parsing.read_context import ReadContext
from svm_engine.io.parsing.table_builder import deduplicate_names
from svm_engine.io.parsing.type_inference import ColumnTypeInferrer

_BATCH_CELLS = 2**17
_MIN_BATCH_ROWS = 100
_LIBSVM_CHUNKS_PER_BATCH = 32
_DECIMAL_MARK_SAMPLE_SIZE = 200
_MAX_COPIED_FEATURES = 500  # A wider LIBSVM file has only its label among the raw cells.
_SERIAL_DATE_PATTERN = re.compile(r" *[0-9]{5}(\.[0-9]+)? *")

type RawRow = Sequence[Any]


@dataclass(frozen=True, eq=False)
class RowBatch:
    """Consecutive rows of a file.

    Attributes
    ----------
    table : Table
        The typed columns that the reference table also has.
    column_names : sequence of str
        The names of the cells in `raw_rows`.
    raw_rows : sequence of RawRow
        The cells as they are written in the file.
    """

    table: Table
    column_names: Sequence[str]
    raw_rows: Sequence[RawRow]


def iter_batches(context: ReadContext) -> Iterator[RowBatch]:
    """Read a file in batches. Delimited and LIBSVM text is streamed in constant memory.

    Parameters
    ----------
    context : ReadContext
        Its `reference_table` determines the column types.

    Yields
    ------
    RowBatch
    """
    source = context.source
    monitor = context.monitor
    options = context.requested_options
    first_chunk = next(iter_chunks(source, monitor.without_progress()), b"")
    if is_workbook_format(first_chunk):
        sheet = read_sheet_content(deque(iter_chunks(source, monitor.without_progress())), context)
        yield from _iter_typed_batches(sheet.header, sheet.rows, sheet.column_count, context)
        return
    head, chunks = peek_head(iter_text_chunks(source, options.encoding, monitor))
    if is_arff_format(head):
        table = read_table(source, options, monitor, reference_table=context.reference_table)
        yield _convert_table_to_batch(table, [column.name for column in table.columns])
    elif is_libsvm_format(head):
        yield from _iter_libsvm_batches(chunks, context)
    else:
        layout = detect_layout(head, context)
        lines = (line + "\n" for chunk in chunks for line in chunk.removesuffix("\n").split("\n"))
        rows = split_rows(lines, layout.separator, layout.quote_char)
        data_rows = islice(rows, layout.header.skipped_row_count, None)
        checked_rows = _iter_quote_checked_rows(data_rows, layout.separator, context.name)
        yield from _iter_typed_batches(layout.header, checked_rows, layout.column_count, context)


def build_typed_batch(
    column_names: Sequence[str], rows: Sequence[RawRow], context: ReadContext
) -> RowBatch:
    """Convert raw rows to the column types of the reference table.

    Parameters
    ----------
    column_names : sequence of str
    rows : sequence of RawRow
        Each has one cell per column name.
    context : ReadContext
        Must have a `reference_table`. It retains the date order for later batches.

    Returns
    -------
    RowBatch
    """
    reference_table = context.reference_table
    assert reference_table is not None
    cells = list(chain.from_iterable(rows))
    decimal_mark = context.requested_options.decimal or context.detected_options.decimal
    converted_cells: dict[int, Any] = {}
    grid_names = {}
    declared_types = {}
    for file_index, name in enumerate(column_names):
        reference_column = reference_table.find_column(name)
        if reference_column is None:
            continue
        grid_index = len(converted_cells)
        column_type = reference_column.column_type
        converted_cells[grid_index] = _convert_column_cells(
            cells[file_index :: len(column_names)],
            column_type,
            has_decimal_point=decimal_mark != ",",
        )
        grid_names[grid_index] = name
        if column_type in ("number", "date"):
            declared_types[grid_index] = column_type
    grid = CellGrid(len(converted_cells), len(rows), first_line_number=1)
    if converted_cells:
        grid.merge_string_batches(grid.write_frame(pd.DataFrame(converted_cells), 0))
    columns = ColumnTypeInferrer(grid, context).infer_columns(grid_names, declared_types)
    date_order = context.detected_options.date_order or context.reference_options.date_order
    context.reference_options = replace(context.reference_options, date_order=date_order)
    if context.detected_options.sheet:
        # A sheet stores every number as a float, but an identifier must not gain ".0".
        rows = [tuple(map(_convert_integral_float, row)) for row in rows]
    return RowBatch(Table(name=context.name, columns=tuple(columns)), column_names, rows)


def _convert_integral_float(cell: Any) -> Any:
    return int(cell) if type(cell) is float and cell.is_integer() else cell


def _convert_column_cells(cells: RawRow, column_type: str, *, has_decimal_point: bool) -> Any:
    if column_type == "date":  # Serial dates are recognized only as numbers.
        return pd.Series(
            [float(cell) if _SERIAL_DATE_PATTERN.fullmatch(str(cell)) else cell for cell in cells]
        )
    if (
        has_decimal_point
        and column_type == "number"
        and type(cells[0]) is str
        and not _is_decimal_mark_ambiguous(cells)
    ):
        with suppress(ValueError, TypeError):
            return np.fromiter(map(float, cells), float, len(cells))
    return pd.Series(cells)


def _is_decimal_mark_ambiguous(cells: RawRow) -> bool:
    """Return whether all sampled cells with a point have two readings, as 1.250 has."""
    sample = cells[:_DECIMAL_MARK_SAMPLE_SIZE]
    point_cells = [cell for cell in sample if type(cell) is str and "." in cell]
    return bool(point_cells) and all(map(has_ambiguous_decimal_mark, point_cells))


def _iter_quote_checked_rows(
    rows: Iterable[RawRow], separator: str, file_name: str
) -> Iterator[RawRow]:
    """Yield `rows`, and raise if an unclosed quote has merged later rows into one cell."""
    for row in rows:
        if row and row[-1].endswith("\n") and separator in row[-1] and row[-1].count("\n") > 1:
            raise InputError(
                f"A quotation mark in {file_name} may lack its partner. Correct it, or say that "
                "there are none (--quote none)."
            )
        yield row


def _iter_typed_batches(
    header: TableHeader, rows: Iterable[RawRow], column_count: int, context: ReadContext
) -> Iterator[RowBatch]:
    column_names = _resolve_column_names(header, column_count, context)
    data_rows = (
        _normalize_row_width(row, column_count, context.name, row_number)
        for row_number, row in enumerate(rows, header.skipped_row_count + 1)
        if _has_content(row) and row != header.column_names
    )
    first_row = next(data_rows, None)
    if first_row is None:
        raise make_no_rows_error(context.name)
    batch_size = _BATCH_CELLS // column_count + _MIN_BATCH_ROWS
    for batch in batched(chain([first_row], data_rows), batch_size, strict=False):
        context.monitor.raise_if_cancelled()
        yield build_typed_batch(column_names, list(batch), context)


def _has_content(row: RawRow) -> bool:
    for cell in row:  # noqa: SIM110 (a generator per row is five times slower)
        if cell is not None and str(cell).strip():
            return True
    return False


def _resolve_column_names(
    header: TableHeader, column_count: int, context: ReadContext
) -> list[str]:
    """Name the columns. Without a header they match by index, skipping an absent target."""
    reference = context.reference_table
    if reference and not header.column_names and column_count == len(reference.columns) - 1:
        input_names = [
            column.name for column in reference.columns if column.name != reference.target
        ]
        if (
            reference.source_info
            and reference.source_info.detected_options.header_row == 0
            and len(input_names) == column_count
        ):
            return input_names
    names = [" ".join(name.split()) for name in header.column_names[:column_count]]
    names += [""] * (column_count - len(names))
    return deduplicate_names(name or f"column {number}" for number, name in enumerate(names, 1))


def _normalize_row_width(row: RawRow, column_count: int, file_name: str, row_number: int) -> RawRow:
    """Pad or trim `row`. The result is a tuple, which the garbage collector stops tracking."""
    if len(row) == column_count:
        return tuple(row)
    if any(map(str.strip, row[column_count:])):
        raise make_too_many_cells_error(file_name, row_number)
    return (*row, *[""] * column_count)[:column_count]


def _iter_libsvm_batches(chunks: Iterator[str], context: ReadContext) -> Iterator[RowBatch]:
    columns = context.reference_table.columns if context.reference_table else ()
    feature_names = [column.name for column in columns if column.name != "label"]
    column_names = ["label"]
    if len(feature_names) <= _MAX_COPIED_FEATURES:
        column_names += feature_names
    for batch in batched(chunks, _LIBSVM_CHUNKS_PER_BATCH, strict=False):
        if any(chunk.strip() for chunk in batch):
            yield _convert_table_to_batch(read_libsvm(batch, context), column_names)


def _convert_table_to_batch(table: Table, column_names: list[str]) -> RowBatch:
    def format_column(name: str) -> list[str]:
        column = table.find_column(name)
        if column is None:
            return ["0"] * table.row_count
        # Only NaN differs from itself.
        return [
            column.format_value(value) if value == value else "" for value in column.values.tolist()
        ]

    raw_rows = list(zip(*map(format_column, column_names), strict=True))
    return RowBatch(table, column_names, raw_rows)
