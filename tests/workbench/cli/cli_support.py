"""Helpers for the tests of the command-line interface."""

import csv
import io
import os


def parse_csv_rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def get_headless_environment():
    """Return `os.environ` without the variables that select a display."""
    display_variables = ("DISPLAY", "QT_QPA_PLATFORM")
    return {name: value for name, value in os.environ.items() if name not in display_variables}
