"""The reader for Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

import python_calamine as calamine

from svm_engine.core.cancellation import run_cancellable
from svm_engine.core.errors import InputError, JobCancelledError
from svm_engine.core.text import format_name_list
from svm_engine.data.labels import normalize_label
from svm_engine.data.limits import check_file_size
from svm_engine.data.table import Table
from svm_engine.io.parsing.cell_grid import CellGrid, format_cell_value
from svm_engine.io.parsing.header_detection import SAMPLE_ROW_COUNT, TableHeader, detect_header
from svm_engine.io.parsing.numbers import detect_decimal_mark
from svm_engine.io.parsing.read_context import ReadContext
from svm_engine.io.parsing.table_builder import build_table

_ZIP_SIGNATURE = b"PK\x03\x04"
_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_MAX_CELLS = 2**28  # calamine allocates every cell up to the last used one.

# Maps the first row index of vertically merged cells to (column index, last row index) pairs.
type _MergedRanges = dict[int, list[tuple[int, int]]]


class SheetContent(NamedTuple):
    """A sheet's header and data rows. `rows` is lazy: freeing millions of cells holds the GIL."""

    header: TableHeader
    rows: Iterator[list[Any]]
    column_count: int
    sheet_row_count: int  # Includes the rows above the data.


def is_workbook_format(head: bytes) -> bool:
    """Return whether a file has the signature of a zip archive or an .xls workbook.

    Parameters
    ----------
    head : bytes
        The start of the file.
    """
    return head.startswith((_ZIP_SIGNATURE, _XLS_SIGNATURE))


def read_workbook(chunks: deque[bytes], context: ReadContext) -> Table:
    """Read one sheet of a workbook into a table.

    Parameters
    ----------
    chunks : deque of bytes
        The file's content.
    context : ReadContext
    """
    header, rows, column_count, sheet_row_count = read_sheet_content(chunks, context)
    grid = CellGrid(column_count, sheet_row_count, header.skipped_row_count + 1)
    grid.write_rows(rows, context.monitor.create_subtask(0.5, 0.9))
    return build_table(grid, header, context)


def read_sheet_content(chunks: deque[bytes], context: ReadContext) -> SheetContent:
    """Select a sheet, and detect its header.

    Parameters
    ----------
    chunks : deque of bytes
        The file's content.
    context : ReadContext
        Receives the sheet names and the detected options.

    Raises
    ------
    InputError
        If the workbook is encrypted, damaged, empty or too large, or lacks the requested sheet.
    """
    try:
        sheet = _select_sheet(
            run_cancellable(lambda: _load_sheets(b"".join(chunks), context), context.monitor),
            context,
        )
    except calamine.PasswordError as error:
        raise InputError(f"{context.name} has a password. Save a copy without one.") from error
    except InputError, JobCancelledError, MemoryError, KeyboardInterrupt:
        raise
    except BaseException as error:  # Damage raises many types, and a Rust panic is no Exception.
        raise InputError(
            f"{context.name} is damaged, or is no workbook. If it is a zip file, unpack it. "
            "Otherwise save it again as .xlsx or CSV."
        ) from error
    rows = sheet.iter_rows(empty_as_none=True)
    sample_rows = list(islice(rows, SAMPLE_ROW_COUNT))
    header = detect_header(
        [[format_cell_value(cell) for cell in row] for row in sample_rows], context
    )
    data_start = header.skipped_row_count
    text_cells = (cell for row in sample_rows[data_start:] for cell in row if type(cell) is str)
    context.update_detected_options(sheet=sheet.name, decimal=detect_decimal_mark(text_cells))
    filled_rows = _fill_merged_cells(
        chain(sample_rows, rows), _find_merged_ranges(sheet, data_start)
    )
    return SheetContent(
        header=header,
        rows=islice(filled_rows, data_start, None),
        column_count=len(sample_rows[0]),
        sheet_row_count=sheet.end[0] + 1,
    )


