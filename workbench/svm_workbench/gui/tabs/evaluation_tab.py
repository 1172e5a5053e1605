"""The Evaluation tab: held-out metrics, the confusion matrix, curves and the threshold."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QVBoxLayout, QWidget

from svm_engine.core.text import truncate_middle
from svm_workbench.document.selection_bias import format_bias_warning
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.tabs.base import ResultTab
from svm_workbench.gui.tabs.metric_tables import ClassMetricsTable, ConfusionTable, MetricsTable
from svm_workbench.gui.tabs.plot_cards import HistogramCard, ResidualCard
from svm_workbench.gui.tabs.threshold_bar import ThresholdBar
from svm_workbench.gui.widgets.controls import (
    create_button,
    create_label,
    create_row_widget,
    get_digit_width,
)
from svm_workbench.gui.widgets.plot_card import PlotCard
from svm_workbench.jobs import tab_jobs
from svm_workbench.jobs.runner import JobFunction
from svm_workbench.plots import legends
from svm_workbench.plots.line_chart import CurvePlot
from svm_workbench.plots.roc import (
    ThresholdPlot,
    has_roc_curves,
    show_calibration,
    show_precision_recall,
    show_roc,
)
from svm_workbench.plots.style import format_legend_entry

if TYPE_CHECKING:
    from svm_engine.inspection.evaluation import Evaluation
    from svm_engine.pipeline.result import AnalysisResult

_WINDOW_WIDTH_DIGITS = 145  # the minimum for the sidebar, the tables and the plots side by side
_SMALL_SCREEN_WIDTH = 1366  # pixels
_GRID_COLUMN_COUNT = 6  # divisible into two or three equal widths


class EvaluationPanel(ResultTab):
    """Displays the validation result. All tables and plots follow the decision threshold."""

    def __init__(self, controller: DocumentController) -> None:
        super().__init__(controller)
        self._is_multiclass_layout: bool | None = None
        self.header_label = create_label(style_role="title")
        self.method_label = create_label(style_role="muted")
        self.threshold_bar = ThresholdBar(controller)
        self.metrics_table = MetricsTable()
        self.confusion_table = ConfusionTable(controller.document)
        self.class_metrics_table = ClassMetricsTable()
        self.roc_plot = ThresholdPlot("ROC")
        self.precision_recall_plot = ThresholdPlot("Precision and recall")
        self.calibration_plot = CurvePlot("Calibration")
        self.calibrate_button = create_button(
            "Give probabilities", "Fit the model again, with a probability for each prediction."
        )
        self.histogram_card = HistogramCard(controller)
        self.residual_card = ResidualCard(controller)
        self.cards = {
            self.roc_plot: PlotCard(*legends.ROC_TEXTS, self.roc_plot),
            self.precision_recall_plot: PlotCard(
                *legends.PRECISION_RECALL_TEXTS, self.precision_recall_plot
            ),
            self.calibration_plot: PlotCard(*legends.CALIBRATION_TEXTS, self.calibration_plot),
        }
        self._build_layout()
        for plot in (self.roc_plot, self.precision_recall_plot):
            plot.threshold_dragged.connect(controller.set_threshold)
        self.calibrate_button.clicked.connect(lambda: controller.edit_and_retune(probability=True))

    def create_job(self, result: AnalysisResult | None) -> JobFunction | None:
        """While a new validation runs, the previous evaluation stays visible but disabled."""
        is_validated = result is not None and result.validation is not None
        self._content.setEnabled(is_validated)
        self.threshold_bar.setEnabled(is_validated)
        if result and is_validated:
            return partial(tab_jobs.run_evaluation_job, result)
        self.header_label.setText(
            self._document.error_message
            or "The performance metrics appear once a model has been validated."
        )
        self.method_label.clear()
        if result is None:
            self._content.hide()
            self.threshold_bar.hide()
        return None

    def show_job_result(self, job_result: object) -> None:
        if not isinstance(job_result, tab_jobs.EvaluationReady):
            return
        # Imported lazily for a fast startup; a background job has already loaded it.
        from svm_engine.pipeline.threshold import supports_threshold

        evaluation = job_result.evaluation
        result = evaluation.result
        class_count = len(result.context.dataset.class_names)
        has_threshold = supports_threshold(result)
        self._show_header(evaluation)
        self._content.show()
        self.threshold_bar.setVisible(has_threshold)
        self.threshold_bar.show_result(result)
        self.metrics_table.show_metrics(evaluation)
        self.confusion_table.setVisible(evaluation.confusion_matrix is not None)
        self.class_metrics_table.setVisible(class_count > 2)
        self.histogram_card.setVisible(class_count == 2)
        self.residual_card.setVisible(class_count == 0)
        if evaluation.confusion_matrix is not None:
            self.confusion_table.show_counts(evaluation)
            self.class_metrics_table.show_class_metrics(evaluation)
        for card in self.cards.values():
            card.setVisible(evaluation.roc is not None)
        self._arrange_grid(is_multiclass=class_count > 2)
        self._show_threshold_curves(evaluation, has_threshold=has_threshold)
        self._show_calibration(evaluation)

    def _build_layout(self) -> None:
        self.cards[self.calibration_plot].body_layout.addWidget(self.calibrate_button)
        self._content = QWidget()
        self._grid = QGridLayout()
        self._tables_layout = QVBoxLayout()
        self._tables_layout.addWidget(self.confusion_table, 1)
        self._tables_layout.addWidget(self.metrics_table, 3)
        content_layout = QHBoxLayout(self._content)
        content_layout.setContentsMargins(0, 0, 0, 0)
        content_layout.addLayout(self._tables_layout, 1)
        content_layout.addLayout(self._grid, 2)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.addWidget(create_row_widget(self.header_label, self.threshold_bar, stretch_index=0))
        layout.addWidget(self.method_label)
        layout.addWidget(self._content, 1)
        layout.addStretch()
        self._arrange_grid(is_multiclass=False)
        if get_digit_width(self, _WINDOW_WIDTH_DIGITS) > _SMALL_SCREEN_WIDTH:
            self._stack_tables_above_plots(content_layout)

    def _stack_tables_above_plots(self, content_layout: QHBoxLayout) -> None:
        """With a large font the page scrolls vertically, and the plots keep a legible size."""
        content_layout.setDirection(QHBoxLayout.Direction.TopToBottom)
        self._tables_layout.setDirection(QHBoxLayout.Direction.LeftToRight)
        line_height = self.fontMetrics().height()
        self.confusion_table.setMinimumWidth(get_digit_width(self, 32))
        self.metrics_table.setMinimumHeight(14 * line_height)
        self.class_metrics_table.setMinimumHeight(7 * line_height)
        for card in (*self.cards.values(), self.histogram_card, self.residual_card):
            card.set_min_plot_height(11)

    def _arrange_grid(self, *, is_multiclass: bool) -> None:
        """For multiclass, enlarge the confusion matrix and put the per-class table on top."""
        if is_multiclass == self._is_multiclass_layout:
            return
        self._is_multiclass_layout = is_multiclass
        self._tables_layout.setStretch(0, 3 if is_multiclass else 1)
        roc_card, precision_recall_card, calibration_card = self.cards.values()
        # Each position is (row, column, row span, column span).
        positions: dict[QWidget, tuple[int, int, int, int]] = {
            roc_card: (0, 0, 1, 3),
            self.histogram_card: (0, 3, 1, 3),
            precision_recall_card: (1, 0, 1, 3),
            calibration_card: (1, 3, 1, 3),
            self.class_metrics_table: (0, 0, 1, 6),
            self.residual_card: (0, 0, 2, 6),
        }
        if is_multiclass:
            positions[roc_card] = (1, 0, 1, 2)
            positions[precision_recall_card] = (1, 2, 1, 2)
            positions[calibration_card] = (1, 4, 1, 2)
        for widget, position in positions.items():
            self._grid.addWidget(widget, *position)
        for column in range(_GRID_COLUMN_COUNT):
            self._grid.setColumnStretch(column, 1)
        for row in range(2):
            self._grid.setRowStretch(row, 1)

    def _show_header(self, evaluation: Evaluation) -> None:
        # Imported lazily for a fast startup; a background job has already loaded it.
        from svm_engine.reporting import summary_text

        result = evaluation.result
        title = summary_text.format_metrics_title(result, is_unbiased=self._document.is_unbiased)
        if evaluation.metrics_by_class:
            positive_class = result.context.dataset.class_names[-1]
            title += f". The positive class is '{truncate_middle(positive_class)}'."
        self.header_label.setText(title)
        method = summary_text.format_validation_method(result)
        self.method_label.setText(f"{method} {format_bias_warning(self._document)}".strip())

    def _show_threshold_curves(self, evaluation: Evaluation, *, has_threshold: bool) -> None:
        if not has_roc_curves(evaluation):
            return
        roc_legend = show_roc(self.roc_plot, evaluation, movable=has_threshold)
        self.cards[self.roc_plot].show_plot(roc_legend)
        precision_recall_legend = list(
            show_precision_recall(self.precision_recall_plot, evaluation, movable=has_threshold)
        )
        if has_threshold:
            precision_recall_legend.append(format_legend_entry("●", None, "drag the threshold"))
        self.cards[self.precision_recall_plot].show_plot(precision_recall_legend)

    def _show_calibration(self, evaluation: Evaluation) -> None:
        card = self.cards[self.calibration_plot]
        curve = evaluation.calibration_curve
        is_classification = evaluation.result.context.dataset.task == "classification"
        self.calibrate_button.setVisible(is_classification and curve is None)
        if curve is None:
            card.show_hint("This model gives no probabilities.")
        else:
            card.show_plot(show_calibration(self.calibration_plot, curve))
