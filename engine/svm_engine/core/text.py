"""Formatting of numbers and names for messages."""

from collections.abc import Iterable


def format_name_list(names: Iterable[object], max_count: int = 5) -> str:
    """Format names as a quoted, comma-separated list.

    Parameters
    ----------
    names : iterable
        The names. Long ones are truncated.
    max_count : int, default=5
        The number of names to list. The remainder is reported as a count.
    """
    quoted_names = [f"'{truncate_middle(str(name))}'" for name in names]
    suffix = f" and {len(quoted_names) - max_count:,} more" if len(quoted_names) > max_count else ""
    return ", ".join(quoted_names[:max_count]) + suffix


def pluralize(count: int, noun: str) -> str:
    """Format a count with its noun, such as "1 row" or "1,200 rows".

    Parameters
    ----------
    count : int
        The count.
    noun : str
        The singular of a noun whose plural adds "s".
    """
    suffix = "" if count == 1 else "s"
    return f"{count:,} {noun}{suffix}"


def truncate_middle(text: str, max_length: int = 40) -> str:
    """Replace the middle of a long text with an ellipsis. Long names often differ only at the end.

    Parameters
    ----------
    text : str
        The text to truncate.
    max_length : int, default=40
        The maximum length of the result.
    """
    if len(text) <= max_length:
        return text
    tail_length = max_length // 3
    head_length = max_length - tail_length - 1
    return f"{text[:head_length]}…{text[-tail_length:]}"


def format_number(value: float) -> str:
    """Format a number to three significant digits.

    Parameters
    ----------
    value : float
        The number. Magnitudes from 1,000 to 1e7 are written as integers, without an exponent.
    """
    return f"{value:.0f}" if 999.5 <= abs(value) < 1e7 else f"{value:.3g}"


def format_percent(fraction: float) -> str:
    """Format a fraction as a percentage.

    Parameters
    ----------
    fraction : float
        The fraction. Values below 0.1 get one decimal digit.
    """
    return f"{100 * fraction:.1f}%" if fraction < 0.1 else f"{100 * fraction:.0f}%"
