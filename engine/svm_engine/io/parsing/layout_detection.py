"""Detection of the separator, quote character, decimal mark and header of delimited text."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, zip_longest

import clevercsv

from svm_engine.io.parsing.header_detection import (
    SAMPLE_ROW_COUNT,
    TableHeader,
    detect_header,
    get_trimmed_width,
    is_number_or_date,
)
from svm_engine.io.parsing.line_text import is_one_text_per_line
from svm_engine.io.parsing.numbers import (
    detect_decimal_mark,
    has_ambiguous_decimal_mark,
    infer_decimal_mark_from_magnitudes,
    is_number,
)
from svm_engine.io.parsing.read_context import ReadContext

_SAMPLE_CELL_COUNT = 5000
_SAMPLE_COLUMN_COUNT = 50
_MULTILINE_CELL_PATTERN = re.compile(r'(?<![^,;\t|\n])"[^"\n]*+\n(?:[^"]++|"")*+"(?![^,;\t|\n])')

csv.field_size_limit(2**31 - 1)  # A cell may hold an entire document.


@dataclass(frozen=True, kw_only=True)
class DelimitedLayout:
    """The parameters for parsing a delimited file."""

    separator: str  # A space stands for any run of whitespace.
    quote_char: str  # Empty if quotation marks are literal text.
    decimal_mark: str | None
    header: TableHeader
    column_count: int
    has_one_row_per_line: bool  # Judged on the sampled rows.


def detect_layout(head: str, context: ReadContext) -> DelimitedLayout:
    """Detect the layout of delimited text.

    Parameters
    ----------
    head : str
        The start of the text.
    context : ReadContext
        Its requested options take precedence. It receives the detected ones.
    """
    options = context.requested_options
    separator, quote_char = _detect_dialect(head, options.separator)
    is_line_text = options.separator is None and is_one_text_per_line(head, separator, context)
    if is_line_text:
        separator = min("\t|", key=head.count)  # A separator that splits no line.
        quote_char = '"'
    if (is_line_text or separator == "\t") and not _has_valid_quoting(head, separator, quote_char):
        quote_char = ""  # Such text is often written without escaping.
    if options.quote is not None:
        quote_char = options.quote
    rows = list(islice(split_rows(io.StringIO(head), separator, quote_char), SAMPLE_ROW_COUNT))
    header = detect_header(rows, context)
    data_rows = rows[header.skipped_row_count :]
    non_blank_rows = [row for row in data_rows if get_trimmed_width(row)]
    if header.column_names and _has_unnamed_index_column(header.column_names, non_blank_rows):
        header = replace(header, column_names=["", *header.column_names])
    decimal_mark = _infer_decimal_mark(data_rows)
    context.update_detected_options(separator=separator, quote=quote_char, decimal=decimal_mark)
    if (
        not decimal_mark
        and separator == ";"
        and any(
            "." in cell and has_ambiguous_decimal_mark(cell)
            for cell in _iter_sample_cells(data_rows)
        )
    ):
        decimal_mark = ","  # The parser then leaves 1.234 as a string, for type inference.
    return DelimitedLayout(
        separator=separator,
        quote_char=quote_char,
        decimal_mark=options.decimal or decimal_mark,
        header=header,
        column_count=max(len(row) for row in [header.column_names, *data_rows]),
        has_one_row_per_line=all(
            get_trimmed_width(row) and "\n" not in "".join(row) for row in data_rows
        ),
    )


def _iter_sample_cells(rows: list[list[str]]) -> Iterator[str]:
    return islice((cell for row in rows for cell in row), _SAMPLE_CELL_COUNT)


def _infer_decimal_mark(rows: list[list[str]]) -> str | None:
    if decimal_mark := detect_decimal_mark(_iter_sample_cells(rows)):
        return decimal_mark
    columns = islice(zip_longest(*rows, fillvalue=""), _SAMPLE_COLUMN_COUNT)
    return next(filter(None, map(infer_decimal_mark_from_magnitudes, columns)), None)


def _has_unnamed_index_column(column_names: list[str], rows: list[list[str]]) -> bool:
    """Detect R's format, which has a unique name before each row and no header cell for it."""
    has_extra_cell = all(len(row) == len(column_names) + 1 for row in rows)
    has_unique_names = len({row[0] for row in rows}) == len(rows)
    return has_extra_cell and has_unique_names and any(row[-1].strip() for row in rows)


def _detect_dialect(text: str, separator: str | None) -> tuple[str, str]:
    """Return the separator, detected if None, and the quote character."""
    text = _MULTILINE_CELL_PATTERN.sub(lambda match: match[0].replace("\n", " "), text[:400_000])
    lines = [line for line in text.split("\n")[:60] if line.strip() and line[0] != "#"]
    first_line = lines[0] if lines else ""
    if (
        not separator
        and "," not in first_line
        and "," in "".join(lines)
        and all(is_number(line, ",") for line in lines[1:])
    ):
        separator = ";"  # A single column with decimal commas.
    lines = [line[:2000] for line in lines[len(lines) // 3 :][:20]]  # Skips any title.
    if not separator:
        separator = _detect_separator(first_line, lines)
    cells = (cell.strip() for line in lines for cell in line.split(separator))
    single_quoted_count = sum(len(cell) > 1 and cell[0] == cell[-1] == "'" for cell in cells)
    double_quote_count = sum(line.count('"') for line in lines)
    return separator, "'" if single_quoted_count > double_quote_count else '"'


def _detect_separator(first_line: str, lines: list[str]) -> str:
    sample = "\n".join(lines)
    tab_counts = {line.count("\t") for line in (first_line, *lines)}
    if len(tab_counts) == 1 and tab_counts != {0} and not re.search(r"[,;]\t", first_line):
        return "\t"  # A constant tab count outweighs any commas in the cells.
    candidates = [
        character for character in ",;\t|" if 2 * sample.count(character) >= max(len(lines), 1)
    ]
    if (
        "," in candidates
        and (len(candidates) > 1 or "," not in first_line)
        and _are_commas_decimal(lines)
    ):
        candidates.remove(",")
    if not candidates:
        return " " if all(len(line.split()) > 1 for line in lines) else ","
    if len(candidates) > 1:
        dialect = clevercsv.Detector().detect(sample, delimiters=candidates)
        if dialect and dialect.delimiter in candidates:
            return dialect.delimiter
    return candidates[0]


def _are_commas_decimal(lines: list[str]) -> bool:
    """Return whether another separator splits every line, leaving commas only in numbers."""
    rows = [re.split(r"[;|\s]+", line.strip()) for line in lines]
    comma_cells = (cell for row in rows for cell in row if "," in cell)
    return all(len(row) > 1 for row in rows) and all(map(is_number_or_date, comma_cells))


def split_rows(
    lines: Iterable[str], separator: str, quote_char: str, *, strict: bool = False
) -> Iterator[list[str]]:
    """Split lines into rows of cells.

    Parameters
    ----------
    lines : iterable of str
    separator : str
    quote_char : str
        Empty to disable quoting.
    strict : bool, default=False
        Whether invalid quoting raises `csv.Error`.
    """
    return csv.reader(
        map(str.strip, lines) if separator == " " else lines,
        delimiter=separator,
        quotechar=quote_char or None,
        quoting=csv.QUOTE_MINIMAL if quote_char else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )


def _has_valid_quoting(head: str, separator: str, quote_char: str) -> bool:
    try:
        deque(split_rows(io.StringIO(head), separator, quote_char, strict=True), maxlen=0)
    except csv.Error as error:
        # The head of a long file may end inside a valid multiline cell.
        return "end of data" in str(error) and len(head) > 100_000
    return True
