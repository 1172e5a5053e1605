"""Detection of title, header and unit rows, by comparing each row with the rows below it."""

import math
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from svm_engine.core.errors import InputError
from svm_engine.data.labels import normalize_label
from svm_engine.data.table import Table
from svm_engine.io.parsing import orange_headers
from svm_engine.io.parsing.dates import is_date
from svm_engine.io.parsing.line_text import find_sole_text_column_name, is_mostly_words
from svm_engine.io.parsing.numbers import (
    MISSING_TOKENS,
    NUMERIC_MISSING_TOKENS,
    is_number,
    parse_number,
)
from svm_engine.io.parsing.read_context import ReadContext

SAMPLE_ROW_COUNT = 200
_MAX_PREAMBLE_ROWS = 40
_MIN_ROWS_FOR_DETECTION = 5
_EDGE_CELL_COUNT = 30  # Only this many cells at each end of a wide row are examined.
_MAX_MATCHED_NAMES = 500

type TextRow = list[str]


@dataclass(frozen=True, kw_only=True)
class TableHeader:
    """The information above a table's data rows.

    Attributes
    ----------
    column_names : list of str
        Empty if there is no header row.
    skipped_row_count : int
        The number of rows above the first data row.
    column_types, column_roles : dict of int to str
        What the format declares, by column index.
    is_inferred : bool
        Whether the layout is informal, so that notes may occur among the rows.
    """

    column_names: TextRow
    skipped_row_count: int
    column_types: dict[int, str] = field(default_factory=dict)
    column_roles: dict[int, str] = field(default_factory=dict)
    is_inferred: bool = True


def make_no_rows_error(file_name: str) -> InputError:
    """Return the error for a file without data rows.

    Parameters
    ----------
    file_name : str
    """
    return InputError(
        f"{file_name} has no rows of data. It needs headings, then a row for each case."
    )


def is_number_or_date(cell: str) -> bool:
    """Return whether a cell is a number or a date, and so is unlikely to be a column name.

    Parameters
    ----------
    cell : str
    """
    return is_number(cell) or is_date(cell)


def detect_header(rows: list[TextRow], context: ReadContext) -> TableHeader:
    """Find the column names and the first data row.

    Parameters
    ----------
    rows : list of list of str
        The first rows of the file.
    context : ReadContext
        Receives the detected `header_row`.

    Raises
    ------
    InputError
        If all rows are blank, or the requested `header_row` is not among them.
    """
    header_row = context.requested_options.header_row  # 1-based; 0 means no header.
    if not any(map(get_trimmed_width, rows)):
        raise make_no_rows_error(context.name)
    if orange_header := orange_headers.parse_three_row_header(rows):
        names_index, data_start, (names, column_types, column_roles) = orange_header
        if header_row in (None, names_index + 1):
            context.update_detected_options(header_row=names_index + 1)
            return TableHeader(
                column_names=names,
                skipped_row_count=data_start,
                column_types=column_types,
                column_roles=column_roles,
                is_inferred=False,
            )
    header_index, data_start = find_header_and_data_start(rows)
    reference_table = context.reference_table
    if header_row is None and reference_table:
        if matching_row := _find_reference_header_row(rows, reference_table):
            if matching_row - 1 != header_index:
                header_row = matching_row
        else:
            text_column_name = find_sole_text_column_name(reference_table)
            if text_column_name and _is_single_text_column(rows):
                # A header is indistinguishable from a text, and no text may be dropped.
                context.update_detected_options(header_row=0)
                return TableHeader(column_names=[text_column_name], skipped_row_count=0)
            if context.reference_options.header_row == 0 and len(rows) < _MIN_ROWS_FOR_DETECTION:
                header_row = 0
    if header_row == 0:
        if header_index is not None:
            data_start = header_index
        header_index = None
    elif header_row is not None:
        if not 0 < header_row <= len(rows):
            raise InputError(
                f"The header (--header) of {context.name} must be in one of its first "
                f"{len(rows)} rows, got row {header_row}."
            )
        header_index = header_row - 1
        data_start = header_row
    if header_index is not None and data_start > header_index + 1:
        context.warnings.append(f"Row {data_start} looks like a row of units, and is left out.")
    context.update_detected_options(header_row=0 if header_index is None else header_index + 1)
    names = [] if header_index is None else rows[header_index]
    names, column_types, column_roles = orange_headers.parse_single_row_header(names) or (
        names,
        {},
        {},
    )
    return TableHeader(
        column_names=names,
        skipped_row_count=data_start,
        column_types=column_types,
        column_roles=column_roles,
    )


