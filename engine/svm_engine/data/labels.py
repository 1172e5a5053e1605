"""Normalization, tokenization and formatting of cell labels."""

import re
from unicodedata import normalize

import numpy as np

# Chinese and Japanese are written without spaces, so each of their characters is a token.
_CJK_RANGES = "\u3040-\u30ff\u3400-\u9fff"

TOKEN_PATTERN = re.compile(rf"[{_CJK_RANGES}]|[^\W\d_{_CJK_RANGES}]+|\d+|[$€£¥!?%@]")

# NFKC normalization alone would turn 10² into 102.
_SUPERSCRIPT_ESCAPES = {ord(digit): f"^{digit}" for digit in "⁰¹²³⁴⁵⁶⁷⁸⁹"}

_SECONDS_PER_DAY = 86400


def normalize_label(text: str) -> str:
    """Return a comparison key that ignores case, extra whitespace and a trailing period.

    Parameters
    ----------
    text : str
        A column name or a label.
    """
    if not text.isascii():
        text = normalize("NFKC", text.translate(_SUPERSCRIPT_ESCAPES))
    key = " ".join(text.casefold().split())
    return key.removesuffix(".") or key


def normalize_level(text: str) -> str:
    """Return the key of `normalize_label`, but keep the case of genotypes such as AA, Aa and aa.

    Parameters
    ----------
    text : str
        A category name.
    """
    key = normalize_label(text)
    is_genotype = len(key) == 2 and key[0] == key[1] and key.isalpha()
    return text.strip() if is_genotype else key


def format_number_label(value: float) -> str:
    """Format a number as a cell text or category name.

    Parameters
    ----------
    value : float
        The number, of which up to 15 significant digits are kept.
    """
    return f"{value:.15g}"


def format_date_label(days: float, *, time_only: bool = False) -> str:
    """Format a date in ISO 8601 order, omitting zero seconds and a time of midnight.

    Parameters
    ----------
    days : float
        Days since 1970-01-01.
    time_only : bool, default=False
        Whether to format `days` as a duration, HH:MM:SS.
    """
    seconds = round(days * _SECONDS_PER_DAY) if np.isfinite(days) else 0
    if time_only:
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    timestamp = str(np.datetime64(seconds, "s")).replace("T", " ")
    return timestamp.removesuffix(":00").removesuffix(" 00:00")
