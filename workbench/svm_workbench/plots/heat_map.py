"""The grid-search heat map: C or ν on x, γ on y, and one panel for each kernel and degree.

If only γ is searched, it is on x. A regression's second heat map has ε or ν on y.
"""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QBrush, QColor, QPainter

from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.config.parameters import KERNELS, PARAMETERS
from svm_engine.core.text import format_number
from svm_workbench.plots.base import Plot
from svm_workbench.plots.style import GRAY, make_translucent

if TYPE_CHECKING:
    from svm_engine.search.parameter_grid import SearchAxis, SearchGrid
    from svm_engine.search.search_result import SearchResult

_PANEL_SPACING = 0.6  # In coarse tile heights.
_COLOR_SCALE_CONTRAST = 30  # A larger value gives more of the colormap to the lowest scores.

type _Tile = tuple[Hyperparameters, QRectF, QBrush]


@dataclass(frozen=True)
class _Panel:
    """The vertical layout of the tiles of one kernel and degree."""

    bottom: float
    first_position: float  # The y parameter's axis position in the lowest row.
    step: float  # Between the axis positions of adjacent rows.


class _TilesItem(pg.GraphicsObject):
    def __init__(self) -> None:
        super().__init__()
        self.tiles: list[_Tile] = []  # In painting order.
        self._bounds = QRectF()

    def set_tiles(self, tiles: list[_Tile]) -> None:
        self.prepareGeometryChange()
        self.tiles = tiles
        self._bounds = QRectF()
        for _params, rect, _brush in tiles:
            self._bounds |= rect
        self.update()

    def boundingRect(self) -> QRectF:
        return self._bounds

    def paint(self, painter: QPainter, *_: object) -> None:
        for _params, rect, brush in self.tiles:
            painter.fillRect(rect, brush)


