"""Conversion of numbers between the user's locale and the format that the engine parses."""

import re
from collections.abc import Iterable

from PySide6.QtCore import QLocale


def parse_locale_number(text: str) -> float | None:
    """Parse `text` in the user's locale, or return None if that is not possible.

    Text that starts with "0." or "0," also yields None: a thousands separator never follows a
    leading zero, but the locale could parse the decimal mark as one.
    """
    locale = QLocale()
    if locale.language() == QLocale.Language.C or re.match(r"\s*[-+]?0[.,]", text):
        return None
    value, is_valid = locale.toDouble(text.strip())
    return value if is_valid else None


def delocalize_number(text: str) -> str:
    """Convert a localized number for the engine.

    Other text is returned unchanged: the engine accepts either decimal mark if it is unambiguous.
    """
    value = parse_locale_number(text)
    return text if value is None else repr(value)


def localize_number(text: str) -> str:
    """Replace the decimal point in `text` with the locale's decimal mark."""
    return text.replace(".", QLocale().decimalPoint())


def delocalize_number_list(text: str) -> str:
    """Convert a list of localized numbers for the engine.

    If the comma is the decimal mark, it separates numbers only when whitespace follows it.
    """
    if QLocale().decimalPoint() == "." and ";" not in text:
        return text
    tokens = re.split(r"[;\s]+|,\s+", text)
    return "".join(f"{delocalize_number(token)}; " for token in tokens if token)


def localize_number_list(numbers: Iterable[str]) -> str:
    """Localize formatted numbers, and join them with a separator that is not the decimal mark."""
    separator = ", " if QLocale().decimalPoint() == "." else "; "
    return separator.join(map(localize_number, numbers))
