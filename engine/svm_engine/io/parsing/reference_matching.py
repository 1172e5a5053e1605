"""Resolution of ambiguous cells by comparison with the training table's column."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svm_engine.data.labels import format_number_label, normalize_level
from svm_engine.data.table import Column, merge_equivalent_levels
from svm_engine.io.parsing.numbers import has_ambiguous_decimal_mark, parse_number
from svm_engine.io.parsing.read_context import ReadContext


def infer_decimal_mark_from_range(cells: Sequence[str], reference_column: Column) -> str | None:
    """Return the decimal mark that puts more ambiguous cells in range, or None for a tie.

    Parameters
    ----------
    cells : sequence of str
    reference_column : Column
        Its value range is widened by a factor of 10 at each end.
    """
    low, high = reference_column.value_range
    ambiguous_cells = list(filter(has_ambiguous_decimal_mark, cells))
    low = min(low / 10, low * 10)
    high = max(high / 10, high * 10)
    point_count, comma_count = (
        sum(low <= parse_number(cell, mark) <= high for cell in ambiguous_cells) for mark in ".,"
    )
    if point_count == comma_count:
        return None
    return "." if point_count > comma_count else ","


def convert_to_reference_units(
    column: Column, reference_column: Column, context: ReadContext, *, has_percent_sign: bool
) -> Column:
    """Rescale percentages to the reference unit: the text 55% is 55, but a workbook stores 0.55.

    Parameters
    ----------
    column, reference_column : Column
    context : ReadContext
        Receives an ambiguity if only one of the columns has percent signs.
    has_percent_sign : bool
        Whether the cells of `column` had percent signs.
    """
    reference_has_sign = reference_column.name in context.reference_options.percent_columns
    reference_max = max(map(abs, reference_column.value_range))
    if has_percent_sign == reference_has_sign or not (
        has_percent_sign or context.detected_options.sheet
    ):
        return column
    column_max = max(map(abs, column.value_range))
    if not (column_max > 0 and reference_max < np.inf):
        return column
    if has_percent_sign:
        reference_is_fraction = column_max > 3 * reference_max or (
            reference_max <= 1 and bool(context.reference_options.sheet)
        )
        factor = 0.01 if reference_is_fraction else 1.0
    else:
        factor = 100.0 if 100 * column_max <= 3 * reference_max else 1.0
    factor = context.unit_factors.setdefault(column.name, factor)  # The same for all batches.
    example = (
        f"5% is read as {5 * factor:g}"
        if has_percent_sign
        else f"0.05 is read as {0.05 * factor:g}%"
    )
    context.ambiguities.append(
        f"'{column.name}' has percent signs in only one of the files, so here {example}. "
        "If that is wrong, write it as in the training file."
    )
    return column if factor == 1 else replace(column, values=(column.values * factor).round(12))


def restore_reference_codes(column: Column, reference_column: Column, decimal_mark: str) -> Column:
    """Restore levels such as 01, which lose their zeros in a column that parses as numbers.

    Parameters
    ----------
    column, reference_column : Column
        Both categorical.
    decimal_mark : {".", ","}
        The mark in the levels of `column`.
    """
    level_by_value = {}
    for level in reference_column.levels:
        value = parse_number(level, ".")
        if not np.isnan(value):
            level_by_value[value] = level
    has_canonical_levels = all(
        format_number_label(value) == level for value, level in level_by_value.items()
    )
    reference_levels = set(map(normalize_level, reference_column.levels))

    def restore_level(level: str) -> str:
        if normalize_level(level) in reference_levels:
            return level
        value = parse_number(level, decimal_mark)
        if not abs(value) < 1e15:
            return level
        canonical_level = format_number_label(value)
        if has_canonical_levels or level == canonical_level:
            return level_by_value.get(value, canonical_level)
        return level

    levels = tuple(map(restore_level, column.levels))
    if levels == column.levels:
        return column
    return merge_equivalent_levels(replace(column, levels=levels))
