"""Size limits for data files and tables."""

from svm_engine.core.errors import InputError

MAX_FILE_BYTES = 2**31
MAX_ROW_COUNT = 5_000_000
MAX_COLUMN_COUNT = 100_000  # Does not apply to sparse tables.
MAX_ARRAY_VALUES = 250_000_000  # 2 GB as float64.


def check_file_size(byte_count: int, name: str, message_prefix: str = "") -> None:
    """Raise `InputError` if a file exceeds `MAX_FILE_BYTES`.

    Parameters
    ----------
    byte_count : int
        The uncompressed size.
    name : str
        The file name, for the error message.
    message_prefix : str, default=""
        Text that precedes the error message.
    """
    if byte_count > MAX_FILE_BYTES:
        raise InputError(
            f"{message_prefix}{name} holds more than the limit of 2 GB after unpacking. "
            "Use a sample of its rows."
        )


def check_table_shape(name: str, row_count: int = 0, column_count: int = 0) -> None:
    """Raise `InputError` if a table exceeds the row or the column limit.

    Parameters
    ----------
    name : str
        The table name, for the error message.
    row_count, column_count : int, default=0
        The dimensions to check.
    """
    if row_count > MAX_ROW_COUNT:
        raise InputError(
            f"{name} has more than the limit of {MAX_ROW_COUNT:,} rows. Use a sample of them."
        )
    if column_count > MAX_COLUMN_COUNT:
        raise InputError(
            f"{name} has {column_count:,} columns, and the limit is {MAX_COLUMN_COUNT:,}. "
            "Use fewer, or save it in LIBSVM's format if most values are zero."
        )
