"""A horizontal bar chart with labeled bars, the first at the top."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Signal
from PySide6.QtGui import QColor

from svm_engine.core.array_types import Array
from svm_engine.core.text import truncate_middle
from svm_workbench.plots.base import Plot

_MIN_BAR_SLOTS = 12  # Keeps the bars thin when there are few.


class BarPlot(Plot):
    """A horizontal bar chart that emits the index of a clicked bar."""

    bar_clicked = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.bar_item = pg.BarGraphItem(x0=0, y=[0], width=[0], height=0.7, pen=None)
        self.plot_item.addItem(self.bar_item)
        self.view_box.invertY()
        self.view_box.setMouseEnabled(x=False, y=False)
        self.bar_names: list[str] = []
        self.on_theme_change(
            lambda theme: self.plot_item.getAxis("left").setTextPen(theme.text_color)
        )
        self.plot_item.getAxis("left").setStyle(tickLength=0, hideOverlappingLabels=False)
        self.scene().sigMouseClicked.connect(self._on_mouse_clicked)

    def show_bars(
        self, names: Sequence[str], values: Array, colors: Sequence[QColor | str], axis_title: str
    ) -> None:
        """Draw one bar for each name, with the value and color at the same index."""
        metrics = self.fontMetrics()
        self.bar_names = [truncate_middle(name, 34) for name in names]
        brushes = [pg.mkBrush(color) for color in colors]
        self.bar_item.setOpts(y=np.arange(len(names)), width=values, brushes=brushes)
        line_count = max(len(names) * 0.8, _MIN_BAR_SLOTS) + 3
        self.setMinimumHeight(round(line_count * metrics.height()))
        left_axis = self.plot_item.getAxis("left")
        left_axis.setTicks([list(enumerate(self.bar_names))])
        left_axis.setWidth(max(map(metrics.horizontalAdvance, self.bar_names), default=0) + 14)
        self.set_axis_title("bottom", axis_title)
        x_range = (1.04 * values.min(initial=0), 1.04 * values.max(initial=0) or 1e-3)
        y_range = (-0.7, max(len(names), _MIN_BAR_SLOTS) - 0.3)
        self.view_box.setRange(xRange=x_range, yRange=y_range, padding=0)

    def _on_mouse_clicked(self, event: Any) -> None:
        bar_index = round(self.view_box.mapSceneToView(event.scenePos()).y())
        if 0 <= bar_index < len(self.bar_names):
            self.bar_clicked.emit(bar_index)
