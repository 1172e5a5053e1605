"""Conversion of a cell grid to a table: removal of non-data rows, and column naming."""

import re
from collections.abc import Iterable

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.data.labels import normalize_label
from svm_engine.data.limits import check_table_shape
from svm_engine.data.table import Table
from svm_engine.io.parsing.cell_grid import CellGrid
from svm_engine.io.parsing.header_detection import (
    TableHeader,
    is_number_or_date,
    make_no_rows_error,
)
from svm_engine.io.parsing.numbers import MISSING_TOKENS
from svm_engine.io.parsing.read_context import ReadContext
from svm_engine.io.parsing.type_inference import ColumnTypeInferrer

_SUMMARY_LABEL_PATTERN = re.compile(
    r"(?:(?:grand |sub)?total[es]?\b.*|sum(?:me)?|gesamt|somme|totaal|mean|average|avg|median|mode"
    r"|sd|s\.d|sem|(?:std?|standard)\.? ?(?:dev(?:iation)?|error)?|variance|m(?:in|ax)(?:imum)?"
    r"|count|n):?"
)
_MAX_FOOTER_ROWS = 30


def build_table(grid: CellGrid, header: TableHeader, context: ReadContext) -> Table:
    """Drop blank rows, repeated headers and footers, and infer the column types.

    Parameters
    ----------
    grid : CellGrid
        Modified in place. The table's columns share its memory.
    header : TableHeader
    context : ReadContext

    Raises
    ------
    InputError
        If there are no data rows, or too many.
    """
    names = [" ".join(name.split()) for name in header.column_names]
    names += [""] * (len(grid.numbers) - len(names))
    grid.filter_rows(grid.non_empty_counts[: grid.row_count] > 0)
    check_table_shape(context.name, grid.row_count)
    if header.is_inferred:
        grid.filter_rows(~_compute_repeated_header_mask(grid, header))
        grid.filter_rows(_compute_non_footer_mask(grid, names, context))
    if grid.row_count == 0:
        raise make_no_rows_error(context.name)
    used_indices = [
        index
        for index, name in enumerate(names)
        if name or grid.compute_non_empty_mask(index).any()
    ]
    unique_names = deduplicate_names(
        names[index] or f"column {index + 1}" for index in used_indices
    )
    name_by_index = dict(zip(used_indices, unique_names, strict=True))
    columns = ColumnTypeInferrer(grid, context).infer_columns(name_by_index, header.column_types)

    def get_role_names(role: str) -> list[str]:
        return [
            name for index, name in name_by_index.items() if header.column_roles.get(index) == role
        ]

    target_names = get_role_names("target")
    weight_names = get_role_names("weight")
    return context.build_table(
        columns,
        target=target_names[0] if target_names else None,
        weight_column=weight_names[0] if weight_names else None,
        ignored_column_names=(*target_names[1:], *get_role_names("unused")),
        line_numbers=grid.line_numbers[: grid.row_count],
    )


def _compute_repeated_header_mask(grid: CellGrid, header: TableHeader) -> Array:
    """Mark the rows that repeat the first and last column names, as on each printed page."""
    named_columns = [
        (index, name) for index, name in enumerate(header.column_names) if name.strip()
    ]
    mask = np.full(grid.row_count, bool(named_columns))
    for column_index, name in (*named_columns[-1:], *named_columns[:1]):
        if mask.any():
            mask &= grid.compute_match_mask(column_index, name)
    return mask


def _compute_non_footer_mask(grid: CellGrid, names: list[str], context: ReadContext) -> Array:
    column_count = sum(map(bool, names))
    if column_count == 0:
        column_count = int(grid.non_empty_counts[: grid.row_count].max(initial=0))
    min_end = max(grid.row_count - _MAX_FOOTER_ROWS, 0)
    end = grid.row_count
    while end > min_end and _is_footer_row(grid, end - 1, column_count):
        end -= 1
    match grid.line_numbers[end : grid.row_count].tolist():
        case [line]:
            context.warnings.append(f"Row {line} looks like a note or a total, and is left out.")
        case [first, *_, last]:
            context.warnings.append(
                f"Rows {first} to {last} look like notes or totals, and are left out."
            )
    return np.arange(grid.row_count) < end


def _is_footer_row(grid: CellGrid, row_index: int, column_count: int) -> bool:
    """Return whether a row is a note or a summary statistic."""
    texts = {
        index: grid.get_cell_text(row_index, index)
        for index in sorted(grid.string_columns)
        if grid.get_string_codes(index)[row_index] >= 0
    }
    texts = {
        index: text for index, text in texts.items() if normalize_label(text) not in MISSING_TOKENS
    }
    numeric_indices = (~np.isnan(grid.numbers[:, row_index])).nonzero()[0].tolist()
    if _is_total_row(grid, row_index, numeric_indices):
        return True
    if not texts:
        return False
    first_index = min(texts)
    if numeric_indices and numeric_indices[0] < first_index:
        return False
    first_text = texts[first_index]
    is_summary = bool(_SUMMARY_LABEL_PATTERN.fullmatch(normalize_label(first_text)))
    is_mostly_empty = 2 * grid.non_empty_counts[row_index] <= column_count
    if not (is_summary or is_mostly_empty) or is_number_or_date(first_text):
        return False
    label_indices = [first_index] if is_summary else texts
    if any(grid.compute_match_mask(index, texts[index]).sum() > 1 for index in label_indices):
        return False  # Other rows have the same label.
    follows_blank_line = (
        row_index > 0 and grid.line_numbers[row_index] > grid.line_numbers[row_index - 1] + 1
    )
    if is_summary or follows_blank_line:
        return True
    return not (numeric_indices or any(map(is_number_or_date, texts.values())))


def _is_total_row(grid: CellGrid, row_index: int, numeric_indices: list[int]) -> bool:
    """Return whether each number in a row is the sum of those above it, whatever its label."""

    def is_column_total(column_index: int) -> bool:
        values_above = grid.numbers[column_index, :row_index]
        value = grid.numbers[column_index, row_index]
        return bool(
            abs(np.nansum(values_above) - value) <= 1e-4 * abs(value) < np.inf
            and np.count_nonzero(values_above) >= 5
            and value != 0
        )

    with np.errstate(all="ignore"):
        return bool(numeric_indices) and all(map(is_column_total, numeric_indices))


def deduplicate_names(names: Iterable[str]) -> list[str]:
    """Append " (2)", " (3)" and so on to repeated names.

    Parameters
    ----------
    names : iterable of str
        Compared after `normalize_label`.
    """
    use_counts: dict[str, int] = {}
    unique_names = []
    for name in names:
        unique_name = name
        key = normalize_label(name)
        while normalize_label(unique_name) in use_counts:
            use_counts[key] += 1
            unique_name = f"{name} ({use_counts[key]})"
        use_counts[normalize_label(unique_name)] = 1
        unique_names.append(unique_name)
    return unique_names
