"""Recognition of time columns by name, and their conversion to seconds."""

import re

from svm_engine.core.array_types import Array
from svm_engine.data.labels import normalize_label
from svm_engine.data.table import Column

SECONDS_PER_DAY = 86_400.0
_SECONDS_BY_UNIT_REGEX = {
    "s|secs?|seconds?": 1.0,
    "ms|msecs?|milliseconds?": 1e-3,
    "us|μs|microseconds?": 1e-6,
    "mins?|minutes?": 60.0,
    "h|hours?": 3600.0,
}


def _tokenize_name(column: Column) -> list[str]:
    return re.findall(r"[^\W_]+", normalize_label(column.name))


def matches_column_name(column: Column, name_regex: str) -> bool:
    """Return whether a column's name matches, ignoring a trailing time unit.

    Parameters
    ----------
    column : Column
    name_regex : str
        Matched against the name's lowercase words, joined by spaces.
    """
    unit_regex = "|".join(_SECONDS_BY_UNIT_REGEX)
    full_regex = rf"(?:{name_regex})(?: in)?(?: (?:{unit_regex}|hh mm ss))?"
    return re.fullmatch(full_regex, " ".join(_tokenize_name(column))) is not None


def convert_to_seconds(column: Column) -> Array:
    """Return a column's values in seconds.

    Parameters
    ----------
    column : Column
        Dates, or numbers in the unit that ends the column's name (seconds by default).
    """
    if column.column_type == "date":
        return column.values * SECONDS_PER_DAY
    tokens = _tokenize_name(column)
    unit = tokens[-1] if tokens else ""
    factors = (
        seconds for regex, seconds in _SECONDS_BY_UNIT_REGEX.items() if re.fullmatch(regex, unit)
    )
    return column.values * next(factors, 1.0)
