"""Inference of each column's type: number, date, category or free text."""

import re
from collections.abc import Mapping

import numpy as np

from svm_engine.config.file_options import DAY_FIRST, MONTH_FIRST
from svm_engine.core.array_types import Array
from svm_engine.data.labels import format_date_label, normalize_label
from svm_engine.data.table import Column
from svm_engine.io.parsing import dates, reference_matching
from svm_engine.io.parsing.cell_grid import CellGrid
from svm_engine.io.parsing.column_cells import (
    STRING_SAMPLE_SIZE,
    ColumnCells,
    build_numeric_column,
    build_string_column,
)
from svm_engine.io.parsing.numbers import (
    MISSING_TOKENS,
    NUMERIC_MISSING_TOKENS,
    detect_decimal_mark,
    has_ambiguous_decimal_mark,
    is_number,
    parse_number,
)
from svm_engine.io.parsing.read_context import ReadContext

_BLOCK_SIZE = 2**16  # Strings per call, so that the GUI thread can acquire the GIL in between.
_DATE_NAME_PATTERN = re.compile(r"(?i)(?<![a-z])(?:date|datum|timestamp)(?![a-z])|^day$")
_CONTINUOUS_MISSING_TOKENS = NUMERIC_MISSING_TOKENS | {"none"}


