"""Detection of files with one free text per line, whose spaces and commas are not separators."""

import re
from collections import Counter

from svm_engine.data.labels import normalize_label
from svm_engine.data.table import Table
from svm_engine.io.parsing.read_context import ReadContext

_SAMPLE_LENGTH = 400_000
_SAMPLE_LINE_COUNT = 200
_MAX_COINCIDENTAL_ROWS = 2  # This many texts can have equal separator counts by chance.
_LETTER_PATTERN = re.compile(r"[^\W\d_]")
_QUOTED_CELL_PATTERN = re.compile(r'(?<![^,;| \n])"(?:[^"]++|"")*+"(?![^,;| \n])')


def find_sole_text_column_name(reference_table: Table) -> str | None:
    """Return the name of the only non-target column if it is free text, or else None.

    Parameters
    ----------
    reference_table : Table
    """
    input_columns = [
        column for column in reference_table.columns if column.name != reference_table.target
    ]
    if len(input_columns) == 1 and input_columns[0].column_type == "text":
        return input_columns[0].name
    return None


def is_mostly_words(lines: list[str]) -> bool:
    """Return whether most whitespace-separated tokens contain a letter.

    Parameters
    ----------
    lines : list of str
    """
    tokens = [token for line in lines for token in line.split(maxsplit=20)]
    return 2 * sum(bool(_LETTER_PATTERN.search(token)) for token in tokens) > len(tokens)


def is_one_text_per_line(head: str, separator: str, context: ReadContext) -> bool:
    """Return whether the detected separator is only punctuation in free text.

    Parameters
    ----------
    head : str
        The start of the text.
    separator : str
    context : ReadContext
    """
    if separator == "\t" or not is_mostly_words(_sample_non_empty_lines(head)):
        return False
    lines = _sample_non_empty_lines(_QUOTED_CELL_PATTERN.sub("text", head[:_SAMPLE_LENGTH]))
    rows = [line.split(None if separator == " " else separator) for line in lines]
    modal_width, modal_count = Counter(map(len, rows)).most_common(1)[0]
    later_cells = [cell for row in rows for cell in row[1:]]
    spaced_count = sum(cell[:1] == " " for cell in later_cells)
    is_spaced = separator == " " or 2 * spaced_count >= len(later_cells)
    reference_table = context.reference_table
    if reference_table is None:
        is_ragged = modal_width == 1 or 3 * modal_count <= 2 * len(rows)
        return is_ragged and is_spaced and _are_sentences(rows, separator)
    first_line = _sample_non_empty_lines(head)[0]
    if not (
        find_sole_text_column_name(reference_table)
        or _is_text_column_name(first_line, reference_table)
    ):
        return False
    if separator == " " and context.reference_options.separator != " ":
        return True
    is_regular = _MAX_COINCIDENTAL_ROWS < modal_count == len(rows) and not is_spaced
    return not (is_regular or _has_multiple_columns(rows, reference_table))


def _sample_non_empty_lines(text: str) -> list[str]:
    lines = text[:_SAMPLE_LENGTH].split("\n", _SAMPLE_LINE_COUNT)[:_SAMPLE_LINE_COUNT]
    return [line.strip() for line in lines if line.strip()]


def _are_sentences(rows: list[list[str]], separator: str) -> bool:
    """Tell sentences from a ragged table, without a reference table."""
    edge_values = ({row[index] for row in rows} for index in (0, -1))
    if len(rows) >= 10 and any(3 * len(values) <= len(rows) for values in edge_values):
        return False  # The first or last cell repeats like a class label.
    if separator == " ":
        return sum(map(len, rows)) >= 4 * len(rows)
    word_counts = [[len(cell.split()) for cell in row] for row in rows]
    has_header = len(word_counts[0]) > 1 and max(word_counts[0]) < 3
    return not has_header and sum(map(sum, word_counts)) >= 3 * sum(map(len, word_counts))


def _is_text_column_name(line: str, reference_table: Table) -> bool:
    column = reference_table.find_column(line.strip('"'))
    return column is not None and column.column_type == "text"


def _has_multiple_columns(rows: list[list[str]], reference_table: Table) -> bool:
    """Return whether a row lists column names, or most rows start or end with a class."""
    multi_cell_rows = [row for row in rows if len(row) > 1]
    for row in multi_cell_rows[:3]:
        if 2 * sum(reference_table.find_column(cell) is not None for cell in row) >= len(row):
            return True
    if not reference_table.target:
        return False
    class_names = set(
        map(normalize_label, reference_table.get_column(reference_table.target).levels)
    )
    labeled_rows = [
        row
        for row in multi_cell_rows
        if class_names & {normalize_label(row[0]), normalize_label(row[-1])}
    ]
    return 2 * len(labeled_rows) > len(rows)
