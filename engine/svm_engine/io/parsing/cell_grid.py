"""Column-wise storage of parsed numbers and strings, before type inference."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from svm_engine.core.array_types import Array
from svm_engine.core.progress import ProgressMonitor
from svm_engine.data.labels import format_number_label

_BATCH_CELLS = 2**16
_MIN_BATCH_ROWS = 200
_MAX_NARROW_COLUMNS = 50  # Up to this width, copying column by column is faster.
_MAX_INTERNED_STRINGS = 100_000  # Beyond this few strings repeat, so lookups do not pay.
_MAX_EXACT_INTEGER = 2**53


@dataclass(eq=False)
class EncodedStrings:
    """A dictionary-encoded column: row i is `strings[codes[i]]`; -1 is empty or numeric."""

    codes: Array
    strings: list[str] = field(default_factory=list)
    code_by_string: dict[str, int] = field(default_factory=dict)

    def intern_strings(self, new_strings: list[str]) -> Array:
        """Add `new_strings` to the dictionary, and return their codes."""
        start = len(self.strings)
        if start > _MAX_INTERNED_STRINGS or len(new_strings) > _MAX_INTERNED_STRINGS // 10 > start:
            self.strings += new_strings
            return np.arange(start, len(self.strings))
        for string in new_strings:
            if string not in self.code_by_string:
                self.code_by_string[string] = len(self.strings)
                self.strings.append(string)
        return np.array([self.code_by_string[string] for string in new_strings], np.intp)


class StringBatch(NamedTuple):
    """One batch of a string column, with `codes` that index its own `strings`."""

    column_index: int
    row_slice: slice
    codes: Array
    strings: list[str]


class CellGrid:
    """Preallocated cells, into which batches write disjoint row ranges.

    Attributes
    ----------
    row_count : int
        The number of leading rows that are valid.
    numbers : ndarray of shape (column_count, max_row_count)
        NaN for an empty cell or a string.
    line_numbers : ndarray of shape (max_row_count,)
        Each row's 1-based number in the file.
    non_empty_counts : ndarray of shape (max_row_count,)
        The number of non-empty cells in each row.
    string_columns : dict of int to EncodedStrings
        By column index, for the columns that contain strings.
    """

    def __init__(self, column_count: int, max_row_count: int, first_line_number: int) -> None:
        self.row_count = max_row_count
        self.numbers = np.empty((column_count, max_row_count))  # Unwritten pages use no memory.
        self.line_numbers = np.arange(max_row_count, dtype=np.int32) + first_line_number
        self.non_empty_counts = np.zeros(max_row_count, np.int32)
        self.string_columns: dict[int, EncodedStrings] = {}

    def write_frame(self, frame: Any, start: int) -> list[StringBatch]:
        """Write a DataFrame's numbers from row `start` on, and return its strings.

        This is thread-safe. Pass the results to `merge_string_batches` in row order.
        """
        row_slice = slice(start, start + len(frame))
        string_batches = []
        numeric_mask = np.array([dtype.kind in "fiu" for dtype in frame.dtypes])
        remaining_indices: Iterable[int]
        if numeric_mask.size <= _MAX_NARROW_COLUMNS:
            # As floats, long integer identifiers would lose their last digits.
            numeric_mask &= [
                not (cells.dtype.kind in "iu" and (cells[:1] > _MAX_EXACT_INTEGER).any())
                for _, cells in frame.items()
            ]
            remaining_indices = range(numeric_mask.size)
        else:
            numeric_frame = frame if numeric_mask.all() else frame.loc[:, numeric_mask]
            self.numbers[numeric_mask, row_slice] = numeric_frame.to_numpy(np.float64).T
            remaining_indices = np.flatnonzero(~numeric_mask).tolist()
        for column_index in remaining_indices:
            cells = frame[column_index]
            if numeric_mask[column_index]:
                self.numbers[column_index, row_slice] = cells.to_numpy()
            else:
                string_batches.append(self._write_mixed_column(column_index, cells, row_slice))
        nan_counts = np.isnan(self.numbers[:, row_slice]).sum(axis=0, dtype=np.int32)
        self.non_empty_counts[row_slice] = numeric_mask.size - nan_counts
        for batch in string_batches:
            self.non_empty_counts[row_slice] += batch.codes >= 0
        return string_batches

    def merge_string_batches(self, batches: list[StringBatch]) -> None:
        """Store the batches' strings in the dictionaries of their columns."""
        for column_index, row_slice, codes, strings in batches:
            if column_index not in self.string_columns:
                empty_codes = np.full(self.line_numbers.size, -1, np.int32)
                self.string_columns[column_index] = EncodedStrings(empty_codes)
            encoded = self.string_columns[column_index]
            encoded.codes[row_slice] = np.append(encoded.intern_strings(strings), -1)[codes]

    def write_rows(self, rows: Iterable[Sequence[object]], monitor: ProgressMonitor) -> None:
        """Write rows of Python objects, in which None is an empty cell."""
        rows = iter(rows)
        batch_size = max(_BATCH_CELLS // len(self.numbers), _MIN_BATCH_ROWS)
        start = 0
        while batch := list(islice(rows, batch_size)):
            self.merge_string_batches(self.write_frame(pd.DataFrame(batch), start))
            start += len(batch)
            monitor.raise_if_cancelled()
            monitor.report_progress(start / self.line_numbers.size)

    def filter_rows(self, keep_mask: Array) -> None:
        """Drop rows in place, since a copy of `numbers` might not fit in memory.

        Parameters
        ----------
        keep_mask : ndarray of bool of shape (row_count,)
        """
        kept_count = int(keep_mask.sum())
        start = int(keep_mask.argmax()) if keep_mask.size else 0
        if keep_mask[start : start + kept_count].all():  # A contiguous range needs only views.
            self.numbers = self.numbers[:, start:]
            self.line_numbers = self.line_numbers[start:]
            self.non_empty_counts = self.non_empty_counts[start:]
            for encoded in self.string_columns.values():
                encoded.codes = encoded.codes[start:]
        else:
            code_arrays = (encoded.codes for encoded in self.string_columns.values())
            for values in (*self.numbers, *code_arrays, self.line_numbers, self.non_empty_counts):
                values[:kept_count] = values[: self.row_count][keep_mask]
        self.row_count = kept_count

    def compute_non_empty_mask(self, column_index: int) -> Array:
        """Return a mask of the rows that have a number or a string in the column."""
        mask = ~np.isnan(self.numbers[column_index, : self.row_count])
        if column_index in self.string_columns:
            mask |= self.get_string_codes(column_index) >= 0
        return mask

    def get_string_codes(self, column_index: int) -> Array:
        """Return the codes of a string column, of shape (row_count,)."""
        return self.string_columns[column_index].codes[: self.row_count]

    def compute_match_mask(self, column_index: int, text: str) -> Array:
        """Return a mask of the rows whose cell in the column equals `text`."""
        encoded = self.string_columns.get(column_index)
        if encoded is None or text not in encoded.strings:
            return np.zeros(self.row_count, bool)
        match_by_code = np.append([string == text for string in encoded.strings], False)
        return match_by_code[self.get_string_codes(column_index)]

    def get_cell_text(self, row_index: int, column_index: int) -> str:
        if column_index in self.string_columns:
            code = self.get_string_codes(column_index)[row_index]
            if code >= 0:
                return self.string_columns[column_index].strings[code]
        return format_cell_value(self.numbers[column_index, row_index])

    def _write_mixed_column(self, column_index: int, cells: Any, row_slice: slice) -> StringBatch:
        """Write the floats and return the rest as strings: a sheet's column may mix types."""
        if isinstance(cells.dtype, pd.StringDtype):
            codes, uniques = pd.factorize(np.asarray(cells))
            self.numbers[column_index, row_slice] = np.nan
            codes = codes.astype(np.int32)
            strings = uniques.tolist()
        else:
            codes, uniques = pd.factorize(cells)
            values = uniques.tolist()
            number_by_code = [
                value if type(value) is float else np.nan for value in (*values, None)
            ]
            numbers = np.array(number_by_code)[codes]
            self.numbers[column_index, row_slice] = numbers
            codes = np.where(np.isnan(numbers), codes, -1)
            strings = ["" if type(value) is float else format_cell_value(value) for value in values]
        return StringBatch(
            column_index=column_index, row_slice=row_slice, codes=codes, strings=strings
        )


def format_cell_value(value: object) -> str:
    """Format a cell as text.

    Parameters
    ----------
    value : object
        None and NaN give an empty string, and a timedelta gives h:mm:ss.fff.
    """
    if isinstance(value, float):
        return "" if np.isnan(value) else format_number_label(value)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    return "" if value is None else str(value)
