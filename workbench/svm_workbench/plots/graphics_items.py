"""pyqtgraph scatter and curve items that update fast enough to follow a slider."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QRectF


class UniformScatterItem(pg.ScatterPlotItem):
    """A scatter item whose points all use the style in `opts`, with one symbol atlas lookup."""

    def updateSpots(self, dataSet: Any = None) -> None:
        spots = self.data if dataSet is None else dataSet
        super().updateSpots(spots[:1])
        spots["sourceRect"] = spots["sourceRect"][:1]


class FastCurveItem(pg.PlotCurveItem):
    """A curve that reports the view as its bounding rectangle, instead of computing one."""

    def setData(self, *arrays: Any, **options: Any) -> None:
        super().setData(*arrays, **options)
        # An empty curve would still be painted, because its bounding rectangle is not empty.
        self.setVisible(self.xData is not None and self.xData.size > 0)

    def boundingRect(self) -> QRectF:
        view_box = self.getViewBox()
        return view_box.viewRect() if isinstance(view_box, pg.ViewBox) else QRectF()
