"""A line chart of a few series on common axes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from svm_engine.config.metric_specs import METRICS
from svm_engine.core.array_types import Array
from svm_workbench.plots.base import Plot
from svm_workbench.plots.style import HELD_OUT_COLOR, TRAINING_COLOR, format_legend_entry


@dataclass(frozen=True, eq=False, kw_only=True)
class LineSeries:
    """The coordinates and style of one line."""

    x: Array
    y: Array
    color: QColor | str
    pen_style: Qt.PenStyle = Qt.PenStyle.SolidLine
    symbol: str | None = None  # A pyqtgraph symbol, drawn at each point.
    width: int = 2


class CurvePlot(Plot):
    """A line chart without panning or zooming."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.view_box.setMouseEnabled(x=False, y=False)
        self.line_items: list[Any] = []

    def show_lines(
        self,
        lines: Sequence[LineSeries],
        axis_titles: tuple[str, str],
        y_range: tuple[float, float] | None = None,
    ) -> None:
        """Replace the lines. `axis_titles` is (x, y); `y_range` defaults to 0 up to the maximum."""
        for item in self.line_items:
            self.plot_item.removeItem(item)
        self.line_items = [_create_line_item(line) for line in lines]
        for item in self.line_items:
            self.plot_item.addItem(item)
        x_values = np.concatenate([line.x for line in lines])
        y_values = np.concatenate([line.y for line in lines])
        x_range = (np.nanmin(x_values), np.nanmax(x_values))
        if y_range is None:
            y_range = (0, float(np.nanmax(y_values)) * 1.05 or 1)
        self.view_box.setRange(xRange=x_range, yRange=y_range, padding=0.04)
        for side, title in zip(("bottom", "left"), axis_titles, strict=True):
            self.set_axis_title(side, title)


def get_error_axis(metric_name: str) -> tuple[str, float]:
    """Return a metric's axis title, and the factor that converts its values to the axis's unit."""
    if metric_name == "rmse":
        return "RMSE", 1
    return f"{METRICS[metric_name].label.lower()}, %", 100


def build_error_lines(
    x_values: Array, training_errors: Array, held_out_errors: Array, held_out_label: str
) -> tuple[list[LineSeries], list[str]]:
    """Return the lines of the training and held-out errors, and their legend entries."""
    lines = [
        LineSeries(x=x_values, y=training_errors, color=TRAINING_COLOR, symbol="s"),
        LineSeries(x=x_values, y=held_out_errors, color=HELD_OUT_COLOR, symbol="o"),
    ]
    legend = [
        format_legend_entry("━●━", HELD_OUT_COLOR, held_out_label),
        format_legend_entry("━■━", TRAINING_COLOR, "training error"),
    ]
    return lines, legend


def _create_line_item(line: LineSeries) -> Any:
    return pg.PlotDataItem(
        line.x,
        line.y,
        pen=pg.mkPen(line.color, width=line.width, style=line.pen_style),
        antialias=True,
        symbol=line.symbol,
        symbolSize=7,
        symbolBrush=line.color,
        symbolPen=None,
    )
