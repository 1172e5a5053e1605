"""The base class of plots whose rows have tooltips and can be selected."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QRubberBand, QToolTip

from svm_engine.config.row_selection import RowPositions, RowSelection, TableName
from svm_engine.core.array_types import Array
from svm_workbench.plots.base import Plot
from svm_workbench.plots.graphics_items import UniformScatterItem
from svm_workbench.plots.style import SELECTION_COLOR, make_translucent

# A drag pans the view, selects the rows in a rectangle, or emits stroke points for editing.
type DragGesture = Literal["pan", "box", "touch"]

_PICK_RADIUS = 10  # Pixels.
_DRAG_THRESHOLD = 4  # Pixels. A shorter movement counts as a click.
_MAX_SELECTION_MARKERS = 2500
_MAX_TOOLTIP_ROWS = 100_000


@dataclass(frozen=True, kw_only=True)
class StrokePoint:
    """One pointer position of a "touch" drag, in data coordinates."""

    x: float
    y: float
    row_index: int | None  # The nearest row within the pick radius.
    is_first: bool  # Whether the stroke starts here.


class SelectableRowPlot(Plot):
    """A plot that maps pointer positions to table rows, and highlights the selected rows."""

    rows_selected = Signal(object, bool)  # A RowSelection, and whether it extends the current one.
    stroke_point_added = Signal(object)

    def __init__(self, name: str, gesture: DragGesture) -> None:
        super().__init__(name)
        self.drag_gesture: DragGesture = gesture  # With Shift, a drag is always "box".
        self.tooltip_provider: Callable[[TableName, int], str] | None = None
        self.row_positions: list[RowPositions] = []
        self._selection = RowSelection.from_indices()
        self.selection_markers = UniformScatterItem(
            size=17,
            brush=make_translucent(SELECTION_COLOR, 0.3),
            pen=pg.mkPen(SELECTION_COLOR, width=1.5),
        )
        self.selection_markers.setZValue(-2)
        self.plot_item.addItem(self.selection_markers)
        self._rubber_band = QRubberBand(QRubberBand.Shape.Rectangle, self.viewport())
        self._press_position = QPoint()
        self._active_gesture: DragGesture | None = None
        self._hovered_row_index: int | None = None
        self._is_dragging = False

    def set_row_positions(self, *row_positions: RowPositions) -> None:
        """Replace the coordinates of the selectable rows, and move the selection markers."""
        self.row_positions = list(row_positions)
        self._hovered_row_index = None
        if len(self._selection):
            self.show_selection(self._selection)

    def show_selection(self, selection: RowSelection) -> None:
        self._selection = selection
        parts = [
            positions.xy[selection.get_selected_mask(positions.table_name, positions.row_indices)]
            for positions in self.row_positions
        ]
        xy = np.vstack([np.empty((0, 2)), *parts])
        self.selection_markers.setData(pos=xy[:: len(xy) // _MAX_SELECTION_MARKERS + 1])

    def map_pixel_to_data(self, pixel: QPoint) -> Array:
        """Convert a widget position to data coordinates, as an ndarray of shape (2,)."""
        position = self.view_box.mapSceneToView(self.mapToScene(pixel))
        return np.array([position.x(), position.y()])

    def find_rows_at(self, pixel: QPoint) -> RowSelection:
        """Return the nearest row if it is within the pick radius, otherwise no rows."""
        for positions in self.row_positions:
            offsets = (positions.xy - self.map_pixel_to_data(pixel)) / self.view_box.viewPixelSize()
            squared_distances = np.einsum("ij,ij->i", offsets, offsets)
            if squared_distances.min(initial=np.inf) <= _PICK_RADIUS**2:
                return RowSelection(
                    positions.table_name, positions.row_indices[[squared_distances.argmin()]]
                )
        return RowSelection.from_indices()

    def find_rows_between(self, start: QPoint, end: QPoint) -> RowSelection:
        """Return the rows in a rectangle. A plot with several `row_positions` overrides this."""
        if not self.row_positions:
            return RowSelection.from_indices()
        low, high = np.sort([self.map_pixel_to_data(start), self.map_pixel_to_data(end)], axis=0)
        positions = self.row_positions[0]
        x, y = positions.xy.T
        inside_mask = (x >= low[0]) & (x <= high[0]) & (y >= low[1]) & (y <= high[1])
        return RowSelection.from_indices(positions.table_name, positions.row_indices[inside_mask])

    def get_gesture_at(self, event: QMouseEvent) -> DragGesture | None:
        """Return the gesture that a press starts, or None to pass it to the graphics items."""
        view_rect = self.view_box.sceneBoundingRect()
        if not view_rect.contains(self.mapToScene(event.position().toPoint())):
            return None
        return "box" if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else self.drag_gesture

    def mousePressEvent(self, event: QMouseEvent) -> None:
        gesture = (
            self.get_gesture_at(event) if event.button() == Qt.MouseButton.LeftButton else None
        )
        self._active_gesture = gesture
        self._press_position = event.position().toPoint()
        self._is_dragging = False
        self._update_tooltip(None)
        if gesture == "touch":
            self._emit_stroke_point(self._press_position, is_first=True)
        elif gesture != "box":
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pixel = event.position().toPoint()
        match self._active_gesture:
            case "touch":
                self._is_dragging |= (
                    pixel - self._press_position
                ).manhattanLength() > _DRAG_THRESHOLD
                if self._is_dragging:
                    self._emit_stroke_point(pixel, is_first=False)
            case "box":
                self._rubber_band.setGeometry(QRect(self._press_position, pixel).normalized())
                self._rubber_band.show()
            case _:
                super().mouseMoveEvent(event)
                self._update_tooltip(None if event.buttons() else pixel)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        gesture = self._active_gesture
        start = self._press_position
        end = event.position().toPoint()
        self._active_gesture = None
        self._rubber_band.hide()
        if gesture in (None, "pan"):
            super().mouseReleaseEvent(event)
        extends_selection = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
        if gesture in ("pan", "box") and (end - start).manhattanLength() <= _DRAG_THRESHOLD:
            self.rows_selected.emit(self.find_rows_at(start), extends_selection)
        elif gesture == "box":
            self.rows_selected.emit(self.find_rows_between(start, end), extends_selection)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._update_tooltip(None)
        super().leaveEvent(event)

    def _emit_stroke_point(self, pixel: QPoint, *, is_first: bool) -> None:
        """Emit the pointer's position, clipped to the view."""
        low, high = np.transpose(self.view_box.viewRange())
        x, y = self.map_pixel_to_data(pixel).clip(low, high).tolist()
        row_indices = self.find_rows_at(pixel).row_indices
        row_index = int(row_indices[0]) if row_indices.size else None
        self.stroke_point_added.emit(StrokePoint(x=x, y=y, row_index=row_index, is_first=is_first))

    def _update_tooltip(self, pixel: QPoint | None) -> None:
        row_count = sum(positions.row_indices.size for positions in self.row_positions)
        if pixel is not None and row_count <= _MAX_TOOLTIP_ROWS and self.tooltip_provider:
            selection = self.find_rows_at(pixel)
            if selection:
                row_index = int(selection.row_indices[0])
                if row_index != self._hovered_row_index:
                    self._hovered_row_index = row_index
                    text = self.tooltip_provider(selection.table_name, row_index)
                    QToolTip.showText(self.mapToGlobal(pixel), text, self)
                return
        if self._hovered_row_index is not None:
            self._hovered_row_index = None
            QToolTip.hideText()