class ColumnTypeInferrer:
    """Converts a grid's cells to typed columns, and reports its guesses to the context."""

    def __init__(self, grid: CellGrid, context: ReadContext) -> None:
        self._grid = grid
        self._context = context
        self._line_numbers = grid.line_numbers[: grid.row_count]
        self._decimal_mark = (
            context.requested_options.decimal
            or context.detected_options.decimal
            or context.reference_options.decimal
        )
        self._is_european = self._decimal_mark == "," or context.detected_options.separator == ";"

    def infer_columns(
        self, names: Mapping[int, str], declared_types: Mapping[int, str]
    ) -> list[Column]:
        """Build the typed columns.

        Parameters
        ----------
        names : mapping of int to str
            The columns to convert, by index in the grid.
        declared_types : mapping of int to str
            The types that the file declares, by index in the grid.
        """
        context = self._context
        columns: list[Column | ColumnCells] = []
        context.update_detected_options(decimal=self._decimal_mark or ".")
        for index, name in names.items():
            context.monitor.raise_if_cancelled()
            context.monitor.report_progress(0.9 + 0.1 * len(columns) / len(names))
            declared_type = declared_types.get(index)
            column_type = context.get_forced_column_type(name) or declared_type
            column = self._infer_column(
                index, name, column_type, keep_na_tokens=declared_type == "category"
            )
            if isinstance(column, Column):
                column = self._match_reference_column(column, index)
            columns.append(column)
        # Dates are parsed last, since one column can reveal the date order of another.
        date_orders = self._infer_date_orders(
            [cells for cells in columns if isinstance(cells, ColumnCells)]
        )
        return [
            self._build_date_column(column, date_orders[column])
            if isinstance(column, ColumnCells)
            else column
            for column in columns
        ]

    def _infer_column(
        self, index: int, name: str, column_type: str | None, *, keep_na_tokens: bool
    ) -> Column | ColumnCells:
        """Return the column, or its cells if they are dates. `keep_na_tokens` makes NA a level."""
        context = self._context
        numbers = self._grid.numbers[index, : self._grid.row_count]
        missing_codes = context.get_missing_codes(name)
        missing_numbers = [
            parse_number(code, detect_decimal_mark([code]) or ".") for code in missing_codes
        ]
        if missing_numbers:
            numbers[np.isin(numbers, missing_numbers)] = np.nan
        if index not in self._grid.string_columns and column_type in (None, "number"):
            if column_type or not (
                _DATE_NAME_PATTERN.search(name) and dates.are_serial_dates(numbers)
            ):
                return build_numeric_column(name, numbers, self._line_numbers, context.warnings)
            column_type = "date"
        missing_tokens = frozenset({""}) if keep_na_tokens else MISSING_TOKENS
        missing_tokens |= set(map(normalize_label, missing_codes))
        cells = self._collect_cells(index, name, numbers, missing_tokens)
        if column_type == "date" or (column_type is None and _are_dates(cells)):
            return cells
        decimal_mark, is_mark_confirmed = self._infer_decimal_mark(cells)
        string_values = _parse_strings(cells, decimal_mark, column_type)
        cells.string_counts[np.isin(string_values, missing_numbers)] = 0
        if column_type in (None, "number"):
            column = self._try_build_numeric_column(
                cells, string_values, is_forced=bool(column_type)
            )
            if column:
                if not is_mark_confirmed:
                    self._report_ambiguous_decimal_mark(cells, decimal_mark)
                return column
        return build_string_column(cells, string_values, column_type)

    def _infer_decimal_mark(self, cells: ColumnCells) -> tuple[str, bool]:
        """Return the column's decimal mark, and whether it is more than the file's default."""
        column_mark = self._context.requested_options.decimal or detect_decimal_mark(
            cells.sample_strings
        )
        if column_mark:
            return column_mark, True
        default_mark = self._decimal_mark or ("," if self._is_european else ".")
        if reference_column := self._find_reference_column(cells.name, "number"):
            column_mark = reference_matching.infer_decimal_mark_from_range(
                cells.sample_strings, reference_column
            )
        if not column_mark:
            return default_mark, False
        if column_mark != default_mark:
            self._context.ambiguities.append(_format_decimal_mark_warning(cells, column_mark))
        return column_mark, True

    def _find_reference_column(self, name: str, column_type: str) -> Column | None:
        column = self._context.find_reference_column(name)
        return column if column and column.column_type == column_type else None

    def _match_reference_column(self, column: Column, index: int) -> Column:
        """Record percent signs, and convert to the reference column's levels or unit."""
        context = self._context
        reference = self._find_reference_column(column.name, column.column_type)
        if reference and reference.column_type == "category" and reference.levels:
            return reference_matching.restore_reference_codes(
                column, reference, self._decimal_mark or "."
            )
        if column.column_type != "number":
            return column
        encoded = self._grid.string_columns.get(index)
        sample = encoded.strings[:STRING_SAMPLE_SIZE] if encoded else []
        has_percent_sign = any("%" in cell and is_number(cell) for cell in sample)
        percent_columns = context.detected_options.percent_columns
        if has_percent_sign and column.name not in percent_columns:
            context.update_detected_options(percent_columns=(*percent_columns, column.name))
        if not reference:
            return column
        return reference_matching.convert_to_reference_units(
            column, reference, context, has_percent_sign=has_percent_sign
        )

    def _collect_cells(
        self, index: int, name: str, numbers: Array, missing_tokens: frozenset[str]
    ) -> ColumnCells:
        encoded = self._grid.string_columns.get(index)
        codes = self._grid.get_string_codes(index) if encoded else np.full(numbers.size, -1)
        strings = encoded.strings if encoded else []
        counts = np.bincount(codes + 1, minlength=len(strings) + 1)[1:]
        for start in range(0, len(strings), _BLOCK_SIZE):
            block = slice(start, start + _BLOCK_SIZE)
            tokens = map(str.casefold, map(str.strip, strings[block]))
            counts[block][np.fromiter(map(missing_tokens.__contains__, tokens), bool)] = 0
        return ColumnCells(
            name=name,
            numbers=numbers,
            codes=codes,
            strings=strings,
            string_counts=counts,
            line_numbers=self._line_numbers,
        )

    def _try_build_numeric_column(
        self, cells: ColumnCells, string_values: Array, *, is_forced: bool
    ) -> Column | None:
        """Return a numeric column, or None if the cells are categories or text.

        Words among many distinct numbers are entry errors; among few (1, 2, 3+), they are levels.
        """
        warnings = self._context.warnings
        numeric_mask = ~np.isnan(string_values) & (cells.string_counts > 0)
        numbers = cells.numeric_values
        number_count = int(cells.string_counts[numeric_mask].sum()) + numbers.size
        if not is_forced and number_count == 0 and cells.string_counts.any():
            return None
        is_continuous = np.union1d(string_values[numeric_mask][:5000], numbers[:5000]).size > 20
        # On an ordinal scale such as none, 1, 2, "none" is a level.
        missing_tokens = _CONTINUOUS_MISSING_TOKENS if is_continuous else NUMERIC_MISSING_TOKENS
        unparsed_mask = cells.compute_non_missing_mask(missing_tokens, ~numeric_mask)
        word_count = int(cells.string_counts[unparsed_mask].sum())
        has_few_words = word_count <= max(1, 0.01 * number_count) and number_count >= 4 * word_count
        is_numeric = number_count > word_count if is_continuous else has_few_words
        if is_forced or is_numeric:
            unparsed_cells = self._report_unparsed_cells(cells, unparsed_mask, "numbers")
            values = cells.fill_row_values(string_values)
            return build_numeric_column(
                cells.name, values, self._line_numbers, warnings, unparsed_cells
            )
        if number_count >= 3 * word_count:
            _, examples = cells.describe_unparsed_cells(unparsed_mask)
            warnings.append(
                f"'{cells.name}' has numbers, but also {examples}. So it is read as categories."
            )
        return None

    def _report_unparsed_cells(
        self, cells: ColumnCells, unparsed_mask: Array, type_label: str
    ) -> dict[int, str]:
        unparsed_cells, examples = cells.describe_unparsed_cells(unparsed_mask)
        if unparsed_cells:
            effect = (
                "They are treated as gaps" if len(unparsed_cells) > 1 else "It is treated as a gap"
            )
            self._context.warnings.append(
                f"'{cells.name}' holds {type_label}, but also {examples}. {effect}."
            )
        return unparsed_cells

    def _report_ambiguous_decimal_mark(self, cells: ColumnCells, decimal_mark: str) -> None:
        """Report a guessed mark, and also 1.234 among decimal commas, since files mix the two."""
        cell = next(filter(has_ambiguous_decimal_mark, cells.sample_strings), "").strip()
        if cell and (self._decimal_mark is None or (decimal_mark == "," and "." in cell)):
            self._context.update_detected_options(decimal=decimal_mark)
            messages = self._context.warnings if self._decimal_mark else self._context.ambiguities
            messages.append(_format_decimal_mark_warning(cells, decimal_mark))

    def _infer_date_orders(self, date_columns: list[ColumnCells]) -> dict[ColumnCells, str]:
        date_orders = dict.fromkeys(date_columns, DAY_FIRST)
        evidence = {}
        for cells in date_columns:
            if dates.are_times_of_day(cells.sample_strings):
                date_orders[cells] = dates.TIME_ONLY
            elif any(map(dates.has_day_month_prefix, cells.sample_strings)):
                evidence[cells] = dates.infer_date_order(cells.strings)
        file_order = next((order for order, _ in evidence.values() if order), None)
        for cells, (column_order, depends_on_order) in evidence.items():
            if depends_on_order:
                date_orders[cells] = (
                    self._context.requested_options.date_order
                    or column_order
                    or file_order
                    or self._guess_date_order(cells)
                )
                self._context.update_detected_options(date_order=date_orders[cells])
        return date_orders

    def _guess_date_order(self, cells: ColumnCells) -> str:
        """Guess from the locale: month-first locales write neither 1.2.24 nor 1,5."""
        cell = next(cell for cell in cells.strings if dates.infer_date_order([cell])[1]).strip()
        reference_order = self._context.reference_options.date_order
        is_declared_by_file = reference_order and not self._context.reference_table
        if "." in cell[:3] or is_declared_by_file:
            return reference_order or DAY_FIRST
        date_order = reference_order or (DAY_FIRST if self._is_european else MONTH_FIRST)
        date_label = format_date_label(dates.make_date_parser(date_order)(cell))
        self._context.ambiguities.append(
            f"In '{cells.name}', {cell} is read as {date_label}, "
            f"with the {date_order.replace('-', ' ')}. If that is wrong, choose the other order of "
            "dates (--dates)."
        )
        return date_order

    def _build_date_column(self, cells: ColumnCells, date_order: str) -> Column:
        if dates.are_serial_dates(cells.numbers):
            cells.numbers -= dates.UNIX_EPOCH_SERIAL_DATE
        else:
            cells.convert_numbers_to_strings()
        days = np.empty(len(cells.strings))
        for start in range(0, days.size, _BLOCK_SIZE):
            self._context.monitor.raise_if_cancelled()
            block = slice(start, start + _BLOCK_SIZE)
            days[block] = dates.parse_dates(cells.strings[block], date_order)
        unparsed_mask = cells.compute_non_missing_mask(_CONTINUOUS_MISSING_TOKENS, np.isnan(days))
        unparsed_cells = self._report_unparsed_cells(cells, unparsed_mask, "dates")
        return Column(
            name=cells.name,
            column_type="date",
            values=cells.fill_row_values(days),
            unparsed_cells=unparsed_cells,
        )


