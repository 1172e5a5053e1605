"""Parsing of dates as days since 1970-01-01, and of times as days since midnight."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date
from functools import cache

import numpy as np

from svm_engine.config.file_options import DAY_FIRST, MONTH_FIRST
from svm_engine.core.array_types import Array
from svm_engine.data.labels import normalize_label

TIME_ONLY = "clock"  # The date order of a column that has only times of day.
UNIX_EPOCH_SERIAL_DATE = 25_569

_MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_REGEX = rf"(?P<m>{'|'.join(_MONTH_NAMES)})[a-z]*\.?"
_DAY_REGEX = r"(?P<d>\d{1,2})(?:st|nd|rd|th|\.)?"
_YEAR_REGEX = r"(?P<y>(?:\d\d){1,2})"
_DATE_PATTERNS = [
    re.compile(rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?{regex}(?:,?[ t](?P<time>.+))?")
    for regex in (
        r"(?P<y>\d{4})(?P<s>[-/.])(?P<m>\d{1,2})(?P=s)(?P<d>\d{1,2})",
        # The groups a and b are the day and the month, in either order.
        r"(?P<a>\d{1,2})(?P<s>[-/.]) ?(?P<b>\d{1,2})(?P=s) ?" + _YEAR_REGEX,
        rf"{_DAY_REGEX}(?: of |[- /])?{_MONTH_REGEX}[- /,]*{_YEAR_REGEX}",
        rf"{_MONTH_REGEX}[- ]{_DAY_REGEX}[-, ]+{_YEAR_REGEX}",
        r"(?P<y>\d{4})年(?P<m>\d{1,2})月(?P<d>\d{1,2})日",
        r"(?P<y>(?:19|20)\d\d)[-/](?P<m>\d\d)",
        rf"{_MONTH_REGEX}[- ](?P<y>\d{{4}})",
        r"(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)",
    )
]
_TIME_PATTERN = re.compile(
    r"(\d{1,3})(?::([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?|\.([0-5]\d)\.([0-5]\d))"
    r" ?(?:([ap])\.?m\.?)? ?(?:z|utc|gmt|[ecmp][sd]t|ces?t|[bij]st|[-+]\d\d(?::?\d\d)?)?"
)
_ISO_PATTERN = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d+)?")
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_DAY_MONTH_PATTERN = re.compile(r"\s*(\d{1,2})[-/.] ?(\d{1,2})[-/.]")
_EPOCH_ORDINAL = date(1970, 1, 1).toordinal()
_PIVOT_YEAR = 40  # A two-digit year below this is in the 2000s.


def _parse_time(cell: str) -> float:
    """Return the time as a fraction of a day, or NaN. A time zone is ignored."""
    match = _TIME_PATTERN.fullmatch(cell.strip().lower())
    if not match:
        return math.nan
    hours = int(match[1])
    if meridiem := match[6]:
        hours %= 12
        if meridiem == "p":
            hours += 12
    minutes = int(match[2] or match[4])
    seconds = float((match[3] or match[5] or "0").replace(",", "."))
    return (3600 * hours + 60 * minutes + seconds) / 86400


def _parse_date(cell: str, date_order: str) -> float:
    text = normalize_label(cell)
    match = next(filter(None, (pattern.fullmatch(text) for pattern in _DATE_PATTERNS)), None)
    if not match:
        return math.nan
    fields = match.groupdict()
    if "a" in fields:
        fields["d"] = fields["a" if date_order == DAY_FIRST else "b"]
        fields["m"] = fields["b" if date_order == DAY_FIRST else "a"]
    year = int(fields["y"])
    if len(fields["y"]) != 4:
        year += 2000 if year < _PIVOT_YEAR else 1900
    month = _MONTH_NAMES.index(fields["m"]) + 1 if fields["m"] in _MONTH_NAMES else int(fields["m"])
    try:
        days = date(year, month, int(fields.get("d", 1))).toordinal() - _EPOCH_ORDINAL
    except ValueError:
        return math.nan
    return days + (_parse_time(fields["time"]) if fields["time"] else 0)


def make_date_parser(date_order: str) -> Callable[[str], float]:
    """Return a function that parses a cell into days, or NaN.

    It caches dates and times separately, since many timestamps share few of either.

    Parameters
    ----------
    date_order : {DAY_FIRST, MONTH_FIRST, TIME_ONLY}
    """
    parse_time = cache(_parse_time)
    parse_date = cache(lambda cell: _parse_date(cell, date_order))

    def parse_timestamp(cell: str) -> float:
        date_text, _, time_text = cell.partition(" " if " " in cell else "T")
        if time_text:
            days = parse_date(date_text) + parse_time(time_text)
            if not math.isnan(days):
                return days
        return parse_date(cell)

    return parse_time if date_order == TIME_ONLY else parse_timestamp


def parse_dates(cells: list[str], date_order: str) -> Array:
    """Parse cells into days, with NaN for those that are not dates.

    Parameters
    ----------
    cells : list of str
        Must not be empty.
    date_order : {DAY_FIRST, MONTH_FIRST, TIME_ONLY}
    """
    # NumPy parses uniformly formatted ISO timestamps ten times as fast.
    if _ISO_PATTERN.fullmatch(cells[0]):
        digit_layout = "".join(cells).encode().translate(_DIGITS_TO_ZERO)
        if digit_layout == digit_layout[: len(cells[0])] * len(cells):
            with suppress(ValueError):
                return np.array(cells, "datetime64[us]").astype(np.int64) / 86400e6
    return np.fromiter(map(make_date_parser(date_order), cells), float)


def is_date(cell: str) -> bool:
    """Return whether a cell is a time, or a date in either order.

    Parameters
    ----------
    cell : str
    """
    values = (_parse_date(cell, DAY_FIRST), _parse_date(cell, MONTH_FIRST), _parse_time(cell))
    return not all(map(math.isnan, values))


def are_times_of_day(cells: Sequence[str]) -> bool:
    """Return whether more cells parse as times than as dates.

    Parameters
    ----------
    cells : sequence of str
        18.00.00 can only be a time, whereas 10.11.12 counts as both.
    """
    time_count, *date_counts = (
        sum(not math.isnan(value) for value in map(make_date_parser(date_order), cells))
        for date_order in (TIME_ONLY, DAY_FIRST, MONTH_FIRST)
    )
    return time_count > max(date_counts)


def are_serial_dates(numbers: Array) -> bool:
    """Return whether all numbers are spreadsheet serial dates of the years 1927 to 2064.

    Parameters
    ----------
    numbers : ndarray of shape (row_count,)
        NaN is ignored.
    """
    return bool(10_000 <= np.fmin.reduce(numbers) <= np.fmax.reduce(numbers) <= 60_000)


def has_day_month_prefix(cell: str) -> bool:
    """Return whether a cell starts with a numeric day and month, in either order.

    Parameters
    ----------
    cell : str
    """
    return bool(_DAY_MONTH_PATTERN.match(cell))


def infer_date_order(cells: Iterable[str]) -> tuple[str | None, bool]:
    """Infer the order of day and month from the fields that exceed 12.

    Parameters
    ----------
    cells : iterable of str

    Returns
    -------
    date_order : str or None
        None if the cells favor neither order.
    depends_on_order : bool
        Whether the order changes the value of any cell.
    """
    matches = (_DAY_MONTH_PATTERN.match(prefix) for prefix in {cell[:9] for cell in cells})
    pairs = {(int(match[1]), int(match[2])) for match in matches if match}
    day_first_margin = sum((first > 12) - (second > 12) for first, second in pairs)
    depends_on_order = any(first != second for first, second in pairs)
    if day_first_margin == 0:
        return None, depends_on_order
    return (DAY_FIRST if day_first_margin > 0 else MONTH_FIRST), depends_on_order
