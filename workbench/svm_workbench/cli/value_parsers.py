"""Argparse `type` functions for the option values of the `train` subcommand."""

import argparse
import csv
from collections.abc import Callable
from contextlib import suppress

from svm_engine.config.analysis_config import MIN_COST_THRESHOLD
from svm_engine.config.preprocessing_config import parse_bin_edges
from svm_engine.core.errors import InputError


def make_count_parser(keyword: str) -> Callable[[str], int | str]:
    """Return a parser that accepts a non-negative integer, or `keyword` in any letter case."""

    def parse_count(text: str) -> int | str:
        if text.isdecimal():
            return int(text)
        if text.lower() == keyword:
            return keyword
        raise argparse.ArgumentTypeError(f"give a whole number or '{keyword}', not '{text}'")

    return parse_count


def parse_column_bin_count(text: str) -> tuple[str, int]:
    """Parse `COL=N` into the column name and its number of bins."""
    column_name, bin_count = _split_column_value(text, example="age=4")
    if not bin_count.isdecimal():
        raise argparse.ArgumentTypeError(
            f"give a number of bins, not '{bin_count}', or use --cuts for their edges"
        )
    return column_name, int(bin_count)


def parse_column_bin_edges(text: str) -> tuple[str, tuple[float, ...]]:
    """Parse `COL=X,Y` into the column name and its bin edges."""
    column_name, edges = _split_column_value(text, example="age=40,60")
    try:
        return column_name, parse_bin_edges(edges)
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def parse_category_merge(text: str) -> tuple[str, tuple[str, ...]]:
    """Parse `COL=A,B` into the column name and the categories, which may be CSV-quoted."""
    column_name, csv_line = _split_column_value(text, example="soil=clay,loam")
    categories = next(csv.reader([csv_line]))
    return column_name, tuple(category.strip() for category in categories)


def parse_number_or_percent(text: str) -> float:
    """Parse a number. A trailing percent sign divides it by 100."""
    divisor = 100 if text.endswith("%") else 1
    try:
        return float(text.removesuffix("%")) / divisor
    except ValueError:
        raise argparse.ArgumentTypeError(f"give a number, not '{text}'") from None


def parse_threshold(text: str) -> float | str:
    """Parse a decision threshold: a number, a percentage or `MIN_COST_THRESHOLD`."""
    if text.lower() == MIN_COST_THRESHOLD:
        return MIN_COST_THRESHOLD
    return parse_number_or_percent(text)


def parse_class_value(text: str) -> tuple[str, float]:
    """Parse `CLASS=X` into the class name and a number."""
    class_name, _, number = text.rpartition("=")
    if class_name:
        with suppress(argparse.ArgumentTypeError):
            return class_name, parse_number_or_percent(number)
    raise argparse.ArgumentTypeError(f"give a class and a number, such as yes=5, not '{text}'")


def _split_column_value(text: str, *, example: str) -> tuple[str, str]:
    column_name, _, value = text.partition("=")
    if not (column_name and value):
        raise argparse.ArgumentTypeError(
            f"give a column and a value, such as {example}, not '{text}'"
        )
    return column_name, value
