"""ROC, precision-recall and calibration plots, the first two with a draggable threshold."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent

from svm_engine.core.array_types import Array
from svm_workbench.plots.line_chart import CurvePlot, LineSeries
from svm_workbench.plots.style import (
    GRAY,
    HELD_OUT_COLOR,
    TRAINING_COLOR,
    format_legend_entry,
    get_series_style,
    make_translucent,
)

if TYPE_CHECKING:
    from svm_engine.comparison.comparison_result import ComparisonEntry
    from svm_engine.inspection.evaluation import Evaluation
    from svm_engine.metrics.curves import RocCurve

DIAGONAL = LineSeries(
    x=np.array([0, 1]), y=np.array([0, 1]), color=GRAY, pen_style=Qt.PenStyle.DashLine, width=1
)
ROC_AXES = ("1 - specificity", "Sensitivity")
_MAX_LINE_POINTS = 1500

type _OperatingPoints = tuple[Array, Array, Array]  # x, y and threshold of each point.


def downsample_line(line: LineSeries) -> LineSeries:
    """Keep at most `_MAX_LINE_POINTS` points, evenly spaced by index."""
    indices = np.unique(np.linspace(0, line.x.size - 1, _MAX_LINE_POINTS).astype(int))
    return replace(line, x=line.x[indices], y=line.y[indices])


def build_roc_line(
    roc: RocCurve, color: QColor | str, pen_style: Qt.PenStyle = Qt.PenStyle.SolidLine
) -> LineSeries:
    """Build the downsampled line of a ROC curve."""
    line = LineSeries(
        x=roc.false_positive_rate, y=roc.true_positive_rate, color=color, pen_style=pen_style
    )
    return downsample_line(line)


class ThresholdPlot(CurvePlot):
    """A curve with a marker at the operating point. Dragging emits the nearest threshold."""

    threshold_dragged = Signal(float)

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.threshold_marker = pg.ScatterPlotItem(size=13)
        self.on_theme_change(lambda theme: self.threshold_marker.setBrush(theme.text_color))
        self.on_theme_change(lambda theme: self.threshold_marker.setPen(theme.base_color, width=2))
        self.threshold_marker.setZValue(5)
        self.plot_item.addItem(self.threshold_marker)
        self._operating_points: _OperatingPoints | None = None

    def show_marker(
        self, position: tuple[float, float] | None, operating_points: _OperatingPoints | None
    ) -> None:
        """Move the marker, or hide it if `position` is None.

        It can be dragged to any of `operating_points`, and is fixed if that is None.
        """
        self.threshold_marker.setData(pos=[position] if position else [])
        self._operating_points = operating_points
        self.setCursor(
            Qt.CursorShape.PointingHandCursor if operating_points else Qt.CursorShape.ArrowCursor
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._operating_points and event.buttons() & Qt.MouseButton.LeftButton:
            position = self.view_box.mapSceneToView(self.mapToScene(event.position().toPoint()))
            x, y, thresholds = self._operating_points
            nearest_index = np.hypot(x - position.x(), y - position.y()).argmin()
            self.threshold_dragged.emit(float(thresholds[nearest_index]))


def has_roc_curves(evaluation: Evaluation) -> bool:
    """Return whether `show_roc` and `show_precision_recall` can draw `evaluation`."""
    rates = (evaluation.metrics.get(key) for key in ("sensitivity", "specificity"))
    return bool(evaluation.roc and evaluation.training_roc and all(rates))


def show_roc(plot: ThresholdPlot, evaluation: Evaluation, *, movable: bool = False) -> list[str]:
    """Draw the held-out and training ROC curves, and return the legend entries."""
    roc = evaluation.roc
    training_roc = evaluation.training_roc
    sensitivity = evaluation.metrics["sensitivity"]
    specificity = evaluation.metrics["specificity"]
    assert roc and training_roc and sensitivity and specificity
    lines = [
        DIAGONAL,
        build_roc_line(training_roc, TRAINING_COLOR, Qt.PenStyle.DotLine),
        build_roc_line(roc, HELD_OUT_COLOR),
    ]
    plot.show_lines(lines, ROC_AXES, (0, 1))
    operating_points = (roc.false_positive_rate, roc.true_positive_rate, roc.thresholds)
    plot.show_marker((1 - specificity[0], sensitivity[0]), operating_points if movable else None)
    return [
        format_legend_entry("━", HELD_OUT_COLOR, f"held out: AUC {roc.area_under_curve:.3f}"),
        format_legend_entry("┉", TRAINING_COLOR, f"training: {training_roc.area_under_curve:.3f}"),
    ]


def show_comparison_roc(
    plot: CurvePlot, entries: Sequence[ComparisonEntry], selected_index: int = -1
) -> list[str]:
    """Draw the ROC curve of each compared method.

    Parameters
    ----------
    plot : CurvePlot
        The plot to draw in.
    entries : sequence of ComparisonEntry
        Those without a ROC curve are skipped.
    selected_index : int, default=-1
        The entry that is drawn on top while the others are faded; -1 for none.

    Returns
    -------
    list of str
        The legend entries; empty if no curve was drawn.
    """
    lines = {}
    legend = []
    for index, entry in enumerate(entries):
        if entry.roc:
            color, pen_style, glyph = get_series_style(index)
            legend.append(format_legend_entry(glyph, color, entry.name))
            alpha = 1 if selected_index in (-1, index) else 0.2
            lines[index] = build_roc_line(entry.roc, make_translucent(color, alpha), pen_style)
    drawing_order = sorted(lines, key=lambda index: (index == selected_index, -index))
    plot.show_lines([DIAGONAL, *(lines[index] for index in drawing_order)], ROC_AXES, (0, 1))
    return legend


def show_precision_recall(
    plot: ThresholdPlot, evaluation: Evaluation, *, movable: bool = False
) -> list[str]:
    """Draw the held-out precision-recall curve, and return the legend entries."""
    roc = evaluation.roc
    recall = evaluation.metrics["sensitivity"]
    precision = evaluation.metrics.get("ppv")
    assert roc and recall
    line = downsample_line(
        LineSeries(x=roc.true_positive_rate, y=roc.precision, color=HELD_OUT_COLOR)
    )
    plot.show_lines([line], ("Recall (sensitivity)", "Precision (PPV)"), (0, 1))
    operating_points = (roc.true_positive_rate, roc.precision, roc.thresholds)
    position = (recall[0], precision[0]) if precision else None
    plot.show_marker(position, operating_points if movable else None)
    return [
        format_legend_entry("━", HELD_OUT_COLOR, f"average precision {roc.average_precision:.3f}")
    ]


def show_calibration(plot: CurvePlot, calibration_curve: tuple[Array, Array]) -> list[str]:
    """Draw the reliability diagram, and return the legend entries."""
    probabilities, frequencies = calibration_curve
    lines = [DIAGONAL, LineSeries(x=probabilities, y=frequencies, color=HELD_OUT_COLOR, symbol="o")]
    plot.show_lines(lines, ("Predicted probability", "Observed frequency"), (0, 1))
    return [format_legend_entry("╌", DIAGONAL.color, "perfect")]
