"""Parsing of localized numbers, and the tokens that denote a missing value."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import islice

from svm_engine.data.labels import normalize_label

MISSING_TOKENS = frozenset(
    {"", "na", "n/a", "nan", "null", "?", "#n/a", "<na>", "\\n", "nat", "#null!", "#div/0!"}
    | {"#value!", "#ref!", "#num!", "#name?"}
)
# These can be valid categories, so they are missing values only in numeric and date columns.
NUMERIC_MISSING_TOKENS = frozenset(
    {"-", "--", "–", "—", "~", ".", "missing", "unknown", "n.a", "nd", "n.d"}
)
MAX_ABSOLUTE_VALUE = 1e150  # Squares must stay finite.
_DECIMAL_MARK_SAMPLE_SIZE = 1000

_UNIT_PATTERN = re.compile(
    r"(?:us|ca?|au?|nz|hk|r)?[$€£¥₹₩₽₺₪%]"
    r"|(?<![a-z])(?:usd|eur|gbp|chf|jpy|cny|inr|aud|cad|sek|nok|dkk|pln|czk|kr|zł|kč)\b"
)
_NUMBER_PATTERNS = {
    decimal_mark: re.compile(
        rf"[-+]?(?:(?:(?:\d+|[1-9]\d{{0,2}}(?:[{grouping} '’]\d{{2,3}})*[{grouping} '’]\d{{3}})"
        rf"(?:[{decimal_mark}]\d*)?|[{decimal_mark}]\d+)(?:e[-+]?\d+)?|inf(?:inity)?)",
        re.ASCII,
    )
    for decimal_mark, grouping in ((".", ","), (",", "."))
}


def parse_number(cell: str, decimal_mark: str) -> float:
    """Return the number in a cell, or NaN.

    Parameters
    ----------
    cell : str
        May contain digit grouping, a currency or a percent sign.
    decimal_mark : {".", ","}
    """
    text = cell.strip("$€£% ")
    if not _NUMBER_PATTERNS[decimal_mark].fullmatch(text):  # Most cells skip the slow path.
        text = _normalize_number_text(cell)
        if not _NUMBER_PATTERNS[decimal_mark].fullmatch(text):
            return math.nan
    digits = (
        text.replace(",", "") if decimal_mark == "." else text.replace(".", "").replace(",", ".")
    )
    return float(digits.replace(" ", "").replace("'", "").replace("’", ""))


def _normalize_number_text(cell: str) -> str:
    text = _UNIT_PATTERN.sub("", normalize_label(cell).replace("\N{MINUS SIGN}", "-")).strip()
    if text[:1] == "(" and text[-1:] == ")":  # A negative amount in accounting notation.
        return "-" + text[1:-1].strip()
    return "-" + text[:-1] if text[-1:] == "-" else text


def is_number(cell: str, decimal_marks: str = ".,") -> bool:
    """Return whether a cell parses as a number.

    Parameters
    ----------
    cell : str
    decimal_marks : str, default=".,"
        The marks to try.
    """
    return any(not math.isnan(parse_number(cell, mark)) for mark in decimal_marks)


def detect_decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark with which more cells parse, or None for a tie.

    Parameters
    ----------
    cells : iterable of str
    """
    sample = islice(
        (cell for cell in cells if "," in cell or "." in cell), _DECIMAL_MARK_SAMPLE_SIZE
    )
    point_margin = sum(is_number(cell, ".") - is_number(cell, ",") for cell in sample)
    if point_margin == 0:
        return None
    return "." if point_margin > 0 else ","


def has_ambiguous_decimal_mark(cell: str) -> bool:
    """Return whether a cell has a different value with each decimal mark, as 1,234 has.

    Parameters
    ----------
    cell : str
    """
    has_mark = "," in cell or "." in cell
    return has_mark and abs(parse_number(cell, ".") - parse_number(cell, ",")) > 0


def infer_decimal_mark_from_magnitudes(cells: Sequence[str]) -> str | None:
    """Return the decimal mark implied by digit grouping, or None.

    If the largest unmarked integer is in the hundreds, 1,234 and 2,500 are thousands.

    Parameters
    ----------
    cells : sequence of str
        The cells of one column.
    """
    ambiguous_cells = [cell for cell in cells if has_ambiguous_decimal_mark(cell)]
    magnitudes = [abs(parse_number(cell, ".")) for cell in cells if cell.strip("+- ").isdecimal()]
    if len(ambiguous_cells) < 2 or not 100 <= max(magnitudes, default=0) < 1000:
        return None
    return "." if "," in ambiguous_cells[0] else ","
