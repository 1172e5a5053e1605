"""The Explain tab: permutation importance, Shapley values and the learning curve."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QGridLayout, QSpinBox

from svm_engine.core.text import pluralize
from svm_workbench.document.selection_bias import get_bias_sources
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.tabs.base import COMPUTING_MESSAGE, NO_MODEL_MESSAGE, ResultTab
from svm_workbench.gui.widgets.controls import create_label, set_help
from svm_workbench.gui.widgets.plot_card import PlotCard
from svm_workbench.jobs import tab_jobs
from svm_workbench.jobs.runner import JobFunction
from svm_workbench.plots.bar_chart import BarPlot
from svm_workbench.plots.line_chart import CurvePlot, build_error_lines, get_error_axis
from svm_workbench.plots.style import HELD_OUT_COLOR, get_class_style

if TYPE_CHECKING:
    from svm_engine.pipeline.result import AnalysisResult

_IMPORTANCE_HELP = (
    "How much worse the model does on held-out rows when one predictor is shuffled. Two "
    "predictors that say the same can each seem unimportant."
)
_SHAPLEY_HELP = (
    "What pushed this row’s prediction. From a typical row to this one: the part of the way that "
    "is due to each predictor."
)
_LEARNING_CURVE_HELP = "If the held-out error is still falling at the right, more rows would help."
_MAX_BAR_COUNT = 25


class ExplainPanel(ResultTab):
    """Explains the current model, and its prediction for one training row.

    In each `ExplanationUpdated` field, None means pending, and a string is the reason why the
    value is unavailable.
    """

    def __init__(self, controller: DocumentController) -> None:
        super().__init__(controller)
        self._explanation_service = tab_jobs.ExplanationService()
        self.importance_plot = BarPlot("Permutation importance")
        self.shapley_plot = BarPlot("Shapley values")
        self.learning_curve_plot = CurvePlot("Learning curve")
        self.shapley_summary_label = create_label(style_role="muted")
        self.row_spin_box = set_help(
            QSpinBox(minimum=1), "Row", "Type its number, or select it in any plot or table."
        )
        self.row_spin_box.setPrefix("Row ")
        self.row_spin_box.setKeyboardTracking(False)
        self.importance_card = PlotCard(
            "Permutation importance", _IMPORTANCE_HELP, self.importance_plot
        )
        self.shapley_card = PlotCard(
            "Shapley values for one case", _SHAPLEY_HELP, self.shapley_plot
        )
        self.learning_curve_card = PlotCard(
            "Learning curve", _LEARNING_CURVE_HELP, self.learning_curve_plot
        )
        self._build_layout()
        self.row_spin_box.valueChanged.connect(self.request_update)
        self._document.add_listener(self._on_data_changed, "data", "rows")
        self._document.add_listener(self._on_selection_changed, "selection")

    def create_job(self, result: AnalysisResult | None) -> JobFunction | None:
        if result:
            row_index = self.row_spin_box.value() - 1
            return partial(self._explanation_service.explain_row, result, row_index)
        self.shapley_summary_label.clear()
        for card in (self.importance_card, self.shapley_card, self.learning_curve_card):
            card.show_hint(NO_MODEL_MESSAGE)
        return None

    def show_job_result(self, job_result: object) -> None:
        if isinstance(job_result, tab_jobs.ExplanationUpdated):
            self._show_shapley_values(job_result)
            self._show_importance(job_result)
            self._show_learning_curve(job_result)

    def _build_layout(self) -> None:
        self.shapley_card.header_layout.addWidget(self.row_spin_box)
        self.shapley_card.body_layout.addWidget(self.shapley_summary_label)
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.addWidget(self.importance_card, 0, 0, 2, 1)
        layout.addWidget(self.shapley_card, 0, 1)
        layout.addWidget(self.learning_curve_card, 1, 1)
        layout.setColumnStretch(0, 1)
        layout.setColumnStretch(1, 1)
        layout.setRowStretch(0, 4)
        layout.setRowStretch(1, 3)

    def _on_data_changed(self) -> None:
        table = self._document.training_table
        self.row_spin_box.setMaximum(table.row_count if table else 1)

    def _on_selection_changed(self) -> None:
        row_index = self._document.selection.training_row_index
        if row_index is not None:
            self.row_spin_box.setValue(row_index + 1)

    def _show_shapley_values(self, update: tab_jobs.ExplanationUpdated) -> None:
        # Imported lazily for a fast startup; a background job has already loaded it.
        from svm_engine.reporting.summary_text import format_shapley_summary

        explanation = update.shapley_explanation
        if isinstance(explanation, str):
            self.shapley_summary_label.clear()
            self.shapley_card.show_hint(explanation)
            return
        self.shapley_summary_label.setText(format_shapley_summary(explanation, update.result))
        context = update.result.context
        class_count = len(context.dataset.class_names)
        if class_count:
            class_pair = context.strategy.get_class_pair(explanation.submodel_index)
        else:  # Regression uses the colors of two classes.
            class_pair = (0, 1)
            class_count = 2
        negative_color, positive_color = (
            get_class_style(class_index, class_count)[0] for class_index in class_pair
        )
        values = explanation.shapley_values
        colors = [positive_color if value > 0 else negative_color for value in values]
        self.shapley_plot.show_bars(explanation.input_labels, values, colors, "Contribution")
        self.shapley_card.show_plot([])

    def _show_importance(self, update: tab_jobs.ExplanationUpdated) -> None:
        importance = update.importance
        if importance is None or isinstance(importance, str):
            self.importance_card.show_hint(importance or COMPUTING_MESSAGE)
            return
        axis_title, scale = get_error_axis(update.result.context.metric.name)
        names = importance.input_names[:_MAX_BAR_COUNT]
        self.importance_plot.show_bars(
            names,
            scale * importance.error_increase[:_MAX_BAR_COUNT],
            [HELD_OUT_COLOR] * len(names),
            f"Increase in {axis_title}",
        )
        evaluated_count = len(importance.input_names)
        scope = pluralize(importance.total_input_count, "predictor")
        if evaluated_count < importance.total_input_count:
            scope = f"the {evaluated_count} that rank best of {scope}"
        self.importance_card.show_plot([f"On held-out rows, for {scope}."])

    def _show_learning_curve(self, update: tab_jobs.ExplanationUpdated) -> None:
        curve = update.learning_curve
        if curve is None or isinstance(curve, str):
            self.learning_curve_card.show_hint(curve or COMPUTING_MESSAGE)
            return
        axis_title, scale = get_error_axis(update.result.context.metric.name)
        is_unbiased = curve.is_unbiased and not get_bias_sources(self._document)
        lines, legend_entries = build_error_lines(
            curve.row_counts,
            scale * curve.training_errors,
            scale * curve.validation_errors,
            "held out" if is_unbiased else "tuning score",
        )
        y_title = axis_title[0].upper() + axis_title[1:]
        self.learning_curve_plot.show_lines(lines, ("Training rows", y_title))
        self.learning_curve_card.show_plot(legend_entries)
