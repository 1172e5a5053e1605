"""The tools of the decision-boundary plot that move, paint and erase training rows."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from svm_engine.config.parameters import Choice, index_by_name
from svm_engine.config.row_selection import RowSelection
from svm_engine.core.array_types import Array
from svm_engine.core.text import format_number, truncate_middle
from svm_engine.data.row_edits import TableEdits
from svm_engine.data.table import Column, SparseColumn
from svm_workbench.document.undo import MouseStroke
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.plots.boundary import BoundaryPlot
from svm_workbench.plots.selectable_plot import StrokePoint

if TYPE_CHECKING:
    from svm_engine.pipeline.training_context import TrainingContext

PLOT_TOOLS = index_by_name(
    Choice("look", "Look", "Click a row to select it. Drag to move the view, and scroll to zoom."),
    Choice("select", "Select", "Drag a box round some rows. With Ctrl, they join those selected."),
    Choice("move", "Move", "Drag a row, and the model follows. Arrow keys move the selected row."),
    Choice("paint", "Paint", "Click or drag to add rows. Enter adds one in the middle."),
    Choice("erase", "Erase", "Click or drag over rows to exclude them. Your file is not changed."),
)
EDITING_TOOL_NAMES = ("move", "paint", "erase")

# The distance along a stroke between two edits.
_PAINT_SPACING_PIXELS = 16
_ERASE_SPACING_PIXELS = 6
_KEY_STEPS_PER_VIEW = 50
_REGRESSION_BRUSH_COUNT = 5
_MAX_BRUSH_LABEL_LENGTH = 20
_COORDINATE_DIGITS = 3  # After the leading digit of the axis span: about one pixel.
_MIN_INTEGER_ROUNDING_SPAN = 50
_PARTIAL_PLOT_MESSAGE = (
    "This needs a picture of the whole model: keep one or two numeric predictors."
)


class RowEditor:
    """Converts mouse strokes and key presses on `plot` into row edits."""

    def __init__(self, controller: DocumentController, plot: BoundaryPlot) -> None:
        self._controller = controller
        self._document = controller.document
        self._plot = plot
        self._stroke = MouseStroke()
        self._drag_offset = np.zeros(2)  # From the pointer to the dragged row, in data coordinates.
        self._dragged_row_index: int | None = None
        self._last_edit_position: Array | None = None

    def get_disabled_reason(self, tool: str) -> str:
        """Return why `tool` is unavailable on the current plot, or "" if it is available."""
        plot_data = self._plot.plot_data
        table = self._document.training_table
        roles = self._document.config.roles
        if tool not in EDITING_TOOL_NAMES or plot_data is None or table is None:
            return ""
        if plot_data.density:
            return "Zoom in until the rows are points."
        if tool != "erase" and self._document.config.feature_selection:
            return (
                "Each edit might change which predictors are best. Tick one or two under "
                "Predictors."
            )
        if tool != "erase" and not self._get_axis_columns():
            return _PARTIAL_PLOT_MESSAGE
        if tool == "paint" and (roles.time or roles.rule or table.omits_zeros):
            return "Rows cannot be added to a sparse file, or beside an order of time or a rule."
        return ""

    def get_brush_choices(self, context: TrainingContext) -> list[tuple[object, str]]:
        """Return the (target value, label) pairs that a painted row can have.

        The list is empty if there is no target, or if the y-axis sets its value.
        """
        target_name = context.dataset.target.name
        samples = context.training_data.samples
        plot_data = self._plot.plot_data
        if target_name is None or plot_data is None or plot_data.y_axis.label == target_name:
            return []
        if context.dataset.task == "regression":
            levels = np.linspace(samples.y.min(), samples.y.max(), _REGRESSION_BRUSH_COUNT).tolist()
            return [(float(label), label) for label in map(format_number, levels)]
        target_column = context.dataset.tables.training.get_column(target_name)
        class_indices, first_indices = np.unique(samples.y, return_index=True)
        values = map(target_column.get_value, samples.row_indices[first_indices])
        labels = (
            truncate_middle(context.dataset.class_names[class_index], _MAX_BRUSH_LABEL_LENGTH)
            for class_index in class_indices
        )
        return list(zip(values, labels, strict=True))

    def apply_tool(self, tool: str, point: StrokePoint, brush_value: object) -> None:
        """Apply a tool at one point of a mouse stroke.

        Parameters
        ----------
        tool : str
            A key of `PLOT_TOOLS`.
        point : StrokePoint
            The pointer's position in data coordinates, and the row under it.
        brush_value : object
            The target value of a painted row, from `get_brush_choices`.
        """
        table = self._document.training_table
        if table is None or self._document.result is None or self.get_disabled_reason(tool):
            return
        if point.is_first:
            self._begin_stroke(point)
        dragged_index = self._dragged_row_index
        if max(dragged_index or 0, point.row_index or 0) >= table.row_count:
            return  # The plot still shows a painted row that undo has removed.
        edits = TableEdits.from_table(table)
        position = np.array([point.x, point.y])
        if tool == "move" and dragged_index is not None:
            if point.is_first:
                self._document.select_rows(RowSelection.from_indices("training", [dragged_index]))
            else:
                cell_values = self._to_cell_values(position + self._drag_offset)
                self._apply_edits(edits.move_row(dragged_index, cell_values), self._stroke)
        elif tool == "erase" and point.row_index is not None:
            if self._advance_stroke(position, _ERASE_SPACING_PIXELS):
                self._apply_edits(edits.exclude_rows(np.array([point.row_index])), self._stroke)
        elif tool == "paint" and self._advance_stroke(position, _PAINT_SPACING_PIXELS):
            cell_values = {
                **self._get_target_and_weight(brush_value),
                **self._to_cell_values(position),
            }
            self._apply_edits(edits.add_row(cell_values), self._stroke)

    def move_selected_row(self, direction: tuple[int, int]) -> bool:
        """Move the selected training row by one key step.

        Parameters
        ----------
        direction : tuple of (int, int)
            The signed number of steps along the x-axis and the y-axis.

        Returns
        -------
        bool
            False if no movable row is selected.
        """
        row_index = self._document.selection.training_row_index
        table = self._document.training_table
        if table is None or row_index is None or self.get_disabled_reason("move"):
            return False
        axis_columns = self._get_axis_columns()
        # Prefer the table's values, because the plot may not show the latest edit yet.
        table_position = np.array(
            [axis_columns[0].get_value(row_index), axis_columns[-1].get_value(row_index)]
        )
        position = (
            self._find_plotted_position(row_index)
            if np.isnan(table_position).any()
            else table_position
        )
        edits = TableEdits.from_table(table)
        if position is None or row_index in edits.excluded_indices:
            return False
        new_position = position + self._axis_spans / _KEY_STEPS_PER_VIEW * direction
        self._apply_edits(
            edits.move_row(row_index, self._to_cell_values(new_position)), gesture="arrow-key"
        )
        return True

    def _begin_stroke(self, point: StrokePoint) -> None:
        self._stroke = MouseStroke()
        self._dragged_row_index = point.row_index
        self._last_edit_position = None
        position = None if point.row_index is None else self._find_plotted_position(point.row_index)
        self._drag_offset = np.zeros(2) if position is None else position - (point.x, point.y)
        self._controller.error_reported.emit("")

    def _find_plotted_position(self, row_index: int) -> Array | None:
        points = self._plot.plot_data.points if self._plot.plot_data else None
        return next(iter(points.xy[points.row_indices == row_index]), None) if points else None

    @property
    def _axis_spans(self) -> Array:
        return np.ptp(np.reshape(self._plot.view_extent, (2, 2)), axis=1)

    def _apply_edits(self, edits: TableEdits, gesture: object) -> None:
        # If the axes are data columns, fix their ranges, or the plot would shift under the pointer.
        if not self.get_disabled_reason("move"):
            self._controller.freeze_view_extent(self._plot.view_extent)
        self._controller.edit_rows(edits, gesture)

    def _get_axis_columns(self) -> list[Column]:
        """Return the columns on the axes, or [] if a position does not determine their values."""
        plot_data = self._plot.plot_data
        table = self._document.training_table
        if plot_data is None or table is None or plot_data.plot_type not in ("plane", "curve"):
            return []
        axes = [plot_data.x_axis]
        if plot_data.plot_type == "plane" or self._document.config.model_spec.task == "regression":
            axes.append(plot_data.y_axis)
        columns = [table.find_column(axis.label) for axis in axes if not axis.levels]
        dense_columns = [
            column for column in columns if column and not isinstance(column, SparseColumn)
        ]
        return dense_columns if len(dense_columns) == len(axes) else []

    def _to_cell_values(self, position: Array) -> dict[str, float]:
        """Round `position` to pixel precision, or to integers on an integer column's wide axis."""
        cell_values = {}
        for column, value, span in zip(
            self._get_axis_columns(), position.tolist(), self._axis_spans, strict=False
        ):
            decimal_count = _COORDINATE_DIGITS - math.floor(math.log10(span))
            if column.is_integer and span >= _MIN_INTEGER_ROUNDING_SPAN:
                decimal_count = min(decimal_count, 0)
            cell_values[column.name] = float(round(value, decimal_count))
        return cell_values

    def _get_target_and_weight(self, brush_value: object) -> Mapping[str, float]:
        """Return a painted row's other cells: `brush_value` as the target and the median weight."""
        assert self._document.result is not None
        dataset = self._document.result.context.dataset
        weight = float(np.median(dataset.training.weights))
        cells = ((dataset.target.name, brush_value), (dataset.schema.weight_column, weight))
        return {name: value for name, value in cells if name and isinstance(value, float)}

    def _advance_stroke(self, position: Array, min_pixels: int) -> bool:
        """Record `position` and return True if it is at least `min_pixels` from the last edit."""
        offset = np.inf if self._last_edit_position is None else position - self._last_edit_position
        pixel_offset = offset / np.array(self._plot.view_box.viewPixelSize())
        has_moved = bool(np.hypot(*pixel_offset) >= min_pixels)
        if has_moved:
            self._last_edit_position = position
        return has_moved
