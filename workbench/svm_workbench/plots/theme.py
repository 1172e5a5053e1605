"""The colors that differ between the light and dark themes. All other colors suit both."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Theme:
    """A set of colors, as hexadecimal RGB strings."""

    text_color: str
    muted_color: str  # Secondary text and lines.
    base_color: str  # The background of plots, cards, tables and input fields.
    window_color: str  # The background around those.
    button_color: str
    border_color: str
    accent_color: str  # For text and borders.
    warning_color: str  # For text.


LIGHT_THEME = Theme(
    text_color="#22282e",
    muted_color="#525c66",
    base_color="#ffffff",
    window_color="#f1f3f5",
    button_color="#f7f8f9",
    border_color="#cfd5da",
    accent_color="#0069a5",
    warning_color="#8a4b00",
)
DARK_THEME = Theme(
    text_color="#e8ebee",
    muted_color="#aab3bc",
    base_color="#1c2126",
    window_color="#282e35",
    button_color="#39414a",
    border_color="#4a535d",
    accent_color="#6cb8ec",
    warning_color="#f0b866",
)