def _is_single_text_column(rows: list[TextRow]) -> bool:
    has_one_column = max(map(get_trimmed_width, rows)) == 1
    return has_one_column and is_mostly_words([row[0] for row in rows if row])


def _find_reference_header_row(rows: list[TextRow], reference_table: Table) -> int | None:
    """Return the 1-based number of a row that mostly holds the reference column names."""
    match_counts = [
        len({reference_table.find_column(cell) for cell in row[:_MAX_MATCHED_NAMES]} - {None})
        for row in rows[:_MAX_PREAMBLE_ROWS]
    ]
    best_index = match_counts.index(max(match_counts))
    max_match_count = min(
        len(reference_table.columns), get_trimmed_width(rows[best_index]), _MAX_MATCHED_NAMES
    )
    return best_index + 1 if 2 * match_counts[best_index] > max_match_count > 0 else None


def get_trimmed_width(row: TextRow) -> int:
    """Return the number of cells up to the last non-blank one.

    Parameters
    ----------
    row : list of str
    """
    return next((width for width in range(len(row), 0, -1) if row[width - 1].strip()), 0)


def find_header_and_data_start(rows: list[TextRow]) -> tuple[int | None, int]:
    """Locate the header and the data from the cell contents alone.

    Parameters
    ----------
    rows : list of list of str
        At least one must be non-blank.

    Returns
    -------
    header_index : int or None
    data_start : int
        The index of the first data row.
    """
    widths = [get_trimmed_width(row) for row in rows]
    width_counts = Counter(filter(None, widths))
    table_width = max(width_counts, key=lambda width: (width_counts[width] * width, width))
    column_indices = [
        index
        for index in range(table_width)
        if not _EDGE_CELL_COUNT <= index < table_width - _EDGE_CELL_COUNT
    ]
    non_blank_indices = [index for index, width in enumerate(widths) if width]
    normalized_rows = [
        [_normalize_cell(rows[row_index], column_index) for column_index in column_indices]
        for row_index in non_blank_indices
    ]
    preamble_evidence: dict[int, Counter[str]] = {}
    data_indices = []
    for rank, row_index in enumerate(non_blank_indices[:_MAX_PREAMBLE_ROWS]):
        row = normalized_rows[rank]
        rows_below = normalized_rows[rank + 1 :]
        evidence = _collect_evidence(row, rows_below)
        if _is_data_row(evidence) and not _is_numeric_header(row, rows_below, evidence):
            data_indices.append(row_index)
            if 2 * widths[row_index] > table_width:
                break
        elif not _is_comment(rows[row_index], table_width):
            preamble_evidence[row_index] = evidence
    candidate_indices = [index for index in preamble_evidence if 2 * widths[index] > table_width]
    if not candidate_indices:
        return None, data_indices[0] if data_indices else non_blank_indices[0]

    def rank_candidate(index: int) -> tuple[int, bool]:
        # A header spans the table. A title that does too is followed by a blank row.
        filled_count = sum(bool(cell.strip()) for cell in rows[index][1:table_width])
        return filled_count, index + 1 in non_blank_indices

    header_index = max(candidate_indices, key=rank_candidate)
    data_start = header_index + 1
    if data_start in non_blank_indices:
        next_row = normalized_rows[non_blank_indices.index(data_start)]
        if _is_unit_row(next_row, preamble_evidence.get(data_start)):
            data_start += 1
    return header_index, data_start


