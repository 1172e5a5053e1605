"""Atomic output of CSV files and workbooks, with spreadsheet formulas escaped."""

import csv
import io
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import IO, Any

from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor

type OutputRows = Iterable[Sequence[Any]]

_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")
_SIGNED_NUMBER_PATTERN = re.compile(r"[-+](?:\d[\d.,]*|[.,]\d+)(?:[eE][-+]?\d+)?%?|[-+]")
_DECIMAL_NUMBER_PATTERN = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?")
# A formula prefix at a possible start of a CSV cell, except the sign of an unquoted number.
_POSSIBLE_FORMULA_PATTERN = re.compile(
    r'[-+=@\t\r](?<![^,\n"].)(?!(?<=-)(?<!"-)\d[\d.]*+(?:e-\d+)?[,\n])'
)
_BLOCK_CELLS = 2**14
_MAX_SHEET_ROWS = 2**20
_MAX_SHEET_COLUMNS = 2**14
_MAX_CELL_LENGTH = 2**15 - 1
_WORKBOOK_OPTIONS = {
    "strings_to_formulas": False,
    "strings_to_urls": False,
    "nan_inf_to_errors": True,
    "constant_memory": True,
    "default_date_format": "yyyy-mm-dd",
    "use_zip64": True,
}


def escape_formula(text: str) -> str:
    """Prefix an apostrophe if a spreadsheet would evaluate the text as a formula.

    Parameters
    ----------
    text : str
        A signed number, such as the label -1, is returned unchanged.
    """
    is_formula = text.startswith(_FORMULA_PREFIXES) and not _SIGNED_NUMBER_PATTERN.fullmatch(text)
    return f"'{text}" if is_formula else text


def check_not_input_file(output_path: Path, input_paths: Iterable[Path]) -> None:
    """Raise InputError if writing the output would overwrite an input.

    Parameters
    ----------
    output_path : Path
    input_paths : iterable of Path
        Compared by file identity, so links are detected.
    """
    if not os.path.exists(output_path):  # noqa: PTH110
        return
    if any(map(output_path.samefile, filter(os.path.exists, input_paths))):
        raise InputError(
            f"{output_path.name} is one of the files that are read. Choose another name."
        )


@contextmanager
def write_atomically(path: Path) -> Iterator[IO[bytes]]:
    """Open a temporary file that replaces `path` once it is complete and synced to disk.

    Parameters
    ----------
    path : Path
        A symbolic link is followed. An existing file's permissions are kept.

    Yields
    ------
    binary file

    Raises
    ------
    InputError
        If `path` cannot be written. An existing file is then unchanged.
    """
    real_path = Path(os.path.realpath(path))
    temporary_path = real_path.with_name(f".{real_path.name[:40]}.{secrets.token_hex(4)}.tmp")
    try:
        if real_path.exists() and not (real_path.is_file() and os.access(real_path, os.W_OK)):
            raise InputError(
                f"{path.name} is read-only, or is not a regular file. Choose another name."
            )
        try:
            with temporary_path.open("xb") as file:
                if real_path.exists():
                    shutil.copymode(real_path, temporary_path)
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary_path.replace(real_path)
        finally:
            temporary_path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. It is unchanged. Choose another path."
        ) from error


def write_csv(rows: OutputRows, file: IO[str]) -> None:
    """Write rows as CSV, with formulas escaped.

    Parameters
    ----------
    rows : iterable of sequences
    file : text file
    """
    rows = iter(rows)
    block_size = 1
    while block := list(islice(rows, block_size)):
        text = _format_csv(block)
        # Few blocks need escaping, and one search is faster than a test of every cell.
        if _POSSIBLE_FORMULA_PATTERN.search(text):
            text = _format_csv(
                [escape_formula(cell) if type(cell) is str else cell for cell in row]
                for row in block
            )
        file.write(text)
        block_size = _BLOCK_CELLS // (len(block[0]) + 1) + 1


def _format_csv(rows: OutputRows) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(rows)
    return buffer.getvalue()


def write_table(
    rows: OutputRows, path: Path, encoding: str = "utf-8", monitor: ProgressMonitor | None = None
) -> None:
    """Write rows to a file atomically.

    Parameters
    ----------
    rows : iterable of sequences
        The header, then the data rows.
    path : Path
        The suffix .xlsx selects a workbook; .csv, .txt or none selects CSV.
    encoding : str, default="utf-8"
        Applies to CSV only.
    monitor : ProgressMonitor, optional

    Raises
    ------
    InputError
        If the suffix is unsupported, the rows exceed a sheet's limits, or writing fails.
    """
    monitor = monitor or ProgressMonitor()
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".xlsx", ".txt", ""):
        raise InputError(f"Tables are written as .csv or .xlsx, not as {path.suffix}.")
    with write_atomically(path) as file:
        if suffix == ".xlsx":
            _write_workbook(monitor.iter_cancellable(rows), file)
        else:
            text_file = io.TextIOWrapper(file, encoding, "replace", newline="")
            write_csv(rows, text_file)
            text_file.detach()
        monitor.raise_if_cancelled()  # The last check before the existing file is replaced.


def _write_workbook(rows: OutputRows, file: IO[bytes]) -> None:
    import xlsxwriter

    try:
        with xlsxwriter.Workbook(file, _WORKBOOK_OPTIONS) as workbook:
            sheet = workbook.add_worksheet()
            sheet.freeze_panes(1, 0)

            @cache
            def get_number_format(decimal_count: int) -> Any:
                return workbook.add_format({"num_format": f"{0:.{decimal_count}f}"})

            for row_index, row in enumerate(rows):
                _write_sheet_row(sheet, row_index, row, get_number_format)
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from error


def _write_sheet_row(
    sheet: Any, row_index: int, row: Sequence[Any], get_number_format: Callable[[int], Any]
) -> None:
    has_long_cell = any(type(cell) is str and len(cell) > _MAX_CELL_LENGTH for cell in row)
    if row_index >= _MAX_SHEET_ROWS or len(row) > _MAX_SHEET_COLUMNS or has_long_cell:
        raise InputError(
            f"Row {row_index + 1:,} exceeds Excel's limits of {_MAX_SHEET_ROWS:,} rows, "
            f"{_MAX_SHEET_COLUMNS:,} columns and {_MAX_CELL_LENGTH:,} characters per cell. "
            "Write a .csv file."
        )
    for column_index, cell in enumerate(row):
        if type(cell) is not str or not cell:
            sheet.write(row_index, column_index, cell)
        elif row_index > 0 and _DECIMAL_NUMBER_PATTERN.fullmatch(cell):
            decimals = cell.partition(".")[2]
            # An explicit format keeps trailing zeros, as in 1.10.
            number_format = get_number_format(len(decimals)) if decimals.endswith("0") else None
            sheet.write_number(row_index, column_index, float(cell), number_format)
        else:
            sheet.write_string(row_index, column_index, cell)
