"""The base class of all plots: themes, axis titles, tick labels and high-DPI pens."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QPaintEvent, QPen, QResizeEvent, QShowEvent

from svm_workbench.plots.style import GRAY, make_translucent
from svm_workbench.plots.theme import LIGHT_THEME, Theme


def _format_number_ticks(values: list[float], _scale: float, spacing: float) -> list[str]:
    """Write years in full and prices with k or M, where pyqtgraph would round to an exponent."""
    for unit, suffix in ((1e6, "M"), (1e3, "k")):
        if 10 * unit <= spacing < 1e9:
            return [f"{value / unit:.0f}{suffix}" if value else "0" for value in values]
    decimals = max(math.ceil(-math.log10(spacing) - 1e-9), 0)
    if decimals <= 5 and all(abs(value) < 1e9 for value in values):
        # Adding 0.0 turns -0.0 into 0.0.
        return [f"{value + 0.0:.{decimals}f}" for value in values]
    return [f"{value:.6g}" for value in values]


@contextmanager
def scale_pen_widths(items: Iterable[Any], ratio: float) -> Iterator[None]:
    """Multiply the pen widths of graphics items by `ratio`, within the context.

    Cosmetic pens are measured in device pixels, so lines would be faint on a high-DPI device.
    """
    pens = (getattr(item, "opts", vars(item)).get("pen") for item in items)
    original_widths = [(pen, pen.widthF()) for pen in pens if isinstance(pen, QPen)]
    for pen, width in original_widths:
        pen.setWidthF(width * ratio)
    try:
        yield
    finally:
        for pen, width in original_widths:
            pen.setWidthF(width)


class Plot(pg.PlotWidget):
    """A plot without pyqtgraph's menu and buttons, in its window's theme (light by default)."""

    def __init__(self, name: str) -> None:
        super().__init__(enableMenu=False)
        self.setAccessibleName(name)
        self.plot_item: Any = self.getPlotItem()
        self.view_box: Any = self.plot_item.getViewBox()
        self.plot_item.hideButtons()
        # Space for the top tick label, and for the descenders of an axis title.
        self.plot_item.layout.setContentsMargins(1, 5, 1, 4)
        self.destroyed.connect(self.plot_item.ctrlMenu.deleteLater)  # ctrlMenu has no parent.
        self.view_box.disableAutoRange()
        self.theme = LIGHT_THEME
        self._drawn_titles: dict[str, tuple[str, str]] = {}  # Elided text and color, by side.
        self._axis_titles: dict[str, str] = {}
        self._theme_callbacks: list[Callable[[Theme], object]] = []
        for side in ("left", "bottom"):
            axis = self.plot_item.getAxis(side)
            axis.tickStrings = _format_number_ticks
            axis.enableAutoSIPrefix(enable=False)
            axis.setStyle(maxTickLevel=1, maxTextLevel=1, tickLength=4)
        self.on_theme_change(self._update_frame_colors)

    def on_theme_change(self, callback: Callable[[Theme], object]) -> None:
        """Call `callback` with the current theme, and again whenever the theme changes."""
        self._theme_callbacks.append(callback)
        callback(self.theme)

    def apply_theme(self, theme: Theme) -> None:
        if theme != self.theme:
            self.theme = theme
            for callback in self._theme_callbacks:
                callback(theme)

    def showEvent(self, event: QShowEvent) -> None:
        self.apply_theme(getattr(self.window(), "theme", LIGHT_THEME))
        super().showEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        ratio = self.devicePixelRatioF()
        items = self.plot_item.items if ratio > 1 else ()
        # Scatter symbols are pixmaps, which are already rendered at the device's scale.
        line_items = (item for item in items if not isinstance(item, pg.ScatterPlotItem))
        with scale_pen_widths(line_items, ratio):
            super().paintEvent(event)

    def add_reference_line(self, *, dashed: bool, angle: int = 90) -> Any:
        """Add and return an `InfiniteLine` at `angle` degrees, whose color follows the theme."""
        line = pg.InfiniteLine((0, 0), angle)
        self.plot_item.addItem(line)
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine

        def update_pen(theme: Theme) -> None:
            line.setPen(theme.muted_color if dashed else theme.text_color, style=style)

        self.on_theme_change(update_pen)
        return line

    def set_tick_formatter(self, side: str, formatter: Callable[[float], str] | None) -> None:
        """Format the ticks of the "left" or "bottom" axis with `formatter`; as numbers if None."""
        axis = self.plot_item.getAxis(side)
        if formatter is None:
            axis.tickStrings = _format_number_ticks
        else:
            axis.tickStrings = lambda values, *_: [formatter(value) for value in values]

    def set_axis_title(self, side: str, text: str) -> None:
        self._axis_titles[side] = text
        self._update_axis_titles()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if "_axis_titles" in vars(self):  # PlotWidget.__init__ calls this before it is set.
            self._update_axis_titles()

    def _update_axis_titles(self) -> None:
        """Elide long titles in the middle, because they would be clipped at both ends."""
        metrics = self.fontMetrics()
        color = self.theme.text_color
        for side, text in self._axis_titles.items():
            max_width = (self.height() if side == "left" else self.width()) - 2 * metrics.height()
            elided_text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, max_width)
            if self._drawn_titles.get(side) != (elided_text, color):
                self._drawn_titles[side] = (elided_text, color)
                self.plot_item.setLabel(side, escape(elided_text) or " ", color=color)

    def _update_frame_colors(self, theme: Theme) -> None:
        self.setBackground(theme.base_color)
        for side in ("left", "bottom"):
            self.plot_item.getAxis(side).setPen(make_translucent(GRAY, 0.7))
            self.plot_item.getAxis(side).setTextPen(theme.muted_color)
        self._drawn_titles.clear()  # setTextPen also changes the titles' color.
        self._update_axis_titles()
