"""The main plot: class regions or a surface, margins or a tube, and the training rows."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QGraphicsPathItem

from svm_engine.config.row_selection import RowPositions
from svm_engine.config.view_options import Extent
from svm_engine.core.array_types import Array
from svm_engine.core.text import truncate_middle
from svm_workbench.plots.density import DensityImageItem
from svm_workbench.plots.graphics_items import FastCurveItem, UniformScatterItem
from svm_workbench.plots.selectable_plot import SelectableRowPlot
from svm_workbench.plots.style import (
    get_class_style,
    get_color_ramp,
    has_repeated_colors,
    make_translucent,
    to_rgb,
)
from svm_workbench.plots.theme import LIGHT_THEME, Theme

if TYPE_CHECKING:
    from svm_engine.inspection.slack import SlackPlotData
    from svm_engine.plot_data.boundary_types import (
        BoundaryPlotData,
        DecisionSurface,
        PlotAxis,
        ScatterData,
    )
    from svm_engine.plot_data.density import DensityMap

TUBE_COLOR = make_translucent("#3d9bd9", 0.26)
BAYES_COLOR = "#a35cc4"
SLACK_COLOR = make_translucent("#e0307a", 0.75)
ARROW_KEY_DIRECTIONS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Down: (0, -1),
    Qt.Key.Key_Up: (0, 1),
}
_POINT_COLOR_COUNT = 16
_REGION_ALPHA = 0.18
# At full opacity, the density of well-predicted rows would be invisible against the surface.
_SURFACE_OPACITY_UNDER_DENSITY = 0.4
_ISOLATED_POINT_SIZE = 4
_UNIT_SLACK_DIAMETER = 28  # Pixels.
_MAX_SLACK_DIAMETER = 56  # Pixels.


class BoundaryPlot(SelectableRowPlot):
    """Draws a `BoundaryPlotData`, and emits the new extent when the user pans or zooms."""

    extent_changed = Signal(object)

    def __init__(self, name: str = "Decision boundary") -> None:
        super().__init__(name, "pan")
        self.region_image = pg.ImageItem(axisOrder="row-major")
        self.density_image = DensityImageItem()
        self.tube_item = QGraphicsPathItem()
        self.tube_item.setBrush(TUBE_COLOR)
        self.tube_item.setPen(pg.mkPen(None))
        self.margin_lines = FastCurveItem(antialias=True)
        self.boundary_line = FastCurveItem(antialias=True)
        self.prediction_line = FastCurveItem(antialias=True)
        self.bayes_line = FastCurveItem(
            pen=pg.mkPen(BAYES_COLOR, width=2, style=Qt.PenStyle.DotLine), antialias=True
        )
        self.slack_lines = FastCurveItem(pen=pg.mkPen(SLACK_COLOR, width=2), antialias=True)
        self.slack_markers = pg.ScatterPlotItem(pen=None, brush=make_translucent(SLACK_COLOR, 0.25))
        self.support_vector_markers = UniformScatterItem(symbol="o", brush=None)
        self.error_markers = UniformScatterItem(symbol="x", pen=None)
        self.class_peak_markers = pg.ScatterPlotItem(size=12)
        # One per class, emptied but never removed. Only the first supports per-point brushes.
        self.scatter_items: list[Any] = []
        background_items = (
            self.region_image,
            self.tube_item,
            self.density_image,
            self.slack_markers,
            self.margin_lines,
            self.bayes_line,
            self.boundary_line,
            self.prediction_line,
            self.slack_lines,
        )
        # selection_markers are at z = -2, and scatter_items at z = 0.
        for z_value, item in (
            *enumerate(background_items, -20),
            (-1, self.support_vector_markers),
            (1, self.error_markers),
            (1, self.class_peak_markers),
        ):
            item.setZValue(z_value)
            self.plot_item.addItem(item)
        self.plot_data: BoundaryPlotData | None = None
        self._class_count = 0
        self._point_size = 0
        self.on_theme_change(self._update_colors)
        self.view_box.sigRangeChangedManually.connect(
            lambda: self.extent_changed.emit(self.view_extent)
        )

    @property
    def view_extent(self) -> Extent:
        (left, right), (bottom, top) = self.view_box.viewRange()
        return left, right, bottom, top

    def show_plot_data(
        self,
        plot_data: BoundaryPlotData,
        class_count: int,
        *,
        reset_view: bool,
        point_size: int = 0,
    ) -> None:
        """Replace what is drawn.

        Parameters
        ----------
        plot_data : BoundaryPlotData
            The arrays to draw.
        class_count : int
            The number of classes in the dataset; 0 for regression.
        reset_view : bool
            Whether to move to the extent of `plot_data`, instead of keeping the current zoom.
        point_size : int, default=0
            In pixels. 0 selects a size from the number of points.
        """
        surface = plot_data.surface
        density = plot_data.density
        is_continuous = surface.color_values is not None
        previous = self.plot_data
        self.plot_data = plot_data
        self._class_count = class_count
        self._point_size = point_size
        all_points = plot_data.all_points or plot_data.points
        self.set_row_positions(RowPositions("training", all_points.row_indices, all_points.xy))
        self._show_regions(surface, class_count)
        self.density_image.show_density(density, class_count)
        self._show_class_peaks(density, class_count)
        self.region_image.setOpacity(
            _SURFACE_OPACITY_UNDER_DENSITY if density and is_continuous else 1
        )
        self._show_lines(surface, has_density=density is not None)
        size = _ISOLATED_POINT_SIZE if density else point_size
        self._show_points(
            plot_data.points, class_count, previous, size, is_continuous=is_continuous
        )
        axes = (plot_data.x_axis, plot_data.y_axis)
        has_new_axes = previous is None or (previous.x_axis, previous.y_axis) != axes
        if has_new_axes and self.plot_item.getAxis("left").isVisible():
            self._show_axis("bottom", plot_data.x_axis)
            self._show_axis("left", plot_data.y_axis)
        if reset_view:
            left, right, bottom, top = surface.extent
            self.view_box.setRange(xRange=(left, right), yRange=(bottom, top), padding=0)

    def show_slack(self, slack: SlackPlotData | None) -> None:
        """Draw slack as lines if it has end points, otherwise as discs of proportional area."""
        self.slack_markers.setVisible(slack is not None and slack.end_points is None)
        self.slack_lines.setVisible(False)
        if slack is None:
            return
        if slack.end_points is not None:
            x, y = np.hstack((slack.xy, slack.end_points)).reshape(-1, 2).T
            self.slack_lines.setData(x, y, connect="pairs")
            return
        is_continuous = (
            self.plot_data is not None and self.plot_data.surface.color_values is not None
        )
        max_root = slack.slack_values.max(initial=1e-300) ** 0.5
        unit_diameter = min(
            np.inf if is_continuous else _UNIT_SLACK_DIAMETER, _MAX_SLACK_DIAMETER / max_root
        )
        self.slack_markers.setData(
            pos=slack.xy, size=np.rint(unit_diameter * slack.slack_values**0.5)
        )

    def disable_navigation(self) -> None:
        """Turn off panning and zooming, and make a drag select rows."""
        self.view_box.setMouseEnabled(x=False, y=False)
        self.drag_gesture = "box"

    def clear_plot_data(self) -> None:
        self.plot_data = None
        self.set_row_positions()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Zoom with + and -, and pan with the arrow keys."""
        can_navigate = self.plot_data is not None and self.view_box.mouseEnabled()[0]
        if can_navigate and event.key() in ARROW_KEY_DIRECTIONS:
            x_step, y_step = ARROW_KEY_DIRECTIONS[event.key()]
            left, right, bottom, top = self.view_extent
            self.view_box.translateBy(
                x=x_step * (right - left) / 10, y=y_step * (top - bottom) / 10
            )
        elif can_navigate and event.text() in ("+", "=", "-"):
            scale = 1.25 if event.text() == "-" else 0.8
            self.view_box.scaleBy([scale, scale])
        else:
            event.ignore()
            return
        self.extent_changed.emit(self.view_extent)

    def _update_colors(self, theme: Theme) -> None:
        self.boundary_line.setPen(pg.mkPen(theme.text_color, width=2))
        self.class_peak_markers.setPen(pg.mkPen(theme.base_color, width=1.5))
        if plot_data := self.plot_data:
            self.plot_data = None  # Forces unchanged points and axes to be redrawn too.
            self.show_plot_data(
                plot_data, self._class_count, reset_view=False, point_size=self._point_size
            )

    def _show_regions(self, surface: DecisionSurface, class_count: int) -> None:
        self.region_image.setVisible(
            surface.class_regions is not None or surface.color_values is not None
        )
        if surface.color_values is not None:
            image = get_color_ramp(256)[np.rint(255 * surface.color_values).astype(int)]
        elif surface.class_regions is not None:
            # Class index -1, for several classes together, selects the last color.
            colors = [
                to_rgb(get_class_style(index, class_count)[0])
                for index in (*range(class_count), -1)
            ]
            background = np.array(to_rgb(QColor(self.theme.base_color)))
            palette = background + _REGION_ALPHA * (np.array(colors) - background)
            image = palette.round().astype(np.uint8)[surface.class_regions]
        else:
            return
        left, right, bottom, top = surface.extent
        self.region_image.setImage(image, autoLevels=False)
        self.region_image.setRect(QRectF(left, bottom, right - left, top - bottom))

    def _show_lines(self, surface: DecisionSurface, *, has_density: bool) -> None:
        theme = self.theme
        margin_color = theme.text_color if has_density else theme.muted_color
        self.margin_lines.setPen(pg.mkPen(margin_color, style=Qt.PenStyle.DashLine))
        has_tube = surface.tube_outline.size > 0
        self.tube_item.setPath(pg.arrayToQPath(*surface.tube_outline.T))
        self.tube_item.setVisible(has_tube and not has_density)  # An empty path is invalid in SVG.
        margin_lines = surface.margin_lines
        if has_tube and has_density:  # The density would cover the fill, so the edges are drawn.
            margin_lines = _split_tube_outline(surface.tube_outline)
        if surface.color_values is None:
            self.prediction_line.setPen(pg.mkPen(theme.muted_color, width=2))
        else:
            self.prediction_line.setPen(pg.mkPen("w"))
        for item, polyline in (
            (self.boundary_line, surface.boundary_line),
            (self.margin_lines, margin_lines),
            (self.prediction_line, surface.curve),
            (self.bayes_line, surface.bayes_boundary),
        ):
            item.setData(polyline[:, 0], polyline[:, 1], connect="finite")

    def _show_class_peaks(self, density: DensityMap | None, class_count: int) -> None:
        """Mark each class's peak with its symbol, to distinguish classes of the same color."""
        self.class_peak_markers.clear()
        if density and has_repeated_colors(class_count):
            styles = [get_class_style(index, class_count) for index in density.class_indices]
            colors, symbols, _ = zip(*styles, strict=True)
            self.class_peak_markers.setData(
                pos=density.peak_positions, brush=list(colors), symbol=list(symbols)
            )

    def _show_points(
        self,
        points: ScatterData,
        class_count: int,
        previous: BoundaryPlotData | None,
        size: int,
        *,
        is_continuous: bool,
    ) -> None:
        size = size or _select_point_size(len(points.xy))
        while len(self.scatter_items) < max(class_count, 1):
            item_type = UniformScatterItem if self.scatter_items else pg.ScatterPlotItem
            self.scatter_items.append(item_type(pen=None))
            self.plot_item.addItem(self.scatter_items[-1])
        is_unchanged = (
            previous is not None
            and np.array_equal(previous.points.xy, points.xy)
            and np.array_equal(previous.points.labels, points.labels)
        )
        if not is_unchanged:
            self._update_scatter_items(points, class_count, size, is_continuous=is_continuous)
        support_xy = points.xy[points.support_mask]
        support_color = self._get_marker_color(len(support_xy), is_continuous=is_continuous)
        _set_points(self.support_vector_markers, support_xy, size + 5, pen=pg.mkPen(support_color))
        error_xy = points.xy[points.error_mask]
        error_color = self._get_marker_color(len(error_xy), is_continuous=is_continuous)
        _set_points(self.error_markers, error_xy, size + 2, brush=pg.mkBrush(error_color))

    def _update_scatter_items(
        self, points: ScatterData, class_count: int, size: int, *, is_continuous: bool
    ) -> None:
        point_count = len(points.xy)
        outline_color = None
        if is_continuous:
            outline_color = self._get_marker_color(point_count, is_continuous=True)
            size += 1
        for class_index, item in enumerate(self.scatter_items):
            color, symbol, _ = get_class_style(class_index, class_count)
            mask = (
                np.full(point_count, class_index == 0)
                if is_continuous
                else points.labels == class_index
            )
            pen = pg.mkPen(outline_color)
            _set_points(
                item, points.xy[mask], size, symbol=symbol, brush=pg.mkBrush(color), pen=pen
            )
        if is_continuous and point_count:
            brushes = [pg.mkBrush(*rgb) for rgb in get_color_ramp(_POINT_COLOR_COUNT).tolist()]
            color_indices = np.rint(points.labels * (_POINT_COLOR_COUNT - 1)).astype(int)
            self.scatter_items[0].setBrush([brushes[index] for index in color_indices])

    def _show_axis(self, side: str, axis: PlotAxis) -> None:
        self.set_axis_title(side, truncate_middle(axis.label, 120))
        ticks = [(code, truncate_middle(level, 14)) for code, level in enumerate(axis.levels)]
        self.plot_item.getAxis(side).setTicks([ticks] if ticks else None)
        self.set_tick_formatter(side, axis.tick_formatter)

    def _get_marker_color(self, marker_count: int, *, is_continuous: bool) -> QColor:
        """Return a color that fades with `marker_count`, so that class colors stay visible."""
        # A regression surface is bright in both themes.
        color = LIGHT_THEME.text_color if is_continuous else self.theme.text_color
        if marker_count <= 150:
            return make_translucent(color, 1)
        return make_translucent(color, 0.55 if marker_count <= 500 else 0.28)


def _select_point_size(point_count: int) -> int:
    if point_count <= 600:
        return 8
    return 6 if point_count <= 1500 else 5


def _split_tube_outline(outline: Array) -> Array:
    """Return the tube's lower and upper edges, without the segments that join them."""
    return np.insert(outline, len(outline) // 2, np.nan, axis=0)


def _set_points(item: Any, xy: Array, size: int, **style: Any) -> None:
    """Set one style for the whole item, which pyqtgraph draws much faster than per-point styles."""
    item.opts.update(size=size, **style)
    item.setData(x=xy[:, 0], y=xy[:, 1])
