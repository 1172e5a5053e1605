"""The colors, symbols and legend entries that all plots have in common."""

from functools import cache
from html import escape
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

GRAY = "#838c95"
SELECTION_COLOR = "#f5c400"
HELD_OUT_COLOR = "#0a7fc4"
TRAINING_COLOR = "#e69f00"

# Based on the color-blind-safe palette of Okabe and Ito. Classes also differ by symbol.
_CLASS_COLORS = (
    HELD_OUT_COLOR,
    "#009e73",
    "#cc79a7",
    "#e6b800",
    "#56b4e9",
    "#8767bd",
    "#9c7a38",
    "#7f7f7f",
)
_POSITIVE_CLASS_COLOR = "#d55e00"
_SERIES_COLORS = (_POSITIVE_CLASS_COLOR, *_CLASS_COLORS[:7])

# Each with its legend glyph.
_CLASS_SYMBOLS = (("o", "●"), ("s", "■"), ("d", "◆"), ("t", "▼"), ("t2", "▶"))
_PEN_STYLES = (
    (Qt.PenStyle.SolidLine, "━━"),
    (Qt.PenStyle.DashLine, "╍╍"),
    (Qt.PenStyle.DotLine, "┉┉"),
)


def get_class_style(class_index: int, class_count: int) -> tuple[QColor, str, str]:
    """Return a class's color, pyqtgraph symbol and legend glyph.

    The positive class, which is the last, always has the same style. A negative `class_index`
    stands for several classes together.
    """
    if class_index < 0:
        return QColor(GRAY), "o", "●"
    if class_index == class_count - 1:
        return QColor(_POSITIVE_CLASS_COLOR), "t1", "▲"
    symbol, glyph = _CLASS_SYMBOLS[class_index % len(_CLASS_SYMBOLS)]
    return QColor(_CLASS_COLORS[class_index % len(_CLASS_COLORS)]), symbol, glyph


def has_repeated_colors(class_count: int) -> bool:
    """Return whether there are more classes than class colors."""
    return class_count > len(_CLASS_COLORS) + 1


def get_series_style(series_index: int) -> tuple[QColor, Qt.PenStyle, str]:
    """Return a line's color, pen style and legend glyph."""
    pen_style, glyph = _PEN_STYLES[series_index % len(_PEN_STYLES)]
    return QColor(_SERIES_COLORS[series_index % len(_SERIES_COLORS)]), pen_style, glyph


def to_rgb(color: QColor) -> tuple[int, int, int]:
    """Return the red, green and blue components, from 0 to 255."""
    return color.red(), color.green(), color.blue()


def make_translucent(color: QColor | str, alpha: float) -> QColor:
    """Return a copy of `color` with an opacity from 0 to 1, so that it suits any background."""
    translucent_color = QColor(color)
    translucent_color.setAlphaF(alpha)
    return translucent_color


@cache
def get_color_ramp(color_count: int) -> Any:
    """Return a colormap from low to high values, as a uint8 array of shape (color_count, 3)."""
    return pg.colormap.get("viridis").getLookupTable(0.15, 1, color_count, alpha=False)


def format_legend_entry(glyph: str, color: QColor | str | None, text: str) -> str:
    """Format a glyph and its plain-text label as rich text that does not wrap."""
    return f"{format_colored_glyph(glyph, color)}&nbsp;{escape(text).replace(' ', '&nbsp;')}"


def format_colored_glyph(glyph: str, color: QColor | str | None) -> str:
    """Format a glyph as rich text. If `color` is None, it has the surrounding text's color."""
    if color is None:
        return glyph
    red, green, blue = to_rgb(QColor(color))
    alpha = QColor(color).alphaF()
    return f'<span style="color:rgba({red},{green},{blue},{alpha:.2f})">{glyph}</span>'
