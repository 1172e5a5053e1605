"""One column's untyped cells, and their conversion to numeric, categorical or text columns."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.core.text import truncate_middle
from svm_engine.data.labels import format_number_label, normalize_label
from svm_engine.data.table import Column, is_free_text, merge_equivalent_levels
from svm_engine.io.parsing.numbers import MAX_ABSOLUTE_VALUE

STRING_SAMPLE_SIZE = 200
_MAX_CATEGORIES = 10_000
_MAX_UNPARSED_CELLS = 10_000  # Retained for display in the table.
_EXAMPLE_COUNT = 3


@dataclass(eq=False, kw_only=True)
class ColumnCells:
    """A column in which row i is `strings[codes[i]]`, or `numbers[i]` if its code is -1.

    Attributes
    ----------
    name : str
    numbers, codes : ndarray of shape (row_count,)
    strings : list of str
    string_counts : ndarray of shape (string_count,)
        The occurrences of each string; 0 for one that denotes a missing value.
    line_numbers : ndarray of shape (row_count,)
        Each row's number in the file, for messages.
    """

    name: str
    numbers: Array
    codes: Array
    strings: list[str]
    string_counts: Array
    line_numbers: Array

    @cached_property
    def sample_strings(self) -> list[str]:
        """Evenly spaced non-missing strings."""
        used_codes = self.string_counts.nonzero()[0]
        step = used_codes.size // STRING_SAMPLE_SIZE + 1
        return [self.strings[code] for code in used_codes[::step].tolist()]

    def compute_non_missing_mask(self, missing_tokens: frozenset[str], string_mask: Array) -> Array:
        """Restrict a mask to the strings that occur and do not denote a missing value.

        Parameters
        ----------
        missing_tokens : frozenset of str
            In normalized form.
        string_mask : ndarray of bool of shape (string_count,)
        """
        mask = string_mask & (self.string_counts > 0)
        mask[mask] = [
            normalize_label(string) not in missing_tokens for string in compress(self.strings, mask)
        ]
        return mask

    @property
    def numeric_values(self) -> Array:
        return self.numbers[~np.isnan(self.numbers)]

    def describe_unparsed_cells(self, unparsed_mask: Array) -> tuple[dict[int, str], str]:
        """Return the text of the unparsed cells by row index, and the first few as a phrase.

        Parameters
        ----------
        unparsed_mask : ndarray of bool of shape (string_count,)
        """
        row_indices = np.append(unparsed_mask, False)[self.codes].nonzero()[0]
        kept_indices = row_indices[:_MAX_UNPARSED_CELLS].tolist()
        unparsed_cells = {index: self.strings[self.codes[index]].strip() for index in kept_indices}
        examples = ", ".join(
            f"'{truncate_middle(unparsed_cells[index])}' (row {self.line_numbers[index]})"
            for index in kept_indices[:_EXAMPLE_COUNT]
        )
        if row_indices.size > _EXAMPLE_COUNT:
            examples += f" and {row_indices.size - _EXAMPLE_COUNT:,} more"
        return unparsed_cells, examples

    def fill_row_values(self, string_values: Array) -> Array:
        """Write the value of each row's string into `numbers`, and return `numbers`.

        Parameters
        ----------
        string_values : ndarray of shape (string_count,)
        """
        value_by_code = np.append(np.where(self.string_counts > 0, string_values, np.nan), np.nan)
        np.copyto(self.numbers, value_by_code[self.codes], where=self.codes >= 0)
        return self.numbers

    def convert_numbers_to_strings(self) -> None:
        """Replace each numeric cell with its label."""
        row_indices = (~np.isnan(self.numbers)).nonzero()[0]
        values = self.numbers[row_indices] + 0.0  # Turns -0.0 into 0.0.
        numbers, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
        self.codes[row_indices] = len(self.strings) + codes
        self.numbers[row_indices] = np.nan
        self.strings = [*self.strings, *map(format_number_label, numbers.tolist())]
        self.string_counts = np.append(self.string_counts, counts)


def build_numeric_column(
    name: str,
    values: Array,
    line_numbers: Array,
    warnings: list[str],
    unparsed_cells: Mapping[int, str] | None = None,
) -> Column:
    """Build a numeric column.

    Parameters
    ----------
    name : str
    values : ndarray of shape (row_count,)
        Magnitudes above `MAX_ABSOLUTE_VALUE` are set to NaN in place.
    line_numbers : ndarray of shape (row_count,)
        Each row's number in the file.
    warnings : list of str
        Receives a warning if any value is replaced.
    unparsed_cells : mapping of int to str, optional
        The text of the non-numeric cells, by row index.
    """
    column = Column(
        name=name, column_type="number", values=values, unparsed_cells=unparsed_cells or {}
    )
    if not max(map(abs, column.value_range)) > MAX_ABSOLUTE_VALUE:
        return column
    overflow_indices = (np.abs(values) > MAX_ABSOLUTE_VALUE).nonzero()[0]
    location = f"row {line_numbers[overflow_indices[0]]}"
    if overflow_indices.size > 1:
        location += f" and {overflow_indices.size - 1:,} more"
    warnings.append(
        f"'{name}' has infinite or impossibly large values ({location}). They are treated as gaps."
    )
    values[overflow_indices] = np.nan
    return Column(
        name=name, column_type="number", values=values, unparsed_cells=column.unparsed_cells
    )


def build_string_column(
    cells: ColumnCells, string_values: Array, column_type: str | None
) -> Column:
    """Build a text column, or a categorical one in which equivalent levels are merged.

    Parameters
    ----------
    cells : ColumnCells
        Modified in place.
    string_values : ndarray of shape (string_count,)
        Each string as a number, or NaN.
    column_type : str or None
        None infers the type: strings that rarely repeat are text.
    """
    cells.strings = list(cells.strings)
    for code in (np.abs(string_values) < 1e15).nonzero()[0].tolist():
        # 3.0 is the level 3, but 038 is not the level 38.
        if string_values[code] % 1 == 0 and not re.match(r"\s*0\d", cells.strings[code]):
            cells.strings[code] = format_number_label(string_values[code])
    cells.convert_numbers_to_strings()
    level_codes = cells.fill_row_values(np.arange(len(cells.strings)))
    text_column = Column(
        name=cells.name, column_type="text", values=level_codes, levels=tuple(cells.strings)
    )
    distinct_count = np.count_nonzero(cells.string_counts)
    row_count = cells.string_counts.sum()
    if column_type == "text" or (column_type is None and distinct_count > _MAX_CATEGORIES):
        return text_column
    categorical_column = merge_equivalent_levels(text_column)
    level_count = len(categorical_column.levels)
    is_text = level_count > max(10, row_count / 2) or (
        level_count > 100 and is_free_text(categorical_column)
    )
    return text_column if column_type is None and is_text else categorical_column
