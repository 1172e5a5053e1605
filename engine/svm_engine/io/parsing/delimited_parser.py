"""Multithreaded parsing of delimited text into a cell grid."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.io.parsing.cell_grid import CellGrid, StringBatch
from svm_engine.io.parsing.file_content import DecodedText
from svm_engine.io.parsing.header_detection import SAMPLE_ROW_COUNT
from svm_engine.io.parsing.layout_detection import DelimitedLayout
from svm_engine.io.parsing.read_context import ReadContext
from svm_engine.parallel.threads import CPU_COUNT, parallel_map

_MIN_BATCH_BYTES = 2**21
_MIN_BATCH_BYTES_PER_COLUMN = 2**12
_FRAME_ROWS = 2**17


@dataclass(eq=False, kw_only=True)
class _Batch:
    line_offset: int
    chunks: list[bytes] = field(default_factory=list)
    byte_count: int = 0
    row_count: int = 0
    string_batches: list[StringBatch] = field(default_factory=list)
    error: Exception | None = None


def parse_delimited_text(
    text: DecodedText, layout: DelimitedLayout, context: ReadContext
) -> CellGrid:
    """Parse the data rows of delimited text.

    Parameters
    ----------
    text : DecodedText
        Consumed by this call.
    layout : DelimitedLayout
    context : ReadContext

    Returns
    -------
    CellGrid
        The non-blank rows, with one extra column for rows that have too many cells.
    """
    grid = CellGrid(layout.column_count + 1, text.line_count, first_line_number=1)
    has_quotes = bool(layout.quote_char) and any(
        layout.quote_char.encode() in chunk.content for chunk in text.chunks
    )
    batches = _split_into_batches(text, layout)
    completed_counter = count(1)

    def parse_and_report(batch: _Batch) -> None:
        _parse_batch(batch, layout, grid, context.monitor, keep_text=has_quotes)
        context.monitor.report_progress(0.9 * min(next(completed_counter) / len(batches), 1))

    parallel_map(parse_and_report, batches, CPU_COUNT)
    row_offset = 0  # Differs from line_offset when cells span several lines.
    for batch_index, batch in enumerate(batches):
        start = batch.line_offset
        ends_inside_cell = "EOF inside string" in str(batch.error) and batch is not batches[-1]
        if ends_inside_cell:
            # The next batch began inside that cell, so parse the remainder as one batch.
            grid.non_empty_counts[start:] = 0
            remaining_chunks = [chunk for later in batches[batch_index:] for chunk in later.chunks]
            batch = _Batch(line_offset=start, chunks=remaining_chunks)
            parse_and_report(batch)
        if batch.error:
            raise _make_parse_error(context.name, batch.error, row_offset) from batch.error
        grid.merge_string_batches(batch.string_batches)
        grid.line_numbers[start : start + batch.row_count] -= start - row_offset
        row_offset += batch.row_count
        if ends_inside_cell:
            break
    grid.filter_rows(grid.non_empty_counts > 0)
    return grid


def _split_into_batches(text: DecodedText, layout: DelimitedLayout) -> list[_Batch]:
    """Make batches small enough for prompt cancellation, yet amortize the per-column setup."""
    min_byte_count = max(_MIN_BATCH_BYTES, _MIN_BATCH_BYTES_PER_COLUMN * layout.column_count)
    batches = [_Batch(line_offset=0)]
    line_count = 0
    while text.chunks:
        if batches[-1].byte_count >= min_byte_count and line_count > SAMPLE_ROW_COUNT:
            batches.append(_Batch(line_offset=line_count))
        chunk = text.chunks.popleft()
        batches[-1].chunks.append(chunk.content)
        batches[-1].byte_count += len(chunk.content)
        line_count += chunk.line_count
    return batches


def _parse_batch(
    batch: _Batch,
    layout: DelimitedLayout,
    grid: CellGrid,
    monitor: ProgressMonitor,
    *,
    keep_text: bool,
) -> None:
    """Parse `batch` into `grid`. `keep_text` retains its chunks for a second parse."""
    monitor.raise_if_cancelled()
    content = b"".join(batch.chunks)
    batch.row_count = 0 if batch.line_offset else layout.header.skipped_row_count
    if not keep_text:
        batch.chunks = []
    try:
        for frame in _iter_frames(content, layout, batch.row_count):
            monitor.raise_if_cancelled()
            # pandas turns the extra cells of a first row into an index, and does not raise.
            has_extra_cells = not isinstance(frame.index, pd.RangeIndex)
            if has_extra_cells or frame.shape[1] > layout.column_count + 1:
                raise pd.errors.ParserError(f"in line {batch.row_count + 1}, saw more")
            batch.string_batches += grid.write_frame(frame, batch.line_offset + batch.row_count)
            batch.row_count += len(frame)
    except (pd.errors.ParserError, OverflowError) as error:
        batch.error = error


def _iter_frames(content: bytes, layout: DelimitedLayout, skipped_row_count: int) -> Iterator[Any]:
    byte_values = np.frombuffer(content if b" " in content else b"", np.uint8)
    bytes_before_spaces = byte_values[(byte_values == ord(" ")).nonzero()[0] - 1]
    leading_space_mask = (bytes_before_spaces == ord(layout.separator)) | (
        bytes_before_spaces == ord("\n")
    )
    has_leading_spaces = bool(leading_space_mask.any()) or content[:1] == b" "
    yield from pd.read_csv(
        io.BytesIO(content),
        sep=r"\s+" if layout.separator == " " else layout.separator,
        quotechar=layout.quote_char or '"',
        quoting=csv.QUOTE_MINIMAL if layout.quote_char else csv.QUOTE_NONE,
        decimal=layout.decimal_mark or ".",
        header=None,
        names=range(layout.column_count + 1),  # The extra column detects overlong rows.
        skiprows=skipped_row_count,
        skip_blank_lines=False,
        skipinitialspace=has_leading_spaces,  # This option slows the parser.
        keep_default_na=False,
        na_values=["", "NA", "NaN", "?"],
        low_memory=False,
        chunksize=_FRAME_ROWS,
    )


def _make_parse_error(file_name: str, error: Exception, row_offset: int) -> InputError:
    if match := re.search(r"in line (\d+), saw", str(error)):
        return make_too_many_cells_error(file_name, row_offset + int(match[1]))
    return InputError(
        f"{file_name} cannot be read as a table. A quotation mark may lack its partner: correct "
        "it, or say in the file options that there are none (--quote none)."
    )


def make_too_many_cells_error(file_name: str, row_number: int) -> InputError:
    """Return the error for a row that has more cells than the table has columns.

    Parameters
    ----------
    file_name : str
    row_number : int
        Counted from 1.
    """
    return InputError(
        f"Row {row_number} of {file_name} has more cells than the others. A value there may "
        "contain the separator: put it in quotation marks, or save the file again from a "
        "spreadsheet program."
    )
