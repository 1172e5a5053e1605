"""The Demonstrations tab: the effect of regularization, and of a feature map."""

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import Qt, QVariantAnimation
from PySide6.QtWidgets import QHBoxLayout, QSlider, QVBoxLayout, QWidget

from svm_engine.config.parameters import PARAMETERS
from svm_engine.core.array_types import Array
from svm_engine.core.text import format_number
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.tabs.base import COMPUTING_MESSAGE, NO_MODEL_MESSAGE, ResultTab
from svm_workbench.gui.widgets.controls import (
    create_button,
    create_label,
    create_row_widget,
    get_digit_width,
    set_help,
)
from svm_workbench.gui.widgets.linked_selection import link_plot_selection
from svm_workbench.gui.widgets.plot_card import PlotCard
from svm_workbench.jobs import tab_jobs
from svm_workbench.jobs.runner import JobFunction
from svm_workbench.plots import legends
from svm_workbench.plots.boundary import BoundaryPlot
from svm_workbench.plots.line_chart import CurvePlot, LineSeries, build_error_lines, get_error_axis
from svm_workbench.plots.style import format_legend_entry, get_class_style

if TYPE_CHECKING:
    from svm_engine.inspection.validation_curve import ValidationCurve
    from svm_engine.pipeline.result import AnalysisResult
    from svm_engine.plot_data.feature_map_demo import FeatureMapDemo

_VALIDATION_CURVE_HELP = (
    "The other parameters stay as they are. Click in either plot to use that value."
)
_FEATURE_MAP_HELP = (
    "Classes that no line separates can often be parted by one, given a new feature made of the "
    "old."
)
_MARGIN_COLOR = get_class_style(1, 0)[0]
_MAX_TICK_COUNT = 6
_ANIMATION_DURATION_MS = 1500


class ValidationCurveCard(PlotCard):
    """Plots the error and the margin against the regularization parameter, on a log2 axis."""

    def __init__(self, controller: DocumentController) -> None:
        self.error_plot = CurvePlot("Error")
        self.margin_plot = CurvePlot("Margin")
        container = QWidget()
        plots_layout = QVBoxLayout(container)
        super().__init__("Error and margin against C", _VALIDATION_CURVE_HELP, container)
        self._controller = controller
        self._parameter_name = ""
        self.caption_label = create_label(style_role="muted")
        self.current_value_lines: list[Any] = []
        self.set_min_plot_height(16)
        plots_layout.setContentsMargins(0, 0, 0, 0)
        self.body_layout.addWidget(self.caption_label)
        for plot, stretch in ((self.error_plot, 3), (self.margin_plot, 2)):
            plots_layout.addWidget(plot, stretch)
            self.current_value_lines.append(plot.add_reference_line(dashed=False))
            plot.plot_item.getAxis("left").setWidth(get_digit_width(self, 9))
            plot.setCursor(Qt.CursorShape.PointingHandCursor)
            plot.scene().sigMouseClicked.connect(partial(self._on_mouse_clicked, plot))

    def show_validation_curve(
        self, curve: ValidationCurve | str | None, result: AnalysisResult
    ) -> None:
        """Draw `curve`. A string is the reason why it is unavailable; None means pending."""
        self.caption_label.clear()
        if curve is None or isinstance(curve, str):
            self.show_hint(curve or COMPUTING_MESSAGE)
            return
        self._parameter_name = curve.parameter_name
        symbol = PARAMETERS[curve.parameter_name].symbol
        log_values = np.log2(curve.parameter_values)
        axis_title, scale = get_error_axis(result.context.metric.name)
        lines, error_legend_entries = build_error_lines(
            log_values, scale * curve.training_errors, scale * curve.tuning_scores, "tuning score"
        )
        self.error_plot.show_lines(lines, (symbol, axis_title[0].upper() + axis_title[1:]))
        series_name = self._show_margin_curve(curve, log_values, symbol)
        self._update_x_axes(log_values, result.final_fit.model.params.regularization)
        self.set_title(f"Error and {series_name} against {symbol}", _VALIDATION_CURVE_HELP)
        self.show_plot(
            [
                *error_legend_entries,
                format_legend_entry("━◆━", _MARGIN_COLOR, series_name),
                format_legend_entry("│", None, "the model on show"),
            ]
        )
        caption = "Click to try a value. The lowest score is optimistically biased."
        if curve.row_count < len(result.context.training_data.samples):
            caption = f"From {curve.row_count:,} of the rows. {caption}"
        self.caption_label.setText(caption)

    def _show_margin_curve(self, curve: ValidationCurve, log_values: Array, symbol: str) -> str:
        """Draw the lower plot, and return the name of its series.

        A model without a single margin gets the percentage of support vectors instead.
        """
        if np.isnan(curve.margin_widths).any():
            percentages = 100 * curve.support_vector_fractions
            line = LineSeries(x=log_values, y=percentages, color=_MARGIN_COLOR, symbol="d")
            self.margin_plot.show_lines([line], (symbol, "Support, %"), (0, 100))
            self.margin_plot.set_tick_formatter("left", None)
            return "support vectors"
        log_widths = np.log10(curve.margin_widths)
        line = LineSeries(x=log_values, y=log_widths, color=_MARGIN_COLOR, symbol="d")
        y_range = (log_widths.min() - 0.05, log_widths.max() + 0.05)
        self.margin_plot.show_lines([line], (symbol, "Margin"), y_range)
        self.margin_plot.set_tick_formatter("left", lambda exponent: f"{10**exponent:.2g}")
        return "margin"

    def _update_x_axes(self, log_values: Array, current_value: float) -> None:
        exponents = range(math.ceil(log_values[0]), math.floor(log_values[-1]) + 1)
        ticks = [(exponent, format_number(2.0**exponent)) for exponent in exponents]
        tick_step = len(ticks) // _MAX_TICK_COUNT + 1
        plots = (self.error_plot, self.margin_plot)
        for plot, value_line in zip(plots, self.current_value_lines, strict=True):
            plot.plot_item.getAxis("bottom").setTicks([ticks[::tick_step]])
            value_line.setValue(math.log2(current_value))

    def _on_mouse_clicked(self, plot: CurvePlot, event: Any) -> None:
        clicked_x = plot.view_box.mapSceneToView(event.scenePos()).x()
        log_values = plot.line_items[0].xData
        nearest_index = np.abs(log_values - clicked_x).argmin()
        self._controller.set_parameter(self._parameter_name, 2.0 ** log_values[nearest_index])