def _load_sheets(content: bytes, context: ReadContext) -> dict[str, Any]:
    """Return the non-empty worksheets that are visible or requested, by name."""
    if content.startswith(_ZIP_SIGNATURE):
        _check_archive_size(content, context.name)
    workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
    is_opendocument = b"opendocument" in content[:200]
    sheets = {}
    for metadata in workbook.sheets_metadata:
        context.monitor.raise_if_cancelled()
        is_visible = metadata.visible == calamine.SheetVisibleEnum.Visible
        is_requested = metadata.name == context.requested_options.sheet
        if metadata.typ == calamine.SheetTypeEnum.WorkSheet and (is_visible or is_requested):
            sheets[metadata.name] = workbook.get_sheet_by_name(
                metadata.name, load_merged_cells=not is_opendocument
            )
    return {name: sheet for name, sheet in sheets.items() if sheet.start is not None}


def _check_archive_size(content: bytes, file_name: str) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_file_size(sum(member.file_size for member in archive.infolist()), file_name)
        for member_name in archive.namelist():
            if member_name.startswith("xl/worksheets/") and member_name.endswith(".xml"):
                with archive.open(member_name) as sheet_file:
                    _check_sheet_dimension(sheet_file.read(4096).decode("latin-1"), file_name)


def _check_sheet_dimension(xml_head: str, file_name: str) -> None:
    if match := re.search(r'dimension ref="\w+:([A-Z]+)(\d+)"', xml_head):
        column_letters, row_number = match.groups()
        column_count = sum(
            (ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(column_letters))
        )
        if column_count * int(row_number) > _MAX_CELLS:
            raise InputError(
                f"A sheet of {file_name} reaches to cell {column_letters}{row_number}, past the "
                f"limit of {_MAX_CELLS:,} cells. Delete the stray rows and columns, or save it as "
                "CSV."
            )


def _select_sheet(sheets: dict[str, Any], context: ReadContext) -> Any:
    """Return the requested sheet, or else the first with a fifth of the largest one's cells."""
    context.sheet_names = tuple(sheets)
    if not sheets:
        raise InputError(f"{context.name} is empty. Choose a file with one row for each case.")
    if requested_name := context.requested_options.sheet:
        for name, sheet in sheets.items():
            if normalize_label(name) == normalize_label(requested_name):
                return sheet
        raise InputError(
            f"{context.name} has no sheet '{requested_name}' with data. "
            f"It has {format_name_list(sheets, 12)}."
        )
    # A small sheet of notes often precedes the data.
    sizes = {name: sheet.height * sheet.width for name, sheet in sheets.items()}
    selected_name = next(name for name, size in sizes.items() if 5 * size >= max(sizes.values()))
    if other_names := [name for name in sheets if name != selected_name]:
        context.warnings.append(
            f"This is the sheet '{selected_name}'. "
            f"The file also has {format_name_list(other_names)} (--sheet)."
        )
    return sheets[selected_name]


def _find_merged_ranges(sheet: Any, data_start: int) -> _MergedRanges:
    merged_ranges: _MergedRanges = {}
    with suppress(calamine.MergedCellsNotSupported):
        for (top, left), (bottom, right) in sheet.merged_cell_ranges:
            column_index = left - sheet.start[1]
            if left == right and data_start <= top and 0 <= column_index < sheet.width:
                merged_ranges.setdefault(top, []).append((column_index, bottom))
    return merged_ranges


def _fill_merged_cells(
    rows: Iterator[list[Any]], merged_ranges: _MergedRanges
) -> Iterator[list[Any]]:
    """Copy the value of a vertically merged cell to every row that it spans."""
    active_ranges: dict[int, tuple[Any, int]] = {}
    for row_index, row in enumerate(rows):
        for column_index, (value, bottom) in active_ranges.items():
            if row_index <= bottom:
                row[column_index] = value
        for column_index, bottom in merged_ranges.get(row_index, ()):
            active_ranges[column_index] = (row[column_index], bottom)
        yield row
