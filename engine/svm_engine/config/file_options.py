"""Options for reading a data file, and metadata about how it was read."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from svm_engine.config.parameters import Choice, index_by_name

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "blanks": " "}

QUOTES = {"double": '"', "single": "'", "none": ""}

DECIMAL_MARKS = {"point": ".", "comma": ","}

DAY_FIRST = "day-first"
MONTH_FIRST = "month-first"
DATE_ORDERS = (DAY_FIRST, MONTH_FIRST)

COLUMN_TYPES = index_by_name(
    Choice("number", "Numeric", "Measurements or counts, for which more and less mean something."),
    Choice("category", "Categorical", "Labels or codes, in no order."),
    Choice("date", "Dates", "Dates or times of day. The model reads them as numbers."),
    Choice("text", "Free text", "Sentences or names. The model reads the words in them."),
)


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    """Overrides for a file reader. An option that is None is detected from the file."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None  # A space matches any run of whitespace.
    quote: str | None = None
    header_row: int | None = None  # One-based; 0 if there is no header.
    decimal: str | None = None
    date_order: str | None = None
    missing_codes: tuple[tuple[str, str], ...] = ()  # (column name, code); "" is every column.
    column_types: tuple[tuple[str, str], ...] = ()  # (column name, column type)
    percent_columns: tuple[str, ...] = ()  # Columns with percent signs; detected, never requested.

    def with_changes(self, **changes: Any) -> FileOptions:
        """Return a copy with `changes`. Per-column options are reset if column names may change."""
        if "sheet" in changes:
            return FileOptions(**changes)
        if changes.keys() & {"encoding", "separator", "quote", "header_row"}:
            global_codes = tuple((name, code) for name, code in self.missing_codes if not name)
            changes |= {"column_types": (), "missing_codes": global_codes}
        return replace(self, **changes)

    def format_missing_codes(self, column_name: str) -> str:
        """Return the missing-value codes of a column, separated by semicolons."""
        return "; ".join(code for name, code in self.missing_codes if name == column_name)

    def merge_missing_codes(self, column_name: str, text: str) -> tuple[tuple[str, str], ...]:
        """Return `missing_codes` with a column's codes parsed from semicolon-separated `text`."""
        other_codes = ((name, code) for name, code in self.missing_codes if name != column_name)
        column_codes = ((column_name, code.strip()) for code in text.split(";") if code.strip())
        return (*other_codes, *column_codes)

    def merge_column_type(self, column_name: str, column_type: str) -> tuple[tuple[str, str], ...]:
        """Return `column_types` with the entry for `column_name` set to `column_type`."""
        return tuple((dict(self.column_types) | {column_name: column_type}).items())


@dataclass(frozen=True, eq=False)
class PastedText:
    """Clipboard text that is parsed like a file."""

    text: str
    name: str = "Pasted table"


TableSource = Path | PastedText
type FileSignature = tuple[int, int]  # Size in bytes, and modification time in nanoseconds.


def get_file_signature(source: TableSource) -> FileSignature | None:
    """Return the size and modification time of a file.

    Parameters
    ----------
    source : Path or PastedText
        The source of a table.

    Returns
    -------
    FileSignature or None
        None for pasted text, or if the file is inaccessible.
    """
    if not isinstance(source, Path):
        return None
    try:
        file_stat = source.stat()
    except OSError, ValueError:
        return None
    return file_stat.st_size, file_stat.st_mtime_ns


@dataclass(frozen=True)
class MissingCodeCandidate:
    """A number, such as -999, that probably encodes a missing value in some columns."""

    code: str
    column_names: tuple[str, ...]
    note: str

    @property
    def missing_codes(self) -> tuple[tuple[str, str], ...]:
        return tuple((name, self.code) for name in self.column_names)


@dataclass(frozen=True, kw_only=True)
class SourceInfo:
    """The source of a table, and the options with which it was read."""

    source: TableSource
    requested_options: FileOptions
    detected_options: FileOptions  # Options that do not apply to the file's format are None.
    sheet_names: tuple[str, ...] = ()
    ambiguities: tuple[str, ...] = ()  # Messages on options that the contents do not determine.
    missing_code_candidates: tuple[MissingCodeCandidate, ...] = ()
    file_signature: FileSignature | None = None
