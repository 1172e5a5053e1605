"""Overlaid histograms of one input in two datasets."""

from typing import TYPE_CHECKING

import pyqtgraph as pg

from svm_engine.core.text import truncate_middle
from svm_workbench.plots.base import Plot
from svm_workbench.plots.style import get_class_style, make_translucent

if TYPE_CHECKING:
    from svm_engine.data.dataset_shift import DistributionShift

DISTRIBUTION_COLORS = tuple(get_class_style(index, 2)[0] for index in (0, 1))


class DistributionOverlayPlot(Plot):
    """Draws the two histograms of a `DistributionShift`."""

    def __init__(self) -> None:
        super().__init__("Distributions")
        self.view_box.setMouseEnabled(x=False, y=False)
        self.area_items = [pg.PlotCurveItem() for _ in DISTRIBUTION_COLORS]
        for item in self.area_items:
            self.plot_item.addItem(item)
        self.set_axis_title("left", "Proportion of rows, %")

    def show_shift(self, shift: DistributionShift) -> None:
        column = shift.column
        edges = shift.bin_edges
        percentages = 100 * shift.bin_fractions
        for item, heights, color in zip(
            self.area_items, percentages, DISTRIBUTION_COLORS, strict=True
        ):
            brush = make_translucent(color, 0.43)
            item.setData(edges, heights, stepMode="center", fillLevel=0, brush=brush, pen=color)
        level_names = [truncate_middle(name, 14) for name in (*column.levels, "(new)")]
        self.plot_item.getAxis("bottom").setTicks(
            [list(enumerate(level_names))] if column.levels else None
        )
        self.set_tick_formatter(
            "bottom", column.format_value if column.column_type == "date" else None
        )
        self.set_axis_title("bottom", truncate_middle(column.name, 60))
        self.view_box.setRange(xRange=edges[[0, -1]], yRange=(0, percentages.max()), padding=0.03)