class SearchHeatMap(Plot):
    """Draws a tile per candidate, and emits the `Hyperparameters` of a clicked tile."""

    FAILED_COLOR = GRAY
    CURRENT_COLOR = "#f0246b"
    ELIMINATED_ALPHA = 110  # Of a candidate that successive halving dropped.
    candidate_clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__("Grid-search heat map")
        self.view_box.setMouseEnabled(x=False, y=False)
        self.tiles_item = _TilesItem()
        self.best_marker = pg.ScatterPlotItem(symbol="star", size=15, brush="w", pen=pg.mkPen("k"))
        self.current_marker = pg.ScatterPlotItem(
            symbol="o", size=21, brush=None, pen=pg.mkPen(self.CURRENT_COLOR, width=2)
        )
        for item in (self.tiles_item, self.best_marker, self.current_marker):
            self.plot_item.addItem(item)
        lookup_table = pg.colormap.get("viridis").getLookupTable(1, 0, 256)
        self._colors = [QColor(*rgb) for rgb in lookup_table.tolist()]
        self._search: SearchResult | None = None
        self._panels: dict[tuple[str, float | None], _Panel] = {}  # By kernel and degree.
        self._score_range = (0.0, 0.0)
        self._x_axis: SearchAxis | None = None
        self._y_parameter_name = ""
        self._best_params: Hyperparameters | None = None
        self.scene().sigMouseClicked.connect(self._on_mouse_clicked)
        self.scene().sigMouseMoved.connect(self._on_hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_search(self, search: SearchResult, *, use_tube_grid: bool = False) -> None:
        """Draw the coarse and fine grids, or with `use_tube_grid` a regression's ε or ν grid."""
        self._best_params = search.best_params
        if use_tube_grid and search.tube_grid:
            search = replace(search, coarse_grids=(search.tube_grid,), fine_grid=None)
        if search.tube_grid:  # Each of the two heat maps has its own color scale.
            grids = [grid for grid in (*search.coarse_grids, search.fine_grid) if grid]
            visible_scores = {
                params: search.candidate_scores[params]
                for grid in grids
                for params in grid.list_candidates()
                if params in search.candidate_scores
            }
            search = replace(search, candidate_scores=visible_scores)
        if self._search is None or self._search.coarse_grids != search.coarse_grids:
            self._configure_axes(search.coarse_grids)
        self._search = search
        scores = [
            candidate.score
            for candidate in search.candidate_scores.values()
            if candidate.score is not None
        ]
        self._score_range = (min(scores, default=0.0), max(scores, default=0.0))
        tiles = [tile for grid in search.coarse_grids for tile in self._build_tiles(search, grid)]
        if search.fine_grid:
            fine_tiles = self._build_tiles(search, search.fine_grid)
            tiles += [tile for tile in fine_tiles if tile[0] in search.candidate_scores]
        self.tiles_item.set_tiles(tiles)
        self.view_box.setRange(self.tiles_item.boundingRect(), padding=0.01)
        self._move_marker(self.best_marker, self._best_params)

    def mark_current_params(self, params: Hyperparameters | None) -> None:
        self._move_marker(self.current_marker, params)

    def get_color_scale(self) -> list[tuple[QColor, str]]:
        """Return up to four colors with their formatted scores, from the best to the worst."""
        assert self._search is not None
        low, high = self._score_range
        scores = (low + (high - low) * fraction for fraction in (1, 0.25, 0.05, 0))
        colors_by_text = {
            self._search.format_score(score): self._get_color(score) for score in scores
        }
        return [(color, text) for text, color in reversed(colors_by_text.items())]

    def get_position(self, params: Hyperparameters) -> QPointF | None:
        """Return the plot coordinates of `params`; None if its kernel and degree have no panel."""
        values = params.values_by_name
        panel = self._panels.get((params.kernel, values.get("degree")))
        if panel is None:
            return None
        y_name = self._y_parameter_name
        y_position = panel.first_position
        if y_name in values:
            y_position = PARAMETERS[y_name].to_axis_position(values[y_name])
        axis = self._x_axis
        if axis is None:
            x_position = 0.0
        elif axis.parameter.name in values:
            x_position = axis.parameter.to_axis_position(values[axis.parameter.name])
        else:
            x_position = (axis.positions[0] + axis.positions[-1]) / 2
        return QPointF(
            x_position, panel.bottom + 0.5 + (y_position - panel.first_position) / panel.step
        )

    def _configure_axes(self, grids: tuple[SearchGrid, ...]) -> None:
        continuous_axes = [
            [axis for axis in grid.axes if not axis.parameter.is_integer] for grid in grids
        ]
        first_axes = [axes[0] for axes in continuous_axes if axes]
        x_axis = max(first_axes, key=lambda axis: len(axis.positions), default=None)
        y_name = next((axes[1].parameter.name for axes in continuous_axes if len(axes) > 1), "")
        self._x_axis = x_axis
        self._y_parameter_name = y_name
        self._lay_out_panels(grids)
        ticks = []
        if x_axis:
            ticks = list(
                zip(x_axis.positions, map(format_number, x_axis.parameter_values), strict=True)
            )
        stride = 1 + len(ticks) // self._get_max_tick_count()
        self.plot_item.getAxis("bottom").setTicks([ticks[::stride]])
        self.set_axis_title("bottom", x_axis.parameter.symbol if x_axis else " ")
        y_title = PARAMETERS[y_name].symbol if y_name else " "
        if y_name == "gamma":
            y_title += f" ({KERNELS[grids[-1].kernel].label})"
        self.set_axis_title("left", y_title)

    def _get_max_tick_count(self) -> int:
        """Return fewer ticks per axis for a large font, so that their labels do not overlap."""
        return 8 if self.fontMetrics().height() < 20 else 4

    def _lay_out_panels(self, grids: tuple[SearchGrid, ...]) -> None:
        """Stack the panels with the first grid at the top, and set the ticks of the y axis."""
        self._panels = {}
        ticks = []
        bottom = 0.0
        for grid in reversed(grids):
            axes = {axis.parameter.name: axis for axis in grid.axes}
            y_axis = axes.get(self._y_parameter_name)
            degree_axis = axes.get("degree")
            fixed_degree = grid.base_params.values_by_name.get("degree")
            if y_axis:
                row_labels = [format_number(value) for value in y_axis.parameter_values]
                first_position = y_axis.positions[0]
                step = y_axis.step
            else:
                row_labels = [KERNELS[grid.kernel].label]
                first_position = 0
                step = 1
            row_count = len(row_labels)
            stride = 3 if degree_axis else 1 + row_count // self._get_max_tick_count()
            first_row = 1 if row_count > 1 and stride > 1 else 0
            for degree in degree_axis.parameter_values if degree_axis else [fixed_degree]:
                self._panels[grid.kernel, degree] = _Panel(bottom, first_position, step)
                for row_index in range(first_row, row_count, stride):
                    label = row_labels[row_index]
                    if degree_axis:
                        label = f"degree {degree}, γ {label}" if y_axis else f"degree {degree}"
                    ticks.append((bottom + row_index + 0.5, label))
                bottom += row_count + _PANEL_SPACING
        self.plot_item.getAxis("left").setTicks([ticks])

    def _build_tiles(self, search: SearchResult, grid: SearchGrid) -> list[_Tile]:
        steps = {axis.parameter.name: axis.step for axis in grid.axes}
        latest_round_index = search.latest_round_index
        width = 1.0
        if x_axis := self._x_axis:  # A grid without the x parameter spans the whole axis.
            width = steps.get(x_axis.parameter.name, x_axis.step * len(x_axis.positions))
        tiles = []
        for params in grid.list_candidates():
            center = self.get_position(params)
            if center is None:
                continue
            panel = self._panels[params.kernel, params.values_by_name.get("degree")]
            rect = QRectF(0, 0, width, steps.get(self._y_parameter_name, 1) / panel.step)
            rect.moveCenter(center)
            candidate = search.candidate_scores.get(params)
            if candidate is None or candidate.score is None:
                color = make_translucent(self.FAILED_COLOR, 1 if candidate else 0.2)
            else:
                color = QColor(self._get_color(candidate.score))
                color.setAlpha(
                    255 if candidate.round_index == latest_round_index else self.ELIMINATED_ALPHA
                )
            tiles.append((params, rect, QBrush(color)))
        return tiles

    def _get_color(self, score: float) -> QColor:
        """Use a logarithmic scale, which resolves the scores near the best."""
        low, high = self._score_range
        fraction = 0.0
        if high > low:
            scaled_score = _COLOR_SCALE_CONTRAST * (score - low) / (high - low)
            fraction = math.log1p(scaled_score) / math.log1p(_COLOR_SCALE_CONTRAST)
        return self._colors[round(255 * fraction)]

    def _move_marker(self, item: Any, params: Hyperparameters | None) -> None:
        position = self.get_position(params) if params else None
        if position is None:
            item.setData(x=[], y=[])
        else:
            item.setData(x=[position.x()], y=[position.y()])

    def _find_params_at(self, scene_position: QPointF) -> Hyperparameters | None:
        position = self.view_box.mapSceneToView(scene_position)
        for params, rect, _brush in reversed(self.tiles_item.tiles):
            if rect.contains(position):
                return params
        return None

    def _on_mouse_clicked(self, event: Any) -> None:
        position = self.view_box.mapSceneToView(event.scenePos())
        is_on_best_marker = len(self.best_marker.pointsAt(position)) > 0
        params = self._find_params_at(event.scenePos())
        # On a regression's first heat map, the tile under the marker has another ε or ν.
        if (
            is_on_best_marker
            and self._search is not None
            and self._best_params not in self._search.candidate_scores
        ):
            params = self._best_params
        if params:
            self.candidate_clicked.emit(params)

    def _on_hover(self, scene_position: QPointF) -> None:
        params = self._find_params_at(scene_position)
        if params and self._search and params in self._search.candidate_scores:
            self.setToolTip(f"{params}\n{self._search.format_status(params)}")
        else:
            self.setToolTip(f"{params}\nNot tried" if params else "")
