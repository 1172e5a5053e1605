"""Command-line options that control how a data file is parsed."""

import argparse

from svm_engine.config.file_options import (
    COLUMN_TYPES,
    DATE_ORDERS,
    DECIMAL_MARKS,
    QUOTES,
    SEPARATORS,
    FileOptions,
)


def add_file_options(parser: argparse.ArgumentParser) -> None:
    """Add the "reading" option group to a subcommand's `parser`."""
    group = parser.add_argument_group("reading", "Each is worked out unless it is given.")
    group.add_argument("--sheet", metavar="NAME", help="of a workbook")
    group.add_argument(
        "--header",
        metavar="ROW|none",
        type=_parse_header_row,
        help="the row of the headings, from 1",
    )
    group.add_argument("--separator", choices=SEPARATORS)
    group.add_argument("--quote", choices=QUOTES, help="the quotation marks around a cell")
    group.add_argument("--encoding", metavar="NAME", help="such as utf-8 or cp1252")
    group.add_argument("--decimal", choices=DECIMAL_MARKS)
    group.add_argument("--dates", choices=DATE_ORDERS)
    group.add_argument(
        "--missing",
        metavar="[COL=]CODE",
        type=_parse_missing_code,
        help="one more missing-value code",
        action="append",
        default=[],
    )
    group.add_argument(
        "--kind",
        metavar="COL=KIND",
        type=_parse_column_type,
        help=", ".join(COLUMN_TYPES),
        action="append",
        default=[],
    )


def build_file_options(args: argparse.Namespace) -> FileOptions:
    """Build `FileOptions` from the arguments that `add_file_options` declares."""
    return FileOptions(
        sheet=args.sheet,
        encoding=args.encoding,
        separator=SEPARATORS.get(args.separator),
        quote=QUOTES.get(args.quote),
        header_row=args.header,
        decimal=DECIMAL_MARKS.get(args.decimal),
        date_order=args.dates,
        missing_codes=tuple(args.missing),
        column_types=tuple(args.kind),
    )


def _parse_header_row(text: str) -> int:
    """Return the 1-based header row number, or 0 for "none"."""
    if text.isdecimal():
        return int(text)
    if text.lower() == "none":
        return 0
    raise argparse.ArgumentTypeError(f"give a row's number or 'none', not '{text}'")


def _parse_missing_code(text: str) -> tuple[str, str]:
    """Return (column name, code). An empty column name applies the code to all columns."""
    column_name, _, code = text.rpartition("=")
    return column_name, code


def _parse_column_type(text: str) -> tuple[str, str]:
    column_name, _, column_type = text.rpartition("=")
    if not column_name or column_type not in COLUMN_TYPES:
        raise argparse.ArgumentTypeError(
            f"give a column and a type, such as zip=category, not '{text}'"
        )
    return column_name, column_type