def _format_decimal_mark_warning(cells: ColumnCells, decimal_mark: str) -> str:
    cell = next(filter(has_ambiguous_decimal_mark, cells.sample_strings)).strip()
    return (
        f"In '{cells.name}', {cell} is read as {parse_number(cell, decimal_mark):.15g}. "
        "If that is wrong, choose another way to read numbers (--decimal)."
    )


def _are_dates(cells: ColumnCells) -> bool:
    date_count = sum(dates.is_date(cell) and not is_number(cell) for cell in cells.sample_strings)
    if date_count <= 0.8 * len(cells.sample_strings):
        return False
    return bool(cells.string_counts.sum() > cells.numeric_values.size)


def _parse_strings(cells: ColumnCells, decimal_mark: str, column_type: str | None) -> Array:
    """Return each string as a number, or NaN.

    Parsing is skipped for many strings whose sample has almost no numbers, and for identifiers
    with more digits than a float holds.
    """
    sample = cells.sample_strings
    may_be_numeric = len(cells.strings) <= STRING_SAMPLE_SIZE or 20 * sum(
        map(is_number, sample)
    ) > len(sample)
    are_identifiers = bool(sample) and all(len(cell) > 15 and cell.isdecimal() for cell in sample)
    should_parse = column_type == "number" or (may_be_numeric and not are_identifiers)
    if column_type == "text" or not should_parse:
        return np.full(len(cells.strings), np.nan)
    return np.array([parse_number(string, decimal_mark) for string in cells.strings])
