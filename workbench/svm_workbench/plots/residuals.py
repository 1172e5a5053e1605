"""Scatter plots of a regression's actual values or residuals against its predictions."""

from typing import TYPE_CHECKING

import pyqtgraph as pg
from PySide6.QtCore import QPointF

from svm_workbench.plots.density import DensityImageItem
from svm_workbench.plots.selectable_plot import SelectableRowPlot
from svm_workbench.plots.style import get_class_style

if TYPE_CHECKING:
    from svm_engine.plot_data.residuals import ResidualPlotData

_MAX_LARGE_POINTS = 300


class ResidualPlot(SelectableRowPlot):
    """Has the residuals on the y axis if `plots_residuals`, otherwise the actual values."""

    def __init__(self, *, plots_residuals: bool) -> None:
        super().__init__("Residuals" if plots_residuals else "Predicted against actual", "box")
        self._plots_residuals = plots_residuals
        self.view_box.setMouseEnabled(x=False, y=False)
        self.density_image = DensityImageItem()
        self.scatter_item = pg.ScatterPlotItem(pen=None)
        self.selection_markers.setSize(11)
        self.density_image.setZValue(-3)
        self.plot_item.addItem(self.density_image)
        self.plot_item.addItem(self.scatter_item)
        angle = 0 if plots_residuals else 45
        self.zero_error_line = self.add_reference_line(dashed=False, angle=angle)
        self.tube_lines = [self.add_reference_line(dashed=True, angle=angle) for _ in range(2)]
        self.set_axis_title("bottom", "Predicted")
        self.set_axis_title("left", "Residual" if plots_residuals else "Actual")

    def show_residuals(self, residuals: ResidualPlotData) -> None:
        scatter = residuals.residual_scatter if self._plots_residuals else residuals.actual_scatter
        epsilon = residuals.epsilon or 0
        left, right, bottom, top = scatter.extent
        x, y = scatter.points.T
        has_few_points = x.size <= _MAX_LARGE_POINTS and scatter.density is None
        color = get_class_style(0, 0)[0]
        color.setAlpha(200 if has_few_points else 110)
        self.scatter_item.opts.update(size=5 if has_few_points else 4, brush=pg.mkBrush(color))
        self.scatter_item.setData(x=x, y=y)
        self.density_image.show_density(scatter.density, 0)
        self.set_row_positions(scatter.row_positions)
        line_origin = QPointF(left, 0 if self._plots_residuals else left)
        self.zero_error_line.setValue(line_origin)
        for line, sign in zip(self.tube_lines, (-1, 1), strict=True):
            line.setVisible(residuals.epsilon is not None)
            line.setValue(line_origin + QPointF(0, sign * epsilon))
        self.view_box.setRange(xRange=(left, right), yRange=(bottom, top), padding=0)
