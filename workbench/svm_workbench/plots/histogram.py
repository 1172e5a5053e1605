"""The histogram of projections: one band for each data split, on a common x axis."""

from itertools import chain, zip_longest
from typing import TYPE_CHECKING

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent

from svm_engine.config.row_selection import RowSelection
from svm_workbench.plots.graphics_items import FastCurveItem
from svm_workbench.plots.selectable_plot import DragGesture, SelectableRowPlot
from svm_workbench.plots.style import get_class_style, make_translucent
from svm_workbench.plots.theme import Theme

if TYPE_CHECKING:
    from svm_engine.plot_data.histogram import ProjectionHistogram

PROBABILITY_COLOR = "#8767bd"
_MAX_BANDS = 3
_THRESHOLD_GRAB_DISTANCE = 7  # Pixels.
_MAX_BAR_HEIGHT = 0.88  # The bands' baselines are 1 apart.


class HistogramPlot(SelectableRowPlot):
    """Draws a `ProjectionHistogram`, and emits the decision value of a dragged threshold."""

    threshold_dragged = Signal(float)

    def __init__(self) -> None:
        super().__init__("Histogram of projections", "box")
        self.view_box.setMouseEnabled(x=False, y=False)
        self.bar_items = [[FastCurveItem() for _ in range(2)] for _ in range(_MAX_BANDS)]
        self.placeholder_labels = [pg.TextItem(anchor=(0.5, 0.5)) for _ in self.bar_items]
        self.probability_line = FastCurveItem(
            pen=pg.mkPen(PROBABILITY_COLOR, width=2), antialias=True
        )
        for item in (*chain(*self.bar_items), self.probability_line):
            self.plot_item.addItem(item)
        self.threshold_line = self.add_reference_line(dashed=False)
        self.margin_lines = [self.add_reference_line(dashed=True) for _ in range(2)]
        for label in self.placeholder_labels:
            self.plot_item.addItem(label)
        self._bin_edges = np.zeros(2)
        self.selection_markers.setSize(9)
        self.selection_markers.setZValue(1)
        self.on_theme_change(self._update_colors)
        self.threshold_line.sigDragged.connect(
            lambda line: self.threshold_dragged.emit(line.value())
        )
        self.plot_item.getAxis("left").setStyle(tickLength=0)
        self.set_axis_title("bottom", "Decision value")

    def set_threshold_movable(self, is_movable: bool) -> None:
        if is_movable != self.threshold_line.movable:
            self.threshold_line.setMovable(is_movable)
            cursor = Qt.CursorShape.SizeHorCursor if is_movable else Qt.CursorShape.ArrowCursor
            self.threshold_line.setCursor(cursor)
            self.threshold_line.clearMarkers()
            if is_movable:
                self.threshold_line.addMarker("o", 0.95, 11)

    def show_histogram(self, histogram: ProjectionHistogram, class_count: int) -> None:
        edges = histogram.bin_edges
        band_count = len(histogram.bands)
        self._bin_edges = edges
        self.set_row_positions(
            *(band.row_positions for band in histogram.bands if band.row_positions)
        )
        for band_index, (items, label) in enumerate(
            zip(self.bar_items, self.placeholder_labels, strict=True)
        ):
            band = histogram.bands[band_index] if band_index < band_count else None
            baseline = band_count - 1 - band_index
            reason = band.unavailable_reason if band else ""
            label.setText(reason)
            label.setVisible(bool(reason))
            label.setPos((edges[0] + edges[-1]) / 2, baseline + _MAX_BAR_HEIGHT / 2)
            if band is None or band.bin_counts is None:
                for item in items:
                    item.setData([], [], stepMode=None)
                continue
            # Each class is normalized by its own size, so that a rare one stays visible.
            fractions = band.bin_counts / np.maximum(band.bin_counts.sum(axis=1, keepdims=True), 1)
            heights_by_class = baseline + _MAX_BAR_HEIGHT * fractions / (fractions.max() or 1)
            for item, class_index, heights in zip(
                items, histogram.class_pair, heights_by_class, strict=True
            ):
                color = get_class_style(class_index, class_count)[0]
                brush = make_translucent(color, 0.47)
                item.setData(
                    edges, heights, stepMode="center", fillLevel=baseline, brush=brush, pen=color
                )
        self._show_lines(histogram)
        band_ticks = [
            (band_count - 1 - band_index + _MAX_BAR_HEIGHT / 2, band.name)
            for band_index, band in enumerate(histogram.bands)
        ]
        self.plot_item.getAxis("left").setTicks([band_ticks])
        self.plot_item.getAxis("bottom").setTicks(
            [_build_ticks(edges[0], edges[-1], histogram.margin_levels)]
        )
        self.view_box.setRange(
            xRange=(edges[0], edges[-1]), yRange=(-0.04, band_count), padding=0.01
        )

    def get_gesture_at(self, event: QMouseEvent) -> DragGesture | None:
        scene_position = self.view_box.mapViewToScene(QPointF(self.threshold_line.value(), 0))
        distance = abs(self.mapFromScene(scene_position).x() - event.position().x())
        if self.threshold_line.movable and distance <= _THRESHOLD_GRAB_DISTANCE:
            return None
        return super().get_gesture_at(event)

    def find_rows_at(self, pixel: QPoint) -> RowSelection:
        """Return the rows of the bin at `pixel`."""
        value, height = self.map_pixel_to_data(pixel)
        edges = self._bin_edges
        edge_index = np.searchsorted(edges, value).clip(1, edges.size - 1)
        return self._find_band_rows(height, edges[edge_index - 1], edges[edge_index])

    def find_rows_between(self, start: QPoint, end: QPoint) -> RowSelection:
        """Return the rows in a range of decision values, in the band where the drag started."""
        start_value, height = self.map_pixel_to_data(start)
        end_value = self.map_pixel_to_data(end)[0]
        return self._find_band_rows(
            height, min(start_value, end_value), max(start_value, end_value)
        )

    def _find_band_rows(self, height: float, low: float, high: float) -> RowSelection:
        for positions in self.row_positions:
            values, baselines = positions.xy.T
            if baselines.size and baselines[0] == max(np.floor(height), 0):
                row_indices = positions.row_indices[(values >= low) & (values < high)]
                return RowSelection.from_indices(positions.table_name, row_indices)
        return RowSelection.from_indices()

    def _update_colors(self, theme: Theme) -> None:
        self.threshold_line.setHoverPen(pg.mkPen(theme.text_color, width=3))
        for label in self.placeholder_labels:
            label.fill = pg.mkBrush(theme.base_color)
            label.setColor(theme.muted_color)

    def _show_lines(self, histogram: ProjectionHistogram) -> None:
        for lines, levels in (
            ([self.threshold_line], histogram.decision_thresholds),
            (self.margin_lines, histogram.margin_levels),
        ):
            for line, level in zip_longest(lines, levels):
                line.setVisible(level is not None)
                if not line.moving:  # During a drag, `level` lags behind the pointer.
                    line.setValue(level or 0)
        if histogram.probabilities is None:
            self.probability_line.setData([], [])
        else:
            self.probability_line.setData(
                histogram.bin_edges, histogram.probabilities * len(histogram.bands)
            )


def _build_ticks(low: float, high: float, margins: list[float]) -> list[tuple[float, str]]:
    """Return ticks at zero, at the margins if their labels fit, and at round numbers beyond."""
    exponents = range(0 if margins else -300, 308)
    steps = (mantissa * 10.0**exponent for exponent in exponents for mantissa in (1, 2, 5))
    step = next(step for step in steps if 7 * step >= high - low)
    round_values = (multiple * step for multiple in range(int(low / step), int(high / step) + 1))
    min_magnitude = (1 if margins else 0) + (high - low) / 20
    values = [0, *(margins if high - low < 32 else ())]
    values += [value for value in round_values if abs(value) > min_magnitude]
    return [(value, f"{value:+g}" if value else "0") for value in values]