class FeatureMapCard(PlotCard):
    """Animates the training rows from the input space into a feature space."""

    def __init__(self, controller: DocumentController) -> None:
        self.plot = BoundaryPlot("Mapped rows")
        super().__init__("Feature map", _FEATURE_MAP_HELP, self.plot)
        self._demo: FeatureMapDemo | None = None
        self.frame_slider = set_help(
            QSlider(Qt.Orientation.Horizontal),
            "How far mapped",
            "From the rows as they are, at the left, to the rows fully lifted into the feature "
            "space.",
        )
        self.play_button = create_button(
            "Apply the map", "Watch the rows being lifted into the feature space."
        )
        self.caption_label = create_label(style_role="muted")
        self._controls_row = create_row_widget(self.play_button, self.frame_slider, stretch_index=1)
        self._animation = QVariantAnimation(self, duration=_ANIMATION_DURATION_MS, startValue=0)
        self.body_layout.insertWidget(1, self._controls_row)
        self.body_layout.addWidget(self.caption_label)
        self.plot.disable_navigation()
        link_plot_selection(self.plot, controller.document)
        self.play_button.clicked.connect(lambda: self._animation.start())
        self._animation.valueChanged.connect(self.frame_slider.setValue)
        self.frame_slider.sliderPressed.connect(self._animation.stop)
        self.frame_slider.valueChanged.connect(self._show_frame)

    def show_feature_map(self, demo: FeatureMapDemo | str, class_names: tuple[str, ...]) -> None:
        """Draw the current frame of `demo`. A string is the reason why it is unavailable."""
        self._demo = None if isinstance(demo, str) else demo
        self._controls_row.setVisible(self._demo is not None)
        if isinstance(demo, str):
            self.caption_label.clear()
            self.show_hint(demo)
            return
        self.frame_slider.setMaximum(len(demo.frames) - 1)
        self._animation.setEndValue(self.frame_slider.maximum())
        self._show_frame()
        class_entries = (
            legends.format_class_legend_entry(class_index, class_names) for class_index in (0, 1)
        )
        self.show_plot([*class_entries, format_legend_entry("✕", None, "training error")])

    def _show_frame(self) -> None:
        if self._demo:
            frame = self._demo.frames[self.frame_slider.value()]
            self.plot.show_plot_data(frame, 2, reset_view=True)
            self.caption_label.setText(frame.caption)


class DemosPanel(ResultTab):
    """Computes and displays both demonstrations for the current model."""

    def __init__(self, controller: DocumentController) -> None:
        super().__init__(controller)
        self._demo_service = tab_jobs.KernelDemoService()
        self.validation_curve_card = ValidationCurveCard(controller)
        self.feature_map_card = FeatureMapCard(controller)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.addWidget(self.validation_curve_card, 1)
        layout.addWidget(self.feature_map_card, 1)

    def create_job(self, result: AnalysisResult | None) -> JobFunction | None:
        if result:
            return partial(self._demo_service.compute_demos, result, self._document.config)
        self.validation_curve_card.caption_label.clear()
        self.validation_curve_card.show_hint(NO_MODEL_MESSAGE)
        self.feature_map_card.show_feature_map(NO_MODEL_MESSAGE, ())
        return None

    def show_job_result(self, job_result: object) -> None:
        if not isinstance(job_result, tab_jobs.DemosUpdated):
            return
        result = job_result.result
        curve = job_result.validation_curve
        self.feature_map_card.show_feature_map(
            job_result.feature_map_demo, result.context.dataset.class_names
        )
        self.validation_curve_card.show_validation_curve(curve, result)
        if not isinstance(curve, str | None):
            self._document.has_viewed_scores = True