def _is_comment(row: TextRow, table_width: int) -> bool:
    """Tell a comment from a header such as "# of visits", which has the table's width."""
    return row[0].startswith("#") and (
        get_trimmed_width(row) < table_width or (row[0] == "#" and len(row) > table_width + 1)
    )


def _is_unit_row(row: TextRow, evidence: Counter[str] | None) -> bool:
    """Detect a row of only dashes, or of words above numbers. One such word is a typo."""
    if evidence is None or evidence["value"] or evidence["repeated label"]:
        return not any(row)
    return evidence["word over values"] >= min(2, sum(map(bool, row)))


def _normalize_cell(row: TextRow, column_index: int) -> str:
    cell = normalize_label(row[column_index]) if column_index < len(row) else ""
    return "" if cell in MISSING_TOKENS or cell in NUMERIC_MISSING_TOKENS else cell


def _collect_evidence(row: TextRow, rows_below: list[TextRow]) -> Counter[str]:
    """Count the cells of `row` by how each relates to the cells below it."""
    evidence: Counter[str] = Counter()
    for index, cell in enumerate(row):
        if not cell:
            continue
        cells_below = [other_row[index] for other_row in rows_below if other_row[index]]
        sample = cells_below[:: len(cells_below) // 20 + 1]
        if 2 * sum(map(is_number_or_date, sample)) > len(sample):
            if _is_far_value(cell, sample):
                evidence["far value"] += 1
            elif is_number(cell) or (is_date(cell) and not is_number(sample[0])):
                evidence["value"] += 1
            else:
                evidence["word over values"] += 1
        elif cell in cells_below:
            evidence["repeated label"] += 1
        elif 0 < 2 * len(set(cells_below)) <= len(cells_below):
            evidence["new label"] += 1
    return evidence


def _is_data_row(evidence: Counter[str]) -> bool:
    if evidence["word over values"] and not evidence["value"]:
        return False  # Even with repeated labels, since a header may recur on each page.
    data_score = 2 * evidence["repeated label"] + evidence["value"]
    header_score = 2 * evidence["word over values"] + evidence["far value"] + evidence["new label"]
    return data_score > 0 and data_score >= header_score


def _parse_numeric_cells(row: TextRow) -> list[float]:
    numbers = (parse_number(cell, ".") for cell in row)
    return [number for number in numbers if not math.isnan(number)]


def _is_far_value(cell: str, cells_below: TextRow) -> bool:
    """Detect a number far larger than those below it, such as a wavelength over absorbances."""
    number = parse_number(cell, ".")
    numbers_below = _parse_numeric_cells(cells_below)
    if math.isnan(number) or len(numbers_below) < 5:
        return False
    return abs(number) > 10 * max(map(abs, numbers_below)) > 0


def _is_numeric_header(row: TextRow, rows_below: list[TextRow], evidence: Counter[str]) -> bool:
    """Detect a row of increasing numbers, such as years, above rows that do not increase.

    The steps must be even, unless the row's other cells also suggest a header.
    """
    header_cell_count = evidence["new label"] + evidence["word over values"] + evidence["far value"]
    has_header_cells = header_cell_count > 0 and not evidence["repeated label"]

    def is_increasing(cells: TextRow) -> bool:
        steps = [round(right - left, 9) for left, right in pairwise(_parse_numeric_cells(cells))]
        return (
            len(steps) > 1
            and min(steps) > 0
            and (has_header_cells or steps.count(steps[0]) >= 0.9 * len(steps))
        )

    sample_rows = rows_below[:20]
    increasing_count = sum(map(is_increasing, sample_rows))
    max_increasing_count = len(sample_rows) / 2 if has_header_cells else 0
    is_pandas_default = row[:3] == ["0", "1", "2"]
    has_far_values = has_header_cells and evidence["far value"] > evidence["value"]
    return is_increasing(row) and (
        is_pandas_default or has_far_values or increasing_count <= max_increasing_count
    )
